"""Proving that a partition is a Bayes rule: on each segment, no rival action costs less at any observation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import sympy as sp
from gmpy2 import mpq

from derive.minimax.decisions.partition import Partition
from derive.minimax.decisions.thresholds import MenuLine
from derive.minimax.envelopes import without_common_factors
from derive.minimax.experiment import atom_symbol
from derive.minimax.line import is_flat
from derive.numerics.arithmetic import Exact, Number, shortened
from derive.numerics.failures import Imprecise
from derive.numerics.pieces import Piece
from derive.numerics.scope import Scope, to_sympy
from derive.numerics.zeros import sign_changes

_FEW_COUNTS = 100
_ROOT_BITS = 60


@cache
def _coefficient(index: int) -> sp.Symbol:
    return sp.Dummy(f"c{index}", real=True)


@dataclass(frozen=True)
class _Margin:
    """What one action costs beyond another on a piece."""

    formula: sp.Expr  # without the factors that its terms share, which cannot change sign in a density
    whole: sp.Expr
    scope: Scope

    def sign_at(self, variable: sp.Symbol, place: Exact) -> int:
        return self.scope.arithmetic.sign(self.scope.extended({variable: to_sympy(place)}).number(self.whole))


class BayesCheck:
    """`places` holds a number for every boundary of the partition; a free one encloses an exact tie."""

    def __init__(self, line: MenuLine, partition: Partition, places: list[Number], prior: dict[int, Number]) -> None:
        self._line, self._partition, self._prior, self._arithmetic = line, partition, prior, line.arithmetic
        self._ends = [line.scope.number(line.ends[0]), *places, line.scope.number(line.ends[1])]
        self._crossings: dict[tuple[int, int, int], list[Number]] = {}

    def repaired(self) -> Partition | None:
        """None if the rule is Bayes; otherwise the partition with a stretch given to a better action."""
        for segment, action in enumerate(self._partition.actions):
            for index, piece in enumerate(self._line.pieces):
                lower, upper = (
                    self._line.scope.number(end) for end in (piece.lower, piece.upper + int(piece.integers))
                )
                if self._same(lower, self._ends[segment + 1]) or self._same(upper, self._ends[segment]):
                    continue
                if lower > self._ends[segment + 1] or upper < self._ends[segment]:
                    continue
                for rival in self._line.menu.rivals(action, list(self._prior)):
                    if found := self._better(segment, rival, index, lower, upper):
                        return found
        return None

    def _same(self, first: Number, second: Number) -> bool:
        arithmetic = self._arithmetic
        if not (arithmetic.is_finite(first) and arithmetic.is_finite(second)):
            return bool(first == second)
        if arithmetic.rigorous:
            return bool(first.overlaps(second))
        return arithmetic.size(first - second) < max(arithmetic.size(first), 0) + 8 - _ROOT_BITS

    def _margin(self, piece: Piece, action: int, rival: int) -> _Margin | None:
        line, densities = self._line, piece.integrands.expressions
        gaps = {i: line.menu.regrets[i][rival] - line.menu.regrets[i][action] for i in self._prior}
        members = [i for i in gaps if densities[i] != 0 and gaps[i] != 0]
        if not members:
            return None
        # Renamed, so that every pair of actions shares one compiled formula.
        renaming = {atom_symbol(member): atom_symbol(position) for position, member in enumerate(members)}
        own = tuple(densities[member].xreplace(renaming) for member in members)
        values = {atom_symbol(position): line.menu.values[member] for position, member in enumerate(members)}
        # An exact prior stays in the formula, where terms that cancel can be seen to.
        exact = all(isinstance(mass, sp.Basic) for mass in self._prior.values())
        factors = [self._prior[i] * gaps[i] if exact else _coefficient(position) for position, i in enumerate(members)]
        if not exact:
            values |= {
                factor: self._prior[i] * line.scope.number(gaps[i]) for factor, i in zip(factors, members, strict=True)
            }
        short, whole = (
            sp.Add(*(factor * density for factor, density in zip(factors, terms, strict=True)))
            for terms in (without_common_factors(own), own)
        )
        return _Margin(short, whole, line.scope.extended(values, _ROOT_BITS))

    def _tied(self, segment: int, rival: int, lower: Number, upper: Number) -> bool:
        """Whether a run of free boundaries within a range links the segment's action to the rival."""
        partition = self._partition
        for step in (-1, 1):
            here = segment
            while (boundary := here - (step < 0)) in partition.free and lower <= self._ends[boundary + 1] <= upper:
                here += step
                if partition.actions[here] == rival:
                    return True
        return False

    def _better(self, segment: int, rival: int, index: int, lower: Number, upper: Number) -> Partition | None:
        piece, action = self._line.pieces[index], self._partition.actions[segment]
        margin = self._margin(piece, action, rival)
        if margin is None:
            return None
        if self._tied(segment, rival, lower, upper) and is_flat(piece.integrands.expressions, self._line.variable):
            return None
        if piece.integers and piece.upper - piece.lower < _FEW_COUNTS:
            crossings = [self._arithmetic.number(int(count)) for count in range(piece.lower, piece.upper + 1)]
        elif (key := (index, *sorted((action, rival)))) in self._crossings:
            crossings = self._crossings[key]
        else:
            beyond = sp.Rational(int(piece.integers), 3)
            roots = sign_changes(
                margin.formula, self._line.variable, piece.lower - beyond, piece.upper + beyond, margin.scope
            )
            crossings = self._crossings[key] = list(map(margin.scope.number, roots))  # type: ignore[index]
        start, stop = self._ends[segment], self._ends[segment + 1]
        own_start, own_stop = not lower > start, not upper < stop
        span = (start if own_start else lower, stop if own_stop else upper)
        if piece.integers:
            return self._better_count(segment, rival, margin, crossings, span)
        for end in span:
            if any(self._same(end, crossing) for crossing in crossings) and not self._tied(
                segment, rival, *self._around(end)
            ):
                raise Imprecise("three actions tie at a boundary of the rule")
        inner = [c for c in crossings if span[0] < c < span[1] and not any(self._same(c, end) for end in span)]
        edges = [None if own_start else piece.lower, *map(self._rough, inner), None if own_stop else piece.upper]
        for (left, right), ends in zip(pairwise([span[0], *inner, span[1]]), pairwise(edges), strict=True):
            if self._is_beaten(margin, self._between(left, right)):
                return self._partition.with_stretch(segment, rival, *ends)
        return None

    def _better_count(
        self, segment: int, rival: int, margin: _Margin, crossings: Sequence[Number], span: tuple[Number, Number]
    ) -> Partition | None:
        """Between the counts that are tried, the margin has no zero."""
        exact, finite = self._arithmetic.exact, self._arithmetic.is_finite
        marks = [int(exact(mark) // 1) for mark in (*crossings, *span) if finite(mark)] or [0]
        near = sorted({mark + offset for mark in marks for offset in range(-2, 3)})
        counts = [count for count in near if span[0] < count + 1 and count < span[1]]
        untied = (count for count in counts if not self._tied(segment, rival, count, count + 1))
        beaten = [count for count in untied if self._is_beaten(margin, mpq(count))]
        if not beaten:
            return None
        lower = None if beaten[0] == counts[0] else sp.Integer(beaten[0])
        return self._partition.with_stretch(
            segment, rival, lower, None if beaten[-1] == counts[-1] else sp.Integer(beaten[-1] + 1)
        )

    def _is_beaten(self, margin: _Margin, place: Exact) -> bool:
        if not (sign := margin.sign_at(self._line.variable, place)):
            raise Imprecise("two actions may tie where the rule has no boundary")
        return sign < 0

    def _around(self, place: Number) -> Iterator[Number]:
        arithmetic = self._arithmetic
        slack = 2 * arithmetic.radius(place) + (abs(place) + 1) * arithmetic.power_of_two(-self._line.bits)
        return (arithmetic.midpoint(place + side * slack) for side in (-1, 1))

    def _rough(self, place: Number) -> Exact:
        return shortened(self._arithmetic.exact(place), _ROOT_BITS)

    def _between(self, left: Number, right: Number) -> Exact:
        low, high = (self._arithmetic.exact(end) if self._arithmetic.is_finite(end) else None for end in (left, right))
        if low is None:
            return mpq(0) if high is None else high - abs(high) - 1
        return low + abs(low) + 1 if high is None else (low + high) / 2
