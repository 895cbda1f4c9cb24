"""The least sample size from which on no sample gives an interval longer than asked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import DoesNotExist, NoClosedForm
from derive.calculus.pieces import floor_of
from derive.calculus.tidy import tidy
from derive.checking.claims import Relation
from derive.classical.brevity import is_short
from derive.classical.confidence import Request, confidence_set
from derive.classical.estimation import likelihood_on_space
from derive.classical.maxima import NotAttained, Objective, maximum
from derive.classical.regions import CriticalValues, region_where
from derive.classical.tails import first_integer
from derive.core.domains import Interval
from derive.core.limits import LARGEST_SAMPLE
from derive.decision.rules import unseen_data
from derive.notation.guarded import substitute
from derive.notation.plain import fresh_symbol
from derive.posterior.likelihood import known_facts, symbols_in
from derive.posterior.workings import Workings
from derive.statement.statement import Statement

_UNBOUNDED = "No size is enough: at every size there are samples whose interval is longer, up to an infinite length."


def sample_size(request: Request, most: sp.Expr, statement: Statement, facts: Facts, workings: Workings) -> sp.Expr:
    """The longest interval over real values of the statistics bounds the size; whole values may then allow less."""
    n, statement = _with_open_size(statement)
    unseen = unseen_data(statement)
    data, known = list(unseen.meanings), known_facts(unseen.statement)
    given = facts.assuming(*known.conditions, n >= 1, integers=known.integers | {n})
    given = likelihood_on_space(unseen.statement, given)[1]
    bounds = tuple(fact for fact in given.conditions if fact.has(*data))
    workings.derivation.section("The sample")
    for name, meaning in unseen.meanings.items():
        workings.cite(name, meaning, "A sample of size ", n, " enters through")
    interior = given.assuming(*(own.strict for own in bounds))
    length, critical = _length(request, unseen.statement, interior, data, workings)
    facts = _without(critical.facts, data)
    if any(value.has(*data) for value in critical.values.values()):
        widest = critical.spelled_out(length).xreplace(_widest_sample(request, statement, data))
        return _by_search(most - widest, n, facts, workings)

    data = [name for name in data if length.has(name)]
    squared = sp.expand(tidy(length**2, critical.facts), deep=False)
    bounds = tuple(bound for bound in bounds if not bound.free_symbols.isdisjoint(data))
    on_reals = Objective(squared, dict.fromkeys(data, Interval()), bounds)
    envelope = formula_by_cases(lambda own: _greatest(on_reals, own), facts, [n])
    if any(value.has(n) for value in critical.values.values()):
        return _by_search(most - critical.spelled_out(sp.sqrt(envelope)), n, facts, workings)
    size = _size_for(envelope, most, n, replace(critical, facts=facts), workings)
    if not given.integers.isdisjoint(data):
        if not size.is_Integer:
            raise NoClosedForm("the size for a count needs numbers for the level and the length")
        whole = replace(on_reals, spaces={name: Interval(integers=name in given.integers) for name in data})
        while size > 1 and facts.at_most(_greatest(whole.given({n: size - 1}), facts), most**2):
            size -= 1
            workings.note("Whole counts miss the greatest length, which lets a smaller size do than its bound shows.")
    return critical.spelled_out(size)


def _greatest(squared: Objective, facts: Facts) -> sp.Expr:
    try:
        return tidy(squared.formula.xreplace(maximum(squared, facts).point), facts)
    except NotAttained as absence:
        if absence.infinite:
            raise DoesNotExist(_UNBOUNDED) from None
        raise NoClosedForm("no one sample gives the longest interval") from None


def _size_for(envelope: sp.Expr, most: sp.Expr, n: sp.Symbol, critical: CriticalValues, workings: Workings) -> sp.Expr:
    """From which on the bound on the squared length is low enough."""
    facts, derivation = critical.facts, workings.derivation
    with critical.asking():
        enough = region_where([most**2 - envelope], n, Interval(sp.S.Zero), _without(facts, [n]), workings)
    if not enough or enough[-1].upper != sp.oo:
        raise DoesNotExist("No size is enough: the longest interval does not shrink to that length.")
    least = enough[-1].lower
    derivation.section("The size")
    if is_short(longest := tidy(sp.sqrt(envelope), facts), least):
        workings.cite(
            longest, most, "The greatest length over all samples must be short enough", relation=Relation.AT_MOST
        )
        workings.cite(n, least, "That holds for", relation=Relation.AT_LEAST)
    return sp.Max(1, -floor_of(-least, facts)) if facts.is_number(least) else sp.ceiling(least)


def _with_open_size(statement: Statement) -> tuple[sp.Symbol, Statement]:
    """The size is the problem's own symbol for it, or for a binomial's trials; or else a new one."""
    trials = {own.distribution.arguments["n"] for own in statement.model if own.distribution.family == "Binomial"}
    statement = replace(statement, data=())
    if statement.size == 1 and len(trials) == 1 and (n := trials.pop()).is_Symbol:
        return n, statement
    n = statement.size if statement.size.is_Symbol else fresh_symbol("nN", symbols_in(statement))
    return n, replace(statement, size=n, source={**statement.source, "size": (n.name,)})


def _length(
    request: Request, statement: Statement, facts: Facts, data: list[sp.Symbol], workings: Workings
) -> tuple[sp.Expr, CriticalValues]:
    """From the lowest end to the highest, as a formula in the data."""
    found: list[CriticalValues] = []

    def length(known: Facts) -> sp.Expr:
        own = Workings()
        interval = confidence_set(request, statement, known, own)
        workings.derivation.steps += [] if found else own.derivation.steps
        found.append(interval.critical)
        lowest, highest = interval.spans[0].lower, interval.spans[-1].upper
        if lowest.is_infinite or highest.is_infinite:
            raise DoesNotExist(_UNBOUNDED)
        return tidy(highest - lowest, interval.critical.facts)

    formula = formula_by_cases(length, facts, data)
    critical = found[0]
    kept = (own for own in critical.facts.conditions if own in facts.conditions or not own.has(*data))
    return formula, replace(critical, facts=replace(critical.facts, conditions=tuple(kept)))


def _without(facts: Facts, names: Sequence[sp.Symbol]) -> Facts:
    conditions = tuple(own for own in facts.conditions if not own.has(*names))
    return replace(facts, conditions=conditions, integers=facts.integers.difference(names))


def _widest_sample(request: Request, statement: Statement, data: list[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """For the exact interval of a count."""
    law = statement.model[0].distribution
    arguments = {name: (value / request.quantity).is_number for name, value in law.arguments.items()}
    if (
        law.family == "Poisson"
        and arguments["rate"]
        and getattr(statement.over.get(request.quantity), "upper", 0) == sp.oo
    ):
        raise DoesNotExist(_UNBOUNDED)
    if len(data) > 1 or law.family not in ("Bernoulli", "Binomial") or not arguments["p"]:
        raise NoClosedForm("cannot find the longest exact interval for this model; use method=score")
    return {data[0]: sp.floor(statement.size * law.arguments.get("n", 1) / 2)}


def _by_search(margin: sp.Expr, n: sp.Symbol, facts: Facts, workings: Workings) -> sp.Expr:
    """For a length that holds quantiles which move with the size; the margin is how much longer it might be."""
    if not facts.is_number(sp.Lambda(n, margin)):
        raise NoClosedForm("the size for this interval needs numbers for all the symbols")

    def is_enough(size: int) -> bool:
        return all(
            facts.holds(relation(substitute(margin, {n: sp.Integer(own)}, hold=True), ">=")) for own in (size, size + 1)
        )

    workings.proved = False
    workings.note("The size comes from a search, which takes the longest interval to shrink as the size grows.")
    return sp.Integer(first_integer(is_enough, sp.Integer(2), sp.Integer(LARGEST_SAMPLE)))
