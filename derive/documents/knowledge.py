"""What a document states and later steps may rely on: definitions, equations, domains and distributions."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import TypeVar

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.instances import names_in
from derive.checking.unfolding import UNKNOWNS, arguments_of, head_of, substitute
from derive.core.errors import DeriveError
from derive.documents import atoms, cues
from derive.documents.glossary import Glossary, bracketed, is_name, letters
from derive.documents.meaning import COMPARISONS, Reader
from derive.documents.moments import Moment, Moments, outside_expectations
from derive.documents.statements import EQUALITIES, Side, Statement
from derive.notation.latex.tokens import Unreadable
from derive.notation.latex.trees import Node

NOT_READ = (DeriveError, TypeError, ValueError, ArithmeticError, NotImplementedError)
"""What reading a formula can raise: SymPy refuses some things that parse, such as 0/0 < 1."""

_NEIGHBOURS = 6
_WHOLE_NUMBERS = {"ℕ": 1, "ℕ_0": 0, "ℤ": None, "ℕ⁺": 1, "ℤ⁺": 1, "ℤ_⁺": 1}
_DESCRIBED = re.compile(r"\b(mean|expected value|expectation|variance|standard deviation),?(?: denoted(?: as| by)?)?$")


@dataclass(frozen=True, eq=False)
class Rule:
    """One meaning of a name. `key` is the name, or the one call of it that the rule is for."""

    key: sp.Basic
    meaning: Callable[[Reader], sp.Basic]
    statement: Statement | None = None  # None for a convention of the field
    words: str = ""  # for a convention
    link: int = 0  # of its statement, by which it is established
    body: Side | None = None
    is_special: bool = False  # a value in one example or case, and no general truth
    is_guess: bool = False  # too uncertain for a refutation to rest on
    is_weak: bool = False  # it only equates two names, or has the name on the right


@dataclass(frozen=True, eq=False)
class Stated:
    """An inequality, a membership or an equation among names."""

    statement: Statement
    fact: sp.Basic
    is_integer: bool = False


@dataclass(frozen=True, eq=False)
class Drawn:
    statement: Statement
    variable: sp.Expr
    law: Node


Placed = TypeVar("Placed", Rule, Stated, Drawn)


def nearest(items: Sequence[Placed], here: Statement) -> list[Placed]:
    """Of items in document order, those that bear most on a statement: its own section first, and before it first."""

    def start(item: Placed) -> int:
        return (item.statement or here).start

    def remoteness(item: Placed) -> tuple[bool, bool, float]:
        formula, gap = (item.statement or here).formula, start(item) - here.start
        is_later = gap > 0 and formula is not here.formula and not formula.before.startswith(("where", "with"))
        is_elsewhere = formula.section != here.formula.section and not formula.is_given
        return is_elsewhere, is_later or (formula.is_given and gap > 0), abs(gap)

    middle = bisect_left(items, here.start, key=start)
    return sorted(items[max(middle - 2 * _NEIGHBOURS, 0) : middle + _NEIGHBOURS], key=remoteness)


def name_of(expr: sp.Expr) -> sp.Basic | None:
    if isinstance(expr, UNKNOWNS):
        return head_of(expr)
    return expr if expr.is_Symbol and not atoms.is_decimal(expr) else None


def is_constant(expr: sp.Expr) -> bool:
    return all(map(atoms.is_decimal, names_in(expr) - atoms.HIDDEN))


@dataclass
class Knowledge:
    statements: Sequence[Statement]
    glossary: Glossary
    rules: dict[sp.Basic, list[Rule]] = field(default_factory=lambda: defaultdict(list))
    facts: dict[sp.Basic, list[Stated]] = field(default_factory=lambda: defaultdict(list))
    equations: dict[sp.Basic, list[Stated]] = field(default_factory=lambda: defaultdict(list))
    laws: dict[str, list[Drawn]] = field(default_factory=lambda: defaultdict(list))  # by the variable's letter
    drawn_in: dict[int, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))  # the letters, by section
    described: dict[str, list[Stated]] = field(default_factory=lambda: defaultdict(list))  # “with mean μ”
    moments: dict[sp.Basic, Moment] = field(default_factory=dict)
    _read: dict[tuple[Side, frozenset], tuple[sp.Expr, dict]] = field(default_factory=dict)

    @staticmethod
    def of(statements: Sequence[Statement]) -> Knowledge:
        knowledge = Knowledge(statements, Glossary.of(statements))
        for statement in statements:
            for note in (knowledge._note_equalities, knowledge._note_domains, knowledge._note_description):
                try:
                    note(statement)
                except NOT_READ:
                    continue  # the review of that statement reports it
        return knowledge

    def read(self, side: Side, reader: Reader) -> sp.Expr:
        if side.problem:
            raise Unreadable(side.problem)
        usual = self._read.get((side, frozenset()))
        is_usual = usual is not None and usual[1].keys().isdisjoint(reader.chosen)
        key = side, frozenset(() if is_usual else reader.chosen.items())
        if key not in self._read:
            own = Reader(self.glossary, reader.chosen)
            self._read[key] = own.value(side.node), own.doubts
        reader.doubts.update(self._read[key][1])
        return self._read[key][0]

    def value(self, side: Side) -> sp.Expr | None:
        """On the likeliest reading; None if it cannot be read."""
        try:
            return self.read(side, Reader(self.glossary))
        except NOT_READ:
            return None

    def problem(self, side: Side) -> str:
        """Why it cannot be read, if it cannot."""
        try:
            self.read(side, Reader(self.glossary))
        except NOT_READ as error:
            return str(error) or "it has no value"
        return ""

    def is_symbol(self, side: Side) -> bool:
        value = self.value(side)
        return isinstance(value, sp.Symbol | sp.Indexed) and self.subject_of(side) is not None and "(" not in str(value)

    def is_number(self, side: Side) -> bool:
        value = self.value(side)
        return value is not None and is_constant(value)

    def _note_equalities(self, statement: Statement) -> None:
        if statement.formula.is_skipped or cues.is_disowned(statement):
            return
        links = range(len(statement.relations))
        for is_equality, group in groupby(links, key=lambda link: statement.relations[link].text in EQUALITIES):
            run = list(group)
            values = {k: self.value(statement.sides[k]) for k in (*run, run[-1] + 1)} if is_equality else {}
            read = [position for position, value in values.items() if value is not None]
            for position in read:
                others = (
                    [read[-1], read[1]] if position == read[0] and len(read) > 1 else [position - 1, read[0], read[-1]]
                )
                for other in dict.fromkeys(others):
                    if other != position and other in read:
                        self._note_rule(statement, position, other)
            if len(read) > 1:
                self._note_equation(statement, values[read[0]], values[read[-1]])

    def _note_equation(self, statement: Statement, left: sp.Expr, right: sp.Expr) -> None:
        equation = sp.Eq(left, right, evaluate=False)
        if not equation.has(AppliedUndef, sp.Integral, sp.Derivative, sp.Limit, atoms.Expectation, sp.oo):
            for name in names_in(equation):
                self.equations[name].append(Stated(statement, equation))

    def _note_rule(self, statement: Statement, position: int, other: int) -> None:
        head, body = statement.sides[position], statement.sides[other]
        found, right = self._solved_for_name(head), self.value(body)
        if found is None or right is None:
            return
        # X = x is an event, and p = 1/k is no definition of k.
        power = self.value(head)
        is_result = position > other and power is not None and power.is_Pow and power.exp != 2
        if is_result or str(head.node).lower() == str(body.node).lower():
            return
        call, undo = found
        name = name_of(call)
        # In A = f(x), the name A stands for that one value of f.
        is_named_value = position > other and isinstance(call, AppliedUndef) and not right.has(*call.args)
        is_exact = is_named_value or not self._is_general(call, body.node)
        if (right.has(call) if is_exact else name in names_in(right)) or right.is_infinite:
            return
        arguments = () if is_exact or call.is_Symbol else arguments_of(call)
        parameters = {argument: argument if argument.is_Symbol else sp.Dummy(real=True) for argument in arguments}

        def meaning(reader: Reader) -> sp.Basic:
            value = undo(self.read(body, reader))
            return sp.Lambda(tuple(parameters.values()), substitute(value, parameters)) if parameters else value

        is_alias = call.is_Symbol and ((right.is_Symbol and "(" not in right.name) or cues.is_one_point(statement))
        rule = Rule(
            call if is_exact else name,
            meaning,
            statement,
            link=max(position, other) - 1,
            body=body,
            is_special=(is_constant(right) and name not in self.moments) or is_alias or cues.is_hypothesis(statement),
            is_weak=position > other or name_of(right) is not None,
        )
        self.rules[name].append(rule)

    def definitions_of(self, name: sp.Basic) -> list[Rule]:
        """Its general definitions."""
        return [rule for rule in self.rules.get(name, ()) if rule.key == name and not (rule.is_weak or rule.is_special)]

    def subject_of(self, side: Side) -> sp.Basic | None:
        """The name that a side stands for, if it is one that can be defined."""
        found = self._solved_for_name(side)
        return name_of(found[0]) if found else None

    def _solved_for_name(self, side: Side) -> tuple[sp.Expr, Callable[[sp.Expr], sp.Expr]] | None:
        """The name that a side such as σ², log p(y) or Var(X) defines, and how to get that name from the side."""
        head = self.value(side)
        is_worked = side.node.kind in ("sum", "frac", "bracket") or bool(side.node.signs("term"))  # as x/2 + x/2 is
        is_worked = is_worked and not (str(side.node).startswith("1/") and side.node.kind != "sum")
        if head is None or (is_worked and not head.has(atoms.Expectation)):
            return None
        if name_of(head):
            return head, lambda value: value
        if head.is_Pow and head.exp.is_Integer and name_of(head.base):
            return head.base, lambda value: value ** (1 / head.exp)
        if isinstance(head, sp.log) and name_of(head.args[0]):
            return head.args[0], sp.exp
        if len(side.node.parts("term")) == 2 and all(name.name.startswith("P(") for name in names_in(head)):
            return _solved_for_probability(head)
        if head.has(atoms.Expectation) and not head.has(sp.Sum, sp.Derivative, sp.Limit, sp.Integral):
            expanded = Moments(self.glossary, self.moments, outside_expectations(head))(head)
            calls = [part for part in expanded.atoms(sp.Symbol, *UNKNOWNS) if name_of(part) in self.moments]
            highest = max(calls, key=lambda call: (self.moments[name_of(call)].degree, str(call)), default=None)
            if highest is not None and (weight := expanded.coeff(highest)).is_Number and weight != 0:
                rest = expanded - weight * highest
                return (highest, lambda value: (value - rest) / weight) if not rest.has(highest) else None
        return None

    def _is_general(self, call: sp.Expr, body: Node) -> bool:
        """Whether f(x) = … holds for every x. H(X) = … and L(θ̂) = … are about one argument only."""
        if call.is_Symbol:
            return True
        arguments = arguments_of(call)
        are_names = all(isinstance(argument, sp.Symbol | sp.Indexed) and name_of(argument) for argument in arguments)
        if not are_names or len(set(arguments)) < len(arguments):
            return False
        if isinstance(call, sp.Indexed):
            return all(str(argument) in self.glossary.indices for argument in arguments)
        is_of_a_label = len(arguments) == 1 and re.match(r"[A-Za-z]{2,}\(", call.name)  # as MLL(m_1) is
        for spelling in (getattr(argument, "base", argument).name for argument in arguments):
            is_one_point = "*" in spelling or (atoms.HAT in spelling and spelling not in str(body))
            is_label = spelling[0].isupper() or (is_of_a_label and "_" in spelling)
            if is_one_point or (is_label and spelling[0] not in letters(body)):
                return False
        return True

    def _note_domains(self, statement: Statement) -> None:
        reader = Reader(self.glossary)
        for link, (left, right) in enumerate(pairwise(statement.sides)):
            relation = statement.relations[link].text
            if relation == "~":
                subject = statement.sides[0].node if is_name(statement.sides[0].node) else left.node
                for member in subject.operands("list")[: 1 if "|" in subject.signs("list") else None]:
                    if is_name(member) and not member.scripts()[2]:
                        variable = reader.name(member)
                        letter = atoms.letter_of(getattr(variable, "base", variable))
                        self.laws[letter].append(Drawn(statement, variable, right.node))
                        self.drawn_in[statement.formula.section][letter] = None
            elif not statement.formula.is_skipped:
                for stated in self.domains_in(statement, link):
                    for name in names_in(stated.fact):
                        self.facts[name].append(stated)

    def domains_in(self, statement: Statement, link: int) -> Iterator[Stated]:
        """What a link says of where a name lies, if that is all it does."""
        reader, relation = Reader(self.glossary), statement.relations[link].text
        lefts, rights = (
            [part for part in side.node.operands("list") if part.kind != "dots"]
            for side in statement.sides[link : link + 2]
        )
        if relation == "∈" or (relation == "=" and len(rights) > 2):
            for member in filter(is_name, lefts):
                yield from _memberships(statement, reader, member, statement.sides[link + 1].node)
        elif relation in COMPARISONS and relation != "=":
            for left, right in ((reader.value(a), reader.value(b)) for a in lefts for b in rights):
                if _bounds_a_name(left, right) or _bounds_a_name(right, left):
                    yield Stated(statement, COMPARISONS[relation](left, right, evaluate=False))

    def _note_description(self, statement: Statement) -> None:
        match = _DESCRIBED.search(statement.formula.before)
        if match and not statement.relations and is_name(statement.sides[0].node):
            kind = {"variance": "variance", "standard deviation": "deviation"}.get(match[1], "mean")
            self.described[kind].append(Stated(statement, self.read(statement.sides[0], Reader(self.glossary))))


def _solved_for_probability(head: sp.Expr) -> tuple[sp.Expr, Callable[[sp.Expr], sp.Expr]] | None:
    """P(A | B) gives P(A ∩ B), and P(A | not B) gives P(A)."""
    above, below = head.as_numer_denom()
    chosen = max((term for term in sp.Add.make_args(above) if term.is_Symbol), key=lambda s: len(s.name), default=None)
    return None if chosen is None or below.has(chosen) else (chosen, lambda value: value * below - (above - chosen))


def _bounds_a_name(name: sp.Expr, bound: sp.Expr) -> bool:
    if bound.is_infinite:
        return True
    if isinstance(name, AppliedUndef):
        return bound.is_number and all(argument.is_Symbol for argument in name.args)
    name = name.args[0] if isinstance(name, sp.Abs) or (name.is_Pow and name.exp == 2 and bound == 0) else name
    is_simple = not bound.has(AppliedUndef, atoms.Expectation, sp.Sum, sp.Integral) and sp.count_ops(bound) <= 3
    return name_of(name) is not None and is_simple and not bound.has(name)


def _memberships(statement: Statement, reader: Reader, member: Node, region: Node) -> Iterator[Stated]:
    value, spelling = reader.value(member), str(region)
    members = (bracketed(region, ["{}"]) or region).operands("list")
    if spelling in _WHOLE_NUMBERS:
        least = _WHOLE_NUMBERS[spelling]
        yield Stated(statement, sp.Gt(value, -sp.oo, evaluate=False) if least is None else value >= least, True)
    elif spelling.startswith("ℝ"):
        is_positive = "⁺" in spelling or ">0" in spelling or "≥0" in spelling
        yield Stated(statement, sp.Gt(value, 0 if is_positive else -sp.oo, evaluate=False))
    elif region.kind == "bracket" and region.text != "{}" and len(region.children[0].operands("list")) == 2:
        lower, upper = map(reader.value, region.children[0].operands("list"))
        yield Stated(statement, (sp.Ge if region.text[0] == "[" else sp.Gt)(value, lower, evaluate=False))
        yield Stated(statement, (sp.Le if region.text[1] == "]" else sp.Lt)(value, upper, evaluate=False))
    elif any(part.kind == "dots" for part in members) and members[0].kind == "number":
        yield Stated(statement, value >= reader.value(members[0]), True)
        if members[-1].kind != "dots" and not (last := reader.value(members[-1])).is_infinite:
            yield Stated(statement, value <= last, True)
    elif spelling == "{0,1}":
        yield from (Stated(statement, bound, True) for bound in (value >= 0, value <= 1))
