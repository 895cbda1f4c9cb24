"""Reading x_1 + … + x_n as a sum, and x_1 ⋯ x_n as a product."""

from __future__ import annotations

from derive.notation.latex.tokens import Unreadable
from derive.notation.latex.trees import Node, scripted, sequence

_INDEX = Node("name", "ι")


def fold_ellipsis(node: Node) -> Node:
    """The same sum or term, with an operator in place of its dots."""
    parts = node.parts(node.kind) if node.kind in ("sum", "term") else ()
    dots = next((position for position, part in enumerate(parts) if part.kind == "dots"), None)
    if dots is None:
        return node
    joining = "+" if node.kind == "sum" else "·"
    before = [part for part in parts[:dots] if part.text != joining or part.kind != "op"]
    after = [part for part in parts[dots + 1 :] if part.text != joining or part.kind != "op"]
    # A factor of the product may be several nodes long, as f(x_1) is.
    for width in range(1, 2 if node.kind == "sum" else len(after) + 1):
        if after and (folded := _folded(before, after, width, node.kind)):
            separated = [item for part in folded for item in (Node("op", "+"), part)][1:]
            return sequence(node.kind, separated if node.kind == "sum" else folded)
    raise Unreadable("the pattern of an ellipsis is not understood")


def _folded(before: list[Node], after: list[Node], width: int, kind: str) -> list[Node] | None:
    last = sequence("term", after[:width])
    counts: list = []
    general = end = None
    while len(before) >= width:
        pairs: set[tuple[Node, Node]] = set()
        shape = _generalised(sequence("term", before[-width:]), last, pairs)
        if shape is None or len(pairs) != 1 or general not in (None, shape):
            break
        ((first, end),) = pairs
        general, before = shape, before[:-width]
        counts.insert(0, int(first.text))
    is_run = counts and counts == list(range(counts[0], counts[0] + len(counts)))
    if not (general and end and is_run) or any(part.kind == "op" for part in [*before, *after]):
        return None
    start = Node("relation", "", (_INDEX, Node("op", "="), Node("number", str(counts[0]))))
    operator = scripted(Node("big", "∑" if kind == "sum" else "∏"), start, end)
    whole = Node("term", "", (operator, Node("bracket", "()", (general,))))
    return [*before, Node("bracket", "()", (whole,)), *after[width:]]


def _generalised(early: Node, last: Node, pairs: set[tuple[Node, Node]]) -> Node | None:
    """The two with an index wherever the early one has a whole number and the last has something else."""
    if early == last:
        return early
    if early.text.isdigit() and last.kind == "term" and len(early.text) == len(last.children):  # y_21, …, y_2k
        early = Node("term", "", tuple(Node("number", digit) for digit in early.text))
    if early.kind == "number" and early.text.isdigit():
        pairs.add((early, last))
        return _INDEX
    if (early.kind, early.text, len(early.children)) != (last.kind, last.text, len(last.children)):
        return None
    children = [_generalised(*pair, pairs) for pair in zip(early.children, last.children, strict=True)]
    return None if None in children else Node(early.kind, early.text, tuple(c for c in children if c is not None))
