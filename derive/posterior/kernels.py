"""A product as a constant times a kernel in the parameters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.tidy import shifted_gammas, size, tidy


def split_kernel(product: sp.Expr, variables: Collection[sp.Symbol], facts: Facts) -> tuple[sp.Expr, sp.Expr]:
    """The constant and the kernel, which has one power of each base and one exponential."""
    constants, exponents = [], []
    powers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    bases: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.One)  # the constants that are raised to each power
    product = min(product, sp.factor_terms(product), key=size) if product.is_Add else product
    for factor in sp.Mul.make_args(_with_gammas_cancelled(product, variables)):
        base, power = factor.as_base_exp()
        if factor.free_symbols.isdisjoint(variables):
            constants.append(factor)
        elif base is sp.E:
            exponents.append(power)
        elif base.free_symbols.isdisjoint(variables) and facts.is_positive(base):
            free, moving = sp.expand_mul(power).as_independent(*variables, as_Add=True)
            sign = -1 if moving.could_extract_minus_sign() else 1
            constants.append(base**free)
            bases[sign * moving] *= base**sign
        else:
            scale, rest = base.as_independent(*variables, as_Add=False) if base.is_Mul else (sp.S.One, base)
            is_constant = power.free_symbols.isdisjoint(variables) and facts.is_positive(scale)
            scale, rest = (scale, rest) if is_constant else (sp.S.One, base)
            inner, own = rest.as_base_exp()
            inner, own = (inner, own) if own.is_odd else (rest, sp.S.One)
            constants.append(scale**power)
            powers[inner] += own * power
    exponent = sp.Add(*exponents)
    if len(exponents) > 1 or exponent.is_Add:
        free, exponent = _collected(exponent, variables, facts)
        constants.append(sp.exp(free))
    factors = [base ** sp.expand(power) for base, power in powers.items()]
    factors += [base**power for power, base in bases.items()]
    return sp.Mul(*constants), sp.Mul(*factors, sp.exp(exponent))


def _with_gammas_cancelled(product: sp.Expr, variables: Collection[sp.Symbol]) -> sp.Expr:
    """Γ(θ + 1)/Γ(θ) as θ."""
    constant, rest = product.as_independent(*variables, as_Add=False)
    cancelled = shifted_gammas(rest) if len(rest.atoms(sp.gamma)) > 1 else rest
    return constant * cancelled if cancelled.count(sp.gamma) < rest.count(sp.gamma) else product


def _collected(exponent: sp.Expr, variables: Collection[sp.Symbol], facts: Facts) -> tuple[sp.Expr, sp.Expr]:
    """The part that is free of the variables, and the rest, with like terms gathered and a square completed."""
    weights: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(sp.expand(exponent, power_exp=False, log=False)):
        weight, shape = sp.factor_terms(term).as_independent(*variables, as_Add=False)
        weights[shape] += weight
    free = weights.pop(sp.S.One, sp.S.Zero)
    for x in variables:
        if weights.keys() == {x, x**2} and facts.is_positive(-weights[x**2]):
            square, centre = sp.factor(weights[x**2]), tidy(sp.factor(-weights[x] / (2 * weights[x**2])), facts)
            return tidy(free - square * centre**2, facts), sp.Mul(*sp.Mul.make_args(square), (x - centre) ** 2)
    return free, sp.Add(*(sp.factor_terms(weight) * shape for shape, weight in weights.items()))


def normalised(density: sp.Expr, normaliser: sp.Expr, variables: Collection[sp.Symbol], facts: Facts) -> sp.Expr:
    """A product keeps its kernel as it is, so that a known family looks as it does in a book."""
    constant, kernel = density.as_independent(*variables, as_Add=False) if variables else (density, sp.S.One)
    return tidy(density / normaliser, facts) if kernel.is_Add else tidy(constant / normaliser, facts) * kernel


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
