from fractions import Fraction

import pytest
import sympy as sp

from derive import InputError
from derive.tables.grid import read_grid


def values(vary):
    (axis,) = read_grid(vary).axes.values()
    return list(axis)


def test_a_range_includes_both_ends_exactly():
    assert list(map(Fraction, values("b = 1.1:5:0.1"))) == [Fraction(k, 10) for k in range(11, 51)]


@pytest.mark.parametrize(
    ("vary", "expected"),
    [
        ("n = 1, 2, 5,", ["1", "2", "5"]),
        ("n = 1:3, 3:9:3", ["1", "2", "3", "6", "9"]),
        ("n in {1, 2}", ["1", "2"]),
        ("θ = 0.5:−0.5:−0.5", ["0.5", "0", "-0.5"]),
        ("p = 0:1:1/3", ["0", "1/3", "2/3", "1"]),
        ("x = 1e-3, max(1, 2), sqrt(2)", ["0.001", "2", "sqrt(2)"]),
        ("x = 0:pi:pi/2", ["0", "pi/2", "pi"]),
        ({"n": range(2, 7, 2)}, ["2", "4", "6"]),
        ({sp.Symbol("b"): [0.1, Fraction(1, 4), sp.Rational(1, 3), "1:2"]}, ["0.1", "0.25", "1/3", "1", "2"]),
        ({"n": {10, 2}}, ["2", "10"]),
        ({"n": 4}, ["4"]),
    ],
)
def test_lists_and_ranges(vary, expected):
    assert values(vary) == expected


def test_the_last_symbol_changes_fastest():
    assert list(read_grid(["b = 2, 1", "n = 1, 3"])) == [("2", "1"), ("2", "3"), ("1", "1"), ("1", "3")]


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ([], "needs values"),
        ("b =", "no values"),
        ({"b": []}, "no values"),
        ("1:5", "expected a name"),
        ("b = 5:1:0.1", "empty"),
        ("b = 1:5:0", "step of zero"),
        ("b = 1:2:0.3", "both ends"),
        ("b = 1::2", "first:last:step"),
        ("b = 1:2:3:4", "first:last:step"),
        ("b = 1,,2", "expected a number"),
        ("b = 1:oo", "finite"),
        ("b = 1:c", "not a number"),
        ("n = 1,000", "comma"),
        ("b = __import__('os')", "unexpected character"),
        (["b = 1", "b = 2"], "twice"),
        ("b = 0:1:1e-300", "limit of 1,000,000"),
        (["b = 1:2000", "n = 1:2000"], "limit of 1,000,000"),
        ({"n": range(10**30)}, "limit of 1,000,000"),
    ],
)
def test_a_bad_grid_is_refused(vary, cause):
    with pytest.raises(InputError, match=cause):
        read_grid(vary)
