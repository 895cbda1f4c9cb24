"""Choosing the method for a game, and turning its numbers into digits."""

from __future__ import annotations

from collections.abc import Callable

from derive.core.domains import Points
from derive.core.errors import InputError
from derive.minimax.finite import FiniteSolver
from derive.minimax.game import Game, Optimum
from derive.numerics import digits_of_all
from derive.numerics.rounding import settle

Progress = Callable[[str], None]


def solve_game(game: Game, digits: int, engine: str, progress: Progress) -> Optimum:
    if not isinstance(game.space, Points) or game.mean_loss is None:
        raise InputError("minimax needs a finite space and a smooth loss")
    values, loss = game.space.values, game.mean_loss
    atoms = tuple(digits_of_all(values, digits, engine))
    solver = FiniteSolver(game.experiment, loss, values)
    *weights, risk = settle(solver, digits, engine)
    notes = []
    if len(values) == 1:
        notes.append("The space has one point, so the parameter is known and the data are not needed.")
    elif solver.separable:
        notes.append("The supports are disjoint, so the data reveal the parameter, and every prior is least favorable.")
    return Optimum(atoms, tuple(weights), risk, tuple(notes))
