"""The Bayes action: the one with the least expected loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.extrema import Peak, highest
from derive.calculus.failures import DoesNotExist, Infinite, NoClosedForm
from derive.calculus.pieces import floor_of
from derive.calculus.tidy import size, tidy
from derive.checking.claims import Claim, Relation
from derive.core.domains import Domain, Interval, Points
from derive.core.errors import InputError
from derive.decision.formula_losses import minimise_formula
from derive.distributions.measure import refined
from derive.notation.labels import Label
from derive.notation.plain import membership
from derive.posterior.posterior import Belief
from derive.posterior.quantiles import Optimum
from derive.posterior.summaries import expectation, mode_of, quantile_of
from derive.posterior.workings import Workings
from derive.statement.losses import ACTION, Loss

BEST = Label("{}*", ACTION)
_MOST_ACTIONS_SHOWN = 8
_LONGEST_SHOWN = 400


def bayes_action(belief: Belief, target: sp.Expr, loss: Loss, actions: Domain | None, workings: Workings) -> Optimum:
    workings.derivation.section("The Bayes action")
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
        found = _clipped(_named_action(belief, target, loss, workings), whole, belief, workings)
    if actions is None or not actions.integers:
        return found
    if (
        loss.name == "formula"
        and sp.diff(loss.formula(target), ACTION, 3).has(ACTION)
        and not loss.formula(target).has(sp.Abs)
    ):
        raise NoClosedForm("over infinitely many whole numbers, only a convex loss can be minimised; list the actions")
    below = floor_of(found.value, belief.facts)
    near = [whole for whole in (below, below + 1) if belief.facts.holds(membership(whole, actions))]
    return best_of(belief, [(action, loss.formula(target, action)) for action in near], workings)


def _named_action(belief: Belief, target: sp.Expr, loss: Loss, workings: Workings) -> Optimum:
    """Each is known in terms of a moment or a quantile."""
    if loss.name in ("absolute", "pinball"):
        level = loss.arguments[0] if loss.arguments else sp.S.Half
        what = ("median",) if loss.name == "absolute" else ("quantile at level ", level)
        found = quantile_of(belief, target, level, workings)
        workings.derivation.cite(
            Claim(BEST, Relation.EQUAL, Label("q")), f"Under {loss.name} loss the Bayes action is the ", *what
        )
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
            belief, weight, workings, f"Under {loss.name} loss the Bayes action comes from one expectation"
        )
    except Infinite as cause:
        raise DoesNotExist(
            f"{cause} So every action has an infinite expected loss, and there is no Bayes action."
        ) from None
    action = tidy(rule.xreplace({moment: value}), belief.facts)
    label = Label(workings.conditional("E[{}]"), weight)
    if label in workings.derivation.context.definitions:
        workings.work_out(BEST, rule.xreplace({moment: label}), action, "The expected loss is least at")
    _note_if_infinite(belief, others, workings)
    return Optimum.at(action)


def _note_if_infinite(belief: Belief, weight: sp.Expr, workings: Workings) -> None:
    if not belief.has_expectation(weight):
        workings.note(
            "The expectation of ", abs(weight), " is infinite, and so is the expected loss of every action. ",
            "This action still does better than any other in the expected difference of the losses.",
        )  # fmt: skip


def _clipped(found: Optimum, actions: Interval | None, belief: Belief, workings: Workings) -> Optimum:
    """A convex expected loss is least at the allowed action nearest to its minimum."""
    if actions is None:
        return found
    facts, (lower, upper) = belief.facts, found.spans[0]
    for end, is_open, beyond in (
        (actions.lower, actions.lower_open, lambda: facts.at_most(upper, actions.lower)),
        (actions.upper, actions.upper_open, lambda: facts.at_most(actions.upper, lower)),
    ):
        if beyond():
            if is_open:
                raise DoesNotExist(
                    f"There is no Bayes action: the expected loss falls towards {end}, which is not allowed."
                )
            workings.note(
                "The best action of all is not allowed; the expected loss is convex, so the nearest one that is wins."
            )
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
    return mode_of(belief, target, workings)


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
        definition = belief.definition(loss)
        if len(losses) <= _MOST_ACTIONS_SHOWN and size(definition) < _LONGEST_SHOWN:
            reason = ["The expected loss of each action"] * (not peaks)
            workings.work_out(Label("{}({})", sp.Symbol("rho"), action), definition, value, *reason)
        peaks.append(Peak(action, action, -settled(value, belief.facts, insist=True)))
    if not peaks:
        raise DoesNotExist("Every action has an infinite expected loss, so there is no Bayes action.")
    best = highest(peaks, sp.Dummy(), belief.facts)
    workings.derivation.cite(Claim(BEST, Relation.EQUAL, best[0].lower), "The least of them belongs to")
    return Optimum(best[0].lower, tuple((peak.lower, peak.upper) for peak in best))
