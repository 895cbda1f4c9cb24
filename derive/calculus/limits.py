"""Limits. SymPy's answer is kept only if the formula's values approach it."""

from __future__ import annotations

import sympy as sp

from derive.calculus.approximate import Real, approximate
from derive.calculus.branches import settled
from derive.calculus.facts import Facts
from derive.calculus.failures import NoClosedForm
from derive.calculus.pieces import smooth_pieces
from derive.calculus.tidy import UNEVALUATED, is_closed, signed_symbols, tidy
from derive.core.domains import Interval
from derive.core.errors import OutOfTime
from derive.core.timelimit import within

_SECONDS = 3.0
_NOT_FINITE = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds)
_DISTANCES = (10**4, 10**8, 10**16)


def limit_at(formula: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, facts: Facts) -> sp.Expr:
    """As x nears `end` from above (side 1) or below (side -1). May be infinite; raises NoClosedForm."""
    if x not in formula.free_symbols:
        return formula
    if not end.is_infinite:
        value = formula.xreplace({x: end})
        vanishing = [power for power in value.atoms(sp.Pow) if power.base == 0]
        if not vanishing and _is_finite(value):
            return value
        if len(vanishing) == 1 and vanishing[0] in sp.Mul.make_args(value) and _is_finite(value):
            rest, order = value.xreplace({vanishing[0]: sp.S.One}), facts.sign(vanishing[0].exp)
            return sp.S.Zero if order > 0 else rest if order == 0 else sp.oo * facts.sign(rest)
    far = sp.Dummy("far", positive=True)
    moving = formula.xreplace({x: -side * far if end.is_infinite else end + side / far})
    if moving.has(sp.Piecewise, sp.Max, sp.Min, sp.Abs):
        moving = _eventually(moving, far, facts)
    value = _sympy_limit(moving, far, facts)
    if value is None or not _is_approached(moving, far, value, facts):
        raise NoClosedForm(f"cannot find the limit of {formula} as {x} goes to {end}")
    return value if value.is_infinite else tidy(value, facts)


def _is_finite(value: sp.Expr) -> bool:
    """The limits of its integrals and sums may be infinite."""
    return not value.xreplace(dict.fromkeys(value.atoms(*UNEVALUATED), sp.Dummy())).has(*_NOT_FINITE)


def _eventually(formula: sp.Expr, far: sp.Symbol, facts: Facts) -> sp.Expr:
    return smooth_pieces(formula, far, Interval(sp.S.One), facts)[-1].formula


def _sympy_limit(formula: sp.Expr, far: sp.Symbol, facts: Facts) -> sp.Expr | None:
    if not is_closed(formula):
        return None
    # A power whose sign decides the limit needs that sign as an assumption.
    exponents = {power.exp for power in formula.atoms(sp.Pow) if power.base.has(far) and not power.exp.has(far)}
    stand_ins = {e: facts.sign(e) * sp.Dummy(positive=True) for e in exponents if not e.is_number}
    named = formula.replace(
        lambda part: part.is_Pow and part.exp in stand_ins, lambda part: part.base ** stand_ins[part.exp]
    )
    signed = signed_symbols(named, facts)
    signed.pop(far, None)
    try:
        value = within(_SECONDS, lambda: sp.limit(named.xreplace(signed), far, sp.oo))
    except (OutOfTime, NotImplementedError, ValueError, TypeError, ArithmeticError, sp.PoleError):
        return None
    restore = {abs(name): sp.sign(name) * e for e, name in stand_ins.items() if name != 0}
    value = value.xreplace(restore | {new: old for old, new in signed.items()})
    if value.is_Mul and value.has(sp.oo, -sp.oo):
        return sp.oo * facts.sign(
            value.xreplace({sp.oo: sp.S.One, -sp.oo: sp.S.NegativeOne}).replace(sp.sign, lambda u: u)
        )
    return None if value.has(sp.Limit, sp.nan, sp.zoo, sp.AccumBounds) else settled(value, facts)


def _is_approached(formula: sp.Expr, far: sp.Symbol, limit: sp.Expr, facts: Facts) -> bool:
    examples = facts.examples(formula.free_symbols - {far}, 1)
    for point in examples:
        gap = formula if limit.is_infinite else formula - limit
        values: list[Real] = [approximate(gap, point | {far: sp.Integer(distance)}) for distance in _DISTANCES]
        if None in values:
            return False
        if limit.is_infinite:
            return bool(sp.sign(limit) * (values[2] - values[1]) > 0)
        return bool(abs(values[2]) <= abs(values[1]) * 0.9)
    return False
