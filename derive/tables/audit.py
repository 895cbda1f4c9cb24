"""How many digits of each entry of a table are right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from decimal import MAX_EMAX, MIN_EMIN, ROUND_DOWN, ROUND_HALF_UP, Context, Decimal, InvalidOperation
from enum import StrEnum
from typing import Any

from derive.core.errors import InputError
from derive.core.limits import MOST_DIGITS
from derive.core.values import Status, Value
from derive.notation.plain import parse_formula, symbol
from derive.numerics import digits_of
from derive.rendering.report import Listing, Paragraph, Report
from derive.tables.claimed import FRACTION, Claimed, Stated
from derive.tables.grid import Point
from derive.tables.job import Job, library_versions
from derive.tables.rows import FAILED, NUMBER, Entry, Row, entries_of, notes_of, place_of
from derive.tables.tabular import Tabular
from derive.tables.typesetting import heading_of, place_cell

GUARD_DIGITS = 10
_SHOWN_BEYOND = 3  # digits of the true value, past those stated
_MOST_NOTES = 12
_UNKNOWN = (FAILED, Status.BRACKETED)


class Agreement(StrEnum):
    RIGHT = "right"  # the true value rounds or truncates to it
    WRONG = "wrong"
    UNDECIDED = "undecided"  # it could not be recomputed, or not closely enough
    MISSING = "missing"  # the file has no value where there is one


@dataclass(frozen=True)
class Comparison:
    line: int
    at: dict[str, str]
    column: str
    stated: str
    value: str
    status: str  # of `value`
    stated_digits: int | None
    right_digits: int | None
    verdict: Agreement


def _context(digits: int, rounding: str = ROUND_HALF_UP) -> Context:
    return Context(digits, rounding, MIN_EMIN, MAX_EMAX)


def _decimal(entry: Stated) -> Decimal:
    try:
        return Decimal(entry.text)
    except InvalidOperation:
        raise InputError(f"line {entry.line}: the exponent of {entry.text} is too large") from None


def digits_needed(claimed: Claimed) -> int:
    numbers = (_decimal(entry) for entry in claimed.entries if NUMBER.fullmatch(entry.text))
    longest = max((len(number.as_tuple().digits) for number in numbers), default=0)
    if longest > MOST_DIGITS:
        raise InputError(f"an entry has more digits than the limit of {MOST_DIGITS:,}")
    return longest + GUARD_DIGITS


def right_digits(stated: Decimal, true: Decimal) -> int:
    """The most leading digits of `stated` at which the two agree, once both are rounded or both are truncated."""
    count = len(stated.as_tuple().digits)
    if not stated:  # 0.000 stands for what rounds or truncates to it, and a bare 0 for zero itself
        return int(not true or true.adjusted() < int(stated.as_tuple().exponent) < 0)
    for kept in range(count, 0, -1):
        for rounding in (ROUND_HALF_UP, ROUND_DOWN):
            context = _context(kept, rounding)
            if context.plus(stated) == context.plus(true):
                return kept
    return 0


def _judged(stated: Stated, ours: Entry, digits: int) -> tuple[int | None, int | None, Agreement]:
    """The digits stated, those that are right, and the verdict."""
    if ours.status in _UNKNOWN:
        return None, None, Agreement.UNDECIDED
    if not stated.text:
        return None, None, Agreement.MISSING
    is_fraction = FRACTION.fullmatch(stated.text)
    if not (is_fraction or NUMBER.fullmatch(stated.text)) or (
        ours.text and not ours.is_number
    ):  # formulas are only compared as text
        return None, None, Agreement.RIGHT if stated.text == ours.text else Agreement.UNDECIDED
    number = Decimal(digits_of(parse_formula(stated.text), digits).digits) if is_fraction else _decimal(stated)
    count = len(number.as_tuple().digits)
    if not ours.text:
        return count, 0, Agreement.WRONG
    true = Decimal(ours.text)
    right = right_digits(number, true)
    if right == count:
        return count, right, Agreement.RIGHT
    # Our own last digit was rounded: 0.4999 truncates a value that we know only as 0.50000000.
    if true and not is_fraction and right_digits(number, _context(digits).next_toward(true, Decimal(0))) == count:
        return count, right, Agreement.UNDECIDED
    return count, right, Agreement.WRONG


@dataclass(frozen=True, repr=False)
class Audit(Tabular):
    job: Job
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]

    @staticmethod
    def of(job: Job, claimed: Claimed, rows: Mapping[Point, Row]) -> Audit:
        comparisons, notes = [], dict.fromkeys(claimed.notes)
        for stated in claimed.entries:
            row = rows[stated.point]
            ours, lower_end = entries_of(row, [stated.column, f"{stated.column} lower"]).values()
            if lower_end.text and ours.status != Status.BRACKETED:
                raise InputError(
                    f"{stated.column} is a set: head its ends {stated.column} lower and {stated.column} upper"
                )
            if stated.text or ours.text or ours.status in _UNKNOWN:
                place = (stated.line, row["at"], stated.column, stated.text, ours.text, ours.status)
                comparisons.append(Comparison(*place, *_judged(stated, ours, job.digits)))
            if ours.status in (*_UNKNOWN, Status.UNDEFINED):
                notes[f"At {place_of(row['at'])}: {' '.join(notes_of(row))}"] = None
        return Audit(job, tuple(comparisons), tuple(notes))

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(comparison.verdict for comparison in self.comparisons)
        return {verdict.value: counts[verdict] for verdict in Agreement}

    @property
    def passed(self) -> bool:
        """Whether the file states something, and every digit that it states is right."""
        return {own.verdict for own in self.comparisons} - {Agreement.MISSING} == {Agreement.RIGHT}

    def head(self) -> dict[str, Any]:
        return {**self.job.data(), "versions": library_versions(), "summary": self.summary, "notes": list(self.notes)}

    def objects(self) -> Iterator[dict[str, Any]]:
        return map(asdict, self.comparisons)

    def records(self) -> Iterator[Sequence[str]]:
        fields = ("column", "stated", "value", "status", "stated_digits", "right_digits", "verdict")
        yield (*self.job.names, *fields)
        for own in self.objects():
            yield (*own["at"].values(), *("" if own[field] is None else str(own[field]) for field in fields))

    def report(self, steps: bool) -> Report:
        header = (*map(symbol, self.job.names), "column", "stated", "recomputed", "right digits", "verdict")
        rows = tuple(
            (*map(place_cell, own.at.values()), heading_of(own.column), *_numbers(own), _score(own), _verdict(own))
            for own in self.comparisons
        )
        notes = [*self.notes[:_MOST_NOTES], self._conclusion()]
        return Report("", [Listing(header, rows), *(Paragraph((note,)) for note in notes)])

    def _conclusion(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.summary.items() if count)
        wrong = sorted(own.right_digits or 0 for own in self.comparisons if own.verdict is Agreement.WRONG)
        span = " to ".join(map(str, dict.fromkeys(wrong[:1] + wrong[-1:])))
        return f"Entries: {counts or 'none'}." + f" Right digits in the wrong ones: {span}." * bool(wrong)


def _numbers(comparison: Comparison) -> Iterator[Value | str]:
    value = comparison.value or comparison.status
    if comparison.stated_digits and NUMBER.fullmatch(value):
        value = format(_context(comparison.stated_digits + _SHOWN_BEYOND).plus(Decimal(value)), "g")
    for text in (comparison.stated, value):
        yield Value(text.lower(), Status.CERTIFIED) if NUMBER.fullmatch(text) else text


def _score(comparison: Comparison) -> str:
    return f"{comparison.right_digits} of {comparison.stated_digits}" if comparison.stated_digits else ""


def _verdict(comparison: Comparison) -> str:
    return comparison.verdict + " (by an estimate)" * (comparison.status == Status.ESTIMATED)
