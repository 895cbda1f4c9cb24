"""Drawing short rational values that satisfy a set of facts."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from random import Random

import sympy as sp

from derive.core.errors import Unfinished
from derive.numerics import ARB, ARB_ESTIMATES, evaluate
from derive.numerics.evaluation import Evaluator

Point = dict[sp.Basic, sp.Rational]

_BITS = 64
_TRIES_PER_SYMBOL = 12
_TRIES_PER_POINT = 10


def is_true(fact: sp.Basic, point: Point) -> bool:
    """Sides that agree to the working precision count as equal; any other order is certain."""
    try:
        with ARB.precision(2 * _BITS):
            return Evaluator(point, ARB_ESTIMATES, _BITS).holds(fact)
    except Unfinished:
        return False


@dataclass
class Drawer:
    symbols: Collection[sp.Symbol]
    facts: tuple[sp.Basic, ...]
    integers: Collection[sp.Basic]
    random: Random

    def __post_init__(self) -> None:
        self._order = sorted(self.symbols, key=lambda symbol: (not self._is_integer(symbol), symbol.name))
        self._symbols_of = {fact: fact.free_symbols for fact in self.facts}

    def _is_integer(self, symbol: sp.Symbol) -> bool:
        return symbol in self.integers or bool(symbol.is_integer)

    def draw(self, wide: bool = False) -> Point | None:
        """A point in the domain. A `wide` one ranges over more magnitudes, and comes nearer to the ends."""
        if not all(is_true(fact, {}) for fact, symbols in self._symbols_of.items() if not symbols):
            return None
        order = list(self._order)
        for _ in range(_TRIES_PER_POINT):
            point: Point = {}
            if all(self._extend(point, symbol, wide) for symbol in order):
                return point
            self.random.shuffle(order)
        return None

    def _extend(self, point: Point, symbol: sp.Symbol, wide: bool) -> bool:
        known = point.keys() | {symbol}
        due = [fact for fact, symbols in self._symbols_of.items() if symbol in symbols and symbols <= known]
        lower, upper = _ends(symbol, due, point)
        choices = [case.rhs for fact in due for case in _listed(fact) if case.lhs == symbol and case.rhs.is_Rational]
        for attempt in range(_TRIES_PER_SYMBOL):
            if choices:
                value = self.random.choice(choices)
            elif self._is_integer(symbol):
                value = self._integer(lower, upper)
            else:
                value = self._real(lower, upper, wide or attempt > _TRIES_PER_SYMBOL // 2)
            # Equal values hide a slip of one name for another.
            is_repeat = attempt < 2 and value in point.values()
            point[symbol] = value
            if not is_repeat and all(is_true(fact, point) for fact in due):
                return True
        return False

    def _integer(self, lower: float, upper: float) -> sp.Integer:
        first = math.ceil(lower) if math.isfinite(lower) else min(-3, math.floor(min(upper, 0)) - 6)
        last = min(math.floor(upper), first + 40) if math.isfinite(upper) else max(first, 0) + 7
        return sp.Integer(self.random.randint(first, max(first, last)))

    def _real(self, lower: float, upper: float, wide: bool) -> sp.Rational:
        uniform = self.random.uniform
        if math.isfinite(upper - lower):
            share = 1 / (1 + math.exp(uniform(-5, 5))) if wide else uniform(0.1, 0.9)
            value, room = lower + share * (upper - lower), min(share, 1 - share) * (upper - lower)
        else:
            room = 10 ** uniform(-2, 1.5) if wide else uniform(*self.random.choice([(0.3, 0.95), (1.05, 3.5)]))
            if math.isfinite(lower) or math.isfinite(upper):
                value = lower + room if math.isfinite(lower) else upper - room
            else:
                value = room if self.random.random() < 0.65 else -room
        places = max(2, 1 - math.floor(math.log10(room))) if room > 0 else 2
        return sp.Rational(round(value * 10**places), 10**places)


def _listed(fact: sp.Basic) -> list[sp.Eq]:
    return [case for case in sp.Or.make_args(fact) if isinstance(case, sp.Eq)]


def _ends(symbol: sp.Symbol, facts: Iterable[sp.Basic], point: Point) -> tuple[float, float]:
    """Rough ends of the symbol's range, from the facts in which it stands alone on one side."""
    lower, upper = 0.0 if symbol.is_nonnegative else -math.inf, math.inf
    for fact in facts:
        if isinstance(fact, sp.Lt | sp.Le | sp.Gt | sp.Ge) and symbol in fact.args:
            other = fact.gts if fact.lts == symbol else fact.lts
            if symbol in other.free_symbols:
                continue
            try:
                end = float(other if other.is_Rational else evaluate(other, point, _BITS, ARB))
            except Unfinished:
                continue
            lower, upper = (lower, min(upper, end)) if fact.lts == symbol else (max(lower, end), upper)
    return lower, upper
