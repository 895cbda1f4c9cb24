"""Likelihood-ratio tests: the region where the ratio passes a threshold, and the threshold that meets an aim."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.extrema import Slope
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import NoClosedForm, Undecided
from derive.calculus.tidy import is_closed, tidy
from derive.calculus.zeros import closed_zeros, ordered_inside
from derive.classical.brevity import is_short
from derive.classical.contests import Contest, Run, Tie
from derive.classical.regions import region_where
from derive.classical.tails import first_integer, mass, quantile, standard_tail
from derive.core.domains import Interval
from derive.numerics import Root
from derive.posterior.workings import Workings

_LARGEST_EXPONENT = 500  # beyond it, the ratio at a critical value is too long a number to write out
Chances = tuple[sp.Expr, sp.Expr]  # under the null hypothesis and under the alternative


@dataclass(frozen=True)
class Aim:
    """The test's size and power, times these weights, are to add up to the target."""

    weights: Chances
    target: sp.Expr

    def worth(self, chances: Chances) -> sp.Expr:
        # Zero times a formula would have SymPy evaluate that formula, to see whether it is finite.
        return sp.Add(*(weight * chance for weight, chance in zip(self.weights, chances, strict=True) if weight != 0))


@dataclass(frozen=True)
class Test:
    """It rejects on `spans`, where the ratio is above the threshold; and on `edge` with probability `chance`."""

    threshold: sp.Expr
    spans: tuple[Interval, ...]
    chances: Chances  # of rejecting: the size and the power
    edge: tuple[Interval, ...] = ()
    chance: sp.Expr = sp.S.Zero


def _region(
    contest: Contest,
    threshold: sp.Expr,
    ties: Sequence[Tie],
    spans: Sequence[Interval],
    facts: Facts,
    final: bool = True,
) -> Test:
    null, alternative = (
        sp.Add(*(tie.chances[side] for tie in ties), *(mass(contest.laws[side], span, facts, final) for span in spans))
        for side in (0, 1)
    )
    return Test(threshold, (*(span for tie in ties for span in tie.spans), *spans), (null, alternative))


def test_with_threshold(contest: Contest, threshold: sp.Expr, facts: Facts, workings: Workings) -> Test:
    """It rejects where the ratio is strictly above the threshold."""
    ties = [tie for tie in contest.ties if not facts.at_most(tie.ratio, threshold)]
    spans = []
    for run in contest.runs:
        t, slope = contest.laws[0].variable, run.slope
        gap = slope.formula - sp.log(threshold)
        for span in region_where([gap], t, slope.span, facts, workings):
            end = span.lower if slope.direction > 0 else span.upper
            if span.integers and facts.equal(gap.xreplace({t: end}), sp.S.Zero):
                span = _from(span, end + slope.direction, slope.direction)
            spans += [span] * (not span.integers or not facts.decide(span.upper < span.lower))
    return _region(contest, threshold, ties, spans, facts)


def test_with_aim(contest: Contest, aim: Aim, facts: Facts) -> Test:
    """Lower the threshold until the aim is met, but never reject where the alternative is impossible."""
    bounds = {bound for run in contest.runs for bound in (run.least, run.most)}
    levels = [tie.ratio for tie in contest.ties]
    levels += [bound for bound in sp.ordered(bounds) if not any(facts.equal(bound, own) for own in levels)]
    if contest.runs:
        levels.sort(key=facts.order, reverse=True)
        levels = [own for index, own in enumerate(levels) if not index or not facts.equal(own, levels[index - 1])]
    ties = {tie.ratio: tie for tie in contest.ties}

    def down_to(index: int, inclusive: bool) -> Test:
        level = levels[index]
        above = [ties[own] for own in levels[: index + inclusive] if own in ties]
        runs = (run for run in contest.runs if not _at_least(level, run.most, facts))
        spans = [
            run.slope.span if _at_least(run.least, level, facts) else _above(run, sp.log(level), contest, facts)
            for run in runs
        ]
        return _region(contest, level, above, spans, facts)

    def excess(test: Test) -> int:
        return facts.sign(tidy(aim.worth(test.chances), facts) - aim.target)

    # The last level always meets the aim.
    index = bisect_left(range(len(levels) - 1), True, key=lambda own: excess(down_to(own, True)) >= 0)
    short = down_to(index, False)
    if (sign := excess(short)) > 0:
        above = [ties[own] for own in levels[:index] if own in ties]
        return _within_band(contest, aim, Interval(levels[index], levels[index - 1]), above, facts)
    if sign == 0 or levels[index] == 0:
        return short
    return _randomised(short, ties[levels[index]], aim, facts)


def _at_least(left: sp.Expr, right: sp.Expr, facts: Facts) -> bool:
    return facts.at_most(right, left)


def _randomised(short: Test, edge: Tie, aim: Aim, facts: Facts) -> Test:
    chance = tidy((aim.target - aim.worth(short.chances)) / aim.worth(edge.chances), facts)
    if is_closed(chance) and facts.equal(chance, sp.S.Zero):
        return short
    size, power = (own + chance * more for own, more in zip(short.chances, edge.chances, strict=True))
    return Test(edge.ratio, short.spans, (size, power), edge.spans, chance)


def _from(span: Interval, point: sp.Expr, direction: int) -> Interval:
    """The part of a monotone stretch from a point on, in the direction in which the ratio rises."""
    return replace(span, lower=point) if direction > 0 else replace(span, upper=point)


