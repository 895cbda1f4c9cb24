"""Successive equations or inequalities, each of which should follow from the one before."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.checking.claims import Verdict
from derive.checking.instances import names_in
from derive.documents import atoms
from derive.documents.desk import RELATIONS, Desk
from derive.documents.evidence import Failure
from derive.documents.meaning import COMPARISONS
from derive.documents.readings import Premise, Question
from derive.documents.statements import EQUALITIES, Side, Statement


def _as_premise(statement: Statement, left: Side) -> Premise | None:
    sign = statement.relations[-1].text
    comparison = sp.Eq if sign in EQUALITIES else COMPARISONS.get(sign)
    return (left, comparison, statement.sides[-1]) if comparison else None


def premises_of(desk: Desk, statement: Statement, back: int = 1) -> list[Premise]:
    """An earlier line of the same formula, if it is about the same names; by its last link, and by its two ends."""
    previous, knowledge = desk.neighbour(statement, -back), desk.knowledge
    if not (previous and previous.relations and statement.relations and previous.formula is statement.formula):
        return []
    values = [knowledge.value(side) for side in (*statement.sides[:2], *previous.sides)]
    if statement.joiner not in ("row", "⇒", "⇔") or any(value is None for value in values):
        return []
    own, before = _plain_names(values[:2]), _plain_names(values[2:])
    are_definitions = all(knowledge.subject_of(line.sides[0]) is not None for line in (statement, previous))
    if 2 * len(own & before) <= len(own) or (are_definitions and not own <= before):
        return []
    lefts = dict.fromkeys((previous.sides[-2], previous.sides[0]))
    return [premise for left in lefts if (premise := _as_premise(previous, left))]


def _plain_names(values: list[sp.Expr]) -> set[str]:
    names = names_in(sp.Tuple(*values)) - atoms.HIDDEN
    return {name.name.replace(atoms.HAT, "") for name in names if not atoms.is_decimal(name)}


def review_succession(desk: Desk, question: Question) -> Verdict | None:
    statement = question.statement
    cases = [desk.case(replace(question, premise=premise)) for premise in premises_of(desk, statement)]
    for case in cases:
        if verdict := case.verdict(lambda failure: False, "follows from the line before"):
            return verdict
    previous, converse = desk.neighbour(statement, -1), _as_premise(statement, statement.sides[-2])
    if previous and converse and len(statement.sides) == 2 and previous.relations[-1].text in RELATIONS:
        relation = RELATIONS[previous.relations[-1].text]
        backwards = desk.case(Question(statement, 0, previous.sides[-2], relation, previous.sides[-1], converse))
        is_solved_form = desk.knowledge.is_symbol(question.left)
        if is_solved_form and (verdict := backwards.verdict(lambda failure: False, "solves the line before")):
            return verdict

    if not cases[0].failure or not _is_derivation(desk, statement):
        return None

    def is_error(failure: Failure) -> bool:
        return not (failure.unexplained or failure.is_doubtful)

    leads = "follows from the line before", "does not follow from the line before"
    verdict = cases[0].verdict(is_error, *leads, may_be_a_slip=True)
    return (desk.case(question).sound() or verdict) if verdict and not verdict.sound else verdict


def _is_derivation(desk: Desk, statement: Statement) -> bool:
    """Two lines may be a system of equations, so it takes an arrow, or a line near by that does follow."""
    previous, following = desk.neighbour(statement, -1), desk.neighbour(statement, 1)
    return statement.joiner != "row" or any(
        desk.case(Question(line, 0, line.sides[0], RELATIONS[line.relations[0].text], line.sides[1], premise)).likely
        for line, back in ((previous, 1), (following, 1), (following, 2))
        if line and line.relations and line.relations[0].text in RELATIONS
        for premise in premises_of(desk, line, back)
    )
