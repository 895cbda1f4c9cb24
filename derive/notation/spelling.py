"""Python and SymPy objects as text in the problem language, so that every input is read by the one parser."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from numbers import Number

import sympy as sp
from sympy.printing.str import StrPrinter

from derive.core.errors import InputError


class _Speller(StrPrinter):
    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"

    def _print_Float(self, number: sp.Float) -> str:
        return str(number)

    def _print_Relational(self, relation: sp.Rel) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"

    def _print_And(self, condition: sp.And) -> str:
        return f"({self.stringify(condition.args, ' and ')})"

    def _print_Or(self, condition: sp.Or) -> str:
        return f"({self.stringify(condition.args, ' or ')})"

    def _print_Not(self, condition: sp.Not) -> str:
        return f"(not {self._print(condition.args[0])})"

    def _print_Piecewise(self, pieces: sp.Piecewise) -> str:
        if pieces.args[-1].cond is not sp.true:
            raise InputError(f"{pieces} needs a last piece whose condition is True")
        branches = [f"{self._print(piece)} if {self._print(where)} else " for piece, where in pieces.args[:-1]]
        return f"({''.join(branches)}{self._print(pieces.args[-1].expr)})"

    def _print_Contains(self, member: sp.Contains) -> str:
        return self.stringify(member.args, " in ")

    def _print_FiniteSet(self, points: sp.FiniteSet) -> str:
        return f"{{{self.stringify(points.args, ', ')}}}"

    def _print_Interval(self, span: sp.Interval) -> str:
        return "[("[bool(span.left_open)] + self.stringify(span.args[:2], ", ") + "])"[bool(span.right_open)]


def spell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, sp.Basic):
        return _Speller().doprint(value)
    if isinstance(value, Number | Decimal) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{spell(key)}: {spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        inside = ", ".join(map(spell, value))
        return f"{{{inside}}}" if isinstance(value, Set) else f"[{inside}]"
    raise InputError(f"expected text, a number or a SymPy expression, not {value!r}")
