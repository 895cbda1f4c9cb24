"""A posterior in the problem language, so that it can be the prior of the next problem."""

from __future__ import annotations

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.tidy import has_long_number, is_closed, tidy
from derive.core.domains import Interval
from derive.distributions.measure import integral
from derive.distributions.recognition import recognise
from derive.notation.spelling import spell
from derive.posterior.marginal import marginal_of
from derive.posterior.posterior import Belief


def as_priors(belief: Belief) -> tuple[str, ...]:
    """An entry of `prior` for each parameter; none where a weight or a marginal law has no closed form."""
    facts, cells = belief.facts, belief.cells
    if len(belief.variables) == 1:
        shares = (
            [tidy(integral([cell], sp.S.One, facts) / belief.normaliser, facts) for cell in cells]
            if len(cells) > 1
            else [sp.S.One]
        )
        if not _can_be_written(sp.Tuple(*shares, *(cell.density for cell in cells)), facts):
            return ()
        masses: dict[sp.Expr, sp.Expr] = {}
        for share, cell in zip(shares, cells, strict=True):
            if cell.at:
                masses[cell.at[0][1]] = masses.get(cell.at[0][1], 0) + facts.written_out(share)
        if len(masses) == len(cells):
            return (f"{belief.variables[0]} ~ {spell(masses)}",)
        parts = [f"({spell(share)})*{spell({point: 1})}" for point, share in masses.items()]
        for share, cell in zip(shares, cells, strict=True):
            weight = f"({spell(facts.written_out(share))})*" * (share != 1)
            parts += [weight + _law(cell.density, x, span, facts) for x, span in cell.ranges]
        return (f"{belief.variables[0]} ~ {' + '.join(parts)}",)
    if len(cells) > 1 or len(cells[0].ranges) != 2 or cells[0].at:
        return ()
    for (x, span), (y, _) in (cells[0].ranges, cells[0].ranges[::-1]):
        marginal = marginal_of(belief, y, y)
        if len(marginal.pieces) == 1 and _can_be_written(sp.Tuple(marginal.pieces[0].formula, cells[0].density), facts):
            (piece,) = marginal.pieces
            given = _law(cells[0].density, x, span, facts.inside(y, piece.span))
            return f"{x} ~ {given}", f"{y} ~ {_law(piece.formula, y, piece.span, facts)}"
    return ()


def _can_be_written(formulas: sp.Basic, facts: Facts) -> bool:
    written = facts.written_out(formulas)
    return is_closed(written) and written.free_symbols.isdisjoint(facts.values) and not has_long_number(written)


def _law(kernel: sp.Expr, x: sp.Symbol, span: Interval, facts: Facts) -> str:
    found = recognise(kernel, x, span, facts)
    if found and found.subject == x and not found.truncated:
        arguments = (f"{name}={spell(facts.written_out(value))}" for name, value in found.law.arguments.items())
        return f"{found.law.family}({', '.join(arguments)})"
    below, above = (
        "<" if is_open or end.is_infinite else "<="
        for is_open, end in ((span.lower_open, span.lower), (span.upper_open, span.upper))
    )
    formula = facts.written_out(kernel.as_independent(x, as_Add=False)[1])
    support = f"{spell(span.lower)} {below} {x} {above} {spell(span.upper)}"
    return f"{'mass' if span.integers else 'density'}({spell(formula)}, {support})"
