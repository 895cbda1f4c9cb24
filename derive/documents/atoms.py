"""The SymPy objects that stand for a document's own notation."""

from __future__ import annotations

import unicodedata

import sympy as sp

from derive.documents.glossary import SLOT
from derive.notation.plain import read_number, symbol

# The ends of an integral whose range is left unstated; the integrand settles them once it is written out.
UNSTATED = sp.Dummy("lower", real=True), sp.Dummy("upper", real=True)
_EITHER = symbol("the choice of ±")
PLUS_OR_MINUS = sp.Piecewise((1, _EITHER > 0), (-1, True))
HIDDEN = frozenset({_EITHER})
HAT, BAR = "\u0302", "\u0304"


class Expectation(sp.Expr):
    """Of its first argument, given the others: variables, or symbols that only label the measure."""

    is_commutative = True
    is_real = True

    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        return Expectation(self.args[0].diff(variable), *self.args[1:])


def covariance(first: sp.Expr, second: sp.Expr, *given: sp.Expr) -> sp.Expr:
    return Expectation(first * second, *given) - Expectation(first, *given) * Expectation(second, *given)


def function(name: str) -> sp.FunctionClass:
    return sp.Function(name, real=True)


def family(name: str) -> sp.IndexedBase:
    """`name` has a SLOT for each index."""
    return sp.IndexedBase(name, real=True)


def is_decimal(name: sp.Basic) -> bool:
    """A decimal is kept as a symbol, spelt as it was written, until it is known whether it was rounded."""
    return isinstance(name, sp.Symbol) and name.name[0] in "0123456789."


def decimal_value(decimal: sp.Symbol) -> sp.Rational:
    return read_number(decimal.name)


def letter_of(name: sp.Basic) -> str:
    """The y of y, y_i or y_1."""
    return name.name.partition("_")[0]


def is_decorated(name: sp.Basic) -> bool:
    """Whether it is written as a derived quantity is: with a hat, a bar or a star."""
    return any(unicodedata.combining(character) or character == "*" for character in name.name)


def written(name: str) -> str:
    """A name from the judge, such as y_·[2], as the document would write it."""
    base, bracket, indices = name.partition("[")
    if SLOT not in base or not bracket or not name.endswith("]"):
        return name
    for index in indices[:-1].split(", "):
        base = base.replace(SLOT, index, 1)
    return base
