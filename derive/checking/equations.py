"""Solving an equation for one of its symbols, where that takes no search."""

from __future__ import annotations

from collections.abc import Collection

import sympy as sp

Solution = tuple[sp.Symbol, sp.Expr, tuple[sp.Basic, ...]]  # the symbol, its value, and when that value is right


def solve_for_one(equation: sp.Eq, integers: Collection[sp.Basic] = ()) -> Solution | None:
    """A symbol that stands alone is preferred, and a real symbol to one that must come out whole."""
    symbols = sorted(equation.free_symbols, key=lambda s: (s in integers, s not in equation.args, str(s)))
    return next(filter(None, (solve_for(equation, symbol, symbol in integers) for symbol in symbols)), None)


def solve_for(equation: sp.Eq, symbol: sp.Symbol, is_integer: bool = False) -> Solution | None:
    side, value = equation.lhs - equation.rhs, sp.S.Zero
    conditions: list[sp.Basic] = []
    while side != symbol:
        holding = [part for part in side.args if part.has(symbol)]
        if len(holding) > 1 and (side.is_Add or side.is_Mul):
            top, bottom = (side - value).as_numer_denom()
            slope = top.diff(symbol)
            slope = sp.expand_mul(slope) if slope.has(symbol) else slope
            if slope == 0 or slope.has(symbol) or not top.is_polynomial(symbol):
                return None
            value = -top.xreplace({symbol: sp.S.Zero}) / slope
            conditions.append(sp.Ne(bottom, 0, evaluate=False).xreplace({symbol: value}))
            break
        if len(holding) != 1:
            return None
        (inner,) = holding
        others = [part for part in side.args if part is not inner]
        if side.is_Add:
            value -= sp.Add(*others)
        elif side.is_Mul:
            value /= sp.Mul(*others)
        elif isinstance(side, sp.log):
            value = sp.exp(value)
        elif isinstance(side, sp.exp):
            value = sp.log(value)
        elif side.is_Pow and inner is side.base:
            if side.exp != -1:
                conditions.append(sp.Ge(value, 0, evaluate=False))
            value **= 1 / side.exp
        elif side.is_Pow:
            value = sp.log(value) / sp.log(side.base)
        elif isinstance(side, sp.sin | sp.cos | sp.tan):
            value = {sp.sin: sp.asin, sp.cos: sp.acos, sp.tan: sp.atan}[side.func](value)
        else:
            return None
        side = inner
    if value.has(sp.zoo, sp.nan, sp.I):
        return None
    if is_integer:
        conditions.append(sp.Eq(sp.floor(value), value, evaluate=False))
    return symbol, value, tuple(conditions)
