"""Symbols that are written as notation, such as E[θ | x], for the left side of a step or an answer."""

from __future__ import annotations

import re
from typing import Any

import sympy as sp


class Label(sp.Symbol):
    """`Label("E[{} | x]", theta)`. The template is the program's own text; the parts are printed as formulas."""

    __slots__ = ("parts", "template")
    template: str
    parts: tuple[sp.Basic, ...]

    def __new__(cls, template: str, *parts: sp.Basic) -> Label:
        parts = tuple(map(_chained, parts))
        label = sp.Symbol.__xnew__(cls, template.format(*map(_plain, parts)), real=True)
        label.template, label.parts = template, parts
        return label

    def __getnewargs_ex__(self) -> tuple[tuple, dict]:
        return (self.template, *self.parts), {}

    def _sympystr(self, printer: Any) -> str:
        return (
            self.template.format(*map(printer._print, self.parts)) if type(printer) is not sp.StrPrinter else self.name
        )

    def _latex(self, printer: Any) -> str:
        words = re.sub(r"[A-Za-z]{2,}(?: [a-z]{2,})*", lambda word: rf"\text{{{{{word[0]}}}}}", self.template)
        for plain, tex in (
            ("|", r"\mid"),
            ("<=", r"\leq"),
            (">=", r"\geq"),
            ("*", "^*"),
            ("(", r"\left("),
            (")", r"\right)"),
            ("[", r"\left["),
            ("]", r"\right]"),
        ):
            words = words.replace(plain, f" {tex} ")
        return words.replace("_{}", "_{{{}}}").format(*map(printer._print, self.parts))


def _chained(part: sp.Basic) -> sp.Basic:
    """a < x and x < b as a < x < b."""
    if isinstance(part, sp.And) and len(part.args) == 2 and all(hasattr(side, "lts") for side in part.args):
        for first, second in (part.args, part.args[::-1]):
            if first.gts == second.lts:
                below, above = (side.rel_op.replace(">", "<") for side in (first, second))
                return Label(f"{{}} {below} {{}} {above} {{}}", first.lts, first.gts, second.gts)
    return part


def _plain(part: sp.Basic) -> str:
    return f"{part.lhs} = {part.rhs}" if isinstance(part, sp.Eq) else str(part)
