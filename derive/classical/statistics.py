"""The one statistic that stands for the data, with its law and its observed value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.tidy import tidy
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES
from derive.distributions.sample_statistics import Sample, by_law
from derive.distributions.sufficiency import reduce_sample, separate
from derive.notation.guarded import substitute
from derive.notation.plain import fresh_symbol
from derive.notation.statistics import SampleMax, SampleMean, SampleSum, Statistic
from derive.posterior.likelihood import in_parameter_space, symbols_in
from derive.posterior.sample_sums import sample_sum
from derive.statement.data import Observed, Summary
from derive.statement.laws import Variable
from derive.statement.statement import Statement

_SIZE = sp.Dummy("n", positive=True)
_ADDITIVE = {"Poisson": "rate", "Binomial": "n", "NegativeBinomial": "r", "Gamma": "shape"}


@dataclass(frozen=True)
class Reduced:
    """`formula` is in the model's variables and their samples' statistics. `value` is None if it was not observed."""

    formula: sp.Expr
    law: Distribution
    value: sp.Expr | None
    sufficient: bool = True


def informative_variables(statement: Statement) -> list[Variable]:
    """Those that have data, or all if none has."""
    seen = [variable for variable in statement.model if any(datum.variable == variable for datum in statement.data)]
    return seen or list(statement.model)


def sample_of(statement: Statement, variable: Variable) -> Sample:
    return Sample(variable.symbol, variable.distribution, statement.draws_of(variable))


def _summaries(statement: Statement, variable: Variable) -> list[Summary]:
    return [datum for datum in statement.data if isinstance(datum, Summary) and datum.variable == variable]


def summary_laws(statement: Statement, variable: Variable, facts: Facts) -> tuple[sp.Tuple, list[Distribution]] | None:
    """The statistics that the data give, as formulas in as many independent ones of known law; and those laws."""
    given = sp.Tuple(*(summary.statistic for summary in _summaries(statement, variable)))
    found = by_law(given, sample_of(statement, variable), symbols_in(statement), in_parameter_space(statement, facts))
    return found if found and len(found[1]) == len(given) else None


def observed_value(formula: sp.Expr, statement: Statement, variable: Variable) -> sp.Expr | None:
    """Of a formula in the statistics of the variable's sample; None unless the data settle it."""
    sample, summaries = sample_of(statement, variable), _summaries(statement, variable)
    own = [datum for datum in statement.data if datum.variable == variable]
    if own and all(isinstance(datum, Observed) for datum in own):
        counts = Counter(value for datum in own if isinstance(datum, Observed) for value in datum.values)
        return _of_values(formula, sample, counts)
    if not summaries or len(summaries) < len(own):
        return None
    wanted, *given = (sample.in_simple_sums(part) for part in (formula, *(own.statistic for own in summaries)))
    unknowns = {part: sp.Dummy(real=True) for part in sp.ordered(sample.statistics_in(sp.Tuple(wanted, *given)))}
    unknowns = unknowns or {sample.symbol: sp.Dummy(real=True)}
    equations = [left.xreplace(unknowns) - summary.value for left, summary in zip(given, summaries, strict=True)]
    solutions = sp.solve(equations, list(unknowns.values()), dict=True, check=False, simplify=False)
    values = {sp.expand(wanted.xreplace(unknowns).xreplace(solution)) for solution in solutions}
    return None if len(values) != 1 or (value := values.pop()).has(*unknowns.values()) else value


def _of_values(formula: sp.Expr, sample: Sample, counts: Counter[sp.Expr]) -> sp.Expr:
    def value(statistic: Statistic) -> sp.Expr:
        (term,) = statistic.args
        if isinstance(statistic, SampleSum | SampleMean):
            return sample_sum(term, sample.symbol, counts) / (sample.size if isinstance(statistic, SampleMean) else 1)
        extreme = sp.Max if isinstance(statistic, SampleMax) else sp.Min
        values = [substitute(term, {sample.symbol: own}) for own in counts]
        return (max if extreme is sp.Max else min)(values) if all(own.is_number for own in values) else extreme(*values)

    return substitute(
        formula.replace(lambda part: isinstance(part, Statistic), value), {sample.symbol: next(iter(counts))}
    )


