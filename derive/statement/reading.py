"""From a problem's keys to its Statement."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from operator import attrgetter
from typing import Any, TypeVar

import sympy as sp

from derive.checking.claims import Context
from derive.core.domains import Domain, Points
from derive.core.errors import InputError
from derive.core.limits import LARGEST_SAMPLE
from derive.notation.plain import CONSTANTS, Reader, symbol
from derive.notation.syntax import Node, parse
from derive.statement.consistency import require_consistent
from derive.statement.data import read_datum, with_statistics
from derive.statement.laws import Prior, Variable, drawn_name, read_prior, read_variable
from derive.statement.losses import ACTION, Loss, read_loss
from derive.statement.source import Source, as_source
from derive.statement.spaces import intersect, read_space, require_members, subject_of
from derive.statement.statement import Statement

Read = TypeVar("Read")
_COUNTS = {"Binomial": "n", "NegativeBinomial": "r"}


@contextmanager
def under(key: str) -> Iterator[None]:
    """Name the key in the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _each(source: Source, key: str, read: Callable[[Node], Read]) -> tuple[Read, ...]:
    with under(key):
        return tuple(read(parse(text)) for text in source.get(key, ()))


def read_statement(keys: Mapping[str, object]) -> Statement:
    return _read(as_source(keys))


def _read(source: Source) -> Statement:
    if "likelihood" in source and ("model" in source or "data" in source):
        raise InputError("likelihood stands in place of model and data: give one or the other")
    if source.keys().isdisjoint(("model", "likelihood", "prior")):
        raise InputError('the problem needs a model, such as "X ~ Poisson(t)", a likelihood or a prior')
    if "data" in source and "model" not in source:
        raise InputError('data needs a model, such as "X ~ Poisson(t)"')
    drawn = _each(source, "model", drawn_name) + _each(source, "prior", drawn_name)
    if twice := [name for name in drawn if drawn.count(name) > 1]:
        raise InputError(f"{twice[0]} is given more than one law")
    subjects = _each(source, "over", subject_of)
    reader, afterwards = _read_values(source, {*drawn, *subjects, *_sole_unknown(source)})

    model = _each(source, "model", lambda node: _cached_variable(node.source, _used(reader, node)))
    priors = _each(source, "prior", lambda node: read_prior(node, reader))
    (likelihood,) = _each(source, "likelihood", reader.formula) or (None,)
    (size,) = _each(source, "size", lambda node: _read_size(node, reader)) or (sp.S.One,)
    over = _read_over(source, reader)
    parameters = _parameters(model, likelihood, priors, over)
    with_data = with_statistics(reader, model, size)
    (loss,) = _each(source, "loss", lambda node: read_loss(node, reader, parameters, model)) or (Loss(),)
    (actions,) = _each(source, "actions", lambda node: _read_actions(node, reader)) or (None,)
    if loss.rows and actions is None:
        actions = Points.of(*(action for action, _ in loss.rows))
    statement = Statement(
        source=source,
        reader=reader,
        model=model,
        likelihood=likelihood,
        size=size,
        parameters=parameters,
        stated_over=over,
        priors=priors,
        data=_each(source, "data", lambda node: read_datum(node, with_data, model)),
        loss=loss,
        actions=actions,
        context=_read_context(source, reader, size),
        afterwards=afterwards,
    )
    require_consistent(statement)
    return statement


def _sole_unknown(source: Source) -> list[str]:
    """With neither a prior nor `over`, a model's only parameter stays one when `let` gives it a value."""
    if "let" not in source or "prior" in source or "over" in source:
        return []
    counts_apart = _parameters(_each(source, "model", lambda node: read_variable(node, Reader())), None, (), {})
    return [name.name for name in counts_apart] if len(counts_apart) == 1 else []


def with_values(source: Source, values: Mapping[Any, object]) -> Statement:
    added = as_source({"let": values}).get("let", ())
    names = {_assignment(parse(text))[0] for text in added}
    kept = tuple(text for text in source.get("let", ()) if _assignment(parse(text))[0] not in names)
    return _read({**source, "let": kept + added})


def _used(reader: Reader, node: Node) -> tuple[tuple[str, sp.Expr], ...]:
    return tuple((name, value) for name, value in reader.names.items() if name in node.source)


@lru_cache(maxsize=128)
def _cached_variable(text: str, names: tuple[tuple[str, sp.Expr], ...]) -> Variable:
    return read_variable(parse(text), Reader(dict(names)))


def _assignment(node: Node) -> tuple[str, Node]:
    if node.kind != "comparison" or [child.kind for child in node.children[:-1]] != ["NAME", "RELATION"]:
        raise node.error("expected a name, = and a value, as in b = 2")
    if node.children[1].text not in ("=", "=="):
        raise node.error("expected a name, = and a value; an inequality belongs under assume")
    return node.children[0].text, node.children[2]


