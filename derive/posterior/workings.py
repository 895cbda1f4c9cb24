"""The steps and notes that gather while a question is answered."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from derive.calculus.approximate import approximate
from derive.calculus.facts import Facts
from derive.calculus.tidy import has_long_number, size
from derive.calculus.unevaluated import depth
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Derivation, Prose
from derive.distributions.measure import Cell, first_stage
from derive.notation.labels import Label
from derive.numerics import Root

_LONGEST_SHOWN = 500


def fits(*formulas: sp.Basic) -> bool:
    """Whether a step with these formulas is short enough to be read."""
    return sum(map(size, formulas)) < _LONGEST_SHOWN and not any(map(has_long_number, formulas))


def _lead_in(reason: Prose) -> Prose:
    return (*reason, ":") if reason else reason


@dataclass
class Workings:
    """A step that would be too long to read is left out."""

    derivation: Derivation = field(default_factory=Derivation)
    notes: list[Prose] = field(default_factory=list)
    given: bool = True  # whether there are data to condition on
    proved: bool = True  # False once a scan has stood in for a proof, so that the result is only estimated
    abbreviations: dict[sp.Expr, sp.Expr] = field(default_factory=dict)  # long kernels, in names that were defined

    def note(self, *sentence: str | sp.Basic) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def label(self, template: str, *parts: sp.Basic) -> sp.Expr:
        """With "| data" before its last bracket, if there are data."""
        return Label(template[:-1] + " | data" + template[-1] if self.given else template, *parts)

    def knows(self, *labels: sp.Expr) -> bool:
        return all(label in self.derivation.context.definitions for label in labels)

    def absorb(self, cases: Sequence[Workings]) -> None:
        """Take in the workings of a part that was done by cases. Its steps are kept only if it took one."""
        self.proved &= all(own.proved for own in cases)
        self.derivation.steps += cases[0].derivation.steps if len(cases) == 1 else []

    def go_on_from(self, earlier: Workings) -> None:
        """With its steps, its notes and its names."""
        self.absorb([earlier])
        self.notes += earlier.notes
        self.given, self.abbreviations = earlier.given, earlier.abbreviations
        self.derivation.context = earlier.derivation.context

    def under(self, facts: Facts) -> None:
        """Judge the steps that follow under these facts. A named number is pinned by bounds, and so stays a name."""
        pins, whole = [], set(facts.integers)
        for name, value in facts.named:
            if not self.knows(name):
                middle = value if value.is_Rational else sp.Rational(str(approximate(value, facts.values)))
                slack = sp.S.Half if value.is_Integer else abs(middle) / 10**12
                pins += [middle - slack <= name, name <= middle + slack]
                whole |= {name} if value.is_Integer else set()
        context = self.derivation.context
        self.derivation.context = replace(context, facts=(*facts.conditions, *pins), integers=frozenset(whole))

    def cite(self, left: sp.Expr, right: sp.Expr, *reason: str | sp.Basic, relation: Relation = Relation.EQUAL) -> None:
        if fits(left, right):
            self.derivation.cite(Claim(left, relation, right), *_lead_in(reason))

    def show(self, claim: Claim, *reason: str | sp.Basic) -> None:
        if fits(claim.left, claim.right):
            self.derivation.show(claim, *_lead_in(reason))

    def define(self, label: sp.Expr, meaning: sp.Expr, *reason: str | sp.Basic) -> None:
        if fits(meaning):
            self.derivation.define(label, meaning, *_lead_in(reason))

    def work_out(self, label: sp.Expr, definition: sp.Expr, value: sp.Expr, *reason: str | sp.Basic) -> None:
        """Define `label`, and have the judge check its value where that is any simpler."""
        if fits(definition):
            self.define(label, definition, *reason)
            if value != definition and (depth(value) == 0 or value.count(sp.Integral) < definition.count(sp.Integral)):
                self.show(Claim(label, Relation.EQUAL, value))

    def solve(self, left: sp.Expr, right: sp.Expr, unknown: sp.Symbol, value: sp.Expr, *reason: str | sp.Basic) -> None:
        """State an equation, and have the judge check a solution in closed form."""
        self.cite(left, right, *reason)
        if not value.has(Root) and fits(left, value):
            before = self.derivation.context
            self.define(unknown, value, "Its solution is")
            self.show(Claim(left, Relation.EQUAL, right), "As a check, with that value")
            self.derivation.context = before

    def integral(self, cells: Sequence[Cell], weight: sp.Expr, facts: Facts) -> sp.Expr:
        """The weight's integral, for a step. Inner integrals with a closed form become steps of their own first."""
        parts = []
        for cell in cells:
            cell = replace(cell, density=cell.here(weight) * cell.density)
            while len(cell.ranges) > 1 and fits(cell.density):
                stage = first_stage(cell.density, cell.ranges, facts, last=weight.free_symbols)
                if depth(stage.partial):
                    break
                rest = Cell(stage.partial, cell.at, stage.outer)
                self.under(rest.inside(facts))
                claim = Claim(Cell(cell.density, ranges=(stage.inner,)).definition(), Relation.EQUAL, stage.partial)
                self.show(claim, "First over ", stage.inner[0])
                cell = rest
            parts.append(replace(cell, density=cell.density.xreplace(self.abbreviations)).definition())
        self.under(facts)
        return sp.Add(*parts)
