"""Guesses at the shape of a minimax rule, from the cheapest to the most careful. Nothing here is proved."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gmpy2 import mpq

from derive.minimax.ascent import Standing
from derive.minimax.decisions.menu import Menu
from derive.minimax.decisions.partition import Node, Partition, Stretch, read_partition
from derive.minimax.decisions.rational import exact_rule
from derive.minimax.decisions.softening import SoftRule, rough_rule
from derive.minimax.decisions.thresholds import MenuLine
from derive.minimax.discretisation import Setting
from derive.minimax.experiment import Experiment
from derive.minimax.finite import FiniteSolver
from derive.minimax.line import is_flat
from derive.minimax.mean_loss import squared_error
from derive.numerics.arithmetic import Arithmetic, Exact, Matrix, Number, shortened
from derive.numerics.rules import available_degree

SEARCH_BITS = 160
_MESH_BITS = 40
_NODES, _NODES_PER_VALUE = 160, 20
_DENSITIES = (1, 4, 16)
_LONGEST_FRACTION = 20_000  # bits of a place or a mass that is taken exactly
_SHARP = 2**40
_LEAST_SHARE = 1e-3

Shares = list[dict[int, float]]


@dataclass(frozen=True)
class Sketch:
    partition: Partition
    weights: list[Number]
    active: tuple[int, ...]
    level: Number


def sketches(experiment: Experiment, menu: Menu, arithmetic: Arithmetic) -> Iterator[Sketch]:
    """Squared error stands in for the loss at first, to find each weight's scale and where the densities compete."""
    count, precision = len(menu.values), SEARCH_BITS + experiment.guard_bits
    weights, active = FiniteSolver(experiment, squared_error(experiment.parameter), menu.values).search(20, arithmetic)
    line = MenuLine(experiment, menu.values, arithmetic, SEARCH_BITS - 40, menu)
    with arithmetic.precision(precision):
        borrowed = _Nodes(line, weights, 1).as_borrowed() if len(active) == count else None
        nearest = [weights[min((abs(other - index), other) for other in active)[1]] for index in range(count)]
        start = [weight if weight < 1e-4 else arithmetic.number(1) / count for weight in nearest]
        start = [arithmetic.midpoint(weight / arithmetic.total(start)) for weight in start]
    if borrowed:
        yield borrowed
    for density in _DENSITIES:
        with arithmetic.precision(precision):
            nodes = _Nodes(line, start, density)
            softened = nodes.softened()
        yield softened
        if all(nodes.lumpy):  # more nodes would show nothing new
            return


