"""Highest-density sets: all points where the density reaches a height, chosen so that they hold a given probability."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import sympy as sp

from derive.calculus.approximate import Real, approximate
from derive.calculus.extrema import Slope, integer_peaks, slopes
from derive.calculus.facts import Facts
from derive.calculus.failures import NoClosedForm
from derive.calculus.limits import limit_at
from derive.calculus.logarithms import log_of
from derive.calculus.unevaluated import unevaluated
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.notation.guarded import substitute
from derive.numerics import Root
from derive.posterior.marginal import Marginal
from derive.posterior.quantiles import centre_of, quantile

_MOST_MEMBERS = 20_000
_Part = tuple[Slope, sp.Expr, sp.Expr]  # of a stretch, between two points


@dataclass(frozen=True)
class Region:
    ends: tuple[sp.Expr, ...]  # of its intervals, in rising order
    proved: bool = True
    unique: bool = True
    probability: sp.Expr | None = None  # where it exceeds the level, as a discrete set's does


def highest_density(law: Marginal, level: sp.Expr) -> Region:
    if law.discrete:
        return _most_probable_values(law, level)
    if law.atoms:
        raise InputError("a highest-density set is not defined for a law with both point masses and a density")
    x, facts = law.variable, law.facts
    stretches = [slope for piece in law.pieces for slope in slopes(piece, x, facts)]
    proved = all(stretch.proved for stretch in stretches)
    directions = [stretch.direction for stretch in stretches]
    first, last = stretches[0].span.lower, stretches[-1].span.upper
    if directions == [-1]:
        return Region((first, quantile(law, level).value), proved)
    if directions == [1]:
        return Region((quantile(law, 1 - level).value, last), proved)
    if directions == [0] or (
        directions == [1, -1] and stretches[0].span.upper == stretches[1].span.lower and centre_of(law) is not None
    ):
        ends = tuple(quantile(law, (1 + side * level) / 2).value for side in (-1, 1))
        return Region(ends, proved, unique=directions != [0])
    if not facts.is_number(sp.Tuple(level, law.normaliser, *(unevaluated(p.formula, x, p.span) for p in law.pieces))):
        raise NoClosedForm("a highest-density set of this shape needs numbers for the other symbols")
    return replace(_level_set(stretches, x, level * law.normaliser, facts), proved=proved)


def _level_set(stretches: Sequence[Slope], x: sp.Symbol, target: sp.Expr, facts: Facts) -> Region:
    """Between two neighbouring heights of the stretches' ends, the same stretches cross the cut."""
    ranges = [_heights(stretch, x, facts) for stretch in stretches]
    heights: list[sp.Expr] = []
    for height in sorted({sp.S.Zero, *(height for pair in ranges for height in pair)}, key=facts.order, reverse=True):
        heights += [] if heights and facts.equal(heights[-1], height) else [height]
    for above, below in pairwise(heights):
        whole = [own for own, (least, _) in zip(stretches, ranges, strict=True) if facts.at_most(above, least)]
        crossing = [
            own
            for own, (least, most) in zip(stretches, ranges, strict=True)
            if facts.at_most(least, below) and facts.at_most(above, most)
        ]
        parts = [(own, own.span.lower, own.span.upper) for own in whole]
        if any(not own.direction for own in whole) and not facts.at_most(
            _mass(parts + [_cut(own, above, x, facts) for own in crossing], x, facts), target
        ):
            raise NoClosedForm("the highest-density set is not unique: the density is flat at its edge")
        if below != 0 and facts.at_most(
            _mass(parts + [_cut(own, below, x, facts) for own in crossing], x, facts), target
        ):
            continue
        if not crossing:
            continue
        return Region(_ends(stretches, whole, crossing, (below, above), x, target, facts))
    raise NoClosedForm("the highest-density set is not unique: the density is flat at its edge")


def _ends(
    stretches: Sequence[Slope],
    whole: Sequence[Slope],
    crossing: Sequence[Slope],
    heights: tuple[sp.Expr, sp.Expr],
    x: sp.Symbol,
    target: sp.Expr,
    facts: Facts,
) -> tuple[sp.Expr, ...]:
    """Each end is the root of an equation of its own, in which the other ends follow from the density there."""
    edge, inner = sp.Dummy("edge", real=True), [(own, own.span.lower, own.span.upper) for own in whole]
    parts = list(inner)
    for lead in crossing:
        height = lead.formula.xreplace({x: edge})
        cuts = [_upper_part(own, edge if own is lead else _crossing(own, height, x)) for own in crossing]
        limits = [_point_at(lead, own, x, facts) for own in heights][:: lead.direction]
        parts.append(_upper_part(lead, Root(_mass(inner + cuts, x, facts) - target, edge, *limits)))
    return _merged(sorted(parts, key=lambda part: stretches.index(part[0])))


