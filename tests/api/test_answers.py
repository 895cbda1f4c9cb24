import json
import pickle
import random
from fractions import Fraction

import mpmath
import pytest
import sympy as sp

from derive import InputError, Problem

COIN = {"model": "X ~ Binomial(10, p)", "prior": "p ~ Beta(2, 3)", "data": "X = 7"}
COUNTS = {"model": "X ~ Poisson(t)", "prior": "t ~ Gamma(2, rate=1)", "data": "X = 3"}
NORMAL_SCALE = {"model": "X ~ Normal(mean=m, sd=s)", "prior": ["m ~ jeffreys", "s ~ jeffreys"]}


def test_an_answer_has_a_formula_digits_and_json():
    answer = Problem(**COIN).ask("mean(p)", digits=5)
    assert (answer.exact, str(answer.value), float(answer), answer.status) == (
        sp.Rational(3, 5),
        "0.60000",
        0.6,
        "exact",
    )
    data = json.loads(answer.to_json())
    assert (data["schema"], data["exact"], data["value"], data["notes"]) == (1, "3/5", "0.60000", [])
    assert {step["verdict"] for step in data["steps"]} == {"assumed", "proved", "tested"}
    assert pickle.loads(pickle.dumps(answer)).text(steps=True) == answer.text(steps=True)


def test_symbols_in_an_answer_are_plain():
    answer = Problem(model="X ~ Binomial(n, p)", prior="p ~ Uniform(0, 1)", data="X = k").ask("estimate(p)")
    k, n = sp.symbols("k n")
    assert (answer.exact, answer.value) == ((k + 1) / (n + 2), None)


def test_the_status_says_how_the_digits_are_known():
    problem = Problem(**COUNTS)
    assert problem.ask("median(t)").status == "certified"
    assert problem.ask("median(t)", engine="mpmath").status == "estimated"
    assert problem.ask("median(t)", engine="mpmath").value.digits == problem.ask("median(t)").value.digits
    assert "root(" in problem.ask("median(t)").data()["definition"]


@pytest.mark.parametrize(
    ("keys", "law"),
    [
        (COIN | {"prior": "p ~ density(p - p^2, 0 < p < 1)"}, "p is Beta(9, 5)"),
        ({"model": "X ~ Beta(t, 1)", "prior": "t ~ jeffreys", "data": "X = 1/e"}, "t is Exponential(rate=1)"),
        ({"model": "X ~ Uniform(0, t)", "prior": "t ~ Pareto(3, 2)", "data": "X = [4, 1]"}, "t is Pareto(5, 4)"),
        ({"model": "X ~ Binomial(N, 1/2)", "prior": "N ~ Poisson(5)", "data": "X = 3"}, "N - 3 is Poisson(5/2)"),
        ({"model": "X ~ Rayleigh(s)", "prior": "s ~ jeffreys", "data": "X = [2, 4]"}, "s^2 is InverseGamma(2, 10)"),
        (NORMAL_SCALE | {"data": "X = [1, 3]"}, "marginal law of m is Cauchy(2, 1)"),
    ],
)
def test_a_posterior_is_named_from_its_kernel(keys, law):
    assert law in " ".join(Problem(**keys).ask("posterior").notes)


@pytest.mark.parametrize(
    ("model", "prior", "ask"),
    [
        ("X ~ Poisson(t)", "t ~ Gamma(2, rate=1)", "mean(t)"),
        ("X ~ Poisson(t)", "t ~ {1: 1/3, 2: 2/3}", "mean(t)"),
        ("X ~ Poisson(t)", "t ~ 1/2*{1: 1} + 1/2*Uniform(0, 5)", "mean(t)"),
        ("X ~ Normal(mean=t, sd=1)", "t ~ Cauchy(0, 1)", "mean(t)"),
        ("X ~ Normal(mean=m, sd=s)", ["m ~ Normal(mean=0, sd=s)", "s^2 ~ InverseGamma(2, 1)"], "variance(m)"),
    ],
)
def test_sequential_equals_batch(model, prior, ask):
    first = Problem(model=model, prior=prior, data="X = [1, 4]").ask("posterior")
    sequential = Problem(model=model, prior=first, data="X = 2").ask(ask)
    assert sequential.value.digits == Problem(model=model, prior=prior, data="X = [1, 4, 2]").ask(ask).value.digits


def test_many_values_give_the_exact_conjugate_answer():
    generator = random.Random(5)
    values = [Fraction(generator.randrange(1001, 9000), 1000) for _ in range(3000)]
    data = {"X": [float(value) for value in values]}
    normal = Problem(model="X ~ Normal(mean=t, sd=1)", prior="t ~ Normal(mean=0, sd=1)", data=data).ask("mean(t)")
    assert normal.exact == sp.Rational(sum(values) / 3001)
    pareto = Problem(model="X ~ Pareto(t, 1)", prior="t ~ Gamma(2, rate=1)", data=data).ask("mean(t)")
    with mpmath.workdps(40):
        logs = mpmath.fsum(mpmath.log(mpmath.mpf(value.numerator) / value.denominator) for value in values)
        assert abs(mpmath.mpf(pareto.value) * (1 + logs) / 3002 - 1) < 1e-29


