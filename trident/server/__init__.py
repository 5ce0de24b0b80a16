"""The memory server: HTTP, MCP and the page."""
