"""The least-favorable prior on an interval, under a mean loss.

The proof has two parts. Krawczyk's test encloses atoms and weights at which the risks are equal and, inside the
interval, stationary. Then the risk is shown to be concave around each inner atom, to fall away from an atom at an end,
and to lie below the common value everywhere else. So its supremum is the Bayes risk.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import sympy as sp

from derive.core.domains import Interval
from derive.core.errors import Unfinished
from derive.minimax.bayes_rule import BayesRule, Column
from derive.minimax.discretisation import Setting
from derive.minimax.equal_risks import REACH, Conditions, EqualRisks, within_reach
from derive.minimax.risk_function import RiskFunction, cells_of, information_grid
from derive.minimax.span_envelope import SpanEnvelope
from derive.minimax.support_search import Prior, SupportSearch, rough_risk_function
from derive.minimax.symmetry import is_mirrored, mirror_of
from derive.numerics.approximants import ELLIPSE, LEAST_POINTS, Approximant, Segment, holds_between
from derive.numerics.arithmetic import ARB, ARB_ESTIMATES, Arithmetic, Number
from derive.numerics.failures import Imprecise, Unbounded
from derive.numerics.systems import condition_bits, newton

_SEARCH_BITS = (40, 80, 130, 200)
_MOVE = 2**-6  # of the grid's smallest step: the unit in which an atom's place is an unknown


class NoDiscretePrior(Unfinished):
    """The search found no prior that meets the optimality conditions."""


class _Stationary(EqualRisks):
    """The further unknowns move the inner atoms; the further equations are the slopes of the risk there."""

    def __init__(self, risk: RiskFunction, start: Prior, unit: Number, lost_bits: int) -> None:
        self.inner = [index for index, place in enumerate(start.places) if not isinstance(place, sp.Basic)]
        super().__init__(start.weights, risk.arithmetic, lost_bits, len(self.inner))
        self.risk, self._places, self.unit = risk, start.places, unit

    def places(self, moves: list[Number]) -> list[sp.Expr | Number]:
        moved = {index: self._places[index] + self.unit * move for index, move in zip(self.inner, moves, strict=True)}
        return [moved.get(index, place) for index, place in enumerate(self._places)]

    def rule(self, prior: list[Number], places: list[sp.Expr | Number]) -> BayesRule:
        return BayesRule(
            self.risk.loss, list(map(self.risk.loss.stake, places)), prior, list(map(self.risk.masses, places))
        )

    def conditions(self, prior: list[Number], others: list[Number]) -> Conditions:
        places, inner, unit = self.places(others), self.inner, self.unit
        rule, with_error = self.rule(prior, places), partial(self.arithmetic.widened, radius=self.risk.error)
        risks, pulls = zip(
            *(self.risk.around(place, rule.means, i in inner) for i, place in enumerate(places)), strict=True
        )
        # Rows and columns alike: every atom's weight, then every inner atom's place.
        entries = [(index, 0) for index in range(len(places))] + [(index, 1) for index in inner]
        gram = rule.gram([pulls[index][order] for index, order in entries])
        slopes = [
            [
                with_error(((risks[i][m + 1] if n and i == j else 0) - entry * prior[j]) * unit ** (m + n))
                for (j, n), entry in zip(entries, row, strict=True)
            ]
            for (i, m), row in zip(entries, gram, strict=True)
        ]
        slopes = [[with_error(entry) for entry in row] for row in slopes]  # a diagonal entry is two integrals
        values = [with_error(risks[index][order] * unit**order) for index, order in entries]
        return Conditions(values[: len(places)], slopes[: len(places)], values[len(places) :], slopes[len(places) :])


class IntervalSolver:
    """Call it with the bits wanted: it returns the atoms, then the weights, then the minimax risk."""

    def __init__(self, setting: Setting, space: Interval, progress: Callable[[str], None]) -> None:
        self._setting, self._space, self._progress = setting, space, progress
        self._found: tuple[Prior, int] | None = None
        self.grid: list[sp.Expr] = []
        self.best: Prior | None = None  # the search's latest prior, from which a bracket can be made

    def __call__(self, bits: int, arithmetic: Arithmetic) -> list[Number]:
        rough = ARB_ESTIMATES if arithmetic.rigorous else arithmetic
        self._found = self._found or self._search(rough)
        prior, lost = self._found
        bits += lost + 8
        precision = self._setting.working_bits(bits) + lost
        self._progress(f"{'proving' if arithmetic.rigorous else 'refining'} {len(prior.places)} atoms")
        with arithmetic.precision(precision):
            system = self._system(prior, lost, bits, arithmetic)
            root, level = system.solved(bits, precision)
            weights, places = system.prior(root), system.places(system.others(root))
            if arithmetic.rigorous:
                self._progress("bounding the risk over the whole interval")
                _Supremum(system, weights, places, level, self._numbers(system.risk)).prove(lost, bits)
            total = arithmetic.total(weights)
            return [*self._exact_where_known(places, system.risk), *(weight / total for weight in weights), level]

    def _numbers(self, risk: RiskFunction) -> list[Number]:
        return list(map(risk.loss.scope.number, self.grid))

    def _unit(self, arithmetic: Arithmetic) -> Number:
        step = min(float(later - earlier) for earlier, later in pairwise(self.grid))
        return arithmetic.power_of_two(math.log2(step))

    def _system(self, prior: Prior, lost: int, bits: int, arithmetic: Arithmetic) -> _Stationary:
        setting, unit = self._setting, self._unit(arithmetic)
        if not arithmetic.rigorous:
            return _Stationary(
                rough_risk_function(setting, self.grid, prior, bits, arithmetic), prior, unit * _MOVE, lost
            )
        template, reach = setting.experiment.template, unit * _MOVE * 2 * REACH
        places = [place if isinstance(place, sp.Basic) else ARB.widened(place, reach) for place in prior.places]
        scope = setting.scope(bits, arithmetic)
        cover = [left.union(right) for left, right in cells_of(list(map(scope.number, self.grid)), 1)]
        moving = [place for place in places if not isinstance(place, sp.Basic)]
        if not all(scope.number(self.grid[0]) < place < scope.number(self.grid[-1]) for place in moving):
            raise Unbounded("an atom lies too close to an end of the interval")
        extension = partial(SpanEnvelope.extension, template, cover, moving, unit * _MOVE)
        weights = [within_reach(weight, arithmetic) for weight in prior.weights]
        table = setting.table(places, weights, range(len(places)), bits, arithmetic, extension=extension)
        return _Stationary(RiskFunction(template, table.loss, table.mesh), prior, unit * _MOVE, lost)

    def _exact_where_known(self, places: list[sp.Expr | Number], risk: RiskFunction) -> list[Number]:
        """The support is that of every least-favorable prior, so in a symmetric problem it is symmetric."""
        experiment, total = self._setting.experiment, self._space.lower + self._space.upper
        mirrored = len(places) % 2 and is_mirrored(self._setting.loss.formula, experiment.parameter, total)
        if mirrored and mirror_of(experiment, total) is not None:
            places[len(places) // 2] = total / 2
        return [risk.loss.scope.number(p) if isinstance(p, sp.Basic) and not p.is_Rational else p for p in places]

    def _search(self, arithmetic: Arithmetic) -> tuple[Prior, int]:
        """A prior that meets the conditions on a rough mesh, and the bits that its equations lose."""
        self.grid = information_grid(self._setting.experiment, self._space, arithmetic)
        with arithmetic.precision(_SEARCH_BITS[-1]):
            scope = self._setting.scope(_SEARCH_BITS[-1], arithmetic)
            inner = (arithmetic.midpoint(scope.number(point)) for point in self.grid[1:-1])
            even = arithmetic.midpoint(arithmetic.number(1) / len(self.grid))
            self.best = Prior([self.grid[0], *inner, self.grid[-1]], [even] * len(self.grid))
        for bits in _SEARCH_BITS:
            search = SupportSearch(self._setting, self.grid, self.best, bits, arithmetic)
            for guess in search.rounds(lambda atoms, gap: self._progress(f"searching: {atoms} atoms, gap {gap:.0e}")):
                if found := self._polished(search, guess):
                    return found
            self.best = search.prior
        raise NoDiscretePrior("no discrete prior was found that meets the optimality conditions")

    def _polished(self, search: SupportSearch, guess: Prior) -> tuple[Prior, int] | None:
        arithmetic, precision = search.arithmetic, search.precision
        with arithmetic.precision(precision):
            system = _Stationary(search.risk.as_exact(), guess, self._unit(arithmetic), precision)
            try:
                point = newton(system, system.origin, 24, precision, arithmetic)
                lost = condition_bits(system.linearised(point)[1], arithmetic)
            except (Imprecise, ValueError):
                return None
            places = [
                p if isinstance(p, sp.Basic) else arithmetic.midpoint(p) for p in system.places(system.others(point))
            ]
            prior = Prior(places, list(map(arithmetic.midpoint, system.prior(point))))
            if lost + 12 > search.bits or not search.accepts(prior):
                return None
        return prior, lost + 2 * round(-math.log2(_MOVE))


class _Supremum:
    """Proves that the risk of the enclosed prior's Bayes rule is nowhere above its value at the atoms."""

    def __init__(
        self, system: _Stationary, weights: list[Number], places: list, level: Number, grid: list[Number]
    ) -> None:
        self._risk, self._unit, self._level, self._grid = system.risk, system.unit, level, grid
        self._means: Column = system.rule(weights, places).means
        self._places, self._inner = [system.risk.loss.stake(place).value for place in places], system.inner

    def prove(self, lost: int, bits: int) -> None:
        for accuracy in (min(lost + 12, bits), bits):
            approximants = risk_approximants(self._risk, self._means, self._grid, self._unit, self._level, accuracy)
            with ARB.precision(2 * bits + 200):
                if self._holds(approximants):
                    return
        raise Imprecise("the risk could not be shown to be largest at the atoms")

    def _holds(self, approximants: list[Approximant]) -> bool:
        ends, start = (self._grid[0].lower(), self._grid[-1].upper()), self._grid[0].lower()
        below = partial(holds_between, approximants, 0, test=lambda risk: risk < self._level)
        for index, place in enumerate(self._places):
            at_lower_end = index not in self._inner and place.overlaps(self._grid[0])
            order, sign = (2, -1) if index in self._inner else (1, -1 if at_lower_end else 1)
            for reach in (self._unit / _MOVE / 4**step for step in range(1, 24)):
                left, right = max((place - reach).lower(), ends[0]), min((place + reach).upper(), ends[1])
                if holds_between(approximants, order, left, right, lambda value, sign=sign: sign * value > 0):  # type: ignore[misc]
                    break
            else:
                return False
            if start < left and not below(start, left):
                return False
            start = right
        return not start < ends[1] or below(start, ends[1])


def risk_approximants(
    risk: RiskFunction, means: Column, grid: list[Number], unit: Number, level: Number, accuracy: int
) -> list[Approximant]:
    """Proved for the true risk, to about `accuracy` bits of `level`; the mesh's error covers two derivatives."""
    mesh_errors = [risk.mesh.error / unit**order for order in range(3)]
    pending, approximants = [(*cell, 0) for cell in cells_of(grid, 3)[::-1]], []
    bits = risk.mesh.scope.bits + risk.mesh.guard
    while pending:
        left, right, depth = pending.pop()
        segment = Segment.between(left, right, ARB)
        bound = risk.bound_on(segment.box(), means)
        growth = ARB.size(bound / level)
        if growth > 60:
            if depth > 12:
                raise Unbounded("the risk could not be bounded off the real line")
            pending += [(segment.centre, right, depth + 1), (left, segment.centre, depth + 1)]
            continue
        count = max(LEAST_POINTS, 4 * math.ceil((accuracy + growth + 24) / math.log2(ELLIPSE) / 4))
        values = [risk.at(point, means) for point in segment.points(count, bits, ARB)]
        approximants.append(Approximant.through(segment, values, bits, ARB).proved(bound, mesh_errors))
    return approximants
