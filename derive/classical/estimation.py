"""Maximum likelihood: the global maximum over the parameter space, boundary included."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.cases import Case, by_cases
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, NoClosedForm, Undecided
from derive.calculus.logarithms import log_of
from derive.calculus.tidy import tidy
from derive.classical.estimation_steps import show_likelihood, show_maximum, show_stationary
from derive.classical.information import observed_laws
from derive.classical.maxima import Maximum, Objective, best_of, maximum, within_spaces
from derive.classical.stationary import as_exponential_family, by_family, first_guess, stationary_point
from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.notation.guarded import substitute
from derive.posterior.kernels import split_kernel
from derive.posterior.likelihood import in_parameter_space, likelihood_of
from derive.posterior.workings import Workings
from derive.statement.spaces import domain_where
from derive.statement.statement import Statement


@dataclass(frozen=True)
class Fit:
    """The likelihood, and where it is greatest."""

    likelihood: Objective
    point: Mapping[sp.Symbol, sp.Expr]
    facts: Facts

    def of(self, formula: sp.Expr) -> sp.Expr:
        known = self.facts.naming({name: value for name, value in self.point.items() if self.facts.is_number(value)})
        branch = settled(formula, known) if formula.has(sp.Piecewise) else formula
        return tidy(substitute(branch, self.point), self.facts)

    def estimate(self, quantity: sp.Expr) -> sp.Expr:
        """The estimate of a formula is its value at the estimate of the parameters."""
        if (value := self.of(quantity)).has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            raise DoesNotExist(f"At the maximum of the likelihood, {quantity} is infinite or undefined.")
        return value


def likelihood_on_space(statement: Statement, facts: Facts) -> tuple[Objective, Facts]:
    """A density is taken to include the ends of its support, which changes no probability."""
    parameters = statement.parameters
    if not parameters:
        raise InputError("the problem has no parameter to estimate")
    likelihood = likelihood_of(statement, facts)
    laws = [variable.distribution for variable in statement.model]
    edges = sp.And.make_args(likelihood.support)
    if not any(law.discrete for law in laws):
        edges = [edge.weak if isinstance(edge, sp.Lt | sp.Gt) else edge for edge in edges]
    required = [condition for law in laws for item in law.requirements for condition in item.conditions]
    conditions = [
        condition for condition in (*edges, *required, *statement.context.facts) if condition.has(*parameters)
    ]
    inside = in_parameter_space(statement, likelihood.facts)

    def matters(condition: sp.Basic) -> bool:
        """A bound on one parameter may open an end of its space; s^2 > 0 says nothing that the space does not."""
        name, *others = condition.free_symbols.intersection(parameters)
        return (not others and domain_where(condition, name) is not None) or not inside.decide(condition)

    kept = filter(matters, dict.fromkeys(conditions))
    kernel = split_kernel(likelihood.formula, parameters, inside)[1] if likelihood.formula != 0 else sp.S.Zero
    return Objective(kernel, statement.over, tuple(kept)), likelihood.facts


def logarithm(objective: Objective, facts: Facts) -> sp.Expr:
    inside = within_spaces(objective.spaces, facts.assuming(*objective.conditions))
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(objective.formula))
    return log_of(objective.formula, frozenset(filter(inside.is_positive, bases)))


def fit(statement: Statement, facts: Facts, workings: Workings) -> Fit:
    """Raises DoesNotExist where no parameter value is best."""
    objective, facts = likelihood_on_space(statement, facts)
    show_likelihood(objective, facts, workings)

    def work(known: Facts) -> tuple[Maximum, Workings]:
        own = Workings(replace(workings.derivation, steps=[]))
        return _global_maximum(statement, objective, known, own), own

    found, own = _in_one_formula(work, facts)
    workings.derivation.steps += own.derivation.steps
    workings.notes += own.notes
    workings.proved &= found.proved
    return Fit(objective, found.point, facts)


def maximum_likelihood(statement: Statement, target: sp.Expr, facts: Facts, workings: Workings) -> sp.Expr:
    found = fit(statement, facts, workings)
    return found.facts.spelled_out(found.estimate(target))


def _global_maximum(statement: Statement, objective: Objective, facts: Facts, workings: Workings) -> Maximum:
    found = None
    if not (statement.model and statement.model[0].distribution.family and by_family(statement)):
        with suppress(NoClosedForm):
            found = maximum(objective, facts, closed=True)
    if found is None and (single := _single_peak(statement, objective, facts, workings)) is not None:
        return single
    found = found or maximum(objective, facts)
    show_maximum(found, objective, workings)
    return found


def _single_peak(statement: Statement, objective: Objective, facts: Facts, workings: Workings) -> Maximum | None:
    """Where a theorem leaves room for one peak only: that peak, or the best on the boundary if the space misses it."""
    spaces, names = objective.spaces, tuple(objective.spaces)
    spans = {name: space for name, space in spaces.items() if isinstance(space, Interval) and not space.integers}
    laws = [law for _, law in observed_laws(statement, facts) or ()]
    if not statement.model or len(spans) < len(spaces) or not facts.is_number(sp.Lambda(names, objective.formula)):
        return None
    guess, log_likelihood = first_guess(statement), logarithm(objective, facts)
    if not (by_family(statement) or as_exponential_family(laws, guess, facts)):
        return None
    point = stationary_point(log_likelihood, guess, facts.assuming(*objective.conditions))
    if point is None or not (reason := by_family(statement) or as_exponential_family(laws, point, facts)):
        return None
    bounds = [bound for name, span in spans.items() for bound in span.bounds(name)]
    if all(facts.holds(_unevaluated_at(bound, point)) for bound in (*bounds, *objective.conditions)):
        show_stationary(log_likelihood, names, reason, workings)
        return Maximum(point)
    if not (faces := _faces(statement, objective, spans)):
        return None
    workings.note("The likelihood has one peak, outside the parameter space, so the maximum is on the boundary.")
    found = best_of(objective, faces, facts)
    show_maximum(found, objective, workings)
    return found


def _faces(statement: Statement, objective: Objective, spans: Mapping[sp.Symbol, Interval]) -> list[dict]:
    """The sides of a closed box of several parameters. Empty unless they are a family's own arguments, since a formula
    in them could reach the one peak from inside the box too."""
    laws = [variable.distribution for variable in statement.model]
    arguments = [value for law in laws for value in law.arguments.values() if value.has(*spans)]
    if len(spans) == 1 or not all(law.family for law in laws) or not all(value.is_Symbol for value in arguments):
        return []
    if any(len(condition.free_symbols.intersection(spans)) > 1 for condition in objective.conditions):
        return []
    ends = [(name, end) for name, span in spans.items() for end in (span.lower, span.upper) if end.is_finite]
    ends = [(name, end) for name, end in ends if sp.false not in objective.given({name: end}).conditions]
    is_closed = all(sp.false not in spans[name].bounds(end) for name, end in ends)
    return [{name: end} for name, end in ends] if is_closed else []


def _unevaluated_at(condition: sp.Basic, point: Mapping[sp.Symbol, sp.Expr]) -> sp.Basic:
    return condition.func(*(side.xreplace(point) for side in condition.args), evaluate=False)


_Worked = tuple[Maximum, Workings]


def _in_one_formula(work: Callable[[Facts], _Worked], facts: Facts) -> _Worked:
    """Where one case's formula serves in all, as k/n does at k = 0 too, the answer is not split into cases."""
    try:
        return work(facts)
    except Undecided:
        cases = by_cases(work, facts)
        for case in cases:
            if not isinstance(case.outcome, DoesNotExist) and all(
                _serves(case.outcome[0], other, facts) for other in cases if other is not case
            ):
                return case.outcome
        raise


def _pinned(conditions: Sequence[sp.Basic], facts: Facts) -> Iterator[tuple[sp.Symbol, sp.Expr]]:
    """The symbols that the conditions leave one value, as k >= n does to a count of at most n."""
    for condition in (own for own in conditions if isinstance(own, sp.Rel)):
        for name in sorted(condition.free_symbols, key=str):
            edge = domain_where(sp.Eq(*condition.args), name)
            if isinstance(edge, Points) and all(facts.decide(side(name, edge.values[0])) for side in (sp.Le, sp.Ge)):
                yield name, edge.values[0]
                break


def _serves(found: Maximum, case: Case[_Worked], facts: Facts) -> bool:
    if isinstance(case.outcome, DoesNotExist) or not all(stage.best.unique for stage in case.outcome[0].stages):
        return False
    known = facts.assuming(*case.conditions)
    pinned = dict(_pinned(case.conditions, known))
    return all(
        known.equal(found.point[name].xreplace(pinned), value.xreplace(pinned))
        for name, value in case.outcome[0].point.items()
    )
