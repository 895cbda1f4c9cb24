"""A form of a formula in error functions that keeps its digits far out, where erf(a) - erf(b) is 1 - 1."""

from __future__ import annotations

import sympy as sp

from derive.notation.guarded import Held


def with_normal_tails(formula: sp.Expr) -> sp.Expr:
    """Each is written as a sign and a small tail, and multiplied out, so that the signs cancel exactly.

    The tail is an incomplete gamma function, which SymPy does not turn back into 2 - erfc.
    """

    def erf(z: sp.Expr) -> sp.Expr:
        return sp.sign(z) - sp.sign(z) * sp.uppergamma(Held(sp.S.Half), z**2) / sp.sqrt(sp.pi)

    calls = [call for call in formula.atoms(sp.erf, sp.erfc) if call.free_symbols]
    signed = formula.xreplace({call: erf(*call.args) if call.func is sp.erf else 1 - erf(*call.args) for call in calls})
    return signed.replace(
        lambda part: part.is_Add and part.has(sp.sign) and bool(calls),
        lambda total: sp.Add(*(sp.expand_mul(term, deep=False) for term in total.args)),
    )
