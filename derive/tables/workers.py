"""Running cells in other processes, so that one that hangs or crashes takes no other with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from pebble import ProcessExpired

from derive.core.errors import Unfinished
from derive.core.pools import worker_pool
from derive.tables.grid import Point
from derive.tables.rows import Row

Work = Callable[[Point], Row]
_QUEUED_PER_WORKER = 4
_HEARTBEAT_SECONDS = 1


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Point], Future[Row]]
    count: Callable[[], int]  # how many there are now; it raises Unfinished if none can be hoped for
    cause: Callable[[BaseException], str]  # why a cell gave no result; it raises Unfinished if no other cell will


def out_of_time(seconds: float) -> str:
    return f"no result within the time limit of {seconds:g} s"


def fault(error: BaseException) -> str:
    return f"a fault in derive itself: {error!r}"


def finished(workers: Workers, points: Iterable[Point]) -> Iterator[tuple[Point, Row | str]]:
    """Each point with its row, or the cause of its failure, as they finish. Only a few are handed out at a time."""
    waiting = iter(points)
    running: dict[Future[Row], Point] = {}
    while True:
        room = _QUEUED_PER_WORKER * max(workers.count(), 1) - len(running)
        running |= {workers.submit(point): point for point in islice(waiting, max(room, 0))}
        if not running:
            return
        for future in wait(running, _HEARTBEAT_SECONDS, FIRST_COMPLETED).done:
            error = CancelledError() if future.cancelled() else future.exception()
            yield running.pop(future), future.result() if error is None else workers.cause(error)


@contextmanager
def local_workers(work: Work, count: int, timeout: float) -> Iterator[Workers]:
    def submit(point: Point) -> Future[Row]:
        try:
            return pool.schedule(work, (point,), timeout=timeout)
        except RuntimeError as error:
            raise Unfinished(f"the workers were lost: {error}") from None

    def cause(error: BaseException) -> str:
        if isinstance(error, BrokenProcessPool):
            raise Unfinished(f"the workers were lost: {error}")
        if isinstance(error, ProcessExpired):
            return f"its worker died, with exit code {error.exitcode}"
        return out_of_time(timeout) if isinstance(error, TimeoutError) else fault(error)

    with worker_pool(count) as pool:
        yield Workers(submit, lambda: count, cause)
