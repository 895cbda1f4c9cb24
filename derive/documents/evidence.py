"""Whether a failed search shows an error, or only that the document knows something that was not read."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy.core.function import AppliedUndef, UndefinedFunction

from derive.checking.claims import DIVERGES, Claim, Relation
from derive.checking.instances import names_in
from derive.checking.judge import decide
from derive.checking.unfolding import BINDERS, substitute
from derive.documents import atoms
from derive.documents.knowledge import Rule
from derive.documents.readings import Reading
from derive.documents.search import Attempt, Search
from derive.notation.plain import symbol

_KINKS = (sp.Abs, sp.Piecewise, sp.Max, sp.Min, sp.sign, sp.floor, sp.ceiling, sp.Integral, sp.Limit, sp.acos, sp.asin)


@dataclass(frozen=True)
class Failure:
    """A reading that fails, with the names that stand on one side only."""

    attempt: Attempt
    lone: frozenset[sp.Basic]
    is_doubtful: bool  # a relation among its names may have been stated in words

    @cached_property
    def unexplained(self) -> frozenset[sp.Basic]:
        """The lone names, less those of a side whose value does not change with them, as σ²/σ² does not."""
        reading = self.attempt.reading
        if reading.question.premise or reading.question.relation not in (Relation.EQUAL, Relation.APPROXIMATE):
            return self.lone
        own = [(side, self.lone & _unknowns(side, reading)) for side in reading.written_out[:2]]
        return frozenset().union(*(names for side, names in own if names and _matter(names, side, reading)))

    @property
    def is_placed(self) -> bool:
        """Whether the document gives the domain of every name, so that the witness is surely inside it."""
        reading = self.attempt.reading
        names = names_in(sp.Tuple(*reading.written_out))
        return all(name in reading.domains.placed or atoms.is_decimal(name) for name in names)

    @property
    def may_be_outside(self) -> bool:
        """Whether it held elsewhere, and the witness may lie outside a domain that was left unsaid."""
        witness = self.attempt.verdict.witness
        sides = sp.Tuple(*self.attempt.reading.written_out)
        has_kinks = sides.has(*_KINKS) or any(not power.exp.is_Integer for power in sides.atoms(sp.Pow))
        is_equation = self.attempt.reading.question.relation is Relation.EQUAL
        return bool(witness and witness.holds_elsewhere and (has_kinks or not is_equation) and not self.is_placed)

    @property
    def is_clear(self) -> bool:
        return not (self.is_doubtful or self.may_be_outside or self.unexplained)


def best_failure(search: Search) -> Failure | None:
    """Of the main readings that rest only on what is in force, the plainest with the least left unexplained."""
    attempts = [attempt for attempt in search.main if attempt.verdict.witness and is_in_force(attempt.reading)]
    # The witness of a plain reading could break a definition that ties two of its names.
    attempts.sort(key=lambda attempt: _ignores_a_tie(attempt.reading, search))
    failures = (Failure(attempt, _lone(attempt.reading), _is_doubtful(attempt)) for attempt in attempts)
    return min(failures, key=lambda failure: (len(failure.lone), failure.is_doubtful), default=None)


def _ignores_a_tie(reading: Reading, search: Search) -> bool:
    names, fullest = names_in(sp.Tuple(*reading.written_out)), search.ladder[-1]
    meanings = (fullest.definitions[fullest.rules[name].key] for name in names & fullest.rules.keys())
    return any(not names.isdisjoint(fullest.reach(meaning)) for meaning in meanings)


def is_in_force(reading: Reading) -> bool:
    return all(_holds_here(name, rule, reading) for name, rule in reading.rules.items())


def _holds_here(name: sp.Basic, rule: Rule, reading: Reading) -> bool:
    """A definition reaches past its section only if it is the one general definition of a function."""
    if rule.statement is None or rule.statement.formula.is_given:
        return not rule.is_guess
    there, here = rule.statement.formula, reading.question.statement.formula
    if rule.is_special:
        return there.part == here.part and there.start <= here.start
    if there.section == here.section:
        return True
    general = (other for other in reading.setting.conventions.knowledge.rules.get(name, ()) if not other.is_weak)
    return there.start < here.start and all(other.statement is rule.statement or other.is_special for other in general)


def _unknowns(expr: sp.Basic, reading: Reading) -> set[sp.Basic]:
    return {counted for name in names_in(expr) for counted in _counted_as(name, reading)}


def _counted_as(name: sp.Basic, reading: Reading) -> list[sp.Basic]:
    """The moments of X all count as its distribution: they are as unrelated as numbers can be."""
    moment = reading.setting.conventions.knowledge.moments.get(name)
    if moment is None or not moment.is_polynomial:
        return [] if atoms.is_decimal(name) or name in atoms.HIDDEN else [name]
    letters = (atoms.letter_of(getattr(variable, "base", variable)) for variable in moment.variables)
    return [symbol(f"distribution of {letter}{''.join(f'|{part}' for part in moment.given)}") for letter in letters]


def _lone(reading: Reading) -> frozenset[sp.Basic]:
    sides, question = reading.written_out, reading.question
    left, right = (_unknowns(side, reading) for side in sides[:2])
    if question.premise:
        return frozenset((left | right) - _unknowns(sp.Tuple(*sides[2:4]), reading))
    lone = left ^ right
    if any(side.is_infinite for side in sides[:2]):
        return frozenset(name for name in lone if not isinstance(name, sp.Symbol))
    if question.relation is Relation.PROPORTIONAL:
        return frozenset(
            name for name in lone if isinstance(name, UndefinedFunction) or _is_unknown_number(name, reading)
        )
    if question.relation not in (Relation.EQUAL, Relation.APPROXIMATE):
        return frozenset(lone - reading.domains.placed)
    if any(rule.statement is None and "~" in rule.words for rule in reading.rules.values()):
        lone -= _parameters(reading)
    return frozenset(lone)


def _is_unknown_number(name: sp.Basic, reading: Reading) -> bool:
    return (
        name in reading.setting.conventions.knowledge.moments
        or name.name.startswith("P(")
        or (len(atoms.letter_of(name)) > 2)
    )


def _parameters(reading: Reading) -> set[sp.Basic]:
    """Those of the distributions in force, which are free by construction unless the document binds them."""
    conventions = reading.setting.conventions
    found = filter(None, map(conventions.known_law, conventions.knowledge.drawn_in[conventions.here.formula.section]))
    names = {name for _, law in found for name in law.free_symbols}
    left, right = (names_in(side) for side in reading.written_out[:2])
    return (
        {name for name in names if name not in conventions.knowledge.rules}
        if left & right and right - left <= names and left - right <= names
        else set()
    )


def _matter(names: frozenset[sp.Basic], side: sp.Expr, reading: Reading) -> bool:
    twins = {name: _twin(name) for name in names_in(side) if not names.isdisjoint(_counted_as(name, reading))}

    def moved(expr: sp.Basic) -> sp.Basic:
        calls = expr.replace(lambda part: part.func in twins, lambda call: twins[call.func](*call.args))
        return substitute(calls, twins)

    context = reading.context
    integers = context.integers | {twin for name, twin in twins.items() if name in context.integers}
    doubled = replace(context, facts=(*context.facts, *map(moved, context.facts)), integers=integers)
    return not decide(Claim(side, Relation.EQUAL, moved(side)), doubled).sound


def _twin(name: sp.Basic) -> sp.Basic:
    make = (
        atoms.function
        if isinstance(name, UndefinedFunction)
        else atoms.family
        if isinstance(name, sp.IndexedBase)
        else symbol
    )
    return make(f"{name.name}′")


def _is_doubtful(attempt: Attempt) -> bool:
    reading, witness = attempt.reading, attempt.verdict.witness
    if witness and DIVERGES in (witness.left, witness.right):
        return True
    sides = sp.Tuple(*reading.written_out[:2])
    names, moments = names_in(sides), reading.setting.conventions.knowledge.moments
    bound_functions = any(total.has(AppliedUndef) for total in sides.atoms(*BINDERS, sp.Derivative, sp.Limit))
    derived = [name for name in names if name not in moments and atoms.is_decorated(name)]
    opaque = [name for name in names if name in moments and not moments[name].is_polynomial]
    left, right = reading.unknown_calls
    return bool(
        any(reading.is_guessed) or bound_functions or left != right or (derived and sides.has(sp.Sum)) or opaque
    )
