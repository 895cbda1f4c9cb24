"""The likelihood of the data: of values, of events, and of a sample's statistics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, NoClosedForm
from derive.calculus.zeros import closed_zeros
from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.measure import expect, indicator
from derive.distributions.sample_statistics import Sample, by_law
from derive.distributions.sufficiency import separate
from derive.notation.plain import membership, symbol
from derive.notation.statistics import SampleMax, SampleMin, SampleSum, Statistic
from derive.posterior.kernels import exponential_of
from derive.posterior.naming import Names
from derive.posterior.sample_sums import sample_sum
from derive.statement.data import Datum, Event, Observed, Summary
from derive.statement.laws import Prior, Variable
from derive.statement.statement import Statement

_MOST_MULTIPLIED = 12  # draws whose densities are multiplied one by one even where the model factorises


class ImpossibleData(DoesNotExist):
    def __init__(self, cause: str = "they have probability zero wherever the prior has any") -> None:
        super().__init__(f"The data are impossible: {cause}.")


@dataclass
class Likelihood:
    """Where `support` holds it is `formula` times the omitted factors, which are free of the parameters; else 0."""

    facts: Facts  # with what the data imply about their own symbols, and the names of large numbers
    formula: sp.Expr = sp.S.One
    support: sp.Basic = sp.true
    omitted: list[Callable[[], sp.Expr]] = field(default_factory=list)  # put off, since only the evidence needs them

    def constant(self) -> sp.Expr:
        return sp.Mul(*(factor() for factor in self.omitted))


def known_facts(statement: Statement) -> Facts:
    """About the constants and the data's symbols: what is assumed, and what the laws require of them."""
    laws = [variable.distribution for variable in statement.model]
    laws += [law for prior in statement.priors for _, law in prior.parts]
    counts = dict(_counts_in_data(statement))
    conditions = [
        *statement.context.facts,
        *(condition for law in laws for condition in _required_by(law)),
        *(mass > 0 for prior in statement.priors for mass in _symbolic_masses(prior)),
        *(bound for name, span in counts.items() for bound in span.bounds(name)),
    ]
    whole = {
        item.subject for law in laws for item in law.requirements if item.domain.integers and item.subject.is_Symbol
    }
    integers = (whole | counts.keys() | statement.context.integers).difference(statement.parameters)
    return Facts().assuming(*(own for own in conditions if not own.has(*statement.parameters)), integers=integers)


def _required_by(law: Distribution) -> Iterator[sp.Basic]:
    for requirement in law.requirements:
        subject, domain = requirement.subject, requirement.domain
        if subject.is_Pow and subject.base.is_Symbol and domain.lower == 0 and domain.lower_open:
            yield subject.base > 0  # the s of variance = s^2 is meant to be the sd
        elif domain.integers and domain.lower == 0 and subject.is_Symbol:
            yield subject >= 1  # a symbolic number of trials is not meant to be 0
        else:
            yield from requirement.conditions
    if law.family is None and isinstance(law.support, Interval) and not law.discrete:
        yield law.support.lower < law.support.upper


def _symbolic_masses(prior: Prior) -> list[sp.Expr]:
    masses = [weight for weight, _ in prior.parts]
    masses += [
        law.density_at(point)
        for _, law in prior.parts
        if isinstance(law.support, Points)
        for point in law.support.values
    ]
    return [mass for mass in masses if mass.free_symbols and not mass.has(sp.Piecewise)]


def _counts_in_data(statement: Statement) -> Iterator[tuple[sp.Symbol, Interval]]:
    """Symbols for a count or for a sum of counts, with their ranges."""
    for datum in statement.data:
        span = datum.variable.distribution.support
        if not isinstance(span, Interval) or not span.integers:
            continue
        if isinstance(datum, Observed):
            yield from ((value, span) for value in datum.values if value.is_Symbol)
        elif (
            isinstance(datum, Summary) and datum.value.is_Symbol and datum.statistic == SampleSum(datum.variable.symbol)
        ):
            yield (
                datum.value,
                Interval(*(end if end.is_infinite else statement.size * end for end in (span.lower, span.upper))),
            )


