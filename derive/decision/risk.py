"""The risk of a rule: its expected loss over the data, for a given value of the parameter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, Infinite
from derive.calculus.tidy import is_closed, size, tidy
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.measure import cells_of, integral, refined
from derive.distributions.sample_statistics import Sample, by_law, by_moments
from derive.notation.guarded import substitute
from derive.notation.labels import Label
from derive.notation.statistics import Statistic
from derive.posterior.likelihood import symbols_in
from derive.posterior.naming import Names
from derive.posterior.posterior import Belief
from derive.posterior.workings import Workings
from derive.statement.laws import Variable
from derive.statement.statement import Statement

_LONGEST_SHOWN = 500


def risk(
    statement: Statement, loss: sp.Expr, at: Mapping[sp.Symbol, sp.Expr], facts: Facts, workings: Workings
) -> sp.Expr:
    """`loss` is a formula in the parameters, and in the model's variables, their draws X1, X2, ... and statistics."""
    loss, laws = substitute(loss, at), []
    names = Names(symbols_in(statement) | loss.free_symbols)
    for variable in statement.model:
        law = variable.distribution.substitute(at)
        law.validate()
        sample = Sample(variable.symbol, law, statement.draws_of(variable))
        draws = _draws_in(loss, variable, sample)
        if draws:
            laws += [law.in_variable(draw) for draw in draws]
        elif loss.has(variable.symbol):
            taken = names.taken | {other.variable for other in laws}
            moments = by_moments(loss, sample, facts) if sample.size != 1 else None
            if moments is not None:
                loss = moments
            elif (found := by_law(loss, sample, taken, facts)) is not None:
                loss, laws = found[0], laws + found[1]
            else:
                raise InputError(
                    f"the risk needs the law of {', '.join(map(str, sample.statistics_in(loss)))}, which is not known for this model"
                )
    return _expected_loss(
        loss, [names.within(law) for law in laws], facts.naming(names.values), statement, at, workings
    )


def _draws_in(loss: sp.Expr, variable: Variable, sample: Sample) -> list[sp.Symbol]:
    """The single draws that the loss mentions; the variable itself is one where the size is 1."""
    numbered = {
        name: name.name.removeprefix(variable.name).removeprefix("_")
        for name in loss.free_symbols
        if name.name.startswith(variable.name)
    }
    draws = sorted((name for name, index in numbered.items() if index.isdigit()), key=str)
    for draw in draws:
        if (sample.size - int(numbered[draw])).is_negative:
            raise InputError(f"there is no {draw} in a sample of size {sample.size}")
    bare = loss.xreplace(dict.fromkeys(sample.statistics_in(loss), sp.Dummy())).has(variable.symbol)
    if (draws and loss.has(variable.symbol)) or (bare and sample.size != 1):
        raise InputError(
            f"a rule for a sample is written in statistics such as mean({variable.name}), or else in draws such as {variable.name}1"
        )
    return draws or ([variable.symbol] if bare and not loss.has(Statistic) else [])


def _expected_loss(
    loss: sp.Expr,
    laws: list[Distribution],
    facts: Facts,
    statement: Statement,
    at: Mapping[sp.Symbol, sp.Expr],
    workings: Workings,
) -> sp.Expr:
    cells = refined(cells_of(laws), facts)
    try:
        value = tidy(integral(cells, loss, facts), facts)
    except Infinite:
        raise Infinite("The risk is infinite.") from None
    if value.has(sp.nan, sp.zoo) or (is_closed(value) and value.has(sp.oo)):
        raise DoesNotExist(
            "The rule or its loss is undefined or infinite for data that can occur, so there is no finite risk."
        )
    definition = sp.Add(*(cell.definition(loss) for cell in cells))
    if size(definition) + size(value) < _LONGEST_SHOWN:
        arguments = [at.get(name, name) for name in statement.parameters]
        label = Label(f"R({', '.join(['{}'] * len(arguments))})", *arguments)
        named = [
            word
            for law in laws
            if law.family and len(statement.model) == 1 and law.variable != statement.model[0].symbol
            for word in ("; the statistic ", law.variable, " is ", law.describe())
        ]
        workings.under(facts)
        workings.work_out(
            label,
            definition,
            value,
            "The risk is the expected loss over the data" + " and their moments" * (not laws),
            *named,
        )
    return facts.spelled_out(value)


def bayes_risk(statement: Statement, loss: sp.Expr, prior: Belief, workings: Workings) -> sp.Expr:
    parts = []
    for cell in prior.cells:
        at, ranges = dict(cell.at), dict(cell.ranges)
        attempts: list[Workings] = []

        def own_risk(known: Facts, at: dict = at, attempts: list = attempts) -> sp.Expr:
            own = Workings()
            value = risk(statement, loss, at, known, own)
            attempts.append(own)
            return value

        function = formula_by_cases(own_risk, cell.inside(prior.facts), ranges)
        workings.derivation.steps += attempts[0].derivation.steps if len(attempts) == 1 else []
        parts.append(replace(cell, density=cell.density * function))
    try:
        value = tidy(integral(parts, sp.S.One, prior.facts) / prior.normaliser, prior.facts)
    except Infinite:
        raise Infinite("The Bayes risk is infinite.") from None
    definition = replace(prior, cells=tuple(parts)).definition(sp.S.One)
    if size(definition) + size(value) < _LONGEST_SHOWN:
        workings.under(prior.facts)
        workings.work_out(Label("r"), definition, value, "The Bayes risk is the prior's average of the risk")
    return value
