"""Where one rule's risk is below another's, told when a problem asks for both."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from derive.asks import decisions
from derive.asks.inquiry import Finding, Inquiry
from derive.calculus.failures import DoesNotExist
from derive.classical.comparison import where_below
from derive.core.errors import DeriveError
from derive.core.timelimit import within
from derive.notation.syntax import Node, parse
from derive.posterior.workings import Workings

_SECONDS = 5.0


def risk(inquiry: Inquiry) -> Finding:
    """The comparison is an extra: where it cannot be made, the risk is given without it."""
    finding = decisions.risk(inquiry)
    if len(inquiry.statement.parameters) == 1 and not inquiry.options:
        for rival in _earlier_rules(inquiry):
            with suppress(DeriveError, DoesNotExist):
                within(_SECONDS, partial(_compare, inquiry, finding.value, rival))
    return finding


def _earlier_rules(inquiry: Inquiry) -> list[Node]:
    asks = (parse(text) for text in inquiry.statement.asks)
    rules = [ask.items[0] for ask in asks if ask.head == "risk" and len(ask.items) == 1]
    return rules[: [rule.text for rule in rules].index(inquiry.arguments[0].text)]


def _compare(inquiry: Inquiry, own: sp.Expr, rival: Node) -> None:
    (theta,), statement = inquiry.statement.parameters, inquiry.statement
    if _estimand(inquiry.arguments[0], theta) == _estimand(rival, theta):
        other = decisions.risk(replace(inquiry, arguments=(rival,), workings=Workings())).value
        words = where_below(own, other, theta, statement)
        inquiry.workings.note(f"Against {rival.text}, this rule's risk is ", *words, ".")


def _estimand(rule: Node, theta: sp.Symbol) -> str:
    calls = (part for part in rule.walk() if part.kind == "call" and part.head in decisions.RULES)
    return next((call.items[0].text.replace(" ", "") for call in calls), theta.name)
