"""The prior as a measure: mixtures, conditional priors, priors on a function of the parameter, and Jeffreys' prior."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts
from derive.calculus.failures import Infinite
from derive.calculus.logarithms import log_slope
from derive.calculus.tidy import tidy
from derive.calculus.totals import total
from derive.core.domains import Domain, Interval
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.measure import Cell, cells_of, expect
from derive.notation.labels import Label
from derive.notation.plain import membership
from derive.posterior.kernels import split_kernel
from derive.posterior.likelihood import in_parameter_space
from derive.posterior.naming import Names
from derive.posterior.workings import Workings
from derive.statement.laws import Mixture, Prior
from derive.statement.statement import Statement


def prior_cells(statement: Statement, names: Names, facts: Facts, workings: Workings) -> list[Cell]:
    known_values = (
        ()
        if statement.priors
        else tuple((name, statement.afterwards.get(name, sp.oo)) for name in statement.parameters)
    )
    if unknown := [name for name, value in known_values if value.is_infinite]:
        raise InputError(f'this needs a prior, such as "{unknown[0]} ~ jeffreys"')
    cells = [Cell(at=known_values)]
    for prior in _in_order(statement.priors):
        parts = _jeffreys(prior.parameter, statement, names, facts, workings) if prior.is_jeffreys else prior.parts
        is_relative = len(parts) > 1 or not prior.free_symbols.isdisjoint(statement.parameters)
        laws = [(weight, names.within(law)) for weight, law in parts]
        known = in_parameter_space(statement, facts.naming(names.values)) if is_relative else facts
        densities = [
            (weight * (_normalised(law, statement.parameters, known) if is_relative else law.density), law)
            for weight, law in laws
        ]
        cells = [larger for cell in cells for density, law in densities for larger in cell.with_law(density, law)]
    restrictions = [fact for fact in statement.context.facts if not fact.free_symbols.isdisjoint(statement.parameters)]
    cells = [cell.times(sp.S.One, sp.And(*restrictions)) for cell in cells]
    for parameter, space in statement.stated_over.items():
        cells = [part for cell in cells for part in _restricted(cell, parameter, space)]
    return cells


def _in_order(priors: tuple[Prior, ...]) -> list[Prior]:
    """Each after those that it depends on."""
    by_parameter = {prior.parameter: prior for prior in priors}
    needs = {prior.parameter: [name for name in by_parameter if name in prior.free_symbols] for prior in priors}
    try:
        return [by_parameter[name] for name in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise InputError(
            f"prior: the priors of {' and '.join(map(str, error.args[1][1:]))} depend on each other"
        ) from None


def _normalised(law: Distribution, parameters: tuple[sp.Symbol, ...], facts: Facts) -> sp.Expr:
    """A typed part of a mixture, or a typed conditional prior, is scaled to total 1 unless it is improper."""
    if law.family is None:
        with suppress(Infinite):
            mass = partial(total, law.density, law.variable, law.support)
            return law.density / tidy(formula_by_cases(mass, facts, parameters), facts)
    return law.density


def _restricted(cell: Cell, parameter: sp.Symbol, space: Domain) -> Iterator[Cell]:
    spans = dict(cell.ranges)
    if parameter in spans and space.discrete and not spans[parameter].integers:
        # A density confined to separate points gives them masses in proportion to it.
        others = tuple(item for item in cell.ranges if item[0] != parameter)
        density = cell.times(sp.S.One, membership(parameter, spans[parameter])).density
        yield from Cell(sp.S.One, cell.at, others).with_law(density, Distribution.typed(parameter, density, space))
    else:
        bounds = replace(space, integers=False) if parameter in spans and isinstance(space, Interval) else space
        yield cell.times(sp.S.One, membership(parameter, bounds))


def _jeffreys(theta: sp.Symbol, statement: Statement, names: Names, facts: Facts, workings: Workings) -> Mixture:
    """The root of the Fisher information for this parameter, the others being held fixed."""
    variables = [variable for variable in statement.observed if theta in variable.distribution.free_symbols]
    if not variables or statement.over[theta].discrete:
        raise InputError(f"prior: Jeffreys' prior for {theta} needs a model with {theta} as a continuous parameter")
    laws = [names.within(variable.distribution.in_variable(variable.symbol)) for variable in variables]
    inside, value, definition = in_parameter_space(statement, facts.naming(names.values)), sp.S.Zero, sp.S.Zero
    workings.derivation.section("Jeffreys' prior")
    for variable, law in zip(variables, laws, strict=True):
        share = statement.draws_of(variable) / statement.draws_of(variables[0])
        squared_score = _score(law, theta, inside) ** 2
        value += share * formula_by_cases(partial(expect, squared_score, [law]), inside, statement.parameters)
        definition += share * workings.integral(cells_of([law]), squared_score, inside)
        if theta in law.support.free_symbols:
            workings.note(
                "The support depends on ", theta, ", so its Fisher information is taken as the mean square score."
            )
    if len(statement.parameters) > 1:
        workings.note("Jeffreys' prior is derived for each parameter with the others held fixed.")
    information = tidy(value, inside)
    reason = "The prior is proportional to the root of the Fisher information, which is the mean square of the score"
    workings.work_out(Label("I({})", theta), definition, information, reason)
    density = split_kernel(tidy(sp.piecewise_fold(sp.sqrt(information)), inside), [theta], inside)[1]
    return ((sp.S.One, Distribution.typed(theta, density, statement.over[theta])),)


def _score(law: Distribution, theta: sp.Symbol, facts: Facts) -> sp.Expr:
    known = facts.inside(law.variable, law.support)
    logarithm = sp.log(law.density) if law.formula.has(sp.Piecewise) else law.log_density
    return tidy(log_slope(settled(logarithm, known), theta), known)
