"""`derive.table` and `derive.verify_table`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from derive.api.problem import Problem
from derive.api.table_cells import cell, prepare, shared_steps
from derive.core.files import format_of
from derive.core.limits import CELL_SECONDS
from derive.tables.audit import Audit, digits_needed
from derive.tables.claimed import read_claimed
from derive.tables.files import FORMATS
from derive.tables.grid import Points, Vary, entries_of, read_grid
from derive.tables.job import Job
from derive.tables.journal import StoredRows
from derive.tables.making import Effort, Progress, made_rows
from derive.tables.table import Table, View


def table(
    problem: Problem,
    vary: Vary,
    digits: int | None = None,
    engine: str | None = None,
    *,
    output: str | PathLike[str] | None = None,
    columns: str | Sequence[str] = (),
    pivot: object = None,
    workers: int | None = None,
    timeout: float = CELL_SECONDS,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Table:
    """The problem's asks, or else its minimax solution, at every combination of the values in `vary`.

    `vary` maps each symbol to a list, or to text such as "1.1:5:0.1". With `output` the table is saved there, and a
    run that was cut short is resumed. `progress(done, total)` is called as cells finish.
    """
    path = None if output is None else Path(output)
    format_name = format_of(path, FORMATS) if path else None
    effort = Effort(workers, timeout, scheduler)
    with stored_table(problem, vary, digits, engine, path, columns, pivot, effort, progress) as stored:
        if path:
            stored.save(path, format_name)
        return replace(stored, rows=tuple(stored.rows))


@contextmanager
def stored_table(
    problem: Problem,
    vary: Vary,
    digits: int | None,
    engine: str | None,
    output: Path | None,
    columns: str | Sequence[str],
    pivot: object,
    effort: Effort,
    progress: Progress | None,
) -> Iterator[Table]:
    """A table whose rows stay on disk. The block is to write `output`."""
    grid = read_grid(vary)
    job = Job.of(problem.statement, list(grid.axes), *problem.settings(digits, engine))
    view = View.of(job, columns, pivot)
    with _rows(job, grid, output, effort, progress) as rows:
        yield Table(job, rows, partial(shared_steps, job), problem.title, view)


def verify_table(
    problem: Problem,
    path: str | PathLike[str],
    vary: Vary = (),
    engine: str | None = None,
    *,
    columns: Sequence[str] = (),
    workers: int | None = None,
    timeout: float = CELL_SECONDS,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Recompute the table in a file, and count the right digits of each entry.

    For a file with no header, `vary` gives the symbols in the order of its first columns, or `columns` names them all.
    """
    effort = Effort(workers, timeout, scheduler)
    with stored_audit(problem, Path(path), vary, engine, None, columns, effort, progress) as audit:
        return audit


@contextmanager
def stored_audit(
    problem: Problem,
    path: Path,
    vary: Vary,
    engine: str | None,
    output: Path | None,
    columns: Sequence[str],
    effort: Effort,
    progress: Progress | None,
) -> Iterator[Audit]:
    """The block is to write `output`."""
    digits, engine = problem.settings(None, engine)
    varied = Job.of(problem.statement, list(entries_of(vary)), digits, engine).names
    claimed = read_claimed(path, problem.statement, varied, columns)
    job = Job.of(problem.statement, claimed.names, max(digits, digits_needed(claimed)), engine)
    points = list(dict.fromkeys(entry.point for entry in claimed.entries))
    with _rows(job, points, output, effort, progress) as rows:
        yield Audit.of(job, claimed, dict(zip(points, rows, strict=True)))


@contextmanager
def _rows(
    job: Job, points: Points, output: Path | None, effort: Effort, progress: Progress | None
) -> Iterator[StoredRows]:
    prepare(job, next(iter(points)))
    with made_rows(job, points, partial(cell, job), output, effort, progress or (lambda done, total: None)) as rows:
        yield rows
