"""The Bayes rule of a discrete prior under a mean loss, on columns of nodes, and the risks that it has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from operator import add, mul, sub, truediv

import sympy as sp

from derive.core.errors import InputError
from derive.minimax.mean_loss import MEAN, MeanLoss
from derive.numerics.arithmetic import Arithmetic, Matrix, Number
from derive.numerics.compiling import Compiled
from derive.numerics.failures import Imprecise
from derive.numerics.scope import Scope

Column = list[Number]
_MOST_BISECTIONS = 4000


def scaled(column: Column, factor: Number) -> Column:
    return list(map(mul, column, repeat(factor)))


def summed(left: Column, right: Column) -> Column:
    return list(map(add, left, right))


def product(left: Column, right: Column) -> Column:
    return list(map(mul, left, right))


@dataclass(frozen=True)
class Stake:
    """The parts of the loss at one value of the parameter."""

    value: Number
    weight: Number
    target: Number
    floor: Number


class BoundLoss:
    """A mean loss, with numbers. The signs are arranged so that weight and bend are both positive."""

    def __init__(self, loss: MeanLoss, example: sp.Expr, scope: Scope) -> None:
        self.loss, self.scope, self.arithmetic = loss, scope, scope.arithmetic
        self.sign = -1 if scope.extended({loss.parameter: example}).number(loss.weight) < 0 else 1
        self.weight, self.bend = self.sign * loss.weight, self.sign * loss.bend

    def stake(self, value: sp.Expr | Number) -> Stake:
        loss, there = self.loss, self.scope.extended({self.loss.parameter: value})
        numbers = [there.number(part) for part in (loss.parameter, self.weight, loss.target, loss.floor)]
        if not all(map(self.arithmetic.is_finite, numbers)) or not numbers[1] > 0:
            shown = there.values.get(value, value) if isinstance(value, sp.Basic) else float(value)
            raise InputError(f"loss: it is undefined, or has no single best action, at {loss.parameter} = {shown}")
        return Stake(*numbers)

    @cached_property
    def bend_at(self) -> Compiled:
        return Compiled([self.bend], [MEAN], self.scope)

    @cached_property
    def bend_on_box(self) -> Compiled:
        return Compiled([self.bend], [MEAN], self.scope, on_boxes=True)

    @cached_property
    def _excess_at(self) -> Compiled:
        return Compiled([self.loss.excess], [self.loss.parameter, MEAN], self.scope)

    def largest_bend(self, least: Number, most: Number) -> float:
        """The size of the bend between two targets; proves that it is positive there, so that the loss is unimodal."""
        arithmetic, largest, pending = self.arithmetic, -math.inf, [(least, most)]
        for _ in range(_MOST_BISECTIONS):
            if not pending:
                return largest
            left, right = pending.pop()
            bends = [self.bend_at(point)[0] for point in (arithmetic.hull(left, right), left, right)]
            if any(bend <= 0 for bend in bends):
                raise InputError("loss: it must have one minimum in the action, and rise on both sides of it")
            if all(bend > 0 and arithmetic.is_finite(bend) for bend in bends):
                largest = max(largest, *map(arithmetic.size, bends))
            else:
                middle = arithmetic.midpoint((left + right) / 2)
                pending += [(left, middle), (middle, right)]
        raise Imprecise("the curvature of the loss could not be bounded")

    def excesses(self, stake: Stake, errors: Column, bits: int) -> Column:
        """The loss above its floor, where the rule's mean misses the target by `errors`."""
        arithmetic = self.arithmetic
        (direct,) = self._excess_at.columns([stake.value] * len(errors), [stake.target + error for error in errors])
        # The formula cancels to nothing at a tiny error, where Taylor's form with its remainder is exact enough.
        tiny = arithmetic.size(stake.target) - bits
        return [
            stake.weight * self.bend_at(arithmetic.hull(stake.target, stake.target + error))[0] * error * error / 2
            if arithmetic.size(error) < tiny
            else value
            for value, error in zip(direct, errors, strict=True)
        ]


