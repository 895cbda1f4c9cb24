"""Cutting a range at the kinks and jumps of a formula, where the ends and the cuts may be symbolic."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import sympy as sp

from derive.calculus.approximate import approximate, certain_sign
from derive.calculus.branches import settled
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import NoClosedForm
from derive.calculus.zeros import ordered_inside, turning_points
from derive.core.domains import Interval
from derive.numerics.pieces import first_kink
from derive.numerics.scope import relation_holds

HALF = sp.S.Half


@dataclass(frozen=True)
class Piece:
    span: Interval
    formula: sp.Expr


def smooth_pieces(formula: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[Piece]:
    """In rising order, with no kink inside any. On the reals, single points do not count."""
    span = replace(span, lower=settled(span.lower, facts, insist=True), upper=settled(span.upper, facts, insist=True))
    if facts.at_most(span.upper + int(span.integers), span.lower):
        return []
    merged: list[Piece] = []
    for piece in _split(formula, x, span, facts):
        if merged and merged[-1].formula == piece.formula:
            piece = Piece(replace(piece.span, lower=merged.pop().span.lower), piece.formula)
        merged.append(piece)
    return merged


def _split(formula: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[Piece]:
    kink = first_kink(formula, x)
    if kink is None:
        return [Piece(span, formula)]
    if isinstance(kink, sp.Piecewise):  # whose first condition is free of x
        first = kink.args[0]
        branch = first.expr if facts.holds(first.cond) else sp.Piecewise(*kink.args[1:] or [(sp.nan, True)])
        return _split(formula.xreplace({kink: branch}), x, span, facts)
    if not isinstance(kink, sp.Rel | sp.Abs | sp.sign | sp.Max | sp.Min):
        raise NoClosedForm(f"cannot place the jumps of {kink}")
    if isinstance(kink, sp.Eq | sp.Ne) and not span.integers and not facts.equal(*kink.args):
        return _split(formula.xreplace({kink: sp.S(isinstance(kink, sp.Ne))}), x, span, facts)
    switch = kink.args[0] - sum(kink.args[1:2])
    parts = (
        _cut_integers(span, switch, kink, x, facts)
        if span.integers
        else cut(span, turning_points(switch, x, span, facts))
    )
    branches = ((part, _branch(kink, sign_on(switch, x, part, facts))) for part in parts)
    return [piece for part, branch in branches for piece in _split(formula.xreplace({kink: branch}), x, part, facts)]


def cut(span: Interval, points: list[sp.Expr]) -> list[Interval]:
    return [Interval(*ends) for ends in pairwise([span.lower, *points, span.upper])] if points else [span]


def _cut_integers(span: Interval, switch: sp.Expr, kink: sp.Basic, x: sp.Symbol, facts: Facts) -> list[Interval]:
    """The cuts fall half way between integers. A zero at an integer joins the side that takes the same branch."""
    wide = Interval(span.lower - HALF, span.upper + HALF)
    slope, cuts = switch.diff(x), []
    for point in turning_points(switch, x, wide, facts):
        whole = floor_of(point, facts)
        if not facts.equal(whole, point):
            cuts.append(whole + HALF)
        elif not slope.is_number or isinstance(kink, sp.Eq | sp.Ne | sp.sign):
            cuts += [whole - HALF, whole + HALF]
        else:
            joins_above = not isinstance(kink, sp.Rel) or _branch(kink, 0) == _branch(kink, int(sp.sign(slope)))
            cuts.append(whole - HALF if joins_above else whole + HALF)
    parts = cut(wide, ordered_inside(cuts, wide, facts))
    return [Interval(part.lower + HALF, part.upper - HALF, integers=True) for part in parts]


def floor_of(point: sp.Expr, facts: Facts) -> sp.Expr:
    if point.is_Rational or facts.is_integer(point):
        return sp.floor(point) if point.is_Rational else point
    if not facts.is_number(point) or (value := approximate(point, facts.values, 100)) is None:
        raise NoClosedForm(f"cannot place {point} among the integers")
    nearest = sp.Integer(round(value))
    return nearest if facts.holds(relation(point - nearest, ">=")) else nearest - 1


def inner_point(span: Interval) -> sp.Expr:
    if span.lower.is_infinite:
        return sp.Rational(1, 7) if span.upper.is_infinite else span.upper - sp.Rational(8, 7)
    return span.lower + sp.Rational(8, 7) if span.upper.is_infinite else (3 * span.lower + 4 * span.upper) / 7


def sign_on(formula: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> int:
    """The sign of a formula that has no zero inside the span, or none but on all of it."""
    point = inner_point(span)
    if span.lower.is_finite is not False and span.upper.is_finite is not False and span.lower != span.upper:
        facts = facts.assuming(relation(span.upper - span.lower, ">=" if span.integers else ">"))
    value = formula.xreplace({x: point})
    if facts.is_number(value) or value.is_rational_function():
        if span.integers and span.lower != span.upper:  # a zero at an end takes the same branch as the rest
            return -1 if facts.at_most(value, sp.S.Zero) and value != 0 else 1
        return facts.sign(value)
    constant, rest = sp.factor_terms(formula).as_independent(x, as_Add=False)
    # The cuts are ordered by the facts, so the sign at one admissible point is the sign at all.
    examples = facts.examples(value.free_symbols, 3)
    signs = {certain_sign(rest.xreplace({x: point}), example) for example in examples}
    if len(signs) == 1 and (sign := signs.pop()):
        return sign * facts.sign(constant)
    return facts.sign(value)


def _branch(kink: sp.Basic, sign: int) -> sp.Basic:
    if isinstance(kink, sp.Rel):
        return sp.S(relation_holds(kink, sign))
    if isinstance(kink, sp.Max | sp.Min):
        return kink.func(kink.args[0 if (sign > 0) == isinstance(kink, sp.Max) else 1], *kink.args[2:])
    return sign * kink.args[0] if isinstance(kink, sp.Abs) else sp.Integer(sign)
