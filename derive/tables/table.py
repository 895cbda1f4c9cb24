"""A finished table, in each of its formats."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from derive.checking.steps import Prose
from derive.core.errors import InputError
from derive.core.values import Status, Value
from derive.notation.syntax import to_ascii
from derive.rendering.latex import to_latex
from derive.rendering.report import Block, Paragraph, Report
from derive.statement.describing import described
from derive.tables.job import Job, library_versions
from derive.tables.rows import (
    FAILED,
    RISK,
    Row,
    Survey,
    belongs_to,
    column_named,
    entries_of,
    notes_of,
    place_of,
    results_of,
    status_of,
)
from derive.tables.tabular import Tabular
from derive.tables.typesetting import DAGGER, Line, Panel, flat, pivoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NOTES = 12


@dataclass(frozen=True)
class View:
    """Which columns are shown (all, if none is named), and which symbol's values stand side by side."""

    columns: tuple[str, ...] = ()
    pivot: str | None = None

    @staticmethod
    def of(job: Job, columns: str | Sequence[str], pivot: object) -> View:
        asks, chosen = job.statement.asks, []
        for heading in [columns] if isinstance(columns, str) else columns:
            if column := column_named(asks, heading):
                chosen.append(column)
            elif to_ascii(heading) not in job.names:
                known = ", ".join(asks) or f"{RISK}, atom_1, weight_1, atom_2, weight_2 and so on"
                raise InputError(f"column: the table has no column {heading} (it has {known})")
        across = None if pivot is None else to_ascii(str(pivot))
        if across is not None and across not in job.names:
            raise InputError(f"pivot: {across} is not varied (varied: {', '.join(job.names)})")
        return View(tuple(dict.fromkeys(chosen)), across)


@dataclass(frozen=True, repr=False)
class Table(Tabular):
    """Each row is its cell's JSON object, less any steps that the whole table shares."""

    job: Job
    rows: Iterable[Row]
    shared_steps: Callable[[str | None], list[Row]]  # of an ask, or of the minimax solution; derived on first use
    title: str = ""
    view: View = View()

    @cached_property
    def survey(self) -> Survey:
        return Survey.of(self.rows)

    @property
    def failures(self) -> int:
        """How many cells failed or ran out of time."""
        return self.survey.failures

    @property
    def has_brackets(self) -> bool:
        """Whether a minimax risk could only be bracketed."""
        return Status.BRACKETED in self.survey.statuses

    @cached_property
    def columns(self) -> list[str]:
        """Naming an ask whose answer is a set chooses all its end points."""
        known = list(self.survey.columns)
        chosen = {own: [name for name in known if belongs_to(name, own)] for own in self.view.columns}
        if (lacking := [own for own, names in chosen.items() if not names]) and not self.failures:
            raise InputError(f"column: the table has no column {lacking[0]} (it has {', '.join(known)})")
        return list(dict.fromkeys(name for names in chosen.values() for name in names)) or known

    def select(self, columns: str | Sequence[str] = (), pivot: object = None) -> Table:
        """The same cells, shown another way."""
        return replace(self, view=View.of(self.job, columns, pivot))

    def __getitem__(self, column: str) -> list[Value | str | None]:
        """A column in grid order: digits, or text for a varied value or a formula, or None where there is nothing."""
        if column in self.job.names:
            return [row["at"][column] for row in self.rows]
        name = column_named(self.job.statement.asks, column)
        if name is None or name not in self.survey.columns:
            raise KeyError(f"{column} is none of {', '.join((*self.job.names, *self.survey.columns))}")
        entries = (entries_of(row, [name])[name] for row in self.rows)
        return [Value(own.text, Status(own.status)) if own.is_number else own.text or None for own in entries]

    def __len__(self) -> int:
        return self.survey.count

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def lines(self) -> Iterator[Line]:
        return ((tuple(row["at"].values()), entries_of(row, self.columns)) for row in self.rows)

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """Each column against the symbol with the most values, with a curve for each value of the others."""
        from derive.plots.drawing import draw
        from derive.tables.curves import table_charts

        columns = self.columns if self.view.columns or self.job.statement.asks else [RISK]
        return draw(table_charts(self.job.names, columns, list(self.lines()), self.view.pivot), path)

    def head(self) -> dict[str, Any]:
        return {**({"title": self.title} if self.title else {}), **self.job.data(), "versions": library_versions()}

    def objects(self) -> Iterator[Row]:
        def whole(result: Row) -> Row:
            return result if "steps" in result else {**result, "steps": self.shared_steps(result.get("ask"))}

        return ({**row, "answers": [*map(whole, row["answers"])]} if "answers" in row else whole(row) for row in self)

    def records(self) -> Iterator[Sequence[str]]:
        asks = self.job.statement.asks
        each = asks if len(asks) > 1 else ()
        yield (*self.job.names, *self.columns, *(f"{ask} status" for ask in each), "status", "notes")
        for row in self.rows:
            values = (entry.text for entry in entries_of(row, self.columns).values())
            statuses = [result["status"] for result in results_of(row)]
            yield (*row["at"].values(), *values, *statuses[: len(each)], status_of(row), " ".join(notes_of(row)))

    def report(self, steps: bool) -> Report:
        return self._report(self._panels())

    def latex(self, fragment: bool = False) -> str:
        return to_latex(self._report(part for panel in self._panels() for part in panel.fitted()), fragment=fragment)

    def _panels(self) -> list[Panel]:
        if self.view.pivot:
            return pivoted(self.job.names, self.columns, self.lines(), self.view.pivot)
        return flat(self.job.names, self.columns, self.lines())

    def _report(self, panels: Iterable[Panel]) -> Report:
        blocks: list[Block] = [Paragraph(described(self.job.statement)), Paragraph(self._guarantee())]
        blocks += (block for panel in panels for block in panel.blocks())
        return Report(self.title, [*blocks, *(Paragraph((note,)) for note in self._notes())])

    def _guarantee(self) -> Prose:
        statement, statuses = self.job.statement, self.survey.statuses
        sentences = []
        if not statement.asks:
            loss = " under squared error" * ("loss" not in statement.source)
            sentences.append(f"The atoms and weights are those of the least-favorable prior{loss}.")
        sentences.append(f"Numbers are rounded to {self.job.digits} significant digits.")
        if Status.ESTIMATED in statuses:
            sentences.append(f"A dagger ({DAGGER}) marks one that is estimated: two precisions agree, with no proof.")
        if self.has_brackets:
            sentences.append("Where the minimax risk could only be bracketed, the bracket is as its note says.")
        if proved := " or ".join(own for own in (Status.EXACT, Status.CERTIFIED) if own in statuses):
            sentences.append(
                f"{'The others are' if self.has_brackets or Status.ESTIMATED in statuses else 'All are'} {proved}."
            )
        return (" ".join(sentences),)

    def _notes(self) -> Iterator[str]:
        """Each note once, with where it applies; the causes of failures first."""
        places: dict[str, tuple[str, int]] = {}
        for row in sorted(self.rows, key=lambda row: status_of(row) != FAILED):
            for note in notes_of(row):
                first, count = places.get(note, (place_of(row["at"]), 0))
                places[note] = first, count + 1
        for note, (first, count) in list(places.items())[:_MOST_NOTES]:
            others = f" and {count - 1} more" * (count > 1)
            yield note if count == len(self) else f"At {first}{others}: {note}"
        if len(places) > _MOST_NOTES:
            yield f"The CSV and JSON formats hold {len(places) - _MOST_NOTES} more notes."
