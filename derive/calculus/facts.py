"""What is known about the symbols: the conditions that follow from it, and values that satisfy it."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, cmp_to_key, lru_cache
from textwrap import shorten
from typing import Any

import sympy as sp

from derive.calculus.approximate import certain_sign
from derive.calculus.failures import Undecided
from derive.checking.claims import Claim, Context, Relation
from derive.core.domains import Domain, Interval
from derive.core.errors import OutOfTime, Unfinished
from derive.core.timelimit import within
from derive.notation.guarded import Held, TooLarge, substitute
from derive.numerics import ARB_ESTIMATES, evaluate
from derive.numerics.scope import relation_holds

Point = dict[sp.Symbol, sp.Expr]
_RELATIONS = {relation.value: relation for relation in Relation} | {"==": Relation.EQUAL}
_DRAWS_PER_SYMBOL = 30
_ATTEMPTS = 40
_PROOF_SECONDS = 1.0
_QUICKLY_JUDGED = 60  # nodes in all; below it, a time limit would cost more than the proof


@dataclass(frozen=True)
class Facts:
    conditions: tuple[sp.Basic, ...] = ()
    integers: frozenset[sp.Symbol] = frozenset()
    continuous: frozenset[sp.Symbol] = frozenset()  # those with a density, whose single values do not matter
    named: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()  # numbers that go by a name, being too large to compute with

    @staticmethod
    def of(context: Context) -> Facts:
        return Facts(context.facts, context.integers)

    @property
    def context(self) -> Context:
        return Context(self.conditions, self.integers)

    @cached_property
    def values(self) -> Point:
        return dict(self.named)

    def assuming(self, *conditions: sp.Basic, integers: Iterable[sp.Symbol] = ()) -> Facts:
        whole = replace(self, integers=self.integers.union(integers))
        parts = (part for condition in conditions for part in sp.And.make_args(condition))
        earlier = self.conditions if whole.integers == self.integers else map(whole.sharpened, self.conditions)
        known = dict.fromkeys((*earlier, *map(whole.sharpened, parts)))
        return replace(whole, conditions=tuple(fact for fact in known if fact is not sp.true))

    def inside(self, variable: sp.Symbol, domain: Domain) -> Facts:
        """With `variable` anywhere in a discrete domain, or strictly inside a continuous one."""
        if not isinstance(domain, Interval):
            whole = [variable] * all(value.is_integer for value in domain.values)
            ends = (domain.values[0] <= variable, variable <= domain.values[-1]) if not domain.free_symbols else ()
            return self.assuming(*ends, integers=whole)
        if domain.integers:
            return self.assuming(*domain.bounds(variable), integers=[variable])
        interior = replace(domain, lower_open=True, upper_open=True)
        return replace(self, continuous=self.continuous | {variable}).assuming(*interior.bounds(variable))

    def without(self, variable: sp.Symbol) -> Facts:
        """For a bound variable, of which what is said about a free symbol of the same name does not hold."""
        conditions = tuple(fact for fact in self.conditions if variable not in fact.free_symbols)
        named = tuple(pair for pair in self.named if pair[0] != variable)
        return Facts(conditions, self.integers - {variable}, self.continuous - {variable}, named)

    def naming(self, values: Mapping[sp.Symbol, sp.Expr]) -> Facts:
        return replace(self, named=tuple((self.values | dict(values)).items()))

    def is_number(self, expression: sp.Basic) -> bool:
        return expression.free_symbols <= self.values.keys()

    def is_integer(self, expression: sp.Expr) -> bool:
        whole = {name: sp.Dummy(integer=True) for name in expression.free_symbols & self.integers}
        return bool(self.written_out(expression.xreplace(whole)).is_integer)

    def written_out(self, expression: sp.Basic) -> sp.Basic:
        """With the named numbers in place of their names, unless that makes a number too large to handle."""
        with suppress(TooLarge):
            return substitute(expression, self._short_values) if self.named else expression
        return expression

    def spelled_out(self, expression: sp.Basic) -> sp.Basic:
        """Likewise, for a result: a power or a factorial that would be long is left as it stands."""
        return substitute(expression, self._short_values, hold=True) if self.named else expression

    @cached_property
    def _short_values(self) -> Point:
        return {name: value for name, value in self.named if not value.has(Held)}

    def decide(self, condition: sp.Basic) -> bool | None:
        """True or False where the facts settle it, and otherwise None."""
        if condition is sp.true or condition is sp.false:
            return bool(condition)
        if isinstance(condition, sp.And | sp.Or):
            settling = isinstance(condition, sp.Or)
            outcomes = [self.decide(part) for part in condition.args]
            return settling if settling in outcomes else None if None in outcomes else not settling
        if not isinstance(condition, sp.Rel):
            simpler = condition.to_nnf(simplify=False)
            return None if simpler == condition else self.decide(simpler)
        if condition.lhs.is_infinite or condition.rhs.is_infinite:
            return relation_holds(condition, 1 if sp.oo in (condition.lhs, -condition.rhs) else -1)
        if self.is_number(condition):
            sign = _numeric_sign(condition.lhs - condition.rhs, self.named)
            return None if sign is None else relation_holds(condition, sign)
        if (written := self.written_out(condition)) != condition:
            return self.decide(written)
        return _decide(self.bearing_on(condition.free_symbols), self.sharpened(condition))

    def holds(self, condition: sp.Basic) -> bool:
        """Like `decide`, but an open question raises Undecided."""
        outcome = self.decide(condition)
        if outcome is None:
            open_parts = (part for part in sp.ordered(condition.atoms(sp.Rel)) if self.decide(part) is None)
            raise self._question(next(open_parts, condition))
        return outcome

    def at_most(self, left: sp.Expr, right: sp.Expr) -> bool:
        """An order for two points, where it does not matter which way equality falls."""
        if left == right or left == -sp.oo or right == sp.oo:
            return True
        if (outcome := self.decide(sp.Le(left, right, evaluate=False))) is not None:
            return outcome
        if self.decide(sp.Ge(left, right, evaluate=False)):
            return False
        raise self._question(sp.Le(left, right, evaluate=False))

    def _question(self, condition: sp.Basic) -> Unfinished:
        if self.is_number(condition):
            return Unfinished(shorten(f"cannot tell whether {condition}", 200, placeholder=" ..."))
        return Undecided(condition)

    def order(self, point: sp.Expr) -> Any:
        """A key for sorting points."""
        return cmp_to_key(lambda a, b: 0 if a == b else -1 if self.at_most(a, b) else 1)(point)

    def equal(self, left: sp.Expr, right: sp.Expr) -> bool:
        """Whether they are known to be the same."""
        if left == right or left.is_infinite or right.is_infinite:
            return left == right
        return bool(self.decide(sp.Eq(left, right, evaluate=False)))

    def is_positive(self, expression: sp.Expr) -> bool:
        return bool(self.decide(relation(expression, ">")))

    def sign(self, expression: sp.Expr) -> int:
        """May raise Undecided."""
        if self.decide(relation(expression, "<=")):
            return -self.holds(relation(expression, "<"))
        return 1 if self.holds(relation(expression, ">")) else -self.holds(relation(expression, "<"))

    def sharpened(self, condition: sp.Basic) -> sp.Basic:
        """Among integers, a < b says that a + 1 <= b, and a <= 5/2 that a <= 2."""
        if not hasattr(condition, "lts") or not condition.free_symbols <= self.integers:
            return condition
        margin, whole = (condition.gts - condition.lts).as_coeff_Add()
        is_strict = isinstance(condition, sp.Lt | sp.Gt)
        if not margin.is_Rational or not self.is_integer(whole) or (margin.is_Integer and not is_strict):
            return condition
        return condition.lts + margin - (sp.ceiling(margin) - 1 if is_strict else sp.floor(margin)) <= condition.gts

    def bearing_on(self, symbols: Iterable[sp.Symbol]) -> Facts:
        """The facts that are linked to these symbols, directly or through others."""
        linked = set(symbols)
        conditions = [(fact, fact.free_symbols) for fact in self.conditions]
        for _ in conditions:
            linked.update(*(own for _, own in conditions if own & linked))
        named = tuple(pair for pair in self.named if pair[0] in linked)
        kept = tuple(fact for fact, own in conditions if own & linked)
        return Facts(kept, self.integers & linked, self.continuous & linked, named)

    def examples(self, symbols: Iterable[sp.Symbol], count: int) -> list[Point]:
        """Up to `count` points of modest size that satisfy the facts, the same on every call."""
        wanted = frozenset(symbols)
        return _examples(self.bearing_on(wanted), wanted, count)


def relation(expression: sp.Expr, operator: str) -> sp.Basic:
    """`expression operator 0`, without SymPy's own attempt to settle it, which evaluates integrals."""
    return sp.Rel(expression, sp.S.Zero, operator, evaluate=expression.is_Atom)


