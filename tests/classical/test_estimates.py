import mpmath
import numpy as np
import pytest
import sympy as sp
from pytest import approx
from scipy import optimize, special, stats

from derive import Problem
from derive.calculus.facts import Facts
from derive.core.errors import InputError
from derive.posterior.kernels import split_kernel

POSITIVE = [1.2, 3.0, 4.5, 0.7, 2.2]
SHARES = [0.2, 0.3, 0.7, 0.45]
SPREAD = [-5.0, 4.5, 5.0, -5.2, 20.0]


def best_by_scipy(log_density, values, start):
    found = optimize.minimize(
        lambda point: -np.sum(log_density(values, *point)),
        start,
        method="Nelder-Mead",
        options={"xatol": 1e-9, "fatol": 1e-13},
    )
    return found.x


@pytest.mark.parametrize(
    ("law", "values", "log_density", "start"),
    [
        ("Gamma(shape=a, scale=b)", POSITIVE, lambda x, a, b: stats.gamma.logpdf(x, a, scale=b), [1, 1]),
        ("InverseGamma(a, b)", POSITIVE, lambda x, a, b: stats.invgamma.logpdf(x, a, scale=b), [1, 1]),
        ("Weibull(a, b)", POSITIVE, lambda x, a, b: stats.weibull_min.logpdf(x, a, scale=b), [1, 1]),
        ("Beta(a, b)", SHARES, stats.beta.logpdf, [1, 1]),
        ("LogNormal(a, b)", POSITIVE, lambda x, a, b: stats.lognorm.logpdf(x, b, scale=np.exp(a)), [1, 1]),
        ("Logistic(a, b)", SPREAD, stats.logistic.logpdf, [1, 1]),
        ("Cauchy(a, b)", SPREAD, stats.cauchy.logpdf, [1, 3]),
        ("StudentT(4, a, b)", SPREAD, lambda x, a, b: stats.t.logpdf(x, 4, a, b), [1, 3]),
        ("NegativeBinomial(a, 1/3)", [0, 1, 8, 3], lambda x, a: stats.nbinom.logpmf(x, a, 1 / 3), [1]),
        ("Normal(mean=a, sd=a)", POSITIVE, lambda x, a: stats.norm.logpdf(x, a, a), [1]),
        ("ChiSquared(a)", POSITIVE, stats.chi2.logpdf, [1]),
        ("Rayleigh(a)", POSITIVE, lambda x, a: stats.rayleigh.logpdf(x, scale=a), [1]),
    ],
)
def test_families_agree_with_a_numerical_search(ask, law, values, log_density, start):
    names = "ab"[: len(start)]
    over = {"over": "a > 0"} if law.startswith("Negative") else {}
    answers = [ask(f"X ~ {law}", f"mle({name})", data=f"X = {values}", **over) for name in names]
    assert [float(answer) for answer in answers] == approx(best_by_scipy(log_density, values, start), rel=1e-6)
    assert over or {answer.status for answer in answers} <= {"exact", "certified"}


@pytest.mark.parametrize("engine", ["arb", "mpmath"])
def test_two_parameters_to_many_digits(ask, engine):
    answer = ask("X ~ Gamma(shape=a, rate=b)", "mle(a)", data="X = [1, 2, 7]", digits=60, engine=engine)
    with mpmath.workdps(80):
        gap = mpmath.log(mpmath.mpf(10) / 3) - mpmath.log(14) / 3
        shape = mpmath.findroot(lambda a: mpmath.log(a) - mpmath.digamma(a) - gap, 1.5)
        assert str(answer.value) == mpmath.nstr(shape, 60, strip_zeros=False)
    assert answer.status == {"arb": "certified", "mpmath": "estimated"}[engine]


