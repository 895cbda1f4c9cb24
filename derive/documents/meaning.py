"""What a formula's tree means, given how its document uses each name.

Where notation can be read in several ways the reader takes the likeliest, and records the doubt as a choice that a
later reading may settle otherwise.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from derive.documents import atoms
from derive.documents.calls import read_factors
from derive.documents.ellipses import fold_ellipsis
from derive.documents.glossary import SLOT, Glossary, is_label, is_name, stem, subscript_parts
from derive.documents.operators import evaluated_between, with_integrands_bracketed, with_signed_operands
from derive.notation.guarded import build
from derive.notation.latex.tokens import Unreadable
from derive.notation.latex.trees import EMPTY, Node, scripted
from derive.notation.latex.vocabulary import is_bold
from derive.notation.plain import read_number, symbol

COMPARISONS = {"<": sp.Lt, "≤": sp.Le, ">": sp.Gt, "≥": sp.Ge, "=": sp.Eq, "≠": sp.Ne}
Choices = Mapping[str, int]
_SIGNS = {"+": sp.S.One, "-": sp.S.NegativeOne, "±": atoms.PLUS_OR_MINUS, "∓": -atoms.PLUS_OR_MINUS}
_ENCLOSING = {"||": sp.Abs, "⌊⌋": sp.floor, "⌈⌉": sp.ceiling}


@dataclass
class Reader:
    glossary: Glossary
    chosen: Choices = field(default_factory=dict)
    doubts: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the words for each option, the likeliest first

    def choose(self, doubt: str, *options: str) -> int:
        self.doubts[doubt] = options
        return min(self.chosen.get(doubt, 0), len(options) - 1)

    def either(self, doubt: str, likely: bool, if_true: str, if_false: str) -> bool:
        options = (if_true, if_false) if likely else (if_false, if_true)
        return likely != bool(self.choose(doubt, *options))

    def value(self, node: Node) -> sp.Expr:
        match node.kind:
            case "sum":
                return self._sum(node)
            case "empty":
                raise Unreadable("an operand is missing")
            case "list":
                raise Unreadable("a list stands where a number is needed")
            case "relation":
                raise Unreadable("a relation stands where a number is needed")
        return sp.Mul(*read_factors(self, fold_ellipsis(node).parts("term")))

    def _sum(self, node: Node) -> sp.Expr:
        terms, sign = [], sp.S.One
        for part in with_integrands_bracketed(with_signed_operands(fold_ellipsis(node))).parts("sum"):
            if part.kind == "op":
                sign *= _SIGNS[part.text]
            else:
                terms.append(sign * self.value(part))
                sign = sp.S.One
        return sp.Add(*terms)

    def factor(self, node: Node) -> sp.Expr:
        """One factor that is neither a call nor an operator."""
        base, below, above, primes = node.scripts()
        if is_name(node):
            return self.raised(self.name(node), EMPTY if is_label(node) else above)
        if base is not node:
            if below and above and base.kind == "bracket":
                return evaluated_between(self, self.value(base.children[0]), below, above)
            if base.text == "⟨⟩":
                label = [symbol(str(below))] if below and self.keeps_labels() else []
                return self.raised(atoms.Expectation(self.value(base.children[0]), *label), above)
            if below and base.kind == "bracket" and below.kind == "relation":
                return evaluated_between(self, self.value(base.children[0]), below, above)
            if below or primes:
                raise Unreadable(f"a {'subscript' if below else 'prime'} on a compound expression is not understood")
            return self.raised(self.factor(base), above)
        return self._unscripted(node)

    def keeps_labels(self) -> bool:
        return not self.choose("measures", "", "all expectations as under one distribution")

    def _unscripted(self, node: Node) -> sp.Expr:
        parts = node.children
        match node.kind, node.text:
            case "number", text:
                return symbol(text) if "." in text else read_number(text)
            case "frac", _:
                return self.value(parts[0]) * build(sp.Pow, self.value(parts[1]), sp.S.NegativeOne)
            case "root", _:
                return build(sp.Pow, self.value(parts[1]), 1 / self.value(parts[0]) if parts[0] else sp.S.Half)
            case "binom", _:
                return self._coefficient(*parts)
            case "postfix", "!":
                if parts[0].kind == "postfix":
                    raise Unreadable("a double factorial is not understood")
                return build(sp.factorial, self.value(parts[0]))
            case "postfix", _:
                return (symbol(parts[0].text) if parts[0].kind == "number" else self.value(parts[0])) / 100
            case "bracket", "()" | "[]" | "{}":
                return self.value(parts[0])
            case "bracket", "⟨⟩":
                return atoms.Expectation(self.value(parts[0]))
            case "bracket", delimiters if delimiters in _ENCLOSING:
                if delimiters == "||" and any(part.text in "ΣΛΩΨΘ" for part in parts[0].walk() if part.kind == "name"):
                    raise Unreadable("a determinant is not understood")
                return _ENCLOSING[delimiters](self.value(parts[0]))
            case "cases", _:
                pairs = zip(parts[::2], parts[1::2], strict=True)
                return sp.Piecewise(*((self.value(value), self.condition(case)) for value, case in pairs))
            case "accent", _:
                return symbol(str(node))
            case "sum" | "term" | "list" | "relation" | "empty", _:
                return self.value(node)
        raise Unreadable(f"“{node.text}” is not understood where it stands")

    def _coefficient(self, total: Node, chosen: Node) -> sp.Expr:
        if chosen.kind != "list":
            return build(sp.binomial, self.value(total), self.value(chosen))
        factorials = [
            part if part.kind == "dots" else Node("postfix", "!", (part,)) for part in chosen.operands("list")
        ]
        return build(sp.factorial, self.value(total)) / self.value(Node("term", "", tuple(factorials)))

    def raised(self, base: sp.Expr, above: Node) -> sp.Expr:
        if above.text == "⊤" or (above.text == "T" and base is not sp.E and "T" not in self.glossary.defined):
            raise Unreadable("a transpose is not understood")
        return build(sp.Pow, base, self.value(above)) if above else base

    def name(self, node: Node) -> sp.Expr:
        """A name without its power."""
        spelling, glossary = stem(node), self.glossary
        if is_bold(spelling):
            raise Unreadable(f"the vector or matrix {spelling} is not understood")
        if spelling == "∞":
            return sp.oo
        if spelling == "i" and glossary.is_i_imaginary:
            raise Unreadable("complex numbers are not understood")
        if spelling.lower().startswith("const"):
            raise Unreadable("an unspecified constant is not understood")
        if spelling == "π" and not glossary.is_pi_a_variable:
            return sp.pi
        if spelling == "e" and (
            node.scripts()[2] or self.either("e", "e" not in glossary.defined, "", "e as a variable")
        ):
            return sp.E
        text, indices = self.indexed(node)
        return atoms.family(text)[indices] if indices else symbol(text)

    def indexed(self, node: Node) -> tuple[str, tuple[sp.Expr, ...]]:
        """A name's spelling with a SLOT for each index, and the indices."""
        base, below, above, primes = node.scripts()
        pattern = self.glossary.pattern_of(node)
        if pattern is None:
            return str(scripted(base, below, above if is_label(node) else EMPTY, primes)), ()
        parts = zip(subscript_parts(node), pattern, strict=True)
        indices = tuple(
            symbol(part.text) if part.kind == "name" else self.value(part) for part, label in parts if not label
        )
        return f"{base}{primes}_{''.join(label or SLOT for label in pattern)}", indices

    def condition(self, node: Node) -> sp.Basic:
        if not node:
            return sp.true
        if node.kind == "list" and set(node.signs("list")) <= {",", "∩"}:
            return sp.And(*map(self.condition, node.operands("list")))
        if node.kind != "relation":
            raise Unreadable(f"the condition {node} is not understood")
        sides = node.operands("relation")
        return sp.And(*map(self.comparison, sides, node.signs("relation"), sides[1:]))

    def comparison(self, left: Node, relation: str, right: Node) -> sp.Basic:
        if relation in COMPARISONS:
            return COMPARISONS[relation](self.value(left), self.value(right))
        ends = right.children[0].operands("list") if right.kind == "bracket" else []
        if relation not in "∈∉" or len(ends) != 2:
            raise Unreadable(f"the condition {left} {relation} {right} is not understood")
        point, (lower, upper) = self.value(left), map(self.value, ends)
        if right.text == "{}":
            inside = sp.Eq(point, lower) | sp.Eq(point, upper)
        else:
            above = point >= lower if right.text[0] == "[" else point > lower
            inside = above & (point <= upper if right.text[1] == "]" else point < upper)
        return inside if relation == "∈" else ~inside
