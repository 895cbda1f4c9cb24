"""Two-point problems, against the Lerch closed form, plain quadrature and hand calculations."""

import random
from fractions import Fraction
from itertools import pairwise

import mpmath
import pytest
import sympy as sp
from scipy import integrate, optimize, stats

import derive
from derive.minimax.finite import FiniteSolver
from derive.minimax.game import game_of
from derive.numerics import ARB
from derive.numerics.rounding import as_ball

SCALES = "X ~ Normal(mean=0, sd=theta)"


def solve(model, values, size=1, digits=30, engine="arb", **keys):
    return derive.Problem(model=model, over=f"theta in {{{values}}}", size=size, **keys).minimax(digits, engine)


def lerch_solution(ratio, size, digits):
    """For scales 1 and `ratio`, through Arb's Lerch transcendent: no quadrature of ours is involved."""
    import flint

    with flint.ctx.workdps(2 * digits + 40):
        b = flint.arb(ratio.numerator) / ratio.denominator
        shape, alpha = flint.arb(size) / 2, b * b / (b * b - 1)

        def risk_and_slope(p):
            z = flint.acb(-(1 - p) / p * b**size)
            phi, lower = (z.lerch_phi(s, alpha).real for s in (shape, shape - 1))
            scale = (b - 1) ** 2 * alpha**shape
            return scale * (1 - p) * phi, -scale * (phi + (lower - alpha * phi) / p)

        points = [flint.arb("0.55"), flint.arb("0.65")]
        slopes = [risk_and_slope(p)[1].mid() for p in points]
        while abs(points[-1] - points[-2]) > flint.arb(10) ** -(digits + 10):
            points.append((points[-1] - slopes[-1] * (points[-1] - points[-2]) / (slopes[-1] - slopes[-2])).mid())
            slopes.append(risk_and_slope(points[-1])[1].mid())
        return [x.mid().str(digits + 8, radius=False) for x in (points[-1], risk_and_slope(points[-1])[0])]


def rounds_to(value, truth, digits):
    with mpmath.workdps(digits + 20):
        return mpmath.nstr(mpmath.mpf(value), digits) == mpmath.nstr(mpmath.mpf(truth), digits)


@pytest.mark.parametrize("engine", ["arb", "mpmath"])
@pytest.mark.parametrize(("ratio", "size"), [(2, 1), (2, 2), (3, 7), (Fraction(3, 2), 4)])
def test_gaussian_scales_match_the_lerch_form(ratio, size, engine):
    weight, risk = lerch_solution(Fraction(ratio), size, 50)
    solution = solve(SCALES, f"1, {ratio}", size, 50, engine)
    assert solution.status == ("certified" if engine == "arb" else "estimated")
    assert rounds_to(solution.weights[1], weight, 50)
    assert rounds_to(solution.minimax_risk, risk, 50)


@pytest.mark.parametrize("seed", range(6))
def test_enclosures_at_random_precision_hold_the_oracle(seed):
    chance = random.Random(seed)
    ratio, size, bits = Fraction(chance.randint(130, 400), 100), chance.randint(1, 6), chance.randint(8, 120)
    game = game_of(derive.Problem(model=SCALES, over=f"theta in {{1, {ratio}}}", size=size).statement)
    _, weight, risk = FiniteSolver(game.experiment, game.mean_loss, game.space.values)(bits, ARB)
    with mpmath.workdps(70), ARB.precision(300):
        for ball, truth in zip((weight, risk), lerch_solution(ratio, size, 60), strict=True):
            assert ball.contains(as_ball(mpmath.mpf(truth)))
            assert ball.rel_accuracy_bits() >= bits - 4


@pytest.mark.parametrize("seed", range(6))
def test_units_do_not_matter(seed):
    chance = random.Random(seed)
    ratio, size, power = 1 + Fraction(10) ** chance.randint(-6, 6), 10 ** chance.randint(0, 6), chance.randint(-12, 12)
    plain, scaled = solve(SCALES, f"1, {ratio}", size), solve(SCALES, f"1e{power}, {ratio}*1e{power}", size)
    assert plain.status == scaled.status == "certified"
    assert list(map(str, plain.weights)) == list(map(str, scaled.weights))
    with mpmath.workdps(50):
        assert rounds_to(scaled.minimax_risk, mpmath.mpf(plain.minimax_risk) * mpmath.mpf(10) ** (2 * power), 30)


def test_a_large_sample_approaches_its_limit():
    """Laplace's method gives p* -> 1 - s, where s is the exponent at which the Chernoff bound is tightest."""
    with mpmath.workdps(30):
        tilt = (mpmath.mpf(3) / 4 / mpmath.log(4) - mpmath.mpf(1) / 4) / (mpmath.mpf(3) / 4)
    solution = solve(SCALES, "1, 2", 10**6)
    assert abs(float(solution.weights[1]) - (1 - tilt)) < 1e-6
    assert mpmath.mpf(solution.minimax_risk) < mpmath.mpf("1e-50000")


def by_scipy(laws, values, loss, action):
    start, stop = min(law.support()[0] for law in laws), max(law.support()[1] for law in laws)
    discrete = hasattr(laws[0], "pmf")

    def risks(p):
        def terms(x):
            a, b = (law.pmf(x) if discrete else law.pdf(x) for law in laws)
            if not (a > 0 and b > 0):
                return [0, 0]
            chosen = action(p * b / ((1 - p) * a + p * b))
            return [a * loss(values[0], chosen), b * loss(values[1], chosen)]

        if discrete:
            return [sum(terms(k)[i] for k in range(int(start), int(min(stop, 150)) + 1)) for i in (0, 1)]
        inner = {law.ppf(level) for law in laws for level in (0, 0.02, 0.5, 0.98, 1)}
        edges = sorted({start, stop, *inner})
        return [sum(integrate.quad(lambda x, i=i: terms(x)[i], *span)[0] for span in pairwise(edges)) for i in (0, 1)]

    return risks


