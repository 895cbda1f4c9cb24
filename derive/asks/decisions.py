"""The asks about decisions: `estimate`, `risk` and `bayes_risk`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from derive.asks.inquiry import Finding, Inquiry
from derive.classical.estimation import maximum_likelihood
from derive.core.domains import Points
from derive.core.errors import InputError
from derive.decision.actions import BEST, bayes_action
from derive.decision.risk import bayes_risk as average_risk
from derive.decision.risk import risk as risk_at
from derive.decision.risk import risk_label
from derive.decision.rules import Procedure, bayes_estimate, rule_from, unseen_data
from derive.notation.labels import Label
from derive.notation.syntax import Node
from derive.posterior.likelihood import in_parameter_space
from derive.posterior.posterior import Improper, posterior_of
from derive.posterior.summaries import note_ties
from derive.statement.data import Observed, Summary
from derive.statement.describing import listed
from derive.statement.losses import ACTION

RULES: dict[str, Procedure] = {"estimate": bayes_estimate, "mle": maximum_likelihood}
"""What may be called inside `risk(...)` and `bayes_risk(...)`."""


def with_data(inquiry: Inquiry) -> None:
    """Where the problem has a model and no data, give it symbols for the data, so that the answer is a rule."""
    statement = inquiry.statement
    if statement.model and not statement.data:
        unseen = unseen_data(statement)
        inquiry.statement, inquiry.posteriors = unseen.statement, {}
        meanings = listed(((name, " is the value of ", meaning) for name, meaning in unseen.meanings.items()), ", and ")
        inquiry.workings.note("With no data this is the rule, in which ", *meanings, ".")


def estimate(inquiry: Inquiry) -> Finding:
    quantity = inquiry.quantity()
    with_data(inquiry)
    loss = inquiry.statement.loss
    # A loss may be about a further draw, as that of a stock is about the demand.
    (target, *_), belief = inquiry.belief_about(sp.Tuple(quantity, *loss.arguments, *dict(loss.rows).values()), "")
    found = bayes_action(belief, target, loss, inquiry.statement.actions, inquiry.workings)
    note_ties(found, "Bayes action", inquiry.workings)
    inquiry.workings.proved &= found.proved
    return Finding(BEST, found.value)


def _loss_of_rule(inquiry: Inquiry) -> sp.Expr:
    """The loss of the first argument, as a formula in the parameters and the model's variables."""
    statement, targets = inquiry.statement, []

    def derived(node: Node) -> sp.Expr:
        if len(node.items) != 1:
            raise node.error(f"this is written {node.head}(G)")
        targets.append(replace(inquiry, arguments=node.items).quantity())
        return rule_from(RULES[node.head], statement, targets[-1], inquiry.facts, inquiry.workings)

    node, reader = inquiry.arguments[0], inquiry.reader
    rule = (
        replace(reader, calls={**reader.calls, **dict.fromkeys(RULES, derived)})
        .formula(node)
        .xreplace(_data_names(inquiry))
    )
    if not statement.model:
        raise InputError("a risk needs a model")
    if not rule.free_symbols.isdisjoint(statement.parameters):
        raise node.error("a rule is a formula in the data, and cannot depend on a parameter")
    if "of" in inquiry.options:
        targets = [replace(inquiry, arguments=(inquiry.options["of"],)).quantity()]
    if not targets and len(statement.parameters) != 1 and statement.loss.name not in ("formula", "table"):
        example = statement.parameters[0] if statement.parameters else "t"
        raise node.error(f"say what the rule estimates, as in of={example}, or give the parameter under over")
    inquiry.workings.derivation.section("The risk")
    if targets and not rule.has(sp.nan):
        inquiry.workings.cite(ACTION, rule, "The rule is")
    return statement.loss.formula(targets[0] if targets else statement.parameters[0], rule)


def _data_names(inquiry: Inquiry) -> Mapping[sp.Symbol, sp.Expr]:
    """A rule may use the symbols that the data give to values, and x for the value of X."""
    statement = inquiry.statement
    names = {variable.distribution.variable: variable.symbol for variable in statement.model}
    names = {
        name: meaning
        for name, meaning in names.items()
        if not any(name in v.distribution.free_symbols for v in statement.model)
    }
    for datum in statement.data:
        if isinstance(datum, Summary) and datum.value.is_Symbol:
            names[datum.value] = datum.statistic
        elif isinstance(datum, Observed):
            for index, value in enumerate(datum.values, 1):
                if value.is_Symbol:
                    single = statement.draws_of(datum.variable) == 1
                    names[value] = (
                        datum.variable.symbol if single else sp.Symbol(f"{datum.variable.name}{index}", real=True)
                    )
    return names


def parameter_values(inquiry: Inquiry) -> dict[sp.Symbol, sp.Expr]:
    """The option `at`: a value, or a list with one for each parameter."""
    if "at" not in inquiry.options:
        return {}
    node, parameters = inquiry.options["at"], inquiry.statement.parameters
    values = inquiry.reader.formulas(node)
    if len(values) != len(parameters):
        raise node.error(f"at needs a value for each parameter, in the order ({', '.join(map(str, parameters))})")
    return dict(zip(parameters, values, strict=True))


def risk(inquiry: Inquiry) -> Finding:
    statement, at = inquiry.statement, parameter_values(inquiry)
    loss = _loss_of_rule(inquiry)
    label = risk_label(statement, at)
    spaces = [] if at else list(statement.over.values())
    if len(spaces) == 1 and isinstance(spaces[0], Points) and not spaces[0].free_symbols and loss.has(sp.Eq):
        # The loss singles out the parameter's own values, so the risk is a table and no formula.
        (theta,), points = statement.parameters, spaces[0].values
        risks = [risk_at(statement, loss, {theta: point}, inquiry.facts, inquiry.workings) for point in points]
        table = sp.Piecewise(*((own, sp.Eq(theta, point)) for own, point in zip(risks, points, strict=True)))
        listing = tuple((Label("R({})", point), own) for own, point in zip(risks, points, strict=True))
        return Finding(label, table, listing, is_tabulated=True)
    if not at:
        inquiry.facts = in_parameter_space(statement, inquiry.facts)
    return Finding(label, risk_at(statement, loss, at, inquiry.facts, inquiry.workings))


def bayes_risk(inquiry: Inquiry) -> Finding:
    loss = _loss_of_rule(inquiry)
    try:
        prior = posterior_of(replace(inquiry.statement, data=()), inquiry.facts).belief
    except Improper:
        raise Improper("The prior is improper, so there is no average of the risk over it.") from None
    inquiry.facts = prior.facts
    return Finding(Label("r"), average_risk(inquiry.statement, loss, prior, inquiry.workings))
