"""Whether a distribution is a probability law: its arguments in range, its density nonnegative and of total 1."""

from __future__ import annotations

from functools import lru_cache

import mpmath
import sympy as sp

from derive.calculus.approximate import approximate, diverges
from derive.calculus.facts import Facts, relation
from derive.calculus.pieces import cut, inner_point, smooth_pieces
from derive.calculus.unevaluated import unevaluated
from derive.calculus.zeros import turning_points
from derive.core.domains import Domain, Interval, Points
from derive.core.errors import InputError, Unfinished
from derive.core.timelimit import within
from derive.distributions.distribution import Distribution, Values

_SEARCH_SECONDS = 0.5
_TOTAL_BITS = 80
_TOTAL_TOLERANCE = 1e-18
_OFFSETS = [sp.Rational(10) ** power * step for power in (-9, -5, -2, -1, 0, 1, 2, 4, 8) for step in (1, 2, 3, 5, 7)]
_SHARES = [sp.Rational(k, 61) for k in range(1, 61)] + [sp.Rational(1, 10**9), 1 - sp.Rational(1, 10**9)]


class Unverified(InputError):
    """The total could not be computed, so the law is neither confirmed nor shown to be wrong."""


def validate(law: Distribution, values: Values) -> None:
    require_arguments(law, values)
    if law.family is None and law.free_symbols <= values.keys():
        require_nonnegative(law, values)
        total = _total(law.substitute(values))
        if total is None and not diverges(unevaluated(law.density, law.variable, law.support), values):
            raise Unverified(f"it could not be confirmed that the total is 1{_where(law, values)}")
        if total is None or abs(total - 1) > _TOTAL_TOLERANCE:
            noun, verb = ("masses", "sum") if law.discrete else ("density", "integrate")
            found = "is infinite" if total is None else f"is {mpmath.nstr(total, 8)}"
            raise InputError(f"the {noun} must {verb} to 1, but the total {found}{_where(law, values)}")


def require_arguments(law: Distribution, values: Values) -> None:
    for requirement in law.requirements:
        if (given := requirement.substitute(values)).fails():
            raise InputError(f"{requirement.words}, but it is {given.subject}{_where(law, values)}")


def require_nonnegative(law: Distribution, values: Values) -> None:
    if (point := _negative_point(law.substitute(values))) is not None:
        noun = "mass" if law.discrete else "density"
        raise InputError(f"the {noun} is negative or not real at {law.variable} = {point}{_where(law, values)}")


def _where(law: Distribution, values: Values) -> str:
    used = [f"{name} = {value}" for name, value in values.items() if name in law.free_symbols]
    return f" when {', '.join(used)}" if used else ""


def spread_over(domain: Domain) -> list[sp.Expr]:
    """Points all over a domain with numeric ends, some very near the ends and some far out."""
    if isinstance(domain, Points):
        return list(domain.values)
    lower, upper = domain.lower, domain.upper
    if lower.is_finite and upper.is_finite:
        points = [lower + share * (upper - lower) for share in _SHARES]
    else:
        origin = lower if lower.is_finite else upper if upper.is_finite else sp.S.Zero
        points = [origin + offset for offset in _OFFSETS if upper.is_infinite]
        points += [origin - offset for offset in _OFFSETS if lower.is_infinite]
    if domain.integers:
        return list(dict.fromkeys(rounding(point) for point in points for rounding in (sp.floor, sp.ceiling)))
    return points


@lru_cache(maxsize=256)
def _negative_point(law: Distribution) -> sp.Expr | None:
    density = law.density
    if density.is_nonnegative:
        return None
    points = spread_over(law.support) + _between_zeros(density, law.variable, law.support)
    values = [approximate(density, {law.variable: point}) for point in points]
    negative = [point for point, value in zip(points, values, strict=True) if value is not None and value < 0]
    # A few points without a value are poles or removable gaps; many are a stretch where the formula is not real.
    undefined = [point for point, value in zip(points, values, strict=True) if value is None]
    wrong = negative or (undefined if len(undefined) > 3 or law.discrete else [])
    return min(wrong, key=lambda point: len(str(point)), default=None)


def _between_zeros(density: sp.Expr, x: sp.Symbol, support: Domain) -> list[sp.Expr]:
    """A point in each stretch on which the density keeps its sign, so that no narrow dip is missed."""
    if (
        support.discrete
        or not isinstance(support, Interval)
        or Facts().inside(x, support).decide(relation(density, ">="))
    ):
        return []

    def search() -> list[sp.Expr]:
        pieces = smooth_pieces(density, x, support, Facts())
        spans = (span for own in pieces for span in cut(own.span, turning_points(own.formula, x, own.span, Facts())))
        return list(map(inner_point, spans))

    try:
        return within(_SEARCH_SECONDS, search)
    except Unfinished:
        return []


@lru_cache(maxsize=256)
def _total(law: Distribution) -> mpmath.mpf | None:
    return approximate(unevaluated(law.density, law.variable, law.support), bits=_TOTAL_BITS)
