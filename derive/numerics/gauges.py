"""Measuring an integrand on a panel: proved bounds from Arb's boxes, or estimates from samples.

All sizes are base-2 logarithms, and refer to the largest of the integrands.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from flint import acb, arb
from gmpy2 import mpq

from derive.numerics.arithmetic import ARB, SMALLEST_SIZE, Arithmetic, Number
from derive.numerics.charts import Asymptotics, Envelope, Integrands
from derive.numerics.compiling import Compiled
from derive.numerics.forms import Enclosure
from derive.numerics.functions import SPECIALS
from derive.numerics.pieces import vanishing_matters
from derive.numerics.scope import Scope
from derive.numerics.tails import TooEarly

_OFF_CENTRE = 0.140625
_ELEMENTARY = (sp.exp, sp.log, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.erf, sp.erfc)


@dataclass(frozen=True)
class Fit:
    """A Gauss rule with n nodes errs by at most 2^(level - 2 n rate) per unit of length."""

    level: float
    rate: float

    def degree(self, tolerance: float) -> float:
        return (self.level - tolerance) / (2 * self.rate)

    def error(self, degree: int) -> float:
        return self.level - 2 * degree * self.rate


class Gauge(ABC):
    def __init__(self, integrands: Integrands, envelope: Envelope, scope: Scope) -> None:
        self.integrands, self.envelope, self.scope, self.arithmetic = integrands, envelope, scope, scope.arithmetic

    @cached_property
    def _values(self) -> Compiled:
        return Compiled(self.integrands.expressions, [self.integrands.variable], self.scope)

    def _largest(self, values: Sequence[Number]) -> float:
        return max(map(self.arithmetic.size, values))

    def size_at(self, point: Number) -> float:
        return self._largest([value for (value,) in self.envelope.samples([[own] for own in self._values(point)])])

    def bound_at(self, *points: Number) -> float:
        """The envelope's bound, from the largest value of each formula at these points."""
        rows = (map(self.arithmetic.size, self._values(point)) for point in points)
        return self.envelope.on_samples(list(zip(*rows, strict=True)))

    def typical(self, centre: Number, half: Number) -> float:
        """A size that the integrand reaches on the panel. Off centre, where a symmetric formula has no zero."""
        return self.size_at(centre + half * _OFF_CENTRE)

    @abstractmethod
    def is_regular(self, end: sp.Expr, reach: Number) -> bool:
        """Whether the integrand is analytic at a finite end of its range, whose length is about `reach`."""

    @abstractmethod
    def height(self, centre: Number, half: Number) -> float:
        """The largest size on the panel."""

    @abstractmethod
    def fit(self, centre: Number, half: Number, tolerance: float, most_nodes: float) -> Fit | None:
        """None if the panel had better be split. A fit may need more nodes, where splitting would not save any."""

    @abstractmethod
    def tail(self, reach: int) -> tuple[float, bool]:
        """The size of the integral from 2^reach on, and whether the integrand falls off only like a power."""


