"""The parts that a piece is cut into: finite panels, and the tails that reach its infinite or singular ends."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from gmpy2 import mpq

from derive.numerics.arithmetic import SMALLEST_SIZE, Exact, Number
from derive.numerics.charts import STEP, End, Integrands, Substitution
from derive.numerics.gauges import Gauge, gauge_for
from derive.numerics.pieces import Piece
from derive.numerics.scope import Scope, to_sympy

_FIRST_REACH = 2
_LAST_LINEAR_REACH = 16
_LARGEST_SCALE = 4000
_FAR_SCALES = [side * 20 * 2**doubling for side in (-1, 1) for doubling in range(8)]
FEW_TERMS = 64  # of a sum, which are simply added


@dataclass(frozen=True, eq=False)
class Chart:
    """A coordinate u on a piece: the variable, after any substitution, is `offset + unit * u`.

    The map is kept exact, because the error is bounded at a lower precision than the nodes are computed at.
    """

    piece: Piece
    substitution: Substitution | None
    offset: sp.Expr
    unit: sp.Expr
    scope: Scope
    nears_finite_end: bool = False

    def carry(self, integrands: Integrands, measure: bool = True) -> Integrands:
        return self.substitution(integrands, measure) if self.substitution else integrands

    @cached_property
    def gauge(self) -> Gauge:
        return gauge_for(self.carry(self.piece.integrands), self.piece.envelope, self.scope)

    @cached_property
    def unit_size(self) -> float:
        return self.scope.arithmetic.size(self.scope.number(self.unit))


@dataclass(frozen=True)
class Panel:
    """start <= u <= stop; in a sum, the integers from start up to but not including stop."""

    chart: Chart
    start: Exact
    stop: Exact

    @property
    def terms(self) -> int | None:
        return int(self.stop - self.start) if self.chart.piece.integers else None

    @property
    def length_size(self) -> float:
        length = mpq(self.stop - self.start)
        return math.log2(int(length.numerator)) - math.log2(int(length.denominator)) + self.chart.unit_size

    def span(self, scope: Scope) -> tuple[Number, Number]:
        """The centre and half the width. In a sum, each integer stands for the unit cell around it."""
        number, unit = scope.arithmetic.number, scope.number(self.chart.unit)
        middle = mpq(self.start + self.stop - self.chart.piece.integers, 2)
        return scope.number(self.chart.offset) + unit * number(middle), unit * number(mpq(self.stop - self.start, 2))

    def halves(self) -> tuple[Panel, Panel]:
        # Sums are cut into runs of 2^k terms, so that their Gauss rules recur.
        middle = self.start + 2 ** ((self.terms - 1).bit_length() - 1) if self.terms else mpq(self.start + self.stop, 2)
        return Panel(self.chart, self.start, middle), Panel(self.chart, middle, self.stop)


@dataclass(frozen=True)
class Remainder:
    """All that lies beyond s = 2^reach, on the way to an end."""

    gauge: Gauge
    linear: Chart | None
    logarithmic: Chart | None
    reach: int

    def extended(self, heavy: bool) -> tuple[Panel, Remainder]:
        if self.logarithmic and (not self.linear or heavy or self.reach > _LAST_LINEAR_REACH):
            return Panel(self.logarithmic, self.reach, 4 * self.reach), replace(self, reach=4 * self.reach)
        assert self.linear
        further = self.reach + max(2, self.reach // 4)
        return Panel(self.linear, 2**self.reach, 2**further), replace(self, reach=further)


def first_parts(piece: Piece, scope: Scope) -> Iterator[Panel | Remainder]:
    lower, upper = piece.lower, piece.upper
    if lower.is_infinite and upper.is_infinite:
        yield from first_parts(piece.between(lower, -sp.Integer(piece.integers)), scope)
        yield from first_parts(piece.between(sp.S.Zero, upper), scope)
    elif lower.is_infinite or upper.is_infinite:
        yield from _half_line(piece, *((upper, -1) if lower.is_infinite else (lower, 1)), scope)
    elif piece.integers:
        yield Panel(Chart(piece, None, lower, sp.S.One, scope), 0, int(upper - lower) + 1)
    else:
        chart = Chart(piece, None, lower, upper - lower, scope)
        ends = [End(lower, 1, finite=True), End(upper, -1, finite=True)]
        singular = [not chart.gauge.is_regular(end.origin, scope.number(chart.unit)) for end in ends]
        yield Panel(chart, mpq(singular[0], 2**_FIRST_REACH), 1 - mpq(singular[1], 2**_FIRST_REACH))
        yield from (_remainder(piece, end, chart.unit, None, scope) for end, s in zip(ends, singular, strict=True) if s)


def _half_line(piece: Piece, origin: sp.Expr, side: int, scope: Scope) -> Iterator[Panel | Remainder]:
    outward = End(origin, side, finite=False)
    if piece.integers:
        chart, reach = Chart(piece, None, origin, sp.Integer(side), scope), FEW_TERMS.bit_length() - 1
        yield Panel(chart, 0, 2**reach)
        yield replace(_remainder(piece, outward, sp.S.One, chart, scope), reach=reach, logarithmic=None)
        return
    gauge = gauge_for(piece.integrands, piece.envelope, scope)
    step = to_sympy(mpq(2) ** _natural_scale(gauge, scope.number(origin), side))
    chart = Chart(piece, None, origin, side * step, scope)
    singular = not gauge.is_regular(origin, scope.number(step))
    yield Panel(chart, mpq(singular, 2**_FIRST_REACH), 2**_FIRST_REACH)
    yield _remainder(piece, outward, step, chart, scope)
    if singular:
        yield _remainder(piece, End(origin, side, finite=True), step, None, scope)


def _natural_scale(gauge: Gauge, origin: Number, side: int) -> int:
    """The power of two, counted from the origin, around which the mass per octave has a local maximum."""

    def mass(power: int) -> float:
        size = gauge.bound_at(origin + side * gauge.arithmetic.power_of_two(power))
        return size + power if SMALLEST_SIZE < size < math.inf else -math.inf

    power, best = 0, mass(0)
    if best == -math.inf:  # too far down a slope to tell which way it runs
        best, power = max((mass(power), power) for power in _FAR_SCALES)
    for stride in (8, -8, 2, -2, 1, -1):
        while abs(power) < _LARGEST_SCALE and (nearby := mass(power + stride)) > best + 0.01:
            power, best = power + stride, nearby
    return power if abs(power) < _LARGEST_SCALE and best > -math.inf else 0


def _remainder(piece: Piece, end: End, step: sp.Expr, linear: Chart | None, scope: Scope) -> Remainder:
    unit = -sp.log(2) if end.finite else sp.log(2)
    logarithmic = Chart(piece, end.logarithmic(), sp.log(step, evaluate=False), unit, scope, end.finite)
    gauge = gauge_for(end.far()(piece.integrands), piece.envelope, scope.extended({STEP: step}))
    return Remainder(gauge, linear, logarithmic, _FIRST_REACH)
