"""A binomial proportion whose space is wide enough for a rule of constant risk.

The rule (x + a) / (n + a + b) is Bayes for a beta prior, and under quadratic loss a and b can be chosen to make its
risk constant. A Bayes rule depends only on the prior's first moments, so any prior on the space that shares them is
least favorable. This finds one of the many: a Gauss or Radau rule on an interval, a vertex on a finite set.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product

import sympy as sp
from gmpy2 import mpq

from derive.core.domains import Interval, Points
from derive.core.values import Status
from derive.minimax.game import Game, Optimum
from derive.minimax.mean_loss import MEAN
from derive.numerics import digits_of, digits_of_all
from derive.numerics.arithmetic import Arithmetic, Exact, Number
from derive.numerics.failures import Imprecise
from derive.numerics.roots import enclose_root
from derive.numerics.rounding import settle
from derive.numerics.scope import Scope
from derive.numerics.simplex import maximise

_MOST_TRIALS = 1000
_NOTE = (
    "The minimax rule has constant risk, and the least-favorable prior is not unique: any prior on the space that "
    "shares its first {count} moments with Beta({a}, {b}) is one. This is one of them."
)


@dataclass(frozen=True)
class _Equalizer:
    rule: sp.Expr
    risk: sp.Expr
    shapes: tuple[sp.Expr, sp.Expr]  # of the beta prior
    degree: int  # up to which moments must agree


def equalizer_optimum(game: Game, digits: int, engine: str) -> Optimum | None:
    found = _equalizer(game)
    if found is None:
        return None
    if isinstance(game.space, Points):
        vertex = _vertex(found, game.space.values)
        numbers = None if vertex is None else digits_of_all([*game.space.values, *vertex], digits, engine)
    else:
        numbers = _quadrature_prior(found, game.space, digits, engine)
    if numbers is None:
        return None
    count, (a, b) = len(numbers) // 2, found.shapes
    risk = replace(digits_of(found.risk, digits, engine), status=Status.EXACT, exact=found.risk)
    note = _NOTE.format(count=found.degree, a=a, b=b)
    return Optimum(tuple(numbers[:count]), tuple(numbers[count:]), risk, (note,), rule=found.rule)


def _equalizer(game: Game) -> _Equalizer | None:
    experiment, loss, theta = game.experiment, game.mean_loss, game.parameter
    law = experiment.reduction.law
    if law.family not in ("Binomial", "Bernoulli") or law.arguments["p"] != theta or loss is None:
        return None
    if not loss.is_quadratic or (loss.target, loss.action) != (theta, MEAN) or loss.floor.has(theta):
        return None
    n = law.arguments.get("n", sp.S.One).xreplace(experiment.constants)
    few_points = isinstance(game.space, Points) and len(game.space.values) <= max(2, n // 2)
    if not n.is_Integer or not 0 < n <= _MOST_TRIALS or few_points:
        return None
    for i, j in product((0, 1), repeat=2):
        shape = theta**i * (1 - theta) ** j
        if (scale := sp.cancel(loss.weight * shape)).has(theta):
            continue
        a, b, level = sp.symbols("a b level", nonnegative=True, cls=sp.Dummy)
        spread = n * theta * (1 - theta) + (a - (a + b) * theta) ** 2  # (n + a + b)^2 times the mean squared error
        equations = sp.Poly(spread - level * shape, theta).all_coeffs()
        (root,) = (own for own in sp.solve(equations, [a, b, level], dict=True) if own[level] > 0)
        total = n + root[a] + root[b]
        risk = loss.floor + scale * loss.bend / 2 * root[level] / total**2
        return _Equalizer((law.variable + root[a]) / total, risk, (root[a] + i, root[b] + j), int(n) + 1 - i - j)
    return None


def _vertex(found: _Equalizer, values: Sequence[sp.Expr]) -> list[sp.Expr] | None:
    """Weights that give a binomial count of `degree` trials the same marginal law as the beta prior does."""
    if not all(value.is_Rational for value in values):
        return None
    (a, b), degree = found.shapes, found.degree
    counts = range(degree + 1)
    masses = sp.Matrix(
        [[value**x * (1 - value) ** (degree - x) * sp.binomial(degree, x) for value in values] for x in counts]
    )
    scale = sp.radsimp(1 / sp.expand(sp.rf(a + b, degree)))
    wanted = sp.Matrix(
        [
            sp.expand(sp.expand(sp.rf(a, x)) * sp.expand(sp.rf(b, degree - x)) * scale) * sp.binomial(degree, x)
            for x in counts
        ]
    )
    rows = [[mpq(entry.p, entry.q) for entry in row] for row in masses.tolist()]
    near = [own if own.is_Rational else sp.Rational(own.evalf(80)) for own in wanted]
    rough, _ = maximise([1] * len(values), rows, [mpq(own.p, own.q) for own in near])
    support = [index for index, weight in enumerate(rough) if weight > mpq(1, 10**50)]
    if not support or sum(rough) < 1 - mpq(1, 10**50):
        return None
    columns = masses[:, support]
    weights = ((columns.T * columns).inv() * columns.T * wanted).expand()
    if not (columns * weights - wanted).expand().is_zero_matrix or not all(weight.is_positive for weight in weights):
        return None
    return [weights[support.index(index)] if index in support else sp.S.Zero for index in range(len(values))]


def _quadrature_prior(found: _Equalizer, space: Interval, digits: int, engine: str) -> list | None:
    count = found.degree // 2 + 1
    # With an even degree there is a moment to spare, which can be spent on putting a node at an end.
    for end in [None] if found.degree % 2 else [None, space.lower, space.upper]:
        diagonal, off = _recurrence(
            [float(shape) for shape in found.shapes], count, None if end is None else float(end)
        )
        places = _eigenvalues(diagonal, off)
        inner = [place for place in places if end is None or abs(place - float(end)) > 1e-9]
        if len(inner) == count - (end is not None) and all(
            float(space.lower) + 1e-12 < x < float(space.upper) - 1e-12 for x in inner
        ):
            return settle(partial(_nodes_and_weights, found, places, end), digits, engine)
    return None


def _recurrence(shapes: Sequence[Number], count: int, node: Number | None) -> tuple[list[Number], list[Number]]:
    """p[k+1] = (x - diagonal[k]) p[k] - off[k] p[k-1] for a beta law, from its canonical moments."""
    a, total = shapes[0], shapes[0] + shapes[1]
    canonical = [0 * a] + [(a + (j - 1) // 2 if j % 2 else j // 2) / (total + j - 1) for j in range(1, 2 * count)]
    chain = [0 * a] + [(1 - before) * own for before, own in pairwise(canonical)]
    diagonal = [chain[2 * k] + chain[2 * k + 1] for k in range(count)]
    off = [0 * a] + [chain[2 * k - 1] * chain[2 * k] for k in range(1, count)]
    if node is not None:
        pivot = 1.0
        for own, link in zip(diagonal[:-1], off, strict=False):
            pivot = node - own - link / pivot or 1e-300
        diagonal[-1] = node - off[-1] / pivot
    return diagonal, off


def _eigenvalues(diagonal: list[float], off: list[float]) -> list[float]:
    """By bisection on Sturm's count."""

    def below(x: float) -> int:
        pivot, negatives = 1.0, 0
        for own, link in zip(diagonal, off, strict=True):
            pivot = own - x - link / pivot or 1e-300
            negatives += pivot < 0
        return negatives

    places = []
    for index in range(len(diagonal)):
        low, high = -1.0, 2.0
        for _ in range(48):
            low, high = (low, (low + high) / 2) if below((low + high) / 2) > index else ((low + high) / 2, high)
        places.append(low)
    return places