def _above(run: Run, logarithm: sp.Expr, contest: Contest, facts: Facts) -> Interval:
    """Where the log of the ratio is above a value that it takes on the run."""
    slope = run.slope
    point = _only_zero(slope.formula - logarithm, contest.laws[0].variable, slope.span, facts)
    return _from(slope.span, point, slope.direction)


def _only_zero(gap: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> sp.Expr:
    """Of a formula that is known to change sign once in the span."""
    if is_closed(gap):
        with suppress(NoClosedForm, Undecided):
            zeros = [tidy(zero, facts) for zero in closed_zeros(gap, x, span, facts)]
            if len(zeros) == 1 or len(zeros := ordered_inside(zeros, span, facts)) == 1:
                return zeros[0]
    return Root(gap, x, span.lower, span.upper)


def _within_band(contest: Contest, aim: Aim, band: Interval, above: Sequence[Tie], facts: Facts) -> Test:
    """For a threshold strictly between two neighbouring levels, so that the same runs cross it throughout."""
    whole = [run.slope.span for run in contest.runs if _at_least(run.least, band.upper, facts)]
    reaching = (run for run in contest.runs if _at_least(run.most, band.upper, facts))
    crossing = [run for run in reaching if _at_least(band.lower, run.least, facts)]
    if len(crossing) == 1:
        return _along_one_run(contest, aim, crossing[0].slope, above, whole, facts)
    c, span = sp.Dummy("c", real=True), Interval(sp.log(band.lower) if band.lower != 0 else -sp.oo, sp.log(band.upper))
    inside = facts.inside(c, span)
    parts = [_above(run, c, contest, inside) for run in crossing]
    moving = _region(contest, sp.exp(c), above, [*whole, *parts], inside)
    gap = aim.worth(moving.chances) - aim.target
    level = _only_zero(tidy(gap, inside), c, span, facts) if is_short(gap) else Root(gap, c, span.lower, span.upper)
    spans = (Interval(*(tidy(end.xreplace({c: level}), facts) for end in (s.lower, s.upper))) for s in moving.spans)
    size, power = (chance.xreplace({c: level}) for chance in moving.chances)
    return Test(sp.exp(level), tuple(spans), (size, power))


def _along_one_run(
    contest: Contest, aim: Aim, slope: Slope, above: Sequence[Tie], whole: Sequence[Interval], facts: Facts
) -> Test:
    """The unknown is then the critical value itself, and the threshold follows from it."""
    rest = Aim(aim.weights, aim.target - aim.worth(_region(contest, sp.S.One, above, whole, facts).chances))
    point = (_among_integers if slope.span.integers else _on_the_line)(contest, slope, rest, facts)
    logarithm = slope.formula.xreplace({contest.laws[0].variable: point})
    is_large = point.is_Rational and abs(point) > _LARGEST_EXPONENT
    threshold = sp.exp(sp.UnevaluatedExpr(logarithm)) if is_large else tidy(sp.exp(logarithm), facts)
    if not slope.span.integers:
        return _region(contest, threshold, above, [*whole, _from(slope.span, point, slope.direction)], facts)
    beyond, edge = _from(slope.span, point + slope.direction, slope.direction), Interval(point, point, integers=True)
    short = _region(contest, threshold, above, [beyond] * bool(beyond.lower <= beyond.upper), facts)
    chances = _region(contest, threshold, (), [edge], facts).chances
    return _randomised(short, Tie(threshold, (edge,), chances), aim, facts)


def _on_the_line(contest: Contest, slope: Slope, aim: Aim, facts: Facts) -> sp.Expr:
    """The point from which on the run meets the aim."""
    null, y, span = contest.laws[0], sp.Dummy("y", real=True), slope.span
    inside, tail, support = facts.inside(y, span), standard_tail(null, y), null.support
    is_whole = isinstance(support, Interval) and (span.lower, span.upper) == (support.lower, support.upper)
    if tail and is_whole and aim.weights[1] == 0:  # a standard quantile, in which the point is linear
        size = aim.target / aim.weights[0]
        offset, unit = (sp.expand_mul(tail.point).coeff(y, power) for power in (0, 1))
        return sp.expand_mul((quantile(tail.law, 1 - size if slope.direction > 0 else size, facts) - offset) / unit)
    gap = aim.worth(_region(contest, sp.S.One, (), [_from(span, y, slope.direction)], inside).chances) - aim.target
    if aim.weights[0] == aim.weights[1]:  # symmetry would put the point where the two likelihoods are equal
        even = _only_zero(slope.formula, null.variable, span, facts)
        if (
            is_closed(even)
            and facts.decide(sp.And(*span.bounds(even)))
            and facts.equal(tidy(gap.xreplace({y: even}), facts), sp.S.Zero)
        ):
            return even
    return _only_zero(tidy(gap, inside), y, span, facts)


def _among_integers(contest: Contest, slope: Slope, aim: Aim, facts: Facts) -> sp.Integer:
    """The value at which the run, taken from its highest ratio down, passes the aim."""
    span, direction = slope.span, slope.direction

    def is_past(k: int) -> bool:
        part = _from(span, sp.Integer(k + (direction > 0)), direction)
        excess = aim.worth(_region(contest, sp.S.One, (), [part], facts, final=False).chances) - aim.target
        if not facts.is_number(excess):
            raise NoClosedForm("the critical value of a count needs numbers for all the symbols")
        return facts.holds(relation(excess, "<=" if direction > 0 else ">"))

    return sp.Integer(first_integer(is_past, span.lower, span.upper))
