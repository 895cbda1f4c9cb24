"""One document, from its file to a finding for each of its steps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import sympy as sp

from derive.checking.claims import Outcome, Verdict
from derive.core.errors import OutOfTime
from derive.core.limits import SECONDS_PER_STEP
from derive.core.timelimit import within
from derive.documents import cues
from derive.documents.conventions import Conventions
from derive.documents.desk import Desk
from derive.documents.directives import given_formulas
from derive.documents.formulas import find_formulas
from derive.documents.knowledge import Knowledge
from derive.documents.readings import Setting
from derive.documents.report import Finding
from derive.documents.review import review
from derive.documents.sources import load
from derive.documents.statements import Statement, find_statements
from derive.notation.latex.tidying import CITED
from derive.notation.latex.trees import Node

_LONGEST_TEXT = 2_000
_OPENING = re.compile(r"(?:\\[A-Za-z]+\*?\s*\{?|\{)+\s*$")


@dataclass(frozen=True)
class Options:
    assumptions: tuple[sp.Basic, ...] = ()
    seconds: float = SECONDS_PER_STEP


class Document:
    def __init__(self, path: Path, options: Options) -> None:
        self.source, self.options = load(path), options
        formulas = find_formulas(self.source)
        given, problems = given_formulas(self.source)
        self.statements = sorted([*find_statements(formulas), *given], key=lambda statement: statement.start)
        self.links = [
            (statement, link)
            for statement in self.statements
            if not statement.formula.is_given
            for link in range(len(statement.relations))
        ]
        spans = [
            (formula.start, formula.end, formula.problem)
            for formula in formulas
            if formula.problem and not formula.is_skipped
        ]
        spans += [(offset, offset, problem) for offset, problem in (*self.source.problems, *problems)]
        self.problems = [
            (start, self._finding(start, start, end, Verdict(Outcome.UNREADABLE, problem)))
            for start, end, problem in spans
        ]
        self._prose: dict[int, tuple[int, int]] = {}
        for before, formula, after in zip([None, *formulas], formulas, [*formulas[1:], None], strict=False):
            start, _ = self._prose.get(formula.section, (before.end if before else 0, 0))
            self._prose[formula.section] = start, after.start if after else len(self.source.text)
        self._allowed: dict[int, tuple[bool, bool]] = {}

    @cached_property
    def desk(self) -> Desk:
        return Desk(Knowledge.of(self.statements), self._setting_at, self._line_of)

    def release(self) -> None:
        """Free what was worked out for judging it."""
        self.__dict__.pop("desk", None)

    def _setting_at(self, statement: Statement) -> Setting:
        section = statement.formula.section
        if section not in self._allowed:
            prose = self.source.visible[slice(*self._prose[section])]
            self._allowed[section] = bool(cues.INDEPENDENT.search(prose)), bool(cues.ALIKE.search(prose))
        return Setting(Conventions(self.desk.knowledge, statement), *self._allowed[section], self.options.assumptions)

    def _line_of(self, statement: Statement) -> str:
        place = self.source.place(statement.start)
        if place.cell is not None:
            return f"cell {place.cell}"
        return (
            f"line {place.line}" if place.file == self.source.place(0).file else f"{Path(place.file).name}:{place.line}"
        )

    def verdict(self, position: int) -> Verdict:
        desk = self.desk
        try:
            return within(self.options.seconds, lambda: review(desk, *self.links[position]))
        except OutOfTime as error:
            return Verdict(Outcome.UNDECIDED, str(error))
        except RecursionError:
            return Verdict(Outcome.UNDECIDED, "its definitions are nested too deeply")
        except Exception as error:  # SymPy can fail in any way on a strange formula, and the other steps still count
            return Verdict(Outcome.UNDECIDED, f"it could not be evaluated ({type(error).__name__}: {error})")

    def findings(self, verdicts: Sequence[Verdict]) -> list[Finding]:
        """With what could not be read at all, in the order of the text."""
        steps = [(s.relations[k].start, self.finding(n, verdicts[n])) for n, (s, k) in enumerate(self.links)]
        return [finding for _, finding in sorted([*steps, *self.problems], key=lambda pair: pair[0])]

    def finding(self, position: int, verdict: Verdict) -> Finding:
        statement, link = self.links[position]
        (left, right), sign = statement.sides[link : link + 2], statement.relations[link]
        found = self._finding(sign.start, left.start, max(right.end, sign.end), verdict)
        if left.problem or right.problem:
            return found
        return replace(
            found, tree=Node("relation", "", (left.node, Node("op", sign.text.replace(CITED, "=")), right.node))
        )

    def _finding(self, sign: int, start: int, end: int, verdict: Verdict) -> Finding:
        first, last = self.source.place(sign), self.source.place(max(end - 1, sign))
        end_line = last.line if (last.file, last.cell) == (first.file, first.cell) else first.line
        return Finding(
            first.file,
            first.line,
            end_line,
            self._excerpt(start, end),
            verdict.outcome,
            verdict.reason,
            verdict.witness,
            first.cell,
        )

    def _excerpt(self, start: int, end: int) -> str:
        """A step's source on one line, with the commands and braces at its edges that left no token behind."""
        text = self.source.visible
        if opening := _OPENING.search(text, max(start - 30, 0), start):
            start = opening.start() if re.match(r"\\(left|big|Big|math|text|op|bold)", opening[0]) else start
        excerpt = text[start : min(end, start + _LONGEST_TEXT)]
        excerpt += "}" * (len(re.findall(r"(?<!\\)\{", excerpt)) - len(re.findall(r"(?<!\\)\}", excerpt)))
        return " ".join(re.sub(r"\\\\|(?<!\\)&|\\nonumber|\\label\{[^}]*\}", " ", excerpt).split())
