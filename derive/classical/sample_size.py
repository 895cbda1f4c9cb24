"""The least sample size from which on no sample gives an interval longer than asked."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import DoesNotExist, NoClosedForm
from derive.calculus.pieces import floor_of
from derive.calculus.tidy import tidy
from derive.checking.claims import Claim, Relation
from derive.classical.confidence import Request, confidence_set
from derive.classical.estimation import likelihood_on_space
from derive.classical.estimation_steps import is_short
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
_SIZES = Interval(sp.S.Zero)


def sample_size(request: Request, most: sp.Expr, statement: Statement, facts: Facts, workings: Workings) -> sp.Expr:
    """The longest interval over real values of the statistics bounds the size; whole values may then allow less."""
    n, statement = _with_open_size(statement)
    unseen = unseen_data(statement)
    data, known = list(unseen.meanings), known_facts(unseen.statement)
    given = likelihood_on_space(
        unseen.statement, facts.assuming(*known.conditions, n >= 1, integers=known.integers | {n})
    )[1]
    bounds = tuple(fact for fact in given.conditions if fact.has(*data))
    for name, meaning in unseen.meanings.items():
        workings.derivation.cite(Claim(name, Relation.EQUAL, meaning), "A sample of size ", n, " enters through")
    length, critical = _length(
        request, unseen.statement, given.assuming(*(own.strict for own in bounds)), data, workings
    )
    facts = replace(critical.facts, conditions=tuple(own for own in critical.facts.conditions if not own.has(*data)))
    facts = replace(facts, integers=facts.integers - {*data})
    if any(value.has(*data) for value in critical.values.values()):
        return _by_search(
            critical.spelled_out(length), most, n, _widest_sample(request, statement, data), facts, workings
        )

    def longest(size: sp.Expr, whole: bool, known: Facts) -> sp.Expr:
        spaces = {name: Interval(integers=whole and name in given.integers) for name in data if length.has(name)}
        own = tuple(bound for bound in bounds if bound.has(*spaces)) if spaces else ()
        squared = Objective(sp.expand(tidy(length**2, critical.facts), deep=False), spaces, own).given({n: size})
        try:
            return tidy(squared.formula.xreplace(maximum(squared, known).point), known)
        except NotAttained as absence:
            raise (
                DoesNotExist(_UNBOUNDED) if absence.infinite else NoClosedForm("no sample gives a longest interval")
            ) from None

    envelope = formula_by_cases(lambda known: longest(n, False, known), facts, [n])
    if any(value.has(n) for value in critical.values.values()):
        return _by_search(critical.spelled_out(sp.sqrt(envelope)), most, n, {}, facts, workings)
    workings.derivation.section("The size")
    if is_short(shown := tidy(sp.sqrt(envelope), facts)):
        workings.derivation.cite(
            Claim(shown, Relation.AT_MOST, most), "It is enough that the greatest length over all samples is short"
        )
    with critical.asking():
        enough = region_where([most**2 - envelope], n, _SIZES, _for_any_size(facts, n), workings)
    if not enough or enough[-1].upper != sp.oo:
        raise DoesNotExist("No size is enough: the longest interval does not shrink to that length.")
    least = enough[-1].lower
    size = sp.Max(1, -floor_of(-least, facts)) if facts.is_number(least) else sp.ceiling(least)
    if not given.integers.isdisjoint(length.free_symbols & {*data}):
        if not size.is_Integer:
            raise NoClosedForm("the size for a count needs numbers for the level and the length")
        while size > 1 and facts.holds(relation(most**2 - longest(size - 1, True, facts), ">=")):
            size -= 1
    return critical.spelled_out(size)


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


def _for_any_size(facts: Facts, n: sp.Symbol) -> Facts:
    return replace(
        facts, conditions=tuple(own for own in facts.conditions if not own.has(n)), integers=facts.integers - {n}
    )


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


def _by_search(
    length: sp.Expr, most: sp.Expr, n: sp.Symbol, widest: dict[sp.Symbol, sp.Expr], facts: Facts, workings: Workings
) -> sp.Expr:
    """For a length that holds quantiles which move with the size."""
    margin = most - length.xreplace(widest)
    if not facts.is_number(sp.Lambda(n, margin)):
        raise NoClosedForm("the size for this interval needs numbers for all the symbols")

    def is_enough(size: int) -> bool:
        return all(
            facts.holds(relation(substitute(margin, {n: sp.Integer(own)}, hold=True), ">=")) for own in (size, size + 1)
        )

    workings.proved = False
    workings.note("The size comes from a search, which takes the longest interval to shrink as the size grows.")
    return sp.Integer(first_integer(is_enough, sp.Integer(2), sp.Integer(LARGEST_SAMPLE)))
