"""The parameter values that meet some inequalities, and what a formula makes of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import product

import sympy as sp

from derive.calculus.approximate import approximate
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import NoClosedForm, Undecided
from derive.calculus.limits import limit_at
from derive.calculus.pieces import Piece, cut, floor_of, inner_point, sign_on, smooth_pieces
from derive.calculus.tidy import is_closed, tidy
from derive.calculus.zeros import closed_zeros, degree_bound, ordered_inside, turning_points
from derive.core.domains import Domain, Interval, Points
from derive.notation.guarded import Held, substitute
from derive.notation.plain import fresh_symbol
from derive.numerics import Root, Unbounded
from derive.posterior.marginal import monotone_stretches
from derive.posterior.workings import Workings


@dataclass
class CriticalValues:
    """Positive quantiles that go by a name while inequalities are solved, which keeps those inequalities simple."""

    facts: Facts
    taken: set[sp.Symbol]
    values: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)

    def name(self, letter: str, value: sp.Expr) -> sp.Symbol:
        name = fresh_symbol([letter], self.taken | self.values.keys() | self.facts.values.keys())
        self.values[name] = value
        named = {name: Held(value)} if self.facts.is_number(value) else {}
        scale, core = value.as_independent(sp.erfinv, Root, as_Add=False)
        cases = [fact.xreplace({core: name / scale}) for fact in self.facts.conditions if core != 1 and fact.has(core)]
        self.facts = self.facts.naming(named).assuming(name > 0, *cases)
        return name

    @contextmanager
    def asking(self) -> Iterator[None]:
        """An open condition leaves with the values in place of their names; `name` reads it back."""
        try:
            yield
        except Undecided as question:
            raise Undecided(question.condition.xreplace(self.values)) from None

    @property
    def unnamed(self) -> Facts:
        """The facts in which the critical values are mere symbols."""
        return replace(self.facts, named=tuple(pair for pair in self.facts.named if pair[0] not in self.values))

    def spelled_out(self, formula: sp.Expr) -> sp.Expr:
        return self.facts.spelled_out(formula.xreplace(self.values))


def region_where(
    gaps: Sequence[sp.Expr],
    x: sp.Symbol,
    space: Domain,
    facts: Facts,
    workings: Workings,
    inside: sp.Expr | None = None,
) -> list[Interval]:
    """The closure of the set where no gap is negative, in rising order. `inside` is a point known to be in it.

    There are at most two gaps, and two are never negative at once.
    """
    if isinstance(space, Points):
        kept = (v for v in space.values if all(facts.holds(relation(substitute(gap, {x: v}), ">=")) for gap in gaps))
        return [Interval(value, value) for value in kept]
    first, *others = (_where(gap, x, space, facts, workings, inside) for gap in gaps or [sp.S.One])
    return _common(first, others[0], space, facts) if others else first


def _where(
    gap: sp.Expr, x: sp.Symbol, space: Interval, facts: Facts, workings: Workings, inside: sp.Expr | None
) -> list[Interval]:
    parts = []
    for piece in smooth_pieces(gap, x, space, facts) if is_closed(gap) else [Piece(space, gap)]:
        lower, upper = piece.span.lower, piece.span.upper
        if lower == upper:
            parts += [piece.span] * facts.holds(relation(substitute(piece.formula, {x: lower}), ">="))
        else:
            parts += _not_negative(Piece(Interval(lower, upper), piece.formula), x, facts, workings, inside)
    if space.integers:
        parts = [Interval(-_floor(-part.lower, facts), _floor(part.upper, facts), integers=True) for part in parts]
        parts = [part for part in parts if not facts.decide(part.upper < part.lower)]
    return merged(parts, facts)


def _common(first: list[Interval], second: list[Interval], space: Interval, facts: Facts) -> list[Interval]:
    """Of two sets that cover the space between them; so two that come from opposite ends of it must meet."""
    if len(first) == len(second) == 1 and not space.integers:
        for (left,), (right,) in ((first, second), (second, first)):
            if left.lower == space.lower and right.upper == space.upper:
                return [Interval(right.lower, left.upper)]
    pairs = (overlap(one, other, facts) for one in first for other in second)
    return [span for span in pairs if span is not None]


def overlap(first: Interval, second: Interval, facts: Facts) -> Interval | None:
    """On the reals, a single point does not count."""
    lower, upper = max(first.lower, second.lower, key=facts.order), min(first.upper, second.upper, key=facts.order)
    return (
        None if facts.at_most(upper + int(first.integers), lower) else Interval(lower, upper, integers=first.integers)
    )


def _floor(end: sp.Expr, facts: Facts) -> sp.Expr:
    return floor_of(end, facts) if facts.is_number(end) and not end.is_infinite else sp.floor(end)


def _not_negative(
    piece: Piece, x: sp.Symbol, facts: Facts, workings: Workings, inside: sp.Expr | None
) -> list[Interval]:
    gap, span = piece.formula, piece.span
    if (between := _between_roots(gap, x, span, inside, facts)) is not None:
        return [between]
    if (between := _between_roots(-gap, x, span, None, facts)) is not None:
        return [
            own
            for own in (replace(span, upper=between.lower), replace(span, lower=between.upper))
            if not facts.equal(own.lower, own.upper)
        ]
    if is_closed(gap):
        with suppress(NoClosedForm):  # tidied first, since symbolic zeros are compared as they are written
            zeros = [tidy(zero, facts) for zero in closed_zeros(gap, x, span, facts)]
            return _by_zeros(gap, x, span, zeros, facts)
    try:
        points = turning_points(gap, x, span, facts)
    except Unbounded:  # a scan could step over a narrow set, unless it starts from a point of it
        workings.proved = False
        halves = cut(span, ordered_inside([inside] if inside is not None else [], span, facts))
        points = [point for half in halves for point in turning_points(gap, x, half, facts, proved=False)]
    probes = ((part, sp.Rational(str(approximate(inner_point(part), facts.values)))) for part in cut(span, points))
    return [part for part, probe in probes if facts.sign(gap.xreplace({x: probe})) >= 0]


def _by_zeros(gap: sp.Expr, x: sp.Symbol, span: Interval, zeros: list[sp.Expr], facts: Facts) -> list[Interval]:
    """An only zero that cannot be compared with the span's ends is between them if the signs there differ."""
    try:
        parts = cut(span, ordered_inside(zeros, span, facts))
    except Undecided:
        if len(zeros) == 1:
            first, last = (limit_at(gap, x, *end, facts) for end in ((span.lower, 1), (span.upper, -1)))
            for part, high, low in zip(cut(span, zeros), (first, last), (last, first), strict=True):
                if facts.is_positive(high) and facts.is_positive(-low):
                    return [part]
        raise
    return [part for part in parts if sign_on(gap, x, part, facts) >= 0]


