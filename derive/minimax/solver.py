"""Choosing the method for a game, and turning its numbers into digits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.errors import InputError, Unfinished
from derive.core.values import Status, Value, weakest
from derive.minimax.discretisation import Setting
from derive.minimax.finite import FiniteSolver
from derive.minimax.game import Game, Optimum
from derive.minimax.mean_loss import MEAN, squared_error
from derive.numerics import Unsettled, digits_of, digits_of_all
from derive.numerics.arithmetic import ARB, arithmetics_of
from derive.numerics.rounding import settle
from derive.numerics.scope import to_sympy
from derive.statement.losses import ACTION

Progress = Callable[[str], None]

_ONE_POINT = "The space has one point, so the parameter is known and the data are not needed."
_DISJOINT = (
    "The supports are disjoint, so the data reveal the parameter, and the rule takes the best action for it. "
    "Any prior is least favorable; this is one."
)
_CLOSURE = "The interval is taken with its ends; by continuity that changes neither the minimax risk nor the rule."
_UNPROVED = "The optimality conditions hold to working precision, but could not be proved by enclosures."
_GRID_STEPS, _PROBES_PER_STEP, _BRACKET_DIGITS = 16, 4, 6


def solve_game(game: Game, digits: int, engine: str, progress: Progress) -> Optimum:
    _require_room_to_act(game)
    if isinstance(game.space, Interval):
        optimum = _on_interval(game, game.space, digits, engine, progress)
        notes = (_CLOSURE,) * (game.space.lower_open or game.space.upper_open)
    else:
        optimum, notes = _on_points(game, game.space.values, digits, engine), ()
    notes += (_UNPROVED,) * (optimum.status is Status.ESTIMATED and engine != "mpmath")
    return replace(optimum, notes=optimum.notes + notes)


def _require_room_to_act(game: Game) -> None:
    """Bayes actions lie between the best actions for known values, so a range that holds those restricts nothing."""
    if not isinstance(actions := game.actions, Interval):
        return
    space, loss = game.space, game.mean_loss
    for value in space.values if isinstance(space, Points) else (space.lower, space.upper):
        best = loss.action.xreplace({MEAN: loss.target}).xreplace({game.parameter: value}) if loss else value
        if actions.integers or sp.false in actions.bounds(best):
            raise InputError(f"actions: minimax needs a finite set, or an interval that holds the best action {best}")


def _on_points(game: Game, values: tuple[sp.Expr, ...], digits: int, engine: str) -> Optimum:
    loss, atoms = game.mean_loss, tuple(digits_of_all(values, digits, engine))
    if loss is None:
        return _among_few_actions(game, values, digits, engine)
    if len(values) > 2 and (found := _equalizer(game, digits, engine)):
        return found
    solver = FiniteSolver(game.experiment.for_totals(), loss, values)
    try:
        *weights, risk = settle(solver, digits, engine)
    except Unsettled:
        if (exact := _exactly(game, values, settle(solver, digits + 25, engine)[:-1])) is None:
            raise
        *weights, risk = digits_of_all(exact, digits)
    notes = (_ONE_POINT,) if len(values) == 1 else (_DISJOINT,) * solver.separable
    return Optimum(atoms, tuple(weights), risk, notes, is_certain=solver.separable)


def _exactly(game: Game, values: tuple[sp.Expr, ...], near: list[Value]) -> list[sp.Expr] | None:
    """The weights and the risk, if simple fractions beside these weights meet the conditions in exact arithmetic."""
    from derive.minimax.line import Line

    loss, weights = game.mean_loss, [sp.Rational(Fraction(float(own)).limit_denominator(10**6)) for own in near]
    with ARB.precision(128):
        lumps = Line(game.experiment, values, ARB, 100).rational_lumps()
    if loss is None or not lumps or sum(weights) != 1:
        return None
    states, risks = [{game.parameter: value} for value in values], sp.zeros(len(values), 1)
    for lump in lumps:
        masses = list(map(to_sympy, lump.masses))
        joint = [
            weight * mass * loss.weight.xreplace(state)
            for weight, mass, state in zip(weights, masses, states, strict=True)
        ]
        action = loss.action.xreplace(
            {
                MEAN: sum(own * loss.target.xreplace(state) for own, state in zip(joint, states, strict=True))
                / sum(joint)
            }
        )
        risks += sp.Matrix(
            [
                mass * loss.formula.xreplace({**state, ACTION: action})
                for mass, state in zip(masses, states, strict=True)
            ]
        )
    level = risks.dot(weights)
    return [*weights, level] if all(risk.is_Rational for risk in risks) and max(risks) == level else None


def _equalizer(game: Game, digits: int, engine: str) -> Optimum | None:
    from derive.minimax.equalizer import equalizer_optimum

    return equalizer_optimum(game, digits, engine)


def _among_few_actions(game: Game, values: tuple[sp.Expr, ...], digits: int, engine: str) -> Optimum:
    from derive.minimax.decisions.menu import menu_of
    from derive.minimax.decisions.solver import solve_menu

    if (menu := menu_of(game, values)) is None:
        raise InputError(
            "loss: minimax needs one whose Bayes action is a transformed mean (squared, weighted squared, LINEX, "
            "entropy) or a quantile (absolute, pinball), or else a finite set of actions"
        )
    probe = FiniteSolver(game.experiment, squared_error(game.parameter), values)
    if not game.experiment.template.has_fixed_support or len(values) == 1 or game.experiment.reduction.law.discrete:
        probe.search(8, arithmetics_of(engine)[-1])
    if not probe.separable:
        return solve_menu(game.experiment, menu, digits, engine)
    risk = max(menu.floors)
    weights = [sp.Rational(int(floor == risk), menu.floors.count(risk)) for floor in menu.floors]
    numbers = digits_of_all([*values, *weights], digits, engine)
    note = _ONE_POINT if len(values) == 1 else _DISJOINT
    return Optimum(
        tuple(numbers[: len(values)]),
        tuple(numbers[len(values) :]),
        digits_of(risk, digits, engine),
        (note,),
        is_certain=True,
    )


def _on_interval(game: Game, space: Interval, digits: int, engine: str, progress: Progress) -> Optimum:
    from derive.minimax.interval import IntervalSolver

    if game.loss.name == "zero-one":
        raise InputError("loss: on an interval, every rule has zero-one risk 1 at some value; give a finite space")
    if game.mean_loss is None:
        return _bracket(
            game, space, digits, engine, progress, "with this loss the least-favorable prior is not discrete in general"
        )
    if not game.experiment.template.is_smooth_in_parameter:
        return _bracket(
            game, space, digits, engine, progress, "the density has a kink or an end that moves with the parameter"
        )
    if found := _equalizer(game, digits, engine):
        return found
    try:
        numbers = settle(
            IntervalSolver(Setting(game.experiment.for_totals(), game.mean_loss), space, progress), digits, engine
        )
    except Unsettled:
        raise
    except Unfinished as cause:
        return _bracket(game, space, digits, engine, progress, str(cause))
    count = len(numbers) // 2
    return Optimum(tuple(numbers[:count]), tuple(numbers[count:-1]), numbers[-1])


def _bracket(game: Game, space: Interval, digits: int, engine: str, progress: Progress, cause: str) -> Optimum:
    """The minimax risk on a grid of the interval is a Bayes risk, and so a lower bound. That rule's risk is above.

    Where the two meet at a prior on the ends alone, that is the answer, though an unproved one.
    """
    from derive.minimax.curves import risk_curve

    progress("bracketing the minimax risk on a grid")
    count = _GRID_STEPS * _PROBES_PER_STEP // (1 if game.mean_loss else 2)  # thresholds cost more than means
    probes = [space.lower + (space.upper - space.lower) * sp.Rational(step, count) for step in range(count + 1)]
    for stride in (_PROBES_PER_STEP, 2 * _PROBES_PER_STEP, count):
        grid = tuple(probes[::stride])
        try:
            on_grid = _on_points(replace(game, space=Points(grid)), grid, 2 * _BRACKET_DIGITS, engine)
            break
        except Unfinished:
            if stride == count:
                raise
    assert on_grid.risk
    risks = risk_curve(game, on_grid, probes)
    if all(weight.digits == "0" for weight in on_grid.weights[1:-1]) and max(risks) < float(on_grid.risk) * (1 + 1e-9):
        ends = (space.lower, space.upper)
        found = _on_points(replace(game, space=Points(ends)), ends, digits, engine)
        *weights, risk = (
            replace(own, status=Status.ESTIMATED, exact=None) for own in (*found.weights, found.risk) if own
        )
        return replace(found, weights=tuple(weights), risk=risk)
    # The grid's risk was rounded to nearest, so step down from it before rounding down.
    least = Decimal(on_grid.risk.digits) * (1 - Decimal(10) ** (2 - 2 * _BRACKET_DIGITS))
    lower = Value(
        str(Context(_BRACKET_DIGITS, ROUND_FLOOR).plus(least)).lower(), weakest([on_grid.risk.status, Status.CERTIFIED])
    )
    highest = Decimal(max(risks)) * (1 + Decimal("1e-8"))
    upper = Value(str(Context(_BRACKET_DIGITS, ROUND_CEILING).plus(highest)).lower(), Status.ESTIMATED)
    note = (
        f"The bracket could not be closed: {cause}. Its lower end is the minimax risk on {len(grid)} equally "
        f"spaced values. Its upper end is that rule's largest risk at {len(probes)} values: an estimate, not a proof."
    )
    return Optimum((), (), None, (note,), bracket=(lower, upper))
