"""Whether a problem is its own mirror image, which is the exact argument that puts a middle atom at the centre."""

from __future__ import annotations

import sympy as sp

from derive.checking.claims import Claim, Context, Outcome, Relation
from derive.checking.judge import check
from derive.core.domains import Interval
from derive.minimax.discretisation import Setting
from derive.statement.losses import ACTION

_SECONDS = 1.0


def is_symmetric(setting: Setting, space: Interval) -> bool:
    experiment, loss = setting.experiment, setting.loss.formula
    template, theta, x = experiment.template, experiment.parameter, experiment.template.variable
    mirrored = space.lower + space.upper - theta

    def same(left: sp.Expr, right: sp.Expr) -> bool:
        if left == right or sp.expand(left - right) == 0:
            return True
        return check(Claim(left, Relation.EQUAL, right), Context(), _SECONDS).outcome is Outcome.PROVED

    actions = (space.lower + space.upper - ACTION, -ACTION, ACTION)
    if not any(same(loss, loss.xreplace({theta: mirrored, ACTION: action})) for action in actions):
        return False
    support = template.support
    centres = [support.lower + support.upper] if support.lower.is_finite and support.upper.is_finite else []
    if support.lower.is_infinite and support.upper.is_infinite:
        arguments = experiment.reduction.law.arguments.values()
        centres = [
            sp.S.Zero,
            *(sp.expand(own + own.xreplace({theta: mirrored})) for own in arguments if own.has(theta)),
        ]
    images = [x, *(centre - x for centre in centres if not centre.has(theta))]
    density = experiment.reduction.law.density
    return any(same(density, density.xreplace({theta: mirrored, x: image})) for image in images)
