"""What the judge is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import sympy as sp


class Relation(StrEnum):
    EQUAL = "="
    UNEQUAL = "!="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    PROPORTIONAL = "∝"
    APPROXIMATE = "≈"


@dataclass(frozen=True)
class Claim:
    """`left relation right`, for all values that the context allows.

    Either side may hold unevaluated derivatives, integrals, sums, products and limits, and the context's names.
    """

    left: sp.Expr
    relation: Relation
    right: sp.Expr
    varying: tuple[sp.Symbol, ...] = ()  # what the constant of a proportionality may not depend on
    tolerance: sp.Expr | None = None  # how far apart the sides of an approximation may be


@dataclass(frozen=True)
class Context:
    """What may be taken for granted. Every symbol is real.

    A definition maps a symbol to an expression, or an undefined function to a Lambda, and may use other definitions.
    Its other symbols stay visible: once q_p(x) is defined by a formula in p, it can be differentiated in p.
    """

    facts: tuple[sp.Basic, ...] = ()  # inequalities, such as 0 < a or 0 < f_a(x)
    integers: frozenset[sp.Symbol] = frozenset()
    definitions: Mapping[sp.Basic, sp.Basic] = field(default_factory=dict)

    def assuming(self, *facts: sp.Basic) -> Context:
        return replace(self, facts=self.facts + facts)

    def defining(self, name: sp.Basic, meaning: sp.Basic) -> Context:
        return replace(self, definitions={**self.definitions, name: meaning})


class Outcome(StrEnum):
    PROVED = "proved"  # shown symbolically, or by an enclosure
    TESTED = "tested"  # held at many points of its domain, at high precision
    REFUTED = "refuted"  # false at the witness, a point inside its domain
    ASSUMED = "assumed"  # a definition, an equation to be solved, or a cited result
    UNDECIDED = "undecided"  # read, but not settled
    UNREADABLE = "unreadable"  # not read


DIVERGES = "no finite value"  # in a witness, for a side that has none


@dataclass(frozen=True)
class Witness:
    """A point at which a claim fails, with the values of its two sides there."""

    point: Mapping[str, str]
    left: str
    right: str
    holds_elsewhere: bool = False  # the claim held at some other point
    hint: str = ""  # how the sides differ, where that is by a simple factor, sign or term


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str = ""
    witness: Witness | None = None

    @property
    def sound(self) -> bool:
        return self.outcome in (Outcome.PROVED, Outcome.TESTED)
