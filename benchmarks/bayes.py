"""Time `derive solve` beside SymPy driven by hand: python benchmarks/bayes.py

Each measurement is the processor time of a forked process that has its imports loaded and has solved one unrelated
problem, so no cache knows the problem that is timed. Both routes give a closed form where they can, and 30 digits.
"""

import random
import resource
import statistics
import time
from collections.abc import Callable
from functools import partial

import sympy as sp
from sympy import Rational as R
from sympy import exp, log, oo, sqrt
from timing import in_a_fork

from derive import Problem
from derive.core.timelimit import within

SECONDS_BY_HAND = 20
POINT = {"n": 7, "k": 2, "x": R(1, 5), "a": 3, "b": 2, "s": 4, "m": 1, "l": 3, "f1": 3, "f2": 5, "t": R(3, 10)}
t, d, x, a, b, s, m, ell, f1, f2 = sp.symbols("t d x a b s m l f1 f2", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
u = sp.Symbol("u", real=True)


def mean(kernel: sp.Expr, *span: sp.Expr, of: sp.Expr | None = None) -> sp.Expr:
    return sp.integrate((span[0] if of is None else of) * kernel, span, conds="none") / sp.integrate(
        kernel, span, conds="none"
    )


def chance(kernel: sp.Expr, whole: tuple, part: tuple) -> sp.Expr:
    return sp.integrate(kernel, (t, *part)) / sp.integrate(kernel, (t, *whole))


def quantile(kernel: sp.Expr, level: sp.Expr, upper: sp.Expr) -> sp.Expr:
    return sp.solve(chance(kernel, (0, upper), (0, d)) - level, d)[0]


def linear_rule_risk() -> sp.Expr:
    density = t + 2 * (1 - t) * x
    return sp.integrate((sp.simplify(mean(density, t, 0, 2)) - t) ** 2 * density, (x, 0, 1))


def triangular_mean() -> sp.Expr:
    parts = ((t * (1 - x), 0, x), (x * (1 - t), x, 1))
    first, whole = (sum(sp.integrate(g * part, (t, low, high)) for part, low, high in parts) for g in (t, 1))
    return first / whole


def keys(model: str, prior: str, data: str | list[str] | None = None, **more: object) -> dict[str, object]:
    return {"model": f"X ~ {model}", "prior": f"t ~ {prior}", "data": data, **more}


FLAT = "Uniform(0, 1)"
PROBLEMS: dict[str, tuple[dict[str, object], str, Callable[[], sp.Expr]]] = {
    "two coins": (
        keys("Binomial(5, t)", "{1/3: 3/4, 1/2: 1/4}", "X = 3"),
        "P(t = 1/3)",
        lambda: 1 / (1 + R(1, 4 * 32) / (R(3, 4) * R(4, 243))),
    ),
    "rule of succession": (
        keys("Binomial(n, t)", FLAT, "X = k"),
        "estimate(t)",
        lambda: mean(t**k * (1 - t) ** (n - k), t, 0, 1),
    ),
    "credible probability": (
        keys("Binomial(10, t)", FLAT, "X = 5"),
        "P(0.2366 < t < 0.7634)",
        lambda: chance(t**5 * (1 - t) ** 5, (0, 1), (R("0.2366"), R("0.7634"))),
    ),
    "normal mean": (
        keys("Normal(mean=t, sd=s)", "Normal(mean=m, sd=l)", "mean(X) = x", size="n"),
        "mean(t)",
        lambda: mean(exp(-n * (x - u) ** 2 / (2 * s**2) - (u - m) ** 2 / (2 * ell**2)), u, -oo, oo),
    ),
    "lower end": (
        keys("Uniform(t, 10.5)", "Uniform(9.5, 9.7)", "X = 10"),
        "mean(t)",
        lambda: mean(1 / (R(21, 2) - t), t, R(19, 2), R(97, 10)),
    ),
    "parabolic prior": (
        keys("Binomial(2, t)", "density(6t(1-t), 0 <= t <= 1)", "X = 2"),
        "estimate(t)",
        lambda: mean(t**3 * (1 - t), t, 0, 1),
    ),
    "upper end": (
        keys("Uniform(0, t)", "density(t^-2, t >= 1)", "X = 2"),
        "estimate(t)",
        lambda: mean(t**-3, t, 2, oo),
    ),
    "absolute loss": (
        keys("Bernoulli(t)", FLAT, "X = 1", loss="absolute"),
        "estimate(t)",
        lambda: quantile(t, R(1, 2), 1),
    ),
    "kinked loss": (
        keys("Bernoulli(t)", FLAT, "X = 1", loss="2(t - delta) if delta < t else delta - t"),
        "estimate(t)",
        lambda: quantile(t, R(2, 3), 1),
    ),
    "risk of a rule": (keys("density(t + 2(1-t)x, 0 < x < 1)", "Uniform(0, 2)"), "risk(estimate(t))", linear_rule_risk),
    "two events": (
        keys("Uniform(0, t)", "density(t^-2, t >= 1)", ["X > 1", "X < 1"]),
        "estimate(t)",
        lambda: mean((1 - 1 / t) / t**3, t, 1, oo),
    ),
    "mixture weight": (
        {"likelihood": "t*f1 + (1-t)*f2", "prior": f"t ~ {FLAT}", "assume": ["f1 > 0", "f2 > 0"]},
        "estimate(t)",
        lambda: mean(t * f1 + (1 - t) * f2, t, 0, 1),
    ),
    "triangular peak": (
        keys("density(2x/t if x <= t else 2(1-x)/(1-t), 0 < x < 1)", "Beta(2, 2)", "X = x"),
        "estimate(t)",
        triangular_mean,
    ),
    "first head": (keys("Geometric(t)", FLAT, "X = k"), "estimate(t)", lambda: mean(t * (1 - t) ** (k - 1), t, 0, 1)),
    "gamma and Poisson": (
        keys("Poisson(t)", "Gamma(a, rate=b)", "sum(X) = k", size="n"),
        "mean(t)",
        lambda: mean(t ** (a + k - 1) * exp(-(b + n) * t), t, 0, oo),
    ),
    "beta and binomial": (
        keys("Binomial(n, t)", "Beta(a, b)", "X = k"),
        "mean(t)",
        lambda: mean(t ** (a + k - 1) * (1 - t) ** (b + n - k - 1), t, 0, 1),
    ),
    "linex loss": (
        keys("Poisson(t)", "Gamma(2, rate=1/2)", "X = [3, 0, 2, 5, 1]", loss="linex(3/2)"),
        "estimate(t)",
        lambda: -2 * log(mean(t**12 * exp(-11 * t / 2), t, 0, oo, of=exp(-3 * t / 2))) / 3,
    ),
    "censoring": (
        keys("Exponential(rate=t)", "density(1/t, t > 0)", ["X = [1.2, 0.7, 3.1]", "X > 4"], loss="entropy"),
        "estimate(t)",
        lambda: 1 / mean(t**2 * exp(-9 * t), t, 0, oo, of=1 / t),
    ),
    "Jeffreys' prior": (
        keys("Binomial(12, t)", "jeffreys", "X = 3"),
        "mean(t)",
        lambda: mean(t**3 * (1 - t) ** 9 / sqrt(t * (1 - t)), t, 0, 1),
    ),
    "normal scale": (
        keys("Normal(mean=0, sd=t)", "density(1/t, t > 0)", "X = [1, -2, 3]"),
        "mean(t)",
        lambda: mean(exp(-7 / t**2) / t**4, t, 0, oo),
    ),
    "Laplace prior": (
        keys("Normal(mean=t, sd=1)", "Laplace(0, 1)", "X = 3/2"),
        "mean(t)",
        lambda: mean(exp(-((u - R(3, 2)) ** 2) / 2 - abs(u)), u, -oo, oo),
    ),
    "Cauchy prior": (
        keys("Normal(mean=t, sd=1)", "Cauchy(0, 1)", "X = 2"),
        "mean(t)",
        lambda: mean(exp(-((u - 2) ** 2) / 2) / (1 + u**2), u, -oo, oo),
    ),
    "log moment": (
        {"prior": "t ~ Beta(1, 3/2)"},
        "mean(log(1 - t))",
        lambda: mean(sqrt(1 - t), t, 0, 1, of=log(1 - t)),
    ),
    "truncated normal": (
        keys("Normal(mean=t, sd=1)", "density(1, t > 0)", "X = 1"),
        "mean(t)",
        lambda: mean(exp(-((t - 1) ** 2) / 2), t, 0, oo),
    ),
}


def at_point(formula: sp.Expr) -> complex:
    return complex(formula.subs({name: POINT[name.name] for name in formula.free_symbols}).evalf(30))


def by_derive(name: str) -> tuple[float, complex]:
    statement, ask, _ = PROBLEMS[name]
    start = time.process_time()
    answer = Problem(**statement).ask(ask)
    seconds = time.process_time() - start
    return seconds, at_point(answer.exact) if answer.value is None else complex(float(answer))


def by_hand(name: str) -> tuple[float, complex | None]:
    def work() -> sp.Expr:
        formula = sp.simplify(PROBLEMS[name][2]())
        return formula if formula.free_symbols or formula.has(sp.Integral) else formula.evalf(30)

    start = time.process_time()
    try:
        formula = within(SECONDS_BY_HAND, work)
        seconds = time.process_time() - start
        return seconds, None if formula.has(sp.Integral) else at_point(formula)
    except Exception:  # running out of time, and SymPy's ways of giving up
        return time.process_time() - start, None


def long_sample(model: str, prior: str, draw: Callable[[], float]) -> tuple[float, float]:
    data = f"X = {[draw() for _ in range(100_000)]}"
    start = time.process_time()
    Problem(**keys(model, prior, data)).ask("mean(t)")
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def count() -> int:
    return random.randrange(8)


def measurement() -> float:
    return random.gauss(3, 2)


def main() -> None:
    Problem(**keys("Exponential(scale=t)", "InverseGamma(5, 7)", "X = [8, 9]")).ask("variance(t)")
    sp.simplify(mean(t**-8 * exp(-24 / t), t, 0, oo) + sp.solve(sp.integrate(t**3 / (1 + t**4), (t, 0, d)) - 1, d)[0])
    rows = []
    print(f"{'problem':24}{'derive':>9}{'by hand':>10}")
    for name in PROBLEMS:
        (ours, value), (theirs, other) = (in_a_fork(partial(route, name)) for route in (by_derive, by_hand))
        solved = other is not None and abs(other - value) < 1e-12 * abs(value)
        rows.append((ours, theirs, solved))
        remark = "" if solved else "  no answer" if other is None else "  WRONG"
        print(f"{name:24}{ours:8.3f}s{theirs:9.3f}s{remark}", flush=True)
    times = [ours for ours, _, _ in rows]
    ours, theirs = (sum(row[column] for row in rows if row[2]) for column in (0, 1))
    print(f"\nderive: median {statistics.median(times):.3f} s, slowest {max(times):.2f} s, on {len(rows)} problems")
    both = sum(row[2] for row in rows)
    print(f"on the {both} solved by hand: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f}x")
    for model, prior, draw in (
        ("Poisson(t)", "Gamma(2, rate=1)", count),
        ("Normal(mean=t, sd=2)", "Normal(mean=0, sd=1)", measurement),
    ):
        seconds, megabytes = in_a_fork(partial(long_sample, model, prior, draw))
        print(f"100,000 values of {model}: {seconds:.2f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
