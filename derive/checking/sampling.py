"""Testing a claim at points of its domain, to refute it or to find that it holds at all of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from random import Random

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.claims import DIVERGES, Claim, Context, Outcome, Relation, Verdict, Witness
from derive.checking.comparing import Comparison, OneSideDiverges, compare, needs_quadrature
from derive.checking.hints import how_they_differ
from derive.checking.instances import Instance, bearing_on, instantiate
from derive.checking.points import Drawer, Point
from derive.checking.unfolding import Unfolding, substitute
from derive.core.errors import Unfinished
from derive.numerics import ARB_ESTIMATES, evaluate
from derive.numerics.arithmetic import Number

_SAMPLE_SIZES = (3, 4, 2, 5)
_POINTS_FOR_EQUATIONS, _POINTS_FOR_INEQUALITIES, _POINTS_WITH_QUADRATURE = 12, 48, 4
_DRAWS_PER_POINT = 8
_POINTS_AFTER_A_FAILURE = 2
_SHOWN_DIGITS = 8


@dataclass(frozen=True)
class _Trial:
    instance: Instance
    point: Point
    outcome: Comparison


def sample(claim: Claim, context: Context) -> Verdict:
    unfold = Unfolding(context.definitions)
    formulas = tuple(unfold(part) for part in (claim.left, claim.right, claim.tolerance) if part is not None)
    facts = bearing_on(formulas, tuple(map(unfold, context.facts)))
    relation, integers = claim.relation, context.integers
    if relation is Relation.PROPORTIONAL:
        if not claim.varying:
            raise Unfinished("nothing is said to vary in the proportionality")
        moved = {symbol: sp.Symbol(f"{symbol.name} (moved)", **symbol.assumptions0) for symbol in claim.varying}
        ratio = formulas[0] / formulas[1]
        relation, formulas = Relation.EQUAL, (ratio, substitute(ratio, moved))
        facts += tuple(substitute(fact, moved) for fact in facts if fact.has(*moved))
        integers |= {moved[symbol] for symbol in moved if symbol in integers}
    is_equation = relation in (Relation.EQUAL, Relation.APPROXIMATE)
    wanted = _POINTS_FOR_EQUATIONS if is_equation else _POINTS_FOR_INEQUALITIES
    if any(map(needs_quadrature, formulas)):
        wanted = _POINTS_WITH_QUADRATURE * (1 if is_equation else 2)
    trials, held = _trials(formulas, relation, facts, integers, wanted), 0
    for trial in trials:
        if not trial.outcome.holds:
            return _refutation(claim, trial, list(islice(trials, _POINTS_AFTER_A_FAILURE)), held > 0)
        if not trial.point and not trial.instance.chosen:
            if trial.outcome.is_enclosed:
                return Verdict(Outcome.PROVED, "enclosures of the sides are disjoint")
            return Verdict(Outcome.TESTED, "the values agree" + " to the digits shown" * (claim.tolerance is not None))
        held += 1
    if 4 * held < 3 * wanted:
        raise Unfinished(f"the sides could be evaluated at only {held} points")
    return Verdict(Outcome.TESTED, f"held at {held} points")


def _trials(
    formulas: tuple[sp.Expr, ...],
    relation: Relation,
    facts: tuple[sp.Basic, ...],
    integers: frozenset[sp.Basic],
    wanted: int,
) -> Iterator[_Trial]:
    """Raises Unfinished, with the last obstacle, if no point at all can be tried."""
    random = Random(0)
    has_structure = any(part.has(sp.Indexed, AppliedUndef) for part in (*formulas, *facts))
    share = wanted // 2 if has_structure else wanted
    obstacle, done = Unfinished("no point was found that meets the assumptions"), 0
    diverging: list[_Trial] = []
    for size in _SAMPLE_SIZES if has_structure else _SAMPLE_SIZES[:1]:
        try:
            instance = instantiate(formulas, facts, integers, random, size)
        except Unfinished as error:
            obstacle = error
            continue
        symbols = set().union(*(part.free_symbols for part in (*instance.formulas, *instance.facts)))
        drawer, goal = Drawer(symbols, instance.facts, instance.integers, random), min(done + share, wanted)
        for draw in range(_DRAWS_PER_POINT * share if symbols else 1):
            point = drawer.draw(wide=wanted == _POINTS_FOR_INEQUALITIES and draw % 2 == 1)
            if point is None:
                break
            try:
                yield _Trial(instance, point, compare(instance.formulas, relation, point))
            except Unfinished as error:
                obstacle = error
                diverging += [_Trial(instance, point, error.outcome)] if isinstance(error, OneSideDiverges) else []
                continue
            done += 1 if symbols else share
            if done >= goal:
                break
        if done >= wanted:
            return
    if not done and relation is Relation.EQUAL and diverging and (len(diverging) > wanted or not diverging[0].point):
        yield diverging[0]
    elif not done:
        raise obstacle


def _refutation(claim: Claim, failed: _Trial, later: list[_Trial], held_before: bool) -> Verdict:
    if not failed.instance.is_faithful:
        raise Unfinished("it fails for a function that may not meet the assumptions everywhere")
    point = failed.instance.chosen | {str(symbol): _decimal(value) for symbol, value in failed.point.items()}
    for symbol, value in failed.instance.solved.items():
        if value.free_symbols <= failed.point.keys():
            point[str(symbol)] = _shown(evaluate(value, failed.point, 64, ARB_ESTIMATES))
    holds_elsewhere = held_before or any(trial.outcome.holds for trial in later)
    cases = [(trial.point, trial.outcome.left, trial.outcome.right) for trial in (failed, *later)]
    hint = how_they_differ(cases) if claim.relation is Relation.EQUAL and not holds_elsewhere else ""
    witness = Witness(dict(sorted(point.items())), *_told_apart(*cases[0][1:]), holds_elsewhere, hint)
    if claim.relation is Relation.PROPORTIONAL:
        return Verdict(Outcome.REFUTED, "the ratio of the sides takes two values", witness)
    is_equation = claim.relation in (Relation.EQUAL, Relation.APPROXIMATE)
    return Verdict(Outcome.REFUTED, "the sides differ" if is_equation else "the inequality fails", witness)


def _decimal(value: sp.Rational) -> str:
    return str(value) if value.is_Integer or 10**9 % value.q else repr(float(value))


def _shown(value: Number, digits: int = _SHOWN_DIGITS) -> str:
    """Only digits that the ball supports."""
    if not value.is_finite():
        return "∞" if value > 0 else "-∞" if value < 0 else DIVERGES
    if value.contains(0):
        return "0"
    mantissa, _, exponent = value.str(digits, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + (f"e{exponent}" if exponent else "")


def _told_apart(left: Number, right: Number) -> tuple[str, str]:
    pairs = [(_shown(left, digits), _shown(right, digits)) for digits in (_SHOWN_DIGITS, 16, 48)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])
