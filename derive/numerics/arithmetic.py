"""The number types. An algorithm is written once against `Arithmetic`, and runs on Arb's balls or mpmath's floats."""

from __future__ import annotations

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from operator import mul
from typing import Any

import flint
import mpmath
import sympy as sp
from flint import acb, arb, arb_mat, fmpq, fmpz
from gmpy2 import mpq, mpz

from derive.core.errors import InputError
from derive.numerics.failures import Unsupported
from derive.numerics.functions import SPECIALS, Operation, Special

Number = Any  # an arb, an acb or an mpf; the libraries are untyped
Matrix = list[list[Number]]
Exact = Any  # an int or a gmpy2.mpq

SMALLEST_SIZE = -1e15  # sizes are rounded up to this, and to infinity past its negative, to stay exact as floats
_precision_lock = threading.RLock()  # both libraries keep one precision for all threads


class Arithmetic(ABC):
    rigorous: bool  # whether a result encloses the true value
    nan: Number
    _few_columns = math.inf  # up to which a matrix product does not pay

    @contextmanager
    def precision(self, bits: int) -> Iterator[None]:
        with _precision_lock, self._precision(bits):
            yield

    @property
    @abstractmethod
    def bits(self) -> int:
        """The working precision now."""

    @abstractmethod
    def _precision(self, bits: int) -> AbstractContextManager: ...

    @abstractmethod
    def number(self, value: Exact) -> Number: ...

    @abstractmethod
    def exact(self, x: Number) -> Exact:
        """The midpoint of a finite number, as a fraction."""

    @abstractmethod
    def midpoint(self, x: Number) -> Number: ...

    @abstractmethod
    def radius(self, x: Number) -> Number: ...

    @abstractmethod
    def widened(self, x: Number, radius: Number) -> Number:
        """`x` with a further error of at most `radius`, where the type can record one."""

    @abstractmethod
    def is_finite(self, x: Number) -> bool: ...

    @abstractmethod
    def size(self, x: Number) -> float:
        """log2 of an upper bound on |x|, up to a float's rounding; -inf for an exact zero, inf if not finite."""

    @abstractmethod
    def power_of_two(self, exponent: float) -> Number:
        """At least 2**exponent."""

    @abstractmethod
    def operation(self, special: Special) -> Operation: ...

    @abstractmethod
    def power(self, base: Number, exponent: Number) -> Number: ...

    @abstractmethod
    def reciprocal(self, x: Number) -> Number: ...

    @abstractmethod
    def solve(self, matrix: Matrix, right: Matrix) -> Matrix:
        """An approximate solution, with no error bound. Raises ZeroDivisionError for a singular matrix."""

    def dots(self, left: Matrix, right: Matrix) -> Matrix:
        """The dot product of each row of one with each row of the other."""
        return [[self.dot(row, other) for other in right] for row in left]

    def gram(self, columns: Matrix, weights: Sequence[Number]) -> Matrix:
        """The weighted dot product of each column with each."""
        weighted = [list(map(mul, column, weights)) for column in columns]
        if len(columns) > self._few_columns:
            return self.dots(weighted, columns)
        lower = [[self.dot(own, other) for other in columns[: row + 1]] for row, own in enumerate(weighted)]
        return [[lower[max(i, j)][min(i, j)] for j in range(len(lower))] for i in range(len(lower))]

    def exp(self, x: Number) -> Number:
        return self.operation(SPECIALS[sp.exp])(x)

    def log(self, x: Number) -> Number:
        return self.operation(SPECIALS[sp.log])(x)

    def square(self, x: Number) -> Number:
        return x * x

    def total(self, terms: Iterable[Number]) -> Number:
        return sum(terms, self.number(0))

    def dot(self, left: Sequence[Number], right: Sequence[Number]) -> Number:
        return self.total(map(mul, left, right))

    def hull(self, x: Number, y: Number) -> Number:
        return self.widened((x + y) / 2, abs(x - y) / 2)

    def sign(self, x: Number) -> int:
        """1 or -1 where that is certain, else 0."""
        return 1 if x > 0 else -1 if x < 0 else 0


