"""Naming the family of a kernel from its shape, so that conjugacy needs no table of pairs."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp
from sympy import oo

from derive.calculus.facts import Facts
from derive.calculus.integral_table import centre_and_spread
from derive.calculus.series import ratio_of
from derive.calculus.shapes import Shape, shape_of
from derive.calculus.tidy import tidy
from derive.core.domains import Interval
from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES

_Match = tuple[sp.Expr, str, dict[str, sp.Expr]]


@dataclass(frozen=True)
class Recognised:
    """`subject`, the variable or a rising function of it, has the law, perhaps cut down to a narrower range."""

    subject: sp.Expr
    law: Distribution
    truncated: bool


def recognise(kernel: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> Recognised | None:
    match = _count_family(kernel, x, span, facts) if span.integers else _continuous_family(kernel, x, span, facts)
    if match is None:
        return None
    subject, name, arguments = match
    law = FAMILIES[name](x, **{key: tidy(value, facts) for key, value in arguments.items()})
    if not all(facts.decide(condition) for requirement in law.requirements for condition in requirement.conditions):
        return None
    assert isinstance(law.support, Interval)
    ends = (end if end.is_infinite else subject.xreplace({x: end}) for end in (span.lower, span.upper))
    whole = all(map(facts.equal, ends, (law.support.lower, law.support.upper)))
    return Recognised(subject, law, not whole)


def _continuous_family(kernel: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> _Match | None:
    shape = shape_of(kernel, x, span, facts)
    if shape is None:
        return _log_normal(kernel, x, span, facts)
    if shape.polynomial.has(x) or shape.logarithms:
        return None
    if shape.quadratics:
        return None if shape.powers or shape.exponent or len(shape.quadratics) > 1 else _student(shape)
    return _exponential_family(shape, facts) if shape.exponent else _power_family(shape)


def _power_family(shape: Shape) -> _Match | None:
    x, lower, upper, powers = shape.x, shape.span.lower, shape.span.upper, shape.powers
    if not powers:
        return x, "Uniform", {"lower": lower, "upper": upper}
    if upper == oo:
        if len(powers) > 1:
            return None
        ((root, power),) = powers.items()
        return x - root, "Pareto", {"shape": -power - 1, "scale": lower - root}
    is_proportion = all(shape.sides[root] == {0: 1, 1: -1}.get(root) for root in powers)
    if is_proportion and lower.is_nonnegative and (1 - upper).is_nonnegative:
        return x, "Beta", {"a": powers.get(sp.S.Zero, sp.S.Zero) + 1, "b": powers.get(sp.S.One, sp.S.Zero) + 1}
    if powers.keys() <= {lower, upper} and lower != -oo:
        a, b = (powers.get(end, sp.S.Zero) + 1 for end in (lower, upper))
        return (x - lower) / (upper - lower), "Beta", {"a": a, "b": b}
    if powers.keys() == {0} and shape.sides[sp.S.Zero] > 0:
        return x, "Pareto", {"shape": -powers[sp.S.Zero] - 1, "scale": lower}
    return None


def _exponential_family(shape: Shape, facts: Facts) -> _Match | None:
    x, exponent, powers = shape.x, shape.exponent, shape.powers
    if 2 in exponent and exponent.keys() <= {1, 2} and not powers:
        variance = -1 / (2 * exponent[2])
        return x, "Normal", {"mean": exponent.get(1, 0) * variance, "variance": variance}
    if len(exponent) > 1 or len(powers) > 1 or shape.span.lower == -oo or -1 in shape.sides.values():
        return None
    ((k, coefficient),) = exponent.items()
    root, power = next(iter(powers.items()), (shape.span.lower if k == 1 else sp.S.Zero, sp.S.Zero))
    if k == 1:
        arguments = {"shape": power + 1} if power != 0 else {}
        return x - root, "Gamma" if arguments else "Exponential", {**arguments, "rate": -coefficient}
    if root != 0:
        return None
    if facts.is_positive(-k):
        return x**-k, "InverseGamma", {"shape": (power + 1) / k, "scale": -coefficient}
    if facts.equal(power + 1, k):
        return x, "Weibull", {"shape": k, "scale": (-coefficient) ** (-1 / k)}
    return x**k, "Gamma", {"shape": (power + 1) / k, "rate": -coefficient}


def _student(shape: Shape) -> _Match:
    ((quadratic, power),) = shape.quadratics.items()
    centre, spread = centre_and_spread(quadratic, shape.x)
    df = -2 * power - 1
    arguments = {"location": centre, "scale": sp.sqrt(spread / df)}
    return (shape.x, "Cauchy", arguments) if df == 1 else (shape.x, "StudentT", {"df": df, **arguments})


def _log_normal(kernel: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> _Match | None:
    if not kernel.has(sp.log(x)) or (span.lower, span.upper) != (0, oo):
        return None
    v = sp.Dummy(real=True)
    shape = shape_of(kernel.xreplace({x: sp.exp(v)}) * sp.exp(v), v, Interval(), facts)
    if shape is None or shape.polynomial.has(v) or shape.quadratics or not (match := _exponential_family(shape, facts)):
        return None
    return x, "LogNormal", {"mu": match[2]["mean"], "sigma": sp.sqrt(match[2]["variance"])}


def _count_family(kernel: sp.Expr, k: sp.Symbol, span: Interval, facts: Facts) -> _Match | None:
    ratio, first = ratio_of(kernel, k), span.lower
    if ratio is None or first.is_infinite:
        return None
    z = ratio.z
    if not ratio.above and not ratio.below:
        if z == 1:
            return k, "DiscreteUniform", {"lower": first, "upper": span.upper}
        return k - first + 1, "Geometric", {"p": 1 - z}
    if len(ratio.below) != 1 or len(ratio.above) > 1 or not facts.is_integer(origin := 1 - ratio.below[0]):
        return None
    if not ratio.above:
        return k - origin, "Poisson", {"rate": z}
    if facts.is_positive(-z):
        return k - origin, "Binomial", {"n": -ratio.above[0] - origin, "p": z / (z - 1)}
    return k - origin, "NegativeBinomial", {"r": ratio.above[0] + origin, "p": 1 - z}
