"""Runs the HTTP server on the loopback interface."""

import os
import socket
import stat
import sys
from contextlib import ExitStack

import uvicorn

from trident.connect.record import is_connected
from trident.errors import TridentError
from trident.home import Home
from trident.loopback import HOST, listen
from trident.server.address import LOCK, address_file, save_address, server_url
from trident.server.app import create_app
from trident.server.page.sessions import sign_in_link

SHUTDOWN_SECONDS = 10
TICKS_A_SECOND = 10  # uvicorn's
KEEP_ALIVE_SECONDS = 120  # above clients' own, so that they never reuse a connection as it closes


class _Server(uvicorn.Server):
    def __init__(self, home: Home, url: str, while_connected: bool) -> None:
        config = uvicorn.Config(
            create_app(home),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        self.home, self.url, self.while_connected = home, url, while_connected

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            save_address(self.home, self.url)
            print(f"Trident serves {self.url}, with MCP at /mcp. `trident token show` prints a token.", file=sys.stderr)
            page = "`trident page` prints a link." if _output_is_kept() else sign_in_link(self.home, self.url)
            print(f"Memory page: {page}", file=sys.stderr)

    async def on_tick(self, counter: int) -> bool:
        unwanted = self.while_connected and counter % TICKS_A_SECOND == 0 and not is_connected(self.home)
        return unwanted or await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        address_file(self.home).unlink(missing_ok=True)
        await super().shutdown(sockets)


def serve(home: Home, port: int | None = None, *, while_connected: bool = False) -> None:
    """Serve until a signal ends it. A home has one server at a time."""
    with ExitStack() as held:
        try:
            held.enter_context(home.lock(LOCK, 0.2))  # `server_url` takes it for a moment
        except TridentError:
            raise TridentError(f"This home's server already runs ({server_url(home) or 'starting'}).") from None
        address_file(home).unlink(missing_ok=True)
        port = home.settings.server.port if port is None else port
        listener = held.enter_context(listen(port, "Choose another with --port or server.port."))
        _Server(home, f"http://{HOST}:{listener.getsockname()[1]}", while_connected).run([listener])


def _output_is_kept() -> bool:
    """In a log file or a service's journal, as against a terminal or a program that reads it."""
    return not (sys.stderr.isatty() or stat.S_ISFIFO(os.fstat(sys.stderr.fileno()).st_mode))
