"""Where in the parameter space one risk is below another."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.calculus.tidy import is_closed, tidy
from derive.checking.steps import Prose
from derive.classical.brevity import is_short
from derive.classical.regions import region_where
from derive.core.domains import Interval
from derive.notation.labels import Label
from derive.numerics import digits_of
from derive.posterior.likelihood import in_parameter_space, known_facts
from derive.posterior.workings import Workings
from derive.statement.describing import listed, span_label
from derive.statement.statement import Statement

_DIGITS = 6


def where_below(own: sp.Expr, other: sp.Expr, theta: sp.Symbol, statement: Statement) -> Prose:
    """Words that follow "this rule's risk is". Raises Unfinished where the comparison cannot be made."""
    facts, space, workings = known_facts(statement), statement.over[theta], Workings()
    gain = tidy(other - own, in_parameter_space(statement, facts))
    if gain == 0:
        return ("the same everywhere",)
    better, worse = (region_where([side * gain], theta, space, facts, workings) for side in (1, -1))
    hedge = () if workings.proved else (", as far as a scan shows",)
    if not worse or not better:
        return (f"nowhere {'higher' if better else 'lower'}, so it {'dominates' if better else 'is dominated'}", *hedge)

    def shown(end: sp.Expr) -> sp.Expr:
        return end if is_closed(end) and is_short(end) else Label(f"{digits_of(end, _DIGITS)}...")

    def places(spans: list[Interval]) -> Prose:
        written = (replace(span, lower=shown(span.lower), upper=shown(span.upper)) for span in spans)
        labels = (sp.Eq(theta, own.lower) if own.lower == own.upper else span_label(theta, own) for own in written)
        return listed(((label,) for label in labels), " or ")

    return ("no higher for ", *places(better), ", and no lower for ", *places(worse), *hedge)
