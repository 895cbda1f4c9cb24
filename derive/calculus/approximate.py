"""Rough values, for choosing among cases and for checking a closed form. Printed digits never come from here."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import mpmath
import sympy as sp

from derive.core.errors import Unfinished
from derive.core.timelimit import within
from derive.numerics import ARB, ARB_ESTIMATES, MPMATH, Divergent, Root, Unsupported, evaluate

Real = Any  # an mpmath.mpf
Point = Mapping[sp.Symbol, sp.Expr]
_DIVERGENCE_SECONDS = 0.6
_EXTRA_BITS = (0, 100, 1000)  # against cancellation


def approximate(expression: sp.Expr, point: Point | None = None, bits: int = 50) -> Real | None:
    """About `bits` right bits, or zero for what cannot be told from it. None where no real value is found."""
    try:
        for extra in _EXTRA_BITS[: 2 if expression.has(sp.Integral, sp.Sum) else 3]:
            ball = evaluate(expression, point or {}, bits + extra, ARB_ESTIMATES)
            if ball.is_finite() and ball.rel_accuracy_bits() >= bits - 8:
                return mpmath.mp.make_mpf(ball.mid()._mpf_)
        return (
            (mpmath.mpf(0) if ball.contains(0) else mpmath.mp.make_mpf(ball.mid()._mpf_)) if ball.is_finite() else None
        )
    except Unsupported:
        return _by_mpmath(expression, point or {}, bits)
    except Unfinished:
        return None


def _by_mpmath(expression: sp.Expr, point: Point, bits: int) -> Real | None:
    try:
        value = evaluate(expression, point, 2 * bits, MPMATH)
    except Unfinished:
        return None
    return value if isinstance(value, mpmath.mpf) and mpmath.isfinite(value) else None


def agree(first: Real | None, second: Real | None, tolerance: float = 1e-11) -> bool:
    return first is not None and second is not None and abs(first - second) <= tolerance * abs(first)


def certain_sign(expression: sp.Expr, point: Point) -> int | None:
    """By an enclosure or, failing that, an estimate. It is 0 if enclosures close in on zero; None if they do not."""
    for arithmetic in (ARB, ARB_ESTIMATES):
        radii = []
        try:
            for bits in (40, 200) if expression.has(sp.Integral, sp.Sum, Root) else (64, 400, 3000):
                ball = evaluate(expression, point, bits, arithmetic)
                if arithmetic.sign(ball) or ball.is_zero():
                    return arithmetic.sign(ball)
                radii.append(ball.rad())
        except Unfinished:
            continue
        if radii[-1].is_finite() and radii[-1] * 2**100 < radii[0]:
            return 0
    return None


def diverges(expression: sp.Expr, point: Point) -> bool:
    """Whether an integral or a sum in it is proved not to converge absolutely."""
    try:
        within(_DIVERGENCE_SECONDS, lambda: evaluate(expression, point, 12, ARB))
    except Unfinished as failure:
        return isinstance(failure, Divergent)
    return False
