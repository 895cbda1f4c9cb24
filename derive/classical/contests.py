"""Two simple hypotheses as two laws of one statistic, and the course of their likelihood ratio."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp

from derive.calculus.extrema import Slope, slopes
from derive.calculus.facts import Facts
from derive.calculus.limits import limit_at
from derive.calculus.pieces import Piece, smooth_pieces
from derive.calculus.tidy import tidy
from derive.classical.statistics import Reduced, informative_variables, observed_value, pooled, variance_of
from derive.classical.tails import mass
from derive.core.domains import Interval, Points
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution
from derive.notation.labels import Label
from derive.notation.plain import fresh_symbol, membership
from derive.notation.statistics import SampleSum
from derive.posterior.likelihood import symbols_in
from derive.statement.laws import Variable
from derive.statement.spaces import hull
from derive.statement.statement import Statement

Hypothesis = Mapping[sp.Symbol, sp.Expr]
RATIO = Label("LR")
_NEVER = sp.Dummy("never")  # stands for the logarithm of a density of zero
_MOST_LISTED = 2000
_MOST_PRODUCTS = 400_000


@dataclass(frozen=True)
class Tie:
    """Values of the statistic that share one likelihood ratio, with their chances under the two hypotheses."""

    ratio: sp.Expr
    spans: tuple[Interval, ...]
    chances: tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Run:
    """A stretch on which the log of the ratio is monotone, and bounds on the ratio there."""

    slope: Slope
    least: sp.Expr
    most: sp.Expr


@dataclass(frozen=True)
class Contest:
    """The ties come in falling order of ratio. Without `laws`, the statistic is the likelihood ratio itself."""

    statistic: sp.Expr
    observed: sp.Expr | None
    laws: tuple[Distribution, ...]
    ties: tuple[Tie, ...]
    runs: tuple[Run, ...] = ()
    proved: bool = True


def contest_of(statement: Statement, hypotheses: Sequence[Hypothesis], facts: Facts) -> Contest:
    """Raises InputError where the likelihood ratio's law is not known."""
    for variable, hypothesis in product(statement.model, hypotheses):
        variable.distribution.validate(hypothesis)
    variables = [
        variable
        for variable in informative_variables(statement)
        if len({variable.distribution.substitute(hypothesis) for hypothesis in hypotheses}) > 1
    ]
    if not variables:
        raise InputError("the two hypotheses give the data the same law, so no test can tell them apart")
    if (whole := _by_one_statistic(statement, variables, hypotheses, facts)) is not None:
        return whole
    draws = []
    for variable in variables:
        own = _by_one_statistic(statement, [variable], hypotheses, facts, listed=True)
        size = sp.S.One if own else statement.draws_of(variable)
        laws = [variable.distribution.substitute(hypothesis) for hypothesis in hypotheses]
        own = own or _of_laws(variable.symbol, None, laws, facts, listed=True)
        if own.runs or not size.is_Integer:
            names = " and ".join(variable.name for variable in variables)
            raise InputError(
                f"a test needs the law of the likelihood ratio, which is not known for this sample of {names}"
            )
        draws.append((own.ties, int(size)))
    return Contest(RATIO, None, (), _multiplied(draws, facts))


def _by_one_statistic(
    statement: Statement,
    variables: Sequence[Variable],
    hypotheses: Sequence[Hypothesis],
    facts: Facts,
    listed: bool = False,
) -> Contest | None:
    """Along the line from one hypothesis to the other, the model has one parameter, and may reduce."""
    null, alternative = hypotheses
    first = variables[0]
    laws = [first.distribution.substitute(own).in_variable(first.symbol) for own in hypotheses]
    is_one_draw = len(variables) == 1 and statement.draws_of(first) == 1
    alone = Reduced(first.symbol, laws[0], observed_value(first.symbol, statement, first)) if is_one_draw else None
    moving = [name for name in null if null[name] != alternative[name]]
    step = moving[0] if len(moving) == 1 else sp.Dummy("step", real=True)
    ends = [{step: hypothesis.get(step, sp.Integer(index))} for index, hypothesis in enumerate(hypotheses)]
    line = {name: null[name] + step * (alternative[name] - null[name]) for name in null if name != step}
    model = {own: Variable(own.symbol, own.distribution.substitute(line)) for own in variables}
    data = tuple(replace(datum, variable=model[datum.variable]) for datum in statement.data if datum.variable in model)
    along = replace(
        statement, model=tuple(model.values()), data=data, parameters=(step,), priors=(), stated_over={step: Interval()}
    )
    # One draw is best told in its own terms; but with symbols, a sufficient statistic gives shorter formulas.
    found = pooled(along, step, facts) if not alone or any(law.free_symbols for law in laws) else None
    if found is not None:
        laws = [found.law.substitute(end) for end in ends]
    elif alone:
        found = alone
    elif len(variables) == 1 and first.distribution.family == "Normal" and _differ_throughout(*laws):
        found, *laws = _squares_about_a_point(statement, first, hypotheses)
    else:
        return None
    return _of_laws(found.formula, found.value, laws, facts, listed)


