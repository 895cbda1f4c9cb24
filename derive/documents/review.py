"""The verdict on each link of a document's chains: what kind of statement it is, and what may be held against it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.claims import Outcome, Relation, Verdict
from derive.checking.instances import names_in
from derive.documents import atoms, cues
from derive.documents.evidence import Failure, best_failure
from derive.documents.explaining import explained, not_settled
from derive.documents.knowledge import NOT_READ, Knowledge, is_constant
from derive.documents.meaning import COMPARISONS, Reader
from derive.documents.readings import Question, Setting
from derive.documents.search import Attempt, Search
from derive.documents.statements import EQUALITIES, Side, Statement
from derive.notation.latex.tidying import CITED
from derive.notation.latex.trees import Node

RELATIONS = {
    **dict.fromkeys(("=", CITED), Relation.EQUAL),
    "≠": Relation.UNEQUAL,
    "<": Relation.LESS,
    "≤": Relation.AT_MOST,
    ">": Relation.GREATER,
    "≥": Relation.AT_LEAST,
    "∝": Relation.PROPORTIONAL,
    "≈": Relation.APPROXIMATE,
}
_TAKEN = {
    **dict.fromkeys((":=", "=:", "←"), "a definition"),
    **dict.fromkeys("∈∉⊂⊃", "a statement of domain"),
    "≐": "an equation to be solved",
    "~": "a statement of distribution",
    "⊥": "a statement of independence",
}
_OPPOSITES = {
    Relation.LESS: Relation.AT_LEAST,
    Relation.AT_MOST: Relation.GREATER,
    Relation.GREATER: Relation.AT_MOST,
    Relation.AT_LEAST: Relation.LESS,
    Relation.UNEQUAL: Relation.EQUAL,
}
_COMPUTATIONS = (sp.Derivative, sp.Integral, sp.Sum, sp.Product, sp.Limit, sp.Subs, atoms.Expectation)


def assumed(reason: str) -> Verdict:
    return Verdict(Outcome.ASSUMED, reason)


@dataclass
class Review:
    knowledge: Knowledge
    setting_at: Callable[[Statement], Setting]
    line_of: Callable[[Statement], str]
    seconds: float
    _position: dict[Statement, int] = field(default_factory=dict)
    _by_left: dict[Node, list[Statement]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        for position, statement in enumerate(self.knowledge.statements):
            self._position[statement] = position
            if statement.relations and statement.relations[0].text in EQUALITIES and statement.sides[0].node:
                self._by_left[statement.sides[0].node].append(statement)

    def verdict(self, statement: Statement, link: int) -> Verdict:
        sign = statement.relations[link].text
        left, right = statement.sides[link : link + 2]
        if statement.formula.is_skipped:
            return assumed("skipped at the author's request")
        if sign in _TAKEN or (sign == "→" and not statement.formula.is_display):
            return assumed(_TAKEN.get(sign, "a statement of a limit"))
        if sign not in RELATIONS:
            return Verdict(Outcome.UNREADABLE, f"the relation {sign} is not understood")
        if self._states_a_domain(statement, link):
            return assumed("a statement of domain")
        if problem := self._problem(right):
            is_naming = (
                link == 0 and sign == "=" and self.knowledge.subject_of(left) is not None and _is_collection(right.node)
            )
            return assumed("a definition") if is_naming else Verdict(Outcome.UNREADABLE, problem)
        if problem := self._problem(left):
            left = self._last_read_before(statement, link) or left
            if left is statement.sides[link]:
                return Verdict(Outcome.UNREADABLE, problem)
        question = Question(statement, link, left, RELATIONS[sign], right)
        if question.relation is Relation.PROPORTIONAL:
            return self._proportionality(question)
        if question.relation in _OPPOSITES:
            return self._inequality(question)
        return self._step(question) if self._is_step(statement, link) else self._opening(question)

    def _problem(self, side: Side) -> str:
        try:
            self.knowledge.read(side, Reader(self.knowledge.glossary))
        except NOT_READ as error:
            return str(error)
        return ""

    def _last_read_before(self, statement: Statement, link: int) -> Side | None:
        for earlier in range(link - 1, -1, -1):
            if statement.relations[earlier].text not in EQUALITIES:
                break
            if not self._problem(statement.sides[earlier]):
                return (
                    statement.sides[earlier] if earlier or not self.knowledge.subject_of(statement.sides[0]) else None
                )
        return None

    def _states_a_domain(self, statement: Statement, link: int) -> bool:
        try:
            return any(self.knowledge.domains_in(statement, link)) and not (
                link
                and self._is_step(statement, link)
                and statement.relations[link - 1].text in EQUALITIES
                and len(statement.sides) > 3
            )
        except NOT_READ:
            return False

    def _is_step(self, statement: Statement, link: int) -> bool:
        """A link is a step once the chain has reached a formula: those before it only give names."""
        return any(self.knowledge.subject_of(side) is None for side in statement.sides[1 : link + 1]) or (
            link > 0
            and bool(
                self._search(
                    Question(statement, link, statement.sides[link], Relation.EQUAL, statement.sides[link + 1])
                ).rules_for(self.knowledge.subject_of(statement.sides[link]))
            )
        )

    def _search(self, question: Question) -> Search:
        return Search(question, self.setting_at(question.statement), self.seconds)

    def _holds(self, question: Question) -> bool:
        return self._search(question).run() is not None

    def _explained(self, attempt: Attempt, lead: str = "") -> Verdict:
        return explained(attempt, self.line_of, lead)

    def _step(self, question: Question) -> Verdict:
        search = self._search(question)
        if attempt := search.run():
            return self._explained(attempt)
        failure, statement = best_failure(search), question.statement
        if failure and not cues.is_disowned(statement) and self._is_error(failure, question):
            return self._explained(failure.attempt)
        right, name = self.knowledge.value(question.right), self.knowledge.subject_of(question.right)
        if name is not None and not search.rules_for(name):
            return assumed("a definition")
        if failure and right is not None and right.is_number and cues.is_to_be_solved(statement):
            return assumed("an equation to be solved")
        return not_settled(search, failure)

    def _is_error(self, failure: Failure, question: Question) -> bool:
        witness, statement = failure.attempt.verdict.witness, question.statement
        if witness and witness.holds_elsewhere and not _is_placed(failure):
            return False
        is_cited = statement.relations[question.link].text == CITED
        if not (failure.unexplained or failure.is_doubtful or cues.is_loose(statement) or is_cited):
            return True
        return self._is_odd_one_out(question) or self._is_one_slip_away(failure, question)

    def _is_odd_one_out(self, question: Question) -> bool:
        """Whether the sides before and after one of these two agree with each other."""
        statement, link = question.statement, question.link
        for first in (link, link - 1):
            is_run = (
                first >= 0
                and first + 2 < len(statement.sides)
                and all(r.text in EQUALITIES for r in statement.relations[first : first + 2])
            )
            if is_run and not self._problem(statement.sides[first]) and not self._problem(statement.sides[first + 2]):
                if (
                    self.knowledge.subject_of(statement.sides[first + 1]) is None
                    and self.knowledge.subject_of(statement.sides[first]) is None
                ):
                    search = self._search(
                        replace(question, link=first, left=statement.sides[first], right=statement.sides[first + 2])
                    )
                    if (
                        (found := search.run())
                        and not found.reading.equations
                        and names_in(self.knowledge.value(statement.sides[first + 1]))
                        <= names_in(sp.Tuple(*found.reading.as_written))
                    ):
                        return True
        return False

    def _is_one_slip_away(self, failure: Failure, question: Question) -> bool:
        return False

    def _opening(self, question: Question) -> Verdict:
        """The first link of a chain may be a definition, an identity, an equation, or a line of its solution."""
        statement, knowledge = question.statement, self.knowledge
        name = knowledge.subject_of(question.left)
        search = self._search(question)
        is_new = (
            name is not None
            and not search.rules_for(name)
            and not knowledge.value(question.left).has(atoms.Expectation)
        )
        premises = list(self._premises(statement))
        for premise in premises:
            if attempt := self._search(replace(question, premise=premise)).run():
                return self._explained(attempt, "follows from the line before")
        if is_new and not premises:
            return self._as_derived_later(question) or assumed("a definition")
        is_lone_equation = (
            len(statement.sides) == 2 and not statement.formula.is_display and cues.is_to_be_solved(statement)
        )
        if attempt := search.run(is_thorough=not is_lone_equation):
            return self._explained(attempt)
        if cues.is_disowned(statement):
            return assumed("shown as an error")
        earlier = self._with_same_left(statement, -1)
        if earlier and name is None and earlier.sides[-1].node != question.right.node:
            again = self._search(replace(question, left=earlier.sides[-1], link=1))
            if attempt := again.run():
                return self._explained(attempt, f"agrees with {self.line_of(earlier)}")
            if (failure := best_failure(again)) and _is_clear(failure) and self._must_agree(earlier, statement):
                return self._explained(failure.attempt, f"disagrees with {self.line_of(earlier)}")
        failure = best_failure(search)
        if premises and (verdict := self._as_broken_line(question, premises[0])):
            return verdict
        if failure and _is_clear(failure) and not premises and self._claims_an_identity(question, name, failure):
            return self._explained(failure.attempt)
        if verdict := self._as_derived_later(question):
            return verdict
        if earlier and earlier.sides[-1].node == question.right.node:
            return assumed(f"repeats {self.line_of(earlier)}")
        if name is not None or knowledge.subject_of(question.right) is not None:
            return assumed("a definition, or a result that is cited")
        if failure and (cues.is_to_be_solved(statement) or not self._is_computation(question)):
            return assumed("an equation to be solved, or a condition")
        return not_settled(search, failure)

    def _is_computation(self, question: Question) -> bool:
        left = self.knowledge.value(question.left)
        return left is not None and (
            left.has(*_COMPUTATIONS, AppliedUndef)
            or is_constant(left)
            and is_constant(self.knowledge.value(question.right))
        )

    def _claims_an_identity(self, question: Question, name: sp.Basic | None, failure: Failure) -> bool:
        statement, reading = question.statement, failure.attempt.reading
        left, right = reading.as_written
        if is_constant(left) and is_constant(right):
            return not cues.is_hypothesis(statement) and not (left.is_Integer and right.is_Integer)
        if name is not None and name in reading.rules and (source := reading.rules[name].statement):
            is_instance = (
                source.sides[0].node != question.left.node and not reading.rules[name].is_weak and not left.is_Symbol
            )
            return (
                is_instance
                and not any(map(atoms.is_decorated, names_in(left)))
                and is_constant(sp.Tuple(*reading.written_out[:2]))
            ) or self._must_agree(source, statement)
        is_numeric = is_constant(sp.Tuple(*reading.written_out[:2]))
        if cues.is_loose(statement) or (not is_numeric and (is_constant(right) and right == 0 or is_constant(left))):
            return False
        is_chain = len(statement.sides) > 2 and not is_constant(self.knowledge.value(statement.sides[-1]) or sp.S.One)
        if is_chain or is_numeric and not cues.is_in_a_case(statement):
            return True
        is_solved_next = any(
            self._premises(following) for following in self._neighbours(statement, 1) if list(self._premises(following))
        )
        is_shown = statement.formula.is_display or self._is_computation(question) and left.has(*_COMPUTATIONS)
        is_about_a_point = any("*" in n.name or atoms.HAT in n.name for n in names_in(left - right)) and not left.has(
            *_COMPUTATIONS
        )
        return is_shown and not (cues.is_to_be_solved(statement) or is_solved_next or is_about_a_point)

    def _neighbours(self, statement: Statement, step: int) -> list[Statement]:
        position = self._position[statement] + step
        return list(self.knowledge.statements[position : position + 1]) if position >= 0 else []

    def _premises(self, statement: Statement, back: int = 1) -> Iterator[tuple[Side, type, Side]]:
        """The line before it in the same formula, if it could be one from which this one is derived."""
        for previous in self._neighbours(statement, -back):
            is_joined = previous.formula is statement.formula and statement.joiner in ("row", "⇒", "⇔")
            sign = previous.relations[-1].text if previous.relations else ""
            comparison = sp.Eq if sign in EQUALITIES else COMPARISONS.get(sign)
            if not (is_joined and comparison and statement.relations):
                return
            values = [self.knowledge.value(side) for side in (*statement.sides[:2], *previous.sides)]
            if None in values:
                return
            own, before = (_plain_names(sp.Tuple(*part)) for part in (values[:2], values[2:]))
            if len(own & before) * 2 > len(own) and (
                own <= before
                or self.knowledge.subject_of(statement.sides[0]) is None
                or self.knowledge.subject_of(previous.sides[0]) is None
            ):
                starts = dict.fromkeys((previous.sides[-2], previous.sides[0]))
                yield from ((start, comparison, previous.sides[-1]) for start in starts)

    def _as_broken_line(self, question: Question, premise: tuple[Side, type, Side]) -> Verdict | None:
        """Two lines may be a system of equations, so it takes an arrow, or a neighbour that does follow."""
        statement = question.statement
        search = self._search(replace(question, premise=premise))
        search.run()
        failure = best_failure(search)
        if not failure or failure.unexplained or failure.is_doubtful:
            return None
        (previous,) = self._neighbours(statement, -1)
        comparison = COMPARISONS["=" if question.relation is Relation.EQUAL else statement.relations[0].text]
        backwards = Question(
            statement,
            0,
            premise[0],
            RELATIONS.get(previous.relations[-1].text, Relation.EQUAL),
            premise[2],
            (question.left, comparison, question.right),
        )
        if attempt := self._search(backwards).run():
            return self._explained(attempt, "is one solution of the line before")
        pairs = [(previous, 1), *((following, back) for following in self._neighbours(statement, 1) for back in (1, 2))]
        is_derivation = statement.joiner != "row" or any(
            self._holds(Question(line, 0, line.sides[0], RELATIONS[line.relations[0].text], line.sides[1], other))
            for line, back in pairs
            for other in self._premises(line, back)
            if line.relations[0].text in RELATIONS
        )
        return self._explained(failure.attempt, "does not follow from the line before") if is_derivation else None

    def _with_same_left(self, statement: Statement, step: int) -> Statement | None:
        """The one before it, or the last one, in its section; all of whose links are equalities that can be read."""
        others = self._by_left.get(statement.sides[0].node, [])
        others = [
            o
            for o in others
            if o.formula.section == statement.formula.section and (o.start - statement.start) * step > 0
        ]
        fitting = (
            o
            for o in reversed(others)
            if all(r.text in EQUALITIES for r in o.relations) and not self._problem(o.sides[-1])
        )
        return next(fitting, None)

    def _must_agree(self, earlier: Statement, later: Statement, over_a_proof: bool = False) -> bool:
        """Two displays with one left side agree, unless a binding or a case comes with either or between them."""
        left = self.knowledge.value(later.sides[0])
        if not (earlier.formula.is_display and later.formula.is_display) or earlier.formula.part != later.formula.part:
            return False
        if (
            left is None
            or left.is_Symbol
            and len(left.name) < 3
            or left.is_Number
            or earlier.sides[0].node != later.sides[0].node
        ):
            return False
        if any(cues.is_in_a_case(s) or cues.is_to_be_solved(s) or cues.is_loose(s) for s in (earlier, later)):
            return False
        between = self.knowledge.statements[self._position[earlier] + 1 : self._position[later] + 2]
        return over_a_proof or not any(
            self._rebinds(other)
            for other in between
            if other is not later and (other.start < later.start or other.formula is later.formula)
        )

    def _rebinds(self, statement: Statement) -> bool:
        if not statement.relations:
            return False
        values = [self.knowledge.value(side) for side in statement.sides[:2]]
        is_binding = (
            values[0] is not None and values[1] is not None and values[0].is_Symbol and len(names_in(values[1])) <= 1
        )
        return statement.relations[0].text not in EQUALITIES or is_binding

    def _as_derived_later(self, question: Question) -> Verdict | None:
        """A result that is announced must be the one at which its derivation ends."""
        statement = question.statement
        last = self._with_same_left(statement, 1)
        if (
            len(statement.sides) > 2
            or self._with_same_left(statement, -1)
            or not last
            or not self._must_agree(statement, last, True)
        ):
            return None
        search = self._search(replace(question, left=last.sides[-1], link=1))
        if last.sides[-1].node == question.right.node or search.run():
            return assumed(f"agrees with the result at {self.line_of(last)}")
        failure = best_failure(search)
        is_same = failure and _is_clear(failure) and not failure.attempt.reading.rules and len(last.sides) > 2
        return (
            self._explained(failure.attempt, f"disagrees with the result at {self.line_of(last)}")
            if failure and is_same
            else None
        )

    def _inequality(self, question: Question) -> Verdict:
        statement = question.statement
        premises = list(self._premises(statement)) if question.link == 0 else []
        for premise in premises:
            if attempt := self._search(replace(question, premise=premise)).run():
                return self._explained(attempt, "follows from the line before")
        search = self._search(question)
        if attempt := search.run():
            return self._explained(attempt)
        if premises and (verdict := self._as_broken_line(question, premises[0])):
            return verdict
        failure = best_failure(search)
        is_condition = cues.is_to_be_solved(statement) and question.link == 0 or cues.is_disowned(statement)
        if failure and not is_condition and not premises and not failure.is_doubtful:
            reading = failure.attempt.reading
            has_unknowns = any(side.has(AppliedUndef) for side in reading.written_out)
            opposite = replace(reading, question=replace(question, relation=_OPPOSITES[question.relation]))
            is_reversed = not has_unknowns and search.attempt(opposite).verdict.sound
            is_stated = not reading.domains.usual or not failure.unexplained
            if (is_reversed and is_stated) or (question.link > 0 and not has_unknowns and _is_placed(failure)):
                return self._explained(failure.attempt)
        if is_condition or (question.link == 0 and not statement.formula.is_display):
            return assumed("a condition, or a result that is cited")
        return not_settled(search, failure)

    def _proportionality(self, question: Question) -> Verdict:
        statement, knowledge = question.statement, self.knowledge
        head, right = knowledge.value(statement.sides[0]), knowledge.value(question.right)
        call = knowledge.glossary.calls.get(head.name) if isinstance(head, AppliedUndef) else None
        stated = tuple(a for a in head.args[: len(head.args) - call.given] if a.is_Symbol) if call else ()
        name = knowledge.subject_of(question.left)
        if question.link == 0 and name is not None and not self._search(question).rules_for(name):
            return assumed("a definition up to a constant")
        guesses = [
            (s,) for s in sorted(names_in(right), key=str) if isinstance(s, sp.Symbol) and not atoms.is_decimal(s)
        ]
        search = self._search(question)
        for varying in [stated] if stated else guesses[:6]:
            search = self._search(replace(question, varying=varying))
            if attempt := search.run():
                return self._explained(attempt, f"as a function of {', '.join(map(str, varying))}")
        failure = best_failure(search) if search.main else None
        if (
            stated
            and failure
            and _is_clear(failure)
            and set(stated) <= names_in(right)
            and not cues.is_disowned(statement)
        ):
            source = failure.attempt.reading.rules.get(name) if question.link == 0 else None
            if source is None or (source.statement and source.statement.formula.part == statement.formula.part):
                return self._explained(failure.attempt)
        return (
            assumed("a definition up to a constant")
            if question.link == 0 and name is not None
            else not_settled(search, failure)
        )


def _is_collection(node: Node) -> bool:
    return node.kind == "list" or (node.kind == "bracket" and node.children[0].kind in ("list", "relation"))


def _plain_names(expr: sp.Basic) -> set[str]:
    return {name.name.replace(atoms.HAT, "") for name in names_in(expr) - atoms.HIDDEN if not atoms.is_decimal(name)}


def _is_clear(failure: Failure) -> bool:
    witness = failure.attempt.verdict.witness
    return not (
        failure.unexplained or failure.is_doubtful or (witness and witness.holds_elsewhere and not _is_placed(failure))
    )


def _is_placed(failure: Failure) -> bool:
    """Whether the document gives the domain of every name, so that the witness is surely inside it."""
    reading = failure.attempt.reading
    return all(
        name in reading.domains.placed or atoms.is_decimal(name) for name in names_in(sp.Tuple(*reading.written_out))
    )
