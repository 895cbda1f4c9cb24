"""A formula as it is reported: its closed form if it has a short one, and its digits if it is a number."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.tidy import has_long_number, is_closed, size, tidy
from derive.core.values import Status, Value
from derive.numerics import Root, digits_of

_LONGEST_CLOSED_FORM = 260  # in the units of `size`; a longer number is better known by its digits


@dataclass(frozen=True)
class Outcome:
    formula: sp.Expr  # closed or not; it defines the value
    exact: sp.Expr | None  # in plain symbols
    value: Value | None

    @property
    def status(self) -> Status:
        return self.value.status if self.value else Status.EXACT


def outcome_of(formula: sp.Expr, facts: Facts, digits: int, engine: str, proved: bool) -> Outcome:
    """Without `proved`, a search that may have missed something lies behind the formula."""
    if formula.is_infinite:
        return Outcome(formula, formula, Value("inf" if formula > 0 else "-inf", Status.EXACT, formula))
    written = facts.spelled_out(formula)
    if written != formula and not has_long_number(written):
        written = tidy(written, facts)
    if not facts.is_number(formula):
        return Outcome(written, None if written.has(Root) else plain(written), None)
    is_short = is_closed(written) and size(written) <= _LONGEST_CLOSED_FORM and not has_long_number(written)
    value = digits_of(written if written.is_Rational else formula, digits, engine, facts.values)
    exact = written if is_short and proved else None
    if not proved:
        status = Status.ESTIMATED
    elif value.status is Status.ESTIMATED:
        status = value.status
    else:
        status = Status.CERTIFIED if exact is None else Status.EXACT
    return Outcome(written, exact, replace(value, status=status, exact=exact))


def plain(formula: sp.Expr) -> sp.Expr:
    """In symbols without assumptions, which are what `sympy.Symbol(name)` gives."""
    return formula.xreplace(
        {name: sp.Symbol(name.name) for name in formula.atoms(sp.Symbol) if type(name) is sp.Symbol}
    )
