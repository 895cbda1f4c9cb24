from itertools import product

import numpy as np
import pytest
import sympy as sp
from pytest import approx
from scipy import optimize, stats

from derive.core.errors import InputError


def power_by_linear_programme(null, alternative, alpha):
    """The best randomised test of all, which owes nothing to the likelihood ratio."""
    return -optimize.linprog(-alternative, A_ub=[null], b_ub=[alpha], bounds=(0, 1)).fun


def power_on_a_grid(null, alternative, alpha):
    edges = np.sinh(np.linspace(-14, 14, 400_001))
    first, second = np.diff(null.cdf(edges)), np.diff(alternative.cdf(edges))
    order = np.argsort(np.arctan2(first, second))
    return np.interp(alpha, np.cumsum(first[order]), np.cumsum(second[order]))


COUNTS = np.arange(120)
PAIRS = np.array(list(product(range(9), range(7)))).T


@pytest.mark.parametrize(
    ("model", "hypotheses", "size", "null", "alternative"),
    [
        ("X ~ Poisson(t)", "t = 1/2, t = 3/2", 4, stats.poisson.pmf(COUNTS, 2), stats.poisson.pmf(COUNTS, 6)),
        (
            "X ~ Bernoulli(p)",
            "p = 1/2, p = 1/4",
            30,
            stats.binom.pmf(COUNTS, 30, 0.5),
            stats.binom.pmf(COUNTS, 30, 0.25),
        ),
        ("X ~ Binomial(5, p)", "p = 0, p = 1/2", 1, stats.binom.pmf(COUNTS, 5, 0), stats.binom.pmf(COUNTS, 5, 0.5)),
        (
            "X ~ Geometric(p)",
            "p = 1/2, p = 1/4",
            3,
            stats.nbinom.pmf(COUNTS, 3, 0.5),
            stats.nbinom.pmf(COUNTS, 3, 0.25),
        ),
        (
            "X ~ Binomial(8, p); Y ~ Binomial(6, q)",
            "p = 1/2 and q = 1/2, p = 3/4 and q = 1/3",
            1,
            stats.binom.pmf(PAIRS, [[8], [6]], 0.5).prod(axis=0),
            stats.binom.pmf(PAIRS, [[8], [6]], [[0.75], [1 / 3]]).prod(axis=0),
        ),
    ],
)
def test_no_test_of_counts_is_more_powerful(ask, model, hypotheses, size, null, alternative):
    answer = ask(model, f"test({hypotheses}, alpha=0.05)", size=size)
    assert float(answer) == approx(power_by_linear_programme(null, alternative, 0.05), rel=1e-6)


@pytest.mark.parametrize(
    ("law", "hypotheses", "size", "alpha", "null", "alternative"),
    [
        ("Normal(mean=m, sd=2)", "m = 0, m = 1", 25, 0.05, stats.norm(0, 0.4), stats.norm(1, 0.4)),
        ("Normal(mean=0, sd=s)", "s = 1, s = 2", 1, 0.05, stats.norm(0, 1), stats.norm(0, 2)),
        ("Normal(mean=0, sd=s)", "s = 2, s = 1", 10, 0.05, stats.chi2(10, scale=4), stats.chi2(10)),
        ("Normal(mean=m, sd=s)", "m = 0 and s = 1, m = 1 and s = 2", 1, 0.05, stats.norm(0, 1), stats.norm(1, 2)),
        ("Cauchy(m, 1)", "m = 0, m = 1", 1, 0.05, stats.cauchy(0), stats.cauchy(1)),
        ("Cauchy(m, 1)", "m = 0, m = 1", 1, 0.5, stats.cauchy(0), stats.cauchy(1)),
        ("Laplace(m, 1)", "m = 0, m = 1", 1, 0.05, stats.laplace(0), stats.laplace(1)),
        ("Laplace(m, 1)", "m = 0, m = 1", 1, 0.3, stats.laplace(0), stats.laplace(1)),
        ("Exponential(rate=t)", "t = 2, t = 1", 5, 0.05, stats.gamma(5, scale=0.5), stats.gamma(5)),
        ("Beta(alpha, alpha)", "alpha = 1, alpha = 3", 1, 0.1, stats.beta(1, 1), stats.beta(3, 3)),
        ("Uniform(0, t)", "t = 1, t = 2", 3, 0.05, stats.beta(3, 1), stats.beta(3, 1, scale=2)),
    ],
)
def test_continuous_powers(ask, law, hypotheses, size, alpha, null, alternative):
    answer = ask(f"X ~ {law}", f"test({hypotheses}, alpha={alpha})", size=size)
    assert float(answer) == approx(power_on_a_grid(null, alternative, alpha), rel=1e-4)


