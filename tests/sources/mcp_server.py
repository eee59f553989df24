"""A team's MCP server on the official SDK. Run as a script, it speaks over stdio."""

import base64
import os

from mcp.server.mcpserver import MCPServer
from mcp.types import BlobResourceContents, EmbeddedResource, ToolAnnotations

POLICY = "Travel is booked in economy class for flights under six hours. " * 5


def build() -> MCPServer:
    server = MCPServer("handbook", log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def search_handbook(query: str, limit: int = 5) -> list[dict]:
        """Search the staff handbook."""
        return [{"title": title, "body": POLICY} for title in ("Travel", "Expenses") if "travel" in query]

    @server.tool()
    def revenue(year: int, region: str) -> list[dict]:
        """Revenue by quarter."""
        return [{"quarter": f"{year} Q{n}", "region": region, "usd": 1000 * n} for n in (1, 2)]

    @server.tool()
    def price_list() -> EmbeddedResource:
        blob = base64.b64encode(b"plan,usd\nTeam,12\n").decode()
        return EmbeddedResource(resource=BlobResourceContents(uri="file:///prices.csv", blob=blob))

    @server.tool()
    def whoami() -> str:
        return f"Process {os.getpid()}, token {os.getenv('TOKEN')}, key {os.getenv('OPENAI_API_KEY')}."

    @server.tool()
    def broken() -> str:
        raise RuntimeError("postgres://admin:secret@db")

    @server.tool()
    def delete_page(title: str) -> str:
        return "Deleted."

    @server.tool(annotations=ToolAnnotations(read_only_hint=False))
    def tidy() -> str:
        return "Tidied."

    return server


if __name__ == "__main__":
    build().run()
