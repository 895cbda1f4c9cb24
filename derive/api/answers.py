"""The answers to a problem's asks, as users see them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import sympy as sp

from derive.asks.answering import Result, answer_all, shared_length
from derive.asks.outcomes import Outcome
from derive.calculus.tidy import has_long_number, size
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Step
from derive.core.errors import InputError
from derive.core.values import Status, Value
from derive.notation.labels import Label
from derive.rendering.plain import prose_text
from derive.rendering.presenting import Presentable, steps_data
from derive.rendering.printers import text_of
from derive.rendering.report import Block, Formula, Heading, Paragraph, Quantity, Report, Steps
from derive.statement.describing import described
from derive.statement.statement import Statement

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_IN_LINE = 25
_LONGEST_IN_JSON = 1000
_LONGEST_DEFINITION = 160


@dataclass(frozen=True, repr=False)
class Answer(Presentable):
    result: Result
    statement: Statement

    @property
    def ask(self) -> str:
        return self.result.ask

    @property
    def exact(self) -> sp.Basic | None:
        """A closed form, or a formula in the free symbols; for a set, the Tuple of its end points."""
        forms = [part.exact for part in self.result.parts]
        return None if not forms or None in forms else sp.Tuple(*forms) if self.result.is_set else forms[0]

    @property
    def value(self) -> Value | list[Value] | None:
        """The digits; for a set, those of its end points. None with free symbols, or where no value exists."""
        values = [part.value for part in self.result.parts if part.value]
        return (
            None if not values or len(values) < len(self.result.parts) else values if self.result.is_set else values[0]
        )

    @property
    def status(self) -> Status:
        return self.result.status

    @property
    def notes(self) -> list[str]:
        return [prose_text(note) for note in self.result.notes]

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.result.steps

    @property
    def quantities(self) -> dict[str, Value | sp.Expr]:
        """What else was worked out on the way, such as a posterior's masses: digits, or else a formula."""
        return {str(label): own.value or own.exact for label, own in self.result.quantities}

    @property
    def as_prior(self) -> list[str]:
        """A posterior as the entries of `prior` for the next problem."""
        if "prior" not in self.result.extras:
            raise InputError(f"the answer to {self.ask} is not a posterior with a closed form, so it cannot be a prior")
        return prose_text(self.result.extras["prior"]).split("; ")

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """Its curve, if it is a formula in one symbol; otherwise prior against posterior."""
        return Solution(self.statement, (self,)).plot(path)

    def __float__(self) -> float:
        if not isinstance(self.value, Value):
            raise TypeError(f"the answer to {self.ask} is not one number")
        return float(self.value)

    def __repr__(self) -> str:
        return self.text().rstrip()

    def data(self) -> dict[str, Any]:
        value = self.value
        fields: dict[str, Any] = {
            "ask": self.ask,
            "exact": None if self.exact is None else str(self.exact),
            "value": [str(end) for end in value] if isinstance(value, list) else value and str(value),
            "status": self.status.value,
            "notes": self.notes,
            **{name: prose_text(words) for name, words in self.result.extras.items()},
        }
        if self.exact is None and self.result.parts:
            formulas = [part.formula for part in self.result.parts]
            if not any(map(has_long_number, formulas)) and sum(map(size, formulas)) < _LONGEST_IN_JSON:
                fields["definition"] = ", ".join(map(text_of, formulas))
        if self.result.quantities:
            fields["quantities"] = [
                {"name": str(label), "exact": own.exact and str(own.exact), "value": own.value and str(own.value)}
                for label, own in self.result.quantities
            ]
        return {**fields, "steps": steps_data(self.steps)}

    def report(self, steps: bool) -> Report:
        return Report("", [*[Steps(self.steps)] * steps, *self.blocks()])

    def blocks(self) -> Iterator[Block]:
        """The result and its notes, without the steps."""
        result = self.result
        if result.label is None:
            yield Paragraph(("Undefined.",))
        elif result.is_set:
            for index, end in enumerate(result.parts):
                number = f" {index // 2 + 1}" * (len(result.parts) > 2)
                yield from _shown(Label(f"{'upper' if index % 2 else 'lower'} end{number}"), end)
        elif not result.is_tabulated:
            yield from _shown(result.label, result.parts[0])
        for label, outcome in result.quantities:
            yield from _shown(label, outcome)
        yield from map(Paragraph, result.notes)


def _shown(label: sp.Expr, outcome: Outcome) -> Iterator[Block]:
    """A short closed form shares a line with its digits. A long formula with no closed form is left to the steps."""
    formula, value = outcome.formula, outcome.value
    is_news = not (formula.is_Integer or formula.is_infinite or formula == label or has_long_number(formula))
    if value is None:
        yield Formula(Claim(label, Relation.EQUAL, formula))
    elif is_news and outcome.exact is not None and size(formula) + len(str(label)) / 2 < _LONGEST_IN_LINE:
        yield Quantity((), value, Label("{} = {}", label, formula))
    else:
        if is_news and (outcome.exact is not None or size(formula) < _LONGEST_DEFINITION):
            yield Formula(Claim(label, Relation.EQUAL, formula))
        yield Quantity((), value, label)


@dataclass(frozen=True, repr=False)
class Solution(Presentable, Sequence[Answer]):
    """The answers to a problem's asks, in their order."""

    statement: Statement
    answers: tuple[Answer, ...]
    title: str = ""

    @staticmethod
    def of(statement: Statement, asks: Sequence[str], digits: int, engine: str, title: str = "") -> Solution:
        if not asks:
            raise InputError('there is nothing to solve: give an ask, such as "posterior"')
        results = answer_all(statement, asks, digits, engine)
        return Solution(statement, tuple(Answer(result, statement) for result in results), title)

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """The plots of the answers, side by side."""
        from derive.plots.answers import answer_charts
        from derive.plots.drawing import draw

        return draw(answer_charts(self.statement, [answer.result for answer in self.answers]), path)

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, index: Any) -> Any:
        return self.answers[index]

    def __repr__(self) -> str:
        return self.text().rstrip()

    def data(self) -> dict[str, Any]:
        return {**({"title": self.title} if self.title else {}), "answers": [answer.data() for answer in self.answers]}

    def report(self, steps: bool) -> Report:
        blocks: list[Block] = [Paragraph(described(self.statement))] if steps else []
        for index, answer in enumerate(self.answers):
            # The asks mostly begin with the same steps, of Bayes' rule, which are shown once.
            known = max((shared_length(answer.steps, earlier.steps) for earlier in self.answers[:index]), default=0)
            new = answer.steps[known:] if steps else ()
            blocks.append(Heading(answer.ask))
            blocks += (Steps(new), Paragraph(("Answer:",))) if new else ()
            blocks += answer.blocks()
        return Report(self.title, blocks)
