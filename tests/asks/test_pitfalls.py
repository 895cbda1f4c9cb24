"""Inputs on which SymPy or mpmath, used directly, give a wrong value without a word."""

from fractions import Fraction
from math import comb

import mpmath
import pytest
import sympy as sp

from derive import Problem


def digits(answer):
    return mpmath.mpf(answer.value)


def test_a_beta_integral_with_a_symbolic_half_integer_power():
    k = sp.Symbol("k")
    answer = Problem(likelihood="p^k", prior="p ~ Beta(1/2, 1/2)", assume="k > 0").ask("evidence")
    assert answer.exact.subs(k, 2) == sp.Rational(3, 8)


def test_log_moments_of_a_beta():
    a, b = sp.symbols("a b")
    assert Problem(prior="p ~ Beta(1, 3/2)").ask("mean(log(1 - p))").exact == sp.Rational(-2, 3)
    assert Problem(prior="p ~ Beta(a, b)").ask("mean(log(p))").exact == sp.digamma(a) - sp.digamma(a + b)


def test_an_absolute_value_over_a_period():
    assert Problem(prior="t ~ Uniform(0, 2pi)").ask("mean(|sin(t) cos(t)|)").exact == 1 / sp.pi


@pytest.mark.parametrize("n", [60, 1000])
def test_a_long_finite_sum_with_a_kink(n):
    answer = Problem(model=f"X ~ Binomial({n}, p)", loss="absolute").ask(f"risk(X/{n}, at=1/2)")
    expected = sum(Fraction(abs(2 * k - n) * comb(n, k), 2 * n * 2**n) for k in range(n + 1))
    assert float(answer) == pytest.approx(float(expected), rel=1e-15)


def test_the_complement_of_a_piecewise_sum_is_a_number():
    answer = Problem(model="X ~ Poisson(3)").ask("P(not 1 <= X <= 2)")
    assert sp.simplify(answer.exact - (1 - sp.Rational(15, 2) * sp.exp(-3))) == 0


def test_the_data_move_the_mean():
    assert Problem(model="X ~ Binomial(2, p)", prior="p ~ Beta(2, 2)", data="X = 2").ask("mean(p)").exact == sp.S(2) / 3


@pytest.mark.parametrize("engine", ["arb", "mpmath"])
def test_an_incomplete_beta_function_is_regularised(engine):
    answer = Problem(prior="p ~ Beta(40.5, 60.5)").ask("P(p < 0.4)", engine=engine)
    with mpmath.workdps(40):
        expected = mpmath.betainc(40.5, 60.5, 0, mpmath.mpf(2) / 5, regularized=True)
        assert abs(digits(answer) - expected) < 1e-29


def test_a_ratio_of_whole_numbers_has_all_its_digits():
    answer = Problem(prior="p ~ Beta(a, b)", let={"a": 1, "b": 2}).ask("mean(p)", digits=50)
    assert str(answer.value) == "0." + "3" * 50


@pytest.mark.parametrize("engine", ["arb", "mpmath"])
def test_a_distant_peak(engine):
    problem = Problem(model="X ~ Normal(mean=t, sd=1)", prior="t ~ Cauchy(0, 1)", data="X = 170", engine=engine)
    with mpmath.workdps(40):
        moments = [
            mpmath.quad(lambda t, k=k: t**k * mpmath.npdf(t, 170) / (1 + t * t), range(150, 191, 5)) for k in (0, 1)
        ]
        assert abs(digits(problem.ask("mean(t)")) - moments[1] / moments[0]) < 1e-27


def test_a_tiny_likelihood_and_the_root_of_its_score():
    problem = Problem(model="X ~ Binomial(1000, p)", prior="p ~ density(exp(-p^2), 0 < p < 1)", data="X = 300")
    with mpmath.workdps(60):

        def scaled(p):
            return (p / 0.3) ** 300 * ((1 - p) / 0.7) ** 700 * mpmath.exp(-p * p)

        grid = mpmath.linspace(0, 1, 21)
        mean = mpmath.quad(lambda p: p * scaled(p), grid) / mpmath.quad(scaled, grid)
        mode = mpmath.findroot(lambda p: 300 / p - 700 / (1 - p) - 2 * p, 0.3)
        assert abs(digits(problem.ask("mean(p)")) - mean) < 1e-29
        assert abs(digits(problem.ask("mode(p)", digits=50)) - mode) < 1e-49


