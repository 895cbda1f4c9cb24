"""The global maximum of a function given in smooth pieces, from the sign of its slope everywhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.approximate import approximate
from derive.calculus.facts import Facts
from derive.calculus.limits import limit_at
from derive.calculus.pieces import Piece, cut, floor_of, sign_on
from derive.calculus.series import ratio_of
from derive.calculus.tidy import tidy
from derive.calculus.zeros import turning_points
from derive.core.domains import Interval
from derive.notation.guarded import substitute
from derive.numerics import Unbounded


@dataclass(frozen=True)
class Slope:
    """A stretch on which the formula rises (1), falls (-1) or is constant (0)."""

    span: Interval
    formula: sp.Expr
    direction: int
    proved: bool = True  # False if the turning points come from a scan, which may miss some


@dataclass(frozen=True)
class Peak:
    """A point, or a flat stretch, where a local maximum is reached or approached. It may lie at infinity."""

    lower: sp.Expr
    upper: sp.Expr
    formula: sp.Expr
    side: int = 0  # from which the point is approached, where it is an end of its piece

    def height(self, x: sp.Symbol, facts: Facts) -> sp.Expr:
        if self.lower != self.upper:
            return tidy(self.formula, facts)
        if self.side:
            return limit_at(self.formula, x, self.lower, self.side, facts)
        return substitute(self.formula, {x: self.lower})


def slope_factor(formula: sp.Expr, x: sp.Symbol, facts: Facts) -> sp.Expr:
    """A formula with the sign of the derivative. For a positive product it is the logarithmic derivative."""
    constant, rest = formula.as_independent(x, as_Add=False)
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
    is_product = not rest.is_Add and not rest.has(sp.Integral, sp.Sum)
    if is_product and all(base is sp.E or facts.is_positive(base) for base, _ in factors):
        return facts.sign(constant) * sp.Add(*((power * sp.log(base)).diff(x) for base, power in factors))
    return facts.sign(constant) * rest.diff(x)


def slopes(piece: Piece, x: sp.Symbol, facts: Facts) -> list[Slope]:
    """For a piece of the reals on which the formula is smooth."""
    derivative = slope_factor(piece.formula, x, facts.inside(x, piece.span))
    if _vanishes(derivative, facts.inside(x, piece.span)):
        return [Slope(piece.span, piece.formula, 0)]
    proved = True
    try:
        points = turning_points(derivative, x, piece.span, facts)
    except Unbounded:
        points, proved = turning_points(derivative, x, piece.span, facts, proved=False), False
    spans = cut(piece.span, [tidy(point, facts) for point in points])
    return [Slope(span, piece.formula, sign_on(derivative, x, span, facts), proved) for span in spans]


def _vanishes(formula: sp.Expr, facts: Facts) -> bool:
    if any(approximate(formula, point) for point in facts.examples(formula.free_symbols, 1)):
        return False
    return formula == 0 or tidy(formula, facts) == 0


def local_peaks(stretches: Sequence[Slope], x: sp.Symbol, facts: Facts) -> list[Peak]:
    peaks = []
    for before, own, after in zip([None, *stretches], stretches, [*stretches[1:], None], strict=False):
        lower, upper = own.span.lower, own.span.upper
        rises_on = after is not None and after.direction >= 0 and _joins(own, after, x, facts)
        comes_down = before is not None and _joins(before, own, x, facts)
        if own.direction > 0 and not rises_on:
            peaks.append(Peak(upper, upper, own.formula, -1))
        elif own.direction < 0 and not comes_down:
            peaks.append(Peak(lower, lower, own.formula, 1))
        elif own.direction == 0 and not (comes_down and before and before.direction < 0):
            peaks.append(Peak(lower, upper, own.formula))
    return peaks


def _joins(left: Slope, right: Slope, x: sp.Symbol, facts: Facts) -> bool:
    """Whether the function is continuous from one stretch to the next."""
    point = left.span.upper
    if point != right.span.lower:
        return False
    values = [side.formula.xreplace({x: point}) for side in (left, right)]
    if any(value.has(sp.nan, sp.zoo) for value in values):
        return False
    return left.formula == right.formula or facts.equal(*values)


def integer_peaks(piece: Piece, k: sp.Symbol, facts: Facts) -> tuple[list[Peak], bool]:
    """The local maxima of a positive formula on a range of integers, and whether the list is proved complete."""
    span, ratio = piece.span, ratio_of(piece.formula, k)
    if not piece.formula.has(k):
        return [Peak(span.lower, span.upper, piece.formula)], True
    if ratio is None:
        stretches = slopes(replace(piece, span=replace(span, integers=False)), k, facts)
        points = {point for peak in local_peaks(stretches, k, facts) for point in (peak.lower, peak.upper)}
        members = [near for point in points for near in ([point] if point.is_infinite else _beside(point, facts))]
        inside = [m for m in sp.ordered(set(members)) if facts.holds(sp.And(*span.bounds(m)))]
        return [Peak(m, m, piece.formula, -1 if m.is_infinite else 0) for m in inside], all(s.proved for s in stretches)
    # The step from k - 1 to k goes up where this is positive.
    gain = ratio.z * sp.Mul(*(k - 1 + a for a in ratio.above)) / sp.Mul(*(k - 1 + b for b in ratio.below)) - 1
    steps = Interval(span.lower, span.upper + 1)
    parts = cut(steps, turning_points(gain, k, steps, facts))
    signs = [sign_on(gain, k, part, facts) for part in parts]
    members = [span.lower] * (signs[0] < 0) + [span.upper] * (signs[-1] > 0)
    for part, sign, following in zip(parts, signs, signs[1:], strict=False):
        if sign > 0 > following:
            point = tidy(part.upper, facts)
            whole = floor_of(point, facts) if facts.is_number(point) else sp.floor(point)
            members += [whole - 1, whole] if facts.equal(whole, point) else [whole]
    return [Peak(m, m, piece.formula, -1 if m.is_infinite else 0) for m in dict.fromkeys(members)], True


def _beside(point: sp.Expr, facts: Facts) -> list[sp.Expr]:
    whole = floor_of(point, facts)
    return [whole, whole + 1]


def highest(peaks: Sequence[Peak], x: sp.Symbol, facts: Facts) -> list[Peak]:
    """Those that tie for the greatest height, in the order given."""
    if len(peaks) <= 1:
        return list(peaks)
    best, top = [peaks[0]], peaks[0].height(x, facts)
    for peak in peaks[1:]:
        height = peak.height(x, facts)
        if facts.equal(height, top):
            best.append(peak)
        elif not facts.at_most(height, top):
            best, top = [peak], height
    return list({(peak.lower, peak.upper): peak for peak in best}.values())
