"""A report as LaTeX: a whole document, or a fragment that needs amsmath, amssymb, booktabs, graphicx and longtable."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import sympy as sp

from derive.checking.claims import Claim
from derive.checking.steps import Prose, Step
from derive.core.values import Value
from derive.rendering.layout import broken, width_of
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
    continues,
    verdict_word,
)

PACKAGES = "amsmath,amssymb,booktabs,graphicx,longtable"
LINE = 41.0  # em: the text width of the document below
_ROOM = LINE - 6  # beside a verdict
_WIDEST_LEFT_SIDE = 14.0
_DIGITS_ON_A_LINE = 60
_PREAMBLE = rf"""\documentclass[11pt,a4paper]{{article}}
\usepackage[margin=25mm]{{geometry}}
\usepackage{{{PACKAGES}}}
\allowdisplaybreaks
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.5em}}
\setlength{{\emergencystretch}}{{6em}}
"""
_ESCAPES = {
    **{char: "\\" + char for char in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "`": "'",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "\n": " ",
    "\t": " ",
    "–": "--",
    "—": "---",
    "−": "--",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "\u00a0": "~",
    **{
        char: rf"\ensuremath{{{name}}}"
        for char, name in zip(
            "≤≥≠≈∝∞∈×±",
            [r"\leq", r"\geq", r"\neq", r"\approx", r"\propto", r"\infty", r"\in", r"\times", r"\pm"],
            strict=True,
        )
    },
}


def escape(text: str) -> str:
    """Text that stays text, and that pdflatex can set whatever it holds."""
    return "".join(map(_escaped, text))


def _escaped(char: str) -> str:
    if char in _ESCAPES or (char.isascii() and char.isprintable()):
        return _ESCAPES.get(char, char)
    name = unicodedata.name(char, "")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        word = greek[2].replace("LAMDA", "LAMBDA").lower()
        return rf"\ensuremath{{{latex_of(sp.Symbol(word if greek[1] == 'SMALL' else word.capitalize()))}}}"
    accented = re.fullmatch(r"LATIN \w+ LETTER \w WITH (ACUTE|GRAVE|CIRCUMFLEX|DIAERESIS|TILDE|CEDILLA|CARON)", name)
    return char if (accented and ord(char) < 0x180) or char in "ßøØåÅæÆłŁ" else f"(U+{ord(char):04X})"


def prose_latex(parts: Prose) -> str:
    return "".join(escape(part) if isinstance(part, str) else _inline(part) for part in parts)


def _inline(expression: sp.Basic) -> str:
    text = latex_of(expression)
    return _shrunk(text, "0.98") if width_of(text) > LINE - 4 else f"${text}$"


def _shrunk(latex: str, share: str) -> str:
    return rf"\resizebox{{{share}\linewidth}}{{!}}{{$\displaystyle {latex}$}}"


def breakable(value: Value) -> str:
    """Digits for maths mode; a long run of them may break across lines."""
    if len(value.digits) <= _DIGITS_ON_A_LINE:
        return value.latex()
    return re.sub(r"\d{10}(?=\d)", r"\g<0>\\allowbreak ", value.latex())


def cell_latex(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return escape(cell or "")
    return f"${breakable(cell)}$" if isinstance(cell, Value) else f"${latex_of(cell)}$"


def _rows(claim: Claim, continued: bool, indent: float) -> list[str]:
    """The claim as rows of an alignment whose left column is `indent` wide. A long left side gets a row of its own."""
    left, relation = latex_of(claim.left), LATEX_RELATIONS[claim.relation]
    first, *rest = broken(claim.right, _ROOM - indent - 2)
    right = [f"&{relation} {first}", *(rf"&\qquad {line}" for line in rest)]
    if continued:
        return right
    if width_of(left) <= indent:
        return [f"{left} {right[0]}", *right[1:]]
    return [f"&{line}" for line in broken(claim.left, _ROOM)] + right


def _display(rows: Sequence[tuple[Claim, Prose, str]]) -> str:
    """A chain of claims, each with the words that precede it and the word that stands beside it."""
    claims = [claim for claim, _, _ in rows]
    continued = [index > 0 and continues(claims[index - 1], claim) for index, claim in enumerate(claims)]
    indent = max(width_of(latex_of(claim.left)) for claim, own in zip(claims, continued, strict=True) if not own)
    widest = max(width_of(latex_of(claim.right)) for claim in claims)
    indent = indent if indent <= _WIDEST_LEFT_SIDE or indent + widest + 2 <= _ROOM else 0
    chain = [_rows(claim, own, indent) for claim, own in zip(claims, continued, strict=True)]
    if any(width_of(row.partition("&")[2]) > _ROOM - indent for own in chain for row in own):
        if len(rows) > 1:
            return "\n".join(_display([row]) for row in rows)
        aligned = r"\begin{aligned}" + " \\\\\n".join(chain[0]) + r"\end{aligned}"
        chain = [[_shrunk(aligned, f"{min(0.84, width_of(aligned) / LINE):.2f}")]]
    lines = []
    for index, ((_, reason, tag), own) in enumerate(zip(rows, chain, strict=True)):
        words = prose_latex(as_sentence(reason))
        lines += [rf"\intertext{{{words}}}" if index else words] * bool(words) + [r"\begin{align*}"] * (index == 0)
        beside = rf" \tag*{{\footnotesize\textsf{{{tag}}}}}" * bool(tag)
        lines.append(" \\\\\n".join(own) + beside + r" \\" * (index + 1 < len(rows)))
    return "\n".join([*lines, r"\end{align*}"])


def _chain(chain: list[Step]) -> str:
    return _display([(step.claim, step.reason, verdict_word(step)) for step in chain])


def _listing(listing: Listing) -> str:
    table = [listing.header, *listing.rows]
    widths = [max(width_of(cell_latex(cell)) for cell in column) + 1.2 for column in zip(*table, strict=True)]
    wide = [width for width in widths if width > LINE / len(widths)]
    share = (LINE - sum(widths) + sum(wide)) / max(len(wide), 1) - 1.2
    fits = sum(widths) <= LINE
    columns = "".join("l" if fits or width not in wide else f"p{{{share / LINE:.2f}\\linewidth}}" for width in widths)

    def cell(item: Cell) -> str:
        if fits or not isinstance(item, Value):
            return cell_latex(item)
        return r"\raggedright $" + re.sub(r"\d{5}(?=\d)", r"\g<0>\\allowbreak ", item.latex()) + "$"

    header, *rows = (" & ".join(map(cell, row)) + r" \tabularnewline" for row in table)
    return "\n".join(
        [
            rf"\setcounter{{LTchunksize}}{{{len(table) + 1}}}",  # one chunk, so that one pass aligns it
            rf"\begin{{longtable}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{longtable}",
        ]
    )


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\subsection*{{{escape(text)}}}"
        case Paragraph(parts):
            return prose_latex(parts)
        case Formula(claim, label):
            return _display([(claim, (*label, ":") if label else (), "")])
        case Quantity(label, value, name):
            exactly = (
                value.exact is not None and value.exact.is_Rational and sp.Rational(value.digits[:99]) == value.exact
            )
            relation = "=" if exactly else r"\approx"
            named = (
                ""
                if name is None
                else f"{_inline(name)} ${relation}$ "
                if width_of(latex_of(name)) > LINE - 4
                else None
            )
            number = (
                f"${latex_of(name)} {relation} {breakable(value)}$" if named is None else f"{named}${breakable(value)}$"
            )
            words = prose_latex(as_sentence((*label, ":"))) + " " if label else ""
            return rf"{{\raggedright {words}{number} {{\footnotesize\textsf{{{value.status}}}}}\par}}"
        case Listing():
            return _listing(block)
    return _steps(block)


def _steps(steps: Steps) -> str:
    parts = []
    for heading, chains in steps.sections():
        parts += [rf"\subsubsection*{{{escape(heading)}}}"] * bool(heading) + list(map(_chain, chains))
    return "\n".join(parts)


def whole_document(body: str) -> str:
    return f"{_PREAMBLE}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def to_latex(*reports: Report, fragment: bool = False) -> str:
    """Each report is one section."""
    parts = []
    for report in reports:
        parts += [rf"\section*{{{escape(report.title)}}}"] * bool(report.title) + list(map(_block, report.blocks))
    body = "\n\n".join(parts)
    return f"% Needs \\usepackage{{{PACKAGES}}}\n{body}\n" if fragment else whole_document(body)
