"""Rounding, rules, zeros, polynomial enclosures and linear programmes."""

import random
from decimal import ROUND_HALF_EVEN, Context, Decimal

import mpmath
import pytest
import sympy as sp
from flint import arb
from gmpy2 import mpq
from scipy import optimize

from derive.core.values import Status, Value
from derive.numerics import ARB, MPMATH, Unbounded
from derive.numerics.approximants import Approximant, Segment, holds_between
from derive.numerics.evaluation import Evaluator
from derive.numerics.rounding import as_ball, round_ball, round_exact
from derive.numerics.rules import gauss_rule
from derive.numerics.simplex import maximise
from derive.numerics.zeros import sign_changes

x = sp.Symbol("x", real=True)


def test_rounding_agrees_with_decimal():
    chance = random.Random(1)
    for _ in range(2000):
        digits = chance.randint(1, 6)
        number = Decimal(chance.choice([chance.randint(-9999, 9999) * 5, 99995, 999999])).scaleb(
            chance.randint(-12, 12)
        )
        written = round_exact(mpq(*number.as_integer_ratio()), digits)
        assert Decimal(written) == Context(digits, ROUND_HALF_EVEN).plus(number)
        assert number == 0 or len(Decimal(written).as_tuple().digits) == digits


def test_a_ball_is_rounded_only_when_all_its_members_agree():
    with ARB.precision(100):
        assert round_ball(arb("0.125 +/- 1e-20"), 2) is None
        assert round_ball(arb("0.1250001 +/- 1e-20"), 2) == "0.13"
        assert round_ball(arb("1 +/- 1e-20"), 3) == "1.00"
        assert round_ball(arb("0 +/- 1e-20"), 3) is None
        assert round_ball(arb(10) ** -(10**9) * 3, 2) == "3.0e-1000000000"


def test_a_value_converts_at_any_length():
    third = Value("0." + "3" * 5000, Status.CERTIFIED)
    with mpmath.workdps(5000):
        assert abs(mpmath.mpf(third) * 3 - 1) < mpmath.mpf(10) ** -4990
    with mpmath.workdps(20):
        tiny = mpmath.mpf(Value("2.5e-50000000000", Status.CERTIFIED))
        assert mpmath.almosteq(tiny / mpmath.mpf("2.5e-50000000000"), 1)
    assert float(third) == 1 / 3


@pytest.mark.parametrize("arithmetic", [ARB, MPMATH])
@pytest.mark.parametrize("points", [None, 70, 4096])
def test_gauss_rules_are_exact_for_polynomials(points, arithmetic):
    rule = gauss_rule(12, points, 200, arithmetic)
    centres = [mpq(2 * k + 1 - points, points) for k in range(points or 0)]
    exact = 2 * sum(centre**22 for centre in centres) / points if points else mpq(2, 23)
    with arithmetic.precision(200), ARB.precision(200):
        got = as_ball(arithmetic.dot(rule.weights, [node**22 for node in rule.nodes]))
        assert abs(got - ARB.number(exact)) < 1e-50


def test_all_sign_changes_are_found_or_refused():
    with ARB.precision(100):
        scope = Evaluator({}, ARB, 60)
        close_pair = sp.exp(x) - sp.E * x - sp.Rational(1, 10**12)
        found = [float(scope.number(zero)) for zero in sign_changes(close_pair, x, -sp.oo, sp.oo, scope)]
        assert found == pytest.approx([1 - (2e-12 / sp.E) ** 0.5, 1 + (2e-12 / sp.E) ** 0.5], abs=1e-11)
        with pytest.raises(Unbounded):
            sign_changes(sp.exp(x) - sp.E * x, x, -sp.oo, sp.oo, scope)


def test_a_polynomial_enclosure_sees_a_bump_between_its_points():
    with ARB.precision(200):
        segment = Segment.between(arb(0), arb(2), ARB)
        values = [point.sin() for point in segment.points(32, 200, ARB)]
        sine = [Approximant.through(segment, values, 200, ARB).proved(segment.box().sin().abs_upper(), [arb(0)] * 3)]
        assert holds_between(sine, 0, arb(0), arb(2), lambda value: value < 1 + 1e-12)
        assert not holds_between(sine, 0, arb(0), arb(2), lambda value: value < 1 - 1e-12)
        assert holds_between(sine, 2, arb(0.25), arb(2), lambda value: value < 0)
        assert sine[0].range_on(1, arb(1), arb(1)).contains(arb(1).cos())


@pytest.mark.parametrize("seed", range(20))
def test_simplex_matches_scipy_on_degenerate_programmes(seed):
    chance = random.Random(seed)
    rows = [[chance.randint(-2, 3) for _ in range(5)] for _ in range(6)] + [[1] * 5]
    gains, limits = [chance.randint(-1, 4) for _ in range(5)], [chance.choice([0, 0, 2]) for _ in range(6)] + [3]
    best, prices = maximise(gains, rows, limits)
    value = sum(gain * amount for gain, amount in zip(gains, best, strict=True))
    assert float(value) == pytest.approx(-optimize.linprog([-gain for gain in gains], rows, limits).fun, abs=1e-9)
    assert value == sum(price * limit for price, limit in zip(prices, limits, strict=True))
