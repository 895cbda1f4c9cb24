"""A smooth function on an interval, as polynomials through its values at Chebyshev points.

With a bound on the function off the real line, the polynomials' errors are proved, and so are signs read from them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import sympy as sp
from flint import acb, arb, arb_poly
from gmpy2 import mpq

from derive.numerics.arithmetic import ARB, Arithmetic, Exact, Matrix, Number
from derive.numerics.functions import SPECIALS
from derive.numerics.roots import enclose_root
from derive.numerics.scope import Scope

ELLIPSE = 4  # the Bernstein parameter at which a function is bounded
LEAST_POINTS = 16
_SCAN_POINTS = 48
_DEEPEST_BISECTION = 60


@lru_cache(maxsize=32)
def _interpolation(count: int, bits: int, arithmetic: Arithmetic) -> tuple[list[Number], Matrix]:
    """The zeros of T_count, and the matrix that takes values there to coefficients of powers."""
    with arithmetic.precision(bits + 4 * count):
        cosine, pi = arithmetic.operation(SPECIALS[sp.cos]), Scope({}, arithmetic, bits).number(sp.pi)
        angles = [pi * arithmetic.number(mpq(2 * j + 1, 2 * count)) for j in range(count)]
        transform = [[cosine(k * angle) * (2 if k else 1) / count for k in range(count)] for angle in angles]
        chebyshev = [[1] + [0] * (count - 1), [0, 1] + [0] * (count - 2)]
        while len(chebyshev) < count:
            chebyshev.append([2 * a - b for a, b in zip([0, *chebyshev[-1][:-1]], chebyshev[-2], strict=True)])
        powers = [list(map(arithmetic.number, row)) for row in zip(*chebyshev, strict=True)]
        return list(map(cosine, angles)), arithmetic.dots(powers, transform)


@dataclass(frozen=True)
class Segment:
    """centre + half * t, for t from -1 to 1."""

    centre: Number
    half: Number

    @staticmethod
    def between(left: Number, right: Number, arithmetic: Arithmetic) -> Segment:
        """With exact numbers; for balls, it reaches a little past them."""
        centre = arithmetic.midpoint((left + right) / 2)
        half = max(abs(right - centre).upper(), abs(left - centre).upper()) if arithmetic.rigorous else right - centre
        return Segment(centre, arithmetic.midpoint(half))

    def points(self, count: int, bits: int, arithmetic: Arithmetic) -> list[Number]:
        return [self.centre + self.half * node for node in _interpolation(count, bits, arithmetic)[0]]

    def box(self) -> Number:
        """A complex box around the Bernstein ellipse."""
        width, height = ((self.half * (ELLIPSE + sign / arb(ELLIPSE)) / 2).upper() for sign in (1, -1))
        return acb(self.centre + arb(0, width), arb(0, height))


@dataclass(frozen=True)
class Approximant:
    segment: Segment
    coefficients: list[Number]
    arithmetic: Arithmetic
    errors: tuple[Number, ...] = ()  # of the value and the first two derivatives, where they are proved

    @staticmethod
    def through(segment: Segment, values: Sequence[Number], bits: int, arithmetic: Arithmetic) -> Approximant:
        with arithmetic.precision(bits + 4 * len(values)):
            (coefficients,) = arithmetic.dots([list(values)], _interpolation(len(values), bits, arithmetic)[1])
        return Approximant(segment, coefficients, arithmetic)

    def proved(self, bound: Number, further_errors: Sequence[Number]) -> Approximant:
        """For a function that is holomorphic and at most `bound` on the segment's box.

        Its k-th Chebyshev coefficient is at most 2 bound / 4^k, and T_k has a j-th derivative of at most k^2j. Each
        omitted term is also aliased onto a lower one, and from 16 points on each is under a third of the last.
        """
        count, half = len(self.coefficients), self.segment.half
        tail = 6 * bound / arb(ELLIPSE) ** count
        errors = tuple(tail * (count**2 / half) ** order + own for order, own in enumerate(further_errors))
        return Approximant(self.segment, self.coefficients, self.arithmetic, errors)

    @cached_property
    def _slope(self) -> list[Number]:
        return [power * coefficient for power, coefficient in enumerate(self.coefficients)][1:]

    def at(self, x: Number) -> Number:
        return _horner(self.coefficients, (x - self.segment.centre) / self.segment.half)

    def slope_at(self, x: Number) -> Number:
        return _horner(self._slope, (x - self.segment.centre) / self.segment.half) / self.segment.half

    def range_on(self, order: int, left: Number, right: Number) -> Number:
        """A derivative's values between two points of the segment."""
        centre, half = self.segment.centre, self.segment.half
        polynomial = arb_poly(self.coefficients)
        for _ in range(order):
            polynomial = polynomial.derivative()
        first, *rest = polynomial(
            arb_poly([((left + right) / 2 - centre) / half, (right - left) / 2 / half])
        ).coeffs() or [arb(0)]
        return ARB.widened(ARB.widened(first, ARB.total(map(abs, rest))) / half**order, self.errors[order])


