"""The atoms' densities on a mesh that is fit for the risks of their Bayes rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.minimax.ascent import Standing
from derive.minimax.bayes_rule import BayesRule, BoundLoss, Stake
from derive.minimax.envelopes import RiskEnvelope, mass_symbol
from derive.minimax.experiment import Experiment, atom_symbol
from derive.minimax.mean_loss import MeanLoss
from derive.numerics.arithmetic import Arithmetic, Matrix, Number
from derive.numerics.charts import Envelope
from derive.numerics.evaluation import Evaluator
from derive.numerics.mesh import WORKING_GUARD, Mesh, plan_mesh
from derive.numerics.scope import Values

Extension = Callable[[RiskEnvelope, BoundLoss], tuple[Envelope, tuple[sp.Expr, ...], Values]]
"""Widens what a mesh must serve: gives a new envelope, further formulas to plan on, and values for their symbols."""


@dataclass(frozen=True)
class Table:
    loss: BoundLoss
    stakes: list[Stake]
    densities: tuple[sp.Expr, ...]
    masses: Matrix
    mesh: Mesh

    @property
    def lost_bits(self) -> int:
        return self.mesh.guard - WORKING_GUARD

    def rule(self, prior: Sequence[Number], among: Sequence[int] | None = None) -> BayesRule:
        among = range(len(prior)) if among is None else among
        return BayesRule(self.loss, [self.stakes[i] for i in among], prior, [self.masses[i] for i in among])

    def standing(self, weights: list[Number], active: tuple[int, ...]) -> Standing:
        return Standing.of(self.rule(weights), weights, active)


@dataclass(frozen=True)
class Setting:
    experiment: Experiment
    loss: MeanLoss

    def working_bits(self, bits: int) -> int:
        """A loss that is not quadratic is computed by a formula that cancels near its minimum."""
        return bits * (1 if self.loss.is_quadratic else 2) + WORKING_GUARD + self.experiment.guard_bits

    def scope(self, bits: int, arithmetic: Arithmetic) -> Evaluator:
        return Evaluator(self.experiment.constants, arithmetic, bits)

    def table(
        self,
        values: Sequence[sp.Expr | Number],
        prior: Sequence[Number],
        active: Sequence[int],
        bits: int,
        arithmetic: Arithmetic,
        emphasis: Sequence[float] | None = None,
        extension: Extension | None = None,
    ) -> Table:
        """Where the values or the prior are balls, the mesh's error bound holds for all their members."""
        atoms, template = list(map(atom_symbol, range(len(values)))), self.experiment.template
        scope = self.scope(bits, arithmetic).extended(dict(zip(atoms, values, strict=True)))
        loss = BoundLoss(self.loss, atoms[0], scope)
        stakes = [loss.stake(atom) for atom in atoms]
        masses = {
            mass_symbol(i): mass * stake.weight for i, (mass, stake) in enumerate(zip(prior, stakes, strict=True))
        }
        densities, over = template.densities(atoms, scope)
        own = RiskEnvelope(loss, stakes, prior, active, emphasis or [0] * len(values))
        envelope, further, constants = extension(own, loss) if extension else (own, (), {})
        mesh = plan_mesh(
            densities + further, template.variable, over, scope.extended({**masses, **constants}), envelope
        )
        mesh = replace(mesh, guard=self.working_bits(bits) - bits)
        return Table(loss, stakes, densities, mesh.masses(densities), mesh)
