"""The `mailbox` command: a file for each group of verbs.

Help and completion import every one of these files, and an everyday verb imports its own. So a
verb imports heavy or rare work inside its function.
"""
