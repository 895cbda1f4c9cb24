"""The asks about classical estimates: `mle`, `confidence`, `coverage` and `sample_size`."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.asks.decisions import parameter_values, with_data
from derive.asks.inquiry import Finding, Inquiry
from derive.classical.confidence import METHODS, Request, confidence_set
from derive.classical.coverage import COVERAGE
from derive.classical.coverage import coverage as true_coverage
from derive.classical.estimation import fit
from derive.classical.estimation_steps import estimate_label
from derive.classical.sample_size import sample_size as least_size
from derive.core.errors import InputError
from derive.notation.labels import Label
from derive.notation.plain import membership, suggestion


def _of_parameters(inquiry: Inquiry) -> sp.Expr:
    quantity = inquiry.quantity()
    if quantity.has(*(variable.symbol for variable in inquiry.statement.model)):
        raise inquiry.arguments[0].error("expected a formula in the parameters, not in the model's variables")
    return quantity


def mle(inquiry: Inquiry) -> Finding:
    quantity = _of_parameters(inquiry)
    with_data(inquiry)
    found = fit(inquiry.statement, inquiry.facts, inquiry.workings)
    inquiry.facts = found.facts
    return Finding(estimate_label(quantity), found.estimate(quantity))


def chosen_method(inquiry: Inquiry, methods: Sequence[str]) -> str:
    """The first is the default."""
    node = inquiry.options.get("method")
    if node is not None and node.text.lower() not in methods:
        raise node.error(f"unknown method {node.text} ({suggestion(node.text, methods)})")
    return methods[0] if node is None else node.text.lower()


def _request(inquiry: Inquiry) -> Request:
    return Request(_of_parameters(inquiry), inquiry.level(inquiry.arguments[1]), chosen_method(inquiry, METHODS))


def confidence(inquiry: Inquiry) -> Finding:
    request = _request(inquiry)
    with_data(inquiry)
    found = confidence_set(request, inquiry.statement, inquiry.facts, inquiry.workings)
    inquiry.facts = found.critical.unnamed
    if len(found.spans) > 1:
        inquiry.workings.note(f"The set is a union of {len(found.spans)} intervals.")
    return Finding(request.quantity, found.ends, tuple(found.critical.values.items()))


def coverage(inquiry: Inquiry) -> Finding:
    request, at = _request(inquiry), parameter_values(inquiry)
    for name, value in at.items():
        if inquiry.facts.decide(membership(value, inquiry.statement.over[name])) is False:
            raise inquiry.options["at"].error(f"{name} = {value} is outside the parameter space")
    inquiry.workings.derivation.section("The coverage")
    return Finding(COVERAGE, true_coverage(request, inquiry.statement, at, inquiry.facts, inquiry.workings))


def sample_size(inquiry: Inquiry) -> Finding:
    request = _request(inquiry)
    if "length" not in inquiry.options:
        raise InputError("ask: sample_size needs the greatest length of the interval, as in length=0.1")
    length = inquiry.reader.formula(inquiry.options["length"])
    if length.is_infinite or length.has(*inquiry.statement.parameters) or inquiry.facts.decide(length > 0) is False:
        raise inquiry.options["length"].error("the length must be a positive number")
    inquiry.facts = inquiry.facts.assuming(length > 0)
    return Finding(
        Label("sample size"), least_size(request, length, inquiry.statement, inquiry.facts, inquiry.workings)
    )
