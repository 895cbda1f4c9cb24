"""The shipped problem files, against answers worked out by hand."""

import pytest
import sympy as sp

from derive import Problem
from derive.cli.solve import EXAMPLES
from derive.notation.plain import parse_formula

NORMAL_MEAN = "(n lambda^2 xbar + sigma^2 mu0)/(n lambda^2 + sigma^2)"
NORMAL_VARIANCE = "sigma^2 lambda^2/(n lambda^2 + sigma^2)"
BY_HAND = {
    "example-8.3.1a": ["128/209 if p = 1/3 else 81/209", "1/3 if 81 gamma2 <= 128 gamma1 else 1/2"],
    "example-8.3.1b": ["512/1241 if p = 1/3 else 729/1241", "1/2"],
    "example-8.3.2a": ["(n + 1) binomial(n, k) p^k (1 - p)^(n - k)", "(k + 1)/(n + 2)"],
    "example-8.3.2b": [  # Beta(6, 6) lies below q when at least 6 of 11 uniform draws do
        "1 - 2*(" + " + ".join(f"binomial(11, {j})*{q}^{j}*(1 - {q})^{11 - j}" for j in range(6, 12)) + ")"
        for q in ("0.2366", "0.3124")
    ],
    "example-8.3.3a": [
        f"exp(-(mu - {NORMAL_MEAN})^2/(2*{NORMAL_VARIANCE}))/sqrt(2 pi*{NORMAL_VARIANCE})",
        NORMAL_MEAN,
        NORMAL_VARIANCE,
    ],
    "example-8.3.3b": ["sqrt(n/(2pi))/sigma*exp(-n(mu - xbar)^2/(2sigma^2))"],
    "example-8.3.4": ["1/(log(5/4)*(10.5 - theta))", "10.5 - 0.2/log(5/4)"],
    "example-reparametrised": ["1/y^2"],
    "exercise-6a": ["2/5 if p = 1/2 else 3/5"],
    "exercise-6b": ["4/13 if p = 1/2 else 9/13"],
    "exercise-6c": ["4/13 if p = 1/2 else 9/13"],
    "exercise-7": ["2/3"],
    "exercise-8": ["4"],
    "exercise-9a": ["3/5"],
    "exercise-9b": ["sqrt(1/2)"],
    "exercise-10": ["sqrt(2/3)"],
    "exercise-11": ["2/3"],
    "exercise-12b": ["(4 - 2x)/3", "(21theta^2 - 42theta + 22)/27"],
    "exercise-13b": ["3"],
    "exercise-14b": ["(2f1 + f2)/(3(f1 + f2))"],
    "exercise-15": ["(1 + x)/3"],
    "exercise-16": ["2/(k + 2)"],
}
POINTS = [
    {"p": "1/2", "n": 7, "k": 2, "gamma1": 1, "gamma2": 2, "x": "1/5", "y": "3/4", "theta": "3/10", "f1": 3, "f2": 5},
    {"p": "1/2", "n": 4, "k": 4, "gamma1": 2, "gamma2": 3, "x": "4/5", "y": "2/3", "theta": "19/10", "f1": 1, "f2": 2},
]
NORMAL = {"mu": "1/2", "mu0": -1, "xbar": "3/2", "sigma": 2, "lambda": 3}


@pytest.mark.parametrize("name", BY_HAND)
def test_closed_forms_and_steps(name):
    solution = Problem.load(EXAMPLES / f"{name}.toml").solve()
    for answer, text in zip(solution, BY_HAND[name], strict=True):
        for point in POINTS:
            got, wanted = (
                formula.subs({own: sp.Rational((point | NORMAL)[own.name]) for own in formula.free_symbols})
                for formula in (answer.exact, parse_formula(text))
            )
            assert abs(sp.N(got - wanted, 30)) < 1e-25
        assert len(str(answer.exact)) < 250
        assert {step.verdict.outcome for step in answer.steps} <= {"proved", "tested", "assumed"}


@pytest.mark.parametrize("name", ["exercise-8", "exercise-13b"])
def test_an_infinite_expected_loss_is_noted(name):
    (answer,) = Problem.load(EXAMPLES / f"{name}.toml").solve()
    assert "infinite expected loss" in " ".join(answer.notes)
