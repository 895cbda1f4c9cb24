"""Integrals and sums over a domain. A closed form is returned only once quadrature or summation agrees with it."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from derive.calculus.approximate import agree, approximate, diverges
from derive.calculus.branches import settled
from derive.calculus.facts import Facts
from derive.calculus.failures import Infinite, NoClosedForm
from derive.calculus.integrals import closed_integral
from derive.calculus.pieces import Piece, cut, smooth_pieces
from derive.calculus.series import closed_sum
from derive.calculus.shapes import is_count, monic_factors
from derive.calculus.symmetry import mirror_point
from derive.calculus.tidy import is_closed, signed_symbols, size, tidy
from derive.calculus.unevaluated import unevaluated
from derive.calculus.zeros import degree_bound, ordered_inside
from derive.core.domains import Domain, Interval
from derive.core.errors import OutOfTime
from derive.core.timelimit import within
from derive.notation.guarded import TooLarge, substitute
from derive.numerics import Unbounded

_FEW_TERMS = 12  # are written out at once
_MOST_TERMS = 400  # are written out when no formula is found
_TABLE_SECONDS = 4.0
_SYMPY_SECONDS = 0.6
_LARGEST_FOR_SYMPY = 45
_LARGEST_FROM_SYMPY = 150
_UNWANTED = (sp.Integral, sp.Sum, sp.meijerg, sp.hyper, sp.Piecewise, sp.I, sp.exp_polar, sp.nan, sp.zoo, sp.oo)
_CHECKS = 2


def total(term: sp.Expr, x: sp.Symbol, domain: Domain, facts: Facts, thorough: bool = True) -> sp.Expr:
    """The integral or sum over the domain, left unevaluated where no closed form is found and confirmed.

    Raises Infinite where it does not converge absolutely, and Undecided where its form depends on an open condition.
    Without `thorough`, SymPy's own slower methods are not tried.
    """
    if not isinstance(domain, Interval):
        return sp.Add(*(settled(substitute(term, {x: point}), facts) for point in domain.values))
    constant, term = term.as_independent(x, as_Add=False)
    if constant == 0:
        return constant
    if x not in domain.free_symbols:
        facts = facts.without(x)
    return constant * _total(
        term, x, domain, facts.bearing_on((term.free_symbols - {x}) | domain.free_symbols), thorough
    )


@lru_cache(maxsize=512)
def _total(term: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts, thorough: bool) -> sp.Expr:
    if span.integers and (written := _written_out(term, x, span, facts, _FEW_TERMS)) is not None:
        return written
    try:
        pieces = [part for piece in smooth_pieces(term, x, span, facts) for part in _between_poles(piece, x, facts)]
    except (NoClosedForm, Unbounded):
        return _without_formula(Piece(span, term), x, facts)
    value = sp.Add(*(_piece_total(piece, x, facts, thorough) for piece in pieces if piece.formula != 0))
    was_cut = pieces != [Piece(span, term)] and is_closed(value) and not value.has(sp.nan)
    return (
        _without_formula(Piece(span, term), x, facts)
        if was_cut and _is_refuted(value, unevaluated(term, x, span), facts)
        else value
    )


def _written_out(term: sp.Expr, k: sp.Symbol, span: Interval, facts: Facts, most: int) -> sp.Expr | None:
    count = span.upper - span.lower + 1
    if not count.is_Integer or count > most:
        return None
    try:
        return sp.Add(*(settled(substitute(term, {k: span.lower + j}), facts) for j in range(count)))
    except TooLarge:
        return None


def _between_poles(piece: Piece, x: sp.Symbol, facts: Facts) -> list[Piece]:
    if piece.span.integers:
        return [piece]
    bases = [
        power.base for power in piece.formula.atoms(sp.Pow) if not is_count(power.exp) and x in power.base.free_symbols
    ]
    simple = [base for base in bases if base.is_polynomial(x) and degree_bound(base, x) <= 4]
    roots = [x - part for base in simple for part, _ in monic_factors(base, x)[1] if not (x - part).has(x)]
    roots = [root for root in sp.ordered(roots) if root.free_symbols <= piece.formula.free_symbols]
    return [Piece(span, piece.formula) for span in cut(piece.span, ordered_inside(roots, piece.span, facts))]


def _piece_total(piece: Piece, x: sp.Symbol, facts: Facts, thorough: bool) -> sp.Expr:
    span = piece.span
    constant, term = piece.formula.as_independent(x, as_Add=False)
    if span.integers and (written := _written_out(term, x, span, facts, _FEW_TERMS)) is not None:
        return constant * written
    if span.integers and span.lower.is_Integer and _is_infinite_at(term, x, span.lower):
        raise Infinite
    if not (span.lower.is_infinite or span.upper.is_infinite or facts.is_number(span.upper - span.lower)):
        facts = facts.assuming(span.lower <= span.upper if span.integers else span.lower < span.upper)
    closed = closed_sum if span.integers else closed_integral
    methods: list[tuple[float, Callable[[], sp.Expr | None]]] = [(_TABLE_SECONDS, lambda: closed(term, x, span, facts))]
    if thorough and _suits_sympy(term, x, span):
        methods.append((_SYMPY_SECONDS, lambda: _by_sympy(term, x, span, facts)))
    for seconds, method in methods:
        try:
            guess = within(seconds, method)
        except (OutOfTime, TooLarge):
            continue
        if guess is not None and _is_confirmed(guess := tidy(guess, facts), unevaluated(term, x, span), facts):
            return constant * guess
    return constant * _without_formula(Piece(span, term), x, facts)


def _is_infinite_at(term: sp.Expr, k: sp.Symbol, member: sp.Expr) -> bool:
    try:
        value = substitute(term, {k: member})
    except TooLarge:
        return False
    return is_closed(value) and value.has(sp.zoo, sp.oo) and not value.has(sp.Piecewise)


def _is_refuted(value: sp.Expr, definition: sp.Expr, facts: Facts) -> bool:
    """A check on the cuts, for a value whose pieces were each confirmed."""
    pairs = (
        (approximate(definition, point), approximate(value, point))
        for point in facts.examples(definition.free_symbols, 1)
    )
    return any(reference is not None and not agree(reference, own) for reference, own in pairs)


def _is_confirmed(guess: sp.Expr, definition: sp.Expr, facts: Facts) -> bool:
    """It agrees wherever the definition could be evaluated, and that is somewhere."""
    agreements = 0
    for point in facts.examples(definition.free_symbols, 2 * _CHECKS):
        if (reference := approximate(definition, point)) is not None:
            if not agree(reference, approximate(guess, point)):
                return False
            agreements += 1
        if agreements == _CHECKS:
            break
    return agreements > 0


def _without_formula(piece: Piece, x: sp.Symbol, facts: Facts) -> sp.Expr:
    term, span = piece.formula, piece.span
    written = _written_out(term, x, span, facts, _MOST_TERMS) if span.integers else None
    if written is not None and (written.is_Rational or size(written) < 10 * size(term)):
        return written
    definition = unevaluated(term, x, span)
    if is_closed(term) and not (span.integers and span.upper.is_finite and span.lower.is_finite):
        examples = facts.examples(definition.free_symbols, 3)
        if examples and all(diverges(definition, point) for point in examples):
            raise Infinite
    if not span.integers and is_closed(term) and (centre := mirror_point(term, x, span, -1, facts)) is not None:
        half = unevaluated(term, x, Interval(centre, span.upper))  # which has to be finite
        if all(approximate(half, point, 20) is not None for point in facts.examples(half.free_symbols, 1)):
            return sp.S.Zero
    return definition


def _suits_sympy(term: sp.Expr, x: sp.Symbol, span: Interval) -> bool:
    """Its time is not spent on what seldom has a closed form: an exponential over a sum, or a long product."""
    if (
        not is_closed(term)
        or size(term) > _LARGEST_FOR_SYMPY
        or term.has(sp.betainc_regularized, sp.lowergamma, sp.uppergamma)
    ):
        return False
    if any(power.exp.is_Rational and abs(power.exp) > _FEW_TERMS for power in term.atoms(sp.Pow)):
        return False
    has_exponential = any(part.has(x) for part in term.atoms(sp.exp))
    hard = [p for p in term.atoms(sp.Pow) if p.base.has(x) and p.base.is_Add and not is_count(p.exp)]
    return span.integers or not (has_exponential and hard)


def _by_sympy(term: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> sp.Expr | None:
    definition = (sp.Sum if span.integers else sp.Integral)(term, (x, span.lower, span.upper))
    signed = signed_symbols(definition, facts)
    try:
        value = definition.xreplace(signed).doit()
    except (
        NotImplementedError,
        ValueError,
        TypeError,
        ArithmeticError,
        AttributeError,
        RecursionError,
        sp.PolynomialError,
    ):
        return None
    value = settled(value.xreplace({new: old for old, new in signed.items()}), facts)
    return None if value.has(*_UNWANTED, -sp.oo) or size(value) > _LARGEST_FROM_SYMPY else value
