"""Whether a relation holds between two formulas at one point."""

from __future__ import annotations

import math
from dataclasses import dataclass

import sympy as sp

from derive.checking.claims import Relation
from derive.checking.normal_form import SIGNS_OF
from derive.checking.points import Point
from derive.core.errors import Unfinished
from derive.numerics import ARB, ARB_ESTIMATES, Arithmetic, Divergent, Imprecise, Unbounded
from derive.numerics.arithmetic import Number
from derive.numerics.evaluation import Evaluator

_CLOSED_FORM_BITS = 160
_QUADRATURE_BITS = 64
_GUARD_BITS = 32
_AGREEING_BITS = 44  # the least accuracy at which two numbers count as equal
_PROBES = (sp.Rational(37, 1009), sp.Rational(971, 1013))
_APPROACH_BITS = (160, 240, 320)  # a limit is approached to within 2 to the minus these


class _Probing(Evaluator):
    """Also evaluates limits."""

    def compound(self, expression: sp.Basic) -> Number:
        if isinstance(expression, sp.Integral) and len(expression.limits) == 1:
            self._probe(expression.function, *expression.limits[0])
        if not isinstance(expression, sp.Limit):
            return super().compound(expression)
        body, variable, point, side = expression.args
        values = [self._approach(body, variable, point, sign) for sign in (1, -1) if "-+"[sign > 0] in str(side)]
        return values[0] if len(values) == 1 or values[0] == values[1] else self.arithmetic.hull(*values)

    def _probe(self, body: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> None:
        """Quadrature takes long to give up on an integrand that is not real, and two values often show it."""
        if lower.is_finite is not False and upper.is_finite is not False:
            places = [lower + (upper - lower) * share for share in _PROBES] if self.compare(upper, lower) else []
        else:
            steps = [1 / share for share in _PROBES]
            start = next((end for end in (lower, upper) if not end.is_infinite), None)
            direction = 1 if sp.oo in (lower, upper) else -1
            places = [-steps[0], steps[0]] if start is None else [start + direction * step for step in steps]
        for place in places:
            if not self.arithmetic.is_finite(self.extended({variable: self.number(place)}).number(body)):
                raise Unfinished("an integrand is not real on all of its range")

    def _approach(self, body: sp.Expr, variable: sp.Symbol, point: sp.Expr, sign: int) -> Number:
        """An estimate, whose error is taken from the last step of the approach."""
        arithmetic, values = self.arithmetic, []
        for bits in _APPROACH_BITS:
            far = sp.Integer(2) ** bits
            near = sp.sign(point) * far if point.is_infinite else point + sign / far
            with arithmetic.precision(4 * bits):
                values.append(self.extended({variable: near}).number(body))
        first, second, third = values
        if abs(third) > 50 and abs(third - second) > 0.99 * abs(second - first) and abs(third) > abs(second):
            return self.number(sp.oo if third > 0 else -sp.oo)
        if not arithmetic.size(third - second) < max(arithmetic.size(third), 0) - _AGREEING_BITS:
            raise Imprecise("a limit is approached too slowly")
        return arithmetic.widened(third, abs(third - second))


@dataclass(frozen=True)
class Comparison:
    holds: bool
    left: Number
    right: Number
    is_enclosed: bool  # the outcome rests on enclosures alone


class OneSideDiverges(Unfinished):
    """Such a point may only lie outside the claim's domain; it counts against the claim if every point is one."""

    def __init__(self, outcome: Comparison) -> None:
        super().__init__("an integral diverges")
        self.outcome = outcome


def needs_quadrature(formula: sp.Basic) -> bool:
    return formula.has(sp.Integral) or any(total.has(sp.oo, -sp.oo) for total in formula.atoms(sp.Sum))


def compare(formulas: tuple[sp.Expr, ...], relation: Relation, point: Point) -> Comparison:
    """`formulas` are the two sides, then any tolerance. A failure is confirmed; Unfinished if nothing can be said."""
    if not any(map(needs_quadrature, formulas)):
        return _compare(formulas, relation, point, _CLOSED_FORM_BITS, ARB)
    try:
        return _compare(formulas, relation, point, _QUADRATURE_BITS, ARB)
    except Unbounded:
        first = _compare(formulas, relation, point, _QUADRATURE_BITS, ARB_ESTIMATES)
    if first.holds:
        return first
    second = _compare(formulas, relation, point, 3 * _QUADRATURE_BITS // 2, ARB_ESTIMATES)
    gaps = [outcome.left - outcome.right for outcome in (first, second)]
    if not second.holds and gaps[0] != gaps[1] and not ARB.size(gaps[0] - gaps[1]) < ARB.size(gaps[1]) - 20:
        raise Imprecise("two precisions disagree")
    return second


def _compare(
    formulas: tuple[sp.Expr, ...], relation: Relation, point: Point, bits: int, arithmetic: Arithmetic
) -> Comparison:
    has_limit = any(formula.has(sp.Limit) for formula in formulas)
    with arithmetic.precision(bits + _GUARD_BITS):
        scope = _Probing(point, arithmetic, bits)
        left, right, *tolerance = _values(formulas, scope)
        is_rigorous = arithmetic.rigorous and not has_limit
        sign = _sign_of_gap(left, right, formulas, arithmetic, is_rigorous)
        if tolerance and sign:
            sign = int(_sign_of_gap(abs(left - right), tolerance[0], formulas, arithmetic, is_rigorous) > 0)
    if relation in (Relation.EQUAL, Relation.APPROXIMATE):
        return Comparison(sign == 0, left, right, is_enclosed=False)
    holds = sign in SIGNS_OF[relation.value]
    if not holds and sign == 0 and not (left - right).is_zero():
        raise Imprecise("the sides are too close to be ordered")
    return Comparison(holds, left, right, is_enclosed=is_rigorous and sign != 0)


def _values(formulas: tuple[sp.Expr, ...], scope: Evaluator) -> list[Number]:
    values = []
    for formula in formulas:
        try:
            values.append(scope.number(formula))
        except Divergent:
            if formula.has(sp.sin, sp.cos, sp.Sum):  # it may still converge conditionally
                raise
            values.append(None)
    finite = [value is not None and scope.arithmetic.is_finite(value) for value in values]
    if any(value is None for value in values):
        if finite.count(True) != 1 or len(values) != 2:
            raise Divergent("an integral diverges")
        left, right = (scope.arithmetic.nan if value is None else value for value in values)
        raise OneSideDiverges(Comparison(False, left, right, is_enclosed=False))
    return values


def _sign_of_gap(
    left: Number, right: Number, formulas: tuple[sp.Expr, ...], arithmetic: Arithmetic, is_rigorous: bool
) -> int:
    """Zero where the two agree to the working accuracy."""
    if not (arithmetic.is_finite(left) and arithmetic.is_finite(right)):
        may_be_infinite = any(formula.has(sp.Limit) or formula.is_infinite for formula in formulas)
        if not may_be_infinite or not (left == right or left < right or left > right):
            raise Unfinished("a side is not a real number")
        return (left > right) - (left < right)
    gap, scale = left - right, max(arithmetic.size(left), arithmetic.size(right))
    if left.contains(0) or right.contains(0):
        scale = max(scale, 0)  # a zero has no magnitude to measure an error against
    if (is_rigorous or arithmetic.size(gap) > scale - _AGREEING_BITS) and (sign := arithmetic.sign(gap)):
        return sign
    if arithmetic.size(gap) > scale - _AGREEING_BITS and scale > -math.inf:
        raise Imprecise("cancellation leaves too few digits")
    return 0
