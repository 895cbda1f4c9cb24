"""All the places in an interval where a formula may change sign."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cmp_to_key, lru_cache
from itertools import pairwise

import sympy as sp
from flint import acb
from gmpy2 import mpq

from derive.core.errors import Unfinished
from derive.numerics.arithmetic import BOXES, Exact
from derive.numerics.charts import STEP, Asymptotics, End, Integrands
from derive.numerics.compiling import Compiled
from derive.numerics.failures import Unbounded
from derive.numerics.forms import Enclosure
from derive.numerics.roots import Root
from derive.numerics.scope import Scope, to_sympy
from derive.numerics.tails import TooEarly

_MOST_BOXES = 4000
_HIGHEST_DEGREE = 40
_TURN_BITS = 60
_MOST_COMBINED = 8  # fractions that are put over one denominator; a longer sum is quicker to enclose as it stands
_OFF_CENTRE = mpq(2003, 4096)  # so that a cut seldom falls on a round root


def sign_changes(
    expression: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr, scope: Scope
) -> list[sp.Expr]:
    """Exact zeros or poles strictly between the ends, in rising order, between which the formula keeps one sign.

    With a rigorous arithmetic the list is proved complete, or Unbounded is raised; otherwise it comes from a scan.
    """
    points: list[sp.Expr] = []
    for factor in _factors(expression, variable):
        known = polynomial_zeros(factor, variable)
        if known is None:
            search = _isolate if scope.arithmetic.rigorous else _scan_between_turns
            known = tuple(Root(factor, variable, *ends) for ends in search(factor, variable, lower, upper, scope))
        elif any(not scope.arithmetic.is_finite(scope.number(zero)) for zero in known):
            scope.compare(factor.diff(variable))  # a line with no zero; this raises unless it is known to be level
        points += known
    return ordered_between(points, lower, upper, scope)


def ordered_between(points: list[sp.Expr], lower: sp.Expr, upper: sp.Expr, scope: Scope) -> list[sp.Expr]:
    finite = [point for point in dict.fromkeys(points) if scope.arithmetic.is_finite(scope.number(point))]
    inside = [point for point in finite if scope.compare(lower, point) < 0 and scope.compare(point, upper) < 0]
    inside.sort(key=cmp_to_key(scope.compare))
    return inside[:1] + [later for earlier, later in pairwise(inside) if scope.compare(earlier, later)]


@lru_cache(maxsize=1024)
def _factors(expression: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    if not expression.has(variable) or expression.func is sp.exp:
        return ()
    if expression.is_Pow:
        return _factors(expression.base, variable)
    if expression.is_Mul:
        return tuple(part for factor in expression.args for part in _factors(factor, variable))
    if expression.func is sp.log:
        return _factors(expression.args[0] - 1, variable)
    is_short = len(expression.args) <= _MOST_COMBINED
    if is_short and expression.is_rational_function(variable) and not expression.is_polynomial(variable):
        return tuple(part for side in expression.as_numer_denom() for part in _factors(side, variable))
    return (expression,)


@lru_cache(maxsize=1024)
def polynomial_zeros(expression: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...] | None:
    """Every real zero, exactly; None unless it is a polynomial that is linear or has rational coefficients."""
    if not expression.is_polynomial(variable) or any(
        p.exp.is_Integer and p.exp > _HIGHEST_DEGREE for p in expression.atoms(sp.Pow)
    ):
        return None
    slope = expression.diff(variable)
    if not slope.has(variable):
        return (-expression.xreplace({variable: sp.S.Zero}) / slope,)
    polynomial = sp.Poly(expression, variable)
    if polynomial.degree() == 1:
        return (-polynomial.nth(0) / polynomial.nth(1),)
    if not (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
        return None
    zeros: list[sp.Expr] = []
    for factor, _ in polynomial.factor_list()[1]:
        if factor.degree() <= 2:
            zeros += [zero for zero in sp.roots(factor) if zero.is_real]
        else:
            zeros += [Root(factor.as_expr(), variable, *ends) for ends, _ in factor.intervals()]
    return tuple(zeros)


def _frame(lower: sp.Expr, upper: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The origin and unit of a coordinate in which the ends are among -oo, 0, 1 and oo."""
    if lower.is_infinite or upper.is_infinite:
        return (sp.S.Zero if upper.is_infinite else upper) if lower.is_infinite else lower, sp.S.One
    return lower, upper - lower