def _between_roots(gap: sp.Expr, x: sp.Symbol, span: Interval, inside: sp.Expr | None, facts: Facts) -> Interval | None:
    """For a parabola that rises above zero inside the span alone. With symbols, its signs at three points settle what
    comparing its roots with the span's ends would not."""
    if not gap.is_polynomial(x) or degree_bound(gap, x) != 2 or facts.is_number(sp.Lambda(x, gap)):
        return None
    a, b, c = (sp.factor(sp.expand(gap).coeff(x, power)) for power in (2, 1, 0))
    discriminant = sp.factor(b**2 - 4 * a * c)
    at_ends = [sp.factor(gap.xreplace({x: end})) for end in (span.lower, span.upper) if not end.is_infinite]
    conditions = [relation(a, "<"), *(relation(value, "<=") for value in at_ends)]
    if inside is None:
        inside = sp.cancel(-b / (2 * a))
        conditions.append(relation(discriminant, ">="))
    if not all(map(facts.decide, (*conditions, _up_to(span.lower, inside), _up_to(inside, span.upper)))):
        return None
    reach = tidy(sp.sqrt(discriminant), facts)
    return Interval(*(tidy((b + side * reach) / (-2 * a), facts) for side in (-1, 1)))


def merged(spans: Sequence[Interval], facts: Facts) -> list[Interval]:
    """Spans in the order of their lower ends, with those that meet made one."""
    result: list[Interval] = []
    for span in spans:
        last = result[-1].upper if result else None
        if last is None or not (last == span.lower or facts.decide(_up_to(span.lower - int(span.integers), last))):
            result.append(span)
        elif last == span.lower or facts.at_most(last, span.upper):
            result[-1] = replace(result[-1], upper=span.upper)
    return result


def _up_to(left: sp.Expr, right: sp.Expr) -> sp.Basic:
    return sp.Le(left, right, evaluate=False)


def image(quantity: sp.Expr, x: sp.Symbol, spans: Sequence[Interval], space: Domain, facts: Facts) -> list[Interval]:
    """The values that a formula takes on the spans."""
    if quantity == x:
        return list(spans)
    if isinstance(space, Points):
        images = [Interval(*[substitute(quantity, {x: span.lower})] * 2) for span in spans]
    else:
        stretches = monotone_stretches(quantity, x, Interval(space.lower, space.upper), facts)
        images = []
        for span, stretch in product(spans, stretches):
            if (part := span if len(stretches) == 1 else overlap(span, stretch.span, facts)) is None:
                continue
            ends = [limit_at(stretch.formula, x, *end, facts) for end in ((part.lower, 1), (part.upper, -1))]
            images.append(Interval(*ends[:: stretch.direction or 1]))
    return merged(sorted(images, key=lambda span: facts.order(span.lower)), facts)
