"""The number that a formula stands for, with its integrals, sums and roots."""

from __future__ import annotations

import math
from collections.abc import Sequence

import sympy as sp

from derive.core.domains import Interval
from derive.core.values import Value
from derive.numerics.arithmetic import Arithmetic, Exact, Number
from derive.numerics.failures import Imprecise, Unsupported
from derive.numerics.functions import HYPERGEOMETRIC
from derive.numerics.joint_roots import JointRoot
from derive.numerics.mesh import WORKING_GUARD, plan_mesh
from derive.numerics.roots import Root, bracket, enclose_root
from derive.numerics.rounding import settle
from derive.numerics.scope import Scope, Values, to_sympy

_TERMS_TO_ADD = 300
_MOST_FACTORS = 1_000_000


class Evaluator(Scope):
    def compound(self, expression: sp.Basic) -> Number:
        match expression:
            case JointRoot():
                return expression.value_in(self)
            case Root():
                return self._root(*expression.args)
            case sp.Integral() | sp.Sum() | sp.Product() if all(len(limit) == 3 for limit in expression.limits):
                *inner, (variable, lower, upper) = expression.limits
                body = expression.func(expression.function, *inner) if inner else expression.function
                ends = (
                    self.values.get(end, end) if self.values.get(end) in (sp.oo, -sp.oo) else end
                    for end in (lower, upper)
                )
                if isinstance(expression, sp.Integral):
                    return self._integral(*self._renamed(body, variable), *ends)
                kind = sp.Sum if isinstance(expression, sp.Sum) else sp.Product
                return self._series(kind, *self._renamed(body, variable), *ends)
            case sp.Subs():
                return self.number(
                    expression.doit(deep=False) if not expression.expr.has(sp.Derivative) else expression.doit()
                )
            case sp.Derivative() if not (taken := expression.doit(deep=False)).has(sp.Derivative):
                return self.number(taken)
            case sp.Indexed() if any(not index.is_Integer for index in expression.indices):
                return self.number(expression.base[tuple(map(self.floor, expression.indices))])
            case sp.hyper():
                return self._hypergeometric(expression)
            case sp.CRootOf() if expression.is_real:
                polynomial = expression.poly
                ends = polynomial.sqf_part().intervals()[expression.index][0]
                return self.number(Root(polynomial.as_expr(), polynomial.gen, *ends))
        return super().compound(expression)

    def _renamed(self, body: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, sp.Symbol]:
        """Keeps a bound variable apart from a symbol of the same name that has a value, as in the limits."""
        if variable not in self.values:
            return body, variable
        fresh = sp.Dummy(variable.name, dummy_index=len(self.values), **variable.assumptions0)
        return body.xreplace({variable: fresh}), fresh

    def _integral(self, body: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Number:
        direction = self.compare(upper, lower)
        if direction == 0:
            return self.arithmetic.number(0)
        return direction * self._by_mesh(body, variable, Interval(*(lower, upper)[::direction]))

    def _series(self, kind: type, body: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Number:
        first = -math.inf if lower.is_infinite else -self.floor(-lower)
        last = math.inf if upper.is_infinite else self.floor(upper)
        if last - first < (_TERMS_TO_ADD if kind is sp.Sum and not body.has(sp.Indexed) else _MOST_FACTORS):
            terms = [self.extended({variable: sp.Integer(k)}).number(body) for k in range(int(first), int(last) + 1)]
            return self.arithmetic.total(terms) if kind is sp.Sum else math.prod(terms, start=self.arithmetic.number(1))
        if kind is sp.Product:
            raise Unsupported("the product has too many factors")
        return self._by_mesh(body, variable, Interval(lower, upper, integers=True))

    def _by_mesh(self, body: sp.Expr, variable: sp.Symbol, over: Interval) -> Number:
        mesh = plan_mesh([body], variable, over, self)
        return mesh.total(*mesh.masses([body]))

    def _root(self, expression: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Number:
        # Inner roots that do not move with the variable are found once, and not at every step.
        inner = self.extended({}, self.bits + 6)
        known = self.values.keys() - {variable}
        roots = [part for part in expression.atoms(Root) if part.free_symbols <= known]
        names = [name for name in expression.free_symbols & known if isinstance(self.values[name], sp.Basic)]
        fixed = {part: inner.number(part) for part in roots + [name for name in names if self.values[name].has(Root)]}

        def function(point: Exact) -> Number:
            return inner.extended({**fixed, variable: to_sympy(point)}).number(expression)

        low, high = bracket(function, self._just_inside(lower, 1), self._just_inside(upper, -1), self.arithmetic)
        return enclose_root(function, low, high, self.bits, self.arithmetic)

    def _just_inside(self, end: sp.Expr, side: int) -> Exact | None:
        if end.is_infinite:
            return None
        arithmetic, value, exact = self.arithmetic, self.number(end), self.rational(end)
        if not arithmetic.is_finite(value):
            raise Imprecise(f"the end {end} is not a real number")
        return arithmetic.exact(value) + side * arithmetic.exact(arithmetic.radius(value)) if exact is None else exact

    def _hypergeometric(self, call: sp.hyper) -> Number:
        above, below = ([self.number(part) for part in parts] for parts in (call.ap, call.bq))
        return self.arithmetic.operation(HYPERGEOMETRIC)(above, below, self.number(call.argument))


def evaluate(expression: sp.Expr, values: Values, bits: int, arithmetic: Arithmetic) -> Number:
    """The value where symbols have `values`, aiming for `bits` relative bits; nan if it is undefined or not real.

    With ARB the ball always holds the true value, but cancellation can leave it wider than was aimed for. Raises
    Unbounded if only an estimate may be had, Divergent, or Imprecise: all kinds of Unfinished.
    """
    with arithmetic.precision(bits + WORKING_GUARD):
        return Evaluator(values, arithmetic, bits).number(expression)


def digits_of_all(
    expressions: Sequence[sp.Expr], digits: int, engine: str = "arb", values: Values | None = None
) -> list[Value]:
    """Correctly rounded digits: exact for a rational, certified where Arb can bound every error, else estimated."""

    def compute(bits: int, arithmetic: Arithmetic) -> list[Number]:
        with arithmetic.precision(bits + WORKING_GUARD):
            scope = Evaluator(values or {}, arithmetic, bits)
            return [e if e.is_Rational else scope.number(e) for e in expressions]

    return settle(compute, digits, engine)


def digits_of(expression: sp.Expr, digits: int, engine: str = "arb", values: Values | None = None) -> Value:
    return digits_of_all([expression], digits, engine, values)[0]
