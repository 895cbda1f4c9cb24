"""The equations of a minimax partition: equal risks, and a tie between the two actions at each free boundary."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import sympy as sp

from derive.core.domains import Interval
from derive.minimax.decisions.menu import Menu
from derive.minimax.decisions.partition import Partition
from derive.minimax.equal_risks import Conditions, EqualRisks
from derive.minimax.line import Line
from derive.numerics.arithmetic import Arithmetic, Matrix, Number
from derive.numerics.charts import Envelope
from derive.numerics.failures import Imprecise
from derive.numerics.mesh import WORKING_GUARD, plan_mesh
from derive.numerics.pieces import Piece
from derive.numerics.scope import to_sympy


class _Weighted(Envelope):
    """Each density times a constant of the given size."""

    def __init__(self, sizes: Sequence[float], arithmetic: Arithmetic) -> None:
        self._sizes, self._arithmetic = sizes, arithmetic

    def on_real_line(self, sizes: list[float]) -> float:
        return max(size + own for size, own in zip(sizes, self._sizes, strict=True) if own > -math.inf)

    def samples(self, columns: Matrix) -> Matrix:
        factors = map(self._arithmetic.power_of_two, self._sizes)
        return [[value * factor for value in column] for column, factor in zip(columns, factors, strict=True)]

    def on_box(self, boxes: list[Number]) -> float:
        return self.on_real_line(list(map(self._arithmetic.size, boxes)))


@dataclass(frozen=True)
class MenuLine(Line):
    """With the loss of each action."""

    menu: Menu

    @property
    def ends(self) -> tuple[sp.Expr, sp.Expr]:
        """For a count, the last cell ends one past the last value."""
        return self.whole.lower, self.whole.upper + int(self.integers)

    @cached_property
    def regrets(self) -> Matrix:
        return [list(map(self.scope.number, row)) for row in self.menu.regrets]

    @cached_property
    def floors(self) -> list[Number]:
        return list(map(self.scope.number, self.menu.floors))

    def piece_at(self, place: Number) -> Piece:
        for piece in self.pieces:
            if self.scope.number(piece.lower) <= place < self.scope.number(piece.upper + int(self.integers)):
                return piece
        raise Imprecise("a boundary of the rule lies at a kink of the density, or outside its support")

    def cell_of(self, place: Number) -> sp.Integer:
        whole = int(self.arithmetic.exact(place) // 1)
        if not whole <= place < whole + 1:
            raise Imprecise("a boundary of the rule lies between two counts")
        return sp.Integer(whole)

    def densities_at(self, place: Number) -> tuple[list[Number], list[Number]]:
        """Their values, and their slopes as the place moves."""
        densities = self.piece_at(place).integrands.expressions
        there = self.scope.extended({self.variable: self.cell_of(place) if self.integers else place})
        slopes = [sp.S.Zero if self.integers else density.diff(self.variable) for density in densities]
        return list(map(there.number, densities)), list(map(there.number, slopes))

    def risks(self, actions: Sequence[int], boundaries: Sequence[sp.Expr], bits: int) -> list[Number]:
        ends = pairwise([self.ends[0], *boundaries, self.ends[1]])
        parts = [self._regrets_on(action, *own, bits) for action, own in zip(actions, ends, strict=True)]
        return [self.arithmetic.total(terms) for terms in zip(self.floors, *parts, strict=True)]

    def _regrets_on(self, action: int, lower: sp.Expr, upper: sp.Expr, bits: int) -> list[Number]:
        arithmetic, densities = self.arithmetic, self.whole.integrands.expressions
        losses, order = [row[action] for row in self.regrets], self.scope.compare(lower, upper)
        if order > 0:
            raise Imprecise("two boundaries of the rule have crossed")
        totals = [0 * loss for loss in losses]
        if order == 0 or all(loss == 0 for loss in losses):
            return totals
        if self.integers:
            first, last = sp.ceiling(lower), sp.floor(upper)
            shared = [(last, upper - lower)] if last < first else [(first - 1, first - lower), (last, upper - last)]
            for cell, share in shared:
                if cell.is_finite and share != 0:
                    masses = self.densities_at(self.scope.number(cell))[0]
                    totals = [
                        t + loss * mass * self.scope.number(share)
                        for t, loss, mass in zip(totals, losses, masses, strict=True)
                    ]
            lower, upper = first, last - 1
            if upper < lower:
                return totals
        envelope = _Weighted(list(map(arithmetic.size, losses)), arithmetic)
        mesh = plan_mesh(
            densities,
            self.variable,
            Interval(lower, upper, integers=self.integers),
            self.scope.extended({}, bits),
            envelope,
        )
        sums = (loss * arithmetic.total(column) for loss, column in zip(losses, mesh.masses(densities), strict=True))
        return [total + arithmetic.widened(own, mesh.error) for total, own in zip(totals, sums, strict=True)]


class Thresholds(EqualRisks):
    """The further unknowns move the free boundaries."""

    def __init__(
        self, line: MenuLine, partition: Partition, weights: list[Number], active: Sequence[int], level: Number
    ) -> None:
        super().__init__([weights[i] for i in active], line.arithmetic, line.experiment.guard_bits, len(partition.free))
        self._line, self._partition, self._active = line, partition, active
        self.all_risks: list[Number] = []  # at the last exact point
        self._level = level
        self._units = [self._unit(index, weights) for index in partition.free]

    def _unit(self, boundary: int, weights: list[Number]) -> Number:
        """A move that changes a risk, or the odds at the boundary, by a fair share."""
        size = self.arithmetic.size
        place = self.arithmetic.number(self._partition.boundaries[boundary])
        gaps, (values, _) = self._gaps(boundary), self._line.densities_at(place)
        flow = max(size(gaps[i] * values[i]) for i in self._active)
        _, _, turn = self._odds(boundary, place, [weights[i] for i in self._active])
        return self.arithmetic.power_of_two(min(size(self._level) - flow, 3 - size(turn)))

    def _odds(self, boundary: int, place: Number, prior: list[Number]) -> tuple[Number, list[Number], Number]:
        """The log-odds between the two actions, with its slopes in the log-weights and in the place."""
        arithmetic, gaps, (values, slopes) = self.arithmetic, self._gaps(boundary), self._line.densities_at(place)
        sides = [arithmetic.sign(gaps[i]) for i in self._active]
        terms = [mass * abs(gaps[i]) * values[i] for mass, i in zip(prior, self._active, strict=True)]
        totals = {
            side: arithmetic.total(t for t, own in zip(terms, sides, strict=True) if own == side) for side in (1, -1)
        }
        if not all(total > 0 for total in totals.values()):
            raise Imprecise("a boundary of the rule lies where its two actions cannot tie")
        scales = [mass * gaps[i] / totals[side or 1] for mass, i, side in zip(prior, self._active, sides, strict=True)]
        in_weights = [scale * values[i] for scale, i in zip(scales, self._active, strict=True)]
        turn = arithmetic.dot(scales, [slopes[i] for i in self._active])
        return arithmetic.log(totals[1] / totals[-1]), in_weights, turn

    def _gaps(self, boundary: int) -> list[Number]:
        """What each value pays for the action on the left, beyond the action on the right."""
        left, right = self._partition.actions[boundary : boundary + 2]
        return [row[left] - row[right] for row in self._line.regrets]

    def places(self, moves: list[Number]) -> list[Number]:
        starts = (self.arithmetic.number(self._partition.boundaries[index]) for index in self._partition.free)
        return [start + unit * move for start, unit, move in zip(starts, self._units, moves, strict=True)]

    def all_places(self, moves: list[Number]) -> list[Number]:
        moved = dict(zip(self._partition.free, self.places(moves), strict=True))
        boundaries = enumerate(self._partition.boundaries)
        return [moved[index] if index in moved else self._line.scope.number(own) for index, own in boundaries]

    def partition_at(self, moves: list[Number]) -> Partition:
        boundaries, exact = list(self._partition.boundaries), self.arithmetic.exact
        for index, unit, move in zip(self._partition.free, self._units, moves, strict=True):
            boundaries[index] += exact(unit) * exact(move)
        return Partition(self._partition.actions, tuple(boundaries))

    def risk_slopes(self, index: int, places: list[Number]) -> list[Number]:
        """Of one value's risk, in each free boundary's place."""
        pairs = zip(self._partition.free, places, strict=True)
        return [self._gaps(boundary)[index] * self._line.densities_at(place)[0][index] for boundary, place in pairs]

    def _tempered(self, risks: list[Number], prior: list[Number]) -> list[Number]:
        """A tail probability is nearly exponential in its boundary, so Newton's method would overshoot from far below.

        A risk under half the mean is altered so that the step is that for its logarithm. No root has such a risk.
        """
        mean = self.arithmetic.dot(prior, risks) / self.arithmetic.total(prior)
        return [mean + risk * self.arithmetic.log(risk / mean) if 0 < risk < mean / 2 else risk for risk in risks]

    def conditions(self, prior: list[Number], others: list[Number]) -> Conditions:
        arithmetic, partition, active, zero = self.arithmetic, self._partition, self._active, self.arithmetic.number(0)
        if all(arithmetic.radius(move) == 0 for move in others):  # on a box, only the slopes are used
            boundaries = [
                own if isinstance(own, sp.Basic) else to_sympy(own) for own in self.partition_at(others).boundaries
            ]
            self.all_risks = self._line.risks(
                partition.actions, boundaries, min(self._line.bits, arithmetic.bits - WORKING_GUARD)
            )
            self.evaluated_at = others
        flows, ties, tie_slopes = [], [], []
        for row, (index, place) in enumerate(zip(partition.free, self.places(others), strict=True)):
            gaps, (values, _), unit = self._gaps(index), self._line.densities_at(place), self._units[row]
            odds, in_weights, turn = self._odds(index, place, prior)
            flows.append([unit * gaps[i] * values[i] for i in active])
            ties.append(self._level * odds)
            in_places = [unit * turn if column == row else zero for column in range(len(others))]
            tie_slopes.append([self._level * slope for slope in (*in_weights, *in_places)])
        risk_slopes = [[zero] * len(active) + [flow[position] for flow in flows] for position in range(len(active))]
        return Conditions(self._tempered([self.all_risks[i] for i in active], prior), risk_slopes, ties, tie_slopes)
