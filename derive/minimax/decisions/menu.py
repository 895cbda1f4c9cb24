"""The actions on offer, and the loss of each at each value of the parameter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from derive.core.domains import Points
from derive.core.errors import InputError
from derive.minimax.game import Game
from derive.notation.guarded import substitute
from derive.statement.losses import ACTION


@dataclass(frozen=True)
class Menu:
    values: tuple[sp.Expr, ...]
    actions: tuple[sp.Expr, ...]
    floors: tuple[sp.Expr, ...]  # the least loss at each value
    regrets: tuple[tuple[sp.Expr, ...], ...]  # by value and then action: the loss above that floor
    interpolates: bool  # the actions are the values, and the loss is convex and linear between them

    def rivals(self, action: int, active: Sequence[int]) -> list[int]:
        """Those that an action has to beat, in order to be a Bayes action."""
        if not self.interpolates:
            return [other for other in range(len(self.actions)) if other != action]
        return [a for a in active if a < action][-1:] + [a for a in active if a > action][:1]

    def is_mirrored(self) -> bool:
        ends = {low + high for low, high in zip(self.values, self.values[::-1], strict=True)}
        flipped = tuple(row[::-1] for row in self.regrets[::-1])
        return len(ends) == 1 and flipped == self.regrets and self.floors == self.floors[::-1]


def menu_of(game: Game, values: Sequence[sp.Expr]) -> Menu | None:
    """None unless the actions are finite, or nothing is lost by keeping to the values themselves."""
    interpolates = not isinstance(game.actions, Points) and _is_linear_on_each_side(game, values)
    if isinstance(game.actions, Points):
        actions = game.actions.values
    elif interpolates or game.loss.name == "zero-one":
        actions = tuple(values)
    else:
        return None
    losses = [[substitute(game.loss_formula, {game.parameter: value, ACTION: a}) for a in actions] for value in values]
    for value, row in zip(values, losses, strict=True):
        for action, loss in zip(actions, row, strict=True):
            if not loss.is_real:
                raise InputError(f"loss: it is not a real number for the action {action} at {game.parameter} = {value}")
    floors = tuple(min(row) for row in losses)
    regrets = tuple(tuple(loss - floor for loss in row) for row, floor in zip(losses, floors, strict=True))
    return Menu(tuple(values), actions, floors, regrets, interpolates)


def _is_linear_on_each_side(game: Game, values: Sequence[sp.Expr]) -> bool:
    """As absolute error and pinball loss are: falling in a line up to the true value, and rising in a line after."""
    distance = sp.Dummy(positive=True)
    for value in values:
        loss = substitute(game.loss_formula, {game.parameter: value})
        least = loss.xreplace({ACTION: value})
        slopes = [sp.expand((loss.xreplace({ACTION: value + side * distance}) - least) / distance) for side in (-1, 1)]
        if not all(slope.is_number and slope.is_positive for slope in slopes):
            return False
    return True