@lru_cache(maxsize=4096)
def _numeric_sign(expression: sp.Expr, named: tuple[tuple[sp.Symbol, sp.Expr], ...]) -> int | None:
    return int(sp.sign(expression)) if expression.is_Rational else certain_sign(expression, dict(named))


@lru_cache(maxsize=4096)
def _decide(facts: Facts, condition: sp.Basic) -> bool | None:
    if not isinstance(condition, sp.Rel):
        return bool(condition)
    opposite = facts.sharpened(condition.negated)
    for outcome, claim in ((True, condition), (False, opposite)):
        if claim in facts.conditions or _proves(facts, claim):
            return outcome
    difference = condition.lhs - condition.rhs
    if facts.continuous & difference.free_symbols and not difference.has(sp.Piecewise, sp.Max, sp.Min, sp.floor):
        # Not identically zero, so it is zero with probability 0.
        if isinstance(condition, sp.Eq | sp.Ne):
            return isinstance(condition, sp.Ne)
        for outcome, claim in ((True, condition), (False, condition.negated)):
            if _proves(facts, claim.weak):
                return outcome
    return None


def _proves(facts: Facts, claim: sp.Basic) -> bool:
    from derive.checking.proving import prove

    if not isinstance(claim, sp.Rel):
        return bool(claim)
    statement = Claim(claim.lhs, _RELATIONS[claim.rel_op], claim.rhs)
    if sum(1 for part in (claim, *facts.conditions) for _ in sp.preorder_traversal(part)) < _QUICKLY_JUDGED:
        return prove(statement, facts.context) is not None
    try:
        return within(_PROOF_SECONDS, lambda: prove(statement, facts.context)) is not None
    except OutOfTime:
        return False


