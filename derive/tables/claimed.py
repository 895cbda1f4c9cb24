"""Reading the table that is to be verified. What it cannot be sure of, it refuses."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from derive.core.errors import InputError
from derive.core.files import read_text
from derive.core.limits import MOST_CELLS
from derive.notation.syntax import to_ascii
from derive.statement.statement import Statement
from derive.tables.files import TEXT_MARK
from derive.tables.grid import Point, exact_number, written
from derive.tables.job import constants_of, symbols_of
from derive.tables.rows import NUMBER, RISK, column_named

FRACTION = re.compile(r"[+-]?\d+/[1-9]\d*")
_DELIMITERS = "\t;|, "  # a comma comes late, because it may be a decimal mark
_NOTHING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none", "failed", "undefined"}
_COMMA_NUMBER = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_ARITHMETIC = re.compile(r"(?:[-+*/^().,\d ]|(?<=[\d.])[eE]|sqrt|exp|log|pi|oo)+")
_COMMENT = re.compile(r"\s*[#%](?!N/A|[A-Z/0]+[!?]|#+[,;\t])")  # not an error in a spreadsheet, such as #DIV/0!
_STARTS_AS_DATA = re.compile(r"[+-]?\.?\d[\d.,/eE+-]*(?:$|[ ;])")


@dataclass(frozen=True)
class Stated:
    """One entry of the file."""

    line: int
    point: Point
    column: str
    text: str  # empty where the file has no value


@dataclass(frozen=True)
class Claimed:
    names: tuple[str, ...]
    entries: tuple[Stated, ...]
    notes: tuple[str, ...]  # what was passed over


@dataclass(frozen=True)
class _Line:
    number: int
    fields: tuple[str, ...]
    is_comment: bool  # its # has been taken off, since it may be the header
    is_spaced: bool  # an empty field then leaves no trace

    @property
    def filled(self) -> list[str]:
        return [field for field in self.fields if field]

    @property
    def is_data(self) -> bool:
        numbers = [field for field in self.fields if _is_numeric(field)]
        leads = len(self.filled) > 1 and _is_numeric(self.filled[0])
        has_decimal = any("." in field for field in numbers) and len(self.fields) > 1 and not self.is_spaced
        return not self.is_comment and (len(numbers) > 1 or leads or has_decimal)

    @property
    def is_remark(self) -> bool:
        """A title, a comment or a footnote."""
        return self.is_comment or (len(self.filled) == 1 and not _STARTS_AS_DATA.match(self.filled[0]))

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.number}: {cause}")


def _is_numeric(field: str) -> bool:
    return bool(_ARITHMETIC.fullmatch(field) and re.search(r"\d|pi|oo", field))


def read_claimed(path: Path, statement: Statement, varied: Sequence[str], columns: Sequence[str]) -> Claimed:
    """`columns` names the file's columns in place of its header; with neither, `varied` comes before the values."""
    text = read_text(path)
    try:
        return _read(_lines(text), statement, varied, columns)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _lines(text: str) -> list[_Line]:
    """Split at the delimiter that makes the most rows of numbers."""
    splits, failure = [], None
    for delimiter in _DELIMITERS:
        try:
            splits.append(list(_split(text, delimiter)))
        except InputError as error:
            failure = failure or error
    counts = [sum(line.is_data for line in lines) for lines in splits]
    if not any(counts):
        raise failure or InputError("it has no rows of numbers separated by commas, semicolons, tabs or spaces")
    return splits[counts.index(max(counts))]


def _split(text: str, delimiter: str) -> Iterator[_Line]:
    raw = text.split("\n")
    comments = {number for number, line in enumerate(raw, 1) if _COMMENT.match(line)}
    plain = (line.replace('"', "").lstrip("#% ") if number in comments else line for number, line in enumerate(raw, 1))
    reader = csv.reader((line + "\n" for line in plain), delimiter=delimiter, skipinitialspace=True)
    try:
        for fields in reader:
            typed = tuple(to_ascii(field).removeprefix(TEXT_MARK) for field in fields)
            line = _Line(reader.line_num, typed, reader.line_num in comments, delimiter == " ")
            if not all(re.fullmatch(r":?-{3,}:?", field) for field in line.filled):  # empty, or a rule
                yield line
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _header(above: list[_Line], symbols: set[str], statement: Statement) -> _Line | None:
    """The last line that names a symbol and a result; failing that, the last that is no mere remark."""

    def names_both(line: _Line) -> bool:
        named = (column_named(statement.asks, field) for field in line.fields)
        return not symbols.isdisjoint(line.fields) and any(named)

    def may_be_header(line: _Line) -> bool:
        return not line.is_remark or (
            len(line.filled) > 1 and not symbols.isdisjoint(line.fields) and not line.is_spaced
        )

    return next((line for test in (names_both, may_be_header) for line in above[::-1] if test(line)), None)


