"""One ask as its handler sees it, and what the handler gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import sympy as sp

from derive.calculus.facts import Facts
from derive.checking.steps import Prose
from derive.notation.plain import Reader, suggestion
from derive.notation.syntax import Node
from derive.posterior.narration import narrate
from derive.posterior.posterior import Belief, Posterior, posterior_of
from derive.posterior.workings import Workings
from derive.statement.data import with_statistics
from derive.statement.statement import Statement

Posteriors = dict[Facts, tuple[Posterior, Workings]]


@dataclass(frozen=True)
class Finding:
    """An answer before it has digits. Its formulas may hold integrals, sums, roots and the facts' named numbers."""

    label: sp.Expr  # what it is written as, such as E[p | data]
    value: sp.Expr | tuple[sp.Expr, ...]  # a formula, or the end points of a set
    quantities: tuple[tuple[sp.Expr, sp.Expr], ...] = ()  # further labels and formulas, which get digits too
    extras: Mapping[str, Prose] = field(default_factory=dict)  # further fields of the JSON object, as text
    is_tabulated: bool = False  # whether the quantities list every value of the formula, so that it need not be shown


@dataclass
class Inquiry:
    """A handler may raise DoesNotExist, which is an answer, and Undecided, upon which it is run once for each case."""

    statement: Statement
    facts: Facts
    arguments: tuple[Node, ...]
    options: Mapping[str, Node]
    posteriors: Posteriors  # shared by the asks of one problem
    workings: Workings = field(default_factory=Workings)

    @property
    def reader(self) -> Reader:
        return with_statistics(self.statement.reader, self.statement.model, self.statement.size)

    def formula(self, position: int) -> sp.Expr:
        return self.reader.formula(self.arguments[position])

    def quantity(self, position: int = 0) -> sp.Expr:
        """A formula in the parameters, or in further draws of the model's variables."""
        return self._about_unknowns(self.arguments[position], self.formula(position))

    def event(self, position: int = 0) -> sp.Basic:
        node = self.arguments[position]
        event = self._about_unknowns(node, self.reader.condition(node))
        # The k of X = k is a whole number where X is one.
        counts = {own.symbol for own in self.statement.model if getattr(own.distribution.support, "integers", False)}
        sides = [set(equation.args) - counts for equation in event.atoms(sp.Eq) if counts & set(equation.args)]
        self.facts = self.facts.assuming(
            integers=(own for side in sides for own in side if own.is_Symbol and own not in self.statement.parameters)
        )
        return event

    def _about_unknowns(self, node: Node, expression: sp.Basic) -> sp.Basic:
        unknowns = [name.name for name in self.statement.parameters] + [
            variable.name for variable in self.statement.model
        ]
        if node.words.isdisjoint(unknowns):
            raise node.error(f"{node.text} involves no parameter ({suggestion(node.text, unknowns)})")
        return expression

    def level(self, node: Node) -> sp.Expr:
        """A probability strictly between 0 and 1."""
        level = self.reader.formula(node)
        inside = sp.And(level > 0, level < 1)
        if self.facts.decide(inside) is False:
            hint = f"; did you mean {level}%?" if level.is_Integer and 1 < level < 100 else ""
            raise node.error(f"a level must be between 0 and 1, not {node.text}{hint}")
        self.facts = self.facts.assuming(inside)
        return level

    def posterior(self) -> Posterior:
        """The steps of Bayes' rule join the workings."""
        if self.facts not in self.posteriors:
            own = Workings(given=bool(self.statement.data) or self.statement.likelihood is not None)
            posterior = posterior_of(self.statement, self.facts)
            narrate(posterior, own)
            self.posteriors[self.facts] = posterior, own
        posterior, own = self.posteriors[self.facts]
        self.facts = posterior.facts
        self.workings.go_on_from(own)
        return posterior

    def belief_about(self, expression: sp.Basic, heading: str) -> tuple[sp.Basic, Belief]:
        """The posterior, joined with any further draws that the expression mentions; and the expression in those."""
        posterior = self.posterior()
        for variable in dict.fromkeys(
            datum.variable for datum in self.statement.data if expression.has(datum.variable.symbol)
        ):
            self.workings.note("Here ", variable.symbol, " stands for further draws, beyond those in the data.")
        self.workings.derivation.section(heading)
        return posterior.predicting(expression)


@dataclass(frozen=True)
class Ask:
    usage: str
    handler: Callable[[Inquiry], Finding]
    arguments: int = 1
    options: tuple[str, ...] = ()
    gives_rule: bool = False  # with no data, the answer is in symbols for the data
