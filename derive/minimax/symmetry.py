"""Whether a problem is its own mirror image: the exact argument that puts a middle atom or boundary at the centre."""

from __future__ import annotations

import sympy as sp

from derive.checking.claims import Claim, Context, Outcome, Relation
from derive.checking.judge import check
from derive.minimax.experiment import Experiment
from derive.statement.losses import ACTION

_SECONDS = 1.0


def _same(left: sp.Expr, right: sp.Expr) -> bool:
    if left == right or sp.expand(left - right) == 0:
        return True
    return check(Claim(left, Relation.EQUAL, right), Context(), _SECONDS).outcome is Outcome.PROVED


def mirror_of(experiment: Experiment, total: sp.Expr) -> sp.Expr | None:
    """The map of the statistic that turns its law at θ into its law at total - θ, if a reflection does."""
    law, theta = experiment.reduction.law, experiment.parameter
    x, support, mirrored = law.variable, experiment.template.support, {theta: total - theta}
    reflected = support.substitute(mirrored)
    if support.lower.is_infinite and support.upper.is_infinite:
        centres = [sp.S.Zero, *(own + own.xreplace(mirrored) for own in law.arguments.values() if own.has(theta))]
    else:
        centres = [support.lower + reflected.upper] * (
            sp.expand(support.upper - support.lower - reflected.upper + reflected.lower) == 0
        )
    images = [
        centre - x for centre in map(sp.expand, centres) if centre.is_finite is not False and not centre.has(theta)
    ]

    def is_image(image: sp.Expr) -> bool:
        return any(_same(own, own.xreplace({**mirrored, x: image})) for own in (law.log_density, law.density))

    candidates = images + [x] * (reflected == support)
    return next((image for image in candidates if is_image(image)), None)


def is_mirrored(loss: sp.Expr, parameter: sp.Symbol, total: sp.Expr) -> bool:
    actions = (total - ACTION, -ACTION, ACTION)
    return any(_same(loss, loss.xreplace({parameter: total - parameter, ACTION: action})) for action in actions)
