"""The asks about a posterior: summaries, probabilities, sets and the evidence."""

from __future__ import annotations

import sympy as sp

from derive.asks.inquiry import Finding, Inquiry
from derive.calculus.branches import settled
from derive.calculus.failures import DoesNotExist, Infinite
from derive.calculus.tidy import tidy
from derive.checking.claims import Relation
from derive.notation.labels import Label
from derive.posterior.highest_density import highest_density
from derive.posterior.posterior import Improper
from derive.posterior.quantiles import Optimum
from derive.posterior.summaries import expectation, law_of, mode_of, note_ties, probability, quantile_of
from derive.posterior.workings import Workings


def mean(inquiry: Inquiry) -> Finding:
    quantity = inquiry.quantity()
    weight, belief = inquiry.belief_about(quantity, "The mean")
    try:
        return Finding(inquiry.workings.label("E[{}]", quantity), expectation(belief, weight, inquiry.workings))
    except Infinite as cause:
        raise DoesNotExist(*cause.args, " So the mean does not exist.") from None


def variance(inquiry: Inquiry) -> Finding:
    quantity, workings = inquiry.quantity(), inquiry.workings
    weight, belief = inquiry.belief_about(quantity, "The variance")
    try:
        second, first = (expectation(belief, weight**power, workings) for power in (2, 1))
    except Infinite as cause:
        raise DoesNotExist(*cause.args, " So there is no finite variance.") from None
    label, value = inquiry.workings.label("Var[{}]", quantity), tidy(second - first**2, belief.facts)
    moments = [inquiry.workings.label("E[{}]", weight**power) for power in (2, 1)]
    if workings.knows(*moments):
        workings.work_out(label, moments[0] - moments[1] ** 2, value)
    return Finding(label, value)


def standard_deviation(inquiry: Inquiry) -> Finding:
    value = tidy(sp.sqrt(variance(inquiry).value), inquiry.facts)
    return Finding(inquiry.workings.label("sd[{}]", inquiry.quantity()), value)


def _chosen(found: Optimum, what: str, workings: Workings) -> sp.Expr:
    note_ties(found, what, workings)
    workings.proved &= found.proved
    return found.value


def median(inquiry: Inquiry) -> Finding:
    quantity = inquiry.quantity()
    subject, belief = inquiry.belief_about(quantity, "The median")
    found = quantile_of(belief, subject, sp.S.Half, inquiry.workings)
    return Finding(inquiry.workings.label("median[{}]", quantity), _chosen(found, "median", inquiry.workings))


def quantile(inquiry: Inquiry) -> Finding:
    quantity, level = inquiry.quantity(), inquiry.level(inquiry.arguments[1])
    subject, belief = inquiry.belief_about(quantity, "The quantile")
    found = quantile_of(belief, subject, level, inquiry.workings)
    return Finding(inquiry.workings.label("q_{}[{}]", level, quantity), _chosen(found, "quantile", inquiry.workings))


def mode(inquiry: Inquiry) -> Finding:
    quantity = inquiry.quantity()
    subject, belief = inquiry.belief_about(quantity, "The mode")
    found = mode_of(belief, subject, inquiry.workings)
    return Finding(inquiry.workings.label("mode[{}]", quantity), _chosen(found, "mode", inquiry.workings))


def interval(inquiry: Inquiry) -> Finding:
    quantity, level = inquiry.quantity(), inquiry.level(inquiry.arguments[1])
    subject, belief = inquiry.belief_about(quantity, "The equal-tailed interval")
    lower, upper = (quantile_of(belief, subject, (1 + side * level) / 2, inquiry.workings) for side in (-1, 1))
    if not (lower.unique and upper.unique):
        inquiry.workings.note("An end is not unique, since the law has a gap there; the least is given.")
    return Finding(quantity, (lower.value, upper.value))


def hpd(inquiry: Inquiry) -> Finding:
    quantity, level, workings = inquiry.quantity(), inquiry.level(inquiry.arguments[1]), inquiry.workings
    subject, belief = inquiry.belief_about(quantity, "The highest-density set")
    law = law_of(belief, subject, workings)
    region = highest_density(law, level)
    workings.proved &= region.proved
    density = inquiry.workings.label("f({})", law.variable)
    event = Label("{} >= {}", density, Label("c"))
    reason = ("The set is where the density reaches the greatest height ", Label("c"), " with")
    workings.cite(
        workings.label("P({})", event), level, *reason, relation=Relation.AT_LEAST if law.discrete else Relation.EQUAL
    )
    if not region.unique:
        workings.note("The set is not unique: other values have the same density as some that it holds.")
    if len(region.ends) > 2:
        workings.note(f"The set is a union of {len(region.ends) // 2} intervals.")
    held = () if region.probability is None else ((Label("probability"), region.probability),)
    return Finding(quantity, region.ends, held)


def chance(inquiry: Inquiry) -> Finding:
    event = inquiry.event()
    condition, belief = inquiry.belief_about(event, "The probability")
    return Finding(inquiry.workings.label("P({})", event), probability(belief, condition, inquiry.workings))


def evidence(inquiry: Inquiry) -> Finding:
    posterior, label = inquiry.posterior(), Label("f(data)")
    value = posterior.evidence()
    inquiry.workings.derivation.section("The evidence")
    reason = "The normaliser, with the constant factors of prior and likelihood put back, is"
    inquiry.workings.cite(label, value, reason)
    return Finding(label, value)


def bayes_factor(inquiry: Inquiry) -> Finding:
    event, posterior, workings = inquiry.event(), inquiry.posterior(), inquiry.workings
    if event.has(*(variable.symbol for variable in inquiry.statement.model)):
        raise inquiry.arguments[0].error("a Bayes factor is for an event in the parameters")
    workings.derivation.section("The Bayes factor")
    try:
        prior = posterior.prior_belief()
    except Improper:
        raise Improper("The prior is improper, so it gives the event no odds and there is no Bayes factor.") from None
    odds, given = [], workings.given
    for belief, workings.given in ((prior, False), (posterior.belief, given)):
        inside, outside = (probability(belief, side, workings) for side in (event, sp.Not(event)))
        if belief is prior and 0 in (inside, outside):
            raise DoesNotExist(
                f"The event has prior probability {inside}, so it has no prior odds; a point null needs a point mass."
            )
        if outside == 0:
            raise DoesNotExist("The data make the event certain, so the Bayes factor is infinite.")
        odds.append(inside / outside)
    label, value = Label("B"), tidy(settled(odds[1] / odds[0], posterior.facts), posterior.facts)
    if not value.has(sp.Integral, sp.Sum):
        quotient = sp.Mul(odds[1], sp.Pow(odds[0], -1, evaluate=False), evaluate=False)
        workings.work_out(label, quotient, value, "The posterior odds over the prior odds")
    return Finding(label, value)
