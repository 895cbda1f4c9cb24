"""With few distinct outcomes and rational masses the problem is a linear programme, solved and verified exactly.

That settles the symmetric and other degenerate cases, which enclosures cannot.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from flint import fmpq, fmpq_mat
from gmpy2 import mpq

from derive.minimax.decisions.menu import Menu
from derive.numerics.arithmetic import Exact
from derive.numerics.simplex import maximise

_TOLERANCES = (mpq(1, 10**4), mpq(1, 100), mpq(1))  # of an action's cost above the least, to enter the programme
_MOST_CHOICES = 400


@dataclass(frozen=True)
class ExactRule:
    weights: list[Exact]
    risk: Exact
    shares: list[dict[int, Exact]]  # for each lump, the chance of each action
    is_unique: bool

    @property
    def numbers(self) -> list[Exact]:
        """The weights, the risk, and the chances in the lumps that have more than one action."""
        return [*self.weights, self.risk, *(chance for own in self.shares if len(own) > 1 for chance in own.values())]


def _dot(left: Sequence[Exact], right: Sequence[Exact]) -> Exact:
    return sum(map(mul, left, right))


def exact_rule(menu: Menu, masses: Sequence[Sequence[Exact]], rough: Sequence[float]) -> ExactRule | None:
    """`masses` is by lump, then value. Only the actions that nearly tie under the `rough` weights are left open."""
    if not all(entry.is_Rational for row in (*menu.regrets, menu.floors) for entry in row):
        return None
    floors = [mpq(floor.p, floor.q) for floor in menu.floors]
    by_action = [[mpq(entry.p, entry.q) for entry in column] for column in zip(*menu.regrets, strict=True)]
    losses = [[list(map(mul, lump, regrets)) for regrets in by_action] for lump in masses]
    guess = [max(mpq(weight), mpq(1, 10**12)) for weight in rough]
    costs = [[_dot(loss, guess) for loss in own] for own in losses]
    for tolerance in _TOLERANCES:
        near = [[action for action, cost in enumerate(own) if cost - min(own) <= tolerance * cost] for own in costs]
        if sum(len(own) for own in near if len(own) > 1) <= _MOST_CHOICES and (
            found := _solved(floors, losses, near, rough)
        ):
            return found
    return None


def _solved(
    floors: list[Exact], losses: list[list[list[Exact]]], near: list[list[int]], rough: Sequence[float]
) -> ExactRule | None:
    """The unknowns are the prior and each open lump's least cost; the prices of the constraints are the rule."""
    count, open_lumps = len(floors), [x for x, own in enumerate(near) if len(own) > 1]
    fixed = [losses[x][own[0]] for x, own in enumerate(near) if len(own) == 1]
    gains = [
        sum(terms) - min(floors) + 1 for terms in zip(floors, *fixed, strict=True)
    ]  # positive, so the prior is whole
    choices = [(x, action) for x in open_lumps for action in near[x]]
    rows = [[*(-entry for entry in losses[x][a]), *(int(x == lump) for lump in open_lumps)] for x, a in choices]
    unknowns, prices = maximise(
        gains + [1] * len(open_lumps), [*rows, [1] * count + [0] * len(open_lumps)], [0] * len(rows) + [1]
    )
    shares: list[dict[int, Exact]] = [{own[0]: mpq(1)} if len(own) == 1 else {} for own in near]
    for (x, action), price in zip(choices, prices, strict=False):
        if chance := min(price, 1 - sum(shares[x].values())):
            shares[x][action] = chance
    paid = ([chance * entry for entry in losses[x][a]] for x, own in enumerate(shares) for a, chance in own.items())
    risks = list(map(sum, zip(floors, *paid, strict=True)))
    simple = [mpq(Fraction(weight).limit_denominator(100)) for weight in rough]
    for weights in (simple, unknowns[:count]):
        bayes_risk = _dot(weights, floors) + sum(min(_dot(loss, weights) for loss in own) for own in losses)
        if sum(weights) == 1 and bayes_risk == max(risks) and all(sum(own.values()) == 1 for own in shares):
            return ExactRule(weights, bayes_risk, shares, _is_pinned(losses, shares, risks))
    return None


def _is_pinned(losses: list[list[list[Exact]]], shares: list[dict[int, Exact]], risks: list[Exact]) -> bool:
    """Whether the rule's ties and slack leave only one prior for which it can be both Bayes and minimax."""
    count = len(risks)
    rows = [
        [a - b for a, b in zip(losses[x][action], losses[x][min(own)], strict=True)]
        for x, own in enumerate(shares)
        for action in own
    ]
    rows += [[int(i == j) for j in range(count)] for i in range(count) if risks[i] < max(risks)]
    return (
        fmpq_mat([[fmpq(int(entry.numerator), int(entry.denominator)) for entry in row] for row in rows]).rank()
        >= count - 1
    )
