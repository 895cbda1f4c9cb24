"""A number as it is reported: its digits, and how well they are known."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import Any

import mpmath
import sympy as sp
from gmpy2 import mpq


class Status(StrEnum):
    """From the strongest guarantee to the weakest."""

    EXACT = "exact"  # a closed form is known, and the digits are its own
    CERTIFIED = "certified"  # an enclosure proves each digit
    ESTIMATED = "estimated"  # two precisions agree
    BRACKETED = "bracketed"  # only bounds are known
    UNDEFINED = "undefined"  # no such value exists


def weakest(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=list(Status).index, default=Status.EXACT)


@dataclass(frozen=True)
class Value:
    """Significant digits, correctly rounded. `str` gives them; `float` and `mpmath.mpf` convert them."""

    digits: str
    status: Status
    exact: sp.Expr | None = None

    @staticmethod
    def whole(count: int) -> Value:
        return Value(str(count), Status.EXACT, sp.Integer(count))

    def trimmed(self) -> Value:
        """For reading: a whole number that the digits give in full needs no zeros after its point."""
        whole = self.exact is not None and self.exact.is_Integer and "e" not in self.digits
        return replace(self, digits=self.digits.partition(".")[0]) if whole else self

    def __str__(self) -> str:
        return self.digits

    def __repr__(self) -> str:
        return f"{self.digits} ({self.status})"

    def __float__(self) -> float:
        return float(self.digits)

    def __format__(self, spec: str) -> str:
        return format(Decimal(self.digits), spec) if spec else self.digits

    def _mpmath_(self, prec: int, rounding: str) -> Any:
        # Through GMP, because Python refuses to read an integer of more than 4,300 digits.
        significand, _, exponent = self.digits.partition("e")
        ratio, library = mpq(significand), mpmath.libmp
        fraction = library.from_rational(ratio.numerator, ratio.denominator, prec + 30)
        scale = library.mpf_pow_int(library.ften, int(exponent or 0), prec + 30)
        return mpmath.mp.make_mpf(library.mpf_mul(fraction, scale, prec, rounding))

    def latex(self) -> str:
        mantissa, _, exponent = self.digits.partition("e")
        return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"
