"""The JSON object of one cell of a table, and the symbolic work that is done once for all of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from derive.api.minimax import MinimaxSolution
from derive.api.problem import Problem
from derive.core.errors import DeriveError, InputError
from derive.minimax.game import game_of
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
    """Its formulas would cost more than its digits."""

    steps: Any = ()
    estimator: Any = None


def prepare(job: Job, first: Point) -> None:
    """Derive what the cells share, before the workers fork; and refuse at once what every cell would refuse."""
    statement = job.statement
    for ask in statement.asks:
        _refuse_if_alike(_forms(job, ask), job, first, lambda there, ask=ask: _closed_forms(there, ask))  # type: ignore[misc]
    if statement.asks:
        return
    if own := [name for name in job.names if symbol(name) in statement.parameters]:
        raise InputError(f"vary: {own[0]} is the parameter; vary a constant, such as an end of its space")
    if unset := [name for name in constants_of(statement) if name not in job.names]:
        raise InputError(f"{unset[0]} has no value: vary it, or give it one under let")
    _refuse_if_alike(_general_minimax(job), job, first, game_of)


def _refuse_if_alike(general: object, job: Job, first: Point, attempt: Callable[[Statement], object]) -> None:
    """A refusal that is the same with values as without them does not depend on the cell."""
    try:
        if isinstance(general, InputError):
            attempt(job.statement_at(first))
    except DeriveError as particular:
        if str(particular) == str(general):
            raise


@lru_cache(maxsize=8)
def _general_minimax(job: Job) -> MinimaxSolution | DeriveError:
    try:
        return MinimaxSolution.of(job.statement, job.digits, job.engine)
    except DeriveError as error:
        return error


def _closed_forms(statement: Statement, ask: str) -> list[ClosedForm]:
    from derive.tables.closed_forms import closed_forms

    return closed_forms(statement, ask)


@lru_cache(maxsize=64)
def _forms(job: Job, ask: str) -> list[ClosedForm] | DeriveError:
    try:
        return _closed_forms(job.statement, ask)
    except DeriveError as error:
        return error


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
    general, solution = _general_minimax(job), MinimaxSolution.of(statement, job.digits, job.engine)
    optimum = solution.optimum
    is_special = optimum is None or optimum.is_certain or optimum.bracket or optimum.rule is not None
    numbers = _without(_Numbers(**vars(solution)).data(), "steps", "estimator")
    return (
        {**numbers, "steps": steps_data(solution.steps)} if is_special or isinstance(general, DeriveError) else numbers
    )


def _answer(job: Job, point: Point, statement: Statement, ask: str) -> Row:
    from derive.api.answers import Answer, Solution
    from derive.tables.closed_forms import evaluated

    forms, values = _forms(job, ask), {symbol(name): exact_number(text) for name, text in job.at(point).items()}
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
