"""Checks on a statement as a whole: its parts must fit each other, and its laws must be laws."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

import sympy as sp

from derive.calculus.facts import Facts, Point
from derive.core.domains import Domain, Interval, Points
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.validity import Unverified, require_arguments, require_nonnegative
from derive.notation.plain import membership
from derive.statement.data import Event, Observed, Summary
from derive.statement.laws import Prior
from derive.statement.spaces import hull, intersect, is_empty
from derive.statement.statement import Statement

_FAR_FOR_ARGUMENTS = 1000
_FAR_FOR_INTEGRALS = 30
_MOST_INTEGRALS = 100
_EXAMPLES = 6


def require_consistent(statement: Statement) -> None:
    _require_roles(statement)
    _require_sizes(statement)
    spaces = _known_spaces(statement)
    facts = Facts.of(statement.context)
    for parameter, value in statement.afterwards.items():
        if (
            value.is_finite
            and parameter in statement.parameters
            and membership(value, statement.over[parameter]) is sp.false
        ):
            raise InputError(f"let: {parameter} = {value} is outside the parameter space")
    for prior in statement.priors:
        _require_prior(prior, spaces, facts)
    if statement.likelihood is not None:
        _require_likelihood(statement.likelihood, spaces, facts)
    for variable in statement.model:
        try:
            _require_law(variable.distribution, spaces, facts, normalised=True)
        except InputError as error:
            raise InputError(f"model of {variable.name}: {error}") from None


def _require_roles(statement: Statement) -> None:
    laws = [variable.distribution for variable in statement.model]
    used = set().union(*(part.free_symbols for part in laws), *(prior.free_symbols for prior in statement.priors))
    used |= statement.likelihood.free_symbols if statement.likelihood is not None else set()
    if laws or statement.likelihood is not None:
        for parameter in statement.parameters:
            if parameter not in used:
                key = "prior" if statement.priors else "over"
                others = ", ".join(sorted(map(str, used))) or "no symbols"
                raise InputError(f"{key}: {parameter} does not occur in the model, which has {others}")
    for variable in statement.model:
        if variable.symbol in used:
            raise InputError(f"{variable.name} is an observable and occurs in another law; give its law under prior")
    if stray := [name for name in statement.stated_over if name not in statement.parameters]:
        raise InputError(f"over: {stray[0]} has no prior, so it is a known constant; state its range under assume")
    for datum in statement.data:
        parts = (
            datum.values
            if isinstance(datum, Observed)
            else [datum.condition if isinstance(datum, Event) else datum.value]
        )
        if any(not part.is_Rational and part.has(*statement.parameters) for part in parts):
            raise InputError(f"data: what is observed of {datum.variable.name} cannot depend on a parameter")


def _require_sizes(statement: Statement) -> None:
    """A statistic needs a size. With a size, the single draws that are listed must be that sample."""
    for datum in statement.data if "size" not in statement.source else ():
        if isinstance(datum, Summary) or (isinstance(datum, Event) and datum.is_of_sample):
            raise InputError(f"data: a statistic of {datum.variable.name} needs the number of draws, under size")
    if statement.size == 1:
        return
    for variable in statement.model:
        own = [datum for datum in statement.data if datum.variable is variable]
        singles = [
            datum
            for datum in own
            if isinstance(datum, Observed) or (isinstance(datum, Event) and not datum.is_of_sample)
        ]
        count = sum(len(datum.values) if isinstance(datum, Observed) else 1 for datum in singles)
        if singles and len(singles) == len(own) and count != statement.size:
            raise InputError(
                f"data: size is {statement.size}, but {count} draw{' is' if count == 1 else 's are'} given for "
                f"{variable.name}; list them all, or give a statistic such as sum({variable.name}) = s"
            )


def _known_spaces(statement: Statement) -> dict[sp.Symbol, Domain]:
    spaces = dict(statement.stated_over)
    for prior in statement.priors:
        if prior.parts:
            support = hull(law.support for _, law in prior.parts)
            space = spaces[prior.parameter] = intersect(support, spaces.get(prior.parameter, support))
            if is_empty(space):
                raise InputError(f"over: the prior of {prior.parameter} has no mass in this space")
    return spaces


def _require_prior(prior: Prior, spaces: dict[sp.Symbol, Domain], facts: Facts) -> None:
    others = {name: space for name, space in spaces.items() if name != prior.parameter}
    try:
        for _, law in prior.parts:
            _require_law(law, others, facts, normalised=False)
        totals = [weight * _stated_total(law) for weight, law in prior.parts]
        if totals and (total := sp.expand(sp.Add(*totals))).is_Rational and total != 1:
            raise InputError(f"the probabilities add up to {total}, not 1")
    except InputError as error:
        raise InputError(f"prior of {prior.parameter}: {error}") from None


def _require_likelihood(likelihood: sp.Expr, spaces: dict[sp.Symbol, Domain], facts: Facts) -> None:
    for parameter, space in list(spaces.items())[:1]:
        others = {name: own for name, own in spaces.items() if name != parameter}
        try:
            _require_law(Distribution.typed(parameter, likelihood, space), others, facts, normalised=False)
        except InputError as error:
            raise InputError(f"likelihood: {error}") from None


def _stated_total(law: Distribution) -> sp.Expr:
    """Unknown for a typed density, which a prior need not normalise."""
    if isinstance(law.support, Points) and isinstance(law.formula, sp.Piecewise):
        return sp.Add(*map(law.density_at, law.support.values))
    return sp.S.One if law.family else sp.Dummy()


def _require_law(law: Distribution, spaces: dict[sp.Symbol, Domain], facts: Facts, normalised: bool) -> None:
    """At each probe of the parameters."""
    require_arguments(law, {})
    probed = {name: space for name, space in spaces.items() if name in law.free_symbols and not space.free_symbols}
    if law.family == "Uniform" and len(probed) > 1:  # the order of two parameters is left to the likelihood
        return
    for values in _probes(probed, _FAR_FOR_ARGUMENTS):
        require_arguments(law, values)
    if law.family is None:
        for name in law.free_symbols & spaces.keys() - probed.keys():
            facts = facts.inside(name, spaces[name])
        facts = facts.assuming(*(condition for item in law.requirements for condition in item.conditions))
        probes, unverified = list(islice(_probes(probed, _FAR_FOR_INTEGRALS), _MOST_INTEGRALS)), []
        for values in probes:
            try:
                _require_typed(law, values, facts, normalised)
            except Unverified as error:  # an extreme value may be too hard to integrate, while the others confirm it
                unverified.append(error)
        if len(unverified) == len(probes) > 0:
            raise unverified[0]


def _require_typed(law: Distribution, values: Point, facts: Facts, normalised: bool) -> None:
    """Where other symbols are left, some values of those must make it a law."""
    constants, errors = law.free_symbols.difference(values), []
    check = Distribution.validate if normalised else require_nonnegative
    for example in _examples(law, facts, constants, values) if constants else [{}]:
        try:
            return check(law, example | values)
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return None


def _examples(law: Distribution, facts: Facts, constants: frozenset[sp.Symbol], values: Point) -> Iterator[Point]:
    """The likeliest first: symbols that stand for constants are mostly positive, and often below 1."""
    width = [law.support.lower < law.support.upper] if isinstance(law.support, Interval) else []
    facts = facts.assuming(*(condition.xreplace(values) for condition in width))
    positive = facts.assuming(*(name > 0 for name in constants))
    for guess in (positive, positive.assuming(*(name < 1 for name in constants)), facts):
        yield from guess.examples(constants, _EXAMPLES // 2)


def _probes(spaces: dict[sp.Symbol, Domain], far: int) -> Iterator[Point]:
    grid = product(*(_probe_values(space, far) for space in spaces.values()))
    return (dict(zip(spaces, values, strict=True)) for values in grid)


def _probe_values(space: Domain, far: int) -> list[sp.Expr]:
    """Every point of a finite space; of an interval, one inside and one towards each end, by the factor `far`."""
    if isinstance(space, Points):
        return list(space.values)
    lower, upper, near = space.lower, space.upper, sp.Rational(1, far**2)
    if lower.is_finite and upper.is_finite:
        values = [lower + share * (upper - lower) for share in (sp.Rational(2, 5), near, 1 - near)]
    elif lower.is_finite or upper.is_finite:
        end, direction = (lower, 1) if lower.is_finite else (upper, -1)
        values = [end + direction * step for step in (sp.Rational(3, 2), near, far + 2 * abs(end))]
    else:
        values = [sp.Rational(3, 2), sp.Integer(-far), sp.Integer(far)]
    return [sp.floor(value + sp.S.Half) for value in values] if space.integers else values
