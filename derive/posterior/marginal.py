"""The law of one real quantity: a parameter with the others integrated out, or a formula in them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from derive.calculus.approximate import agree, approximate
from derive.calculus.branches import settled
from derive.calculus.extrema import Slope, slopes
from derive.calculus.facts import Facts
from derive.calculus.failures import NoClosedForm
from derive.calculus.limits import limit_at
from derive.calculus.pieces import Piece, cut, inner_point, smooth_pieces
from derive.calculus.tidy import tidy
from derive.calculus.totals import total
from derive.calculus.zeros import closed_zeros, turning_points
from derive.core.domains import Interval
from derive.distributions.distribution import Distribution
from derive.distributions.measure import Cell, indicator, integrate_out, integrated_over, refined
from derive.distributions.recognition import recognise
from derive.notation.guarded import substitute
from derive.posterior.kernels import normalised
from derive.posterior.posterior import Belief

_MOST_LISTED = 2000  # members of a range of integers that are taken one by one


@dataclass(frozen=True)
class Marginal:
    """Point masses and pieces of density, each in rising order, over `normaliser`. No two pieces overlap."""

    variable: sp.Symbol
    atoms: tuple[tuple[sp.Expr, sp.Expr], ...]
    pieces: tuple[Piece, ...]
    normaliser: sp.Expr
    facts: Facts

    @property
    def discrete(self) -> bool:
        return all(piece.span.integers for piece in self.pieces)

    @cached_property
    def family(self) -> Distribution | None:
        """The whole law, where it is a member of a family as it stands."""
        if self.atoms or len(self.pieces) != 1:
            return None
        found = recognise(self.pieces[0].formula, self.variable, self.pieces[0].span, self.facts)
        return found.law if found and found.subject == self.variable and not found.truncated else None

    def mass_of(self, piece: Piece) -> sp.Expr:
        if len(self.pieces) == 1 and not self.atoms and piece == self.pieces[0]:
            return self.normaliser
        return total(piece.formula, self.variable, piece.span, self.facts)

    def density(self) -> sp.Expr:
        """The masses of a discrete law, or else the density of the continuous part; zero elsewhere."""
        x = self.variable
        branches = [(self.share(mass), sp.Eq(x, point)) for point, mass in self.atoms if self.discrete]
        branches += [(self.normalised(piece), sp.And(*piece.span.bounds(x))) for piece in self.pieces]
        return sp.Piecewise(*branches, (0, True))

    def normalised(self, piece: Piece) -> sp.Expr:
        return normalised(piece.formula, self.normaliser, [self.variable], self.facts.inside(self.variable, piece.span))

    def share(self, mass: sp.Expr) -> sp.Expr:
        return tidy(mass / self.normaliser, self.facts)


def marginal_of(belief: Belief, quantity: sp.Expr, y: sp.Symbol) -> Marginal:
    """The law of `quantity`, written in `y`, which is the quantity itself or a new symbol."""
    facts = belief.facts
    masses: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    pieces: list[Piece] = []
    for whole in belief.cells:
        for cell in _as_variable(whole, whole.here(quantity), y, facts):
            others = [item for item in cell.ranges if item[0] != y]
            if len(others) == len(cell.ranges):
                masses[dict(cell.at)[y]] += integrate_out(cell.density, others, facts)
                continue
            span = dict(cell.ranges)[y]
            density = (
                integrated_over(cell.density, others, Cell(ranges=((y, span),)), facts) if others else cell.density
            )
            pieces += [piece for piece in smooth_pieces(density, y, span, facts) if piece.formula != 0]
    if len({piece.span.integers for piece in pieces}) > 1:
        raise NoClosedForm(f"the law of {quantity} mixes a density with a range of integers")
    if pieces and pieces[0].span.integers:  # point masses at integers join the ranges
        joining = [point for point in masses if point.is_Integer]
        pieces += [Piece(Interval(point, point, integers=True), masses.pop(point)) for point in joining]
    if len(pieces) > 1:
        lower, upper = (
            min((p.span.lower for p in pieces), key=facts.order),
            sorted((p.span.upper for p in pieces), key=facts.order)[-1],
        )
        summed = sp.Add(*(sp.Piecewise((p.formula, sp.And(*p.span.bounds(y))), (0, True)) for p in pieces))
        pieces = [
            p
            for p in smooth_pieces(summed, y, Interval(lower, upper, integers=pieces[0].span.integers), facts)
            if p.formula != 0
        ]
    points = sorted(masses, key=facts.order) if pieces or all(map(facts.is_number, masses)) else list(masses)
    return Marginal(y, tuple((point, masses[point]) for point in points), tuple(pieces), belief.normaliser, facts)


def _as_variable(cell: Cell, quantity: sp.Expr, y: sp.Symbol, facts: Facts) -> list[Cell]:
    """Cells in which the quantity takes the place of one of its variables."""
    involved = [(x, span) for x, span in cell.ranges if x in quantity.free_symbols]
    if not involved:
        return [replace(cell, at=(*cell.at, (y, quantity)))]
    if quantity == y:
        return [cell]
    for x, span in involved:
        if span.integers and (span.upper - span.lower).is_Integer and span.upper - span.lower < _MOST_LISTED:
            others = tuple(item for item in cell.ranges if item[0] != x)
            points = ({x: span.lower + j} for j in range(span.upper - span.lower + 1))
            fixed = ((Cell(substitute(cell.density, at), cell.at, others), substitute(quantity, at)) for at in points)
            return [part for smaller, rest in fixed for part in _as_variable(smaller, rest, y, facts)]
    for x, span in sorted(involved, key=lambda item: (item[1].integers, quantity.diff(item[0]).has(item[0]))):
        others = tuple(item for item in cell.ranges if item[0] != x)
        if len(involved) == 1 and not span.integers:
            stretches = monotone_stretches(quantity, x, span, facts)
            return [_changed(cell, x, stretch, others, y, facts) for stretch in stretches]
        slope = quantity.diff(x)
        if not slope.has(x) and (not span.integers or slope in (1, -1)):
            inverse = (y - quantity.xreplace({x: sp.S.Zero})) / slope
            density = cell.density.xreplace({x: inverse}) * indicator(sp.And(*span.bounds(inverse))) / abs(slope)
            whole = Interval(sp.S.Zero if cell.inside(facts).is_positive(quantity) else -sp.oo, integers=span.integers)
            changed = Cell(density, cell.at, (*others, (y, whole)))
            return refined([replace(changed, density=settled(density, changed.inside(facts)))], facts)
    raise NoClosedForm(f"cannot find the law of {quantity}: it is not linear in any one of its variables")


def monotone_stretches(quantity: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> list[Slope]:
    stretches = []
    for piece in smooth_pieces(quantity, x, span, facts):
        poles = turning_points(sp.denom(sp.together(piece.formula)), x, piece.span, facts)
        stretches += [
            slope for part in cut(piece.span, poles) for slope in slopes(Piece(part, piece.formula), x, facts)
        ]
    return stretches


def _changed(cell: Cell, x: sp.Symbol, stretch: Slope, others: tuple, y: sp.Symbol, facts: Facts) -> Cell:
    """The change of variable on a stretch where it is one to one, or else constant."""
    span, formula = stretch.span, stretch.formula
    if not stretch.direction:
        return Cell(cell.density, (*cell.at, (y, formula)), (*others, (x, span)))
    ends = limit_at(formula, x, span.lower, 1, facts), limit_at(formula, x, span.upper, -1, facts)
    image = Interval(*ends[:: stretch.direction])
    inside = facts.inside(y, image)
    middle = inner_point(span)
    (example,) = facts.assuming(span.lower < span.upper).examples(formula.free_symbols - {x} | span.free_symbols, 1)
    for inverse in closed_zeros(formula - y, x, span, inside):
        if inverse.has(y) and agree(
            approximate(middle, example), approximate(inverse.xreplace({y: formula.xreplace({x: middle})}), example)
        ):
            density = cell.density.xreplace({x: inverse}) * stretch.direction * inverse.diff(y)
            return Cell(tidy(density, inside), cell.at, (*others, (y, image)))
    raise NoClosedForm(f"cannot invert {formula}")
