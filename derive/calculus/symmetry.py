"""Points about which a formula is even or odd. They give exact answers where digits alone could never show a zero."""

from __future__ import annotations

import sympy as sp

from derive.calculus.approximate import agree, approximate
from derive.calculus.facts import Facts
from derive.calculus.zeros import degree_bound
from derive.core.domains import Interval


def mirror_point(formula: sp.Expr, x: sp.Symbol, span: Interval, parity: int, facts: Facts) -> sp.Expr | None:
    """A point c, in the middle of the span, with f(2c - x) = parity · f(x); None where none is evident."""
    if span.lower.is_infinite != span.upper.is_infinite:
        return None
    candidates = _likely_centres(formula, x) if span.lower.is_infinite else [(span.lower + span.upper) / 2]
    inside = facts.inside(x, span)
    return next((c for c in candidates if _same(formula.xreplace({x: 2 * c - x}), parity * formula, inside)), None)


def _same(left: sp.Expr, right: sp.Expr, facts: Facts) -> bool:
    """One value tells most pairs apart, where the search for a proof would take seconds on a long likelihood."""
    for point in facts.examples(left.free_symbols | right.free_symbols, 1):
        values = approximate(left, point), approximate(right, point)
        if None not in values and not agree(*values):
            return False
    return facts.equal(left, right)


def _likely_centres(formula: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Midway between the outermost centres of its linear and quadratic parts, then the least and greatest, and 0."""
    parts = (part for part in formula.atoms(sp.Add) if part.is_polynomial(x) and degree_bound(part, x) in (1, 2))
    polynomials = [sp.Poly(part, x) for part in parts]
    centres = {-own.nth(own.degree() - 1) / (own.degree() * own.LC()) for own in polynomials if own.degree() > 0}
    if not centres or (len(centres) > 2 and not all(centre.is_Rational for centre in centres)):
        return [sp.S.Zero]
    first, *_, last = 2 * list(sp.ordered(centres)) if len(centres) < 3 else sorted(centres)
    return list(dict.fromkeys([(first + last) / 2, first, last, sp.S.Zero]))
