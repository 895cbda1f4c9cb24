"""The definite integrals of statistics in closed form: powers, and the beta, gamma, Gaussian and Student kernels.

Each entry takes a Shape and returns the integral without the shape's constant, or None where it does not apply. It
raises Infinite where the integral does not converge absolutely.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import exp, gamma, log, oo, sqrt

from derive.calculus.facts import Facts, relation
from derive.calculus.failures import Infinite
from derive.calculus.shapes import Shape, is_count
from derive.calculus.zeros import as_poly, degree_bound
from derive.notation.guarded import Held

_HIGHEST_EXPANDED = 60
_LONGEST_POLYNOMIAL_VALUE = 120  # digits; past it, an incomplete beta function is the shorter form
_HIGHEST_ELEMENTARY = 6  # past it, an incomplete gamma or beta function is shorter than its recursion
_U = sp.Dummy("u", real=True)


def table_integral(shape: Shape, facts: Facts) -> sp.Expr | None:
    if shape.quadratics:
        value = _student(shape, facts)
    elif shape.logarithms and (shape.exponent or len(shape.singular_roots) > 1 or _expansion(shape) is None):
        value = _by_differentiation(shape, facts)
    elif not shape.exponent:
        value = _algebraic(shape, facts)
    elif 2 in shape.exponent and shape.exponent.keys() <= {1, 2} and not shape.singular_roots:
        value = _gaussian(shape, facts)
    else:
        value = _gamma(shape, facts) if len(shape.exponent) == 1 else _bessel(shape, facts)
    return None if value is None else shape.constant * value


def _require(facts: Facts, positive: sp.Expr) -> None:
    if not facts.holds(relation(positive, ">")):
        raise Infinite


def _coefficients(polynomial: sp.Expr, x: sp.Symbol, in_u: sp.Expr) -> list[tuple[int, sp.Expr]] | None:
    """Of the polynomial as one in u, where x = in_u."""
    if degree_bound(polynomial, x) > _HIGHEST_EXPANDED:
        return None
    return [(power, coefficient) for (power,), coefficient in as_poly(polynomial.xreplace({x: in_u}), _U).terms()]


def _expansion(shape: Shape, root: sp.Expr | None = None) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """The algebraic part as a sum of c u^a in the distance u from a root, by default the singular one."""
    root = shape.singular_roots[0] if root is None else root
    if any(other != root for other in shape.singular_roots):
        return None
    terms = _coefficients(shape.polynomial_without(root), shape.x, root + shape.sides[root] * _U)
    return terms and [(shape.powers.get(root, sp.S.Zero) + power, coefficient) for power, coefficient in terms]


def _distances(shape: Shape, root: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Of the nearer and the farther end of the span."""
    ends = (shape.span.lower, shape.span.upper)[:: shape.sides[root]]
    near, far = (oo if end.is_infinite else shape.sides[root] * (end - root) for end in ends)
    return near, far


