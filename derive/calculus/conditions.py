"""A condition in the form in which a person would state it."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.calculus.approximate import certain_sign
from derive.calculus.facts import Facts
from derive.calculus.failures import NoClosedForm, Undecided
from derive.calculus.pieces import floor_of
from derive.calculus.tidy import is_closed, tidy
from derive.calculus.zeros import closed_zeros
from derive.core.domains import Interval

_MOST_TRIED = 60
_NUDGE = sp.Rational(1, 1024)


def readable(condition: sp.Basic, facts: Facts) -> sp.Basic:
    """Equivalent under the facts: without factors of known sign, and solved for a symbol where it is not polynomial."""
    if not isinstance(condition, sp.Rel) or not is_closed(condition) or condition.has(sp.Piecewise):
        return condition
    if (by_trial := _by_trial(condition, facts)) is not None:
        return by_trial
    if (sharp := facts.sharpened(condition)).is_Relational:
        condition = sharp
    top, bottom = tidy(condition.lhs - condition.rhs, facts).as_numer_denom()
    difference = sp.S.One
    for factor in (*sp.Mul.make_args(sp.factor_terms(top)), *(1 / part for part in sp.Mul.make_args(bottom))):
        difference *= 1 if facts.is_positive(factor) else -1 if facts.is_positive(-factor) else factor
    if not difference.is_polynomial() and (solved := _solved(difference, facts)) is not None:
        name, threshold, rising = solved
        if name in facts.integers and threshold.is_number and not threshold.is_Rational:
            whole = floor_of(threshold, facts)
            if not facts.equal(whole, threshold) and not isinstance(condition, sp.Eq | sp.Ne):
                return name <= whole if rising == (condition.rel_op in "<=") else name > whole
        moved = sp.Rel(name, threshold, condition.rel_op) if rising else sp.Rel(threshold, name, condition.rel_op)
        return moved if rising or not isinstance(moved, sp.Rel) else moved.reversed
    terms = sp.Add.make_args(sp.expand_mul(difference))
    left = sp.Add(*(term for term in terms if not term.could_extract_minus_sign()))
    moved = sp.Rel(left, left - sp.Add(*terms), condition.rel_op)
    if not isinstance(moved, sp.Rel):
        return condition
    return moved.reversed if moved.lhs.is_number else moved


def _by_trial(condition: sp.Basic, facts: Facts) -> sp.Basic | None:
    """For a condition on one whole number with few possible values: the threshold at which it changes, if just one."""
    k, *others = sp.ordered(condition.free_symbols)
    if others or k not in facts.integers or isinstance(condition, sp.Eq | sp.Ne):
        return None
    own = [fact for fact in facts.conditions if fact.free_symbols == {k}]
    if not all(facts.decide(bound) for bound in (k >= 0, k <= _MOST_TRIED)):
        return None
    allowed = [
        value for value in map(sp.Integer, range(_MOST_TRIED + 1)) if all(fact.xreplace({k: value}) for fact in own)
    ]
    outcomes = [facts.decide(condition.xreplace({k: value})) for value in allowed]
    changes = [index for index in range(1, len(allowed)) if outcomes[index] != outcomes[index - 1]]
    if None in outcomes or len(changes) != 1:
        return None
    return k <= allowed[changes[0] - 1] if outcomes[0] else k >= allowed[changes[0]]


def _solved(difference: sp.Expr, facts: Facts) -> tuple[sp.Expr, sp.Expr, bool] | None:
    """A symbol in which the difference changes sign just once, where, and whether upwards. Data come first."""
    symbols = difference.free_symbols - facts.values.keys()
    inner = set().union(*(power.exp.free_symbols for power in difference.atoms(sp.Pow, sp.exp)))
    for name in sorted(symbols, key=lambda own: (own not in facts.continuous, own not in inner, own.name)):
        try:
            zeros = closed_zeros(difference, name, Interval(), facts)
        except (NoClosedForm, Undecided):
            continue
        examples = facts.examples(symbols, 3)
        is_even = len(zeros) == 2 and sp.Add(*zeros) == 0 and difference.xreplace({name: -name}) == difference
        if (len(zeros) == 1 or is_even) and examples:
            threshold = tidy(abs(zeros[0]) if is_even else zeros[0], facts)
            sides = {
                tuple(certain_sign(difference.xreplace({name: threshold + step}), point) for step in (-_NUDGE, _NUDGE))
                for point in examples
            }
            if sides in ({(-1, 1)}, {(1, -1)}):
                return abs(name) if is_even else name, threshold, sides == {(-1, 1)}
    return None


def conjunction(conditions: Sequence[sp.Basic], facts: Facts) -> sp.Basic:
    """Without the conditions that the others imply."""
    kept = list(conditions)
    for condition in conditions:
        others = [other for other in kept if other is not condition]
        kept = others if others and facts.assuming(*others).decide(condition) else kept
    return sp.And(*kept)
