import math

import pytest
from scipy import integrate, stats

import derive
from derive.cli.main import main

pytest.importorskip("matplotlib")
SCALES = {"model": "X ~ Normal(mean=0, sd=theta)", "over": "theta in {1, 2}"}
COIN = {"model": "X ~ Binomial(20, p)", "prior": "p ~ Beta(2, 3)"}


def curves(axes):
    """The x and y of each line that has data of its own, as the guides to the axis do not."""
    return [line.get_xydata().T for line in axes.lines if line.get_transform() is axes.transData]


def test_two_risks_cross_at_the_marked_weight():
    risks, rule = derive.Problem(**SCALES).minimax(10).plot().axes
    (weights, at_low), (_, at_high), (_, bayes), ((best,), (risk,)) = curves(risks)

    def estimate(x, p):
        return 1 + 1 / (1 + (1 - p) / p * 2 * math.exp(-3 * x**2 / 8))

    def risk_at(scale, p):
        return integrate.quad(lambda x: (estimate(x, p) - scale) ** 2 * stats.norm.pdf(x, scale=scale), -20, 20)[0]

    assert (at_low[9], at_high[9]) == pytest.approx((risk_at(1, weights[9]), risk_at(2, weights[9])))
    assert (risk_at(1, best), risk_at(2, best), max(bayes)) == pytest.approx((risk, risk, risk))
    ((xs, ys),) = curves(rule)
    assert list(ys) == pytest.approx([estimate(x, best) for x in xs]) and xs[0] < -5 and xs[-1] > 5


def test_the_risk_touches_its_bound_at_the_atoms():
    problem = derive.Problem(model="X ~ Normal(mean=theta, sd=1)", over="theta in [-1, 1]")
    (thetas, risks), _, (atoms, heights) = curves(problem.minimax(10).plot().axes[0])

    def risk_at(theta):  # with equal weights on the ends, the rule is tanh
        return integrate.quad(lambda x: (math.tanh(x) - theta) ** 2 * stats.norm.pdf(x - theta), -12, 12)[0]

    assert list(risks[::30]) == pytest.approx(list(map(risk_at, thetas[::30])))
    assert list(atoms) == [-1, 1] and list(heights) == pytest.approx([risk_at(1)] * 2)


def test_prior_against_posterior():
    (xs, prior), (_, posterior) = curves(derive.Problem(**COIN, data="X = 15").ask("mean(p)").plot().axes[0])
    assert list(prior) == pytest.approx(list(stats.beta.pdf(xs, 2, 3)))
    assert list(posterior) == pytest.approx(list(stats.beta.pdf(xs, 17, 8)))


def test_a_narrow_posterior_far_from_zero_is_found():
    problem = derive.Problem(model="X ~ Normal(mean=t, sd=0.01)", prior="t ~ density(1, -oo < t < oo)", data="X = 5000")
    ((xs, ys),) = curves(problem.ask("posterior").plot().axes[0])
    assert 4999.9 < xs[0] < 4999.98 and 5000.02 < xs[-1] < 5000.1
    assert list(ys) == pytest.approx(list(stats.norm.pdf(xs, 5000, 0.01)))


def test_a_rule_and_its_risk_are_curves():
    rule, risk = derive.Problem(**COIN, ask=["estimate(p)", "risk(estimate(p))"]).solve().plot().axes
    ((counts, estimates),), ((chances, risks),) = curves(rule), curves(risk)
    assert list(counts) == list(range(21)) and list(estimates) == pytest.approx(list((counts + 2) / 25))
    assert list(risks) == pytest.approx(list((20 * chances * (1 - chances) + (2 - 5 * chances) ** 2) / 625))


def test_a_table_has_a_curve_for_each_other_value_and_a_gap_for_a_failure():
    problem = derive.Problem(model="X ~ Binomial(n, p)", prior="p ~ Uniform(0, 1)", data="X = k", ask="mean(p)")
    (axes,) = derive.table(problem, {"n": [2, 4], "k": [3, 1, 2]}).plot().axes
    (ks, of_two), (_, of_four) = curves(axes)
    assert list(ks) == [1, 2, 3] and [text.get_text() for text in axes.get_legend().texts] == ["$n$ = 2", "$n$ = 4"]
    assert [*of_two, *of_four] == pytest.approx([2 / 4, 3 / 4, math.nan, 2 / 6, 3 / 6, 4 / 6], nan_ok=True)


@pytest.mark.parametrize(("suffix", "start"), [(".pdf", b"%PDF"), (".svg", b"<?xml"), (".png", b"\x89PNG")])
def test_each_format_is_the_same_bytes_every_time(tmp_path, suffix, start):
    paths = [tmp_path / f"{name}{suffix}" for name in "ab"]
    for path in paths:
        assert main(["solve", "--prior", "t ~ Beta(2, 3)", "--ask", "mean(t)", "--plot", str(path)]) == 0
    assert paths[0].read_bytes().startswith(start) and paths[0].read_bytes() == paths[1].read_bytes()


def test_text_stays_text(tmp_path):
    from derive.plots.charts import Chart, Series
    from derive.plots.drawing import draw

    text = r"_from $1 to $\undefined"
    draw([Chart((text,), (text,), (text,), [Series((text,), [0, 1], [0, 1])])], tmp_path / "plot.svg")
    assert (tmp_path / "plot.svg").read_text().count("undefined -->") == 4


@pytest.mark.parametrize(
    "draw",
    [
        lambda: derive.Problem(**{**SCALES, "over": "theta in {1, b}"}).minimax().plot(),
        lambda: derive.Problem(prior="t ~ Uniform(0, b)").ask("posterior").plot(),
    ],
)
def test_a_free_symbol_is_named(draw):
    with pytest.raises(derive.InputError, match="b has no value"):
        draw()