def _algebraic(shape: Shape, facts: Facts) -> sp.Expr | None:
    span, singular = shape.span, shape.singular_roots
    if span.lower in shape.powers and span.upper in shape.powers and set(singular) <= {span.lower, span.upper}:
        return _by_differentiation(shape, facts) if shape.logarithms else _beta(shape, span.lower, span.upper, facts)
    if not singular:
        if span.lower.is_infinite or span.upper.is_infinite:
            raise Infinite
        polynomial = shape.polynomial_without()
        digits = max(len(str(end)) // 2 + 1 if end.is_Rational else 10 for end in (span.lower, span.upper))
        if degree_bound(polynomial, shape.x) * digits <= _LONGEST_POLYNOMIAL_VALUE or not 0 < len(shape.powers) < 3:
            antiderivative = as_poly(polynomial, shape.x).integrate().as_expr()
            return antiderivative.xreplace({shape.x: span.upper}) - antiderivative.xreplace({shape.x: span.lower})
    by_weight = sorted(shape.sides, key=lambda root: (root not in singular, -_count(shape.powers.get(root))))
    first, *others = by_weight
    terms = _expansion(shape, first)
    is_long = others and _count(shape.powers.get(others[0])) > 2 * _HIGHEST_ELEMENTARY
    if terms is not None and (shape.logarithms or not is_long):
        near, far = _distances(shape, first)
        return sp.Add(*(c * _power(a + 1, shape.logarithms.get(first, 0), near, far, facts) for a, c in terms))
    if not others or len(singular) > 2:
        return None
    if shape.sides[first] == shape.sides[others[0]]:
        return _beta_prime(shape, first, others[0], facts)
    left, right = (first, others[0])[:: shape.sides[first]]
    return _beta(shape, left, right, facts)


def _count(power: sp.Expr | None) -> int:
    return int(power) if power is not None and is_count(power) else 0


def _power(s: sp.Expr, logs: int, near: sp.Expr, far: sp.Expr, facts: Facts) -> sp.Expr:
    """∫ u^(s-1) log(u)^logs du."""
    if near == 0:
        _require(facts, s)
    if far == oo:
        _require(facts, -s)
    elif near != 0 and facts.holds(relation(s, "==")):
        return log(far / near) if not logs else (log(far) ** (logs + 1) - log(near) ** (logs + 1)) / (logs + 1)

    def antiderivative(u: sp.Expr) -> sp.Expr:
        if u in (0, oo):
            return sp.S.Zero
        return u**s * sum((-1) ** j * sp.ff(logs, j) * log(u) ** (logs - j) / s ** (j + 1) for j in range(logs + 1))

    return antiderivative(far) - antiderivative(near)


def _beta_part(a: sp.Expr, b: sp.Expr, start: sp.Expr, end: sp.Expr, facts: Facts) -> sp.Expr | None:
    """∫ v^(a-1) (1-v)^(b-1) dv."""
    for argument, touched in ((a, start == 0), (b, end == 1)):
        if touched:
            _require(facts, argument)
        elif not facts.is_positive(argument):
            return None
    whole = gamma(a) * gamma(b) / gamma(a + b)
    if start == 0 and end == 1:
        return whole
    if a == b == sp.S.Half:
        return 2 * (sp.asin(sqrt(end)) - sp.asin(sqrt(start)))
    return whole * sp.betainc_regularized(a, b, start, end)


def _total(terms: list[tuple[sp.Expr, sp.Expr | None]]) -> sp.Expr | None:
    return None if any(value is None for _, value in terms) else sp.Add(*(c * value for c, value in terms))


def _beta(shape: Shape, left: sp.Expr, right: sp.Expr, facts: Facts) -> sp.Expr | None:
    width, a, b = right - left, shape.powers.get(left, sp.S.Zero) + 1, shape.powers.get(right, sp.S.Zero) + 1
    terms = _coefficients(shape.polynomial_without(left, right), shape.x, left + width * _U)
    if terms is None:
        return None
    start, end = (sp.cancel((edge - left) / width) for edge in (shape.span.lower, shape.span.upper))
    return _total([(c * width ** (a + b - 1), _beta_part(a + j, b, start, end, facts)) for j, c in terms])


def _beta_prime(shape: Shape, first: sp.Expr, second: sp.Expr, facts: Facts) -> sp.Expr | None:
    """Two roots on one side: with u the distance from the nearer one, v = u/(u + gap) gives a beta integral."""
    side = shape.sides[first]
    near, far = (first, second) if facts.at_most(side * second, side * first) else (second, first)
    gap, a, power = side * (near - far), shape.powers.get(near, sp.S.Zero) + 1, shape.powers.get(far, sp.S.Zero)
    terms = _coefficients(shape.polynomial_without(near, far), shape.x, near + side * _U)
    if terms is None:
        return None
    start, end = (sp.S.One if u == oo else u / (u + gap) for u in _distances(shape, near))
    return _total(
        [(c * gap ** (a + j + power), _beta_part(a + j, -power - a - j, start, end, facts)) for j, c in terms]
    )


def _gamma(shape: Shape, facts: Facts) -> sp.Expr | None:
    """∫ u^a exp(-b u^k) du."""
    ((k, coefficient),) = shape.exponent.items()
    span, singular = shape.span, shape.singular_roots
    if k == 1:
        ends = [end for end in (span.lower, span.upper) if not end.is_infinite]
        if not ends:
            raise Infinite
        root = [*singular, *sorted(shape.powers, key=lambda other: -_count(shape.powers[other])), *ends][0]
        side = shape.sides.get(root, 1 if root == span.lower else -1)
        factor, rate = exp(coefficient * root), -side * coefficient
    else:
        if not facts.decide(sp.Ge(span.lower, 0)):
            return None
        root, side, factor, rate = sp.S.Zero, 1, sp.S.One, -coefficient
    shape = replace(shape, sides={**shape.sides, root: side})
    terms = _expansion(shape, root)
    if terms is None:
        return None
    near, far = _distances(shape, root)
    direction = facts.sign(k)
    start, end = (
        u**k if u not in (0, oo) else u if direction > 0 else oo if u == 0 else sp.S.Zero for u in (near, far)
    )
    start, end = (start, end)[::direction]
    if end == oo:
        _require(facts, rate)
    return _total([(factor * c * direction / k, _gamma_part((a + 1) / k, rate, start, end, facts)) for a, c in terms])


def _gamma_part(s: sp.Expr, rate: sp.Expr, start: sp.Expr, end: sp.Expr, facts: Facts) -> sp.Expr | None:
    """∫ v^(s-1) exp(-rate v) dv."""
    s = sp.cancel(s)
    if start == 0:
        _require(facts, s)
        if end == oo:
            return gamma(s) / rate**s
    sign = facts.sign(rate)
    if not sign:
        return _power(s, 0, start, end, facts)
    if is_count(s - 1) and (s <= _HIGHEST_ELEMENTARY or sign < 0):

        def beyond(v: sp.Expr) -> sp.Expr:
            return exp(-rate * v) * sum(sp.ff(s - 1, j) * v ** (s - 1 - j) / rate ** (j + 1) for j in range(s))

        return beyond(start) - (0 if end == oo else beyond(end))
    if sign < 0:
        return None
    held = Held(s) if s.is_Rational and s > _HIGHEST_ELEMENTARY else s
    if start == 0:
        return sp.lowergamma(held, rate * end) / rate**s
    return (sp.uppergamma(held, rate * start) - (0 if end == oo else sp.uppergamma(held, rate * end))) / rate**s


def _bessel(shape: Shape, facts: Facts) -> sp.Expr | None:
    """∫ x^a exp(-b x - c/x) dx over the positive half-line."""
    if shape.exponent.keys() != {1, -1} or (shape.span.lower, shape.span.upper) != (0, oo):
        return None
    terms = _expansion(replace(shape, sides={**shape.sides, sp.S.Zero: 1}), sp.S.Zero)
    b, c = -shape.exponent[1], -shape.exponent[-1]
    if terms is None or not (facts.is_positive(b) and facts.is_positive(c)):
        return None
    return sp.Add(*(2 * own * (c / b) ** ((a + 1) / 2) * sp.besselk(a + 1, 2 * sqrt(b * c)) for a, own in terms))


def _gaussian(shape: Shape, facts: Facts) -> sp.Expr | None:
    span, b = shape.span, -shape.exponent[2]
    if span.lower.is_infinite or span.upper.is_infinite:
        _require(facts, b)
    elif not facts.is_positive(b):
        return None
    centre = sp.factor(shape.exponent.get(1, 0) / (2 * b))
    terms = _coefficients(shape.polynomial_without(), shape.x, centre + _U)
    if terms is None:
        return None
    start, end = (edge if edge.is_infinite else edge - centre for edge in (span.lower, span.upper))
    low, high = (edge if edge.is_infinite else sqrt(b) * edge for edge in (start, end))
    # erfc keeps the digits of a far tail.
    if end == oo or _is_far_out(low):
        mass = sp.erfc(low) - (0 if end == oo else sp.erfc(high))
    elif start == -oo or _is_far_out(-high):
        mass = sp.erfc(-high) - (0 if start == -oo else sp.erfc(-low))
    else:
        mass = sp.erf(high) - sp.erf(low)

    def boundary(power: int) -> sp.Expr:
        return sum(side * u**power * exp(-b * u**2) for side, u in ((1, start), (-1, end)) if not u.is_infinite)

    moments = [sqrt(sp.pi / b) * mass / 2, boundary(0) / (2 * b)]
    for j in range(2, max(power for power, _ in terms) + 1):
        moments.append((boundary(j - 1) + (j - 1) * moments[j - 2]) / (2 * b))
    return exp(b * centre**2) * sp.Add(*(c * moments[power] for power, c in terms))


def _student(shape: Shape, facts: Facts) -> sp.Expr | None:
    """∫ u^j (1 + u²)^-k du, after centring and scaling."""
    if len(shape.quadratics) > 1 or shape.exponent or shape.singular_roots:
        return None
    ((quadratic, power),) = shape.quadratics.items()
    centre, spread = centre_and_spread(quadratic, shape.x)
    scale, span = sqrt(spread), shape.span
    terms = _coefficients(shape.polynomial_without(), shape.x, centre + scale * _U)
    if terms is None:
        return None
    start, end = (edge if edge.is_infinite else (edge - centre) / scale for edge in (span.lower, span.upper))
    if start.is_infinite or end.is_infinite:
        _require(facts, -2 * power - max(j for j, _ in terms) - 1)
    parts = []
    for j, c in terms:  # u² is (1 + u²) - 1
        antiderivative: Callable[..., sp.Expr | None] = _odd_student if j % 2 else _even_student
        for i in range(j // 2 + 1):
            weight = c * spread**power * scale * sp.binomial(j // 2, i) * (-1) ** (j // 2 - i)
            parts += [(side * weight, antiderivative(-power - i, u, facts)) for side, u in ((1, end), (-1, start))]
    return _total(parts)


def _is_far_out(z: sp.Expr) -> bool:
    return bool(z.is_number and (z - 4).is_positive)


def centre_and_spread(quadratic: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """c and w in (x - c)² + w."""
    centre = -quadratic.diff(x).xreplace({x: sp.S.Zero}) / 2
    return sp.factor(centre), sp.factor(quadratic.xreplace({x: centre}))


def _odd_student(k: sp.Expr, u: sp.Expr, facts: Facts) -> sp.Expr:
    if u.is_infinite:
        return sp.S.Zero
    return log(1 + u**2) / 2 if facts.holds(relation(k - 1, "==")) else (1 + u**2) ** (1 - k) / (2 - 2 * k)


def _even_student(k: sp.Expr, u: sp.Expr, facts: Facts) -> sp.Expr | None:
    half = sp.S.Half
    if u.is_infinite:
        return sp.sign(u) * sqrt(sp.pi) * gamma(k - half) / (2 * gamma(k))
    if k in (0, half, 1):
        return u if k == 0 else sp.asinh(u) if k == half else sp.atan(u)
    if is_count(2 * k) and k <= _HIGHEST_ELEMENTARY:
        return (u * (1 + u**2) ** (1 - k) + (2 * k - 3) * _even_student(k - 1, u, facts)) / (2 * k - 2)
    part = _beta_part(half, k - half, sp.S.Zero, sp.cancel(u**2 / (1 + u**2)), facts)
    return None if part is None else sp.sign(u) * part / 2


def _by_differentiation(shape: Shape, facts: Facts) -> sp.Expr | None:
    """log u is the derivative of u^a in a."""
    shifts = {root: sp.Dummy(real=True) for root in shape.logarithms}
    powers = shape.powers | {root: shape.powers.get(root, sp.S.Zero) + shift for root, shift in shifts.items()}
    at_zero = dict.fromkeys(shifts.values(), sp.S.Zero)
    value = table_integral(replace(shape, constant=sp.S.One, powers=powers, logarithms={}), facts.naming(at_zero))
    if value is None or value.has(sp.betainc_regularized, sp.lowergamma, sp.uppergamma, sp.besselk):
        return None
    return value.diff(*((shifts[root], count) for root, count in shape.logarithms.items())).xreplace(at_zero)
