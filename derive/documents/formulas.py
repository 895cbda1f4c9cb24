"""The maths of a document, each formula with the prose around it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from derive.documents.sources import Source, blank
from derive.notation.latex import vocabulary
from derive.notation.latex.grammar import name_outcomes, pair_bars
from derive.notation.latex.macros import DEFINING, Macro, expand, read_definition
from derive.notation.latex.tidying import tidy
from derive.notation.latex.tokens import Token, Unreadable, tokenize

_DISPLAYS = "|".join(sorted(vocabulary.ALIGNMENTS - {"subequations", "array"}))
_OPENER = re.compile(rf"\$\$|\$|\\\\?[\[(]|\\begin\{{(?:{_DISPLAYS})\*?\}}|\\.")
# Pandoc's rule for dollars, loosened to let a space stand inside where the content is plainly maths.
_INLINE = re.compile(r"((?:[^$\\\n]|\\.|\n(?![ \t]*\n))+)\$", re.DOTALL)
_PLAINLY_MATHS = re.compile(r"[\\^_=<>]|^\s*[A-Za-z]\s*$")
_SECTION = re.compile(
    r"^ {0,3}#{1,6} |^(?:===+|---+)[ \t]*$|\\(?:chapter|(?:sub)*section|paragraph|question|problem|exercise)\b"
    r"|\\begin\{(?:example|exercise|problem|question|theorem|thm|lemma|proposition|prop|corollary|definition|defn)"
    r"|^[*_]{0,2}(?:Worked )?(?:Example|Exercise|Problem|Question)\b|^:::+ *\{"
    r"|(?<=\n\n)[A-Z][A-Za-z ,'’-]{3,70}[a-z]\n\n(?=[A-Z])",  # a heading in plain text
    re.MULTILINE,
)
_PART = re.compile(r"\\item\b|^[ \t]*(?:\(?\d{1,2}[a-z]?[.)]|\(?[a-z]\))\s", re.MULTILINE)
_END_OF_SENTENCE = re.compile(r"(?<!i\.e)(?<!e\.g)(?<!\beq)[.?!][*_}]*\s|\\item\b|^ {0,3}#.*\n", re.MULTILINE)
_LONGEST_SENTENCE = 400
_LONGEST_DISPLAY = 100_000


@dataclass(frozen=True)
class Formula:
    start: int
    end: int
    is_display: bool
    tokens: tuple[Token, ...]
    problem: str  # why there are no tokens
    before: str  # its sentence up to here, in lower case, with a $ for each formula in line and a ¶ for each display
    after: str  # the rest of its sentence
    section: int
    part: int  # a finer division, by numbered items
    sentence: int
    is_skipped: bool = False
    is_given: bool = False  # by a directive or an option, and so not a claim


def read_maths(text: str, offset: int, macros: dict[str, Macro]) -> tuple[Token, ...]:
    # MathJax, like TeX, takes % for a comment; a number before it was meant as a percentage.
    text = re.sub(r"(?<![\\\d])(?<!\d )%.*", lambda match: blank(match[0]), text)
    return tuple(name_outcomes(pair_bars(tidy(expand(tokenize(text, offset), macros)))))


def find_formulas(source: Source) -> list[Formula]:
    text, definitions = _without_definitions(source.visible)
    spans = list(_spans(text, source.is_latex))
    prose = list(text)
    for start, end, _, _, is_display in spans:
        is_last = text[start:end].rstrip("$]) \n\\").endswith(".") or re.search(
            r"\.\s*(\\\\\s*)?\\end", text[start:end]
        )
        prose[start:end] = ("¶$"[not is_display] + "." * bool(is_last)).ljust(end - start, "\0")
    around = "".join(prose)
    sections = [match.start() for match in _SECTION.finditer(around)]
    parts = sorted([*sections, *(match.start() for match in _PART.finditer(around))])
    sentences = [match.end() for match in _END_OF_SENTENCE.finditer(around.replace("\0", " "))]
    skips = {bisect_right(spans, (offset,)) for offset, words in source.directives if words == "skip"}
    skips |= {k for k, span in enumerate(spans) if "derive:" in source.text[span[0] : span[1]] and k + 1 in skips}
    macros: dict[str, Macro] = {}
    for _, name, macro in reversed(definitions):  # a page's scripts define its macros for all of it
        macros[name] = macro
    formulas, defined = [], 0
    for position, (start, end, inner_start, inner_end, is_display) in enumerate(spans):
        while defined < len(definitions) and definitions[defined][0] < end:
            macros[definitions[defined][1]] = definitions[defined][2]
            defined += 1
        tokens: tuple[Token, ...] = ()
        problem = "" if inner_end > inner_start else f"{text[start:end]} is never closed"
        try:
            tokens = read_maths(text[inner_start:inner_end], inner_start, macros)
        except Unreadable as error:
            problem = str(error)
        before, after = _sentence(around, spans, position)
        section, part, sentence = (bisect_right(starts, start) for starts in (sections, parts, sentences))
        where = section, part, sentence
        formulas.append(Formula(start, end, is_display, tokens, problem, before, after, *where, position in skips))
    return formulas


def macros_of(source: Source) -> dict[str, Macro]:
    return {name: macro for _, name, macro in _without_definitions(source.visible)[1]}


def _without_definitions(text: str) -> tuple[str, list[tuple[int, str, Macro]]]:
    pieces, definitions, done = [], [], 0
    for match in DEFINING.finditer(text):
        if match.start() >= done and (found := read_definition(text, match.start())):
            name, macro, end = found
            # \let\Pr\relax only clears the way, and a new look for \sqrt leaves its meaning as it was.
            if macro.body != (r"\relax",) and name not in (r"\sqrt", r"\frac", r"\left", r"\right", r"\[", r"\]"):
                definitions.append((match.start(), name, macro))
            pieces += [text[done : match.start()], blank(text[match.start() : end])]
            done = end
    text = "".join([*pieces, text[done:]])
    return text, definitions


Span = tuple[int, int, int, int, bool]  # with its delimiters, then without them, and whether it is displayed


def _spans(text: str, is_latex: bool) -> Iterator[Span]:
    position = 0
    while match := _OPENER.search(text, position):
        opener, start, position = match[0], match.start(), match.end()
        if opener == "$":
            inline = _INLINE.match(text, position)
            if inline and (is_latex or _is_maths(inline[1], text[inline.end() : inline.end() + 1])):
                yield start, inline.end(), position, inline.end() - 1, False
                position = inline.end()
        elif opener == "$$" or opener.startswith(r"\begin") or opener[-1] in "[(":
            if opener.startswith("\\\\") and is_latex:
                continue
            closer = opener.replace("begin", "end").replace("[", "]").replace("(", ")")
            end = text.find(closer, position, position + _LONGEST_DISPLAY)
            is_display = opener[-1] != "(" and opener != r"\begin{math}"
            if end > position:
                inner = (start, end + len(closer)) if opener.startswith(r"\begin") else (position, end)
                yield start, end + len(closer), *inner, is_display
                position = end + len(closer)
            elif end == position:
                position += len(closer)
            elif not opener.startswith("\\\\"):
                yield start, position, position, position, is_display


def _is_maths(content: str, following: str) -> bool:
    if following.isdigit() or (content[0].isdigit() and re.search(r"^[\d.,]+\s+[a-z]{2,}\s", content)):
        return False
    return content.strip() == content or bool(_PLAINLY_MATHS.search(content))


def _sentence(around: str, spans: list[Span], position: int) -> tuple[str, str]:
    """Displays can be long, so the prose is gathered from the gaps between formulas."""
    start, end = spans[position][:2]
    earliest = spans[position - 6][1] if position >= 6 else 0
    before = around[max(earliest, start - 10 * _LONGEST_SENTENCE) : start].replace("\0", "")[-_LONGEST_SENTENCE:]
    after = around[start + 1 : end + _LONGEST_SENTENCE].replace("\0", "")
    return _plain(_END_OF_SENTENCE.split(before)[-1]), _plain(_END_OF_SENTENCE.split(after + " ")[0])


def _plain(prose: str) -> str:
    return " ".join(re.sub(r"\\[A-Za-z]+|[\[\]{}*_~]", " ", prose).lower().split())
