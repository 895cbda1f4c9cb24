"""How a document uses each name: as a number, a function, a family with indices or a matrix."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from derive.documents.statements import Statement
from derive.notation.latex.trees import EMPTY, Node, scripted

Pattern = tuple[str | None, ...]  # the parts of a subscript: a label, or None for an index
SLOT = "·"
_USUAL_INDICES = frozenset("ij")


@dataclass(frozen=True)
class Call:
    """What is known of a function from the way it is written, such as f_X(x | θ)."""

    base: str
    below: Node
    primes: str
    arguments: tuple[str, ...]  # each one's name where that tells two functions apart, as in p(x) and p(y); else SLOT
    given: int  # how many of the last arguments stand after a bar or a semicolon

    @property
    def kind(self) -> tuple[str, str, int, int]:
        """What f_a(x) and f_θ(y) have in common."""
        return self.base, self.primes, len(self.arguments), self.given


def is_name(node: Node) -> bool:
    base = node.scripts()[0]
    return base.kind == "name" or (base.kind == "accent" and is_name(base.children[0]))


def stem(node: Node) -> str:
    """A name without its power."""
    base, below, _, primes = node.scripts()
    return str(scripted(base, below, EMPTY, primes))


def bracketed(node: Node, delimiters: Sequence[str] = ("()",)) -> Node | None:
    """The content, if the node is such a bracket with or without scripts."""
    base = node.scripts()[0]
    return base.children[0] if base.kind == "bracket" and base.text in delimiters else None


def is_plain_argument(content: Node) -> bool:
    return content.kind in ("list", "relation", "number") or (is_name(content) and not content.scripts()[2])


def subscript_parts(node: Node) -> list[Node]:
    """The parts of the subscript, followed by a superscript in brackets, as in x_j^{(i)}."""
    _, below, above, _ = node.scripts()
    parts = [
        part for item in below.operands("list") for part in (item.parts("term") if not item.signs("term") else [item])
    ]
    return parts + ([above.children[0]] if is_label(node) and above.kind == "bracket" else [])


def is_label(node: Node) -> bool:
    """Whether its superscript names a variant, and is no power."""
    base, _, above, _ = node.scripts()
    if base.text == "e" or not is_name(base):
        return False
    if above.kind == "bracket":
        content = above.children[0]
        return above.text == "()" and (content.kind in ("name", "number") or str(content)[1:] in ("+1", "-1"))
    return above.kind == "name" and len(above.text) > 1


def letters(node: Node) -> set[str]:
    return {part.text for part in node.walk() if part.kind == "name"}


@dataclass
class Glossary:
    called: set[str] = field(default_factory=set)
    bare: set[str] = field(default_factory=set)
    defined: set[str] = field(default_factory=set)  # those that stand alone as a side
    heads: set[str] = field(default_factory=set)  # functions whose call stands alone as a side
    conditioned: set[str] = field(default_factory=set)  # functions written with a bar, as densities are
    families: dict[str, set[Pattern]] = field(default_factory=lambda: defaultdict(set))
    last_index: dict[str, Node] = field(default_factory=dict)  # of an index, and of a family with one index
    indices: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)  # of integration or differentiation
    matrices: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))  # by section
    random: set[str] = field(default_factory=set)
    is_pi_a_variable: bool = False
    is_i_imaginary: bool = False
    # Filled as formulas are read: the functions by full name, and their full names by spelling and by kind.
    calls: dict[str, Call] = field(default_factory=dict)
    spelt: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    kin: dict[tuple[str, str, int, int], list[str]] = field(default_factory=lambda: defaultdict(list))

    @staticmethod
    def of(statements: Iterable[Statement]) -> Glossary:
        glossary, statements = Glossary(), list(statements)
        ranged = {str(s.sides[0].node): end for s in statements if (end := _end_of_range(s))}
        glossary.last_index |= ranged
        for statement in statements:
            glossary._note_statement(statement)
            glossary.matrices[statement.formula.section].update(_matrices_in(statement))
            for side in statement.sides:
                glossary._note(side.node, _USUAL_INDICES.union(ranged), frozenset(), bool(statement.relations))
        return glossary

    def _note_statement(self, statement: Statement) -> None:
        first = statement.sides[0].node
        relation = statement.relations[0].text if statement.relations else ""
        subjects = [subject for subject in first.operands("list") if is_name(subject)]
        if relation == "~":
            self.random |= {
                str(subject.scripts()[0]) for subject in subjects[: 1 if "|" in first.signs("list") else None]
            }
        elif statement.formula.before.endswith(("random variable", "random variables")):
            self.random |= {str(subject.scripts()[0]) for subject in subjects}
        name, *applied = first.parts("term") or [EMPTY]
        if (
            relation
            and len(applied) == 1
            and is_name(name)
            and (content := bracketed(applied[0]))
            and is_plain_argument(content)
        ):
            self.heads.add(stem(name))
        if relation and is_name(first):
            self.defined.add(str(first))
            self.is_pi_a_variable |= str(first) == "π" and relation in "~∈"

    def _note(self, node: Node, usual: frozenset[str], bound: frozenset[str], counts: bool) -> None:
        """A name that stands alone in the prose does not count as used bare: functions are mentioned so too."""
        factors = list(node.parts("term"))
        for position, factor in enumerate(factors):
            base, below, above, _ = factor.scripts()
            following = factors[position + 1] if position + 1 < len(factors) else EMPTY
            if base.kind == "big":
                if base.text != "∫" and below and (index := below.operands("list")[0].operands("relation")[0]):
                    bound |= {str(index)}
                    if above and above.text != "∞":
                        self.last_index.setdefault(str(index), above)
                inner = [above]
            elif is_name(factor):
                self._note_name(factor, following, usual | bound, counts, bool(bound))
                inner = [above]
            else:
                self.is_pi_a_variable |= factor.kind == "sum" and str(factor) == "1-π"
                inner = list(factor.children)
            for child in filter(None, inner):
                self._note(child, usual, bound, counts)
        if node.kind == "list" and any(part.kind == "dots" for part in node.children):
            self._note_sample(node.operands("list"))

    def _note_name(self, name: Node, following: Node, indices: frozenset[str], counts: bool, is_in_a_sum: bool) -> None:
        base, _, above, _ = name.scripts()
        content = bracketed(following)
        if content is not None and is_plain_argument(content):
            self.called.add(stem(name))
            if "|" in content.signs("list"):
                self.conditioned.add(stem(name))
        elif content is None and counts:
            self.bare.add(stem(name))
        if base.text in ("d", "∂") and is_name(following):
            self.variables.add(stem(following))
            self.is_pi_a_variable |= str(following) == "π"
        exponent = (
            above if base.text == "e" else bracketed(following, ("()", "[]", "{}")) if base.text == "exp" else None
        )
        if exponent and not is_in_a_sum:
            self.is_i_imaginary |= any(Node("name", "i") in term.parts("term") for term in exponent.parts("sum"))
        parts = subscript_parts(name)
        pattern = tuple(None if letters(part) & indices and not _is_member(part) else str(part) for part in parts)
        if None in pattern:
            self.families[str(base)].add(pattern)
            self.indices |= letters(name) & indices
            if len(parts) == 1 and str(parts[0]) in self.last_index:
                self.last_index.setdefault(f"{base}_{SLOT}", self.last_index[str(parts[0])])

    def _note_sample(self, members: list[Node]) -> None:
        for dots, last in pairwise(members):
            base, below, _, _ = last.scripts()
            if dots.kind == "dots" and is_name(last) and below.kind == "name":
                self.families[str(base)].add((None,))
                self.last_index.setdefault(f"{base}_{SLOT}", below)

    def register(self, spelling: str, call: Call) -> str:
        """The function's full name, which holds its signature."""
        free = len(call.arguments) - call.given
        name = f"{spelling}({'|'.join(filter(None, map(','.join, (call.arguments[:free], call.arguments[free:]))))})"
        if name not in self.calls:
            self.calls[name] = call
            self.spelt[spelling].append(name)
            self.kin[call.kind].append(name)
        return name

    def pattern_of(self, name: Node) -> Pattern | None:
        """The family that a subscripted name belongs to; the one with the most labels, if several fit."""
        parts = subscript_parts(name)
        fitting = [
            pattern
            for pattern in self.families.get(str(name.scripts()[0]), ())
            if len(pattern) == len(parts)
            and all(
                str(part) == label if label else _may_be_index(part) for part, label in zip(parts, pattern, strict=True)
            )
        ]
        return min(fitting, key=lambda pattern: (pattern.count(None), str(pattern)), default=None)


