"""A row of a table is its cell's JSON object. This module reads it as named columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from derive.core.values import Status
from derive.notation.syntax import to_ascii

Row = dict[str, Any]
FAILED = "failed"
RISK = "minimax_risk"
NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_STRONGEST_FIRST = [*Status, FAILED]
_MINIMAX_HEADINGS = {"minimaxrisk": RISK, "risk": RISK, "p*": "weight_2", "pstar": "weight_2"}


@dataclass(frozen=True)
class Entry:
    """Digits, a formula (which has `latex`), or nothing, where the status says why."""

    text: str
    status: str
    latex: str = ""

    @property
    def is_number(self) -> bool:
        return bool(NUMBER.fullmatch(self.text))


def failed_row(asks: Sequence[str], cause: str) -> Row:
    if asks:
        return {"answers": [failed_answer(ask, cause) for ask in asks]}
    return {"atoms": None, "weights": None, RISK: None, "status": FAILED, "notes": [cause], "steps": []}


def failed_answer(ask: str, cause: str) -> Row:
    return {"ask": ask, "exact": None, "value": None, "status": FAILED, "notes": [cause], "steps": []}


def weakest_of(statuses: Iterable[str]) -> str:
    return max(statuses, key=_STRONGEST_FIRST.index)


def results_of(row: Row) -> list[Row]:
    """The objects that have a status, notes and steps."""
    return row.get("answers", [row])


def status_of(row: Row) -> str:
    return weakest_of(result["status"] for result in results_of(row))


def notes_of(row: Row) -> list[str]:
    return list(dict.fromkeys(note for result in results_of(row) for note in result["notes"]))


def place_of(at: dict[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in at.items())


def entries_of(row: Row, columns: Iterable[str]) -> dict[str, Entry]:
    """A column that the row lacks, such as an atom beyond its last, is empty and has the status of its result."""
    own = {name: entry for result in results_of(row) for name, entry in _columns_of(result).items()}

    def absent(column: str) -> Entry:
        results = (result for result in results_of(row) if "ask" not in result or belongs_to(column, result["ask"]))
        return Entry("", next(results)["status"])

    return {column: own.get(column) or absent(column) for column in columns}


def belongs_to(column: str, ask: str) -> bool:
    """Whether it is the ask's value, or one of its end points."""
    return f"{column} ".startswith(f"{ask} ")


def _columns_of(result: Row) -> dict[str, Entry]:
    """A result with no value has a single empty entry."""
    return dict(_answer(result) if "ask" in result else _minimax(result))


def _minimax(result: Row) -> Iterator[tuple[str, Entry]]:
    status = result["status"]
    yield RISK, Entry(result[RISK] or "", status)
    for side, end in zip(("lower", "upper"), result.get("bracket", ()), strict=False):
        yield f"{RISK} {side}", Entry(end, status)
    for number, (atom, weight) in enumerate(zip(result["atoms"] or (), result["weights"] or (), strict=True), 1):
        yield f"atom_{number}", Entry(atom, status)
        yield f"weight_{number}", Entry(weight, status)
    for number, end in enumerate(dict.fromkeys(part["to"] for part in result.get("rule", ()) if part["to"]), 1):
        yield f"threshold_{number}", Entry(end, status)


def _answer(result: Row) -> Iterator[tuple[str, Entry]]:
    ask, value, status = result["ask"], result["value"], result["status"]
    if not isinstance(value, list):
        yield ask, Entry(value or result.get("formula", ""), status, result.get("latex", ""))
        return
    for index, end in enumerate(value):
        number = f" {index // 2 + 1}" * (index > 1)
        yield f"{ask} {'upper' if index % 2 else 'lower'}{number}", Entry(end, status)


@dataclass(frozen=True)
class Survey:
    """What has to be known of all the rows before the first is written."""

    columns: tuple[str, ...]
    statuses: frozenset[str]
    count: int
    failures: int
    first_failure: str

    @staticmethod
    def of(rows: Iterable[Row]) -> Survey:
        groups: dict[int, dict[str, bool]] = {}
        statuses, count, failures, first_failure = set(), 0, 0, ""
        for row in rows:
            count += 1
            for place, group in enumerate(map(_columns_of, results_of(row))):
                filled = groups.setdefault(place, {})
                filled.update({name: filled.get(name, False) or bool(entry.text) for name, entry in group.items()})
                statuses |= {entry.status for entry in group.values()}
            if causes := [result["notes"][-1] for result in results_of(row) if result["status"] == FAILED]:
                failures += 1
                first_failure = first_failure or f"{place_of(row['at'])}: {causes[0]}"
        columns = tuple(name for own in groups.values() for name in own if own[name] or not any(own.values()))
        return Survey(columns, frozenset(statuses), count, failures, first_failure)


def column_named(asks: Sequence[str], heading: str) -> str | None:
    """The column that a heading stands for, in a table of these asks or, with none, of minimax solutions."""
    text = "".join(to_ascii(heading).split())
    if not asks:
        word = re.sub(r"[-_$^{}]", "", text.lower())
        numbered = re.fullmatch(r"(atom|weight|threshold)([1-9]\d*)", word)
        return f"{numbered[1]}_{numbered[2]}" if numbered else _MINIMAX_HEADINGS.get(word)
    for ask in asks:
        stem = re.escape("".join(to_ascii(ask).split())) + ("|value|" if len(asks) == 1 else "")
        if text and (match := re.fullmatch(rf"(?:{stem})(?:(lower|upper)([1-9]\d*)?)?", text)):
            return " ".join(filter(None, (ask, *match.groups())))
    return None
