"""Putting the kinks of a formula on the branches that the facts give them."""

from __future__ import annotations

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.failures import Undecided


def settled(expression: sp.Expr, facts: Facts, insist: bool = False) -> sp.Expr:
    """A kink that the facts leave open stays, or with `insist` raises Undecided."""
    if not expression.has(sp.Piecewise, sp.Max, sp.Min, sp.Abs) or getattr(expression, "bound_symbols", None):
        return expression
    decide = facts.holds if insist else facts.decide
    if isinstance(expression, sp.Piecewise):
        kept = []
        for value, condition in expression.args:
            if (outcome := decide(condition)) is not False:
                kept.append((settled(value, facts, insist), sp.true if outcome else condition))
            if outcome:
                break
        return sp.Piecewise(*kept) if kept else sp.nan
    arguments = [settled(argument, facts, insist) for argument in expression.args]
    if isinstance(expression, sp.Max | sp.Min | sp.Abs):
        first, second = (arguments[0], -arguments[0]) if len(arguments) == 1 else arguments[:2]
        try:
            winner = second if facts.at_most(first, second) != isinstance(expression, sp.Min) else first
        except Undecided:
            if insist:
                raise
        else:
            return settled(expression.func(winner, *arguments[2:]), facts, insist) if arguments[2:] else winner
    return expression.func(*arguments)
