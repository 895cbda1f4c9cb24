"""The shape of a formula, with no meaning given to its names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Node:
    """
    | kind                        | text                  | children                                        |
    | number, name, big, dots, op | as written            |                                                 |
    | list, relation, sum, term   |                       | the operands, and an op for each sign among them |
    | scripted                    | primes and stars      | base, subscript, superscript                    |
    | bracket                     | its two delimiters    | the content                                     |
    | accent, postfix             | the mark              | the operand                                     |
    | frac, binom, root           |                       | above and below; index and radicand             |
    | cases                       |                       | values and conditions, in turn                  |
    | at                          |                       | (the bar of an evaluation)                      |
    """

    kind: str
    text: str = ""
    children: tuple[Node, ...] = ()

    def __bool__(self) -> bool:
        return self.kind != "empty"

    def __str__(self) -> str:
        """A short spelling, equal for equal trees, by which a name is known."""
        parts = [str(child) for child in self.children]
        match self.kind:
            case "scripted":
                base, below, above = parts
                return base + self.text + _script("_", below) + _script("^", above)
            case "bracket":
                return self.text[0] + parts[0] + self.text[1]
            case "accent" | "postfix":
                return (parts[0] if self.children[0].kind != "term" else f"({parts[0]})") + self.text
            case "frac":
                return "/".join(part if part.isalnum() else f"({part})" for part in parts)
            case "binom" | "root" | "cases":
                return f"{self.kind}({','.join(filter(None, parts))})"
        return "".join(parts) or self.text

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def parts(self, kind: str) -> tuple[Node, ...]:
        """Its children if it is of this kind, and else itself."""
        return self.children if self.kind == kind else (self,) if self else ()

    def operands(self, kind: str) -> list[Node]:
        return [part for part in self.parts(kind) if part.kind != "op"]

    def signs(self, kind: str) -> list[str]:
        return [part.text for part in self.parts(kind) if part.kind == "op"]

    def scripts(self) -> tuple[Node, Node, Node, str]:
        """Base, subscript, superscript and primes, of any node."""
        if self.kind == "scripted":
            base, below, above = self.children
            return base, below, above, self.text
        return self, EMPTY, EMPTY, ""


EMPTY = Node("empty")


def _script(mark: str, text: str) -> str:
    return "" if not text else mark + text if text.isalnum() else f"{mark}{{{text}}}"


def sequence(kind: str, parts: tuple[Node, ...] | list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Node(kind, "", tuple(parts)) if parts else EMPTY


def scripted(base: Node, below: Node = EMPTY, above: Node = EMPTY, primes: str = "") -> Node:
    return Node("scripted", primes, (base, below, above)) if below or above or primes else base
