"""TeX's own tokens, each with its place in the source."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from derive.core.errors import InputError

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|#\d|\s+|.", re.DOTALL)


class Unreadable(InputError):
    """A formula was not read. The message names the notation."""


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    start: int
    end: int
    kind: str = ""  # the grammar's terminal, once the token has been tidied


def tokenize(text: str, offset: int = 0) -> list[Token]:
    return [
        Token(" " if match[0].isspace() else match[0], offset + match.start(), offset + match.end())
        for match in _TOKEN.finditer(text)
    ]


def joined(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


class Stream:
    """Reads tokens and arguments as TeX does."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._stack = list(tokens)[::-1]

    def __bool__(self) -> bool:
        return bool(self._stack)

    def next(self) -> Token:
        if not self._stack:
            raise Unreadable("a command lacks an argument")
        return self._stack.pop()

    def push(self, tokens: list[Token]) -> None:
        self._stack += reversed(tokens)

    def ahead(self, count: int = 1) -> str:
        """The text of the next tokens, spaces included."""
        return joined(self._stack[: -count - 1 : -1])

    def peek(self) -> str:
        """The next token that is not a space."""
        while self.ahead() == " ":
            self._stack.pop()
        return self.ahead()

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(self.next())

    def argument(self) -> list[Token]:
        return self.until("}") if self.skip("{") else [self.next()]

    def option(self) -> list[Token] | None:
        return self.until("]") if self.skip("[") else None

    def until(self, closer: str) -> list[Token]:
        found: list[Token] = []
        depth = 0
        while self._stack:
            token = self._stack.pop()
            if token.text == closer and not depth:
                return found
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        raise Unreadable(f"a {closer} is missing")