def _horner(coefficients: Sequence[Number], t: Number) -> Number:
    value = 0
    for coefficient in reversed(coefficients):
        value = value * t + coefficient
    return value


def holds_between(
    approximants: Sequence[Approximant], order: int, left: Number, right: Number, test: Callable[[Number], bool]
) -> bool:
    """Whether a test on a derivative is proved at every point between two exact numbers that the segments cover."""

    def holds(approximant: Approximant, start: Number, stop: Number, depth: int) -> bool:
        if test(approximant.range_on(order, start, stop)):
            return True
        middle = ((start + stop) / 2).mid()
        if depth == _DEEPEST_BISECTION or not test(approximant.range_on(order, middle, middle)):
            return False
        return holds(approximant, start, middle, depth + 1) and holds(approximant, middle, stop, depth + 1)

    for approximant in approximants:
        centre, half = approximant.segment.centre, approximant.segment.half
        start, stop = max(left, (centre - half).lower()), min(right, (centre + half).upper())
        if start <= stop and not holds(approximant, start, stop, 0):
            return False
    return True


def turning_points(
    approximants: Sequence[Approximant], hints: Sequence[Exact], bits: int
) -> Iterator[tuple[Number, Number, bool]]:
    """Place, value, and whether it is a maximum, in rising order and with both ends. From a scan: not a proof."""
    arithmetic, slopes = approximants[0].arithmetic, []
    for approximant in approximants:
        centre, half = map(arithmetic.exact, (approximant.segment.centre, approximant.segment.half))
        grid = [centre + half * mpq(2 * step - _SCAN_POINTS, _SCAN_POINTS) for step in range(_SCAN_POINTS + 1)]
        for place in sorted([*grid, *(hint for hint in hints if abs(hint - centre) < half)]):
            if slope := arithmetic.midpoint(approximant.slope_at(arithmetic.number(place))):
                slopes.append((place, slope, approximant))

    def turn(place: Number, approximant: Approximant, is_maximum: bool) -> tuple[Number, Number, bool]:
        return arithmetic.midpoint(place), arithmetic.midpoint(approximant.at(place)), bool(is_maximum)

    first, last = approximants[0], approximants[-1]
    yield turn(first.segment.centre - first.segment.half, first, not slopes or slopes[0][1] < 0)
    for (left, before, _), (right, after, own) in pairwise(slopes):
        if (before > 0) != (after > 0):

            def slope_at(place: Exact, own: Approximant = own) -> Number:
                return arithmetic.midpoint(own.slope_at(arithmetic.number(place)))

            # Shifted so that the accuracy is relative to the segment, wherever zero lies.
            origin = left - arithmetic.exact(own.segment.half)
            low, high = (left - origin, before), (right - origin, after)
            offset = enclose_root(lambda u, o=origin, f=slope_at: f(o + u), low, high, bits, arithmetic)  # type: ignore[misc]
            yield turn(arithmetic.number(origin) + offset, own, before > 0)
    yield turn(last.segment.centre + last.segment.half, last, not slopes or slopes[-1][1] > 0)