def test_a_large_sample_of_counts(ask):
    edge = stats.binom.isf(0.05, 100_000, 0.5)
    chance = (0.05 - stats.binom.sf(edge, 100_000, 0.5)) / stats.binom.pmf(edge, 100_000, 0.5)
    power = stats.binom.sf(edge, 100_000, 0.503) + chance * stats.binom.pmf(edge, 100_000, 0.503)
    assert float(ask("X ~ Bernoulli(p)", "test(p = 0.5, p = 0.503, alpha=0.05)", size=100_000)) == approx(power)


def test_the_region_and_its_randomisation(ask):
    answer = ask("X ~ Binomial(10, p)", "test(p = 1/2, p = 3/4, alpha=0.05)", data="X = 9")
    assert answer.data()["region"] == "if X >= 9, and with probability gamma if X = 8"
    assert float(answer.quantities["gamma"]) == approx((0.05 - 11 / 1024) / (45 / 1024))
    assert "On these data the test rejects." in answer.notes


def test_a_region_that_is_no_half_line(ask):
    answer = ask("X ~ Cauchy(m, 1)", "test(m = 0, m = 1, alpha=0.05)", engine="mpmath")
    ends = np.array([float(answer.quantities[name]) for name in ("c_1", "c_2")])
    assert answer.data()["region"] == "if c_1 < X < c_2"
    assert np.ptp(stats.cauchy.cdf(ends)) == approx(0.05)
    assert stats.cauchy.pdf(ends, 1) / stats.cauchy.pdf(ends) == approx(float(answer.quantities["k"]))


def test_size_is_not_spent_where_it_buys_no_power(ask):
    answer = ask("X ~ Uniform(0, t)", "test(t = 2, t = 1, alpha=0.2)", size=3)
    assert (answer.exact, float(answer.quantities["size"])) == (1, 1 / 8)


def test_the_power_as_a_formula(ask):
    formula = ask("X ~ Normal(mean=m, sd=1)", "test(m = 0, m = d, alpha=a)", size="n", assume="d > 0").exact
    assert float(formula.subs({"d": 0.5, "a": 0.1, "n": 9})) == approx(stats.norm.sf(stats.norm.isf(0.1) - 1.5))


def test_the_minimax_test_of_a_count(ask):
    null, alternative = (stats.binom.pmf(range(6), 5, p) for p in (1 / 3, 1 / 2))
    risks = [[*(2 * null), -1], [*-alternative, -1]]
    least = optimize.linprog([0] * 6 + [1], A_ub=risks, b_ub=[0, -1], bounds=(0, 1)).fun
    answer = ask("X ~ Binomial(5, p)", "test(p = 1/3, p = 1/2, method=minimax, costs=[2, 1])")
    assert float(answer.quantities["minimax risk"]) == approx(least)
    assert 1 - float(answer) == approx(least)


def test_minimax_tests_of_normal_laws(ask):
    assert ask("X ~ Normal(mean=m, sd=1)", "test(m = -1, m = 1, method=minimax)").data()["region"] == "if X > 0"
    edge = optimize.brentq(lambda c: stats.halfnorm.sf(c) - stats.halfnorm.cdf(c / 2), 0, 5)
    assert float(ask("X ~ Normal(mean=0, sd=s)", "test(s = 1, s = 2, method=minimax)")) == approx(
        stats.halfnorm.cdf(edge)
    )


def test_the_bayes_test(ask):
    null, alternative = (stats.binom.pmf(range(6), 5, p) for p in (1 / 3, 1 / 2))
    question, prior = "test(p = 1/3, p = 1/2, method=bayes, costs=[1, 2])", "p ~ {1/3: 3/4, 1/2: 1/4}"
    answer = ask("X ~ Binomial(5, p)", question, prior=prior)
    assert float(answer.quantities["Bayes risk"]) == approx(np.minimum(0.75 * null, 0.5 * alternative).sum())
    assert answer.exact == sp.S.Half


@pytest.mark.parametrize(
    ("model", "question", "cause"),
    [
        ("X ~ Binomial(9, p)", "test(p = 1/2, p > 1/2, alpha=0.05)", "composite"),
        ("X ~ Normal(mean=m, sd=s)", "test(m = 0, m = 1, alpha=0.05)", "composite.*leaves s open"),
        ("X ~ Binomial(9, p)", "test(p = 1/2, p = 1/2, alpha=0.05)", "same law"),
        ("X ~ Binomial(9, p)", "test(p = 1/2, p = 2, alpha=0.05)", "outside the parameter space"),
        ("X ~ Binomial(9, p)", "test(p = 1/2, p = 1/3, alpha=1)", "between 0 and 1"),
        ("X ~ Binomial(9, p)", "test(p = 1/2, p = 1/3)", "needs its size"),
        ("X ~ Binomial(9, p)", "test(p = 1/2, p = 1/3, method=bayes)", "needs a prior"),
        ("X ~ Binomial(9, p)", "test(p = 1/2, p = 1/3, method=minimax, costs=[1, 0])", "positive costs"),
    ],
)
def test_refusals_name_the_cause(ask, model, question, cause):
    with pytest.raises(InputError, match=cause):
        ask(model, question)
