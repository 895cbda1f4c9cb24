"""The minimax rule as one formula in the statistic, with the prior's digits written in."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.limits import DEFAULT_DIGITS
from derive.core.values import Value
from derive.minimax.game import Choice, Game, Optimum
from derive.minimax.mean_loss import MEAN
from derive.minimax.symbols import Letters, Pair, with_numbers
from derive.numerics import digits_of


def _number(value: Value) -> sp.Expr:
    return (
        value.exact
        if value.exact is not None
        else sp.Float(value._mpmath_(4 * len(value.digits), "n"), len(value.digits))
    )


def estimator_of(game: Game, optimum: Optimum | None) -> sp.Expr | None:
    if game.is_two_point_squared:
        pair = Pair.of(game, Letters(game))
        if optimum is None:
            return pair.estimator(pair.weight)
        # The smaller weight keeps its digits when the other rounds to 1.
        other = sp.Dummy()
        low, high = map(_number, optimum.weights)
        return pair.estimator(pair.weight, other).xreplace({pair.weight: high, other: low})
    if optimum is None or optimum.bracket:
        return None
    if optimum.rule is not None:
        return optimum.rule
    return _by_choices(game, optimum) if optimum.choices else _bayes_rule(game, optimum)


def stated_choices(game: Game, optimum: Optimum) -> list[Choice]:
    """The rule's rows in the statistic's own values, where the solver has numbered those of a table of masses."""
    support = game.experiment.reduction.law.support
    if not isinstance(support, Points):
        return list(optimum.choices)
    values = {
        str(row): digits_of(point, DEFAULT_DIGITS) if not point.is_Integer else Value.whole(int(point))
        for row, point in enumerate(support.values)
    }
    return [replace(own, lower=values[str(own.lower)], upper=values[str(own.upper)]) for own in optimum.choices]


def _by_choices(game: Game, optimum: Optimum) -> sp.Expr:
    template = game.experiment.template
    x = abs(template.variable) if template.is_folded else template.variable
    cases = []
    for upper, group in groupby(stated_choices(game, optimum), key=lambda choice: choice.upper):
        action = sum(choice.action * (_number(choice.chance) if choice.chance else 1) for choice in group)
        cases.append((action, True if upper is None else x <= _number(upper)))
    return sp.Piecewise(*cases)


def _bayes_rule(game: Game, optimum: Optimum) -> sp.Expr | None:
    loss, law, theta = game.mean_loss, game.experiment.reduction.law, game.parameter
    if loss is None:
        return None
    kernel = law.density.as_independent(theta, as_Add=False)[1]
    if isinstance(law.support, Interval) and theta in law.support.free_symbols:
        kernel = sp.Piecewise((kernel, sp.And(*law.support.bounds(law.variable))), (0, True))
    size = game.experiment.letters
    places = game.space.values if isinstance(game.space, Points) else list(map(_number, optimum.atoms))
    held = [
        (place, _number(weight)) for place, weight in zip(places, optimum.weights, strict=True) if weight.digits != "0"
    ]

    def moment(factor: sp.Expr) -> sp.Expr:
        return sp.Add(*(weight * with_numbers(factor * kernel, {**size, theta: place}) for place, weight in held))

    return loss.action.xreplace({MEAN: moment(loss.weight * loss.target) / moment(loss.weight)})
