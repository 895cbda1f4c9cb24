"""The risk of a rule: its expected loss over the data, for a given value of the parameter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, Infinite
from derive.calculus.tidy import is_closed, tidy, with_numbers
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.measure import Cell, cells_of, integral, refined
from derive.distributions.sample_statistics import Sample, by_law, by_moments
from derive.notation.guarded import substitute
from derive.notation.labels import Label
from derive.notation.statistics import Statistic
from derive.posterior.likelihood import symbols_in
from derive.posterior.naming import Names
from derive.posterior.narration import function_of
from derive.posterior.posterior import Belief
from derive.posterior.summaries import defining
from derive.posterior.workings import Workings
from derive.statement.laws import Variable
from derive.statement.statement import Statement


def risk(
    statement: Statement, loss: sp.Expr, at: Mapping[sp.Symbol, sp.Expr], facts: Facts, workings: Workings
) -> sp.Expr:
    """`loss` is a formula in the parameters, and in the model's variables, their draws X1, X2, ... and statistics."""
    loss, laws, facts = _over_the_data(statement, loss, at, facts)
    cells = refined(cells_of(laws), facts)
    try:
        value = tidy(integral(cells, loss, facts), facts)
    except Infinite:
        raise Infinite("The risk is infinite.") from None
    if value.has(sp.nan, sp.zoo) or (is_closed(value) and value.has(sp.oo)):
        raise DoesNotExist(
            "The rule or its loss is undefined or infinite for data that can occur, so there is no finite risk."
        )
    statistics = (law for law in laws if law.family and law.variable.name.islower())
    named = [word for law in statistics for word in (", where the statistic ", law.variable, " is ", law.describe())]
    reason = "The risk is the expected loss over the data" if laws else "From the moments of one draw, the risk is"
    workings.work_out(risk_label(statement, at), workings.integral(cells, loss, facts), value, reason, *named)
    return with_numbers(value, facts)


def _over_the_data(
    statement: Statement, loss: sp.Expr, at: Mapping[sp.Symbol, sp.Expr], facts: Facts
) -> tuple[sp.Expr, list[Distribution], Facts]:
    """A formula with the loss's expectation, in variables whose laws are known; those laws; and any named numbers."""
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
                statistics = ", ".join(sorted(map(str, sample.statistics_in(loss))))
                raise InputError(f"the risk needs the law of {statistics}, which is not known for this model")
    return loss, [names.within(law) for law in laws], facts.naming(names.values)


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
            f"a rule for a sample is written in statistics, as mean({variable.name}), or in draws, as {variable.name}1"
        )
    return draws or ([variable.symbol] if bare and not loss.has(Statistic) else [])


def risk_label(statement: Statement, at: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    return Label(function_of("R", len(statement.parameters)), *(at.get(name, name) for name in statement.parameters))


def bayes_risk(statement: Statement, loss: sp.Expr, prior: Belief, workings: Workings) -> sp.Expr:
    cells: list[Cell] = []
    facts = prior.facts
    for cell in prior.cells:
        function = _risk_in(cell, statement, loss, facts, workings)
        if is_closed(function) or not cell.ranges:
            cells.append(replace(cell, density=cell.density * function))
            continue
        # With no formula for the risk, integrating over the parameter first may still give one.
        own, laws, known = _over_the_data(statement, loss, dict(cell.at), cell.inside(facts))
        facts = facts.naming(known.values)
        cells += [part.times(own) for part in refined(cells_of(laws, [cell]), facts)]
    weighted = Belief(tuple(cells), prior.normaliser, facts)
    try:
        value = tidy(weighted.mass() / prior.normaliser, facts)
    except Infinite:
        raise Infinite("The Bayes risk is infinite.") from None
    reason = "The Bayes risk is the prior's average of the risk"
    workings.work_out(Label("r"), defining(weighted, sp.S.One, workings), value, reason)
    return with_numbers(value, facts)


def _risk_in(cell: Cell, statement: Statement, loss: sp.Expr, facts: Facts, workings: Workings) -> sp.Expr:
    """Its steps are shown where it takes one case."""
    attempts = []

    def work(known: Facts) -> sp.Expr:
        own = Workings()
        value = risk(statement, loss, dict(cell.at), known, own)
        attempts.append(own)
        return value

    function = formula_by_cases(work, cell.inside(facts), dict(cell.ranges))
    workings.absorb(attempts)
    return function
