"""Evidence that a step which fails is a slip, where it might also rest on something that was not read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from derive.documents.evidence import Failure, is_in_force
from derive.documents.readings import Question, Reading
from derive.documents.search import Attempt, Search
from derive.notation.latex.trees import EMPTY, Node, scripted, sequence

_MOST_EDITS = 30
_MOST_READINGS = 2
_MOST_LONE_NAMES = 2
_FLIPPED = {"+": "-", "-": "+"}


def find_slip(search: Search, failure: Failure | None) -> Attempt | None:
    """A main reading that fails, but holds once one sign or one whole number is changed."""
    question = search.question
    edits = _with_one_edit(question, "right", question.left.node)
    if question.link == 0:
        edits = chain(edits, _with_one_edit(question, "left", question.right.node))
    edited = list(islice(edits, _MOST_EDITS))
    failing = [attempt for attempt in reversed(search.main) if attempt.verdict.witness and attempt.reading.rules]
    for attempt in list(dict.fromkeys([*([failure.attempt] if failure else []), *failing]))[:_MOST_READINGS]:
        reading, witness = attempt.reading, attempt.verdict.witness
        if not witness or witness.holds_elsewhere or any(rule.is_guess for rule in reading.rules.values()):
            continue
        if question.link == 0 and not is_in_force(reading):
            continue
        may_test = failure is not None and attempt is failure.attempt and len(failure.lone) <= _MOST_LONE_NAMES
        for other in edited:
            repair = Reading(other, reading.setting, reading.chosen, reading.rules)
            if search.attempt(repair, may_test and search.is_worth_testing(repair)).verdict.sound:
                # F(-x) = F(x) is one sign away from a truism, and may well be a fact about F.
                if repair.unknown_calls == reading.unknown_calls:
                    return attempt
                break
    return None


def _with_one_edit(question: Question, which: str, other: Node) -> Iterator[Question]:
    side = getattr(question, which)
    negated = Node("sum", "", (Node("op", "-"), Node("bracket", "()", (side.node,))))
    for node in chain([negated], _edits(side.node, {part for part in other.walk() if part.children})):
        if node != other:
            yield replace(question, **{which: replace(side, node=node)})


def _edits(node: Node, copied: set[Node]) -> Iterator[Node]:
    """The node with one change, outside the parts that were copied from the line before."""
    if node in copied and node.kind != "sum":
        return
    if node.kind == "sum" and node.children[0].text == "-" and len(node.children) == 2:
        yield node.children[1]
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
