"""MCP servers as sources. Imported only when one is configured, as the SDK is slow to load."""
