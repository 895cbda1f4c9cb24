"""From enclosures, or from two agreeing precisions, to correctly rounded decimal digits."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence

import mpmath
import sympy as sp
from flint import arb
from gmpy2 import mpq, mpz

from derive.core.errors import Unfinished
from derive.core.values import Status, Value
from derive.numerics.arithmetic import ARB, MPMATH, Arithmetic, Balls, Exact, Number, arithmetics_of
from derive.numerics.failures import Imprecise, Unbounded

Computation = Callable[[int, Arithmetic], Sequence[Number | sp.Rational]]
"""Given the bits to aim for and an arithmetic: numbers of that arithmetic, or SymPy rationals where they are exact."""

GUARD_BITS = 14
_CHEAP_SECONDS = 0.1
_MOST_CHEAP_BITS = 100_000
_PLAIN_ZEROS = 6  # 0.000001 is written out; smaller numbers get an exponent


class Unsettled(Unfinished):
    """More precision did not settle the digits, as happens at an exact zero or on a rounding tie."""

    def __init__(self, message: str, enclosures: Sequence[Number]) -> None:
        super().__init__(message)
        self.enclosures = enclosures

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (str(self), ())  # balls do not pickle


def bits_for(digits: int) -> int:
    return math.ceil(digits * math.log2(10)) + GUARD_BITS


def round_exact(value: Exact, digits: int, power_of_ten: int = 0) -> str:
    """value * 10^power_of_ten to `digits` significant digits, half to even."""
    if value == 0:
        return "0"
    magnitude = abs(mpq(value))
    exponent = int((magnitude.numerator.bit_length() - magnitude.denominator.bit_length()) * math.log10(2)) - 2
    while magnitude >= mpq(10) ** (exponent + 1):
        exponent += 1
    significand = mpz(round(magnitude * mpq(10) ** (digits - 1 - exponent))).digits()
    exponent += power_of_ten + len(significand) - digits  # rounding up may have carried into a new digit
    return "-" * (value < 0) + _written(significand[:digits], exponent)


def _written(significand: str, exponent: int) -> str:
    if -_PLAIN_ZEROS <= exponent < 0:
        return "0." + "0" * (-exponent - 1) + significand
    point = exponent + 1 if 0 <= exponent < len(significand) else 1
    written = significand[:point] + "." * (point < len(significand)) + significand[point:]
    return written if point == exponent + 1 else f"{written}e{exponent}"


def round_ball(ball: Number, digits: int) -> str | None:
    """The digits that every member of the ball rounds to, if there are such."""
    if not ball.is_finite() or (ball.contains(0) and not ball.is_zero()):
        return None
    if ball.is_exact() and abs(ARB.size(ball)) < 100_000:
        return round_exact(ARB.exact(ball), digits)
    with ARB.precision(ball.bits() + bits_for(digits) + 30):
        middle, radius, power = map(int, ball.mid_rad_10exp(digits + 5 + ball.bits() // 3))
    low, high = (round_exact(middle + side * radius, digits, power) for side in (-1, 1))
    return low if low == high else None


def as_ball(number: Number) -> Number:
    if not isinstance(number, mpmath.mpf):
        return number
    negative, mantissa, exponent, _ = number._mpf_
    return arb((int(-mantissa if negative else mantissa), int(exponent))) if MPMATH.is_finite(number) else arb.nan()


def _agreement(earlier: Number, later: Number, bits: int) -> Number:
    """A ball that stands for an estimate: the later value, give or take its distance from the earlier one."""
    with ARB.precision(bits + 64):
        earlier, later = as_ball(earlier), as_ball(later)
        return ARB.widened(later, abs(later - earlier.mid()) + abs(later) * ARB.power_of_two(-bits))


def _ladder(digits: int, rigorous: bool) -> Iterator[int]:
    """Precisions to try. Past the first few it climbs only while that is cheap, as it is for a closed form."""
    bits = bits_for(digits)
    yield from (bits, bits + (32 if rigorous else 12), bits + 128)
    started = time.process_time()
    while True:
        bits = 2 * bits + 256
        yield bits
        if not rigorous:
            yield bits + 32
        if bits > _MOST_CHEAP_BITS or time.process_time() - started > _CHEAP_SECONDS:
            return


def settle(compute: Computation, digits: int, engine: str = "arb") -> list[Value]:
    """Run a computation at rising precision until all its numbers round one way, certified where the engine can."""
    *preferred, last = arithmetics_of(engine)
    for arithmetic in preferred:
        try:
            return _settle(compute, digits, arithmetic)
        except Unbounded:
            continue
    return _settle(compute, digits, last)


def _settle(compute: Computation, digits: int, arithmetic: Arithmetic) -> list[Value]:
    status = Status.CERTIFIED if arithmetic.rigorous else Status.ESTIMATED
    earlier: Sequence[Number] = ()
    failure: Unfinished = Unfinished("no two precisions could be compared")
    settled: list[Value] = []
    for bits in _ladder(digits, arithmetic.rigorous):
        try:
            results = numbers = compute(bits, arithmetic)
        except Imprecise as error:
            failure = Unbounded(str(error)) if isinstance(arithmetic, Balls) else error
            continue
        if not arithmetic.rigorous:
            results = [
                new if isinstance(new, sp.Rational) else _agreement(old, new, bits)
                for old, new in zip(earlier, numbers, strict=False)
            ]
            earlier = [arb.nan() if isinstance(number, sp.Rational) else number for number in numbers]
            if len(results) != len(numbers):
                continue
        values = [_rounded(result, digits, status) for result in results]
        unsettled = [result for result, value in zip(results, values, strict=True) if value is None]
        settled = [] if unsettled else [value for value in values if value]
        if unsettled:
            failure = _why_unsettled(unsettled, digits)
        elif all(value.digits != "0" or value.status != Status.ESTIMATED for value in settled):
            return settled  # an estimated zero may be cancellation, so it has to last to the top of the ladder
    if not settled:
        raise failure
    return settled


def _rounded(result: Number | sp.Rational, digits: int, status: Status) -> Value | None:
    if isinstance(result, sp.Rational):
        return Value(round_exact(mpq(result.p, result.q), digits), Status.EXACT, result)
    written = round_ball(result, digits)
    return None if written is None else Value(written, status)


def _why_unsettled(balls: Sequence[Number], digits: int) -> Unfinished:
    ball = balls[0]
    if not ball.is_finite():
        return Unfinished("the formula has no finite real value here")
    if ball.contains(0):
        cause = "it may be exactly zero"
    else:
        cause = "it may lie on a rounding tie" if ball.rel_accuracy_bits() > bits_for(digits) else "too few are known"
    known = ball.str(min(digits + 3, 40))
    return Unsettled(f"cannot settle {digits} digits of a value in {known}: {cause}", balls)
