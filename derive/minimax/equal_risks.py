"""The equations of a least-favorable prior: the risks at its atoms are equal, and any further conditions hold."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from derive.numerics.arithmetic import Arithmetic, Matrix, Number
from derive.numerics.failures import Imprecise
from derive.numerics.systems import enclose, newton

REACH = 1 / 16  # how far a root may lie from the start, in each unknown; a mesh is planned for twice that


def within_reach(weight: Number, arithmetic: Arithmetic) -> Number:
    """All the weights that a mesh has to serve, for a root that starts from this one."""
    if not arithmetic.rigorous:
        return weight
    return weight * arithmetic.exp(arithmetic.widened(arithmetic.number(0), arithmetic.number(1) * 2 * REACH))


@dataclass(frozen=True)
class Conditions:
    """Slopes are in the logarithm of each weight, and then in each further unknown."""

    risks: list[Number]
    risk_slopes: Matrix
    further: list[Number] = field(default_factory=list)  # in the units of the risks
    further_slopes: Matrix = field(default_factory=list)


class EqualRisks(ABC):
    """The unknowns start at zero: changes in the logarithms of all weights but the largest, then any others."""

    def __init__(self, start: list[Number], arithmetic: Arithmetic, lost_bits: int, others: int = 0) -> None:
        self.arithmetic, self.lost_bits, self._start = arithmetic, lost_bits, start
        self._anchor = max(range(len(start)), key=start.__getitem__)
        self.origin = [arithmetic.number(0)] * (len(start) - 1 + others)
        self._anchor_rows: list[tuple[Number, list[Number]]] = []

    @abstractmethod
    def conditions(self, prior: list[Number], others: list[Number]) -> Conditions: ...

    def prior(self, point: list[Number]) -> list[Number]:
        """Not normalised: the risks do not depend on the total."""
        factors = list(map(self.arithmetic.exp, point[: len(self._start) - 1]))
        factors.insert(self._anchor, 1)
        return [weight * factor for weight, factor in zip(self._start, factors, strict=True)]

    def others(self, point: list[Number]) -> list[Number]:
        return point[len(self._start) - 1 :]

    def linearised(self, point: list[Number]) -> tuple[list[Number], Matrix]:
        found, anchor = self.conditions(self.prior(point), self.others(point)), self._anchor
        risks = list(found.risks)
        risk_slopes, further_slopes = (
            [row[:anchor] + row[anchor + 1 :] for row in rows] for rows in (found.risk_slopes, found.further_slopes)
        )
        level, anchored = risks.pop(anchor), risk_slopes.pop(anchor)
        self._anchor_rows.append((level, anchored))
        size = self.arithmetic.size(self._anchor_rows[0][0])
        unit = self.arithmetic.power_of_two(-size if abs(size) < 1e15 else 0)
        gaps = [[own - other for own, other in zip(row, anchored, strict=True)] for row in risk_slopes]
        residuals = [*(risk - level for risk in risks), *found.further]
        return [entry * unit for entry in residuals], [[entry * unit for entry in row] for row in gaps + further_slopes]

    def solved(self, bits: int, precision: int, reach: float = REACH, known: int = 0) -> tuple[list[Number], Number]:
        """The root and the common risk, both enclosed if the arithmetic is rigorous. The start has `known` bits."""
        arithmetic = self.arithmetic
        goal = bits // 2 + 6
        point = self.origin if known > goal else newton(self, self.origin, goal, precision, arithmetic)
        if not point:
            self.linearised(point)
            return point, self._anchor_rows[-1][0]
        root = enclose(self, point, precision, arithmetic)
        if not all(abs(entry) < reach for entry in (*point, *root)):
            raise Imprecise("the prior lies outside the range that the mesh was planned for")
        # By the mean value theorem, from the linearisations that `enclose` made at the point and around it.
        (level, _), (_, slopes) = self._anchor_rows[-2 if arithmetic.rigorous else -1], self._anchor_rows[-1]
        return root, level + arithmetic.dot(slopes, [new - old for new, old in zip(root, point, strict=True)])
