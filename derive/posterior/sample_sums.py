"""Exact sums of a term over many observed values, in GMP's rationals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from operator import add, mul
from typing import Any

import sympy as sp
from gmpy2 import mpq

from derive.notation.guarded import Held, substitute

_FEW_VALUES = 20
_LONGEST_PLAIN_BITS = 600


def sample_sum(term: sp.Expr, x: sp.Symbol, counts: Counter[sp.Expr]) -> sp.Expr:
    """A result too long to write out holds its numbers in `Held`."""
    inner = term.args[0] if isinstance(term, sp.log) else term
    if len(counts) > _FEW_VALUES and all(value.is_Rational for value in counts) and (function := _compiled(inner, x)):
        values = [(function(mpq(value.p, value.q)), count) for value, count in counts.items()]
        if inner is term:
            return _as_expression(_combined([value * count for value, count in values], add))
        top, bottom = (_combined([side(value) ** count for value, count in values], mul) for side in _SIDES)
        return sp.log(_as_expression(top)) - sp.log(_as_expression(bottom))
    return sp.Add(*(count * substitute(term, {x: value}) for value, count in counts.items()))


_SIDES = (lambda ratio: ratio.numerator, lambda ratio: ratio.denominator)


def _compiled(term: sp.Expr, x: sp.Symbol) -> Callable[[Any], Any] | None:
    """For a rational function with rational coefficients, and absolute values of such."""
    if term == x:
        return lambda value: value
    if term.is_Rational:
        constant = mpq(term.p, term.q)
        return lambda _: constant
    compiled = [_compiled(argument, x) for argument in term.args]
    parts = [part for part in compiled if part]
    if len(parts) < len(compiled):
        return None
    if term.is_Add or term.is_Mul:
        return lambda value: _combined([part(value) for part in parts], add if term.is_Add else mul)
    if term.is_Pow and term.exp.is_Integer:
        power = int(term.exp)
        return lambda value: parts[0](value) ** power
    return (lambda value: abs(parts[0](value))) if isinstance(term, sp.Abs) else None


def _combined(values: Sequence[Any], operation: Callable[[Any, Any], Any]) -> Any:
    """In pairs, so that long numbers meet only at the end."""
    while len(values) > 1:
        values = [*map(operation, values[::2], values[1::2]), *values[len(values) // 2 * 2 :]]
    return values[0]


def _as_expression(ratio: Any) -> sp.Expr:
    top, bottom = int(ratio.numerator), int(ratio.denominator)
    if top.bit_length() + bottom.bit_length() <= _LONGEST_PLAIN_BITS:
        return sp.Rational(top, bottom)
    return (1 if top > 0 else -1) * Held(sp.Integer(abs(top))) / (Held(sp.Integer(bottom)) if bottom > 1 else 1)
