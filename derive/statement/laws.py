"""Reading `NAME ~ LAW`, for models and for priors."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.limits import limit_at
from derive.calculus.tidy import tidy
from derive.calculus.zeros import closed_zeros
from derive.core.domains import Domain, Interval, Points
from derive.core.errors import Unfinished
from derive.distributions.distribution import Distribution, Requirement
from derive.distributions.families import FAMILIES, UNIT, Family
from derive.notation.plain import Reader, fresh_symbol, suggestion, symbol
from derive.notation.syntax import FUNCTION_NAMES, Node
from derive.statement.spaces import domain_where, hull, integers_in, is_empty

Mixture = tuple[tuple[sp.Expr, Distribution], ...]
"""Weights and the laws that they multiply."""

_TYPED = ("density", "mass")


@dataclass(frozen=True)
class Variable:
    """An observable, such as X, and the law of one draw of it."""

    symbol: sp.Symbol
    distribution: Distribution

    @property
    def name(self) -> str:
        return self.symbol.name


@dataclass(frozen=True)
class Prior:
    """A mixture, mostly of one law. Its typed parts need not be normalised. With no parts, it is Jeffreys' prior."""

    parameter: sp.Symbol
    parts: Mixture

    @property
    def is_jeffreys(self) -> bool:
        return not self.parts

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set().union(*(weight.free_symbols | law.free_symbols for weight, law in self.parts))


def drawn_name(node: Node) -> str:
    """The name on the left of ~, alone or in a formula such as 1/s^2."""
    names = node.children[0].words - FUNCTION_NAMES if node.kind == "drawn" else set()
    if node.kind == "drawn" and node.children[0].kind == "NAME":
        return node.children[0].text
    if len(names) != 1:
        raise node.error("expected a name, ~ and a law, as in X ~ Poisson(t)")
    return names.pop()


def read_prior(node: Node, reader: Reader) -> Prior:
    (subject, law), parameter = node.children, symbol(drawn_name(node))
    if law.head.lower() == "jeffreys":
        return Prior(parameter, ())
    if subject.kind == "NAME":
        parts = _read_mixture(law, reader, parameter)
    else:
        value = fresh_symbol("yzw", map(symbol, node.words))
        if law.kind != "call" or law.head in _TYPED:
            raise law.error(f"a prior on {subject.text} must be a named family; type any other density in {parameter}")
        ((_, family),) = _read_mixture(law, reader, value)
        parts = ((sp.S.One, _pulled_back(family, reader.formula(subject), parameter, subject)),)
    if any(parameter in weight.free_symbols | part.free_symbols for weight, part in parts):
        raise law.error(f"the law of {parameter} cannot depend on {parameter} itself")
    return Prior(parameter, parts)


def _pulled_back(law: Distribution, function: sp.Expr, theta: sp.Symbol, node: Node) -> Distribution:
    """The law of θ when `function` of it has `law`. Where θ could have either sign, as in θ², it is positive."""
    assert isinstance(law.support, Interval)
    y, positive = law.variable, [item for requirement in law.requirements for item in requirement.conditions]
    facts = Facts().assuming(*positive)
    try:
        inverse = max(
            closed_zeros(function - y, theta, Interval(), facts.inside(y, law.support)),
            key=lambda root: (root.has(y), not root.could_extract_minus_sign()),
        )
        ends = [
            limit_at(inverse, y, end, side, facts) for end, side in ((law.support.lower, 1), (law.support.upper, -1))
        ]
        direction = facts.inside(y, law.support).sign(inverse.diff(y))
    except (ValueError, Unfinished):
        direction = 0
    if not direction or law.discrete:
        raise node.error(f"{node.text} must be a one-to-one function of {theta} on the support of a continuous law")
    lower, upper = ends[::direction]
    support = Interval(lower, upper, lower_open=True, upper_open=True)
    density = tidy(law.density_at(function) * direction * function.diff(theta), facts.inside(theta, support))
    return replace(Distribution.typed(theta, density, support), requirements=law.requirements)


def read_variable(node: Node, reader: Reader) -> Variable:
    name, law = drawn_name(node), node.children[1]
    if node.children[0].kind != "NAME":
        raise node.error("expected a name, ~ and a law, as in X ~ Poisson(t)")
    words = law.words
    typed = [part for part in law.walk() if part.head in _TYPED and part.kind == "call"]
    if typed:
        own = {part.text for call in typed for part in call.walk()}
        value = next((symbol(word) for word in (name.lower(), name) if word in own), None)
        if value is None:
            raise typed[0].error(f"the law of {name} must be written in {name.lower()}, its value")
        reader = replace(reader, names={**reader.names, value.name: value})
    else:
        value = fresh_symbol([name.lower(), "x", "y", "z"], map(symbol, words))
    parts = _read_mixture(law, reader, value)
    distribution = parts[0][1] if len(parts) == 1 and parts[0][0] == 1 else _merge(parts, law)
    if (
        distribution.support == Points((0, 1))
        and distribution.density_at(sp.S.Zero) + distribution.density_at(sp.S.One) == 1
    ):
        distribution = FAMILIES["Bernoulli"](value, p=distribution.density_at(sp.S.One))
    if symbol(name) in distribution.free_symbols:
        raise law.error(f"the law of {name} cannot depend on {name} itself")
    return Variable(symbol(name), distribution)


