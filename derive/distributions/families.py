"""The named families. One declaration gives a family's spellings, validation, density and support."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

import sympy as sp
from sympy import S, binomial, exp, factorial, gamma, log, oo, pi, sqrt

from derive.core.domains import Interval
from derive.distributions.distribution import Distribution, Requirement

REALS = Interval()
POSITIVE = Interval(S.Zero, oo, lower_open=True)
NONNEGATIVE = Interval(S.Zero)
UNIT = Interval(S.Zero, S.One)
COUNTS = Interval(S.Zero, integers=True)
_WORDS = {
    REALS: "a real number",
    POSITIVE: "positive",
    NONNEGATIVE: "at least 0",
    UNIT: "between 0 and 1",
    (SUCCESS := Interval(S.Zero, S.One, lower_open=True)): "above 0 and at most 1",
    COUNTS: "a whole number, at least 0",
    (INTEGERS := Interval(integers=True)): "a whole number",
}


@dataclass(frozen=True, eq=False)
class Argument:
    """Books disagree on an argument with `alternatives`, so it must be named; each converts to the first spelling."""

    name: str
    domain: Interval = POSITIVE
    alternatives: Mapping[str, Callable[[sp.Expr], sp.Expr]] = field(default_factory=dict)

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.alternatives)


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    arguments: tuple[Argument, ...]
    support: Interval | Callable[..., Interval]
    density: Callable[..., sp.Expr]

    def __call__(self, variable: sp.Symbol, **values: sp.Expr) -> Distribution:
        """The member with these arguments, given in order and by any of their spellings."""
        formula, placeholders = _template(self, variable, tuple(values))
        support = self.support(*values.values()) if callable(self.support) else self.support
        requirements = [
            Requirement(value, argument.domain, f"the {name} of {self.name} must be {_WORDS[argument.domain]}")
            for argument, (name, value) in zip(self.arguments, values.items(), strict=True)
        ]
        if "upper" in values:
            width = values["upper"] - values["lower"]
            least = NONNEGATIVE if support.integers else POSITIVE
            requirements.append(Requirement(width, least, f"upper - lower of {self.name} must be {_WORDS[least]}"))
        bindings = tuple(zip(placeholders, values.values(), strict=True))
        return Distribution(variable, formula, support, bindings, self.name, tuple(requirements))


@cache
def _template(family: Family, variable: sp.Symbol, names: tuple[str, ...]) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    placeholders, converted = [], []
    for argument, name in zip(family.arguments, names, strict=True):
        placeholder = sp.Dummy(name, real=True, positive=argument.domain.lower == 0 or None)
        placeholders.append(placeholder)
        converted.append(placeholder if name == argument.name else argument.alternatives[name](placeholder))
    return family.density(variable, *converted), tuple(placeholders)


_SD = Argument("sd", alternatives={"variance": sqrt, "precision": lambda precision: 1 / sqrt(precision)})
_RATE = Argument("rate", alternatives={"scale": lambda scale: 1 / scale})
_SHAPE, _SCALE, _LOCATION, _DF = Argument("shape"), Argument("scale"), Argument("location", REALS), Argument("df")

_DECLARED = (
    Family(
        "Normal",
        (Argument("mean", REALS), _SD),
        REALS,
        lambda x, m, s: exp(-((x - m) ** 2) / (2 * s**2)) / (sqrt(2 * pi) * s),
    ),
    Family("Exponential", (_RATE,), NONNEGATIVE, lambda x, r: r * exp(-r * x)),
    Family("Gamma", (_SHAPE, _RATE), POSITIVE, lambda x, a, r: r**a * x ** (a - 1) * exp(-r * x) / gamma(a)),
    Family("InverseGamma", (_SHAPE, _SCALE), POSITIVE, lambda x, a, s: s**a * x ** (-a - 1) * exp(-s / x) / gamma(a)),
    Family(
        "Beta",
        (Argument("a"), Argument("b")),
        Interval(S.Zero, S.One, lower_open=True, upper_open=True),
        lambda x, a, b: gamma(a + b) / (gamma(a) * gamma(b)) * x ** (a - 1) * (1 - x) ** (b - 1),
    ),
    Family("Uniform", (Argument("lower", REALS), Argument("upper", REALS)), Interval, lambda x, a, b: 1 / (b - a)),
    Family("Cauchy", (_LOCATION, _SCALE), REALS, lambda x, m, s: s / (pi * (s**2 + (x - m) ** 2))),
    Family("Laplace", (_LOCATION, _SCALE), REALS, lambda x, m, s: exp(-abs(x - m) / s) / (2 * s)),
    Family(
        "Logistic", (_LOCATION, _SCALE), REALS, lambda x, m, s: exp((m - x) / s) / (s * (1 + exp((m - x) / s)) ** 2)
    ),
    Family(
        "StudentT",
        (_DF, _LOCATION, _SCALE),
        REALS,
        lambda x, v, m, s: (
            gamma((v + 1) / 2) / (gamma(v / 2) * sqrt(v * pi) * s) * (1 + (x - m) ** 2 / (v * s**2)) ** (-(v + 1) / 2)
        ),
    ),
    Family("ChiSquared", (_DF,), POSITIVE, lambda x, v: x ** (v / 2 - 1) * exp(-x / 2) / (2 ** (v / 2) * gamma(v / 2))),
    Family("Pareto", (_SHAPE, _SCALE), lambda a, s: Interval(s), lambda x, a, s: a * s**a * x ** (-a - 1)),
    Family("Weibull", (_SHAPE, _SCALE), POSITIVE, lambda x, k, s: k * x ** (k - 1) * exp(-(x**k) / s**k) / s**k),
    Family("Rayleigh", (_SCALE,), POSITIVE, lambda x, s: x * exp(-(x**2) / (2 * s**2)) / s**2),
    Family(
        "LogNormal",
        (Argument("mu", REALS), Argument("sigma")),
        POSITIVE,
        lambda x, m, s: exp(-((log(x) - m) ** 2) / (2 * s**2)) / (sqrt(2 * pi) * s * x),
    ),
    Family(
        "Bernoulli",
        (Argument("p", UNIT),),
        Interval(S.Zero, S.One, integers=True),
        lambda x, p: p**x * (1 - p) ** (1 - x),
    ),
    Family(
        "Binomial",
        (Argument("n", COUNTS), Argument("p", UNIT)),
        lambda n, p: Interval(S.Zero, n, integers=True),
        lambda x, n, p: binomial(n, x) * p**x * (1 - p) ** (n - x),
    ),
    Family("Poisson", (Argument("rate", NONNEGATIVE),), COUNTS, lambda x, r: r**x * exp(-r) / factorial(x)),
    Family("Geometric", (Argument("p", SUCCESS),), Interval(S.One, integers=True), lambda x, p: p * (1 - p) ** (x - 1)),
    Family(
        "NegativeBinomial",
        (Argument("r"), Argument("p", SUCCESS)),
        COUNTS,
        lambda x, r, p: binomial(x + r - 1, x) * p**r * (1 - p) ** x,
    ),
    Family(
        "DiscreteUniform",
        (Argument("lower", INTEGERS), Argument("upper", INTEGERS)),
        lambda a, b: Interval(a, b, integers=True),
        lambda x, a, b: 1 / (b - a + 1),
    ),
)
FAMILIES = {family.name: family for family in _DECLARED}
