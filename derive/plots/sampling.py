"""Rough values of a formula along an axis, and the stretch of the axis that is worth showing."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, pairwise

import mpmath
import sympy as sp

from derive.calculus.approximate import Real, approximate
from derive.core.domains import Interval
from derive.plots.charts import evenly

Function = Callable[[float], Real]  # in mpmath's numbers, since a density far from its peak underflows a float
Window = tuple[float, float]
POINTS = 241
_BITS = 30
_CELLS, _MOST_ZOOMS, _DECADES = 60, 12, 15
_TAIL = 0.001
_FAINT = 0.005  # of the height at the median; a heavy tail is cut there
_NEAR = 0.15  # of a window's width; an end of the support this close is shown too


def function_of(formula: sp.Expr, x: sp.Symbol, values: Mapping[sp.Symbol, sp.Expr] | None = None) -> Function:
    """It gives nan where the formula has no real value. Integrals that do not depend on `x` are taken only once."""
    known = dict(values or {})
    constants = [part for part in formula.atoms(sp.Integral, sp.Sum) if part.free_symbols <= known.keys()]
    taken = {part: value for part in constants if (value := approximate(part, known, _BITS + 20)) is not None}
    formula = formula.xreplace({part: sp.Rational(sp.Float(value)) for part, value in taken.items()})

    def function(point: float) -> Real:
        value = approximate(formula, {**known, x: sp.Rational(point)}, _BITS)
        return mpmath.nan if value is None else value

    return function


def number(formula: sp.Expr, values: Mapping[sp.Symbol, sp.Expr] | None = None) -> float:
    value = formula if formula.is_infinite else approximate(formula, values, _BITS + 20)
    return math.nan if value is None else float(value)


def ends_of(span: Interval, values: Mapping[sp.Symbol, sp.Expr] | None = None) -> Window:
    return number(span.lower, values), number(span.upper, values)


def along(window: Window, integers: bool = False) -> list[float]:
    points = evenly(*window, POINTS)
    return (
        sorted({float(min(max(round(x), math.ceil(window[0])), math.floor(window[1]))) for x in points})
        if integers
        else points
    )


def hull(windows: Iterable[Window]) -> Window:
    ends = [end for window in windows for end in window]
    return min(ends), max(ends)


def bulk(density: Function, support: Window, integers: bool = False) -> Window:
    """Where nearly all the mass of a density lies, found by zooming in. It need not be normalised."""
    edges = _first_edges(*support)
    for _ in range(_MOST_ZOOMS):
        middles = [(left + right) / 2 for left, right in pairwise(edges)]
        heights = [density(round(x) if integers else x) for x in middles]
        heights = [height if mpmath.isfinite(height) else 0 for height in heights]
        below = list(accumulate(height * (b - a) for height, (a, b) in zip(heights, pairwise(edges), strict=True)))
        first, median, last = (bisect_left(below, below[-1] * share) for share in (_TAIL, 0.5, 1 - _TAIL))
        seen = [index for index in range(first, last + 1) if heights[index] >= _FAINT * heights[median]]
        lower, upper = edges[max(seen[0] - 1, 0)], edges[min(seen[-1] + 2, len(middles))]
        if upper - lower > (edges[-1] - edges[0]) / 2 and len(edges) == _CELLS + 1:
            break
        edges = evenly(lower, upper, _CELLS + 1)
    margin = _NEAR * (upper - lower) + 2 * integers
    lower, upper = lower - integers, upper + integers
    return support[0] if lower - support[0] < margin else lower, support[1] if support[1] - upper < margin else upper


def _first_edges(lower: float, upper: float) -> list[float]:
    if math.isfinite(upper - lower):
        return evenly(lower, upper, _CELLS + 1)
    centre = next((end for end in (lower, upper) if math.isfinite(end)), 0.0)
    offsets = (side * 10 ** (step / 3) for side in (-1, 1) for step in range(-3 * _DECADES, 3 * _DECADES))
    return sorted({centre, *(centre + offset for offset in offsets if lower < centre + offset < upper)})
