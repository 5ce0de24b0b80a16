"""`trident up`: keeps Prefect's server, its worker and the memory server running, and stops them together."""

import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from trident.errors import TridentError
from trident.home import Home
from trident.runtime.children import Child
from trident.runtime.deployments import load_deployments
from trident.runtime.endpoint import Endpoint, configured_endpoint, login
from trident.runtime.launch import answers
from trident.runtime.locks import UP_LOCK, is_held
from trident.runtime.prefect_server import start_lasting_server

POLL_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 300
STEADY_SECONDS = 60  # a child that lived this long is restarted at once


@dataclass
class Service:
    """A child that is started again when it ends, after a pause that doubles while it keeps ending."""

    child: Child
    start: Callable[[], Child]
    pause_seconds: float = 0.0
    restart_at: float | None = None

    def tend(self) -> None:
        now = time.monotonic()
        if self.restart_at is None and not self.child.alive:
            self.child.stop()
            steady = now - self.child.started > STEADY_SECONDS
            self.pause_seconds = 1 if steady else min(2 * self.pause_seconds or 1, LONGEST_PAUSE_SECONDS)
            self.restart_at = now + self.pause_seconds
            print(
                f"The {self.child.name} stopped; see {self.child.log}. It restarts in {self.pause_seconds:.0f} s.",
                file=sys.stderr,
            )
        elif self.restart_at is not None and now >= self.restart_at:
            self.child, self.restart_at = self.start(), None

    def stop(self) -> None:
        self.child.stop()


def supervise(home: Home, announce: Callable[[Endpoint], None], memory_server: str | None) -> None:
    """Returns after Ctrl-C or SIGTERM, with every child stopped. `memory_server` is a `Child`'s target."""
    load_deployments(home)  # a bad schedule is refused before anything starts
    if is_held(home, UP_LOCK):
        raise TridentError(f"`trident up` is already running for {home.path}.")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with it ignored
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    services: list[Service] = []
    with home.lock(UP_LOCK, 2), suppress(KeyboardInterrupt), ExitStack() as stack:

        def keep(start: Callable[[], Child]) -> Service:
            services.append(Service(start(), start))
            stack.callback(services[-1].stop)
            return services[-1]

        if memory_server:
            keep(lambda: Child(home, "memory-server", memory_server))
        endpoint = _users_server(home) or _own_server(home, keep)
        keep(lambda: Child(home, "worker", "trident.runtime.worker:work", endpoint=endpoint)).child.wait_until_ready()
        announce(endpoint)
        while True:
            time.sleep(POLL_SECONDS)
            for service in services:
                service.tend()


def _users_server(home: Home) -> Endpoint | None:
    endpoint = configured_endpoint(home)
    if endpoint and not answers(endpoint):
        raise TridentError(
            f"The Prefect server at {endpoint.api_url} does not answer. "
            "Start it, or remove `api_url` under [prefect] in trident.toml to use Trident's own."
        )
    return endpoint


def _own_server(home: Home, keep: Callable[[Callable[[], Child]], Service]) -> Endpoint:
    server = keep(lambda: start_lasting_server(home, home.settings.prefect.port))
    api_url = server.child.wait_until_ready()
    server.start = lambda: start_lasting_server(home, urlsplit(api_url).port or 0)  # where the worker looks for it
    return Endpoint(api_url, login(home))
