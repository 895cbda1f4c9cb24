"""Risks as plain floats, for plots and for the upper end of a bracket. Nothing here is certified."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.calculus.totals import unevaluated
from derive.core.domains import Interval, Points
from derive.minimax.discretisation import Setting
from derive.minimax.game import Choice, Game, Optimum
from derive.numerics import ARB_ESTIMATES, evaluate
from derive.numerics.arithmetic import Number
from derive.numerics.rounding import as_ball
from derive.statement.losses import ACTION

_BITS, _PRECISION = 36, 128
_AT_ONCE = 10


def _exact(point: float | sp.Expr) -> sp.Expr:
    return point if isinstance(point, sp.Basic) else sp.Rational(point)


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
    with ARB_ESTIMATES.precision(_PRECISION + game.experiment.guard_bits):
        if optimum.choices:
            return [sum(_risk_of_choice(game, choice, value) for choice in optimum.choices) for value in values]
        if optimum.rule is not None:
            return [float(optimum.risk or 0)] * len(values)
        held = [
            (atom, weight) for atom, weight in zip(optimum.atoms, optimum.weights, strict=True) if weight.digits != "0"
        ]
        atoms = [
            sp.Rational(atom.digits[:60])
            if atom.exact is None and "e" not in atom.digits
            else atom.exact or sp.Rational(float(atom))
            for atom, _ in held
        ]
        weights = [as_ball(weight._mpmath_(_PRECISION, "n")) for _, weight in held]
        batches = (values[start : start + _AT_ONCE] for start in range(0, len(values), _AT_ONCE))
        return [float(risk) for batch in batches for risk in _bayes_risks(game, atoms, weights, batch)[len(atoms) :]]


def _risk_of_choice(game: Game, choice: Choice, value: sp.Expr) -> float:
    template, (lower, upper) = game.experiment.template, sp.symbols("lower upper", cls=sp.Dummy, real=True)
    constants = {**game.experiment.constants, game.parameter: value}
    (density,), support = template.on_fixed_support((game.parameter,))
    own = support.substitute(constants)
    start = own.lower if choice.lower is None else sp.Max(own.lower, sp.Rational(choice.lower.digits))
    stop = own.upper if choice.upper is None else sp.Min(own.upper, sp.Rational(choice.upper.digits))
    loss = game.loss_formula.xreplace({game.parameter: value, ACTION: choice.action})
    if stop < start or loss == 0:
        return 0.0
    span = Interval(start if start.is_infinite else lower, stop if stop.is_infinite else upper, integers=own.integers)
    mass = evaluate(
        unevaluated(density, template.variable, span), {**constants, lower: start, upper: stop}, _BITS, ARB_ESTIMATES
    )
    return float(mass) * float(loss) * float(choice.chance or 1)


def two_point_curves(game: Game, weights: Sequence[float]) -> tuple[list[float], list[float], list[float]]:
    """R_a, R_b and the Bayes risk, at each weight on the larger value, strictly between 0 and 1."""
    assert isinstance(game.space, Points)
    with ARB_ESTIMATES.precision(_PRECISION + game.experiment.guard_bits):
        priors = [[ARB_ESTIMATES.number(1) * (1 - weight), ARB_ESTIMATES.number(1) * weight] for weight in weights]
        risks = [list(map(float, _bayes_risks(game, game.space.values, prior, ()))) for prior in priors]
    bayes = [(1 - weight) * low + weight * high for weight, (low, high) in zip(weights, risks, strict=True)]
    return [low for low, _ in risks], [high for _, high in risks], bayes
