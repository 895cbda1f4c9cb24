"""The shape of a product on a range: the factors that decide its integral, and the family that it belongs to."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from math import comb, prod

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.zeros import degree_bound
from derive.core.domains import Interval

_HIGHEST_FACTORED = 8
_MOST_TERMS = 130


@dataclass
class Shape:
    """constant · polynomial · Π |x - r|^a · Π log|x - r|^k · Π quadratic^b · exp(Σ c x^k), for x in the span.

    No root r lies inside the span, and the quadratics are monic with no real root.
    """

    x: sp.Symbol
    span: Interval
    constant: sp.Expr = sp.S.One
    polynomial: sp.Expr = sp.S.One
    powers: dict[sp.Expr, sp.Expr] = field(default_factory=dict)  # a by r
    sides: dict[sp.Expr, int] = field(default_factory=dict)  # 1 for a root below the span, -1 for one above
    logarithms: dict[sp.Expr, int] = field(default_factory=dict)  # k by r
    quadratics: dict[sp.Expr, sp.Expr] = field(default_factory=dict)  # b by quadratic
    exponent: dict[sp.Expr, sp.Expr] = field(default_factory=dict)  # c by k

    def distance(self, root: sp.Expr) -> sp.Expr:
        return self.sides[root] * (self.x - root)

    @property
    def singular_roots(self) -> list[sp.Expr]:
        return [
            root for root in self.sides if not is_count(self.powers.get(root, sp.S.Zero)) or root in self.logarithms
        ]

    def polynomial_without(self, *roots: sp.Expr) -> sp.Expr:
        """The polynomial, times the powers of all other roots."""
        others = (self.distance(root) ** power for root, power in self.powers.items() if root not in roots)
        return sp.Mul(self.polynomial, *others)


def is_count(number: sp.Expr) -> bool:
    return bool(number.is_Integer and number >= 0)


def multiplied_out(formula: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Its terms, as far as sums must be opened to reach products with a shape: polynomials stay whole."""
    if formula.is_Add:
        return list(formula.args)
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(formula)]
    sums = [
        (base, power) for base, power in factors if base.is_Add and is_count(power) and not base.is_rational_function(x)
    ]
    if prod(comb(len(base.args) + int(power) - 1, int(power)) for base, power in sums) > _MOST_TERMS:
        return [formula]
    terms = [sp.Mul(*(base**power for base, power in factors if (base, power) not in sums))]
    for base, power in sums:
        names = {part: sp.Dummy() for part in base.args}
        parts = sp.Add.make_args(sp.expand(sp.Add(*names.values()) ** power))
        restore = {name: part for part, name in names.items()}
        terms = [term * part.xreplace(restore) for term in terms for part in parts]
    return terms


