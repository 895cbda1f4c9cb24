"""Numbers defined by an equation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import sympy as sp
from gmpy2 import mpq

from derive.core.errors import Unfinished
from derive.numerics.arithmetic import Arithmetic, Exact, Number, shortened
from derive.numerics.failures import Imprecise

Function = Callable[[Exact], Number]
Sample = tuple[Exact, Number]
_FARTHEST_DOUBLING = 16  # the search for a bracket reaches 2^(2^16) times its first step


class Root(sp.Expr):
    """Root(expression, variable, lower, upper): where a continuous expression changes sign between the two ends.

    Whoever builds it vouches that there is only one such point. The ends may be infinite or singular.
    """

    is_commutative = True
    is_real = True

    def __new__(cls, expression: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Root:
        return super().__new__(cls, *(sp.sympify(part, strict=True) for part in (expression, variable, lower, upper)))

    @property
    def free_symbols(self) -> set[sp.Basic]:
        expression, variable, lower, upper = self.args
        return (expression.free_symbols - {variable}) | lower.free_symbols | upper.free_symbols

    @property
    def bound_symbols(self) -> list[sp.Symbol]:
        return [self.args[1]]

    @property
    def is_number(self) -> bool:
        return False  # keeps SymPy from trying evalf on it

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> Root | None:
        expression, variable, lower, upper = self.args
        return Root(expression, variable, lower.subs(old, new), upper.subs(old, new)) if old == variable else None


def _approach(start: Exact, end: Exact | None, direction: int) -> Iterator[Exact]:
    """Points that close in on an end, or run off to infinity, ever faster."""
    for shift in [0, *(2**doubling for doubling in range(_FARTHEST_DOUBLING + 1))]:
        yield start + direction * (abs(start) + 1) * 2**shift if end is None else end + (start - end) / 2 ** (shift + 1)


def bracket(function: Function, lower: Exact | None, upper: Exact | None, arithmetic: Arithmetic) -> list[Sample]:
    """Two points strictly between the ends (None for infinity) where the function has opposite signs."""
    if lower is not None and upper is not None:
        start = (lower + upper) / 2
    else:
        start = lower + abs(lower) + 1 if lower is not None else upper - abs(upper) - 1 if upper is not None else mpq(0)
    found: dict[int, Sample] = {}
    for pair in [(start,), *zip(_approach(start, lower, -1), _approach(start, upper, 1), strict=True)]:
        for point in pair:
            try:
                value = function(point)
            except Imprecise:
                continue
            if sign := arithmetic.sign(value):
                found.setdefault(sign, (point, value))
            if len(found) == 2:
                return sorted(found.values(), key=lambda sample: sample[0])
    raise Unfinished("no change of sign was found where a root should be")


def _between(low: Exact, high: Exact) -> Exact:
    """A bisection point that halves the range of exponents while that range is wide."""
    if low < 0 < high:
        return mpq(0)
    if high <= 0:
        return -_between(-high, -low)
    if low == 0:
        return min(high / 4, shortened(high * high, 8))
    if high > 8 * low:
        ratio = high / low
        return shortened(low * 2 ** ((ratio.numerator.bit_length() - ratio.denominator.bit_length()) // 2), 8)
    return (low + high) / 2


def enclose_root(function: Function, low: Sample, high: Sample, bits: int, arithmetic: Arithmetic) -> Number:
    """Shrink a bracket to `bits` relative bits, or as far as signs can be told, by secant steps and bisection."""
    low_sign = arithmetic.sign(low[1])
    previous, latest = low, high
    floor = (high[0] - low[0]) / 2 ** (4 * bits + 2 ** (_FARTHEST_DOUBLING - 1))
    steps = [math.inf, math.inf]

    def narrow(point: Exact) -> Number:
        nonlocal low, high
        value = function(point)
        if sign := arithmetic.sign(value):
            low, high = ((point, value), high) if sign == low_sign else (low, (point, value))
        return value

    while (tolerance := max(abs(low[0]), abs(high[0])) / 2**bits) * 4 < high[0] - low[0] > floor:
        point = _secant(previous, latest, arithmetic)
        if point is not None and abs(point - latest[0]) < tolerance:
            point = latest[0] + (tolerance if latest[0] == low[0] else -tolerance)  # step across, to close the bracket
        if point is None or not low[0] < point < high[0] or abs(point - latest[0]) > steps[-2] / 2:
            point = _between(low[0], high[0])
        elif low[0] < 0 < high[0]:
            point = mpq(0)  # a root there has no relative accuracy to converge to
        else:
            point = shortened(point, bits + 8)
        value = narrow(point)
        if arithmetic.size(value) == -math.inf:
            return arithmetic.number(point)
        if not arithmetic.sign(value):
            for side in (-1, 1):
                gap = (abs(point) or high[0] - low[0]) / 2**bits
                while low[0] < point + side * gap < high[0] and not arithmetic.sign(narrow(point + side * gap)):
                    gap *= 256
            if not (arithmetic.rigorous or arithmetic.is_finite(value)):
                raise Imprecise("the equation for a root is undefined inside its bracket")
            break
        steps.append(abs(point - latest[0]))
        previous, latest = latest, (point, value)
    return arithmetic.hull(arithmetic.number(low[0]), arithmetic.number(high[0]))


def _secant(first: Sample, second: Sample, arithmetic: Arithmetic) -> Exact | None:
    fraction = second[1] * arithmetic.reciprocal(arithmetic.midpoint(second[1] - first[1]))
    if abs(arithmetic.size(fraction)) > 100_000:
        return None
    return second[0] - arithmetic.exact(fraction) * (second[0] - first[0])
