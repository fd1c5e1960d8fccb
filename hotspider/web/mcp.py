"""MCP over HTTP. It stands behind the same token and address guard as every other route."""

import asyncio
from typing import TYPE_CHECKING

from starlette.datastructures import State
from starlette.types import Receive, Scope, Send

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

MCP_PATH = "/mcp"
MAX_REQUEST_BYTES = 256 * 1024


class McpEndpoint:
    """It keeps no sessions. The library is slow to import, so that waits for the first request."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._server: MCPServer | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._server = self._server or await asyncio.to_thread(self._build)

        from mcp.server.transport_security import TransportSecuritySettings

        app = self._server.streamable_http_app(
            streamable_http_path=MCP_PATH,
            stateless_http=True,
            json_response=True,
            max_request_body_size=MAX_REQUEST_BYTES,
            # `Security` has checked Host and Origin, and lets other hosts in if they have the token.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        async with app.router.lifespan_context(app):
            await app(scope, receive, send)

    def _build(self) -> "MCPServer":
        from hotspider.mcp.server import build_server
        from hotspider.mcp.tools import Tools

        state = self._state
        return build_server(
            Tools(state.engine, state.trends_cache.refresh_stories, allow_private=state.allow_private)
        )
