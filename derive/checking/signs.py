"""The sign of a fraction, from inequalities among its generators.

A polynomial is factored, and each factor is written in the Bernstein basis of its leading generator's range. The
basis is nonnegative there, so coefficients of one sign, found in the same way, give the sign of the factor.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import product
from math import comb

from derive.checking.fractions import ONE, ZERO, Fraction, Polynomial, coefficients, factors, generators, key_of

Signs = frozenset[int]
"""The signs that a quantity may have."""

POSITIVE, NEGATIVE, NIL = frozenset({1}), frozenset({-1}), frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | NIL, NEGATIVE | NIL, POSITIVE | NEGATIVE
ANY = NONZERO | NIL
_MOST_ENDS = 4


def times(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


def _plus(left: Signs, right: Signs) -> Signs:
    if any(a * b < 0 for a in left for b in right):
        return ANY
    return frozenset(a or b for a in left for b in right)


@dataclass(frozen=True)
class _End:
    at: Fraction
    gap: Signs  # of the distance from this end


@dataclass
class Inequalities:
    """What is known to be positive, and what follows from it."""

    contradictory: bool = False
    _known: dict[Hashable, Signs] = field(default_factory=dict)
    _supposed: set[tuple[Hashable, Signs]] = field(default_factory=set)
    _found: dict[Hashable, Signs] = field(default_factory=dict)
    _lower: dict[int, list[_End]] = field(default_factory=dict)
    _upper: dict[int, list[_End]] = field(default_factory=dict)

    def suppose(self, fraction: Fraction, signs: Signs) -> None:
        if fraction.top.is_zero():
            self.contradictory |= 0 not in signs
            return
        if (fraction.key, signs) in self._supposed:
            return
        self._supposed.add((fraction.key, signs))
        constant, parts = factors(fraction)
        rest, unknown = POSITIVE if constant > 0 else NEGATIVE, ONE.top
        for factor, power in parts:
            own = self._of_power(factor, power)
            if len(parts) > 1 and own in (POSITIVE, NEGATIVE):
                rest = times(rest, own)
            else:
                unknown *= factor ** (2 - power % 2)
        signs = times(signs, rest)
        if unknown.is_one():
            self.contradictory |= 1 not in signs
            return
        key = key_of(unknown)
        self._known[key] = self._known.get(key, ANY) & signs
        self._found.clear()
        if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
            self._note_end(unknown, signs)

    def _note_end(self, polynomial: Polynomial, signs: Signs) -> None:
        index = generators(polynomial)[0]
        offset, slope, *higher = map(Fraction.of, coefficients(polynomial, index))
        direction = self.of(slope)
        if higher or direction not in (POSITIVE, NEGATIVE):
            return
        above = times(signs, direction) <= NONNEGATIVE
        end = _End(-offset / slope, NONNEGATIVE if 0 in signs else POSITIVE)
        same, opposite = (self._lower, self._upper) if above else (self._upper, self._lower)
        same.setdefault(index, []).append(end)
        for other in opposite.get(index, []):
            self.suppose(other.at - end.at if above else end.at - other.at, _plus(end.gap, other.gap))
        self._found.clear()

    def of(self, fraction: Fraction) -> Signs:
        if fraction.top.is_zero():
            return NIL
        constant, parts = factors(fraction)
        signs = POSITIVE if constant > 0 else NEGATIVE
        for factor, power in parts:
            signs = times(signs, self._of_power(factor, power))
        return signs

    def _of_power(self, factor: Polynomial, power: int) -> Signs:
        key = key_of(factor)
        if key not in self._found:
            known = self._known.get(key, ANY)
            self._found[key] = known if len(known) == 1 else known & self._of_irreducible(factor)
        signs = self._found[key] - NIL if power < 0 else self._found[key]
        return signs if power % 2 else frozenset(sign * sign for sign in signs)

    def _of_irreducible(self, polynomial: Polynomial) -> Signs:
        index = generators(polynomial)[0]
        powers = [Fraction.of(part) for part in coefficients(polynomial, index)]
        signs = ANY
        lowers, uppers = ([*ends.get(index, [])[-_MOST_ENDS:], None] for ends in (self._lower, self._upper))
        for lower, upper in product(lowers, uppers):
            if lower and upper:
                signs &= self._between(powers, lower, upper)
            elif end := lower or upper:
                signs &= self._beyond(_shifted(powers, end.at, ONE if lower else -ONE), end.gap)
            else:
                signs &= self._anywhere(powers)
            if len(signs) == 1:
                break
        return signs

    def _beyond(self, powers: list[Fraction], gap: Signs) -> Signs:
        signs = self.of(powers[0])
        for coefficient in powers[1:]:
            if signs == ANY:
                break
            signs = _plus(signs, times(self.of(coefficient), gap))
        return signs

    def _between(self, powers: list[Fraction], lower: _End, upper: _End) -> Signs:
        scaled, degree = _shifted(powers, lower.at, upper.at - lower.at), len(powers) - 1
        weights = [
            self.of(sum((scaled[j] * Fraction.number(comb(degree - j, k - j)) for j in range(k + 1)), ZERO))
            for k in range(degree + 1)
        ]
        signs = NIL
        for weight in weights:
            signs = _plus(signs, weight)
        return signs.union(*(weight for weight, end in ((weights[0], lower), (weights[-1], upper)) if 0 in end.gap))

    def _anywhere(self, powers: list[Fraction]) -> Signs:
        if all(odd.top.is_zero() for odd in powers[1::2]):
            return self._beyond(powers[::2], NONNEGATIVE)
        if len(powers) == 3 and (leading := self.of(powers[2])) in (POSITIVE, NEGATIVE):
            extreme = powers[0] - powers[1] * powers[1] / (Fraction.number(4) * powers[2])
            return _plus(self.of(extreme), leading | NIL)
        return ANY


def _shifted(powers: list[Fraction], origin: Fraction, step: Fraction) -> list[Fraction]:
    """The coefficients in t of a polynomial at origin + step * t."""
    shifted = list(powers)
    if not origin.top.is_zero():
        for start in range(len(shifted) - 1):
            for k in range(len(shifted) - 2, start - 1, -1):
                shifted[k] += origin * shifted[k + 1]
    return [coefficient * step**k for k, coefficient in enumerate(shifted)]