def _nodes_and_weights(
    found: _Equalizer, places: list[float], end: sp.Expr | None, bits: int, arithmetic: Arithmetic
) -> list[Number]:
    bits += 4 * len(places)  # the recurrence loses that many in ball arithmetic
    with arithmetic.precision(bits + 4 * len(places) + 20):
        scope = Scope({}, arithmetic, bits)
        diagonal, off = _recurrence(
            list(map(scope.number, found.shapes)), len(places), None if end is None else scope.number(end)
        )

        def polynomials(x: Number) -> list[Number]:
            values = [0 * x, 0 * x + 1]
            for own, link in zip(diagonal, off, strict=True):
                values.append((x - own) * values[-1] - link * values[-2])
            return values[1:]

        def last(x: Exact) -> Number:
            return polynomials(arithmetic.number(x))[-1]

        nodes = []
        for place in places:
            low, high = ((x, last(x)) for x in (mpq(place) - mpq(1, 2**40), mpq(place) + mpq(1, 2**40)))
            if not low[1] * high[1] < 0:
                raise Imprecise("a node of the prior could not be bracketed")
            is_end = end is not None and abs(place - float(end)) <= 1e-9
            nodes.append(scope.number(end) if is_end else enclose_root(last, low, high, bits, arithmetic))
        norms = [math.prod(off[1 : k + 1], start=arithmetic.number(1)) for k in range(len(places))]
        weights = [
            1 / arithmetic.total(p * p / norm for p, norm in zip(polynomials(x), norms, strict=False)) for x in nodes
        ]
        return [*nodes, *weights]
