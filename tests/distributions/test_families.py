import math

import pytest
import sympy as sp
from scipy import stats

from derive.calculus.approximate import approximate
from derive.calculus.facts import Facts
from derive.checking.steps import Derivation
from derive.core.errors import InputError
from derive.distributions.families import FAMILIES
from derive.distributions.measure import expect
from derive.distributions.sufficiency import reduce_sample
from derive.notation.plain import Reader, parse_formula, symbol
from derive.notation.syntax import parse
from derive.statement.laws import read_variable

a, n = symbol("a"), symbol("n")

ORACLES = {
    "Normal(mean=1, variance=4)": stats.norm(1, 2),
    "Normal(mean=1, precision=4)": stats.norm(1, 0.5),
    "Exponential(scale=2)": stats.expon(scale=2),
    "Gamma(shape=2.5, rate=2)": stats.gamma(2.5, scale=0.5),
    "InverseGamma(3, 2)": stats.invgamma(3, scale=2),
    "Beta(2, 1/2)": stats.beta(2, 0.5),
    "Uniform(-1, 3)": stats.uniform(-1, 4),
    "Cauchy(1, 2)": stats.cauchy(1, 2),
    "Laplace(1, 2)": stats.laplace(1, 2),
    "Logistic(1, 2)": stats.logistic(1, 2),
    "StudentT(5, 1, 2)": stats.t(5, 1, 2),
    "ChiSquared(3)": stats.chi2(3),
    "Pareto(3, 2)": stats.pareto(3, scale=2),
    "Weibull(1.5, 2)": stats.weibull_min(1.5, scale=2),
    "Rayleigh(2)": stats.rayleigh(scale=2),
    "LogNormal(1, 1/2)": stats.lognorm(0.5, scale=math.e),
    "Bernoulli(0.3)": stats.bernoulli(0.3),
    "Binomial(40, 0.3)": stats.binom(40, 0.3),
    "Poisson(2.5)": stats.poisson(2.5),
    "Geometric(0.3)": stats.geom(0.3),
    "NegativeBinomial(2.5, 0.3)": stats.nbinom(2.5, 0.3),
    "DiscreteUniform(-2, 50)": stats.randint(-2, 51),
}


def law_of(text):
    return read_variable(parse(f"X ~ {text}"), Reader()).distribution


def log_density_at(law, point):
    return float(approximate(law.log_density, {law.variable: sp.Rational(str(point))}))


def test_every_family_has_an_oracle():
    assert {text.partition("(")[0] for text in ORACLES} == set(FAMILIES)


@pytest.mark.parametrize(("text", "oracle"), ORACLES.items(), ids=list(ORACLES))
def test_density_support_and_mean_match_scipy(text, oracle):
    law = law_of(text)
    point = round(float(oracle.ppf(0.8)), 3)
    expected = oracle.logpmf(point) if law.discrete else oracle.logpdf(point)
    assert log_density_at(law, point) == pytest.approx(expected)
    assert float(law.density_at(sp.Rational(str(point)))) == pytest.approx(math.exp(expected))
    assert (float(law.support.lower), float(law.support.upper)) == oracle.support()
    if math.isfinite(oracle.mean()):
        assert float(approximate(expect(law.variable, [law], Facts()))) == pytest.approx(oracle.mean())


@pytest.mark.parametrize(
    ("text", "term", "oracle"),
    [
        ("Normal(mean=3, sd=a)", "(x - 3)^2", stats.chi2(5, scale=0.25)),
        ("Normal(mean=2a + 1, sd=2)", "x", stats.norm(10, 20**0.5)),
        ("Exponential(rate=a)", "x", stats.gamma(5, scale=2)),
        ("Laplace(1, a)", "|x - 1|", stats.gamma(5, scale=0.5)),
        ("InverseGamma(3, a)", "1/x", stats.gamma(15, scale=2)),
        ("Beta(1, a)", "-log(1 - x)", stats.gamma(5, scale=2)),
        ("Pareto(a, 2)", "log(x) - log(2)", stats.gamma(5, scale=2)),
        ("Weibull(3, a)", "x^3", stats.gamma(5, scale=0.125)),
        ("LogNormal(1, a)", "(log(x) - 1)^2", stats.chi2(5, scale=0.25)),
        ("density(a/(1 + x)^(a + 1), x > 0)", "log(x + 1)", stats.gamma(5, scale=2)),
        ("Binomial(3, a^2)", "x", stats.binom(15, 0.25)),
        ("{0: 1 - a, 1: a}", "x", stats.binom(5, 0.5)),
        ("Poisson(2a)", "x", stats.poisson(5)),
        ("Geometric(a)", "x - 1", stats.nbinom(5, 0.5)),
        ("Uniform(0, a)", "x", stats.beta(5, 1, scale=0.5)),
        ("Uniform(-a, a)", "|x|", stats.beta(5, 1, scale=0.5)),
        ("Pareto(3, a)", "x", stats.pareto(15, scale=0.5)),
        ("density(exp(a - x), x > a)", "x", stats.expon(0.5, 0.2)),
    ],
)
def test_a_sample_reduces_to_a_statistic_with_the_right_law(text, term, oracle):
    reduction = reduce_sample(law_of(text), n, a)
    assert reduction.term == parse_formula(term)
    law = reduction.substitute({n: sp.Integer(5), a: sp.S.Half}).law
    point = round(float(oracle.ppf(0.7)), 3)
    assert log_density_at(law, point) == pytest.approx(oracle.logpmf(point) if law.discrete else oracle.logpdf(point))
    derivation = Derivation()
    derivation.suppose(a > 0, n > 0)
    reduction.add_steps(derivation)
    assert derivation.steps[0].verdict.outcome == "proved"


def test_the_largest_of_several_counts():
    law = reduce_sample(law_of("DiscreteUniform(1, a)"), sp.Integer(3), a).law.substitute({a: sp.Integer(6)})
    assert law.density_at(sp.Integer(4)) == sp.Rational(4**3 - 3**3, 6**3)


def test_a_huge_sample_forms_no_huge_number():
    law = reduce_sample(law_of("Normal(mean=0, sd=a)"), sp.Integer(10**12), a).law.substitute({a: sp.S.One})
    assert log_density_at(law, 10**12) == pytest.approx(-math.log(4e12 * math.pi) / 2)  # the central limit


@pytest.mark.parametrize("text", ["Cauchy(a, 1)", "Normal(mean=a, sd=a)", "Gamma(a, rate=1)", "Uniform(a, a + 1)"])
def test_models_without_a_tractable_statistic_are_refused(text):
    with pytest.raises(InputError, match="no one-dimensional sufficient statistic"):
        reduce_sample(law_of(text), n, a)
