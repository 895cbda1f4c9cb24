"""A derivation: claims in order, each with its reason and the judge's verdict."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import sympy as sp

from derive.checking.claims import Claim, Context, Outcome, Relation, Verdict

Prose = tuple[str | sp.Basic, ...]
"""A sentence in parts: strings are plain text, and SymPy objects are typeset in line."""


def prose(*parts: str | sp.Basic) -> Prose:
    return parts


@dataclass(frozen=True)
class Step:
    """One line of a derivation. The claim that is printed is the claim that is judged."""

    claim: Claim
    reason: Prose
    context: Context
    taken: Verdict | None = None  # set for a definition or a cited result, which the judge is not asked about
    heading: str = ""  # of the section that this step opens

    @cached_property
    def verdict(self) -> Verdict:
        """Judged on first use, so that a caller who wants only the digits does not wait for the proof."""
        from derive.checking.judge import check

        return self.taken or check(self.claim, self.context)


@dataclass
class Derivation:
    """Builds the steps in order; each one sees the facts and definitions given before it."""

    context: Context = field(default_factory=Context)
    steps: list[Step] = field(default_factory=list)
    _heading: str = ""

    def section(self, heading: str) -> None:
        self._heading = heading

    def suppose(self, *facts: sp.Basic) -> None:
        self.context = self.context.assuming(*facts)

    def define(self, name: sp.Expr, meaning: sp.Expr, *reason: str | sp.Basic) -> sp.Expr:
        """Name `meaning` by a symbol, or by an applied function such as q(x). Returns the name."""
        self._add(Claim(name, Relation.EQUAL, meaning), reason, Verdict(Outcome.ASSUMED, "a definition"))
        if name.is_Symbol:
            self.context = self.context.defining(name, meaning)
        else:
            self.context = self.context.defining(name.func, sp.Lambda(name.args, meaning))
        return name

    def show(self, claim: Claim, *reason: str | sp.Basic) -> None:
        """Add a claim for the judge."""
        self._add(claim, reason, None)

    def equate(self, left: sp.Expr, right: sp.Expr, *reason: str | sp.Basic) -> None:
        self.show(Claim(left, Relation.EQUAL, right), *reason)

    def cite(self, claim: Claim, *reason: str | sp.Basic) -> None:
        """Add a claim that rests on the theorem that its reason names, or an equation to be solved."""
        self._add(claim, reason, Verdict(Outcome.ASSUMED, "a cited result"))

    def _add(self, claim: Claim, reason: Prose, taken: Verdict | None) -> None:
        self.steps.append(Step(claim, reason, self.context, taken, self._heading))
        self._heading = ""
