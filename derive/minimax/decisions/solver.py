"""The minimax rule among finitely many actions: found roughly on a mesh, then solved exactly or with enclosures."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

import sympy as sp
from gmpy2 import mpq

from derive.core.values import Value
from derive.minimax.decisions.menu import Menu
from derive.minimax.decisions.optimality import BayesCheck
from derive.minimax.decisions.partition import Partition
from derive.minimax.decisions.rational import ExactRule, exact_rule
from derive.minimax.decisions.sketches import SEARCH_BITS, Sketch, sketches
from derive.minimax.decisions.thresholds import MenuLine, Thresholds
from derive.minimax.experiment import Experiment
from derive.minimax.game import Choice, Optimum
from derive.minimax.line import Lump
from derive.minimax.symmetry import mirror_of
from derive.numerics import digits_of, digits_of_all
from derive.numerics.arithmetic import ARB_ESTIMATES, Arithmetic, Exact, Number, arithmetics_of
from derive.numerics.failures import Imprecise, Unbounded
from derive.numerics.mesh import WORKING_GUARD
from derive.numerics.rounding import settle
from derive.numerics.scope import to_sympy

_MOST_REPAIRS = 8
_FEW_CHOICES = 100
_NOT_UNIQUE = "The rule is Bayes for a range of priors, so the least-favorable prior need not be unique; this is one."


def solve_menu(experiment: Experiment, menu: Menu, digits: int, engine: str) -> Optimum:
    solver, rough = _MenuSolver(experiment, menu), arithmetics_of(engine)[-1]
    atoms, count = tuple(digits_of_all(menu.values, digits, engine)), len(menu.values)
    with rough.precision(SEARCH_BITS):
        line = MenuLine(experiment, menu.values, rough, SEARCH_BITS - WORKING_GUARD, menu)
        lumps = line.rational_lumps()
    if found := _by_programme(line, lumps):
        numbers = digits_of_all(list(map(to_sympy, found.numbers)), digits)
    else:
        try:
            numbers = settle(solver, digits, engine)
            choices = tuple(solver.choices(iter(numbers[count + 1 :])))
            return Optimum(atoms, tuple(numbers[:count]), numbers[count], solver.notes, choices=choices)
        except (Imprecise, Unbounded):
            # Ties that depend on each other defeat Krawczyk's test, but not a programme on rounded masses.
            estimates: list[tuple[list[Lump], ExactRule]] = []
            numbers = settle(partial(_on_rounded_masses, line, estimates), digits, engine)
            lumps, found = estimates[-1]
    choices = tuple(_by_lump(line, lumps, found.shares, iter(numbers[count + 1 :]), digits))
    notes = (_NOT_UNIQUE,) * (not found.is_unique)
    return Optimum(atoms, tuple(numbers[:count]), numbers[count], notes, choices=choices)


def _by_programme(line: MenuLine, lumps: list[Lump]) -> ExactRule | None:
    return exact_rule(line.menu, [lump.masses for lump in lumps], _rough_weights(line, len(lumps))) if lumps else None


def _on_rounded_masses(
    line: MenuLine, estimates: list[tuple[list[Lump], ExactRule]], bits: int, arithmetic: Arithmetic
) -> list[Number]:
    with arithmetic.precision(bits + WORKING_GUARD + line.experiment.guard_bits):
        line = replace(line, arithmetic=arithmetic, bits=bits)
        lumps = [] if arithmetic.rigorous else line.rounded_lumps()
        if (found := _by_programme(line, lumps)) is None:
            raise Unbounded("the shape of the minimax rule could not be found")
        estimates.append((lumps, found))
        return [arithmetic.number(number) if number else sp.S.Zero for number in found.numbers]


def _rough_weights(line: MenuLine, outcomes: int) -> list[float]:
    if outcomes * len(line.menu.actions) < _FEW_CHOICES:  # the programme can take them all
        return [1 / len(line.values)] * len(line.values)
    weights = next(sketches(line.experiment, line.menu, line.arithmetic)).weights
    return list(map(float, weights))


def _whole(count: sp.Expr) -> Value | None:
    return None if count.is_infinite else Value.whole(int(count))


def _by_lump(
    line: MenuLine, lumps: Sequence[Lump], shares: list[dict[int, Exact]], chances: Iterator[Value], digits: int
) -> Iterator[Choice]:
    rows = [
        (lump, action, next(chances) if len(own) > 1 else None)
        for lump, own in zip(lumps, shares, strict=True)
        for action in own
    ]
    for (action, chance), run in groupby(rows, key=lambda row: row[1:]):
        members = [lump for lump, *_ in run]
        ends = members[0].lower, members[-1].upper
        lower, upper = (_whole(end) if line.integers or end.is_infinite else digits_of(end, digits) for end in ends)
        yield Choice(lower, upper, line.menu.actions[action], chance)


class _MenuSolver:
    """Call it with the bits wanted: it returns the weights, the minimax risk, and the numbers that `choices` needs."""

    def __init__(self, experiment: Experiment, menu: Menu) -> None:
        self._experiment, self._menu = experiment, menu
        self._solved: dict[Arithmetic, Sketch] = {}
        self._hopeless: set[Arithmetic] = set()
        self._layout: list[tuple[sp.Expr | None, sp.Expr | None, int, bool]] = []
        self.notes: tuple[str, ...] = ()

    def __call__(self, bits: int, arithmetic: Arithmetic) -> list[Number]:
        rough = ARB_ESTIMATES if arithmetic.rigorous else arithmetic
        precision = bits + 12 + WORKING_GUARD + self._experiment.guard_bits
        failure = Imprecise("the shape of the minimax rule could not be found")
        with arithmetic.precision(precision):
            line = MenuLine(self._experiment, self._menu.values, arithmetic, bits + 12, self._menu)
            if numbers := self._at_even_odds(line):
                return numbers
            if rough in self._solved:
                return self._from(self._solved[rough], line, rough)
            for sketch in () if arithmetic in self._hopeless else sketches(self._experiment, self._menu, rough):
                try:
                    return self._from(sketch, line, rough)
                except Imprecise as error:
                    failure = error
        self._hopeless.add(arithmetic)
        raise failure

    def _from(self, sketch: Sketch, line: MenuLine, rough: Arithmetic) -> list[Number]:
        """Solve a sketch's equations, and mend it wherever the result is not a Bayes rule."""
        arithmetic = line.arithmetic
        for _ in range(_MOST_REPAIRS):
            system = Thresholds(line, sketch.partition, sketch.weights, sketch.active, sketch.level)
            root, level = system.solved(line.bits - 4, arithmetic.bits, math.inf)
            moves, prior = system.others(root), dict(zip(sketch.active, system.prior(root), strict=True))
            places, current = system.all_places(moves), system.partition_at(moves)
            if not all(abs(system.all_risks[index] / level - 1) < 0.1 for index in prior):  # or they were tempered
                raise Imprecise("the risks were not equalised")
            if not all(left < right for left, right in pairwise(places)):
                raise Imprecise("two boundaries of the rule have crossed")
            weights = [arithmetic.midpoint(prior.get(i, weight)) for i, weight in enumerate(sketch.weights)]
            repaired = BayesCheck(line, current, places, prior).repaired()
            sketch = replace(sketch, partition=repaired or current, weights=weights, level=arithmetic.midpoint(level))
            if repaired is None:
                self._require_lower_elsewhere(system, prior, moves, level)
                self._solved[rough], total = sketch, arithmetic.total(prior.values())
                shares = {i: mass / total if len(prior) > 1 else sp.S.One for i, mass in prior.items()}
                rule = self._lay_out(line, current, places)
                return [*(shares.get(i, sp.S.Zero) for i in range(len(weights))), level, *rule]
        raise Imprecise("the rule could not be shown to be Bayes")

    def _require_lower_elsewhere(
        self, system: Thresholds, prior: dict[int, Number], moves: list[Number], level: Number
    ) -> None:
        arithmetic, before = system.arithmetic, system.places(system.evaluated_at)
        after = system.places(moves)
        between, shifts = (
            list(map(arithmetic.hull, before, after)),
            [new - old for new, old in zip(after, before, strict=True)],
        )
        for index, risk in enumerate(system.all_risks):
            if index not in prior and not risk + arithmetic.dot(system.risk_slopes(index, between), shifts) < level:
                raise Imprecise("a value with no weight could not be shown to have a smaller risk")

    def _lay_out(self, line: MenuLine, partition: Partition, places: list[Number]) -> list[Number]:
        """Records the rows of the rule. Returns the boundaries on a continuum, or the chances at shared counts."""
        ends: list = [line.ends[0], *partition.boundaries, line.ends[1]]
        if not line.integers:
            self._layout = [(None, None, action, False) for action in partition.actions]
            numbers = [line.scope.rational(own) if isinstance(own, sp.Basic) else None for own in partition.boundaries]
            exact = [place if own is None else to_sympy(own) for own, place in zip(numbers, places, strict=True)]
            return self._centred(line, exact)
        self._layout, chances = [], []
        edges = [line.scope.number(ends[0]), *places, line.scope.number(ends[-1])]
        for index, action in enumerate(partition.actions):
            (lower, upper), (low, high) = ends[index : index + 2], edges[index : index + 2]
            first = lower if isinstance(lower, sp.Basic) else line.cell_of(low) + 1
            last = upper if isinstance(upper, sp.Basic) else line.cell_of(high)
            rows: list[tuple[sp.Expr, sp.Expr, Number | None]]
            if last < first:
                rows = [(last, last, high - low)]
            else:
                rows = [] if isinstance(lower, sp.Basic) else [(first - 1, first - 1, int(first) - low)]
                rows += [(first, last - 1, None)] * bool(first < last)
                rows += [] if isinstance(upper, sp.Basic) else [(last, last, high - int(last))]
            self._layout += [(start, stop, action, chance is not None) for start, stop, chance in rows]
            chances += [chance for *_, chance in rows if chance is not None]
        return chances

    def _centre(self, line: MenuLine) -> Exact | None:
        """Of the statistic, if the problem is its own mirror image. Its minimax rule is then symmetric too."""
        values = self._menu.values
        image = mirror_of(self._experiment, values[0] + values[-1]) if self._menu.is_mirrored() else None
        return None if image is None else line.scope.rational(sp.expand((image + line.variable) / 2))

    def _centred(self, line: MenuLine, places: list[Number]) -> list[Number]:
        middle = len(places) // 2
        if len(places) % 2 and not isinstance(places[middle], sp.Basic) and (centre := self._centre(line)) is not None:
            gap = abs(places[middle] - line.arithmetic.number(centre))
            # On a flat piece the rule is not unique, and the one that was found need not be the symmetric one.
            if not gap > (abs(places[middle]) + 1) * line.arithmetic.power_of_two(-line.bits // 2):
                places[middle] = to_sympy(centre)
        return places

    def _at_even_odds(self, line: MenuLine) -> list[Number] | None:
        """Two values that mirror each other have equal risks under the rule that splits the line at its centre."""
        if len(self._menu.values) != 2 or len(self._menu.actions) != 2 or (centre := self._centre(line)) is None:
            return None
        place = centre + mpq(line.integers, 2)
        between_counts = line.integers and place.denominator == 1
        for actions in ((0, 1), (1, 0)):
            partition = Partition(actions, (to_sympy(place) if between_counts else place,))
            places = [line.arithmetic.number(place)]
            if BayesCheck(line, partition, places, {0: sp.S.Half, 1: sp.S.Half}).repaired() is None:
                self.notes = (_NOT_UNIQUE,) * between_counts
                rule = self._lay_out(line, partition, places)
                return [sp.S.Half, sp.S.Half, line.risks(actions, [to_sympy(place)], line.bits)[0], *rule]
        return None

    def choices(self, numbers: Iterator[Value]) -> Iterator[Choice]:
        lower = None
        for position, (start, stop, action, shared) in enumerate(self._layout):
            if start is None or stop is None:
                upper = next(numbers) if position + 1 < len(self._layout) else None
                yield Choice(lower, upper, self._menu.actions[action])
                lower = upper
            else:
                yield Choice(_whole(start), _whole(stop), self._menu.actions[action], next(numbers) if shared else None)
