"""Where a stage's batches are computed, and where its progress is shown."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, cast
from uuid import UUID

from prefect.artifacts import create_progress_artifact, update_progress_artifact

from trident.errors import TridentError
from trident.runtime.runs import current_run
from trident.stages import Batch, Result, Runner

ARTIFACT_SECONDS = 5  # a stage that ends sooner needs no bar in the UI
WORKER_WAIT_SECONDS = 120


class FlowRunner(Runner):
    """Shows progress on the terminal and in Prefect's UI."""

    def __init__(self) -> None:
        self._run = current_run.get()
        self._artifact: UUID | None = None
        self._reported = time.monotonic()

    def map(self, compute: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
        return self._run.cluster.map(compute, batches)

    def progress(self, stage: str, done: int, total: int) -> None:
        self._run.display.advance(done, total)
        if time.monotonic() - self._reported < ARTIFACT_SECONDS and not (self._artifact and done >= total):
            return
        percent, description = 100 * min(done / max(total, 1), 1), f"{stage}: {done:,} of {total:,}"
        if self._artifact:
            update_progress_artifact(self._artifact, percent, description)
        else:
            self._artifact = cast(UUID, create_progress_artifact(percent, description=description))
        self._reported = time.monotonic()


class DaskRunner(Runner):
    """Computes batches on a cluster, a few ahead, and hands the results back in order for the flow to write.

    They go as plain functions. As Prefect tasks they would need Prefect's API, which no other machine can reach.
    """

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, compute: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
        futures = (self._client.submit(compute, batch, pure=False) for batch in batches)
        ahead = deque(islice(futures, max(sum(self._client.nthreads().values()), 1)))
        try:
            while ahead:
                yield ahead.popleft().result()
                ahead.extend(islice(futures, 1))
        finally:
            self._client.cancel(list(ahead))


@contextmanager
def dask_cluster(address: str | None, workers: int) -> Iterator[None]:
    """Within it, batches go to the cluster at the address, or to that many local workers. With neither, they stay."""
    if not address and not workers:
        yield
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise TridentError("Dask is not installed. Install Trident with its `dask` extra.") from None
    local = {
        "n_workers": workers,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "security": True,  # throwaway TLS keys; without them any local user could run code on the workers
    }
    run = current_run.get()
    with DaskTaskRunner(address=address) if address else DaskTaskRunner(cluster_kwargs=local) as dask:
        with run.display.step("Start Dask"):
            try:
                dask.client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
            except (OSError, ValueError):
                raise TridentError(
                    "The Dask cluster does not answer, or has no worker. Check its address, or run without it."
                ) from None
        here, run.cluster = run.cluster, DaskRunner(dask.client)
        try:
            yield
        finally:
            run.cluster = here
