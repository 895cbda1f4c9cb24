"""What the cells of one table have in common. It is all text, so that it can be stored, compared and sent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import sympy as sp

from derive.core.errors import InputError
from derive.notation.plain import symbol
from derive.notation.syntax import Node, parse
from derive.statement.data import Event, Observed
from derive.statement.losses import ACTION
from derive.statement.statement import Statement
from derive.tables.grid import Point

_LIBRARIES = ("derive-bayes", "sympy", "mpmath", "python-flint", "gmpy2")


@dataclass(frozen=True)
class Job:
    source: tuple[tuple[str, tuple[str, ...]], ...]  # the problem's keys, less any `let` of a varied symbol
    names: tuple[str, ...]
    digits: int
    engine: str

    @staticmethod
    def of(statement: Statement, names: Sequence[str], digits: int, engine: str) -> Job:
        lets = tuple(text for text in statement.source.get("let", ()) if _assigned(text) not in names)
        source = {**statement.source, "let": lets, "ask": tuple(dict.fromkeys(statement.asks))}
        job = Job(tuple(sorted(item for item in source.items() if item[1])), tuple(names), digits, engine)
        known = symbols_of(job.statement)
        if lacking := [name for name in names if name not in known]:
            listed = ", ".join(sorted({*known, *symbols_of(statement)})) or "none"
            raise InputError(f"vary: the problem has no symbol {lacking[0]} (its symbols: {listed})")
        return job

    @property
    def statement(self) -> Statement:
        """With the varied symbols free."""
        return _read(self.source)

    def at(self, point: Point) -> dict[str, str]:
        return dict(zip(self.names, point, strict=True))

    def statement_at(self, point: Point) -> Statement:
        return self.statement.substitute(self.at(point))

    def data(self) -> dict[str, Any]:
        problem = {key: list(entries) for key, entries in self.source}
        return {"problem": problem, "varied": list(self.names), "digits": self.digits, "engine": self.engine}


@lru_cache(maxsize=8)
def _read(source: tuple[tuple[str, tuple[str, ...]], ...]) -> Statement:
    return Statement.read(dict(source))


def _assigned(let: str) -> str:
    return parse(let).children[0].text


def symbols_of(statement: Statement) -> set[str]:
    """The names that can be given a value: not those of functions, arguments, observables or actions."""
    found = set().union(*(part.free_symbols for part in _parts(statement)))
    found |= {symbol(word) for ask in statement.asks for word in _words(ask) if word not in statement.reader.names}
    found -= {ACTION, *(variable.symbol for variable in statement.model)}
    return {item.name for item in found} | set(map(_assigned, statement.source.get("let", ())))


def constants_of(statement: Statement) -> list[str]:
    """The symbols that are neither parameters nor given a value."""
    given = {*map(str, statement.parameters), *map(_assigned, statement.source.get("let", ()))}
    return sorted(symbols_of(statement) - given)


def _parts(statement: Statement) -> Iterator[Any]:
    yield from (variable.distribution for variable in statement.model)
    yield from (*statement.priors, *statement.parameters, *statement.stated_over.values(), statement.size)
    yield from (*statement.loss.arguments, *(loss for _, loss in statement.loss.rows))
    yield from (part for part in (statement.likelihood, statement.actions) if part is not None)
    for datum in statement.data:
        if isinstance(datum, Observed):
            yield from datum.values
        else:
            yield datum.condition if isinstance(datum, Event) else sp.Tuple(datum.statistic, datum.value)


def _words(ask: str) -> Iterator[str]:
    from derive.asks.answering import read_question  # a table of minimax solutions starts sooner without the asks

    question = read_question(ask)
    options = [node for name, node in question.options.items() if name != "method"]
    return (word for node in (*question.arguments, *options) for word in _operands(node))


def _operands(node: Node) -> Iterator[str]:
    if node.kind == "NAME":
        yield node.text
    for child in node.children[node.kind == "call" :]:
        yield from _operands(child)


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}
