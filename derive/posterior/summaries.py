"""Summaries of a belief, each with the steps that show it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.extrema import slope_factor
from derive.calculus.facts import relation
from derive.calculus.failures import DoesNotExist, Infinite, NoClosedForm
from derive.calculus.pieces import Piece
from derive.calculus.tidy import is_closed, tidy
from derive.calculus.unevaluated import unevaluated
from derive.checking.claims import Relation
from derive.distributions.measure import Cell, refined
from derive.notation.labels import Label
from derive.notation.plain import fresh_symbol
from derive.posterior.marginal import Marginal, marginal_of, monotone_stretches
from derive.posterior.posterior import Belief
from derive.posterior.quantiles import Optimum, mode, quantile
from derive.posterior.workings import Workings, fits
from derive.statement.describing import listed

QUANTILE = Label("q")
_MOST_TERMS_SHOWN = 12


def defining(belief: Belief, weight: sp.Expr, workings: Workings) -> sp.Expr:
    """An expectation as it stands in a step, before its last integral is worked out."""
    if (
        len(belief.cells) == 1
        and is_closed(belief.normaliser)
        and not belief.normaliser.is_Add
        and belief.cells[0].ranges
    ):
        return sp.Mul(1 / belief.normaliser, workings.integral(belief.cells, weight, belief.facts))
    if not any(cell.ranges for cell in belief.cells) and len(belief.cells) <= _MOST_TERMS_SHOWN:
        workings.under(belief.facts)
        terms = (
            (settled(cell.here(weight), belief.facts), tidy(cell.density / belief.normaliser, belief.facts))
            for cell in belief.cells
        )
        return sp.Add(
            *(share if own == 1 else sp.Mul(own, share, evaluate=False) for own, share in terms if own != 0),
            evaluate=False,
        )
    return workings.integral(belief.cells, weight, belief.facts) / belief.normaliser


def expectation(belief: Belief, weight: sp.Expr, workings: Workings, *reason: str | sp.Basic) -> sp.Expr:
    """Raises Infinite, with a sentence that names the weight."""
    _require_real(belief, weight)
    try:
        value = belief.expect(weight)
    except Infinite:
        raise Infinite("The expectation of ", belief.size_of(weight), " is infinite.") from None
    workings.work_out(workings.label("E[{}]", weight), defining(belief, weight, workings), value, *reason)
    return value


def _require_real(belief: Belief, weight: sp.Expr) -> None:
    """Refuses the logarithm or a root of what is negative with positive probability."""
    if weight.has(sp.Piecewise):
        return
    inner = {power.base for power in weight.atoms(sp.Pow) if power.exp.is_integer is False}
    for argument in sp.ordered(inner | {logarithm.args[0] for logarithm in weight.atoms(sp.log)}):
        is_settled = len(argument.free_symbols & set(belief.variables)) != 1 or belief.hull.decide(
            relation(argument, ">=")
        )
        if not is_settled and refined((cell.times(sp.S.One, argument < 0) for cell in belief.cells), belief.facts):
            raise DoesNotExist(
                weight, " is not a real number where ", argument < 0, ", which has positive probability."
            )


def probability(belief: Belief, event: sp.Basic, workings: Workings, *reason: str | sp.Basic) -> sp.Expr:
    facts, label = belief.facts, workings.label("P({})", event)
    if (contrast := _by_contrast(belief, event, workings)) is not None:
        belief, event = contrast
    part = replace(belief, cells=tuple(refined((cell.times(sp.S.One, event) for cell in belief.cells), belief.facts)))
    value = tidy(part.mass() / belief.normaliser, facts)
    workings.work_out(label, defining(part, sp.S.One, workings), value, *reason)
    return value


def _by_contrast(belief: Belief, event: sp.Basic, workings: Workings) -> tuple[Belief, sp.Basic] | None:
    """A < B for two unbounded variables as an event in B - A or B/A, where the law of that has a closed form."""
    if not isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge) or len(belief.cells) > 1:
        return None
    spans = [span for x, span in belief.cells[0].ranges if event.has(x)]
    if len(spans) < 2 or any(span.integers or span.upper != sp.oo for span in spans):
        return None
    is_ratio = belief.hull.is_positive(event.lts) and belief.hull.is_positive(event.gts)
    contrast, threshold = (event.gts / event.lts, 1) if is_ratio else (event.gts - event.lts, 0)
    with suppress(NoClosedForm):
        law = law_of(belief, contrast, Workings())
        if not law.atoms and all(is_closed(piece.formula) for piece in law.pieces):
            _show_law(law, belief, contrast, workings)
            cells = tuple(Cell(piece.formula, ranges=((law.variable, piece.span),)) for piece in law.pieces)
            return replace(belief, cells=cells), law.variable > threshold
    return None


def law_of(belief: Belief, quantity: sp.Expr, workings: Workings) -> Marginal:
    taken = {*belief.variables, *quantity.free_symbols, *belief.facts.values}
    taken.update(*(cell.density.free_symbols for cell in belief.cells))
    law = marginal_of(belief, quantity, quantity if quantity in belief.variables else fresh_symbol("yzuvw", taken))
    if belief.variables != (quantity,):
        _show_law(law, belief, quantity, workings)
    return law


def _show_law(law: Marginal, belief: Belief, quantity: sp.Expr, workings: Workings) -> None:
    y, cell = law.variable, belief.cells[0]
    label = workings.label("f({})", y)
    if not fits(*(piece.formula for piece in law.pieces), *(mass for _, mass in law.atoms)):
        return
    if y != quantity:
        rest = [", and integrating out the rest"] * (len(belief.variables) > 1)
        workings.cite(label, law.density(), "Changing the variable to ", sp.Eq(y, quantity), *rest)
    elif len(belief.cells) == len(law.pieces) == 1 and not cell.at:
        (piece,), others = law.pieces, tuple(item for item in cell.ranges if item[0] != y)
        inner = workings.integral([replace(cell, ranges=others)], sp.S.One, belief.facts.inside(y, piece.span))
        workings.work_out(label, inner / belief.normaliser, law.normalised(piece), "Integrating out the rest")
    else:
        workings.cite(label, law.density(), "Integrating out the rest")


def quantile_of(belief: Belief, quantity: sp.Expr, level: sp.Expr, workings: Workings) -> Optimum:
    if (direction := _direction(belief, quantity)) is not None:
        (x,) = quantity.free_symbols & set(belief.variables)
        inner = quantile_of(belief, x, level if direction > 0 else 1 - level, workings)
        reason = ("A monotone function carries quantiles to quantiles, so that of ", quantity, " is")
        workings.cite(Label("q({})", quantity), quantity.xreplace({x: QUANTILE}), *reason)
        return Optimum.at(tidy(quantity.xreplace({x: inner.value}), belief.facts))
    law = law_of(belief, quantity, workings)
    found = quantile(law, level)
    workings.under(belief.facts)
    opening = ("The quantile at level ", level, " is the ")
    if len(law.pieces) == 1 and not law.atoms and not law.discrete:
        (piece,) = law.pieces
        below = unevaluated(piece.formula, law.variable, replace(piece.span, upper=QUANTILE)) / law.normaliser
        workings.solve(below, level, QUANTILE, found.value, *opening, QUANTILE, " with")
    else:
        chance = workings.label("P({} <= {})", quantity, QUANTILE)
        workings.cite(chance, level, *opening, "least ", QUANTILE, " with", relation=Relation.AT_LEAST)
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
    if inside and found.unique and not law.atoms:
        workings.under(belief.facts)
        slope = slope_factor(inside[0].formula, x, belief.facts.inside(x, inside[0].span))
        workings.solve(slope, sp.S.Zero, x, found.value, "The density stops rising and starts to fall where")
    else:
        compared = (
            "the probabilities of the values" if law.atoms or law.discrete else "the peaks and the ends of the range"
        )
        workings.cite(Label("mode"), found.value, f"Comparing {compared} gives")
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
    workings.note(f"The {what} is not unique: ", *listed(parts, " or "), " is as good.")
