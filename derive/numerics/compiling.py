"""A formula as a list of operations on numbers: what `lambdify` gives, with no source text to execute.

Shared subexpressions are computed once, constant ones once per binding, and a whole column of nodes goes through each
operation in one `map`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from itertools import repeat
from operator import add, mul
from typing import Any

import sympy as sp
from flint import acb

from derive.numerics.arithmetic import BOXES, Number
from derive.numerics.failures import Unsupported
from derive.numerics.functions import SPECIALS, Operation
from derive.numerics.scope import Scope, to_sympy


class Tightest(sp.Function):
    """Equal forms of one value; on boxes, the narrowest result is taken. The first form vouches for holomorphy."""


def _tightest(first: Number, second: Number) -> Number:
    return second if first.is_finite() and second.is_finite() and second.rad() < first.rad() else first


class Tape:
    """Registers hold the variables first, then constants and intermediate results in the order met."""

    def __init__(self, expressions: tuple[sp.Expr, ...], variables: tuple[sp.Symbol, ...]) -> None:
        self.variables = variables
        self.constants: list[tuple[int, sp.Expr]] = []
        self.steps: list[tuple[int, Any, tuple[int, ...]]] = []
        self._registers: dict[Any, int] = {variable: index for index, variable in enumerate(variables)}
        self.length = len(variables)
        self.outputs = [self._register(expression) for expression in expressions]

    def _varies(self, expression: sp.Basic) -> bool:
        return not expression.free_symbols.isdisjoint(self.variables)

    def _register(self, expression: sp.Expr) -> int:
        if expression not in self._registers:
            if self._varies(expression):
                self._registers[expression] = self._compile(expression)
            else:
                self._registers[expression] = self.length
                self.constants.append((self.length, expression))
                self.length += 1
        return self._registers[expression]

    def _step(self, kind: Any, *inputs: int) -> int:
        if (kind, inputs) not in self._registers:
            self._registers[kind, inputs] = self.length
            self.steps.append((self.length, kind, inputs))
            self.length += 1
        return self._registers[kind, inputs]

    def _compile(self, expression: sp.Expr) -> int:
        if expression.is_Add or expression.is_Mul:
            varying, fixed = sp.sift(expression.args, self._varies, binary=True)
            operands = [*varying, expression.func(*fixed, evaluate=False)] if fixed else varying
            return self._fold(add if expression.is_Add else mul, operands)
        if expression.is_Pow:
            base, exponent = self._register(expression.base), expression.exp
            if exponent.is_Integer and exponent != 0:
                return self._whole_power(base if exponent > 0 else self._step("reciprocal", base), abs(int(exponent)))
            return self._step("power", base, self._register(exponent))
        if expression.func is Tightest:
            return self._fold(_tightest, expression.args)
        if expression.func in (sp.Max, sp.Min):
            return self._fold(SPECIALS[expression.func], expression.args)
        if expression.func in SPECIALS:
            return self._step(SPECIALS[expression.func], *map(self._register, expression.args))
        return self._step(expression, *range(len(self.variables)))

    def _fold(self, kind: Any, operands: Sequence[sp.Expr]) -> int:
        return reduce(lambda left, right: self._step(kind, left, right), map(self._register, operands))

    def _whole_power(self, base: int, exponent: int) -> int:
        if exponent == 1:
            return base
        even_part = self._step("square", self._whole_power(base, exponent // 2))
        return self._step(mul, even_part, base) if exponent % 2 else even_part


@lru_cache(maxsize=2048)
def _tape(expressions: tuple[sp.Expr, ...], variables: tuple[sp.Symbol, ...]) -> Tape:
    return Tape(expressions, variables)


class Compiled:
    """Formulas as a function of `variables`, with every other symbol taken from `scope`."""

    def __init__(
        self, expressions: Sequence[sp.Expr], variables: Sequence[sp.Symbol], scope: Scope, on_boxes: bool = False
    ) -> None:
        self._tape = tape = _tape(tuple(expressions), tuple(variables))
        self._scope, self._on_boxes = scope, on_boxes
        self._start: list[Number] = [None] * tape.length
        for register, constant in tape.constants:
            self._start[register] = acb(scope.number(constant)) if on_boxes else scope.number(constant)
        self._steps = [(register, self._operation(kind), inputs) for register, kind, inputs in tape.steps]

    def __call__(self, *point: Number) -> list[Number]:
        registers = [*point, *self._start[len(point) :]]
        for register, operation, inputs in self._steps:
            if len(inputs) == 2:
                registers[register] = operation(registers[inputs[0]], registers[inputs[1]])
            else:
                registers[register] = operation(*[registers[index] for index in inputs])
        return [registers[index] for index in self._tape.outputs]

    def columns(self, *columns: Sequence[Number]) -> list[list[Number]]:
        """Each formula at each row of the variables' columns."""
        rows = len(columns[0])
        registers: list[Any] = [*columns, *map(repeat, self._start[len(columns) :])]
        for register, operation, inputs in self._steps:
            registers[register] = list(map(operation, *[registers[index] for index in inputs]))
        return [
            list(registers[index]) if self._start[index] is None else [self._start[index]] * rows
            for index in self._tape.outputs
        ]

    def _operation(self, kind: Any) -> Operation:
        arithmetic = BOXES if self._on_boxes else self._scope.arithmetic
        if isinstance(kind, str):
            return getattr(arithmetic, kind)
        if isinstance(kind, sp.Basic):
            if self._on_boxes:
                raise Unsupported(f"{type(kind).__name__} cannot be bounded off the real line")
            return partial(self._by_scope, kind)
        return kind if callable(kind) else arithmetic.operation(kind)

    def _by_scope(self, expression: sp.Expr, *point: Number) -> Number:
        """Cases and nested integrals. A coordinate with no error is passed exactly, so that ties can be decided."""
        arithmetic = self._scope.arithmetic
        if not arithmetic.rigorous:
            point = tuple(map(arithmetic.midpoint, point))
        exact = [
            to_sympy(arithmetic.exact(x))
            if arithmetic.radius(x) == 0 and not 1e4 < abs(arithmetic.size(x)) < math.inf
            else x
            for x in point
        ]
        return self._scope.extended(dict(zip(self._tape.variables, exact, strict=True))).number(expression)
