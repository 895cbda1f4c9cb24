"""What a result has to say, apart from how it is typeset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import sympy as sp

from derive.checking.claims import Claim
from derive.checking.steps import Prose, Step
from derive.core.values import Value

Cell: TypeAlias = str | sp.Basic | Value | None


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    parts: Prose


@dataclass(frozen=True)
class Formula:
    """A displayed result, such as a rule or a density."""

    claim: Claim
    label: Prose = ()


@dataclass(frozen=True)
class Quantity:
    """A number with its status; `name` is its symbol or closed form, where it has one."""

    label: Prose
    value: Value
    name: sp.Expr | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", self.value.trimmed())


@dataclass(frozen=True)
class Listing:
    """A small table."""

    header: tuple[Cell, ...]
    rows: tuple[tuple[Cell, ...], ...]


@dataclass(frozen=True)
class Steps:
    steps: Sequence[Step]

    def sections(self) -> Iterator[tuple[str, list[list[Step]]]]:
        """Each heading with its chains: runs of steps that belong together, to be set in one display."""
        heading = ""
        chains: list[list[Step]] = []
        for step in self.steps:
            if step.heading and chains:
                yield heading, chains
                chains = []
            heading = step.heading or heading
            if chains and (not step.reason or continues(chains[-1][-1].claim, step.claim)):
                chains[-1].append(step)
            else:
                chains.append([step])
        if chains:
            yield heading, chains


Block = Heading | Paragraph | Formula | Quantity | Listing | Steps


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]


def continues(last: Claim, claim: Claim) -> bool:
    """Whether a claim can be written below an equality without repeating its left side."""
    return last.relation == "=" and claim.left in (last.left, last.right)


def as_sentence(parts: Prose) -> Prose:
    """With a capital and a final stop, so that reasons may be written as fragments."""
    if not parts:
        return parts
    first, *rest = parts
    parts = (first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest)
    return parts if isinstance(parts[-1], str) and parts[-1].rstrip().endswith((".", ":", "?")) else (*parts, ".")


def verdict_word(step: Step) -> str:
    """What stands beside a step. A definition is `assumed` too, but a reader is better served by its own name."""
    return "definition" if step.verdict.reason == "a definition" else step.verdict.outcome.value
