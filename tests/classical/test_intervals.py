from itertools import product

import mpmath
import numpy as np
import pytest
import sympy as sp
from pytest import approx
from scipy import optimize, stats

from derive.core.errors import InputError

Z = stats.norm.ppf(0.975)
TAILS = np.array([0.025, 0.975])
FIRST, SECOND = [1.0, 2.0, 4.0], [0.0, 1.0, 3.0, 1.5]
TWO_SAMPLES = [f"X = {FIRST}", f"Y = {SECOND}"]


def wilson(k, n):
    return stats.binomtest(k, n).proportion_ci(method="wilson")


def clopper_pearson(k, n):
    return stats.binomtest(k, n).proportion_ci()


def wald(k, n):
    return k / n + np.array([-Z, Z]) * np.sqrt(k * (n - k) / n**3)


BINOMIAL = {"exact": clopper_pearson, "score": wilson, "wald": wald}


@pytest.mark.parametrize("method", BINOMIAL)
@pytest.mark.parametrize(("k", "n"), [(0, 10), (3, 10), (10, 10), (31_000, 100_000)])
def test_a_proportion(ends, method, k, n):
    found = ends(f"X ~ Binomial({n}, p)", f"confidence(p, 0.95, method={method})", data=f"X = {k}")
    assert found == approx(list(BINOMIAL[method](k, n)), abs=1e-10)


def test_the_score_interval_as_a_formula(ask):
    formulas = ask("X ~ Binomial(n, p)", "confidence(p, 0.95, method=score)", data="X = k").exact
    assert [float(end.subs({"k": 3, "n": 17})) for end in formulas] == approx(list(wilson(3, 17)))


@pytest.mark.parametrize(
    ("model", "quantity", "keys", "expected"),
    [
        (
            "X ~ Normal(mean=m, sd=s)",
            "m",
            {"data": f"X = {SECOND}"},
            stats.ttest_1samp(SECOND, 0).confidence_interval(),
        ),
        ("X ~ Normal(mean=m, sd=s)", "s^2", {"size": 50, "data": "var(X) = 10"}, 490 / stats.chi2.isf(TAILS, 49)),
        (
            "X ~ Normal(mean=t, sd=t)",
            "t",
            {"size": 100, "data": "mean(X) = 10"},
            [10 / (1 + Z / 10), 10 / (1 - Z / 10)],
        ),
        ("X ~ Normal(mean=m, sd=1)", "m^2", {"data": "X = 1"}, [0, (1 + Z) ** 2]),
        (
            "X ~ Normal(mean=a, sd=s); Y ~ Normal(mean=b, sd=s)",
            "a - b",
            {"data": TWO_SAMPLES},
            stats.ttest_ind(FIRST, SECOND).confidence_interval(),
        ),
        (
            "X ~ Normal(mean=a, sd=s); Y ~ Normal(mean=b, sd=u)",
            "s^2/u^2",
            {"data": TWO_SAMPLES},
            np.var(FIRST, ddof=1) / np.var(SECOND, ddof=1) / stats.f.isf(TAILS, 2, 3),
        ),
        ("X ~ Poisson(2t); Y ~ Poisson(3t)", "t", {"data": ["X = 3", "Y = 4"]}, stats.gamma.ppf(TAILS, [7, 8]) / 5),
        ("X ~ Poisson(t)", "t", {"data": "X = 30000"}, stats.gamma.ppf(TAILS, [30000, 30001])),
        ("X ~ Exponential(rate=t)", "1/t", {"data": f"X = {FIRST}"}, 7 / stats.gamma.isf(TAILS, 3)),
        (
            "X ~ Exponential(rate=a); Y ~ Exponential(rate=b)",
            "a/b",
            {"data": [f"X = {FIRST}", "Y = [3, 5]"]},
            stats.f.ppf(TAILS, 6, 4) * 4 / (7 / 3),
        ),
        ("X ~ Geometric(p)", "p", {"data": "X = [3, 1, 7]"}, stats.beta.ppf(TAILS, 3, [9, 8])),
        ("X ~ Uniform(0, t)", "t", {"data": f"X = {FIRST}"}, 4 / TAILS[::-1] ** (1 / 3)),
        ("X ~ DiscreteUniform(1, N)", "N", {"data": "X = [10, 22, 40]"}, [40, int(40 * 40 ** (1 / 3))]),
        ("X ~ Cauchy(m, 1)", "m", {"data": "X = 2"}, stats.cauchy.interval(0.95, 2)),
        ("X ~ density(t x^(t - 1), 0 < x < 1)", "t", {"data": "X = [1/2, 1/4]"}, stats.gamma.ppf(TAILS, 2) / np.log(8)),
        ("X ~ density(exp(t - x), x > t)", "t", {"data": "X = [2, 3]", "over": "t in R"}, 2 + np.log(TAILS) / 2),
    ],
)
def test_exact_intervals(ends, model, quantity, keys, expected):
    assert ends(model, f"confidence({quantity}, 0.95)", **keys) == approx(list(expected), rel=1e-10)


