"""Integrals, sums and roots against closed forms that mpmath evaluates."""

import random

import mpmath
import pytest
import sympy as sp
from sympy import Integral, Sum, exp, log, oo, pi, sqrt
from sympy import Rational as Q

from derive.core.errors import Unfinished
from derive.core.values import Status
from derive.numerics import ARB, Divergent, Root, Unsettled, digits_of, evaluate
from derive.numerics.rounding import as_ball

x, y, k = sp.symbols("x y k", real=True)


def normal(mean, sd):
    return exp(-((x - mean) ** 2) / (2 * sd**2)) / (sd * sqrt(2 * pi))


def binomial_mass(n, p):
    return sp.binomial(n, k) * p**k * (1 - p) ** (n - k)


PROVABLE = {
    "gaussian": (Integral(exp(-(x**2)), (x, -oo, oo)), sqrt(pi)),
    "distant peak": (Integral(x * normal(170, 1), (x, -oo, oo)), 170),
    "narrow distant peak": (Integral(normal(10**6, Q(1, 1000)) / 3, (x, -oo, oo)), Q(1, 3)),
    "bump on a wide peak": (Integral(normal(0, 100) + normal(37, Q(1, 10**5)) / 7, (x, -oo, oo)), Q(8, 7)),
    "tiny units": (Integral(x**2 * normal(0, Q(1, 10**12)), (x, -oo, oo)), Q(1, 10**24)),
    "huge units": (Integral(sqrt(x) * exp(-x / 10**12), (x, 0, oo)), 10**18 * sqrt(pi) / 2),
    "tiny likelihood": (Integral(x**300 * (1 - x) ** 700, (x, 0, 1)), sp.beta(301, 701)),
    "strong singularity": (Integral(x ** Q(-99, 100), (x, 0, 1)), 100),
    "two singular ends": (Integral(1 / sqrt(x * (1 - x)), (x, 0, 1)), pi),
    "logarithmic end": (Integral(log(1 - x) * sqrt(1 - x) * 3 / 2, (x, 0, 1)), Q(-2, 3)),
    "inner singularity": (Integral(1 / sqrt(abs(x - Q(1, 3))), (x, 0, 1)), 2 * sqrt(Q(1, 3)) + 2 * sqrt(Q(2, 3))),
    "cauchy": (Integral(1 / (1 + (x - 5) ** 2), (x, -oo, oo)), pi),
    "very heavy tail": (Integral(x ** Q(-101, 100), (x, 1, oo)), 100),
    "student": (Integral((1 + x**2 / 3) ** Q(-5, 2), (x, -oo, oo)), 4 / sqrt(3)),
    "lognormal": (Integral(exp(-(log(x) ** 2) / 2), (x, 0, oo)), sqrt(2 * pi * sp.E)),
    "inverse gamma": (Integral(x**-4 * exp(-2 / x), (x, 0, oo)), Q(1, 4)),
    "logistic": (Integral(x**2 * exp(-x) / (1 + exp(-x)) ** 2, (x, -oo, oo)), pi**2 / 3),
    "hyperbolic secant": (Integral(1 / sp.cosh(x), (x, -oo, oo)), pi),
    "gumbel": (Integral(x * exp(-x - exp(-x)), (x, -40, oo)), sp.EulerGamma),
    "faint narrow bump": (
        Integral(normal(0, 1) + normal(Q(1, 3), Q(1, 10**4)) / 10**24, (x, -oo, oo)),
        1 + Q(1, 10**24),
    ),
    "damped wave": (Integral(sp.cos(3 * x) * exp(-x), (x, 0, oo)), Q(1, 10)),
    "kinks of a wave": (Integral(abs(sp.sin(x) * sp.cos(x)) / (2 * pi), (x, 0, 2 * pi)), 1 / pi),
    "laplace": (Integral(abs(x) * exp(-abs(x - 1)), (x, -oo, oo)), 2 + 2 / sp.E),
    "cases": (Integral(sp.Piecewise((x, x**2 < 2), (0, True)), (x, 0, 5)), 1),
    "minimum": (Integral(sp.Min(exp(-x), Q(1, 2)), (x, 0, oo)), (1 + log(2)) / 2),
    "high even power": (Integral((x - 1) ** 20, (x, 0, 3)), Q(1 + 2**21, 21)),
    "steps": (Integral(sp.floor(2 * x), (x, 0, Q(7, 4))), Q(9, 4)),
    "reversed": (Integral(x, (x, 3, 1)), -4),
    "probit": (Integral(normal(1, 1) * sp.erfc(-x / sqrt(2)) / 2, (x, -oo, oo)), sp.erfc(-Q(1, 2)) / 2),
    "large shape": (Integral(x**500000 * exp(-x - sp.loggamma(500000, evaluate=False)), (x, 0, oo)), 500000),
    "poisson": (Sum(k**2 * 3**k / sp.factorial(k), (k, 0, oo)), 12 * exp(3)),
    "large poisson": (Sum(k * exp(k * log(10**7) - 10**7 - sp.loggamma(k + 1)), (k, 0, oo)), 10**7),
    "slow geometric": (Sum((1 - Q(1, 10**6)) ** k, (k, 0, oo)), 10**6),
    "zeta": (Sum(k**-3, (k, 60, oo)), sp.zeta(3) - sp.harmonic(59, 3)),
    "mean deviation": (
        Sum(abs(k / 60 - Q(1, 2)) * binomial_mass(60, Q(1, 2)), (k, 0, 60)),
        sp.binomial(60, 30) / 2**61,
    ),
    "long mean deviation": (
        Sum(abs(k - 2000) * binomial_mass(4000, Q(1, 2)), (k, 0, 4000)),
        2000 * sp.binomial(4000, 2000) / 2**4000,
    ),
    "narrow window": (Sum(sp.Piecewise((1, (k - 50) ** 2 <= 60 * pi), (0, True)), (k, 0, 5000)), 27),
    "quantile": (Root(Integral(exp(-x), (x, 0, y)) - Q(9, 10), y, 0, oo), log(10)),
    "tiny root": (Root(log(y) + 500, y, 0, 1), exp(-500)),
    "root of a tiny function": (Root(exp(-1000 - y**2) * (y - sqrt(2)), y, -oo, oo), sqrt(2)),
    "cancellation": (1 - sp.erf(30), sp.erfc(30)),
}
ESTIMABLE = {
    "removable singularity": (Integral((exp(x) - 1 - x) / x**2, (x, 0, 1)), sp.Ei(1) - sp.EulerGamma + 2 - sp.E),
    "no complex bound": (Integral(sp.LambertW(x), (x, 0, sp.E)), sp.E - 1),
    "nested": (
        Integral(x * exp(-x * y), (x, 0, y), (y, 0, 1)),
        sp.Integral((1 - exp(-(y**2)) * (1 + y**2)) / y**2, (y, 0, 1)),
    ),
}


