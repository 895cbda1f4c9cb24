"""The JSON object of one cell of a table, and the symbolic work that is done once for all of them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from derive.api.minimax import MinimaxSolution
from derive.api.problem import Problem
from derive.core.errors import DeriveError, InputError
from derive.minimax.game import Game, game_of
from derive.notation.plain import symbol
from derive.rendering.presenting import steps_data
from derive.rendering.printers import latex_of, text_of
from derive.statement.statement import Statement
from derive.tables.grid import Point, exact_number
from derive.tables.job import Job, constants_of
from derive.tables.rows import Row, failed_answer, failed_row

if TYPE_CHECKING:  # a table of minimax solutions starts sooner without the asks
    from derive.tables.closed_forms import ClosedForm


class _Numbers(MinimaxSolution):
    """A solution without its formulas, which would cost more than its digits."""

    steps: Any = ()
    estimator: Any = None


def prepare(job: Job, first: Point) -> None:
    """Derive what the cells share, before the workers fork; and refuse at once what every cell would refuse."""
    if not job.statement.asks:
        _require_constants_varied(job)
    for ask in job.statement.asks or [None]:
        if isinstance(refusal := _general(job, ask), InputError):
            particular = None
            with suppress(InputError):
                particular = _derived(job.statement_at(first), ask)
            if str(particular) == str(refusal):  # so it does not depend on the values
                raise refusal


def _require_constants_varied(job: Job) -> None:
    if own := [name for name in job.names if symbol(name) in job.statement.parameters]:
        raise InputError(f"vary: {own[0]} is the parameter; vary a constant, such as an end of its space")
    if unset := [name for name in constants_of(job.statement) if name not in job.names]:
        raise InputError(f"{unset[0]} has no value: vary it, or give it one under let")


def _derived(statement: Statement, ask: str | None) -> Game | list[ClosedForm] | Exception:
    """A failure in symbols is no reason to stop, whatever it is: each cell can still be derived with its numbers."""
    try:
        if ask is None:
            return game_of(statement)
        from derive.tables.closed_forms import closed_forms

        return closed_forms(statement, ask)
    except Exception as error:
        return error


@lru_cache(maxsize=64)
def _general(job: Job, ask: str | None) -> Game | list[ClosedForm] | Exception:
    return _derived(job.statement, ask)


@lru_cache(maxsize=64)
def shared_steps(job: Job, ask: str | None) -> list[Row]:
    """The derivation with the varied symbols free. It serves each result that has no steps of its own."""
    problem = Problem(**dict[str, Any](job.source))
    return steps_data((problem.ask(ask) if ask else problem.minimax()).steps)


def cell(job: Job, point: Point) -> Row:
    try:
        statement = job.statement_at(point)
        if statement.asks:
            return {"answers": [_answer(job, point, statement, ask) for ask in statement.asks]}
        return _minimax(job, statement)
    except DeriveError as error:
        return failed_row(job.statement.asks, str(error))


def _minimax(job: Job, statement: Statement) -> Row:
    solution = MinimaxSolution.of(statement, job.digits, job.engine)
    numbers = _Numbers(*(getattr(solution, field.name) for field in fields(solution)))
    row, optimum = _without(numbers.data(), "steps", "estimator"), solution.optimum
    is_typical = optimum and not (optimum.is_certain or optimum.bracket) and optimum.rule is None
    return row if is_typical and isinstance(_general(job, None), Game) else {**row, "steps": steps_data(solution.steps)}


def _answer(job: Job, point: Point, statement: Statement, ask: str) -> Row:
    from derive.api.answers import Answer, Solution
    from derive.tables.closed_forms import evaluated

    forms, values = _general(job, ask), {symbol(name): exact_number(text) for name, text in job.at(point).items()}
    if isinstance(forms, list) and (result := evaluated(forms, statement, values, job.digits, job.engine)):
        return _without(Answer(result, statement).data(), "steps")
    try:
        answer = Solution.of(statement, [ask], job.digits, job.engine)[0]
    except DeriveError as error:
        return failed_answer(ask, str(error))
    formulas = [part.formula for part in answer.result.parts]
    if answer.value is not None or not formulas:
        return answer.data()
    return {**answer.data(), "formula": ", ".join(map(text_of, formulas)), "latex": ", ".join(map(latex_of, formulas))}


def _without(result: Row, *names: str) -> Row:
    return {name: field for name, field in result.items() if name not in names}
