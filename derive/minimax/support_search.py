"""Finding how many atoms a least-favorable prior on an interval has, and roughly where.

Each round adds the maxima of the risk as candidates and takes one Newton step in the weights, which drops those that
are not needed (Wang's constrained Newton method). Atoms gather in pairs around the true ones. Once the risk's excess
over the Bayes risk is small beside the dips between its peaks, each cluster is merged. Nothing here is proved.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp

from derive.minimax.ascent import Standing, damped, newton_step
from derive.minimax.bayes_rule import BayesRule, Column, Stake
from derive.minimax.discretisation import Setting
from derive.minimax.risk_function import RiskFunction, cells_of
from derive.numerics.approximants import Approximant, Segment, turning_points
from derive.numerics.arithmetic import Arithmetic, Number

_MOST_ROUNDS = 150
_CELL_STEPS = 3
_CLEAR_MARGIN = 30  # the dips must be this many times the excess, before the clusters are believed
_SEARCH_GUARD = 60


@dataclass(frozen=True)
class Prior:
    """In rising order. A place at an end of the space is that end itself, as a SymPy number."""

    places: list[sp.Expr | Number]
    weights: list[Number]


@dataclass(frozen=True)
class _Atom:
    place: sp.Expr | Number
    stake: Stake
    masses: Column


class SupportSearch:
    """One mesh and one precision; `bits` bounds how flat a risk it can resolve."""

    def __init__(self, setting: Setting, grid: list[sp.Expr], prior: Prior, bits: int, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.bits, self._ends = arithmetic, bits, (grid[0], grid[-1])
        self.precision = setting.working_bits(bits) + _SEARCH_GUARD
        with arithmetic.precision(self.precision):
            self.risk = rough_risk_function(setting, grid, prior, bits, arithmetic)
            self.grid = [arithmetic.midpoint(self.risk.loss.scope.number(point)) for point in grid]
            self._segments = [Segment.between(*cell, arithmetic) for cell in cells_of(self.grid, _CELL_STEPS)]
            self._atoms, self._weights = list(map(self._atom, prior.places)), prior.weights
            self._samples = [
                list(map(self._atom, own.points(8 + bits * 2 // 5, self.precision, arithmetic)))
                for own in self._segments
            ]

    @property
    def prior(self) -> Prior:
        return Prior([atom.place for atom in self._atoms], self._weights)

    def _atom(self, place: sp.Expr | Number) -> _Atom:
        return _Atom(place, self.risk.loss.stake(place), list(map(self.arithmetic.midpoint, self.risk.masses(place))))

    def _rule(self, atoms: list[_Atom], weights: list[Number]) -> BayesRule:
        return BayesRule(self.risk.loss, [atom.stake for atom in atoms], weights, [atom.masses for atom in atoms])

    def _turns(self, rule: BayesRule) -> list[tuple[Number, Number, bool]]:
        arithmetic, approximants = self.arithmetic, []
        for segment, samples in zip(self._segments, self._samples, strict=True):
            values = [arithmetic.midpoint(rule.risk_of(sample.stake, sample.masses)) for sample in samples]
            approximants.append(Approximant.through(segment, values, self.precision, arithmetic))
        # Just beside each atom too, so that one that is about to split shows both its peaks.
        places = [arithmetic.exact(atom.stake.value) for atom in self._atoms]
        nudge = arithmetic.exact(self.grid[-1] - self.grid[0]) / 2**24
        with arithmetic.precision(self.precision + 2 * len(self._samples[0])):
            return list(
                turning_points(approximants, [p + s * nudge for p in places for s in (-1, 1)], self.bits // 2 + 8)
            )

    def rounds(self, report: Callable[[int, float], None]) -> Iterator[Prior]:
        """Merged priors that look ready to polish, until this precision is used up. Reports atoms and the gap."""
        arithmetic, last_offer = self.arithmetic, None
        for _ in range(_MOST_ROUNDS):
            with arithmetic.precision(self.precision):
                rule = self._rule(self._atoms, self._weights)
                level = arithmetic.midpoint(arithmetic.dot(self._weights, rule.risks()))
                turns = self._turns(rule)
                gap = max(value for _, value, _ in turns) - level
                clusters, margin = self._clusters(turns, level)
                report(len(clusters.places), float(gap / level))
                used_up = arithmetic.size(gap / level) < 12 - self.bits or gap < 0
                ready = (margin > _CLEAR_MARGIN * gap and (last_offer is None or gap < last_offer / 30)) or used_up
                used_up = used_up or not self._advance(turns)
            if ready:
                last_offer = gap
                yield clusters
            if used_up:
                return

    def accepts(self, prior: Prior) -> bool:
        """Whether the atoms are in order inside the space, and no risk is seen above theirs."""
        arithmetic, inner = self.arithmetic, [place for place in prior.places if not isinstance(place, sp.Basic)]
        if not all(left < right for left, right in pairwise([self.grid[0], *inner, self.grid[-1]])):
            return False
        rule = self._rule(list(map(self._atom, prior.places)), prior.weights)
        highest = max(value for _, value, _ in self._turns(rule))
        return bool(
            highest < max(map(arithmetic.midpoint, rule.risks())) * (1 + arithmetic.power_of_two(10 - self.bits))
        )

    def _clusters(self, turns: list[tuple[Number, Number, bool]], level: Number) -> tuple[Prior, Number]:
        """The atoms under each peak, merged; and how far the dips and the peaks with no atom lie below the level."""
        arithmetic, dips = self.arithmetic, [place for place, _, is_peak in turns[1:-1] if not is_peak]
        groups: dict[int, list[tuple[_Atom, Number]]] = {}
        for atom, weight in zip(self._atoms, self._weights, strict=True):
            groups.setdefault(bisect(dips, arithmetic.midpoint(atom.stake.value)), []).append((atom, weight))
        places, weights = [], []
        for group in groups.values():
            total = arithmetic.total(weight for _, weight in group)
            centre = arithmetic.total(atom.stake.value * weight for atom, weight in group) / total
            at_end = (atom.place for atom, _ in group if isinstance(atom.place, sp.Basic) and atom.place in self._ends)
            places.append(next(at_end, arithmetic.midpoint(centre)))
            weights.append(arithmetic.midpoint(total))
        lower = [value for place, value, is_peak in turns if not is_peak or bisect(dips, place) not in groups]
        return Prior(places, weights), level - max(lower, default=level * 0)

    def _advance(self, turns: list[tuple[Number, Number, bool]]) -> bool:
        arithmetic, zero = self.arithmetic, self.arithmetic.number(0)
        peaks = [place for place, _, is_peak in turns[1:-1] if is_peak]
        taken = [atom.place for atom in self._atoms if isinstance(atom.place, sp.Basic)]
        fresh = [self._atom(place) for place in (*peaks, *(end for end in self._ends if end not in taken))]
        entries = [*zip(self._atoms, self._weights, strict=True), *((atom, zero) for atom in fresh)]
        entries.sort(key=lambda entry: arithmetic.midpoint(entry[0].stake.value))
        atoms, weights = (list(column) for column in zip(*entries, strict=True))

        def assess(weights: list[Number], active: tuple[int, ...]) -> Standing:
            return Standing.of(self._rule(atoms, weights), weights, active)

        start = assess(weights, tuple(index for index, weight in enumerate(weights) if weight > 0))
        step = newton_step(start, False, arithmetic.power_of_two(-self.bits - 16), to_zero=True)
        improved = damped(step, assess, arithmetic.power_of_two(-self.bits - 16))
        if improved:
            kept = [(atom, weight) for atom, weight in zip(atoms, improved.weights, strict=True) if weight > 0]
            self._atoms, self._weights = [atom for atom, _ in kept], [weight for _, weight in kept]
        return improved is not None


def rough_risk_function(
    setting: Setting, grid: list[sp.Expr], prior: Prior, bits: int, arithmetic: Arithmetic
) -> RiskFunction:
    """On a mesh for the prior's atoms and the two ends, which is taken to serve the values between them."""
    ends = [end for end in (grid[0], grid[-1]) if not any(place is end for place in prior.places)]
    weights = [*prior.weights, *(min(prior.weights) for _ in ends)]
    table = setting.table([*prior.places, *ends], weights, range(len(weights)), bits, arithmetic)
    return RiskFunction(setting.experiment.template, table.loss, table.mesh)
