"""Nodes for a family of integrals or sums, with one error bound that covers panels, tails and singular ends.

Parts are refined in order of their bound, largest first. With proved bounds that is a branch-and-bound search, so no
peak can be missed, however narrow or distant.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import count, groupby
from operator import mul

import sympy as sp
from flint import acb
from gmpy2 import mpq

from derive.core.domains import Interval
from derive.core.errors import Unfinished
from derive.numerics.arithmetic import SMALLEST_SIZE, Exact, Matrix, Number
from derive.numerics.charts import Envelope, Integrands
from derive.numerics.compiling import Compiled
from derive.numerics.failures import Unbounded
from derive.numerics.gauges import Fit
from derive.numerics.landmarks import cut_at_peaks
from derive.numerics.panels import FEW_TERMS, Chart, Panel, Remainder, first_parts
from derive.numerics.pieces import Piece, smooth_pieces
from derive.numerics.rules import available_degree, gauss_rule
from derive.numerics.scope import Scope, Values

WORKING_GUARD = 20  # bits to carry beyond those aimed for
_PLANNING_BITS = 128
_SHARE_OF_TOLERANCE = 5  # bits; each part may spend this much less than the whole
_COSTLY_DEGREE = 3000  # past it, computing a rule costs more than the nodes that it saves
_FARTHEST_REACH = 2**26
_NARROWEST = 100  # bits by which a panel may be shorter than its distance from the chart's origin
_MOST_TERMS_FOR_GAUSS = 1000  # a rule of higher degree for a sum costs more than it saves


@dataclass(frozen=True)
class Mesh:
    cells: list[tuple[Panel, int | None]]  # with the degree of its rule, or None to add the terms one by one
    error_size: float
    scope: Scope
    guard: int = WORKING_GUARD  # bits to compute with, beyond the scope's

    @property
    def error(self) -> Number:
        """How far the rule's value may be from the integral, for each formula that the mesh was planned for."""
        return self.scope.arithmetic.power_of_two(self.error_size)

    @cached_property
    def _charts(self) -> list[tuple[Chart, int, Sequence[Number], Sequence[Number]]]:
        """Each with its precision, its nodes and their weights."""
        charts: list[tuple[Chart, int, Sequence[Number], Sequence[Number]]] = []
        for chart, group in groupby(self.cells, key=lambda cell: cell[0].chart):
            cells = list(group)
            bits = self.scope.bits + self.guard + max(_bits_lost(panel, self.scope) for panel, _ in cells)
            with self.scope.arithmetic.precision(bits):
                scope = self.scope.extended({}, self.scope.bits + self.guard - WORKING_GUARD)
                nodes, weights = zip(*(pair for cell in cells for pair in _nodes(*cell, scope)), strict=True)
            charts.append((chart, bits, nodes, weights))
        return charts

    @cached_property
    def pieces(self) -> list[Piece]:
        """The piece that each node lies in."""
        return [chart.piece for chart, _, nodes, _ in self._charts for _ in nodes]

    def masses(self, expressions: Sequence[sp.Expr]) -> Matrix:
        """For each formula, its value times the weight at every node. Its kinks must be among those planned for."""
        weights = [weight for *_, own in self._charts for weight in own]
        return [list(map(mul, column, weights)) for column in self._columns(expressions, {}, {}, measure=True)]

    def values(
        self,
        expressions: Sequence[sp.Expr],
        constants: Values | None = None,
        columns: Mapping[sp.Symbol, Sequence[Number]] | None = None,
        on_boxes: bool = False,
    ) -> Matrix:
        """Each formula at every node, with further symbols that are constant or have a value for each node."""
        return self._columns(expressions, constants or {}, columns or {}, False, on_boxes)

    def _columns(
        self,
        expressions: Sequence[sp.Expr],
        constants: Values,
        given: Mapping[sp.Symbol, Sequence[Number]],
        measure: bool,
        on_boxes: bool = False,
    ) -> Matrix:
        columns: Matrix = [[] for _ in expressions]
        done = 0
        for chart, bits, nodes, _ in self._charts:
            integrands = chart.carry(chart.piece.resolved(tuple(expressions)), measure)
            inputs = [nodes, *(column[done : done + len(nodes)] for column in given.values())]
            done += len(nodes)
            with self.scope.arithmetic.precision(bits):
                variables, scope = [integrands.variable, *given], self.scope.extended(constants)
                compiled = Compiled(integrands.expressions, variables, scope, on_boxes)
                values = compiled.columns(*([list(map(acb, own)) for own in inputs] if on_boxes else inputs))
            for column, own in zip(columns, values, strict=True):
                column += own
        return columns

    def total(self, masses: Sequence[Number]) -> Number:
        return self.scope.arithmetic.widened(self.scope.arithmetic.total(masses), self.error)


