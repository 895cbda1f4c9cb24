"""The finished cells of a table, kept on disk as they come, so that a run can resume and its memory stays flat.

The format is described in docs/tables.md, and later releases must go on reading each version of it.
"""

from __future__ import annotations

import hashlib
import json
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from derive.core.errors import InputError, Unfinished
from derive.tables.grid import Point, Points
from derive.tables.job import Job
from derive.tables.rows import FAILED, Row, status_of

FORMAT, VERSION = "derive unfinished table", 1


def journal_path(output: Path, job: Job) -> Path:
    """Named after the job, so that a run of another problem neither reads nor overwrites it."""
    fingerprint = hashlib.sha256(json.dumps(job.data(), sort_keys=True).encode()).hexdigest()
    return output.with_name(f"{output.name}.{fingerprint[:12]}.partial")


def _line(record: dict[str, Any]) -> bytes:
    """It starts with its own line break, so that it never continues a line that a kill cut short."""
    text = json.dumps(record, separators=(",", ":")).encode()
    return b"\n%08x %s" % (zlib.crc32(text), text)


def _record(line: bytes) -> dict[str, Any] | None:
    checksum, _, text = line.rstrip().partition(b" ")
    return json.loads(text) if text and checksum == b"%08x" % zlib.crc32(text) else None


class Journal:
    """Rows are only ever appended. A failed cell of an earlier run is not in it, so that it is tried again."""

    def __init__(self, file: IO[bytes], job: Job) -> None:
        self._file, self._job = file, job
        self._offsets: dict[Point, int] = {}
        self.holds_work = False  # whether a later run could use any of it
        header = {"format": FORMAT, "version": VERSION, **job.data()}
        has_header, offset = False, file.seek(0)
        for line in file:
            record = _record(line) or {}
            if "format" in record:
                _require_header(record, header, str(file.name))
                has_header = True
            elif record and has_header and status_of(record) != FAILED:
                self._offsets[self._point(record)], self.holds_work = offset, True
            offset += len(line)
        if not has_header:
            self._append(header)

    def __contains__(self, point: Point) -> bool:
        return point in self._offsets

    def __getitem__(self, point: Point) -> Row:
        self._file.seek(self._offsets[point])
        if (row := _record(self._file.readline())) is None:
            raise Unfinished(f"{self._file.name} was changed while the table was being made")
        return row

    def add(self, row: Row) -> None:
        self._offsets[self._point(row)] = self._append(row)
        self.holds_work |= status_of(row) != FAILED

    def _point(self, row: Row) -> Point:
        return tuple(row["at"][name] for name in self._job.names)

    def _append(self, record: dict[str, Any]) -> int:
        """Returns where the record starts."""
        line = _line(record)
        try:
            self._file.write(line)
            self._file.flush()
        except OSError as error:
            raise Unfinished(f"cannot keep the finished cells: {error.strerror}") from None
        return self._file.tell() - len(line) + 1


def _require_header(found: dict[str, Any], wanted: dict[str, Any], name: str) -> None:
    if found.get("version") != VERSION:
        raise InputError(f"{name} was left by a later release of derive; finish it with that release, or delete it")
    if found != wanted:
        raise InputError(f"{name} holds the cells of another problem or precision; move it or delete it")


@contextmanager
def opened_journal(path: Path | None, job: Job) -> Iterator[Journal]:
    """With no path it lasts only as long as the run."""
    try:
        file = path.open("a+b") if path else tempfile.TemporaryFile("a+b")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot write {path or 'a temporary file'}: {error.strerror}") from None
    with file:
        journal = Journal(file, job)
        try:
            yield journal
        finally:
            if path and not journal.holds_work:
                path.unlink(missing_ok=True)


@dataclass(frozen=True)
class StoredRows:
    """The rows of these points, read from the journal each time that they are run through."""

    journal: Journal
    points: Points

    def __iter__(self) -> Iterator[Row]:
        return (self.journal[point] for point in self.points)
