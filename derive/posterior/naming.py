"""Names for large counts, so that a derivation for 100,000 observations handles no larger numbers than one for 10."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import sympy as sp

from derive.core.domains import Interval
from derive.distributions.distribution import Distribution
from derive.notation.guarded import Held
from derive.notation.plain import fresh_symbol, symbol

LARGEST_UNNAMED = 150


@dataclass
class Names:
    taken: set[sp.Symbol]
    values: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)

    @property
    def in_use(self) -> set[sp.Symbol]:
        return self.taken | self.values.keys()

    def of(self, value: sp.Expr, letters: str) -> sp.Expr:
        """The value itself unless it is a large number."""
        if not value.has(Held) and not (value.is_Rational and abs(value) > LARGEST_UNNAMED):
            return value
        first = symbol(letters[0])
        name = first if self.values.get(first) == value else fresh_symbol(letters, self.in_use)
        self.values[name] = value
        return name

    def within(self, law: Distribution) -> Distribution:
        """The law with names for those of its arguments that are exponents."""
        exponents = set().union(*(power.exp.free_symbols for power in law.formula.atoms(sp.Pow)))
        bindings = tuple(
            (own, self.of(value, ("n" if law.discrete else "") + "abcd") if own in exponents else value)
            for own, value in law.bindings
        )
        formula = law.formula
        large = {
            p
            for p in formula.atoms(sp.Pow)
            if p.base.free_symbols and p.exp.is_Rational and abs(p.exp) > LARGEST_UNNAMED
        }
        formula = formula.xreplace({power: power.base ** self.of(power.exp, "abcd") for power in sp.ordered(large)})
        support = law.support
        if isinstance(support, Interval) and law.family == "Binomial":  # its sums end where its terms do
            support = replace(support, upper=bindings[0][1])
        return replace(law, formula=formula, bindings=bindings, support=support)
