"""The least-favorable prior on finitely many values, under a mean loss: found roughly, then refined and proved.

The proof is that the risks are equal on the atoms that have weight (Krawczyk's test) and smaller on the others.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from operator import mul

import sympy as sp

from derive.core.errors import Unfinished
from derive.minimax.ascent import Standing, close_to, improved, newton_step
from derive.minimax.bayes_rule import BayesRule
from derive.minimax.discretisation import Setting, Table
from derive.minimax.equal_risks import Conditions, EqualRisks, within_reach
from derive.minimax.experiment import Experiment
from derive.minimax.mean_loss import MeanLoss
from derive.numerics.arithmetic import Arithmetic, Number
from derive.numerics.evaluation import Evaluator
from derive.numerics.failures import Imprecise
from derive.numerics.mesh import WORKING_GUARD

_ROUGH_BITS = 26
_SEARCH_GUARD = 70
_MESH_REACH = 4.0  # bits by which a weight may move before a rough mesh is planned again
_TRUSTED_BITS = 10  # a risk this far below the largest is still known on a rough mesh
_NO_WEIGHT = -1e7  # the size of a weight that has faded for good
_MOST_MESHES, _MOST_STEPS = 60, 60


class FiniteSolver:
    """Call it with the bits wanted: it returns the weights and then the minimax risk, and remembers its progress."""

    def __init__(self, experiment: Experiment, loss: MeanLoss, values: Sequence[sp.Expr]) -> None:
        self._loss = loss
        self._values, self._setting = values, Setting(experiment, loss)
        self._found: dict[Arithmetic, tuple[list[Number], tuple[int, ...]]] = {}
        self._known: dict[Arithmetic, int] = {}  # bits of the weights that were found
        self._failed = False
        self.separable = False  # whether the data tell the values apart for certain

    def __call__(self, bits: int, arithmetic: Arithmetic) -> list[Number]:
        if arithmetic not in self._found or self._failed:
            self.search(bits if self._failed else _ROUGH_BITS, arithmetic)
        if self.separable:
            return self._without_uncertainty(bits, arithmetic)
        self._failed = True
        numbers = self._certify(bits + 4, arithmetic)
        self._failed = False
        return numbers

    def _without_uncertainty(self, bits: int, arithmetic: Arithmetic) -> list[Number]:
        floors = [self._loss.floor.xreplace({self._loss.parameter: value}) for value in self._values]
        risk = sp.Max(*floors)
        weights = [sp.Rational(int(floor == risk), floors.count(risk)) for floor in floors]
        with arithmetic.precision(bits + WORKING_GUARD):
            return [*weights, risk if risk.is_Rational else Evaluator({}, arithmetic, bits).number(risk)]

    def _survey(
        self, weights: list[Number], active: tuple[int, ...], bits: int, arithmetic: Arithmetic
    ) -> tuple[Table, Standing]:
        """A rough mesh on which every risk is known, however small beside the others."""
        everyone = range(len(weights))
        known = [-math.inf for _ in everyone]
        emphasis = [0.0 for _ in everyone]
        for _ in everyone:
            table = self._setting.table(self._values, weights, everyone, bits, arithmetic, emphasis)
            standing = table.standing(weights, active)
            sizes = list(map(arithmetic.size, standing.risks))
            seen = [size + own for size, own in zip(sizes, emphasis, strict=True)]
            if all(seen[index] > max(seen) - _TRUSTED_BITS or sizes[index] == -math.inf for index in everyone):
                break
            known = [max(old, new) for old, new in zip(known, sizes, strict=True)]
            emphasis = [max(known) - known[i] if known[i] > -math.inf else 0 for i in everyone]
        return table, standing

    def search(self, bits: int, arithmetic: Arithmetic) -> tuple[list[Number], tuple[int, ...]]:
        """Rough weights, and the atoms that should have any."""
        count, precision = len(self._values), self._setting.working_bits(bits) + _SEARCH_GUARD
        with arithmetic.precision(precision):
            start = [arithmetic.midpoint(arithmetic.number(1) / count)] * count, tuple(range(count))
            weights, active = self._found.get(arithmetic, start)
            for _ in range(_MOST_MESHES):
                table, standing = self._survey(weights, active, bits, arithmetic)
                if table.mesh.error == 0 and all(pull == 0 for column in table.rule(weights).pulls for pull in column):
                    self.separable = True
                    return weights, active
                planned = weights, active
                weights, active, ended = _ascend(table, standing, bits, precision)
                self._found[arithmetic] = weights, active
                if ended and active == planned[1] and not _has_moved(weights, planned[0], active, arithmetic):
                    return weights, active
        raise Unfinished("the search for the least-favorable weights did not converge")

    def _certify(self, bits: int, arithmetic: Arithmetic) -> list[Number]:
        weights, active = self._found[arithmetic]
        precision = self._setting.working_bits(bits)
        with arithmetic.precision(precision):
            ranges = [within_reach(w, arithmetic) if i in active else w for i, w in enumerate(weights)]
            table = self._setting.table(self._values, ranges, active, bits, arithmetic)
            system = _OnAtoms(table, weights, active)
            root, risk = system.solved(bits, precision, known=self._known.pop(arithmetic, 0))
            prior = dict(zip(active, system.prior(root), strict=True))
            if len(active) < len(weights):
                _require_lower_elsewhere(table, prior, weights, risk)
            total = arithmetic.total(prior.values())
            shares = {index: mass / total if len(active) > 1 else sp.S.One for index, mass in prior.items()}
            polished = [arithmetic.midpoint(prior[i] / total) if i in prior else w for i, w in enumerate(weights)]
            self._found[arithmetic], self._known[arithmetic] = (polished, active), bits - WORKING_GUARD
            return [*(shares.get(index, sp.S.Zero) for index in range(len(weights))), risk]


def _has_moved(weights: list[Number], planned: list[Number], active: Sequence[int], arithmetic: Arithmetic) -> bool:
    return any(abs(arithmetic.size(weights[i]) - arithmetic.size(planned[i])) > _MESH_REACH for i in active)


def _ascend(table: Table, standing: Standing, bits: int, precision: int) -> tuple[list[Number], tuple[int, ...], bool]:
    """The weights, the active atoms, and whether it ended before a weight left the range that the mesh serves."""
    arithmetic, planned = table.loss.arithmetic, standing.weights
    ridge, noise = arithmetic.power_of_two(-precision // 2), arithmetic.power_of_two(-bits)
    for _ in range(_MOST_STEPS):
        step = newton_step(standing, True, ridge)
        weights = step.weights()
        faded = all(
            standing.elasticity(index) < -bits / 2 or arithmetic.size(weight) < _NO_WEIGHT
            for index, weight in enumerate(weights)
            if index not in step.active
        )
        # Half the bits, because the step after this one would be below the mesh's error.
        if faded and close_to(weights, standing.weights, step.active, bits / 2, arithmetic):
            return weights, step.active, True
        if (better := improved(step, table.standing, ridge, noise)) is None:
            break
        standing = better
        watched = [index for index in step.by_factor if arithmetic.size(standing.weights[index]) > _NO_WEIGHT]
        if _has_moved(standing.weights, planned, watched, arithmetic):
            return standing.weights, standing.active, False
    return standing.weights, standing.active, True


class _OnAtoms(EqualRisks):
    def __init__(self, table: Table, weights: list[Number], active: tuple[int, ...]) -> None:
        super().__init__([weights[index] for index in active], table.loss.arithmetic, table.lost_bits)
        self._table, self._active = table, active

    def conditions(self, prior: list[Number], others: list[Number]) -> Conditions:
        with_error = partial(self.arithmetic.widened, radius=self._table.mesh.error)
        rule = self._table.rule(prior, self._active)
        slopes = [list(map(with_error, map(mul, row, prior))) for row in rule.sensitivities]
        return Conditions(list(map(with_error, rule.risks())), slopes)


def _require_lower_elsewhere(table: Table, prior: dict[int, Number], faded: list[Number], risk: Number) -> None:
    """Where no atom with weight has any density, every action is Bayes; the faded weights choose one."""
    arithmetic, everyone = table.loss.arithmetic, range(len(faded))
    unreached = [all(table.masses[i][node] == 0 for i in prior) for node in range(len(table.masses[0]))]

    def risks(weights: list[Number], wanted: bool) -> list[Number]:
        masses = [[mass for mass, flag in zip(own, unreached, strict=True) if flag == wanted] for own in table.masses]
        return BayesRule(table.loss, table.stakes, weights, masses).risks()

    parts = zip(risks([prior.get(i, arithmetic.number(0)) for i in everyone], False), risks(faded, True), strict=True)
    for index, (reached, rest) in enumerate(parts):
        margin = risk - arithmetic.widened(reached + rest - table.stakes[index].floor, table.mesh.error)
        # A tie cannot be proved by enclosures, but an estimate may take it for one.
        tied = not arithmetic.rigorous and arithmetic.size(margin / risk) < 16 - table.loss.scope.bits
        if index not in prior and not (margin > 0 or tied):
            raise Imprecise("an atom with no weight could not be shown to have a smaller risk")
