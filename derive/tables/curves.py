"""A table's columns as curves."""

from __future__ import annotations

import math
from collections.abc import Sequence

from derive.core.errors import InputError
from derive.notation.plain import symbol
from derive.plots.charts import Chart, Series, Style, spans_decades
from derive.tables.grid import Point, exact_number
from derive.tables.rows import Entry
from derive.tables.typesetting import Line, heading_of


def table_charts(
    names: Sequence[str], columns: Sequence[str], lines: Sequence[Line], across: str | None
) -> list[Chart]:
    """One for each column of numbers, against the symbol with the most values; `across` is kept for the curves."""
    values = [{point[axis] for point, _ in lines} for axis in range(len(names))]
    axis = max(range(len(names)), key=lambda own: (names[own] != across, len(values[own])))
    positions = {text: float(exact_number(text)) for text in values[axis]}
    curves: dict[Point, list[Line]] = {}
    for line in sorted(lines, key=lambda line: positions[line[0][axis]]):
        curves.setdefault(line[0][:axis] + line[0][axis + 1 :], []).append(line)
    others = [symbol(name) for name in (*names[:axis], *names[axis + 1 :])]

    def chart(column: str) -> Chart:
        series = [
            Series(
                tuple(word for name, value in zip(others, key, strict=True) for word in (", ", name, f" = {value}"))[
                    1:
                ],
                [positions[point[axis]] for point, _ in own],
                [_height(entries[column]) for _, entries in own],
                Style.JOINED,
            )
            for key, own in curves.items()
        ]
        logarithmic = spans_decades([*positions.values()]), spans_decades([y for own in series for y in own.ys])
        return Chart((), (symbol(names[axis]),), (heading_of(column),), series, *logarithmic)

    if not (numeric := [column for column in columns if any(entries[column].is_number for _, entries in lines)]):
        raise InputError("plot: the table has no numbers to draw")
    return list(map(chart, numeric))


def _height(entry: Entry) -> float:
    return float(entry.text) if entry.is_number else math.nan
