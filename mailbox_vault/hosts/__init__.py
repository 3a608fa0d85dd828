"""The programs that run agents: their hook events, and installing into them."""
