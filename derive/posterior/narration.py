"""Bayes' rule as the steps of a worked solution, and the names of the laws that come out."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.calculus.approximate import approximate
from derive.calculus.branches import settled
from derive.calculus.facts import Facts
from derive.calculus.tidy import is_closed, size, tidy
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Prose
from derive.distributions.measure import Cell
from derive.distributions.recognition import Recognised, recognise
from derive.notation.labels import Label
from derive.notation.plain import fresh_symbol
from derive.posterior.kernels import normalised
from derive.posterior.likelihood import symbols_in
from derive.posterior.posterior import Posterior
from derive.posterior.workings import Workings, fits
from derive.statement.describing import listed, span_label

_MOST_CELLS_SHOWN = 12
_LONGEST_PLAIN_KERNEL = 25
_NORMALISER = Label("Z")


def place_of(cell: Cell) -> Prose:
    parts = [sp.Eq(name, value, evaluate=False) for name, value in cell.at]
    parts += [span_label(x, span) for x, span in cell.ranges]
    return listed(((part,) for part in parts), " and ")


def law_words(found: Recognised, facts: Facts) -> Prose:
    law = replace(found.law, bindings=tuple((name, facts.written_out(value)) for name, value in found.law.bindings))
    return (found.subject, " is ", law.describe(), *[", cut down to its range"] * found.truncated)


def family_of(cell: Cell, facts: Facts) -> Recognised | None:
    return recognise(cell.density, *cell.ranges[0], facts) if len(cell.ranges) == 1 else None


def function_of(name: str, count: int) -> str:
    """The template of a label such as f(a, b)."""
    return f"{name}({', '.join(['{}'] * count)})"


def narrate(posterior: Posterior, workings: Workings) -> None:
    belief, derivation = posterior.belief, workings.derivation
    workings.absorb([posterior.prior_workings])
    workings.notes += posterior.prior_workings.notes
    if not belief.variables:
        return
    derivation.section("Bayes' rule" if workings.given else "The prior")
    workings.under(belief.facts)
    _name_numbers(belief.facts, workings)
    likelihood = Label(function_of("L", len(belief.variables)), *belief.variables)
    if workings.given:
        support = posterior.likelihood.support
        where = () if support is sp.true else (" is zero unless ", support, "; there it")
        scaled = [", up to a constant factor,"] * bool(posterior.likelihood.omitted)
        workings.define(
            likelihood,
            settled(posterior.likelihood.formula, belief.facts),
            "The likelihood of the data",
            *scaled,
            *where,
            " is",
        )
    if len(belief.cells) <= _MOST_CELLS_SHOWN:
        if any(cell.ranges for cell in belief.cells):
            _narrate_kernel(posterior, workings, likelihood)
            _narrate_density(posterior, workings)
        elif workings.given:
            _narrate_points(posterior, workings)
    kept = set().union(*(short.free_symbols for short in workings.abbreviations.values()))
    definitions = {name: meaning for name, meaning in derivation.context.definitions.items() if name in kept}
    derivation.context = replace(derivation.context, definitions=definitions)


def _name_numbers(facts: Facts, workings: Workings) -> None:
    for index, (name, value) in enumerate(facts.named):
        reason = ["Large numbers of the problem go by names"] * (index == 0)
        if fits(value):
            workings.cite(name, value, *reason)
        else:
            workings.cite(name, sp.Float(str(approximate(value)), 12), *reason, relation=Relation.APPROXIMATE)


def _event_of(cell: Cell) -> sp.Basic:
    return sp.And(*(sp.Eq(name, point) for name, point in cell.at))


def _narrate_points(posterior: Posterior, workings: Workings) -> None:
    belief, facts = posterior.belief, posterior.facts
    masses = {cell.at: settled(cell.density, facts) for cell in posterior.prior}
    if len(masses) < len(posterior.prior):
        return
    likelihoods = (tidy(cell.here(posterior.likelihood.formula), facts) for cell in belief.cells)
    products = [
        sp.Mul(masses[cell.at], own, evaluate=False) for cell, own in zip(belief.cells, likelihoods, strict=True)
    ]
    whole = tidy(posterior.constant * belief.normaliser, facts)
    workings.work_out(
        _NORMALISER, sp.Add(*products, evaluate=False), whole, "Prior times likelihood, summed over the values"
    )
    for index, (cell, product) in enumerate(
        zip(belief.cells, products, strict=True) if workings.knows(_NORMALISER) else ()
    ):
        reason = ["Each posterior probability is its term's share of that sum"] * (index == 0)
        share = tidy(cell.density / belief.normaliser, facts)
        workings.work_out(workings.label("P({})", _event_of(cell)), sp.Mul(*product.args) / _NORMALISER, share, *reason)


def _narrate_kernel(posterior: Posterior, workings: Workings, likelihood: sp.Expr) -> None:
    """Where prior and posterior are each one formula."""
    belief = posterior.belief
    if len(belief.cells) > 1 or len(posterior.prior) > 1 or belief.cells[0].at or not workings.knows(likelihood):
        return
    (cell,), prior = belief.cells, Label(function_of("f", len(belief.variables)), *belief.variables)
    workings.define(prior, posterior.prior[0].density, "The prior, for ", *place_of(posterior.prior[0]), ", is")
    if workings.knows(prior):
        workings.under(cell.inside(belief.facts).assuming(posterior.likelihood.support))
        kernel = _abbreviated(cell, posterior, workings)
        claim = Claim(sp.Mul(prior, likelihood, evaluate=False), Relation.PROPORTIONAL, kernel, belief.variables)
        workings.show(
            claim, "The posterior is proportional to their product, whose kernel for ", *place_of(cell), " is"
        )


def _abbreviated(cell: Cell, posterior: Posterior, workings: Workings) -> sp.Expr:
    """The kernel; a normal one in symbols is written with names for its mean and variance."""
    found = family_of(cell, posterior.facts)
    if found is None or found.law.family != "Normal" or size(cell.density) < _LONGEST_PLAIN_KERNEL:
        return cell.density
    taken = symbols_in(posterior.statement) | posterior.facts.values.keys()
    mean, variance = (fresh_symbol([f"{letter}1"], taken) for letter in "mv")
    workings.define(
        mean, found.law.arguments["mean"], "Completing the square in the exponent of their product brings in"
    )
    workings.define(variance, found.law.arguments["variance"])
    workings.abbreviations[cell.density] = sp.exp(-((found.subject - mean) ** 2) / (2 * variance))
    return workings.abbreviations[cell.density]


def _narrate_density(posterior: Posterior, workings: Workings) -> None:
    belief, facts = posterior.belief, posterior.facts
    parts = "prior times likelihood, part by part" if workings.given else "its parts"
    reason = f"The normaliser is the total of {'the kernel' if len(belief.cells) == 1 else parts}"
    workings.work_out(_NORMALISER, workings.integral(belief.cells, sp.S.One, facts), belief.normaliser, reason)
    for cell in belief.cells if workings.knows(_NORMALISER) else ():
        workings.under(inside := cell.inside(facts))
        density = workings.label(function_of("f", len(belief.variables)), *belief.variables)
        label = density if cell.ranges else workings.label("P({})", _event_of(cell))
        definition = cell.density.xreplace(workings.abbreviations) / _NORMALISER
        is_simpler = is_closed(belief.normaliser) and not workings.abbreviations
        value = normalised(cell.density, belief.normaliser, dict(cell.ranges), inside) if is_simpler else definition
        found = family_of(cell, facts) if len(belief.cells) == 1 else None
        named = ("So the law of ", *law_words(found, facts), ", with") if found else ("So, for ", *place_of(cell))
        workings.work_out(label, definition, value, *named)
    workings.under(facts)