def assert_rounds(value, truth, digits):
    with mpmath.workdps(digits + 30):
        expected = mpmath.mpf(sp.N(truth, digits + 25))
        assert abs(mpmath.mpf(value) / expected - 1) < 6 * mpmath.mpf(10) ** -digits
        assert mpmath.nstr(mpmath.mpf(value), digits) == mpmath.nstr(expected, digits)


@pytest.mark.parametrize("name", PROVABLE)
@pytest.mark.parametrize(("engine", "status"), [("arb", Status.CERTIFIED), ("mpmath", Status.ESTIMATED)])
def test_digits(name, engine, status):
    expression, truth = PROVABLE[name]
    value = digits_of(expression, 30, engine)
    assert value.status == status
    assert_rounds(value, truth, 30)


@pytest.mark.parametrize("name", ESTIMABLE)
def test_an_unbounded_error_is_labelled_estimated(name):
    expression, truth = ESTIMABLE[name]
    value = digits_of(expression, 15)
    assert value.status == Status.ESTIMATED
    assert_rounds(value, truth, 15)


@pytest.mark.parametrize("name", PROVABLE)
def test_enclosures_hold_the_truth_at_random_precision(name):
    expression, truth = PROVABLE[name]
    bits = random.Random(name).randint(4, 300)
    ball = evaluate(expression, {}, bits, ARB)
    with mpmath.workdps(150), ARB.precision(600):
        near_truth = as_ball(mpmath.mpf(sp.N(truth, 150)))
        assert ball.is_finite()
        assert ball.overlaps(ARB.widened(near_truth, near_truth / 10**140))


@pytest.mark.parametrize(
    "expression", [Integral(1 / x, (x, 0, 1)), Integral(x / (1 + x**2), (x, 0, oo)), Sum(1 / k, (k, 1, oo))]
)
def test_divergence_is_reported(expression):
    with pytest.raises(Divergent):
        digits_of(expression, 10)
    with pytest.raises(Unfinished):
        digits_of(expression, 10, "mpmath")


def test_a_hidden_zero_or_tie_ends_without_digits():
    with pytest.raises(Unsettled, match="zero"):
        digits_of(Integral(x * exp(-(x**2)), (x, -oo, oo)), 10)
    with pytest.raises(Unsettled, match="tie"):
        digits_of(Integral(exp(-8 * x), (x, 0, oo)), 2)


def test_precision_does_not_leak():
    import flint

    before = mpmath.mp.prec, flint.ctx.prec
    for engine in ("arb", "mpmath"):
        digits_of(Integral(exp(-x), (x, 0, 1)), 60, engine)
    assert (mpmath.mp.prec, flint.ctx.prec) == before
