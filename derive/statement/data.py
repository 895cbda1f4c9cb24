"""What was observed: values, events and statistics of a sample."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.notation.plain import Reader, suggestion
from derive.notation.statistics import STATISTICS, SampleMean, SampleSum, Statistic
from derive.notation.syntax import Node
from derive.statement.laws import Variable


@dataclass(frozen=True)
class Observed:
    """Independent draws whose values are known."""

    variable: Variable
    values: tuple[sp.Expr, ...]


@dataclass(frozen=True)
class Event:
    """One draw, or one statistic of the sample, of which only `condition` is known."""

    variable: Variable
    condition: sp.Basic

    @property
    def is_of_sample(self) -> bool:
        return self.condition.has(Statistic)


@dataclass(frozen=True)
class Summary:
    """The value of a statistic of the variable's one sample."""

    variable: Variable
    statistic: sp.Expr
    value: sp.Expr


Datum = Observed | Event | Summary


def with_statistics(reader: Reader, model: Sequence[Variable], size: sp.Expr) -> Reader:
    """A reader that also knows sum(X), mean(X), prod(X), max(X), min(X), var(X) and sd(X)."""

    def statistic(make: Callable[[sp.Expr], sp.Expr]) -> Callable[[Node], sp.Expr | None]:
        def read(node: Node) -> sp.Expr | None:
            if len(node.items) != 1:
                return None
            term = extended.formula(node.items[0])
            if not term.has(*(variable.symbol for variable in model)):
                raise node.error(f"{node.head} is of a sample, but {node.items[0].text} holds no variable of the model")
            return make(term)

        return read

    def variance(term: sp.Expr) -> sp.Expr:
        return SampleSum((term - SampleMean(term)) ** 2) / (size - 1)

    makers = {**STATISTICS, "var": variance, "sd": lambda term: sp.sqrt(variance(term))}
    extended = replace(reader, calls={**{word: statistic(make) for word, make in makers.items()}, **reader.calls})
    return extended


def read_datum(node: Node, reader: Reader, model: Sequence[Variable]) -> Datum:
    """`reader` must know the statistics."""
    words = [part.text for part in node.walk() if part.kind == "NAME"]
    variables = [variable for variable in model if variable.name in words]
    if not variables:
        known = suggestion(words[0] if words else "", (variable.name for variable in model))
        raise node.error(f"this names no variable of the model ({known})")
    if len(variables) > 1:
        raise node.error("each entry must be about one variable of the model")
    variable = variables[0]
    if node.kind != "comparison" or len(node.children) != 3 or node.children[1].text not in ("=", "=="):
        return Event(variable, reader.condition(node))
    left, _, right = node.children
    if any(part.text == variable.name for part in right.walk()):
        left, right = right, left
    subject, values = reader.formula(left), reader.formulas(right)
    if any(not value.is_Rational and (value.has(variable.symbol) or value.is_infinite) for value in values):
        raise right.error("expected a finite value")
    if subject == variable.symbol:
        return Observed(variable, values)
    if len(values) != 1:
        raise right.error(f"expected one value for {left.text}")
    if subject.has(Statistic):
        return Summary(variable, subject, values[0])
    return Event(variable, sp.Eq(subject, values[0]))
