"""A table for people to read: its headings and cells, pivoted if asked, and cut into panels that fit a page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from derive.core.values import Status, Value
from derive.notation.plain import symbol
from derive.rendering.latex import LINE, cell_latex
from derive.rendering.layout import width_of
from derive.rendering.printers import latex_of
from derive.rendering.report import Block, Cell, Heading, Listing
from derive.tables.grid import Point, exact_number
from derive.tables.rows import NUMBER, RISK, Entry

Line = tuple[Point, Mapping[str, Entry]]
DAGGER = "†"
_NARROWEST_WRAPPED = 12  # em; a column of longer numbers may be narrowed to this, and they break across lines
_GUTTER = 1.2


class _Typeset(sp.Symbol):
    """A formula of which only the text and the LaTeX are left."""

    __slots__ = ("tex",)
    tex: str

    def __new__(cls, text: str, tex: str) -> _Typeset:
        formula = sp.Symbol.__xnew__(cls, text)
        formula.tex = tex
        return formula

    def _latex(self, _: Any) -> str:
        return self.tex


class _Daggered(Value):
    def __str__(self) -> str:
        return self.digits + DAGGER

    def latex(self) -> str:
        return super().latex() + r"{}^\dagger"


@lru_cache(maxsize=4096)
def place_cell(text: str) -> Cell:
    """The value of a varied symbol."""
    return text if NUMBER.fullmatch(text) and text[0] != "-" else _Typeset(text, _place_latex(text))


def _place_latex(text: str) -> str:
    return text if NUMBER.fullmatch(text) else latex_of(exact_number(text)).replace(r"\frac", r"\tfrac")


def heading_of(column: str) -> str:
    return column.replace("_", " ") if re.match(rf"{RISK}|(atom|weight|threshold)_\d", column) else column


def _cell(column: str, entry: Entry) -> Cell:
    if entry.is_number:
        digits = entry.text
        if column.startswith("atom_") and digits.endswith("000") and "e" not in digits and "." in digits:
            digits = digits.rstrip("0").rstrip(".")  # a value from the problem, such as 1.1
        return (_Daggered if entry.status == Status.ESTIMATED else Value)(digits, Status.CERTIFIED)
    if entry.latex:
        return _Typeset(entry.text, entry.latex + r"\vphantom{\Big(}" * (r"\frac" in entry.latex))  # or rows touch
    return entry.text or ("" if entry.status in (Status.EXACT, Status.CERTIFIED, Status.ESTIMATED) else entry.status)


@dataclass(frozen=True)
class Panel:
    """A listing whose first `keys` columns say where each row is."""

    title: str
    keys: int
    listing: Listing

    def blocks(self) -> list[Block]:
        return [*[Heading(self.title)] * bool(self.title), self.listing]

    def fitted(self) -> Iterator[Panel]:
        """As few panels as fit the width of a page, each with the key columns."""
        table = [self.listing.header, *self.listing.rows]
        widths = [_width(column) for column in zip(*table, strict=True)]
        keys, groups = list(range(self.keys)), list[list[int]]()
        for index in range(self.keys, len(widths)):
            if not groups or sum(widths[own] for own in (*keys, *groups[-1], index)) > LINE:
                groups.append([])
            groups[-1].append(index)
        for group in groups:
            chosen = [tuple(row[index] for index in keys + group) for row in table]
            rows = tuple(row for row in chosen[1:] if any(cell != "" for cell in row[self.keys :]))
            yield Panel(self.title if group is groups[0] else "", self.keys, Listing(chosen[0], rows))


def _width(column: Sequence[Cell]) -> float:
    numbers = [cell for cell in column if isinstance(cell, Value)]
    longest = max(numbers, key=lambda number: len(number.digits), default=None)
    others = {cell_latex(cell) for cell in column if not isinstance(cell, Value)}
    return max(min(width_of(cell_latex(longest)), _NARROWEST_WRAPPED), *map(width_of, others)) + _GUTTER


def flat(names: Sequence[str], columns: Sequence[str], lines: Iterable[Line]) -> list[Panel]:
    header = (*map(symbol, names), *map(heading_of, columns))
    rows = (
        (*map(place_cell, point), *(_cell(column, entries[column]) for column in columns)) for point, entries in lines
    )
    return [Panel("", len(names), Listing(header, tuple(rows)))]


def pivoted(names: Sequence[str], columns: Sequence[str], lines: Iterable[Line], across: str) -> list[Panel]:
    """One panel for each column, with the values of `across` side by side."""
    axis = names.index(across)
    rows: dict[Point, dict[str, Mapping[str, Entry]]] = {}
    for point, entries in lines:
        rows.setdefault(point[:axis] + point[axis + 1 :], {})[point[axis]] = entries
    keys, values = [symbol(name) for name in names if name != across], list(next(iter(rows.values())))
    headings = [_Typeset(f"{across} = {own}", f"{latex_of(symbol(across))} = {_place_latex(own)}") for own in values]

    def listing(column: str) -> Listing:
        body = (
            (*map(place_cell, key), *(_cell(column, row[value][column]) for value in values))
            for key, row in rows.items()
        )
        return Listing((*keys, *headings), tuple(body))

    return [Panel(heading_of(column), len(keys), listing(column)) for column in columns]
