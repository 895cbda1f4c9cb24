"""The steps and notes that show why an estimate is the global maximum."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import sympy as sp

from derive.calculus.extrema import Slope
from derive.calculus.facts import Facts
from derive.calculus.tidy import is_closed, tidy
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Prose
from derive.classical.brevity import is_short
from derive.classical.maxima import Maximum, Objective, Stage, within_spaces
from derive.core.domains import Interval, Points
from derive.notation.labels import Label
from derive.posterior.summaries import note_ties
from derive.posterior.workings import Workings
from derive.statement.describing import listed

_MOST_TOLD = 5
_WORDS = {1: "rises", 0: "is constant", -1: "falls"}


def estimate_label(quantity: sp.Expr) -> sp.Expr:
    return Label("MLE[{}]", quantity)


def likelihood_label(names: Sequence[sp.Symbol]) -> sp.Expr:
    return Label(f"L({', '.join(['{}'] * len(names))})", *names)


def show_likelihood(objective: Objective, facts: Facts, workings: Workings) -> None:
    workings.derivation.section("Maximum likelihood")
    workings.under(facts)
    formula = facts.spelled_out(objective.formula)
    if is_short(formula):
        inside = within_spaces(objective.spaces, facts)
        binding = [condition for condition in objective.conditions if not inside.decide(condition)]
        where = (", where ", sp.And(*binding), "; elsewhere it is zero") if binding else ()
        label = likelihood_label(list(objective.spaces))
        workings.derivation.define(label, formula, "The likelihood, up to a constant factor", *where)


def show_stationary(log_likelihood: sp.Expr, names: Sequence[sp.Symbol], reason: str, workings: Workings) -> None:
    label = likelihood_label(names)
    for index, name in enumerate(names):
        slope = log_likelihood.diff(name)
        left = slope if is_short(slope) else Label("d log {} / d {}", label, name)
        why = [f"A stationary point is the global maximum, because {reason}. One is proved to exist"] * (index == 0)
        workings.cite(left, sp.S.Zero, *why)


def show_maximum(found: Maximum, objective: Objective, workings: Workings) -> None:
    (x, space), *others = objective.spaces.items()
    if isinstance(space, Points) and not others and len(space.values) <= _MOST_TOLD:
        for value in space.values:
            if is_short(height := found.stages[0].facts.spelled_out(objective.given({x: value}).formula)):
                workings.cite(Label("L({})", value), height)
    for index, stage in enumerate(found.stages):
        later = [own.variable for own in found.stages[index + 1 :]]
        _show_stage(stage, later, index > 0, workings)
        what = "maximum likelihood estimate" + f" of {stage.variable}" * (len(objective.spaces) > 1)
        note_ties(stage.best, what, workings)
        for earlier in found.stages[: index * (not stage.best.unique)]:
            if earlier.best.value.has(stage.variable):
                workings.note("The estimate of ", earlier.variable, " may move with that of ", stage.variable, ".")
    for tie in found.ties:
        values = ((sp.Eq(name, value, evaluate=False),) for name, value in tie.items())
        workings.note("The maximum likelihood estimate is not unique: ", *listed(values), " is as good.")
    for name, space in objective.spaces.items():
        if isinstance(space, Interval) and found.point[name] in (space.lower, space.upper):
            workings.note("The maximum is on the boundary of the space of ", name, ".")
    if not found.proved:
        workings.note("The slope's changes of sign come from a scan, so a narrow peak could have been missed.")


def _show_stage(stage: Stage, later: Sequence[sp.Symbol], is_profile: bool, workings: Workings) -> None:
    x, value, facts, derivation = stage.variable, stage.best.value, stage.facts, workings.derivation
    opening: Prose = ("With that put in, and " if later else "With that put in, ",) * is_profile
    opening += ("for fixed ", *listed((name,) for name in later), ", ") if later else ()
    if len({stretch.formula for stretch in stage.stretches}) == 1:
        span = Interval(stage.stretches[0].span.lower, stage.stretches[-1].span.upper)
        opening = _show_slope(stage, span, opening, workings)
    workings.under(facts)
    course = _course(stage.stretches, facts) if stage.stretches else ("is compared over the values of ", x)
    shown = facts.spelled_out(value) if is_short(facts.spelled_out(value)) else Label("the highest peak")
    claim = Claim(estimate_label(x), Relation.EQUAL, shown)
    derivation.cite(
        claim,
        *opening,
        "the likelihood " if opening else "The likelihood ",
        *course,
        ", which gives the global maximum",
    )


def _show_slope(stage: Stage, span: Interval, opening: Prose, workings: Workings) -> Prose:
    """Returns the opening words, if they are still to be said."""
    x, value, formula = stage.variable, stage.best.value, stage.stretches[0].formula
    inside = stage.facts.inside(x, span)
    written = inside.spelled_out(formula)
    if not is_short(written) or not formula.has(x):
        return opening
    is_plain, factors = formula.is_Add, (factor.as_base_exp() for factor in sp.Mul.make_args(formula))
    slope = (formula if is_plain else sp.Add(*(power * sp.log(base) for base, power in factors))).diff(x)
    slope = inside.spelled_out(tidy(slope, inside))
    workings.under(inside)
    derivative = sp.Derivative(written if is_plain else sp.log(written, evaluate=False), x)
    score = sp.Function(f"U_{x.name}" if opening else "U")
    workings.derivation.equate(
        derivative, slope, *opening, f"take the slope of the {'log-' * (not is_plain)}likelihood:"
    )
    if is_closed(value) and any(value == stretch.span.lower for stretch in stage.stretches[1:]):
        workings.derivation.define(score(x), slope)
        workings.under(stage.facts)
        workings.derivation.equate(score(inside.spelled_out(value)), sp.S.Zero, "It has a zero:")
    return ()


def _course(stretches: Sequence[Slope], facts: Facts) -> Prose:
    runs = [(direction, list(run)[-1].span.upper) for direction, run in groupby(stretches, lambda own: own.direction)]
    ends = [facts.spelled_out(end) for _, end in runs[:-1]]
    if len(runs) > _MOST_TOLD or not is_short(*ends):
        peaks = sum(direction < 0 for direction, _ in runs)
        return (f"has {peaks} local peak{'s' * (peaks != 1)}, by the sign of its slope everywhere",)
    if not ends:
        return (f"{_WORDS[runs[0][0]]} throughout",)
    parts = [(f"{_WORDS[direction]} up to ", end) for (direction, _), end in zip(runs, ends, strict=False)]
    return (*listed(parts), f" and then {_WORDS[runs[-1][0]]}")
