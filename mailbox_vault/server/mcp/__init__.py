"""The MCP server: tools for memory, and for the two mail protocols."""
