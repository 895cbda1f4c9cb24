"""Where an integrand may have a peak. Sampling cannot be trusted to find one, so estimated integrals are cut there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp

from derive.core.errors import Unfinished
from derive.numerics.arithmetic import shortened
from derive.numerics.charts import Integrands
from derive.numerics.pieces import Piece, cut, vanishing_matters
from derive.numerics.roots import Root
from derive.numerics.scope import Scope, to_sympy
from derive.numerics.zeros import ordered_between, polynomial_zeros, scan

_PLACE_BITS = 48


@lru_cache(maxsize=256)
def _slopes(integrands: Integrands) -> tuple[sp.Expr, ...]:
    """Of the first formula's logarithm, and of every part that can hide a narrow bump inside a sum."""
    first, variable = integrands.expressions[0], integrands.variable
    exponents = [part.args[0] for part in sp.ordered(sp.Tuple(*integrands.expressions).atoms(sp.exp))]
    parts = [part for part in (*exponents, *vanishing_matters(integrands)) if part.free_symbols <= first.free_symbols]
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(first)]
    simple = [(base, power) for base, power in factors if not _is_nested(base) and not _is_nested(power)]
    whole = sp.Add(*((power * sp.log(base)).diff(variable) for base, power in simple))
    slopes = [whole, *(part.diff(variable) for part in parts if not _is_nested(part))]
    return tuple(slope for slope in dict.fromkeys(slopes) if slope.has(variable) and not slope.has(sp.Derivative))


def _is_nested(expression: sp.Expr) -> bool:
    return expression.has(sp.Integral, sp.Sum, Root)


def cut_at_peaks(piece: Piece, scope: Scope) -> Iterator[Piece]:
    parts = list(_cut_at_turns(piece, _slopes(piece.integrands), scope))
    # The grid is dense near the new ends, so a second scan shows turns that lay close to those already found.
    for part in parts:
        yield from _cut_at_turns(part, _slopes(piece.integrands)[:1], scope) if len(parts) > 1 else [part]


def _cut_at_turns(piece: Piece, slopes: tuple[sp.Expr, ...], scope: Scope) -> Iterator[Piece]:
    arithmetic, variable = scope.arithmetic, piece.integrands.variable
    rough = scope.extended({}, bits=_PLACE_BITS)
    points: list[sp.Expr] = []
    for slope in () if piece.single else slopes:
        if (known := polynomial_zeros(slope, variable)) is not None:
            points += known
            continue
        for ends in scan(slope, variable, piece.lower, piece.upper, scope):
            with suppress(Unfinished):
                place = rough.number(Root(slope, variable, *ends))
                points.append(to_sympy(shortened(arithmetic.exact(place), _PLACE_BITS)))
    return cut(piece, ordered_between(points, piece.lower, piece.upper, rough.extended({}, _PLACE_BITS - 8)), scope)