def _differ_throughout(null: Distribution, alternative: Distribution) -> bool:
    return all(value != alternative.arguments[name] for name, value in null.arguments.items())


def _squares_about_a_point(
    statement: Statement, variable: Variable, hypotheses: Sequence[Hypothesis]
) -> tuple[Reduced, Distribution, Distribution]:
    """Normal laws that differ in mean and variance: the ratio is in a sum of squares, a noncentral chi-squared."""
    laws = [variable.distribution.substitute(hypothesis) for hypothesis in hypotheses]
    (m0, v0), (m1, v1) = moments = [(law.arguments["mean"], variance_of(law)) for law in laws]
    centre, n = (m0 * v1 - m1 * v0) / (v1 - v0), statement.draws_of(variable)
    t, formula = fresh_symbol("TUVW", symbols_in(statement)), SampleSum((variable.symbol - centre) ** 2)
    bessel = sp.besseli(n / 2 - 1, sp.sqrt(n * t) * abs(m1 - m0) / abs(v1 - v0))

    def law_for(shift: sp.Expr, variance: sp.Expr) -> Distribution:
        density = sp.exp(-(t + shift) / (2 * variance)) * (t / shift) ** ((n - 2) / 4) * bessel / (2 * variance)
        return Distribution.typed(t, density, Interval(sp.S.Zero))

    null, alternative = (law_for(n * (mean - centre) ** 2, variance) for mean, variance in moments)
    return Reduced(formula, null, observed_value(formula, statement, variable)), null, alternative


def _of_laws(
    statistic: sp.Expr, observed: sp.Expr | None, laws: Sequence[Distribution], facts: Facts, listed: bool
) -> Contest:
    """With `listed`, a finite range of integers is taken value by value."""
    laws = [_without_degeneracy(law) for law in laws]
    t, ties, stretches = laws[0].variable, [], []
    for piece in _log_ratio(laws, facts):
        span, count = piece.span, piece.span.upper - piece.span.lower + 1
        is_few = span.integers and count.is_Integer and count <= _MOST_LISTED
        if not piece.formula.has(t) or (count == 1 and span.discrete):
            ties.append(_tie(span, laws, facts, sp.exp(piece.formula.xreplace({t: span.lower}))))
        elif is_few and (listed or piece.formula.diff(t).has(t)):
            ties += [
                _tie(Interval(k, k, integers=True), laws, facts)
                for k in map(sp.Integer, range(span.lower, span.upper + 1))
            ]
        elif piece.formula.diff(t).has(t):
            own = slopes(Piece(replace(span, integers=False), piece.formula), t, facts)
            stretches += [replace(slope, span=replace(slope.span, integers=span.integers)) for slope in own]
        else:
            stretches.append(Slope(span, piece.formula, facts.sign(piece.formula.diff(t))))
    ties += [_tie(slope.span, laws, facts) for slope in stretches if not slope.direction]
    stretches = [slope for slope in stretches if slope.direction]
    if len(stretches) == 1 and all(tie.ratio in (0, sp.oo) for tie in ties):
        runs = [Run(stretches[0], sp.S.Zero, sp.oo)]
    elif stretches and laws[0].discrete:
        if listed:
            raise InputError("a test for a count with so many values needs a likelihood ratio that is monotone")
        return _of_laws(statistic, observed, laws, facts, listed=True)
    else:
        runs = [_run(slope, t, facts) for slope in stretches]
    proved = all(slope.proved for slope in stretches)
    return Contest(statistic, observed, tuple(laws), _in_order(ties, facts), tuple(runs), proved)


def _without_degeneracy(law: Distribution) -> Distribution:
    """A count that is certain, as at p = 0, has no finite logarithm to work with."""
    support = law.support
    if not (law.family and isinstance(support, Interval) and law.log_density.has(sp.zoo, sp.nan, sp.oo, -sp.oo)):
        return law
    value = support.lower if law.density_at(support.lower) == 1 else support.upper
    return Distribution.typed(law.variable, sp.S.One, Interval(value, value, integers=True))