def test_singular_ends():
    with mpmath.workdps(60):
        skewed = Problem(prior="p ~ Beta(1/100, 1)").ask("mean(exp(sin(p)))")
        expected = mpmath.quad(lambda u: mpmath.exp(mpmath.sin(u**100)), [0, 0.5, 0.9, 0.97, 1])  # p = u^100
        assert abs(digits(skewed) - expected) < 1e-29
        arcsine = Problem(prior="p ~ Beta(1/2, 1/2)").ask("mean(exp(p))", digits=50)
        assert abs(digits(arcsine) - mpmath.exp(0.5) * mpmath.besseli(0, 0.5)) < 1e-49


def test_a_gamma_function_too_long_for_python_to_print():
    problem = Problem(model="X ~ Poisson(t)", prior="t ~ Gamma(shape=2000, rate=1)", data="X = 1999")
    answer = problem.ask("density(t, at=2000)")
    with mpmath.workdps(40):
        expected = mpmath.exp(3999 * mpmath.log(2) + 3998 * mpmath.log(2000) - 4000 - mpmath.loggamma(3999))
        assert abs(digits(answer) / expected - 1) < 1e-29
    assert answer.latex().count("\\begin{document}") == 1


def test_greek_arguments_of_the_beta_function_keep_their_backslash():
    answer = Problem(model="X ~ Binomial(n, p)", prior="p ~ Beta(alpha, beta)", data="X = k").ask("posterior")
    text = answer.latex()
    assert text.count("alpha") == text.count("\\alpha") > 0


def test_no_precision_setting_leaks():
    import flint

    before = mpmath.mp.prec, flint.ctx.prec
    Problem(model="X ~ Poisson(t)", prior="t ~ jeffreys", data="X = 3").ask("hpd(t, 0.9)", digits=60)
    assert (mpmath.mp.prec, flint.ctx.prec) == before


def test_jeffreys_prior_for_a_million_trials():
    problem = Problem(model="X ~ Binomial(1000000, p)", prior="p ~ jeffreys", data="X = 300000")
    assert problem.ask("mean(p)").exact == (300000 + sp.S.Half) / (1000000 + 1)


def test_a_symbolic_power_of_an_atom_at_zero():
    """FLINT ends the process on the logarithm of zero that a check of this formula meets."""
    c, m, w = sp.symbols("c m w")
    answer = Problem(prior="t ~ {0: w, m: 1 - w}", assume="m > 0").ask("mean(t^c)")
    assert answer.exact.subs({c: 2, m: 3, w: sp.Rational(1, 3)}) == 6


@pytest.mark.parametrize("level", ["1/2", "1/1000", "1e-200"])
def test_quantiles_of_a_gamma_law_of_large_shape(level):
    point = Problem(prior="t ~ Gamma(10000.5, rate=1)").ask(f"quantile(t, {level})").value
    with mpmath.workdps(40):
        below = mpmath.gammainc(10000.5, 0, mpmath.mpf(point), regularized=True)
        assert abs(below / mpmath.mpf(level) - 1) < 1e-24


def test_normal_masses_between_points_far_in_a_tail():
    data = ["0.4", "0.5", "0.55", "0.7", "0.9"]
    problem = Problem(model="X ~ Laplace(t, 1/10)", prior="t ~ Normal(mean=0, sd=2)", data=f"X = [{', '.join(data)}]")
    with mpmath.workdps(30):
        points, median = list(map(mpmath.mpf, data)), digits(problem.ask("median(t)"))
        edges = sorted([-3, *points, median, 4])

        def mass(span):
            return mpmath.quad(lambda t: mpmath.exp(-(t**2) / 8 - 10 * sum(abs(t - x) for x in points)), span)

        assert abs(mass([edge for edge in edges if edge <= median]) / mass(edges) - 0.5) < 1e-20
