"""Where a real formula may change sign: in closed form where there is one, and otherwise as isolated roots."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from itertools import pairwise
from operator import add, mul

import sympy as sp

from derive.calculus.facts import Facts, relation
from derive.calculus.failures import NoClosedForm
from derive.calculus.logarithms import log_of
from derive.core.domains import Interval
from derive.core.errors import OutOfTime
from derive.core.timelimit import within
from derive.numerics import ARB, ARB_ESTIMATES
from derive.numerics.evaluation import Evaluator
from derive.numerics.zeros import sign_changes

_BITS = 128
_SECONDS = 0.7  # for a closed form, where numbers would do
_MOST_PERIODS = 20
_HIGHEST_FACTORED = 12
_MOST_DENOMINATORS = 8
_Inverse = Callable[[sp.Expr], sp.Expr]
_INVERSES: dict[type, tuple[_Inverse, sp.Expr, sp.Expr]] = {  # with the ends of the function's range
    sp.exp: (sp.log, sp.S.Zero, sp.oo),
    sp.log: (sp.exp, -sp.oo, sp.oo),
    sp.atan: (sp.tan, -sp.pi / 2, sp.pi / 2),
    sp.asin: (sp.sin, -sp.pi / 2, sp.pi / 2),
    sp.erf: (sp.erfinv, sp.S.NegativeOne, sp.S.One),
    sp.erfc: (lambda y: sp.erfinv(1 - y), sp.S.Zero, sp.Integer(2)),
    sp.tanh: (sp.atanh, sp.S.NegativeOne, sp.S.One),
    sp.sinh: (sp.asinh, -sp.oo, sp.oo),
}


def turning_points(
    expression: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts, proved: bool = True
) -> list[sp.Expr]:
    """Points strictly inside the span, in rising order, between which a formula without kinks keeps one sign.

    Raises NoClosedForm if symbols stand in the way, and Unbounded if the list cannot be proved complete; without
    `proved`, it then comes from a scan.
    """
    if not (expression.free_symbols - {x}) | span.free_symbols <= facts.values.keys():
        return ordered_inside(closed_zeros(expression, x, span, facts), span, facts)
    with suppress(NoClosedForm, OutOfTime):
        return ordered_inside(within(_SECONDS, lambda: closed_zeros(expression, x, span, facts)), span, facts)
    arithmetic = ARB if proved else ARB_ESTIMATES
    with arithmetic.precision(_BITS):
        return sign_changes(expression, x, span.lower, span.upper, Evaluator(facts.values, arithmetic, _BITS // 2))


def ordered_inside(points: Iterable[sp.Expr], span: Interval, facts: Facts) -> list[sp.Expr]:
    inside = [p for p in dict.fromkeys(points) if not (facts.at_most(p, span.lower) or facts.at_most(span.upper, p))]
    inside.sort(key=facts.order)
    return inside[:1] + [later for earlier, later in pairwise(inside) if not facts.equal(earlier, later)]


def closed_zeros(expression: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[sp.Expr]:
    """The zeros and poles in the span, and perhaps some outside it. Raises NoClosedForm."""
    if x not in expression.free_symbols or isinstance(expression, sp.exp):
        return []
    if expression.is_Mul:
        return [zero for factor in expression.args for zero in closed_zeros(factor, x, span, facts)]
    if expression.is_Pow or isinstance(expression, sp.Abs):
        return closed_zeros(expression.args[0], x, span, facts)
    if isinstance(expression, sp.gamma | sp.factorial | sp.binomial):
        if facts.inside(x, span).is_positive(expression):
            return []
        raise NoClosedForm(f"cannot tell the sign of {expression}")
    if len({power.base for power in expression.atoms(sp.Pow) if power.exp == -1 and power.has(x)}) > _MOST_DENOMINATORS:
        raise NoClosedForm(f"the equation in {x} has too high a degree")
    constant, varying = expression.as_independent(x, as_Add=True)
    coefficient, core = sp.factor_terms(varying).as_independent(x, as_Add=False)
    if not core.is_Add and not core.is_Mul:
        if not facts.sign(coefficient):
            return []
        poles = closed_zeros(core.base, x, span, facts) if core.is_Pow and core.exp.is_negative else []
        return poles + _preimages(core, -constant / coefficient, x, span, facts)
    if expression.is_polynomial(x):
        return _polynomial_zeros(expression, x, span, facts)
    return _transcendental_zeros(expression, x, span, facts)


def _preimages(function: sp.Expr, value: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[sp.Expr]:
    if function == x:
        return [value]
    if function.is_Pow and not function.exp.has(x):
        inner, values = function.base, _real_roots_of(value, function.exp, facts)
    elif function.is_Pow and not function.base.has(x):
        solvable = facts.sign(value) > 0 and facts.sign(function.base - 1)
        inner, values = function.exp, [sp.log(value) / sp.log(function.base)] if solvable else []
    elif function.func in _INVERSES:
        inverse, least, most = _INVERSES[function.func]
        reached = all(facts.holds(sp.Lt(*pair, evaluate=False)) for pair in ((least, value), (value, most)))
        inner, values = function.args[0], [inverse(value)] if reached else []
    elif isinstance(function, sp.sin | sp.cos):
        inner, values = function.args[0], _angles(function, value, x, span, facts)
    else:
        raise NoClosedForm(f"cannot solve {function} = {value} for {x}")
    return [zero for target in values for zero in closed_zeros(inner - target, x, span, facts)]


def _angles(function: sp.Expr, value: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[sp.Expr]:
    """Where a sine or cosine of a linear argument has the value, over the periods that the span meets."""
    turns = [function.args[0].xreplace({x: end}) / (2 * sp.pi) for end in (span.lower, span.upper)]
    is_bounded = all(turn.is_number and turn.is_finite and abs(turn) < _MOST_PERIODS for turn in turns)
    if function.args[0].diff(x).has(x) or not is_bounded:
        raise NoClosedForm(f"cannot solve {function} = {value} for {x}")
    if not facts.holds(sp.And(value >= -1, value <= 1)):
        return []
    first = (
        (sp.asin(value), sp.pi - sp.asin(value)) if isinstance(function, sp.sin) else (sp.acos(value), -sp.acos(value))
    )
    return [angle + 2 * sp.pi * k for angle in first for k in range(sp.floor(min(turns)) - 1, sp.floor(max(turns)) + 2)]


def _real_roots_of(value: sp.Expr, exponent: sp.Expr, facts: Facts) -> list[sp.Expr]:
    sign = facts.sign(value)
    if not sign:
        return [sp.S.Zero]
    root = (sign * value) ** (1 / exponent)
    if exponent.is_Integer and exponent.is_odd:
        return [sign * root]
    return [] if sign < 0 else [-root, root] if exponent.is_Integer else [root]


def _polynomial_zeros(expression: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[sp.Expr]:
    if degree_bound(expression, x) > _HIGHEST_FACTORED:
        raise NoClosedForm(f"the equation in {x} has too high a degree")
    polynomial = sp.Poly(expression, x)
    coefficients = [sp.factor_terms(coefficient) for coefficient in polynomial.all_coeffs()]
    while len(coefficients) > 1 and not facts.sign(coefficients[0]):
        coefficients.pop(0)
    if len(coefficients) <= 2:
        return [-constant / coefficients[0] for constant in coefficients[1:]]
    factored = sp.factor(polynomial.as_expr())
    if factored.is_Pow or len([factor for factor in sp.Mul.make_args(factored) if factor.has(x)]) > 1:
        return closed_zeros(factored, x, span, facts)
    if len(coefficients) > 3:
        # A power of x - c, plus a constant.
        degree = len(coefficients) - 1
        centre = -coefficients[1] / (degree * coefficients[0])
        rest = sp.expand(expression - coefficients[0] * (x - centre) ** degree)
        if rest.has(x):
            raise NoClosedForm(f"the equation in {x} has degree {degree}")
        return [centre + root for root in _real_roots_of(-rest / coefficients[0], sp.Integer(degree), facts)]
    a, b, c = coefficients
    discriminant = sp.factor(b**2 - 4 * a * c)
    if not facts.holds(relation(discriminant, ">=")):
        return []
    return [(-b + side * sp.sqrt(discriminant)) / (2 * a) for side in (-1, 1)]


def as_poly(polynomial: sp.Expr, x: sp.Symbol) -> sp.Poly:
    """By polynomial arithmetic, which is far quicker than expanding the expression."""
    if polynomial.is_Pow and polynomial.has(x):
        return as_poly(polynomial.base, x) ** int(polynomial.exp)
    if (polynomial.is_Mul or polynomial.is_Add) and polynomial.has(x):
        return reduce(mul if polynomial.is_Mul else add, (as_poly(part, x) for part in polynomial.args))
    return sp.Poly(polynomial, x)


def degree_bound(polynomial: sp.Expr, x: sp.Symbol) -> int:
    """Without multiplying it out."""
    if polynomial.is_Pow and polynomial.has(x):
        return int(polynomial.exp) * degree_bound(polynomial.base, x)
    degrees = [degree_bound(part, x) for part in polynomial.args if part.has(x)]
    return sum(degrees) if polynomial.is_Mul else max(degrees, default=int(polynomial == x))


def _transcendental_zeros(expression: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[sp.Expr]:
    if expression.has(sp.Integral, sp.Sum):
        raise NoClosedForm(f"cannot solve for {x} under an integral or a sum")
    top, bottom = sp.factor_terms(expression).as_numer_denom()
    if bottom.has(x) and (expression.is_rational_function(x) or len(sp.Add.make_args(expression)) > 2):
        return closed_zeros(top, x, span, facts) + closed_zeros(bottom, x, span, facts)
    grouped = sp.factor_terms(expression).as_independent(x, as_Add=False)[1]
    if not grouped.is_Add:
        return closed_zeros(grouped, x, span, facts)
    weights: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand_mul(grouped, deep=False)):
        weight, shape = term.as_independent(x, as_Add=False)
        weights[shape] = weights.get(shape, 0) + weight
    terms = [weight * shape for shape, weight in weights.items() if weight != 0]
    if len(terms) == 2 and (balance := _log_balance(terms, x, span, facts)) is not None:
        return closed_zeros(balance, x, span, facts)
    logs = [shape for shape in weights if shape != 1]
    if len(logs) == 2 and all(isinstance(shape, sp.log) for shape in logs):
        ratio = sp.cancel(weights[logs[1]] / weights[logs[0]])
        if ratio.is_Integer and abs(ratio) <= 2 and facts.sign(weights[logs[0]]):
            level = sp.exp(-weights.get(sp.S.One, sp.S.Zero) / weights[logs[0]])
            top, bottom = (logs[0].args[0] * logs[1].args[0] ** ratio).as_numer_denom()
            return closed_zeros(top - level * bottom, x, span, facts)
    return _zeros_in_generator(grouped, x, span, facts)


def _log_balance(terms: list[sp.Expr], x: sp.Symbol, span: Interval, facts: Facts) -> sp.Expr | None:
    """For A + B with known signs: log|A| - log|B| if they differ, which has the same zeros, or 1 if they agree."""
    inside = facts.inside(x, span)
    parts = [term.as_independent(x, as_Add=False) for term in terms]
    if any(shape.has(sp.log, sp.polygamma) or not inside.is_positive(shape) for _, shape in parts):
        return None
    if facts.sign(parts[0][0]) * facts.sign(parts[1][0]) >= 0:
        return sp.S.One
    bases = (factor.as_base_exp()[0] for _, shape in parts for factor in sp.Mul.make_args(shape))
    positive = frozenset(base for base in bases if inside.is_positive(base))
    level = sp.log(-parts[1][0] / parts[0][0])
    return sp.expand_mul(log_of(parts[0][1], positive) - log_of(parts[1][1], positive)) - level


def _zeros_in_generator(expression: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[sp.Expr]:
    """For a rational function of one inner function, such as exp(x) or log(x)."""
    y = sp.Dummy(real=True)
    inner = [part for part in expression.atoms(sp.Function, sp.Pow) if part.has(x) and not part.is_rational_function(x)]
    for generator in sp.ordered(inner):
        outer = expression.subs(generator, y)
        if not outer.has(x) and outer.is_rational_function(y):
            values = closed_zeros(outer, y, Interval(), facts)
            return [zero for value in values for zero in _preimages(generator, value, x, span, facts)]
    raise NoClosedForm(f"cannot solve {expression} = 0 for {x}")
