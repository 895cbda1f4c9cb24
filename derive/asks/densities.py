"""The asks for a whole law: `posterior` and `density`."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.asks.inquiry import Finding, Inquiry
from derive.calculus.branches import settled
from derive.calculus.failures import DoesNotExist
from derive.calculus.limits import limit_at
from derive.calculus.tidy import is_closed, tidy
from derive.checking.steps import Prose
from derive.distributions.measure import Cell, integral
from derive.distributions.recognition import recognise
from derive.notation.labels import Label
from derive.posterior.as_prior import as_priors
from derive.posterior.marginal import Marginal, marginal_of
from derive.posterior.narration import family_of, function_of, law_words, place_of
from derive.posterior.posterior import Belief
from derive.posterior.summaries import law_of
from derive.statement.describing import listed, span_label

_MOST_MASSES_LISTED = 50


def posterior(inquiry: Inquiry) -> Finding:
    belief = _in_the_limit(inquiry.posterior().belief, inquiry)
    if not belief.variables:
        raise DoesNotExist("The model has no parameter, so there is no posterior.")
    if len(belief.variables) == 1:
        (x,) = belief.variables
        finding = _describe(marginal_of(belief, x, x), inquiry)
        if len(belief.cells) > 1 and any(cell.ranges for cell in belief.cells):
            finding = replace(finding, quantities=finding.quantities + _mixture(belief, inquiry))
    else:
        finding = _joint(belief, inquiry)
    priors = as_priors(belief)
    return replace(finding, extras={**finding.extras, **({"prior": ("; ".join(priors),)} if priors else {})})


def _in_the_limit(belief: Belief, inquiry: Inquiry) -> Belief:
    """With the infinite values of `let`, so that the limiting law can be named."""
    for name, end in inquiry.statement.afterwards.items():
        if end.is_infinite:
            cells = [limit for cell in belief.cells if (limit := _limit_of(cell, belief, name, end)).density != 0]
            if not cells or any(cell.density.is_infinite for cell in cells):
                raise DoesNotExist(
                    "In the limit the posterior closes in on a point or spreads without bound, and has no density."
                )
            belief = Belief(tuple(cells), sp.S.One, belief.facts)
    return belief


def _limit_of(cell: Cell, belief: Belief, name: sp.Symbol, end: sp.Expr) -> Cell:
    facts, side = belief.facts, -sp.sign(end)
    ranges = tuple((x, span.substitute({name: end})) for x, span in cell.ranges)
    if len(belief.cells) == 1 and (found := family_of(cell, facts)):
        limits = [limit_at(value, name, end, side, facts) for value in found.law.arguments.values()]
        needs = zip(found.law.requirements, limits, strict=False)
        if any(replace(requirement, subject=limit).fails() for requirement, limit in needs):
            return replace(cell, density=sp.S.Zero)
    return Cell(limit_at(cell.density / belief.normaliser, name, end, side, cell.inside(facts)), cell.at, ranges)


def density(inquiry: Inquiry) -> Finding:
    quantity = inquiry.quantity()
    subject, belief = inquiry.belief_about(quantity, "The density")
    law = law_of(belief, subject, inquiry.workings)
    if "at" not in inquiry.options:
        if law.variable != quantity:
            inquiry.workings.note("Here ", law.variable, " is the value of ", quantity, ".")
        return _describe(law, inquiry)
    point = inquiry.reader.formula(inquiry.options["at"])
    label = inquiry.workings.label("P({})" if law.discrete else "f({})", sp.Eq(quantity, point, evaluate=False))
    masses = [mass for atom, mass in law.atoms if law.facts.holds(sp.Eq(atom, point, evaluate=False))]
    if masses and not law.discrete:
        inquiry.workings.note("There is also a point mass there, which the density leaves out.")
    elif masses:
        return Finding(label, law.share(masses[0]))
    for piece in (replace(own, span=replace(own.span, lower_open=False, upper_open=False)) for own in law.pieces):
        if (law.facts.is_integer(point) or not law.discrete or point.free_symbols) and law.facts.holds(
            sp.And(*piece.span.bounds(point))
        ):
            value = limit_at(piece.formula, law.variable, point, -1 if point == piece.span.upper else 1, law.facts)
            if value.is_infinite:
                raise DoesNotExist("The density is infinite there.")
            return Finding(label, law.share(settled(value, law.facts)))
    return Finding(label, sp.S.Zero)


def _describe(law: Marginal, inquiry: Inquiry) -> Finding:
    x, workings, facts = law.variable, inquiry.workings, law.facts
    label = workings.label("f({})", x)
    points = [point for point, _ in law.atoms]
    places = [sp.FiniteSet(*points)] * bool(points) + [span_label(x, piece.span) for piece in law.pieces]
    support = (
        *listed(((place,) for place in places), " or "),
        *[", in whole numbers"] * bool(law.pieces and law.discrete),
    )
    extras: dict[str, Prose] = {"support": support}
    masses = tuple(
        (workings.label("P({})", sp.Eq(x, point)), law.share(mass)) for point, mass in law.atoms[:_MOST_MASSES_LISTED]
    )
    normaliser = () if is_closed(law.normaliser) else ((Label("Z"), law.normaliser),)
    if len(law.pieces) != 1 or (law.atoms and law.discrete):
        return Finding(label, law.density(), masses + normaliser, extras, not law.pieces and len(masses) == len(points))
    (piece,) = law.pieces
    if found := recognise(piece.formula, x, piece.span, facts):
        words = law_words(found, facts)
        workings.note("Apart from the point masses, the law of " if law.atoms else "The law of ", *words, ".")
        if not law.atoms and found.subject == x and not found.truncated:
            extras |= {"family": (str(found.law.family),), "distribution": words[2:3]}
    workings.note("The formula holds for ", *support[2 * bool(points) :], ".")
    return Finding(label, law.normalised(piece), masses + normaliser, extras)


def _mixture(belief: Belief, inquiry: Inquiry) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
    """The weight of each part of a mixture of known families."""
    parts = [(cell, family_of(cell, belief.facts)) for cell in belief.cells if cell.ranges]
    if len(parts) < 2 or not all(found and not found.truncated for _, found in parts):
        return ()
    weights = []
    for index, (cell, found) in enumerate(parts, 1):
        assert found is not None
        label = Label("w_{}", sp.Integer(index))
        inquiry.workings.note("With probability ", label, ", the law of ", *law_words(found, belief.facts), ".")
        weights.append((label, tidy(integral([cell], sp.S.One, belief.facts) / belief.normaliser, belief.facts)))
    return tuple(weights)


def _joint(belief: Belief, inquiry: Inquiry) -> Finding:
    workings, facts = inquiry.workings, belief.facts
    label = workings.label(function_of("f", len(belief.variables)), *belief.variables)
    densities = [tidy(cell.density / belief.normaliser, cell.inside(facts)) for cell in belief.cells]
    support = listed(map(place_of, belief.cells), "; or ")
    if len(belief.cells) > 1:
        places = (
            sp.And(*(sp.Eq(*pair) for pair in cell.at), *(b for x, span in cell.ranges for b in span.bounds(x)))
            for cell in belief.cells
        )
        merged: dict[sp.Basic, sp.Expr] = {}
        for place, value in zip(places, densities, strict=True):
            merged[place] = merged.get(place, 0) + value
        value = sp.Add(*(sp.Piecewise((own, place), (0, True)) for place, own in merged.items()))
        return Finding(label, value, extras={"support": support})
    (cell,) = belief.cells
    workings.note("The formula holds for ", *support, ".")
    for x, span in cell.ranges:
        others = [other for other in belief.variables if other != x]
        given = recognise(cell.density, x, span, cell.inside(facts, without=[x]))
        if given and given.law.free_symbols & set(others):
            workings.note(
                "Given ",
                sp.Tuple(*others) if len(others) > 1 else others[0],
                ", the law of ",
                *law_words(given, facts),
                ".",
            )
        law = marginal_of(belief, x, x)
        if len(law.pieces) == 1 and (found := recognise(law.pieces[0].formula, x, law.pieces[0].span, facts)):
            workings.note("The marginal law of ", *law_words(found, facts), ".")
    return Finding(label, densities[0], extras={"support": support})
