"""Quantiles and modes of a marginal law."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.approximate import agree, approximate, certain_sign
from derive.calculus.cases import formula_by_cases
from derive.calculus.extrema import Peak, highest, integer_peaks, local_peaks, slopes
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, NoClosedForm, Undecided
from derive.calculus.pieces import Piece, cut, smooth_pieces
from derive.calculus.symmetry import mirror_point
from derive.calculus.tidy import is_closed, size, tidy
from derive.calculus.totals import total
from derive.calculus.unevaluated import unevaluated
from derive.calculus.zeros import closed_zeros, ordered_inside
from derive.core.domains import Interval
from derive.core.errors import OutOfTime
from derive.core.timelimit import within
from derive.distributions.distribution import Distribution
from derive.numerics import Root
from derive.posterior.marginal import Marginal

_LARGEST_INTEGRATED = 150  # a longer density is quicker to integrate numerically
_SOLVING_SECONDS = 1.5
_SYMMETRIC = {"Normal": "mean", "StudentT": "location", "Cauchy": "location"}


@dataclass(frozen=True)
class Optimum:
    """The best points and stretches, in rising order; there is more than one value where they tie."""

    value: sp.Expr  # one of them
    spans: tuple[tuple[sp.Expr, sp.Expr], ...]
    proved: bool = True  # False if a scan stood in for a proof that nothing better exists
    alone: bool = True  # whether it is the only local optimum
    unbounded: bool = False  # whether the objective is infinite there

    @staticmethod
    def at(lower: sp.Expr, upper: sp.Expr | None = None) -> Optimum:
        return Optimum(lower, ((lower, lower if upper is None else upper),))

    @property
    def unique(self) -> bool:
        return len(self.spans) == 1 and self.spans[0][0] == self.spans[0][1]


def _segments(law: Marginal) -> list[tuple[sp.Expr, Piece | sp.Expr]]:
    """Where each atom or piece begins, with its mass or itself, in rising order."""
    facts = law.facts
    points = [point for point, _ in law.atoms]
    parts = [
        Piece(span, piece.formula)
        for piece in law.pieces
        for span in cut(piece.span, ordered_inside(points, piece.span, facts))
    ]
    segments: list[tuple[sp.Expr, Piece | sp.Expr]] = [*law.atoms, *((part.span.lower, part) for part in parts)]
    return sorted(segments, key=lambda segment: facts.order(segment[0]))


def quantile(law: Marginal, level: sp.Expr) -> Optimum:
    """All q with P(Y < q) <= level <= P(Y <= q)."""
    facts, segments = law.facts, _segments(law)
    centre = centre_of(law) if level == sp.S.Half else None
    if centre is not None and any(facts.decide(sp.And(*piece.span.bounds(centre))) for piece in law.pieces):
        return Optimum.at(centre)
    if (family := law.family) and family.family in _SYMMETRIC:
        return Optimum.at(_by_standardising(family, level, facts))
    target = level * law.normaliser
    for (start, segment), following in zip(segments, [*segments[1:], None], strict=True):
        if following is not None:
            mass = law.mass_of(segment) if isinstance(segment, Piece) else segment
            excess = tidy(target - mass, facts)
            if facts.equal(excess, sp.S.Zero):
                return Optimum.at(segment.span.upper if isinstance(segment, Piece) else start, following[0])
            if not facts.at_most(excess, sp.S.Zero):
                target = excess
                continue
        if not isinstance(segment, Piece):
            return Optimum.at(start)
        if segment.span.integers:
            return _among_integers(segment, law.variable, target, facts)
        return Optimum.at(_within(segment, law, target))
    raise AssertionError("the last segment always answers")


def _by_standardising(law: Distribution, level: sp.Expr, facts: Facts) -> sp.Expr:
    """Location plus scale times the standard quantile, which keeps a symbolic answer short."""
    arguments = law.arguments
    if law.family == "Normal":
        return arguments["mean"] + tidy(sp.sqrt(2 * arguments["variance"]), facts) * _odd(sp.erfinv, 2 * level - 1)
    if law.family == "Cauchy":
        return arguments["location"] + arguments["scale"] * sp.tan(sp.pi * (level - sp.S.Half))
    t, df = sp.Dummy("t", real=True), arguments["df"]
    tail = sp.betainc_regularized(df / 2, sp.S.Half, 0, df / (df + t**2)) / 2
    side = facts.sign(level - sp.S.Half)
    return arguments["location"] + side * arguments["scale"] * Root(
        tail - (1 - side * (2 * level - 1)) / 2, t, 0, sp.oo
    )


def _odd(function: type[sp.Function], argument: sp.Expr) -> sp.Expr:
    return -function(-argument) if argument.is_negative else function(argument)


def centre_of(law: Marginal) -> sp.Expr | None:
    """The centre of symmetry of a continuous law, where one is evident."""
    x, facts = law.variable, law.facts
    if law.atoms or law.discrete:
        return None
    if (family := law.family) and family.family in _SYMMETRIC:
        return family.arguments[_SYMMETRIC[family.family]]
    first, last = law.pieces[0], law.pieces[-1]
    if first is last:
        return mirror_point(first.formula, x, first.span, 1, facts)
    centre = (first.span.upper + last.span.lower) / 2
    for piece, mirror in zip(law.pieces, reversed(law.pieces), strict=True):
        reflected = mirror.formula.xreplace({x: 2 * centre - x})
        if not facts.equal(piece.span.lower, 2 * centre - mirror.span.upper):
            return None
        if not facts.inside(x, piece.span).equal(piece.formula, reflected):
            return None
    return centre


def mass_below(piece: Piece, x: sp.Symbol, y: sp.Symbol, facts: Facts) -> sp.Expr:
    """Of the piece, up to a point y inside it."""
    span = replace(piece.span, upper=y)
    return formula_by_cases(
        lambda known: total(piece.formula, x, span, known, thorough=False), facts.inside(y, piece.span), [y]
    )


def _within(piece: Piece, law: Marginal, target: sp.Expr) -> sp.Expr:
    """The point of the piece below which it has the mass `target`."""
    x, y, span, facts = law.variable, sp.Dummy("q", real=True), piece.span, law.facts
    is_simple = size(piece.formula) < _LARGEST_INTEGRATED or piece.formula.is_polynomial(x)
    if is_simple and is_closed(below := mass_below(piece, x, y, facts)):
        with suppress(NoClosedForm, Undecided, OutOfTime):
            for candidate in within(_SOLVING_SECONDS, lambda: _closed_candidates(below - target, y, span, facts)):
                if _solves(candidate, piece, x, target, facts):
                    return tidy(candidate, facts)
        if not below.has(sp.erf, sp.erfc):  # which cancel in a far tail
            return Root(below - target, y, span.lower, span.upper)
    share = tidy(target / law.mass_of(piece), facts)
    if is_closed(share):
        # Over the whole piece, so that a trial point far out in a tail asks for no more accuracy than the rest.
        gap = unevaluated(sp.Piecewise((1 - share, x <= y), (-share, True)) * piece.formula, x, span)
    else:
        gap = unevaluated(piece.formula, x, replace(span, upper=y)) - target
    return Root(gap, y, span.lower, span.upper)


def _closed_candidates(gap: sp.Expr, y: sp.Symbol, span: Interval, facts: Facts) -> list[sp.Expr]:
    pieces = smooth_pieces(gap, y, span, facts)
    return [zero for piece in pieces for zero in closed_zeros(tidy(piece.formula, facts), y, piece.span, facts)]


def _solves(candidate: sp.Expr, piece: Piece, x: sp.Symbol, target: sp.Expr, facts: Facts) -> bool:
    """By quadrature, at points that the facts allow."""
    definition = unevaluated(piece.formula, x, replace(piece.span, upper=candidate))
    examples = facts.examples(definition.free_symbols | target.free_symbols, 3)
    ends = (piece.span.lower, candidate), (candidate, piece.span.upper)
    gaps = [high - low for low, high in ends if not (low.is_infinite or high.is_infinite)]
    return bool(examples) and all(
        all(certain_sign(gap, point) == 1 for gap in gaps)
        and agree(approximate(target, point), approximate(definition, point))
        for point in examples
    )


def _among_integers(piece: Piece, k: sp.Symbol, target: sp.Expr, facts: Facts) -> Optimum:
    span = piece.span
    if not facts.is_number(unevaluated(piece.formula, k, span) + target):
        raise NoClosedForm(f"a quantile of {k}, which is discrete, needs numbers for the other symbols")

    def excess(member: int) -> int:
        if member < span.lower or member > span.upper:
            return 1 if member > span.upper else -1
        head = replace(span, upper=sp.Integer(member))
        return facts.sign(unevaluated(piece.formula, k, head) - target)

    low = high = int(span.lower if span.lower.is_finite else min(span.upper, 0))
    step = 1
    while excess(high) < 0:
        low, high, step = high, high + step, 2 * step
    while excess(low) >= 0:
        high, low, step = low, low - step, 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if excess(middle) < 0 else (low, middle)
    return Optimum.at(sp.Integer(high), sp.Integer(high + (excess(high) == 0)))


def mode(law: Marginal) -> Optimum:
    """Of the masses if there are any, since a point mass outweighs any density."""
    x, facts, proved = law.variable, law.facts, True
    peaks = [Peak(point, point, mass) for point, mass in law.atoms]
    if law.discrete:
        for piece in law.pieces:
            own, complete = integer_peaks(piece, x, facts)
            peaks, proved = peaks + own, proved and complete
    elif not peaks:
        stretches = [slope for piece in law.pieces for slope in slopes(piece, x, facts)]
        peaks, proved = local_peaks(stretches, x, facts), all(slope.proved for slope in stretches)
    best = optimum_among(peaks, x, facts, proved)
    at_end = [peak for peak in peaks if peak.side and peak.lower == best.value]
    return replace(best, unbounded=bool(at_end) and at_end[0].height(x, facts) == sp.oo)


def optimum_among(peaks: list[Peak], x: sp.Symbol, facts: Facts, proved: bool) -> Optimum:
    best = highest(peaks, x, facts)
    reached = [peak for peak in best if peak.lower != peak.upper or not peak.lower.is_infinite]
    if not reached:
        raise DoesNotExist("There is no best value: it only gets better as ", x, " becomes infinite.")
    flat_ends = {end for peak in reached if peak.lower != peak.upper for end in (peak.lower, peak.upper)}
    spans = tuple(
        (peak.lower, peak.upper) for peak in reached if peak.lower != peak.upper or peak.lower not in flat_ends
    )
    return Optimum(
        next((end for end in spans[0] if not end.is_infinite), sp.S.Zero), spans, proved, alone=len(peaks) == 1
    )
