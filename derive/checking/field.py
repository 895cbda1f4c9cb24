"""A field of fractions whose generators stand for symbols, logarithms, exponentials, roots and integrals.

Every rewriting here is an identity wherever its operands are real and finite. So a fraction that comes out as zero
is zero; one that does not may still be, through a relation that the field does not know.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import flint

from derive.checking.fractions import (
    GENERATORS,
    ONE,
    RING,
    ZERO,
    Fraction,
    Polynomial,
    Rational,
    factors,
    generators,
    terms,
)
from derive.checking.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Inequalities, Signs
from derive.core.errors import Unfinished

_TRIAL_PRIMES = 1000


class Refined(Exception):
    """A common denominator or unit has changed, so fractions made before it must be made again."""


@dataclass(frozen=True)
class Atom:
    """What a generator stands for."""

    symbols: frozenset[Hashable]  # those that it depends on
    logarithm: Fraction | None = None  # set for an exponential or a root
    logarithm_of: Fraction | None = None  # set for log|f|


@dataclass
class Field:
    inequalities: Inequalities = field(default_factory=Inequalities)
    relations: list[Polynomial] = field(default_factory=list)  # each is zero
    atoms: dict[int, Atom] = field(default_factory=dict)
    _indices: dict[Hashable, int] = field(default_factory=dict)
    _denominators: dict[Hashable, Polynomial] = field(default_factory=dict)
    _units: dict[Hashable, Rational] = field(default_factory=dict)

    def knows(self, key: Hashable) -> bool:
        return key in self._indices

    def generator(self, key: Hashable, atom: Atom, signs: Signs | None = None) -> Fraction:
        """Later generators lead in the monomial order, so each one can be eliminated in favour of its operands."""
        if key in self._indices:
            return Fraction.of(RING.gen(self._indices[key]))
        if len(self._indices) == GENERATORS:
            raise Unfinished("too many distinct terms")
        index = self._indices[key] = GENERATORS - 1 - len(self._indices)
        self.atoms[index] = atom
        fraction = Fraction.of(RING.gen(index))
        if signs:
            self.inequalities.suppose(fraction, signs)
        return fraction

    def opaque(self, name: Hashable, *operands: Fraction, signs: Signs | None = None) -> Fraction:
        return self.generator((name, *(operand.key for operand in operands)), Atom(self.symbols(*operands)), signs)

    def symbols(self, *fractions: Fraction) -> frozenset[Hashable]:
        return frozenset().union(*(self.atoms[index].symbols for part in fractions for index in part.generators))

    def signs(self, fraction: Fraction) -> Signs:
        signs = self.inequalities.of(fraction)
        if len(signs) > 1 and (reduced := self._reduced(fraction.top)) != fraction.top:
            signs &= self.inequalities.of(Fraction.of(reduced, fraction.bottom))
        return signs

    def is_zero(self, fraction: Fraction) -> bool:
        return self._reduced(fraction.top).is_zero() and not self._reduced(fraction.bottom).is_zero()

    def _reduced(self, polynomial: Polynomial) -> Polynomial:
        for relation in sorted(self.relations, key=lambda relation: generators(relation)[0]):
            polynomial %= relation
        return polynomial

    def equate(self, left: Fraction, right: Fraction) -> None:
        relation = (left - right).top
        if relation.is_constant():
            self.inequalities.contradictory |= not relation.is_zero()
        elif relation not in self.relations:
            self.relations.append(relation)

    def absolute(self, fraction: Fraction) -> Fraction:
        constant, parts = factors(fraction)
        result = Fraction.number(abs(constant))
        for factor, power in parts:
            size = Fraction.of(factor)
            signs = self.signs(size) if power % 2 else NONNEGATIVE
            if signs <= NONPOSITIVE:
                size = -size
            elif not signs <= NONNEGATIVE:
                signed, size = size, self.opaque("abs", size)
                self.equate(size**2, signed**2)
                for margin in (size, size - signed, size + signed):
                    self.inequalities.suppose(margin, NONNEGATIVE)
            result *= size**power
        return result

    def log(self, fraction: Fraction) -> Fraction:
        """The logarithm of the absolute value, which is additive whatever the signs of the factors."""
        reduced = Fraction.of(self._reduced(fraction.top), self._reduced(fraction.bottom))
        if reduced.top.is_zero():  # FLINT would end the process
            raise Unfinished("the logarithm of zero")
        constant, parts = factors(min(fraction, reduced, key=lambda f: len(f.top) + len(f.bottom)))
        for whole, sign in ((abs(constant.p), 1), (constant.q, -1)):
            parts += [(RING.constant(p), sign * int(k)) for p, k in whole.factor(trial_limit=_TRIAL_PRIMES)]
        return sum((self._log_of_factor(factor) * Fraction.number(power) for factor, power in parts), ZERO)

    def _log_of_factor(self, factor: Polynomial) -> Fraction:
        if (atom := self._atom(factor)) and atom.logarithm:
            return atom.logarithm
        operand = Fraction.of(factor)
        key = "log", operand.key
        signs = None
        if not self.knows(key):
            signs = self.signs(operand * operand - ONE)
        return self.generator(key, Atom(self.symbols(operand), logarithm_of=operand), signs)

    def _atom(self, polynomial: Polynomial) -> Atom | None:
        """The atom, if the polynomial is one generator."""
        is_generator = len(polynomial) == 1 and polynomial.total_degree() == 1
        return self.atoms[generators(polynomial)[0]] if is_generator else None

    def exp(self, fraction: Fraction) -> Fraction:
        common = self._common_denominator("exp", fraction.bottom / fraction.bottom.term_content())
        spread = fraction * Fraction.of(common)
        quotient, remainder = divmod(spread.top, common)
        result = ONE
        for top, bottom in ((quotient, spread.bottom), (remainder, spread.bottom * common)):
            for coefficient, monomial in terms(top):
                result *= self._exp_of_term(coefficient, Fraction.of(monomial, bottom))
        return result

    def _exp_of_term(self, coefficient: Rational, term: Fraction) -> Fraction:
        atom = self._atom(term.top) if term.bottom.is_one() else None
        base = self.absolute(atom.logarithm_of) if atom and atom.logarithm_of else None
        whole = ONE
        if base:
            whole, coefficient = base ** int(coefficient.floor()), coefficient - coefficient.floor()
            if coefficient == 0:
                return whole
        unit = self._common_unit(term.key, flint.fmpq(1, coefficient.q) if base else abs(coefficient))
        exponent = term * Fraction.number(unit)
        key = "exp", exponent.key
        is_new = not self.knows(key)
        signs = (NONNEGATIVE if self._may_be_infinite(term) else POSITIVE) if is_new else None
        power = self.generator(key, Atom(self.symbols(term), logarithm=exponent), signs)
        if is_new and base:
            self.equate(power ** int(unit.q), base)
        return whole * power ** int((coefficient / unit).p)

    def _may_be_infinite(self, term: Fraction) -> bool:
        operands = (self.atoms[index].logarithm_of for index in term.generators)
        return any(operand and not self.signs(operand) <= NONZERO for operand in operands)

    def _common_unit(self, key: Hashable, size: Rational) -> Rational:
        old: Rational = self._units.setdefault(key, size)
        self._units[key] = flint.fmpq((old.p * size.q).gcd(size.p * old.q), old.q * size.q)
        if self._units[key] != old:
            raise Refined
        return old

    def _common_denominator(self, key: Hashable, denominator: Polynomial) -> Polynomial:
        old = self._denominators.setdefault(key, denominator)
        missing = denominator / denominator.gcd(old)
        if not missing.is_constant():
            self._denominators[key] = old * missing
            raise Refined
        return old

    def separate(self, fraction: Fraction, variable: Hashable, key: Hashable) -> Iterator[tuple[Fraction, Fraction]]:
        """Pairs (weight, shape) whose products sum to the fraction, the weights being free of `variable`.

        Fractions separated under one key share their shapes, so a linear operator need only be named on those.
        """
        moving = {index for index in fraction.generators if variable in self.atoms[index].symbols}
        denominator = ONE.top
        for factor, power in factors(Fraction.of(fraction.bottom))[1]:
            if len(factor) > 1 and moving.intersection(generators(factor)):
                denominator *= factor**power
        common = Fraction.of(self._common_denominator(key, denominator))
        spread = fraction * common
        fixed = {index: 1 for index in spread.generators if variable not in self.atoms[index].symbols}
        below = spread.bottom.term_content().subs(fixed)
        for coefficient, monomial in terms(spread.top):
            shape = Fraction.of(monomial.subs(fixed), below)
            yield Fraction.of(monomial * coefficient, spread.bottom) / shape, shape / common
