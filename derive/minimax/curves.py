"""Risks as plain floats, for plots and for the upper end of a bracket. Nothing here is certified."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.values import Value
from derive.minimax.discretisation import Setting
from derive.minimax.game import Choice, Game, Optimum
from derive.minimax.line import Line
from derive.numerics import ARB_ESTIMATES
from derive.numerics.arithmetic import Number
from derive.numerics.mesh import plan_mesh
from derive.numerics.rounding import as_ball
from derive.statement.losses import ACTION

_BITS, _PRECISION = 36, 128
_AT_ONCE = 10


def _exact(point: float | sp.Expr) -> sp.Expr:
    return point if isinstance(point, sp.Basic) else sp.Rational(point)


def _number(value: Value) -> sp.Expr:
    return sp.Rational(f"{value:.40e}") if value.exact is None else value.exact


def _bayes_risks(
    game: Game, atoms: Sequence[sp.Expr], weights: Sequence[Number], points: Sequence[sp.Expr]
) -> list[Number]:
    """Of the prior's Bayes rule, at its atoms and then at the points."""
    assert game.mean_loss
    prior = [*weights, *(0 * weights[0] for _ in points)]
    table = Setting(game.experiment, game.mean_loss).table(
        [*atoms, *points], prior, range(len(atoms)), _BITS, ARB_ESTIMATES
    )
    return table.rule(prior).risks()


def risk_curve(game: Game, optimum: Optimum, points: Sequence[float | sp.Expr]) -> list[float]:
    """The minimax rule's risk at given values of the parameter."""
    values = list(map(_exact, points))
    batches = [tuple(values[start : start + _AT_ONCE]) for start in range(0, len(values), _AT_ONCE)]
    with ARB_ESTIMATES.precision(_PRECISION + game.experiment.guard_bits):
        if optimum.choices:
            lines = (Line(game.experiment, batch, ARB_ESTIMATES, _BITS) for batch in batches)
            rows = ([_risks_of_choice(game, line, choice) for choice in optimum.choices] for line in lines)
            return [sum(column) for own in rows for column in zip(*own, strict=True)]
        if optimum.rule is not None:
            return [float(optimum.risk or 0)] * len(values)
        held = [index for index, weight in enumerate(optimum.weights) if weight.digits != "0"]
        atoms = [_number(optimum.atoms[index]) for index in held]
        weights = [as_ball(optimum.weights[index]._mpmath_(_PRECISION, "n")) for index in held]
        return [float(risk) for batch in batches for risk in _bayes_risks(game, atoms, weights, batch)[len(atoms) :]]


def _risks_of_choice(game: Game, line: Line, choice: Choice) -> list[float]:
    """What one row of a rule adds to the risk at each of the line's values."""
    whole = line.whole
    lower = whole.lower if choice.lower is None else _number(choice.lower)
    upper = whole.upper if choice.upper is None else _number(choice.upper)
    if not whole.integers and line.scope.compare(lower, upper) == 0:
        return [0.0] * len(line.values)
    densities = whole.integrands.expressions
    masses = plan_mesh(densities, line.variable, Interval(lower, upper, integers=whole.integers), line.scope).masses(
        densities
    )
    losses = (game.loss_formula.xreplace({game.parameter: value, ACTION: choice.action}) for value in line.values)
    return [float(sum(own)) * float(loss) * float(choice.chance or 1) for own, loss in zip(masses, losses, strict=True)]


def two_point_curves(game: Game, weights: Sequence[float]) -> tuple[list[float], list[float], list[float]]:
    """R_a, R_b and the Bayes risk, at each weight on the larger value, strictly between 0 and 1."""
    assert isinstance(game.space, Points)
    with ARB_ESTIMATES.precision(_PRECISION + game.experiment.guard_bits):
        priors = [[ARB_ESTIMATES.number(1) * (1 - weight), ARB_ESTIMATES.number(1) * weight] for weight in weights]
        risks = [list(map(float, _bayes_risks(game, game.space.values, prior, ()))) for prior in priors]
    bayes = [(1 - weight) * low + weight * high for weight, (low, high) in zip(weights, risks, strict=True)]
    return [low for low, _ in risks], [high for _, high in risks], bayes
