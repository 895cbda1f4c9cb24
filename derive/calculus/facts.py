"""What is known about the symbols: the conditions that follow from it, and values that satisfy it."""

from __future__ import annotations

import random
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from derive.checking.claims import Claim, Context, Relation

Point = dict[sp.Symbol, sp.Expr]
_RELATIONS = {relation.value: relation for relation in Relation} | {"==": Relation.EQUAL}
_DRAWS_PER_SYMBOL = 30
_ATTEMPTS = 40


@dataclass(frozen=True)
class Facts:
    conditions: tuple[sp.Basic, ...] = ()
    integers: frozenset[sp.Symbol] = frozenset()

    @staticmethod
    def of(context: Context) -> Facts:
        return Facts(context.facts, context.integers)

    @property
    def context(self) -> Context:
        return Context(self.conditions, self.integers)

    def assuming(self, *conditions: sp.Basic, integers: Iterable[sp.Symbol] = ()) -> Facts:
        parts = (part for condition in conditions for part in sp.And.make_args(condition) if part is not sp.true)
        return Facts(tuple(dict.fromkeys((*self.conditions, *parts))), self.integers.union(integers))

    def decide(self, condition: sp.Basic) -> bool | None:
        """True or False where the facts prove it so, and otherwise None."""
        if condition is sp.true or condition is sp.false:
            return bool(condition)
        if isinstance(condition, sp.And | sp.Or):
            settling = isinstance(condition, sp.Or)
            outcomes = [self.decide(part) for part in condition.args]
            return settling if settling in outcomes else None if None in outcomes else not settling
        if not isinstance(condition, sp.Rel):
            simpler = condition.to_nnf(simplify=False)
            return None if simpler == condition else self.decide(simpler)
        relevant = self.bearing_on(condition.free_symbols)
        return True if _proves(relevant, condition) else False if _proves(relevant, condition.negated) else None

    def sign(self, expression: sp.Expr) -> int | None:
        if expression.is_zero:
            return 0
        positive = self.decide(expression > 0)
        return 1 if positive else -1 if positive is False and self.decide(expression < 0) else None

    def bearing_on(self, symbols: Iterable[sp.Symbol]) -> Facts:
        """The facts that are linked to these symbols, directly or through others."""
        linked = set(symbols)
        for _ in self.conditions:
            linked.update(*(fact.free_symbols for fact in self.conditions if fact.free_symbols & linked))
        conditions = tuple(fact for fact in self.conditions if fact.free_symbols & linked)
        return Facts(conditions, self.integers & linked)

    def examples(self, symbols: Iterable[sp.Symbol], count: int) -> list[Point]:
        """Up to `count` points of modest size that satisfy the facts, the same on every call."""
        wanted = set(symbols)
        relevant = self.bearing_on(wanted)
        order = sorted(wanted.union(*(fact.free_symbols for fact in relevant.conditions)), key=str)
        if not order:
            return [{}]
        generator = random.Random(1)
        points: list[Point] = []
        for _ in range(_ATTEMPTS + count):
            generator.shuffle(order)
            point = relevant._draw(order, generator)
            if point is not None and point not in points:
                points.append(point)
            if len(points) == count:
                break
        return points

    def _draw(self, order: list[sp.Symbol], generator: random.Random) -> Point | None:
        point: Point = {}
        waiting = list(self.conditions)
        for variable in order:
            own = [fact for fact in waiting if fact.free_symbols == {variable}]
            marks = sorted({side for fact in own for side in fact.args if side.is_Rational}) or [sp.S.Zero]
            for _ in range(_DRAWS_PER_SYMBOL):
                value = _near(marks, generator, variable in self.integers)
                if all(_holds_at(fact, {variable: value}) is sp.true for fact in own):
                    break
            else:
                return None
            point[variable] = value
            waiting = [_holds_at(fact, {variable: value}) for fact in waiting]
            if sp.false in waiting:
                return None
        return point


def _near(marks: list[sp.Rational], generator: random.Random, whole: bool) -> sp.Rational:
    share = sp.Rational(generator.randrange(1, 31), 31)
    if len(marks) > 1 and generator.random() < 0.6:
        low, high = generator.sample(marks, 2)
        value = low + (high - low) * share
    elif generator.random() < 0.05:
        value = generator.choice(marks)
    else:
        value = generator.choice(marks) + generator.choice((-1, 1)) * share * generator.choice(
            (7,) if whole else (1, 5)
        )
    return sp.ceiling(value) if whole else value


def _holds_at(fact: sp.Basic, point: Point) -> sp.Basic:
    try:
        return fact.xreplace(point)
    except TypeError:  # SymPy's answer to comparing what is not real
        return sp.false


@lru_cache(maxsize=4096)
def _proves(facts: Facts, relation: sp.Rel) -> bool:
    from derive.checking.proving import prove

    if relation in facts.conditions:
        return True
    return prove(Claim(relation.lhs, _RELATIONS[relation.rel_op], relation.rhs), facts.context) is not None
