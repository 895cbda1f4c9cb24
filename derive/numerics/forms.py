"""Equal forms of an integrand that stay tight on wide balls.

Interval arithmetic cannot see that two large terms cancel, nor that 1 + exp(z) stays away from zero when z is large.
So a formula is rewritten as `plain * exp(exponent)`: every power, exponential and gamma function joins one exponent, in
which SymPy does the cancelling, and each sum is divided by whichever of its terms is the largest locally.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import sympy as sp

from derive.numerics.arithmetic import Number
from derive.numerics.compiling import Compiled, Tightest
from derive.numerics.scope import Scope

CENTRE = sp.Dummy("centre", real=True)
_FEW_SUMS = 8
_NEARLY_LARGEST = 32
LARGEST_PLAIN_POWER = 8
Form = tuple[sp.Expr, sp.Expr]  # plain, exponent
Choice = tuple[int, ...]  # for each contested sum, the index of its largest term

_BY_GAMMA: dict[type, Callable[..., sp.Expr]] = {
    sp.factorial: lambda k: sp.gamma(k + 1, evaluate=False),
    sp.binomial: lambda n, k: _gamma_ratio([n + 1], [k + 1, n - k + 1]),
    sp.beta: lambda a, b: _gamma_ratio([a, b], [a + b]),
    sp.RisingFactorial: lambda x, n: _gamma_ratio([x + n], [x]),
}
_BY_EXP = (sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch)


def _gamma_ratio(above: list[sp.Expr], below: list[sp.Expr]) -> sp.Expr:
    return sp.Mul(*(sp.gamma(z, evaluate=False) for z in above), *(1 / sp.gamma(z, evaluate=False) for z in below))


def gathered(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """Constants distributed over sums, and like terms in the variable merged under one coefficient."""
    coefficients: dict[sp.Expr, list[sp.Expr]] = defaultdict(list)

    def gather(term: sp.Expr, factor: sp.Expr) -> None:
        coefficient, rest = term.as_independent(variable, as_Add=False)
        if rest.is_Add:
            for part in rest.args:
                gather(part, factor * coefficient)
        else:
            coefficients[rest].append(factor * coefficient)

    gather(expression, sp.S.One)
    return sp.Add(*(sp.Add(*parts) * rest for rest, parts in coefficients.items()))


def _difference(left: sp.Expr, right: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """(x - a)^2 - (x - b)^2 is factored, so that it is seen to be linear, and stays tight when a and b are balls."""
    difference = gathered(left - right, variable)
    terms = [term.as_independent(variable, as_Add=False) for term in sp.Add.make_args(difference)]
    squares = [(coefficient, rest.base) for coefficient, rest in terms if rest.is_Pow and rest.exp == 2]
    if len(squares) != 2 or squares[0][0] != -squares[1][0]:
        return difference
    (coefficient, first), (_, second) = squares
    if (gap := gathered(first - second, variable)).has(variable):
        return difference
    others = (own * rest for own, rest in terms if not (rest.is_Pow and rest.exp == 2))
    return sp.Add(*others) + sp.Mul(coefficient * gap, first + second, evaluate=False)


class _Splitter:
    def __init__(self, variable: sp.Symbol, largest: dict[sp.Expr, int]) -> None:
        self.variable, self.largest = variable, largest
        self.contested: dict[sp.Expr, None] = {}
        self._forms: dict[sp.Expr, Form] = {}

    def split(self, expression: sp.Expr) -> Form:
        if expression not in self._forms:
            self._forms[expression] = self._split(expression)
        return self._forms[expression]

    def _split(self, expression: sp.Expr) -> Form:
        if expression.is_Atom or not expression.has(self.variable):
            return expression, sp.S.Zero
        if expression.func is sp.exp:
            return sp.S.One, self._inside(expression.args[0])
        if expression.is_Mul:
            plains, exponents = zip(*map(self.split, expression.args), strict=True)
            return sp.Mul(*plains), sp.Add(*exponents)
        if expression.is_Pow:
            power = expression.exp
            if power.is_Integer and abs(power) <= LARGEST_PLAIN_POWER:
                plain, exponent = self.split(expression.base)
                return plain**power, exponent * power
            return sp.S.One, self._inside(power) * self._log(expression.base)
        if expression.is_Add:
            return self._split_sum(expression)
        if expression.func is sp.gamma:
            return sp.S.One, sp.loggamma(expression.args[0])
        if expression.func in _BY_GAMMA:
            return self.split(_BY_GAMMA[expression.func](*expression.args))
        if expression.func in _BY_EXP:
            return self.split(expression.rewrite(sp.exp, deep=False))
        return self._inside(expression), sp.S.Zero

    def _split_sum(self, expression: sp.Expr) -> Form:
        forms = [self.split(term) for term in expression.args]
        # An inner sum's exponent depends on the choice made for it, so equal exponents now may differ later.
        if len({exponent for _, exponent in forms}) > 1 or not expression.atoms(sp.Add).isdisjoint(self.contested):
            self.contested[expression] = None
        _, lead = forms[self.largest.get(expression, 0)]
        return sp.Add(*(plain * sp.exp(_difference(own, lead, self.variable)) for plain, own in forms)), lead

    def _log(self, expression: sp.Expr) -> sp.Expr:
        plain, exponent = self.split(expression)
        return exponent + sp.log(plain)

    def _inside(self, expression: sp.Expr) -> sp.Expr:
        if expression.is_Atom or not expression.has(self.variable):
            return expression
        if expression.func is sp.log:
            return self._log(expression.args[0])
        if expression.is_Add or expression.is_Mul:
            return expression.func(*map(self._inside, expression.args))
        return expression


@lru_cache(maxsize=512)
def _contested_sums(expressions: tuple[sp.Expr, ...], variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    splitter = _Splitter(variable, {})
    for expression in expressions:
        splitter.split(expression)
    return tuple(splitter.contested)


@lru_cache(maxsize=512)
def split_forms(expressions: tuple[sp.Expr, ...], variable: sp.Symbol, choice: Choice) -> tuple[Form, ...]:
    splitter = _Splitter(variable, dict(zip(_contested_sums(expressions, variable), choice, strict=True)))
    forms = map(splitter.split, expressions)
    return tuple((plain, gathered(exponent, variable)) for plain, exponent in forms)


@lru_cache(maxsize=512)
def box_forms(
    expressions: tuple[sp.Expr, ...], variable: sp.Symbol, choice: Choice, apart: bool
) -> tuple[sp.Expr, ...]:
    """Formulas in the variable and CENTRE. An exponent whose terms may cancel also gets its mean-value form.

    With `apart`, the plain parts, which carry the signs, and after them the exponents.
    """

    @cache
    def centred(exponent: sp.Expr) -> sp.Expr:
        if exponent.count(variable) > 1:
            slope = gathered(exponent.diff(variable), variable)
            if not slope.has(sp.Derivative, sp.Subs):
                offset = sp.Mul(slope, variable - CENTRE, evaluate=False)
                exponent = Tightest(exponent, sp.Add(exponent.xreplace({variable: CENTRE}), offset, evaluate=False))
        return sp.exp(exponent, evaluate=False)

    plains, exponents = zip(*split_forms(expressions, variable, choice), strict=True)
    plains = tuple(plain.replace(sp.exp, centred) for plain in plains)
    if apart:
        return plains + exponents
    return tuple(plain * centred(own) if own != 0 else plain for plain, own in zip(plains, exponents, strict=True))


class Chooser:
    """Finds the largest term of each contested sum at a point."""

    def __init__(self, expressions: Sequence[sp.Expr], variable: sp.Symbol, scope: Scope) -> None:
        self._sums = _contested_sums(tuple(expressions), variable)
        self._terms = Compiled([term for total in self._sums for term in total.args], [variable], scope)
        self._made: dict[Choice, None] = {}

    def __call__(self, point: Number) -> Choice:
        if not self._sums:
            return ()
        terms = iter(self._terms(point))
        sizes = [[next(terms).abs_upper() for _ in total.args] for total in self._sums]
        if len(sizes) > _FEW_SUMS:  # each sum would change the choice somewhere, and every choice is compiled anew
            floors = [max(own) / _NEARLY_LARGEST for own in sizes]
            for choice in self._made:
                if all(own[index] >= floor for own, index, floor in zip(sizes, choice, floors, strict=True)):
                    return choice
        choice = tuple(max(range(len(own)), key=own.__getitem__) for own in sizes)
        self._made[choice] = None
        return choice


class Enclosure:
    """Formulas on complex boxes. A finite result encloses their values, and proves them holomorphic there."""

    def __init__(self, expressions: Sequence[sp.Expr], variable: sp.Symbol, scope: Scope, apart: bool = False) -> None:
        self._expressions, self._variable, self._scope, self._apart = tuple(expressions), variable, scope, apart
        self._choose = Chooser(expressions, variable, scope)
        self._compiled: dict[Choice, Compiled] = {}

    def near(self, point: Number) -> Compiled:
        """The form that suits boxes around a real point; call it with a box and any point inside that box."""
        choice = self._choose(point)
        if choice not in self._compiled:
            forms = box_forms(self._expressions, self._variable, choice, self._apart)
            self._compiled[choice] = Compiled(forms, [self._variable, CENTRE], self._scope, on_boxes=True)
        return self._compiled[choice]
