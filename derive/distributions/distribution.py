"""The one type for a law: a named family, a typed density or a table of masses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import sympy as sp

from derive.calculus.logarithms import log_of
from derive.core.domains import Domain, Interval, Points
from derive.notation.guarded import TooLarge, substitute

Values = Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Requirement:
    """`subject` must lie in `domain`. The words complete a message: "the sd of Normal must be positive"."""

    subject: sp.Expr
    domain: Interval
    words: str

    @property
    def conditions(self) -> tuple[sp.Basic, ...]:
        return self.domain.bounds(self.subject)

    def substitute(self, values: Values) -> Requirement:
        return replace(self, subject=substitute(self.subject, values))

    def fails(self) -> bool:
        """Whether it is known to fail; with free symbols it may be neither."""
        subject = self.subject
        if subject.is_real is False or subject is sp.nan or (self.domain.integers and subject.is_integer is False):
            return True
        return sp.false in self.conditions


@dataclass(frozen=True)
class Distribution:
    """`formula` is the density or mass on the support, in `variable` and the placeholders that `bindings` fill.

    Values are kept apart from the formula so that they can be put into its logarithm: the density of a sample of
    10^12 holds numbers too long to write out.
    """

    variable: sp.Symbol
    formula: sp.Expr
    support: Domain
    bindings: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    family: str | None = None
    requirements: tuple[Requirement, ...] = ()

    @staticmethod
    def typed(variable: sp.Symbol, density: sp.Expr, support: Domain) -> Distribution:
        constants = sorted(density.free_symbols - {variable}, key=str)
        return Distribution(variable, density, support, tuple((constant, constant) for constant in constants))

    @staticmethod
    def table(variable: sp.Symbol, masses: Mapping[sp.Expr, sp.Expr]) -> Distribution:
        pieces = [(mass, sp.Eq(variable, point)) for point, mass in masses.items()]
        return Distribution.typed(variable, sp.Piecewise(*pieces, (0, True)), Points.of(*masses))

    @property
    def discrete(self) -> bool:
        return self.support.discrete

    @property
    def arguments(self) -> dict[str, sp.Expr]:
        """A family's arguments, by the names under which they were given."""
        return {placeholder.name: value for placeholder, value in self.bindings}

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        """Its parameters and constants."""
        return frozenset(self.support.free_symbols.union(*(value.free_symbols for _, value in self.bindings)))

    @cached_property
    def density(self) -> sp.Expr:
        try:
            return substitute(self.formula, dict(self.bindings))
        except TooLarge:
            return sp.exp(self.log_density, evaluate=False)

    @cached_property
    def log_density(self) -> sp.Expr:
        """Right wherever the density is positive."""
        return substitute(self.log_formula, dict(self.bindings))

    @property
    def log_formula(self) -> sp.Expr:
        lower = self.support.lower if isinstance(self.support, Interval) else sp.S.NegativeOne
        return _log_formula(self.formula, frozenset([self.variable] if lower.is_nonnegative else []))

    def density_at(self, point: sp.Expr) -> sp.Expr:
        """The formula at `point`, which is taken to lie in the support."""
        return substitute(self.formula, {**dict(self.bindings), self.variable: point})

    def substitute(self, values: Values) -> Distribution:
        if self.free_symbols.isdisjoint(values):
            return self
        return replace(
            self,
            support=self.support.substitute(values),
            bindings=tuple((placeholder, substitute(value, values)) for placeholder, value in self.bindings),
            requirements=tuple(requirement.substitute(values) for requirement in self.requirements),
        )

    def in_variable(self, variable: sp.Symbol) -> Distribution:
        return replace(self, variable=variable, formula=self.formula.xreplace({self.variable: variable}))

    def validate(self, values: Values | None = None) -> None:
        """Raise InputError unless this is a probability law at `values`, as far as its remaining symbols show."""
        from derive.distributions.validity import validate

        validate(self, values or {})

    def describe(self) -> sp.Basic:
        """The law as an expression to be printed, such as Gamma(shape=2, rate=1)."""
        from derive.distributions.names import named

        return named(self)


_log_formula = lru_cache(maxsize=256)(log_of)
