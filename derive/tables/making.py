"""Making the cells of a table that are not finished yet."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from derive.core.errors import InputError
from derive.core.files import is_stream
from derive.core.limits import CELL_SECONDS
from derive.core.pools import all_cores
from derive.tables.cluster import cluster_workers
from derive.tables.grid import Points
from derive.tables.job import Job
from derive.tables.journal import StoredRows, journal_path, opened_journal
from derive.tables.rows import FAILED, failed_row, status_of
from derive.tables.workers import Work, Workers, finished, local_workers

Progress = Callable[[int, int], None]
_MOST_WORKERS = 1024
_LONGEST_SECONDS = 10**9


@dataclass(frozen=True)
class Effort:
    """Where the cells run, and for how long. It has no bearing on a finished cell."""

    workers: int | None = None
    timeout: float = CELL_SECONDS
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not (isinstance(self.workers, int) and 1 <= self.workers <= _MOST_WORKERS):
            raise InputError(f"workers must be a whole number from 1 to {_MOST_WORKERS}, not {self.workers!r}")
        if not (isinstance(self.timeout, int | float) and 0 < self.timeout <= _LONGEST_SECONDS):
            raise InputError(f"the timeout must be a positive number of seconds, not {self.timeout!r}")
        if self.workers and self.scheduler:
            raise InputError("give workers or a scheduler, not both: a scheduler has its own workers")

    def start(self, work: Work, cells: int) -> AbstractContextManager[Workers]:
        if self.scheduler:
            return cluster_workers(work, self.scheduler, self.timeout)
        return local_workers(work, min(self.workers or all_cores(), cells), self.timeout)


@contextmanager
def made_rows(
    job: Job, points: Points, work: Work, output: Path | None, effort: Effort, progress: Progress
) -> Iterator[StoredRows]:
    """The finished cells are kept beside `output`, until the block has ended well and no cell has failed."""
    path = journal_path(output, job) if output and not is_stream(output) else None
    with opened_journal(path, job) as journal:
        total, failures = len(points), 0
        done = sum(point in journal for point in points)
        progress(done, total)
        if done < total:
            with effort.start(work, total - done) as workers:
                for point, outcome in finished(workers, (point for point in points if point not in journal)):
                    row = failed_row(job.statement.asks, outcome) if isinstance(outcome, str) else outcome
                    journal.add({"at": job.at(point), **row})
                    done, failures = done + 1, failures + (status_of(row) == FAILED)
                    progress(done, total)
        yield StoredRows(journal, points)
    if path and not failures:
        path.unlink(missing_ok=True)
