"""An author's instructions in comments: `derive: assume …`, `derive: define …` and `derive: skip`."""

from __future__ import annotations

import re

import sympy as sp
from sympy.logic.boolalg import Boolean

from derive.core.errors import InputError
from derive.documents.formulas import Formula, macros_of, read_maths
from derive.documents.sources import Source
from derive.documents.statements import Statement, find_statements
from derive.notation.latex.tokens import Unreadable
from derive.notation.latex.vocabulary import SIGNS
from derive.notation.plain import parse_condition, symbol

_WORDS = {
    "in": r"\in",
    "oo": r"\infty",
    "and": ",",
    "integer": r"\in \mathbb{Z}",
    "real": r"\in \mathbb{R}",
    "!=": r"\ne",
}


def given_formulas(source: Source) -> tuple[list[Statement], list[tuple[int, str]]]:
    """The statements that directives give, and what is wrong with those that cannot be read."""
    statements, problems = [], []
    macros = macros_of(source) if source.directives else {}
    for offset, words in source.directives:
        if words == "skip":
            continue
        command, _, text = " ".join(words.split()).partition(" ")
        try:
            if command not in ("assume", "define"):
                raise Unreadable(f"“{command}” is not one of assume, define and skip")
            tokens = read_maths(re.sub(r"(?<![\\A-Za-z{])[A-Za-z]{2,}|!=", _as_latex, text), offset, macros)
            found = find_statements([Formula(offset, offset, False, tokens, "", "", "", -1, -1, -1, is_given=True)])
            problem = next((side.problem for statement in found for side in statement.sides if side.problem), "")
            if problem or not found or not all(statement.relations for statement in found):
                raise Unreadable(problem or "it states no relation")
            statements += found
        except Unreadable as error:
            problems.append((offset, f"the directive was not read: {error}"))
    return statements, problems


def read_assumption(condition: str | sp.Basic) -> tuple[sp.Basic, ...]:
    """A condition in the problem language, in the names that a document would use: θ for theta."""
    try:
        fact = parse_condition(condition) if isinstance(condition, str) else condition
    except InputError as error:
        raise InputError(f"in the assumption {condition!r}: {error}") from None
    if not isinstance(fact, Boolean) or fact is sp.false or fact.is_Symbol:
        raise InputError(f"the assumption {str(condition)!r} is not a condition that can hold")
    names = {name: symbol(re.sub("[A-Za-z]{2,}", _as_letter, name.name)) for name in fact.free_symbols}
    return tuple(sp.And.make_args(fact.xreplace(names)))


def _as_letter(match: re.Match[str]) -> str:
    kind, text = SIGNS.get("\\" + match[0], ("", ""))
    return text if kind == "NAME" else match[0]


def _as_latex(match: re.Match[str]) -> str:
    """A directive may spell `theta in (0, oo)` without backslashes."""
    command = "\\" + match[0]
    return (
        f" {_WORDS.get(match[0], command)} "
        if match[0] in _WORDS or command in SIGNS or match[0] == "sqrt"
        else match[0]
    )
