"""What the review of one document works with: its statements in order, and the weighing of one question."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from derive.checking.claims import Outcome, Relation, Verdict
from derive.documents.evidence import Failure, best_failure
from derive.documents.explaining import explained, not_settled
from derive.documents.glossary import letters
from derive.documents.knowledge import Knowledge
from derive.documents.readings import Question, Setting
from derive.documents.search import Attempt, Search
from derive.documents.slips import find_slip
from derive.documents.statements import EQUALITIES, Statement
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


def assumed(reason: str) -> Verdict:
    return Verdict(Outcome.ASSUMED, reason)


@dataclass
class Desk:
    knowledge: Knowledge
    setting_at: Callable[[Statement], Setting]
    line_of: Callable[[Statement], str]
    positions: dict[Statement, int] = field(default_factory=dict)
    with_left: dict[tuple[Node, int], list[Statement]] = field(default_factory=lambda: defaultdict(list))  # and section

    def __post_init__(self) -> None:
        for position, statement in enumerate(self.knowledge.statements):
            self.positions[statement] = position
            if statement.relations and all(sign.text in EQUALITIES for sign in statement.relations):
                self.with_left[statement.sides[0].node, statement.formula.section].append(statement)

    def neighbour(self, statement: Statement, step: int) -> Statement | None:
        position, statements = self.positions[statement] + step, self.knowledge.statements
        return statements[position] if 0 <= position < len(statements) else None

    def case(self, question: Question) -> Case:
        return Case(Search(question, self.setting_at(question.statement)), self.line_of)


@dataclass
class Case:
    """One question. The likely readings are always tried, and the others when it is worth their cost."""

    search: Search
    line_of: Callable[[Statement], str]

    @cached_property
    def likely(self) -> Attempt | None:
        return self.search.run()

    @cached_property
    def at_all(self) -> Attempt | None:
        if found := self.likely or self.search.run_on_other_notation():
            return found
        # Enough constraints can make a slip hold, and then the slip is the plainer account.
        question = self.search.question
        is_balanced = letters(question.left.node) == letters(question.right.node)
        is_slip = self.failure and (is_balanced or not self.failure.lone) and self.slip
        return None if is_slip else self.search.run_on_other_meanings()

    @cached_property
    def slip(self) -> Attempt | None:
        """A failing reading on which one small change makes the step hold."""
        return None if self.likely else find_slip(self.search, self.failure)

    @cached_property
    def failure(self) -> Failure | None:
        return None if self.likely else best_failure(self.search)

    def verdict(
        self, is_error: Callable[[Failure], bool], if_sound: str = "", if_refuted: str = "", may_be_a_slip: bool = False
    ) -> Verdict | None:
        """Sound; or refuted on every reading, by a failure that `is_error` accepts or by a slip; or else None."""
        wrong = self.failure.attempt if self.failure and is_error(self.failure) else None
        wrong = wrong or (self.slip if may_be_a_slip else None)
        if found := self.at_all if wrong else self.likely:
            return explained(found, self.line_of, if_sound)
        return explained(wrong, self.line_of, if_refuted) if wrong else None

    def sound(self, lead: str = "") -> Verdict | None:
        return explained(self.at_all, self.line_of, lead) if self.at_all else None

    def undecided(self) -> Verdict:
        return not_settled(self.search, self.failure)
