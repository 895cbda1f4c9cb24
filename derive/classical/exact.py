"""Exact confidence sets: the parameter values that put the data in neither tail of a statistic's law."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts
from derive.calculus.tidy import tidy
from derive.calculus.totals import total
from derive.classical.brevity import is_short
from derive.classical.pivots import Pivot, pivot_for
from derive.classical.regions import CriticalValues
from derive.classical.statistics import Reduced, pooled
from derive.classical.subjects import Subject
from derive.classical.tails import Tail, quantile, standard_tail
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.measure import indicator
from derive.notation.labels import Label
from derive.posterior.kernels import split_kernel
from derive.posterior.workings import Workings
from derive.statement.statement import Statement

_LETTERS = {"Normal": "z", "StudentT": "t", "ChiSquared": "c", "Beta": "b"}


def basis_of(subject: Subject, statement: Statement, facts: Facts) -> Reduced | Pivot:
    """A statistic whose law depends on the subject alone, or else a pivot. Raises InputError if there is neither."""
    others = set(statement.parameters) - {subject.variable}
    statistic = None if subject.change else pooled(statement, subject.variable, facts)
    value = statistic.value if statistic else None
    if statistic and value is not None and others.isdisjoint(statistic.law.free_symbols | value.free_symbols):
        return statistic
    if (pivot := pivot_for(subject, statement, facts)) is not None:
        return pivot
    raise InputError(
        f"the exact method does not apply: these data have no statistic whose law is known and depends on "
        f"{subject.meaning} alone; use method=score or method=wald"
    )


def exact_gaps(
    subject: Subject, statement: Statement, level: sp.Expr, critical: CriticalValues, workings: Workings
) -> list[sp.Expr]:
    """Formulas in the subject's variable, of which none is negative just on the set."""
    basis, least = basis_of(subject, statement, critical.facts), (1 - level) / 2
    if isinstance(basis, Pivot):
        words = f"The pivot is {basis.words}. Whatever the parameters are, its law is "
        pivot = critical.unnamed.spelled_out(basis.formula.xreplace({subject.variable: subject.meaning}))
        shown = pivot if is_short(pivot) else Label("pivot")
        workings.cite(Label("Q"), shown, words, basis.law.describe())
        critical.facts = critical.facts.assuming(*(own for item in basis.law.requirements for own in item.conditions))
        tails = (Tail(basis.law, basis.formula, below) for below in (True, False))
        return [_beyond_quantile(own, least, critical, workings) for own in tails]
    law, value = basis.law, basis.value
    assert value is not None
    kind = "The sufficient statistic" if basis.sufficient else "The statistic"
    words = " has the law " if law.family else " has the mass " if law.discrete else " has the density "
    shown = value if is_short(value) else Label("observed")
    workings.cite(basis.formula, shown, f"{kind} ", law.variable, words, law.describe(), ". Its value is")
    gaps = []
    for below in (True, False):
        if _rules_out_nothing(law, value, below, subject.variable, critical.facts):
            continue
        tail = standard_tail(law, value - int(law.discrete and not below))
        if tail is not None and not tail.law.free_symbols & {subject.variable}:
            tail = replace(tail, point=settled(tail.point, critical.facts.inside(subject.variable, subject.space)))
            gaps.append(_beyond_quantile(tail if below else tail.complement, least, critical, workings))
        else:
            gaps.append(_chance_beyond(law, value, below, subject, critical.facts) - least)
    if law.discrete:
        workings.note("The data are discrete, so the true coverage is at least the level, and mostly more.")
    return gaps


def _rules_out_nothing(law: Distribution, value: sp.Expr, below: bool, theta: sp.Symbol, facts: Facts) -> bool:
    """Whether the tail holds the whole of a count's law."""
    if not isinstance(law.support, Interval) or not law.discrete:
        return False
    is_last = value >= law.support.upper if below else value <= law.support.lower
    return not is_last.has(theta) and facts.holds(is_last)


def _beyond_quantile(tail: Tail, least: sp.Expr, critical: CriticalValues, workings: Workings) -> sp.Expr:
    """Not negative where the tail's chance is at least `least`."""
    family = str(tail.law.family)
    is_symmetric = family in ("Normal", "StudentT")
    level = least if tail.below and not is_symmetric else 1 - least
    value = quantile(tail.law, level, critical.facts)
    name = next((name for name, own in critical.values.items() if own == value), None)
    if name is None:
        name = critical.name(_LETTERS[family], value)
        workings.derivation.define(name, value, "The quantile of ", tail.law.describe(), " at ", level, " is:")
        critical.facts = critical.facts.assuming(*[name < 1] * (family == "Beta"))
        if len(critical.values) == 2:  # the quantile of the lower tail is the smaller
            other = next(iter(critical.values))
            critical.facts = critical.facts.assuming(name < other if tail.below else other < name)
    bound = -name if is_symmetric and tail.below else name
    return tail.point - bound if tail.below else bound - tail.point


def _chance_beyond(law: Distribution, value: sp.Expr, below: bool, subject: Subject, facts: Facts) -> sp.Expr:
    """Of the value or any further out. An upper tail goes by its complement, which for a count is a finite sum."""
    t, theta = law.variable, subject.variable
    if not law.discrete and (tail := standard_tail(law, value)) is not None:
        return (tail if below else tail.complement).chance

    def head(known: Facts) -> sp.Expr:
        density = sp.Mul(*split_kernel(law.density, [t], known))
        return tidy(total(density * indicator(t <= value if below else t < value), t, law.support, known), known)

    chance = formula_by_cases(head, facts.inside(theta, subject.space), [theta])
    return chance if below else 1 - chance
