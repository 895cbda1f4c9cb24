"""The steps and notes that gather while a question is answered."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import sympy as sp

from derive.calculus.approximate import approximate
from derive.calculus.facts import Facts
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Derivation, Prose
from derive.numerics import Root


@dataclass
class Workings:
    derivation: Derivation = field(default_factory=Derivation)
    notes: list[Prose] = field(default_factory=list)
    given: bool = True  # whether there are data to condition on
    proved: bool = True  # False once a scan has stood in for a proof, so that the result is only estimated

    def note(self, *sentence: str | sp.Basic) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def under(self, facts: Facts) -> None:
        """Judge the steps that follow under these facts. A named number is pinned by bounds, and so stays a name."""
        pins, whole = [], set(facts.integers)
        for name, value in facts.named:
            middle = value if value.is_Rational else sp.Rational(str(approximate(value, facts.values)))
            slack = sp.S.Half if value.is_Integer else abs(middle) / 10**12
            pins += [middle - slack <= name, name <= middle + slack]
            whole |= {name} if value.is_Integer else set()
        self.derivation.context = replace(
            self.derivation.context, facts=(*facts.conditions, *pins), integers=frozenset(whole)
        )

    def work_out(self, label: sp.Expr, definition: sp.Expr, value: sp.Expr, *reason: str | sp.Basic) -> None:
        """Define `label`, and have the judge check its value."""
        if definition.has(label):
            return
        self.derivation.define(label, definition, *reason)
        if value != definition and (
            not value.has(sp.Integral, sp.Sum) or value.count(sp.Integral) < definition.count(sp.Integral)
        ):
            self.derivation.equate(label, value)

    def solve(self, left: sp.Expr, right: sp.Expr, unknown: sp.Symbol, value: sp.Expr, *reason: str | sp.Basic) -> None:
        """State an equation, and have the judge check a solution in closed form."""
        self.derivation.cite(Claim(left, Relation.EQUAL, right), *reason)
        if not value.has(Root):
            self.derivation.equate(
                left.xreplace({unknown: value}), right, "It is solved by ", sp.Eq(unknown, value, evaluate=False)
            )

    def conditional(self, template: str) -> str:
        """The template of a label, with "| data" before its last bracket if there are data."""
        return template[:-1] + " | data" + template[-1] if self.given else template
