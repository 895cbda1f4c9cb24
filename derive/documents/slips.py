"""Evidence that a step which fails is a slip, where it might also rest on something that was not read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import sympy as sp

from derive.checking.instances import names_in
from derive.documents.desk import Desk
from derive.documents.evidence import Failure
from derive.documents.readings import Question, Reading
from derive.documents.search import Search
from derive.documents.statements import EQUALITIES
from derive.notation.latex.trees import EMPTY, Node, scripted, sequence

_MOST_EDITS = 40
_MOST_LONE_NAMES = 2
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
    """Whether changing one sign or one whole number makes the step hold."""
    reading, question = failure.attempt.reading, search.question
    if len(failure.lone) > _MOST_LONE_NAMES:
        return False
    edited = _with_one_edit(question, "right", question.left.node)
    if question.link == 0:
        edited = chain(edited, _with_one_edit(question, "left", question.right.node))
    repairs = (Reading(other, reading.setting, reading.chosen, reading.rules) for other in islice(edited, _MOST_EDITS))
    return any(search.attempt(repair, search.is_worth_testing(repair)).verdict.sound for repair in repairs)


def _with_one_edit(question: Question, which: str, other: Node) -> Iterator[Question]:
    side = getattr(question, which)
    for node in _edits(side.node, {part for part in other.walk() if part.children}):
        if node != other:
            yield replace(question, **{which: replace(side, node=node)})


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
