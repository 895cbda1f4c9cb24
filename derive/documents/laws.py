"""Named distributions as books write them, with each convention for their arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy as sp

from derive.core.domains import Interval
from derive.distributions.distribution import Distribution
from derive.distributions.families import FAMILIES

VALUE = sp.Dummy("value", real=True)
Spelling = tuple[str, Callable[..., Distribution]]  # words for the report, and the law from the arguments


def _by(name: str, *keywords: str, words: str = "") -> Spelling:
    return words, lambda *values: FAMILIES[name](VALUE, **dict(zip(keywords, values, strict=True)))


def _normal(keyword: str) -> Spelling:
    return _by("Normal", "mean", keyword, words=f"the normal's second argument as its {keyword}")


def _log_normal(mean: sp.Expr, variance: sp.Expr) -> Distribution:
    return FAMILIES["LogNormal"](VALUE, mu=mean, sigma=sp.sqrt(variance))


def _failures(p: sp.Expr) -> Distribution:
    return FAMILIES["NegativeBinomial"](VALUE, r=sp.S.One, p=p)


def _student(df: sp.Expr) -> Distribution:
    return FAMILIES["StudentT"](VALUE, df=df, location=sp.S.Zero, scale=sp.S.One)


# The spellings of a name, in lower case; how many arguments it takes; and its conventions, the commonest first.
_NAMED: tuple[tuple[str, int, tuple[Spelling, ...]], ...] = (
    ("n 𝓝 normal norm gaussian", 2, (_normal("variance"), _normal("sd"), _normal("precision"))),
    ("gamma gam ga γ 𝓖", 2, (_by("Gamma", "shape", "rate"), _by("Gamma", "shape", "scale", words="gamma by scale"))),
    ("exp exponential expo", 1, (_by("Exponential", "rate"), _by("Exponential", "scale", words="exponential by mean"))),
    ("beta bet be", 2, (_by("Beta", "a", "b"),)),
    ("bin binomial binom b", 2, (_by("Binomial", "n", "p"),)),
    ("bern bernoulli ber", 1, (_by("Bernoulli", "p"),)),
    ("poiss poisson pois poi po", 1, (_by("Poisson", "rate"),)),
    (
        "u 𝓤 unif uniform",
        2,
        (_by("Uniform", "lower", "upper"), _by("DiscreteUniform", "lower", "upper", words="a discrete uniform")),
    ),
    ("geom geometric geo", 1, (_by("Geometric", "p"), ("the geometric as counting failures", _failures))),
    ("χ chisq chisquared", 1, (_by("ChiSquared", "df"),)),
    ("t", 1, (("", _student),)),
    ("studentt", 3, (_by("StudentT", "df", "location", "scale"),)),
    ("ln𝓝 lnn lognormal log-normal", 2, (("", _log_normal), _by("LogNormal", "mu", "sigma", words="log-normal by sd"))),
    ("invgamma inv-gamma inversegamma inverse-gamma", 2, (_by("InverseGamma", "shape", "scale"),)),
    ("cauchy", 2, (_by("Cauchy", "location", "scale"),)),
    ("laplace lap", 2, (_by("Laplace", "location", "scale"),)),
    ("logistic", 2, (_by("Logistic", "location", "scale"),)),
    ("rayleigh", 1, (_by("Rayleigh", "scale"),)),
    (
        "pareto",
        2,
        (
            _by("Pareto", "shape", "scale"),
            ("Pareto with its scale first", lambda s, a: FAMILIES["Pareto"](VALUE, shape=a, scale=s)),
        ),
    ),
)
_SPELLINGS = {(name, count): spellings for names, count, spellings in _NAMED for name in names.split()}


def conventions_for(name: str, arguments: Sequence[sp.Expr], keywords: Sequence[str] = ()) -> tuple[Spelling, ...]:
    """The ways to read a law so written; none if it is not known. `keywords` are those written, as in `sd = 2`."""
    spellings = _SPELLINGS.get((name.lower(), len(arguments)), ())
    if spellings and all(keywords) and keywords and name in FAMILIES:
        allowed = [argument.spellings for argument in FAMILIES[name].arguments]
        if all(keyword in known for keyword, known in zip(keywords, allowed, strict=True)):
            return (_by(name, *keywords),)
    # A square in the normal's second place says that it is a variance.
    is_square = any(power.exp == 2 for power in arguments[-1].atoms(sp.Pow)) if arguments else False
    return spellings[:1] if len(spellings) == 3 and is_square else spellings


def range_of(law: Distribution) -> Interval:
    """A named law is never a table of masses."""
    assert isinstance(law.support, Interval)
    return law.support


def mean_under(law: Distribution, quantity: sp.Expr, variable: sp.Expr) -> sp.Expr:
    value = sp.Dummy("x", real=True)
    return _total(law, quantity.xreplace({variable: value}) * law.density_at(value), value, range_of(law).upper)


def probability_up_to(law: Distribution, bound: sp.Expr, is_strict: bool) -> sp.Expr:
    value = sp.Dummy("x", real=True)
    last = (sp.ceiling(bound) - 1 if is_strict else sp.floor(bound)) if law.discrete else bound
    inside = _total(law, law.density_at(value), value, last)
    outside = [(0, last < range_of(law).lower), (1, last > range_of(law).upper)]
    return sp.Piecewise(*outside, (inside, True))


def _total(law: Distribution, term: sp.Expr, value: sp.Symbol, last: sp.Expr) -> sp.Expr:
    return (sp.Sum if law.discrete else sp.Integral)(term, (value, range_of(law).lower, last))
