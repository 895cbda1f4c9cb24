"""A formula as it is reported: its closed form if it has a short one, and its digits if it is a number."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.normal_tails import with_normal_tails
from derive.calculus.tidy import has_long_number, is_closed, size, with_numbers
from derive.core.errors import OutOfTime
from derive.core.timelimit import within
from derive.core.values import Status, Value
from derive.numerics import ARB, Root, Unbounded, digits_of_all, evaluate
from derive.numerics.arithmetic import Arithmetic, Number, arithmetics_of
from derive.numerics.rounding import settle

_TRIAL_BITS = 24
_TRIAL_SECONDS = 1.5
_LONGEST_CLOSED_FORM = 180  # in the units of `size`; a longer number is better known by its digits


@dataclass(frozen=True)
class Outcome:
    formula: sp.Expr  # closed or not; it defines the value
    exact: sp.Expr | None  # in plain symbols
    value: Value | None

    @property
    def status(self) -> Status:
        return self.value.status if self.value else Status.EXACT


def outcomes_of(formulas: Sequence[sp.Expr], facts: Facts, digits: int, engine: str, proved: bool) -> list[Outcome]:
    """Without `proved`, a search that may have missed something lies behind the formulas."""
    written = [with_numbers(formula, facts) for formula in formulas]
    numbers = {
        formula: own if own.is_Rational else formula
        for formula, own in zip(formulas, written, strict=True)
        if facts.is_number(formula) and not formula.is_infinite
    }
    values = dict(zip(numbers, _digits_in_either_form(list(numbers.values()), facts, digits, engine), strict=True))
    return [_outcome(own, values.get(formula), proved) for formula, own in zip(formulas, written, strict=True)]


def _digits_in_either_form(numbers: list[sp.Expr], facts: Facts, digits: int, engine: str) -> list[Value]:
    try:
        return _digits(numbers, facts, digits, engine)
    except Unbounded:
        by_tails = [with_normal_tails(number) for number in numbers]
        if by_tails == numbers:
            raise
    return _digits(by_tails, facts, digits, engine)


def _digits(numbers: list[sp.Expr], facts: Facts, digits: int, engine: str) -> list[Value]:
    """Where a trial at a few digits shows that a certificate is out of reach, the digits are only estimated."""
    certify = not any(map(_may_be_slow, numbers))
    if not certify and ARB in arithmetics_of(engine):
        with suppress(OutOfTime, Unbounded):
            within(_TRIAL_SECONDS, lambda: [evaluate(number, facts.values, _TRIAL_BITS, ARB) for number in numbers])
            certify = True
    if certify:
        return digits_of_all(numbers, digits, engine, facts.values) if numbers else []

    def estimates(bits: int, arithmetic: Arithmetic) -> list[Number]:
        if arithmetic.rigorous:
            raise Unbounded("a certificate is out of reach")
        return [own if own.is_Rational else evaluate(own, facts.values, bits, arithmetic) for own in numbers]

    return settle(estimates, digits, engine)


def _may_be_slow(number: sp.Expr) -> bool:
    """Enclosures of an integral or a special function under an integral sign can be very wide."""
    inner = (sp.Integral, sp.Sum, Root, sp.betainc_regularized, sp.lowergamma, sp.uppergamma, sp.besselk)
    return any(len(part.limits) > 1 or part.function.has(*inner) for part in number.atoms(sp.Integral, sp.Sum))


def _outcome(formula: sp.Expr, value: Value | None, proved: bool) -> Outcome:
    if formula.is_infinite:
        return Outcome(formula, formula, Value("inf" if formula > 0 else "-inf", Status.EXACT, formula))
    if value is None:
        return Outcome(formula, None if formula.has(Root) else plain(formula), None)
    is_short = (
        not formula.free_symbols
        and is_closed(formula)
        and size(formula) <= _LONGEST_CLOSED_FORM
        and not has_long_number(formula)
    )
    exact = formula if is_short and proved else None
    if not proved or value.status is Status.ESTIMATED:
        status = Status.ESTIMATED
    else:
        status = Status.CERTIFIED if exact is None else Status.EXACT
    return Outcome(formula, exact, replace(value, status=status, exact=exact))


def plain(formula: sp.Expr) -> sp.Expr:
    """In symbols without assumptions, which are what `sympy.Symbol(name)` gives."""
    return formula.xreplace(
        {name: sp.Symbol(name.name) for name in formula.atoms(sp.Symbol) if type(name) is sp.Symbol}
    )
