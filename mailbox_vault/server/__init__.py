"""The HTTP bridge, the MCP server and the dashboard. They need the `server` extra."""
