"""Finite sets and intervals. Each answer is held to its own optimality conditions, recomputed with NumPy and SciPy."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import derive

MEAN = "X ~ Normal(mean=theta, sd=1)"
LINE = np.arange(-45, 45, 0.02)


def solve(model, over, digits=25, engine="arb", **keys):
    return derive.Problem(model=model, over=f"theta in {over}", **keys).minimax(digits, engine)


def numbers(values):
    return np.array(list(map(float, values)))


def normal_mean(theta):
    return stats.norm.pdf(LINE, theta) * 0.02


def normal_scale(theta):
    return stats.norm.pdf(LINE, 0, theta) * 0.02


def poisson(theta):
    return stats.poisson.pmf(np.arange(80), theta)


def binomial(trials):
    return lambda theta: stats.binom.pmf(np.arange(trials + 1), trials, theta)


def assert_minimax(solution, masses, space, loss=lambda t, d: (d - t) ** 2, into=lambda t: t, back=lambda m: m):
    """The Bayes rule of the prior has the stated risk at each atom with weight, and no more anywhere."""
    atoms, weights, level = numbers(solution.atoms), numbers(solution.weights), float(solution.minimax_risk)
    joint = weights[:, None] * np.array(list(map(masses, atoms))) + 1e-300
    rule = back(into(atoms) @ joint / joint.sum(axis=0))
    assert weights.sum() == pytest.approx(1, abs=1e-14)
    assert [masses(atom) @ loss(atom, rule) for atom in atoms[weights > 0]] == pytest.approx(
        [level] * sum(weights > 0), rel=1e-11
    )
    assert max(masses(theta) @ loss(theta, rule) for theta in space) <= level * (1 + 1e-11)


@pytest.mark.parametrize(
    ("model", "masses", "values", "idle"),
    [
        ("X ~ Normal(mean=0, sd=theta)", normal_scale, [1, 1.5, 2], [1]),
        (MEAN, normal_mean, [-3, -1, 0, 0.5, 4], None),
        ("X ~ Poisson(theta)", poisson, list(range(9)), None),
        (MEAN, normal_mean, [k / 4 for k in range(14)], None),
    ],
)
def test_finite_sets(model, masses, values, idle):
    solution = solve(model, "{" + ", ".join(map(str, values)) + "}")
    assert solution.status == "certified"
    assert list(numbers(solution.atoms)) == values
    assert_minimax(solution, masses, values)
    assert all(str(solution.weights[index]) == "0" for index in idle or ())


def test_a_distant_value_gets_a_weight_far_below_any_float():
    near = solve("X ~ Normal(mean=0, sd=theta)", "{1, 1.5}", size=10_000)
    solution = solve("X ~ Normal(mean=0, sd=theta)", "{1, 1.5, 4}", size=10_000)
    assert solution.status == "certified"
    assert str(solution.minimax_risk) == str(near.minimax_risk)
    assert int(str(solution.weights[2]).split("e")[1]) < -4000


@pytest.mark.parametrize(("bound", "count"), [(1.056, 2), (1.058, 3), (2.003, 3), (2.005, 4), (4, 6)])
def test_bounded_normal_mean(bound, count):
    solution = solve(MEAN, f"[-{bound}, {bound}]")
    assert (len(solution.atoms), solution.status) == (count, "certified")
    assert_minimax(solution, normal_mean, np.linspace(-bound, bound, 301))
    assert (str(solution.atoms[count // 2]) == "0") == (count % 2 == 1)


@pytest.mark.parametrize(
    ("model", "masses", "lower", "upper"),
    [
        ("X ~ Normal(mean=0, sd=theta)", normal_scale, 0.5, 5),
        ("X ~ Poisson(theta)", poisson, 0, 6),
        ("X ~ Binomial(12, theta)", binomial(12), 0.25, 1),
        ("X ~ density(exp(-(x - theta)^2/2)/sqrt(2pi), -oo < x < oo)", normal_mean, 1, 4),
    ],
)
def test_other_intervals(model, masses, lower, upper):
    solution = solve(model, f"[{lower}, {upper}]")
    assert solution.status == "certified"
    assert_minimax(solution, masses, np.linspace(lower, upper, 301))


def test_entropy_and_linex_on_an_interval():
    entropy = solve("X ~ Poisson(theta)", "[1, 8]", loss="entropy")
    assert_minimax(
        entropy, poisson, np.linspace(1, 8, 99), lambda t, d: d / t - np.log(d / t) - 1, *[np.reciprocal] * 2
    )
    linex = solve(MEAN, "[-2, 2]", loss="linex(1)")
    maps = lambda t: np.exp(-t), lambda m: -np.log(m)
    assert_minimax(linex, normal_mean, np.linspace(-2, 2, 99), lambda t, d: np.expm1(d - t) - (d - t), *maps)
    assert entropy.status == linex.status == "certified"


def test_the_engines_agree_and_units_do_not_matter():
    certified, estimated = (solve(MEAN, "[-1.5, 1.5]", 20, engine) for engine in ("arb", "mpmath"))
    shifted = solve("X ~ Normal(mean=theta, sd=2e-6)", "[7, 7 + 3e-6]", 20, size=4)
    assert estimated.status == "estimated"
    assert shifted.status == "certified"
    assert (
        [str(w) for w in certified.weights] == [str(w) for w in estimated.weights] == [str(w) for w in shifted.weights]
    )


@pytest.mark.parametrize(
    ("trials", "over", "space"),
    [
        (9, "[0, 1]", np.linspace(0, 1, 50)),
        (6, "[0.05, 0.96]", np.linspace(0.05, 0.96, 50)),
        (3, "[0.13, 1]", np.linspace(0.13, 1, 50)),
        (2, "{0, 1/4, 1/2, 3/4, 1}", np.linspace(0, 1, 5)),
    ],
)
def test_a_wide_binomial_space_has_an_equalizer_and_many_priors(trials, over, space):
    solution = solve(f"X ~ Binomial({trials}, theta)", over)
    assert float(solution.minimax_risk) == pytest.approx(1 / (4 * (1 + math.sqrt(trials)) ** 2), rel=1e-14)
    assert "not unique" in solution.notes[0]
    assert space[0] <= min(numbers(solution.atoms))
    assert_minimax(solution, binomial(trials), space)


def test_an_open_bracket_prints_no_digits_of_the_risk():
    solution = solve(MEAN, "[-1, 1]", loss="absolute")
    lower, upper = map(float, solution.bracket)
    assert (solution.status, solution.minimax_risk, solution.weights) == ("bracketed", None, None)
    # Above the two-point game, and below the rule that clips the observation.
    clipped = max(normal_mean(theta) @ abs(np.clip(LINE, -1, 1) - theta) for theta in np.linspace(-1, 1, 41))
    assert 2 * stats.norm.cdf(-1) < lower < upper < clipped


def by_linear_programming(masses, losses):
    """The minimax risk over all randomised rules."""
    (values, outcomes), actions = masses.shape, losses.shape[1]
    risks = np.einsum("ix,ia->ixa", masses, losses).reshape(values, -1)
    whole = np.kron(np.eye(outcomes), np.ones(actions))
    return optimize.linprog(
        [0] * risks.shape[1] + [1],
        np.c_[risks, -np.ones(values)],
        np.zeros(values),
        np.c_[whole, np.zeros(outcomes)],
        np.ones(outcomes),
    ).fun


LOSSES = {"zero-one": lambda t, d: 1.0 * (t != d), "absolute": lambda t, d: abs(d - t)}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("model", "masses", "values"),
    [
        ("X ~ Poisson(theta)", poisson, [1, 3]),
        ("X ~ Poisson(theta)", poisson, [0, 2, 3, 7]),
        ("X ~ Binomial(5, theta)", binomial(5), [0.25, 0.75]),
        ("X ~ Binomial(6, theta)", binomial(6), [0.125, 0.5, 0.625]),
        ("X ~ Binomial(401, theta)", binomial(401), [0.46875, 0.53125]),
        ("X ~ DiscreteUniform(1, theta)", lambda t: stats.randint.pmf(np.arange(9), 1, t + 1), [2, 5, 7]),
    ],
)
def test_randomised_rules_for_counts(model, masses, values, loss):
    solution = solve(model, "{" + ", ".join(map(str, values)) + "}", loss=loss)
    table, points = np.array(list(map(masses, values))), np.array(values, dtype=float)
    level = by_linear_programming(table, LOSSES[loss](points[:, None], points))
    assert solution.status in ("exact", "certified")
    assert float(solution.minimax_risk) == pytest.approx(level, rel=1e-6)

    def paid(choice):
        counts = slice(int(str(choice.lower or 0)), choice.upper and int(str(choice.upper)) + 1)
        return table[:, counts].sum(axis=1) * LOSSES[loss](points, float(choice.action)) * float(choice.chance or 1)

    assert max(sum(map(paid, solution.choices))) == pytest.approx(level, rel=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("model", "law", "values"),
    [
        (MEAN, stats.norm, [-1, 1]),
        (MEAN, stats.norm, [0, 1, 3]),
        ("X ~ Normal(mean=theta, sd=theta)", lambda t: stats.norm(t, t), [1, 2]),
        ("X ~ Cauchy(theta, 1)", stats.cauchy, [0, 1]),
        ("X ~ Cauchy(theta, 1)", stats.cauchy, [0, 1, 5]),
        ("X ~ Uniform(0, theta)", lambda t: stats.uniform(0, t), [1, 2, 4]),
    ],
)
def test_thresholds_on_a_continuum(model, law, values, loss):
    solution = solve(model, "{" + ", ".join(map(str, values)) + "}", loss=loss)
    points, level = np.array(values, dtype=float), float(solution.minimax_risk)

    def paid(choice):
        ends = float(choice.lower or "-inf"), float(choice.upper or "inf")
        masses = np.array([np.diff(law(value).cdf(ends))[0] for value in values])
        return masses * LOSSES[loss](points, float(choice.action)) * float(choice.chance or 1)

    edges = np.r_[-np.inf, np.sinh(np.linspace(-7, 7, 20001)), np.inf]
    edges = np.unique(np.r_[edges, 0, points])
    joint = numbers(solution.weights)[:, None] * np.array([np.diff(law(value).cdf(edges)) for value in values])
    assert solution.status in ("exact", "certified")
    assert max(sum(map(paid, solution.choices))) == pytest.approx(level, rel=1e-11)
    assert (LOSSES[loss](points[:, None], points).T @ joint).min(axis=0).sum() == pytest.approx(level, rel=1e-5)
