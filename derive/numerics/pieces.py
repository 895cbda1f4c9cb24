"""Cutting a range at kinks, jumps and singular points, so that each integrand is analytic inside each piece."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import sympy as sp

from derive.numerics.charts import Envelope, Integrands
from derive.numerics.failures import Unbounded
from derive.numerics.forms import LARGEST_PLAIN_POWER
from derive.numerics.scope import Scope, relation_holds
from derive.numerics.zeros import ordered_between, polynomial_zeros, sign_changes

Resolution = tuple[tuple[sp.Basic, sp.Basic], ...]  # replacements to make in turn
_MOST_JUMPS = 500


@dataclass(frozen=True)
class Piece:
    """On a range of integers both ends belong to the piece; the finite ones are SymPy integers."""

    integrands: Integrands
    lower: sp.Expr
    upper: sp.Expr
    integers: bool
    envelope: Envelope
    resolution: Resolution = ()

    def resolved(self, expressions: tuple[sp.Expr, ...]) -> Integrands:
        """Other formulas with the same kinks, on the branches that hold in this piece."""
        for node, branch in self.resolution:
            expressions = tuple(expression.xreplace({node: branch}) for expression in expressions)
        return Integrands(expressions, self.integrands.variable)

    def between(self, lower: sp.Expr, upper: sp.Expr) -> Piece:
        return replace(self, lower=lower, upper=upper)

    def replacing(self, node: sp.Basic, branch: sp.Basic) -> Piece:
        expressions = tuple(expression.xreplace({node: branch}) for expression in self.integrands.expressions)
        integrands = Integrands(expressions, self.integrands.variable)
        return replace(self, integrands=integrands, resolution=(*self.resolution, (node, branch)))

    @property
    def single(self) -> bool:
        return self.integers and self.lower == self.upper

    def inner_point(self) -> sp.Expr:
        if self.lower.is_infinite:
            return sp.Rational(1, 7) if self.upper.is_infinite else self.upper - sp.Rational(8, 7)
        return self.lower + (sp.Rational(8, 7) if self.upper.is_infinite else (self.upper - self.lower) * 31 / 67)


def cut(piece: Piece, points: list[sp.Expr], scope: Scope) -> Iterator[Piece]:
    """At points in rising order. Among integers, those next to a point become pieces of their own."""
    if not piece.integers:
        yield from (piece.between(*ends) for ends in pairwise([piece.lower, *points, piece.upper]))
        return
    beside = sorted({_near_floor(point, scope) + offset for point in points for offset in (0, 1)})
    start = piece.lower
    for member in map(sp.Integer, beside):
        if start <= member <= piece.upper:
            if start < member:
                yield piece.between(start, member - 1)
            yield piece.between(member, member)
            start = member + 1
    if start <= piece.upper:
        yield piece.between(start, piece.upper)


def _near_floor(point: sp.Expr, scope: Scope) -> int:
    value = scope.number(point)
    if not scope.arithmetic.radius(value) < 0.25:
        raise Unbounded(f"cannot place {point} among the integers")
    return int(scope.arithmetic.exact(value) // 1)


def smooth_pieces(piece: Piece, scope: Scope) -> Iterator[Piece]:
    for power in _powers_of_constants(piece.integrands):
        if scope.rational(power.base) == 0:  # as in a binomial law with p = 0
            piece = piece.replacing(power, sp.Piecewise((1, sp.Eq(power.exp, 0)), (0, True)))
    return _without_kinks(piece, scope)


@lru_cache(maxsize=1024)
def _powers_of_constants(integrands: Integrands) -> list[sp.Pow]:
    powers = sp.Tuple(*integrands.expressions).atoms(sp.Pow)
    return [power for power in powers if power.exp.has(integrands.variable) and not power.base.has(integrands.variable)]


def _without_kinks(piece: Piece, scope: Scope) -> Iterator[Piece]:
    variable = piece.integrands.variable
    kink = first_kink(sp.Tuple(*piece.integrands.expressions), variable)
    if kink is None:
        yield from [piece] if piece.single else _between_singular_points(piece, scope)
        return
    if piece.single:
        yield from _without_kinks(piece.replacing(kink, _branch(kink, scope.extended({variable: piece.lower}))), scope)
        return
    points = []
    # Among integers the ends count too, so look a little beyond them.
    margin = sp.Rational(1, 3) if piece.integers else 0
    for switch in _switches(kink, piece, scope):
        points += sign_changes(switch, variable, piece.lower - margin, piece.upper + margin, scope)
    for part in cut(piece, ordered_between(points, -sp.oo, sp.oo, scope), scope):
        if not part.single:
            part = part.replacing(kink, _branch(kink, scope.extended({variable: part.inner_point()})))
        yield from _without_kinks(part, scope)


@lru_cache(maxsize=1024)
def first_kink(expression: sp.Basic, variable: sp.Symbol) -> sp.Basic | None:
    """A kink with none inside it. A Piecewise is settled before its branches, which may be undefined elsewhere."""
    if variable not in expression.free_symbols or getattr(expression, "bound_symbols", None):
        return None
    if isinstance(expression, sp.Piecewise):
        condition = expression.args[0].cond
        return first_kink(condition, variable) if variable in condition.free_symbols else expression
    for argument in expression.args:
        if (inner := first_kink(argument, variable)) is not None:
            return inner
    kinks = (sp.Rel, sp.Abs, sp.sign, sp.Heaviside, sp.Max, sp.Min, sp.KroneckerDelta, sp.floor, sp.ceiling)
    return expression if isinstance(expression, kinks) else None


def _switches(kink: sp.Basic, piece: Piece, scope: Scope) -> list[sp.Expr]:
    """Formulas whose signs decide the kink's branch."""
    if isinstance(kink, sp.Piecewise):
        return []
    if isinstance(kink, sp.Rel | sp.Max | sp.Min | sp.KroneckerDelta):
        return [kink.args[0] - kink.args[1]]
    argument, variable = kink.args[0], piece.integrands.variable
    if not isinstance(kink, sp.floor | sp.ceiling):
        return [argument]
    if not (piece.lower.is_infinite or piece.upper.is_infinite or argument.diff(variable).has(variable)):
        least, most = sorted(scope.extended({variable: end}).floor(argument) for end in (piece.lower, piece.upper))
        if most - least <= _MOST_JUMPS:
            return [argument - level for level in range(least, most + 2)]
    raise Unbounded(f"{kink} jumps too often in this range")


