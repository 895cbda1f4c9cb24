"""The answer to a minimax problem, as users see it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import sympy as sp

from derive.checking.claims import Claim, Relation
from derive.checking.steps import Prose, Step
from derive.core.domains import Points
from derive.core.values import Status, Value
from derive.minimax.estimators import estimator_of, stated_choices
from derive.minimax.game import Choice, Game, Optimum, game_of
from derive.minimax.solver import Progress, solve_game
from derive.minimax.symbols import Letters, Pair, with_numbers
from derive.rendering.presenting import Presentable, steps_data
from derive.rendering.printers import text_of
from derive.rendering.report import Block, Formula, Heading, Listing, Paragraph, Quantity, Report, Steps
from derive.statement.statement import Statement

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class MinimaxSolution(Presentable):
    """With free symbols in the problem the numbers are None, and the steps stand alone.

    They are None too where the minimax risk could only be bracketed; see `bracket` and `notes`.
    """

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
        return list(self.optimum.atoms) or None if self.optimum else None

    @property
    def weights(self) -> list[Value] | None:
        return list(self.optimum.weights) or None if self.optimum else None

    @property
    def minimax_risk(self) -> Value | None:
        return self.optimum.risk if self.optimum else None

    @property
    def bracket(self) -> tuple[Value, Value] | None:
        return self.optimum.bracket if self.optimum else None

    @property
    def status(self) -> Status:
        return self.optimum.status if self.optimum else Status.EXACT

    @property
    def notes(self) -> list[str]:
        return list(self.optimum.notes) if self.optimum else []

    @property
    def choices(self) -> list[Choice]:
        """The rule as a table, where it chooses among finitely many actions."""
        return stated_choices(self.game, self.optimum) if self.optimum else []

    @cached_property
    def steps(self) -> list[Step]:
        if not self._is_a_contest:
            from derive.minimax.optimality_steps import optimality_steps

            return optimality_steps(self.game, self.optimum)
        from derive.minimax.two_point_steps import two_point_steps

        letters = Letters(self.game)
        return two_point_steps(Pair.of(self.game, letters), letters)

    @cached_property
    def estimator(self) -> sp.Expr | None:
        """A formula in the statistic. A rule that randomises is given by its mean action; see `choices`."""
        rule = estimator_of(self.game, self.optimum)
        return None if rule is None else rule.xreplace({symbol: sp.Symbol(symbol.name) for symbol in rule.free_symbols})

    @property
    def _is_a_contest(self) -> bool:
        """Two values under squared error, which the data cannot tell apart for certain."""
        return self.game.is_two_point_squared and not (self.optimum and self.optimum.is_certain)

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """The risks with the least-favorable prior, beside the minimax rule."""
        from derive.plots.drawing import draw
        from derive.plots.minimax import minimax_charts

        return draw(minimax_charts(self.game, self.optimum), path)

    def data(self) -> dict[str, Any]:
        def digits(values: Any) -> list[str | None] | None:
            return values and [value and str(value) for value in values]

        rule = [
            dict(
                zip(("from", "to", "chance"), digits((c.lower, c.upper, c.chance)) or (), strict=True),
                action=str(c.action),
            )
            for c in self.choices
        ]
        return {
            "atoms": digits(self.atoms),
            "weights": digits(self.weights),
            "minimax_risk": self.minimax_risk and str(self.minimax_risk),
            "status": self.status.value,
            **({"bracket": digits(self.bracket)} if self.bracket else {}),
            "statistic": text_of(self._statistic),
            "estimator": None if self.estimator is None else str(self.estimator),
            **({"rule": rule} if rule else {}),
            "notes": self.notes,
            "steps": steps_data(self.steps),
        }

    def report(self, steps: bool) -> Report:
        blocks: list[Block] = [Paragraph(self._problem()), *self._numbers(), *self._rule()]
        blocks += [Paragraph((note,)) for note in self.notes]
        if steps or not self.optimum:
            blocks += [Heading("Derivation"), Steps(self.steps)]
        return Report(self.title or "Least-favorable prior and minimax rule", blocks)

    @property
    def _statistic(self) -> sp.Expr:
        experiment = self.game.experiment
        statistic = with_numbers(experiment.reduction.statistic_of(experiment.name), experiment.letters)
        return abs(statistic) if self.choices and experiment.template.is_folded else statistic

    def _problem(self) -> Prose:
        game, experiment, space = self.game, self.game.experiment, self.game.space
        law = experiment.model.describe()
        size = () if experiment.size == 1 else (", and is drawn ", experiment.size, " times independently")
        noun = "law" if experiment.model.family else "mass" if experiment.model.discrete else "density"
        if isinstance(space, Points):
            between: Prose = ("lies in ", sp.FiniteSet(*space.values))
        else:
            between = ("lies between ", space.lower, " and ", space.upper)
        loss = ("zero-one",) if game.loss.name == "zero-one" else (game.loss_formula,)
        return (
            "The observation ", sp.Symbol(experiment.name), f" has the {noun} ", law, *size,
            ". The parameter ", game.parameter, " ", *between, ", and the loss is ", *loss, ".",
        )  # fmt: skip

    def _numbers(self) -> Iterator[Block]:
        if not self.optimum:
            return
        optimum, letters = self.optimum, Letters(self.game)
        if self._is_a_contest:
            pair = Pair.of(self.game, letters)
            high = sp.Eq(self.game.parameter, pair.high.xreplace(pair.values), evaluate=False)
            yield Quantity(("Least-favorable weight of ", high), optimum.weights[1], pair.best_weight)
        elif optimum.atoms:
            places = self.game.space.values if isinstance(self.game.space, Points) else optimum.atoms
            yield Paragraph((f"The least-favorable prior ({optimum.status}):",))
            yield Listing((self.game.parameter, "weight"), tuple(zip(places, optimum.weights, strict=True)))
        if optimum.risk:
            yield Quantity(("Minimax risk",), optimum.risk, letters.symbol("rV"))
        for side, end in zip(("least", "most"), optimum.bracket or (), strict=False):
            yield Quantity((f"The minimax risk is at {side}",), end)

    def _rule(self) -> Iterator[Block]:
        game, reduction = self.game, self.game.experiment.reduction
        x, statistic = reduction.law.variable, self._statistic
        where = (", where ", x, " is the value of ", statistic) if reduction.kind else ()
        rule, letters = sp.Function("delta")(x), game.experiment.letters
        if self.choices:
            yield Paragraph(("The minimax rule, by the value of ", statistic, ":"))
            rows = ((c.lower or "lowest", c.upper or "highest", c.action, c.chance) for c in self.choices)
            columns = 4 if any(choice.chance for choice in self.choices) else 3
            yield Listing(("from", "to", "action", "with chance")[:columns], tuple(row[:columns] for row in rows))
        elif self._is_a_contest:
            pair = Pair.of(game, Letters(game)).for_display()
            given = {pair.weight: pair.best_weight} | {k: v for k, v in letters.items() if k not in pair.values}
            label = ("Minimax estimator", *_with(given), *where)
            yield Formula(Claim(rule, Relation.EQUAL, pair.estimator(pair.weight)), label)
        elif self.optimum and self.optimum.rule is not None:
            yield Formula(Claim(rule, Relation.EQUAL, self.optimum.rule), ("Minimax estimator", *where))
        elif game.mean_loss and not (self.optimum and (self.bracket or self.optimum.is_certain)):
            from derive.minimax.optimality_steps import Notation

            notation = Notation.of(game)
            yield Formula(
                Claim(rule, Relation.EQUAL, notation.estimator(game.mean_loss)),
                ("Minimax estimator, the Bayes rule of that prior", *where),
            )
            support = (
                ()
                if game.experiment.template.has_fixed_support
                else (", for ", sp.And(*game.experiment.template.support.bounds(x)))
            )
            yield Formula(
                Claim(notation.density(x, game.parameter), Relation.EQUAL, reduction.law.density),
                ("Here", *_with(letters), *support),
            )

    def __repr__(self) -> str:
        return self.text()


def _with(values: dict[sp.Symbol, sp.Expr]) -> Prose:
    equations = (sp.Eq(name, value, evaluate=False) for name, value in values.items())
    return tuple(part for index, own in enumerate(equations) for part in (" and " if index else ", with ", own))