@pytest.mark.parametrize(
    ("keys", "ask", "word"),
    [
        (COIN | {"prior": "p ~ density(1/(p(1 - p)), 0 < p < 1)", "data": "X = 0"}, "mean(p)", "improper"),
        (NORMAL_SCALE | {"data": "X = [1, 1, 1]"}, "median(m)", "improper"),
        (NORMAL_SCALE | {"data": "X = [1, 3]"}, "mean(m)", "infinite"),
        (COUNTS | {"prior": "t ~ jeffreys"}, "evidence", "improper"),
        (COUNTS, "bayes_factor(t = 1)", "point mass"),
        (COUNTS, "mean(log(t - 5))", "not a real number"),
        (COUNTS | {"loss": "linex(-3)"}, "estimate(t)", "infinite"),
        (COUNTS | {"loss": "delta*t"}, "estimate(t)", "no best value"),
        (COUNTS | {"actions": "(3, 4)"}, "estimate(t)", "not allowed"),
        ({"prior": "t ~ Cauchy(0, 1)"}, "mean(t)", "infinite"),
        ({"prior": "t ~ Normal(mean=5, sd=1)"}, "mean(1/t)", "infinite"),
        ({"model": "X ~ Exponential(rate=t)"}, "risk(1/X, at=1)", "infinite"),
    ],
)
def test_what_does_not_exist_is_undefined_with_its_cause(keys, ask, word):
    answer = Problem(**keys).ask(ask)
    assert (answer.status, answer.exact, answer.value) == ("undefined", None, None)
    assert word in " ".join(answer.notes)


@pytest.mark.parametrize(
    ("keys", "ask", "tie"),
    [
        ({"prior": "t ~ density(1, 0 < t < 1 or 2 < t < 3)"}, "median(t)", "between 1 and 2"),
        ({"prior": "t ~ {-1: 1/2, 1: 1/2}", "loss": "absolute"}, "estimate(t)", "between -1 and 1"),
        ({"prior": "t ~ Poisson(3)"}, "mode(t)", "2 or 3"),
        ({"model": "X ~ Cauchy(t, 1)", "prior": "t ~ jeffreys", "data": "X = [-5, 5]"}, "mode(t)", "or 2*sqrt(6)"),
    ],
)
def test_ties_are_reported(keys, ask, tie):
    (note,) = Problem(**keys).ask(ask).notes
    assert "not unique" in note
    assert tie in note


def test_a_case_that_cannot_occur_does_not_make_a_mean_infinite():
    priors = ["a ~ density(1/a, a > 0)", "b ~ density(1/b, b > 0)"]
    answer = Problem(model="X ~ Pareto(a, b)", prior=priors, data="X = [2, 3, 5, 7]").ask("mean(b)")
    rate = mpmath.log(210 / 16)  # the shape is Gamma(3, rate), and given it the scale's mean is 2 · 4a/(4a + 1)
    expected = mpmath.quad(lambda a: 8 * a / (4 * a + 1) * a**2 * mpmath.exp(-rate * a), [0, mpmath.inf]) * rate**3 / 2
    assert float(answer) == pytest.approx(float(expected))


@pytest.mark.parametrize("ask", ["mean(t - 1)", "median(t - 1)", "estimate(t - 1)"])
def test_symmetry_gives_an_exact_zero(ask):
    assert Problem(model="X ~ Normal(mean=t, sd=1)", prior="t ~ Cauchy(1, 1)", data="X = 1").ask(ask).exact == 0


def test_a_formula_that_needs_a_condition_says_so():
    answer = Problem(prior="t ~ InverseGamma(a, b)").ask("mean(t)")
    a, b = sp.symbols("a b")
    assert answer.exact == b / (a - 1)
    assert answer.notes[0].startswith("This needs a > 1")


def test_a_threshold_that_the_prover_cannot_read_is_still_followed():
    keys = {"model": "X ~ Exponential(scale=t)", "prior": "t ~ Exponential(rate=1)", "data": "X = x"}
    rule = Problem(**keys, loss="{0: t, 1: 2}").ask("estimate(t)").exact
    x = sp.Symbol("x")  # the posterior mean is √x K₁(2√x)/K₀(2√x): 1.23 at 1, and 3.24 at 9
    assert (rule.subs(x, 1), rule.subs(x, 9)) == (0, 1)


def test_let_reaches_an_ask_that_comes_later():
    assert Problem(prior="p ~ Uniform(0, 1)", let="c = 1/4").ask("P(p < c)").exact == sp.Rational(1, 4)


def test_actions_in_a_table_may_be_names():
    problem = Problem(**COIN, loss="{buy: 1 - p, wait: 1/2, sell: p}")
    assert problem.ask("estimate(p)").exact == sp.Symbol("buy")


@pytest.mark.parametrize(
    ("keys", "ask", "cause"),
    [
        (COIN, "meen(p)", "did you mean mean"),
        (COIN, "mean(q)", "involves no parameter"),
        (COIN, "quantile(p)", r"written quantile\(G, q\)"),
        (COIN, "hpd(p, 95)", "between 0 and 1"),
        (COIN, "risk(p)", "cannot depend on a parameter"),
        (COIN | {"data": "X = 11"}, "mean(p)", "impossible"),
        (COUNTS | {"data": "X = 2.5"}, "mean(t)", "not a whole number"),
        (COIN | {"prior": "p ~ {0: 1/2, 1: 1/2}"}, "mean(p)", "impossible"),
        (NORMAL_SCALE | {"size": 5, "data": ["sum(X) = 10", "sum(X^2) = 3"]}, "mean(m)", "impossible"),
        (
            {"model": "X ~ Logistic(t, 1)", "prior": "t ~ Cauchy(0, 1)", "size": 5, "data": "mean(X) = 3"},
            "mean(t)",
            "not sufficient",
        ),
        ({"model": "X ~ Poisson(t)", "data": "X = 1"}, "mean(t)", "needs a prior"),
    ],
)
def test_bad_questions_name_their_cause(keys, ask, cause):
    with pytest.raises(InputError, match=cause):
        Problem(**keys).ask(ask)
