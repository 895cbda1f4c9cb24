"""A verdict in the document's terms, with everything that its reading took for granted."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from derive.checking.claims import Outcome, Verdict
from derive.documents import atoms
from derive.documents.evidence import Failure
from derive.documents.search import Attempt, Search
from derive.documents.statements import Statement

_INDEXED = re.compile(r"[^\s(),*/+-]*·[^\s\[]*\[[^\]]*\]")
_SIGNATURE = re.compile(r"\([^()]*\)(?=\()")


def plainly(thing: object) -> str:
    text = _INDEXED.sub(
        lambda match: atoms.written(match[0]), str(thing).replace("index 0", "i").replace("index 1", "j")
    )
    return _SIGNATURE.sub("", text).replace("**", "^").replace("argument 0", "x").replace("argument 1", "y")


def explained(attempt: Attempt, line_of: Callable[[Statement], str], lead: str = "") -> Verdict:
    reading, verdict = attempt.reading, attempt.verdict
    lines = dict.fromkeys(line_of(rule.statement) for rule in reading.rules.values() if rule.statement)
    choices = (
        options[reading.chosen.get(doubt, 0)]
        for doubt, options in reading.reader.doubts.items()
        if doubt in reading.chosen
    )
    taken = dict.fromkeys(filter(None, (*(rule.words for rule in reading.rules.values()), *choices)))
    equations = [f"{plainly(equation.lhs)} = {plainly(equation.rhs)}" for equation in reading.equations]
    supposed = [
        fact for fact in reading.context.facts if fact not in reading.domains.implied and not isinstance(fact, sp.Eq)
    ]
    parts = [
        f"{lead}: {verdict.reason}" if lead else verdict.reason,
        _listed("using", [*lines, *equations]),
        _listed("taking", list(taken)),
        _listed("for", list(dict.fromkeys([*reading.notes, *map(plainly, supposed)]))),
    ]
    # A proof for one sample size is only a test of the claim.
    outcome = Outcome.TESTED if verdict.outcome is Outcome.PROVED and reading.notes else verdict.outcome
    witness = verdict.witness and replace(
        verdict.witness,
        point={plainly(name): plainly(value) for name, value in verdict.witness.point.items()},
        hint=plainly(verdict.witness.hint),
    )
    return Verdict(outcome, "; ".join(filter(None, parts)), witness)


def _listed(word: str, items: list[str]) -> str:
    return f"{word} {', '.join(items)}" if items else ""


def not_settled(search: Search, failure: Failure | None) -> Verdict:
    if failure is None:
        obstacles = [attempt.verdict.reason for attempt in search.main if attempt.verdict.outcome is Outcome.UNDECIDED]
        reason = obstacles[-1] if obstacles else "it fails only with definitions that may not be in force here"
    elif failure.lone:
        names = ", ".join(sorted(name.name.replace("(·)", "") for name in failure.lone))
        reason = f"it does not hold for every {names}, and no relation that would make it hold was found"
    elif failure.attempt.verdict.witness and failure.attempt.verdict.witness.holds_elsewhere:
        reason = "it holds at some points and fails at others, and its domain is not stated"
    else:
        reason = "it fails as read, but may rest on something that is said in words"
    return Verdict(Outcome.UNDECIDED, plainly(reason))
