"""Working by cases: where the facts leave a condition open, the work is done once for each outcome."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, Undecided
from derive.numerics import Root

Result = TypeVar("Result")
_DEEPEST = 9


@dataclass(frozen=True)
class Case(Generic[Result]):
    conditions: tuple[sp.Basic, ...]
    outcome: Result | DoesNotExist


def by_cases(
    work: Callable[[Facts], Result], facts: Facts, about: Collection[sp.Symbol] | None = None
) -> list[Case[Result]]:
    """Cases that cover all that the facts allow. With `about`, only conditions on those symbols are taken up."""

    def branch(conditions: tuple[sp.Basic, ...]) -> list[Case[Result]]:
        try:
            return [Case(conditions, work(facts.assuming(*conditions)))]
        except DoesNotExist as absence:
            return [Case(conditions, absence)]
        except Undecided as question:
            condition = question.condition
            if len(conditions) == _DEEPEST or (about is not None and condition.free_symbols.isdisjoint(about)):
                raise
        return branch((*conditions, condition)) + branch((*conditions, sp.Not(condition)))

    return branch(())


def formula_by_cases(work: Callable[[Facts], sp.Expr], facts: Facts, about: Collection[sp.Symbol]) -> sp.Expr:
    """One piecewise formula. If it fails to exist in any case, so does the whole."""
    pieces = []
    for case in by_cases(work, facts, about):
        if isinstance(case.outcome, DoesNotExist):
            raise case.outcome
        pieces.append((case.outcome, case.conditions))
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
    then, otherwise = (joined(side, facts) for side in sides)
    if (merged := _with_extreme(then, otherwise, condition, facts)) is not None:
        return merged
    condition = readable(condition, facts)
    later = otherwise.args if isinstance(otherwise, sp.Piecewise) else [(otherwise, sp.true)]
    if isinstance(then, sp.Piecewise):
        return sp.Piecewise(*((value, sp.And(condition, where)) for value, where in then.args), *later)
    return sp.Piecewise((then, condition), *later)


def readable(condition: sp.Basic, facts: Facts) -> sp.Basic:
    """An inequality without the factors that are known to be positive, and with no negative terms."""
    if not isinstance(condition, sp.Rel) or condition.has(sp.Integral, sp.Sum, Root):
        return condition
    difference = sp.S.One
    for factor in sp.Mul.make_args(sp.factor_terms(sp.together(condition.lhs - condition.rhs))):
        difference *= 1 if facts.is_positive(factor) else -1 if facts.is_positive(-factor) else factor
    terms = sp.Add.make_args(sp.expand_mul(difference))
    left = sp.Add(*(term for term in terms if not term.could_extract_minus_sign()))
    moved = sp.Rel(left, left - sp.Add(*terms), condition.rel_op)
    return moved.reversed if isinstance(moved, sp.Rel) and moved.lhs.is_number else moved


def _with_extreme(then: sp.Expr, otherwise: sp.Expr, condition: sp.Basic, facts: Facts) -> sp.Expr | None:
    """f(a) if a >= b else f(b) is f(max(a, b))."""
    if then == otherwise:
        return then
    if not isinstance(condition, sp.Rel) or isinstance(condition, sp.Eq | sp.Ne):
        return None
    small, large = condition.lts, condition.gts
    options = ((then, large, small, sp.Max), (then, small, large, sp.Min))
    options += ((otherwise, small, large, sp.Max), (otherwise, large, small, sp.Min))  # type: ignore[assignment]
    for formula, name, rival, extreme in options:
        if name.is_Symbol and formula.has(name) and not formula.has(sp.Piecewise, sp.Integral, sp.Sum):
            other = otherwise if formula is then else then
            if not other.has(name) and not rival.has(name) and facts.equal(formula.xreplace({name: rival}), other):
                return formula.xreplace({name: extreme(name, rival)})
    return None


def settled(expression: sp.Expr, facts: Facts, insist: bool = False) -> sp.Expr:
    """With each kink on the branch that the facts give it. With `insist`, an open one raises Undecided."""
    if not expression.has(sp.Piecewise, sp.Max, sp.Min, sp.Abs) or getattr(expression, "bound_symbols", None):
        return expression
    decide = facts.holds if insist else facts.decide
    if isinstance(expression, sp.Piecewise):
        kept = []
        for value, condition in expression.args:
            if (outcome := decide(condition)) is not False:
                kept.append((settled(value, facts, insist), sp.true if outcome else condition))
            if outcome:
                break
        return sp.Piecewise(*kept) if kept else sp.nan
    arguments = [settled(argument, facts, insist) for argument in expression.args]
    if isinstance(expression, sp.Max | sp.Min | sp.Abs):
        first, second = (arguments[0], -arguments[0]) if len(arguments) == 1 else arguments[:2]
        try:
            winner = second if facts.at_most(first, second) != isinstance(expression, sp.Min) else first
        except Undecided:
            if insist:
                raise
        else:
            return settled(expression.func(winner, *arguments[2:]), facts, insist) if arguments[2:] else winner
    return expression.func(*arguments)
