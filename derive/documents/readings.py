"""One reading of a claim: a choice for each doubt in its notation, and a meaning for some of its names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.claims import Claim, Context, Relation
from derive.checking.instances import names_in
from derive.checking.unfolding import UNKNOWNS, Unfolding, head_of
from derive.core.errors import Unfinished
from derive.documents import atoms
from derive.documents.conventions import Conventions
from derive.documents.domains import Domains, find_domains, with_ranges_settled
from derive.documents.knowledge import NOT_READ, Rule
from derive.documents.meaning import Choices, Reader
from derive.documents.moments import Moments, outside_expectations, sample_sizes
from derive.documents.statements import Side, Statement

_MOST_PASSES = 4
_SAMPLE_SIZE = 4
_SMALLER_SIZE = 2
Premise = tuple[Side, type, Side]  # an earlier line, with the SymPy class of its relation


class _Circular(Unfinished):
    pass


@dataclass(frozen=True)
class Question:
    """Whether `left relation right` holds where `statement` stands, perhaps given an earlier line."""

    statement: Statement
    link: int
    left: Side
    relation: Relation
    right: Side
    premise: Premise | None = None
    varying: tuple[sp.Symbol, ...] = ()


@dataclass(frozen=True)
class Setting:
    """What the section's prose allows a reading to suppose."""

    conventions: Conventions
    may_be_independent: bool
    may_be_alike: bool
    given: tuple[sp.Basic, ...]  # facts from the command line


