"""Likelihoods whose only stationary point is their global maximum, and finding that point."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from statistics import median

import mpmath
import sympy as sp

from derive.calculus.facts import Facts, relation
from derive.calculus.pieces import inner_point
from derive.core.domains import Interval
from derive.core.errors import Unfinished
from derive.distributions.distribution import Distribution
from derive.distributions.sufficiency import separate
from derive.numerics import ARB, MPMATH, evaluate
from derive.numerics.compiling import Compiled
from derive.numerics.evaluation import Evaluator
from derive.numerics.joint_roots import JointRoot, with_jacobian
from derive.statement.data import Event, Observed
from derive.statement.spaces import domain_where
from derive.statement.statement import Statement

Point = Mapping[sp.Symbol, sp.Expr]
_BITS = 160
_MOST_STEPS = 400
_CLOSE_ENOUGH = 1e-24  # the rise that a further Newton step promises
_KINKS = (sp.Abs, sp.Piecewise, sp.Max, sp.Min, sp.sign)
_SIMPLE_DENOMINATOR = 10**5
_GEODESIC = "the log-likelihood is concave along the geodesics of the half-plane of locations and scales"
_LOG_CONCAVE = "the density is log-concave, so the log-likelihood is concave in 1/scale and location/scale"
_FAMILIES = {
    **dict.fromkeys(["Logistic", "Normal", "LogNormal"], _LOG_CONCAVE),
    "Weibull": "the log-likelihood is concave in the shape and in the shape times the log of the scale",
    "Cauchy": _GEODESIC,
    "StudentT": _GEODESIC,
}


def by_family(statement: Statement) -> str | None:
    """Why a stationary point is the global maximum, where that is known of the model's family."""
    law, parameters = statement.model[0].distribution, set(statement.parameters)
    if len(statement.model) > 1 or not _values(statement):
        return None
    # The chance of an interval is log-concave wherever the density is; the normal laws need this only then.
    is_censored = any(isinstance(datum, Event) for datum in statement.data)
    if _FAMILIES.get(str(law.family)) == _GEODESIC if is_censored else law.family in ("Normal", "LogNormal"):
        return None
    if law.family is None:
        return _LOG_CONCAVE if _location_and_scale(law, statement.parameters) else None
    free = {name: value for name, value in law.arguments.items() if value.has(*parameters)}
    if len(free) != len(parameters) or set(free.values()) != parameters or "df" in free:
        return None
    if _FAMILIES.get(law.family) == _GEODESIC and "location" in free:
        return _GEODESIC if "scale" in free and (law.arguments.get("df", sp.S.One) - 1).is_nonnegative else None
    return _FAMILIES.get(law.family)


@lru_cache(maxsize=16)
def _location_and_scale(law: Distribution, parameters: tuple[sp.Symbol, ...]) -> dict[str, sp.Symbol]:
    """The two parameters by those roles, if a typed law is a smooth log-concave density on the line, so moved."""
    x, unit = law.variable, sp.Dummy(positive=True)
    is_on_line = isinstance(law.support, Interval) and (law.support.lower, law.support.upper) == (-sp.oo, sp.oo)
    if len(parameters) == 2 and is_on_line and not law.discrete and not law.density.has(*_KINKS):
        for location, scale in permutations(parameters):
            standard = law.log_density.xreplace({x: location + unit * x, scale: unit}) + sp.log(unit)
            standard = sp.expand(standard)
            if not standard.has(location, unit) and Facts().decide(relation(standard.diff(x, 2), "<=")):
                return {"location": location, "scale": scale}
    return {}


def as_exponential_family(laws: Sequence[Distribution], point: Point, facts: Facts) -> str | None:
    """Why a stationary point is the global maximum, where the laws fill an exponential family about that point."""
    natural: list[sp.Expr] = []
    parameters = list(point)
    for law in laws:
        weights = separate(law.log_density, law.variable, set(parameters))
        if weights is None or not law.support.free_symbols.isdisjoint(parameters):
            return None
        natural += [weight for shape, weight in weights.items() if shape != 1]
    # The natural parameters must range over a flat set of the same dimension, which the parameters chart.
    slopes = [[sp.simplify(weight.diff(name)) for name in parameters] for weight in natural]
    rows = [
        {(j, shape): c for j, slope in enumerate(row) for shape, c in _terms(slope, parameters).items()}
        for row in slopes
    ]
    keys = list({key for row in rows for key in row})
    if not keys or sp.Matrix([[row.get(key, 0) for key in keys] for row in rows]).rank() != len(parameters):
        return None
    jacobian = sp.Matrix(slopes)
    if not facts.is_positive((jacobian.T * jacobian).det().xreplace(point)):
        return None
    return "this is an exponential family, whose log-likelihood is concave in its natural parameters"


def _terms(formula: sp.Expr, parameters: Sequence[sp.Symbol]) -> dict[sp.Expr, sp.Expr]:
    terms: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand_mul(formula)):
        weight, shape = sp.factor(term).as_independent(*parameters, as_Add=False)
        terms[shape] = terms.get(shape, 0) + weight
    return terms