def reduced(statement: Statement, variable: Variable, parameter: sp.Symbol, facts: Facts) -> Reduced | None:
    """The variable's sufficient statistic; failing that its one draw, or the one statistic that the data give."""
    sample, law = sample_of(statement, variable), variable.distribution
    t, summaries = fresh_symbol("TUVW", symbols_in(statement)), _summaries(statement, variable)
    try:
        reduction = reduce_sample(law, _SIZE, parameter).substitute({_SIZE: sample.size})
    except InputError:
        found = Reduced(variable.symbol, law, None) if sample.size == 1 else None
    else:
        term = reduction.term.xreplace({law.variable: variable.symbol})
        assert reduction.kind is not None
        found = Reduced(term if sample.size == 1 else reduction.kind(term), reduction.law, None)
        if reduction.law.family == "Normal" and sample.size != 1:
            found = Reduced(SampleMean(term), _scaled(reduction.law, 1 / sample.size) or reduction.law, None)
    value = observed_value(found.formula, statement, variable) if found else None
    if found and (value is not None or not summaries):
        return Reduced(found.formula, found.law.in_variable(t), value)
    if len(summaries) != 1 or (given := summary_laws(statement, variable, facts)) is None:
        return None
    (formula,), (own,) = given
    factor = sp.cancel(formula / own.variable)
    if not factor.has(own.variable) and (scaled := _scaled(own, factor)) is not None:
        return Reduced(summaries[0].statistic, scaled.in_variable(t), summaries[0].value, sufficient=False)
    inverse = sp.solve(formula - t, own.variable)
    if len(inverse) != 1:
        return None
    statistic, value = (inverse[0].xreplace({t: side}) for side in (summaries[0].statistic, summaries[0].value))
    return Reduced(statistic, own.in_variable(t), value, sufficient=False)


def variance_of(normal: Distribution) -> sp.Expr:
    spelling, spread = list(normal.arguments.items())[1]
    return spread ** {"sd": 2, "sigma": 2, "variance": 1, "precision": -1}[spelling]


def rate_of(gamma: Distribution) -> sp.Expr:
    return gamma.arguments["rate"] if "rate" in gamma.arguments else 1 / gamma.arguments["scale"]


def _scaled(law: Distribution, factor: sp.Expr) -> Distribution | None:
    if law.family == "Normal":
        mean, variance = factor * law.arguments["mean"], factor**2 * variance_of(law)
        return FAMILIES["Normal"](law.variable, mean=mean, variance=variance)
    if law.family == "Gamma" and factor.is_positive:
        return FAMILIES["Gamma"](law.variable, shape=law.arguments["shape"], rate=rate_of(law) / factor)
    return law if factor == 1 else None


def pooled(statement: Statement, parameter: sp.Symbol, facts: Facts) -> Reduced | None:
    """One statistic for all the variables whose laws involve the parameter."""
    variables = [own for own in informative_variables(statement) if parameter in own.distribution.free_symbols]
    found = [reduced(statement, variable, parameter, facts) for variable in variables]
    parts = [part for part in found if part]
    if not parts or len(parts) < len(found):
        return None
    if len(parts) == 1:
        return parts[0]
    family = parts[0].law.family
    if family not in ("Normal", *_ADDITIVE) or any(part.law.family != family for part in parts):
        return None
    # Each statistic counts by the slope of its natural parameter.
    slopes = [_natural_slope(part.law, parameter) for part in parts]
    weights = [sp.cancel(slope / slopes[0]) for slope in slopes]
    if any(weight.has(parameter, sp.nan) for weight in weights):
        return None
    laws = [_scaled(part.law, weight) for part, weight in zip(parts, weights, strict=True)]
    if None in laws or (law := _added([own for own in laws if own], facts)) is None:
        return None
    formula = sp.Add(*(weight * part.formula for weight, part in zip(weights, parts, strict=True)))
    values = [weight * part.value for weight, part in zip(weights, parts, strict=True) if part.value is not None]
    value = sp.Add(*values) if len(values) == len(parts) else None
    return replace(parts[0], formula=formula, law=law, value=value, sufficient=all(part.sufficient for part in parts))


def _natural_slope(law: Distribution, parameter: sp.Symbol) -> sp.Expr:
    weights = separate(law.log_density, law.variable, {parameter}) or {}
    return weights[law.variable].diff(parameter) if weights.keys() - {1} == {law.variable} else sp.nan


def _added(laws: Sequence[Distribution], facts: Facts) -> Distribution | None:
    """The law of the sum of independent members of one family, where it is a member too."""
    family, first = str(laws[0].family), laws[0]
    arguments = dict(first.arguments)
    for name in arguments:
        values = [law.arguments[name] for law in laws]
        if family == "Normal" or name == _ADDITIVE[family]:
            arguments[name] = tidy(sp.Add(*values), facts)
        elif not all(facts.equal(value, values[0]) for value in values):
            return None
    return FAMILIES[family](first.variable, **arguments)
