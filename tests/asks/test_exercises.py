"""Exercises of many kinds. Numbers are held against SciPy, and formulas against those that the books print."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, special, stats

from derive import Problem
from derive.notation.plain import parse_formula

HEIGHTS = np.array([4.1, 5.3, 4.8, 6.0, 5.3])
HEIGHT_MEAN = stats.t(4, HEIGHTS.mean(), stats.sem(HEIGHTS))
CAUCHY_DRAWS = np.array([4.0, 5.5, 7.5, 4.5, 3.0])


class Numeric:
    """A posterior from its kernel, by SciPy's quadrature."""

    def __init__(self, kernel, lower, upper):
        self.kernel, self.lower, self.upper = kernel, lower, upper

    def total(self, weight, lower=None, upper=None):
        ends = (self.lower if lower is None else lower, self.upper if upper is None else upper)
        return integrate.quad(lambda t: weight(t) * self.kernel(t), *ends, epsabs=0, epsrel=1e-11, limit=200)[0]

    def expect(self, weight=lambda t: t, lower=None, upper=None):
        return self.total(weight, lower, upper) / self.total(np.ones_like)

    def cdf(self, q):
        return self.expect(np.ones_like, upper=q)

    def quantile(self, level, near):
        return optimize.brentq(lambda q: self.cdf(q) - level, *near, xtol=1e-13)

    def where_zero(self, slope, near):
        """The action at which the expectation of `slope(action, t)` vanishes."""
        return optimize.brentq(
            lambda d: self.total(lambda t: slope(d, t), upper=d) + self.total(lambda t: slope(d, t), lower=d),
            *near,
            xtol=1e-13,
        )

    def equal_heights(self, level, guess):
        def conditions(ends):
            return [
                self.cdf(ends[1]) - self.cdf(ends[0]) - level,
                math.log(self.kernel(ends[0]) / self.kernel(ends[1])),
            ]

        return list(optimize.fsolve(conditions, guess, xtol=1e-12))


def discrete_mean(weights, values):
    return np.average(values, weights=weights)


ROBUST = {"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ Cauchy(0, 1)", "data": "X = 2"}
ROBUST_LAW = Numeric(lambda t: np.exp(-((t - 2) ** 2) / 2) / (1 + t * t), -12, 14)
COUNTS = {"model": "X ~ Poisson(t)", "prior": "t ~ Gamma(shape=3, rate=1)", "data": "X = 4"}
COUNTS_LAW = stats.gamma(7, scale=0.5)
NUISANCE = {"model": "X ~ Normal(mean=m, sd=s)", "prior": ["m ~ jeffreys", "s ~ jeffreys"], "data": {"X": HEIGHTS}}
TWO_ARMS = {
    "model": ["X ~ Binomial(20, p)", "Y ~ Binomial(25, q)"],
    "prior": ["p ~ Beta(1, 1)", "q ~ Beta(1, 1)"],
    "data": ["X = 12", "Y = 9"],
}
TWO_RATES = {
    "model": ["X ~ Poisson(a)", "Y ~ Poisson(b)"],
    "prior": ["a ~ Gamma(2, rate=1)", "b ~ Gamma(2, rate=1)"],
    "size": 111,
    "data": ["sum(X) = 217", "sum(Y) = 196"],
}
SPUN_COIN = {"model": "X ~ Binomial(10, p)", "prior": "p ~ 0.5*Beta(10, 20) + 0.5*Beta(20, 10)", "data": "X = 3"}
SPUN_LAW = Numeric(lambda p: (stats.beta.pdf(p, 10, 20) + stats.beta.pdf(p, 20, 10)) * p**3 * (1 - p) ** 7, 0, 1)
CAUCHY = {"model": "X ~ Cauchy(t, 1)", "prior": "t ~ density(1, t > 0)", "data": {"X": CAUCHY_DRAWS}}
CAUCHY_LAW = Numeric(lambda t: 1 / np.prod(1 + (CAUCHY_DRAWS - t) ** 2), 0, 300)
TRAMS = np.arange(203, 6000)
SIZES = np.arange(5, 120)
SPIKE = {"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ 0.9*{0: 1} + 0.1*Normal(mean=0, sd=3)", "data": "X = 3"}
SPIKE_MASS = 1 / (1 + 0.1 * stats.norm.pdf(3, 0, 10**0.5) / (0.9 * stats.norm.pdf(3)))
BIRTHS = {"model": "X ~ Binomial(493472, p)", "prior": "p ~ Uniform(0, 1)", "data": "X = 241945"}

