"""Naming the slip behind a refutation, where the sides differ by a simple factor, sign or term."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import sympy as sp

from derive.checking.points import Point
from derive.numerics.arithmetic import Number

_LARGEST_PART = 64
_POWERS = (1, -1, 2, -2, sp.S.Half, -sp.S.Half)


def how_they_differ(cases: list[tuple[Point, Number, Number]]) -> str:
    """From points with the values of the left and right sides. It is a guess, and no verdict rests on it."""
    values = [(point, float(left), float(right)) for point, left, right in cases]
    if not all(math.isfinite(left + right) for _, left, right in values) or (len(values) < 2 and values[0][0]):
        return ""
    if all(left and right for _, left, right in values):
        for shape in _shapes(values):
            factor = _common([right / left / float(shape.xreplace(point)) for point, left, right in values])
            if factor is not None:
                slip = factor * shape
                return "the sides differ in sign" if slip == -1 else f"the right side is {slip} times the left"
        if _common([left * right for _, left, right in values]) == 1:
            return "one side is the reciprocal of the other"
    excess = _common([right - left for _, left, right in values])
    return "" if excess is None else f"the right side is the left {'plus' if excess > 0 else 'minus'} {abs(excess)}"


def _shapes(values: list[tuple[Point, float, float]]) -> Iterator[sp.Expr]:
    yield sp.S.One
    yield from (sp.pi**power for power in _POWERS)
    yield from (sp.sqrt(2), sp.sqrt(2 * sp.pi), 1 / sp.sqrt(2 * sp.pi))
    for symbol in values[0][0]:
        taken = {point.get(symbol, 0) for point, _, _ in values}
        if len(taken) > 1 and 0 not in taken:
            yield from (symbol**power for power in _POWERS if power == int(power) or min(taken) > 0)


def _common(numbers: list[float]) -> sp.Rational | None:
    """The simple fraction that all of them equal."""
    if not math.isfinite(numbers[0]):
        return None
    guess = Fraction(numbers[0]).limit_denominator(_LARGEST_PART)
    if 0 < abs(guess.numerator) <= _LARGEST_PART and all(math.isclose(n, guess, rel_tol=1e-10) for n in numbers):
        return sp.Rational(guess.numerator, guess.denominator)
    return None
