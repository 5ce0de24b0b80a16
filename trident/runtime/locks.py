"""The locks that show who is running. The system releases a killed holder's, so none is ever stale."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from trident.errors import TridentError
from trident.home import Home

SERVER_LOCK = "prefect-server"
WORKER_LOCK = "prefect-worker"
UP_LOCK = "up"
PROBE_LOCK = "probe"

POLL_SECONDS = 0.1


def is_held(home: Home, lock: str) -> bool:
    """By another thread or process."""
    try:
        with home.lock(PROBE_LOCK), home.lock(lock, 0):  # asking takes the lock, so askers take turns
            return False
    except TridentError:
        return True


@contextmanager
def patiently(home: Home, lock: str, on_wait: Callable[[], None]) -> Iterator[None]:
    """Take a lock that another may hold for hours, without the quick polling that suits short holds."""
    if is_held(home, lock):
        on_wait()
        while is_held(home, lock):
            time.sleep(POLL_SECONDS)
    with home.lock(lock):
        yield
