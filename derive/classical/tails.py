"""Tail probabilities and quantiles, by way of the normal, chi-squared, beta and t laws."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.facts import Facts
from derive.calculus.failures import NoClosedForm
from derive.calculus.pieces import Piece
from derive.calculus.tidy import tidy
from derive.calculus.totals import total
from derive.calculus.zeros import closed_zeros, ordered_inside
from derive.classical.statistics import rate_of, variance_of
from derive.core.domains import Interval
from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES
from derive.notation.guarded import Held, substitute
from derive.numerics import Root
from derive.posterior.quantiles import mass_below

_W = sp.Dummy("w", real=True)
_END = sp.Dummy("end", real=True)
_MOST_TERMS = 120  # of a count's law that are added up for the sake of a closed form
_LARGEST_WRITTEN = 500  # count whose mass is written as a number
_LARGEST_ELEMENTARY = 6  # SymPy writes out an incomplete gamma function of a whole or half order
_LARGEST_SPECIAL = 1000  # beyond this order, quadrature does better than the series for a tail
NORMAL = FAMILIES["Normal"](_W, mean=sp.S.Zero, sd=sp.S.One)


class _Opaque(Held):
    """A positive number that SymPy would otherwise integrate numerically whenever it wonders about a sign."""

    is_number = False


def chi_squared(df: sp.Expr) -> Distribution:
    return FAMILIES["ChiSquared"](_W, df=df)


def beta(a: sp.Expr, b: sp.Expr) -> Distribution:
    return FAMILIES["Beta"](_W, a=a, b=b)


def student(df: sp.Expr) -> Distribution:
    return FAMILIES["StudentT"](_W, df=df, location=sp.S.Zero, scale=sp.S.One)


@dataclass(frozen=True)
class Tail:
    """The chance that a variable with one of the four standard laws is below a point, or else above it."""

    law: Distribution
    point: sp.Expr
    below: bool = True

    @property
    def complement(self) -> Tail:
        return replace(self, below=not self.below)

    @property
    def chance(self) -> sp.Expr:
        """Each side has its own formula, so that a small tail keeps its digits."""
        point, arguments = self.point, self.law.arguments
        if self.law.family == "Normal":
            return sp.erfc((-point if self.below else point) / sp.sqrt(2)) / 2
        if self.law.family == "ChiSquared":
            order = arguments["df"] / 2
            if order.is_Rational and order > _LARGEST_SPECIAL:
                return self._by_quadrature()
            order = Held(order) if order.is_Rational and order > _LARGEST_ELEMENTARY else order
            return (sp.lowergamma if self.below else sp.uppergamma)(order, point / 2) / sp.gamma(order)
        a, b = arguments["a"], arguments["b"]
        if 1 in (a, b):
            return (point**a if b == 1 else (1 - point) ** b) if self.below == (b == 1) else 1 - self.complement.chance
        if all(own.is_Rational and own > _LARGEST_SPECIAL for own in (a, b)):
            return self._by_quadrature()
        a, b = (Held(own) if own.is_Rational and own > _LARGEST_SPECIAL else own for own in (a, b))
        return sp.betainc_regularized(a, b, *((0, point) if self.below else (point, 1)))

    def _by_quadrature(self) -> sp.Expr:
        v, support = sp.Dummy("v", positive=True), self.law.support
        assert isinstance(support, Interval)
        density = sp.exp(self.law.log_density.xreplace({_W: v}), evaluate=False)
        ends = (support.lower, self.point) if self.below else (self.point, support.upper)
        integral = sp.Integral(density, (v, *ends))
        return _Opaque(integral) if self.point.is_number else integral


def standard_tail(law: Distribution, point: sp.Expr) -> Tail | None:
    """The chance of a value up to the point, for a point in the support that is not its last."""
    arguments = law.arguments
    match law.family:
        case "Normal":
            return Tail(NORMAL, (point - arguments["mean"]) / sp.sqrt(variance_of(law)))
        case "Gamma" | "Exponential":
            return Tail(chi_squared(2 * arguments.get("shape", sp.S.One)), 2 * point * rate_of(law))
        case "ChiSquared":
            return Tail(chi_squared(arguments["df"]), point)
        case "Beta":
            return Tail(beta(arguments["a"], arguments["b"]), point)
        case "Poisson":
            return Tail(chi_squared(2 * point + 2), 2 * arguments["rate"], below=False)
        case "Binomial":
            return Tail(beta(point + 1, arguments["n"] - point), arguments["p"], below=False)
        case "NegativeBinomial":
            return Tail(beta(arguments["r"], point + 1), arguments["p"])
        case "Geometric":
            return Tail(beta(sp.S.One, point), arguments["p"])
    return None


def quantile(law: Distribution, level: sp.Expr, facts: Facts) -> sp.Expr:
    """Of a standard law; of the t law, at a level above one half."""
    arguments, span = law.arguments, law.support
    assert isinstance(span, Interval)
    if law.family == "Normal":
        centred = sp.expand(2 * level - 1)
        return sp.sqrt(2) * (-sp.erfinv(-centred) if centred.could_extract_minus_sign() else sp.erfinv(centred))
    if law.family == "StudentT":
        df = arguments["df"]
        if df == 1:
            return sp.tan(sp.pi * (level - sp.S.Half))
        gap = Tail(beta(df / 2, sp.S.Half), df / (df + _W**2)).chance - 2 * (1 - level)
        span = Interval(sp.S.Zero)
    else:
        tail = Tail(law, _W, below=not (level - sp.S.Half).is_positive)
        gap = tail.chance - (level if tail.below else 1 - level)
    if not gap.has(sp.betainc_regularized, sp.lowergamma, sp.uppergamma, sp.Integral):
        with suppress(NoClosedForm):
            return tidy(ordered_inside(closed_zeros(gap, _W, span, facts), span, facts)[0], facts)
    if law.family == "ChiSquared" and arguments["df"].is_Rational and level.is_Rational:
        span = _chi_squared_bracket(float(arguments["df"]), min(level, 1 - level))
    return Root(gap, _W, span.lower, span.upper)


def _chi_squared_bracket(df: float, tail: sp.Rational) -> Interval:
    """By the bounds of Laurent and Massart. Far outside it, the incomplete gamma function is slow to evaluate."""
    depth = math.log(tail.q) - math.log(tail.p) + 1
    reach = 2 * math.sqrt(df * depth)
    return Interval(sp.Integer(max(0, math.floor(df - reach))), sp.Integer(math.ceil(df + reach + 2 * depth)))


def mass(law: Distribution, span: Interval, facts: Facts, written_out: bool = True) -> sp.Expr:
    """Of a part of the support. With `written_out`, a short sum of masses is preferred to a special function."""
    support = law.support
    if span.integers and facts.decide(span.upper < span.lower):
        return sp.S.Zero
    count = span.upper - span.lower + 1
    is_few = span.integers and count.is_Integer and count <= (_MOST_TERMS if written_out else 1)
    largest = (span.upper, law.arguments.get("n", count))
    if is_few and all(own.is_Integer and own <= _LARGEST_WRITTEN for own in largest):
        return sp.Add(*(law.density_at(span.lower + j) for j in range(count)))
    if span.integers and count == 1 and law.family:
        return sp.exp(sp.UnevaluatedExpr(substitute(law.log_density, {law.variable: span.lower})))
    if not isinstance(support, Interval) or standard_tail(law, _W) is None:
        if law.discrete or not isinstance(support, Interval):
            return total(law.density, law.variable, span, facts, thorough=False)
        below = mass_below(Piece(support, law.density), law.variable, _END, facts.bearing_on(law.free_symbols))
        known = {support.lower: sp.S.Zero, support.upper: sp.S.One}
        first, last = (known.get(end, below.xreplace({_END: end})) for end in (span.lower, span.upper))
        return settled(last - first, facts)
    if span.upper == support.upper and span.integers and written_out and span.lower <= _MOST_TERMS:
        return 1 - mass(law, Interval(support.lower, span.lower - 1, integers=True), facts)
    start = None if span.lower == support.lower else standard_tail(law, span.lower - int(span.integers))
    end = None if span.upper == support.upper else standard_tail(law, span.upper)
    if end is None:
        return start.complement.chance if start else sp.S.One
    return end.chance - (start.chance if start else 0)


def first_integer(holds: Callable[[int], bool], lower: sp.Expr, upper: sp.Expr) -> int:
    """The least integer between the ends that has a property which all later ones share, as the last one does."""

    def test(k: int) -> bool:
        return k >= upper or (k >= lower and holds(k))

    low = high = int(lower if lower.is_finite else min(upper, 0))
    step = 1
    while not test(high):
        low, high, step = high, high + step, 2 * step
    while low == high:
        low, step = high - step, 2 * step
        high = low if test(low) else high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if test(middle) else (middle, high)
    return high
