"""Where the names of a claim lie: as the document states, as its formulas imply, and else as is usual."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import reduce
from itertools import permutations

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.instances import names_in
from derive.checking.unfolding import binding, outermost
from derive.distributions.distribution import Requirement
from derive.documents import atoms
from derive.documents.conventions import Conventions
from derive.documents.glossary import SLOT
from derive.documents.knowledge import Stated, nearest
from derive.documents.laws import range_of
from derive.documents.meaning import Reader
from derive.documents.statements import Statement
from derive.notation.plain import symbol

_NEED_A_SIGN = (sp.log, sp.gamma, sp.loggamma, sp.polygamma, sp.beta, sp.Abs, sp.sign, sp.lerchphi)
_ORDERS = (sp.Lt, sp.Le, sp.Gt, sp.Ge)
_DENSITIES = ("p(", "π(", "f_", "q(", "f(", "p_")


@dataclass
class Domains:
    """`stated` and `usual` are reported; `implied` is only what it takes for the formulas to have a value."""

    stated: list[sp.Basic] = field(default_factory=list)
    implied: list[sp.Basic] = field(default_factory=list)
    usual: list[sp.Basic] = field(default_factory=list)
    integers: set[sp.Basic] = field(default_factory=set)
    placed: set[sp.Basic] = field(default_factory=set)  # the names whose domain the document gives

    @property
    def facts(self) -> tuple[sp.Basic, ...]:
        return tuple(dict.fromkeys(fact for fact in (*self.stated, *self.implied, *self.usual) if fact is not sp.true))


def member_of(name: sp.Basic) -> sp.Expr:
    """The symbol itself, or the typical member of a family."""
    if isinstance(name, sp.IndexedBase):
        return name[tuple(symbol(f"index {k}") for k in range(max(name.name.count(SLOT), 1)))]
    return name


def find_domains(
    formulas: sp.Tuple,
    is_equation: bool,
    conventions: Conventions,
    reader: Reader,
    excluded: Iterable[sp.Basic],
    given: Iterable[sp.Basic],
) -> Domains:
    """`excluded` are the names that the reading defines, on which no fact is taken; `given` is from `--assume`."""
    domains, names, defined = Domains(), names_in(formulas), set(excluded)
    for fact in given:
        if not names.isdisjoint(names_in(fact)) and defined.isdisjoint(names_in(fact)):
            is_whole = isinstance(fact, sp.Eq) and fact.lhs == sp.floor(fact.rhs)
            domains.integers |= names_in(fact) if is_whole else set()
            domains.stated += [] if is_whole else [fact]
            domains.placed |= names_in(fact)
    for name in sorted(names, key=str):
        if not atoms.is_decimal(name) and name not in conventions.knowledge.moments:
            _add_stated(domains, name, names, conventions, reader, defined)
    _add_from_laws(domains, names, conventions, reader, defined)
    _add_implied(domains, formulas, conventions)
    is_algebra = is_equation and not formulas.has(sp.Integral, sp.Limit, sp.Piecewise, sp.Max, sp.Min, sp.oo)
    signed = set().union(*map(names_in, _needing_a_sign(formulas))) if is_algebra else names
    if not is_equation:  # the sign of a defined quantity is often the very thing that is claimed
        signed = frozenset(name for name in signed if not conventions.knowledge.definitions_of(name))
    for name in sorted(signed & names - domains.placed - atoms.HIDDEN, key=str):
        if isinstance(name, sp.Symbol | sp.IndexedBase) and not atoms.is_decimal(name) and name not in domains.integers:
            domains.usual.append(member_of(name) > 0)
    for call in sorted(formulas.atoms(AppliedUndef), key=str):
        if call.func in signed and not call.name.startswith("E["):
            domains.usual.append(call.func(*(symbol(f"argument {k}") for k in range(len(call.args)))) > 0)
    return domains


def _needing_a_sign(formulas: sp.Basic) -> Iterator[sp.Expr]:
    yield from (power.base for power in formulas.atoms(sp.Pow) if not power.exp.is_Integer)
    yield from formulas.atoms(*_NEED_A_SIGN)


def _add_stated(
    domains: Domains,
    name: sp.Basic,
    names: Set[sp.Basic],
    conventions: Conventions,
    reader: Reader,
    defined: set[sp.Basic],
) -> None:
    """The nearest bound from each side. A later one that contradicts it belongs to another case."""
    here = conventions.here
    found = [
        stated
        for stated in nearest(conventions.knowledge.facts.get(name, []), here)
        if stated.statement is not here
        and names_in(stated.fact).isdisjoint(defined)
        and all(other in names or atoms.is_decimal(other) for other in names_in(stated.fact))
        and (_is_near(stated, here) or stated.statement.start < here.start)
    ]
    for stated in found:
        if stated.is_integer and (stated.fact.lhs == name or getattr(stated.fact.lhs, "base", None) == name):
            domains.integers.add(name)
    kept: list[sp.Basic] = []
    for stated in found:
        rivals = [fact for fact in (*kept, *domains.stated) if _are_rivals(fact, stated.fact)]
        if not rivals:
            kept.append(stated.fact)
        elif rivals[0] in kept and _conflict(rivals[0], stated.fact) and reader.choose(f"case of {name}", "", ""):
            kept[kept.index(rivals[0])] = stated.fact
    if any(_gives_a_place(stated, name) for stated in found if _is_near(stated, here)):
        domains.placed.add(name)
    domains.stated += [fact for fact in kept if not fact.has(sp.oo, -sp.oo)]


def _is_near(stated: Stated, here: Statement) -> bool:
    return stated.statement.formula.is_given or stated.statement.formula.section == here.formula.section


def _gives_a_place(stated: Stated, name: sp.Basic) -> bool:
    """Whether it bounds the name from below, or lets it be negative."""
    fact = stated.fact
    if isinstance(fact, sp.Ne):
        return False
    if name in names_in(fact.gts):
        return fact.lts.is_number
    return (fact.gts.is_number and fact.gts.is_extended_nonpositive) or fact.has(sp.Abs)


def _are_rivals(first: sp.Basic, second: sp.Basic) -> bool:
    if not (isinstance(first, _ORDERS) and isinstance(second, _ORDERS)):
        return first == second
    is_same_side = (first.lts == second.lts and first.gts.is_number and second.gts.is_number) or (
        first.gts == second.gts and first.lts.is_number and second.lts.is_number
    )
    return is_same_side or (first.lts, first.gts) == (second.lts, second.gts) or _conflict(first, second)


def _conflict(first: sp.Basic, second: sp.Basic) -> bool:
    if not (isinstance(first, _ORDERS) and isinstance(second, _ORDERS)):
        return False
    return any(
        one.gts == other.lts
        and not one.gts.is_number
        and (one.lts == other.gts or (one.lts.is_number and other.gts.is_number and bool(one.lts >= other.gts)))
        for one, other in ((first, second), (second, first))
    )


def _add_from_laws(
    domains: Domains, names: frozenset[sp.Basic], conventions: Conventions, reader: Reader, defined: set[sp.Basic]
) -> None:
    for letter in conventions.knowledge.drawn_in[conventions.here.formula.section]:
        found = conventions.known_law(letter)
        if not found:
            continue
        law = conventions.law(found[0], reader)
        for requirement in law.requirements:
            if 0 < len(own := names_in(requirement.subject)) <= 2 and own <= names and not requirement.subject.is_Pow:
                _add_requirement(domains, requirement)
        values = {f"{spelling}{below}" for spelling in (letter, letter.lower()) for below in ("", f"_{SLOT}")}
        for name in sorted(names - domains.placed, key=str):
            if name.name in values and law.support.free_symbols.isdisjoint(defined):
                domains.stated += range_of(law).bounds(member_of(name))
                domains.placed.add(name)
                domains.integers |= {name} if law.discrete else set()


def _add_requirement(domains: Domains, requirement: Requirement) -> None:
    subject, domain = requirement.subject, requirement.domain
    conditions = (subject > 0, subject < 1) if domain.upper == 1 else requirement.conditions
    domains.stated += [c for c in conditions if c.is_Relational and not any(_conflict(c, s) for s in domains.stated)]
    if subject.is_Symbol:
        domains.placed.add(subject)
        domains.integers |= {subject} if domain.integers else set()


def _add_implied(domains: Domains, formulas: sp.Basic, conventions: Conventions) -> None:
    for count, least in _counts(formulas):
        domains.integers.update(name for name in names_in(count) if not atoms.is_decimal(name))
        members = {m: member_of(m.base) for m in (count - least).atoms(sp.Indexed) if m.has(sp.Dummy)}
        fact = sp.Ge(count.xreplace(members), least.xreplace(members))
        domains.implied += [fact] if fact.is_Relational and not fact.has(sp.Dummy) else []
    for total in sorted(formulas.atoms(sp.Integral, sp.Sum), key=sp.default_sort_key):
        domains.usual += [fact for limits in total.limits for fact in _normalisations(total, *limits)]
    known = conventions.knowledge.moments
    moments = sorted(names_in(formulas) & known.keys(), key=str)
    for mean, square in permutations(moments, 2):
        first, second = known[mean], known[square]
        if (second.term, second.given, second.arguments) == (first.term**2, first.given, ()):
            domains.implied.append(square > mean**2)
            domains.placed |= {mean, square}


def _counts(formulas: sp.Basic) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """What has to be a whole number, each with the least that it can be."""
    kinds = (sp.factorial, sp.binomial, sp.Sum, sp.Product, sp.Indexed, sp.Pow)
    for part in sorted(formulas.atoms(*kinds), key=sp.default_sort_key):
        if isinstance(part, sp.factorial | sp.binomial):
            yield part.args[-1], sp.S.Zero
        if isinstance(part, sp.binomial) and not part.args[0].is_Add:
            yield part.args
        if isinstance(part, sp.Indexed):
            yield from ((index, sp.S.One) for index in part.indices if index.is_Symbol and not index.is_Dummy)
        if part.is_Pow and part.base.is_number and part.base.is_negative:
            yield part.exp, sp.S.Zero
        for _, lower, upper in part.limits if isinstance(part, sp.Sum | sp.Product) else ():
            yield from [(lower, sp.S.Zero)] * (not lower.is_infinite)
            yield from [(upper, lower)] * (not upper.is_infinite and not lower.is_infinite)


def _normalisations(total: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Iterator[sp.Basic]:
    """A function written as densities are is taken to be one, over a range that is all of its domain."""
    is_whole = (upper == sp.oo and lower in (0, -sp.oo)) or str(upper).startswith("#")
    for call in sorted(total.atoms(AppliedUndef), key=str):
        if is_whole and call.args == (variable,) and call.name.startswith(_DENSITIES):
            yield sp.Eq(total.func(call, (variable, lower, upper)), 1, evaluate=False)


def with_ranges_settled(expr: sp.Expr, conventions: Conventions, reader: Reader) -> tuple[sp.Expr, bool]:
    """An unstated range becomes the support, or all that the integrand allows. Also says if one was guessed."""
    guessed = []

    def settled(total: sp.Expr) -> sp.Expr:
        body, (variable, lower, upper) = outermost(total)
        is_unstated = (lower, upper) == atoms.UNSTATED or str(upper) == f"#{variable.name}"
        if not is_unstated and (lower != -sp.oo or isinstance(total, sp.Sum)):
            return total
        found = conventions.known_law(variable.name) if is_unstated and not body.has(AppliedUndef) else None
        if found and found[1].discrete == isinstance(total, sp.Sum):
            support = range_of(conventions.law(found[0], reader))
            return total.func(body, (variable, support.lower, support.upper))
        guessed.append(is_unstated)
        if isinstance(total, sp.Sum):
            return total
        least, most = _where_real(body, variable)
        return binding(sp.Integral, body, (variable, least, most if is_unstated else upper))

    def from_inside(total: sp.Expr) -> sp.Expr:
        return reduce(lambda body, limits: settled(binding(total.func, body, limits)), total.limits, total.function)

    return expr.replace(lambda part: isinstance(part, sp.Integral | sp.Sum), from_inside), any(guessed)


def _where_real(body: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    positive = {power.base for power in body.atoms(sp.Pow) if not power.exp.is_Integer}
    positive |= {logarithm.args[0] for logarithm in body.atoms(sp.log)}
    is_scaled = any(base.has(variable) and not (base / variable).has(variable) for base in positive)
    return (
        sp.S.Zero if is_scaled or 1 - variable in positive else -sp.oo,
        sp.S.One if 1 - variable in positive else sp.oo,
    )
