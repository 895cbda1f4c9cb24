"""The asks about classical estimates: `mle`, `confidence`, `coverage` and `sample_size`."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.asks.decisions import with_data
from derive.asks.inquiry import Finding, Inquiry
from derive.classical.confidence import METHODS, Request, confidence_set
from derive.classical.estimation import maximum_likelihood
from derive.classical.estimation_steps import estimate_label
from derive.notation.plain import suggestion


def _of_parameters(inquiry: Inquiry) -> sp.Expr:
    quantity = inquiry.quantity()
    if quantity.has(*(variable.symbol for variable in inquiry.statement.model)):
        raise inquiry.arguments[0].error("expected a formula in the parameters, not in the model's variables")
    return quantity


def mle(inquiry: Inquiry) -> Finding:
    quantity = _of_parameters(inquiry)
    with_data(inquiry)
    value = maximum_likelihood(inquiry.statement, quantity, inquiry.facts, inquiry.workings)
    return Finding(estimate_label(quantity), value)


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
    if len(found.spans) > 1:
        inquiry.workings.note(f"The set is a union of {len(found.spans)} intervals.")
    return Finding(request.quantity, found.ends, tuple(found.critical.values.items()))
