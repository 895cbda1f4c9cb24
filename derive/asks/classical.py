"""The asks about classical estimates: `mle`, `confidence`, `coverage` and `sample_size`."""

from __future__ import annotations

import sympy as sp

from derive.asks.decisions import with_data
from derive.asks.inquiry import Finding, Inquiry
from derive.classical.estimation import maximum_likelihood
from derive.classical.estimation_steps import estimate_label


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
