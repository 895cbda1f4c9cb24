"""The grammar of a formula. Juxtaposed factors stay in a row: only the document can tell a call from a product."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import lark

from derive.core.limits import DEEPEST_NESTING
from derive.notation.latex.tokens import Token, Unreadable
from derive.notation.latex.trees import EMPTY, Node, scripted, sequence
from derive.notation.latex.vocabulary import OUTCOMES

_GRAMMAR = """
?start: list
?list: relation (SEP relation)*
?relation: sum (REL sum)*
?sum: SIGN* term (SIGN+ term)*
?term: factor (factor | TIMES SIGN? factor)*
?factor: atom
       | factor SUB group -> below
       | factor SUP group -> above
       | factor PRIME -> prime
       | factor (BANG | PERCENT) -> postfix
?atom: (NUMBER | NAME | BIG | DOTS | AT) -> leaf
     | group
     | OPEN list? CLOSE -> bracket
     | (FRAC | BINOM | ROOT) group group -> pair
     | ACCENT group -> accent
     | CASES (group group)+ CASES_END -> cases
group: BEGIN list? END
%declare SEP REL SIGN TIMES SUB SUP PRIME BANG PERCENT NUMBER NAME BIG DOTS AT OPEN CLOSE FRAC BINOM ROOT ACCENT
%declare CASES CASES_END BEGIN END
"""
OPENERS, CLOSERS = ("OPEN", "BEGIN", "CASES"), ("CLOSE", "END", "CASES_END")
_ENDS_OF_OPERANDS = (*CLOSERS, "NAME", "NUMBER", "PRIME", "BANG", "PERCENT")
_LONGEST_FORMULA = 5_000


def _in_sequence(kind: str) -> Any:
    return lambda self, parts: sequence(kind, [p if isinstance(p, Node) else Node("op", str(p)) for p in parts])


class _Builder(lark.Transformer):
    list, relation, sum, term = map(_in_sequence, ("list", "relation", "sum", "term"))

    def leaf(self, parts: Any) -> Node:
        return Node(parts[0].type.lower(), str(parts[0]))

    def group(self, parts: Any) -> Node:
        return parts[1] if len(parts) == 3 else EMPTY

    def bracket(self, parts: Any) -> Node:
        return Node("bracket", parts[0] + parts[-1], (self.group(parts),))

    def pair(self, parts: Any) -> Node:
        return Node(parts[0].type.lower(), "", tuple(parts[1:]))

    def accent(self, parts: Any) -> Node:
        base, below, above, primes = parts[1].scripts()
        if above:
            return Node("accent", str(parts[0]), (parts[1],))
        return scripted(Node("accent", str(parts[0]), (base,)), below, primes=primes)

    def cases(self, parts: Any) -> Node:
        return Node("cases", "", tuple(parts[1:-1]))

    def postfix(self, parts: Any) -> Node:
        return Node("postfix", str(parts[1]), (parts[0],))

    def below(self, parts: Any) -> Node:
        base, below, above, primes = parts[0].scripts()
        return scripted(parts[0], parts[2]) if below else scripted(base, parts[2], above, primes)

    def above(self, parts: Any) -> Node:
        base, below, above, primes = parts[0].scripts()
        return scripted(parts[0], above=parts[2]) if above else scripted(base, below, parts[2], primes)

    def prime(self, parts: Any) -> Node:
        base, below, above, primes = parts[0].scripts()
        return scripted(base, below, above, primes + parts[1])


class _Tidied(lark.lexer.Lexer):
    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, tokens: list[Token]) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(token.kind, token.text) for token in tokens)


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", lexer=_Tidied, transformer=_Builder())


def parse(tokens: list[Token]) -> Node:
    """One formula, from tidied tokens whose bars have been paired."""
    if len(tokens) > _LONGEST_FORMULA:
        raise Unreadable(f"the formula has more than {_LONGEST_FORMULA:,} symbols")
    depth = 0
    for token in tokens:
        depth += (token.kind in OPENERS) - (token.kind in CLOSERS)
        if depth > DEEPEST_NESTING:
            raise Unreadable(f"the formula is nested more than {DEEPEST_NESTING} deep")
        if token.kind == "UNKNOWN":
            raise Unreadable(f"{token.text} is not understood")
    if depth:
        raise Unreadable("the brackets do not balance")
    try:
        return _parser().parse(tokens)  # type: ignore[return-value]
    except lark.UnexpectedToken as error:
        if error.token.type in ("$END", "END"):
            raise Unreadable("an operand is missing") from None
        raise Unreadable(f"“{error.token or error.token.type.lower()}” is not understood where it stands") from None


def pair_bars(tokens: list[Token]) -> list[Token]:
    """Tell the uses of | apart: an absolute value, a condition, and the bar of an evaluation."""
    result: list[Token] = []
    open_bars = [0]  # for each depth of brackets
    for position, token in enumerate(tokens):
        if token.kind in OPENERS:
            open_bars.append(0)
        elif token.kind in CLOSERS and len(open_bars) > 1:
            open_bars.pop()
        elif token.kind == "BAR":
            follows_operand = bool(result) and result[-1].kind in _ENDS_OF_OPERANDS
            following = tokens[position + 1].kind if position + 1 < len(tokens) else ""
            if open_bars[-1] and token.text != "left" and follows_operand:
                open_bars[-1] -= 1
                token = replace(token, kind="CLOSE", text="|")
            elif following in ("SUB", "SUP"):
                token = replace(token, kind="AT", text="|")
            elif token.text != "right" and following != "BAR" and _is_closed_later(tokens, position):
                open_bars[-1] += 1
                token = replace(token, kind="OPEN", text="|")
            elif result and result[-1].text == "|" and result[-1].kind == "SEP":
                continue
            else:
                token = replace(token, kind="SEP", text="|")
        result.append(token)
    return result


def name_outcomes(tokens: list[Token]) -> list[Token]:
    """A sign that stands alone among a function's arguments names an outcome, as in P(+) and P(D | -)."""
    named = list(tokens)
    for position in range(2, len(tokens) - 1):
        head, before, token, after = tokens[position - 2 : position + 2]
        opens = before.kind == "SEP" or (before.kind == "OPEN" and head.kind == "NAME")
        if token.kind == "SIGN" and token.text in OUTCOMES and opens and after.kind in ("SEP", "CLOSE"):
            named[position] = replace(token, kind="NAME", text=OUTCOMES[token.text])
    return named


def _is_closed_later(tokens: list[Token], position: int) -> bool:
    depth = count = 0
    for token in (tokens[later] for later in range(position + 1, len(tokens))):
        depth += (token.kind in OPENERS) - (token.kind in CLOSERS)
        if depth < 0 or (depth == 0 and token.kind == "REL"):
            break
        count += depth == 0 and token.kind == "BAR"
    return count % 2 == 1 or (count > 0 and (position == 0 or tokens[position - 1].kind not in _ENDS_OF_OPERANDS))
