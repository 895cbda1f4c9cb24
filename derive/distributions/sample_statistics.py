"""Formulas in a sample's statistics: in terms of sums of simple terms, by their law, and by their moments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from derive.calculus.facts import Facts
from derive.calculus.tidy import is_closed, tidy
from derive.calculus.totals import total
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES
from derive.distributions.measure import expect
from derive.distributions.sufficiency import reduce_sample
from derive.notation.plain import fresh_symbol
from derive.notation.statistics import SampleMax, SampleMean, SampleMin, SampleProduct, SampleSum, Statistic

_HIGHEST_MOMENT = 6


@dataclass(frozen=True)
class Sample:
    """`size` independent draws of `symbol`."""

    symbol: sp.Symbol
    law: Distribution
    size: sp.Expr

    def statistics_in(self, formula: sp.Basic) -> set[sp.Expr]:
        return {part for part in formula.atoms(Statistic) if part.has(self.symbol)}

    def sum_of(self, term: sp.Expr) -> sp.Expr:
        """The sum of a term over the sample, as a combination of sums of its simplest parts."""
        held = {part: sp.Dummy(real=True) for part in term.atoms(Statistic)}
        x = sp.Dummy(
            positive=(isinstance(self.law.support, Interval) and self.law.support.lower.is_nonnegative) or None,
            real=True,
        )
        opened = sp.expand(term.xreplace(held).xreplace({self.symbol: x}), power_exp=False)
        parts = (part.as_independent(x, as_Add=False) for part in sp.Add.make_args(opened))
        summed = (c * (self.size if shape == 1 else SampleSum(shape.xreplace({x: self.symbol}))) for c, shape in parts)
        return sp.Add(*summed).xreplace({name: part for part, name in held.items()})

    def in_simple_sums(self, formula: sp.Basic) -> sp.Basic:
        def simple(statistic: Statistic) -> sp.Expr:
            term = statistic.args[0]
            if self.size == 1:
                return term
            if isinstance(statistic, SampleProduct):
                return sp.exp(self.sum_of(sp.log(term)))
            if isinstance(statistic, SampleSum | SampleMean):
                return self.sum_of(term) / (self.size if isinstance(statistic, SampleMean) else 1)
            return statistic

        return formula.replace(lambda part: isinstance(part, Statistic) and part.has(self.symbol), simple)


def by_law(
    formula: sp.Expr, sample: Sample, taken: set[sp.Symbol], facts: Facts
) -> tuple[sp.Expr, list[Distribution]] | None:
    """The formula in one or two independent statistics whose laws are known, and those laws."""
    formula = sample.in_simple_sums(formula)
    t = fresh_symbol("tsuvw", taken | formula.free_symbols | sample.law.free_symbols | sample.size.free_symbols)
    for change, laws in _known_laws(sample, t, formula, facts):
        changed = formula.xreplace(change)
        if sample.statistics_in(changed):
            changed = changed.replace(lambda part: part.is_Add and part.has(sample.symbol), sp.expand)
        if not changed.has(sample.symbol):
            return changed, [law for law in laws if changed.has(law.variable)]
    return None


def _known_laws(
    sample: Sample, t: sp.Symbol, formula: sp.Expr, facts: Facts
) -> Iterator[tuple[dict, list[Distribution]]]:
    law, x, n = sample.law, sample.symbol, sample.size
    if n == 1:
        yield {x: t}, [law.in_variable(t)]
        return
    for term, term_law in _reductions(sample, t):
        combination = sample.sum_of(term.xreplace({law.variable: x}))
        if statistics := sample.statistics_in(combination):
            leading = max(statistics, key=sp.default_sort_key)
            weight = combination.coeff(leading)
            yield {leading: (t - (combination - weight * leading)) / weight}, [term_law]
    arguments = law.arguments
    if law.family == "Normal":  # the mean and the squares about it are independent
        u = fresh_symbol("uvw", formula.free_symbols | law.free_symbols | n.free_symbols | {t})
        spelling, spread = list(arguments.items())[1]
        variance = spread ** {"sd": 2, "variance": 1, "precision": -1}[spelling]
        sums = FAMILIES["Normal"](t, mean=n * arguments["mean"], variance=n * variance)
        squares = FAMILIES["Gamma"](u, shape=(n - 1) / 2, scale=2 * variance)
        yield {SampleSum(x): t, SampleSum(x**2): u + t**2 / n}, [sums, squares]
    if law.family == "Cauchy":
        yield {SampleSum(x): t}, [FAMILIES["Cauchy"](t, **{name: n * value for name, value in arguments.items()})]
    for kind in (SampleMax, SampleMin):
        if formula.has(kind(x)) and (extreme := _extreme_law(sample, kind, t, facts)):
            yield {kind(x): t}, [extreme]
    span = law.support
    if formula.has(SampleMax(abs(x))) and isinstance(span, Interval) and span.lower == -span.upper:
        folded = Distribution.typed(t, law.density_at(t) + law.density_at(-t), replace(span, lower=sp.S.Zero))
        if extreme := _extreme_law(replace(sample, law=folded.in_variable(law.variable)), SampleMax, t, facts):
            yield {SampleMax(abs(x)): t}, [extreme]


def _reductions(sample: Sample, t: sp.Symbol) -> Iterator[tuple[sp.Expr, Distribution]]:
    """Terms whose sum has a known law: those that are sufficient for an argument of the model, known or not."""
    law = sample.law
    for placeholder, value in law.bindings:
        own = sp.Dummy(real=True)
        freed = replace(
            law, bindings=tuple((name, own if name == placeholder else given) for name, given in law.bindings)
        )
        try:
            reduction = reduce_sample(freed, sample.size, own).substitute({own: value})
        except InputError:
            continue
        if reduction.kind is SampleSum:
            summed = FAMILIES[str(reduction.law.family)](t, **reduction.law.arguments)
            yield reduction.term, summed


def _extreme_law(sample: Sample, kind: type[Statistic], t: sp.Symbol, facts: Facts) -> Distribution | None:
    law, n, span = sample.law, sample.size, sample.law.support
    if not isinstance(span, Interval):
        return None
    inside = facts.inside(t, span)
    side = replace(span, upper=t) if kind is SampleMax else replace(span, lower=t)
    within = tidy(total(law.density, law.variable, side, inside), inside)
    if not is_closed(within):
        return None
    at_t = law.density_at(t)
    density = within**n * (1 - tidy(1 - at_t / within, inside) ** n) if span.integers else n * within ** (n - 1) * at_t
    return Distribution.typed(t, density, span)


def by_moments(formula: sp.Expr, sample: Sample, facts: Facts) -> sp.Expr | None:
    """The expectation of a polynomial in sums over the sample, from the moments of one draw."""
    formula = sample.in_simple_sums(formula)
    sums = {part: sp.Dummy() for part in sp.ordered(sample.statistics_in(formula))}
    generic = formula.xreplace(sums)
    if not sums or generic.has(sample.symbol) or not all(isinstance(part, SampleSum) for part in sums):
        return None
    if (
        not generic.is_polynomial(*sums.values())
        or (polynomial := sp.Poly(generic, *sums.values())).total_degree() > _HIGHEST_MOMENT
    ):
        return None
    terms = [part.args[0].xreplace({sample.symbol: sample.law.variable}) for part in sums]

    def moment(powers: tuple[int, ...]) -> sp.Expr:
        """Each way for the factors to share draws adds a product of one draw's moments."""
        factors = [term for term, power in zip(terms, powers, strict=True) for _ in range(power)]
        return sp.Add(*(
            prod(sample.size - j for j in range(len(blocks)))
            * prod(expect(prod(factors[i] for i in block), [sample.law], facts) for block in blocks)
            for blocks in multiset_partitions(len(factors))
        )) if factors else sp.S.One  # fmt: skip

    return sp.Add(*(coefficient * moment(powers) for powers, coefficient in polynomial.terms()))
