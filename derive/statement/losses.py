"""Losses: the named ones, any formula in the parameter and the action, and tables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from derive.notation.plain import Reader, suggestion, symbol
from derive.notation.syntax import Node
from derive.statement.laws import Variable

ACTION = symbol("delta")

_NAMED: dict[str, Callable[..., sp.Expr]] = {
    "squared": lambda t, d: (d - t) ** 2,
    "absolute": lambda t, d: abs(d - t),
    "zero-one": lambda t, d: sp.Piecewise((0, sp.Eq(d, t)), (1, True)),
    "entropy": lambda t, d: d / t - sp.log(d / t) - 1,
    "linex": lambda t, d, a: sp.exp(a * (d - t)) - a * (d - t) - 1,
    "pinball": lambda t, d, tau: sp.Piecewise((tau * (t - d), d < t), ((1 - tau) * (d - t), True)),
}
_SYNONYMS = {"quadratic": "squared", "0-1": "zero-one", "zero_one": "zero-one"}


@dataclass(frozen=True)
class Loss:
    """`name` is that of a named loss, or "formula", or "table"."""

    name: str = "squared"
    arguments: tuple[sp.Expr, ...] = ()  # a named loss's own, or the formula
    rows: tuple[tuple[sp.Expr, sp.Expr], ...] = ()  # of a table: each action, with its loss as the parameter varies

    def formula(self, target: sp.Expr, action: sp.Expr = ACTION) -> sp.Expr:
        """The loss of `action`. A named loss is for estimating `target`; any other has its parameters written in."""
        if self.name == "formula":
            return self.arguments[0].xreplace({ACTION: action})
        if self.name == "table":
            return self._row(action)
        return _NAMED[self.name](target, action, *self.arguments)

    def _row(self, action: sp.Expr) -> sp.Expr:
        """Actions in a table may be mere names, so they are matched as they are written."""
        if isinstance(action, sp.Piecewise):
            return sp.Piecewise(*((self._row(choice), where) for choice, where in action.args))
        rows = dict(self.rows)
        if action in rows:
            return rows[action]
        return sp.Piecewise(*((loss, sp.Eq(action, row)) for row, loss in self.rows if row.is_number), (sp.nan, True))


def read_loss(node: Node, reader: Reader, parameters: tuple[sp.Symbol, ...], model: tuple[Variable, ...]) -> Loss:
    word = node.head.lower() or node.text.lower().replace(" ", "")
    word = _SYNONYMS.get(word, word)
    if word in _NAMED:
        return _read_named(word, node, reader)
    if node.kind == "table":
        entries = (entry.children for entry in node.children)
        return Loss("table", rows=tuple((reader.formula(a), _read_row(b, reader, parameters)) for a, b in entries))
    if not any(part.text == ACTION.name for part in node.walk()):
        raise node.error(f"expected a formula in the action delta, or a named loss ({suggestion(word, _NAMED)})")
    if ACTION in parameters:
        raise node.error("delta is the action in a loss, so the parameter needs another name")
    formula = reader.formula(node)
    if formula.free_symbols.isdisjoint([*parameters, *(variable.symbol for variable in model)]):
        raise node.error(f"the loss does not depend on the parameter {', '.join(map(str, parameters))}")
    return Loss("formula", (formula,))


def _read_named(name: str, node: Node, reader: Reader) -> Loss:
    items = (item.children[2] if item.kind == "comparison" and "=" in item.text else item for item in node.items)
    arguments = tuple(map(reader.formula, items))
    example = {"linex": "linex(a)", "pinball": "pinball(tau)"}.get(name)
    if len(arguments) != bool(example):
        raise node.error(f"this loss is written {example or name}")
    if name == "linex" and arguments[0].is_zero:
        raise node.error("the a of linex must not be 0")
    if name == "pinball" and (arguments[0] * (1 - arguments[0])).is_nonpositive:
        raise node.error("the tau of pinball must be between 0 and 1")
    return Loss(name, arguments)


def _read_row(node: Node, reader: Reader, parameters: tuple[sp.Symbol, ...]) -> sp.Expr:
    """A formula, or a loss for each value of the parameter; at any other value the loss is undefined."""
    if node.kind != "table":
        return reader.formula(node)
    if len(parameters) != 1:
        raise node.error("a table by the parameter's value needs a problem with one parameter")
    cells = (map(reader.formula, entry.children) for entry in node.children)
    return sp.Piecewise(*((loss, sp.Eq(parameters[0], state)) for state, loss in cells))
