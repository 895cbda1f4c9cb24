"""Bounds on every risk integrand of a discrete prior, and on its derivatives, from the densities alone.

With posterior probabilities π, the rule's mean misses target i by e_i = Σ π_j (μ_j - μ_i). The integrands of the risk
and of its derivative in log w_j are at most v_i f_i K |e_i|^2 and v_i f_i K |e_i| |e_j| |π_j|, where K bounds the bend.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import add

import sympy as sp

from derive.minimax.bayes_rule import BayesRule, BoundLoss, Stake, product, scaled
from derive.numerics.arithmetic import ARB, Matrix, Number
from derive.numerics.charts import Envelope, Integrands


@cache
def mass_symbol(index: int) -> sp.Symbol:
    """The prior mass of an atom times the loss's weight there."""
    return sp.Dummy(f"mass{index}", positive=True)


def without_common_factors(densities: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    """A box cannot tell that a factor divided by itself is 1."""
    factors = [set(sp.Mul.make_args(density)) for density in densities if density != 0]
    common = set.intersection(*factors) if factors else set()
    return tuple(sp.Mul(*(own for own in sp.Mul.make_args(density) if own not in common)) for density in densities)


@lru_cache(maxsize=512)
def posteriors(densities: tuple[sp.Expr, ...], members: tuple[int, ...]) -> tuple[sp.Expr, ...]:
    kernels = without_common_factors(tuple(densities[index] for index in members))
    joint = [mass_symbol(index) * kernel for index, kernel in zip(members, kernels, strict=True)]
    total = sp.Add(*joint)
    return tuple(own / total if own != 0 else own for own in joint)


def _largest_of_others(sizes: Sequence[float]) -> list[float]:
    second, first = sorted([-math.inf, *sizes])[-2:]
    return [second if size == first else first for size in sizes]


class RiskEnvelope(Envelope):
    """For the densities of finitely many atoms. Those outside `active` have no mass; their entries in `prior` shape
    the rule only where no active atom has any density. `emphasis` raises an atom's sizes by so many bits."""

    def __init__(
        self,
        loss: BoundLoss,
        stakes: Sequence[Stake],
        prior: Sequence[Number],
        active: Sequence[int],
        emphasis: Sequence[float],
    ) -> None:
        self._loss, self.stakes, self._active = loss, stakes, tuple(active)
        self._prior = list(map(loss.arithmetic.midpoint, prior))
        self._sharp = [mass if index in active else 0 * mass for index, mass in enumerate(self._prior)]
        self._emphasis, size = emphasis, loss.arithmetic.size
        least, most = (end((stake.target for stake in stakes), key=loss.arithmetic.midpoint) for end in (min, max))
        self.bend = loss.largest_bend(least, most)
        self._spread = size(most - least) + 1
        self._count = math.log2(len(stakes))
        self._weights = [size(stake.weight) + own for stake, own in zip(stakes, emphasis, strict=True)]
        masses = (size(mass * stake.weight) for mass, stake in zip(prior, stakes, strict=True))
        self._masses = [mass if index in active else -math.inf for index, mass in enumerate(masses)]

    def on_real_line(self, sizes: list[float]) -> float:
        # Here |e_i| <= spread (1 - π_i), and f_i (1 - π_i) is at most both f_i and the others' joint density over w_i.
        joint = [size + mass if mass > -math.inf else mass for size, mass in zip(sizes, self._masses, strict=True)]
        overlaps = [
            weight + (min(size, others - mass + self._count + 1) if mass > -math.inf else size)
            for size, mass, others, weight in zip(
                sizes, self._masses, _largest_of_others(joint), self._weights, strict=True
            )
        ]
        return max(overlaps) + self.bend + 2 * self._spread

    def on_samples(self, sizes: list[tuple[float, ...]]) -> float:
        # Where the likelihood ratios are constant, the leading atom's error is tiny throughout, and it enters squared.
        bound = super().on_samples(sizes)
        present = [(own, mass) for own, mass in zip(sizes, self._masses, strict=True) if max(own) > -math.inf]
        if len(sizes[0]) == 1 or len(present) < 2 or not all(mass > -math.inf for _, mass in present):
            return bound
        gaps = [[a - b for a, b in zip(own, present[0][0], strict=True)] for own, _ in present]
        if not all(abs(gap - own[0]) < 1e-3 for own in gaps for gap in own):
            return bound
        joint = [max(own) + mass for own, mass in zip(sizes, self._masses, strict=True)]
        errors = [others - max(joint) + self._count for others in _largest_of_others(joint)]
        terms = (max(own) + weight + 2 * error for own, weight, error in zip(sizes, self._weights, errors, strict=True))
        return min(bound, max(terms) + self.bend + 2 * self._spread)

    def samples(self, columns: Matrix) -> Matrix:
        unreached = all(density == 0 for index in self._active for density in columns[index])
        rule = BayesRule(self._loss, self.stakes, self._prior if unreached else self._sharp, columns)
        two_to = self._loss.arithmetic.power_of_two
        parts = zip(map(rule.losses, range(len(columns))), self._emphasis, strict=True)
        return [scaled(product(x, y), factor * two_to(emphasis)) for (x, y, factor), emphasis in parts]

    def to_enclose(self, integrands: Integrands) -> tuple[sp.Expr, ...]:
        densities, everyone = integrands.expressions, range(len(self.stakes))
        members = self._active if any(densities[index] != 0 for index in self._active) else tuple(everyone)
        known = dict(zip(members, posteriors(densities, members), strict=True))
        return (*densities, *(known.get(index, sp.S.Zero) for index in everyone))

    def on_box(self, boxes: list[Number]) -> float:
        sizes, count = list(map(ARB.size, boxes)), len(self.stakes)
        if max(sizes) == math.inf:
            return math.inf
        errors = [others + self._count + self._spread for others in _largest_of_others(sizes[count:])]
        bend = self.bend
        if not self._loss.loss.is_quadratic:
            # The loss is continued from its real values along a path of length at most 3 |e_i|, inside the mean's box.
            mean = ARB.total(share * stake.target for share, stake in zip(boxes[count:], self.stakes, strict=True))
            if (bend := max(bend, ARB.size(self._loss.bend_on_box(mean)[0])) + 4) == math.inf:
                return math.inf
        swing = max(map(add, errors, sizes[count:]))
        atoms = zip(self._weights, sizes[:count], errors, strict=True)
        return bend + max(weight + density + error + max(error, swing) for weight, density, error in atoms)