def _branch(kink: sp.Basic, inside: Scope) -> sp.Basic:
    arguments = kink.args
    match kink:
        case sp.Piecewise():  # its first condition is free of the variable
            return (
                arguments[0].expr
                if inside.holds(arguments[0].cond)
                else sp.Piecewise(*arguments[1:] or [(sp.nan, True)])
            )
        case sp.Rel():
            return sp.true if relation_holds(kink, inside.compare(*arguments)) else sp.false
        case sp.Max() | sp.Min():
            first_wins = (inside.compare(*arguments[:2]) > 0) == isinstance(kink, sp.Max)
            return kink.func(arguments[0 if first_wins else 1], *arguments[2:])
        case sp.Abs():
            return inside.compare(arguments[0]) * arguments[0]
        case sp.KroneckerDelta():
            return sp.Integer(inside.compare(*arguments[:2]) == 0)
        case sp.floor():
            return sp.Integer(inside.floor(arguments[0]))
        case sp.ceiling():
            return sp.Integer(-inside.floor(-arguments[0]))
    return kink.func(inside.compare(arguments[0]), *arguments[1:])


@lru_cache(maxsize=1024)
def vanishing_matters(integrands: Integrands) -> tuple[sp.Expr, ...]:
    """The parts under a logarithm, a root, a division or a high power."""
    whole = sp.Tuple(*integrands.expressions)
    parts = [power.base for power in whole.atoms(sp.Pow) if not _is_low_power(power)]
    parts += [logarithm.args[0] for logarithm in whole.atoms(sp.log)]
    return tuple(sp.ordered({part for part in parts if integrands.variable in part.free_symbols}))


def _is_low_power(power: sp.Pow) -> bool:
    return bool(power.exp.is_Integer and 0 <= power.exp <= LARGEST_PLAIN_POWER)


@lru_cache(maxsize=1024)
def _singular_points(integrands: Integrands) -> tuple[list[sp.Expr], list[sp.Pow]]:
    """Where that is cheap to tell; a point that is missed makes the error bound fail, and never makes it wrong."""
    variable, whole = integrands.variable, sp.Tuple(*integrands.expressions)
    parts = [part for part in vanishing_matters(integrands) if part.free_symbols <= whole.free_symbols]
    factors = [factor.as_base_exp()[0] for part in parts for factor in sp.Mul.make_args(part) if factor.has(variable)]
    points = [point for factor in factors for point in polynomial_zeros(factor, variable) or ()]
    high = [p for p in whole.atoms(sp.Pow) if p.base in parts and not p.exp.has(variable)]
    return points, [p for p in high if not p.exp.is_Rational or (p.exp.is_Integer and abs(p.exp) > LARGEST_PLAIN_POWER)]


def _between_singular_points(piece: Piece, scope: Scope) -> Iterator[Piece]:
    points, high_powers = _singular_points(piece.integrands)
    for part in cut(piece, ordered_between(points, piece.lower, piece.upper, scope), scope):
        for power in high_powers:  # these are bounded through the logarithm of their base
            inside = scope.extended({piece.integrands.variable: part.inner_point()})
            if not part.single and inside.number(power.base) < 0:
                part = part.replacing(power, sp.Pow(-1, power.exp) * sp.Pow(-power.base, power.exp, evaluate=False))
        yield part