@pytest.mark.parametrize("values", [SPREAD, [-9, -8.9, -9.1, -8.8, 0, 1, 2, 7, 7.2, 30]])
def test_the_highest_of_several_peaks(ask, values):
    grid = np.linspace(-40, 40, 80_001)
    highest = grid[stats.cauchy.logpdf(np.array(values)[:, None], grid).sum(axis=0).argmax()]
    answer = ask("X ~ Cauchy(m, 1)", "mle(m)", data=f"X = {values}")
    assert float(answer) == approx(highest, abs=1e-3)
    assert answer.status == "certified"


def test_a_profile_keeps_the_factors_that_move(ask):
    counts = [0, 1, 8, 3, 15]
    expected = best_by_scipy(stats.nbinom.logpmf, counts, [1, 0.2])[0]
    answer = ask("X ~ NegativeBinomial(r, p)", "mle(r)", data=f"X = {counts}", over=["r > 0", "0 < p < 1"])
    assert float(answer) == approx(expected, rel=1e-6)
    r = sp.Symbol("r", real=True)
    assert not split_kernel((5 * r) ** r, [r], Facts().assuming(r > 0))[0].has(r)


def test_a_censored_normal_sample(ask):
    def log_likelihood(values, mean, sd):
        return [*stats.norm.logpdf(values, mean, sd), 2 * stats.norm.logsf(5, mean, sd)]

    answer = ask("X ~ Normal(mean=m, sd=s)", "mle(m)", data=["X = [1, 2, 4]", "X > 5", "X > 5"])
    assert float(answer) == approx(best_by_scipy(log_likelihood, [1, 2, 4], [3, 2])[0], rel=1e-6)


def test_a_typed_law_in_location_and_scale(ask):
    model = "X ~ density(exp((m - x)/s - exp((m - x)/s))/s, x in R)"
    answer = ask(model, "mle(s)", data="X = [1, 2, 4]", over=["m in R", "s > 0"])
    assert float(answer) == approx(stats.gumbel_r.fit([1, 2, 4])[1])


def test_logistic_regression(ask):
    doses, hits = np.array([-1, 0, 2]), [1, 3, 4]
    expected = best_by_scipy(lambda x, a, b: stats.binom.logpmf(x, 5, special.expit(a + b * doses)), hits, [0, 1])
    model = "A ~ Binomial(5, expit(a - b)); B ~ Binomial(5, expit(a)); C ~ Binomial(5, expit(a + 2b))"
    assert float(ask(model, "mle(b)", data=["A = 1", "B = 3", "C = 4"])) == approx(expected[1], rel=1e-6)


@pytest.mark.parametrize(
    ("model", "quantity", "keys", "expected"),
    [
        ("X ~ Uniform(0, t)", "t", {"data": ["X > 1", "X < 1"], "over": "t >= 1"}, "2"),
        ("X ~ Uniform(a, b)", "b - a", {"data": "X = [1, 3, 9/2]"}, "7/2"),
        ("X ~ Uniform(t, t + 1)", "t", {"data": "X = [1, 2]"}, "1"),
        ("X ~ Uniform(0, t)", "t", {"data": "X = [x, y]"}, "Max(x, y)"),
        ("X ~ density(exp((m - x)/s)/s, x > m)", "s", {"data": "X = [3, 17, 4]", "over": ["m in R", "s > 0"]}, "5"),
        ("X ~ Binomial(n, p)", "p", {"data": "X = k"}, "k/n"),
        ("X ~ Binomial(10, p)", "p", {"data": "X = 0"}, "0"),
        ("X ~ Binomial(5, p)", "p", {"data": "X = 3", "over": "p in {1/3, 1/2}"}, "1/2"),
        ("X ~ Binomial(N, 1/3)", "N", {"data": "X = [3, 5]", "over": ["N >= 1", "N integer"]}, "12"),
        ("X ~ DiscreteUniform(1, N)", "N", {"data": "X = [3, 17]"}, "17"),
        ("X ~ Normal(mean=m, sd=1)", "m", {"size": "n", "over": "m >= 0"}, "Max(0, xbar)"),
        ("X ~ Normal(mean=m, sd=s)", "s^2", {"size": "n", "data": ["mean(X) = u", "var(X) = v"]}, "v*(n - 1)/n"),
        ("X ~ Gamma(shape=a, rate=b)", "b", {"data": "X = [2, 3, 5]", "over": ["a in [1, 2]", "b > 0"]}, "3/5"),
        ("X ~ Exponential(rate=t)", "t", {"data": ["X = [1, 5/2]", "X > 4", "X > 4"]}, "4/23"),
        ("X ~ Logistic(m, s)", "m", {"data": "X = [-1, 0, 1]"}, "0"),
        ("X ~ Laplace(m, s)", "s", {"data": "X = [1, 2, 4, 8, 9]"}, "14/5"),
    ],
)
def test_closed_forms(ask, model, quantity, keys, expected):
    assert sp.simplify(ask(model, f"mle({quantity})", **keys).exact - sp.S(expected)) == 0