@pytest.mark.parametrize("engine", ["arb", "mpmath"])
def test_a_t_interval_to_many_digits(ask, engine):
    upper = ask(
        "X ~ Normal(mean=m, sd=s)", "confidence(m, 0.9)", data="X = [-2, -1, 0, 1, 2]", digits=40, engine=engine
    ).value[1]
    with mpmath.workdps(60):
        t = mpmath.findroot(lambda t: t * (t**2 + 6) / (t**2 + 4) ** 1.5 - mpmath.mpf("0.9"), 2)
        assert str(upper) == mpmath.nstr(t / mpmath.sqrt(2), 40, strip_zeros=False)


def test_the_score_interval_for_a_difference(ask):
    def statistic(gap):
        slope = lambda q: 60 / (q + gap) - 40 / (1 - q - gap) + 50 / q - 50 / (1 - q)  # noqa: E731
        q = optimize.brentq(slope, 0.2, 0.65, xtol=1e-15)
        return (0.1 - gap) ** 2 / (((q + gap) * (1 - q - gap) + q * (1 - q)) / 100) - Z**2

    model = "X ~ Binomial(100, a); Y ~ Binomial(100, b)"
    answer = ask(model, "confidence(a - b, 0.95, method=score)", data=["X = 60", "Y = 50"])
    assert list(map(float, answer.value)) == approx([optimize.brentq(statistic, 0.1, end) for end in (-0.1, 0.3)])
    assert answer.status == "certified"


def test_the_score_interval_profiles_the_mean_out(ends):
    found = ends(
        "X ~ Normal(mean=m, sd=s)", "confidence(s, 0.95, method=score)", size=50, data=["mean(X) = 35", "var(X) = 4"]
    )
    assert found == approx(np.sqrt(4 * 49 / 50 / (1 + np.array([Z, -Z]) * np.sqrt(2 / 50))))


def test_wald_intervals_use_the_whole_information(ends):
    values = [2.0, 3.0, 1.0, 8.0]
    shape, _, scale = stats.gamma.fit(values, floc=0)
    found = ends("X ~ Gamma(shape=a, rate=b)", "confidence(a/b, 0.95, method=wald)", data=f"X = {values}")
    assert found == approx(3.5 + np.array([-Z, Z]) * scale * np.sqrt(shape / 4))
    found = ends("X ~ Weibull(k, s)", "confidence(k, 0.95, method=wald)", data=f"X = {values}")
    assert (found[1] - found[0]) / (found[1] + found[0]) == approx(Z * np.sqrt(6 / 4) / np.pi)


def test_censored_data_use_the_observed_information(ends):
    found = ends("X ~ Exponential(rate=t)", "confidence(t, 0.95, method=wald)", data=["X = [1, 2.5]", "X > 4"])
    assert found == approx(2 / 7.5 * (1 + np.array([-Z, Z]) / np.sqrt(2)))


def test_a_condition_on_symbols_is_stated_in_numbers(ask):
    answer = ask("X ~ Exponential(scale=t)", "confidence(t, 0.95, method=score)", size="n", data="mean(X) = 2")
    assert float(answer.exact[1].subs("n", 16)) == approx(2 / (1 - Z / 4))
    assert answer.exact[1].subs("n", 3) == sp.oo


