"""Whether it works, what it costs and what waits, for `mailbox status` and the dashboard."""
