"""The answer to a minimax problem, as users see it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from derive.checking.claims import Claim, Relation
from derive.checking.steps import Prose, Step
from derive.core.domains import Points
from derive.core.values import Status, Value
from derive.minimax.game import Game, Optimum, game_of
from derive.minimax.solver import Progress, solve_game
from derive.minimax.symbols import Letters, Pair, statistic_symbol, with_numbers
from derive.rendering.presenting import Presentable, steps_data
from derive.rendering.report import Block, Formula, Heading, Listing, Paragraph, Quantity, Report, Steps
from derive.statement.statement import Statement


@dataclass(frozen=True, repr=False)
class MinimaxSolution(Presentable):
    """With free symbols in the problem the numbers are None, and the steps stand alone."""

    game: Game
    optimum: Optimum | None
    title: str = ""

    @staticmethod
    def of(
        statement: Statement, digits: int, engine: str, title: str = "", progress: Progress | None = None
    ) -> MinimaxSolution:
        game = game_of(statement)
        optimum = None if game.free_symbols else solve_game(game, digits, engine, progress or (lambda _: None))
        return MinimaxSolution(game, optimum, title)

    @property
    def atoms(self) -> list[Value] | None:
        return list(self.optimum.atoms) if self.optimum else None

    @property
    def weights(self) -> list[Value] | None:
        return list(self.optimum.weights) if self.optimum else None

    @property
    def minimax_risk(self) -> Value | None:
        return self.optimum.risk if self.optimum else None

    @property
    def status(self) -> Status:
        return self.optimum.status if self.optimum else Status.EXACT

    @property
    def notes(self) -> list[str]:
        return list(self.optimum.notes) if self.optimum else []

    @cached_property
    def steps(self) -> list[Step]:
        from derive.minimax.two_point_steps import two_point_steps

        letters = Letters(self.game)
        return two_point_steps(Pair.of(self.game, letters), letters)

    @cached_property
    def estimator(self) -> sp.Expr:
        pair = Pair.of(self.game, Letters(self.game))
        weight = sp.Float(str(self.weights[1]), "") if self.weights else sp.Symbol(f"{pair.weight}^*")
        rule = pair.estimator(weight)
        return rule.xreplace({symbol: sp.Symbol(symbol.name) for symbol in rule.free_symbols})

    def data(self) -> dict[str, Any]:
        return {
            "atoms": self.atoms and list(map(str, self.atoms)),
            "weights": self.weights and list(map(str, self.weights)),
            "minimax_risk": self.minimax_risk and str(self.minimax_risk),
            "status": self.status.value,
            "notes": self.notes,
            "steps": steps_data(self.steps),
        }

    def report(self, steps: bool) -> Report:
        blocks = [Paragraph(self._problem()), *self._result()]
        if steps or not self.optimum:
            blocks += [Heading("Derivation"), Steps(self.steps)]
        return Report(self.title or "Least-favorable prior and minimax rule", blocks)

    def _problem(self) -> Prose:
        game = self.game
        size = () if game.experiment.size == 1 else (", drawn ", game.experiment.size, " times independently")
        law = game.experiment.reduction.model.describe()
        return (
            "The observable ",
            sp.Symbol(game.experiment.name),
            " has the law ",
            law,
            *size,
            ". The parameter ",
            game.parameter,
            " lies in ",
            sp.FiniteSet(*game.space.values),
            ", and the loss is ",
            game.loss_formula,
            ".",
        )

    def _result(self) -> Iterator[Block]:
        pair = Pair.of(self.game, Letters(self.game))
        best = sp.Symbol(f"{pair.weight}^*")
        if self.optimum:
            yield Quantity(
                (
                    "Least-favorable weight on ",
                    sp.Eq(self.game.parameter, pair.high.xreplace(pair.values), evaluate=False),
                ),
                self.optimum.weights[1],
                best,
            )
            yield Quantity(("Minimax risk",), self.optimum.risk, sp.Symbol("r"))
        yield Formula(
            Claim(sp.Function("delta")(pair.law.variable), Relation.EQUAL, pair.estimator(best)), ("Minimax estimator",)
        )
        yield from (Paragraph((note,)) for note in self.notes)

    def __repr__(self) -> str:
        return self.text()
