"""A candidate for an integral's closed form. It is a guess until `totals` has confirmed it."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from derive.calculus.approximate import diverges
from derive.calculus.facts import Facts
from derive.calculus.failures import Infinite
from derive.calculus.integral_table import table_integral
from derive.calculus.logarithms import log_of
from derive.calculus.shapes import Shape, monic_factors, multiplied_out, shape_of
from derive.calculus.unevaluated import unevaluated
from derive.core.domains import Interval

_MOST_POLES = 12


def closed_integral(
    integrand: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts, substitutions: int = 1
) -> sp.Expr | None:
    """For an integrand with no kink or pole inside the span. Raises Infinite."""
    if integrand.has(sp.Integral, sp.Sum) and any(
        x in part.free_symbols for part in integrand.atoms(sp.Integral, sp.Sum)
    ):
        return None
    shape = shape_of(integrand, x, span, facts)
    for method in (table_integral, _by_partial_fractions):
        if shape and (value := method(shape, facts)) is not None:
            return value
    terms = [integrand] if shape else multiplied_out(_with_logs_opened(integrand, x, span, facts), x)
    if terms != [integrand] and (value := _termwise(terms, x, span, facts, substitutions)) is not None:
        return value
    for v, changed, new_span in _substitutions(integrand, x, span, facts) if substitutions else ():
        if (value := closed_integral(changed, v, new_span, facts, substitutions - 1)) is not None:
            return value
    return None


def _with_logs_opened(integrand: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> sp.Expr:
    inside = facts.inside(x, span)

    def opened(logarithm: sp.log) -> sp.Expr:
        argument = sp.factor_terms(logarithm.args[0])
        bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(argument))
        return log_of(argument, frozenset(base for base in bases if inside.is_positive(base)))

    logarithms = {part: opened(part) for part in integrand.atoms(sp.log) if part.has(x)}
    hyperbolic = {part: part.rewrite(sp.exp) for part in integrand.atoms(sp.sinh, sp.cosh)}
    return integrand.xreplace(logarithms | hyperbolic)


def _termwise(terms: list[sp.Expr], x: sp.Symbol, span: Interval, facts: Facts, substitutions: int) -> sp.Expr | None:
    values, infinite = [], []
    for term in terms:
        try:
            if (value := closed_integral(term, x, span, facts, substitutions)) is None:
                return None
            values.append(value)
        except Infinite:
            infinite.append(term)
    if len(infinite) > 1:  # they may cancel
        whole = unevaluated(sp.Add(*infinite), x, span)
        examples = facts.examples(whole.free_symbols, 2)
        if not (examples and all(diverges(whole, example) for example in examples)):
            return None
    if infinite:
        raise Infinite
    return sp.Add(*values)


def _by_partial_fractions(shape: Shape, facts: Facts) -> sp.Expr | None:
    x, span = shape.x, shape.span
    powers = [*shape.powers.values(), *shape.quadratics.values()]
    if shape.logarithms or not all(power.is_Integer for power in powers) or sum(map(abs, powers)) > _MOST_POLES:
        return None
    if len(shape.singular_roots) + len(shape.quadratics) < 2 or (shape.exponent and shape.quadratics):
        return None
    if any(shape.powers.get(end, 0) < 0 for end in (span.lower, span.upper)):
        return None
    rational = shape.polynomial_without() * sp.Mul(*(base**power for base, power in shape.quadratics.items()))
    if rational.atoms(sp.Function) or len(rational.free_symbols) > 3:
        return None
    weight = sp.exp(sp.Add(*(c * x**k for k, c in shape.exponent.items())))
    total = sp.S.Zero
    for fraction in sp.Add.make_args(sp.apart(rational, x)):
        if not shape.exponent and (span.lower.is_infinite or span.upper.is_infinite) and _degree(fraction, x) == -1:
            if _degree(rational, x) > -2:
                raise Infinite
            # The logarithms of the simple poles cancel at infinity, so only their finite ends count.
            bottom = sp.Poly(sp.denom(fraction), x).monic().as_expr()
            slope = sp.Poly(sp.numer(fraction), x).LC() / sp.Poly(sp.denom(fraction), x).LC() / sp.degree(bottom, x)
            ends = ((1, span.upper), (-1, span.lower))
            total += slope * sum(
                side * sp.log(abs(bottom.xreplace({x: end}))) for side, end in ends if not end.is_infinite
            )
            fraction = sp.cancel(fraction - slope * bottom.diff(x) / bottom)
        part = shape_of(fraction * weight, x, span, facts) if fraction != 0 else None
        value = sp.S.Zero if fraction == 0 else part and table_integral(part, facts)
        if value is None:
            return None
        total += value
    return shape.constant * total


def _degree(rational: sp.Expr, x: sp.Symbol) -> int:
    return (
        sum(sp.degree(part, x) * multiplicity for part, multiplicity in monic_factors(rational, x)[1])
        if rational.has(x)
        else 0
    )


def _substitutions(
    integrand: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts
) -> Iterator[tuple[sp.Symbol, sp.Expr, Interval]]:
    """v = log x, v = exp(cx) and v = x^k, where the integrand suggests them."""
    v, positive = sp.Dummy("v", real=True), sp.Dummy("v", positive=True)
    on_half_line = facts.decide(sp.Ge(span.lower, 0))
    if on_half_line and any(part.has(x) for part in integrand.atoms(sp.log)):
        ends = (-sp.oo if span.lower == 0 else sp.log(span.lower), sp.log(span.upper))
        yield v, sp.expand_log(integrand.xreplace({x: sp.exp(v)})) * sp.exp(v), Interval(*ends)
    inner = [part for whole in integrand.atoms(sp.Add) for part in whole.atoms(sp.exp, sp.Pow) if part.has(x)]
    rates = [rate for part in inner if isinstance(part, sp.exp) and not (rate := part.exp.diff(x)).has(x)]
    if rates:
        rate = min(rates, key=sp.default_sort_key)
        rate *= facts.sign(rate)
        changed = integrand.xreplace({x: sp.log(positive) / rate}).replace(sp.exp, lambda u: sp.exp(sp.expand(u)))
        ends = tuple(sp.exp(end if end.is_infinite else rate * end) for end in (span.lower, span.upper))
        yield positive, changed / (rate * positive), Interval(*ends)
    powers = {part.exp for part in inner if part.is_Pow and part.base == x and facts.is_positive(part.exp)}
    if on_half_line and len(powers) == 1:
        (k,) = powers
        ends = tuple(end if end in (0, sp.oo) else end**k for end in (span.lower, span.upper))
        yield positive, integrand.xreplace({x: positive ** (1 / k)}) * positive ** (1 / k - 1) / k, Interval(*ends)
