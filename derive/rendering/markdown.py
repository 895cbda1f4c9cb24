"""A report as Markdown with TeX maths, for code hosts and notebooks."""

from __future__ import annotations

import re

from derive.checking.claims import Claim
from derive.checking.steps import Prose
from derive.core.values import Value
from derive.rendering.printers import LATEX_RELATIONS, latex_of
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


def escape(text: str) -> str:
    """Text that stays text: no markup, maths or HTML."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\n", " ")
    return re.sub(r"[\\`*_\[\]|$#~]", r"\\\g<0>", text)


def claim_latex(claim: Claim) -> str:
    return f"{latex_of(claim.left)} {LATEX_RELATIONS[claim.relation]} {latex_of(claim.right)}"


def _prose(parts: Prose) -> str:
    return "".join(escape(part) if isinstance(part, str) else f"${latex_of(part)}$" for part in parts)


def _cell(cell: Cell) -> str:
    if cell is None or isinstance(cell, str | Value):
        return escape(str(cell or ""))
    return "$" + latex_of(cell).replace("|", r"\vert ") + "$"


def _display(words: str, claim: Claim) -> str:
    return f"{words}\n\n$$\n{claim_latex(claim)}\n$$".lstrip()


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {escape(text)}"
        case Paragraph(parts):
            return _prose(parts)
        case Formula(claim, label):
            return _display(_prose(as_sentence((*label, ":"))) if label else "", claim)
        case Quantity(label, value, name):
            words = _prose(as_sentence((*label, ":"))) + " " if label else ""
            number = value.latex() if name is None else rf"{latex_of(name)} \approx {value.latex()}"
            return f"{words}${number}$ *({value.status})*"
        case Listing(header, rows):
            lines = ["| " + " | ".join(map(_cell, row)) + " |" for row in (header, *rows)]
            return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])
    return _steps(block)


def _steps(steps: Steps) -> str:
    parts = []
    for heading, chains in steps.sections():
        parts += [f"### {escape(heading)}"] * bool(heading)
        for step in (step for chain in chains for step in chain):
            parts.append(_display(f"{_prose(as_sentence(step.reason))} *({verdict_word(step)})*", step.claim))
    return "\n\n".join(parts)


def to_markdown(report: Report) -> str:
    return "\n\n".join([f"# {escape(report.title)}"] * bool(report.title) + list(map(_block, report.blocks))) + "\n"