def _clamped(size: float) -> float:
    return math.inf if size > -SMALLEST_SIZE else max(size, SMALLEST_SIZE)


class Balls(Arithmetic):
    """Arb's real balls. When not rigorous, quadrature errors are estimated, and the radius tracks rounding alone."""

    nan = arb.nan()
    _few_columns = 3

    def __init__(self, rigorous: bool) -> None:
        self.rigorous = rigorous

    def _precision(self, bits: int) -> AbstractContextManager:
        return flint.ctx.workprec(bits)

    @property
    def bits(self) -> int:
        return flint.ctx.prec

    def number(self, value: Exact) -> Number:
        if value.denominator == 1:
            return arb(int(value))
        return arb(fmpq(int(value.numerator), int(value.denominator)))

    def exact(self, x: Number) -> Exact:
        mantissa, exponent = x.mid().man_exp()
        return mpq(int(mantissa)) * mpq(2) ** int(exponent)

    def midpoint(self, x: Number) -> Number:
        return x.mid()

    def radius(self, x: Number) -> Number:
        return x.rad()

    def widened(self, x: Number, radius: Number) -> Number:
        return x + arb(0, radius.abs_upper())

    def is_finite(self, x: Number) -> bool:
        return x.is_finite()

    def size(self, x: Number) -> float:
        if not x.is_finite():
            return math.inf
        mantissa, exponent = x.abs_upper().man_exp()
        if abs(exponent) > 2**60:
            return _clamped(math.inf if exponent > 0 else -math.inf)
        return _clamped(math.log2(int(mantissa)) + int(exponent)) if mantissa else -math.inf

    def power_of_two(self, exponent: float) -> Number:
        return arb(0) if exponent == -math.inf else arb((fmpz(1), fmpz(math.ceil(exponent))))

    def operation(self, special: Special) -> Operation:
        return special.ball

    def power(self, base: Number, exponent: Number) -> Number:
        if exponent.is_exact() and base.contains(0) and exponent.real.is_integer() and exponent.real > 0:
            # Arb's own power is undefined on a ball that is centred on zero.
            return self.widened(base * 0, base.abs_upper() ** exponent.real)
        return base**exponent

    def reciprocal(self, x: Number) -> Number:
        return 1 / x

    def solve(self, matrix: Matrix, right: Matrix) -> Matrix:
        return arb_mat(matrix).mid().solve(arb_mat(right).mid(), algorithm="approx").mid().tolist()

    def dots(self, left: Matrix, right: Matrix) -> Matrix:
        if not left or not right or not left[0]:
            return super().dots(left, right)
        return (arb_mat(left) * arb_mat(right).transpose()).tolist()


class Boxes(Balls):
    """Arb's complex boxes, for bounding: a finite result also proves that the formula is holomorphic on the box."""

    nan = acb(arb.nan(), arb.nan())

    def widened(self, x: Number, radius: Number) -> Number:
        error = arb(0, radius.abs_upper())
        return x + acb(error, error)

    def operation(self, special: Special) -> Operation:
        if special is SPECIALS[sp.exp]:
            return _box_exp
        ball, holomorphic = special.ball, special.holomorphic
        if holomorphic is None:
            raise Unsupported("the integrand holds a function that cannot be bounded off the real line")

        def checked(*boxes: Number) -> Number:
            sound = all(map(acb.is_finite, boxes)) and holomorphic(*boxes)
            return ball(*boxes) if sound else self.nan

        return checked

    def power(self, base: Number, exponent: Number) -> Number:
        if exponent.is_exact() and exponent.imag.is_zero() and exponent.real.is_integer():
            return super().power(base, exponent)
        return base.pow(exponent, analytic=True)

    def square(self, x: Number) -> Number:
        real, imaginary = x.real, x.imag
        return acb(_real_square(real) - _real_square(imaginary), 2 * real * imaginary)


