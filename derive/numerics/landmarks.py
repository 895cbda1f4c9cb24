"""Where an integrand may have a peak. Sampling cannot be trusted to find one, so estimated integrals are cut there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from gmpy2 import mpq

from derive.core.errors import Unfinished
from derive.numerics.arithmetic import shortened
from derive.numerics.charts import Integrands
from derive.numerics.pieces import Piece, cut, vanishing_matters
from derive.numerics.roots import Root
from derive.numerics.scope import Scope, to_sympy
from derive.numerics.zeros import ordered_between, polynomial_zeros, scan

_PLACE_BITS = 48
_SHOULDERS = (-256, -64, -16, -4, 4, 16, 64, 256)  # in widths of a bump


def cut_at_peaks(piece: Piece, scope: Scope) -> Iterator[Piece]:
    if piece.single:
        yield piece
        return
    rough, variable = scope.extended({}, bits=_PLACE_BITS), piece.integrands.variable
    wholes, others, bumps = _slopes(piece.integrands)
    points = [point for slope in others for point in _turns(slope, piece, rough)]
    for slope in bumps:
        for top in _turns(slope, piece, rough, maxima_only=True):
            curvature = scope.arithmetic.size(scope.extended({variable: top}).number(slope.diff(variable)))
            if abs(curvature) < 1000:
                points += [top + to_sympy(count / mpq(2) ** int(curvature / 2)) for count in _SHOULDERS]
    # The scan's grid is dense near the ends, so it sees more once the cuts above are made.
    for part in _cut(piece, points, scope):
        yield from _cut(part, [top for slope in wholes for top in _turns(slope, part, rough, maxima_only=True)], scope)


def _cut(piece: Piece, points: list[sp.Expr], scope: Scope) -> Iterator[Piece]:
    return cut(piece, ordered_between(points, piece.lower, piece.upper, scope.extended({}, _PLACE_BITS - 8)), scope)


def _turns(slope: sp.Expr, piece: Piece, scope: Scope, maxima_only: bool = False) -> list[sp.Expr]:
    arithmetic, variable = scope.arithmetic, piece.integrands.variable
    if piece.single or not slope.has(variable) or slope.has(sp.Derivative):
        return []
    if (known := polynomial_zeros(slope, variable)) is not None:
        return list(known)
    points = []
    for left, right in scan(slope, variable, piece.lower, piece.upper, scope):
        if not maxima_only or scope.extended({variable: left}).number(slope) > 0:
            with suppress(Unfinished):
                place = scope.number(Root(slope, variable, left, right))
                points.append(to_sympy(shortened(arithmetic.exact(place), _PLACE_BITS)))
    return points


@lru_cache(maxsize=256)
def _slopes(integrands: Integrands) -> tuple[list[sp.Expr], list[sp.Expr], list[sp.Expr]]:
    """Of the formulas' logarithms; of their exponents and denominators; of the exponents that stand inside a sum."""
    formulas, variable = sp.Tuple(*integrands.expressions), integrands.variable

    def slopes(parts: list[sp.Expr]) -> list[sp.Expr]:
        own = (part for part in parts if part.free_symbols <= formulas.free_symbols and not _is_nested(part))
        return list(dict.fromkeys(part.diff(variable) for part in sp.ordered(own)))

    def logarithmic_slope(formula: sp.Expr) -> sp.Expr:
        factors = (factor.as_base_exp() for factor in sp.Mul.make_args(formula) if not _is_nested(factor))
        return sp.Add(*((power * sp.log(base)).diff(variable) for base, power in factors))

    exponents = [part.args[0] for part in formulas.atoms(sp.exp)]
    in_sums = [part.args[0] for total in formulas.atoms(sp.Add) for part in total.atoms(sp.exp)]
    others = slopes([*exponents, *vanishing_matters(integrands)])
    return [logarithmic_slope(formula) for formula in formulas if formula != 0], others, slopes(in_sums)


def _is_nested(expression: sp.Expr) -> bool:
    return expression.has(sp.Integral, sp.Sum, Root)
