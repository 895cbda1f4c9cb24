"""A problem as users state it, and the questions that can be put to it."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derive.core.errors import InputError
from derive.core.limits import DEFAULT_DIGITS, checked_digits
from derive.numerics.arithmetic import arithmetics_of
from derive.statement.source import read_problem_file
from derive.statement.statement import Statement

if TYPE_CHECKING:
    from derive.api.answers import Answer, Solution
    from derive.api.minimax import MinimaxSolution


class Problem:
    """The keys are those of a problem file. Each takes text, a number or a SymPy expression, or a list of them.

    `digits` and `engine` are the defaults for this problem's results.
    """

    def __init__(self, *, title: str = "", digits: int = DEFAULT_DIGITS, engine: str = "arb", **keys: Any) -> None:
        self.title, self.digits, self.engine = str(title), digits, engine
        self.settings(digits, engine)
        self.statement = Statement.read(keys)

    @classmethod
    def load(cls, path: str | PathLike[str], **overrides: Any) -> Problem:
        """From a TOML file; keys given here win over the file's."""
        keys = read_problem_file(Path(path))
        try:
            return cls(**{**keys, **overrides})
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def settings(self, digits: int | None, engine: str | None) -> tuple[int, str]:
        """The digits and engine for one call, checked."""
        engine = self.engine if engine is None else engine
        arithmetics_of(str(engine))
        return checked_digits(self.digits if digits is None else digits), engine

    def minimax(
        self, digits: int | None = None, engine: str | None = None, progress: Callable[[str], None] | None = None
    ) -> MinimaxSolution:
        """The least-favorable prior, the minimax risk and the minimax rule. `progress` hears how a long search goes."""
        from derive.api.minimax import MinimaxSolution

        return MinimaxSolution.of(self.statement, *self.settings(digits, engine), self.title, progress)

    def solve(self, digits: int | None = None, engine: str | None = None) -> Solution:
        """The answers to the problem's own asks."""
        from derive.api.answers import Solution

        return Solution.of(self.statement, self.statement.asks, *self.settings(digits, engine), self.title)

    def ask(self, question: str, digits: int | None = None, engine: str | None = None) -> Answer:
        """The answer to one ask, such as "estimate(p)"."""
        from derive.api.answers import Solution

        return Solution.of(self.statement, [question], *self.settings(digits, engine))[0]

    def __repr__(self) -> str:
        entries = self.statement.source.items()
        return f"Problem({', '.join(f'{key}={own[0] if len(own) == 1 else list(own)!r}' for key, own in entries)})"
