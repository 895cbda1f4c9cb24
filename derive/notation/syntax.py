"""The grammar of the problem language: text in, a tree with positions out. Meaning is given in `plain`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput

from derive.core.errors import InputError
from derive.core.limits import DEEPEST_NESTING

_GRAMMAR = r"""
?start: choice | sum "~" sum -> drawn | sum "integer" -> integer
?choice: either | either "if" either "else" choice
?either: both ("or" both)*
?both: denial ("and" denial)*
?denial: comparison | "not" denial -> negation
?comparison: sum (RELATION sum)* | sum "in" sum -> member
?sum: product (SIGN product)*
?product: signed (TIMES signed | power)*
?signed: power | SIGN signed
?power: postfix | postfix POWER signed
?postfix: atom | postfix BANG
?atom: NUMBER | NAME | NUMBERS
     | NAME _CALL items? CLOSE -> call
     | OPEN items CLOSE -> bracket
     | "{" items? "}" -> set
     | "{" entry ("," entry)* "}" -> table
     | _OPEN_BAR sum _CLOSE_BAR -> abs
items: choice ("," choice)* ","?
entry: sum ":" choice
%declare _CALL _OPEN_BAR _CLOSE_BAR
NUMBER: /(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?/
NUMBERS.2: /\[(?: ?-?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?\d++)?+ ?[,\]]){20,}+(?<=\])/  // a long list, as one token
NAME: /[A-Za-z][A-Za-z0-9_]*/
RELATION.2: /<=|>=|==|!=|<|>|=/
SIGN: /[+-]/
POWER.2: /\^|\*\*/
TIMES: /[*\/]/
BANG: /[!%]/
BAR: "|"
OPEN: /[(\[]/
CLOSE: /[)\]]/
%ignore /\s+/
"""

FUNCTION_NAMES = frozenset(
    """exp log ln log2 log10 sqrt cbrt sin cos tan cot asin acos atan arcsin arccos arctan sinh cosh tanh coth sech
    abs sign floor ceil ceiling min max gamma loggamma digamma beta erf erfc Phi factorial binomial zeta logit expit
    indicator Abs Min Max""".split()  # noqa: SIM905
)
GREEK = frozenset(
    """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon phi
    chi psi omega""".split()  # noqa: SIM905
)
_SIGNS = {
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("×·⋅∗∙", "*"),
    **dict.fromkeys("÷⁄∕", "/"),
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    **dict.fromkeys("∈∊", " in "),
    **dict.fromkeys("\u200b\u2060\ufeff\u00ad", ""),
    "≠": "!=",
    "∞": " oo ",
    "√": " sqrt ",
    "∼": "~",
    "∣": "|",
    "∑": " sum",
    "∧": " and ",
    "∨": " or ",
}
_SUPERSCRIPTS = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ]+")
_VULGAR_FRACTION = re.compile(r"(\d*)([¼-¾⅐-⅞])")
_GREEK_LETTER = re.compile(r"([Α-ω])(\d*(?:_\w+)?)")
_LONGEST_QUOTE = 70


@dataclass(frozen=True)
class Node:
    """A rule of the grammar, or a token (whose kind is in capitals), and where it stands in `source`."""

    kind: str
    children: tuple[Node, ...]
    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def head(self) -> str:
        """The name of a call, or the name itself; empty for anything else."""
        return self.children[0].text if self.kind == "call" else self.text if self.kind == "NAME" else ""

    @property
    def items(self) -> tuple[Node, ...]:
        """What stands between the brackets of a call, a list or a set."""
        return next((child.children for child in self.children if child.kind == "items"), ())

    @property
    def words(self) -> set[str]:
        return {part.text for part in self.walk() if part.kind == "NAME"}

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def error(self, cause: str) -> InputError:
        return _error(cause, self.source, self.start)


def _error(cause: str, source: str, position: int) -> InputError:
    first = max(0, min(position - _LONGEST_QUOTE // 2, len(source) - _LONGEST_QUOTE))
    last = first + _LONGEST_QUOTE
    quote = ("..." if first else "") + source[first:last] + ("..." if last < len(source) else "")
    return InputError(f'{cause}, at column {position + 1} of "{quote}"')


def _spell_greek(match: re.Match[str]) -> str:
    words = unicodedata.name(match[1], "").split()
    if not words:
        return match[0]
    name = words[-1].lower().replace("lamda", "lambda")
    if "CAPITAL" in words:
        name = "gamma" if name == "gamma" else name.capitalize()
    before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
    return " " * before.isalpha() + name + match[2] + " " * (after.isascii() and after.isalpha())


def to_ascii(text: str) -> str:
    """The text as it would be typed on a plain keyboard, on one line."""
    if not text.isascii():
        text = _SUPERSCRIPTS.sub(lambda match: f"^({match[0]})", text)
        text = _VULGAR_FRACTION.sub(lambda match: f"({match[1] or 0}+{match[2]})", text)
        text = re.sub("(.)[\u0304\u0305]", r"\1bar", unicodedata.normalize("NFKD", text))
        text = _GREEK_LETTER.sub(_spell_greek, text.translate(str.maketrans(_SIGNS)))
    return " ".join(text.split())


class _Brackets:
    """Decides what a grammar cannot: whether a bar opens or closes, and whether a bracket begins a call."""

    always_accept = ("BAR",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        open_bars = [0]
        previous = Token("START", "")
        for token in stream:
            if token.type == "BAR":
                closes = open_bars[-1] and previous.type in ("NUMBER", "NAME", "CLOSE", "BANG", "_CLOSE_BAR")
                open_bars[-1] += -1 if closes else 1
                token = token.update("_CLOSE_BAR" if closes else "_OPEN_BAR")
            elif token.type == "OPEN":
                open_bars.append(0)
                if token == "(" and previous.type == "NAME" and _is_called(previous):
                    token = token.update("_CALL")
            elif token.type == "CLOSE" and len(open_bars) > 1:
                open_bars.pop()
            previous = token
            yield token


def _is_called(name: str) -> bool:
    """A letter before a bracket is a factor, as in 6p(1-p), unless it is a function's name too."""
    letters = re.split(r"[\d_]", name)[0]
    return name in FUNCTION_NAMES or name == "P" or (len(letters) > 1 and letters not in GREEK)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", postlex=_Brackets(), propagate_positions=True)


def _to_node(item: Tree | Token, source: str, depth: int) -> Node:
    if isinstance(item, Token):
        return Node(item.type, (), source, item.start_pos or 0, item.end_pos or 0)
    if depth > 2 * DEEPEST_NESTING:
        raise _error(f"the formula is nested beyond the limit of {DEEPEST_NESTING} levels", source, item.meta.start_pos)
    children = tuple(_to_node(child, source, depth + 1) for child in item.children)
    return Node(str(item.data), children, source, item.meta.start_pos, item.meta.end_pos)


@lru_cache(maxsize=256)
def parse(text: str) -> Node:
    source = to_ascii(text)
    if not source:
        raise InputError("there is nothing to read: the text is empty")
    try:
        return _to_node(_parser().parse(source), source, 0)
    except UnexpectedCharacters as error:
        raise _error(f"unexpected character {error.char!r}", source, error.pos_in_stream or 0) from None
    except UnexpectedInput as error:
        token = error.token  # type: ignore[attr-defined]
        if token.type == "$END":
            unclosed = sum(map(source.count, "([{")) > sum(map(source.count, ")]}"))
            cause = "a bracket is not closed" if unclosed else "the text ends too early"
            raise _error(cause, source, len(source)) from None
        raise _error(f"unexpected {str(token)!r}", source, token.start_pos) from None
