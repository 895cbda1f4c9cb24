"""The risk of one rule at any value of the parameter, on a mesh that was planned for a whole interval of values."""

from __future__ import annotations

import math
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import sympy as sp

from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.minimax.bayes_rule import BoundLoss, Column, product
from derive.minimax.experiment import Experiment, Template, atom_symbol
from derive.minimax.mean_loss import MEAN, MeanLoss
from derive.numerics.arithmetic import ARB, Arithmetic, Matrix, Number
from derive.numerics.evaluation import Evaluator
from derive.numerics.mesh import Mesh, plan_mesh

_LEAST_AFFINITY = math.exp(-1 / 8)  # that of two normal laws one standard deviation apart
_WIDEST = 100
_AFFINITY_BITS = 12


def information_grid(experiment: Experiment, space: Interval, arithmetic: Arithmetic) -> list[sp.Expr]:
    """Values from end to end, with neighbours at most about a standard error apart."""
    template, atoms = experiment.template, [atom_symbol(0), atom_symbol(1)]

    def are_near(left: sp.Expr, right: sp.Expr) -> bool:
        scope = Evaluator({**experiment.constants, atoms[0]: left, atoms[1]: right}, arithmetic, _AFFINITY_BITS)
        densities, over = template.densities(atoms, scope)
        masses = plan_mesh(densities, template.variable, over, scope).masses(densities)
        return sum(math.sqrt(max(0, float(both))) for both in product(*masses)) > _LEAST_AFFINITY * 0.999

    with arithmetic.precision(64 + experiment.guard_bits):
        grid, pending = [space.lower], [space.upper, (space.lower + space.upper) / 2]
        while pending:
            if len(grid) + len(pending) > 2 * _WIDEST:
                raise InputError(f"over: the interval is wider than the limit, of about {_WIDEST} standard errors")
            if are_near(grid[-1], pending[-1]):
                grid.append(pending.pop())
            else:
                pending.append((grid[-1] + pending[-1]) / 2)
    return grid


@dataclass(frozen=True)
class Formulas:
    """The density as carrier * kernel, where only the kernel has the parameter, and the integrands built on it."""

    carrier: sp.Expr
    kernel: sp.Expr
    risk: tuple[sp.Expr, ...]  # kernel * loss, and its first two derivatives in the parameter
    pull: tuple[sp.Expr, ...]  # kernel * weight * (m - target), and its derivative


@lru_cache(maxsize=32)
def formulas_of(template: Template, loss: MeanLoss) -> Formulas:
    theta = template.parameter
    (density,), _ = template.on_fixed_support((theta,))
    carrier, kernel = density.as_independent(theta, as_Add=False)
    risk, pull = kernel * (loss.excess + loss.floor), kernel * loss.weight * (MEAN - loss.target)
    slope = risk.diff(theta)
    return Formulas(carrier, kernel, (risk, slope, slope.diff(theta)), (pull, pull.diff(theta)))


class RiskFunction:
    """A rule is given by its mean at each node."""

    def __init__(self, template: Template, loss: BoundLoss, mesh: Mesh) -> None:
        self.loss, self.mesh, self.arithmetic = loss, mesh, loss.arithmetic
        self.error = mesh.error
        self._parameter, self._formulas = template.parameter, formulas_of(template, loss.loss)

    @cached_property
    def carrier(self) -> Column:
        return self.mesh.masses([self._formulas.carrier])[0]

    def as_exact(self) -> RiskFunction:
        """The same sums, taken for the integrals themselves."""
        exact = copy(self)
        exact.error = self.arithmetic.number(0)
        return exact

    def masses(self, value: sp.Expr | Number) -> Column:
        return product(self.carrier, self.mesh.values([self._formulas.kernel], {self._parameter: value})[0])

    def at(self, value: sp.Expr | Number, means: Column) -> Number:
        (column,) = self.mesh.values(self._formulas.risk[:1], {self._parameter: value}, {MEAN: means})
        return self.arithmetic.dot(self.carrier, column)

    def around(self, value: sp.Expr | Number, means: Column, moving: bool) -> tuple[list[Number], Matrix]:
        """The risk and the pull's column; for an atom that can move, with their derivatives."""
        risks, pulls = (
            (self._formulas.risk, self._formulas.pull) if moving else (self._formulas.risk[:1], self._formulas.pull[:1])
        )
        columns = self.mesh.values(risks + pulls, {self._parameter: value}, {MEAN: means})
        totals = [self.arithmetic.dot(self.carrier, column) for column in columns[: len(risks)]]
        return totals, [product(self.carrier, column) for column in columns[len(risks) :]]

    def bound_on(self, box: Number, means: Column) -> Number:
        """On a complex box of values; finite only if the mesh's sum is holomorphic there."""
        columns = {self._parameter: [box] * len(means), MEAN: means}
        (column,) = self.mesh.values(self._formulas.risk[:1], {}, columns, on_boxes=True)
        return ARB.dot([abs(mass) for mass in self.carrier], [value.abs_upper() for value in column])


def cells_of(grid: list[Number], steps: int) -> list[tuple[Number, Number]]:
    """Runs of about `steps` steps of the grid."""
    count = math.ceil((len(grid) - 1) / steps)
    return list(pairwise(grid[round(index * (len(grid) - 1) / count)] for index in range(count + 1)))
