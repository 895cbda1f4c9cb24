"""Fisher's information: what the data are expected to say of the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.cases import formula_by_cases
from derive.calculus.facts import Facts
from derive.calculus.tidy import tidy
from derive.calculus.totals import unevaluated
from derive.classical.statistics import informative_variables, summary_laws
from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES
from derive.distributions.measure import expect
from derive.notation.plain import fresh_symbol
from derive.posterior.likelihood import symbols_in
from derive.statement.data import Event, Observed
from derive.statement.statement import Statement


def observed_laws(statement: Statement, facts: Facts) -> list[tuple[sp.Expr, Distribution]] | None:
    """How many independent draws of which laws the data are. None if some are events, whose design is not stated."""
    if not statement.model or any(isinstance(datum, Event) for datum in statement.data):
        return None
    draws = []
    for variable in informative_variables(statement):
        own = [datum for datum in statement.data if datum.variable == variable]
        listed = sum(len(datum.values) for datum in own if isinstance(datum, Observed))
        draws += [(sp.Integer(listed), variable.distribution)] * bool(listed)
        if not all(isinstance(datum, Observed) for datum in own):
            laws = summary_laws(statement, variable, facts)  # if they are not known, the statistics are sufficient
            draws += [(sp.S.One, law) for law in laws[1]] if laws else [(statement.size, variable.distribution)]
    x = fresh_symbol("xyuv", symbols_in(statement) | {name for _, law in draws for name in law.free_symbols})
    return [(count, law.in_variable(x)) for count, law in draws]


def information_integral(draws: Sequence[tuple[sp.Expr, Distribution]], first: sp.Symbol, second: sp.Symbol) -> sp.Expr:
    """An entry of the expected information as it is defined."""
    terms = ((count, law.log_density.diff(first) * law.log_density.diff(second), law) for count, law in draws)
    return sp.Add(
        *(count * unevaluated(own * law.density, law.variable, law.support) for count, own, law in terms if own != 0)
    )


def expected_information(
    draws: Sequence[tuple[sp.Expr, Distribution]], parameters: Sequence[sp.Symbol], facts: Facts
) -> sp.Matrix:
    """For supports that do not move with the parameters."""
    matrix = sp.zeros(len(parameters))
    for count, law in draws:
        matrix += count * (_of_family(law, parameters) if law.family else _mean_square_score(law, parameters, facts))
    return matrix.applyfunc(lambda entry: tidy(entry, facts))


def _of_family(law: Distribution, parameters: Sequence[sp.Symbol]) -> sp.Matrix:
    """In the family's own arguments, where the integrals are simplest, and then by the chain rule."""
    moving = {name: value for name, value in law.arguments.items() if value.has(*parameters)}
    if not moving:
        return sp.zeros(len(parameters))
    own = {name: sp.Symbol(f"_{name}", real=True) for name, value in law.arguments.items() if value.free_symbols}
    general, known = FAMILIES[str(law.family)](law.variable, **{**law.arguments, **own}), Facts()
    for item in general.requirements:
        known = known.inside(item.subject, item.domain) if item.subject.is_Symbol else known
    matrix = _mean_square_score(general, [own[name] for name in moving], known)
    chain = sp.Matrix(list(moving.values())).jacobian(parameters)
    return chain.T * matrix.xreplace({name: law.arguments[key] for key, name in own.items()}) * chain


def _mean_square_score(law: Distribution, parameters: Sequence[sp.Symbol], facts: Facts) -> sp.Matrix:
    x, arguments = law.variable, law.arguments if law.family else {}
    log_density = settled(law.log_density, facts.inside(x, law.support))
    if log_density.has(sp.Piecewise):
        log_density = sp.log(law.density)
    # Without a kink, minus the second derivative has the same mean, and is simpler.
    is_smooth = not log_density.has(sp.Abs, sp.Piecewise, sp.Max, sp.Min)
    shift = {}
    if "location" in arguments:  # a change of origin and unit takes them out of the integrals
        shift = {x: arguments["location"] + arguments["scale"] * x}
        law = FAMILIES[str(law.family)](x, **{**arguments, "location": sp.S.Zero, "scale": sp.S.One})
    matrix = sp.zeros(len(parameters))
    for (i, first), (j, second) in combinations_with_replacement(enumerate(parameters), 2):
        term = -log_density.diff(first, second) if is_smooth else log_density.diff(first) * log_density.diff(second)
        term = term.xreplace(shift)
        if shift:
            term = sp.factor(settled(sp.factor_terms(term), facts))
        matrix[i, j] = matrix[j, i] = (
            formula_by_cases(partial(expect, term, [law]), facts, parameters) if term.has(x) else term
        )
    return matrix
