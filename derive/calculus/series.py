"""A candidate for a sum's closed form, from the ratio of consecutive terms. It is a guess until it is confirmed."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

import sympy as sp
from sympy import gamma, oo
from sympy.functions.combinatorial.numbers import stirling

from derive.calculus.facts import Facts, relation
from derive.calculus.failures import Infinite
from derive.calculus.shapes import is_count, monic_factors, multiplied_out
from derive.calculus.zeros import degree_bound
from derive.core.domains import Interval
from derive.notation.guarded import Held

_LONGEST_HEAD = 40  # terms that are written out to complete a known series
_LONGEST_SHIFT = 6  # of a zeta or digamma function's argument, before it is shorter left as it is
_HIGHEST_DEGREE = 12


@dataclass(frozen=True)
class Ratio:
    """t(k+1)/t(k) = z Π(k + a)/Π(k + b)."""

    z: sp.Expr
    above: tuple[sp.Expr, ...]
    below: tuple[sp.Expr, ...]


def as_gammas(term: sp.Expr) -> sp.Expr:
    term = term.replace(sp.factorial, lambda n: gamma(n + 1))
    return term.replace(sp.binomial, lambda n, k: gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)))


def ratio_of(term: sp.Expr, k: sp.Symbol) -> Ratio | None:
    """None unless the term is hypergeometric."""
    z = sp.S.One
    powers: dict[sp.Expr, int] = defaultdict(int)

    def note(offset: sp.Expr, power: int) -> None:
        powers[sp.expand(offset)] += power

    for factor in sp.Mul.make_args(as_gammas(term)):
        base, power = factor.as_base_exp()
        if not factor.has(k):
            continue
        if not base.has(k):
            if (step := power.diff(k)).has(k):
                return None
            z *= base**step
        elif not power.is_Integer or abs(power) > _LONGEST_HEAD:
            return None
        elif isinstance(base, gamma) and (slope := base.args[0].diff(k)) in (1, -1):
            offset = base.args[0] - slope * k
            note(offset if slope == 1 else 1 - offset, int(slope * power))
            z *= slope**power
        elif base.is_rational_function(k):
            for part, multiplicity in monic_factors(base, k)[1]:
                if (offset := part - k).has(k):
                    return None
                note(offset + 1, multiplicity * int(power))
                note(offset, -multiplicity * int(power))
        else:
            return None
    above, below = (tuple(a for a, count in powers.items() for _ in range(side * count)) for side in (1, -1))
    return Ratio(sp.factor(z), above, below)


def closed_sum(term: sp.Expr, k: sp.Symbol, span: Interval, facts: Facts) -> sp.Expr | None:
    """For a term with no kink in the range. Raises Infinite."""
    if span.lower.is_infinite:
        return None
    if span.upper == oo and (term.is_rational_function(k) or _is_power(term, k)):
        return _zeta_sum(term, k, span.lower, facts)
    factors = sp.Mul.make_args(term)
    polynomial = sp.Mul(*(factor for factor in factors if factor.has(k) and factor.is_polynomial(k)))
    rest = sp.Mul(*(factor for factor in factors if not (factor.has(k) and factor.is_polynomial(k))))
    if degree_bound(polynomial, k) > _HIGHEST_DEGREE:
        return None
    if not rest.has(k):
        return rest * sp.summation(sp.expand(polynomial), (k, span.lower, span.upper))
    if (ratio := ratio_of(rest, k)) is not None:
        value = _hypergeometric(polynomial, rest, ratio, k, span, facts)
        return _between_tails(rest, ratio, k, span, facts) if value is None and polynomial == 1 else value
    parts = multiplied_out(term, k)
    if not 1 < len(parts) <= _LONGEST_HEAD:
        return None
    try:
        values = [closed_sum(part, k, span, facts) for part in parts]
    except Infinite:  # the parts may cancel
        return None
    return None if None in values else sp.Add(*values)


def _is_power(term: sp.Expr, k: sp.Symbol) -> bool:
    base, power = sp.powsimp(term.as_independent(k, as_Add=False)[1]).as_base_exp()
    return base.diff(k) == 1 and not power.has(k)


def _zeta_sum(term: sp.Expr, k: sp.Symbol, start: sp.Expr, facts: Facts) -> sp.Expr | None:
    constant, term = term.as_independent(k, as_Add=False)
    fractions = [sp.powsimp(term)]
    if not _is_power(term, k):
        top, bottom = term.as_numer_denom()
        if degree_bound(bottom, k) > 2 * _HIGHEST_DEGREE:
            return None
        if sp.degree(top, k) > sp.degree(bottom, k) - 2:
            raise Infinite
        fractions = sp.Add.make_args(sp.apart(term, k))
    total = sp.S.Zero
    for fraction in fractions:
        weight, rest = fraction.as_independent(k, as_Add=False)
        base, power = rest.as_base_exp()
        if (slope := base.diff(k)).has(k):
            return None
        if len(fractions) == 1 and not facts.holds(relation(-power - 1, ">")):
            raise Infinite
        first = base.xreplace({k: start}) / slope
        first = Held(first) if first.is_Rational and first > _LONGEST_SHIFT else first
        total += weight * slope**power * (-sp.polygamma(0, first) if power == -1 else sp.zeta(-power, first))
    return constant * total


def _hypergeometric(
    polynomial: sp.Expr, rest: sp.Expr, ratio: Ratio, k: sp.Symbol, span: Interval, facts: Facts
) -> sp.Expr | None:
    """The complete series from its natural start, less the terms outside the range."""
    if not ratio.above and not ratio.below and span.upper != oo:
        if facts.holds(relation(ratio.z - 1, "==")):
            return closed_sum(polynomial * rest.xreplace({k: span.lower}), k, span, facts)
        return _geometric(polynomial, rest, ratio.z, k, span.lower) - _geometric(
            polynomial, rest, ratio.z, k, span.upper + 1
        )
    starts = [1 - b for b in ratio.below if is_count(span.lower - 1 + b)]
    start = min(starts, key=lambda candidate: span.lower - candidate, default=span.lower)
    above = [a + start for a in ratio.above] + [sp.S.One] * (not starts)
    below = [b + start for b in ratio.below]
    if starts:
        below.remove(sp.S.One)
    outside = [start + j for j in range(min(span.lower - start, _LONGEST_HEAD + 1))]
    if span.upper != oo:
        gaps = [gap for a in ratio.above if is_count(gap := sp.expand(-a - span.upper))]
        if not gaps:
            return None
        outside += [span.upper + 1 + j for j in range(min(*gaps, _LONGEST_HEAD + 1))]
    if len(outside) > _LONGEST_HEAD:
        return None
    total = sp.S.Zero
    for order, weight in _falling_basis(polynomial, k, start):
        value = _series([a + order for a in above], [b + order for b in below], ratio.z, span.upper != oo, facts)
        if value is None:
            return None
        rising = sp.Mul(
            *(a + j for a in above for j in range(order)), *(1 / (b + j) for b in below for j in range(order))
        )
        total += weight * rising * ratio.z**order * value
    return rest.xreplace({k: start}) * total - sp.Add(*((polynomial * rest).xreplace({k: j}) for j in outside))


def _between_tails(term: sp.Expr, ratio: Ratio, k: sp.Symbol, span: Interval, facts: Facts) -> sp.Expr | None:
    """Part of a Poisson, binomial or negative binomial series, as incomplete gamma or beta functions."""
    if len(ratio.below) != 1 or len(ratio.above) > 1 or not facts.is_integer(origin := 1 - ratio.below[0]):
        return None
    z, above = ratio.z, [a + origin for a in ratio.above]
    is_binomial = bool(above) and facts.is_positive(-z)
    if not facts.decide(relation(span.lower - origin, ">=")) or not (is_binomial or facts.is_positive(z)):
        return None
    if above and not is_binomial and not (facts.is_positive(1 - z) and facts.is_positive(above[0])):
        return None

    def share_from(count: sp.Expr) -> sp.Expr:
        if count == oo or (is_binomial and facts.holds(relation(count + above[0], ">"))):
            return sp.S.Zero
        if not facts.holds(relation(count, ">")):
            return sp.S.One
        if not above:
            return sp.lowergamma(Held(count) if count.is_Rational else count, z) / gamma(count)
        other, point = (1 - above[0] - count, z / (z - 1)) if is_binomial else (above[0], z)
        return sp.betainc_regularized(count, other, 0, point)

    whole = term.xreplace({k: origin}) * (sp.factor(1 - z) ** -above[0] if above else sp.exp(z))
    return whole * (share_from(span.lower - origin) - share_from(span.upper + 1 - origin))


def _falling_basis(polynomial: sp.Expr, k: sp.Symbol, start: sp.Expr) -> list[tuple[int, sp.Expr]]:
    """The weight of each j (j-1) ... (j-order+1), where k = start + j."""
    j = sp.Dummy()
    terms = sp.Poly(polynomial.xreplace({k: start + j}), j).terms()
    orders = range(terms[0][0][0] + 1)
    weights = ((order, sp.Add(*(c * stirling(power, order) for (power,), c in terms))) for order in orders)
    return [(order, weight) for order, weight in weights if weight != 0]


def _geometric(polynomial: sp.Expr, rest: sp.Expr, z: sp.Expr, k: sp.Symbol, start: sp.Expr) -> sp.Expr:
    """From `start` on, continued to any z but 1."""
    terms = (
        c * sp.factorial(order) * z**order / (1 - z) ** (order + 1) for order, c in _falling_basis(polynomial, k, start)
    )
    return rest.xreplace({k: start}) * sp.Add(*terms)


def _series(above: list[sp.Expr], below: list[sp.Expr], z: sp.Expr, ends: bool, facts: Facts) -> sp.Expr | None:
    """The exponential and binomial series, and those of Gauss and of Chu and Vandermonde."""
    above, below = (list((Counter(own) - Counter(other)).elements()) for own, other in ((above, below), (below, above)))
    if not above and not below:
        return sp.exp(z)
    if len(above) == 1 and not below:
        if not ends and not facts.holds(sp.And(z > -1, z < 1)):
            raise Infinite
        return sp.factor(1 - z) ** -above[0]
    if len(above) != 2 or len(below) != 1 or z != 1:
        return None
    (a, b), (c,) = above, below
    if ends:
        a, b = (a, b) if facts.is_integer(a) and not facts.is_positive(a) else (b, a)
        # (c - b)_n / (c)_n with n = -a, in the form whose arguments are positive.
        return (
            gamma(1 - c + b) * gamma(1 - c + a) / (gamma(1 - c + b + a) * gamma(1 - c))
            if not facts.is_positive(c)
            else None
        )
    if not facts.holds(relation(c - a - b, ">")):
        raise Infinite
    return gamma(c) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b))
