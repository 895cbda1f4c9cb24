"""The author's own commands: reading their definitions, and expanding them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from derive.notation.latex.tokens import Stream, Token, Unreadable, joined, tokenize

DEFINING = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator|DeclarePairedDelimiter"
    r"|[egx]?def|let)(?![A-Za-z])"
)
_LONGEST_DEFINITION = 2_000
_MOST_TOKENS_MADE = 50_000


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arity: int = 0
    default: tuple[str, ...] | None = None  # of an optional first argument
    may_be_starred: bool = False


def _texts(source: str | list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in (tokenize(source) if isinstance(source, str) else source))


def read_definition(text: str, start: int) -> tuple[str, Macro, int] | None:
    """The name, meaning and end of the definition at `start`; None if it is beyond plain substitution."""
    stream = Stream(tokenize(text[start : start + _LONGEST_DEFINITION] + "\0", start))
    command = stream.next().text
    try:
        stream.skip("*")
        name = joined(stream.argument()).strip()
        macro = _meaning(command, stream)
        return (name, macro, stream.next().start) if macro and name.startswith("\\") else None
    except Unreadable:
        return None


def _meaning(command: str, stream: Stream) -> Macro | None:
    if command == r"\DeclareMathOperator":
        return Macro((r"\operatorname", "{", *_texts(stream.argument()), "}"))
    if command == r"\DeclarePairedDelimiter":
        opener, closer = _texts(stream.argument()), _texts(stream.argument())
        return Macro((r"\left", *opener, "#1", r"\right", *closer), 1, may_be_starred=True)
    if command == r"\let":
        stream.skip("=")
        return Macro(_texts(stream.argument()))
    if command.endswith("def"):
        arity = 0
        while stream.skip(f"#{arity + 1}"):
            arity += 1
        return Macro(_texts(stream.argument()), arity) if stream.peek() == "{" else None
    count, default = joined(stream.option() or []).strip() or "0", stream.option()
    if not re.fullmatch(r"\d", count):
        return None
    return Macro(_texts(stream.argument()), int(count), None if default is None else _texts(default))


def expand(tokens: list[Token], macros: Mapping[str, Macro]) -> list[Token]:
    """What a macro makes is placed where the macro was used."""
    stream, result, made = Stream(tokens), [], 0
    while stream:
        token = stream.next()
        macro = macros.get(token.text)
        if macro is None:
            result.append(token)
            continue
        if macro.may_be_starred and not stream.skip("*"):
            stream.option()
        arguments = []
        if macro.default is not None:
            given = stream.option()
            arguments.append(
                [Token(text, token.start, token.end) for text in macro.default] if given is None else given
            )
        arguments += [stream.argument() for _ in range(macro.arity - len(arguments))]
        values = {f"#{position}": argument for position, argument in enumerate(arguments, 1)}
        end = max([token.end, *(argument[-1].end + 1 for argument in arguments if argument)])
        body = [part for text in macro.body for part in values.get(text, [Token(text, token.start, end)])]
        made += len(body) + 1
        if made > _MOST_TOKENS_MADE:
            raise Unreadable(f"the macro {token.text} expands without end")
        # A macro that follows ^ or _ is one argument, however many tokens it makes.
        if result and result[-1].text in "^_" and len(body) > 1:
            body = [Token("{", token.start, end), *body, Token("}", token.start, end)]
        stream.push(body)
    return result
