"""Trident's Prefect server, as a child process. The temporary one has no UI, scheduler or automations."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack

from trident.files import save_atomic
from trident.home import Home
from trident.loopback import HOST, listen
from trident.runtime.children import Child, Ready
from trident.runtime.endpoint import address_file, login
from trident.runtime.environment import server_settings
from trident.runtime.locks import SERVER_LOCK
from trident.runtime.prefect_database import prepare_database, queue_writers


def start_temporary_server(home: Home) -> Child:
    return Child(home, "prefect-server", f"{__name__}:serve_briefly")


def start_lasting_server(home: Home, port: int) -> Child:
    return Child(home, "prefect-server", f"{__name__}:serve", str(port))


def serve_briefly(home: Home, ready: Ready) -> None:
    _serve(home, 0, ready, temporary=True)


def serve(home: Home, ready: Ready, port: str) -> None:
    with ExitStack() as held:

        def publish(api_url: str) -> None:
            save_atomic(address_file(home), api_url.encode())
            held.enter_context(home.lock(SERVER_LOCK))
            ready(api_url)

        _serve(home, int(port), publish, temporary=False)


def _serve(home: Home, port: int, started: Callable[[str], None], *, temporary: bool) -> None:
    listener = listen(port, "Set another as `port` under [prefect] in trident.toml.")
    port = listener.getsockname()[1]
    os.environ.update(server_settings(home, port, login(home), temporary=temporary))  # before Prefect is imported
    prepare_database(home, temporary=temporary)
    queue_writers()

    import uvicorn
    from prefect.server.api.server import create_app

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                started(f"http://{HOST}:{port}/api")

    app = create_app(ephemeral=temporary)
    Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
