"""Writing out an expression: definitions put in, derivatives taken, substitutions made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.core.errors import Unfinished
from derive.notation import guarded

BINDERS = (sp.Integral, sp.Sum, sp.Product)
UNKNOWNS = (AppliedUndef, sp.Indexed)
_ASKING_FOR_SIGNS = (sp.Abs, sp.sign, sp.log, sp.Max, sp.Min, sp.Rel)  # SymPy would run its own quadrature to find them
_JUMPS = (sp.floor, sp.ceiling, sp.sign, sp.Heaviside)


@dataclass
class Unfolding:
    """Call it on expressions that share `definitions`.

    Bound variables come out as dummies, so that no fact about a free symbol is taken for a fact about them.
    """

    definitions: Mapping[sp.Basic, sp.Basic]
    interchanged: list[sp.Expr] = field(default_factory=list)  # the integrands differentiated under their sign
    _done: dict[sp.Basic, sp.Basic] = field(default_factory=dict)
    _open: set[sp.Basic] = field(default_factory=set)

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        if expr not in self._done:
            if expr in self._open:
                raise Unfinished(f"{expr} is defined through itself")
            self._open.add(expr)
            try:
                self._done[expr] = self._unfold(expr)
            finally:
                self._open.discard(expr)
        return self._done[expr]

    def _unfold(self, expr: sp.Basic) -> sp.Basic:
        if expr in self.definitions:
            return self(self.definitions[expr])
        if isinstance(expr, UNKNOWNS) and head_of(expr) in self.definitions:
            meaning, arguments = self.definitions[head_of(expr)], arguments_of(expr)
            if len(meaning.variables) != len(arguments):
                raise Unfinished(f"{head_of(expr)} is defined with {len(meaning.variables)} arguments")
            body = self._shadowing(meaning.variables, meaning.expr)
            return substitute(body, dict(zip(meaning.variables, map(self, arguments), strict=True)))
        if isinstance(expr, sp.Indexed):
            return expr.base[tuple(map(self, expr.indices))]
        if isinstance(expr, sp.Derivative):
            result = self._shadowing(expr.variables, expr.expr)
            for variable in expr.variables:
                result = self._derivative(result, variable)
            return substitute(result, {v: self(v) for v in expr.variables if v in self.definitions})
        if isinstance(expr, sp.Subs):
            body = self._shadowing(expr.variables, expr.expr)
            return substitute(body, dict(zip(expr.variables, map(self, expr.point), strict=True)))
        if isinstance(expr, BINDERS):
            return self._bind(expr)
        if isinstance(expr, sp.Limit):
            body, variable, point, side = expr.args
            dummy = sp.Dummy(variable.name, real=True)
            return sp.Limit(substitute(self._shadowing((variable,), body), {variable: dummy}), dummy, self(point), side)
        return rebuilt(expr, tuple(map(self, expr.args)))

    def _shadowing(self, variables: tuple[sp.Basic, ...], body: sp.Basic) -> sp.Basic:
        if not any(variable in self.definitions for variable in variables):
            return self(body)
        visible = {name: meaning for name, meaning in self.definitions.items() if name not in variables}
        return Unfolding(visible, self.interchanged, _open={name for name in self._open if name != body})(body)

    def _bind(self, expr: sp.Expr) -> sp.Expr:
        body, (variable, *ends) = outermost(expr)
        if len(ends) != 2:
            raise Unfinished(f"the range of {variable} is not given")
        body = self._shadowing((variable,), body)
        kind = {"real": True} if isinstance(expr, sp.Integral) else {"integer": True}
        dummy = sp.Dummy(variable.name, **kind)
        return binding(expr.func, substitute(body, {variable: dummy}), (dummy, *map(self, ends)))

    def _derivative(self, expr: sp.Expr, variable: sp.Expr) -> sp.Expr:
        """SymPy's own `diff` tidies its result, which costs many times what the proof does."""
        if not expr.has(variable.base if isinstance(variable, sp.Indexed) else variable):
            return sp.S.Zero
        if expr == variable:
            return sp.S.One
        if expr.is_Add:
            return sp.Add(*(self._derivative(term, variable) for term in expr.args))
        if expr.is_Mul:
            factors = expr.args
            slopes = [self._derivative(factor, variable) for factor in factors]
            return sp.Add(*(sp.Mul(*factors[:k], s, *factors[k + 1 :]) for k, s in enumerate(slopes) if s != 0))
        if expr.is_Pow:
            base, power = expr.args
            through_base = power * base ** (power - 1) * self._derivative(base, variable)
            if power.is_number:
                return through_base
            slope = self._derivative(power, variable)
            return through_base + (expr * sp.log(base) * slope if slope != 0 else 0)
        if isinstance(expr, sp.exp):
            return expr * self._derivative(expr.exp, variable)
        if isinstance(expr, sp.log):
            return self._derivative(expr.args[0], variable) / expr.args[0]
        if isinstance(expr, sp.Abs):
            return expr / expr.args[0] * self._derivative(expr.args[0], variable)
        if isinstance(expr, sp.Piecewise):
            return sp.Piecewise(*((self._derivative(value, variable), case) for value, case in expr.args))
        if isinstance(expr, BINDERS):
            return self._under_the_sign(expr, variable)
        return expr.diff(variable)

    def _under_the_sign(self, expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        body, (dummy, lower, upper) = outermost(expr)
        moving = [case for piece in body.atoms(sp.Piecewise) for _, case in piece.args] + list(body.atoms(*_JUMPS))
        if any(part.has(variable) and part.has(dummy) for part in moving):
            raise Unfinished(f"a jump moves with {variable} under the sign")
        if not isinstance(expr, sp.Integral) and (lower.has(variable) or upper.has(variable)):
            raise Unfinished(f"{variable} counts terms, so it has no derivative")
        slope = self._derivative(body, variable)
        if isinstance(expr, sp.Product):
            return expr * sp.Sum(slope / body, (dummy, lower, upper))
        if slope != 0 and (isinstance(expr, sp.Integral) or lower.is_infinite or upper.is_infinite):
            self.interchanged.append(body)
        result = binding(expr.func, slope, (dummy, lower, upper)) if slope != 0 else sp.S.Zero
        for end, sign in ((upper, 1), (lower, -1)):
            if end.has(variable):
                result += sign * substitute(body, {dummy: end}) * self._derivative(end, variable)
        return result


def substitute(expr: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Simultaneous substitution into an unfolded expression."""
    values = {name: value for name, value in values.items() if name != value}
    return _substituted(expr, values, dict(values)) if values else expr


def _substituted(expr: sp.Basic, values: Mapping[sp.Basic, sp.Basic], done: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    if expr not in done:
        if isinstance(expr, sp.Derivative | sp.Subs):
            done[expr] = expr.subs(values, simultaneous=True)
        else:
            done[expr] = rebuilt(expr, tuple(_substituted(argument, values, done) for argument in expr.args))
    return done[expr]


def rebuilt(expr: sp.Basic, arguments: tuple[sp.Basic, ...]) -> sp.Basic:
    """With other arguments, and with no number too large to write out."""
    if arguments == expr.args:
        return expr
    if isinstance(expr, BINDERS):
        return binding(expr.func, *arguments)
    if isinstance(expr, _ASKING_FOR_SIGNS) and any(argument.has(*BINDERS) for argument in arguments):
        return expr.func(*arguments, evaluate=False)
    return guarded.build(expr.func, *arguments)


def binding(kind: type, body: sp.Expr, *limits: tuple[sp.Expr, ...]) -> sp.Expr:
    """An integral, sum or product. SymPy's constructors rewrite the body, at many times the cost of a proof."""
    made = sp.Expr.__new__(kind, body, *(sp.Tuple(*limit) for limit in limits))
    made.is_commutative = True
    return made


def head_of(unknown: sp.Expr) -> sp.Basic:
    """The f of f(x), or the X of X[i]."""
    return unknown.base if isinstance(unknown, sp.Indexed) else unknown.func


def arguments_of(unknown: sp.Expr) -> tuple[sp.Expr, ...]:
    return unknown.indices if isinstance(unknown, sp.Indexed) else unknown.args


def outermost(binder: sp.Expr) -> tuple[sp.Expr, sp.Tuple]:
    """The body and the limits of the outermost of the integrals or sums that SymPy merges into one."""
    *inner, limits = binder.limits
    return binding(binder.func, binder.function, *inner) if inner else binder.function, limits
