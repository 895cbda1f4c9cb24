"""How far apart two sides may be because their decimals were rounded."""

from __future__ import annotations

import sympy as sp

from derive.checking.instances import names_in
from derive.documents import atoms


def allowance(left: sp.Expr, right: sp.Expr, is_approximate: bool) -> sp.Expr | None:
    """None if nothing in the claim can have been rounded.

    A decimal that is a whole side may have been rounded or cut off. One inside a formula may be off by half a unit,
    unless it has one digit, as in 0.5, and was there before the step.
    """
    gap, parts = left - right, []
    for side, other in ((left, right), (right, left)):
        if is_approximate and side.is_Integer and side != 0:
            parts.append(sp.Integer(10) ** (len(str(side)) - len(str(side).rstrip("0"))))
        for decimal in sorted(filter(atoms.is_decimal, names_in(side) - names_in(other)), key=str):
            unit = sp.Integer(10) ** -len(decimal.name.partition(".")[2])
            if (scale := side / decimal).is_Rational:
                is_cut = sp.sign(sp.Abs(other, evaluate=False) - sp.Abs(side, evaluate=False), evaluate=False)
                parts.append(abs(scale) * unit * (3 + is_cut) / 4)
            elif side is right or _significant_digits(decimal) > 1:
                parts.append(_effect(gap, decimal, unit / 2))
    shared = sorted(filter(atoms.is_decimal, names_in(left) & names_in(right)), key=str)
    parts += [
        _effect(gap, d, sp.Integer(10) ** -len(d.name.partition(".")[2]) / 2)
        for d in shared
        if _significant_digits(d) > 2
    ]
    return sp.Add(*parts) if parts else None


def _significant_digits(decimal: sp.Symbol) -> int:
    return len(decimal.name.replace(".", "").lstrip("0"))


def _effect(gap: sp.Expr, decimal: sp.Symbol, error: sp.Expr) -> sp.Expr:
    return sp.Abs(gap.xreplace({decimal: decimal + error}) - gap, evaluate=False)
