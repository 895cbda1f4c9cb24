"""Quotients of polynomials in lowest terms, over a fixed stock of generators."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import flint

from derive.core.errors import Unfinished

Polynomial = Any  # flint.fmpq_mpoly
Rational = Any  # flint.fmpq

GENERATORS = 96
RING = flint.fmpq_mpoly_ctx.get(("g", GENERATORS), "lex")
# FLINT cannot be interrupted, so its work is bounded by size.
_MOST_TERMS = 4_000
_MOST_PRODUCTS = 100_000
_HIGHEST_DEGREE = 400
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 5_000, 20
_factorisations: dict[Hashable, tuple[Rational, list[tuple[Polynomial, int]]]] = {}


@dataclass(frozen=True, eq=False)
class Fraction:
    """The denominator is monic and shares no factor with the numerator, so equal fractions have equal keys."""

    top: Polynomial
    bottom: Polynomial

    @staticmethod
    def of(top: Polynomial, bottom: Polynomial | None = None) -> Fraction:
        if bottom is None or bottom.is_one():
            return Fraction(top, RING.constant(1))
        if bottom.is_zero():
            raise Unfinished("a denominator is zero")
        if len(top) > 1 and len(bottom) > 1:
            require_small(top), require_small(bottom)
        common = top.gcd(bottom)
        common *= bottom.leading_coefficient() / common.leading_coefficient()
        return Fraction(top / common, bottom / common)

    @staticmethod
    def number(value: Rational | int) -> Fraction:
        return Fraction.of(RING.constant(value))

    @cached_property
    def key(self) -> Hashable:
        return key_of(self.top), key_of(self.bottom)

    @property
    def constant(self) -> Rational | None:
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        return flint.fmpq(0) if self.top.is_zero() else self.top.leading_coefficient()

    @property
    def generators(self) -> set[int]:
        return {*generators(self.top), *generators(self.bottom)}

    def __add__(self, other: Fraction) -> Fraction:
        if self.bottom == other.bottom:
            return Fraction.of(self.top + other.top, self.bottom)
        top = _times(self.top, other.bottom) + _times(other.top, self.bottom)
        return Fraction.of(top, _times(self.bottom, other.bottom))

    def __neg__(self) -> Fraction:
        return Fraction(-self.top, self.bottom)

    def __sub__(self, other: Fraction) -> Fraction:
        return self + -other

    def __mul__(self, other: Fraction) -> Fraction:
        return Fraction.of(_times(self.top, other.top), _times(self.bottom, other.bottom))

    def __truediv__(self, other: Fraction) -> Fraction:
        return Fraction.of(_times(self.top, other.bottom), _times(self.bottom, other.top))

    def __pow__(self, power: int) -> Fraction:
        if power < 0:
            return (ONE / self) ** -power
        if power > 10**7:
            raise Unfinished("a power is too high to expand")
        if power < 2:
            return self if power else ONE
        half = self ** (power // 2)
        square = Fraction(_times(half.top, half.top), _times(half.bottom, half.bottom))
        return square * self if power % 2 else square


ZERO, ONE = Fraction.number(0), Fraction.number(1)


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise Unfinished("the polynomials are too large")
    product = left * right
    return require_small(product) if len(left) > 1 and len(right) > 1 else product


def require_small(polynomial: Polynomial) -> Polynomial:
    if len(polynomial) > _MOST_TERMS or (
        polynomial.total_degree() > _HIGHEST_DEGREE
        and (polynomial / polynomial.term_content()).total_degree() > _HIGHEST_DEGREE
    ):
        raise Unfinished("the polynomials are too large")
    return polynomial


def key_of(polynomial: Polynomial) -> Hashable:
    """Polynomials do not hash, and python-flint's `str` of one leaks memory."""
    if polynomial.is_one():
        return 1
    return tuple(
        (int(coefficient.p), int(coefficient.q), *compress(range(GENERATORS), powers), *map(int, filter(None, powers)))
        for powers, coefficient in polynomial.terms()
    )


def generators(polynomial: Polynomial) -> list[int]:
    """The generators that occur, from the leading one down."""
    return [index for index, degree in enumerate(polynomial.degrees()) if degree > 0]


def terms(polynomial: Polynomial) -> Iterator[tuple[Rational, Polynomial]]:
    """Each coefficient with its monomial."""
    return ((coefficient, RING.term(1, exponents)) for exponents, coefficient in polynomial.terms())


def coefficients(polynomial: Polynomial, index: int) -> list[Polynomial]:
    """In rising powers of one generator."""
    if polynomial.degrees()[index] > _HIGHEST_DEGREE:
        raise Unfinished("the polynomials are too large")
    found = []
    while not polynomial.is_zero():
        polynomial, lowest = divmod(polynomial, RING.gen(index))
        found.append(lowest)
    return found


def factors(fraction: Fraction) -> tuple[Rational, list[tuple[Polynomial, int]]]:
    """A constant, and irreducible factors with their powers, negative in the denominator."""
    (above, tops), (below, bottoms) = _factored(fraction.top), _factored(fraction.bottom)
    return above / below, [(f, int(k)) for f, k in tops] + [(f, -int(k)) for f, k in bottoms]


def _factored(polynomial: Polynomial) -> tuple[Rational, list[tuple[Polynomial, int]]]:
    if polynomial.is_constant():
        return flint.fmpq(0) if polynomial.is_zero() else polynomial.leading_coefficient(), []
    if len(polynomial) > _LONGEST_REMEMBERED:
        return require_small(polynomial).factor()
    key = key_of(polynomial)
    if key not in _factorisations:
        if len(_factorisations) > _MOST_REMEMBERED:
            _factorisations.clear()
        _factorisations[key] = require_small(polynomial).factor()
    return _factorisations[key]
