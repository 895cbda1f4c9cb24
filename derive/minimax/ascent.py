"""Raising the Bayes risk over the weights of given atoms, by Newton steps that keep the weights nonnegative.

The Bayes risk is concave in the weights, so plain steps with a line search always get there. When atoms are far apart
it is the logarithms of risks and weights that are nearly linear in each other, so a step in those is tried first.
Nothing here is proved; it only finds the prior that is certified afterwards.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from derive.numerics.arithmetic import Arithmetic, Matrix, Number
from derive.numerics.systems import bounded_solution

_ELASTIC = math.log2(0.05)
_TINY = 1e-6
_LONGEST_FALL = 40
_FADE = 256  # an idle atom's weight is cut by this at least, and not to zero: it may need a weight of 1e-4000
_HALVINGS = 12


class Rule(Protocol):
    arithmetic: Arithmetic

    @property
    def regrets(self) -> list[Number]: ...

    @property
    def sensitivities(self) -> Matrix: ...

    def risks(self) -> list[Number]: ...

    def ownership(self, index: int) -> Number: ...


@dataclass(frozen=True)
class Standing:
    """A prior, with the risks of its Bayes rule."""

    weights: list[Number]
    active: tuple[int, ...]
    rule: Rule
    risks: list[Number]
    bayes_risk: Number

    @staticmethod
    def of(rule: Rule, weights: list[Number], active: tuple[int, ...]) -> Standing:
        arithmetic = rule.arithmetic
        risks = list(map(arithmetic.midpoint, rule.risks()))
        return Standing(weights, active, rule, risks, arithmetic.midpoint(arithmetic.dot(weights, risks)))

    def imbalance(self) -> Number:
        """Zero at a least-favorable prior; otherwise a ratio of risks, less one."""
        least = min([self.bayes_risk, *(self.risks[index] for index in self.active if self.risks[index] > 0)])
        return max(self.risks) / least - 1

    def elasticity(self, index: int) -> float:
        """The size of d log(regret) / d log(own weight)."""
        regret, slope = self.rule.regrets[index], self.rule.sensitivities[index][index]
        return self.rule.arithmetic.size(self.weights[index] * slope / regret) if regret > 0 else -math.inf

    def stands_apart(self, index: int) -> bool:
        """Whether an atom's risk answers to its own weight; a tiny weight may still decide some observations."""
        elasticity = self.elasticity(index)
        return elasticity > _ELASTIC or (
            self.weights[index] < _TINY and elasticity > -40 and self.rule.ownership(index) > 0.2
        )


Assess = Callable[[list[Number], tuple[int, ...]], Standing]


@dataclass(frozen=True)
class Step:
    start: Standing
    changes: dict[int, Number]
    by_factor: set[int]
    active: tuple[int, ...]
    to_zero: bool  # whether idle atoms lose their weight outright

    def weights(self, share: float = 1) -> list[Number]:
        arithmetic = self.start.rule.arithmetic
        idle = [weight for index, weight in enumerate(self.start.weights) if index not in self.active]
        fade = min(max(idle, default=1), arithmetic.number(1) / _FADE) * int(not self.to_zero)
        moved = []
        for index, weight in enumerate(self.start.weights):
            if index not in self.active:
                moved.append(weight * (1 - share + share * fade))
            elif index in self.by_factor:
                moved.append(weight * arithmetic.exp(share * self.changes[index] / weight))
            else:
                moved.append(max(weight + share * self.changes[index], weight / _FADE))
        total = arithmetic.total(moved)
        return [arithmetic.midpoint(weight / total) for weight in moved]


def newton_step(start: Standing, in_logarithms: bool, ridge: Number, to_zero: bool = False) -> Step:
    """Each equation is scaled by its atom's risk, and each unknown by the change in weight that would halve it."""
    arithmetic, slopes, risks, weights = start.rule.arithmetic, start.rule.sensitivities, start.risks, start.weights
    live = [i for i, regret in enumerate(start.rule.regrets) if regret > 0 and slopes[i][i] < 0]
    ratios = {i: risks[i] / start.bayes_risk for i in live}
    units = {i: min(-risks[i] / slopes[i][i], arithmetic.number(1)) for i in live}
    matrix = {i: {j: -slopes[i][j] * units[j] / risks[i] + ridge * (i == j) for j in live} for i in live}
    lowest = {i: -weights[i] / units[i] for i in live}
    by_factor = set(filter(start.stands_apart, live)) if in_logarithms else set()
    if in_logarithms:
        wanted = {i: arithmetic.log(ratios[i]) for i in live}
        levels, balance = dict.fromkeys(live, arithmetic.number(1)), {i: ratios[i] * units[i] for i in live}
        for i in by_factor:
            lowest[i] *= max(_LONGEST_FALL, 2 ** (3 - start.elasticity(i))) * (1 + abs(wanted[i]))
    else:
        wanted, levels, balance = {i: 1 - 1 / ratios[i] for i in live}, {i: 1 / ratios[i] for i in live}, units
    free = [i for i in live if i in start.active] or live
    moves, free = bounded_solution(matrix, wanted, levels, balance, lowest, free, 16 * ridge, arithmetic)
    return Step(start, {i: moves[i] * units[i] for i in live}, by_factor, tuple(sorted(free)), to_zero)


def damped(step: Step, assess: Assess, noise: Number) -> Standing | None:
    """The longest part of the step that raises the Bayes risk, or evens the risks without lowering it."""
    start = step.start
    for halving in range(_HALVINGS):
        trial = assess(step.weights(0.5**halving), step.active)
        gain = trial.bayes_risk / start.bayes_risk - 1
        if gain > noise or (gain > -noise and trial.imbalance() < start.imbalance()):
            return trial
    return None


def improved(step: Step, assess: Assess, ridge: Number, noise: Number) -> Standing | None:
    """By a step in logarithms if that does not lower the Bayes risk, and otherwise by a damped plain one."""
    trial = assess(step.weights(), step.active)
    if trial.bayes_risk > step.start.bayes_risk * (1 - noise):
        return trial
    return damped(newton_step(step.start, False, ridge), assess, noise) or damped(step, assess, noise)


def close_to(
    weights: list[Number], others: list[Number], among: tuple[int, ...], bits: float, arithmetic: Arithmetic
) -> bool:
    return all(arithmetic.size(weights[index] / others[index] - 1) < -bits for index in among)
