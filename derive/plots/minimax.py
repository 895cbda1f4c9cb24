"""Plots of a minimax solution: why its prior is least favorable, and what its rule does."""

from __future__ import annotations

import math

import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.minimax.curves import risk_curve, two_point_curves
from derive.minimax.estimators import estimator_of
from derive.minimax.game import Game, Optimum
from derive.minimax.symbols import with_numbers
from derive.plots.charts import Chart, Series, Style, evenly
from derive.plots.sampling import Window, along, bulk, ends_of, function_of, hull, number

_WEIGHTS, _PLACES = 41, 121
_HEADROOM = 3  # times the minimax risk; R_a and R_b rise far above it when the values are easy to tell apart
_FLAT = 1e-6  # a relative dip below this may be the error of the curve


def minimax_charts(game: Game, optimum: Optimum | None) -> list[Chart]:
    if optimum is None:
        raise InputError(f"plot: {min(map(str, game.free_symbols))} has no value; give it one under let")
    if optimum.risk is None:
        raise InputError("plot: the minimax risk was only bracketed, so there is no prior or rule to draw")
    if optimum.is_certain:
        return [_prior(game, optimum)]
    is_pair = isinstance(game.space, Points) and len(game.space.values) == 2 and game.mean_loss is not None
    charts = [_against_weight(game, optimum)] if is_pair else [_risk(game, optimum), _prior(game, optimum)]
    rule = estimator_of(game, optimum)
    return charts if rule is None else [*charts, _estimator(game, optimum, rule)]


def _drawable_risk(optimum: Optimum) -> float:
    if not (risk := float(optimum.risk or 0)) and str(optimum.risk) != "0":
        raise InputError(f"plot: a minimax risk of {optimum.risk:.1e} is too small to draw")
    return risk


def _against_weight(game: Game, optimum: Optimum) -> Chart:
    """The two risks of the Bayes rule cross where the Bayes risk is largest."""
    assert isinstance(game.space, Points)
    best, risk = float(optimum.weights[1]), _drawable_risk(optimum)
    weights = sorted({(1 - math.cos(angle)) / 2 for angle in evenly(0.01, math.pi - 0.01, _WEIGHTS)} | {best} - {0, 1})
    low, high, bayes = two_point_curves(game, weights)
    p = sp.Symbol("w" if game.parameter.name == "p" else "p")
    at_low, at_high = (sp.Eq(game.parameter, value, evaluate=False) for value in game.space.values)
    series = [
        Series((sp.Symbol("R_a"), ", at ", at_low), weights, low),
        Series((sp.Symbol("R_b"), ", at ", at_high), weights, high),
        Series((sp.Symbol("B"), ", the Bayes risk"), weights, bayes),
        Series((sp.Symbol(f"{p}^*"), f" = {best:.6g}"), [best], [risk], Style.MARKS),
    ]
    top = min(_HEADROOM * risk, 1.05 * max(*low, *high))
    return Chart(("Risks of the Bayes rule",), (p, ", the weight on ", at_high), ("risk",), series, y_range=(0, top))


def _risk(game: Game, optimum: Optimum) -> Chart:
    """It reaches the minimax risk at the prior's atoms, and exceeds it nowhere."""
    space, risk = game.space, _drawable_risk(optimum)
    atoms = [float(atom) for atom, weight in zip(optimum.atoms, optimum.weights, strict=True) if str(weight) != "0"]
    if isinstance(space, Points):
        places, risks, style = list(map(number, space.values)), risk_curve(game, optimum, space.values), Style.STEMS
    else:
        shares = (sp.Rational(step, _PLACES - 1) for step in range(_PLACES))
        values = [space.lower + (space.upper - space.lower) * share for share in shares]
        places, risks, style = list(map(number, values)), risk_curve(game, optimum, values), Style.LINE
    series = [
        Series(("risk",), places, risks, style),
        Series((f"minimax risk, {risk:.6g}",), [places[0], places[-1]], [risk, risk], Style.LEVEL),
        Series(("atoms of the prior",), atoms, [risk] * len(atoms), Style.MARKS),
    ]
    dip = risk - min(risks)
    is_wavy = style is Style.LINE and dip > _FLAT * abs(risk)
    # Either leaves room for the legend.
    heights = (min(risks) - dip / 2, risk + dip / 10) if is_wavy else (min(0, *risks), risk + abs(risk) / 2 or None)
    return Chart(("Risk of the minimax rule",), (game.parameter,), ("risk",), series, y_range=heights)


def _prior(game: Game, optimum: Optimum) -> Chart:
    stems = Series((), list(map(float, optimum.atoms)), list(map(float, optimum.weights)), Style.STEMS)
    return Chart(("Least-favorable prior",), (game.parameter,), ("weight",), [stems], y_range=(0, None))


def _estimator(game: Game, optimum: Optimum, rule: sp.Expr) -> Chart:
    experiment, law = game.experiment, game.experiment.reduction.law
    x, size = law.variable, experiment.letters
    if isinstance(law.support, Points):
        xs = list(map(number, law.support.values))
    else:
        ends = game.space.values if isinstance(game.space, Points) else (game.space.lower, game.space.upper)
        xs = along(hull(_likely_data(game, end) for end in (ends[0], ends[-1])), law.support.integers)
    style = Style.JOINED if law.discrete else Style.LINE
    series = Series((), xs, [float(y) for y in map(function_of(rule, x, size), xs)], style)
    statistic = with_numbers(experiment.reduction.statistic_of(experiment.name), size)
    title = "Minimax rule" + " (its mean action)" * any(choice.chance for choice in optimum.choices)
    x_label = (x, " = ", statistic) if experiment.reduction.kind else (x,)
    return Chart((title,), x_label, (sp.Function("delta")(x),), [series])


def _likely_data(game: Game, value: sp.Expr) -> Window:
    template, known = game.experiment.template, {**game.experiment.constants, game.parameter: value}
    support: Interval = template.support.substitute(known)
    return bulk(function_of(template.density, template.variable, known), ends_of(support), support.integers)
