"""What happens at each of a host's events.

An agent waits for a hook after every tool call, and most of that time goes on imports. So a hook
begins in `quiet`, which imports only `call`, `switch`, `rivals`, `pending`, `runs` and `failures`
from here. Those modules must not import `typing`, `contextlib` or anything heavy when they load.
`dispatch` and the rest are imported only if there is something to do.
"""
