"""Starts overdue flows where no Prefect worker is running."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from trident.server.service import Service

CHECK_SECONDS = 60.0

log = logging.getLogger("trident.server")


@contextmanager
def keeping_schedules(service: Service, seconds: float = CHECK_SECONDS) -> Iterator[None]:
    """A flow that is still running ends with the server's process, and its next run goes on where it stopped."""
    stopped = threading.Event()

    def keep() -> None:
        while not stopped.wait(seconds):
            from trident.runtime.overdue import run_overdue

            try:
                run_overdue(service.home)
            except Exception as error:  # the next check must still come
                log.warning("Could not start the overdue flows. %s: %s", type(error).__name__, error)

    threading.Thread(target=keep, name="schedules", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
