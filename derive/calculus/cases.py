"""Working by cases: where the facts leave a condition open, the work is done once for each outcome."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.conditions import readable
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, Undecided, Unexplored
from derive.calculus.tidy import is_closed
from derive.numerics import Root

Result = TypeVar("Result")
_DEEPEST = 12


@dataclass(frozen=True)
class Case(Generic[Result]):
    conditions: tuple[sp.Basic, ...]
    outcome: Result | DoesNotExist


def by_cases(
    work: Callable[[Facts], Result], facts: Facts, about: Collection[sp.Symbol] | None = None
) -> list[Case[Result]]:
    """Cases that cover all that the facts allow. With `about`, only conditions on those symbols are taken up."""

    def branch(conditions: tuple[sp.Basic, ...], known: Facts, steps: int) -> list[Case[Result]]:
        try:
            return [Case(conditions, work(known))]
        except DoesNotExist as absence:
            return [Case(conditions, absence if _is_possible(conditions, known) else Unexplored())]
        except Undecided as question:
            asked = question.condition
            if not _is_possible(conditions, known):
                return [Case(conditions, Unexplored())]
            if steps == _DEEPEST or (about is not None and asked.free_symbols.isdisjoint(about)):
                raise
        plain = readable(asked, known)
        sides = {True: (plain, asked), False: (sp.Not(plain), sp.Not(asked))}
        if (outcome := known.decide(plain)) is not None:
            return branch(conditions, known.assuming(*sides[outcome]), steps + 1)
        return [
            case for side in sides.values() for case in branch((*conditions, side[0]), known.assuming(*side), steps + 1)
        ]

    return branch((), facts, 0)


def _is_possible(conditions: tuple[sp.Basic, ...], facts: Facts) -> bool:
    return not conditions or bool(facts.examples(set().union(*(own.free_symbols for own in conditions)), 1))


def formula_by_cases(work: Callable[[Facts], sp.Expr], facts: Facts, about: Collection[sp.Symbol]) -> sp.Expr:
    """One piecewise formula. If it fails to exist in any case, so does the whole."""
    pieces = []
    for case in by_cases(work, facts, about):
        if isinstance(case.outcome, DoesNotExist) and not isinstance(case.outcome, Unexplored):
            raise case.outcome
        pieces.append((sp.nan if isinstance(case.outcome, Unexplored) else case.outcome, case.conditions))
    return joined(pieces, facts)


def joined(pieces: Sequence[tuple[sp.Expr, tuple[sp.Basic, ...]]], facts: Facts) -> sp.Expr:
    """The formula that takes each value in its case, for cases in the order of `by_cases`."""
    if len(pieces) == 1:
        return pieces[0][0]
    condition = pieces[0][1][0]
    sides = [
        [(value, conditions[1:]) for value, conditions in pieces if (conditions[0] == condition) == wanted]
        for wanted in (True, False)
    ]
    if not sides[1]:
        return joined(sides[0], facts)
    then, otherwise = joined(sides[0], facts.assuming(condition)), joined(sides[1], facts.assuming(~condition))
    for general, special, where in ((then, otherwise, ~condition), (otherwise, then, condition)):
        if _covers(general, special, facts.sharpened(where), facts):
            return general
    if (merged := _with_extreme(then, otherwise, condition, facts)) is not None:
        return merged
    later = otherwise.args if isinstance(otherwise, sp.Piecewise) else [(otherwise, sp.true)]
    if isinstance(then, sp.Piecewise):
        return sp.Piecewise(*((value, sp.And(condition, where)) for value, where in then.args), *later)
    return sp.Piecewise((then, condition), *later)


def _covers(general: sp.Expr, special: sp.Expr, where: sp.Basic, facts: Facts) -> bool:
    """Whether a case is one value of a symbol, such as a count of 0, at which the general formula holds too."""
    if not isinstance(where, sp.Le | sp.Ge) or not is_closed(general) or not facts.decide(where.lts >= where.gts):
        return False
    gap = where.gts - where.lts
    for name in sp.ordered(gap.free_symbols):
        if (slope := gap.diff(name)).is_Rational and slope:
            there = {name: name - gap / slope}
            value = general.xreplace(there)
            return not value.has(sp.nan, sp.zoo) and facts.equal(value, special.xreplace(there))
    return False


def _with_extreme(then: sp.Expr, otherwise: sp.Expr, condition: sp.Basic, facts: Facts) -> sp.Expr | None:
    """f(a) if a >= b else f(b) is f(max(a, b))."""
    if then == otherwise:
        return then
    if not isinstance(condition, sp.Rel) or isinstance(condition, sp.Eq | sp.Ne):
        return None
    small, large = condition.lts, condition.gts
    for formula, other, name, rival, extreme in (
        (then, otherwise, large, small, sp.Max),
        (then, otherwise, small, large, sp.Min),
        (otherwise, then, small, large, sp.Max),
        (otherwise, then, large, small, sp.Min),
    ):
        replaceable = name.is_Symbol and formula.has(name) and not other.has(name) and not rival.has(name)
        is_plain = not formula.has(sp.Piecewise, sp.Integral, sp.Sum, Root)
        if replaceable and is_plain and facts.equal(formula.xreplace({name: rival}), other):
            return formula.xreplace({name: settled(extreme(name, rival), facts)})
    return None
