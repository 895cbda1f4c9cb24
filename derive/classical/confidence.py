"""Confidence sets, by any of the three methods."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist
from derive.calculus.tidy import is_closed, tidy
from derive.checking.claims import Claim, Relation
from derive.classical.asymptotic import is_one_interval, require_regular, score_gaps, wald_variance
from derive.classical.brevity import is_short
from derive.classical.estimation import fit, likelihood_on_space
from derive.classical.estimation_steps import estimate_label
from derive.classical.exact import exact_gaps
from derive.classical.regions import CriticalValues, image, region_where
from derive.classical.subjects import subject_of
from derive.classical.tails import NORMAL, quantile
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.notation.labels import Label
from derive.numerics import Root
from derive.posterior.likelihood import symbols_in
from derive.posterior.workings import Workings
from derive.statement.statement import Statement

METHODS = ("exact", "score", "wald")


@dataclass(frozen=True)
class Request:
    quantity: sp.Expr
    level: sp.Expr
    method: str


@dataclass(frozen=True)
class ConfidenceSet:
    """Its ends are formulas in the names of the critical values."""

    spans: list[Interval]
    critical: CriticalValues

    @property
    def ends(self) -> tuple[sp.Expr, ...]:
        return tuple(end.xreplace(self.critical.values) for span in self.spans for end in (span.lower, span.upper))


def normal_quantile(level: sp.Expr, critical: CriticalValues, workings: Workings) -> sp.Symbol:
    z = critical.name("z", quantile(NORMAL, (1 + level) / 2, critical.facts))
    workings.derivation.define(z, critical.values[z], "The standard normal quantile at ", (1 + level) / 2, " is:")
    return z


def confidence_set(request: Request, statement: Statement, facts: Facts, workings: Workings) -> ConfidenceSet:
    """Raises InputError where the method does not apply, and DoesNotExist where it gives no set."""
    if request.method != "exact":
        require_regular(statement, request.method)
    elif not statement.model:
        raise InputError("the exact method needs a model and data, not a likelihood alone; use method=wald")
    if request.method == "wald":
        return _wald(request, statement, facts, workings)
    facts = likelihood_on_space(statement, facts)[1]
    subject, critical = subject_of(request.quantity, statement, facts), CriticalValues(facts, symbols_in(statement))
    workings.derivation.section(f"The {request.method} interval")
    if request.method == "exact":
        gaps, inside = exact_gaps(subject, statement, request.level, critical, workings), None
    else:
        z = normal_quantile(request.level, critical, workings)
        gaps = score_gaps(subject, z, statement, critical.facts, workings)
        inside = _estimate(subject.meaning, statement, facts)
    x, facts = subject.variable, critical.facts
    with critical.asking():
        spans = region_where(gaps, x, subject.space, facts, workings, inside)
    if request.method == "score" and len(spans) == 1 and is_one_interval(subject, statement):
        workings.proved |= isinstance(spans[0].lower, Root) and isinstance(spans[0].upper, Root)
    if not spans:
        raise DoesNotExist(f"The set is empty: at this level the data rule out every value of {subject.meaning}.")
    _show_ends(gaps, x, spans, request.method, critical, workings)
    if not subject.change:
        with critical.asking():
            spans = image(request.quantity, x, spans, subject.space, facts)
        if request.quantity != x:
            workings.note("These are the values of ", request.quantity, " on the set for ", x, ".")
    if not workings.proved:
        workings.note("The ends come from a scan, which cannot rule out that the set has further parts.")
    return ConfidenceSet(spans, critical)


def _estimate(quantity: sp.Expr, statement: Statement, facts: Facts) -> sp.Expr | None:
    """Where the score vanishes, unless that is outside the space."""
    try:
        return fit(statement, facts, Workings()).estimate(quantity)
    except DoesNotExist:
        return None


def _show_ends(
    gaps: list[sp.Expr], x: sp.Symbol, spans: list[Interval], method: str, critical: CriticalValues, workings: Workings
) -> None:
    """Have the judge check that each end in closed form turns an inequality into an equation."""
    facts, derivation, plain = critical.facts, workings.derivation, critical.unnamed.spelled_out
    ends = [end for span in spans for end in (span.lower, span.upper) if not end.is_Atom and is_closed(end)]
    workings.under(critical.unnamed)
    for gap, name in zip(gaps, ["h"] if len(gaps) == 1 else ["g", "h"], strict=False):
        if not is_short(plain(gap)):
            continue
        function, tail = sp.Function(name), "the other" if name == "h" and len(gaps) > 1 else "one"
        lead = f"The data are outside {tail} tail of that law" if method == "exact" else "That holds"
        lead += f" on {tail} side" * (method != "exact" and len(gaps) > 1)
        derivation.define(function(x), plain(gap), f"{lead} where this is not negative:")
        own = (end for end in ends if is_short(plain(end)) and all(gap.has(c) for c in critical.values if end.has(c)))
        for end in own:
            if facts.equal(gap.xreplace({x: end}), sp.S.Zero):
                derivation.equate(function(plain(end)), sp.S.Zero, "A zero of it is an end of the set:")


def _wald(request: Request, statement: Statement, facts: Facts, workings: Workings) -> ConfidenceSet:
    quantity, found = request.quantity, fit(statement, facts, workings)
    workings.derivation.section("The Wald interval")
    centre = found.estimate(quantity)
    variance = wald_variance(quantity, found, statement, workings)
    critical = CriticalValues(found.facts, symbols_in(statement))
    z, error = normal_quantile(request.level, critical, workings), tidy(sp.sqrt(variance), found.facts)
    claim = Claim(abs(estimate_label(quantity) - quantity), Relation.AT_MOST, z * sp.sqrt(Label("V")))
    workings.derivation.cite(claim, "The estimate is taken to be normal with that variance")
    span, space = Interval(centre - z * error, centre + z * error), statement.over.get(quantity)
    if variance == 0:
        workings.note("The estimated variance is zero, so the interval is one point; the other methods do better.")
    elif isinstance(space, Interval):
        beyond = (sp.Lt(span.lower, space.lower, evaluate=False), sp.Gt(span.upper, space.upper, evaluate=False))
        if critical.facts.is_number(centre + error) and any(map(critical.facts.decide, beyond)):
            workings.note("The interval reaches outside the parameter space.")
    return ConfidenceSet([span], critical)