@pytest.mark.parametrize("method", BINOMIAL)
def test_coverage_of_a_proportion(ask, method):
    covering = [k for k in range(21) if (own := BINOMIAL[method](k, 20))[0] <= 0.15 <= own[1]]
    answer = ask("X ~ Bernoulli(p)", f"coverage(p, 0.95, method={method}, at=0.15)", size=20)
    assert float(answer) == approx(stats.binom.pmf(covering, 20, 0.15).sum())


def test_coverage_of_other_models(ask):
    counts = np.arange(60)
    expected = stats.poisson.pmf(counts, 5)[(counts - 5) ** 2 <= Z**2 * counts].sum()
    assert float(ask("X ~ Poisson(t)", "coverage(t, 0.95, method=wald, at=1)", size=5)) == approx(expected)
    normal = "X ~ Normal(mean=m, sd=s)"
    assert ask(normal, "coverage(m, 0.95)", size=5).exact == sp.Rational(19, 20)
    answer = ask(normal, "coverage(m, 0.95, method=wald, at=[0, 1])", size=5)
    assert float(answer) == approx(1 - 2 * stats.t.sf(Z * np.sqrt(4 / 5), 4))


def test_coverage_in_a_narrow_window_of_a_large_sample(ask):
    covering = [k for k in range(200) if (own := wald(k, 5000))[0] <= 0.01 <= own[1]]
    answer = ask("X ~ Bernoulli(p)", "coverage(p, 0.95, method=wald, at=0.01)", size=5000, engine="mpmath")
    assert float(answer) == approx(stats.binom.pmf(covering, 5000, 0.01).sum())


def test_coverage_of_a_difference(ask):
    expected = sum(
        stats.binom.pmf(x, 6, 0.3) * stats.binom.pmf(y, 7, 0.5)
        for x, y in product(range(7), range(8))
        if (x / 6 - y / 7 + 0.2) ** 2 <= Z**2 * (x * (6 - x) / 6**3 + y * (7 - y) / 7**3)
    )
    answer = ask("X ~ Binomial(6, p); Y ~ Binomial(7, q)", "coverage(p - q, 0.95, method=wald, at=[0.3, 0.5])")
    assert float(answer) == approx(expected)


@pytest.mark.parametrize(("method", "length"), [("score", 0.5), ("wald", 0.5), ("wald", 0.505), ("exact", 0.5)])
def test_the_size_for_a_proportion(ask, method, length):
    too_few = [n for n in range(1, 24) if any(np.ptp(BINOMIAL[method](k, n)) > length for k in range(n + 1))]
    assert float(ask("X ~ Bernoulli(p)", f"sample_size(p, 0.95, length={length}, method={method})")) == max(too_few) + 1


def test_the_size_for_a_normal_mean(ask):
    formula = ask("X ~ Normal(mean=m, sd=s)", "sample_size(m, 0.95, length=L)", over="m in R").exact
    assert formula.subs({"s": 3, "L": sp.S.Half}) == int(np.ceil((2 * Z * 3 / 0.5) ** 2))
    assert ask("X ~ Normal(mean=m, sd=s)", "sample_size(m, 0.95, length=1)").status == "undefined"


@pytest.mark.parametrize(
    ("model", "question", "cause"),
    [
        ("X ~ Binomial(9, p)", "confidence(p, 95)", "between 0 and 1"),
        ("X ~ Binomial(9, p)", "confidence(p, 0.9, method=walt)", "did you mean wald"),
        ("X ~ Binomial(9, p)", "confidence(X, 0.9)", "in the parameters"),
        ("X ~ Binomial(9, p)", "coverage(p, 0.9)", "at=V"),
        ("X ~ Binomial(9, p)", "coverage(p, 0.9, at=2)", "outside the parameter space"),
        ("X ~ Binomial(9, p)", "sample_size(p, 0.9, length=0)", "positive"),
        ("X ~ Uniform(0, t)", "confidence(t, 0.9, method=wald)", "support depends on t"),
        ("X ~ Binomial(9, p); Y ~ Binomial(9, q)", "confidence(p - q, 0.9)", "exact method does not apply"),
    ],
)
def test_refusals_name_the_cause(ask, model, question, cause):
    with pytest.raises(InputError, match=cause):
        ask(model, question)
