"""The logarithm of a density as a sum of simple terms."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derive.notation.guarded import build

loggamma = partial(build, sp.loggamma)


def log_of(density: sp.Expr, positive: frozenset[sp.Expr] = frozenset()) -> sp.Expr:
    """log(density), expanded as far as is right wherever the density is positive and real.

    `positive` holds expressions whose sign the caller knows. Factors of unknown sign stay together in one logarithm.
    """
    if isinstance(density, sp.Piecewise):
        return sp.Piecewise(*((log_of(piece, positive) if piece else -sp.oo, where) for piece, where in density.args))
    factors = sp.Mul.make_args(density)
    unsigned = [factor for factor in factors if not _is_positive(factor, positive)]
    if len(unsigned) > 1:
        rest = (factor for factor in factors if factor not in unsigned)
        return sp.log(sp.Mul(*unsigned)) + log_of(sp.Mul(*rest), positive)
    if len(factors) > 1:
        return sp.Add(*(log_of(factor, positive) for factor in factors))
    return _log_of_factor(density, positive)


def _is_positive(factor: sp.Expr, positive: frozenset[sp.Expr]) -> bool:
    if factor.is_Pow:  # a power that is not a whole one is real only on a positive base
        return not factor.exp.is_Integer or factor.exp.is_even or _is_positive(factor.base, positive)
    kinds = (sp.exp, sp.gamma, sp.factorial, sp.binomial, sp.beta, sp.Abs)
    return factor in positive or isinstance(factor, kinds) or bool(factor.is_nonnegative)


def _log_of_factor(factor: sp.Expr, positive: frozenset[sp.Expr]) -> sp.Expr:
    match factor:
        case sp.exp(args=(exponent,)):
            return exponent
        case sp.Pow(args=(base, exponent)):
            hides_sign = exponent.is_Integer and exponent.is_even and not _is_positive(base, positive)
            return exponent * (sp.log(sp.Abs(base)) if hides_sign else log_of(base, positive))
        case sp.gamma(args=(z,)):
            return loggamma(z)
        case sp.factorial(args=(n,)):
            return loggamma(n + 1)
        case sp.binomial(args=(n, k)):
            return loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)
        case sp.beta(args=(a, b)):
            return loggamma(a) + loggamma(b) - loggamma(a + b)
    return sp.log(factor)


def log_slope(logarithm: sp.Expr, theta: sp.Symbol) -> sp.Expr:
    """The derivative of a log density, with log|u| taken as log u and ψ(a + 1) - ψ(a) as 1/a."""
    signless = logarithm.xreplace(
        {log: sp.log(log.args[0].args[0]) for log in logarithm.atoms(sp.log) if log.args[0].func is sp.Abs}
    )
    slope = signless.diff(theta)
    return sp.expand_func(slope) if slope.has(sp.polygamma) else slope
