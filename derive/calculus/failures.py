"""Outcomes of symbolic work other than a formula."""

import sympy as sp

from derive.core.errors import Unfinished


class DoesNotExist(Exception):
    """There is no such value. That is an answer and no failure; the arguments are the prose of its cause."""

    def __str__(self) -> str:
        return "".join(map(str, self.args))


class Infinite(DoesNotExist):
    """An integral or sum does not converge absolutely."""

    def __init__(self, *cause: str | sp.Basic) -> None:
        super().__init__(*cause or ["An integral or sum is infinite."])


class Unexplored(DoesNotExist):
    """A case that no values were found to satisfy, and that could not be worked out. Most likely it is empty."""

    def __init__(self, cause: str = "No answer was worked out, since no such values were found.") -> None:
        super().__init__(cause)


class NoClosedForm(Unfinished):
    """Going on needs a formula, and none was found."""


class Undecided(Unfinished):
    """The result depends on a condition that the facts leave open; `by_cases` takes it both ways."""

    def __init__(self, condition: sp.Basic) -> None:
        super().__init__(f"the answer depends on whether {condition}; state it under assume")
        self.condition = condition

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.condition,)
