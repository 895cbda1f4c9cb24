"""The posterior: prior times likelihood, its normaliser, and expectations under it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from derive.calculus.branches import settled
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist, Infinite, NoClosedForm, Undecided
from derive.calculus.tidy import tidy
from derive.core.domains import Points
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.measure import Cell, cells_of, integral, refined
from derive.distributions.sample_statistics import Sample, by_law
from derive.distributions.validity import require_nonnegative
from derive.notation.statistics import Statistic
from derive.posterior.kernels import split_kernel
from derive.posterior.likelihood import ImpossibleData, Likelihood, likelihood_of, symbols_in
from derive.posterior.naming import Names
from derive.posterior.priors import prior_cells
from derive.posterior.workings import Workings
from derive.statement.spaces import hull
from derive.statement.statement import Statement


class Improper(DoesNotExist):
    """The measure has infinite mass."""


@dataclass(frozen=True)
class Belief:
    """A probability law: the cells' densities over `normaliser`."""

    cells: tuple[Cell, ...]
    normaliser: sp.Expr
    facts: Facts

    def expect(self, weight: sp.Expr) -> sp.Expr:
        """Raises Infinite unless the expectation of its absolute value is finite."""
        if weight.free_symbols.isdisjoint(self.variables):
            return weight
        for cell in self.cells:
            if cell.at and cell.here(weight).has(sp.zoo, sp.nan, sp.oo, -sp.oo):
                raise Infinite
        return tidy(integral(self.cells, weight, self.facts) / self.normaliser, self.facts)

    def has_expectation(self, weight: sp.Expr) -> bool:
        try:
            integral(self.cells, weight, self.facts, thorough=False)
        except Infinite:
            return False
        return True

    def size_of(self, weight: sp.Expr) -> sp.Expr:
        """Its absolute value, without the bars where they are not needed."""
        return settled(abs(weight), self.hull)

    def mass(self) -> sp.Expr:
        return integral(self.cells, sp.S.One, self.facts)

    @cached_property
    def hull(self) -> Facts:
        """With each variable somewhere between the least and the greatest of its values."""
        facts = self.facts
        for x in self.variables:
            domains = (dict(cell.ranges).get(x) or Points((dict(cell.at)[x],)) for cell in self.cells)
            facts = facts.inside(x, hull(domains))
        return facts

    @cached_property
    def variables(self) -> tuple[sp.Symbol, ...]:
        return tuple(name for name, _ in (*self.cells[0].at, *self.cells[0].ranges))


@dataclass(frozen=True)
class Posterior:
    statement: Statement
    belief: Belief
    prior: tuple[Cell, ...]  # not normalised
    likelihood: Likelihood
    constant: sp.Expr  # prior times likelihood is this times the belief's cells
    prior_workings: Workings  # of a prior that had to be derived

    @property
    def facts(self) -> Facts:
        return self.belief.facts

    def prior_belief(self) -> Belief:
        """Raises Improper."""
        return _normalised(refined(self.prior, self.facts), self.facts, "prior")[0]

    def evidence(self) -> sp.Expr:
        try:
            mass = integral(refined(self.prior, self.facts), sp.S.One, self.facts)
        except Infinite:
            raise Improper(
                "The prior is improper, so the evidence is defined only up to an arbitrary constant."
            ) from None
        return tidy(self.constant * self.likelihood.constant() * self.belief.normaliser / mass, self.facts)

    def predicting(self, formula: sp.Basic) -> tuple[sp.Basic, Belief]:
        """A formula in the model's variables as one in further draws, and the joint law of those and the parameters."""
        cells, statement = list(self.belief.cells), self.statement
        for variable in statement.model:
            if not formula.has(variable.symbol):
                continue
            laws = [variable.distribution.in_variable(variable.symbol)]
            if formula.has(Statistic):
                sample = Sample(variable.symbol, variable.distribution, statement.size)
                taken = symbols_in(statement) | {name for name, _ in cells[0].ranges} | self.facts.values.keys()
                if (found := by_law(formula, sample, taken, cells[0].inside(self.facts))) is None:
                    raise InputError(f"the law of the statistic in {formula} is not known for this model")
                formula, laws = found
            cells = cells_of(laws, cells)
        if tuple(cells) == self.belief.cells:
            return formula, self.belief
        return formula, replace(self.belief, cells=tuple(refined(cells, self.facts)))


def posterior_of(statement: Statement, facts: Facts) -> Posterior:
    """Raises Improper, ImpossibleData, or Undecided where the form depends on an open condition."""
    try:
        return _posterior_of(statement, facts)
    except Undecided as question:
        if question.condition.free_symbols.isdisjoint(statement.parameters):
            raise
        raise NoClosedForm(
            f"the posterior changes its form where {question.condition}, which could not be followed"
        ) from None


def _posterior_of(statement: Statement, facts: Facts) -> Posterior:
    names, workings = Names(symbols_in(statement)), Workings()
    prior = prior_cells(statement, names, facts, workings)
    likelihood = likelihood_of(statement, facts, names)
    facts = likelihood.facts
    if not refined(prior, facts):
        raise InputError("prior: it has no mass in the parameter space")
    constant, kernel = split_kernel(likelihood.formula, statement.parameters, facts)
    cells = refined((cell.times(kernel, likelihood.support) for cell in prior), facts)
    if not cells or constant == 0:
        raise ImpossibleData
    if any(cell.density.has(sp.nan, sp.zoo) for cell in cells):
        raise InputError("the likelihood is undefined at a value of the parameter that the prior allows")
    if any(variable.distribution.family is None for variable in statement.model):
        _require_nonnegative([cell.times(constant) for cell in cells])
    belief, shared = _normalised(cells, facts, "posterior")
    return Posterior(statement, belief, tuple(prior), likelihood, constant * shared, workings)


def _require_nonnegative(cells: Sequence[Cell]) -> None:
    """A typed model was probed at a few values of the parameter; at the data it is checked for all."""
    for cell in cells:
        if (
            len(cell.ranges) == 1
            and not (law := Distribution.typed(cell.ranges[0][0], cell.density, cell.ranges[0][1])).free_symbols
        ):
            try:
                require_nonnegative(law, {})
            except InputError as error:
                raise InputError(f"model: at the data, {error}") from None


def _normalised(cells: Sequence[Cell], facts: Facts, what: str) -> tuple[Belief, sp.Expr]:
    """Also the constant that was taken out of the cells."""
    parts = [split_kernel(cell.density, dict(cell.ranges), facts) for cell in cells]
    shared = parts[0][0] if len(cells) == 1 else sp.S.One
    if len(cells) == 1 and facts.decide(sp.Lt(shared, 0, evaluate=False)):
        shared = -shared
    kept = tuple(replace(cell, density=own / shared * kernel) for cell, (own, kernel) in zip(cells, parts, strict=True))
    try:
        normaliser = tidy(integral(kept, sp.S.One, facts), facts)
    except Infinite:
        raise Improper(f"The {what} is improper: its total mass is infinite, so it is no probability law.") from None
    if normaliser == 0:
        raise ImpossibleData
    return Belief(kept, normaliser, facts), shared
