"""Running cells on the workers of a Dask scheduler."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from derive.core.errors import InputError, OutOfTime, Unfinished
from derive.core.timelimit import within
from derive.tables.grid import Point
from derive.tables.job import library_versions
from derive.tables.rows import Row
from derive.tables.workers import Work, Workers, fault, out_of_time

_CONNECTING_SECONDS = 5
_COUNTING_SECONDS = 1
_SECONDS_WITHOUT_WORKERS = 120
_LOST = "the Dask scheduler has gone"
_ONE_CELL_AT_A_TIME = threading.Lock()  # Arb and mpmath keep one precision for all the threads of a process


@contextmanager
def cluster_workers(work: Work, address: str, timeout: float) -> Iterator[Workers]:
    """The scheduler gives the cells of a worker that dies to the others."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install "derive-bayes[dask]"') from None
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def cause(error: BaseException) -> str:
        if isinstance(error, KilledWorker):
            return "every worker that tried it died"
        if isinstance(error, OutOfTime):
            return out_of_time(timeout)
        if isinstance(error, CancelledError | OSError):
            raise Unfinished(_LOST)
        if isinstance(error, Unfinished | ImportError):
            raise Unfinished(f"the workers need the same installation of derive as this machine: {error}")
        return fault(error)

    def submit(point: Point) -> Future[Row]:
        try:
            return executor.submit(_run, work, point, timeout, library_versions())
        except ClosedClientError:
            raise Unfinished(_LOST) from None

    with _unlogged("distributed.client"), client:
        executor = client.get_executor(pure=False)
        yield Workers(submit, _Census(client), cause)


@contextmanager
def _unlogged(name: str) -> Iterator[None]:
    """A client that loses its scheduler logs pages of tracebacks."""
    logger = logging.getLogger(name)
    disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = disabled


def _run(work: Work, point: Point, timeout: float, versions: dict[str, str]) -> Row:
    with _ONE_CELL_AT_A_TIME:
        if different := [f"{name} {own}" for name, own in library_versions().items() if own != versions[name]]:
            raise Unfinished(f"one has {different[0]}")
        return within(timeout, lambda: work(point))


class _Census:
    """Counts the workers, which come and go, without asking the scheduler for every cell."""

    def __init__(self, client: Any) -> None:
        self._client, self._count = client, 0
        self._asked, self._seen = -float("inf"), time.monotonic()

    def __call__(self) -> int:
        now = time.monotonic()
        if now - self._asked > _COUNTING_SECONDS:
            try:
                self._count, self._asked = len(self._client.nthreads()), now
            except (OSError, AttributeError):  # the client drops its link to a scheduler that has gone
                raise Unfinished(_LOST) from None
        self._seen = now if self._count else self._seen
        if now - self._seen > _SECONDS_WITHOUT_WORKERS:
            raise Unfinished(f"the Dask scheduler has had no workers for {_SECONDS_WITHOUT_WORKERS} s")
        return self._count