def test_a_rule_in_pieces_and_its_risk(ask):
    model, x = "X ~ density(t + 2(1 - t)x, 0 < x < 1)", sp.Symbol("x")
    rule = ask(model, "mle(t)", over="t in [0, 2]").exact
    assert [rule.subs(x, value) for value in (0.2, 0.8)] == [2, 0]
    assert ask(model, "risk(mle(t))", over="t in [0, 2]").exact == 1


def test_the_risk_of_the_largest_draw(ask):
    n, t = sp.symbols("n t")
    assert sp.cancel(ask("X ~ Uniform(0, t)", "risk(mle(t))", size="n").exact - 2 * t**2 / ((n + 1) * (n + 2))) == 0


@pytest.mark.parametrize(
    ("model", "keys", "words"),
    [
        ("X ~ Laplace(t, 1)", {"data": "X = [8, 2, 4, 1]"}, "between 2 and 4"),
        ("X ~ Uniform(t, t + 1)", {"data": "X = [1.2, 1.9]"}, "between 9/10 and 6/5"),
        ("X ~ Cauchy(t, 1)", {"data": "X = [-5, 5]"}, "-2*sqrt(6) or 2*sqrt(6)"),
        ("X ~ Binomial(t, 1/2)", {"data": "X = 3", "over": ["t >= 1", "t integer"]}, "5 or 6"),
    ],
)
def test_ties_are_named(ask, model, keys, words):
    assert any("not unique" in note and words in note for note in ask(model, "mle(t)", **keys).notes)


@pytest.mark.parametrize(
    ("model", "keys", "words"),
    [
        ("X ~ Normal(mean=m, sd=t)", {"data": "X = 1"}, "infinite"),
        ("X ~ Poisson(t)", {"data": "X = [0, 0]", "over": "t > 0"}, "not in the parameter space"),
        ("X ~ Exponential(scale=t)", {"data": "X > 4"}, "keeps rising"),
    ],
)
def test_no_maximum(ask, model, keys, words):
    answer = ask(model, "mle(t)", **keys)
    assert answer.status == "undefined"
    assert words in " ".join(answer.notes)


def test_impossible_data_are_refused(ask):
    with pytest.raises(InputError, match="impossible"):
        ask("X ~ Uniform(t, t + 1)", "mle(t)", data="X = [1, 2.5]")


def test_two_risks_are_compared():
    def notes(model, rules, **keys):
        return Problem(model=model, ask=[f"risk({rule})" for rule in rules], **keys).solve()[1].notes

    # The two risks are p(1 - p) and 1/16.
    (note,) = notes("X ~ Bernoulli(p)", ["mle(p)", "(2X + 1)/4"])
    assert "no higher for 1/2 - sqrt(3)/4 <= p <= sqrt(3)/4 + 1/2" in note
    (note,) = notes("X ~ Exponential(rate=t)", ["mle(t)", "9/sum(X)"], size=10)
    assert "dominates" in note