def _bits_lost(panel: Panel, scope: Scope) -> int:
    """A guess at the cancellation in a panel that is narrow for its distance from the origin."""
    narrowness = int(abs(panel.stop) / mpq(panel.stop - panel.start)).bit_length()
    return 2 * narrowness + _bits_lost_near_end(_reach(panel), scope)


def _reach(panel: Panel) -> Exact:
    """How many octaves a panel lies towards a singular end, or out along a sum, where log-factorials cancel."""
    return int(panel.stop).bit_length() if panel.terms else panel.stop if panel.chart.nears_finite_end else 0


def _bits_lost_near_end(reach: Exact, scope: Scope) -> int:
    """In a formula such as 1 - exp(-x), within 2^-reach of an end. Boxes cannot bound those at any precision."""
    return 0 if scope.arithmetic.rigorous else min(2 * int(reach), 4 * scope.bits)


def _planning_bits(scope: Scope) -> int:
    return _PLANNING_BITS + scope.bits // (8 if scope.arithmetic.rigorous else 3)


def _nodes(panel: Panel, degree: int | None, scope: Scope) -> Iterator[tuple[Number, Number]]:
    arithmetic = scope.arithmetic
    if degree is None:
        origin, side, one = int(panel.chart.offset), int(panel.chart.unit), arithmetic.number(1)
        return ((arithmetic.number(origin + side * k), one) for k in range(panel.start, panel.stop))
    rule = gauss_rule(degree, panel.terms, scope.bits + WORKING_GUARD, arithmetic)
    centre, half = panel.span(scope)
    scale = abs(half)
    return ((centre + half * node, scale * weight) for node, weight in zip(rule.nodes, rule.weights, strict=True))


def plan_mesh(
    expressions: Sequence[sp.Expr], variable: sp.Symbol, over: Interval, scope: Scope, envelope: Envelope | None = None
) -> Mesh:
    """A mesh whose error is about 2^-scope.bits of the largest integral of an absolute value.

    The ends must be in order. Where the scope holds balls, the bound is valid for all their members.
    """
    arithmetic = scope.arithmetic
    lower, upper = over.lower, over.upper
    if over.integers:
        lower = lower if lower.is_infinite else sp.Integer(-scope.floor(-lower))
        upper = upper if upper.is_infinite else sp.Integer(scope.floor(upper))
    whole = Piece(Integrands(tuple(expressions), variable), lower, upper, over.integers, envelope or Envelope())
    pieces = list(smooth_pieces(whole, scope))
    with arithmetic.precision(_planning_bits(scope)):
        planner = _Planner(scope.extended({}))
        for piece in pieces:
            planner.add(piece)
        planner.refine()
    return Mesh(*planner.result(), scope)


