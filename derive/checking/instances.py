"""One concrete case of a claim: a sample of some size, a formula for each unknown function, and equations solved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from random import Random

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.claims import Claim, Context, Relation
from derive.checking.equations import solve_for_one
from derive.checking.points import Drawer
from derive.checking.proving import prove
from derive.checking.unfolding import (
    BINDERS,
    UNKNOWNS,
    Unfolding,
    arguments_of,
    head_of,
    outermost,
    rebuilt,
    substitute,
)
from derive.core.errors import Unfinished

_MOST_TERMS = 400
_LARGEST_EQUATION = 600  # nodes


@dataclass(frozen=True)
class Instance:
    """Formulas in plain symbols. Each value of `solved` is a formula in the others, and `chosen` is for the witness."""

    formulas: tuple[sp.Expr, ...]
    facts: tuple[sp.Basic, ...]
    integers: frozenset[sp.Basic]
    solved: dict[sp.Symbol, sp.Expr]
    chosen: dict[str, str]
    is_faithful: bool  # False if a fact about a whole function could be checked only at the points drawn


def instantiate(
    formulas: tuple[sp.Expr, ...], facts: tuple[sp.Basic, ...], integers: frozenset[sp.Basic], random: Random, size: int
) -> Instance:
    """`formulas` and `facts` are unfolded. Samples get about `size` members, where the facts allow it."""
    functions, facts, is_faithful = _generic_functions(formulas, facts, random)
    chosen = {str(name(*meaning.variables)): str(meaning.expr) for name, meaning in functions.items()}
    if functions:
        unfold = Unfolding(functions)
        formulas, facts = tuple(map(unfold, formulas)), tuple(map(unfold, facts))
    solved: dict[sp.Symbol, sp.Expr] = {}
    formulas, facts = _eliminate(formulas, facts, integers, solved)
    if any(part.has(sp.Indexed) for part in (*formulas, *facts)):
        unrolling = _Unrolling(facts, integers, random, size)
        formulas = tuple(map(unrolling.unroll, formulas))
        facts = unrolling.facts_on_members()
        formulas = tuple(substitute(formula, unrolling.sizes) for formula in formulas)
        solved = {name: substitute(value, unrolling.sizes) for name, value in solved.items()}
        chosen |= {str(name): str(value) for name, value in unrolling.sizes.items()}
        integers |= {member for element, member in unrolling.members.items() if element.base in integers}
        formulas, facts = _eliminate(formulas, facts, integers, solved)
    for fact in facts:
        is_whole = fact.has(sp.floor) and len(fact.free_symbols) < 4
        if isinstance(fact, sp.Eq) and fact.free_symbols and not is_whole:
            raise Unfinished("an equation among the assumptions could not be solved")
    return Instance(formulas, facts, integers, solved, chosen, is_faithful)


def _is_identity(equation: sp.Eq) -> bool:
    return (
        prove(Claim(equation.lhs, Relation.EQUAL, equation.rhs), Context(tuple(s > 0 for s in equation.free_symbols)))
        is not None
    )


def _eliminate(
    formulas: tuple[sp.Expr, ...],
    facts: tuple[sp.Basic, ...],
    integers: frozenset[sp.Basic],
    solved: dict[sp.Symbol, sp.Expr],
) -> tuple[tuple[sp.Expr, ...], tuple[sp.Basic, ...]]:
    """Put one symbol of each equation in terms of the others, since no drawn point would satisfy it."""
    for position in range(len(facts)):
        fact = facts[position]
        if not isinstance(fact, sp.Eq) or fact.has(sp.Indexed):
            continue
        if next(islice(sp.preorder_traversal(fact), _LARGEST_EQUATION, None), None) is not None:
            raise Unfinished("an equation among the assumptions is too large to solve")
        if _is_identity(fact):  # solving one would pick out a special case
            facts = (*facts[:position], sp.true, *facts[position + 1 :])
        elif solution := solve_for_one(fact, integers):
            symbol, value, conditions = solution
            others = (*facts[:position], sp.true, *facts[position + 1 :], *conditions)
            formulas = tuple(substitute(formula, {symbol: value}) for formula in formulas)
            facts = tuple(substitute(other, {symbol: value}) for other in others)
            solved.update({name: substitute(known, {symbol: value}) for name, known in solved.items()})
            solved[symbol] = value
    return formulas, tuple(fact for fact in facts if fact is not sp.true)


def _generic_functions(
    formulas: tuple[sp.Expr, ...], facts: tuple[sp.Basic, ...], random: Random
) -> tuple[dict[sp.Basic, sp.Lambda], tuple[sp.Basic, ...], bool]:
    """A formula for each unknown function, the facts that these do not meet by construction, and `is_faithful`."""
    calls = sorted({call for part in (*formulas, *facts) for call in part.atoms(AppliedUndef)}, key=str)
    unbounded = {
        call.func
        for part in (*formulas, *facts)
        for binder in part.atoms(*BINDERS)
        if any(end.is_infinite for _, *ends in binder.limits for end in ends)
        for call in binder.atoms(AppliedUndef)
    }
    functions: dict[sp.Basic, sp.Lambda] = {}
    for call in calls:
        if call.func not in functions:
            functions[call.func] = _generic_function(len(call.args), call.func in unbounded, random)
    remaining: list[sp.Basic] = []
    normalised: dict[sp.Basic, tuple] = {}
    for fact in facts:
        name = _normalised_by(fact)
        if name and normalised.get(name) == (fact.lhs.func, fact.lhs.limits[0][1:]):
            continue
        if name and name not in normalised:
            normalised[name] = fact.lhs.func, fact.lhs.limits[0][1:]
            functions[name] = _normalised(functions[name], fact.lhs)
        elif not (isinstance(fact, sp.Lt | sp.Le | sp.Gt | sp.Ge) and fact.lts == 0 and fact.gts in calls):
            remaining.append(fact)
    is_pointwise = not any(part.has(*BINDERS) for part in formulas)
    return functions, tuple(remaining), is_pointwise or not any(fact.has(AppliedUndef) for fact in remaining)


def _normalised_by(fact: sp.Basic) -> sp.Basic | None:
    """The function of one variable that the fact says integrates, or sums, to one."""
    if isinstance(fact, sp.Eq) and fact.rhs == 1 and isinstance(fact.lhs, sp.Integral | sp.Sum):
        body, (variable, *_) = outermost(fact.lhs)
        if isinstance(body, AppliedUndef) and body.args == (variable,):
            return body.func
    return None


def _generic_function(arity: int, decays: bool, random: Random) -> sp.Lambda:
    """Smooth, positive, and with no symmetry or product form that would make a false claim hold."""
    variables = [sp.Symbol(f"t{position + 1}" if arity > 1 else "t", real=True) for position in range(arity)]

    def tenths(least: int, most: int) -> sp.Rational:
        return sp.Rational(random.randint(least, most), 10)

    line = sum(tenths(3, 12) * variable for variable in variables) - tenths(1, 15)
    if not decays:
        return sp.Lambda(tuple(variables), tenths(1, 3) + tenths(20, 40) / (1 + line**2))
    bell = sp.exp(-sum((variable - tenths(-9, 19)) ** 2 * tenths(2, 7) for variable in variables))
    return sp.Lambda(tuple(variables), (1 + line**2) * bell * tenths(5, 25))


def _normalised(shape: sp.Lambda, total: sp.Expr) -> sp.Lambda:
    (variable,), ends = shape.variables, total.limits[0][1:]
    if isinstance(total, sp.Integral) and ends == (-sp.oo, sp.oo):
        # A quadratic times a bell has a closed form, which spares a quadrature at every point.
        (bell,) = shape.expr.atoms(sp.exp)
        width, slope, _ = sp.Poly(-bell.exp, variable).all_coeffs()
        quadratic = shape.expr / bell
        mean = quadratic.subs(variable, -slope / (2 * width)) + quadratic.diff(variable, 2) / (4 * width)
        return sp.Lambda(variable, shape.expr / (mean * sp.sqrt(sp.pi / width)))
    return sp.Lambda(variable, shape.expr / total.func(shape.expr, (variable, *ends)))


@dataclass
class _Unrolling:
    """Writes out the sums and products over a sample, and gives each member a symbol."""

    facts: tuple[sp.Basic, ...]
    integers: frozenset[sp.Basic]
    random: Random
    size: int
    sizes: dict[sp.Symbol, sp.Integer] = field(default_factory=dict)
    members: dict[sp.Indexed, sp.Symbol] = field(default_factory=dict)
    _done: dict[sp.Basic, sp.Basic] = field(default_factory=dict)

    def unroll(self, expr: sp.Basic) -> sp.Basic:
        if expr not in self._done:
            self._done[expr] = self._unroll(expr) if expr.has(sp.Indexed) else expr
        return self._done[expr]

    def _unroll(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, sp.Indexed):
            element = expr.base[tuple(self._whole(index, self._position) for index in expr.indices)]
            return self.members.setdefault(element, sp.Symbol(str(element), real=True))
        if isinstance(expr, sp.Sum | sp.Product):
            body, (variable, lower, upper) = outermost(expr)
            if any(element.has(*expr.variables) for element in expr.atoms(sp.Indexed)):
                first, last = self._whole(lower, self._position), self._whole(upper, self._count)
                if last - first > _MOST_TERMS or len(self.members) > _MOST_TERMS:
                    raise Unfinished("the sample is too large to write out")
                parts = (self.unroll(substitute(body, {variable: sp.Integer(k)})) for k in range(first, last + 1))
                return sp.Add(*parts) if isinstance(expr, sp.Sum) else sp.Mul(*parts)
        return rebuilt(expr, tuple(map(self.unroll, expr.args)))

    def _position(self) -> int:
        return self.random.randint(1, 2)

    def _count(self) -> int:
        return self.size if not self.sizes else self.random.randint(2, 3)

    def _whole(self, expr: sp.Expr, wish: Callable[[], int]) -> int:
        expr = self.unroll(expr)
        for symbol in sorted(expr.free_symbols - self.sizes.keys(), key=str):
            if symbol.is_Dummy:
                raise Unfinished("the size of a sample varies within the claim")
            self.sizes[symbol] = self._allowed(symbol, wish())
        value = substitute(expr, self.sizes)
        if not value.is_Integer:
            raise Unfinished(f"{expr} is not a whole number")
        return int(value)

    def _allowed(self, symbol: sp.Symbol, wish: int) -> sp.Integer:
        plain = (substitute(fact, self.sizes) for fact in self.facts if fact.has(symbol) and not fact.has(sp.Indexed))
        own = tuple(fact for fact in plain if fact.free_symbols == {symbol})
        if sp.false not in (substitute(fact, {symbol: sp.Integer(wish)}) for fact in own):
            return sp.Integer(wish)
        point = Drawer({symbol}, (*own, symbol >= 1), {symbol}, self.random).draw()
        if point is None:
            raise Unfinished(f"no value of {symbol} meets the facts")
        return point[symbol]

    def facts_on_members(self) -> tuple[sp.Basic, ...]:
        """A fact about X[i] holds for each member that is in use."""
        general = {fact: _with_free_indices(fact) for fact in self.facts}
        facts = [self.unroll(fact) for fact, element in general.items() if element is None]
        for fact, element in general.items():
            if element is None:
                continue
            for member in list(self.members):
                if member.base == element.base and len(member.indices) == len(element.indices):
                    facts.append(self.unroll(substitute(fact, dict(zip(element.indices, member.indices, strict=True)))))
        return tuple(substitute(fact, self.sizes) for fact in facts)


def _with_free_indices(fact: sp.Basic) -> sp.Indexed | None:
    elements = sorted(fact.atoms(sp.Indexed), key=str)
    return next((e for e in elements if all(index.is_Symbol and not index.is_Dummy for index in e.indices)), None)


def bearing_on(formulas: tuple[sp.Expr, ...], facts: tuple[sp.Basic, ...]) -> tuple[sp.Basic, ...]:
    """The facts that share a name with the formulas, directly or through other facts."""
    names = set().union(*map(names_in, formulas))
    waiting = {fact: names_in(fact) for whole in facts for fact in sp.And.make_args(whole)}
    order = list(waiting)
    while found := [fact for fact, own in waiting.items() if own & names or not own]:
        names.update(*(waiting.pop(fact) for fact in found))
    return tuple(fact for fact in order if fact not in waiting)


@lru_cache(maxsize=10_000)
def names_in(expr: sp.Basic) -> frozenset[sp.Basic]:
    """Its free symbols, unknown functions and indexed families."""
    if isinstance(expr, UNKNOWNS):
        return frozenset({head_of(expr)}).union(*map(names_in, arguments_of(expr)))
    if expr.is_Symbol:
        return frozenset({expr})
    if isinstance(expr, BINDERS):
        names = names_in(expr.function)
        for variable, *ends in expr.limits:
            names = (names - {variable}).union(*map(names_in, ends))
        return names
    if isinstance(expr, sp.Limit | sp.Subs):
        return (names_in(expr.args[0]) - names_in(expr.args[1])) | names_in(expr.args[2])
    if isinstance(expr, sp.Lambda):
        return names_in(expr.expr) - set(expr.variables)
    return frozenset().union(*map(names_in, expr.args))