def _merge(parts: Mixture, node: Node) -> Distribution:
    """A model's mixture, as one density or mass."""
    if len({law.discrete for _, law in parts}) > 1:
        raise node.error("a model cannot mix point masses with a density")
    value, support = parts[0][1].variable, hull(law.support for _, law in parts)
    if parts[0][1].discrete and not support.discrete:
        raise node.error("a model cannot mix counts with point masses that are not integers")

    def everywhere(law: Distribution) -> sp.Expr:
        if law.support == support or isinstance(law.support, Points):
            return law.density
        return sp.Piecewise((law.density, sp.And(*law.support.bounds(value))), (0, True))

    weights = (Requirement(weight, UNIT, "a mixture's weight must be between 0 and 1") for weight, _ in parts)
    requirements = (*weights, *(requirement for _, law in parts for requirement in law.requirements))
    merged = Distribution.typed(value, sp.Add(*(weight * everywhere(law) for weight, law in parts)), support)
    return replace(merged, requirements=requirements)


def _read_mixture(node: Node, reader: Reader, variable: sp.Symbol) -> Mixture:
    if node.kind == "sum":
        if minus := next((sign for sign in node.children[1::2] if sign.text == "-"), None):
            raise minus.error("a mixture cannot have a negative weight")
        return tuple(part for term in node.children[::2] for part in _read_mixture(term, reader, variable))
    if node.kind == "bracket" and len(node.items) == 1:
        return _read_mixture(node.items[0], reader, variable)
    if node.kind == "product" and node.children[-1].kind in ("call", "table", "set"):
        *factors, law = node.children
        weight = reader.formula(replace(node, children=tuple(factors)))
        if weight.is_negative:
            raise node.error("a mixture cannot have a negative weight")
        return ((weight, _read_law(law, reader, variable)),)
    return ((sp.S.One, _read_law(node, reader, variable)),)


def _read_law(node: Node, reader: Reader, variable: sp.Symbol) -> Distribution:
    if node.kind == "table":
        return _read_table(node, reader, variable)
    if node.kind == "set" and node.items:
        points = set(map(reader.formula, node.items))
        return Distribution.table(variable, dict.fromkeys(sorted(points, key=str), sp.Rational(1, len(points))))
    if node.head in _TYPED:
        return _read_typed(node, reader, variable)
    first = next(part for part in node.walk() if not part.children)
    if first.kind != "NAME":
        raise node.error("expected a family, density(...), mass(...) or a table such as {0: 1/2, 1: 1/2}")
    family = next((item for name, item in FAMILIES.items() if name.lower() == first.text.lower()), None)
    if family is None:
        raise node.error(f"unknown family {first.text} ({suggestion(first.text, [*FAMILIES, *_TYPED, 'jeffreys'])})")
    if node.kind != "call":
        raise node.error(f"expected {_signature(family)}, with any weight in front of it")
    return family(variable, **_read_arguments(node, reader, family))


def _read_table(node: Node, reader: Reader, variable: sp.Symbol) -> Distribution:
    masses: dict[sp.Expr, sp.Expr] = {}
    for entry in node.children:
        point, mass = map(reader.formula, entry.children)
        if point in masses:
            raise entry.error(f"the value {point} is listed twice")
        if mass.is_negative or not (point.is_finite is not False and mass.is_finite is not False):
            raise entry.error(f"the mass at {point} is negative" if mass.is_negative else "this entry is not finite")
        masses[point] = mass
    return Distribution.table(variable, masses)


def _read_typed(node: Node, reader: Reader, variable: sp.Symbol) -> Distribution:
    if len(node.items) < 2:
        raise node.error(
            f"{node.head} needs a formula and its support, as in {node.head}(1/{variable}^2, {variable} >= 1)"
        )
    density = reader.formula(node.items[0])
    condition = sp.And(*map(reader.condition, node.items[1:]))
    support = Points(()) if condition is sp.false else _support_where(condition, variable)
    if support is None:
        raise node.items[1].error(f"expected the support as bounds on {variable}, such as 0 < {variable} < 1")
    if node.head == "mass" and isinstance(support, Interval):
        support = integers_in(support)
    if is_empty(support):
        raise node.items[1].error("the support is empty")
    if domain_where(condition, variable) is None and condition is not sp.true:
        density = sp.Piecewise((density, condition), (0, True))
    return Distribution.typed(variable, density, support)


def _support_where(condition: sp.Basic, variable: sp.Symbol) -> Domain | None:
    parts = [domain_where(part, variable) for part in sp.Or.make_args(condition)]
    return None if None in parts else hull(part for part in parts if part)


def _signature(family: Family) -> str:
    return f"{family.name}({', '.join(' | '.join(argument.spellings) for argument in family.arguments)})"


def _read_arguments(node: Node, reader: Reader, family: Family) -> dict[str, sp.Expr]:
    given: dict[int, tuple[str, Node]] = {}
    for position, item in enumerate(node.items):
        named = item.kind == "comparison" and len(item.children) == 3 and item.children[1].text == "="
        if named:
            name, value = item.children[0].text, item.children[2]
            places = (index for index, argument in enumerate(family.arguments) if name in argument.spellings)
            position = next(places, -1)
            if position < 0:
                raise item.error(f"{family.name} has no argument {name}: it is {_signature(family)}")
        elif position >= len(family.arguments):
            raise item.error(f"too many arguments for {_signature(family)}")
        else:
            name, value = family.arguments[position].name, item
            if family.arguments[position].alternatives:
                choices = " or ".join(f"{word}={item.text}" for word in family.arguments[position].spellings)
                raise item.error(f"books disagree on this argument of {family.name}, so name it: {choices}")
        if position in given:
            raise item.error(f"one argument is given twice in {_signature(family)}")
        given[position] = name, value
    if missing := [argument for index, argument in enumerate(family.arguments) if index not in given]:
        raise node.error(f"{_signature(family)} lacks its {' or '.join(missing[0].spellings)}")
    return {name: reader.formula(value) for _, (name, value) in sorted(given.items())}
