from fractions import Fraction

import mpmath
import pytest
from scipy import stats

import derive
from derive.api import answers


def test_a_column_is_a_list_of_values_in_grid_order():
    # By symmetry the weights are equal, and the risk is the posterior variance a(1 - a)(1 - 2a)^2.
    problem = derive.Problem(model="X ~ Bernoulli(theta)", over="theta in {a, 1 - a}")
    table = derive.table(problem, {"a": [0.2, "1/3"]}, digits=8)
    assert table["a"] == ["0.2", "1/3"] and len(table) == 2
    assert list(map(str, table["p*"])) == ["0.50000000"] * 2
    assert list(map(str, table["minimax_risk"])) == ["0.057600000", f"{2 / 81:.9f}"]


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
