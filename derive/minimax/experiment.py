"""What is observed, as a function of the parameter: the law of the sample's sufficient statistic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, cmp_to_key, lru_cache

import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.sufficiency import Reduction, reduce_sample
from derive.notation.plain import fresh_symbol
from derive.numerics.scope import Scope
from derive.statement.statement import Statement


@cache
def atom_symbol(index: int) -> sp.Symbol:
    return sp.Dummy(f"atom{index}", real=True)


@dataclass(frozen=True)
class Template:
    """The statistic's density with its constants left as symbols, so that one compilation serves all their values."""

    parameter: sp.Symbol
    variable: sp.Symbol
    density: sp.Expr
    support: Interval

    @property
    def has_fixed_support(self) -> bool:
        return self.parameter not in self.support.free_symbols

    @property
    def is_smooth_in_parameter(self) -> bool:
        kinks = self.density.atoms(sp.Abs, sp.Max, sp.Min, sp.sign, sp.floor, sp.ceiling, sp.Rel)
        return self.has_fixed_support and not any(kink.has(self.parameter) for kink in kinks)

    @cached_property
    def is_folded(self) -> bool:
        """Whether the density is even, so that the statistic's absolute value is used, at half the cost."""
        x, support = self.variable, self.support
        even = support.lower == -support.upper and self.density.xreplace({x: -x}) == self.density
        return even and self.has_fixed_support and not support.integers

    @lru_cache(maxsize=256)  # noqa: B019 - templates are cached for good anyway
    def on_fixed_support(self, atoms: tuple[sp.Expr, ...]) -> tuple[tuple[sp.Expr, ...], Interval]:
        density = 2 * self.density if self.is_folded else self.density
        support = Interval(sp.S.Zero, self.support.upper) if self.is_folded else self.support
        return tuple(density.xreplace({self.parameter: atom}) for atom in atoms), support

    def densities(self, atoms: Sequence[sp.Expr], scope: Scope) -> tuple[tuple[sp.Expr, ...], Interval]:
        """At each atom, on one range that covers them all."""
        if self.has_fixed_support:
            return self.on_fixed_support(tuple(atoms))
        supports = [self.support.substitute({self.parameter: atom}) for atom in atoms]
        order = cmp_to_key(scope.compare)
        lower, upper = min((s.lower for s in supports), key=order), max((s.upper for s in supports), key=order)
        return tuple(_cut_off(self, atom) for atom in atoms), Interval(lower, upper, integers=self.support.integers)


@lru_cache(maxsize=256)
def _cut_off(template: Template, atom: sp.Expr) -> sp.Expr:
    bounds = [bound for bound in template.support.bounds(template.variable) if bound.has(template.parameter)]
    return sp.Piecewise((template.density, sp.And(*bounds)), (0, True)).xreplace({template.parameter: atom})


@dataclass(frozen=True)
class Experiment:
    name: str  # of the observable
    reduction: Reduction  # in a symbolic size, unless that is 1
    size: sp.Expr
    template: Template
    constants: dict[sp.Symbol, sp.Expr]

    @property
    def parameter(self) -> sp.Symbol:
        return self.template.parameter

    @property
    def guard_bits(self) -> int:
        """A density raised to the n-th power multiplies the rounding of its arguments by n."""
        return max((abs(int(v)).bit_length() for v in (self.size, *self.constants.values()) if v.is_Integer), default=0)


def experiment_of(statement: Statement) -> Experiment:
    if len(statement.model) != 1:
        raise InputError('minimax needs a model of one observable, such as "X ~ Normal(mean=0, sd=theta)"')
    if len(statement.parameters) != 1:
        listed = ", ".join(map(str, statement.parameters)) or "none"
        raise InputError(
            f'minimax needs one parameter, but the problem has {listed}; name it under over, as in "theta in {{1, 2}}"'
        )
    if statement.data:
        raise InputError("data: a minimax rule is chosen before any data are seen; give the sample's size instead")
    (variable,), (parameter,), size = statement.model, statement.parameters, statement.size
    model = variable.distribution
    count = size if size == 1 or size.is_Symbol else fresh_symbol("nmN", model.free_symbols | size.free_symbols)
    try:
        reduction, template, constants = _reduced(model, count, parameter)
    except InputError:
        reduce_sample(model, size, parameter)  # fails again, with the size as it was given
        raise
    return Experiment(variable.name, reduction, size, template, constants | ({count: size} if count != size else {}))


@lru_cache(maxsize=64)
def _reduced(model: Distribution, size: sp.Expr, parameter: sp.Symbol) -> tuple[Reduction, Template, dict]:
    reduction = reduce_sample(model, size, parameter)
    law = reduction.law
    written = {name: value for name, value in law.bindings if value.has(parameter) or value in (0, 1, name)}
    constants = {name: value for name, value in law.bindings if name not in written}
    density, support = law.formula.xreplace(written), law.support
    if isinstance(support, Points):  # a table of masses: its rows are numbered
        rows = [
            (density.xreplace({law.variable: point}), sp.Eq(law.variable, row))
            for row, point in enumerate(support.values)
        ]
        if parameter in support.free_symbols:
            raise InputError("model: minimax needs the values in a table of masses to be free of the parameter")
        density, support = sp.Piecewise(*rows, (0, True)), Interval(sp.S.Zero, sp.Integer(len(rows) - 1), integers=True)
    return reduction, Template(parameter, law.variable, density, support), constants