FAMILIES = {
    "Normal(mean=theta, sd=theta)": lambda t: stats.norm(t, t),
    "Exponential(rate=theta)": lambda t: stats.expon(scale=1 / t),
    "Gamma(shape=theta, rate=2)": lambda t: stats.gamma(t, scale=1 / 2),
    "InverseGamma(3, theta)": lambda t: stats.invgamma(3, scale=t),
    "Beta(theta, 1/2)": lambda t: stats.beta(t, 0.5),
    "Uniform(theta, 2theta + 3)": lambda t: stats.uniform(t, t + 3),
    "Cauchy(theta, theta)": lambda t: stats.cauchy(t, t),
    "Laplace(theta, theta)": lambda t: stats.laplace(t, t),
    "Logistic(1, theta)": lambda t: stats.logistic(1, t),
    "StudentT(theta, 0, 1)": stats.t,
    "ChiSquared(theta)": stats.chi2,
    "Pareto(2, theta)": lambda t: stats.pareto(2, scale=t),
    "Weibull(theta, 1)": stats.weibull_min,
    "Rayleigh(theta)": lambda t: stats.rayleigh(scale=t),
    "LogNormal(0, theta/2)": lambda t: stats.lognorm(t / 2),
    "Bernoulli(theta/5)": lambda t: stats.bernoulli(t / 5),
    "Binomial(3theta, 1/2)": lambda t: stats.binom(3 * t, 0.5),
    "Poisson(2theta)": lambda t: stats.poisson(2 * t),
    "Geometric(1/theta)": lambda t: stats.geom(1 / t),
    "NegativeBinomial(theta, 1/2)": lambda t: stats.nbinom(t, 0.5),
    "DiscreteUniform(theta, 3theta)": lambda t: stats.randint(t, 3 * t + 1),
}


@pytest.mark.parametrize("law", FAMILIES)
def test_every_family_is_certified_and_has_equal_risks(law):
    solution = solve(f"X ~ {law}", "1, 3")
    risks = by_scipy([FAMILIES[law](t) for t in (1, 3)], (1, 3), lambda t, d: (d - t) ** 2, lambda q: 1 + 2 * q)
    assert solution.status == "certified"
    assert risks(float(solution.weights[1])) == pytest.approx([float(solution.minimax_risk)] * 2, rel=1e-6)
    assert not {step.verdict.outcome for step in solution.steps} & {"refuted", "unreadable"}


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("entropy", lambda t, d: d / t - mpmath.log(d / t) - 1),
        ("linex(-3/2)", lambda t, d: mpmath.exp(1.5 * (t - d)) + 1.5 * (d - t) - 1),
        ("(delta/theta - 1)^2", lambda t, d: (d / t - 1) ** 2),
        ("(delta - theta)^2/delta", lambda t, d: (d - t) ** 2 / d),
    ],
)
def test_other_smooth_losses(name, loss):
    def action(q):
        def expected(d):
            return float((1 - q) * loss(1, d) + q * loss(3, d))

        return optimize.minimize_scalar(expected, bounds=(0.9, 3.1), options={"xatol": 1e-9}).x

    solution = solve("X ~ Poisson(theta)", "1, 3", loss=name)
    risks = by_scipy([stats.poisson(1), stats.poisson(3)], (1, 3), loss, action)(float(solution.weights[1]))
    assert solution.status == "certified"
    assert list(map(float, risks)) == pytest.approx([float(solution.minimax_risk)] * 2, rel=1e-6)


def test_a_moving_support_in_closed_form():
    solution = solve("X ~ Uniform(0, theta)", "1, 2", 3)
    weight = 1 / (1 + sp.sqrt(sp.Rational(1, 8)))
    assert rounds_to(solution.weights[1], sp.N(weight, 50), 30)
    assert rounds_to(solution.minimax_risk, sp.N((1 - weight) ** 2, 50), 30)
    assert solution.estimator.subs(next(iter(solution.estimator.free_symbols)), 1.5) == 2


def test_a_rounding_tie_is_settled_exactly_or_reported():
    solution = solve("X ~ Bernoulli(theta)", "1/4, 3/4", digits=4)
    assert (str(solution.minimax_risk), solution.status) == ("0.04688", "exact")  # 3/64, half to even
    with pytest.raises(derive.Unfinished, match="tie"):
        solve("X ~ density(theta + 2(1 - theta)x, 0 < x < 1)", "0, 2", digits=1, loss="3/8*(delta - theta)^2")


@pytest.mark.parametrize(
    ("model", "values", "word"), [("X ~ Uniform(theta, theta + 1)", "0, 2", "disjoint"), (SCALES, "2", "one point")]
)
def test_certainty_has_no_risk(model, values, word):
    solution = solve(model, values)
    assert str(solution.minimax_risk) == "0"
    assert word in solution.notes[0]


def test_the_estimator_is_the_posterior_mean():
    solution = solve(SCALES, "1, 2")
    p, (low, high) = float(solution.weights[1]), (stats.norm(0, scale).pdf(0.7) for scale in (1, 2))
    expected = 1 + p * high / ((1 - p) * low + p * high)
    assert float(solution.estimator.subs("x", 0.7)) == pytest.approx(expected, rel=1e-12)
