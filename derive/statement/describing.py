"""A statement in words, to head its worked solution."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from derive.checking.steps import Prose
from derive.core.domains import Domain, Interval, Points
from derive.distributions.distribution import Distribution
from derive.notation.labels import Label
from derive.statement.data import Datum, Event, Observed
from derive.statement.laws import Prior
from derive.statement.statement import Statement

_MOST_VALUES_LISTED = 20


def span_label(x: sp.Expr, span: Interval) -> sp.Basic:
    """The range as a chain of inequalities."""
    below = "<" if span.lower_open or span.lower.is_infinite else "<="
    above = "<" if span.upper_open or span.upper.is_infinite else "<="
    if span.upper.is_infinite and not span.lower.is_infinite:
        return Label("{} " + below.replace("<", ">") + " {}", x, span.lower)
    return Label(f"{{}} {below} {{}} {above} {{}}", span.lower, x, span.upper)


def listed(items: Iterable[Prose], separator: str = ", ") -> Prose:
    return tuple(word for item in items for word in (separator, *item))[1:]


def described(statement: Statement) -> Prose:
    sentences: list[Prose] = []
    for variable in statement.model:
        subject = (
            (variable.symbol, " has")
            if statement.size == 1
            else ("Each of ", statement.size, " independent draws of ", variable.symbol, " has")
        )
        sentences.append((*subject, *_law(variable.distribution)))
    if statement.likelihood is not None:
        sentences.append(("The likelihood is ", statement.likelihood))
    sentences += map(_prior, statement.priors)
    sentences += [("The parameter has ", *_within(name, space)) for name, space in statement.stated_over.items()]
    if facts := [(fact,) for fact in statement.context.facts if not fact.has(statement.size) or statement.size == 1]:
        sentences.append(("Assume ", *listed(facts)))
    if statement.data:
        sentences.append(("The data are ", *listed(map(_datum, statement.data), "; ")))
    if "loss" in statement.source:
        loss = statement.loss
        words = listed((("for ", action, " it is ", own) for action, own in loss.rows), "; ")
        named = (loss.name, *(word for argument in loss.arguments for word in (" with ", argument)))
        sentences.append(
            ("The loss depends on the action: ", *words)
            if words
            else ("The loss is ", *(loss.arguments if loss.name == "formula" else named))
        )
    if "actions" in statement.source and statement.actions:
        sentences.append(("The action has ", *_within(sp.Symbol("delta"), statement.actions)))
    return (*listed(sentences, ". "), ".")


def _within(x: sp.Symbol, domain: Domain) -> Prose:
    if isinstance(domain, Points):
        return (x, " in ", sp.FiniteSet(*domain.values))
    return (span_label(x, domain), *[", a whole number"] * domain.integers)


def _law(law: Distribution, relative: bool = False) -> Prose:
    if law.family:
        return (" the law ", law.describe())
    if isinstance(law.support, Points):
        return (" probability ", *listed((law.density_at(point), " at ", point) for point in law.support.values))
    noun = "mass" if law.discrete else "density"
    return (
        f" a {noun} proportional to " if relative else f" the {noun} ",
        law.density,
        " for ",
        *_within(law.variable, law.support),
    )


def _prior(prior: Prior) -> Prose:
    if prior.is_jeffreys:
        return ("The prior of ", prior.parameter, " is Jeffreys'")
    weighted = (
        (*((" with weight ", weight, ",") if weight != 1 else ()), *_law(law, relative=True))
        for weight, law in prior.parts
    )
    return ("A priori, ", prior.parameter, " has", *listed(weighted, "; and"))


def _datum(datum: Datum) -> Prose:
    if isinstance(datum, Event):
        return (datum.condition,)
    if not isinstance(datum, Observed):
        return (sp.Eq(datum.statistic, datum.value, evaluate=False),)
    if len(datum.values) > _MOST_VALUES_LISTED:
        return (f"{len(datum.values):,} values of ", datum.variable.symbol)
    first, *rest = datum.values
    return listed([(sp.Eq(datum.variable.symbol, first, evaluate=False),), *((value,) for value in rest)])
