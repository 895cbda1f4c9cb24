"""Tables as files: CSV that a spreadsheet cannot run, JSON a row at a time, and writing either as it is made."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from derive.rendering.presenting import SCHEMA
from derive.tables.rows import NUMBER

FORMATS = ("text", "csv", "json", "latex", "markdown")
TEXT_MARK = "'"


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
