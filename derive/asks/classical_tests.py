"""The ask `test`: the most powerful, the Bayes and the minimax test between two simple hypotheses."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.asks.classical import chosen_method
from derive.asks.inquiry import Finding, Inquiry
from derive.calculus.tidy import tidy
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Prose
from derive.classical.contests import RATIO, Contest, Hypothesis, contest_of
from derive.classical.critical_regions import Aim, Test, test_with_aim, test_with_threshold
from derive.classical.verdicts import (
    CHANCE,
    POWER,
    SIZE,
    THRESHOLD,
    note_decision,
    region_words,
    show_chances,
    show_ratio,
)
from derive.core.errors import InputError
from derive.distributions.measure import indicator
from derive.notation.labels import Label
from derive.notation.plain import membership
from derive.notation.syntax import Node
from derive.posterior.posterior import posterior_of
from derive.posterior.summaries import expectation
from derive.posterior.workings import Workings
from derive.statement.data import Event
from derive.statement.describing import listed

METHODS = ("neyman_pearson", "bayes", "minimax")
_OPTIONS = {"neyman_pearson": "alpha", "bayes": "costs", "minimax": "costs"}
Quantities = tuple[tuple[sp.Expr, sp.Expr], ...]


def test(inquiry: Inquiry) -> Finding:
    statement, workings = inquiry.statement, inquiry.workings
    if not statement.model or any(isinstance(datum, Event) for datum in statement.data):
        raise InputError("a test needs a model, and data that are values or statistics if there are any")
    method = chosen_method(inquiry, METHODS)
    for option in inquiry.options.keys() - {"method", _OPTIONS[method]}:
        raise inquiry.options[option].error(f"the {method} test takes {_OPTIONS[method]}, not {option}")
    hypotheses = [_simple(inquiry, node) for node in inquiry.arguments]
    contest = contest_of(statement, hypotheses, inquiry.facts)
    show_ratio(contest, inquiry.facts, workings)
    workings.derivation.section("The test")
    workings.proved &= contest.proved
    found, further = {"bayes": _bayes, "minimax": _minimax}.get(method, _most_powerful)(inquiry, contest, hypotheses)

    facts = inquiry.facts
    found = replace(found, chances=(tidy(found.chances[0], facts), tidy(found.chances[1], facts)))
    show_chances(contest, found, facts, workings)
    region, critical_values = region_words(contest, found, facts)
    workings.note("Both hypotheses are simple: each gives the data one law.")
    workings.note("Reject ", *_words(hypotheses[0]), " in favour of ", *_words(hypotheses[1]), " ", *region, ".")
    note_decision(contest, found, facts, workings)
    quantities = [(SIZE, found.chances[0]), *critical_values.items(), (THRESHOLD, found.threshold)]
    quantities += [(CHANCE, found.chance)] * (found.chance != 0)
    return Finding(POWER, found.chances[1], (*quantities, *further), {"region": region})


def _words(hypothesis: Hypothesis) -> Prose:
    return listed((sp.Eq(name, value, evaluate=False),) for name, value in hypothesis.items())


def _simple(inquiry: Inquiry, node: Node) -> Hypothesis:
    """A value for every parameter; the laws' requirements of those values join the facts."""
    statement, values = inquiry.statement, dict[sp.Symbol, sp.Expr]()
    parameters = statement.parameters
    condition = replace(inquiry, arguments=(node,)).event()
    for part in sp.And.make_args(condition):
        names = [name for name in parameters if part.has(name)]
        roots = sp.solve(part, names[0], check=False) if isinstance(part, sp.Eq) and len(names) == 1 else []
        roots = [root for root in roots if root.is_real is not False]
        allowed = [
            root for root in roots if inquiry.facts.decide(membership(root, statement.over[names[0]])) is not False
        ]
        if part is sp.false or (roots and not allowed):
            raise node.error(f"the hypothesis {node.text} is outside the parameter space")
        if len(allowed) != 1:
            raise node.error(f"the hypothesis {node.text} is composite: a test here needs two simple ones")
        if values.setdefault(names[0], allowed[0]) != allowed[0]:
            raise node.error(f"the hypothesis gives {names[0]} two values")
    if unset := [name.name for name in parameters if name not in values]:
        raise node.error(
            f"{node.text} is composite, as it leaves {', '.join(unset)} open: a simple hypothesis fixes every parameter"
        )
    laws = (variable.distribution.substitute(values) for variable in statement.model)
    required = [condition for law in laws for item in law.requirements for condition in item.conditions]
    interior = (own.strict for own in required if own.free_symbols and not own.free_symbols & inquiry.facts.integers)
    inquiry.facts = inquiry.facts.assuming(*interior)
    return {name: values[name] for name in parameters}


