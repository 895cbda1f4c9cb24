import pytest
import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.notation.plain import symbol
from derive.statement.source import read_problem_file
from derive.statement.statement import Statement

t, s, p, b, n = map(symbol, "tspbn")
POISSON = {"model": "X ~ Poisson(t)", "prior": "t ~ Gamma(shape=2, rate=1)"}


def test_parameters_come_from_the_prior_then_over_then_the_model():
    model = "X ~ Normal(mean=t, variance=s^2)"
    assert Statement.read({"model": model, "prior": "t ~ jeffreys"}).parameters == (t,)
    assert Statement.read({"model": model, "over": "s > 1"}).over == {s: Interval(sp.S.One, lower_open=True)}
    assert Statement.read({"model": model}).over == {t: Interval(), s: Interval(sp.S.Zero, lower_open=True)}
    assert Statement.read({"model": "X ~ Binomial(n, p)"}).parameters == (p,)


def test_a_typed_density_has_its_own_space():
    statement = Statement.read({"model": "X ~ density(t + 2(1 - t)x, 0 < x < 1)"})
    assert statement.over == {t: Interval(sp.S.Zero, sp.Integer(2))}


def test_let_and_further_values():
    keys = {"model": "X ~ Normal(mean=0, sd=t)", "over": "t in {1, b}", "size": "n", "let": ["b = 2n", "n = 3"]}
    statement = Statement.read(keys)
    assert (statement.over[t], statement.size) == (Points((1, 6)), 3)
    assert statement.substitute({n: 5}).over[t] == Points((1, 10))


def test_pi_and_e_give_way_to_the_problems_own_use():
    assert Statement.read({"model": "X ~ Bernoulli(pi)", "prior": "pi ~ Beta(1, 1)"}).parameters == (symbol("pi"),)
    assert Statement.read({"prior": "t ~ Uniform(1, e)"}).over[t].upper == sp.E


def test_python_and_sympy_values_read_as_their_text_does():
    w, x = sp.symbols("w X")
    typed = Statement.read(
        {**POISSON, "data": ["X = [1, 2]", "X > 3"], "loss": "(delta - t)^2/t", "actions": "{1, 0.1}"}
    )
    given = Statement.read(
        {
            **POISSON,
            "data": [{"X": [1, 2]}, x > 3],
            "loss": (sp.Symbol("delta") - sp.Symbol("t")) ** 2 / sp.Symbol("t"),
            "actions": [1, 0.1],
        }
    )
    assert (given.data, given.loss, given.actions) == (typed.data, typed.loss, typed.actions)
    assert Statement.read({"likelihood": w**2, "prior": "w ~ Uniform(0, 1)"}).likelihood == symbol("w") ** 2


def test_one_flag_for_actions_may_be_an_interval():
    assert Statement.read({**POISSON, "actions": ["[0, 3]"]}).actions == Interval(sp.S.Zero, sp.Integer(3))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"modle": "X ~ Poisson(t)"}, "did you mean model"),
        ({"model": "X ~ Norml(mean=0, sd=t)"}, "did you mean Normal"),
        ({"model": "X ~ Normal(0, 4)"}, "sd=4 or variance=4"),
        ({"model": "X ~ Normal(mean=0)"}, "lacks its sd"),
        ({"model": "X ~ Normal(mean=0, sd=t)", "over": "t in {-1, 2}"}, "sd of Normal must be positive"),
        ({"model": "X ~ Binomial(2.5, p)"}, "whole number"),
        ({"model": "X ~ Poisson(t)", "prior": "t ~ Normal(mean=0, sd=1)"}, "rate of Poisson must be at least 0"),
        ({"model": "X ~ density(exp(-x/t), x > 0)", "over": "t in {1, 2}"}, "integrate to 1, but the total is 2"),
        ({"model": "X ~ Poisson(100 - t)", "prior": "t ~ Exponential(rate=1)"}, "at least 0"),
        ({"model": "X ~ Bernoulli(p)", "prior": "p ~ Uniform(0, 1.0001)"}, "between 0 and 1"),
        ({"model": "X ~ density(1/x, x > t)", "over": "t in {1, 2}"}, "infinite"),
        ({"model": "X ~ density(t + 2(1 - t)x, 0 < x < 1)", "over": "t in [0, 3]"}, "negative"),
        ({"prior": "p ~ density((p - 0.3)^2 - 1e-8, 0 < p < 1)"}, "negative"),
        ({"prior": "p ~ {0.2: 0.5, 0.7: 0.6}"}, "add up to 11/10"),
        ({"likelihood": "t - 1/2", "prior": "t ~ Uniform(0, 2)"}, "likelihood.*negative"),
        ({"model": "X ~ Poisson(t)", "prior": "u ~ Beta(1, 1)"}, "u does not occur in the model"),
        ({**POISSON, "data": "Y = 2"}, "names no variable"),
        ({**POISSON, "data": "X = 2", "size": 5}, "size is 5, but 1 draw"),
        ({**POISSON, "data": "mean(X) = 2"}, "needs the number of draws"),
        ({**POISSON, "size": "2.5"}, "positive whole number"),
        ({**POISSON, "size": "1e13"}, "limit"),
        ({**POISSON, "loss": "sqaured"}, "did you mean squared"),
        ({**POISSON, "loss": "pinball(2)"}, "between 0 and 1"),
        ({**POISSON, "let": "c = 2", "ask": "mean(t)"}, "c does not occur"),
        ({"model": "X ~ Poisson(t*9^b)", "let": "b = 9^9"}, "too large"),
        ({"model": "X ~ Bernoulli(p)", "let": "p = 2", "ask": "risk(X)"}, "outside the parameter"),
        ({"model": "X ~ Poisson(t*b)", "let": ["b = c", "c = b"]}, "in terms of itself"),
        ({"model": "X ~ Poisson(t*b)", "assume": "b > 1", "let": "b = 0.5"}, "false with the values of let"),
    ],
)
def test_bad_input_names_its_cause(keys, cause):
    with pytest.raises(InputError, match=cause) as raised:
        Statement.read(keys)
    assert "\n" not in str(raised.value)


def test_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "problem.toml"
    path.write_bytes('\ufeffmodel = "X ~ Poisson(θ)"\r\n[data]\r\nX = [0.0, 3]\r\n'.encode())
    (datum,) = Statement.read(read_problem_file(path)).data
    assert datum.values == (0, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('piror = "p ~ jeffreys"', "did you mean prior"), ("model = “X”", "typographic"), ("", "no keys")],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    path = tmp_path / "problem.toml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"problem.toml.*{cause}"):
        read_problem_file(path)
