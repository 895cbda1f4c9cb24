"""Integrals and sums that are left as they stand, for the numerics to evaluate."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derive.core.domains import Domain, Interval
from derive.notation.guarded import substitute


class _Inert:
    """Not a number to SymPy, which would otherwise decide signs by an evaluation that can be slow and wrong."""

    __slots__ = ()
    is_number = False

    def _eval_evalf(self, prec: int) -> None:
        return None


class Integral(_Inert, sp.Integral):
    __slots__ = ()


class Sum(_Inert, sp.Sum):
    __slots__ = ()


def unevaluated(term: sp.Expr, x: sp.Symbol, domain: Domain) -> sp.Expr:
    """The bound variable is a new one, so that a value put in for `x` later cannot reach it."""
    if not isinstance(domain, Interval):
        return sp.Add(*(substitute(term, {x: point}) for point in domain.values))
    bound = _bound(x.name, depth(term))
    return (Sum if domain.integers else Integral)(term.xreplace({x: bound}), (bound, domain.lower, domain.upper))


def depth(expression: sp.Basic) -> int:
    """How deeply its integrals and sums are nested."""
    own = len(expression.limits) if isinstance(expression, sp.Integral | sp.Sum) else 0
    return own + max(map(depth, expression.args), default=0)


@cache
def _bound(name: str, level: int) -> sp.Symbol:
    return sp.Dummy(name, real=True)
