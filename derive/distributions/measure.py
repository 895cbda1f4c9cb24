"""A measure on one or more variables, as a sum of cells, and the one way to integrate against it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import Infinite, NoClosedForm, Undecided
from derive.calculus.pieces import smooth_pieces
from derive.calculus.tidy import is_closed, tidy
from derive.calculus.totals import total
from derive.calculus.unevaluated import depth, unevaluated
from derive.core.domains import Interval, Points
from derive.distributions.distribution import Distribution
from derive.notation.guarded import substitute
from derive.numerics import Unbounded

Range = tuple[sp.Symbol, Interval]


def indicator(condition: sp.Basic) -> sp.Expr:
    return sp.Piecewise((1, condition), (0, True))


@dataclass(frozen=True)
class Cell:
    """Some variables are fixed `at` a point, and `density` is over the `ranges` of the others.

    No range depends on a variable: such a bound is an indicator in the density, so any order of integration will do.
    """

    density: sp.Expr = sp.S.One
    at: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    ranges: tuple[Range, ...] = ()

    def here(self, expression: sp.Basic) -> sp.Basic:
        return substitute(expression, dict(self.at)) if self.at else expression

    def times(self, factor: sp.Expr, where: sp.Basic = sp.true) -> Cell:
        """The condition comes first, since the factor may be undefined where it fails."""
        where = self.here(where)
        return replace(
            self, density=self.density * indicator(where) * self.here(factor) if where != sp.false else sp.S.Zero
        )

    def with_law(self, density: sp.Expr, law: Distribution) -> Iterator[Cell]:
        """With one more variable, which has this density on the law's support, given the variables before it."""
        x, support = law.variable, law.support.substitute(dict(self.at))
        if isinstance(support, Points):
            yield from (replace(self, at=(*self.at, (x, point))).times(density) for point in support.values)
            return
        earlier = dict(self.ranges).keys()
        span = support
        if not earlier.isdisjoint(support.lower.free_symbols):
            span = replace(span, lower=-sp.oo)
        if not earlier.isdisjoint(support.upper.free_symbols):
            span = replace(span, upper=sp.oo)
        where = sp.And(*(bound for bound in support.bounds(x) if not earlier.isdisjoint(bound.free_symbols)))
        yield replace(self, ranges=(*self.ranges, (x, span))).times(density, where)

    def inside(self, facts: Facts, without: Collection[sp.Symbol] = ()) -> Facts:
        for variable, span in self.ranges:
            facts = facts if variable in without else facts.inside(variable, span)
        return facts

    def definition(self, weight: sp.Expr = sp.S.One) -> sp.Expr:
        """The unevaluated integral of the weight."""
        term = self.here(weight) * self.density
        for variable, span in self.ranges:
            term = unevaluated(term, variable, span)
        return term


def cells_of(laws: Iterable[Distribution], given: Iterable[Cell] = (Cell(),)) -> list[Cell]:
    """The joint law, each law being given the cells' variables and the laws before it."""
    cells = list(given)
    for law in laws:
        cells = [larger for cell in cells for larger in cell.with_law(law.density, law)]
    return cells


def refined(cells: Iterable[Cell], facts: Facts) -> list[Cell]:
    """Cut at the kinks that involve one variable alone, and without the cells that have no mass."""
    done = []
    for cell in cells:
        parts = [replace(cell, density=_with_constants_settled(cell.density, dict(cell.ranges), facts))]
        for index in range(len(cell.ranges)):
            parts = [smaller for part in parts for smaller in _cut_along(part, index, facts)]
        done += [part for part in parts if part.density != 0]
    return done


def _with_constants_settled(product: sp.Expr, variables: Collection[sp.Symbol], facts: Facts) -> sp.Expr:
    factors = sorted(sp.Mul.make_args(product), key=lambda factor: not isinstance(factor, sp.Piecewise))
    result = sp.S.One
    for factor in factors:
        is_open_choice = factor.has(sp.Piecewise) and factor.free_symbols.isdisjoint(variables)
        result *= settled(factor, facts, insist=True) if is_open_choice else factor
        if result == 0:
            break
    return result