def in_parameter_space(statement: Statement, facts: Facts) -> Facts:
    for parameter, space in statement.over.items():
        facts = facts.inside(parameter, space)
    return facts


def symbols_in(statement: Statement) -> set[sp.Symbol]:
    """All that the problem mentions, so that a new name avoids them."""
    return set(map(symbol, statement.words))


def likelihood_of(statement: Statement, facts: Facts, names: Names | None = None) -> Likelihood:
    """Raises ImpossibleData for a value that no parameter allows."""
    names = names or Names(symbols_in(statement))
    builder = _Builder(statement, names, Likelihood(facts))
    if statement.likelihood is not None:
        builder.likelihood.formula = statement.likelihood
    for variable in statement.model:
        builder.add(variable, [datum for datum in statement.data if datum.variable == variable])
    return replace(builder.likelihood, facts=builder.likelihood.facts.naming(names.values))


@dataclass
class _Builder:
    statement: Statement
    names: Names
    likelihood: Likelihood

    @property
    def facts(self) -> Facts:
        return self.likelihood.facts.naming(self.names.values)

    def add(self, variable: Variable, data: Sequence[Datum]) -> None:
        sample = Sample(variable.symbol, variable.distribution, self.statement.size)
        if values := [value for datum in data if isinstance(datum, Observed) for value in datum.values]:
            self._add_values(variable.distribution, Counter(values), variable.name)
        if summaries := [datum for datum in data if isinstance(datum, Summary)]:
            self._add_summaries(sample, summaries)
        for event, count in Counter(datum for datum in data if isinstance(datum, Event)).items():
            self._add_event(sample if event.is_of_sample else replace(sample, size=sp.S.One), event, count)

    def _restrict(self, condition: sp.Basic, subject: str, law: Distribution) -> None:
        """A condition on the parameters bounds the likelihood; one on the data's own symbols is a fact."""
        for part in sp.And.make_args(condition):
            if not part.free_symbols.isdisjoint(self.statement.parameters):
                self.likelihood.support &= part
            elif self.facts.decide(part) is False:
                raise ImpossibleData(f"{subject} is outside the support of {law.describe()}")
            else:
                self.likelihood.facts = self.likelihood.facts.assuming(part)

    def _place(self, value: sp.Expr, law: Distribution, subject: str) -> None:
        support, facts = law.support, self.likelihood.facts
        if isinstance(support, Points):
            return self._restrict(membership(value, support), f"{subject} = {value}", law)
        if support.integers:
            if value.is_integer is False:
                raise ImpossibleData(f"{subject} = {value} is not a whole number, as {law.describe()} needs")
            self.likelihood.facts = facts.assuming(integers=[value] if value.is_Symbol else [])
        elif value.free_symbols:
            support = replace(support, lower_open=True, upper_open=True)
            self.likelihood.facts = replace(facts, continuous=facts.continuous | value.free_symbols - facts.integers)
        return self._restrict(sp.And(*support.bounds(value)), f"{subject} = {value}", law)

    def _add_values(self, law: Distribution, counts: Counter[sp.Expr], name: str) -> None:
        rational = [value for value in counts if value.is_Rational]
        telling = [value for value in counts if not value.is_Rational]
        if rational and isinstance(law.support, Interval):
            by_size = sorted(
                rational, key=lambda value: value.p / value.q if abs(value.p).bit_length() < 1000 else value
            )
            fractions = [value for value in rational if not value.is_Integer] if law.discrete else []
            rational = [*fractions[:1], min(by_size[:9]), max(by_size[-9:])]
        for value in dict.fromkeys(rational + telling):
            self._place(value, law, name)
        law, size = self.names.within(law.in_variable(sp.Dummy(real=True))), counts.total()
        weights = (
            separate(law.log_density, law.variable, set(self.statement.parameters)) if size > _MOST_MULTIPLIED else None
        )
        if weights is None:
            is_exponent = any(power.exp.has(law.variable) for power in law.formula.atoms(sp.Pow))
            densities = (
                law.density_at(self.names.of(value, "xkyz") if is_exponent else value)
                ** self.names.of(sp.Integer(count), "m")
                for value, count in counts.items()
            )
            self.likelihood.formula *= sp.Mul(*densities)
            return
        self._add_sums(weights, lambda shape: sample_sum(shape, law.variable, counts), sp.Integer(size))
        rest = sp.expand(
            law.log_density - sp.Add(*(shape * weight for shape, weight in weights.items())), power_exp=False
        )
        parts = [part.as_independent(law.variable, as_Add=False) for part in sp.Add.make_args(rest)]
        self.likelihood.omitted.append(
            lambda: sp.exp(sp.Add(*(c * sample_sum(shape, law.variable, counts) for c, shape in parts)), evaluate=False)
        )

    def _add_sums(self, weights: dict[sp.Expr, sp.Expr], sum_of: Callable[[sp.Expr], sp.Expr], size: sp.Expr) -> None:
        sums = {
            shape: self.names.of(size, "nm") if shape == 1 else self.names.of(sum_of(shape), "s") for shape in weights
        }
        terms = (
            sums[shape] * term for shape, weight in weights.items() for term in sp.Add.make_args(sp.expand_mul(weight))
        )
        self.likelihood.formula *= sp.Mul(*map(exponential_of, terms))

    def _add_event(self, sample: Sample, event: Event, count: int) -> None:
        facts = in_parameter_space(self.statement, self.facts)
        found = by_law(indicator(event.condition), sample, self.names.in_use, facts)
        if found is None:
            raise InputError(f"data: the law of the statistic in {event.condition} is not known for this model")
        weight, laws = found[0], [self.names.within(law) for law in found[1]]
        facts = in_parameter_space(self.statement, self.facts)
        chance = formula_by_cases(lambda known: expect(weight, laws, known), facts, self.statement.parameters)
        if chance == 0:
            raise ImpossibleData(f"{event.condition} has probability zero under {sample.law.describe()}")
        self.likelihood.formula *= chance ** self.names.of(sp.Integer(count), "m")

    def _add_summaries(self, sample: Sample, summaries: Sequence[Summary]) -> None:
        """By the statistics' own law where that is known, and otherwise by factorising the sample's density."""
        if any(
            part.args[0].has(Statistic) for summary in summaries for part in sample.statistics_in(summary.statistic)
        ):
            self._restrict(sample.size >= 2, f"a spread in a sample of {sample.size}", sample.law)
        facts = in_parameter_space(self.statement, self.facts)
        statistics = sp.Tuple(*(summary.statistic for summary in summaries))
        found = by_law(statistics, sample, self.names.in_use, facts)
        for summary in summaries:
            self._note_sign(sample, summary)
        if found is None or len(found[1]) != len(summaries):
            return self._add_sufficient(sample, summaries)
        formulas, laws = found
        solution = self._solved(
            list(zip(formulas, (summary.value for summary in summaries), strict=True)), {law.variable for law in laws}
        )
        if len(solution) < len(laws):
            raise InputError(f"data: cannot use {statistics[0]}: give the value of a sum, a mean, a max or a min")
        for law in laws:
            self._add_values(law, Counter([solution[law.variable]]), f"the statistic {law.variable}")
        continuous = [law.variable for law in laws if not law.discrete]
        if continuous:
            stretch = sp.Matrix(formulas).jacobian(continuous).det().xreplace(solution)
            self.likelihood.omitted.append(lambda: 1 / abs(stretch))
        return None

    def _note_sign(self, sample: Sample, summary: Summary) -> None:
        """A statistic of positive terms is positive, and a mean lies in the support."""
        statistic, law = summary.statistic, sample.law
        terms = {part: sp.Dummy(real=True) for part in sample.statistics_in(statistic)}
        known = self.facts.inside(sample.symbol, law.support)
        known = known.assuming(
            *(
                name > 0
                for part, name in terms.items()
                if known.is_positive(part.args[0].xreplace(terms)) or part.args[0].is_nonnegative
            )
        )
        if not law.discrete and known.is_positive(statistic.xreplace(terms)):
            self._restrict(
                summary.value > 0 if summary.value.free_symbols else summary.value >= 0,
                f"{statistic} = {summary.value}",
                law,
            )

    def _solved(self, equations: list[tuple[sp.Expr, sp.Expr]], unknowns: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
        solution: dict[sp.Symbol, sp.Expr] = {}
        for left, right in sorted(equations, key=lambda pair: len(sp.expand(pair[0]).free_symbols & unknowns)):
            difference = sp.expand(left.xreplace(solution), power_exp=False) - right
            for unknown in sorted(difference.free_symbols & unknowns, key=lambda name: difference.diff(name).has(name)):
                try:
                    roots = closed_zeros(difference, unknown, Interval(), self.facts)
                except NoClosedForm:
                    continue
                if not roots:
                    raise ImpossibleData("no sample has these statistics")
                if len(roots) == 1:
                    solution = {name: value.xreplace({unknown: roots[0]}) for name, value in solution.items()}
                    solution[unknown] = sp.expand(roots[0]) if roots[0].has(*unknowns) else roots[0]
                    break
            else:
                if difference.is_number and difference != 0:
                    raise ImpossibleData("the statistics contradict each other")
        return solution

    def _add_sufficient(self, sample: Sample, summaries: Sequence[Summary]) -> None:
        law, x, parameters = self.names.within(sample.law), sample.symbol, set(self.statement.parameters)
        given = ", ".join(str(summary.statistic) for summary in summaries)
        refusal = InputError(
            f"data: {given} is not sufficient for this model, and its own law is not known; list the values"
        )
        weights = separate(law.log_density.xreplace({law.variable: x}), x, parameters)
        if weights is None or not isinstance(law.support, Interval):
            raise refusal
        needed = {shape: sample.sum_of(shape) for shape in weights}
        formulas = [sample.in_simple_sums(summary.statistic) for summary in summaries]
        statistics = sample.statistics_in(sp.Tuple(*formulas, *needed.values(), SampleMax(x), SampleMin(x)))
        unknowns = {part: sp.Dummy(real=True) for part in sp.ordered(statistics)}
        equations = [
            (formula.xreplace(unknowns), summary.value) for formula, summary in zip(formulas, summaries, strict=True)
        ]
        solution = self._solved(equations, set(unknowns.values()))
        sums = {shape: formula.xreplace(unknowns).xreplace(solution) for shape, formula in needed.items()}
        logarithm = sp.Add(*(sums[shape] * weight for shape, weight in weights.items()))
        if any(sp.cancel(logarithm.diff(name, theta)) != 0 for name in unknowns.values() for theta in parameters):
            raise refusal
        for kind, end in ((SampleMin, law.support.lower), (SampleMax, law.support.upper)):
            if (extreme := solution.get(unknowns[kind(x)])) is not None:
                self._place(extreme, law, f"{kind.word}({x})")
            elif end.free_symbols & parameters:
                raise refusal
        least, most = (solution.get(unknowns[kind(x)], sp.nan) for kind in (SampleMin, SampleMax))
        if sp.nan not in (least, most):
            self._restrict(least <= most, f"min({x}) = {least} with max({x}) = {most}", law)
        if (whole := solution.get(unknowns.get(SampleSum(x)))) is not None and not whole.has(*unknowns.values()):
            self._restrict(sp.And(*law.support.bounds(whole / sample.size)), f"mean({x}) = {whole / sample.size}", law)
        zeros = dict.fromkeys(unknowns.values(), sp.S.Zero)
        self._add_sums(weights, lambda shape: sums[shape].xreplace(zeros), sample.size)

        def unknown_constant() -> sp.Expr:
            raise InputError(f"the evidence needs the law of {given}, which is not known; list the values")

        self.likelihood.omitted.append(unknown_constant)