NUMBERS = [
    (ROBUST, "mean(t)", ROBUST_LAW.expect),
    (ROBUST, "median(t)", lambda: ROBUST_LAW.quantile(0.5, (0, 3))),
    (ROBUST, "hpd(t, 0.95)", lambda: ROBUST_LAW.equal_heights(0.95, (-0.4, 3))),
    (ROBUST, "evidence", lambda: special.voigt_profile(2, 1, 1)),
    (ROBUST, "P(X > 2)", lambda: ROBUST_LAW.expect(lambda t: stats.norm.sf(2 - t))),
    (ROBUST | {"loss": "linex(1)"}, "estimate(t)", lambda: -math.log(ROBUST_LAW.expect(lambda t: np.exp(-t)))),
    (
        ROBUST | {"loss": "(delta - t)^4"},
        "estimate(t)",
        lambda: ROBUST_LAW.where_zero(lambda d, t: (d - t) ** 3, (0, 3)),
    ),
    (
        ROBUST | {"loss": "1 - exp(-(delta - t)^2)"},
        "estimate(t)",
        lambda: ROBUST_LAW.where_zero(lambda d, t: (d - t) * np.exp(-((d - t) ** 2)), (0, 3)),
    ),
    (
        ROBUST | {"loss": "1 if |delta - t| > 1/2 else 0"},
        "estimate(t)",
        lambda: optimize.brentq(lambda d: ROBUST_LAW.kernel(d + 0.5) - ROBUST_LAW.kernel(d - 0.5), 0, 3),
    ),
    (COUNTS, "interval(t, 0.9)", lambda: COUNTS_LAW.interval(0.9)),
    (COUNTS, "density(1/t, at=1/4)", lambda: stats.invgamma.pdf(0.25, 7, scale=2)),
    (COUNTS | {"loss": "(log(delta) - log(t))^2"}, "estimate(t)", lambda: math.exp(special.digamma(7)) / 2),
    (COUNTS | {"loss": "(delta - t)^2/delta"}, "estimate(t)", lambda: COUNTS_LAW.moment(2) ** 0.5),
    (COUNTS | {"loss": "|delta - t|/t"}, "estimate(t)", stats.gamma(6, scale=0.5).median),
    (COUNTS | {"loss": "t/delta - log(t/delta) - 1"}, "estimate(t)", COUNTS_LAW.mean),
    (COUNTS | {"actions": "[0, 3]"}, "estimate(t)", lambda: 3),
    (COUNTS | {"actions": "integers", "loss": "pinball(0.9)"}, "estimate(t)", lambda: round(COUNTS_LAW.ppf(0.9))),
    (
        COUNTS | {"loss": "3max(X - delta, 0) + max(delta - X, 0)"},
        "estimate(X)",
        lambda: stats.nbinom.ppf(0.75, 7, 2 / 3),
    ),
    (COUNTS | {"over": "1 < t < 2"}, "mean(t)", Numeric(COUNTS_LAW.pdf, 1, 2).expect),
    (NUISANCE, "hpd(m, 0.95)", lambda: HEIGHT_MEAN.interval(0.95)),
    (NUISANCE, "variance(m)", HEIGHT_MEAN.var),
    (NUISANCE, "median(s)", lambda: (4 * HEIGHTS.var(ddof=1) / stats.chi2.median(4)) ** 0.5),
    (NUISANCE, "P(X > 6)", lambda: stats.t.sf(6, 4, HEIGHTS.mean(), HEIGHTS.std(ddof=1) * 1.2**0.5)),
    (TWO_ARMS, "P(p > q)", lambda: stats.beta(13, 9).expect(stats.beta(10, 17).cdf)),
    (TWO_ARMS, "mean(logit(p) - logit(q))", lambda: special.digamma([13, 9, 10, 17]) @ [1, -1, -1, 1]),
    (TWO_RATES, "P(a > b)", lambda: stats.beta.sf(0.5, 219, 198)),
    (TWO_RATES, "median(a/b)", stats.betaprime(219, 198).median),
    (SPUN_COIN, "mean(p)", SPUN_LAW.expect),
    (SPUN_COIN, "quantile(p, 0.9)", lambda: SPUN_LAW.quantile(0.9, (0.1, 0.9))),
    (
        CAUCHY,
        "mode(t)",
        lambda: optimize.brentq(lambda t: sum((CAUCHY_DRAWS - t) / (1 + (CAUCHY_DRAWS - t) ** 2)), 4, 5),
    ),
    (CAUCHY, "hpd(t, 0.95)", lambda: CAUCHY_LAW.equal_heights(0.95, (3, 6))),
    (SPIKE, "P(t = 0)", lambda: SPIKE_MASS),
    (SPIKE, "median(t)", lambda: stats.norm.ppf((0.5 - SPIKE_MASS) / (1 - SPIKE_MASS), 2.7, 0.9**0.5)),
    (BIRTHS, "P(p >= 1/2)", lambda: stats.beta.sf(0.5, 241946, 251528)),
    (BIRTHS, "interval(p, 99%)", lambda: stats.beta.interval(0.99, 241946, 251528)),
    (
        {
            "model": "X ~ Binomial(104490000, p)",
            "prior": "p ~ 1/2*{1/2: 1} + 1/2*Uniform(0, 1)",
            "data": "X = 52263471",
        },
        "bayes_factor(p = 1/2)",
        lambda: 104490001 * stats.binom.pmf(52263471, 104490000, 0.5),
    ),
    (
        {"model": "X ~ DiscreteUniform(1, N)", "prior": "N ~ Geometric(1/100)", "data": "X = 203"},
        "mean(N)",
        lambda: discrete_mean(0.99**TRAMS / TRAMS, TRAMS),
    ),
    (
        {"model": "X ~ Binomial(N, p)", "prior": ["N ~ Poisson(10)", "p ~ Beta(2, 2)"], "data": "X = [3, 5]"},
        "mean(N)",
        lambda: discrete_mean(
            stats.poisson.pmf(SIZES, 10)
            * special.comb(SIZES, 3)
            * special.comb(SIZES, 5)
            * special.beta(10, 2 * SIZES - 6),
            SIZES,
        ),
    ),
    (
        {"model": "X ~ Binomial(N, 0.3)", "prior": "N ~ mass(1, N >= 0)", "data": "X = 4"},
        "interval(N, 0.9)",
        lambda: np.add(stats.nbinom.interval(0.9, 5, 0.3), 4),
    ),
    (
        {
            "model": "X ~ Exponential(scale=t)",
            "prior": "t ~ InverseGamma(3, 2)",
            "data": ["X = [1.5, 2]", "X > 3", "1 < X <= 2"],
        },
        "mean(t)",
        Numeric(lambda t: t**-6 * np.exp(-8.5 / t) * (np.exp(-1 / t) - np.exp(-2 / t)), 0.01, np.inf).expect,
    ),
    (
        {"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ Normal(mean=0, sd=2)", "data": ["X > 1", "X = 0.3"]},
        "mean(t)",
        Numeric(lambda t: stats.norm.sf(1 - t) * np.exp(-((t - 0.3) ** 2) / 2 - t * t / 8), -10, 10).expect,
    ),
    (
        {"model": "X ~ Poisson(t)", "prior": "log(t) ~ Normal(mean=0, sd=1)", "data": "X = [3, 4]"},
        "mean(t)",
        Numeric(lambda t: t**7 * np.exp(-2 * t) * stats.lognorm.pdf(t, 1), 0, 50).expect,
    ),
    (
        {"model": "X ~ Normal(mean=0, sd=s)", "prior": "1/s^2 ~ Gamma(3, rate=2)", "data": "X = [1, -2, 0.5]"},
        "mean(s^2)",
        stats.invgamma(4.5, scale=2 + 5.25 / 2).mean,
    ),
    (
        {"model": "X ~ Poisson(t)", "prior": ["t ~ Exponential(rate=b)", "b ~ Exponential(rate=1)"], "data": "X = 3"},
        "mean(b)",
        Numeric(lambda b: np.exp(-b) * b / (b + 1) ** 4, 0, np.inf).expect,
    ),
    (
        {"model": "X ~ Normal(mean=t, sd=t)", "prior": "t ~ Exponential(rate=1)", "size": 10, "data": "mean(X) = 2"},
        "mean(t)",
        Numeric(lambda t: stats.norm.pdf(2, t, t / 10**0.5) * np.exp(-t), 0.1, 60).expect,
    ),
    (
        {"model": "X ~ Exponential(rate=t)", "prior": "t ~ Gamma(2, rate=1)", "size": 10, "data": "max(X) = 3"},
        "mean(t)",
        Numeric(lambda t: t**2 * np.exp(-4 * t) * (1 - np.exp(-3 * t)) ** 9, 0, 30).expect,
    ),
    (
        {
            "model": "X ~ w*Normal(mean=0, sd=1) + (1 - w)*Normal(mean=3, sd=1)",
            "prior": "w ~ Uniform(0, 1)",
            "data": "X = [0.1, 2.5, 3.2]",
        },
        "mean(w)",
        Numeric(
            lambda w: math.prod(w * stats.norm.pdf(x) + (1 - w) * stats.norm.pdf(x, 3) for x in (0.1, 2.5, 3.2)), 0, 1
        ).expect,
    ),
    (
        {"likelihood": "(2 + t)^125 (1 - t)^38 t^34", "prior": "t ~ Uniform(0, 1)"},
        "mean(t)",
        Numeric(lambda t: (2 + t) ** 125 * (1 - t) ** 38 * t**34, 0, 1).expect,
    ),
    (
        {"model": "X ~ density(exp(t - x), x > t)", "prior": "t ~ Cauchy(0, 1)", "data": "X = [3, 4, 2.5]"},
        "hpd(t, 0.95)",
        lambda: [Numeric(lambda t: np.exp(3 * t) / (1 + t * t), -20, 2.5).quantile(0.05, (0, 2)), 2.5],
    ),
    ({"prior": "p ~ Beta(1/2, 1/2)"}, "hpd(p, 0.5)", lambda: [0, *stats.arcsine.interval(0.5), 1]),
    ({"prior": "t ~ Normal(mean=0, sd=1)"}, "density(t^2, at=2)", lambda: stats.chi2.pdf(2, 1)),
    (
        {"model": "X ~ Binomial(6, p)", "prior": "p ~ Beta(2, 2)", "loss": "absolute"},
        "risk(estimate(p), at=0.3)",
        lambda: sum(stats.binom.pmf(k, 6, 0.3) * abs(stats.beta.median(k + 2, 8 - k) - 0.3) for k in range(7)),
    ),
    (
        {"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ density(1, t > 0)"},
        "risk(estimate(t), at=1/2)",
        lambda: stats.norm(0.5).expect(lambda x: (stats.truncnorm.mean(-x, np.inf, x) - 0.5) ** 2, lb=-9, ub=10),
    ),
    (
        {"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ {-1: 1/2, 1: 1/2}"},
        "bayes_risk(estimate(t))",
        lambda: stats.norm(1).expect(lambda x: (np.tanh(x) - 1) ** 2),
    ),
]


