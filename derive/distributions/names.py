"""A law as a printable expression, for the prose of a derivation."""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES


class NamedLaw(sp.Expr):
    """The family's name, then a (keyword, value) pair for each argument; the keyword is empty where none is needed."""

    is_commutative = True

    def _sympystr(self, printer: Any) -> str:
        listed = (f"{key}=" * bool(key.name) + printer._print(value) for key, value in self.args[1:])
        return f"{self.args[0]}({', '.join(listed)})"

    def _latex(self, printer: Any) -> str:
        listed = (rf"\text{{{key}}}=" * bool(key.name) + printer._print(value) for key, value in self.args[1:])
        inside = r",\ ".join(listed)
        return rf"\operatorname{{{self.args[0]}}}\left({inside}\right)"


def named(law: Distribution) -> sp.Basic:
    if law.family is None:
        return law.density
    keywords = any(argument.alternatives for argument in FAMILIES[law.family].arguments)
    pairs = (sp.Tuple(Str(key if keywords else ""), value) for key, value in law.arguments.items())
    return NamedLaw(Str(law.family), *pairs)
