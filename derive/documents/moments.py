"""Expectations taken apart by linearity, into unknown moments such as E[X²].

Distinct moments are unrelated numbers, so an identity among them holds for every distribution that has them.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import sympy as sp

from derive.checking.instances import names_in
from derive.documents import atoms
from derive.documents.atoms import Expectation
from derive.documents.glossary import SLOT, Glossary
from derive.documents.probability import is_random
from derive.notation.plain import symbol


@dataclass(frozen=True)
class Moment:
    """The mean of `term`. Its name takes `arguments`, the indices and constants that the term depends on."""

    term: sp.Expr
    variables: tuple[sp.Expr, ...]  # the random ones in the term
    given: tuple[sp.Expr, ...]
    arguments: tuple[sp.Symbol, ...]

    @property
    def is_polynomial(self) -> bool:
        return all(
            f.as_base_exp()[0] in self.variables and f.as_base_exp()[1].is_Integer for f in sp.Mul.make_args(self.term)
        )

    @property
    def degree(self) -> int:
        return sum(f.as_base_exp()[1] for f in sp.Mul.make_args(self.term)) if self.is_polynomial else 100


@dataclass
class Moments:
    """Call it on an unfolded expression."""

    glossary: Glossary
    known: dict[sp.Basic, Moment]  # by name; shared by all the readings of a document
    constants: Collection[sp.Basic] = ()  # names that the claim also uses outside every expectation
    are_independent: bool = False
    are_alike: bool = False  # the members of a family have one distribution

    def __call__(self, expr: sp.Expr) -> sp.Expr:
        return expr.replace(lambda part: isinstance(part, Expectation), lambda part: self._mean(*part.args))

    def _mean(self, body: sp.Expr, *given: sp.Expr) -> sp.Expr:
        variables = self._variables(body, given)
        expanded = sp.expand(body, power_base=False, force=True) if variables else body
        total = sp.S.Zero
        for term in sp.Add.make_args(expanded):
            moving, fixed = sp.sift(sp.Mul.make_args(term), lambda f: bool(_held(f, variables)), binary=True)
            total += sp.Mul(*fixed) * self._of_product(moving, variables, given)
        return total

    def _variables(self, body: sp.Expr, given: tuple[sp.Expr, ...]) -> set[sp.Expr]:
        names = {name for name in names_in(body) if isinstance(name, sp.Symbol | sp.IndexedBase)}
        inner = {name for name in names if name in self.known}
        names = {name for name in names - inner if not atoms.is_decimal(name)} - atoms.HIDDEN
        random = {name for name in names if is_random(name, self.glossary)}
        estimators = {name for name in names if atoms.HAT in name.name and name not in self.constants}
        random = (random - set(self.constants)) | estimators if estimators else random
        random = random or {name for name in names if atoms.letter_of(name).upper() in self.glossary.random}
        if not random and not any(self._is_conditional(name) for name in inner):
            indices = {index for member in body.atoms(sp.Indexed) for index in member.indices}
            random = {name for name in names - indices if name not in self.constants}
        random |= {name for name in inner if self._is_conditional(name) and self.known[name].given != given}
        members = {part for part in body.atoms(sp.Symbol, sp.Indexed) if getattr(part, "base", part) in random}
        return members - set(given)

    def _is_conditional(self, name: sp.Basic) -> bool:
        return any(is_random(part, self.glossary) for part in self.known[name].given)

    def _of_product(self, factors: list[sp.Expr], variables: set[sp.Expr], given: tuple[sp.Expr, ...]) -> sp.Expr:
        inner = [factor for factor in factors if factor in self.known]
        if len(inner) == 1:
            # The tower rule: what the inner mean is given can be taken inside it.
            moment, outer = self.known[inner[0]], sp.Mul(*factors) / inner[0]
            if _held(outer, variables) <= set(moment.given) and set(given) <= set(moment.given):
                return self._mean(outer * moment.term, *given)
        groups: list[sp.Expr] = []
        for factor in factors:
            tied = [g for g in groups if not self.are_independent or _held(g, variables) & _held(factor, variables)]
            groups = [group for group in groups if group not in tied] + [sp.Mul(factor, *tied)]
        return sp.Mul(*(self._named(group, _held(group, variables), given) for group in groups))

    def _named(self, term: sp.Expr, variables: set[sp.Expr], given: tuple[sp.Expr, ...]) -> sp.Expr:
        members = [variable for variable in variables if isinstance(variable, sp.Indexed)]
        if self.are_alike and len(variables) == len(members) == 1:
            typical = members[0].base[(sp.S.One,) * len(members[0].indices)]
            term, variables = term.xreplace({members[0]: typical}), {typical}
        indices = [
            i for member in sorted(variables, key=str) for i in getattr(member, "indices", ()) if not i.is_number
        ]
        others = sorted((name for name in names_in(term) if isinstance(name, sp.Symbol)), key=str)
        values = list(dict.fromkeys([*indices, *(name for name in others if name not in variables)]))
        is_family = len(values) == len(set(indices))
        slots = tuple(sp.Symbol(SLOT * (k + 1), real=True) for k in range(len(values)))
        general = dict(zip(values, slots, strict=True))
        term = term.xreplace(general)
        spelling = f"E[{atoms.written(str(term))}{''.join(f'|{part}' for part in given)}]"
        name = (
            atoms.family(spelling) if is_family and values else atoms.function(spelling) if values else symbol(spelling)
        )
        self.known[name] = Moment(term, tuple(v.xreplace(general) for v in sorted(variables, key=str)), given, slots)
        return name if not values else name[tuple(values)] if is_family else name(*values)


def _held(expr: sp.Expr, variables: set[sp.Expr]) -> set[sp.Expr]:
    return {variable for variable in variables if expr.has(variable)}


def outside_expectations(expr: sp.Expr) -> frozenset[sp.Basic]:
    return names_in(expr.replace(lambda part: isinstance(part, Expectation), lambda part: sp.Dummy(real=True)))


def sample_sizes(expr: sp.Expr) -> set[sp.Symbol]:
    """The sizes of the sums inside expectations, which have to be written out to tell X_i² from X_i X_j."""
    totals = {
        total for mean in expr.atoms(Expectation) for total in mean.atoms(sp.Sum, sp.Product) if total.has(sp.Indexed)
    }
    ends = (end for total in totals for _, *both in total.limits for end in both)
    return {name for end in ends for name in names_in(end) if isinstance(name, sp.Symbol) and not name.is_Dummy}