def _read(lines: list[_Line], statement: Statement, varied: Sequence[str], columns: Sequence[str]) -> Claimed:
    start, symbols = next(index for index, line in enumerate(lines) if line.is_data), symbols_of(statement)
    header = _header(lines[:start], symbols, statement)
    body = [line for line in lines[start:] if not line.is_remark and (not header or line.fields != header.fields)]
    if len(body) > MOST_CELLS:
        raise InputError(f"it has more rows than the limit of {MOST_CELLS:,}")
    if header and not columns:
        headings = dict(enumerate(header.fields))
    else:
        headings = _positional(list(map(to_ascii, columns)) or _unheaded(statement, varied), body, header)
    keys, values, unread = _meanings(headings, symbols, statement)
    if not values or not keys or (missing := [name for name in varied if name not in keys]):
        lacking = "no symbol of the problem" if not keys else "no result" if not values else f"no {missing[0]}"
        example = [*(varied or constants_of(statement)), *(statement.asks or [RISK])]
        raise InputError(
            f"its columns ({', '.join(filter(None, headings.values()))}) name {lacking}; "
            f"head them {', '.join(example)}, or name each in order with --column"
        )
    width = max(index for index, heading in headings.items() if heading) + 1
    with_commas = _has_decimal_commas(body, [*keys.values(), *values.values()])
    entries = [
        entry for line in body for entry in _entries(line, _fields(line, width, with_commas), keys, values, statement)
    ]
    notes = [f"Not checked: the column {heading}." for heading in unread]
    read = {line.number for line in body}
    passed = (line for line in lines if line.number > (header or body[0]).number)
    notes += [f"Line {line.number} is text, and was passed over." for line in passed if line.number not in read]
    return Claimed(tuple(keys), tuple(entries), tuple(notes))


def _unheaded(statement: Statement, varied: Sequence[str]) -> list[str]:
    names = list(varied or constants_of(statement))
    if not names:
        raise InputError("it has no header, and the problem has no free symbol; name the first column's with --vary")
    if len(names) > 1 and not varied:
        flags = " ".join(f"--vary {name}" for name in names)
        raise InputError(f"it has no header, so the order of its columns is unknown; give it, as in {flags}")
    return [*names, *(statement.asks or [RISK])]


def _positional(headings: list[str], body: list[_Line], header: _Line | None) -> dict[int, str]:
    """Columns that are empty throughout, as a spreadsheet's margins are, do not count."""
    used = sorted({index for line in (*body, *filter(None, [header])) for index, own in enumerate(line.fields) if own})
    if len(used) != len(headings):
        widest = max(body, key=lambda line: len(line.filled))
        raise widest.error(
            f"there are {len(used)} columns, where {len(headings)} are expected ({', '.join(headings)}); "
            "add a header, or name each in order with --column"
        )
    return dict(zip(used, headings, strict=True))


def _meanings(
    headings: dict[int, str], symbols: set[str], statement: Statement
) -> tuple[dict[str, int], dict[str, int], list[str]]:
    """The places of the varied symbols and of the results, and the headings that are neither."""
    keys: dict[str, int] = {}
    values: dict[str, int] = {}
    unread = []
    for index, heading in headings.items():
        name = heading.strip("$\\")
        if name not in symbols and len(alike := [own for own in symbols if own.lower() == name.lower()]) == 1:
            name = name if alike[0] in headings.values() else alike[0]
        found, column = (keys, name) if name in symbols else (values, column_named(statement.asks, heading))
        if column is None:
            unread += [heading] * (bool(heading) and not re.search(r"(^-|status|^notes)$", heading))
        elif found.setdefault(column, index) != index:
            raise InputError(f"two columns stand for {column}")
    return keys, values, unread


def _has_decimal_commas(body: list[_Line], places: list[int]) -> bool:
    cells = [(line, line.fields[index]) for line in body for index in places if index < len(line.fields)]
    commas = [(line, text) for line, text in cells if _COMMA_NUMBER.fullmatch(text)]
    has_points = any("." in text and NUMBER.fullmatch(text) for _, text in cells)
    if commas and (has_points or all(_THOUSANDS.fullmatch(text) for _, text in commas)):
        line, text = commas[0]
        raise line.error(f"the comma in {text} may mark decimals or thousands; write numbers with a point alone")
    return bool(commas)


def _fields(line: _Line, width: int, with_commas: bool) -> list[str]:
    if any(line.fields[width:]):
        raise line.error(f"it has more fields than the {width} columns; a decimal comma needs another separator")
    if line.is_spaced and len(line.filled) < width:
        raise line.error(f"it has fewer fields than the {width} columns, and spaces do not show which is missing")
    fields = [*line.fields, *[""] * (width - len(line.fields))]
    return [own.replace(",", ".") if with_commas and _COMMA_NUMBER.fullmatch(own) else own for own in fields]


def _entries(
    line: _Line, fields: list[str], keys: dict[str, int], values: dict[str, int], statement: Statement
) -> Iterator[Stated]:
    point = []
    for name, index in keys.items():
        try:
            point.append(written(exact_number(fields[index])))
        except InputError:
            raise line.error(f'the value of {name} is "{fields[index]}", which is not a number') from None
    for column, index in values.items():
        text = "" if fields[index].lower() in _NOTHING else fields[index]
        may_be_formula = bool(statement.asks) and re.search("[A-Za-z]", text)
        if text and not (NUMBER.fullmatch(text) or FRACTION.fullmatch(text) or may_be_formula):
            raise line.error(f'the value of {column} is "{text}", which is not a number such as 0.25, 2.5e-1 or 1/4')
        yield Stated(line.number, tuple(point), column, text)
