"""The `mailbox` command: a file for each group of verbs."""
