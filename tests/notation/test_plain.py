import pytest
import sympy as sp

from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.notation.plain import Reader, parse_condition, parse_formula, symbol
from derive.notation.spelling import spell
from derive.notation.syntax import parse

x, y, p, t, n, theta = map(symbol, ["x", "y", "p", "t", "n", "theta"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("6p(1-p)", 6 * p * (1 - p)),
        ("p(1-p)^2", p * (1 - p) ** 2),
        ("2x^2y", 2 * x**2 * y),
        ("-x^2", -(x**2)),
        ("2^-x y", y / 2**x),
        ("x**2**3", x**8),
        ("2|x| - ||y| - 1|", 2 * abs(x) - abs(abs(y) - 1)),
        ("0.1 + 1e-6", sp.Rational(100001, 1000000)),
        ("95%", sp.Rational(19, 20)),
        ("3/4(1 - x^2)", 3 * (1 - x**2) / 4),
        ("1/t exp(-x/t)", sp.exp(-x / t) / t),
        ("e^-x t^x/x!", sp.exp(-x) * t**x / sp.factorial(x)),
        ("xbar(1 - xbar)", symbol("xbar") * (1 - symbol("xbar"))),
        ("1 if x < t else 2 if x < 2t else 0", sp.Piecewise((1, x < t), (2, x < 2 * t), (0, True))),
        ("gamma(n) gamma", sp.gamma(n) * symbol("gamma")),
        ("θ² − 2πθ", theta**2 - 2 * sp.pi * theta),
        ("½\u00a0× √(2x)", sp.sqrt(2 * x) / 2),
        ("σ₀ + x̄ + t⁻¹", symbol("sigma0") + symbol("xbar") + 1 / t),
        ("log(8, 2) + max(x, 0)", 3 + sp.Max(x, 0)),
    ],
)
def test_formulas_are_read_as_people_type_them(text, expected):
    assert parse_formula(text) == expected


@pytest.mark.parametrize("name", ["lambda", "beta", "gamma", "N", "S", "E", "I", "Q"])
def test_sympys_own_names_are_ordinary(name):
    assert parse_formula(f"2{name} + 1") == 2 * symbol(name) + 1


def test_conditions_and_sets():
    assert parse_condition("1 ≥ x > 0 and y ∈ {1, 2}") == sp.And(x > 0, sp.Ge(1, x), sp.Eq(y, 1) | sp.Eq(y, 2))
    assert Reader().domain(parse("(0, 1]")) == Interval(sp.S.Zero, sp.S.One, lower_open=True)
    assert Reader().domain(parse("{2.0, 1, 2}")) == Points((1, 2))


def test_a_long_list_reads_as_a_short_one_does():
    texts = ["-1.5", "2", ".25", "3e-2"] * 10
    assert Reader().formulas(parse(f"[{', '.join(texts)}]")) == tuple(map(parse_formula, texts))


@pytest.mark.parametrize(
    "text",
    ["9^9^9", "factorial(10^9)", "(10^9)!", "1e999999999", "exp(10^9*log(9))", "(2x)^(10^9)", "exp(exp(exp(10)))"],
)
def test_enormous_numbers_are_refused(text):
    with pytest.raises(InputError, match="too large"):
        parse_formula(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(1 + x", "not closed"),
        ("x + * 2", r"unexpected '\*', at column 5"),
        ("x $ 2", r"unexpected character '\$', at column 3"),
        ("1 000", "operator is missing"),
        ("x^2/2t^2", "ambiguous"),
        ("expp(x)", "did you mean exp"),
        ("f(x)", "unknown function f"),
        ("log x", "needs brackets"),
        ("1/(2 - 2)", "undefined"),
        ("sqrt(-1)", "not a real number"),
        ("x < 1", "not a condition"),
        ("(1,5)", "decimals take a point"),
        ("(" * 500 + "x" + ")" * 500, "nested"),
        ("__import__('os')", "unexpected character"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(text)


def test_sympy_objects_survive_being_spelt():
    formula = sp.Piecewise((sp.E * abs(x) ** sp.Rational(1, 3), (x > 0) & (x < t)), (sp.Max(x, y), True))
    assert parse_formula(spell(formula)) == formula
    assert parse_condition(spell(sp.Eq(x, 2) | (y >= 1))) == sp.Eq(x, 2) | (y >= 1)
