"""Numbers defined by several equations at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from derive.numerics.arithmetic import Matrix, Number
from derive.numerics.compiling import Compiled
from derive.numerics.mesh import WORKING_GUARD
from derive.numerics.roots import Root
from derive.numerics.scope import Scope
from derive.numerics.systems import enclose, newton

_LOST_TO_CONDITIONING = 40  # bits


class JointRoot(Root):
    """JointRoot(equations, unknown, start, units): one unknown's value at the common zero of the equations.

    `start` pairs every unknown with a value that is a small part of its unit away from that zero. Whoever builds it
    vouches that there is no other zero.
    """

    @property
    def bound_symbols(self) -> list[sp.Symbol]:
        return [name for name, _ in self.args[2]]

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return self.args[0].free_symbols.difference(self.bound_symbols)

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> Root | None:
        return self if old in self.bound_symbols else None

    def _sympystr(self, printer: Any) -> str:
        return f"root({printer.stringify(self.args[0], ', ')}; {printer._print(self.args[1])})"

    def _latex(self, printer: Any) -> str:
        equations = r",\ ".join(map(printer._print, self.args[0]))
        return rf"\operatorname*{{root}}_{{{printer._print(self.args[1])}}}\left[{equations}\right]"

    def value_in(self, scope: Scope) -> Number:
        equations, unknown, start, units = self.args
        arithmetic, names, bits = scope.arithmetic, self.bound_symbols, scope.bits + _LOST_TO_CONDITIONING
        with arithmetic.precision(bits + WORKING_GUARD):
            compiled = Compiled(with_jacobian(equations, tuple(names)), names, scope.extended({}, bits))
            system = _Scaled(compiled, [scope.number(unit) for unit in units])
            first = [arithmetic.midpoint(scope.number(own / unit)) for (_, own), unit in zip(start, units, strict=True)]
            point = newton(system, first, scope.bits // 2 + WORKING_GUARD, bits + WORKING_GUARD, arithmetic)
            index = names.index(unknown)
            return enclose(system, point, bits + WORKING_GUARD, arithmetic)[index] * system.units[index]


@lru_cache(maxsize=32)
def with_jacobian(equations: sp.Tuple, unknowns: tuple[sp.Symbol, ...]) -> tuple[sp.Expr, ...]:
    """The equations, then their derivatives row by row."""
    return (*equations, *(equation.diff(name) for equation in equations for name in unknowns))


@dataclass
class _Scaled:
    compiled: Compiled
    units: list[Number]
    lost_bits: int = _LOST_TO_CONDITIONING

    def linearised(self, point: list[Number]) -> tuple[list[Number], Matrix]:
        units, count = self.units, len(point)
        values = self.compiled(*(own * unit for own, unit in zip(point, units, strict=True)))
        residuals = [values[i] * units[i] for i in range(count)]
        return residuals, [
            [values[count * (i + 1) + j] * units[i] * units[j] for j in range(count)] for i in range(count)
        ]