class _Planner:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._scale = -math.inf  # the size of the largest contribution so far
        self._queue: list[tuple[float, int, Panel | Remainder, bool]] = []
        self._order = count()
        self._accepted: list[tuple[Panel, Fit | None]] = []
        self._most_nodes = min(14 + scope.bits * 0.42, max(_COSTLY_DEGREE, scope.bits / 6))
        self._most_steps = 4000 + 4 * scope.bits

    @property
    def _tolerance(self) -> float:
        return self._scale - self._scope.bits - _SHARE_OF_TOLERANCE

    def _extra_precision(self, reach: Exact) -> AbstractContextManager:
        extra = _bits_lost_near_end(reach, self._scope)
        return self._scope.arithmetic.precision(_planning_bits(self._scope) + extra) if extra else nullcontext()

    def add(self, piece: Piece) -> None:
        if all(expression == 0 for expression in piece.integrands.expressions):
            return
        for part in [piece] if self._scope.arithmetic.rigorous else cut_at_peaks(piece, self._scope):
            for first in first_parts(part, self._scope):
                self._push(first)

    def _push(self, part: Panel | Remainder) -> None:
        heavy = False
        if isinstance(part, Remainder):
            if part.reach > _FARTHEST_REACH or (part.reach > 10**5 and not part.logarithmic):
                raise Unbounded("a tail of the integral or sum could not be bounded; it may diverge")
            with self._extra_precision(0 if part.linear and part.logarithmic else part.reach):
                bound, heavy = part.gauge.tail(part.reach)
        elif part.terms and part.terms <= 2:
            self._accept(part, None)
            return
        else:
            with self._extra_precision(_reach(part)):
                bound = part.chart.gauge.height(*part.span(self._scope)) + part.length_size
        heapq.heappush(self._queue, (-bound, next(self._order), part, heavy))

    def refine(self) -> None:
        for _ in range(self._most_steps):
            if not self._queue or -self._queue[0][0] <= self._tolerance - math.log2(len(self._queue)) + 2:
                return
            if -self._queue[0][0] < SMALLEST_SIZE / 2:
                raise Unfinished("the value is too small to compute: its exponent has more than 14 digits")
            negated_bound, _, part, heavy = heapq.heappop(self._queue)
            if isinstance(part, Remainder):
                parts: Sequence[Panel | Remainder] = part.extended(heavy)
            else:
                parts = () if self._settles(part, -negated_bound) else part.halves()
            for smaller in parts:
                self._push(smaller)
        raise Unbounded("the integral or sum needs too many panels: it oscillates, or is singular inside its range")

    def _settles(self, panel: Panel, bound: float) -> bool:
        if panel.terms and panel.terms <= FEW_TERMS:
            self._accept(panel, None)
            return True
        if not panel.terms and (panel.stop - panel.start) * 2**_NARROWEST < max(abs(panel.stop), mpq(1, 2**4000)):
            raise Unbounded("the integrand is singular, undefined or not real inside its range")
        if bound == math.inf:
            return False
        gauge, span = panel.chart.gauge, panel.span(self._scope)
        with self._extra_precision(_reach(panel)):
            typical = gauge.typical(*span) if bound > self._scale + 3 else -math.inf  # else it cannot raise the scale
            tolerance = max(typical, self._scale - panel.length_size) - self._scope.bits - _SHARE_OF_TOLERANCE
            most = min(self._most_nodes, math.isqrt(4 * panel.terms), _MOST_TERMS_FOR_GAUSS) if panel.terms else None
            fit = gauge.fit(*span, tolerance, most or self._most_nodes) if abs(tolerance) < math.inf else None
        if fit:
            self._accept(panel, fit, typical)
        return fit is not None

    def _accept(self, panel: Panel, fit: Fit | None, typical: float | None = None) -> None:
        if typical is None:
            ends = (panel.start, (panel.start + panel.stop) // 2, panel.stop - 1)
            points = [Panel(panel.chart, k, k + 1).span(self._scope)[0] for k in dict.fromkeys(ends)]
            contribution = max(map(panel.chart.gauge.size_at, points))
        else:
            contribution = typical + panel.length_size
        if contribution == math.inf:
            raise Unbounded("a term of the sum is undefined or not real")
        self._scale = max(self._scale, contribution)
        self._accepted.append((panel, fit))

    def result(self) -> tuple[list[tuple[Panel, int | None]], float]:
        """The panels with their degrees, chart by chart, and the size of the whole error."""
        errors = [-negated_bound for negated_bound, *_ in self._queue]
        by_chart: dict[Chart, list[tuple[Panel, int | None]]] = {}
        for panel, fit in self._accepted:
            degree = None
            if fit:
                degree = available_degree(max(2, fit.degree(self._tolerance - panel.length_size)))
                errors.append(fit.error(degree) + panel.length_size)
            by_chart.setdefault(panel.chart, []).append((panel, degree))
        largest = max(errors, default=-math.inf)
        # One more bit covers the rounding of all these logarithms.
        total = (
            largest + math.log2(sum(2 ** (error - largest) for error in errors)) + 1 if largest > -math.inf else largest
        )
        return [cell for cells in by_chart.values() for cell in cells], total