def _matrices_in(statement: Statement) -> Iterator[str]:
    """The names that are transposed, or said to lie in a space of matrices."""
    sides = [side.node for side in statement.sides]
    if statement.relations and statement.relations[0].text == "∈" and "·" in str(sides[1].scripts()[2]):
        yield from map(stem, sides[0].operands("list"))
    for term in (part for side in sides for part in side.walk() if part.kind == "term"):
        for factor, following in pairwise(term.children):
            base, _, above, primes = factor.scripts()
            if is_name(factor) and base.text != "e" and above.text in ("⊤", "T"):
                yield stem(factor)
            elif primes == "'" and base.text.isupper() and is_name(following):
                yield base.text


def _is_member(node: Node) -> bool:
    """Whether it is a random variable with an index, as in f_{X_i}."""
    text = str(node.scripts()[0])
    return (
        is_name(node)
        and text[0].isascii()
        and text[0].isupper()
        and not text[1:2].isalpha()
        and bool(node.scripts()[1])
    )


def _may_be_index(part: Node) -> bool:
    return all(len(letter) == 1 and letter.isalpha() for letter in letters(part)) and not _is_member(part)


def _end_of_range(statement: Statement) -> Node | None:
    """The n of `i = 1, …, n`."""
    if len(statement.sides) != 2 or statement.sides[0].node.kind != "name":
        return None
    listed = statement.sides[1].node
    members = (bracketed(listed, ["{}"]) or listed).operands("list")
    return members[-1] if len(members) > 2 and members[0].kind == "number" and members[-2].kind == "dots" else None