def _box_exp(z: Number) -> Number:
    """On a wide box Arb bounds the exponent to 30 bits only, which is far too loose for a log-likelihood of -1e11."""
    if not z.is_finite():
        return Boxes.nan
    real, imaginary = z.real, z.imag
    if not 0.1 < imaginary.rad() < 4:
        return z.exp() if -1e6 < real < 1e6 else (z - real.mid()).exp() * real.mid().exp()
    # From the ends, because a product of wide balls reaches to -1 long before the true values do.
    least, most = real.lower().exp(), real.upper().exp()
    sine, cosine = imaginary.sin_cos()
    low, high = cosine.lower(), cosine.upper()
    real = (low * (most if low < 0 else least)).union(high * (most if high > 0 else least))
    return acb(real, sine * least.union(most))


def _real_square(x: Number) -> Number:
    # From the ends: the product of a wide ball with itself reaches far below zero.
    low, high = x.abs_lower(), x.abs_upper()
    return (low * low).union(high * high)


class Floats(Arithmetic):
    """mpmath's floating-point numbers. Anything undefined or complex becomes nan, as it does in Arb."""

    rigorous = False
    nan = mpmath.nan

    def _precision(self, bits: int) -> AbstractContextManager:
        return mpmath.workprec(bits)

    @property
    def bits(self) -> int:
        return mpmath.mp.prec

    def number(self, value: Exact) -> Number:
        return mpmath.mp.make_mpf(mpmath.libmp.from_rational(value.numerator, value.denominator, mpmath.mp.prec, "n"))

    def exact(self, x: Number) -> Exact:
        negative, mantissa, exponent, _ = x._mpf_
        return mpq(-mantissa if negative else mantissa) * mpq(2) ** exponent

    def midpoint(self, x: Number) -> Number:
        return x

    def radius(self, x: Number) -> Number:
        return mpmath.mp.zero

    def widened(self, x: Number, radius: Number) -> Number:
        return x

    def is_finite(self, x: Number) -> bool:
        return self.size(x) < math.inf

    def size(self, x: Number) -> float:
        _, mantissa, exponent, _ = x._mpf_
        if not mantissa:
            return math.inf if exponent else -math.inf
        return _clamped(math.log2(int(mantissa)) + max(-(2**60), min(exponent, 2**60)))

    def power_of_two(self, exponent: float) -> Number:
        return mpmath.mp.zero if exponent == -math.inf else mpmath.ldexp(1, math.ceil(exponent))

    def operation(self, special: Special) -> Operation:
        return lambda *arguments: self._real(special.point, *arguments)

    def power(self, base: Number, exponent: Number) -> Number:
        return self._real(pow, base, exponent)

    def reciprocal(self, x: Number) -> Number:
        return 1 / x if x else self.nan

    def solve(self, matrix: Matrix, right: Matrix) -> Matrix:
        square = mpmath.matrix(matrix)
        if len(right[0]) == 1:
            return mpmath.lu_solve(square, mpmath.matrix(right)).tolist()
        return (mpmath.inverse(square) * mpmath.matrix(right)).tolist()

    def total(self, terms: Iterable[Number]) -> Number:
        return mpmath.fsum(terms)

    def dot(self, left: Sequence[Number], right: Sequence[Number]) -> Number:
        return mpmath.fdot(left, right)

    def _real(self, operation: Operation, *arguments: Number) -> Number:
        try:
            result = operation(*arguments)
        except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
            return self.nan
        if isinstance(result, mpmath.mpc):
            return result.real if mpmath.mag(result.imag) < mpmath.mag(result.real) - mpmath.mp.prec + 8 else self.nan
        return result


ARB = Balls(rigorous=True)
ARB_ESTIMATES = Balls(rigorous=False)
BOXES = Boxes(rigorous=True)
MPMATH = Floats()

ENGINES: dict[str, tuple[Arithmetic, ...]] = {"arb": (ARB, ARB_ESTIMATES), "mpmath": (MPMATH,)}


def arithmetics_of(engine: str) -> tuple[Arithmetic, ...]:
    """What an engine computes with, in the order to try."""
    if engine not in ENGINES:
        raise InputError(f"unknown engine {engine!r}; choose {' or '.join(ENGINES)}")
    return ENGINES[engine]


def shortened(value: Exact, bits: int) -> Exact:
    """A binary fraction of about `bits` significant bits beside `value`."""
    shift = mpq(2) ** (bits - mpz(value.numerator).bit_length() + mpz(value.denominator).bit_length())
    return math.floor(value * shift) / shift
