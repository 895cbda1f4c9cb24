"""The Bayes action: the one with the least expected loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.extrema import Peak, highest
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, Infinite, NoClosedForm
from derive.calculus.pieces import floor_of
from derive.calculus.tidy import tidy
from derive.core.domains import Domain, Interval, Points
from derive.core.errors import InputError
from derive.decision.formula_losses import ALL_INFINITE, expected_loss_label, minimise_formula
from derive.distributions.measure import refined
from derive.notation.labels import Label
from derive.notation.plain import membership
from derive.posterior.posterior import Belief
from derive.posterior.quantiles import Optimum
from derive.posterior.summaries import QUANTILE, defining, expectation, mode_of, quantile_of
from derive.posterior.workings import Workings
from derive.statement.losses import ACTION, Loss

BEST = Label("{}*", ACTION)
_MOST_ACTIONS_SHOWN = 8
_MOST_COMPARED = 100  # whole numbers that are tried one by one


def bayes_action(belief: Belief, target: sp.Expr, loss: Loss, actions: Domain | None, workings: Workings) -> Optimum:
    workings.derivation.section("The Bayes action")
    if isinstance(actions, Interval) and actions.integers and (count := actions.upper - actions.lower + 1).is_Integer:
        actions = Points(tuple(actions.lower + j for j in range(count))) if count <= _MOST_COMPARED else actions
    if loss.name == "zero-one":
        return _most_probable(belief, target, actions, workings)
    if loss.name == "table" and not (isinstance(actions, Points) and dict(loss.rows).keys() >= set(actions.values)):
        raise InputError("actions: with a loss table, the actions are among its rows")
    if isinstance(actions, Points):
        return best_of(belief, [(action, loss.formula(target, action)) for action in actions.values], workings)
    whole = replace(actions, integers=False) if actions else None
    if loss.name == "formula":
        found = minimise_formula(belief, loss.formula(target), target, whole, workings)
    else:
        found = _named_action(belief, target, loss, workings)
        if whole is not None and not belief.hull.decide(sp.And(*whole.bounds(target))):
            found = _clipped(found, whole, belief.facts, workings)
    if actions is None or not actions.integers:
        return found
    if not found.alone:
        raise NoClosedForm("the expected loss has several local minima, so list the whole numbers under actions")
    below = floor_of(found.value, belief.facts)
    near = [whole for whole in (below, below + 1) if belief.facts.holds(membership(whole, actions))]
    return best_of(belief, [(action, loss.formula(target, action)) for action in near], workings)


def _named_action(belief: Belief, target: sp.Expr, loss: Loss, workings: Workings) -> Optimum:
    """Each is known in terms of a moment or a quantile."""
    if loss.name in ("absolute", "pinball"):
        level = loss.arguments[0] if loss.arguments else sp.S.Half
        what = ("median",) if loss.name == "absolute" else ("quantile at level ", level)
        found = quantile_of(belief, target, level, workings)
        workings.cite(BEST, QUANTILE, f"Under {loss.name} loss the Bayes action is the ", *what)
        _note_if_infinite(belief, target, workings)
        return found
    moment = sp.Dummy()
    if loss.name == "squared":
        weight, rule, others = target, moment, target**2
    elif loss.name == "linex":
        (a,) = loss.arguments
        weight, rule, others = sp.exp(-a * target), -sp.log(moment) / a, target
    else:
        if any(cell.inside(belief.facts).decide(sp.Gt(cell.here(target), 0)) is not True for cell in belief.cells):
            raise InputError(f"loss: entropy loss needs {target} to be positive")
        weight, rule, others = 1 / target, 1 / moment, sp.log(target)
    try:
        value = expectation(
            belief, weight, workings, f"Under {loss.name} loss the Bayes action follows from the expectation"
        )
    except Infinite as cause:
        raise DoesNotExist(
            *cause.args, " So every action has an infinite expected loss, and there is no Bayes action."
        ) from None
    action = tidy(rule.xreplace({moment: value}), belief.facts)
    label = workings.label("E[{}]", weight)
    if workings.knows(label):
        workings.work_out(BEST, rule.xreplace({moment: label}), action, "The expected loss is least for the action")
    _note_if_infinite(belief, others, workings)
    return Optimum.at(action)


def _note_if_infinite(belief: Belief, weight: sp.Expr, workings: Workings) -> None:
    if not belief.has_expectation(weight):
        workings.note("The expectation of ", belief.size_of(weight), " is infinite. ", ALL_INFINITE)


def _clipped(found: Optimum, actions: Interval, facts: Facts, workings: Workings) -> Optimum:
    """A convex expected loss is least at the allowed action nearest to its minimum."""
    lower, upper = found.spans[0]
    is_below = facts.at_most(upper, actions.lower)
    if is_below or facts.at_most(actions.upper, lower):
        end, is_open = (actions.lower, actions.lower_open) if is_below else (actions.upper, actions.upper_open)
        if is_open:
            raise DoesNotExist(
                "There is no Bayes action: the expected loss falls towards ", end, ", which is not allowed."
            )
        workings.note("The expected loss is convex, so the best allowed action is the one nearest to the best of all.")
        return Optimum.at(end)
    return Optimum.at(
        lower if facts.at_most(actions.lower, lower) else actions.lower,
        upper if facts.at_most(upper, actions.upper) else actions.upper,
    )


def _most_probable(belief: Belief, target: sp.Expr, actions: Domain | None, workings: Workings) -> Optimum:
    is_continuous = all(any(target.has(x) and not span.integers for x, span in cell.ranges) for cell in belief.cells)
    if isinstance(actions, Points):
        if is_continuous:
            raise InputError("loss: on a continuous parameter, every one of finitely many actions has zero-one loss 1")
        return best_of(
            belief, [(action, Loss("zero-one").formula(target, action)) for action in actions.values], workings
        )
    if actions is not None:
        allowed = (cell.times(sp.S.One, membership(target, actions)) for cell in belief.cells)
        belief = replace(belief, cells=tuple(refined(allowed, belief.facts)))
        if not belief.cells:
            raise DoesNotExist("No allowed action has any probability of being right.")
    if is_continuous:
        workings.note(
            "On a continuous parameter, zero-one loss is read as the limit of a narrow window, which gives the mode."
        )
    found = mode_of(belief, target, workings)
    workings.cite(BEST, Label("mode"), "Under zero-one loss the Bayes action is the mode")
    return found


def best_of(belief: Belief, losses: Sequence[tuple[sp.Expr, sp.Expr]], workings: Workings) -> Optimum:
    """Among finitely many actions, each with its loss."""
    peaks: list[Peak] = []
    workings.under(belief.facts)
    for action, loss in losses:
        if any(cell.here(loss) is sp.nan for cell in belief.cells):
            raise InputError(f"loss: the loss of the action {action} is not defined at every value of the parameter")
        try:
            value = belief.expect(loss)
        except Infinite:
            continue
        if len(losses) <= _MOST_ACTIONS_SHOWN:
            reason = ["The expected loss of each action"] * (not peaks)
            workings.work_out(expected_loss_label(action), defining(belief, loss, workings), value, *reason)
        peaks.append(Peak(action, action, -settled(value, belief.facts, insist=True)))
    if not peaks:
        raise DoesNotExist("Every action has an infinite expected loss, so there is no Bayes action.")
    best = highest(peaks, sp.Dummy(), belief.facts)
    workings.cite(BEST, best[0].lower, "The least of them belongs to")
    return Optimum(best[0].lower, tuple((peak.lower, peak.upper) for peak in best))
