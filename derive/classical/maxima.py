"""The global maximum of a formula over a region, one variable at a time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

import sympy as sp

from derive.calculus.cases import by_cases, joined
from derive.calculus.extrema import Peak, Slope, highest, integer_peaks, local_peaks, slope_factor, slopes
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, NoClosedForm, Undecided, Unexplored
from derive.calculus.pieces import Piece, inner_point, smooth_pieces
from derive.calculus.tidy import is_closed, tidy
from derive.calculus.zeros import closed_zeros
from derive.core.domains import Domain, Interval, Points
from derive.distributions.measure import indicator
from derive.notation.guarded import substitute
from derive.posterior.kernels import split_kernel
from derive.posterior.likelihood import ImpossibleData
from derive.posterior.quantiles import Optimum
from derive.statement.spaces import domain_where

_INDEX = sp.Dummy("index")
_NOWHERE = "they have probability zero throughout the parameter space"


class NotAttained(DoesNotExist):
    """The formula only nears its least upper bound, which may be infinite, as `variable` goes to `end`."""

    def __init__(self, variable: sp.Symbol, end: sp.Expr, infinite: bool) -> None:
        how = "becomes infinite" if infinite else "keeps rising"
        outside = "" if infinite or end.is_infinite else ", which is not in the parameter space"
        super().__init__(f"The maximum does not exist: the likelihood {how} as {variable} goes to {end}{outside}.")
        self.infinite = infinite


@dataclass(frozen=True)
class Objective:
    """A formula that is not negative, on the points of `spaces` that meet all the `conditions`."""

    formula: sp.Expr
    spaces: Mapping[sp.Symbol, Domain]
    conditions: tuple[sp.Basic, ...] = ()

    def given(self, values: Mapping[sp.Symbol, sp.Expr]) -> Objective:
        conditions = tuple(substitute(condition, values) for condition in self.conditions)
        formula = sp.S.Zero if sp.false in conditions else substitute(self.formula, values)
        return Objective(formula, {x: space for x, space in self.spaces.items() if x not in values}, conditions)


@dataclass(frozen=True)
class Stage:
    """The search along one variable, with those of the later stages held fixed."""

    variable: sp.Symbol
    formula: sp.Expr
    best: Optimum
    stretches: tuple[Slope, ...]  # empty where the variable is discrete
    facts: Facts


@dataclass(frozen=True)
class Maximum:
    point: Mapping[sp.Symbol, sp.Expr]
    stages: tuple[Stage, ...] = ()
    ties: tuple[Mapping[sp.Symbol, sp.Expr], ...] = ()  # other best points, besides those that the stages show

    @property
    def proved(self) -> bool:
        return all(stage.best.proved for stage in self.stages)


def within_spaces(spaces: Mapping[sp.Symbol, Domain], facts: Facts) -> Facts:
    for name, space in spaces.items():
        facts = facts.inside(name, space)
    return facts


def maximum(objective: Objective, facts: Facts, closed: bool = False) -> Maximum:
    """Raises NotAttained. With `closed`, NoClosedForm is raised in place of a numerical search."""
    if not objective.spaces:
        return Maximum({})
    if len(objective.spaces) == 1:
        (x,) = objective.spaces
        stage = _along(objective, x, facts, closed)
        return Maximum({x: stage.best.value}, (stage,))
    for x, space in objective.spaces.items():
        if isinstance(space, Points):
            return best_of(objective, [{x: value} for value in space.values], facts)
    for x in sorted(objective.spaces, key=lambda name: objective.spaces[name].discrete):
        with suppress(NoClosedForm):  # another order may do better
            stage, reduced = _profile(objective, x, facts)
            rest = maximum(reduced, facts, closed)
            value = tidy(substitute(stage.best.value, rest.point), facts)
            return Maximum({x: value, **rest.point}, (stage, *rest.stages), rest.ties)
    raise NoClosedForm(f"cannot establish the global maximum over {', '.join(map(str, objective.spaces))}")


def best_of(objective: Objective, slices: Sequence[Mapping[sp.Symbol, sp.Expr]], facts: Facts) -> Maximum:
    """The highest among the maxima with some variables held at each of several values."""
    found = []
    for held in slices:
        try:
            own = maximum(objective.given(held), facts)
        except ImpossibleData:
            continue
        except NotAttained as absence:
            if absence.infinite:
                raise
            raise NoClosedForm(f"cannot compare the maxima, since there is none at {held}") from None
        found.append(replace(own, point={**held, **own.point}))
    if not found:
        raise ImpossibleData(_NOWHERE)
    heights = [substitute(objective.formula, own.point, hold=True) for own in found]
    ranked = highest([Peak(sp.Integer(i), sp.Integer(i), height) for i, height in enumerate(heights)], _INDEX, facts)
    best, *others = (found[peak.lower] for peak in ranked)
    stages = tuple(replace(s, best=replace(s.best, proved=all(own.proved for own in found))) for s in best.stages)
    return Maximum(best.point, stages, tuple(own.point for own in others if own.point != best.point))


def _profile(objective: Objective, x: sp.Symbol, facts: Facts) -> tuple[Stage, Objective]:
    """The best x as a formula in the other variables, and what is then left to maximise."""
    others = {name: space for name, space in objective.spaces.items() if name != x}
    own, later = sp.sift(objective.conditions, lambda condition: condition.has(x), binary=True)
    known = within_spaces(others, facts.assuming(*later))
    line = Objective(objective.formula, {x: objective.spaces[x]}, tuple(own))
    cases = by_cases(lambda given: _along(line, x, given, closed=True), known, about=others)
    stages = [case.outcome for case in cases if isinstance(case.outcome, Stage)]
    absences = [case.outcome for case in cases if isinstance(case.outcome, NotAttained)]
    if all(isinstance(case.outcome, ImpossibleData) for case in cases):
        raise ImpossibleData(_NOWHERE)
    if absences and len(cases) == 1:
        raise absences[0]
    is_settled = stages and not absences and not any(isinstance(case.outcome, Unexplored) for case in cases)
    if not is_settled or (len(cases) > 1 and not all(stage.best.unique for stage in stages)):
        raise NoClosedForm(f"the best {x} is no one formula in the other variables")
    values, heights = [], []
    for case in cases:
        stage = case.outcome if isinstance(case.outcome, Stage) else None
        values.append((stage.best.value if stage else sp.nan, case.conditions))
        height = tidy(substitute(objective.formula, {x: stage.best.value}), stage.facts) if stage else sp.S.Zero
        heights.append((height, case.conditions))
    if len(cases) > 1:
        stages = [Stage(x, objective.formula, Optimum.at(joined(values, known)), (), known)]
    return stages[0], Objective(joined(heights, known), others, tuple(later))


def _along(objective: Objective, x: sp.Symbol, facts: Facts, closed: bool) -> Stage:
    space, where = _confined(objective.spaces[x], objective.conditions, x, facts)
    formula = split_kernel(objective.formula, [x], facts)[1] if objective.formula != 0 else sp.S.Zero
    stretches: list[Slope] = []
    peaks: list[Peak] = []
    proved = True
    if isinstance(space, Points):
        allowed = (value for value in space.values if facts.holds(substitute(where, {x: value})))
        peaks = [Peak(value, value, formula) for value in allowed]
        peaks = [peak for peak in peaks if not facts.equal(peak.height(x, facts), sp.S.Zero)]
    else:
        shape = formula if space.integers or where != sp.true else _with_two_kinks(formula, x, facts)
        pieces = [piece for piece in smooth_pieces(shape * indicator(where), x, space, facts) if piece.formula != 0]
        for piece in pieces:
            if closed and not space.integers:
                _require_closed(piece, x, facts)
            if space.integers:
                own, complete = integer_peaks(piece, x, facts)
                peaks, proved = peaks + own, proved and complete
            else:
                stretches += slopes(piece, x, facts)
        peaks += local_peaks(stretches, x, facts)
    if not peaks:
        raise ImpossibleData(_NOWHERE)
    best = _attained(highest(peaks, x, facts), x, space, facts)
    if closed and not is_closed(best.value):
        raise NoClosedForm(f"the best {x} has no closed form")
    proved = proved and all(stretch.proved for stretch in stretches)
    return Stage(x, formula, replace(best, proved=proved), tuple(stretches), facts)


def _with_two_kinks(formula: sp.Expr, x: sp.Symbol, facts: Facts) -> sp.Expr:
    """exp(-sum of c |x - a|) rises and falls as it would with the two weighted medians for its only kinks."""
    if not isinstance(formula, sp.exp):
        return formula
    terms = [term.as_independent(x, as_Add=False) for term in sp.Add.make_args(sp.expand_mul(formula.exp))]
    unit, weights = terms[0][0], Counter[sp.Expr]()
    for coefficient, kink in terms:
        slope = kink.args[0].diff(x) if isinstance(kink, sp.Abs) else sp.nan
        if not (slope.is_Rational and (share := coefficient / unit).is_Rational and share > 0):
            return formula
        weights[x - sp.expand(kink.args[0] / slope)] += share * abs(slope)
    if not all(point.is_Rational for point in weights) or not facts.is_positive(-unit):
        return formula
    points = sorted(weights)
    totals = list(accumulate(weights[point] for point in points))
    low, high = (points[search(totals, totals[-1] / 2)] for search in (bisect_left, bisect_right))
    return sp.exp(-abs(x - low) - abs(x - high))


def _require_closed(piece: Piece, x: sp.Symbol, facts: Facts) -> None:
    closed_zeros(slope_factor(piece.formula, x, facts.inside(x, piece.span)), x, piece.span, facts)


def _confined(space: Domain, conditions: Sequence[sp.Basic], x: sp.Symbol, facts: Facts) -> tuple[Domain, sp.Basic]:
    """The space within the conditions that are bounds on x, of which one point may be left; and the others."""
    if isinstance(space, Points):
        return space, sp.And(*conditions)
    others = []
    for condition in conditions:
        bound = domain_where(condition, x) if condition.has(x) else None
        if not isinstance(bound, Interval):
            others.append(condition)
            continue
        if space.integers:
            bound = Interval(*(_whole(*end, facts) for end in _ends(bound)))
        if not facts.at_most(bound.lower, space.lower) or (bound.lower == space.lower and bound.lower_open):
            space = replace(space, lower=bound.lower, lower_open=bound.lower_open)
        if not facts.at_most(space.upper, bound.upper) or (bound.upper == space.upper and bound.upper_open):
            space = replace(space, upper=bound.upper, upper_open=bound.upper_open)
    if facts.equal(space.lower, space.upper):
        return Points(() if space.lower_open or space.upper_open else (space.lower,)), sp.And(*others)
    return space, sp.And(*others)


def _ends(span: Interval) -> list[tuple[sp.Expr, bool, int]]:
    return [(span.lower, span.lower_open, 1), (span.upper, span.upper_open, -1)]


def _whole(end: sp.Expr, is_open: bool, inward: int, facts: Facts) -> sp.Expr:
    if end.is_infinite or facts.is_integer(end):
        return end + inward * is_open
    return inward * sp.ceiling(inward * end)


def _attained(best: Sequence[Peak], x: sp.Symbol, space: Domain, facts: Facts) -> Optimum:
    """Of a flat stretch the middle is given, and of several best points the first."""
    ends = _ends(space) if isinstance(space, Interval) else []
    excluded = [end for end, is_open, _ in ends if is_open or end.is_infinite]
    reached = [peak for peak in best if peak.lower != peak.upper or peak.lower not in excluded]
    first = (reached or best)[0]
    if _is_infinite(first, x, facts, at_end=any(first.lower == end for end, _, _ in ends)):
        raise NotAttained(x, first.lower, infinite=True)
    if not reached:
        raise NotAttained(x, first.lower, infinite=False)
    if first.lower.is_infinite or first.upper.is_infinite:
        ends_held = [end for end in (first.lower, first.upper) if not end.is_infinite and end not in excluded]
        value = ends_held[0] if ends_held else sp.floor(inner_point(Interval(first.lower, first.upper)))
    else:
        value = first.lower if space.discrete else (first.lower + first.upper) / 2
    return Optimum(value, tuple((peak.lower, peak.upper) for peak in reached))


def _is_infinite(peak: Peak, x: sp.Symbol, facts: Facts, at_end: bool) -> bool:
    if peak.lower != peak.upper or not is_closed(peak.lower):
        return False
    bases = (power.base for power in peak.formula.atoms(sp.Pow) if power.base.has(x))
    if not at_end and not any(facts.equal(base.xreplace({x: peak.lower}), sp.S.Zero) for base in bases):
        return False
    try:
        return peak.height(x, facts) == sp.oo
    except (NoClosedForm, Undecided):
        return False