def _values(statement: Statement) -> list[sp.Expr]:
    """The observed numbers, and the ends of the intervals that other draws fell in. Empty if there are other data."""
    values: list[sp.Expr] = []
    for datum in statement.data:
        if isinstance(datum, Observed):
            values += datum.values
        elif isinstance(datum, Event) and isinstance(
            span := domain_where(datum.condition, datum.variable.symbol), Interval
        ):
            values += [end for end in (span.lower, span.upper) if not end.is_infinite]
        else:
            return []
    return values if all(value.is_number for value in values) else []


def first_guess(statement: Statement) -> dict[sp.Symbol, sp.Expr]:
    spaces = statement.over
    guess = {name: inner_point(space) for name, space in spaces.items() if isinstance(space, Interval)}
    if by_family(statement):
        values, law = _values(statement), statement.model[0].distribution
        values = [sp.log(value) for value in values if value > 0] if law.family == "LogNormal" else values
        *_, location, scale = (law.arguments if law.family else _location_and_scale(law, statement.parameters)).values()
        centre = median(values)
        spread = centre if law.family == "Weibull" else median(abs(value - centre) for value in values)
        guess |= {location: sp.S.One if law.family == "Weibull" else centre, scale: spread or sp.S.One}
    return {name: guess[name] for name in spaces}


def stationary_point(log_likelihood: sp.Expr, guess: Point, facts: Facts) -> dict[sp.Symbol, sp.Expr] | None:
    """A local maximum that is proved to exist, found by climbing from the guess; None if the climb finds none."""
    names = tuple(guess)
    slopes = sp.Tuple(*(log_likelihood.diff(name) for name in names))
    with MPMATH.precision(_BITS):
        scope = Evaluator(facts.values, MPMATH, _BITS)
        height, local = (Compiled(own, names, scope) for own in ([log_likelihood], with_jacobian(slopes, names)))
        positive = [facts.is_positive(name) for name in names]
        top = _climb(height, local, mpmath.matrix([scope.number(value) for value in guess.values()]), positive)
        if top is None:
            return None
        start = [sp.Rational(mpmath.nstr(value, 25)) for value in top[0]]
        units = sp.Tuple(*(sp.Integer(2) ** int(mpmath.mag(value)) for value in top[1]))
    for index, name in enumerate(names):  # symmetry can make a coordinate a simple number, even zero
        simple = sp.Rational(Fraction(start[index].p, start[index].q).limit_denominator(_SIMPLE_DENOMINATOR))
        is_near = abs(simple - start[index]) < units[index] / 10**11
        if is_near and facts.decide(relation(slopes[index].xreplace({name: simple}), "==")):
            others = {other: value for other, value in zip(names, start, strict=True) if other != name}
            rest = stationary_point(log_likelihood.xreplace({name: simple}), others, facts) if others else {}
            return None if rest is None else {name: simple, **rest}
    point = {name: JointRoot(slopes, name, sp.Tuple(*zip(names, start, strict=True)), units) for name in names}
    try:
        evaluate(point[names[0]], facts.values, _BITS // 2, ARB)
    except Unfinished:
        return None
    return point


def _climb(
    height: Compiled, local: Compiled, point: mpmath.matrix, positive: Sequence[bool]
) -> tuple[mpmath.matrix, list[mpmath.mpf]] | None:
    """Newton's method, damped until a step goes up. Returns the top, and the peak's width along each variable."""
    count, damping, (level,) = len(point), mpmath.mpf(0), height(*point)
    for _ in range(_MOST_STEPS):
        values = local(*point)
        slope = mpmath.matrix(values[:count])
        bend = -mpmath.matrix([values[count * (i + 1) : count * (i + 2)] for i in range(count)])
        newton, step = (_damped_step(bend, slope, own) for own in (0, damping))
        if newton and abs(mpmath.fdot(newton, slope)) < _CLOSE_ENOUGH and all(bend[i, i] > 0 for i in range(count)):
            return point + newton, [1 / mpmath.sqrt(bend[i, i]) for i in range(count)]
        if step is None:
            damping = 4 * damping + 1
            continue
        # A positive variable moves by a factor, which keeps it positive and follows a ridge such as shape x scale.
        moves = zip(point, step, positive, strict=True)
        moved = mpmath.matrix(
            [own * mpmath.exp(max(-3, min(by / own, 3))) if scales else own + by for own, by, scales in moves]
        )
        (higher,) = height(*moved)
        if higher >= level:
            point, level, damping = moved, higher, damping / 4
        else:
            damping = 4 * damping + 1e-4
    return None


def _damped_step(bend: mpmath.matrix, slope: mpmath.matrix, damping: mpmath.mpf) -> mpmath.matrix | None:
    try:
        return mpmath.lu_solve(bend + damping * mpmath.diag([abs(bend[i, i]) for i in range(bend.rows)]), slope)
    except (ZeroDivisionError, TypeError):  # mpmath's two ways to say that a matrix is singular or undefined
        return None
