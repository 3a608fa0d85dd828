"""The HTTP bridge: WrongStack's mailbox routes, and ours for memory."""