@dataclass(frozen=True, eq=False)
class Reading:
    question: Question
    setting: Setting
    chosen: Choices = field(default_factory=dict)
    rules: Mapping[sp.Basic, Rule] = field(default_factory=dict)  # by the name, or the one value, that each is for
    equations: tuple[sp.Basic, ...] = ()
    notes: list[str] = field(default_factory=list, init=False)
    is_guessed: list[bool] = field(default_factory=list, init=False)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.setting.conventions.knowledge.glossary, self.chosen)

    @cached_property
    def definitions(self) -> dict[sp.Basic, sp.Basic]:
        return {rule.key: rule.meaning(self.reader) for rule in self.rules.values()}

    @cached_property
    def as_written(self) -> tuple[sp.Expr, ...]:
        """The two sides, then those of the premise."""
        question, knowledge = self.question, self.setting.conventions.knowledge
        sides = (question.left, question.right, *(question.premise or ())[::2])
        return tuple(knowledge.read(side, self.reader) for side in sides)

    def reach(self, expr: sp.Basic) -> set[sp.Basic]:
        """The names in it, and those in their meanings."""
        found, waiting = set(), set(names_in(expr))
        while waiting:
            found.add(name := waiting.pop())
            if name in self.rules:
                waiting |= names_in(self.definitions[self.rules[name].key]) - found
        return found

    def with_rule(self, name: sp.Basic, rule: Rule) -> Reading | None:
        """None if the name would be defined through itself."""
        meaning = rule.meaning(self.reader)
        if name in self.reach(meaning):
            return None
        # A function may have several of its values given, as in a table of probabilities.
        extended = replace(self, rules={**self.rules, rule.key if rule.is_special else name: rule})
        extended.__dict__.update(reader=self.reader, definitions={**self.definitions, rule.key: meaning})
        return extended

    @cached_property
    def written_out(self) -> tuple[sp.Expr, ...]:
        """The sides, the premise's sides and the equations, with nothing left but unknowns."""
        parts = sp.Tuple(*self.as_written, *self.equations)
        for slope in sp.Tuple(parts, *(self.definitions[r.key] for r in self.rules.values() if r.statement)).atoms(
            sp.Derivative
        ):
            variable = slope.variables[0]
            if getattr(variable, "base", variable) not in self.reach(slope.expr) and names_in(slope.expr):
                raise Unfinished(
                    f"it is not known how {atoms.written(str(slope.expr))} depends on {slope.variables[0]}"
                )
        parts, definitions = self._with_parameters_shown(parts)
        unfold = Unfolding(definitions)
        parts = unfold(self._as_antiderivatives(parts))
        for _ in range(_MOST_PASSES):
            if not parts.has(atoms.Expectation):
                break
            parts = unfold(self._without_expectations(parts, definitions))
        if parts.has(atoms.Expectation):
            raise _Circular("an expectation is defined through itself")
        if any(atoms.HAT in name.name for name in names_in(parts)) and self.question.premise:
            parts = parts.xreplace(
                {
                    s: sp.Symbol(s.name.replace(atoms.HAT, ""), real=True)
                    for s in parts.atoms(sp.Symbol)
                    if atoms.HAT in s.name
                }
            )
        if parts.has(*atoms.UNSTATED, -sp.oo) or any(name.name.startswith("#") for name in names_in(parts)):
            parts, is_guessed = with_ranges_settled(parts, self.setting.conventions, self.reader)
            self.is_guessed.append(is_guessed)
        if parts.has(sp.nan, sp.zoo):
            raise Unfinished("a side has no value")
        return tuple(parts)

    @property
    def unknown_calls(self) -> list[set[sp.Expr]]:
        """For each side, its values of unknown functions and members of families, outside sums and integrals."""
        moments = self.setting.conventions.knowledge.moments
        return [
            {call for call in side.atoms(*UNKNOWNS) if not call.has(sp.Dummy) and head_of(call) not in moments}
            for side in self.written_out[:2]
        ]

    @property
    def is_circular(self) -> bool:
        """Whether a moment is defined through itself, which shows only once expectations are taken apart."""
        try:
            return not self.written_out
        except NOT_READ as error:
            return isinstance(error, _Circular)

    def _with_parameters_shown(self, parts: sp.Tuple) -> tuple[sp.Tuple, dict[sp.Basic, sp.Basic]]:
        """An unknown q_p(x) must be seen to depend on p wherever p is varied or given a value."""
        everything = sp.Tuple(parts, *self.definitions.values())
        varied = {
            v.name: v
            for part in everything.atoms(sp.Subs, sp.Derivative, sp.Lambda, sp.Limit, sp.Integral)
            for v in (part.args[1:2] if isinstance(part, sp.Limit) else part.variables)
            if v.is_Symbol and not v.is_Dummy
        }
        calls = self.reader.glossary.calls
        hiding = {
            call
            for call in everything.atoms(AppliedUndef)
            if call.func not in self.rules and call.name in calls and str(calls[call.name].below) in varied
        }

        def shown(expr: sp.Basic) -> sp.Basic:
            return (
                expr.replace(
                    hiding.__contains__, lambda call: call.func(varied[str(calls[call.name].below)], *call.args)
                )
                if hiding
                else expr
            )

        return shown(parts), {key: shown(meaning) for key, meaning in self.definitions.items()}

    def _as_antiderivatives(self, parts: sp.Tuple) -> sp.Tuple:
        """An integral with no ends, whose variable is also free in the claim, is compared by its slope."""
        open_ended = [total for total in parts[:2].atoms(sp.Integral) if total.limits[-1][1:] == atoms.UNSTATED]
        variables = {total.limits[-1][0] for total in open_ended} & names_in(parts[:2])
        if len(variables) != 1 or self.reader.choose("antiderivative", "integrals as antiderivatives", ""):
            return parts
        (variable,) = variables
        ends = dict(zip(atoms.UNSTATED, (sp.S.One, variable), strict=True))
        return sp.Tuple(*(sp.Derivative(side.xreplace(ends), variable) for side in parts[:2]), *parts[2:])

    def _without_expectations(self, parts: sp.Tuple, definitions: dict[sp.Basic, sp.Basic]) -> sp.Tuple:
        knowledge, reader = self.setting.conventions.knowledge, self.reader
        constants = outside_expectations(parts)
        if sizes := sorted(sample_sizes(parts), key=str):
            values = {size: sp.Integer(_SMALLER_SIZE if k else _SAMPLE_SIZE) for k, size in enumerate(sizes)}
            free = {i for member in parts.atoms(sp.Indexed) for i in member.indices if i.is_Symbol and not i.is_Dummy}
            values |= {index: sp.Integer(k + 1) for k, index in enumerate(sorted(free - set(sizes), key=str))}
            self.notes.append(", ".join(f"{name} = {value}" for name, value in values.items()))
            parts = _with_sums_written_out(parts.xreplace(values))
            definitions.update(values)
        is_independent = self.setting.may_be_independent and bool(
            reader.choose("independence", "", "the variables as independent")
        )
        is_alike = self.setting.may_be_alike and any(mean.has(sp.Indexed) for mean in parts.atoms(atoms.Expectation))
        return Moments(knowledge.glossary, knowledge.moments, constants, is_independent, is_alike)(parts)

    @cached_property
    def domains(self) -> Domains:
        is_equation = self.question.relation in (Relation.EQUAL, Relation.APPROXIMATE, Relation.PROPORTIONAL)
        formulas, setting = sp.Tuple(*self.written_out), self.setting
        return find_domains(formulas, is_equation, setting.conventions, self.reader, self.rules, setting.given)

    @cached_property
    def claim(self) -> Claim:
        left, right = self.written_out[:2]
        return Claim(left, self.question.relation, right, self.question.varying)

    @cached_property
    def context(self) -> Context:
        rest, domains = self.written_out[2:], self.domains
        if self.question.premise:
            rest = (self.question.premise[1](*rest[:2], evaluate=False), *rest[2:])
        names = names_in(sp.Tuple(*self.written_out, *domains.facts))
        decimals = {name: atoms.decimal_value(name) for name in names if atoms.is_decimal(name)}
        return Context((*rest, *domains.facts), frozenset(domains.integers), decimals)


def _with_sums_written_out(expr: sp.Basic) -> sp.Basic:
    def written(total: sp.Expr) -> sp.Expr:
        result = total.function
        for variable, lower, upper in total.limits:
            if not (upper - lower).is_Integer or upper - lower > 12:
                return total
            join = sp.Add if isinstance(total, sp.Sum) else sp.Mul
            result = join(*(result.xreplace({variable: lower + k}) for k in range(upper - lower + 1)))
        return result

    return expr.replace(lambda part: isinstance(part, sp.Sum | sp.Product), written)
