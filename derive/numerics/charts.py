"""Changes of variable: the coordinates in which a range is cut into panels, and in which its ends are approached."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from derive.numerics.arithmetic import ARB, Number
from derive.numerics.forms import Chooser, split_forms
from derive.numerics.scope import Scope
from derive.numerics.tails import Tail

STEP = sp.Dummy("step", positive=True)
_FAR = sp.Dummy("s", positive=True)
_LOGARITHM = sp.Dummy("u", real=True)


@dataclass(frozen=True)
class Integrands:
    """Formulas in one variable, which are integrated together on the same nodes."""

    expressions: tuple[sp.Expr, ...]
    variable: sp.Symbol


class Envelope:
    """What the mesh has to integrate well, given the formulas that it is planned on. Here, the formulas themselves.

    A subclass can stand for a large family of integrands that are built from the formulas, and homogeneous of degree
    one in them, without writing each member out.
    """

    def on_real_line(self, sizes: list[float]) -> float:
        """A bound on the family, from bounds on the formulas; it must hold for their integrals as well."""
        return max(sizes)

    def on_samples(self, sizes: list[tuple[float, ...]]) -> float:
        """Like `on_real_line`, from each formula's sizes at a few points between which it is monotone."""
        return self.on_real_line(list(map(max, sizes)))

    def samples(self, columns: list[list[Number]]) -> list[list[Number]]:
        """Typical members of the family at some points, from the formulas there."""
        return columns

    def to_enclose(self, integrands: Integrands) -> tuple[sp.Expr, ...]:
        return integrands.expressions

    def on_box(self, boxes: list[Number]) -> float:
        """A bound on the family from enclosures of `to_enclose`; infinite unless each member is holomorphic."""
        return max(map(ARB.size, boxes))


@dataclass(frozen=True)
class Substitution:
    """The old variable as a formula in a new one.

    It is made symbolically, so that 1 - x at x = 1 - exp(u) becomes exp(u) and not a difference of rounded numbers.
    """

    variable: sp.Symbol
    formula: sp.Expr
    jacobian: sp.Expr

    def __call__(self, integrands: Integrands, measure: bool = True) -> Integrands:
        """With `measure`, as integrands; without, as plain functions."""
        return _substituted(self, integrands, measure)


@lru_cache(maxsize=1024)
def _substituted(substitution: Substitution, integrands: Integrands, measure: bool) -> Integrands:
    change, jacobian = {integrands.variable: substitution.formula}, substitution.jacobian if measure else 1
    expressions = tuple(expression.xreplace(change) * jacobian for expression in integrands.expressions)
    return Integrands(expressions, substitution.variable)


@dataclass(frozen=True)
class End:
    """An end of a range, approached as s grows: x = origin + side * STEP * s, or origin + side * STEP / s if finite."""

    origin: sp.Expr
    side: int
    finite: bool

    @lru_cache(maxsize=256)  # noqa: B019 - an End is a small value object
    def far(self) -> Substitution:
        distance = STEP / _FAR if self.finite else STEP * _FAR
        return Substitution(_FAR, self.origin + self.side * distance, distance / _FAR)

    @lru_cache(maxsize=256)  # noqa: B019
    def logarithmic(self) -> Substitution:
        """Turns a power singularity or a heavy tail into exponential decay."""
        return Substitution(_LOGARITHM, self.origin + self.side * sp.exp(_LOGARITHM), sp.exp(_LOGARITHM))


class Asymptotics:
    """Rigorous facts about formulas in s, from s = 2^reach on. Each method raises TooEarly if `reach` is too small."""

    def __init__(self, integrands: Integrands, scope: Scope) -> None:
        self._integrands, self._scope = integrands, scope
        self._choose = Chooser(integrands.expressions, integrands.variable, scope)

    def _tail(self, reach: int) -> tuple[Tail, tuple]:
        start, integrands = ARB.power_of_two(reach), self._integrands
        forms = split_forms(integrands.expressions, integrands.variable, self._choose(start))
        return Tail(integrands.variable, start, self._scope), forms

    def signs(self, reach: int) -> list[int]:
        tail, forms = self._tail(reach)
        return [tail.sign(form) for form in forms]

    def integral_bounds(self, reach: int) -> list[tuple[Number, bool]]:
        tail, forms = self._tail(reach)
        return [tail.integral_bound(form) for form in forms]
