from fractions import Fraction

import mpmath
import pytest
from scipy import stats

import derive
from derive.api import answers


def two_scale_weight_and_risk(b, n):
    """For the scales 1 and b: the Bayes risk is a Lerch transcendent, and p* is where it is largest."""
    b, order = mpmath.mpf(b), mpmath.mpf(n) / 2
    shift = b**2 / (b**2 - 1)

    def bayes_risk(p):
        return (b - 1) ** 2 * (1 - p) * shift**order * mpmath.lerchphi(-(1 - p) / p * b**n, order, shift).real

    weight = mpmath.findroot(lambda p: mpmath.diff(bayes_risk, p, h=mpmath.mpf("1e-9")), (0.52, 0.58), tol=1e-24)
    return weight, bayes_risk(weight)


def test_minimax_cells_agree_with_the_closed_form(scales):
    table = derive.table(derive.Problem.load(scales), {"b": ["1.5"], "n": [2, 4]}, digits=20)
    assert table["n"] == ["2", "4"]
    with mpmath.workdps(25):
        for n, weight, risk in zip((2, 4), table["p*"], table["minimax_risk"], strict=True):
            expected = two_scale_weight_and_risk("1.5", n)
            assert abs(mpmath.mpf(weight) - expected[0]) < 1e-14 and abs(mpmath.mpf(risk) - expected[1]) < 1e-20
            assert weight.status == "certified"


def test_a_varied_symbol_wins_over_let():
    problem = derive.Problem(prior="t ~ Uniform(0, c)", let=["c = 2d", "d = 7"], ask="mean(t)")
    assert list(map(float, derive.table(problem, {"d": [1, 3]})["mean(t)"])) == [1, 3]


def test_an_ask_is_derived_once(coin, monkeypatch):
    monkeypatch.setattr(answers, "answer_all", None)
    table = derive.table(derive.Problem.load(coin), {"n": [7], "k": "1:6"})
    assert [Fraction(row["answers"][0]["exact"]) for row in table] == [Fraction(k + 1, 9) for k in range(1, 7)]


def test_the_ends_of_a_set_are_columns(coin):
    table = derive.table(derive.Problem.load(coin, ask="interval(p, 0.9)"), {"n": [6], "k": [0, 2]}, digits=15)
    for end, level in (("lower", 0.05), ("upper", 0.95)):
        expected = [stats.beta.ppf(level, k + 1, 7 - k) for k in (0, 2)]
        assert list(map(float, table[f"interval(p, 0.9) {end}"])) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("keys", "vary", "expected"),
    [
        ({"prior": "t ~ Pareto(a, 1)", "ask": "mean(t)"}, "a = 1/2, 1, 2", ["undefined", "undefined", 2]),
        ({"prior": "t ~ Uniform(1, 2)", "ask": "mean(t^c)"}, "c = -1, 1", [mpmath.log(2), 1.5]),
        ({"prior": "N ~ Poisson(1)", "ask": "density(N, at=j)"}, "j = 1/2, 2", [0, mpmath.exp(-1) / 2]),
        ({"prior": "N ~ mass(2^(-N), N >= m)", "ask": "mode(N)"}, "m = 1/2, 3", [1, 3]),
        ({"model": "X ~ Bernoulli(p)", "ask": "risk(X, at=v)"}, "v = 1/2, 4", [0.25, "failed"]),
        ({"model": "X ~ Bernoulli(p)", "ask": "risk(X)"}, "p = 1/2, 1, 4", [0.25, 0, "failed"]),
        (
            {
                "model": "X ~ Geometric(p)",
                "prior": "p ~ Uniform(0, 1)",
                "size": 2,
                "data": "sum(X) = s",
                "ask": "mode(p)",
            },
            "s = 5/2, 4",
            ["failed", 0.5],
        ),
    ],
)
def test_a_formula_is_not_used_where_it_does_not_hold(keys, vary, expected):
    results = [row["answers"][0] for row in derive.table(derive.Problem(**keys), vary)]
    found = [result["status"] if result["value"] is None else float(result["value"]) for result in results]
    assert found == [own if isinstance(own, str) else pytest.approx(float(own)) for own in expected]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vary", "b = 2", "--vary", "n = 1", "--vary", "c = 1"], "no symbol c"),
        (["--vary", "b = 2", "--vary", "n = 1", "--vary", "sd = 1"], "no symbol sd"),
        (["--vary", "b = 2", "--vary", "n = 1", "--vary", "theta = 1"], "is the parameter"),
        (["--vary", "b = 2"], "n has no value"),
        (["--vary", "b = 2", "--vary", "n = 1", "--prior", "theta ~ Uniform(1, 2)"], "finds the prior itself"),
        (["--vary", "b = 2", "--vary", "n = 1", "--ask", "average(theta)"], "unknown ask"),
        (["--vary", "b = 2", "--vary", "n = 1", "--column", "height"], "no column height"),
        (["--vary", "b = 2", "--vary", "n = 1", "--pivot", "m"], "not varied"),
        (["--vary", "b = 2", "--vary", "n = 1", "--pivot", "n", "--format", "csv"], "one row for each cell"),
        (["--vary", "b = 2", "--vary", "n = 1", "--workers", "0"], "workers must be"),
        (["--vary", "b = 2", "--vary", "n = 1", "--timeout", "nan"], "timeout must be"),
        (["--vary", "b = 2", "--vary", "n = 1", "--plot", "plot.gif"], "format of plot.gif"),
    ],
)
def test_bad_input_gets_one_line(run, scales, arguments, cause):
    status, output, errors = run(scales, *arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1) and cause in errors
