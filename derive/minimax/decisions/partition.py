"""A rule as the actions that it takes from left to right along the statistic, and the boundaries between them.

For a count, the observation x stands for the cell from x to x + 1, so a boundary inside a cell randomises there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import sympy as sp
from gmpy2 import mpq

from derive.numerics.arithmetic import Exact, shortened
from derive.numerics.scope import to_sympy


@dataclass(frozen=True)
class Partition:
    """A boundary is a SymPy number where it is fixed, and a fraction where it is an unknown that starts there."""

    actions: tuple[int, ...]
    boundaries: tuple[sp.Expr | Exact, ...]

    @property
    def free(self) -> list[int]:
        return [index for index, boundary in enumerate(self.boundaries) if not isinstance(boundary, sp.Basic)]

    def with_stretch(self, segment: int, action: int, lower: sp.Expr | Exact, upper: sp.Expr | Exact) -> Partition:
        """Another action on part of a segment. None for an end stands for the segment's own."""
        own = self.actions[segment]
        actions = (own,) * (lower is not None) + (action,) + (own,) * (upper is not None)
        inner = tuple(end for end in (lower, upper) if end is not None)
        return Partition(
            self.actions[:segment] + actions + self.actions[segment + 1 :],
            self.boundaries[:segment] + inner + self.boundaries[segment:],
        )


@dataclass(frozen=True)
class Node:
    place: Exact
    mass: float  # of the mixture, in any unit that its piece shares
    shares: dict[int, float]
    lumpy: bool  # a count, or in a flat piece: somewhere that a tie has mass


@dataclass(frozen=True)
class Stretch:
    """The nodes of one smooth piece, in order. On a flat piece the likelihood ratios are constant."""

    lower: sp.Expr
    nodes: Sequence[Node]
    flat: bool


def read_partition(stretches: Sequence[Stretch], integers: bool) -> Partition:
    """From the chances that a rough rule gives to each action at each node."""
    cells = [
        (stretch, nodes)
        for stretch in stretches
        for nodes in ([stretch.nodes] if stretch.flat else [[node] for node in stretch.nodes])
    ]
    firsts = [nodes[0] for _, nodes in cells]
    likely = [sorted(node.shares) if node.lumpy else [max(node.shares, key=node.shares.__getitem__)] for node in firsts]
    actions: list[int] = []
    boundaries: list[sp.Expr | Exact] = []
    for index, (_, nodes) in enumerate(cells):
        # First the action that is already being taken, and last one that goes on into the next cell.
        ahead = likely[index + 1] if index + 1 < len(cells) else []
        order = [own for *_, own in sorted((a not in actions[-1:], a in ahead, a) for a in likely[index])]
        boundaries += [_before(cells, index, integers)] * bool(actions) + list(_inside(nodes, order, integers))
        actions += order
    kept = [next(group) for _, group in groupby(range(len(actions)), key=actions.__getitem__)]
    return Partition(tuple(actions[index] for index in kept), tuple(boundaries[index - 1] for index in kept[1:]))


def _before(cells: list[tuple[Stretch, Sequence[Node]]], index: int, integers: bool) -> sp.Expr | Exact:
    (previous, earlier), (stretch, nodes) = cells[index - 1], cells[index]
    if previous is not stretch:
        return stretch.lower
    if integers and nodes[0].place - earlier[-1].place == 1:
        return to_sympy(nodes[0].place) if nodes[0].lumpy else nodes[0].place + mpq(1, 16)
    return shortened((earlier[-1].place + nodes[0].place) / 2, 64)


def _inside(nodes: Sequence[Node], order: Sequence[int], integers: bool) -> Iterator[Exact]:
    """Where a cell's mass is split among actions in their shares."""
    shares, total, done = nodes[0].shares, sum(node.mass for node in nodes), 0.0
    for action in order[:-1]:
        done += shares[action]
        left = done * total
        for node in nodes:
            if left <= node.mass or node is nodes[-1]:
                break
            left -= node.mass
        yield node.place + (mpq(min(max(left / node.mass if node.mass else done, 1e-6), 1 - 1e-6)) if integers else 0)
