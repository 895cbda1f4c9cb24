"""Plots of the answers to asks: prior against posterior, and a rule or a risk as a function."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from derive.asks.answering import Result
from derive.calculus.approximate import Real
from derive.calculus.failures import DoesNotExist, Undecided
from derive.core.domains import Domain, Interval, Points
from derive.core.errors import DeriveError, InputError
from derive.core.timelimit import within
from derive.decision.rules import unseen_data
from derive.plots.charts import Chart, Series, Style
from derive.plots.sampling import Function, Window, along, bulk, ends_of, function_of, hull, number
from derive.posterior.likelihood import known_facts, likelihood_of
from derive.posterior.marginal import Marginal, marginal_of
from derive.posterior.posterior import Improper, Posterior, posterior_of
from derive.statement.data import Observed
from derive.statement.statement import Statement

_DEFAULT_WIDTH = 10.0  # of a window on an unbounded axis about which nothing is known
_MOST_STEMS = 60
_SEARCH_SECONDS = 3
_WIDEST_PRIOR = 8  # times the posterior's window; a vaguer prior is cut off


def answer_charts(statement: Statement, results: Sequence[Result]) -> list[Chart]:
    """A curve for each answer that is a formula in one symbol; and prior against posterior, if any other is left."""
    curves = [chart for result in results if (chart := _curve(statement, result))]
    if len(curves) == len(results):
        return curves
    try:
        return [*_belief_charts(statement), *curves]
    except InputError:
        if not curves:
            raise
        return curves


def _curve(statement: Statement, result: Result) -> Chart | None:
    formulas = [part.formula for part in result.parts]
    free = set().union(*(formula.free_symbols for formula in formulas))
    if len(free) != 1 or result.label is None or "support" in result.extras:
        return None
    (x,) = free
    xs, discrete = _axis(statement, x)
    style = Style.JOINED if discrete else Style.LINE
    series = [Series((), xs, [float(y) for y in map(function_of(own, x), xs)], style, 0) for own in formulas]
    return Chart((result.ask,), (x,), (result.label,), series)


def _axis(statement: Statement, x: sp.Symbol) -> tuple[list[float], bool]:
    """The values of a parameter, of a datum or of a constant, and whether they are discrete."""
    domain, subject = _domain(statement, x)
    if isinstance(domain, Points):
        return list(map(number, domain.values)), True
    lower, upper = ends_of(domain)
    if not math.isfinite(upper - lower):
        lower, upper = _likely(statement, subject) or _default_window(lower, upper)
    return along((lower, upper), domain.integers), domain.integers


def _domain(statement: Statement, x: sp.Symbol) -> tuple[Domain, sp.Expr | None]:
    """Also what it is the value of, where that is random."""
    if x in statement.parameters:
        return statement.over[x], x
    meanings = {
        value: datum.variable.symbol
        for datum in statement.data
        if isinstance(datum, Observed)
        for value in datum.values
    }
    if statement.model and not statement.data:
        with suppress(InputError):
            unseen = unseen_data(statement)
            statement, meanings = unseen.statement, unseen.meanings
    facts = likelihood_of(statement, known_facts(statement)).facts
    allowed = sp.And(*(fact for fact in facts.conditions if fact.free_symbols == {x})).as_set()
    lower, upper = (-sp.oo, sp.oo) if allowed is sp.S.UniversalSet else (allowed.inf, allowed.sup)
    return Interval(lower, upper, integers=x in facts.integers), meanings.get(x)


def _likely(statement: Statement, subject: sp.Expr | None) -> Window | None:
    """Where a parameter or a statistic probably lies, before any data are seen."""
    if subject is None or not statement.priors:
        return None

    def search() -> Window:
        quantity, belief = _posterior(replace(statement, data=())).predicting(subject)
        return _Law(marginal_of(belief, quantity, quantity if quantity.is_Symbol else sp.Dummy(real=True))).window()

    with suppress(DeriveError, DoesNotExist):
        return within(_SEARCH_SECONDS, search)
    return None


def _default_window(lower: float, upper: float) -> Window:
    if math.isfinite(lower):
        return lower, lower + _DEFAULT_WIDTH
    return (upper - _DEFAULT_WIDTH, upper) if math.isfinite(upper) else (-_DEFAULT_WIDTH / 2, _DEFAULT_WIDTH / 2)


@dataclass(frozen=True)
class _Law:
    marginal: Marginal

    def __post_init__(self) -> None:
        law = self.marginal
        parts = [
            *(part for atom in law.atoms for part in atom),
            *(own for piece in law.pieces for own in (piece.formula, piece.span)),
        ]
        if free := set().union(*(part.free_symbols for part in parts)) - {law.variable, *law.facts.values}:
            raise InputError(f"plot: {min(map(str, free))} has no value; give it one under let")

    @cached_property
    def _pieces(self) -> list[tuple[Function, Window]]:
        law, values = self.marginal, self.marginal.facts.values
        return [
            (function_of(piece.formula / law.normaliser, law.variable, values), ends_of(piece.span, values))
            for piece in law.pieces
        ]

    @cached_property
    def _atoms(self) -> list[tuple[float, float]]:
        law, values = self.marginal, self.marginal.facts.values
        return sorted((number(point, values), number(mass / law.normaliser, values)) for point, mass in law.atoms)

    def _density(self, x: float) -> Real:
        return next((function(x) for function, (lower, upper) in self._pieces if lower <= x <= upper), 0)

    def window(self) -> Window:
        windows = [(point, point) for point, _ in self._atoms]
        if self._pieces:
            windows.append(bulk(self._density, hull(ends for _, ends in self._pieces), self.marginal.discrete))
        return hull(windows)

    def series(self, name: str, windows: Sequence[Window], colour: int, style: Style) -> Iterator[Series]:
        """Each window gets its own points, so that a narrow peak is smooth beside a wide law."""
        if self._pieces:
            xs = sorted({x for window in windows for x in along(window, self.marginal.discrete)})
            style = Style.STEMS if self.marginal.discrete and len(xs) <= _MOST_STEMS else style
            yield Series((name,), xs, [float(self._density(x)) for x in xs], style, colour)
        if self._atoms:
            points, masses = zip(*self._atoms, strict=True)
            yield Series((name + ", point mass" * bool(self._pieces),), points, masses, Style.STEMS, colour)


def _posterior(statement: Statement) -> Posterior:
    return posterior_of(statement, known_facts(statement))


def _belief_charts(statement: Statement) -> list[Chart]:
    if not statement.priors or statement.afterwards:
        raise InputError(
            "plot: there is nothing to draw; it needs a prior, or an answer that is a formula in one symbol"
        )
    try:
        posterior = _posterior(statement)
        return [_belief_chart(posterior, parameter) for parameter in posterior.belief.variables]
    except DoesNotExist as absence:
        raise InputError(f"plot: there is nothing to draw. {absence}") from None
    except Undecided as question:
        raise InputError(
            f"plot: the posterior depends on whether {question.condition}; give values under let"
        ) from None


def _belief_chart(posterior: Posterior, x: sp.Symbol) -> Chart:
    statement, law = posterior.statement, _Law(marginal_of(posterior.belief, x, x))
    window, title = law.window(), ("Prior and posterior",)
    if not statement.data and statement.likelihood is None:
        title, series = ("Prior",), list(law.series("prior", [window], 0, Style.LINE))
    else:
        try:
            prior = _Law(marginal_of(posterior.prior_belief(), x, x))
        except Improper:
            title, series = (
                ("Posterior (the prior is improper)",),
                list(law.series("posterior", [window], 0, Style.LINE)),
            )
        else:
            wide = hull([window, prior.window()])
            reach = _WIDEST_PRIOR * (window[1] - window[0]) if law.marginal.pieces else math.inf
            windows = [window, (max(wide[0], window[0] - reach), min(wide[1], window[1] + reach))]
            series = [
                *prior.series("prior", windows, 1, Style.DASHED),
                *law.series("posterior", windows, 0, Style.LINE),
            ]
    return Chart(title, (x,), ("probability" if law.marginal.discrete else "density",), series, y_range=(0, None))
