"""Reducing a sample to a one-dimensional sufficient statistic, and deriving that statistic's law.

Two kinds of model reduce. In an exponential family, log f = A(θ) + η(θ) Y(x) + h(x) and the statistic is the sum of
the Y. Its cumulants are derivatives of A, and the way its variance depends on its mean names its law (Morris, 1982).
Where an end of the support moves with θ and f = c(θ) h(x), the statistic is the sample's extreme.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import sympy as sp

from derive.calculus.logarithms import log_slope
from derive.checking.claims import Claim, Relation
from derive.checking.steps import Derivation
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution, Values
from derive.distributions.families import FAMILIES
from derive.notation.guarded import substitute
from derive.notation.plain import fresh_symbol
from derive.notation.statistics import SampleMax, SampleMin, SampleSum, Statistic

_SIZE = sp.Dummy("n", positive=True)


@dataclass(frozen=True)
class Reduction:
    """`size` draws from `model` say no more about `parameter` than `kind` of their `term`, whose law is `law`."""

    model: Distribution
    parameter: sp.Symbol
    size: sp.Expr
    kind: type[Statistic] | None  # None for a single observation
    term: sp.Expr  # in the model's variable
    term_law: Distribution  # of one draw's term
    law: Distribution

    def statistic_of(self, name: str) -> sp.Expr:
        """As a formula in the sample `name`_1, ..., `name`_n."""
        if self.kind is None:
            return sp.Symbol(name, real=True)
        index = sp.Symbol(fresh_symbol("ijk", self.model.free_symbols | self.size.free_symbols).name, integer=True)
        term = self.term.xreplace({self.model.variable: sp.IndexedBase(name, real=True)[index]})
        return sp.Sum(term, (index, 1, self.size)) if self.kind is SampleSum else self.kind(term)

    @property
    def statistic(self) -> sp.Expr:
        return self.statistic_of(self.model.variable.name.upper())

    def substitute(self, values: Values) -> Reduction:
        return replace(
            self,
            model=self.model.substitute(values),
            size=substitute(self.size, values),
            term=substitute(self.term, values),
            term_law=self.term_law.substitute(values),
            law=self.law.substitute(values),
        )

    def add_steps(self, derivation: Derivation) -> None:
        """Show why the statistic is sufficient and has its law. The derivation is left with the facts it had."""
        if self.kind is None:
            return
        outer = derivation.context
        requirements = (condition for item in self.model.requirements for condition in item.conditions)
        derivation.suppose(*(fact for fact in requirements if fact is not sp.true))
        (_add_sum_steps if self.kind is SampleSum else _add_extreme_steps)(self, derivation)
        derivation.context = outer


def reduce_sample(distribution: Distribution, size: sp.Expr, parameter: sp.Symbol) -> Reduction:
    """Raises InputError where there is no one-dimensional sufficient statistic with a tractable law."""
    if size == 1:
        return Reduction(distribution, parameter, size, None, distribution.variable, distribution, distribution)
    taken = distribution.free_symbols | size.free_symbols | {parameter, distribution.variable}
    general = _reduce(distribution, parameter, fresh_symbol("tsuvw", taken))
    if general is None:
        raise InputError(
            f"a sample of size {size} from {distribution.describe()} has no one-dimensional sufficient statistic "
            f"for {parameter} with a tractable law"
        )
    return general.substitute({_SIZE: size})


@lru_cache(maxsize=128)
def _reduce(model: Distribution, parameter: sp.Symbol, t: sp.Symbol) -> Reduction | None:
    if not isinstance(model.support, Interval) or parameter not in model.free_symbols:
        return None
    moving = [(placeholder, value) for placeholder, value in model.bindings if value.has(parameter)]
    if model.family and len(moving) == 1 and moving[0][1] != parameter:
        # Reduce for the family's own argument, whatever formula in the parameter that is.
        own, formula = sp.Dummy(real=True), moving[0][1]
        values = {name: own if value == formula else value for name, value in model.arguments.items()}
        inner = _reduce(FAMILIES[model.family](model.variable, **values), own, t)
        return inner and replace(inner.substitute({own: formula}), parameter=parameter)
    return (_reduce_to_extreme if parameter in model.support.free_symbols else _reduce_to_sum)(model, parameter, t)


def separate(log_density: sp.Expr, x: sp.Symbol, parameters: set[sp.Symbol]) -> dict[sp.Expr, sp.Expr] | None:
    """Write the part that involves the parameters as a sum of Y(x) η(θ): the η by Y, with A(θ) under the key 1."""
    weights: dict[sp.Expr, sp.Expr] = {}
    pending = [term for term in sp.Add.make_args(log_density) if term.has(*parameters)]
    while pending:
        weight, shape = pending.pop().as_independent(x, as_Add=False)
        if shape.is_Add:
            pending += [weight * term for term in shape.args]
            continue
        if not shape.has(*parameters):
            if weight.has(*parameters):
                weights[shape] = weights.get(shape, 0) + weight
            continue
        opened = sp.expand(shape, force=True, power_exp=False)
        if opened == shape:
            return None
        pending += [weight * term for term in sp.Add.make_args(opened)]
    return weights


def _reduce_to_sum(model: Distribution, theta: sp.Symbol, t: sp.Symbol) -> Reduction | None:
    x = model.variable
    weights = separate(model.log_density, x, {theta})
    if not weights:
        return None
    normaliser_slope = log_slope(weights.pop(sp.S.One, sp.S.Zero), theta)
    slopes = {shape: log_slope(weight, theta) for shape, weight in weights.items()}
    slopes = {shape: slope for shape, slope in slopes.items() if _tidy(slope) != 0}
    if not slopes:
        return None
    slope = slopes[max(slopes, key=sp.default_sort_key)]
    term = sp.Add(*(_tidy(other / slope) * shape for shape, other in slopes.items()))
    if term.has(theta):
        return None

    mean = _tidy(-normaliser_slope / slope)
    variance = _tidy(mean.diff(theta) / slope)
    if variance == 0:
        return None
    tilt = _tidy(variance.diff(theta) / slope / variance)  # dV/dμ
    curvature = _tidy(tilt.diff(theta) / slope / variance / 2)
    if curvature.has(theta):
        return None
    found = (_count_law if model.discrete else _continuous_law)(model, term, mean, variance, tilt, curvature)
    if found is None or found[0].has(theta):
        return None
    term, name, arguments, additive = found
    summed = {key: value * _SIZE if key in additive else value for key, value in arguments.items()}
    return Reduction(model, theta, _SIZE, SampleSum, term, FAMILIES[name](t, **arguments), FAMILIES[name](t, **summed))


_Found = tuple[sp.Expr, str, dict[str, sp.Expr], tuple[str, ...]]
"""The term, its family and arguments, and the arguments that add up over independent draws."""


def _continuous_law(
    model: Distribution, term: sp.Expr, mean: sp.Expr, variance: sp.Expr, tilt: sp.Expr, curvature: sp.Expr
) -> _Found | None:
    if tilt == 0:
        return term, "Normal", {"mean": mean, "variance": variance}, ("mean", "variance")
    if curvature == 0 or _tidy(tilt**2 - 4 * curvature * variance) != 0:
        return None
    shape, scale = 1 / curvature, _tidy(tilt / 2)
    term = _shortest(term + _tidy(shape * scale - mean))
    if _is_negative_on(term, model):
        term, scale = -term, -scale
    spelling = {"rate": 1 / scale} if sp.numer(scale).is_number and not scale.is_number else {"scale": scale}
    return term, "Gamma", {"shape": shape, **spelling}, ("shape",)


def _count_law(
    model: Distribution, term: sp.Expr, mean: sp.Expr, variance: sp.Expr, tilt: sp.Expr, curvature: sp.Expr
) -> _Found | None:
    assert isinstance(model.support, Interval)
    first = model.support.lower
    excess = _tidy(mean - first)
    if term != model.variable or _tidy(variance - excess - curvature * excess**2) != 0:
        return None
    if curvature == 0:
        return term - first, "Poisson", {"rate": excess}, ("rate",)
    if model.support.upper == sp.oo:
        return term - first, "NegativeBinomial", {"r": 1 / curvature, "p": _tidy(excess / variance)}, ("r",)
    return term - first, "Binomial", {"n": -1 / curvature, "p": _tidy(-curvature * excess)}, ("n",)


def _tidy(expression: sp.Expr) -> sp.Expr:
    """In lowest terms, so that a formula that does not depend on a symbol does not show it."""
    if all(factor.as_base_exp()[0].is_Atom and not factor.exp.is_Add if factor.is_Pow else factor.is_Atom
           for factor in sp.Mul.make_args(expression)):  # fmt: skip
        return expression
    return sp.powsimp(sp.factor(sp.cancel(sp.expand_power_exp(expression))))


def _shortest(term: sp.Expr) -> sp.Expr:
    return min(term, sp.factor(term), key=sp.count_ops) if term.is_Add else term


def _is_negative_on(term: sp.Expr, model: Distribution) -> bool:
    """For a term that keeps one sign on the support."""
    support = model.support.substitute(dict.fromkeys(model.free_symbols, sp.Rational(7, 5)))
    assert isinstance(support, Interval)
    lower, upper, share = support.lower, support.upper, sp.Rational(3, 7)
    if lower.is_finite and upper.is_finite:
        point = lower + share * (upper - lower)
    else:
        point = lower + share if lower.is_finite else upper - share if upper.is_finite else share
    values = dict.fromkeys(model.free_symbols, sp.Rational(7, 5)) | {model.variable: point}
    return bool(term.xreplace(values).is_negative)


def _reduce_to_extreme(model: Distribution, theta: sp.Symbol, t: sp.Symbol) -> Reduction | None:
    x, support = model.variable, model.support
    assert isinstance(support, Interval)
    weights = separate(model.log_density, x, {theta})
    if weights is None or any(_tidy(weight.diff(theta)) != 0 for shape, weight in weights.items() if shape != 1):
        return None
    lower, upper, term = support.lower, support.upper, x
    if lower.has(theta) and upper.has(theta):
        centre = (lower + upper) / 2
        if centre.has(theta) or model.discrete:
            return None
        lower, upper, term = sp.S.Zero, upper - centre, abs(x - centre)
    kind, end = (SampleMax, upper) if upper.has(theta) else (SampleMin, lower)
    if end.diff(theta).has(theta):
        return None

    # With f = c(θ) h(x), the chance of falling short of t is c(θ) over the c of the support that ends at t.
    constant = sp.Mul(*map(_exponential, sp.Add.make_args(weights.get(sp.S.One, sp.S.Zero))))
    inside = constant / constant.xreplace({theta: theta + (t - end) / end.diff(theta)})
    inside, direction = sp.powsimp(inside, force=True), 1 if kind is SampleMax else -1
    span = replace(support, lower=lower, upper=upper)

    def law(size: sp.Expr) -> Distribution:
        if model.discrete:
            stay = inside.xreplace({t: t - direction}) / inside
            return Distribution.typed(t, inside**size * (1 - stay**size), span)
        hazard = 1 / (direction * _tidy(inside / inside.diff(t)))
        return Distribution.typed(t, size * inside**size * hazard, span)

    carried = model.requirements
    laws = (replace(law(size), requirements=carried) for size in (sp.S.One, _SIZE))
    return Reduction(model, theta, _SIZE, kind, term, *laws)


def _exponential(term: sp.Expr) -> sp.Expr:
    return sp.exp(sp.logcombine(term, force=True))


def _add_sum_steps(reduction: Reduction, derivation: Derivation) -> None:
    model, theta, one = reduction.model, reduction.parameter, reduction.term_law
    _suppose_inside(derivation, model)
    derivation.equate(
        sp.Derivative(model.log_density, theta),
        sp.Derivative(one.log_density.xreplace({one.variable: reduction.term}), theta),
        "As a function of ", theta, ", the likelihood of one draw is that of ", one.describe(), " at ", reduction.term,
        ". That family is complete, so it is the law of this term",
    )  # fmt: skip
    _cite_law(reduction, derivation, "independent draws add up to ", reduction.law.describe())


def _add_extreme_steps(reduction: Reduction, derivation: Derivation) -> None:
    model, one = reduction.model, reduction.term_law
    _suppose_inside(derivation, model)
    derivation.equate(
        sp.Derivative(model.log_density, reduction.parameter),
        sp.Derivative(one.log_density, reduction.parameter),
        "On the support, the density depends on ", reduction.parameter, " only through a factor that is free of ",
        model.variable,
    )  # fmt: skip
    _cite_law(reduction, derivation, "an extreme is within a bound when all the independent draws are")


def _suppose_inside(derivation: Derivation, model: Distribution) -> None:
    assert isinstance(model.support, Interval)
    interior = model.support if model.discrete else replace(model.support, lower_open=True, upper_open=True)
    derivation.suppose(*interior.bounds(model.variable))


def _cite_law(reduction: Reduction, derivation: Derivation, *why: str | sp.Basic) -> None:
    law = reduction.law
    name = sp.Symbol(law.variable.name.upper(), real=True)
    derivation.cite(Claim(name, Relation.EQUAL, reduction.statistic), "Sufficient, by the factorisation theorem")
    density = sp.Function(f"f_{name}")(law.variable)
    derivation.cite(Claim(density, Relation.EQUAL, law.density), "The law of ", name, ": ", *why)
