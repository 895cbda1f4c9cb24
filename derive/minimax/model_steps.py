"""The opening of every minimax derivation: the model, reduced to its sufficient statistic."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.checking.steps import Derivation
from derive.core.domains import Domain, Interval
from derive.minimax.game import Game


def inside(support: Domain, variable: sp.Symbol) -> tuple[sp.Basic, ...]:
    if not isinstance(support, Interval):
        return ()
    return (support if support.integers else replace(support, lower_open=True, upper_open=True)).bounds(variable)


def add_model_steps(derivation: Derivation, game: Game) -> None:
    derivation.section("The model")
    reduction = game.experiment.reduction
    reduction.add_steps(derivation)
    if reduction.law.discrete:
        derivation.context = replace(
            derivation.context, integers=derivation.context.integers | {reduction.law.variable}
        )
