"""Rigorous behaviour of a formula on a whole half-line s >= S: its sign, and a bound on its integral.

A formula is expanded as a sum of c * s^a * log(s)^b with ball coefficients, such that at every s >= S some choice of
coefficients from the balls gives its value. A singular end x0 is reached by x = x0 + 1/s.
"""

from __future__ import annotations

import math
from functools import reduce

import sympy as sp
from flint import arb
from gmpy2 import mpq

from derive.numerics.arithmetic import ARB, Exact, Number
from derive.numerics.failures import Divergent, Unsupported
from derive.numerics.forms import Form
from derive.numerics.functions import SPECIALS
from derive.numerics.scope import Scope

Order = tuple[Exact, Exact]  # the powers of s and of log s, which compare as the growth does
Expansion = dict[Order, Number]

ONE: Order = (0, 0)
LOG: Order = (0, 1)
_POWER_FOR_FAST_DECAY = -12
_MOST_TERMS = 40
_MONOTONE = (sp.atan, sp.erf, sp.erfc, sp.lowergamma, sp.uppergamma)
_POINT = sp.Dummy("point", real=True)


class TooEarly(Exception):
    """The expansion is not valid from this start on; a later start may do."""


def _plus(*expansions: Expansion) -> Expansion:
    total: Expansion = {}
    for expansion in expansions:
        for order, coefficient in expansion.items():
            total[order] = total[order] + coefficient if order in total else coefficient
    return {order: coefficient for order, coefficient in total.items() if not coefficient.is_zero()}


def _scaled(expansion: Expansion, factor: Number, by: Order = ONE) -> Expansion:
    return {(a + by[0], b + by[1]): coefficient * factor for (a, b), coefficient in expansion.items()}