def _most_powerful(inquiry: Inquiry, contest: Contest, _: list[Hypothesis]) -> tuple[Test, Quantities]:
    if "alpha" not in inquiry.options:
        raise InputError("ask: the most powerful test needs its size, as in alpha=0.05")
    alpha = inquiry.level(inquiry.options["alpha"])
    reason = (
        "By the Neyman-Pearson lemma, the best test rejects above the threshold that makes its size ",
        alpha,
    )
    inquiry.workings.cite(RATIO, THRESHOLD, *reason, relation=Relation.GREATER)
    found = test_with_aim(contest, Aim((sp.S.One, sp.S.Zero), alpha), inquiry.facts)
    if found.threshold == 0:
        inquiry.workings.note("The power is 1 already, so the test need not use all of its size.")
        return replace(found, chances=(found.chances[0], sp.S.One)), ()
    return replace(found, chances=(alpha, found.chances[1])), ()


def _costs(inquiry: Inquiry, hypotheses: list[Hypothesis]) -> tuple[sp.Expr, sp.Expr]:
    """Of rejecting wrongly and of accepting wrongly: as given, or else from the problem's loss, or else 1 each."""
    statement, costs = inquiry.statement, (sp.S.One, sp.S.One)
    if (node := inquiry.options.get("costs")) is not None:
        costs = inquiry.reader.formulas(node)
    elif "loss" in statement.source and len(statement.parameters) == 1:
        (theta,) = statement.parameters
        losses = [
            [statement.loss.formula(theta, act[theta]).xreplace(true) for act in hypotheses] for true in hypotheses
        ]
        costs = (losses[0][1] - losses[0][0], losses[1][0] - losses[1][1])
    if len(costs) != 2 or any(
        cost is sp.nan or cost.is_infinite or inquiry.facts.decide(cost > 0) is False for cost in costs
    ):
        raise InputError(
            "ask: a test needs two positive costs, of rejecting wrongly and of accepting wrongly, as in costs=[1, 2]"
        )
    inquiry.facts = inquiry.facts.assuming(*(cost > 0 for cost in costs))
    return costs[0], costs[1]


def _minimax(inquiry: Inquiry, contest: Contest, hypotheses: list[Hypothesis]) -> tuple[Test, Quantities]:
    first, second = _costs(inquiry, hypotheses)
    claim = Claim(first * SIZE, Relation.EQUAL, second * (1 - POWER))
    reason = "A likelihood-ratio test is a Bayes test, so it is minimax if its two risks are equal"
    inquiry.workings.derivation.cite(claim, reason)
    found = test_with_aim(contest, Aim((first, second), second), inquiry.facts)
    return found, ((Label("minimax risk"), tidy(first * found.chances[0], inquiry.facts)),)


def _bayes(inquiry: Inquiry, contest: Contest, hypotheses: list[Hypothesis]) -> tuple[Test, Quantities]:
    statement, costs = inquiry.statement, _costs(inquiry, hypotheses)
    prior = posterior_of(replace(statement, data=()), inquiry.facts).belief if statement.priors else None
    events = (sp.And(*(sp.Eq(*pair) for pair in hypothesis.items())) for hypothesis in hypotheses)
    masses = [expectation(prior, indicator(event), Workings()) if prior else sp.S.Zero for event in events]
    if 0 in masses:
        raise InputError("the Bayes test needs a prior with mass on both hypotheses, as in t ~ {0: 3/4, 1: 1/4}")
    null, alternative = (cost * own / sum(masses) for cost, own in zip(costs, masses, strict=True))
    threshold = tidy(null / alternative, inquiry.facts)
    reason = "Rejecting has the smaller posterior loss where the ratio exceeds the prior odds times the ratio of costs"
    inquiry.workings.cite(RATIO, threshold, reason, relation=Relation.GREATER)
    found = test_with_threshold(contest, threshold, inquiry.facts, inquiry.workings)
    risk = tidy(null * found.chances[0] + alternative * (1 - found.chances[1]), inquiry.facts)
    return found, ((Label("Bayes risk"), risk),)
