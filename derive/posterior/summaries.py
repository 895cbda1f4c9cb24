"""Summaries of a belief, each with the steps that show it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derive.calculus.failures import Infinite, NoClosedForm
from derive.calculus.pieces import Piece
from derive.calculus.tidy import is_closed, size, tidy
from derive.calculus.totals import total, unevaluated
from derive.checking.claims import Claim, Relation
from derive.distributions.measure import indicator, refined
from derive.notation.labels import Label
from derive.notation.plain import fresh_symbol
from derive.posterior.marginal import Marginal, marginal_of, monotone_stretches
from derive.posterior.posterior import Belief
from derive.posterior.quantiles import Optimum, mode, quantile
from derive.posterior.workings import Workings

_LONGEST_SHOWN = 600


def expectation(belief: Belief, weight: sp.Expr, workings: Workings, *reason: str | sp.Basic) -> sp.Expr:
    """Raises Infinite, with a sentence that names the weight."""
    try:
        value = belief.expect(weight)
    except Infinite:
        raise Infinite(f"The expectation of |{weight}| is infinite.") from None
    _show(Label(workings.conditional("E[{}]"), weight), belief.definition(weight), value, belief, workings, *reason)
    return value


def probability(belief: Belief, event: sp.Basic, workings: Workings, *reason: str | sp.Basic) -> sp.Expr:
    cells = tuple(refined((cell.times(sp.S.One, event) for cell in belief.cells), belief.facts))
    part = replace(belief, cells=cells)
    mass = _by_contrast(belief, event)
    value = tidy((part.mass() if mass is None else mass) / belief.normaliser, belief.facts)
    _show(Label(workings.conditional("P({})"), event), part.definition(sp.S.One), value, belief, workings, *reason)
    return value


def _by_contrast(belief: Belief, event: sp.Basic) -> sp.Expr | None:
    """The mass of A < B for two unbounded variables, through the law of B - A or B/A where that is in closed form."""
    if not isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge) or len(belief.cells) > 1:
        return None
    (cell,), y = belief.cells, sp.Dummy("y", real=True)
    spans = [span for x, span in cell.ranges if event.has(x)]
    if len(spans) < 2 or any(span.integers or span.upper != sp.oo for span in spans):
        return None
    is_ratio = belief.hull.is_positive(event.lts) and belief.hull.is_positive(event.gts)
    contrast, threshold = (event.gts / event.lts, 1) if is_ratio else (event.gts - event.lts, 0)
    with suppress(NoClosedForm):
        law = marginal_of(belief, contrast, y)
        if not law.atoms and all(is_closed(piece.formula) for piece in law.pieces):
            return sp.Add(
                *(total(piece.formula * indicator(y > threshold), y, piece.span, law.facts) for piece in law.pieces)
            )
    return None


def _show(
    label: sp.Expr, definition: sp.Expr, value: sp.Expr, belief: Belief, workings: Workings, *reason: str | sp.Basic
) -> None:
    if size(definition) + size(value) < _LONGEST_SHOWN:
        workings.under(belief.facts)
        workings.work_out(label, definition, value, *reason)


def law_of(belief: Belief, quantity: sp.Expr, workings: Workings) -> Marginal:
    taken = {*belief.variables, *quantity.free_symbols, *belief.facts.values}.union(
        *(cell.density.free_symbols for cell in belief.cells)
    )
    y = quantity if quantity in belief.variables else fresh_symbol("yzuvw", taken)
    law = marginal_of(belief, quantity, y)
    if (y != quantity or len(belief.variables) > 1) and size(density := law.density()) < _LONGEST_SHOWN:
        renamed = ("With ", sp.Eq(y, quantity), ", a change of variable") if y != quantity else ()
        others = [
            name for name in belief.variables if name not in quantity.free_symbols or len(quantity.free_symbols) > 1
        ]
        summed = (" and integrating out the rest" if renamed else "Integrating out the rest",) * bool(others)
        label = Label(workings.conditional("f({})"), y)
        if len(belief.cells) == len(law.pieces) == 1 and not renamed and not belief.cells[0].at:
            (cell,), (piece,) = belief.cells, law.pieces
            rest = replace(cell, ranges=tuple(item for item in cell.ranges if item[0] != y))
            workings.under(belief.facts.inside(y, piece.span))
            workings.work_out(label, rest.definition() / belief.normaliser, law.normalised(piece), *summed)
        else:
            workings.derivation.cite(Claim(label, Relation.EQUAL, density), *renamed, *summed, " gives")
    return law


def quantile_of(belief: Belief, quantity: sp.Expr, level: sp.Expr, workings: Workings) -> Optimum:
    if (direction := _direction(belief, quantity)) is not None:
        (x,) = quantity.free_symbols & set(belief.variables)
        inner = quantile_of(belief, x, level if direction > 0 else 1 - level, workings)
        value = tidy(quantity.xreplace({x: inner.value}), belief.facts)
        claim = Claim(Label("q({})", quantity), Relation.EQUAL, quantity.xreplace({x: Label("q")}))
        workings.derivation.cite(claim, "A monotone function carries quantiles to quantiles")
        return Optimum.at(value)
    law = law_of(belief, quantity, workings)
    found = quantile(law, level)
    q = Label("q")
    workings.under(belief.facts)
    if len(law.pieces) == 1 and not law.atoms and not law.discrete and size(law.pieces[0].formula) < _LONGEST_SHOWN:
        (piece,) = law.pieces
        below = unevaluated(piece.formula / law.normaliser, law.variable, replace(piece.span, upper=q))
        workings.solve(below, level, q, found.value, "The quantile at level ", level, " is where")
    else:
        claim = Claim(Label(workings.conditional("P({} <= {})"), quantity, q), Relation.AT_LEAST, level)
        workings.derivation.cite(claim, "The quantile at level ", level, " is the least ", q, " with")
    return found


def _direction(belief: Belief, quantity: sp.Expr) -> int | None:
    """For a strictly monotone function of one continuous variable, other than the variable itself."""
    involved = quantity.free_symbols & set(belief.variables)
    if len(involved) != 1 or quantity.is_Symbol or len(belief.cells) > 1:
        return None
    (x,) = involved
    span = dict(belief.cells[0].ranges).get(x)
    if span is None or span.integers:
        return None
    stretches = monotone_stretches(quantity, x, span, belief.facts)
    return stretches[0].direction or None if len(stretches) == 1 else None


def mode_of(belief: Belief, quantity: sp.Expr, workings: Workings) -> Optimum:
    law = law_of(belief, quantity, workings)
    found, x = mode(law), law.variable
    if law.atoms and not law.discrete:
        workings.note("A point mass outweighs any density, so the mode is the most probable point.")
    if found.unbounded:
        workings.note("The density is infinite there.")
    inside = [piece for piece in law.pieces if not law.discrete and _is_inside(found.value, piece, law)]
    if inside and found.unique and not law.atoms and size(inside[0].formula) < _LONGEST_SHOWN:
        workings.under(belief.facts)
        slope = sp.expand_mul(inside[0].formula.diff(x) / inside[0].formula, deep=False)
        workings.solve(
            slope, sp.S.Zero, x, found.value, "The slope of the log density changes from positive to negative where"
        )
    else:
        claim = Claim(Label("mode"), Relation.EQUAL, found.value)
        workings.derivation.cite(claim, "Comparing the local maxima and the ends of the range")
    return found


def _is_inside(point: sp.Expr, piece: Piece, law: Marginal) -> bool:
    span = piece.span
    strictly = (sp.Lt(span.lower, point, evaluate=False), sp.Lt(point, span.upper, evaluate=False))
    return all(map(law.facts.decide, strictly))


def note_ties(found: Optimum, what: str, workings: Workings) -> None:
    if found.unique:
        return
    parts = [
        (lower,) if lower == upper else ("any value between ", lower, " and ", upper) for lower, upper in found.spans
    ]
    listed = [word for part in parts for word in (" or ", *part)][1:]
    workings.note(f"The {what} is not unique: ", *listed, " is as good.")
