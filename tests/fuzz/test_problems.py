"""Seeded random problems, against SciPy, the other engine and a higher precision."""

from decimal import Decimal
from random import Random

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from derive import Problem

# Each model, with a shape s, beside SciPy's density of x at the positive parameter t.
MODELS = {
    "Normal(mean=t, sd={s})": lambda x, t, s: stats.norm.pdf(x, t, s),
    "Normal(mean={s}, variance=t)": lambda x, t, s: stats.norm.pdf(x, s, np.sqrt(t)),
    "Exponential(rate=t)": lambda x, t, s: stats.expon.pdf(x, scale=1 / t),
    "Gamma(shape={s}, scale=t)": lambda x, t, s: stats.gamma.pdf(x, s, scale=t),
    "Cauchy(t, {s})": lambda x, t, s: stats.cauchy.pdf(x, t, s),
    "Logistic(t, {s})": lambda x, t, s: stats.logistic.pdf(x, t, s),
    "Weibull({s}, t)": lambda x, t, s: stats.weibull_min.pdf(x, s, scale=t),
    "Rayleigh(t)": lambda x, t, s: stats.rayleigh.pdf(x, scale=t),
    "LogNormal(t, {s})": lambda x, t, s: stats.lognorm.pdf(x, s, scale=np.exp(t)),
}
PRIORS = {
    "Gamma(shape={a}, rate={b})": lambda a, b: stats.gamma(a, scale=1 / b),
    "LogNormal(0, 1/{a})": lambda a, b: stats.lognorm(1 / a),
    "Uniform({a}, {a} + {b})": lambda a, b: stats.uniform(a, b),
    "Weibull({a}, {b})": lambda a, b: stats.weibull_min(a, scale=b),
}


def decimal(random, low, high):
    return round(random.uniform(low, high), 1)


def quadrature(function, low, high):
    return integrate.quad(function, low, high, epsabs=0, epsrel=1e-11, limit=200)[0]


@pytest.mark.parametrize("seed", range(18))
def test_a_posterior_agrees_with_scipy(seed):
    random = Random(seed)
    model, prior = list(MODELS)[seed % len(MODELS)], random.choice(list(PRIORS))
    s, a, b = (decimal(random, 1.1, 3) for _ in range(3))
    data = [decimal(random, 0.3, 4) for _ in range(random.randint(1, 3))]
    problem = Problem(model="X ~ " + model.format(s=s), prior="t ~ " + prior.format(a=a, b=b), data={"X": data})
    law = PRIORS[prior](a, b)
    low, high = law.support()[0], min(law.support()[1], 200)

    def joint(t):
        return law.pdf(t) * MODELS[model](np.array(data), t, s).prod()

    evidence, cut = quadrature(joint, low, high), round(law.median(), 2)
    expected = {
        "mean(t)": quadrature(lambda t: t * joint(t), low, high) / evidence,
        f"P(t < {cut})": quadrature(joint, low, cut) / evidence,
    }
    for ask, value in expected.items():
        found = problem.ask(ask, 20).value
        assert float(found) == pytest.approx(value, rel=1e-8)
        assert str(found) == str(problem.ask(ask, 20, "mpmath").value)


@pytest.mark.parametrize("seed", range(18))
def test_two_points_agree_with_scipy_and_with_more_digits(seed):
    random = Random(seed)
    model = list(MODELS)[seed % len(MODELS)]
    s, a = decimal(random, 1.1, 3), decimal(random, 0.5, 2)
    b = round(a + decimal(random, 0.3, 2), 1)
    problem = Problem(model="X ~ " + model.format(s=s), over=f"t in {{{a}, {b}}}")

    def negated_bayes_risk(p):
        def integrand(x):
            first, second = (1 - p) * MODELS[model](x, a, s), p * MODELS[model](x, b, s)
            return first * second / (first + second) if first + second > 0 else 0

        return -((b - a) ** 2) * (quadrature(integrand, -np.inf, 0) + quadrature(integrand, 0, np.inf))

    best = optimize.minimize_scalar(negated_bayes_risk, bracket=(0.01, 0.5, 0.99), tol=1e-6)
    digits = random.randint(12, 30)
    found, finer = problem.minimax(digits), problem.minimax(digits + 15)
    assert found.status == "certified"
    assert float(found.minimax_risk) == pytest.approx(-best.fun, rel=1e-8)
    assert float(found.weights[1]) == pytest.approx(best.x, rel=1e-4)
    assert f"{Decimal(str(finer.minimax_risk)):.{digits - 1}e}" == f"{Decimal(str(found.minimax_risk)):.{digits - 1}e}"
    assert str(problem.minimax(digits, "mpmath").weights[1]) == str(found.weights[1])