@lru_cache(maxsize=512)
def _examples(facts: Facts, wanted: frozenset[sp.Symbol], count: int) -> list[Point]:
    order = sorted(wanted.union(*(fact.free_symbols for fact in facts.conditions)) - facts.values.keys(), key=str)
    if not order:
        return [facts.values]
    generator = random.Random(1)
    points: list[Point] = []
    for _ in range(_ATTEMPTS + count):
        generator.shuffle(order)
        point = _draw(facts, order, generator)
        if point is not None and point not in points:
            points.append(point)
        if len(points) == count:
            break
    return points


def _draw(facts: Facts, order: list[sp.Symbol], generator: random.Random) -> Point | None:
    point = dict(facts.values)
    for variable in order:
        known = point.keys() | {variable}
        own = [fact for fact in facts.conditions if variable in fact.free_symbols and fact.free_symbols <= known]
        marks = sorted({mark for fact in own if (mark := _turning_point(fact, variable, point)) is not None})
        for _ in range(_DRAWS_PER_SYMBOL):
            point[variable] = _near(marks or [sp.S.Zero], generator, variable in facts.integers)
            if all(_holds_at(fact, point) for fact in own):
                break
        else:
            return None
    return point


def _turning_point(fact: sp.Basic, variable: sp.Symbol, point: Point) -> sp.Rational | None:
    """Where a linear condition changes, given the values drawn so far."""
    if not isinstance(fact, sp.Rel) or not (difference := fact.lhs - fact.rhs).is_polynomial():
        return None
    at_zero, at_one = (difference.xreplace(point | {variable: end}) for end in (sp.S.Zero, sp.S.One))
    mark = at_zero / (at_zero - at_one)
    return mark if mark.is_Rational else None


def _near(marks: list[sp.Rational], generator: random.Random, whole: bool) -> sp.Rational:
    share = sp.Rational(generator.randrange(1, 31), 31)
    if len(marks) > 1 and generator.random() < 0.6:
        low, high = generator.sample(marks, 2)
        value = low + (high - low) * share
    elif generator.random() < 0.1:
        value = generator.choice(marks)
    else:
        value = generator.choice(marks) + generator.choice((-1, 1)) * share * generator.choice(
            (7,) if whole else (1, 5)
        )
    return sp.ceiling(value) if whole else value


def _holds_at(fact: sp.Basic, point: Point) -> bool:
    try:
        return bool(evaluate(sp.Piecewise((1, fact), (0, True), evaluate=False), point, 40, ARB_ESTIMATES) == 1)
    except Unfinished:
        return False
