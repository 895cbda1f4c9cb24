"""The letters and formulas that a derivation and its result are shown in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy.printing.precedence import PRECEDENCE

from derive.calculus.facts import Facts
from derive.core.domains import Domain, Interval, Points
from derive.distributions.distribution import Distribution
from derive.minimax.game import Game
from derive.notation.guarded import TooLarge, build
from derive.notation.plain import fresh_symbol
from derive.numerics.forms import gathered
from derive.statement.losses import ACTION

_LONGEST_NUMBER = 10**9
_LARGEST_WRITTEN_SIZE = 12


class Letters:
    """Hands out conventional letters, or the next best where the problem uses them already."""

    def __init__(self, game: Game) -> None:
        reduction = game.experiment.reduction
        own = (
            game.parameter,
            ACTION,
            reduction.law.variable,
            reduction.model.variable,
            sp.Symbol(game.experiment.name),
        )
        self._taken = {*game.free_symbols, *game.experiment.letters, *own, statistic_symbol(game)}

    def symbol(self, choices: Iterable[str]) -> sp.Symbol:
        fresh = fresh_symbol(choices, self._taken)
        self._taken.add(fresh)
        return fresh

    def function(self, choices: Iterable[str], *subscripts: sp.Symbol) -> list[sp.Function]:
        """One function for each subscript, such as f_a and f_b, or a single one with none."""
        letter = self.symbol(choices).name
        names = [f"{letter}_{own.name.replace('_', '')}" for own in subscripts] or [letter]
        # The precedence is given because SymPy would look it up by name, and take Lambda(x) for its own Lambda.
        return [sp.Function(name, real=True, precedence=PRECEDENCE["Func"]) for name in names]


def statistic_symbol(game: Game) -> sp.Symbol:
    reduction = game.experiment.reduction
    return sp.Symbol(reduction.law.variable.name.upper() if reduction.kind else game.experiment.name, real=True)


def with_numbers(expression: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Substitution that leaves 2^1000 and gamma(500) as they are written."""
    if expression in values or not expression.args:
        return values.get(expression, expression)
    arguments = [with_numbers(argument, values) for argument in expression.args]
    if not (expression.is_Pow or isinstance(expression, sp.gamma | sp.factorial | sp.binomial)):
        return expression.func(*arguments)
    try:
        result = build(expression.func, *arguments)
        if (
            all(max(abs(n.p), n.q) <= _LONGEST_NUMBER for n in result.atoms(sp.Rational))
            or expression.args[-1].is_Rational
        ):
            return result
    except TooLarge:
        pass
    return expression.func(*arguments[:-1], sp.UnevaluatedExpr(arguments[-1]))


def likelihood_ratio(law: Distribution, parameter: sp.Symbol, top: sp.Expr, bottom: sp.Expr, facts: Facts) -> sp.Expr:
    """f(x | top) / f(x | bottom), factor by factor, so that what is common never appears."""
    signed = {
        s: sp.Dummy(s.name, positive=True)
        for s in sp.Tuple(top, bottom, *law.free_symbols).free_symbols - {parameter}
        if facts.decide(s > 0)
    }
    at_top, at_bottom = ({parameter: value.xreplace(signed)} for value in (top, bottom))
    exponent, powers = sp.S.Zero, dict[sp.Expr, sp.Expr]()
    for factor in sp.Mul.make_args(law.density.xreplace(signed)):
        base, power = factor.as_base_exp()
        if not factor.has(parameter):
            continue
        if base is sp.E:
            exponent += sp.expand(power.xreplace(at_top) - power.xreplace(at_bottom), power_exp=False, log=False)
        elif not power.has(parameter):
            base, power = (1 / base, -power) if power.could_extract_minus_sign() else (base, power)
            powers[power] = powers.get(power, 1) * base.xreplace(at_top) / base.xreplace(at_bottom)
        else:
            powers[1] = powers.get(1, 1) * sp.powsimp(factor.xreplace(at_top) / factor.xreplace(at_bottom))
    terms = (
        term.as_independent(law.variable, as_Add=False) for term in sp.Add.make_args(gathered(exponent, law.variable))
    )
    exponent = sp.Add(
        *(
            sp.Mul(*sp.factor_terms(constant, clear=True, fraction=False).as_coeff_Mul(), shape)
            for constant, shape in terms
        )
    )
    ratio = sp.Mul(*(_raised(base, power) for power, base in powers.items())) * sp.exp(exponent)
    return ratio.xreplace({dummy: symbol for symbol, dummy in signed.items()})


def _raised(base: sp.Expr, power: sp.Expr) -> sp.Expr:
    """(a^2/b^2)^(n/2) as (a/b)^n."""
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(base)]
    if all(root.is_positive and own.is_even for root, own in factors):
        return sp.Pow(sp.Mul(*(root ** (own / 2) for root, own in factors)), 2 * power)
    return base**power