def _heights(stretch: Slope, x: sp.Symbol, facts: Facts) -> tuple[sp.Expr, ...]:
    """The least and the greatest. A density that can be integrated falls to 0 at infinity."""
    ends = ((stretch.span.lower, 1), (stretch.span.upper, -1))
    values = tuple(
        sp.S.Zero if end.is_infinite else limit_at(stretch.formula, x, end, side, facts) for end, side in ends
    )
    return values[:: stretch.direction or 1]


def _crossing(stretch: Slope, height: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """In logarithms, since a trial point far out in a tail has a density too small to compute with."""
    y = sp.Dummy(x.name, real=True)
    return Root(log_of(stretch.formula.xreplace({x: y})) - log_of(height), y, stretch.span.lower, stretch.span.upper)


def _point_at(stretch: Slope, height: sp.Expr, x: sp.Symbol, facts: Facts) -> sp.Expr:
    ends = (stretch.span.lower, stretch.span.upper)[:: stretch.direction]
    for end, own in zip(ends, _heights(stretch, x, facts), strict=True):
        if facts.equal(own, height):
            return end
    return _crossing(stretch, height, x)


def _cut(stretch: Slope, height: sp.Expr, x: sp.Symbol, facts: Facts) -> _Part:
    return _upper_part(stretch, _point_at(stretch, height, x, facts))


def _upper_part(stretch: Slope, point: sp.Expr) -> _Part:
    return (stretch, point, stretch.span.upper) if stretch.direction > 0 else (stretch, stretch.span.lower, point)


def _mass(parts: Sequence[_Part], x: sp.Symbol, facts: Facts) -> sp.Expr:
    """Neighbouring parts are integrated as one."""
    spans: list[tuple[sp.Expr, sp.Expr, sp.Expr]] = []
    for own, lower, upper in sorted(parts, key=lambda part: facts.order(part[0].span.lower)):
        joins = spans and spans[-1][0] == own.formula and spans[-1][2] == lower
        spans.append((own.formula, spans.pop()[1] if joins else lower, upper))
    return sp.Add(*(unevaluated(formula, x, Interval(lower, upper)) for formula, lower, upper in spans))


def _merged(parts: Sequence[_Part]) -> tuple[sp.Expr, ...]:
    ends: list[sp.Expr] = []
    for _, lower, upper in parts:
        ends = [*ends[:-1], upper] if ends and ends[-1] == lower else [*ends, lower, upper]
    return tuple(ends)


def _most_probable_values(law: Marginal, level: sp.Expr) -> Region:
    """Values are taken in order of mass. On a range of integers, the next is beside a local mode or one taken."""
    x, facts = law.variable, law.facts
    masses = dict(law.atoms)

    def offer(point: sp.Expr) -> None:
        for piece in law.pieces:
            if point not in masses and piece.span.lower <= point <= piece.span.upper:
                masses[point] = waiting[point] = substitute(piece.formula, {x: point})

    waiting = dict(masses)
    for piece in law.pieces:
        for peak in integer_peaks(piece, x, facts)[0]:
            offer(peak.lower)
    if not facts.is_number(sp.Tuple(level, law.normaliser, *masses, *masses.values())):
        raise NoClosedForm("a highest-density set of a discrete law needs numbers for the other symbols")
    rough: dict[sp.Expr, Real] = {}
    chosen: list[sp.Expr] = []
    goal: Real = approximate(level * law.normaliser, facts.values, 100)
    reached = 0
    while len(chosen) < _MOST_MEMBERS:
        for point in waiting.keys() - rough.keys():
            rough[point] = approximate(waiting[point], facts.values, 100)
        best = max(sorted(waiting), key=rough.__getitem__)
        chosen.append(best)
        del waiting[best]
        offer(best - 1)
        offer(best + 1)
        reached += rough[best]
        held = sp.Add(*(masses[point] for point in chosen)) if reached > goal * (1 - 1e-9) else None
        if held is not None and facts.decide(sp.Ge(held, level * law.normaliser, evaluate=False)):
            is_unique = not any(facts.equal(mass, masses[best]) for mass in waiting.values())
            return Region(_runs(sorted(chosen)), unique=is_unique, probability=law.share(held))
    raise NoClosedForm(f"the highest-density set has more than {_MOST_MEMBERS:,} members")


def _runs(points: Sequence[sp.Expr]) -> tuple[sp.Expr, ...]:
    ends: list[sp.Expr] = []
    for point in points:
        ends = [*ends[:-1], point] if ends and point.is_Integer and ends[-1] == point - 1 else [*ends, point, point]
    return tuple(ends)
