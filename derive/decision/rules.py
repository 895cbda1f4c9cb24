"""Rules: actions as formulas in data that have not been seen yet."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.cases import by_cases, joined
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist
from derive.core.errors import InputError
from derive.decision.actions import bayes_action
from derive.distributions.sufficiency import reduce_sample
from derive.notation.plain import fresh_symbol, symbol
from derive.notation.statistics import SampleMax, SampleMean, SampleMin, SampleSum
from derive.posterior.likelihood import known_facts, symbols_in
from derive.posterior.narration import narrate
from derive.posterior.posterior import posterior_of
from derive.posterior.workings import Workings
from derive.statement.data import Datum, Observed, Summary
from derive.statement.laws import Variable
from derive.statement.statement import Statement

Procedure = Callable[[Statement, sp.Expr, Facts, Workings], sp.Expr]
"""The estimate of a target from a statement's data, which may be symbols. It may raise Undecided."""

_MOST_SEPARATE_DRAWS = 4


@dataclass(frozen=True)
class UnseenData:
    """A statement whose data are new symbols, and what each symbol stands for."""

    statement: Statement
    meanings: dict[sp.Symbol, sp.Expr]


def draw_symbol(variable: Variable, index: int) -> sp.Symbol:
    return symbol(f"{variable.name}{index}")


def unseen_data(statement: Statement) -> UnseenData:
    """Each variable's draw, or the sufficient statistics of its sample. The statement's own data give only the size."""
    if not statement.model:
        raise InputError("a rule needs a model")
    variables = statement.observed
    sizes = {statement.draws_of(variable) for variable in variables}
    if len(sizes) > 1:
        raise InputError("a rule needs one size for all the variables; give it under size")
    size, laws = sizes.pop(), [variable.distribution for variable in statement.model]
    # The x of a typed density is the very name for a draw, and an ask may already use the names that are chosen here.
    in_use = set().union(*(own.free_symbols for own in laws), *(prior.free_symbols for prior in statement.priors))
    taken = symbols_in(replace(statement, source={**statement.source, "ask": ()})) - {law.variable for law in laws}
    meanings: dict[sp.Symbol, sp.Expr] = {}
    data: list[Datum] = []
    for variable in variables:
        for names, meaning in _sufficient(variable, size, statement.parameters):
            name = fresh_symbol(names, taken | in_use | meanings.keys())
            meanings[name] = meaning
            data.append(Observed(variable, (name,)) if meaning.is_Symbol else Summary(variable, meaning, name))
    source = {**statement.source, "size": (str(size),), "data": tuple(name.name for name in meanings)}
    return UnseenData(replace(statement, source=source, size=size, data=tuple(data)), meanings)


def _sufficient(
    variable: Variable, size: sp.Expr, parameters: tuple[sp.Symbol, ...]
) -> list[tuple[list[str], sp.Expr]]:
    """Statistics, each with the names that would suit it."""
    law, draw = variable.distribution, variable.symbol
    letter, own = law.variable.name, [name for name in parameters if name in law.free_symbols]
    if size == 1:
        return [([letter], draw)]
    if len(own) == 1:
        with suppress(InputError):
            reduction = reduce_sample(law, size, own[0])
            term = reduction.term.xreplace({law.variable: draw})
            if reduction.kind is SampleSum and (term - draw).is_number:
                return [
                    (["s", "t"], SampleSum(draw)) if law.family != "Normal" else ([f"{letter}bar"], SampleMean(draw))
                ]
            assert reduction.kind is not None
            return [(["s", "t"] if reduction.kind is SampleSum else ["m", "u"], reduction.kind(term))]
    if law.family == "Normal":
        return [([f"{letter}bar"], SampleMean(draw)), (["S", "Q"], SampleSum((draw - SampleMean(draw)) ** 2))]
    if law.family == "Uniform":
        return [(["u"], SampleMin(draw)), (["v"], SampleMax(draw))]
    if size.is_Integer and size <= _MOST_SEPARATE_DRAWS:
        return [([f"{letter}{index}"], draw_symbol(variable, index)) for index in range(1, size + 1)]
    raise InputError(f"a rule for {size} draws of {variable.name} needs a sufficient statistic, and none was found")


def bayes_estimate(statement: Statement, target: sp.Expr, facts: Facts, workings: Workings) -> sp.Expr:
    posterior = posterior_of(statement, facts)
    narrate(posterior, workings)
    target, belief = posterior.predicting(target)
    found = bayes_action(belief, target, statement.loss, statement.actions, workings)
    workings.proved &= found.proved
    return belief.facts.spelled_out(found.value)


def rule_from(procedure: Procedure, statement: Statement, target: sp.Expr, facts: Facts, workings: Workings) -> sp.Expr:
    """The procedure as one formula in the model's variables and statistics; undefined where it gives no estimate."""
    unseen = unseen_data(statement)
    attempts: list[Workings] = []

    def estimate(known: Facts) -> sp.Expr:
        own = Workings()
        value = procedure(unseen.statement, target, known, own)
        attempts.append(own)
        return value

    facts = facts.assuming(*(known := known_facts(unseen.statement)).conditions, integers=known.integers)
    cases = by_cases(estimate, facts, about=unseen.meanings)
    failures = [case.outcome for case in cases if isinstance(case.outcome, DoesNotExist)]
    if not attempts:
        raise DoesNotExist(*failures[0].args)
    workings.absorb(attempts)
    pieces = [(sp.nan if isinstance(case.outcome, DoesNotExist) else case.outcome, case.conditions) for case in cases]
    return joined(pieces, facts).xreplace(unseen.meanings)
