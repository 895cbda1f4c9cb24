"""The first link of a chain of equalities: a definition, an identity, an equation, or a line of its solution."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.claims import Verdict
from derive.checking.instances import names_in
from derive.documents import atoms, cues
from derive.documents.desk import Case, Desk, assumed
from derive.documents.evidence import Failure
from derive.documents.knowledge import Knowledge, is_constant
from derive.documents.readings import Question
from derive.documents.statements import EQUALITIES, Statement
from derive.documents.successions import premises_of, review_succession

_COMPUTATIONS = (sp.Derivative, sp.Integral, sp.Sum, sp.Product, sp.Limit, sp.Subs, atoms.Expectation)
_FARTHEST_TO_AGREE = 60  # statements


def _values(knowledge: Knowledge, question: Question) -> tuple[sp.Expr, sp.Expr]:
    """A question is asked only about sides that could be read."""
    return knowledge.value(question.left), knowledge.value(question.right)


def review_opening(desk: Desk, question: Question) -> Verdict:
    statement, knowledge, case = question.statement, desk.knowledge, desk.case(question)
    left, right = _values(knowledge, question)
    name = knowledge.subject_of(question.left)
    if cues.is_disowned(statement):
        return case.verdict(lambda failure: False) or assumed("shown as an error")
    follows_a_line = bool(premises_of(desk, statement))
    if follows_a_line and (verdict := review_succession(desk, question)):
        return verdict
    is_inline = not statement.formula.is_display
    if is_inline and right.is_Number and knowledge.is_symbol(question.left):
        return case.verdict(lambda failure: False) or assumed("a given value")
    is_new = name is not None and not (case.search.rules_for(name) or left.has(atoms.Expectation))
    if is_new and name not in names_in(right) and knowledge.subject_of(question.right) is None:
        return _as_derived_later(desk, question) or assumed("a definition")
    is_at_a_point = any("*" in part.name for part in names_in(left)) and right.is_number
    is_named_equation = is_inline and len(statement.sides) == 2 and cues.is_to_be_solved(statement)
    if is_at_a_point or (is_named_equation and left.has(AppliedUndef) and right.has(AppliedUndef)):
        return assumed("an equation to be solved, or a condition")
    return _review_result(desk, question, case, is_new, follows_a_line)


def _review_result(desk: Desk, question: Question, case: Case, is_new: bool, follows_a_line: bool) -> Verdict:
    """An opening that may be a claim: it is judged by itself, and then against others with its left side."""
    statement, knowledge = question.statement, desk.knowledge
    left, right = _values(knowledge, question)
    name = knowledge.subject_of(question.left)

    def is_error(failure: Failure) -> bool:
        return not follows_a_line and _claims_an_identity(desk, question, failure) and failure.is_clear

    earlier = _with_same_left(desk, statement, is_later=False)
    is_repeat = earlier and earlier.sides[-1].node == question.right.node
    is_conditional = cues.is_in_a_case(statement) or cues.is_to_be_solved(statement) or cues.is_in_general(statement)
    is_derived = name is None or len(statement.sides) > 2 or not left.is_Symbol
    may_be_a_slip = statement.formula.is_display and is_derived and not (is_conditional or follows_a_line or is_repeat)
    may_be_a_slip &= earlier is None or earlier.formula.part == statement.formula.part
    verdict = case.verdict(is_error, may_be_a_slip=may_be_a_slip and not (is_new or right.is_number))
    if not verdict and earlier and not is_repeat:
        verdict = _against_earlier(desk, question, earlier)
    is_chain = statement.formula.is_display and len(statement.sides) > 2 and not is_new
    is_derivation = is_chain or (left.has(atoms.Expectation) and right.has(atoms.Expectation))
    if verdict := verdict or _as_derived_later(desk, question) or (case.sound() if is_derivation else None):
        return verdict
    if earlier and is_repeat:
        return assumed(f"repeats {desk.line_of(earlier)}")
    if name is not None or knowledge.subject_of(question.right) is not None:
        return assumed("a definition" if is_new or left.is_Symbol else "a definition, or a result that is cited")
    is_computation = left.has(*_COMPUTATIONS, AppliedUndef) or is_constant(left - right)
    if case.failure and (cues.is_to_be_solved(statement) or not is_computation or right == 0):
        return assumed("an equation to be solved, or a condition")
    return case.undecided()


def _claims_an_identity(desk: Desk, question: Question, failure: Failure) -> bool:
    statement, knowledge, reading = question.statement, desk.knowledge, failure.attempt.reading
    left, right = reading.as_written
    if is_constant(left) and is_constant(right):
        return not cues.is_hypothesis(statement) and {question.left.node.kind, question.right.node.kind} != {"number"}
    if (
        knowledge.is_symbol(question.left)
        and not atoms.is_decorated(getattr(left, "base", left))
        and len(str(left)) < 4
    ):
        return False
    is_numeric = is_constant(sp.Tuple(*reading.written_out))
    rule = reading.rules.get(left) or reading.rules.get(knowledge.subject_of(question.left))
    if rule and rule.statement:
        is_instance = rule.statement.sides[0].node != question.left.node and not rule.is_weak
        is_worked_out = is_instance and is_numeric and not cues.is_to_be_solved(statement)
        return is_worked_out or _must_agree(desk, rule.statement, statement)
    if rule and cues.is_in_general(statement):
        return False
    if cues.is_loose(statement) or (not is_numeric and (right == 0 or is_constant(left))):
        return False
    if len(statement.sides) > 2 and not knowledge.is_number(statement.sides[-1]):
        return True
    following = desk.neighbour(statement, 1)
    is_solved_next = following is not None and bool(premises_of(desk, following))
    is_computation = left.has(*_COMPUTATIONS)
    is_about_a_point = any("*" in name.name or atoms.HAT in name.name for name in names_in(left) | names_in(right))
    is_shown = statement.formula.is_display or is_computation or (is_numeric and not cues.is_in_a_case(statement))
    is_asked = cues.is_to_be_solved(statement) and not (is_computation and is_numeric)
    if not is_shown or is_asked or is_solved_next or (is_about_a_point and not is_computation):
        return False
    return bool(
        is_computation
        or is_numeric
        or reading.rules
        or cues.is_said_to_be_an_identity(statement)
        or _unpacks(left, right)
    )


def _unpacks(left: sp.Expr, right: sp.Expr) -> bool:
    """Whether one side opens up what the other holds in brackets, as identities do and conditions seldom do."""
    packed = [
        {
            part
            for part in side.atoms(sp.Pow, sp.Mul, sp.Function)
            if any(a.is_Add or (part.is_Function and not a.is_Atom) for a in part.args)
        }
        for side in (left, right)
    ]
    return packed[0] != packed[1] and len(names_in(left)) + any(part.is_Function for part in packed[0] | packed[1]) > 1


def _with_same_left(desk: Desk, statement: Statement, is_later: bool) -> Statement | None:
    """The one before it in its section, or the last one."""
    others = desk.with_left.get((statement.sides[0].node, statement.formula.section), [])
    position = bisect_left(others, statement.start, key=lambda other: other.start)
    found = others[-1:] if is_later else others[max(position - 1, 0) : position]
    return next(
        (other for other in found if other is not statement and not desk.knowledge.problem(other.sides[-1])), None
    )


def _against_earlier(desk: Desk, question: Question, earlier: Statement) -> Verdict | None:
    def is_error(failure: Failure) -> bool:
        return _must_agree(desk, earlier, question.statement) and failure.is_clear

    line = desk.line_of(earlier)
    case = desk.case(replace(question, left=earlier.sides[-1]))
    return case.verdict(is_error, f"agrees with {line}", f"disagrees with {line}")


def _as_derived_later(desk: Desk, question: Question) -> Verdict | None:
    """A result that is announced must be the one at which its derivation ends."""
    statement, last = question.statement, _with_same_left(desk, question.statement, is_later=True)
    if len(statement.sides) > 2 or _with_same_left(desk, statement, is_later=False) or not last:
        return None
    if not _are_unconditional(desk, statement, last):
        return None
    line = desk.line_of(last)

    def is_error(failure: Failure) -> bool:
        return not failure.attempt.reading.rules and len(last.sides) > 2 and failure.is_clear

    verdict = desk.case(replace(question, left=last.sides[-1])).verdict(
        is_error, "", f"disagrees with the result at {line}"
    )
    return assumed(f"agrees with the result at {line}") if verdict and verdict.sound else verdict


def _are_unconditional(desk: Desk, *statements: Statement) -> bool:
    left = desk.knowledge.value(statements[0].sides[0])
    if left is None or left.is_Number or (left.is_Symbol and len(left.name) < 3):
        return False
    return len({(s.formula.part, s.sides[0].node) for s in statements}) == 1 and all(
        s.formula.is_display and not (cues.is_in_a_case(s) or cues.is_to_be_solved(s) or cues.is_loose(s))
        for s in statements
    )


def _must_agree(desk: Desk, earlier: Statement, later: Statement) -> bool:
    """Two displays with one left side agree, unless a binding or a case comes with either or between them."""
    first, last = desk.positions[earlier], desk.positions[later]
    if last - first == 1 and later.joiner == "row" and desk.knowledge.subject_of(later.sides[0]) is None:
        return not desk.knowledge.is_number(later.sides[0])
    if not 0 < last - first < _FARTHEST_TO_AGREE or not _are_unconditional(desk, earlier, later):
        return False
    between = desk.knowledge.statements[first + 1 : last + 2]
    own = [other for other in between if other.start < later.start or other.formula is later.formula]
    return not any(_rebinds(desk, other) for other in own if other is not later and other.relations)


def _rebinds(desk: Desk, statement: Statement) -> bool:
    value = desk.knowledge.value(statement.sides[1])
    is_binding = desk.knowledge.is_symbol(statement.sides[0]) and value is not None and len(names_in(value)) <= 1
    return statement.relations[0].text not in EQUALITIES or is_binding