@pytest.mark.parametrize(("keys", "ask", "oracle"), NUMBERS, ids=[ask for _, ask, _ in NUMBERS])
def test_numbers(keys, ask, oracle):
    value = Problem(**keys).ask(ask, digits=12).value
    got = list(map(float, value)) if isinstance(value, list) else float(value)
    assert got == pytest.approx(oracle(), rel=1e-7, abs=0)


GAMMA_POISSON = {"model": "X ~ Poisson(t)", "prior": "t ~ Gamma(shape=a, rate=b)", "size": "n", "data": "sum(X) = s"}
BETA_BINOMIAL = {"model": "X ~ Binomial(n, p)", "prior": "p ~ Beta(a, b)", "data": "X = x"}
NORMAL_PAIR = {"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ Normal(mean=0, variance=v)", "data": "X = x"}
FORMULAS = [
    (GAMMA_POISSON, "variance(t)", "(a + s)/(b + n)^2"),
    (GAMMA_POISSON, "mode(t)", "(a + s - 1)/(b + n)"),
    (GAMMA_POISSON, "P(X = 0)", "((b + n)/(b + n + 1))^(a + s)"),
    (GAMMA_POISSON, "risk(estimate(t))", "(n t + (a - b t)^2)/(b + n)^2"),
    (GAMMA_POISSON | {"loss": "(delta - t)^2/t"}, "estimate(t)", "(a + s - 1)/(b + n)"),
    (BETA_BINOMIAL, "evidence", "binomial(n, x) beta(a + x, b + n - x)/beta(a, b)"),
    (BETA_BINOMIAL, "bayes_risk(estimate(p))", "a b/((a + b)(a + b + 1)(a + b + n))"),
    (BETA_BINOMIAL, "risk((x + sqrt(n)/2)/(n + sqrt(n)))", "1/(4(1 + sqrt(n))^2)"),
    (BETA_BINOMIAL | {"let": "a = oo"}, "mean(p)", "1"),
    (
        {"model": "X ~ Binomial(n, p)", "prior": "p ~ Uniform(0, 1)", "loss": "(delta - p)^2/(p(1 - p))"},
        "risk(estimate(p))",
        "1/n",
    ),
    (
        {"model": "X ~ Bernoulli(p)", "prior": "p ~ 1/2*{1: 1} + 1/2*Uniform(0, 1)", "size": "n", "data": "sum(X) = n"},
        "P(p = 1)",
        "(n + 1)/(n + 2)",
    ),
    (NORMAL_PAIR, "P(t > 0)", "Phi(x sqrt(v/(1 + v)))"),
    (NORMAL_PAIR | {"loss": "linex(a)"}, "estimate(t)", "v/(1 + v)*(x - a/2)"),
    ({"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ Laplace(0, 1)", "data": "X = x"}, "mode(t)", "max(x - 1, 0)"),
    (
        {"model": "X ~ Normal(mean=t, sd=1)", "prior": "t ~ {0: p, 1: 1 - p}", "loss": "zero-one"},
        "estimate(t)",
        "1 if x > 1/2 + logit(p) else 0",
    ),
    ({"model": "X ~ Uniform(0, t)", "prior": "t ~ Pareto(a, b)", "data": "X = x"}, "mean(t)", "(a + 1)/a*max(b, x)"),
    ({"model": "X ~ Uniform(0, t)", "prior": "t ~ Gamma(2, rate=1)", "loss": "absolute"}, "estimate(t)", "x + log(2)"),
    ({"model": "X ~ Binomial(100000, p)"}, "risk(X/100000)", "p(1 - p)/100000"),
    ({"model": "X ~ Uniform(0, t)", "size": "n"}, "risk((n + 1)/n*max(X))", "t^2/(n(n + 2))"),
    ({"model": "X ~ Exponential(rate=t)", "size": "n"}, "risk(1/mean(X))", "t^2(n + 2)/((n - 1)(n - 2))"),
    ({"model": "X ~ Normal(mean=m, sd=s)", "size": "n"}, "risk(var(X), of=s^2)", "2s^4/(n - 1)"),
    ({"model": "X ~ Poisson(t)", "size": "n"}, "risk((1 - 1/n)^sum(X), of=exp(-t))", "exp(-2t)*(exp(t/n) - 1)"),
    ({"model": "X ~ Geometric(p)", "prior": "p ~ jeffreys", "data": "X = x"}, "mean(p)", "1/(x + 1/2)"),
    (
        {"model": "X ~ Pareto(t, 1)", "prior": "t ~ Gamma(a, rate=b)", "size": "n", "data": "prod(X) = s"},
        "mean(t)",
        "(a + n)/(b + log(s))",
    ),
    (
        {
            "model": "X ~ Normal(mean=m, variance=v)",
            "prior": ["m ~ Normal(mean=0, variance=v)", "v ~ InverseGamma(a, b)"],
            "size": "n",
            "data": ["mean(X) = x", "sum((X - mean(X))^2) = s"],
        },
        "mean(v)",
        "(b + s/2 + n x^2/(2(n + 1)))/(a + n/2 - 1)",
    ),
]
POINT = {"a": "5/2", "b": "3/2", "n": 7, "s": 4, "x": 2, "t": "3/5", "p": "1/3", "v": 2}


@pytest.mark.parametrize(("keys", "ask", "expected"), FORMULAS, ids=[ask for _, ask, _ in FORMULAS])
def test_formulas(keys, ask, expected):
    exact = Problem(**keys).ask(ask).exact
    got, wanted = (
        formula.subs({name: sp.Rational(POINT[name.name]) for name in formula.free_symbols})
        for formula in (exact, parse_formula(expected))
    )
    assert not exact.has(sp.Integral, sp.Sum)
    assert abs(sp.N(got - wanted, 30)) < 1e-25
