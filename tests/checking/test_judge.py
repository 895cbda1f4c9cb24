"""Each true claim is proved, and the same claim with one slip in it is refuted."""

from random import Random

import pytest
import sympy as sp

from derive.checking.claims import Claim, Context, Outcome, Relation
from derive.checking.judge import check

a, b, d, k, m, n, p, s, t, x, y, B, R_a, R_b = sp.symbols("a b d k m n p s t x y B R_a R_b", real=True)
i = sp.Symbol("i", integer=True)
X = sp.IndexedBase("X", real=True)
f, g, q, h, D = sp.symbols("f g q h D", cls=sp.Function)
LINE = (x, -sp.oo, sp.oo)


def two_point(total, span):
    return Context(
        facts=(
            *(a > 0, a < b, p > 0, p < 1, f(x) > 0, g(x) > 0),
            *(sp.Eq(total(density(x), span), 1) for density in (f, g)),
        ),
        definitions={
            d: b - a,
            D: sp.Lambda(x, (1 - p) * f(x) + p * g(x)),
            q: sp.Lambda(x, p * g(x) / D(x)),
            h: sp.Lambda(x, d**2 * p * (1 - p) * f(x) * g(x) / D(x)),
            R_a: d**2 * total(f(x) * q(x) ** 2, span),
            R_b: d**2 * total(g(x) * (1 - q(x)) ** 2, span),
            B: total(h(x), span),
        },
    )


def normal(value, scale):
    return sp.exp(-(value**2) / (2 * scale**2)) / (scale * sp.sqrt(2 * sp.pi))


def over_sample(binder, term):
    return binder(term, (i, 1, n))


CONTINUOUS = two_point(sp.Integral, LINE)
DISCRETE = two_point(sp.Sum, (x, 0, sp.oo))
SAMPLE = Context((a > 0, a < b, n >= 1), frozenset({n}))
COUNTS = Context((a > 0, b > 0, p > 0, p < 1, k >= 0, k <= n, X[i] >= 0), frozenset({n, k}))
SQUARES = over_sample(sp.Sum, X[i] ** 2)
TOTAL = over_sample(sp.Sum, X[i])
CURVATURE = sp.Derivative(p * (1 - p) / D(x), p, 2)

