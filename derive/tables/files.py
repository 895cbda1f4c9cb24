"""Tables as files: CSV that a spreadsheet cannot run, JSON a row at a time, and writing either as it is made."""

from __future__ import annotations

import csv
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from derive.core.errors import InputError
from derive.rendering.presenting import SCHEMA
from derive.tables.rows import NUMBER

FORMATS = {".txt": "text", ".csv": "csv", ".json": "json", ".tex": "latex", ".md": "markdown"}
TEXT_MARK = "'"


def format_of(path: Path, given: str | None) -> str:
    """Call this before the work, so that a bad destination costs nothing."""
    name = given or FORMATS.get(path.suffix.lower())
    if name is None or name not in FORMATS.values():
        raise InputError(f"cannot tell the format of {path}: end it in {', '.join(FORMATS)}, or give the format")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    return name


def is_stream(path: Path) -> bool:
    """A pipe or a device, which can be neither replaced nor resumed."""
    return path.exists() and not path.is_file()


def write_pieces(path: Path, pieces: Iterable[str]) -> None:
    """The file appears whole or not at all, and its text is never all in memory."""
    target = path.resolve()
    draft = path if is_stream(path) else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
            if draft != path:
                file.flush()
                os.fsync(file.fileno())  # the finished cells are deleted next
                draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft != path:
            draft.unlink(missing_ok=True)


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    writer = csv.writer(_Echo(), lineterminator="\n")
    return (writer.writerow(map(_inert, row)) for row in rows)


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    return TEXT_MARK * is_formula + " ".join(text.splitlines())


def json_pieces(head: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """One document, with a line for each row."""
    yield json.dumps({"schema": SCHEMA, **head}, indent=2).removesuffix("\n}") + ',\n  "rows": ['
    for index, row in enumerate(rows):
        yield f"{',' * (index > 0)}\n    {json.dumps(row)}"
    yield "\n  ]\n}\n"