@dataclass(frozen=True)
class Pair:
    """A two-point space in letters; `values` says what `low`, `high` and the size stand for."""

    game: Game
    low: sp.Symbol
    high: sp.Symbol
    weight: sp.Symbol  # of `high`
    values: dict[sp.Symbol, sp.Expr]
    facts: Facts

    @staticmethod
    def of(game: Game, letters: Letters) -> Pair:
        assert isinstance(game.space, Points)
        known, (first, second) = Facts.of(game.context), game.space.values
        rising = known.decide(first < second)
        points = (second, first) if rising is False else (first, second)
        low, high = (
            point if point.is_Symbol else letters.symbol(names)
            for point, names in zip(points, ("auc", "bvc"), strict=True)
        )
        reduction = game.experiment.reduction
        named = {low: points[0], high: points[1], **game.experiment.letters}
        requirements = (need for item in reduction.model.requirements for need in item.conditions)
        valid = [need.xreplace({game.parameter: point}) for need in requirements for point in (low, high)]
        size = [reduction.size >= 1] if reduction.kind else []
        whole = reduction.size.free_symbols | {
            name for name, value in named.items() if name in game.experiment.letters and value.is_Integer
        }
        order = sp.Ne(low, high) if rising is None else low < high
        facts = known.assuming(order, *valid, *size, integers=whole)
        return Pair(game, low, high, letters.symbol("pwv"), {k: v for k, v in named.items() if k != v}, facts)

    @property
    def law(self) -> Distribution:
        return self.game.experiment.reduction.law

    @cached_property
    def ratio(self) -> sp.Expr:
        return likelihood_ratio(self.law, self.game.parameter, self.high, self.low, self.facts)

    @cached_property
    def supports(self) -> list[Domain]:
        return [self.law.support.substitute({self.game.parameter: point}) for point in (self.low, self.high)]

    @cached_property
    def overlap(self) -> Domain:
        first, second = self.supports
        if first == second or not (isinstance(first, Interval) and isinstance(second, Interval)):
            return first
        lower, upper = (
            self._extreme(sp.Max, first.lower, second.lower),
            self._extreme(sp.Min, first.upper, second.upper),
        )
        return Interval(lower, upper, integers=first.integers)

    def _extreme(self, kind: type, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        smaller = first == second or self.facts.decide((first <= second).xreplace(self.values))
        return kind(first, second) if smaller is None else first if smaller == (kind is sp.Min) else second

    def for_display(self) -> Pair:
        """A large sample size or shape stays a letter, since its powers are unreadable."""
        large = {
            name for name, value in self.game.experiment.letters.items() if (value > _LARGEST_WRITTEN_SIZE) is sp.true
        }
        return replace(self, values={name: value for name, value in self.values.items() if name not in large})

    @property
    def best_weight(self) -> sp.Symbol:
        return sp.Symbol(f"{self.weight}^*", real=True)

    @cached_property
    def numeric_ratio(self) -> sp.Expr | None:
        """With the problem's own values; None where a density that vanishes somewhere spoils it."""
        ratio = with_numbers(self.ratio, self.values)
        ratio = sp.powsimp(ratio, combine="exp") if self.law.discrete and not ratio.has(sp.UnevaluatedExpr) else ratio
        spoilt = ratio.has(sp.zoo, sp.nan, sp.Piecewise) or any(power.base == 0 for power in ratio.atoms(sp.Pow))
        return None if spoilt else ratio

    def with_values(self, formula: sp.Expr, point: sp.Symbol) -> sp.Expr:
        return with_numbers(formula, {**self.values, self.game.parameter: point.xreplace(self.values)})

    def posterior(self, weight: sp.Expr, other: sp.Expr | None = None) -> sp.Expr:
        """The probability of the larger value, cleared of fractions. `other` is the smaller one's weight."""
        if self.numeric_ratio is None:
            kernel = self.law.density.as_independent(self.game.parameter, as_Add=False)[1]
            below, above = (self.with_values(kernel, point) for point in (self.low, self.high))
        else:
            number, rest = self.numeric_ratio.as_coeff_Mul()
            below, above = sp.Integer(number.q), number.p * rest
        rest = 1 - weight if other is None else other
        held = below * rest if below == 1 or other is not None else sp.Mul(below, rest, evaluate=False)
        return weight * above * sp.Pow(sp.Add(held, weight * above, evaluate=False), -1, evaluate=False)

    def estimator(self, weight: sp.Expr, other: sp.Expr | None = None) -> sp.Expr:
        """The posterior mean, with the problem's own values. Where only one value is possible, it is that value."""
        low, high = (point.xreplace(self.values) for point in (self.low, self.high))
        shift = (high - low) * self.posterior(weight, other)
        mean = shift if low == 0 else sp.Add(low, shift, evaluate=False)
        first, second = self.supports
        if first == second or not (isinstance(first, Interval) and isinstance(second, Interval)):
            return mean
        beyond = [(high, outside) for outside in self._outside(first, second)]
        beyond += [(low, outside) for outside in self._outside(second, first)]
        return sp.Piecewise(*beyond, (mean, True))

    def _outside(self, own: Interval, other: Interval) -> list[sp.Rel]:
        """The observations beyond one support's ends that the other support may reach."""
        x, own, other = self.law.variable, own.substitute(self.values), other.substitute(self.values)
        sides = ((sp.Lt, own.lower, other.lower), (sp.Gt, own.upper, other.upper))
        return [past(x, end) for past, end, reach in sides if self.facts.decide(past(reach, end)) is not False]
