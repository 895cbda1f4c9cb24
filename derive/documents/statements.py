"""A formula cut into statements: chains of sides joined by relations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from derive.documents.formulas import Formula
from derive.notation.latex.grammar import CLOSERS, OPENERS, parse
from derive.notation.latex.tidying import CITED
from derive.notation.latex.tokens import Token, Unreadable
from derive.notation.latex.trees import EMPTY, Node

EQUALITIES = ("=", CITED, ":=", "=:", "≐")
_JOINING = ("REL", "SIGN", "TIMES")


@dataclass(frozen=True, eq=False)
class Side:
    node: Node  # empty if it was not read
    start: int
    end: int
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Statement:
    formula: Formula
    sides: tuple[Side, ...]
    relations: tuple[Token, ...]
    joiner: str  # what leads to it within its formula: "" at the start, "row", ",", an arrow, ":" or words

    @property
    def start(self) -> int:
        return self.sides[0].start


@dataclass
class _Clause:
    joiner: str
    tokens: list[Token]


def find_statements(formulas: Sequence[Formula]) -> list[Statement]:
    """A formula that opens with a relation continues the chain of the one before it."""
    found: list[tuple[Formula, _Clause]] = []
    last_chain: _Clause | None = None
    for formula in formulas:
        main = None
        for row in _rows(formula.tokens):
            for position, clause in enumerate(_clauses(row)):
                goes_on = main or (last_chain if clause.tokens[0].kind == "REL" and formula.is_display else None)
                if position == 0 and goes_on and _continues(goes_on.tokens, row, clause):
                    if goes_on.tokens[-1].text == clause.tokens[0].text and clause.tokens[0].kind in _JOINING:
                        goes_on.tokens.pop()  # a sign repeated across the break
                    goes_on.tokens += clause.tokens
                    main = goes_on
                    continue
                clause.joiner = clause.joiner or ("row" if main else "")
                found.append((formula, clause))
                main = clause if position == 0 or clause.joiner in ("⇒", "⇔", ":") else main
        last_chain = main if formula.is_display or (main and _has_relation(main.tokens)) else last_chain
    return [_statement(formula, clause) for formula, clause in found]


def _top_level(tokens: Sequence[Token]) -> Iterator[tuple[Token, bool]]:
    """Each token, and whether it is outside all brackets. Unbalanced brackets are ignored, to confine the damage."""
    balance = sum((token.kind == "OPEN") - (token.kind == "CLOSE") for token in tokens)
    depth = 0
    for token in tokens:
        counts = not balance or token.kind not in ("OPEN", "CLOSE")
        depth -= counts and token.kind in CLOSERS
        yield token, depth <= 0 and token.kind not in CLOSERS
        depth += counts and token.kind in OPENERS


def _rows(tokens: Sequence[Token]) -> list[list[Token]]:
    rows: list[list[Token]] = [[]]
    for token, is_outside in _top_level(tokens):
        if token.kind == "ROW" and is_outside:
            rows.append([])
        elif is_outside or token.kind not in ("ROW", "AMP", "GAP"):
            rows[-1].append(token)
    return rows


def _has_relation(tokens: Sequence[Token]) -> bool:
    return any(token.kind == "REL" and is_outside for token, is_outside in _top_level(tokens))


def _continues(chain: list[Token], row: list[Token], clause: _Clause) -> bool:
    first = clause.tokens[0]
    if first.kind == "REL":
        return clause.joiner not in ("⇒", "⇔")
    is_label = any(token.text == ":" and is_outside for token, is_outside in _top_level(row))
    if clause.joiner or is_label:
        return False
    is_indented_term = row[0].kind in ("AMP", "GAP") and first.kind in _JOINING and not _aligns_relation(row)
    return chain[-1].kind in _JOINING or is_indented_term or not _has_relation(clause.tokens)


def _aligns_relation(row: list[Token]) -> bool:
    return any(before.kind == "AMP" and token.kind == "REL" for before, token in pairwise(row))


def _clauses(row: list[Token]) -> list[_Clause]:
    clauses = [_Clause("", [])]
    marked = list(_top_level(row))
    for position, (token, is_outside) in enumerate(marked):
        current = clauses[-1]
        if not is_outside:
            current.tokens.append(token)
        elif token.kind in ("AMP", "GAP"):
            following = next((t for t, _ in marked[position:] if t.kind not in ("AMP", "GAP")), token)
            is_complete = current.tokens and current.tokens[-1].kind not in _JOINING
            is_wide = token.kind == "GAP" or _has_relation(current.tokens)
            if is_complete and is_wide and following.kind not in _JOINING:
                clauses.append(_Clause("gap", []))
        elif token.kind in ("TEXT", "ARROW", "STOP") or (token.kind == "SEP" and token.text in ",;:"):
            joiner = token.text.lower()
            if current.tokens:
                clauses.append(_Clause(joiner, []))
            elif token.kind in ("TEXT", "ARROW") or current.joiner == "gap":
                current.joiner = joiner
        else:
            current.tokens.append(token)
    return _with_lists_joined([clause for clause in clauses if clause.tokens])


def _with_lists_joined(clauses: list[_Clause]) -> list[_Clause]:
    """The commas of `a, b > 0` and of `i = 1, …, n` do not part two statements."""
    joined: list[_Clause] = []
    for clause in clauses:
        previous = joined[-1] if joined and clause.joiner == "," else None
        is_tail = previous and not _has_relation(clause.tokens)
        is_tail = (
            is_tail and previous and (clause.tokens[0].kind in ("DOTS", "NUMBER") or previous.tokens[-1].kind == "DOTS")
        )
        if previous and (is_tail or not _has_relation(previous.tokens)):
            previous.tokens += [Token(",", clause.tokens[0].start, clause.tokens[0].start, "SEP"), *clause.tokens]
        else:
            joined.append(clause)
    return joined


def _statement(formula: Formula, clause: _Clause) -> Statement:
    parts: list[list[Token]] = [[]]
    relations: list[Token] = []
    for token, is_outside in _top_level(clause.tokens):
        if token.kind == "REL" and is_outside:
            relations.append(token)
            parts.append([])
        else:
            parts[-1].append(token)
    beside = [relations[0], *relations] if relations else [clause.tokens[0]]
    return Statement(formula, tuple(map(_side, parts, beside)), tuple(relations), clause.joiner)


def _side(tokens: list[Token], beside: Token) -> Side:
    if not tokens:
        return Side(EMPTY, beside.start, beside.end, "a side is missing")
    start, end = min(token.start for token in tokens), max(token.end for token in tokens)
    try:
        return Side(parse(tokens), start, end)
    except Unreadable as error:
        return Side(EMPTY, start, end, str(error))
