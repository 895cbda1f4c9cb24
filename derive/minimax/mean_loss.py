"""Losses whose Bayes action is a function of a weighted posterior mean.

That is so when the loss's slope in the action separates. In a suitable coordinate m of the action,

    dL/dm = weight(θ) * bend(m) * (m - target(θ)),

so the best m is the posterior mean of target(θ), weighted by weight(θ). Squared error, weighted or not and for any
function of θ, LINEX and entropy are all of this kind. The parts are found from the loss's formula.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from derive.core.errors import OutOfTime
from derive.core.timelimit import within
from derive.statement.losses import ACTION

MEAN = sp.Dummy("m", real=True)
_SECONDS = 5


@dataclass(frozen=True)
class MeanLoss:
    parameter: sp.Symbol
    formula: sp.Expr  # in the parameter and ACTION
    weight: sp.Expr
    target: sp.Expr
    bend: sp.Expr
    action: sp.Expr  # in MEAN
    floor: sp.Expr  # the least loss at each value of the parameter
    excess: sp.Expr  # over the floor, in the parameter and MEAN
    coordinate: sp.Expr  # MEAN as a formula in ACTION

    def slope(self, plain: sp.Expr, first: sp.Expr) -> sp.Expr:
        """In the action, where `plain` and `first` stand for weight and weight * target."""
        factor = _tidy(self.bend.xreplace({MEAN: self.coordinate}) * self.coordinate.diff(ACTION))
        return sp.Mul(factor, plain * self.coordinate - first, evaluate=factor == 1)

    @property
    def is_quadratic(self) -> bool:
        return not self.bend.has(MEAN)


def squared_error(parameter: sp.Symbol) -> MeanLoss:
    loss = as_mean_loss((ACTION - parameter) ** 2, parameter)
    assert loss
    return loss


@lru_cache(maxsize=64)
def as_mean_loss(formula: sp.Expr, parameter: sp.Symbol) -> MeanLoss | None:
    if any(kink.has(ACTION) for kink in formula.atoms(sp.Abs, sp.Piecewise, sp.Max, sp.Min, sp.sign, sp.floor)):
        return None
    try:
        return within(_SECONDS, lambda: _separate(formula, parameter))
    except OutOfTime:
        return None


def _separate(formula: sp.Expr, parameter: sp.Symbol) -> MeanLoss | None:
    products = _as_products(formula.diff(ACTION), parameter)
    if products is None or len(products) != 2:
        return None
    readings = [(v, -b / v, g / h, h) for (v, g), (b, h) in (products, products[::-1])]
    weight, target, mean, slope = min(
        readings, key=lambda r: (_tidy(r[2]).diff(ACTION).has(ACTION), r[0].has(parameter))
    )
    scale, target = _tidy(target).as_independent(parameter, as_Add=False)
    action = _inverse(coordinate := _tidy(mean / scale))
    if action is None:
        return None
    constant, weight = _tidy(weight).as_independent(parameter, as_Add=False)
    bend = _tidy(constant * scale * slope.xreplace({ACTION: action}) * action.diff(MEAN))
    at_action = formula.xreplace({ACTION: action})
    floor = _tidy(at_action.xreplace({MEAN: target}))
    return MeanLoss(parameter, formula, weight, target, bend, action, floor, at_action - floor, coordinate)


def _as_products(slope: sp.Expr, parameter: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """As a sum of (function of the parameter) * (function of the action), with as few terms as can be seen."""
    by_shape: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    outer, rest = slope.as_independent(ACTION, as_Add=False)
    for term in sp.Add.make_args(sp.expand(rest, force=True)):
        factor, shape = sp.factor_terms(term).as_independent(ACTION, as_Add=False)
        if shape.has(parameter):
            return None
        by_shape[shape] += factor * outer
    products: list[tuple[sp.Expr, sp.Expr]] = []
    for shape, factor in by_shape.items():
        for index, (known, shapes) in enumerate(products):
            if not (ratio := _tidy(factor / known)).has(parameter):
                products[index] = known, shapes + ratio * shape
                break
        else:
            products.append((factor, shape))
    return products


def _tidy(expression: sp.Expr) -> sp.Expr:
    if all(factor.as_base_exp()[0].is_Atom for factor in sp.Mul.make_args(expression)):
        return sp.powsimp(expression) if expression.has(sp.exp) else expression
    return sp.powsimp(sp.factor(sp.expand(expression, force=True)))


def _inverse(mean: sp.Expr) -> sp.Expr | None:
    """The action as a formula in MEAN, by undoing one operation at a time. Under a power, it is taken as positive."""
    action: sp.Expr = MEAN
    while mean != ACTION:
        fixed, rest = mean.as_independent(ACTION, as_Add=mean.is_Add)
        if mean.count(ACTION) != 1:
            return None
        if rest != mean:
            action, mean = action - fixed if mean.is_Add else action / fixed, rest
        elif isinstance(mean, sp.exp | sp.log):
            action, mean = mean.inverse()(action), mean.args[0]
        elif mean.is_Pow and mean.base.has(ACTION):
            action, mean = action ** (1 / mean.exp), mean.base
        elif mean.is_Pow:
            action, mean = sp.log(action) / sp.log(mean.base), mean.exp
        else:
            return None
    return action
