"""The true coverage of a confidence set: the chance that the data leave the true value inside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod

import sympy as sp

from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import DoesNotExist, NoClosedForm
from derive.calculus.tidy import tidy
from derive.classical.asymptotic import require_regular, score_gaps, wald_variance
from derive.classical.brevity import is_short
from derive.classical.confidence import Request, normal_quantile
from derive.classical.estimation import fit, likelihood_on_space
from derive.classical.exact import basis_of
from derive.classical.regions import CriticalValues, region_where
from derive.classical.statistics import Reduced, sample_of
from derive.classical.subjects import Subject, subject_of
from derive.classical.tails import first_integer, mass
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.decision.rules import UnseenData, unseen_data
from derive.distributions.distribution import Distribution
from derive.distributions.measure import expect, indicator
from derive.distributions.sample_statistics import by_law
from derive.notation.labels import Label
from derive.numerics import ARB, evaluate
from derive.posterior.likelihood import in_parameter_space, known_facts, symbols_in
from derive.posterior.marginal import monotone_stretches
from derive.posterior.workings import Workings
from derive.statement.statement import Statement

Point = Mapping[sp.Symbol, sp.Expr]
COVERAGE = Label("coverage")
_MOST_SAMPLES = 100_000
_MOST_OF_ONE_COUNT = 400
_BITS = 120


def coverage(request: Request, statement: Statement, at: Point, facts: Facts, workings: Workings) -> sp.Expr:
    """`at` gives every parameter a value, or none."""
    for variable in statement.model:
        variable.distribution.validate(at)
    unseen = unseen_data(statement)
    known = known_facts(unseen.statement)
    facts = facts.assuming(*known.conditions, integers=known.integers)
    if request.method != "wald":
        subject = subject_of(request.quantity, statement, facts)
        _require_one_to_one(request.quantity, subject, facts)
    if request.method == "exact":
        return _of_exact(request, subject, statement if statement.data else unseen.statement, at, facts, workings)
    require_regular(statement, request.method)
    critical = CriticalValues(facts, symbols_in(unseen.statement))
    z, truth = normal_quantile(request.level, critical, workings), request.quantity.xreplace(at)

    def gap(given: Facts) -> sp.Expr:
        if request.method == "score":
            own = sp.Mul(*score_gaps(subject, z, unseen.statement, given, Workings()))  # two are never both negative
            return own.xreplace({subject.variable: subject.meaning.xreplace(at)})
        found = fit(unseen.statement, given, Workings())
        variance = wald_variance(request.quantity, found, unseen.statement, Workings())
        return z**2 * variance - (found.of(request.quantity) - truth) ** 2

    given = likelihood_on_space(unseen.statement, critical.facts)[1]
    margin = replace(critical, facts=given).unnamed.spelled_out(formula_by_cases(gap, given, unseen.meanings))
    margin, laws = _in_statistics(margin, unseen, statement, at, critical.facts)
    named = [word for law in laws if law.family for word in ("; ", law.variable, " is ", law.describe())]
    if is_short(margin):
        reason = "The interval covers on the samples that meet its inequality at the true value"
        workings.cite(COVERAGE, Label("P({} >= 0)", margin), reason, *named)
    known = critical.facts if at else in_parameter_space(statement, critical.facts)
    with critical.asking():
        return critical.spelled_out(_chance_not_negative(margin, laws, known, workings))


def _require_one_to_one(quantity: sp.Expr, subject: Subject, facts: Facts) -> None:
    if quantity != subject.meaning and isinstance(subject.space, Interval):
        stretches = monotone_stretches(quantity, subject.variable, replace(subject.space, integers=False), facts)
        if len(stretches) > 1:
            raise InputError(f"coverage needs a formula that is monotone in {subject.variable}, and {quantity} is not")


def _of_exact(
    request: Request, subject: Subject, statement: Statement, at: Point, facts: Facts, workings: Workings
) -> sp.Expr:
    basis, least = basis_of(subject, statement, facts), (1 - request.level) / 2
    if not isinstance(basis, Reduced) or not basis.law.discrete:
        reason = "The statistic is continuous, so each tail that is left out has exactly its stated chance"
        workings.cite(COVERAGE, request.level, reason)
        return request.level
    law = basis.law.substitute(at)
    support = law.support
    if law.free_symbols or least.free_symbols:
        raise InputError("the coverage for a count needs numbers for all the symbols; give the parameter's as at=V")
    if not isinstance(support, Interval):
        masses = [law.density_at(value) for value in support.values]
        return sp.Add(*(own for i, own in enumerate(masses) if min(sum(masses[: i + 1]), sum(masses[i:])) >= least))

    def excess(span: Interval) -> int:
        return facts.sign(mass(law, span, facts, written_out=False) - least)

    ends = support.lower, support.upper
    first = first_integer(lambda k: excess(replace(support, upper=sp.Integer(k))) >= 0, *ends)
    last = first_integer(lambda k: excess(replace(support, lower=sp.Integer(k + 1))) < 0, *ends)
    value = tidy(mass(law, Interval(sp.Integer(first), sp.Integer(last), integers=True), facts), facts)
    event = Label("P({} <= {} <= {})", sp.Integer(first), basis.formula, sp.Integer(last))
    workings.cite(COVERAGE, event, "The interval covers when the statistic is in neither tail of ", law.describe())
    return value


def _in_statistics(
    margin: sp.Expr, unseen: UnseenData, statement: Statement, at: Point, facts: Facts
) -> tuple[sp.Expr, list[Distribution]]:
    """The formula in independent statistics, and their laws."""
    values, laws = sp.Tuple(*unseen.meanings.values()), list[Distribution]()
    for variable in statement.model:
        sample = replace(sample_of(statement, variable), law=variable.distribution.substitute(at))
        if values.has(variable.symbol):
            taken = symbols_in(unseen.statement) | margin.atoms(sp.Symbol) | {law.variable for law in laws}
            if (found := by_law(values, sample, taken, facts)) is None:
                break
            values, laws = found[0], laws + found[1]
    if values.has(*(variable.symbol for variable in statement.model)) or len(laws) < len(values):
        raise InputError("coverage needs sufficient statistics whose law is known, and this model has none")
    return margin.xreplace(dict(zip(unseen.meanings, values, strict=True))), laws


def _chance_not_negative(margin: sp.Expr, laws: Sequence[Distribution], facts: Facts, workings: Workings) -> sp.Expr:
    names = [law.variable for law in laws]
    ranges = [_members(law) for law in laws]
    is_finite = all(ranges) and facts.is_number(sp.Lambda(tuple(names), margin))
    if not is_finite or (len(laws) == 1 and len(ranges[0]) > _MOST_OF_ONE_COUNT):
        if any(law.discrete for law in laws) and not facts.is_number(sp.Lambda(tuple(names), margin)):
            raise InputError("the coverage for a count needs numbers for all the symbols; give the parameter's as at=V")
        if len(laws) == 1:
            spans = region_where([margin], names[0], laws[0].support, facts, workings)
            return tidy(sp.Add(*(mass(laws[0], span, facts) for span in spans)), facts)
        return expect(indicator(relation(margin, ">=")), laws, facts)
    if prod(map(len, ranges)) > _MOST_SAMPLES:
        raise NoClosedForm(f"there are more than {_MOST_SAMPLES:,} samples to go through")
    masses = [{value: law.density_at(value) for value in own} for law, own in zip(laws, ranges, strict=True)]
    constants = {name: evaluate(name, facts.values, _BITS, ARB) for name in facts.values}
    covering = []
    for sample in product(*masses):
        value = evaluate(margin, constants | dict(zip(names, sample, strict=True)), _BITS, ARB)
        chance = prod(own[member] for own, member in zip(masses, sample, strict=True))
        if not value.is_finite() and chance != 0:
            raise DoesNotExist("The interval does not exist for some samples that can occur, so it has no coverage.")
        covering += [] if value < 0 else [chance]
    return sp.Add(*covering)


def _members(law: Distribution) -> Sequence[sp.Expr]:
    """Empty unless the support is finite."""
    support = law.support
    if not isinstance(support, Interval):
        return support.values
    is_finite = (
        support.integers
        and (support.upper - support.lower).is_Integer
        and support.upper - support.lower < _MOST_SAMPLES
    )
    return list(map(sp.Integer, range(support.lower, support.upper + 1))) if is_finite else ()