def _cut_along(cell: Cell, index: int, facts: Facts) -> list[Cell]:
    x, span = cell.ranges[index]
    others = {variable for variable, _ in cell.ranges} - {x}
    factors = [part for factor in sp.Mul.make_args(cell.density) for part in _single_indicators(factor)]
    own = sp.Mul(*(factor for factor in factors if factor.free_symbols.isdisjoint(others)))
    rest = sp.Mul(*(factor for factor in factors if not factor.free_symbols.isdisjoint(others)))
    try:
        pieces = smooth_pieces(own, x, span, facts)
    except (NoClosedForm, Unbounded):
        return [cell]
    before, after = cell.ranges[:index], cell.ranges[index + 1 :]
    return [
        Cell(piece.formula * rest, cell.at, (*before, (x, piece.span), *after))
        for piece in pieces
        if piece.formula != 0
    ]


def _single_indicators(factor: sp.Expr) -> list[sp.Expr]:
    if isinstance(factor, sp.Piecewise) and factor == indicator(factor.args[0].cond):
        return [indicator(condition) for condition in sp.And.make_args(factor.args[0].cond)]
    return [factor]


def integral(cells: Sequence[Cell], weight: sp.Expr, facts: Facts, thorough: bool = True) -> sp.Expr:
    """Raises Infinite unless it converges absolutely."""
    return sp.Add(
        *(_cell_integral(cell, settled(cell.here(weight), cell.inside(facts)), facts, thorough) for cell in cells)
    )


def _cell_integral(cell: Cell, weight: sp.Expr, facts: Facts, thorough: bool) -> sp.Expr:
    involved = weight.free_symbols & dict(cell.ranges).keys()
    if len(cell.ranges) < 2 or not involved:
        return integrate_out(weight * cell.density, cell.ranges, facts, thorough=thorough)
    if weight.is_Add:
        with suppress(Infinite):  # infinite terms may cancel
            return sp.Add(*(_cell_integral(cell, term, facts, thorough) for term in weight.args))
    stage = first_stage(weight * cell.density, cell.ranges, facts, last=involved)
    # An iterated integral of either sign can be finite where the double integral is not.
    if (stage.inner[0] in involved or len(stage.outer) > 1) and not _keeps_its_sign(weight, cell.inside(facts)):
        try:
            first_stage(weight**2 * cell.density, cell.ranges, facts, last=involved)
        except (Infinite, Undecided):
            first_stage(abs(weight) * cell.density, cell.ranges, facts, last=involved)
    return stage.value


def _keeps_its_sign(weight: sp.Expr, facts: Facts) -> bool:
    return any(facts.decide(relation(weight, operator)) for operator in (">=", "<="))


def integrate_out(
    term: sp.Expr, ranges: Sequence[Range], facts: Facts, last: Collection[sp.Symbol] = (), thorough: bool = True
) -> sp.Expr:
    term = _with_constants_settled(term, dict(ranges), facts)
    if not ranges or term == 0:
        return term
    return (
        total(term, *ranges[0], facts, thorough) if len(ranges) == 1 else first_stage(term, ranges, facts, last).value
    )


@dataclass(frozen=True)
class Stage:
    """Integrating over `inner` leaves `partial`, whose integral over `outer` is `value`."""

    inner: Range
    partial: sp.Expr
    outer: tuple[Range, ...]
    value: sp.Expr


def first_stage(term: sp.Expr, ranges: Sequence[Range], facts: Facts, last: Collection[sp.Symbol] = ()) -> Stage:
    """Of an order that gives a closed form, if one does. The variables in `last` are tried last."""
    stages = []
    for inner in sorted(ranges, key=lambda item: (item[0] in last, -ranges.index(item))):
        outer = tuple(item for item in ranges if item != inner)
        partial = integrated_over(term, [inner], Cell(ranges=outer), facts)
        stages.append(Stage(inner, partial, outer, integrate_out(partial, outer, facts, last, thorough=False)))
        if is_closed(stages[-1].value):
            break
    return min(stages, key=lambda stage: depth(stage.value))


def integrated_over(term: sp.Expr, inner: Sequence[Range], outer: Cell, facts: Facts) -> sp.Expr:
    """As a formula in the outer variables, piecewise where it must be."""

    def work(known: Facts) -> sp.Expr:
        return tidy(integrate_out(term, inner, known, thorough=False), known)

    return formula_by_cases(work, outer.inside(facts), about=dict(outer.ranges))


def expect(weight: sp.Expr, laws: Sequence[Distribution], facts: Facts) -> sp.Expr:
    """The expectation of a formula in the laws' variables, each law given those before it."""
    return tidy(integral(refined(cells_of(laws), facts), weight, facts), facts)
