"""Rough values, for choosing among cases and for checking a closed form. Printed digits never come from here."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import mpmath
import sympy as sp

from derive.core.errors import Unfinished
from derive.numerics.arithmetic import MPMATH

Real = Any  # an mpmath.mpf


def approximate(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr] | None = None, bits: int = 64) -> Real | None:
    """None where the expression has no real value, or none can be found."""
    from derive.numerics.evaluate import evaluate

    try:
        value = evaluate(expression, values or {}, bits, MPMATH)
    except Unfinished:
        return None
    return value if isinstance(value, mpmath.mpf) and not mpmath.isnan(value) else None