def shape_of(product: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> Shape | None:
    """None if a factor is of any other kind, or singular inside the span."""
    shape = Shape(x, span)
    if not all(_absorb(shape, factor, facts) for factor in sp.Mul.make_args(product)):
        return None
    shape.powers = {root: power for root, total in shape.powers.items() if (power := sp.expand(total)) != 0}
    shape.exponent = {k: c for k, total in shape.exponent.items() if (c := sp.factor(total)) != 0}
    for quadratic, power in list(shape.quadratics.items()):
        if is_count(power):
            shape.polynomial *= quadratic ** shape.quadratics.pop(quadratic)
    return shape


def _absorb(shape: Shape, factor: sp.Expr, facts: Facts) -> bool:
    x = shape.x
    base, power = factor.as_base_exp()
    if x not in factor.free_symbols:
        shape.constant *= factor
        return True
    if not base.has(x):
        return _absorb_exponent(shape, power * sp.log(base))
    if power.has(x):
        return False
    if isinstance(base, sp.log):
        return is_count(power) and _absorb_logarithm(shape, base.args[0], int(power), facts)
    if base.is_Pow or (base.is_Mul and not base.is_rational_function(x)):  # such as (x^k/s)^n, which is positive
        pairs = (part.as_base_exp() for part in sp.Mul.make_args(base))
        return all(_absorb(shape, sp.Pow(inner, own * power, evaluate=False), facts) for inner, own in pairs)
    if not base.is_rational_function(x):
        return False
    if base.is_polynomial(x) and is_count(power) and degree_bound(base, x) > _HIGHEST_FACTORED:
        shape.polynomial *= factor
        return True
    lead, parts = monic_factors(base, x)
    for part, multiplicity in parts:
        total = multiplicity * power
        root = _root_of(shape, part, facts) if sp.degree(part, x) == 1 else None
        if root is not None:
            lead *= shape.sides[root] ** abs(multiplicity)
            shape.powers[root] = shape.powers.get(root, sp.S.Zero) + total
        elif is_count(total):
            shape.polynomial *= part**total
        elif sp.degree(part, x) == 2 and facts.is_positive(-sp.discriminant(part, x)):
            shape.quadratics[part] = shape.quadratics.get(part, sp.S.Zero) + total
        else:
            return False
    shape.constant *= lead**power
    return True


@lru_cache(maxsize=1024)
def monic_factors(rational: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, tuple[tuple[sp.Expr, int], ...]]:
    """A constant, and monic polynomials in x with their multiplicities, which are negative in the denominator."""
    slope = rational.diff(x)
    if not slope.has(x):
        return slope, ((x + rational.xreplace({x: sp.S.Zero}) / slope, 1),)
    constants = {part: sp.Dummy() for part in rational.atoms(sp.Function, sp.Pow, sp.Integral) if _is_opaque(part, x)}
    restore = {name: part for part, name in constants.items()}
    lead, parts = sp.S.One, []
    for factor in sp.Mul.make_args(sp.factor(rational.xreplace(constants))):
        base, multiplicity = factor.as_base_exp()
        if base.has(x):
            polynomial = sp.Poly(base, x)
            lead *= polynomial.LC() ** multiplicity
            parts.append((polynomial.monic().as_expr().xreplace(restore), int(multiplicity)))
        else:
            lead *= factor
    return lead.xreplace(restore), tuple(parts)


def _is_opaque(part: sp.Expr, x: sp.Symbol) -> bool:
    return x not in part.free_symbols and not (part.is_Pow and part.exp.is_Integer)


_expanded = lru_cache(maxsize=4096)(sp.expand)


def _root_of(shape: Shape, linear: sp.Expr, facts: Facts) -> sp.Expr | None:
    """The root as the shape knows it, with its side noted; None unless it is known to lie outside the span."""
    root, span = shape.x - linear, shape.span
    root = next(
        (known for known in (*shape.sides, span.lower, span.upper) if _expanded(known) == _expanded(root)), root
    )
    if root not in shape.sides:
        if root == span.lower or facts.decide(sp.Le(root, span.lower, evaluate=False)):
            shape.sides[root] = 1
        elif root == span.upper or facts.decide(sp.Ge(root, span.upper, evaluate=False)):
            shape.sides[root] = -1
    return root if root in shape.sides else None


def _absorb_logarithm(shape: Shape, argument: sp.Expr, power: int, facts: Facts) -> bool:
    if argument.diff(shape.x) not in (1, -1):
        return False
    root = _root_of(shape, monic_factors(argument, shape.x)[1][0][0], facts)
    if root is not None:
        shape.logarithms[root] = shape.logarithms.get(root, 0) + power
    return root is not None


def _absorb_exponent(shape: Shape, exponent: sp.Expr) -> bool:
    x = shape.x
    constant = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(exponent, power_exp=False, log=False, force=True)):
        coefficient, rest = sp.factor_terms(term).as_independent(x, as_Add=False)
        base, power = sp.powsimp(rest).as_base_exp()
        if rest == 1:
            constant += term
        elif base == x and not power.has(x):
            shape.exponent[power] = shape.exponent.get(power, sp.S.Zero) + coefficient
        else:
            return False
    shape.constant *= sp.exp(sp.factor(constant))
    return True
