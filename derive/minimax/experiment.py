"""What is observed, as a function of the parameter: the law of the sample's sufficient statistic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, cmp_to_key, lru_cache

import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES
from derive.distributions.sufficiency import Reduction, reduce_sample
from derive.notation.plain import fresh_symbol
from derive.numerics.forms import LARGEST_PLAIN_POWER
from derive.numerics.scope import Scope
from derive.statement.statement import Statement

# The arguments that stand in exponents and gamma functions, with the letters to write for them.
_EXPONENTS = {
    "n": "nmN",
    "r": "rkm",
    "shape": ("alpha", "k"),
    "df": ("nu", "k"),
    "a": ("alpha", "k"),
    "b": ("beta", "m"),
}
_LARGEST_WRITTEN_EXPONENT = 30


@cache
def atom_symbol(index: int) -> sp.Symbol:
    return sp.Dummy(f"atom{index}", real=True)


@dataclass(frozen=True)
class Template:
    """The statistic's density with its constants left as symbols, so that one compilation serves all their values.

    The rows of a table of masses are numbered from 0.
    """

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
    model: Distribution  # of one draw, as it was stated
    size: sp.Expr
    reduction: Reduction  # with letters for the size and for any large shape or count
    letters: dict[sp.Symbol, sp.Expr]  # what those stand for
    template: Template
    constants: dict[sp.Symbol, sp.Expr]  # of the template

    @property
    def parameter(self) -> sp.Symbol:
        return self.template.parameter

    @property
    def guard_bits(self) -> int:
        """A density raised to the n-th power multiplies the rounding of its arguments by n."""
        return max((abs(int(v)).bit_length() for v in (self.size, *self.constants.values()) if v.is_Integer), default=0)

    def for_totals(self) -> Experiment:
        """For a caller that needs only integrals, the same experiment in a variable that makes them cheaper."""
        law = self.reduction.law
        shape = next((name for name, _ in law.bindings if name.name == "shape" and name in self.constants), None)
        if law.family != "Gamma" or shape is None:
            return self
        return replace(self, template=_without_root(self.template, shape, self.constants[shape].xreplace(self.letters)))


@lru_cache(maxsize=128)
def _without_root(template: Template, shape: sp.Symbol, value: sp.Expr) -> Template:
    """With a small whole shape a gamma density is analytic at zero; with half of one, that of its square root is."""
    x, root = template.variable, sp.Dummy(positive=True)
    constant, moving = template.density.as_independent(x, as_Add=False)
    moving = moving.xreplace({shape: value})
    if value.is_Integer and value <= LARGEST_PLAIN_POWER + 1:
        return replace(template, density=constant * moving)
    if (2 * value).is_Integer and 2 * value <= LARGEST_PLAIN_POWER + 1:
        return replace(template, density=constant * (2 * root * moving.xreplace({x: root**2})).xreplace({root: x}))
    return template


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
    stated, letters = variable.distribution, {}
    taken = stated.free_symbols | size.free_symbols | {stated.variable} | statement.over[parameter].free_symbols
    count = size if size == 1 or size.is_Symbol else fresh_symbol("nmN", taken)
    if count != size:
        letters[count] = size
    arguments = stated.arguments
    for name, value in stated.arguments.items():
        if stated.family and name in _EXPONENTS and value.is_Rational and value > _LARGEST_WRITTEN_EXPONENT:
            arguments[name] = fresh_symbol(_EXPONENTS[name], taken | letters.keys())
            letters[arguments[name]] = value
    model = (
        FAMILIES[stated.family](stated.variable, **arguments)
        if stated.family and arguments != stated.arguments
        else stated
    )
    try:
        reduction, template, constants = _reduced(model, count, parameter)
    except InputError:
        reduce_sample(stated, size, parameter)  # fails again, with the numbers as they were given
        raise
    return Experiment(variable.name, stated, size, reduction, letters, template, constants | letters)


@lru_cache(maxsize=64)
def _reduced(model: Distribution, size: sp.Expr, parameter: sp.Symbol) -> tuple[Reduction, Template, dict]:
    reduction = reduce_sample(model, size, parameter)
    law = reduction.law
    written = {name: value for name, value in law.bindings if value.has(parameter) or value in (0, 1, name)}
    constants = {name: value for name, value in law.bindings if name not in written}
    density, support = law.formula.xreplace(written), law.support
    if isinstance(support, Points):
        if support.free_symbols:
            raise InputError("model: minimax needs the values in a table of masses to be numbers")
        rows = [(density.xreplace({law.variable: x}), sp.Eq(law.variable, i)) for i, x in enumerate(support.values)]
        numbered = Interval(sp.S.Zero, sp.Integer(len(rows) - 1), integers=True)
        return reduction, Template(parameter, law.variable, sp.Piecewise(*rows, (0, True)), numbered), constants
    return reduction, Template(parameter, law.variable, density, support), constants
