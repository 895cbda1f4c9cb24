"""Symbolic proof of a claim: its two sides are brought to one normal form, case by case."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.checking.claims import Claim, Context, Outcome, Relation, Verdict
from derive.checking.field import Refined
from derive.checking.normal_form import SIGNS_OF, NormalForm, Undetermined
from derive.checking.signs import NONZERO
from derive.checking.unfolding import Unfolding
from derive.core.errors import DeriveError

_MOST_RESTARTS = 12
_MOST_SPLITS = 5


def prove(claim: Claim, context: Context) -> Verdict | None:
    """A proof that the claim holds wherever its two sides are finite real numbers, or None if none is found."""
    unfold = Unfolding(context.definitions)
    try:
        written_out = Claim(unfold(claim.left), claim.relation, unfold(claim.right), claim.varying)
        if not _holds(written_out, tuple(map(unfold, context.facts)), context.integers, _MOST_SPLITS):
            return None
    except DeriveError:
        return None
    # An oscillating integrand is how differentiating under the sign usually goes wrong.
    if any(body.has(sp.sin, sp.cos) for body in unfold.interchanged):
        return None
    if claim.relation is Relation.PROPORTIONAL:
        reason = "the ratio of the sides is constant"
    elif claim.relation in (Relation.EQUAL, Relation.APPROXIMATE):
        reason = "the sides have one normal form"
    else:
        reason = "the facts give the sign of the difference"
    return Verdict(Outcome.PROVED, reason + (", differentiating under the sign" if unfold.interchanged else ""))


def _holds(claim: Claim, facts: tuple[sp.Basic, ...], integers: frozenset[sp.Symbol], splits: int) -> bool:
    if sp.false in facts:
        return False
    form = NormalForm(facts, integers)
    for _ in range(_MOST_RESTARTS):
        try:
            form.restart(sp.Tuple(claim.left, claim.right))
            # Contradictory facts close one case of a split; given by the caller, they prove nothing.
            if form.field.inequalities.contradictory:
                return splits < _MOST_SPLITS
            return _follows(claim, form) or _holds_for_either_sign(claim, facts, integers, splits)
        except Refined:
            continue
        except Undetermined as open_question:
            cases = (open_question.condition, open_question.condition.negated)
            return splits > 0 and all(_holds(claim, (*facts, case), integers, splits - 1) for case in cases)
    return False


def _holds_for_either_sign(
    claim: Claim, facts: tuple[sp.Basic, ...], integers: frozenset[sp.Symbol], splits: int
) -> bool:
    sizes = [size for size in (claim.left.atoms(sp.Abs) | claim.right.atoms(sp.Abs)) if not size.has(sp.Dummy)]
    if not sizes or not splits or claim.relation is Relation.PROPORTIONAL:
        return False
    size = min(sizes, key=sp.default_sort_key)
    for value in (size.args[0], -size.args[0]):
        case = replace(claim, left=claim.left.xreplace({size: value}), right=claim.right.xreplace({size: value}))
        if not _holds(case, (*facts, sp.Ge(value, 0, evaluate=False)), integers, splits - 1):
            return False
    return True


def _follows(claim: Claim, form: NormalForm) -> bool:
    left, right, field = form(claim.left), form(claim.right), form.field
    if claim.relation is Relation.PROPORTIONAL:
        if not claim.varying or field.is_zero(left) or field.is_zero(right) or claim.left.has(sp.Piecewise):
            return False
        return not claim.right.has(sp.Piecewise) and field.symbols(left / right).isdisjoint(claim.varying)
    if field.is_zero(left - right):
        return claim.relation in (Relation.EQUAL, Relation.APPROXIMATE, Relation.AT_MOST, Relation.AT_LEAST)
    if claim.relation in (Relation.EQUAL, Relation.APPROXIMATE):
        return False
    wanted = NONZERO if claim.relation is Relation.UNEQUAL else SIGNS_OF[claim.relation.value]
    signs = field.signs(left - right)
    return bool(signs) and signs <= wanted  # no sign at all would mean that the facts contradict each other
