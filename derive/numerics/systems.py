"""A root of several equations: Newton's method at doubling precision, then Krawczyk's proof."""

from __future__ import annotations

import math
from typing import Protocol

from derive.numerics.arithmetic import Arithmetic, Matrix, Number
from derive.numerics.failures import Imprecise

_MOST_STEPS = 40
_LONGEST_STEP = 24  # bits; a step beyond it has diverged
_LEAST_BITS = 96


class System(Protocol):
    """Unknowns and equations are scaled so that an absolute error matters as much in one as in another."""

    lost_bits: int  # to cancellation and poor conditioning, at any precision

    def linearised(self, point: list[Number]) -> tuple[list[Number], Matrix]:
        """The residuals and the Jacobian. On balls, both must hold for every member."""


def _step(jacobian: Matrix, right: Matrix, arithmetic: Arithmetic) -> Matrix:
    try:
        solution = arithmetic.solve(jacobian, right)
    except ZeroDivisionError:
        raise Imprecise("the equations are singular") from None
    if not all(arithmetic.is_finite(entry) for row in solution for entry in row):
        raise Imprecise("the equations are undefined near their root")
    return solution


def newton(system: System, start: list[Number], goal: int, bits: int, arithmetic: Arithmetic) -> list[Number]:
    """Until about `goal` bits are right, with at most `bits` of working precision."""
    if not start:
        return start
    point, known, lost = start, 12.0, 0.0
    for count in range(_MOST_STEPS):
        with arithmetic.precision(min(bits, _LEAST_BITS + system.lost_bits + int(4 * known + lost))):
            residuals, jacobian = system.linearised(point)
            step = [entry for (entry,) in _step(jacobian, [[residual] for residual in residuals], arithmetic)]
        with arithmetic.precision(bits):
            point = [arithmetic.midpoint(own - change) for own, change in zip(point, step, strict=True)]
        before, known = known, min(bits, -max(map(arithmetic.size, step)))
        if known < -_LONGEST_STEP:
            break
        # A step of 2^-k leaves an error of about 2^(lost - 2k), where `lost` reflects the conditioning.
        lost = max(0, 2 * before - known) if count else 4
        if known > goal or (2 * known - lost > goal and (count or len(point) <= 2)):
            return point
        known = max(known, 0)
    raise Imprecise("Newton's method did not converge")


def condition_bits(jacobian: Matrix, arithmetic: Arithmetic) -> int:
    """By how many bits an error in the equations may grow in the root."""
    inverse = _step(jacobian, _identity(len(jacobian), arithmetic), arithmetic) if jacobian else []
    return math.ceil(max([0, *(arithmetic.size(entry) for row in inverse for entry in row)]))


def _identity(count: int, arithmetic: Arithmetic) -> Matrix:
    return [[arithmetic.number(int(row == column)) for column in range(count)] for row in range(count)]


def enclose(system: System, point: list[Number], bits: int, arithmetic: Arithmetic) -> list[Number]:
    """Balls that are proved to hold a root, with about twice the accurate bits of `point`.

    An arithmetic that only estimates takes the same Newton step, without the proof.
    """
    if not point:
        return point
    with arithmetic.precision(bits):
        residuals, jacobian = system.linearised(point)
        if not arithmetic.rigorous:
            step = _step(jacobian, [[residual] for residual in residuals], arithmetic)
            return [own - change for own, (change,) in zip(point, step, strict=True)]
        identity = _identity(len(point), arithmetic)
        inverse = _step(jacobian, identity, arithmetic)
        (step,) = arithmetic.dots([residuals], inverse)
        reach = max(*map(arithmetic.size, step), -bits) + 2
        if not reach < -1:
            raise Imprecise("the root is too far from its estimate")
        offset = arithmetic.widened(arithmetic.number(0), arithmetic.power_of_two(reach))
        box = [own + offset for own in point]
    with arithmetic.precision(min(bits, _LEAST_BITS + system.lost_bits + math.ceil(-reach))):
        _, slopes = system.linearised(box)
        product = arithmetic.dots(inverse, [list(column) for column in zip(*slopes, strict=True)])
        slack = [
            arithmetic.total(abs(wanted - got) for wanted, got in zip(*rows, strict=True)) * offset
            for rows in zip(identity, product, strict=True)
        ]
    with arithmetic.precision(bits):
        moves = [extra - change for extra, change in zip(slack, step, strict=True)]
        if not all(arithmetic.size(move) < math.ceil(reach) - 0.1 for move in moves):
            raise Imprecise("Krawczyk's test failed")
        return [own + move for own, move in zip(point, moves, strict=True)]


def bounded_solution(
    matrix: dict[int, dict[int, Number]],
    wanted: dict[int, Number],
    levels: dict[int, Number],
    balance: dict[int, Number],
    lowest: dict[int, Number],
    free: list[int],
    slack: Number,
    arithmetic: Arithmetic,
) -> tuple[dict[int, Number], list[int]]:
    """A quadratic programme by the active-set method: u >= lowest with balance . u = 0, and a number c, such that
    matrix u + c levels equals `wanted` where u > lowest and exceeds it elsewhere. Also returns where u > lowest."""
    zero, middle = arithmetic.number(0), arithmetic.midpoint
    moves = {i: zero if i in free else lowest[i] for i in wanted}
    for _ in range(6 * len(wanted)):
        held = [i for i in wanted if i not in free]
        at_bound = [moves[j] for j in held]
        rows = [[*(matrix[i][j] for j in free), levels[i]] for i in free] + [[*(balance[j] for j in free), zero]]
        right = [[wanted[i] - arithmetic.dot([matrix[i][j] for j in held], at_bound)] for i in free]
        right.append([-arithmetic.dot([balance[j] for j in held], at_bound)])
        *solution, level = (entry for (entry,) in _step(rows, right, arithmetic))
        aims = dict(zip(free, solution, strict=True))
        blocked = [(middle((lowest[i] - moves[i]) / (aims[i] - moves[i])), i) for i in free if aims[i] < lowest[i]]
        share, blocker = min(blocked) if blocked and len(free) > 1 else (1, None)
        moves.update({i: middle(moves[i] + share * (aims[i] - moves[i])) for i in free})
        if blocker is not None:
            free = [i for i in free if i != blocker]
            continue
        now = list(moves.values())
        gains = [
            (middle(wanted[i] - level * levels[i] - arithmetic.dot(list(matrix[i].values()), now)), i) for i in held
        ]
        most, returning = max(gains, default=(zero, -1))
        if not most > slack:
            break
        free = [*free, returning]
    return moves, free
