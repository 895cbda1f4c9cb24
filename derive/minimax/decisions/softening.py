"""A rough minimax rule on the nodes of a mesh.

The Bayes risk has corners wherever two actions tie. So the least cost c is replaced by the smooth (Σ c_a^-β)^(-1/β),
which is concave too, and its maximum is followed as β grows. Nothing here is proved.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from derive.minimax.ascent import Assess, Standing, damped, improved, newton_step
from derive.minimax.bayes_rule import Column, scaled
from derive.numerics.arithmetic import Arithmetic, Matrix, Number

_SHARPNESSES = [4**power for power in range(1, 11)]
_APART = 1e-6  # a starting weight below this belongs to a value that stands far from the others
_LEVEL = 1e-3
_MOST_STEPS = 25
_NEGLIGIBLE = -40.0  # the logarithm of a share that is left out


class SoftRule:
    def __init__(
        self,
        regrets: Matrix,
        floors: Column,
        masses: Matrix,
        prior: Column,
        sharpness: int,
        apart: set[int],
        arithmetic: Arithmetic,
    ) -> None:
        self.arithmetic, self._losses, self._floors, self._masses = arithmetic, regrets, floors, masses
        self._sharpness, self._apart = sharpness, apart
        joint = [list(node) for node in zip(*map(scaled, masses, prior), strict=True)]
        self.costs = arithmetic.dots(joint, [list(column) for column in zip(*regrets, strict=True)])
        self._slopes = list(map(self._soft_minimum, self.costs))

    def _soft_minimum(self, costs: Column) -> tuple[dict[int, Number], Number]:
        """Its derivative in each cost that matters, and its value. The runner-up always matters, for the curvature."""
        arithmetic, beta = self.arithmetic, self._sharpness
        costs = list(map(arithmetic.midpoint, costs))
        best, *others = sorted(range(len(costs)), key=costs.__getitem__)
        if not costs[best] > 0:
            return {best: arithmetic.number(1)}, costs[best]
        terms = {best: arithmetic.number(1)}
        for action in others:
            exponent = beta * arithmetic.log(costs[best] / costs[action])
            if exponent < _NEGLIGIBLE and len(terms) > 1:
                break
            terms[action] = arithmetic.exp(arithmetic.midpoint(exponent))
        total = arithmetic.total(terms.values())
        value = costs[best] * arithmetic.exp(-arithmetic.log(total) / beta)
        return {action: term / total * value / costs[action] for action, term in terms.items()}, value

    @cached_property
    def shares(self) -> list[dict[int, float]]:
        """At each node, the chance of each action."""
        return [
            {a: float(slope) / float(sum(slopes.values())) for a, slope in slopes.items()} for slopes, _ in self._slopes
        ]

    @cached_property
    def _expected_losses(self) -> Matrix:
        return [
            [sum(row[a] * slope for a, slope in slopes.items()) for slopes, _ in self._slopes] for row in self._losses
        ]

    @cached_property
    def regrets(self) -> list[Number]:
        return list(map(self.arithmetic.dot, self._masses, self._expected_losses))

    def ownership(self, index: int) -> Number:
        return index in self._apart

    def risks(self) -> list[Number]:
        return [floor + regret for floor, regret in zip(self._floors, self.regrets, strict=True)]

    @cached_property
    def sensitivities(self) -> Matrix:
        entries = [
            (node, action, slope / self.costs[node][action], self.costs[node][action] / value)
            for node, (slopes, value) in enumerate(self._slopes)
            for action, slope in slopes.items()
            if len(slopes) > 1
        ]
        columns = [
            [masses[node] * (losses[action] - ratio * expected[node]) for node, action, _, ratio in entries]
            for masses, losses, expected in zip(self._masses, self._losses, self._expected_losses, strict=True)
        ]
        gram = self.arithmetic.gram(columns, [weight for _, _, weight, _ in entries])
        return [[-(self._sharpness + 1) * self.arithmetic.midpoint(entry) for entry in row] for row in gram]


def rough_rule(
    regrets: Matrix, floors: Column, masses: Matrix, lumpy: Sequence[bool], start: Column, arithmetic: Arithmetic
) -> tuple[Standing, list[dict[int, float]]]:
    """The prior, and each action's chance at each node. A lumpy node is one where a tie may hold a positive mass."""
    ridge, noise = arithmetic.power_of_two(-arithmetic.bits // 3), arithmetic.power_of_two(60 - arithmetic.bits)
    apart = {index for index, weight in enumerate(start) if weight < _APART}
    weights, active = start, tuple(range(len(start)))
    found: list[tuple[Standing, list[dict[int, float]]]] = []
    for sharpness in _SHARPNESSES:

        def assess(weights: list[Number], active: tuple[int, ...], sharpness: int = sharpness) -> Standing:
            return Standing.of(
                SoftRule(regrets, floors, masses, weights, sharpness, apart, arithmetic), weights, active
            )

        standing = _levelled(assess(weights, active), assess, ridge, noise, sharpness)
        if found and standing.imbalance() > 10 * _LEVEL:
            break
        assert isinstance(standing.rule, SoftRule)
        found.append((standing, standing.rule.shares))
        torn = [lump for lump, shares in zip(lumpy, standing.rule.shares, strict=True) if max(shares.values()) < 0.999]
        if not any(torn) and len(torn) <= 6 * len(start):
            break  # sharper than this, the rule would follow the nodes and not the continuum
        weights, active = standing.weights, standing.active
        if len(found) > 1:  # the distance to the limit falls as 1/β
            trends = (
                arithmetic.exp(arithmetic.log(new / old) / 4)
                for new, old in zip(weights, found[-2][0].weights, strict=True)
            )
            weights = [arithmetic.midpoint(weight * trend) for weight, trend in zip(weights, trends, strict=True)]
            weights = [arithmetic.midpoint(weight / arithmetic.total(weights)) for weight in weights]
    return found[-1]


def _levelled(standing: Standing, assess: Assess, ridge: Number, noise: Number, sharpness: int) -> Standing:
    for _ in range(_MOST_STEPS):
        idle = (index for index in range(len(standing.weights)) if index not in standing.active)
        if standing.imbalance() < _LEVEL and all(standing.weights[index] * sharpness < _LEVEL for index in idle):
            break
        if not any(standing.rule.sensitivities[index][index] < 0 for index in standing.active):
            break
        tiny = any(standing.weights[index] < _APART for index in standing.active)
        step = newton_step(standing, tiny, ridge)
        if (better := improved(step, assess, ridge, noise) if tiny else damped(step, assess, noise)) is None:
            break
        standing = better
    return standing
