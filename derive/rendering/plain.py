"""A report as plain text."""

from __future__ import annotations

import textwrap

from derive.checking.claims import Claim
from derive.checking.steps import Prose
from derive.core.values import Value
from derive.rendering.printers import text_of
from derive.rendering.report import (
    Block,
    Cell,
    Formula,
    Heading,
    Listing,
    Paragraph,
    Quantity,
    Report,
    Steps,
    as_sentence,
    verdict_word,
)

_WIDTH = 110


def prose_text(parts: Prose) -> str:
    return "".join(part if isinstance(part, str) else text_of(part) for part in parts)


def _claim(claim: Claim) -> str:
    return f"{text_of(claim.left)} {claim.relation} {text_of(claim.right)}"


def _wrapped(parts: Prose) -> str:
    return textwrap.fill(prose_text(parts), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _cell(cell: Cell) -> str:
    return "" if cell is None else str(cell) if isinstance(cell, str | Value) else text_of(cell)


def _labelled(label: Prose, text: str) -> str:
    return f"{prose_text(label)}: {text}" if label else text


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"{text}\n{'-' * len(text)}"
        case Paragraph(parts):
            return _wrapped(parts)
        case Formula(claim, label):
            return _labelled(label, _claim(claim))
        case Quantity(label, value, name):
            return _labelled(label, f"{text_of(name)} = " * (name is not None) + f"{value}  [{value.status}]")
        case Listing(header, rows):
            table = [[_cell(cell) for cell in row] for row in (header, *rows)]
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    return _steps(block)


def _steps(steps: Steps) -> str:
    lines: list[str] = []
    for number, (heading, chains) in enumerate(steps.sections(), 1):
        lines += ["", f"{number}. {heading}"] * bool(heading)
        for step in (step for chain in chains for step in chain):
            lines += [_wrapped(as_sentence(step.reason))] * bool(step.reason)
            lines.append(f"    {_claim(step.claim)}  [{verdict_word(step)}]")
    return "\n".join(lines).strip("\n")


def to_text(report: Report) -> str:
    lines = [report.title, "=" * len(report.title)] if report.title else []
    for previous, block in zip([None, *report.blocks], report.blocks, strict=False):
        together = isinstance(previous, Heading) or all(isinstance(b, Formula | Quantity) for b in (previous, block))
        lines += [""] * (bool(lines) and not together) + [_block(block)]
    return "\n".join(lines) + "\n"
