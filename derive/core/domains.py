"""Where a variable lives: a support, a parameter space or a set of actions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy as sp


@dataclass(frozen=True)
class Interval:
    """The reals between two ends, or only the integers among them. Ends may be symbolic or infinite.

    A range of integers is stored with its first and last members as ends.
    """

    lower: sp.Expr = -sp.oo
    upper: sp.Expr = sp.oo
    lower_open: bool = False
    upper_open: bool = False
    integers: bool = False

    @property
    def discrete(self) -> bool:
        return self.integers

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.lower.free_symbols | self.upper.free_symbols

    def substitute(self, values: Mapping[sp.Expr, sp.Expr]) -> Interval:
        return replace(self, lower=self.lower.xreplace(values), upper=self.upper.xreplace(values))

    def bounds(self, point: sp.Expr) -> tuple[sp.Basic, ...]:
        """The inequalities that put `point` between the ends; they say nothing of its being an integer."""
        above = sp.Lt if self.lower_open else sp.Le
        below = sp.Lt if self.upper_open else sp.Le
        from_below = () if self.lower == -sp.oo else (above(self.lower, point),)
        from_above = () if self.upper == sp.oo else (below(point, self.upper),)
        return from_below + from_above


@dataclass(frozen=True)
class Points:
    """A finite set; in rising order where its members are numbers."""

    values: tuple[sp.Expr, ...]

    @property
    def discrete(self) -> bool:
        return True

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set().union(*(value.free_symbols for value in self.values))

    def substitute(self, values: Mapping[sp.Expr, sp.Expr]) -> Points:
        return Points.of(*(value.xreplace(values) for value in self.values))

    @staticmethod
    def of(*values: sp.Expr) -> Points:
        distinct = list(dict.fromkeys(values))
        return Points(tuple(sorted(distinct) if all(value.is_number for value in distinct) else distinct))


Domain = Interval | Points
