"""A problem, read and validated."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import sympy as sp

from derive.checking.claims import Context
from derive.core.domains import Domain
from derive.notation.plain import Reader
from derive.notation.syntax import parse
from derive.statement.data import Datum, Observed
from derive.statement.laws import Prior, Variable
from derive.statement.losses import Loss
from derive.statement.own_space import own_space
from derive.statement.source import Source
from derive.statement.spaces import hull


@dataclass(frozen=True)
class Statement:
    """Every formula has had `let` applied, but for the values in `afterwards`."""

    source: Source = field(repr=False)
    reader: Reader = field(repr=False, compare=False)  # reads further formulas, such as the asks', as these were read
    model: tuple[Variable, ...]
    likelihood: sp.Expr | None
    size: sp.Expr
    parameters: tuple[sp.Symbol, ...]
    stated_over: Mapping[sp.Symbol, Domain]
    priors: tuple[Prior, ...]
    data: tuple[Datum, ...]
    loss: Loss
    actions: Domain | None
    context: Context  # the `assume` facts, and that a symbolic size is a positive integer
    afterwards: Mapping[sp.Symbol, sp.Expr]  # values for the answers: infinite ones, as limits, and the parameters'

    @staticmethod
    def read(keys: Mapping[str, object]) -> Statement:
        """From the problem's keys: text, numbers or SymPy objects, or lists or mappings of them."""
        from derive.statement.reading import read_statement

        return read_statement(keys)

    @property
    def asks(self) -> tuple[str, ...]:
        return self.source.get("ask", ())

    @cached_property
    def words(self) -> frozenset[str]:
        """Every name that the problem mentions."""
        texts = (text for entries in self.source.values() for text in entries)
        return frozenset(word for text in texts for word in parse(text).words)

    @property
    def observed(self) -> tuple[Variable, ...]:
        """The variables that have data, or all of them where there are no data."""
        return tuple(own for own in self.model if any(datum.variable == own for datum in self.data)) or self.model

    def draws_of(self, variable: Variable) -> sp.Expr:
        """The size, or where none is given, the number of the variable's draws in the data."""
        own = (datum for datum in self.data if datum.variable == variable)
        listed = sum(len(datum.values) if isinstance(datum, Observed) else 1 for datum in own)
        return self.size if "size" in self.source or not listed else sp.Integer(listed)

    @cached_property
    def over(self) -> Mapping[sp.Symbol, Domain]:
        """Each parameter's space: as stated, or else its prior's support, or else the model's own."""
        supports = {
            prior.parameter: hull(law.support for _, law in prior.parts) for prior in self.priors if prior.parts
        }
        known = {**supports, **self.stated_over}
        return {
            parameter: known.get(parameter) or own_space(parameter, self.model, self.context)
            for parameter in self.parameters
        }

    def substitute(self, values: Mapping[sp.Symbol, sp.Expr] | Mapping[str, object]) -> Statement:
        """The same problem with further `let` values, which win over its own."""
        from derive.statement.reading import with_values

        return with_values(self.source, values)
