"""What a confidence set is for: a parameter, or a formula in several that takes the place of one of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from derive.calculus.facts import Facts
from derive.core.domains import Domain, Interval
from derive.core.errors import InputError
from derive.notation.plain import fresh_symbol
from derive.posterior.likelihood import in_parameter_space, symbols_in
from derive.statement.statement import Statement


@dataclass(frozen=True)
class Subject:
    """`variable` stands for `meaning`, and `change` writes a parameter in terms of it."""

    variable: sp.Symbol
    meaning: sp.Expr
    space: Domain
    change: Mapping[sp.Symbol, sp.Expr]


def subject_of(quantity: sp.Expr, statement: Statement, facts: Facts) -> Subject:
    """A formula in one parameter is reached through that parameter."""
    involved = [name for name in statement.parameters if quantity.has(name)]
    if not involved:
        raise InputError(f"{quantity} does not depend on a parameter")
    if len(involved) == 1:
        return Subject(involved[0], involved[0], statement.over[involved[0]], {})
    g = fresh_symbol("gdr", symbols_in(statement))
    for name in involved:
        equation = sp.numer(sp.together(quantity - g))
        if equation.is_polynomial(name) and sp.degree(equation, name) == 1:
            constant, slope = (sp.expand(equation).coeff(name, power) for power in (0, 1))
            return Subject(g, quantity, _range_of(quantity, statement, facts), {name: sp.factor(-constant / slope)})
    roots = sp.solve(quantity - g, involved[0], check=False)
    positive = [root for root in roots if not root.could_extract_minus_sign()]
    space = statement.over[involved[0]]
    roots = positive if len(roots) > 1 and isinstance(space, Interval) and space.lower == 0 else roots
    if len(roots) != 1:
        raise InputError(f"this method needs to solve {quantity} for one of its parameters; use method=wald")
    return Subject(g, quantity, _range_of(quantity, statement, facts), {involved[0]: roots[0]})


def _range_of(quantity: sp.Expr, statement: Statement, facts: Facts) -> Interval:
    """An interval that holds all its values."""
    if in_parameter_space(statement, facts).is_positive(quantity):
        return Interval(sp.S.Zero, lower_open=True)
    spans = {
        name: span for name, span in statement.over.items() if isinstance(span, Interval) and not span.free_symbols
    }
    bounds = quantity.xreplace({name: sp.AccumBounds(span.lower, span.upper) for name, span in spans.items()})
    return Interval(bounds.min, bounds.max) if isinstance(bounds, sp.AccumBounds) else Interval()
