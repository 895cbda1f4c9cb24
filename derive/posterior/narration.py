"""Bayes' rule as the steps of a worked solution, and the names of the laws that come out."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.calculus.approximate import approximate
from derive.calculus.facts import Facts
from derive.calculus.tidy import has_long_number, size, tidy
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Prose
from derive.distributions.measure import Cell
from derive.distributions.recognition import Recognised, recognise
from derive.notation.guarded import Held
from derive.notation.labels import Label
from derive.posterior.posterior import Posterior
from derive.posterior.workings import Workings
from derive.statement.describing import span_label

_MOST_POINTS_SHOWN = 12
_LONGEST_SHOWN = 600


def place_of(cell: Cell) -> Prose:
    parts = [sp.Eq(name, value, evaluate=False) for name, value in cell.at]
    parts += [span_label(x, span) for x, span in cell.ranges]
    return tuple(word for part in parts for word in (" and ", part))[1:]


def law_words(found: Recognised, facts: Facts) -> Prose:
    law = replace(found.law, bindings=tuple((name, facts.written_out(value)) for name, value in found.law.bindings))
    return (found.subject, " is ", law.describe(), *([", cut down to this range"] if found.truncated else []))


def family_of(cell: Cell, facts: Facts) -> Recognised | None:
    return recognise(cell.density, *cell.ranges[0], facts) if len(cell.ranges) == 1 else None


def narrate(posterior: Posterior, workings: Workings) -> None:
    derivation, belief = workings.derivation, posterior.belief
    derivation.steps += posterior.prior_steps
    if not belief.variables:
        return
    derivation.section("Bayes' rule" if workings.given else "The prior")
    workings.under(belief.facts)
    for name, value in belief.facts.named:
        shown = Claim(name, Relation.EQUAL, value)
        if value.has(Held) or has_long_number(value):
            shown = Claim(name, Relation.APPROXIMATE, sp.Float(str(approximate(value)), 12))
        derivation.cite(shown, "A number from the problem, which goes by a name below")
    variables = sp.Tuple(*belief.variables) if len(belief.variables) > 1 else belief.variables[0]
    arguments = ", ".join(["{}"] * len(belief.variables))
    likelihood = Label(f"L({arguments})", *belief.variables)
    if workings.given and size(posterior.likelihood.formula) < _LONGEST_SHOWN:
        support = posterior.likelihood.support
        where = () if support is sp.true else (" where ", support, ", and zero elsewhere")
        scaled = (", up to a factor free of ", variables) if posterior.likelihood.omitted else ()
        derivation.define(likelihood, posterior.likelihood.formula, "The likelihood of the data", *scaled, *where)
    if all(not cell.ranges for cell in belief.cells):
        _narrate_points(posterior, workings, likelihood)
    else:
        _narrate_density(posterior, workings, likelihood, arguments)


def _narrate_points(posterior: Posterior, workings: Workings, likelihood: sp.Expr) -> None:
    belief, derivation = posterior.belief, workings.derivation
    if not workings.given or len(belief.cells) > _MOST_POINTS_SHOWN or size(belief.normaliser) > _LONGEST_SHOWN:
        return
    prior = {cell.at: cell.density for cell in posterior.prior}
    products = [
        sp.Mul(prior[cell.at], tidy(cell.here(posterior.likelihood.formula), belief.facts), evaluate=False)
        for cell in belief.cells
    ]
    if len(prior) < len(posterior.prior):
        return
    whole = Label("Z")
    value = tidy(posterior.constant * belief.normaliser, belief.facts)
    workings.work_out(whole, sp.Add(*products, evaluate=False), value, "Prior times likelihood, summed over the values")
    for index, (cell, product) in enumerate(zip(belief.cells, products, strict=True)):
        event = sp.And(*(sp.Eq(name, point) for name, point in cell.at))
        share = tidy(cell.density / belief.normaliser, belief.facts)
        reason = ["Each posterior probability is its term's share of the sum"] * (index == 0)
        workings.work_out(Label("P({} | data)", event), sp.Mul(product, 1 / whole, evaluate=False), share, *reason)
    derivation.context = replace(derivation.context, definitions={})


def _narrate_density(posterior: Posterior, workings: Workings, likelihood: sp.Expr, arguments: str) -> None:
    belief, derivation, facts = posterior.belief, workings.derivation, posterior.facts
    cells, variables = belief.cells, belief.variables
    if sum(size(cell.density) for cell in cells) > _LONGEST_SHOWN or len(cells) > _MOST_POINTS_SHOWN:
        return
    if len(cells) == len(posterior.prior) == 1 and workings.given and likelihood in derivation.context.definitions:
        prior = Label(f"f({arguments})", *variables)
        derivation.define(
            prior, posterior.prior[0].here(posterior.prior[0].density), "The prior, for ", *place_of(posterior.prior[0])
        )
        workings.under(cells[0].inside(facts).assuming(posterior.likelihood.support))
        product = sp.Mul(prior, likelihood, evaluate=False)
        claim = Claim(product, Relation.PROPORTIONAL, cells[0].density, tuple(x for x, _ in cells[0].ranges))
        if not cells[0].at:
            derivation.show(
                claim,
                "By Bayes' rule the posterior is proportional to their product; for ",
                *place_of(cells[0]),
                " its kernel is",
            )
        workings.under(facts)
    whole = Label("Z")
    words = (
        "the kernel" if len(cells) == 1 else "prior times likelihood, part by part," if workings.given else "the parts"
    )
    workings.work_out(
        whole,
        sp.Add(*(cell.definition() for cell in cells)),
        belief.normaliser,
        f"The total of {words} is the normaliser",
    )
    for cell in cells:
        inside = cell.inside(facts)
        workings.under(inside)
        found = family_of(cell, facts)
        named = (": there ", *law_words(found, facts)) if found else ()
        label = Label(
            workings.conditional(f"f({arguments})" if cell.ranges else "P({})"),
            *(variables if cell.ranges else [sp.And(*(sp.Eq(*pair) for pair in cell.at))]),
        )
        closed = not belief.normaliser.has(sp.Integral, sp.Sum)
        definition = cell.density / whole
        value = tidy(cell.density / belief.normaliser, inside) if closed else definition
        workings.work_out(label, definition, value, "So, for ", *place_of(cell), *named)
    workings.under(facts)
    derivation.context = replace(derivation.context, definitions={})
