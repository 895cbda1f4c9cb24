"""Fitting a formula to the line: how wide TeX will set it, and where to break it."""

from __future__ import annotations

import re
from collections.abc import Iterator

import sympy as sp

from derive.rendering.printers import latex_of, ordered_terms

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+\*?|\\.|\S")
_SILENT = {
    r"\left",
    r"\right",
    r"\limits",
    r"\displaystyle",
    r"\mathit",
    r"\mathrm",
    r"\text",
    r"\operatorname",
    r"\bar",
}
_WIDTHS = {  # in em, a little on the generous side
    **dict.fromkeys("+-", 1.25),
    **dict.fromkeys(["=", "<", ">", r"\leq", r"\geq", r"\neq", r"\approx", r"\propto", r"\wedge", r"\vee"], 1.4),
    **dict.fromkeys([r"\int", r"\sum", r"\prod", r"\sqrt", r"\infty", "&"], 1.3),
    **dict.fromkeys([r"\log", r"\exp", r"\sin", r"\cos", r"\tan", r"\max", r"\min", r"\lim"], 1.9),
    **dict.fromkeys([r"\sinh", r"\cosh", r"\tanh", r"\coth"], 2.2),
    **dict.fromkeys("()[]|,", 0.55),
    **dict.fromkeys("0123456789", 0.5),
    r"\,": 0.17,
}
_LETTER, _CAPITAL, _SCRIPT_SCALE = 0.6, 0.85, 0.75


def width_of(latex: str) -> float:
    """An estimate in em, for display style."""
    return _group(iter(_TOKEN.findall(latex)))


def _group(tokens: Iterator[str]) -> float:
    widest = width = 0.0
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token == r"\\":
            widest, width = max(widest, width), 0.0
        else:
            width += _item(token, tokens)
    return max(widest, width)


def _item(token: str, tokens: Iterator[str]) -> float:
    if token == "{":
        return _group(tokens)
    if token.startswith(r"\begin"):
        return _group(tokens) + 3
    if token in (r"\frac", r"\binom"):
        above, below = (_item(next(tokens, ""), tokens) for _ in range(2))
        return max(above, below) + (0.3 if token == r"\frac" else 1.5)
    if token in ("^", "_"):
        return _SCRIPT_SCALE * _item(next(tokens, ""), tokens)
    return 0 if token in _SILENT else _WIDTHS.get(token, _CAPITAL if token.isupper() else _LETTER)


def broken(expression: sp.Basic, room: float) -> list[str]:
    """Lines that read as the expression when set one below another. A line may still be too wide."""
    whole = latex_of(expression)
    if width_of(whole) <= room:
        return [whole]
    if expression.is_Add:
        first, *rest = ordered_terms(expression)
        parts = [latex_of(first), *(_signed(term) for term in rest)]
        joint = ""
    elif expression.is_Mul and not expression.could_extract_minus_sign():
        small, large = sp.sift(expression.as_ordered_factors(), lambda f: width_of(latex_of(f)) < room / 5, binary=True)
        parts = [_factor(factor) for factor in [sp.Mul(*small), *large] if factor != 1]
        joint = r"\times "
    else:
        return [whole]
    lines = [parts[0]]
    for part in parts[1:]:
        if width_of(f"{lines[-1]} {part}") <= room - 2:
            lines[-1] += rf" \cdot {part}" if joint else f" {part}"
        else:
            lines.append(joint + part)
    return lines


def _signed(term: sp.Expr) -> str:
    return f"- {_factor(-term, last=True)}" if term.could_extract_minus_sign() else f"+ {latex_of(term)}"


def _factor(factor: sp.Expr, last: bool = False) -> str:
    open_ended = factor.has(sp.Sum, sp.Product, sp.Derivative) and not last
    return rf"\left({latex_of(factor)}\right)" if factor.is_Add or open_ended else latex_of(factor)
