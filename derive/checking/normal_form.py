"""SymPy expressions as fractions of a field, under a set of facts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from itertools import count as naturals
from math import prod

import flint
import sympy as sp

from derive.checking.field import Atom, Field
from derive.checking.fractions import ONE, ZERO, Fraction, factors, terms
from derive.checking.signs import ANY, NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Signs, times
from derive.checking.unfolding import BINDERS, UNKNOWNS, arguments_of, binding, head_of, outermost, substitute
from derive.core.errors import Unfinished

SIGNS_OF = {"==": NIL, "!=": NONZERO, "<": NEGATIVE, "<=": NONPOSITIVE, ">": POSITIVE, ">=": NONNEGATIVE}
_LONGEST_SHIFT = 40
_MOST_TERMS_WRITTEN_OUT = 12
_HALF = Fraction.number(flint.fmpq(1, 2))
_REWRITTEN: dict[type, Callable[..., sp.Expr]] = {
    sp.factorial: lambda n: sp.gamma(n + 1, evaluate=False),
    sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    sp.loggamma: lambda a: sp.log(sp.gamma(a)),
    sp.erfc: lambda x: 1 - sp.erf(x),
    sp.sinh: lambda x: (sp.exp(x) - sp.exp(-x)) / 2,
    sp.cosh: lambda x: (sp.exp(x) + sp.exp(-x)) / 2,
    sp.tanh: lambda x: (sp.exp(2 * x) - 1) / (sp.exp(2 * x) + 1),
    sp.tan: lambda x: sp.sin(x) / sp.cos(x),
}


class Undetermined(Exception):
    """The facts leave open a condition on which a value depends."""

    def __init__(self, condition: sp.Basic) -> None:
        self.condition = condition


class NormalForm:
    """Call it on unfolded expressions. After `Refined`, call `restart` and convert everything again."""

    def __init__(self, facts: Iterable[sp.Basic], integers: Iterable[sp.Basic]) -> None:
        self.field = Field()
        self._integers = set(integers)
        self._facts = [fact for whole in facts for fact in sp.And.make_args(whole) if fact.is_Relational]
        self._done: dict[sp.Basic, Fraction] = {}
        self._bound: list[sp.Symbol] = []

    def restart(self, subject: sp.Basic) -> None:
        """Take in the facts that bear on `subject`: the simplest first, since the others may need their signs."""
        self._done.clear()
        self._bound.clear()
        has_binders = subject.has(*BINDERS)
        for fact in sorted(self._facts, key=_size):
            if has_binders or not fact.has(*BINDERS):
                self._suppose(fact)

    def _suppose(self, fact: sp.Basic) -> None:
        if not fact.is_Relational or (fact.has(sp.oo, -sp.oo) and not fact.has(*BINDERS)):
            return
        difference, signs = self(fact.lhs) - self(fact.rhs), SIGNS_OF[fact.rel_op]
        if signs == NIL:
            self.field.equate(difference, ZERO)
            return
        self.field.inequalities.suppose(difference, signs)
        if signs in (POSITIVE, NEGATIVE) and self._is_integer(fact.lhs) and self._is_integer(fact.rhs):
            self.field.inequalities.suppose(difference - Fraction.number(*signs), signs | NIL)

    def _is_integer(self, expr: sp.Expr) -> bool:
        if expr.is_Add or expr.is_Mul:
            return all(map(self._is_integer, expr.args))
        name = expr.base if isinstance(expr, sp.Indexed) else expr
        return name in self._integers or (expr.is_Atom and bool(expr.is_integer))

    def holds(self, condition: sp.Basic) -> bool | None:
        if condition in (sp.true, sp.false):
            return bool(condition)
        if isinstance(condition, sp.And | sp.Or):
            decisive = isinstance(condition, sp.Or)
            parts = [self.holds(part) for part in condition.args]
            return decisive if decisive in parts else None if None in parts else not decisive
        if not condition.is_Relational:
            raise Unfinished(f"cannot reason about {condition}")
        signs, wanted = self.field.signs(self(condition.lhs) - self(condition.rhs)), SIGNS_OF[condition.rel_op]
        return True if signs <= wanted else None if signs & wanted else False

    def __call__(self, expr: sp.Basic) -> Fraction:
        if expr not in self._done:
            self._done[expr] = self._convert(expr)
        return self._done[expr]

    def _convert(self, expr: sp.Basic) -> Fraction:
        if expr.is_Rational:
            return Fraction.number(flint.fmpq(expr.p, expr.q))
        if expr.is_Add:
            return sum(map(self, expr.args), ZERO)
        if expr.is_Mul:
            return prod(map(self, expr.args), start=ONE)
        if expr.is_Pow:
            return self._power(self(expr.base), self(expr.exp))
        if expr.is_Symbol:
            return self.field.generator(expr, Atom(frozenset({expr})), _declared_signs(expr))
        if expr is sp.E:
            return self.field.exp(ONE)
        if expr.is_NumberSymbol:
            return self.field.generator(expr, Atom(frozenset()), POSITIVE)
        if isinstance(expr, BINDERS):
            return self._binder(expr)
        if isinstance(expr, sp.Piecewise):
            return self._cases(expr.args)
        if isinstance(expr, sp.Max | sp.Min):
            first, rest = expr.args[0], expr.func(*expr.args[1:])
            return self._cases(((first, first >= rest if expr.func is sp.Max else first <= rest), (rest, sp.true)))
        if isinstance(expr, UNKNOWNS):
            return self._unknown(expr)
        if isinstance(expr, sp.Derivative | sp.Subs | sp.Limit):
            return self.field.generator(expr, Atom(frozenset(expr.free_symbols)))
        if expr.func in _REWRITTEN:
            return self(_REWRITTEN[expr.func](*expr.args))
        if isinstance(expr, sp.Function):
            return self._function(expr.func, *map(self, expr.args))
        raise Unfinished(f"{expr} has no normal form")

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if (constant := exponent.constant) is not None and constant.q == 1:
            return base ** int(constant.p)
        if not base.top.is_zero() and self.field.signs(base) <= NONNEGATIVE:
            return self.field.exp(exponent * self.field.log(base))
        shift = _whole_part(exponent)
        return self.field.opaque("power", base, exponent - Fraction.number(shift)) * base**shift

    def _function(self, function: type, *operands: Fraction) -> Fraction:
        field, last = self.field, operands[-1]
        if function is sp.exp:
            return field.exp(last)
        if function is sp.log and field.signs(last) <= NONNEGATIVE:
            return field.log(last)
        if function is sp.Abs:
            return field.absolute(last)
        if function is sp.gamma:
            return self._gamma(last)
        if function is sp.binomial:
            total = operands[0]
            return self._gamma(total + ONE) / (self._gamma(last + ONE) * self._gamma(total - last + ONE))
        if function is sp.polygamma and operands[0].constant in (0, 1):
            base, passed, direction = _steps_from_base(last)
            order = int(operands[0].constant.p)
            change = sum((point ** -(order + 1) for point in passed), ZERO) * Fraction.number(direction * (-1) ** order)
            return field.opaque(function, operands[0], base, signs=POSITIVE if order else None) + change
        if function in (sp.erf, sp.sin, sp.cos, sp.atan) and last.top.leading_coefficient() < 0:
            mirrored = self._function(function, -last)
            return mirrored if function is sp.cos else -mirrored
        value = field.opaque(function, *operands)
        if function is sp.cos:
            field.equate(value**2 + field.opaque(sp.sin, last) ** 2, ONE)
        if function in (sp.erf, sp.sin, sp.cos):
            for margin in (ONE - value, ONE + value):
                field.inequalities.suppose(margin, POSITIVE if function is sp.erf else NONNEGATIVE)
        return value

    def _gamma(self, operand: Fraction) -> Fraction:
        base, passed, direction = _steps_from_base(operand)
        if base.constant == 1:
            value = ONE
        elif base.constant == _HALF.constant:
            value = self._power(self(sp.pi), _HALF)
        else:
            value = self.field.opaque(sp.gamma, base, signs=POSITIVE if self.field.signs(base) == POSITIVE else None)
        return value * prod(passed, start=ONE) ** direction

    def _unknown(self, expr: sp.Expr) -> Fraction:
        """A fact about f(x) or X[i] is one about every argument that meets the other facts on x or i."""
        name, arguments = head_of(expr), arguments_of(expr)
        value = self.field.opaque(name, *map(self, arguments))
        self._done[expr] = value
        for fact in self._facts:
            for known in _unknowns(fact):
                other, variables = head_of(known), arguments_of(known)
                if other != name or len(variables) != len(arguments) or known == expr:
                    continue
                values = dict(zip(variables, arguments, strict=True))
                if all(v.is_Symbol for v in variables) and len(values) == len(variables) and self._admits(values):
                    self._suppose(fact.xreplace(values))
        return value

    def _admits(self, values: dict[sp.Symbol, sp.Expr]) -> bool:
        conditions = (fact for fact in self._facts if not _unknowns(fact) and fact.has(*values))
        return all(self._is_integer(value) or not self._is_integer(name) for name, value in values.items()) and all(
            self.holds(condition.xreplace(values)) for condition in conditions
        )

    def _cases(self, cases: tuple[tuple[sp.Expr, sp.Basic], ...]) -> Fraction:
        if not cases:
            raise Unfinished("no case applies")
        (value, condition), *others = cases
        truth = self.holds(condition)
        if truth is not None:
            return self(value) if truth else self._cases(tuple(others))
        if not condition.has(*self._bound):
            raise Undetermined(next(part for part in condition.atoms(sp.Rel) if self.holds(part) is None))
        indicator = self.field.generator(condition, Atom(frozenset(condition.free_symbols)), NONNEGATIVE)
        self.field.equate(indicator**2, indicator)
        return indicator * self(value) + (ONE - indicator) * self._cases(tuple(others))

    def _binder(self, expr: sp.Expr) -> Fraction:
        body, (variable, lower, upper) = outermost(expr)
        is_integral = isinstance(expr, sp.Integral)
        if not is_integral and (count := upper - lower + 1).is_Integer and 0 <= count <= _MOST_TERMS_WRITTEN_OUT:
            parts = [self(substitute(body, {variable: lower + k})) for k in range(count)]
            return sum(parts, ZERO) if isinstance(expr, sp.Sum) else prod(parts, start=ONE)
        if is_integral and upper == sp.oo and not lower.is_infinite and self._is_normalised_on_line(body, variable):
            whole, part = (self(binding(sp.Integral, body, (variable, -sp.oo, end))) for end in (upper, lower))
            return whole - part
        ends = [self(end) for end in (lower, upper) if not end.is_infinite]
        extent = ends[1] - ends[0] + (ZERO if is_integral else ONE) if len(ends) == 2 else None
        span = tuple(end if end.is_infinite else self(end).key for end in (lower, upper))
        index = next(v for v in map(partial(_bound_variable, is_integral, span), naturals()) if not expr.has(v))
        ordered = self.field.signs(extent) <= NONNEGATIVE if extent else lower == -sp.oo or upper == sp.oo
        if ordered:
            # A sum may be empty, and the range of its index must not be taken to say that it is not.
            above = self(index) - self(lower) if not lower.is_infinite else None
            below = self(upper) - self(index) if not upper.is_infinite else None
            is_filled = not extent or self.field.signs(extent if is_integral else extent - ONE) <= (
                POSITIVE if is_integral else NONNEGATIVE
            )
            for margin in (above, below) if is_filled else (above or below,):
                if margin:
                    self.field.inequalities.suppose(margin, POSITIVE if is_integral else NONNEGATIVE)
        self._bound.append(index)
        integrand = self(substitute(body, {variable: index}))
        self._bound.pop()
        outside = self.field.symbols(*ends)
        if isinstance(expr, sp.Product):
            return self._product(integrand, index, extent, outside)
        total = self._total(integrand, index, extent, outside)
        signs = self.field.signs(integrand) if ordered and len(total.top) <= _MOST_TERMS_WRITTEN_OUT else ANY
        if not signs >= NONZERO:
            is_empty = extent and 0 in self.field.signs(extent)
            self.field.inequalities.suppose(total, times(signs, NONNEGATIVE if is_empty else POSITIVE))
        return total

    def _is_normalised_on_line(self, body: sp.Expr, variable: sp.Symbol) -> bool:
        """Whether a fact gives its integral over the whole line, so that a tail is best put as the rest of that."""
        return any(
            (whole.limits[0][1:], substitute(whole.function, {whole.limits[0][0]: variable})) == ((-sp.oo, sp.oo), body)
            for fact in self._facts
            if isinstance(whole := fact.lhs, sp.Integral)
        )

    def _total(
        self, body: Fraction, index: sp.Symbol, extent: Fraction | None, outside: frozenset[Hashable]
    ) -> Fraction:
        """An integral or a sum, by linearity. A shape alone may diverge: it is only a coordinate of the whole."""
        total = ZERO
        for weight, shape in self.field.separate(body, index, key=index):
            if shape.constant == 1 and extent:
                total += weight * extent
            else:
                atom = Atom(self.field.symbols(shape) - {index} | outside)
                total += weight * self.field.generator((index, shape.key), atom)
        return total

    def _product(
        self, body: Fraction, index: sp.Symbol, count: Fraction | None, outside: frozenset[Hashable]
    ) -> Fraction:
        if count is None or body.top.is_zero():
            raise Unfinished("an infinite product has no normal form")
        constant, parts = factors(body)
        result = ONE
        for factor, power in parts:
            part = Fraction.of(factor)
            if self.field.signs(part) <= NONPOSITIVE:
                part, constant = -part, constant * (-1) ** (power % 2)
            if index not in self.field.symbols(part):
                result *= self._power(part, count) ** power
            elif self.field.signs(part) == POSITIVE:
                result *= self.field.exp(self._total(self.field.log(part), index, count, outside)) ** power
            else:
                result *= self._opaque_product(part, index, outside) ** power
        return result * self._power(Fraction.number(constant), count)

    def _opaque_product(self, factor: Fraction, index: sp.Symbol, outside: frozenset[Hashable]) -> Fraction:
        atom = Atom(self.field.symbols(factor) - {index} | outside)
        return self.field.generator(("product", index, factor.key), atom)


@cache
def _bound_variable(is_real: bool, span: tuple[Hashable, ...], depth: int) -> sp.Symbol:
    """One variable for all integrals, or all sums, over one range, so that they can be merged."""
    return sp.Dummy("t", real=True) if is_real else sp.Dummy("k", integer=True)


def _size(fact: sp.Basic) -> int:
    return sum(1 if part.is_Atom or part.is_Add or part.is_Mul else 10 for part in sp.preorder_traversal(fact))


@cache
def _unknowns(fact: sp.Basic) -> set[sp.Expr]:
    return set() if fact.has(*BINDERS) else fact.atoms(*UNKNOWNS)


def _declared_signs(symbol: sp.Symbol) -> Signs | None:
    declared = symbol.assumptions0
    return POSITIVE if declared.get("positive") else NONNEGATIVE if declared.get("nonnegative") else None


def _whole_part(fraction: Fraction) -> int:
    """The floor of the constant term of a polynomial; zero for any other fraction."""
    if not fraction.bottom.is_one():
        return 0
    return next((int(c.floor()) for c, monomial in terms(fraction.top) if monomial.is_one()), 0)


def _steps_from_base(operand: Fraction) -> tuple[Fraction, list[Fraction], int]:
    """A base whose constant term is in (0, 1], the lower ends of the unit steps from it, and their direction."""
    shift = -_whole_part(-operand) - 1
    if abs(shift) > _LONGEST_SHIFT:
        return operand, [], 1
    base = operand - Fraction.number(shift)
    start = base if shift > 0 else operand
    return base, [start + Fraction.number(k) for k in range(abs(shift))], 1 if shift > 0 else -1