def _read_values(source: Source, declared: set[str]) -> tuple[Reader, dict[sp.Symbol, sp.Expr]]:
    """The reader that applies `let`, and the values that can only be put into the answers.

    `pi` and `e` are the constants unless the problem gives them another meaning.
    """
    assignments = _each(source, "let", _assignment)
    formulas = dict(assignments)
    assumed = set().union(*_each(source, "assume", attrgetter("words"))) & {"e"}
    names = {name: value for name, value in CONSTANTS.items() if name not in {*declared, *formulas, *assumed}}
    afterwards = {}
    if not formulas:
        return Reader(names), {}
    others = (_each(source, key, attrgetter("words")) for key in source if key != "let")
    used = set().union(*(words for entries in others for words in entries), *(node.words for node in formulas.values()))
    with under("let"):
        for name, node in assignments:
            if formulas[name].text != node.text:
                raise node.error(f"{name} is given two values")
            if name not in used and not source.keys().isdisjoint(("ask", "over")):  # or an ask may yet use it
                raise node.error(f"{name} does not occur in the problem")
        try:
            order = list(TopologicalSorter({name: node.words for name, node in formulas.items()}).static_order())
        except CycleError as error:
            raise InputError(f"{error.args[1][0]} is defined in terms of itself") from None
        for name in filter(formulas.__contains__, order):
            value = Reader(names).formula(formulas[name])
            if value.is_infinite or name in declared:
                afterwards[symbol(name)] = value
            else:
                names[name] = value
    return Reader(names), afterwards


def _read_size(node: Node, reader: Reader) -> sp.Expr:
    size = reader.formula(node)
    if size.is_number and not (size.is_Integer and size > 0):
        raise node.error(f"expected a positive whole number, not {size}")
    if size.is_number and size > LARGEST_SAMPLE:
        raise node.error(f"the sample is too large: the limit is {LARGEST_SAMPLE:,}")
    return size


def _read_over(source: Source, reader: Reader) -> dict[sp.Symbol, Domain]:
    over: dict[sp.Symbol, Domain] = {}

    def restrict(node: Node) -> None:
        parameter = symbol(subject_of(node))
        domain = read_space(node, reader, parameter)
        if parameter in domain.free_symbols or (isinstance(domain, Points) and {sp.oo, -sp.oo} & {*domain.values}):
            raise node.error(f"expected finite values that do not depend on {parameter}")
        domain = intersect(over[parameter], domain) if parameter in over else domain
        over[parameter] = require_members(domain, f"the space of {parameter}")

    _each(source, "over", restrict)
    return over


def _read_actions(node: Node, reader: Reader) -> Domain:
    if ACTION.name in node.words:
        return require_members(read_space(node, reader, ACTION), "the set of actions")
    return reader.domain(node)


def _parameters(
    model: tuple[Variable, ...], likelihood: sp.Expr | None, priors: tuple[Prior, ...], over: Mapping[sp.Symbol, Domain]
) -> tuple[sp.Symbol, ...]:
    if priors or over:
        return tuple(prior.parameter for prior in priors) or tuple(over)
    laws = [variable.distribution for variable in model]
    counts = {law.arguments[_COUNTS[law.family]] for law in laws if law.family in _COUNTS}
    values = [likelihood] if likelihood is not None else [value for law in laws for _, value in law.bindings]
    found = [item for value in values for item in sorted(value.free_symbols, key=str)]
    found += [item for law in laws for item in sorted(law.support.free_symbols, key=str)]
    observables = {variable.symbol for variable in model}
    return tuple(item for item in dict.fromkeys(found) if item not in counts | observables)


def _read_context(source: Source, reader: Reader, size: sp.Expr) -> Context:
    facts: list[sp.Basic] = [size >= 1] if size.free_symbols else []
    integers = {size} if size.is_Symbol else set()

    def assume(node: Node) -> None:
        if node.kind == "integer":
            value = reader.formula(node.children[0])
            holds = value.is_Symbol or bool(value.is_integer)
            integers.update(value.free_symbols)
        else:
            conditions = sp.And.make_args(reader.condition(node))
            holds = sp.false not in conditions
            for fact in conditions:
                whole = isinstance(fact, sp.Eq) and fact.rhs.is_Symbol and fact.lhs == sp.floor(fact.rhs)
                integers.update([fact.rhs] if whole else [])
                facts.extend([] if whole or fact is sp.true else [fact])
        if not holds:
            raise node.error("this is false" + " with the values of let" * ("let" in source))

    _each(source, "assume", assume)
    return Context(tuple(facts), frozenset(integers))
