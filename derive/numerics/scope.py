"""The value of a formula at given values of its symbols."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import reduce
from operator import mul
from typing import Any, Self

import sympy as sp
from gmpy2 import mpq

from derive.numerics.arithmetic import Arithmetic, Exact, Number
from derive.numerics.failures import Imprecise, Unsupported
from derive.numerics.functions import CONSTANTS, SPECIALS, Operation

Values = Mapping[sp.Basic, Any]  # each an exact SymPy number, or a number of the arithmetic in use

_HOLDS_FOR_SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_LARGEST_EXACT_BITS = 200_000
_EXACT_OPERATIONS: dict[type, Operation] = {
    sp.Add: lambda *terms: sum(terms),
    sp.Mul: lambda *factors: math.prod(factors),
    sp.Abs: abs,
    sp.Max: max,
    sp.Min: min,
    sp.floor: lambda x: mpq(math.floor(x)),
    sp.ceiling: lambda x: mpq(math.ceil(x)),
    sp.Mod: lambda x, modulus: x % modulus if modulus else None,
}


def to_sympy(value: Exact) -> sp.Rational:
    return sp.Rational(int(value.numerator), int(value.denominator))


def relation_holds(relation: sp.Rel, sign_of_difference: int) -> bool:
    return sign_of_difference in _HOLDS_FOR_SIGNS[relation.rel_op]


class Scope:
    """Evaluates without substituting, so that 2^n or gamma(n) at a huge n never becomes an exact number.

    Use it inside `arithmetic.precision(...)`. `bits` is the accuracy to aim for in integrals, sums and roots.
    """

    def __init__(self, values: Values, arithmetic: Arithmetic, bits: int) -> None:
        self.values, self.arithmetic, self.bits = values, arithmetic, bits
        self._known: dict[sp.Basic, Number] = {}

    def extended(self, values: Values, bits: int | None = None) -> Self:
        return type(self)({**self.values, **values}, self.arithmetic, bits or self.bits)

    def number(self, expression: sp.Basic) -> Number:
        known = self._known.get(expression)
        if known is None:
            known = self._known[expression] = self._compute(expression)
        return known

    def rational(self, expression: sp.Basic) -> Exact | None:
        """The exact value, where rational operations on rational values give it."""
        if expression.is_Rational:
            return mpq(expression.p, expression.q)
        if expression in self.values:
            value = self.values[expression]
            return self.rational(value) if isinstance(value, sp.Basic) else None
        if not expression.is_Pow and expression.func not in _EXACT_OPERATIONS:
            return None
        parts = [self.rational(argument) for argument in expression.args]
        if any(part is None for part in parts):
            return None
        return _exact_power(*parts) if expression.is_Pow else _EXACT_OPERATIONS[expression.func](*parts)

    def compare(self, left: sp.Expr, right: sp.Expr = sp.S.Zero) -> int:
        """The sign of left - right. Equality needs an exact argument, unless the arithmetic only estimates."""
        if left == right:
            return 0
        exact_left, exact_right = self.rational(left), self.rational(right)
        if exact_left is not None and exact_right is not None:
            return (exact_left > exact_right) - (exact_left < exact_right)
        arithmetic = self.arithmetic
        x, y = self.number(left), self.number(right)
        sign = 1 if x > y else -1 if x < y else 0
        if sign and (arithmetic.rigorous or not math.isfinite(arithmetic.size(x) + arithmetic.size(y))):
            return sign
        if not arithmetic.is_finite(x - y):
            raise Imprecise(f"cannot compare {left} with {right}: one of them is not a real number")
        if not arithmetic.rigorous:
            return sign if arithmetic.size(x - y) > arithmetic.size(x) - self.bits else 0
        exact = {symbol: value for symbol, value in self.values.items() if isinstance(value, sp.Basic)}
        if (x - y).is_zero() or sp.expand((left - right).xreplace(exact)) == 0:
            return 0
        raise Imprecise(f"cannot tell {left} from {right}")

    def holds(self, condition: sp.Basic) -> bool:
        if condition in (sp.true, sp.false):
            return bool(condition)
        if condition.is_Relational:
            return relation_holds(condition, self.compare(condition.lhs, condition.rhs))
        if isinstance(condition, sp.And):
            return all(map(self.holds, condition.args))
        if isinstance(condition, sp.Or):
            return any(map(self.holds, condition.args))
        if isinstance(condition, sp.Not):
            return not self.holds(condition.args[0])
        if isinstance(condition, sp.logic.boolalg.BooleanFunction):
            return self.holds(condition.to_nnf())
        raise Unsupported(f"cannot decide the condition {condition}")

    def floor(self, expression: sp.Expr) -> int:
        exact = self.rational(expression)
        if exact is not None:
            return int(exact // 1)
        value = self.number(expression)
        if self.arithmetic.size(value) > self.bits or not self.arithmetic.radius(value) < 0.25:
            raise Imprecise(f"cannot find the whole part of {expression}")
        nearest = int((2 * self.arithmetic.exact(value) + 1) // 2)
        return nearest - (self.compare(expression, sp.Integer(nearest)) < 0)

    def compound(self, expression: sp.Basic) -> Number:
        """Integrals, sums and roots: the evaluator, which can build them, overrides this."""
        raise Unsupported(f"cannot evaluate {type(expression).__name__}")

    def _compute(self, expression: sp.Basic) -> Number:
        arithmetic, arguments = self.arithmetic, expression.args
        if expression.is_Rational:
            return arithmetic.number(mpq(expression.p, expression.q))
        if expression in self.values:
            value = self.values[expression]
            return self.number(value) if isinstance(value, sp.Basic) else value
        if expression.is_Add:
            exact = self.rational(expression)  # so that 1 - 3*(1/3) is an exact zero
            return arithmetic.total(map(self.number, arguments)) if exact is None else arithmetic.number(exact)
        if expression.is_Mul:
            exact = self.rational(expression)
            return reduce(mul, map(self.number, arguments)) if exact is None else arithmetic.number(exact)
        if expression.is_Pow:
            return arithmetic.power(*map(self.number, arguments))
        if expression.func in SPECIALS:
            operation, numbers = arithmetic.operation(SPECIALS[expression.func]), map(self.number, arguments)
            return reduce(operation, numbers) if expression.func in (sp.Max, sp.Min) else operation(*numbers)
        if expression in CONSTANTS:
            return arithmetic.operation(CONSTANTS[expression])()
        return self._compute_by_cases(expression)

    def _compute_by_cases(self, expression: sp.Basic) -> Number:
        arithmetic = self.arithmetic
        match expression:
            case sp.Piecewise():
                chosen = next((value for value, condition in expression.args if self.holds(condition)), None)
                return arithmetic.nan if chosen is None else self.number(chosen)
            case sp.floor():
                return arithmetic.number(self.floor(expression.args[0]))
            case sp.ceiling():
                return arithmetic.number(-self.floor(-expression.args[0]))
            case sp.sign():
                return arithmetic.number(self.compare(expression.args[0]))
            case sp.Heaviside() | sp.KroneckerDelta():
                return self.number(expression.rewrite(sp.Piecewise, deep=False))
            case sp.Mod():
                return self.number(expression.rewrite(sp.floor, deep=False))
            case sp.Float():
                return self.number(sp.Rational(expression))
            case sp.UnevaluatedExpr():
                return self.number(expression.args[0])
            case sp.digamma() | sp.trigamma():
                return self.number(expression.rewrite(sp.polygamma, deep=False))
            case sp.harmonic():
                count, order = (*expression.args, sp.S.One)[:2]
                if order == 1:
                    return self.number(sp.polygamma(0, count + 1, evaluate=False) + sp.EulerGamma)
                return self.number(sp.zeta(order) - sp.zeta(order, count + 1, evaluate=False))
            case sp.Symbol():
                raise Unsupported(f"{expression} has no value")
        return arithmetic.nan if expression in (sp.nan, sp.zoo, sp.I) else self.compound(expression)


def _exact_power(base: Exact, exponent: Exact) -> Exact | None:
    if exponent.denominator != 1 or (base == 0 and exponent < 0):
        return None
    bits = base.numerator.bit_length() + base.denominator.bit_length()
    return base ** int(exponent) if bits * abs(exponent) <= _LARGEST_EXACT_BITS else None
