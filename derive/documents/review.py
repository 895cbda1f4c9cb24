"""The verdict on each link of a document's chains: what kind of statement it is, and what may be held against it."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.claims import Outcome, Relation, Verdict
from derive.checking.instances import names_in
from derive.documents import atoms, cues
from derive.documents.desk import RELATIONS, Desk, assumed
from derive.documents.evidence import Failure
from derive.documents.knowledge import NOT_READ
from derive.documents.openings import review_opening
from derive.documents.readings import Question
from derive.documents.statements import EQUALITIES, Side, Statement
from derive.documents.successions import premises_of, review_succession
from derive.notation.latex.trees import Node

_TAKEN = {
    **dict.fromkeys((":=", "=:", "←"), "a definition"),
    **dict.fromkeys("∈∉⊂⊃", "a statement of domain"),
    "≐": "an equation to be solved",
    "~": "a statement of distribution",
    "⊥": "a statement of independence",
}
_OPPOSITES = {
    Relation.LESS: Relation.AT_LEAST,
    Relation.AT_MOST: Relation.GREATER,
    Relation.GREATER: Relation.AT_MOST,
    Relation.AT_LEAST: Relation.LESS,
    Relation.UNEQUAL: Relation.EQUAL,
}
_MOST_GUESSED_VARIABLES = 6


def review(desk: Desk, statement: Statement, link: int) -> Verdict:
    knowledge, sign = desk.knowledge, statement.relations[link].text
    left, right = statement.sides[link : link + 2]
    if statement.formula.is_skipped:
        return assumed("skipped at the author's request")
    if sign in _TAKEN or (sign == "→" and not statement.formula.is_display):
        return assumed(_TAKEN.get(sign, "a statement of a limit"))
    if sign not in RELATIONS:
        return Verdict(Outcome.UNREADABLE, f"the relation {sign} is not understood")
    if _states_a_domain(desk, statement, link):
        return assumed("a statement of domain")
    if sign == "=" and link == 0 and _is_collection(right.node):
        return assumed("a definition")
    if knowledge.problem(left):
        left = _last_read_before(desk, statement, link) or left
    if problem := knowledge.problem(right) or knowledge.problem(left):
        return Verdict(Outcome.UNREADABLE, problem)
    used = {name.name for name in names_in(sp.Tuple(knowledge.value(left), knowledge.value(right)))}
    if matrices := sorted(used & knowledge.glossary.matrices[statement.formula.section]):
        return Verdict(Outcome.UNREADABLE, f"the vector or matrix {matrices[0]} is not understood")
    question = Question(statement, link, left, RELATIONS[sign], right)
    if question.relation is Relation.PROPORTIONAL:
        return _review_proportionality(desk, question)
    if question.relation in _OPPOSITES:
        return _review_inequality(desk, question)
    return _review_step(desk, question) if link else review_opening(desk, question)


def _is_collection(node: Node) -> bool:
    return node.kind == "list" or (node.kind == "bracket" and node.children[0].kind in ("list", "relation"))


def _states_a_domain(desk: Desk, statement: Statement, link: int) -> bool:
    try:
        return any(desk.knowledge.domains_in(statement, link))
    except NOT_READ:
        return False


def _last_read_before(desk: Desk, statement: Statement, link: int) -> Side | None:
    """A side that was not read costs only its own step, since the one after it can be compared with the one before."""
    for earlier in range(link - 1, 0, -1):
        if statement.relations[earlier].text not in EQUALITIES:
            break
        if not desk.knowledge.problem(statement.sides[earlier]):
            return statement.sides[earlier]
    return None


def _review_step(desk: Desk, question: Question) -> Verdict:
    statement, knowledge, case = question.statement, desk.knowledge, desk.case(question)
    names = [knowledge.subject_of(side) for side in (question.left, question.right)]

    # In a = b = 0, names are being given a value.
    is_binding = all(knowledge.is_symbol(side) for side in statement.sides[: question.link + 1])
    is_excused = is_binding or cues.is_disowned(statement) or cues.absorbs_constants(question.right)

    def is_error(failure: Failure) -> bool:
        if is_excused or failure.may_be_outside:
            return False
        return (failure.is_clear and not cues.is_loose(statement)) or _is_odd_one_out(desk, question)

    if verdict := case.sound() or case.verdict(is_error, may_be_a_slip=not is_excused):
        is_in_proportion = any(sign.text == "∝" for sign in statement.relations[: question.link])
        if is_in_proportion and not verdict.sound:
            loosely = _review_proportionality(desk, replace(question, relation=Relation.PROPORTIONAL))
            return Verdict(Outcome.UNDECIDED, "it holds only up to a constant factor") if loosely.sound else verdict
        return verdict
    if any(name is not None and name not in knowledge.moments and not case.search.rules_for(name) for name in names):
        return assumed("a definition")
    following, head = desk.neighbour(statement, 1), knowledge.value(statement.sides[0])
    is_stationary = (
        str(question.right.node) == "0" and head is not None and (head.has(sp.Derivative) or "'" in str(head))
    )
    is_solved = cues.is_to_be_solved(statement) or is_stationary or (following and following.joiner in ("⇒", "⇔"))
    if case.failure and knowledge.is_number(question.right) and is_solved:
        return assumed("an equation to be solved")
    return case.undecided()


def _is_odd_one_out(desk: Desk, question: Question) -> bool:
    """Whether the neighbours of one of its sides agree with each other, and that side brings in no new name."""
    statement, knowledge = question.statement, desk.knowledge
    for first in (question.link, question.link - 1):
        sides, signs = statement.sides[first : first + 3], statement.relations[first : first + 2]
        if len(sides) < 3 or any(sign.text not in EQUALITIES for sign in signs) or any(map(knowledge.problem, sides)):
            continue
        before, middle, after = map(knowledge.value, sides)
        is_named = any(knowledge.subject_of(side) is not None for side in sides[:2])
        if is_named or not names_in(middle) <= names_in(sp.Tuple(before, after)):
            continue
        if desk.case(replace(question, link=first, left=sides[0], right=sides[2])).likely:
            return True
    return False


def _review_inequality(desk: Desk, question: Question) -> Verdict:
    statement, case = question.statement, desk.case(question)
    follows_a_line = question.link == 0 and bool(premises_of(desk, statement))
    if follows_a_line and (verdict := review_succession(desk, question)):
        return verdict
    is_condition = (question.link == 0 and cues.is_to_be_solved(statement)) or cues.is_disowned(statement)

    def is_error(failure: Failure) -> bool:
        """The domain may be narrower than was read, so it takes a stated one, or failure everywhere."""
        reading = failure.attempt.reading
        if is_condition or follows_a_line or failure.is_doubtful or sp.Tuple(*reading.written_out).has(AppliedUndef):
            return False
        if question.link > 0 and failure.is_placed:
            return True
        opposite = replace(reading, question=replace(question, relation=_OPPOSITES[question.relation]))
        is_comparable = not failure.unexplained or question.link > 0
        return is_comparable and case.search.attempt(opposite).verdict.sound

    if verdict := case.verdict(is_error) or (case.sound() if question.link else None):
        return verdict
    if is_condition or (question.link == 0 and not statement.formula.is_display):
        return assumed("a condition, or a result that is cited")
    return case.undecided()


def _review_proportionality(desk: Desk, question: Question) -> Verdict:
    statement = question.statement
    name = desk.knowledge.subject_of(question.left) if question.link == 0 else None
    if name is not None and not desk.case(question).search.rules_for(name):
        return assumed("a definition up to a constant")
    candidates, is_certain = _what_may_vary(desk, question)
    cases = [desk.case(replace(question, varying=varying)) for varying in candidates]
    for case, varying in zip(cases, candidates, strict=True):
        lead = f"as a function of {', '.join(map(str, varying))}"
        if verdict := case.sound(lead) if name is None else case.verdict(lambda failure: False, lead):
            return verdict
    is_refutable = is_certain and not cues.is_disowned(statement)

    def is_error(failure: Failure) -> bool:
        rule = failure.attempt.reading.rules.get(name)
        is_redefined = rule and not (rule.statement and rule.statement.formula.part == statement.formula.part)
        return is_refutable and not is_redefined and failure.is_clear

    if cases and (verdict := cases[0].verdict(is_error, may_be_a_slip=is_refutable and name is None)):
        return verdict
    return assumed("a definition up to a constant") if name is not None or not cases else cases[0].undecided()


def _what_may_vary(desk: Desk, question: Question) -> tuple[list[tuple[sp.Symbol, ...]], bool]:
    """The sets of variables that a proportionality may be about, and whether the head of its chain names them."""
    knowledge = desk.knowledge
    head, right = knowledge.value(question.statement.sides[0]), names_in(knowledge.value(question.right))
    symbols = [name for name in sorted(right, key=str) if isinstance(name, sp.Symbol) and not atoms.is_decimal(name)]
    call = knowledge.glossary.calls.get(head.name) if isinstance(head, AppliedUndef) else None
    if call and head is not None:
        cut = len(head.args) - call.given
        own, given = (tuple(a for a in part if a in symbols) for part in (head.args[:cut], head.args[cut:]))
        # A likelihood p(y | θ) is a function of θ, although y stands first.
        is_likelihood = not own or "likelihood" in question.statement.formula.before
        if candidates := list(filter(None, [own, given] if is_likelihood else [own])):
            return candidates, True
    return [(symbol,) for symbol in symbols[:_MOST_GUESSED_VARIABLES]], False