# name: (context, left, relation, the right side, a wrong right side)
CLAIMS = {
    "slope": (CONTINUOUS, sp.Derivative(B, p), "=", R_b - R_a, R_a - R_b),
    "slope of a sum": (DISCRETE, sp.Derivative(B, p), "=", R_b - R_a, R_b + R_a),
    "mixture": (CONTINUOUS, B, "=", (1 - p) * R_a + p * R_b, p * R_a + (1 - p) * R_b),
    "end point": (CONTINUOUS, sp.Subs(R_a, p, 1), "=", d**2, d),
    "other end point": (DISCRETE, sp.Subs(R_b, p, 0), "=", d**2, 0),
    "curvature": (CONTINUOUS, CURVATURE, "=", -2 * f(x) * g(x) / D(x) ** 3, -2 * f(x) * g(x) / D(x) ** 2),
    "concavity": (CONTINUOUS, CURVATURE, "<", 0, -(10**6)),
    "positive risk": (CONTINUOUS, B, ">", 0, d**2),
    "bound": (CONTINUOUS, h(x), "<=", d**2 * f(x), d**2 * f(x) / 9),
    "dominated": (CONTINUOUS, abs(sp.Derivative(h(x), p)), "<=", d**2 * (f(x) + g(x)), d**2 * (f(x) - g(x))),
    "likelihood ratio": (
        SAMPLE,
        normal(x, b) / normal(x, a),
        "=",
        a / b * sp.exp(x**2 * (b**2 - a**2) / (2 * a**2 * b**2)),
        b / a * sp.exp(x**2 * (b**2 - a**2) / (2 * a**2 * b**2)),
    ),
    "factorisation": (
        SAMPLE,
        over_sample(sp.Product, normal(X[i], a)),
        "=",
        (2 * sp.pi * a**2) ** (-n / 2) * sp.exp(-SQUARES / (2 * a**2)),
        (2 * sp.pi * a**2) ** (-n) * sp.exp(-SQUARES / (2 * a**2)),
    ),
    "counts": (
        COUNTS,
        over_sample(sp.Product, a ** X[i] * sp.exp(-a) / sp.factorial(X[i])),
        "=",
        a**TOTAL * sp.exp(-n * a) / over_sample(sp.Product, sp.factorial(X[i])),
        a**TOTAL * sp.exp(-a) / over_sample(sp.Product, sp.factorial(X[i])),
    ),
    "centred squares": (
        SAMPLE,
        over_sample(sp.Sum, (X[i] - TOTAL / n) ** 2),
        "=",
        SQUARES - TOTAL**2 / n,
        SQUARES - TOTAL**2,
    ),
    "gamma shift": (COUNTS, sp.beta(a + 1, b) / sp.beta(a, b), "=", a / (a + b), a / (a + b + 1)),
    "binomial": (COUNTS, sp.binomial(n + 1, k + 1), "=", sp.binomial(n, k) * (n + 1) / (k + 1), sp.binomial(n, k)),
    "logarithm": (COUNTS, sp.log(p**k * (1 - p) ** (n - k)), "=", k * sp.log(p / (1 - p)) + n * sp.log(1 - p), 0),
    "root of a square": (Context(), sp.sqrt(x**2 + 2 * x + 1), "=", abs(x + 1), x + 1),
    "cases": (Context(), sp.Piecewise((x, x > y), (y, True)), "=", (x + y + abs(x - y)) / 2, (x + y - abs(x - y)) / 2),
    "quadratic": (Context(), x**2 + y**2, ">=", x * y, 3 * x * y),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_true_claim_is_proved(name):
    context, left, relation, right, _ = CLAIMS[name]
    assert check(Claim(left, Relation(relation), sp.S(right)), context).outcome is Outcome.PROVED


@pytest.mark.parametrize("name", CLAIMS)
def test_a_slip_is_refuted(name):
    context, left, relation, _, wrong = CLAIMS[name]
    assert check(Claim(left, Relation(relation), sp.S(wrong)), context).outcome is Outcome.REFUTED


NOT_ALWAYS_TRUE = {
    "root of a square": (Context(), sp.sqrt(x**2), "=", x),
    "power of a power": (Context(), (x**2) ** y, "=", (x**3) ** (2 * y / 3) + sp.Piecewise((1, x > 3), (0, True))),
    "alternating sign": (Context((), frozenset({n})), (-1) ** n, "=", sp.S.One),
    "closed end": (Context((p >= 0, p <= 1)), p * (1 - p), ">", sp.S.Zero),
    "fact about the free symbol only": (
        Context((x > 0,)),
        sp.Integral(abs(x), (x, -1, 1)),
        "=",
        sp.Integral(x, (x, -1, 1)),
    ),
    "empty sum": (Context((n >= 0,), frozenset({n})), sp.Sum(sp.exp(i), (i, 1, n)), ">", sp.S.Zero),
    "reversed range": (Context(), sp.Integral(sp.exp(x**2), (x, a, b)), ">=", sp.S.Zero),
    "positive only on the right": (Context((x > 0, f(x) > 0)), f(-x), ">", sp.S.Zero),
    "contradictory facts": (Context((x > 1, x < 0)), x, "=", x + 1),
    "moving jump": (
        Context((t > 0, t < 1)),
        sp.Derivative(sp.Integral(sp.Piecewise((1, x < t), (0, True)), (x, 0, 1)), t),
        "=",
        sp.S.Zero,
    ),
}


@pytest.mark.parametrize("name", NOT_ALWAYS_TRUE)
def test_a_claim_that_can_fail_is_not_proved(name):
    context, left, relation, right = NOT_ALWAYS_TRUE[name]
    assert check(Claim(left, Relation(relation), right), context).outcome is not Outcome.PROVED


@pytest.mark.parametrize("seed", range(30))
def test_a_proved_sign_holds_on_a_grid(seed):
    random = Random(seed)
    polynomial = sum(random.randint(-2, 4) * p ** random.randint(0, 2) * a ** random.randint(0, 2) for _ in range(4))
    verdict = check(Claim(sp.S(polynomial), Relation.AT_LEAST, sp.S.Zero), Context((p > 0, p < 1, a > p)))
    if verdict.outcome is Outcome.REFUTED:
        point = {sp.Symbol(name, real=True): sp.Rational(value) for name, value in verdict.witness.point.items()}
        assert sp.S(polynomial).xreplace(point) < 0
        assert not point or 0 < point[p] < min(1, point[a])
    else:
        grid = [
            {p: sp.Rational(k, 8), a: sp.Rational(k, 8) + sp.Rational(3**j, 9)} for k in range(1, 8) for j in range(5)
        ]
        assert all(sp.S(polynomial).xreplace(point) >= 0 for point in grid)


def test_what_has_no_normal_form_is_tested_and_not_proved():
    claim = Claim(sp.Integral(x ** (a - 1) * sp.exp(-x), (x, 0, sp.oo)), Relation.EQUAL, sp.gamma(a))
    assert check(claim, Context((a > 0,))).outcome is Outcome.TESTED


def test_a_difference_far_below_double_precision_is_refuted():
    claim = Claim(sp.exp(sp.pi * sp.sqrt(163)), Relation.EQUAL, sp.Integer(640320**3 + 744))
    assert check(claim, Context()).outcome is Outcome.REFUTED
