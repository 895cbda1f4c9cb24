"""A product as a constant times a kernel in the parameters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

import sympy as sp


def split_kernel(product: sp.Expr, variables: Collection[sp.Symbol]) -> tuple[sp.Expr, sp.Expr]:
    """The constant and the kernel, which has one power of each base and one exponential."""
    constants, exponents = [], []
    powers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    pending = list(sp.Mul.make_args(product))
    while pending:
        factor = pending.pop()
        base, power = factor.as_base_exp()
        if factor.free_symbols.isdisjoint(variables):
            constants.append(factor)
        elif base is sp.E:
            exponents.append(power)
        elif base.is_Pow and base.exp.is_odd:
            pending.append(sp.Pow(base.base, base.exp * power, evaluate=False))
        else:
            number, rest = (
                sp.factor_terms(base).as_coeff_Mul()
                if base.is_Mul
                or (
                    base.is_Add
                    and power.is_Integer
                    and base.is_polynomial()
                    and all(c.is_Integer for c in base.as_coefficients_dict().values())
                )
                else (sp.S.One, base)
            )
            constants.append(abs(number) ** power)
            powers[rest if number > 0 else -rest] += power
    exponent = sp.Add(*exponents)
    if len(exponents) > 1 or exponent.is_Add:
        free, exponent = _collected(exponent, variables)
        constants.append(sp.exp(free))
    return sp.Mul(*constants), sp.Mul(*(base ** sp.expand(power) for base, power in powers.items()), sp.exp(exponent))


def _collected(exponent: sp.Expr, variables: Collection[sp.Symbol]) -> tuple[sp.Expr, sp.Expr]:
    weights: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(sp.expand(exponent, power_exp=False, log=False)):
        weight, shape = sp.factor_terms(term).as_independent(*variables, as_Add=False)
        weights[shape] += weight
    free = weights.pop(sp.S.One, sp.S.Zero)
    return free, sp.Add(*(sp.factor_terms(weight) * shape for shape, weight in weights.items()))


def exponential_of(logarithm: sp.Expr) -> sp.Expr:
    """exp(logarithm), with each multiple of a log as a power."""
    factors = []
    for term in sp.Add.make_args(logarithm):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log | sp.loggamma)]
        if len(logs) == 1:
            base = logs[0].args[0] if isinstance(logs[0], sp.log) else sp.gamma(logs[0].args[0])
            factors.append(base ** (term / logs[0]))
        else:
            factors.append(sp.exp(term))
    return sp.Mul(*factors)