class BayesRule:
    """`densities` has one column for each stake: its density at the nodes, which may carry the nodes' weights too."""

    def __init__(self, loss: BoundLoss, stakes: Sequence[Stake], prior: Sequence[Number], densities: Matrix) -> None:
        self.loss, self.stakes, self.densities, self.arithmetic = loss, stakes, densities, loss.arithmetic
        self._prior = prior
        self._joint = [
            scaled(own, mass * stake.weight) for own, mass, stake in zip(densities, prior, stakes, strict=True)
        ]
        self._below = list(accumulate(self._joint, summed))
        self.inverse_total = _reciprocals(self._below[-1], self.arithmetic)

    @cached_property
    def errors(self) -> Matrix:
        """The rule's mean less each stake's target.

        Built from the gaps between targets and the masses on either side, because subtracting the target from the
        mean would lose everything where the posterior is within 1e-400 of certainty.
        """
        if len(self.stakes) == 1:
            return [scaled(self.inverse_total, 0)]
        gaps = [later.target - earlier.target for earlier, later in pairwise(self.stakes)]
        above = accumulate(self._joint[:0:-1], summed)
        up = list(accumulate(map(scaled, above, gaps[::-1]), summed))[::-1]
        down = list(accumulate(map(scaled, self._below, [-gap for gap in gaps]), summed))
        return [product(pull, self.inverse_total) for pull in (up[0], *map(summed, up[1:], down), down[-1])]

    @cached_property
    def means(self) -> Column:
        moments = [scaled(joint, stake.target) for joint, stake in zip(self._joint, self.stakes, strict=True)]
        *_, moment = accumulate(moments, summed)
        return product(moment, self.inverse_total)

    def risk_of(self, stake: Stake, masses: Column) -> Number:
        """At a value that is not among the rule's own."""
        first, second, factor = self._losses(stake, masses, list(map(sub, self.means, repeat(stake.target))))
        return stake.floor + factor * self.arithmetic.dot(first, second)

    @cached_property
    def bends(self) -> Column:
        return self.loss.bend_at.columns(self.means)[0]

    @cached_property
    def pulls(self) -> Matrix:
        return list(map(product, self.densities, self.errors))

    def losses(self, index: int) -> tuple[Column, Column, Number]:
        """Two columns and a factor, whose product is the density times the excess loss at each node."""
        return self._losses(self.stakes[index], self.densities[index], self.errors[index], self.pulls[index])

    def _losses(
        self, stake: Stake, densities: Column, errors: Column, pulls: Column | None = None
    ) -> tuple[Column, Column, Number]:
        if self.loss.loss.is_quadratic:
            return (
                pulls or product(densities, errors),
                errors,
                stake.weight * self.loss.scope.number(self.loss.bend) / 2,
            )
        return densities, self.loss.excesses(stake, errors, self.loss.scope.bits), 1

    @cached_property
    def regrets(self) -> list[Number]:
        """Each risk, above the least loss that any rule could have there."""
        return [factor * self.arithmetic.dot(x, y) for x, y, factor in map(self.losses, range(len(self.stakes)))]

    def risks(self) -> list[Number]:
        return [stake.floor + regret for stake, regret in zip(self.stakes, self.regrets, strict=True)]

    def gram(self, columns: Matrix) -> Matrix:
        """Each pair of columns, summed against bend / total. The Bayes risk's Hessian is minus such a matrix."""
        if self.loss.loss.is_quadratic:
            against, factor = self.inverse_total, self.loss.scope.number(self.loss.bend)
        else:
            against, factor = product(self.bends, self.inverse_total), 1
        return [scaled(row, factor) for row in self.arithmetic.gram(columns, against)]

    def ownership(self, index: int) -> Number:
        """An atom's average posterior probability, over the observations that tie its risk to its own mass."""
        ties = product(product(self.pulls[index], self.pulls[index]), self.inverse_total)
        shares = product(self._joint[index], self.inverse_total)
        return self.arithmetic.dot(ties, shares) / self.arithmetic.total(ties)

    @cached_property
    def sensitivities(self) -> Matrix:
        """The derivative of each risk in each prior mass."""
        weights = [stake.weight for stake in self.stakes]
        if len(weights) == 2 and all(mass > 0 for mass in self._prior):
            # Scaling both masses changes nothing, so one entry gives the others.
            own, ratio = -(weights[0] ** 2) * self.gram(self.pulls[:1])[0][0], self._prior[0] / self._prior[1]
            return [[own, -own * ratio], [-own * ratio, own * ratio * ratio]]
        rows = zip(weights, self.gram(self.pulls), strict=True)
        return [[-own * other * entry for other, entry in zip(weights, row, strict=True)] for own, row in rows]


def _reciprocals(totals: Column, arithmetic: Arithmetic) -> Column:
    """Zero where no stake has any density, so that such a node adds nothing."""
    zero, one = arithmetic.number(0), arithmetic.number(1)
    if zero in totals:
        return [total if total == zero else one / total for total in totals]
    return list(map(truediv, repeat(one), totals))