class ProvingGauge(Gauge):
    """If |f| <= M inside the Bernstein ellipse of parameter rho, a polynomial of degree m is within
    2 M rho^-m / (rho - 1) of f. A rule with positive weights that is exact for it errs by at most twice that."""

    _NARROW, _USUAL, _WIDEST = 2.5, 4.0, 2.0**20
    _FLAT, _MOST_NODES = 0.25, 2000  # a bound that hardly grows with the ellipse is loose, and stays so when split

    @cached_property
    def _enclosure(self) -> Enclosure:
        return Enclosure(self.integrands.expressions, self.integrands.variable, self.scope)

    @cached_property
    def _family(self) -> Enclosure:
        return Enclosure(self.envelope.to_enclose(self.integrands), self.integrands.variable, self.scope)

    @cached_property
    def _asymptotics(self) -> Asymptotics:
        return Asymptotics(self.integrands, self.scope)

    def _on_box(self, form: Compiled, centre: Number, width: Number, height: Number) -> float:
        return self.envelope.on_box(form(acb(centre + arb(0, width), arb(0, height)), acb(centre)))

    def is_regular(self, end: sp.Expr, reach: Number) -> bool:
        centre, radius = self.scope.number(end), reach.abs_upper() / 2**30
        return self._on_box(self._family.near(centre), centre, radius, radius) < math.inf

    def height(self, centre: Number, half: Number) -> float:
        boxes = self._enclosure.near(centre)(acb(centre + arb(0, half.abs_upper())), acb(centre))
        return self.envelope.on_real_line(list(map(ARB.size, boxes)))

    def fit(self, centre: Number, half: Number, tolerance: float, most_nodes: float) -> Fit | None:
        form, half = self._family.near(centre), half.abs_upper()

        def on_ellipse(rho: float) -> Fit:
            inverse = 1 / arb(rho)
            width, height = (half * (rho + inverse) / 2).upper(), (half * (rho - inverse) / 2).upper()
            return Fit(self._on_box(form, centre, width, height) + math.log2(4 * rho / (rho - 1)), math.log2(rho))

        rho = self._USUAL
        if most_nodes > self._MOST_NODES:  # at thousands of digits, the degree is held down by wider ellipses
            rho = max(rho, 2 ** ((self.scope.bits + 200) / (2 * most_nodes)))
        best = on_ellipse(rho)
        if best.degree(tolerance) > most_nodes:
            narrow = on_ellipse(self._NARROW)
            if narrow.degree(tolerance) <= most_nodes:
                return narrow
            if not best.level - narrow.level < self._FLAT or best.degree(tolerance) > self._MOST_NODES:
                return None
        while rho < self._WIDEST and best.degree(tolerance) > 8:
            rho *= max(2, rho // 8)
            wider = on_ellipse(rho)
            if wider.degree(tolerance) >= best.degree(tolerance):
                break
            best = wider
        return best

    def tail(self, reach: int) -> tuple[float, bool]:
        try:
            bounds = self._asymptotics.integral_bounds(reach)
        except TooEarly:
            return math.inf, False
        return self.envelope.on_real_line([ARB.size(bound) for bound, _ in bounds]), any(heavy for _, heavy in bounds)


@lru_cache(maxsize=32)
def _lobatto_points(count: int, bits: int, arithmetic: Arithmetic) -> list[Number]:
    scope = Scope({}, arithmetic, bits)
    cosine, pi = arithmetic.operation(SPECIALS[sp.cos]), scope.number(sp.pi)
    return [cosine(pi * arithmetic.number(mpq(index, count))) for index in range(count + 1)]


class SamplingGauge(Gauge):
    """Reads the rate of convergence off the last Chebyshev coefficients. Peaks must lie at the ends of panels."""

    _SAFETY = 0.85

    def is_regular(self, end: sp.Expr, reach: Number) -> bool:
        calls = sp.Tuple(*self.integrands.expressions).atoms(sp.Function)
        if any(call.func not in _ELEMENTARY and call.has(self.integrands.variable) for call in calls):
            return False
        parts, there = vanishing_matters(self.integrands), self.scope.extended({self.integrands.variable: end})
        sizes = [self.arithmetic.size(there.number(part)) for part in parts]
        return all(-self.scope.bits < size < math.inf for size in sizes) and self.size_at(there.number(end)) < math.inf

    def height(self, centre: Number, half: Number) -> float:
        return self.bound_at(centre - half, centre + half * _OFF_CENTRE, centre + half) + 2

    def fit(self, centre: Number, half: Number, tolerance: float, most_nodes: float) -> Fit | None:
        arithmetic, count = self.arithmetic, 2 * (5 + self.scope.bits // 24)
        points = _lobatto_points(count, self.scope.bits, arithmetic)
        columns = self.envelope.samples(self._values.columns([centre + half * point for point in points]))
        height = max(map(self._largest, columns))
        if math.isinf(height):
            return Fit(height, 1) if height < 0 else None
        signs = [arithmetic.number(mpq((-1) ** j, count if 0 < j < count else 2 * count)) for j in range(count + 1)]
        null_rules = signs, [sign * point for sign, point in zip(signs, points, strict=True)]
        last = self._largest([arithmetic.dot(rule, column) for rule in null_rules for column in columns])
        rate = self._SAFETY * min(height - last, 3 * count) / count
        if rate < 1:
            return None
        fit = Fit(height + 2, rate)
        return fit if fit.degree(tolerance) <= most_nodes else None

    def tail(self, reach: int) -> tuple[float, bool]:
        points = [self.arithmetic.power_of_two(reach + step) for step in (0, 1, 2, 16, 64)]
        tails = [_extrapolated(reach, *map(self.arithmetic.size, own)) for own in self._values.columns(points)]
        return self.envelope.on_real_line([size for size, _ in tails]), any(heavy for _, heavy in tails)


def _extrapolated(reach: int, near: float, middle: float, far: float, *beyond: float) -> tuple[float, bool]:
    """A tail, from the integrand's sizes at its start and one and two octaves on, and well beyond."""
    if any(far < size < math.inf for size in beyond):
        return math.inf, False
    if max(middle, far) <= SMALLEST_SIZE:
        return near + reach, False
    decay = min(near - middle, middle - far) - 1  # of s * f(s), as a power of s
    if not decay > 0:
        return math.inf, False
    return near + reach + 2 + max(0, -math.log2(decay)), middle - far < 1.4 * (near - middle)


def gauge_for(integrands: Integrands, envelope: Envelope, scope: Scope) -> Gauge:
    return (ProvingGauge if scope.arithmetic.rigorous else SamplingGauge)(integrands, envelope, scope)
