"""Evidence that a step which fails is a slip, where it might also rest on something that was not read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import sympy as sp

from derive.checking.instances import names_in
from derive.documents.desk import Desk
from derive.documents.evidence import Failure
from derive.documents.readings import Question, Reading
from derive.documents.search import Search
from derive.documents.statements import EQUALITIES
from derive.notation.latex.trees import EMPTY, Node, scripted, sequence

_MOST_EDITS = 40
_MOST_UNEXPLAINED = 3
_FLIPPED = {"+": "-", "-": "+"}


def is_odd_one_out(desk: Desk, question: Question) -> bool:
    """Whether the neighbours of one of its sides agree with each other, and that side brings in no new name."""
    statement, knowledge = question.statement, desk.knowledge
    for first in (question.link, question.link - 1):
        sides, signs = statement.sides[first : first + 3], statement.relations[first : first + 2]
        if len(sides) < 3 or any(sign.text not in EQUALITIES for sign in signs) or any(map(knowledge.problem, sides)):
            continue
        before, middle, after = map(knowledge.value, sides)
        is_named = any(knowledge.subject_of(side) is not None for side in sides[:2])
        if is_named or not names_in(middle) <= names_in(sp.Tuple(before, after)):
            continue
        if desk.case(replace(question, link=first, left=sides[0], right=sides[2])).likely:
            return True
    return False


def is_one_slip_away(search: Search, failure: Failure) -> bool:
    """Whether changing one sign or one whole number of the right side makes the step hold."""
    reading, question = failure.attempt.reading, search.question
    if len(failure.unexplained) > _MOST_UNEXPLAINED:
        return False
    copied = {part for part in question.left.node.walk() if part.children}
    for node in islice(_edits(question.right.node, copied), _MOST_EDITS):
        edited = replace(question, right=replace(question.right, node=node))
        repaired = Reading(edited, reading.setting, reading.chosen, reading.rules)
        if node != question.left.node and search.attempt(repaired, search.is_worth_testing(repaired)).verdict.sound:
            return True
    return False


def _edits(node: Node, copied: set[Node]) -> Iterator[Node]:
    """The node with one change, outside the parts that were copied from the line before."""
    if node in copied and node.kind != "sum":
        return
    if node.kind == "op" and node.text in _FLIPPED:
        yield replace(node, text=_FLIPPED[node.text])
    elif node.kind == "number" and node.text.isdigit():
        values = (int(node.text) - 1, int(node.text) + 1)
        yield from (replace(node, text=str(value)) for value in values if value >= 0)
    elif node.kind == "term" and node.children[0].kind == "number":
        yield sequence("term", node.children[2 if node.children[1].kind == "op" else 1 :])
    base, below, above, primes = node.scripts()
    if above.kind == "number" and base.kind != "big":
        yield scripted(base, below, EMPTY, primes)
    for position, child in enumerate(node.children):
        if not (node.kind == "scripted" and position == 1):
            for edited in _edits(child, copied):
                yield replace(node, children=(*node.children[:position], edited, *node.children[position + 1 :]))
