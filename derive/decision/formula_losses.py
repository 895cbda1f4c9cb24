"""Minimising the expectation of a loss that is given as a formula."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import sympy as sp

from derive.calculus.approximate import approximate
from derive.calculus.cases import formula_by_cases
from derive.calculus.extrema import Peak, Slope, local_peaks, slopes
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, Infinite, NoClosedForm, Undecided
from derive.calculus.pieces import Piece, cut, inner_point, smooth_pieces
from derive.calculus.shapes import is_count
from derive.calculus.tidy import is_closed, signed_symbols, tidy
from derive.calculus.zeros import turning_points
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.notation.labels import Label
from derive.numerics import Root
from derive.posterior.marginal import Marginal
from derive.posterior.posterior import Belief
from derive.posterior.quantiles import Optimum, centre_of, optimum_among, quantile
from derive.posterior.summaries import defining, expectation, law_of, quantile_of
from derive.posterior.workings import Workings
from derive.statement.losses import ACTION

ALL_INFINITE = (
    "Every action has an infinite expected loss, but this one beats any other in the expected difference of the losses."
)
_SCAN_LEVELS = [sp.Rational(percent, 100) for percent in (1, 10, 25, 40, 50, 60, 75, 90, 99)]


def expected_loss_label(action: sp.Expr) -> sp.Expr:
    return Label("{}({})", sp.Symbol("rho"), action)


def minimise_formula(
    belief: Belief, loss: sp.Expr, target: sp.Expr, actions: Interval | None, workings: Workings
) -> Optimum:
    span = actions or _where_defined(loss, target, belief)
    try:
        if (found := _by_weighted_quantile(belief, loss, span, workings)) is not None:
            return found
        risk, facts = _by_moments(belief, loss, span, workings) or _directly(belief, loss, span, workings)
    except Infinite:
        return _at_an_end(belief, loss, target, span, workings)
    found = _least(risk, span, facts, belief, loss, target, workings)
    moments = {name: value for name, value in facts.named if name not in belief.facts.values}
    spans = tuple((lower.xreplace(moments), upper.xreplace(moments)) for lower, upper in found.spans)
    return replace(found, value=tidy(found.value.xreplace(moments), belief.facts), spans=spans)


def _where_defined(loss: sp.Expr, target: sp.Expr, belief: Belief) -> Interval:
    """The reals; or, where the loss divides by the action or takes its log, the stretch that holds the target."""
    inner = [power.base for power in loss.atoms(sp.Pow) if not is_count(power.exp)]
    inner += [logarithm.args[0] for logarithm in loss.atoms(sp.log)]
    bases = {factor.as_base_exp()[0] for part in inner for factor in sp.Mul.make_args(sp.factor_terms(part))}
    edges = sp.Mul(*(base for base in bases if base.free_symbols == {ACTION}))
    parts = cut(Interval(), turning_points(edges, ACTION, Interval(), belief.facts))
    holding = (part for part in parts if belief.hull.decide(sp.And(*part.bounds(target))))
    chosen = next(holding, None) if len(parts) > 1 else parts[0]
    if chosen is None:
        raise InputError("loss: it is undefined for some actions; say under actions where delta may lie")
    return replace(chosen, lower_open=True, upper_open=True)


def _by_weighted_quantile(belief: Belief, loss: sp.Expr, span: Interval, workings: Workings) -> Optimum | None:
    """For a loss that is linear on each side of one kink, with slopes in a fixed ratio."""
    facts = belief.hull
    if not (span.lower.is_infinite and span.upper.is_infinite):
        return None
    try:
        pieces = smooth_pieces(loss, ACTION, Interval(), facts)
    except (Undecided, NoClosedForm):
        return None
    if len(pieces) != 2:
        return None
    kink, (falling, rising) = pieces[0].span.upper, (piece.formula.diff(ACTION) for piece in pieces)
    level = tidy(falling / (falling - rising), facts) if falling != rising else sp.nan
    if rising.has(ACTION) or level.has(sp.nan, ACTION, *belief.variables):
        return None
    if not facts.equal(*(piece.formula.xreplace({ACTION: kink}) for piece in pieces)):
        return None
    cost, weight = sp.factor_terms(rising).as_independent(*belief.variables, as_Add=False)
    if not facts.is_positive(weight) or not belief.facts.holds(sp.And(cost > 0, level > 0, level < 1)):
        return None
    weighted = belief
    if weight != 1:
        normaliser = belief.normaliser * expectation(
            belief, weight, workings, "The loss has a weight, which tilts the posterior"
        )
        weighted = Belief(
            tuple(cell.times(weight) for cell in belief.cells), tidy(normaliser, belief.facts), belief.facts
        )
    slopes_are = ("The loss has the slopes ", falling, " and ", rising, " in ", ACTION)
    tilted = ", under the tilted posterior," * (weight != 1)
    workings.cite(
        Label("P({} <= {})", kink, ACTION), level, *slopes_are, f", so its expectation is least{tilted} where"
    )
    return quantile_of(weighted, kink, level, workings)


def _by_moments(belief: Belief, loss: sp.Expr, span: Interval, workings: Workings) -> tuple[sp.Expr, Facts] | None:
    """For a sum of products a(δ) b(θ). Terms free of δ are left out, so the others may be finite without them."""
    signed = signed_symbols(loss, belief.hull.inside(ACTION, span))
    opened = sp.expand(loss.xreplace(signed), deep=True).xreplace({new: old for old, new in signed.items()})
    weights: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(opened):
        weight, shape = sp.factor_terms(term).as_independent(ACTION, as_Add=False)
        if shape.has(*belief.variables):
            return None
        weights[shape] += weight
    rest, risk, facts = weights.pop(sp.S.One, sp.S.Zero), sp.S.Zero, belief.facts
    shown = False
    for shape in sp.ordered(weights):
        constant, weight = tidy(weights[shape], belief.hull).as_independent(*belief.variables, as_Add=False)
        reason = ["The expected loss depends on the action through these expectations"] * (not shown)
        shown |= weight != 1
        moment = expectation(belief, weight, workings, *reason) if weight != 1 else weight
        if not is_closed(moment):
            name = workings.label("E[{}]", weight)
            facts = facts.naming({name: moment}) if facts.is_number(moment) else facts
            moment = name if name in facts.values else moment
        risk += constant * moment * shape
    if not belief.has_expectation(rest):
        workings.note(ALL_INFINITE)
    workings.cite(expected_loss_label(ACTION), risk + Label("constant"), "So the expected loss is")
    return risk, facts


def _directly(belief: Belief, loss: sp.Expr, span: Interval, workings: Workings) -> tuple[sp.Expr, Facts]:
    facts = belief.facts.inside(ACTION, span)

    def expected(known: Facts) -> sp.Expr:
        try:
            return replace(belief, facts=known).expect(loss)
        except Infinite:
            return sp.oo

    if (risk := formula_by_cases(expected, facts, [ACTION])) == sp.oo:
        raise Infinite
    definition = defining(replace(belief, facts=facts), loss, workings)
    workings.work_out(expected_loss_label(ACTION), definition, risk, "The expected loss of the action ", ACTION, " is")
    return risk, belief.facts


def _least(
    risk: sp.Expr, span: Interval, facts: Facts, belief: Belief, loss: sp.Expr, target: sp.Expr, workings: Workings
) -> Optimum:
    pieces = [piece for piece in smooth_pieces(-risk, ACTION, span, facts) if not piece.formula.is_infinite]
    stretches = [slope for piece in pieces for slope in _slopes(piece, facts, belief, loss, target)]
    peaks = local_peaks(stretches, ACTION, facts)
    jumps = {}
    if loss.has(sp.Piecewise) and any(cell.at or any(own.integers for _, own in cell.ranges) for cell in belief.cells):
        # With point masses the expected loss can jump, and the value at the jump is its own.
        points = {end for cell in belief.cells for _, end in cell.at} | {piece.span.upper for piece in pieces[:-1]}
        allowed = [point for point in sp.ordered(points) if facts.holds(sp.And(*span.bounds(point)))]
        jumps = {point: -belief.expect(loss.xreplace({ACTION: point})) for point in allowed}
        peaks += [Peak(point, point, value) for point, value in jumps.items()]
    found = optimum_among(peaks, ACTION, facts, all(stretch.proved for stretch in stretches))
    lower, upper = found.spans[0]
    if lower != upper:
        return replace(
            found,
            value=inner_point(Interval(lower, upper))
            if lower.is_infinite or upper.is_infinite
            else (lower + upper) / 2,
        )
    excluded = [end for end, is_open in ((span.lower, span.lower_open), (span.upper, span.upper_open)) if is_open]
    approached = (peak.height(ACTION, facts) for peak in peaks if peak.lower == lower and lower in jumps)
    if lower in excluded or any(not facts.at_most(height, jumps[lower]) for height in approached):
        raise DoesNotExist(
            "There is no Bayes action: the expected loss nears its least value at ", lower, " without reaching it."
        )
    _show_minimum(pieces, lower, facts, workings)
    return found


def _slopes(piece: Piece, facts: Facts, belief: Belief, loss: sp.Expr, target: sp.Expr) -> list[Slope]:
    """A slope that is itself an integral is scanned where the target is probable, and out to either side."""
    span, slope = piece.span, piece.formula.diff(ACTION)
    if not any(ACTION in part.free_symbols for part in slope.atoms(sp.Integral, sp.Sum)):
        return slopes(piece, ACTION, facts)
    if slope.free_symbols - {ACTION, *facts.values}:
        raise NoClosedForm("the expected loss has no closed form, so its minimum needs numbers for the other symbols")
    law = law_of(belief, target, Workings())
    marks = [approximate(quantile(law, level).value, facts.values, 16) for level in _SCAN_LEVELS]
    inner = sorted({sp.Rational(str(mark)) for mark in marks if mark is not None})
    reach = (inner[-1] - inner[0]) or sp.S.One
    grid = [inner[0] - 8 * reach, inner[0] - reach, *inner, inner[-1] + reach, inner[-1] + 8 * reach]
    grid += [(3 * left + 4 * right) / 7 for left, right in pairwise(grid)] + [inner_point(span)]
    grid += [end + side * reach / 1024 for end, side in ((span.lower, 1), (span.upper, -1)) if end.is_Rational]
    inside = [
        point
        for point in sorted(set(filter(lambda point: point.is_Rational, grid)))
        if facts.holds(sp.And(span.lower < point, point < span.upper))
    ]
    values = [(point, approximate(slope, facts.values | {ACTION: point}, 20)) for point in inside]
    signed = [(point, 1 if value > 0 else -1) for point, value in values if value]
    if not signed:
        raise NoClosedForm("the slope of the expected loss could not be computed")
    changes = [(left, right) for left, right in pairwise(signed) if left[1] != right[1]]
    directions = [signed[0][1], *(right[1] for _, right in changes)]
    # A strictly convex loss has no other turning point than the one that was found.
    is_convex = (
        len(changes) == 1
        and not loss.has(sp.Piecewise, sp.Abs, sp.Max, sp.Min)
        and belief.hull.inside(ACTION, span).is_positive(loss.diff(ACTION, 2))
    )
    centre = _centre_of_symmetry(law, loss, target, belief)
    parts = cut(span, [_turning_point(slope, left[0], right[0], centre) for left, right in changes])
    return [Slope(part, piece.formula, direction, is_convex) for part, direction in zip(parts, directions, strict=True)]


def _centre_of_symmetry(law: Marginal, loss: sp.Expr, target: sp.Expr, belief: Belief) -> sp.Expr | None:
    """A loss that is even in the error has a turning point at the centre of a symmetric law."""
    error = sp.Dummy(real=True)
    above, below = (loss.xreplace({ACTION: target + side * error}) for side in (1, -1))
    return centre_of(law) if not above.has(*belief.variables) and belief.facts.equal(above, below) else None


def _turning_point(slope: sp.Expr, left: sp.Rational, right: sp.Rational, centre: sp.Expr | None) -> sp.Expr:
    return (
        centre
        if centre is not None and centre.is_Rational and left < centre < right
        else Root(slope, ACTION, left, right)
    )


def _show_minimum(pieces: list[Piece], point: sp.Expr, facts: Facts, workings: Workings) -> None:
    for piece in pieces:
        inside = (sp.Lt(piece.span.lower, point, evaluate=False), sp.Lt(point, piece.span.upper, evaluate=False))
        if all(map(facts.decide, inside)):
            workings.under(facts)
            workings.solve(-piece.formula.diff(ACTION), sp.S.Zero, ACTION, point, "At its minimum the slope vanishes")
            return
    workings.cite(ACTION, point, "Comparing the local minima, the kinks and the ends gives")


def _at_an_end(belief: Belief, loss: sp.Expr, target: sp.Expr, actions: Interval, workings: Workings) -> Optimum:
    """A weight that is infinite at an end of the range, or at 0, can leave only the action there a finite loss."""
    spans = [item for cell in belief.cells for item in cell.ranges]
    ends = {target.xreplace({x: end}) for x, span in spans for end in (span.lower, span.upper, sp.S.Zero)}
    for end in sp.ordered(end for end in ends if end.is_finite and not end.has(*belief.variables)):
        own = tidy(loss.xreplace({ACTION: end}), belief.hull)
        if belief.facts.holds(sp.And(*actions.bounds(end))) and belief.has_expectation(own):
            expectation(belief, own, workings, "The action ", end, " has a finite expected loss")
            workings.note("Every action but ", end, " has an infinite expected loss.")
            return Optimum.at(end)
    raise DoesNotExist("The expected loss is infinite, so there is no Bayes action.")
