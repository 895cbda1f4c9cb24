import mpmath
import pytest
import sympy as sp

from derive.calculus import totals
from derive.calculus.cases import by_cases, formula_by_cases
from derive.calculus.facts import Facts
from derive.calculus.failures import Infinite
from derive.calculus.tidy import is_closed
from derive.calculus.totals import total
from derive.core.domains import Interval
from derive.notation.plain import parse_condition, parse_formula, symbol
from derive.numerics import digits_of

x, a, b, n = map(symbol, "xabn")


def total_of(term, lower, upper, facts=None, integers=False):
    span = Interval(parse_formula(lower), parse_formula(upper), integers=integers)
    return total(parse_formula(term), x, span, facts or Facts())


@pytest.mark.parametrize(
    ("term", "lower", "upper", "breaks"),
    [
        ("x^5(1 - x)^5", "0.2366", "0.7634", []),
        ("4^50 x^50(1 - x)^50", "0.2", "0.55", [0.4, 0.5]),
        ("x^2(1 - x)^3 log(x/(1 - x))", "0", "1", []),
        ("x/(10.5 - x)", "9.5", "9.7", []),
        ("x^12 exp(-5.5x)", "0", "2", []),
        ("exp(-3/x^2)/x^5", "0", "oo", [1]),
        ("exp(-x - 2/x)/x", "0", "oo", [1]),
        ("x exp(-(x - 3/2)^2/2 - |x|)", "-oo", "oo", [0]),
        ("x/((1 + x^2)(1 + (x - 3)^2))", "-oo", "oo", [0, 3]),
        ("(3 + 2(x - 1)^2)^(-5/2)", "-oo", "2", [0]),
        ("(3 + 2(x - 1)^2)^(-31/3)", "0", "2", []),
        ("x^2/(1 + x)^(13/2)", "1", "oo", []),
        ("exp(-(log(x) - 1)^2/2)", "0", "oo", [1, 10, 100]),
        ("exp(-x)/(1 + exp(-x))^2", "1", "oo", []),
        ("1/(x(x + 1))", "1", "oo", []),
        ("(1 - exp(-x))^2 x exp(-3x)", "0", "oo", []),
    ],
)
def test_integrals_have_closed_forms_that_match_quadrature(term, lower, upper, breaks):
    value = total_of(term, lower, upper)
    assert is_closed(value)
    with mpmath.workdps(30):
        ends = [mpmath.mpf(end.replace("oo", "inf")) for end in (lower, upper)]
        expected = mpmath.quad(sp.lambdify(x, parse_formula(term), "mpmath"), [ends[0], *breaks, ends[1]])
        assert mpmath.mpf(digits_of(value, 25)) / expected == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize(
    ("term", "lower", "upper", "expected"),
    [
        ("x a^x/x!", "0", "oo", "a exp(a)"),
        ("(x/n - a)^2 binomial(n, x) a^x (1 - a)^(n - x)", "0", "n", "a(1 - a)/n"),
        ("x^2 a(1 - a)^(x - 1)", "1", "oo", "(2 - a)/a^2"),
        ("a(1 - a)^(x - 1)", "1", "n", "1 - (1 - a)^n"),
        ("a^x/x! if x > 2 else 0", "0", "oo", "exp(a) - 1 - a - a^2/2"),
        ("a^x/x!", "n", "oo", "exp(a) - " + " - ".join(f"a^{j}/{j}!" for j in range(9))),
        ("binomial(2n, x) a^x", "0", "n", " + ".join(f"binomial(18, {j})*a^{j}" for j in range(10))),
        ("1/(x(x + 1))", "4", "oo", "1/4"),
        ("x^-2", "1", "oo", "pi^2/6"),
        ("x binomial(n, x) gamma(x + a) gamma(n - x + 1)", "0", "n", "n a gamma(a) gamma(a + 1 + n)/gamma(a + 2)"),
    ],
)
def test_sums_have_their_textbook_forms(term, lower, upper, expected):
    facts = Facts().assuming(parse_condition("0 < a < 1 and n >= 2"), integers=[n])
    difference = total_of(term, lower, upper, facts, integers=True) - parse_formula(expected)
    assert abs(difference.subs({a: sp.Rational(2, 7), n: 9}).evalf(30)) < 1e-20


@pytest.mark.parametrize(
    ("term", "lower", "upper"),
    [("x/(1 + x^2)", "-oo", "oo"), ("exp(-x^2)/x", "-1", "2"), ("exp(-x)/x", "0", "oo"), ("1/log(2 + x)", "0", "oo")],
)
def test_divergence_is_recognised(term, lower, upper):
    with pytest.raises(Infinite):
        total_of(term, lower, upper)


def test_convergence_that_depends_on_a_symbol_is_taken_by_cases():
    finite, infinite = by_cases(lambda facts: total_of("x^-a", "1", "oo", facts), Facts())
    assert (finite.conditions, finite.outcome) == ((a > 1,), 1 / (a - 1))
    assert isinstance(infinite.outcome, Infinite)


def test_a_symbolic_end_that_may_fall_either_way_becomes_a_maximum():
    facts = Facts().assuming(a > 0, b > 0)
    value = formula_by_cases(lambda known: total_of("x^-3 if x > a else 0", "b", "oo", known), facts, [a, b])
    assert value == 1 / (2 * sp.Max(a, b) ** 2)


def test_a_wrong_closed_form_is_not_returned(monkeypatch):
    monkeypatch.setattr(totals, "closed_integral", lambda *arguments: sp.Rational(1, 7))
    monkeypatch.setattr(totals, "_by_sympy", lambda *arguments: sp.Rational(1, 7))
    value = total_of("x^7", "0", "17/16")
    assert not is_closed(value)
    assert float(digits_of(value, 15)) == pytest.approx((17 / 16) ** 8 / 8)
