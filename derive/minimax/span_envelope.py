"""Bounds on the risk integrands at every value of an interval, with two derivatives, and on their slopes in the prior.

The interval is covered by balls. With u a unit of the parameter and s the score at the atoms that move, every integrand
is one of f, u f', u^2 f'', f u s, u f' u s at some ball, times parts of the loss and a posterior probability.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import pairwise

import sympy as sp
from flint import acb

from derive.minimax.bayes_rule import BoundLoss
from derive.minimax.envelopes import RiskEnvelope
from derive.minimax.experiment import Template
from derive.minimax.mean_loss import MEAN, MeanLoss
from derive.numerics.arithmetic import ARB, Matrix, Number
from derive.numerics.charts import Envelope, Integrands
from derive.numerics.compiling import Compiled
from derive.numerics.scope import Scope, Values

UNIT = sp.Dummy("unit", positive=True)
_MOVING = sp.Dummy("moving", real=True)


@cache
def _cover_symbol(index: int) -> sp.Symbol:
    return sp.Dummy(f"cover{index}", real=True)


@lru_cache(maxsize=32)
def _density_parts(template: Template, any_moving: bool) -> tuple[sp.Expr, ...]:
    theta = template.parameter
    (density,), _ = template.on_fixed_support((theta,))
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(density) if factor.has(theta))
    score = sp.Add(*((power * sp.log(base)).diff(theta) for base, power in factors))
    slope = density.diff(theta)
    moving = UNIT * score.xreplace({theta: _MOVING})
    plain = density, UNIT * slope, UNIT**2 * slope.diff(theta)
    return plain + ((plain[0] * moving, plain[1] * moving) if any_moving else ())


def _parts_on(template: Template, any_moving: bool, symbol: sp.Symbol, scope: Scope) -> list[sp.Expr]:
    """On one ball. Where a probability in the density reaches zero, as a Poisson mean may, the terms are taken apart
    and that base is replaced by its largest value: each term is a power of it, with a coefficient that vanishes
    wherever the exponent would be negative."""
    theta, x = template.parameter, template.variable
    parts = _density_parts(template, any_moving)
    bases = {p.base for p in parts[0].atoms(sp.Pow) if p.exp.has(x) and p.base.has(theta) and not p.base.has(x)}
    vanishing = {
        base: sp.Dummy(positive=True) for base in bases if not scope.number(base.xreplace({theta: symbol})) > 0
    }
    if not (vanishing and template.support.integers):
        return [part.xreplace({theta: symbol}) for part in parts]
    largest = {dummy: Largest(base.xreplace({theta: symbol})) for base, dummy in vanishing.items()}
    slope = _product_rule(parts[0], theta)
    terms = [
        parts[0],
        *(UNIT * term for term in slope),
        *(UNIT**2 * own for term in slope for own in _product_rule(term, theta)),
    ]
    terms += [term * parts[3] / parts[0] for term in terms[: 1 + len(slope)] if any_moving]

    def with_largest(term: sp.Expr) -> sp.Expr:
        factors = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
        return sp.Mul(*(vanishing.get(base, base) ** power for base, power in factors))

    return [len(terms) * with_largest(term).xreplace(largest).xreplace({theta: symbol}) for term in terms]


def _product_rule(product: sp.Expr, theta: sp.Symbol) -> list[sp.Expr]:
    factors, terms = sp.Mul.make_args(product), []
    for index, factor in enumerate(factors):
        base, power = factor.as_base_exp()
        slope = factor.diff(theta) if power.has(theta) else power * base.diff(theta) * base ** (power - 1)
        terms += [sp.Mul(*factors[:index], slope, *factors[index + 1 :])] * (slope != 0)
    return terms


@lru_cache(maxsize=32)
def _loss_parts(loss: MeanLoss) -> tuple[sp.Expr, ...]:
    theta, whole, pull = loss.parameter, loss.excess + loss.floor, loss.weight * (MEAN - loss.target)
    return whole, UNIT * whole.diff(theta), UNIT**2 * whole.diff(theta, 2), pull, UNIT * pull.diff(theta)


class SpanEnvelope(Envelope):
    """The planned formulas are the atoms' densities, followed by those of the cover."""

    def __init__(self, atoms: RiskEnvelope, loss: BoundLoss, cover: Sequence[Number], unit: Number) -> None:
        self._atoms, self._loss, self._cover, self._count = atoms, loss, cover, len(atoms.stakes)
        scope = loss.scope.extended({UNIT: unit})
        self._parts = Compiled(_loss_parts(loss.loss), [loss.loss.parameter, MEAN], scope, on_boxes=True)
        self._inverse_weight = max(ARB.size(1 / stake.weight) for stake in atoms.stakes)

    @staticmethod
    def extension(
        template: Template,
        cover: Sequence[Number],
        moving: Sequence[Number],
        unit: Number,
        atoms: RiskEnvelope,
        loss: BoundLoss,
    ) -> tuple[Envelope, tuple[sp.Expr, ...], Values]:
        values = {_cover_symbol(index): ball for index, ball in enumerate(cover)}
        scope = loss.scope.extended(values)
        formulas = [part for symbol in values for part in _parts_on(template, bool(moving), symbol, scope)]
        largest = {call: sp.Dummy(positive=True) for call in sp.Tuple(*formulas).atoms(Largest)}
        values |= {dummy: scope.number(call.args[0]).abs_upper() for call, dummy in largest.items()}
        values |= {UNIT: unit, _MOVING: moving[0].union(moving[-1]) if moving else unit}
        return SpanEnvelope(atoms, loss, cover, unit), tuple(f.xreplace(largest) for f in formulas), values

    def _loss_factor(self, mean: Number, bend: float, posterior: float) -> float:
        columns = self._parts.columns(list(map(acb, self._cover)), [acb(mean)] * len(self._cover))
        sizes = [max(map(ARB.size, column)) for column in columns]
        return max(max(sizes[:3]) + 2, 2 * max(sizes[3:]) + 2 + bend + posterior + self._inverse_weight)

    @cached_property
    def _real_factor(self) -> float:
        """The rule's mean lies between the targets. Their range is cut where they lie, to keep the balls narrow."""
        targets = sorted((stake.target for stake in self._atoms.stakes), key=ARB.midpoint)
        pending, largest = [(low, high, 0) for low, high in pairwise(targets)], -math.inf
        while pending:
            low, high, depth = pending.pop()
            factor = self._loss_factor(low.union(high), self._atoms.bend, 0)
            if factor < math.inf or depth > 60:
                largest = max(largest, factor)
                pending *= factor < math.inf
            else:
                pending += [(low, (low + high) / 2, depth + 1), ((low + high) / 2, high, depth + 1)]
        return largest

    def on_real_line(self, sizes: list[float]) -> float:
        return max(sizes) + self._real_factor

    def samples(self, columns: Matrix) -> Matrix:
        return self._atoms.samples(columns[: self._count])

    def to_enclose(self, integrands: Integrands) -> tuple[sp.Expr, ...]:
        own = Integrands(integrands.expressions[: self._count], integrands.variable)
        return self._atoms.to_enclose(own) + integrands.expressions[self._count :]

    def on_box(self, boxes: list[Number]) -> float:
        shares, sizes = boxes[self._count : 2 * self._count], list(map(ARB.size, boxes))
        if max(sizes) == math.inf:
            return math.inf
        mean = ARB.total(share * stake.target for share, stake in zip(shares, self._atoms.stakes, strict=True))
        bend, posterior = ARB.size(self._loss.bend_on_box(mean)[0]), max(sizes[self._count : 2 * self._count])
        return max(sizes[2 * self._count :]) + self._loss_factor(mean, bend, posterior)


class Largest(sp.Function):
    """Stands for the largest absolute value of its argument on a ball, until that is known."""

    is_positive = True
