"""The two-point derivation: what it proves, and that the judge would have caught an error in each step."""

from dataclasses import replace
from functools import cache

import mpmath
import pytest
import sympy as sp

import derive
from derive.checking.claims import Relation
from derive.checking.judge import check
from derive.rendering.printers import text_of


@cache
def steps(size="n"):
    problem = derive.Problem(
        model="X ~ Normal(mean=0, sd=theta)", over="theta in {a, b}", assume="0 < a < b", size=size
    )
    solution = problem.minimax()
    assert solution.weights is None
    return solution.steps


def judged(left):
    return [step for step in steps() if text_of(step.claim.left) == left and not step.taken]


KEY_STEPS = [
    "Lambda(t)",
    "rho(u) - rho(delta_p(t))",
    "R_a(p)",
    "R_b(p)",
    "h_p(t)",
    "B(p)",
    "d^2/dp^2 [p*(1 - p)/D_p(t)]",
    "B'(p)",
    "|d/dp [h_p(t)]|",
    "R_b(0)",
    "R_a(1)",
]


@pytest.mark.parametrize("size", ["1", "n"])
def test_every_step_is_proved_or_names_its_source(size):
    assert {step.verdict.outcome for step in steps(size)} == {"proved", "assumed"}
    reasons = " ".join(part for step in steps(size) for part in step.reason if isinstance(part, str))
    assert "intermediate value theorem" in reasons
    assert "Hodges–Lehmann" in reasons


def spoilt(claim):
    """With a wrong sign, and with a wrong power."""
    if claim.right == 0:
        opposite = Relation.GREATER if claim.relation is Relation.LESS else Relation.LESS
        return [replace(claim, relation=opposite)]
    power = claim.right**2 if claim.relation is Relation.EQUAL else claim.right**3
    return [replace(claim, right=-claim.right), replace(claim, right=power)]


@pytest.mark.parametrize("left", KEY_STEPS)
def test_a_wrong_sign_or_power_is_refuted(left):
    assert judged(left)
    for step in judged(left):
        assert step.verdict.outcome == "proved"
        for claim in spoilt(step.claim):
            verdict = check(claim, step.context, seconds=60)
            assert verdict.outcome == "refuted", text_of(claim.right)
            assert verdict.witness


@pytest.mark.parametrize(
    ("model", "shape", "rates"),
    [("Normal(mean=0, sd=theta)", 1.5, (1 / 2, 1 / 8)), ("Exponential(rate=theta)", 3, (1, 2))],
)
def test_the_cited_lerch_form_is_the_bayes_risk(model, shape, rates):
    solution = derive.Problem(model=f"X ~ {model}", over="theta in {1, 2}", size=3).minimax()
    (step,) = (step for step in solution.steps if step.claim.right.has(sp.lerchphi))
    known = {name: value for name, value in solution.steps[-1].context.definitions.items() if name.is_Symbol}
    formula = step.claim.right.subs(known).subs(known).subs(step.claim.left.args[0], sp.Rational(3, 10))

    def integrand(t):
        low, high = (rate**shape * t ** (shape - 1) * mpmath.exp(-rate * t) / mpmath.gamma(shape) for rate in rates)
        return 0.21 * low * high / (0.7 * low + 0.3 * high)

    assert complex(formula.evalf(15)).real == pytest.approx(float(mpmath.quad(integrand, [0, 5, 20, 200])), rel=1e-9)
