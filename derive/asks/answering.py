"""From the text of an ask to its result: by cases where the facts leave a condition open, then to digits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp
from sympy.polys.polyerrors import BasePolynomialError

from derive.asks.inquiry import Ask, Finding, Inquiry, Posteriors
from derive.asks.outcomes import Outcome, outcomes_of
from derive.asks.registry import ASKS
from derive.calculus.cases import Case, by_cases, joined
from derive.calculus.conditions import conjunction
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist
from derive.calculus.limits import limit_at
from derive.calculus.tidy import tidy
from derive.checking.steps import Prose, Step
from derive.core.errors import InputError, Unfinished
from derive.core.timelimit import within
from derive.core.values import Status, weakest
from derive.decision.rules import unseen_data
from derive.notation.plain import suggestion
from derive.notation.syntax import Node, parse
from derive.numerics import Divergent
from derive.posterior.likelihood import ImpossibleData, known_facts
from derive.statement.reading import under
from derive.statement.statement import Statement

_SECONDS = 90  # of processor time for one ask, at up to 50 digits


@dataclass(frozen=True)
class Result:
    ask: str
    label: sp.Expr | None = None  # None where the value does not exist
    parts: tuple[Outcome, ...] = ()  # the one value, or the end points of a set
    is_set: bool = False
    quantities: tuple[tuple[sp.Expr, Outcome], ...] = ()
    notes: tuple[Prose, ...] = ()
    steps: tuple[Step, ...] = ()
    extras: Mapping[str, Prose] = field(default_factory=dict)
    is_tabulated: bool = False

    @property
    def status(self) -> Status:
        return weakest(part.status for part in self.parts) if self.parts else Status.UNDEFINED


@dataclass(frozen=True)
class Question:
    text: str
    ask: Ask
    arguments: tuple[Node, ...]
    options: Mapping[str, Node]


def read_question(text: str) -> Question:
    with under("ask"):
        node = parse(text)
        name = node.head or next((part.text for part in node.walk() if part.kind == "NAME"), text)
        if name not in ASKS:
            raise node.error(f"unknown ask {name} ({suggestion(name, ASKS)})")
        ask = ASKS[name]
        # A parameter may share an option's name, as in test(alpha = 1, alpha = 2, alpha=0.05).
        names = [_option_name(item) for item in node.items]
        first = ask.arguments if len(names) > 1 and names[0] == names[1] != "" and ask.arguments == 2 else 0
        named = [item for item in node.items[first:] if _option_name(item) in ask.options]
        arguments = tuple(item for item in node.items if item not in named)
        options = {_option_name(item): item.children[2] for item in named}
        if not node.head or len(arguments) != ask.arguments or len(options) < len(named):
            raise node.error(f"this ask is written {ask.usage}")
    return Question(text, ask, arguments, options)


def _option_name(item: Node) -> str:
    is_assignment = item.kind == "comparison" and len(item.children) == 3 and item.children[1].text == "="
    return item.children[0].text if is_assignment else ""


def answer_all(statement: Statement, texts: Sequence[str], digits: int, engine: str) -> list[Result]:
    """All the asks are read before any is worked on."""
    questions = [read_question(text) for text in texts]
    words = tuple(dict.fromkeys((*statement.asks, *texts)))
    statement = replace(statement, source={**statement.source, "ask": words})
    posteriors: Posteriors = {}
    seconds = _SECONDS * max(1, digits / 50) ** 2
    return [
        _guarded(question, seconds, partial(_answer, statement, question, posteriors, digits, engine))
        for question in questions
    ]


def _guarded(question: Question, seconds: float, work: Callable[[], Result]) -> Result:
    """A failure names its ask, and SymPy's many ways of giving up come out as work that could not be finished."""
    try:
        return within(seconds, work)
    except Unfinished as error:
        raise Unfinished(f"{question.text}: {error}") from error
    except InputError:
        raise
    except (ArithmeticError, NotImplementedError, RecursionError, TypeError, ValueError, BasePolynomialError) as error:
        raise Unfinished(f"{question.text}: the algebra could not be carried out ({type(error).__name__})") from error


_Worked = tuple[Finding, Inquiry]


