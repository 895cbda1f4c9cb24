"""Pivots: formulas in data and parameters that have a standard law, whatever the parameters are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import sympy as sp

from derive.calculus.facts import Facts, relation
from derive.calculus.failures import DoesNotExist
from derive.calculus.tidy import tidy
from derive.classical.statistics import informative_variables, observed_value, pooled, variance_of
from derive.classical.subjects import Subject
from derive.classical.tails import NORMAL, beta, chi_squared, standard_tail, student
from derive.distributions.distribution import Distribution
from derive.notation.statistics import SampleMean, SampleSum
from derive.posterior.likelihood import in_parameter_space
from derive.statement.laws import Variable
from derive.statement.statement import Statement


@dataclass(frozen=True)
class Pivot:
    formula: sp.Expr
    law: Distribution
    words: str


@dataclass(frozen=True)
class _Group:
    """A normal sample, or the logarithms of a log-normal one, with those of its statistics that are known."""

    size: sp.Expr
    mean: sp.Expr
    variance: sp.Expr
    average: sp.Expr | None
    squares: sp.Expr | None  # about the average


def pivot_for(subject: Subject, statement: Statement, facts: Facts) -> Pivot | None:
    """One that depends on the subject and on no other parameter, as a formula in the subject's variable."""
    inside = in_parameter_space(statement, facts).inside(subject.variable, subject.space)
    others = set(statement.parameters) - {subject.variable}
    for pivot in _pivots(subject.meaning, statement, facts):
        formula = tidy(pivot.formula.xreplace(subject.change), inside) if subject.change else pivot.formula
        if formula.has(subject.variable) and formula.free_symbols.isdisjoint(others):
            return Pivot(formula, pivot.law, pivot.words)
    return None


def _pivots(quantity: sp.Expr, statement: Statement, facts: Facts) -> Iterator[Pivot]:
    scales: list[Pivot] = []
    for groups in _by_variance(statement):
        for pivot in _least_squares(groups, quantity, statement.parameters, facts):
            scales += [pivot] * (pivot.law.family == "ChiSquared")
            yield pivot
    for parameter in statement.parameters if not scales and len(statement.parameters) > 1 else ():
        statistic = pooled(statement, parameter, facts)
        if statistic and statistic.value is not None and statistic.law.family == "Gamma":
            tail = standard_tail(statistic.law, statistic.value)
            if tail and tail.law.free_symbols.isdisjoint(statement.parameters):
                scales.append(Pivot(tail.point, tail.law, ""))
    for first, second in permutations(scales, 2):
        law = beta(first.law.arguments["df"] / 2, second.law.arguments["df"] / 2)
        share = first.formula / (first.formula + second.formula)
        yield Pivot(share, law, "the share of one of two independent chi-squared variables in their sum")


def _by_variance(statement: Statement) -> list[list[_Group]]:
    """The normal samples, in classes within which the variances are known multiples of each other."""
    parameters, classes = statement.parameters, dict[sp.Expr, list[_Group]]()
    for variable in informative_variables(statement):
        if variable.distribution.family in ("Normal", "LogNormal"):
            group = _group(statement, variable)
            classes.setdefault(group.variance.as_independent(*parameters, as_Add=False)[1], []).append(group)
    return list(classes.values())


def _group(statement: Statement, variable: Variable) -> _Group:
    law, size = variable.distribution, statement.draws_of(variable)
    term = variable.symbol if law.family == "Normal" else sp.log(variable.symbol)
    average = observed_value(SampleMean(term), statement, variable)
    squares = observed_value(SampleSum((term - SampleMean(term)) ** 2), statement, variable)
    return _Group(size, next(iter(law.arguments.values())), variance_of(law), average, squares)


def _least_squares(
    groups: Sequence[_Group], quantity: sp.Expr, parameters: Sequence[sp.Symbol], facts: Facts
) -> Iterator[Pivot]:
    """The normal linear model: fitted means are normal, and independent of the chi-squared residuals."""
    scale = groups[0].variance.as_independent(*parameters, as_Add=False)[1]
    seen = [group for group in groups if group.average is not None]
    names = [name for name in parameters if any(group.mean.has(name) for group in seen)]
    misfit = sp.Add(*(group.size * scale / group.variance * (group.average - group.mean) ** 2 for group in seen))
    if scale.has(*names) or any(g.mean.diff(name).has(*parameters) for g in seen for name in names):
        return
    curvature = sp.hessian(misfit, names) / 2 if names else sp.zeros(0)
    if names and curvature.det() == 0:
        return
    inverse, origin = curvature.inv(), dict.fromkeys(names, sp.S.Zero)
    best = inverse * sp.Matrix(len(names), 1, [-misfit.diff(name).xreplace(origin) / 2 for name in names])
    fitted = dict(zip(names, map(sp.cancel, best), strict=True))
    spreads = [group for group in groups if group.squares is not None]
    residual = sp.cancel(misfit.xreplace(fitted)) + sp.Add(*(g.squares * scale / g.variance for g in spreads))
    df = len(seen) - len(names) + sp.Add(*(group.size - 1 for group in spreads))
    has_residuals = scale != 1 and not facts.equal(df, sp.S.Zero)
    if has_residuals and facts.decide(relation(residual, "<=")):
        raise DoesNotExist("The data have no spread, which has probability zero, so there is no interval.")
    weights = sp.Matrix(len(names), 1, [quantity.diff(name) for name in names])
    if names and not weights.has(*parameters) and not weights.is_zero_matrix:
        error, factor = quantity.xreplace(fitted) - quantity, (weights.T * inverse * weights)[0]
        if scale == 1:
            yield Pivot(
                error / tidy(sp.sqrt(factor), facts), NORMAL, "the estimate's error over its standard deviation"
            )
        elif has_residuals:
            unit = tidy(sp.sqrt(factor * residual / df), facts.assuming(df > 0))
            yield Pivot(error / unit, student(df), "the estimate's error over its estimated standard deviation")
    if has_residuals:
        yield Pivot(residual / scale, chi_squared(df), "the sum of the squared residuals over the variance")
