"""Gauss rules on [-1, 1], for an integral or for a sum over equally spaced points."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

from flint import arb
from gmpy2 import mpq, mpz

from derive.numerics.arithmetic import Arithmetic, Balls, Exact, Number
from derive.numerics.failures import Imprecise


@dataclass(frozen=True)
class Rule:
    """Positive weights that add up to 2; exact for polynomials of degree below twice the number of nodes."""

    nodes: list[Number]
    weights: list[Number]


def available_degree(least: float) -> int:
    """Degrees are even and thin out as they grow, so that few rules have to be computed."""
    least = max(2, math.ceil(least))
    step = max(2, 2 ** (least.bit_length() - (4 if least < 128 else 3 if least < 2048 else 2)))
    return -(-least // step) * step


def gauss_rule(degree: int, points: int | None, bits: int, arithmetic: Arithmetic) -> Rule:
    """For Lebesgue measure, or for equal masses at the centres of `points` equal cells."""
    step = 2 ** max(7, bits.bit_length() - 4)
    return _gauss_rule(degree, points, -(-bits // step) * step, arithmetic)


@lru_cache(maxsize=400)
def _gauss_rule(degree: int, points: int | None, bits: int, arithmetic: Arithmetic) -> Rule:
    with arithmetic.precision(bits):
        if points is None and isinstance(arithmetic, Balls):
            half = [arb.legendre_p_root(degree, index, weight=True) for index in range(degree // 2)]
        else:
            half = _upper_half(degree, points, bits, arithmetic)
        nodes, weights = (list(column) for column in zip(*half, strict=True))
        return Rule([-node for node in nodes] + nodes[::-1], weights + weights[::-1])


def _upper_half(degree: int, points: int | None, bits: int, arithmetic: Arithmetic) -> list[tuple[Number, Number]]:
    """From the recurrence p[k+1] = 2x p[k] - c[k] p[k-1] of the orthogonal polynomials (Legendre's, or Gram's)."""
    thinning = mpq(1, points**2) if points else 0
    recurrence = [mpq(4 * k * k, 4 * k * k - 1) * (1 - k * k * thinning) for k in range(1, degree)]
    guard = 2 * degree.bit_length() + 16
    roots = [_polished_root(degree, index, recurrence, bits + guard) for index in range(degree // 2)]
    if not arithmetic.rigorous:
        norm = 4 * math.prod(recurrence)
        return [(arithmetic.number(root), arithmetic.number(norm / divisor)) for root, divisor in roots]
    # Ball arithmetic loses under two bits at each turn of the recurrence.
    with arithmetic.precision(bits + 4 * degree + guard):
        coefficients = [arithmetic.number(c) for c in recurrence]
        half = [_enclosed(root, coefficients, arithmetic) for root, _ in roots]
    nodes = [node for node, _ in half]
    if not all(larger > smaller for larger, smaller in zip(nodes, [*nodes[1:], 0], strict=True)):
        raise Imprecise("the nodes of a summation rule could not be separated")
    return half


def _polished_root(degree: int, index: int, recurrence: list[Exact], bits: int) -> tuple[Exact, Exact]:
    """Newton's method in fixed point, doubling the precision. Also returns p[n-1] * p[n]' at the root."""
    precisions = [bits, bits]
    while precisions[-1] > 100:
        precisions.append(precisions[-1] // 2 + degree.bit_length() + 4)
    root = mpq(math.cos(math.pi * (index + 0.75) / (degree + 0.5)))
    for precision in [precisions[-1]] * 6 + precisions[::-1]:
        x, one = mpz(root * 2**precision), mpz(1) << precision
        before, value, slope_before, slope = one, 2 * x, mpz(0), 2 * one
        for c in recurrence:
            p, q = c.numerator, c.denominator
            slope_before, slope = slope, 2 * value + (x * slope >> (precision - 1)) - slope_before * p // q
            before, value = value, (x * value >> (precision - 1)) - before * p // q
        root = mpq(x - (value << precision) // slope, one)
    return root, mpq(before * slope, one * one)


def _enclosed(guess: Exact, recurrence: list[Number], arithmetic: Arithmetic) -> tuple[Number, Number]:
    def polynomials(x: Number) -> tuple[Number, Number, Number]:
        before, value, slope_before, slope = 1, 2 * x, 0, 2
        for c in recurrence:
            slope_before, slope = slope, 2 * (value + x * slope) - c * slope_before
            before, value = value, 2 * x * value - c * before
        return before, value, slope

    centre = arithmetic.midpoint(arithmetic.number(guess))
    for _ in range(1 + len(recurrence) // 16):  # the weight below needs the node to more bits than it keeps
        _, value, slope = polynomials(centre)
        centre, step = arithmetic.midpoint(centre - value / slope), value / slope
        if step.contains(0):
            break
    _, value, slope = polynomials(centre)
    # A polynomial of degree n has a root within n |p / p'| of any point.
    node = arithmetic.widened(centre, (len(recurrence) + 1) * abs(value / slope))
    before, _, slope = polynomials(node)
    return node, 4 * math.prod(recurrence) / (before * slope)
