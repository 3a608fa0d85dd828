"""Mail between agents: one SQLite store for the CLI, hooks, MCP and HTTP."""