class Tail:
    """Expansions in `variable` that hold from `start` on."""

    def __init__(self, variable: sp.Symbol, start: Number, scope: Scope) -> None:
        self._variable, self._start, self._log_start, self._scope = variable, start, start.log(), scope
        self._known: dict[sp.Expr, Expansion] = {}

    def sign(self, form: Form) -> int:
        """The sign that `plain * exp(exponent)` keeps throughout."""
        plain, exponent = form
        self._expand(exponent)
        sign = ARB.sign(self._leading(self._expand(plain))[1])
        if not sign:
            raise TooEarly
        return sign

    def integral_bound(self, form: Form) -> tuple[Number, bool]:
        """A bound on both the integral and the sum of |formula| over the tail, and whether it decays like a power."""
        plain, exponent = form
        (power, log_power), factor = self._leading(self._expand(plain))
        if factor.is_zero():
            return factor, False
        logarithm = _plus(self._expand(exponent), {LOG: ARB.number(power)})
        self._refuse_divergence(logarithm, factor, log_power)
        majorant = {order: coefficient.upper() for order, coefficient in logarithm.items()}
        # The majorant falls at least as fast as s^-decay, where -decay bounds its slope against log s.
        decay = -self._supremum_if_falling(self._slope(majorant)) - ARB.number(max(log_power, 0)) / self._log_start
        if not decay > 1:
            raise TooEarly
        first = self._at_start(majorant).exp() * factor.abs_upper() * self._log_start ** ARB.number(log_power)
        return first * (1 + self._start / (decay - 1)), max(majorant)[0] < mpq(1, 2)

    def _refuse_divergence(self, logarithm: Expansion, factor: Number, log_power: Exact) -> None:
        weighted = _plus(logarithm, {LOG: arb(1)})  # the logarithm of s * |formula|, which has to fall
        top = max(weighted, default=ONE)
        if not factor.contains(0) and (weighted[top] > 0 if top > ONE else log_power >= -1):
            raise Divergent("the integral or sum diverges")

    def _expand(self, expression: sp.Expr) -> Expansion:
        if expression not in self._known:
            expansion = self._compute(expression)
            if not all(coefficient.is_finite() for coefficient in expansion.values()):
                raise TooEarly
            self._known[expression] = expansion
        return self._known[expression]

    def _compute(self, expression: sp.Expr) -> Expansion:
        if expression == self._variable:
            return {(1, 0): arb(1)}
        if not expression.has_free(self._variable):
            return _plus({ONE: self._scope.number(expression)})
        if expression.is_Add:
            return _plus(*map(self._expand, expression.args))
        if expression.is_Mul:
            return reduce(self._times, map(self._expand, expression.args))
        if expression.is_Pow:
            base, power = self._expand(expression.base), self._scope.rational(expression.exp)
            if power is None:
                return self._exp(self._times(self._expand(expression.exp), self._log(base)))
            return self._power(base, power)
        if expression.func not in SPECIALS or any(part.has(self._variable) for part in expression.args[:-1]):
            raise Unsupported(f"the tail of {type(expression).__name__} cannot be bounded")
        argument = self._expand(expression.args[-1])
        if expression.func is sp.log:
            return self._log(argument)
        if expression.func is sp.exp:
            return self._exp(argument)
        if max(argument, default=ONE) <= ONE:
            return self._near_limit(expression.func(*expression.args[:-1], _POINT), argument)
        return self._at_infinity(expression, argument)

    def _times(self, left: Expansion, right: Expansion) -> Expansion:
        product = _plus(*(_scaled(left, coefficient, order) for order, coefficient in right.items()))
        return product if len(product) <= _MOST_TERMS else dict([self._leading(product)])

    def _range(self, order: Order) -> Number:
        """All values of a monomial that does not grow."""
        if order == ONE:
            return arb(1)
        a, b = map(ARB.number, order)
        where = self._log_start.max(-b / a) if b > 0 else self._log_start
        return ((a * where).exp() * where**b).union(0)

    def _bounded(self, expansion: Expansion) -> Number:
        return ARB.total(coefficient * self._range(order) for order, coefficient in expansion.items())

    def _leading(self, expansion: Expansion) -> tuple[Order, Number]:
        """One monomial, with a coefficient that absorbs the rest."""
        top = max(expansion, default=ONE)
        return top, self._bounded(_scaled(expansion, 1, (-top[0], -top[1])))

    def _factored(self, expansion: Expansion) -> tuple[Order, Number, Expansion, Number]:
        """Written as coefficient * monomial * (1 + small); also the range of 1 + small, which is positive."""
        top = max(expansion, default=ONE)
        coefficient = expansion.get(top, arb(0))
        rest = {order: own for order, own in expansion.items() if order != top}
        small = _scaled(rest, 1 / coefficient, (-top[0], -top[1]))
        near_one = 1 + self._bounded(small)
        if coefficient.contains(0) or not near_one > 0:
            raise TooEarly
        return top, coefficient, small, near_one

    def _power(self, base: Expansion, power: Exact) -> Expansion:
        if power.denominator == 1 and power >= 0:
            if power <= 16:
                return reduce(self._times, [base] * int(power), {ONE: arb(1)})
            (a, b), coefficient = self._leading(base)
            return {(a * power, b * power): ARB.power(coefficient, ARB.number(power))}
        (a, b), coefficient, small, near_one = self._factored(base)
        exponent = ARB.number(power)
        correction = _plus({ONE: arb(1)}, _scaled(small, exponent * near_one ** (exponent - 1)))
        return _scaled(correction, coefficient**exponent, (a * power, b * power))

    def _log(self, argument: Expansion) -> Expansion:
        (a, b), coefficient, small, near_one = self._factored(argument)
        log_of_log = {(0, mpq(1, 2)): ARB.number(b).union(0)}  # 0 < log L < sqrt L, for L > 1
        return _plus({LOG: ARB.number(a), ONE: coefficient.log()}, log_of_log, _scaled(small, 1 / near_one))

    def _exp(self, argument: Expansion) -> Expansion:
        growing = [order for order in argument if order > ONE]
        if not growing:
            limit = argument.get(ONE, arb(0))
            small = {order: own for order, own in argument.items() if order != ONE}
            return _scaled(_plus({ONE: arb(1)}, _scaled(small, self._bounded(small).exp())), limit.exp())
        if growing == [LOG] and argument[LOG].is_exact():
            rest = {order: own for order, own in argument.items() if order != LOG}
            return _scaled(self._exp(rest), 1, (ARB.exact(argument[LOG]), 0))
        if max(growing) > LOG:
            power = mpq(_POWER_FOR_FAST_DECAY)
        else:
            slope = self._bounded(_scaled({order: argument[order] for order in growing}, 1, (0, -1)))
            power = mpq(math.floor(ARB.exact(slope.upper()) * 1024) + 1, 1024)
        excess = _plus(argument, {LOG: -ARB.number(power)})
        return {(power, 0): self._supremum(excess).exp().union(0)}

    def _near_limit(self, function: sp.Expr, argument: Expansion) -> Expansion:
        """By the mean value theorem, which keeps the order of a zero at the limit."""
        limit = argument.get(ONE, arb(0))
        small = {order: own for order, own in argument.items() if order != ONE}
        slope = self._scope.extended({_POINT: self._bounded(argument)}).number(function.diff(_POINT))
        return _plus({ONE: self._scope.extended({_POINT: limit}).number(function)}, _scaled(small, slope))

    def _at_infinity(self, expression: sp.Expr, argument: Expansion) -> Expansion:
        function = expression.func
        if function in (sp.sin, sp.cos):
            return {ONE: arb(0, 1)}
        order, coefficient = self._leading(argument)
        if coefficient.contains(0) or order[1] < 0:
            raise TooEarly
        nearest = coefficient.abs_lower() * self._at_start({order: arb(1)})
        if function is sp.loggamma and coefficient > 0:  # Stirling's formula, whose error lies in (0, 1/12z)
            constant = (2 * arb.pi()).log() / 2 + (1 / (12 * nearest)).union(0)
            main = self._times(_plus(argument, {ONE: arb(-0.5)}), self._log(argument))
            return _plus(main, _scaled(argument, -1), {ONE: constant})
        if function not in _MONOTONE:
            raise Unsupported(f"the tail of {function.__name__} cannot be bounded")
        sign, fixed = ARB.sign(coefficient), expression.args[:-1]
        if function is sp.erfc and sign > 0:  # 0 < erfc z <= exp(-z^2)
            return _scaled(self._exp(_scaled(self._times(argument, argument), -1)), arb(0).union(1))
        limit = sp.gamma(*fixed) if function is sp.lowergamma else function(*fixed, sign * sp.oo)
        first = self._scope.extended({_POINT: sign * nearest}).number(function(*fixed, _POINT))
        return {ONE: first.union(self._scope.number(limit))}

    def _at_start(self, expansion: Expansion) -> Number:
        return ARB.total(
            coefficient * self._start ** ARB.number(a) * self._log_start ** ARB.number(b)
            for (a, b), coefficient in expansion.items()
        )

    @staticmethod
    def _slope(function: Expansion) -> Expansion:
        """The derivative with respect to log s, of an expansion with constant coefficients."""
        return _plus(*({(a, b): c * ARB.number(a), (a, b - 1): c * ARB.number(b)} for (a, b), c in function.items()))

    def _supremum_if_falling(self, expansion: Expansion) -> Number:
        """An upper bound that is negative, or TooEarly."""
        order, coefficient = self._leading(expansion)
        if not coefficient < 0 or order < ONE:
            raise TooEarly
        a, b = order
        if b < 0 and not self._log_start * ARB.number(a) > ARB.number(-b):
            raise TooEarly
        return coefficient.upper() * self._at_start({order: arb(1)})

    def _supremum(self, expansion: Expansion) -> Number:
        majorant = {order: coefficient.upper() for order, coefficient in expansion.items()}
        if max(majorant, default=ONE) <= ONE:
            return self._bounded(majorant).upper()
        if not self._leading(self._slope(majorant))[1] < 0:
            raise TooEarly
        return self._at_start(majorant).upper()
