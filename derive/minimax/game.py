"""The decision problem that minimax solves, and the form of its answer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from derive.checking.claims import Context
from derive.core.domains import Domain, Points
from derive.core.errors import InputError
from derive.core.limits import MOST_ATOMS
from derive.core.values import Status, Value, weakest
from derive.minimax.experiment import Experiment, experiment_of
from derive.minimax.mean_loss import MeanLoss, as_mean_loss
from derive.statement.losses import ACTION, Loss
from derive.statement.statement import Statement


@dataclass(frozen=True)
class Game:
    experiment: Experiment
    space: Domain
    loss: Loss
    actions: Domain | None
    context: Context

    @property
    def parameter(self) -> sp.Symbol:
        return self.experiment.parameter

    @cached_property
    def loss_formula(self) -> sp.Expr:
        return self.loss.formula(self.parameter)

    @cached_property
    def mean_loss(self) -> MeanLoss | None:
        return None if isinstance(self.actions, Points) else as_mean_loss(self.loss_formula, self.parameter)

    @property
    def is_two_point_squared(self) -> bool:
        """The case with a full proof of its own."""
        two_points = isinstance(self.space, Points) and len(self.space.values) == 2
        return two_points and self.mean_loss is not None and self.loss_formula == (ACTION - self.parameter) ** 2

    @cached_property
    def free_symbols(self) -> set[sp.Symbol]:
        """The constants that have no value. With any of them there is a derivation, but no number."""
        parts = (
            self.experiment.model,
            self.experiment.size,
            self.space,
            self.loss_formula,
            self.actions or Points(()),
        )
        return set().union(*(part.free_symbols for part in parts)) - {self.parameter, ACTION}


def game_of(statement: Statement) -> Game:
    if statement.priors:
        raise InputError('prior: minimax finds the prior itself; state the space under over, as in "theta in {1, 2}"')
    experiment = experiment_of(statement)
    if statement.afterwards:
        raise InputError(f"let: minimax cannot use a value for {', '.join(map(str, statement.afterwards))}")
    try:
        space = _playable(statement.over[experiment.parameter], experiment)
    except InputError as error:
        raise InputError(f"over: {error}") from None
    return Game(experiment, space, statement.loss, statement.actions, statement.context)


def _playable(space: Domain, experiment: Experiment) -> Domain:
    """A finite set, or a bounded interval of reals at whose ends the model is still a law."""
    subject = f"the space of {experiment.parameter}"
    if isinstance(space, Points):
        if len(space.values) > MOST_ATOMS:
            raise InputError(f"{subject} has more values than the limit of {MOST_ATOMS}")
        return space
    if space.lower.is_infinite or space.upper.is_infinite:
        raise InputError(f"{subject} is unbounded; minimax needs a finite set or a bounded interval")
    if space.lower == space.upper:
        return Points((space.lower,))
    if space.integers:
        if space.free_symbols:
            raise InputError(f"{subject} is a range of whole numbers with a symbolic end; list its values")
        first_few = range(space.lower, min(space.upper, space.lower + MOST_ATOMS) + 1)
        return _playable(Points(tuple(map(sp.Integer, first_few))), experiment)
    for end in (space.lower, space.upper):
        experiment.model.validate({experiment.parameter: end})
    return space


@dataclass(frozen=True)
class Choice:
    """Part of a rule that takes finitely many actions: on this range of the statistic, take `action` with `chance`."""

    lower: Value | None  # None where the range is unbounded
    upper: Value | None
    action: sp.Expr
    chance: Value | None = None  # None for certainty


@dataclass(frozen=True)
class Optimum:
    """A least-favorable prior and the minimax risk. Where those were not reached, only a bracket."""

    atoms: tuple[Value, ...]
    weights: tuple[Value, ...]
    risk: Value | None
    notes: tuple[str, ...] = ()
    bracket: tuple[Value, Value] | None = None  # rounded outwards
    choices: tuple[Choice, ...] = ()  # the rule, unless the loss gives a formula for it
    rule: sp.Expr | None = None  # a closed form that does not need the prior
    is_certain: bool = False  # the data leave no doubt about the parameter

    @property
    def status(self) -> Status:
        if self.bracket:
            return Status.BRACKETED
        rule = (value for choice in self.choices for value in (choice.lower, choice.upper, choice.chance))
        return weakest(value.status for value in (*self.atoms, *self.weights, self.risk, *rule) if value)