def _answer(statement: Statement, question: Question, posteriors: Posteriors, digits: int, engine: str) -> Result:
    is_rule = question.ask.gives_rule and statement.model and not statement.data
    facts, tried = known_facts(unseen_data(statement).statement if is_rule else statement), []

    def work(known: Facts) -> _Worked:
        tried.append(inquiry := Inquiry(statement, known, question.arguments, question.options, posteriors))
        return question.ask.handler(inquiry), inquiry

    cases = by_cases(work, facts)
    possible = [case for case in cases if not isinstance(case.outcome, ImpossibleData)]
    if not possible:
        raise InputError(f"data: {str(cases[0].outcome)[:1].lower()}{str(cases[0].outcome)[1:-1]}")
    found = [(case.outcome, case.conditions) for case in possible if not isinstance(case.outcome, DoesNotExist)]
    notes = _notes(cases, facts)
    if not found:
        steps = tried[0].workings.derivation.steps if len(cases) == 1 else ()
        return Result(question.text, notes=notes, steps=tuple(steps))
    finding, known = _joined(found, facts)
    proved = all(inquiry.workings.proved for (_, inquiry), _ in found)
    result = Result(question.text, notes=notes, steps=_steps(found, facts))

    main = finding.value if isinstance(finding.value, tuple) else (finding.value,)
    finding = replace(finding, quantities=finding.quantities + _long_numbers(main, known))
    labels = [label for label, _ in finding.quantities]
    formulas = [_with_late_values(own, statement, known) for own in (*main, *(own for _, own in finding.quantities))]
    try:
        outcomes = outcomes_of(formulas, known, digits, engine, proved)
    except Divergent:
        return replace(result, notes=(*notes, ("An integral or sum that defines it is infinite.",)))
    parts, quantities = tuple(outcomes[: len(main)]), tuple(zip(labels, outcomes[len(main) :], strict=True))
    is_set = isinstance(finding.value, tuple)
    if not is_set and parts[0].formula.is_infinite:
        return replace(result, notes=(*notes, ("It is infinite.",)))
    if any(part.value is None and part.exact is None for part in parts):
        notes += (
            ("No closed form was found: it is the root of an equation. Give the symbols values with let for digits.",),
        )
    limits = [sp.Eq(*pair, evaluate=False) for pair in statement.afterwards.items()]
    notes += tuple(
        (
            "This is the limit as " if pair.rhs.is_infinite else "This is the value when ",
            pair.lhs,
            " goes to " if pair.rhs.is_infinite else " is ",
            pair.rhs,
            ".",
        )
        for pair in limits
    )
    return replace(
        result,
        label=finding.label,
        parts=parts,
        is_set=is_set,
        quantities=quantities,
        notes=notes,
        extras=finding.extras,
        is_tabulated=finding.is_tabulated,
    )


def _long_numbers(formulas: Sequence[sp.Expr], facts: Facts) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
    """Named numbers that stay in a symbolic answer, being too long to write out, are given by their digits."""
    symbolic = [facts.spelled_out(formula) for formula in formulas if not facts.is_number(formula)]
    return tuple((name, name) for name in facts.values if any(name in own.free_symbols for own in symbolic))


def _with_late_values(formula: sp.Expr, statement: Statement, facts: Facts) -> sp.Expr:
    for name, value in statement.afterwards.items():
        if name in formula.free_symbols:
            formula = (
                limit_at(formula, name, value, -sp.sign(value), facts)
                if value.is_infinite
                else tidy(formula.subs(name, value), facts)
            )
    return formula


def _notes(cases: Sequence[Case[_Worked]], facts: Facts) -> tuple[Prose, ...]:
    """A note that does not hold in every case says in which it does."""
    answered = [(case, case.outcome[1].workings.notes) for case in cases if not isinstance(case.outcome, DoesNotExist)]
    failed = [(case, case.outcome.args) for case in cases if isinstance(case.outcome, DoesNotExist)]
    notes: list[Prose] = []
    for case, own in answered:
        opening = ("If ", conjunction(case.conditions, facts), ": ")
        notes += [note if all(note in other for _, other in answered) else (*opening, *note) for note in own]
    causes = {cause for _, cause in failed}
    if len(causes) == 1 and len(answered) <= 1:
        proviso = ("This needs ", conjunction(answered[0][0].conditions, facts), ". Otherwise: ") if answered else ()
        notes.append((*proviso, *causes.pop()))
    else:
        notes += [("If ", conjunction(case.conditions, facts), ": ", *cause) for case, cause in failed]
    return tuple(dict.fromkeys(notes))


def _steps(found: Sequence[tuple[_Worked, tuple[sp.Basic, ...]]], facts: Facts) -> tuple[Step, ...]:
    if len(found) == 1:
        return tuple(found[0][0][1].workings.derivation.steps)
    steps: list[Step] = []
    for number, ((_, inquiry), conditions) in enumerate(found, 1):
        own = list(inquiry.workings.derivation.steps)
        common = min(shared_length(own, other.workings.derivation.steps) for (_, other), _ in found)
        steps += own[:common] if number == 1 else []
        for index, step in enumerate(own[common:]):
            opening = ("Suppose that ", conjunction(conditions, facts), ". ", *step.reason)
            steps.append(
                replace(step, heading=f"Case {number}", reason=opening) if index == 0 else replace(step, heading="")
            )
    return tuple(steps)


def shared_length(first: Sequence[Step], second: Sequence[Step]) -> int:
    """How many steps they begin with in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next(
        (index for index, (a, b) in pairs if (a.claim, a.reason) != (b.claim, b.reason)), min(len(first), len(second))
    )


def _joined(found: Sequence[tuple[_Worked, tuple[sp.Basic, ...]]], facts: Facts) -> tuple[Finding, Facts]:
    (first, inquiry), _ = found[0]
    if len(found) == 1:
        return first, inquiry.facts
    shared = [fact for fact in inquiry.facts.conditions if all(fact in own.facts.conditions for (_, own), _ in found)]
    known = replace(inquiry.facts, conditions=tuple(shared))

    def join(values: Sequence[sp.Expr]) -> sp.Expr:
        cases = zip(values, found, strict=True)
        pieces = [(own.facts.spelled_out(value), conditions) for value, ((_, own), conditions) in cases]
        return tidy(joined(pieces, known), known)

    values = [finding.value for (finding, _), _ in found]
    if not isinstance(first.value, tuple):
        return Finding(first.label, join(values)), known
    if len({len(value) for value in values}) > 1:
        raise InputError(f"the number of intervals depends on whether {found[0][1][0]}; state it under assume")
    return Finding(first.label, tuple(map(join, zip(*values, strict=True)))), known