class _Nodes:
    """A mesh that suits a prior, with enough nodes for narrow segments to show."""

    def __init__(self, line: MenuLine, prior: list[Number], density: int) -> None:
        self._line, self._prior, self._arithmetic = line, prior, line.arithmetic
        setting = Setting(line.experiment, squared_error(line.experiment.parameter))
        table = setting.table(line.values, prior, range(len(prior)), _MESH_BITS * math.isqrt(density), line.arithmetic)
        planned = sum(degree or 0 for _, degree in table.mesh.cells)
        factor = density * (_NODES + _NODES_PER_VALUE * len(prior)) / max(planned, 1)
        cells = [
            (panel, degree if panel.terms else available_degree(min(400, max(4, factor * (degree or 0)))))
            for panel, degree in table.mesh.cells
        ]
        mesh, middle = replace(table.mesh, cells=cells, guard=SEARCH_BITS), line.arithmetic.midpoint
        self._masses: Matrix = [list(map(middle, column)) for column in mesh.masses(table.densities)]
        places = list(map(middle, mesh.values([line.variable])[0]))
        starts = [middle(line.scope.number(piece.lower)) for piece in line.pieces]
        self._homes = [max(0, bisect(starts, place) - 1) for place in places]
        self._places = list(map(self._fraction, places))
        self._flat = [not own.single and is_flat(own.integrands.expressions, line.variable) for own in line.pieces]

    def _fraction(self, number: Number) -> Exact | None:
        if number == 0:
            return mpq(0)
        return self._arithmetic.exact(number) if abs(self._arithmetic.size(number)) < _LONGEST_FRACTION else None

    @cached_property
    def lumpy(self) -> list[bool]:
        counts = (self._line.integers and x is not None and x.denominator == 1 for x in self._places)
        return [self._flat[home] or count for home, count in zip(self._homes, counts, strict=True)]

    def as_borrowed(self) -> Sketch | None:
        """The Bayes rule for the prior as it is, with every boundary free."""
        line, everyone = self._line, tuple(range(len(self._prior)))
        if any(self._flat):
            return None
        rule = SoftRule(line.regrets, line.floors, self._masses, self._prior, _SHARP, set(), self._arithmetic)
        sketch = self._sketch(Standing.of(rule, self._prior, everyone), rule.shares, [False] * len(self._homes))
        return sketch if len(sketch.partition.free) >= len(everyone) - 1 else None

    def softened(self) -> Sketch:
        line = self._line
        standing, shares = rough_rule(
            line.regrets, line.floors, self._masses, self.lumpy, self._prior, self._arithmetic
        )
        if all(self.lumpy) and (vertex := self._at_a_vertex(standing)):
            return self._sketch(vertex[0], vertex[1], self.lumpy)
        clear = [{action: share for action, share in own.items() if share > _LEAST_SHARE} for own in shares]
        return self._sketch(standing, clear, self.lumpy)

    def _at_a_vertex(self, standing: Standing) -> tuple[Standing, Shares] | None:
        """A soft rule spreads over all that tie. A linear programme leaves just as many ties as there are equations."""
        arithmetic = self._arithmetic
        cells: dict[tuple[int, int], list[int]] = {}
        for node, home in enumerate(self._homes):
            cells.setdefault((home, -1 if self._flat[home] else node), []).append(node)
        totals = [
            [self._fraction(arithmetic.total(own[i] for i in cell)) for own in self._masses] for cell in cells.values()
        ]
        masses = [[mass and shortened(mass, 100) for mass in row] for row in totals]
        if any(mass is None for row in masses for mass in row):
            return None
        if (found := exact_rule(self._line.menu, masses, list(map(float, standing.weights)))) is None:
            return None
        by_node = {node: own for cell, own in zip(cells.values(), found.shares, strict=True) for node in cell}
        active = tuple(index for index, weight in enumerate(found.weights) if weight)
        weights = [arithmetic.midpoint(arithmetic.number(weight)) for weight in found.weights]
        shares = [{action: float(chance) for action, chance in by_node[node].items()} for node in range(len(by_node))]
        return replace(standing, weights=weights, active=active), shares

    def _sketch(self, standing: Standing, shares: Shares, lumpy: Sequence[bool]) -> Sketch:
        line, arithmetic = self._line, self._arithmetic
        mixture = [arithmetic.midpoint(arithmetic.dot(self._prior, node)) for node in zip(*self._masses, strict=True)]
        stretches = []
        for home in sorted(set(self._homes)):
            own = [i for i, x in enumerate(self._places) if self._homes[i] == home and x is not None and mixture[i] > 0]
            largest = max((mixture[i] for i in own), default=1)
            nodes = []
            for i in sorted(own, key=lambda i: self._places[i] or 0):
                reached = any(self._masses[index][i] > 0 for index in standing.active)
                chances = _among(shares[i], line.menu, standing.active) if reached else shares[i]
                nodes.append(Node(self._places[i], float(mixture[i] / largest), chances, lumpy[i]))
            stretches += [Stretch(line.pieces[home].lower, nodes, self._flat[home])] * bool(nodes)
        return Sketch(read_partition(stretches, line.integers), standing.weights, standing.active, standing.bayes_risk)


def _among(shares: dict[int, float], menu: Menu, active: Sequence[int]) -> dict[int, float]:
    """Where the loss is linear between values, one with no weight is the same as a mixture of its neighbours."""
    moved = {action: share for action, share in shares.items() if action in active or not menu.interpolates}
    for action in shares.keys() - moved.keys():
        neighbours = menu.rivals(action, active)
        low, high, own = (float(menu.actions[index]) for index in (neighbours[0], neighbours[-1], action))
        upward = (own - low) / (high - low) if high > low else 1
        for neighbour, part in ((neighbours[0], 1 - upward), (neighbours[-1], upward)):
            moved[neighbour] = moved.get(neighbour, 0) + part * shares[action]
    return moved