def _log_ratio(laws: Sequence[Distribution], facts: Facts) -> Iterator[Piece]:
    """Wherever either law has mass. It is infinite where only one has."""
    t, whole = laws[0].variable, hull(law.support for law in laws)
    if isinstance(whole, Points):
        for value in whole.values:
            null, alternative = (_mass_at(law, value) for law in laws)
            if null != 0 or alternative != 0:
                level = sp.oo if null == 0 else -sp.oo if alternative == 0 else sp.log(alternative / null)
                yield Piece(Interval(value, value, integers=True), level)
        return
    first, second = map(_on_support, laws)
    for outer in smooth_pieces(first, t, whole, facts):
        for inner in smooth_pieces(second, t, outer.span, facts):
            missing = [piece.formula.has(_NEVER) for piece in (outer, inner)]
            if not all(missing):
                difference = sp.expand(inner.formula - outer.formula, log=False, power_exp=False, deep=False)
                yield Piece(inner.span, sp.oo if missing[0] else -sp.oo if missing[1] else _gathered(difference, t))


def _mass_at(law: Distribution, value: sp.Expr) -> sp.Expr:
    return law.density_at(value) if membership(value, law.support) == sp.true else sp.S.Zero


def _on_support(law: Distribution) -> sp.Expr:
    """The log of the density, with a stand-in where the density is zero."""
    support = replace(law.support, integers=False) if isinstance(law.support, Interval) else law.support
    return sp.Piecewise((law.log_density.xreplace({-sp.oo: _NEVER}), membership(law.variable, support)), (_NEVER, True))


def _gathered(difference: sp.Expr, t: sp.Symbol) -> sp.Expr:
    return sp.collect(sp.expand(difference, log=False), t) if difference.is_polynomial(t) else difference


def _tie(span: Interval, laws: Sequence[Distribution], facts: Facts, ratio: sp.Expr | None = None) -> Tie:
    impossible = {sp.oo: 0, sp.S.Zero: 1}.get(ratio)
    null, alternative = (sp.S.Zero if index == impossible else mass(law, span, facts) for index, law in enumerate(laws))
    return Tie(tidy(alternative / null if ratio is None else ratio, facts), (span,), (null, alternative))


def _run(slope: Slope, t: sp.Symbol, facts: Facts) -> Run:
    ends = ((slope.span.lower, 1), (slope.span.upper, -1))[:: slope.direction]
    return Run(slope, *(tidy(sp.exp(limit_at(slope.formula, t, end, side, facts)), facts) for end, side in ends))


def _in_order(ties: Sequence[Tie], facts: Facts) -> tuple[Tie, ...]:
    """By falling ratio, with equal ones joined."""
    is_plain = all(tie.ratio.is_Rational or tie.ratio is sp.oo for tie in ties)
    ordered: list[Tie] = []
    for tie in sorted(ties, key=lambda own: own.ratio if is_plain else facts.order(own.ratio), reverse=True):
        if ordered and (ordered[-1].ratio == tie.ratio if is_plain else facts.equal(ordered[-1].ratio, tie.ratio)):
            last = ordered.pop()
            null, alternative = map(sp.Add, last.chances, tie.chances)
            tie = Tie(tie.ratio, last.spans + tie.spans, (null, alternative))
        ordered.append(tie)
    return tuple(ordered)


def _multiplied(draws: Sequence[tuple[Sequence[Tie], int]], facts: Facts) -> tuple[Tie, ...]:
    """The law of the product of independent ratios that take finitely many values, each drawn so many times."""
    chances: dict[sp.Expr, list[sp.Expr]] = {sp.S.One: [sp.S.One, sp.S.One]}
    work = 0
    for ties in (ties for ties, count in draws for _ in range(count)):
        if (work := work + len(chances) * len(ties) + 1) > _MOST_PRODUCTS:
            raise InputError("the sample is too large for a test: its likelihood ratio takes too many values to list")
        earlier, chances = chances, defaultdict(lambda: [sp.S.Zero, sp.S.Zero])
        for (ratio, before), tie in product(earlier.items(), ties):
            if (whole := ratio * tie.ratio) is not sp.nan:  # which neither hypothesis allows
                chances[whole] = [old + a * b for old, a, b in zip(chances[whole], before, tie.chances, strict=True)]
    return _in_order([Tie(ratio, (), (null, other)) for ratio, (null, other) in chances.items()], facts)