def scan(
    expression: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr, scope: Scope, also: Sequence[sp.Expr] = ()
) -> list[tuple[sp.Expr, sp.Expr]]:
    """Brackets around the changes of sign that show on a grid, geometric towards the ends, or at further points."""
    arithmetic, (origin, unit) = scope.arithmetic, _frame(lower, upper)
    if lower.is_infinite or upper.is_infinite:
        outward = [mpq(2) ** power * _OFF_CENTRE for power in [*range(-40, -4, 6), *range(-4, 8), *range(8, 70, 4)]]
        grid = [-u for u in outward[::-1]] * bool(lower.is_infinite) + outward * bool(upper.is_infinite)
    else:
        inward = [mpq(2) ** power for power in range(-40, -5, 5)]
        grid = inward + [(index + _OFF_CENTRE) / 16 for index in range(16)] + [1 - u for u in inward[::-1]]
    start, length = scope.number(origin), scope.number(unit)
    grid = sorted([*grid, *(arithmetic.exact((scope.number(point) - start) / length) for point in also)])
    (values,) = Compiled([expression], [variable], scope).columns([start + length * arithmetic.number(u) for u in grid])
    signed = [(u, sign) for u, sign in zip(grid, map(arithmetic.sign, values), strict=True) if sign]
    changes = [(left, right) for (left, before), (right, after) in pairwise(signed) if before != after]
    return [(origin + unit * to_sympy(left), origin + unit * to_sympy(right)) for left, right in changes]


def _scan_between_turns(
    expression: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr, scope: Scope
) -> list[tuple[sp.Expr, sp.Expr]]:
    """Two zeros that fall between the same grid points have a turning point between them, which the slope shows."""
    slope, turns = expression.diff(variable), []
    if not slope.has(sp.Derivative, sp.Integral, sp.Sum):
        rough = scope.extended({}, _TURN_BITS)
        for ends in scan(slope, variable, lower, upper, scope):
            with suppress(Unfinished):
                turns.append(to_sympy(scope.arithmetic.exact(rough.number(Root(slope, variable, *ends)))))
    return scan(expression, variable, lower, upper, scope, turns)


def _settled_from(integrands: Integrands, end: End, scope: Scope) -> Exact:
    """A value of s beyond which the formula keeps its sign."""
    asymptotics = Asymptotics(end.far()(integrands, measure=False), scope)
    for reach in (2, 4, 8, 16, 32, 64, 128):
        try:
            asymptotics.signs(reach)
        except TooEarly:
            continue
        return mpq(2) ** reach
    raise Unbounded(f"the sign of {integrands.expressions[0]} near an end of its range is not known")


def _isolate(
    expression: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr, scope: Scope
) -> list[tuple[sp.Expr, sp.Expr]]:
    """Bisect until each part has no zero, or is monotone."""
    arithmetic, (origin, unit) = scope.arithmetic, _frame(lower, upper)
    integrands, stepped = Integrands((expression,), variable), scope.extended({STEP: unit})
    if lower.is_infinite:
        first = -_settled_from(integrands, End(origin, -1, finite=False), stepped)
    else:
        first = 1 / _settled_from(integrands, End(lower, 1, finite=True), stepped)
    if upper.is_infinite:
        last = _settled_from(integrands, End(origin, 1, finite=False), stepped)
    else:
        last = int(not lower.is_infinite) - 1 / _settled_from(integrands, End(upper, -1, finite=True), stepped)

    def place(u: Exact) -> sp.Expr:
        return origin + unit * to_sympy(u)

    enclosure = Enclosure([expression, expression.diff(variable)], variable, scope, apart=True)
    value_at = Compiled([expression], [variable], scope)
    brackets: list[tuple[sp.Expr, sp.Expr]] = []
    pending = [(first, last)]
    for _ in range(_MOST_BOXES):
        if not pending:
            return brackets
        left, right = pending.pop()
        ends = scope.number(place(left)), scope.number(place(right))
        box = arithmetic.hull(*ends)
        value, slope, *exponents = enclosure.near(box.mid())(acb(box), acb(box.mid()))
        if not all(exponent.is_finite() for exponent in exponents):
            value = BOXES.nan
        if value.is_finite() and not value.real.contains(0):
            continue
        signs = {arithmetic.sign(value_at(end)[0]) for end in ends}
        if value.is_finite() and slope.is_finite() and not slope.real.contains(0) and 0 not in signs:
            brackets += [(place(left), place(right))] * (len(signs) == 2)
        else:
            cut = left + (right - left) * _OFF_CENTRE
            pending += [(cut, right), (left, cut)]
    raise Unbounded(f"the zeros of {expression} could not be separated")
