"""Trying the plausible readings of a claim, the plainest first, until one of them holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, islice

import sympy as sp
from sympy.core.function import UndefinedFunction

from derive.checking.claims import Claim, Outcome, Relation, Verdict
from derive.checking.comparing import needs_quadrature
from derive.checking.instances import names_in
from derive.checking.judge import decide
from derive.checking.proving import prove
from derive.documents import atoms, cues
from derive.documents.glossary import letters
from derive.documents.knowledge import NOT_READ, Rule, nearest
from derive.documents.readings import Question, Reading, Setting
from derive.documents.rounding import allowance
from derive.documents.statements import Statement

_RULES_PER_NAME = 4
_MOST_ROUNDS = 8
_MOST_RULES = 24
_MOST_OTHER_CHOICES = 10
_MOST_OTHER_RULES = 12
_MOST_EQUATIONS = 4
_MOST_SLOW_TESTS = 6  # of the less likely meanings, where a test needs quadrature; the rest are only tried for a proof


@dataclass(frozen=True, eq=False)
class Attempt:
    reading: Reading
    verdict: Verdict


@dataclass
class Search:
    question: Question
    setting: Setting
    main: list[Attempt] = field(default_factory=list)  # on the likeliest notation: from no meanings put in, to all
    ladder: list[Reading] = field(default_factory=list)
    _tried: dict[tuple, Verdict] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rules_for = cache(self._rules_for)

    def run(self) -> Attempt | None:
        """The first reading that holds, on the likeliest notation and with the likeliest meanings."""
        return self._climb(Reading(self.question, self.setting), self.ladder, self.main)

    def run_on_other_notation(self) -> Attempt | None:
        others = [{doubt: option} for doubt, options in self._doubts().items() for option in range(1, len(options))]
        plains = (Reading(self.question, self.setting, chosen) for chosen in others[:_MOST_OTHER_CHOICES])
        return next(filter(None, (self._climb(plain, [], []) for plain in plains)), None)

    def run_on_other_meanings(self) -> Attempt | None:
        """With less likely definitions, and with the document's equations as constraints."""
        base = Reading(self.question, self.setting, {"independence": 1} if "independence" in self._doubts() else {})
        other_rules = islice(self._with_other_rules(base, self.ladder[-1]), _MOST_OTHER_RULES)
        readings = chain(other_rules, self._with_equations(self.ladder))
        is_slow = any(needs_quadrature(attempt.reading.claim.left) for attempt in self.main if attempt.verdict.witness)
        attempts = (
            self.attempt(reading, self.is_worth_testing(reading) and not (is_slow and count >= _MOST_SLOW_TESTS))
            for count, reading in enumerate(readings)
        )
        return next((attempt for attempt in attempts if attempt.verdict.sound), None)

    def _doubts(self) -> dict[str, tuple[str, ...]]:
        return {doubt: options for reading in self.ladder for doubt, options in reading.reader.doubts.items()}

    def _climb(self, plain: Reading, ladder: list[Reading], tested: list[Attempt]) -> Attempt | None:
        """A proof is quick to seek and better to have, so every rung is tried for one before any is tested."""
        for reading in self._ladder(plain):
            ladder.append(reading)
            if (attempt := self.attempt(reading, may_test=False)).verdict.sound:
                return attempt
        for reading in ladder:
            if self.is_worth_testing(reading) or (
                tested is self.main and reading in (plain, ladder[-1]) and not self._is_hopeless(reading)
            ):
                tested.append(attempt := self.attempt(reading))
                if attempt.verdict.sound:
                    return attempt
        return None

    def is_worth_testing(self, reading: Reading) -> bool:
        """A name on one side only can cancel in ways that no proof was found for only inside a sum or an integral."""
        left, right, *premise = self._names(reading)
        try:
            parts = sp.Tuple(*reading.written_out)
        except NOT_READ:
            return False
        lone = (left ^ right) - atoms.HIDDEN
        if self._is_inequality and not premise:
            return reading is self.ladder[-1] or not any(
                map(self.setting.conventions.knowledge.definitions_of, left | right)
            )
        if premise or reading.equations or not lone or self.question.relation is not Relation.EQUAL:
            return True
        if self._is_hopeless(reading):
            return False
        moments = self.setting.conventions.knowledge.moments
        return (
            parts.has(sp.Integral, sp.Sum, sp.Limit) and lone.isdisjoint(moments) and not (lone & left and lone & right)
        )

    def _is_hopeless(self, reading: Reading) -> bool:
        """Whether a function that has a definition stands without it on one side only."""
        left, right, *_ = self._names(reading)
        return reading is not self.ladder[-1] and any(
            isinstance(name, UndefinedFunction) and self.rules_for(name) for name in left ^ right
        )

    def attempt(self, reading: Reading, may_test: bool = True) -> Attempt:
        try:
            claim, context = reading.claim, reading.context
        except NOT_READ as error:
            return Attempt(reading, Verdict(Outcome.UNDECIDED, str(error)))
        key = claim, context.facts
        if not may_test:
            return Attempt(reading, prove(claim, context) or Verdict(Outcome.UNDECIDED))
        if key not in self._tried:
            verdict = decide(claim, context)
            is_approximate = claim.relation is Relation.APPROXIMATE
            if not verdict.sound and (is_approximate or claim.relation is Relation.EQUAL):
                tolerance = allowance(claim.left, claim.right, is_approximate)
                if tolerance is not None:
                    rounded = decide(Claim(claim.left, Relation.APPROXIMATE, claim.right, (), tolerance), context)
                    verdict = verdict if verdict.witness and rounded.witness else rounded
            self._tried[key] = verdict
        return Attempt(reading, self._tried[key])

    def _rules_for(self, name: sp.Basic) -> list[Rule]:
        conventions = self.setting.conventions
        stated = [
            rule
            for rule in nearest(conventions.knowledge.rules.get(name, []), conventions.here)
            if self._may_use(name, rule)
        ]
        customary = [rule for rule in conventions.of(name) if self._may_use(name, rule)]
        strong = [rule for rule in stated if not (rule.is_weak or rule.is_special)]
        strong.sort(key=lambda rule: rule.key == name)
        special = [rule for rule in stated if rule.is_special]
        # f(p) = g(p) is a condition on p where f has a definition of its own.
        is_defined = isinstance(name, UndefinedFunction) and conventions.knowledge.definitions_of(name)
        weak = [rule for rule in stated if rule.is_weak and not rule.is_special and not is_defined]
        return strong[:_RULES_PER_NAME] + customary + weak[:_RULES_PER_NAME] + special[: 2 * _RULES_PER_NAME]

    def _may_use(self, name: sp.Basic, rule: Rule) -> bool:
        """No claim may rest on itself: not on its own line, a later line that it leads to, or a repetition."""
        question, knowledge = self.question, self.setting.conventions.knowledge
        if rule.statement is None or rule.statement.formula.is_given:
            return True
        if rule.statement is question.statement:
            return rule.link < question.link
        if (
            rule.is_special
            and isinstance(name, sp.Symbol)
            and "(" not in name.name
            and not self._is_bound(rule.statement)
        ):
            return False
        is_later = rule.statement.start > question.statement.start
        is_elsewhere = rule.statement.formula.section != question.statement.formula.section
        if is_later and (name in knowledge.moments or (is_elsewhere and not isinstance(name, UndefinedFunction))):
            return False
        if question.link:
            return True
        own, others = {question.left.node, question.right.node}, {side.node for side in rule.statement.sides}
        is_repetition = rule.body is not None and rule.body.node in own and own <= others
        is_same_subject = rule.statement.sides[0].node == question.left.node or name == knowledge.subject_of(
            question.left
        )
        return not (is_repetition or (is_later and is_same_subject))

    def _is_bound(self, binding: Statement) -> bool:
        """Whether a value such as a = 1 reaches the claim."""
        question = self.question
        # The sides of an inequality often hold different names, which is no sign that they have been given values.
        if self._is_inequality and not self.setting.conventions.knowledge.is_number(question.right):
            return False
        there, here = binding.formula, question.statement.formula
        return there.sentence == here.sentence or (there.start < here.start and not cues.is_in_passing(binding))

    @property
    def _is_inequality(self) -> bool:
        return self.question.relation in (Relation.LESS, Relation.AT_MOST, Relation.GREATER, Relation.AT_LEAST)

    def _ladder(self, reading: Reading, first: Callable[[sp.Basic], Rule | None] | None = None) -> Iterator[Reading]:
        """The claim as it stands; then with meanings for the names that only one side has; then for all."""
        yield reading
        for is_thorough in (False, True):
            start = reading
            for _ in range(_MOST_ROUNDS):
                following = self._extended(reading, is_thorough, first)
                if following is reading:
                    break
                reading = following
                if not is_thorough:
                    yield reading
            if is_thorough and reading is not start:
                yield reading

    def _extended(
        self, reading: Reading, is_thorough: bool, first: Callable[[sp.Basic], Rule | None] | None
    ) -> Reading:
        left, right, *premise = self._names(reading)
        lone = (left | right) - set().union(*premise) if premise else left ^ right
        wanted = (left | right | set().union(*premise) if is_thorough else lone) - reading.rules.keys()
        candidates = {name: self._fitting(name, reading, name in lone, first) for name in sorted(wanted, key=str)}
        tiers = {name: _tier(rules[0]) for name, rules in candidates.items() if rules}
        for name in [name for name, tier in tiers.items() if tier == min(tiers.values())]:
            rules = candidates[name]
            if len(reading.rules) < _MOST_RULES:
                reading = next(filter(None, (self._with_rule(reading, name, rule) for rule in rules)), reading)
        return reading

    def _fitting(
        self, name: sp.Basic, reading: Reading, is_lone: bool, first: Callable[[sp.Basic], Rule | None] | None
    ) -> list[Rule]:
        if first and (rule := first(name)):
            return [rule]
        rules = [
            rule
            for rule in self.rules_for(name)
            if is_lone or not (rule.is_special or (rule.is_weak and isinstance(name, UndefinedFunction)))
        ]
        rules = [rule for rule in rules if rule.key not in reading.rules and (is_lone or not self._is_a_model(rule))]
        return [rule for rule in rules if rule.key == name or self._occurs(rule.key, reading)]

    def _is_a_model(self, rule: Rule) -> bool:
        """y_i = μ + ε_i says how data arise. In a formula about the data, y_i stays a number of its own."""
        random = self.setting.conventions.knowledge.glossary.random
        return rule.body is not None and not random.isdisjoint(letters(rule.body.node) & {"ε", "e", "u"})

    def _occurs(self, call: sp.Expr, reading: Reading) -> bool:
        try:
            return any(
                part.has(call) for part in (*reading.as_written, *reading.definitions.values(), *reading.written_out)
            )
        except NOT_READ:
            return False

    def _with_rule(self, reading: Reading, name: sp.Basic, rule: Rule) -> Reading | None:
        try:
            extended = reading.with_rule(name, rule)
            is_about_moments = extended and any(m.has(atoms.Expectation) for m in extended.definitions.values())
        except NOT_READ:
            return None
        return None if extended and is_about_moments and extended.is_circular else extended

    def _names(self, reading: Reading) -> list[set[sp.Basic]]:
        """For each side, the names that have no meaning yet."""
        try:
            written = reading.as_written
        except NOT_READ:
            return [set(), set()]
        try:
            names = [names_in(side) for side in reading.written_out[: len(written)]]
        except NOT_READ:
            return [reading.reach(side) - reading.rules.keys() for side in written]
        hidden = [set().union(*(_covered(reading, side))) for side in written]
        return [
            {name for name in own | more if not atoms.is_decimal(name)} - reading.rules.keys()
            for own, more in zip(names, hidden, strict=True)
        ]

    def _with_other_rules(self, plain: Reading, fullest: Reading) -> Iterator[Reading]:
        """One rule alone, and then one rule in place of the likeliest for its name."""
        left, right, *_ = self._names(plain)
        ranked = [
            (name not in left ^ right, rank, str(name), name, rule)
            for name in (left | right | fullest.rules.keys())
            for rank, rule in enumerate(
                self._fitting(
                    name,
                    plain if name in left | right else fullest,
                    name in left ^ right or name in fullest.rules,
                    None,
                )
            )
        ]
        for *_, name, rule in sorted(ranked, key=lambda entry: entry[:3]):
            if name in left | right and (alone := self._with_rule(plain, name, rule)):
                yield alone
            if fullest.rules.get(name) is not rule:
                *_, last = self._ladder(plain, {name: rule}.get)
                yield last

    def _with_equations(self, ladder: list[Reading]) -> Iterator[Reading]:
        """Equations among the claim's names, taken as constraints."""
        conventions = self.setting.conventions
        for reading in dict.fromkeys((ladder[0], ladder[-1])):
            left, right, *_ = self._names(reading)
            used = {rule.statement for rule in reading.rules.values()} | {self.question.statement}
            sides = {self.question.left.node, self.question.right.node}
            found = [
                stated
                for name in sorted(left ^ right or left, key=str)
                for stated in nearest(conventions.knowledge.equations.get(name, []), conventions.here)
                if stated.statement not in used
                and stated.statement.formula.section == conventions.here.formula.section
                and not sides <= {side.node for side in stated.statement.sides}
                and (stated.statement.start < conventions.here.start or self.question.link > 0)
                and (len(names_in(stated.fact)) > 1 or stated.fact.has(sp.Sum))
            ]
            found = nearest(sorted(dict.fromkeys(found), key=lambda stated: stated.statement.start), conventions.here)
            found.sort(key=lambda stated: len(names_in(stated.fact) - left - right))
            equations = list(dict.fromkeys(stated.fact for stated in found))[:_MOST_EQUATIONS]
            for group in [*([equation] for equation in equations), *([equations[:2]] if len(equations) > 1 else [])]:
                yield replace(reading, equations=tuple(group))


def _covered(reading: Reading, side: sp.Expr) -> Iterator[set[sp.Basic]]:
    """The names that writing out hides: those under a derivative, and the defined ones under an expectation."""
    meanings = (reading.definitions[reading.rules[name].key] for name in reading.reach(side) & reading.rules.keys())
    whole, knowledge = sp.Tuple(side, *meanings), reading.setting.conventions.knowledge
    yield from (reading.reach(slope.expr) for slope in side.atoms(sp.Derivative))
    for mean in whole.atoms(atoms.Expectation):
        yield {name for name in reading.reach(mean.args[0]) if name in knowledge.rules or atoms.BAR in name.name}


def _tier(rule: Rule) -> int:
    """Definitions are put in first, then mere equalities, and the values of an example last."""
    return 0 if rule.statement is None else 2 if rule.is_special else int(rule.is_weak)
