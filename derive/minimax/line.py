"""The range of the statistic, cut into the pieces on which every value's density is smooth."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from gmpy2 import mpq

from derive.calculus.facts import Facts
from derive.calculus.totals import total, unevaluated
from derive.core.domains import Interval
from derive.minimax.envelopes import without_common_factors
from derive.minimax.experiment import Experiment, atom_symbol
from derive.notation.guarded import TooLarge, substitute
from derive.numerics.arithmetic import Arithmetic, Exact
from derive.numerics.charts import Envelope, Integrands
from derive.numerics.evaluation import Evaluator
from derive.numerics.pieces import Piece, smooth_pieces

_FEW_COUNTS = 300
_LONGEST = 10**6  # bits of a mass that is written out as a fraction


@dataclass(frozen=True)
class Lump:
    """A range of the statistic on which the likelihood ratios are constant, with each value's mass there."""

    lower: sp.Expr
    upper: sp.Expr
    masses: list[Exact]


@dataclass(frozen=True)
class Line:
    """Use it at the working precision."""

    experiment: Experiment
    values: tuple[sp.Expr, ...]
    arithmetic: Arithmetic
    bits: int

    @cached_property
    def scope(self) -> Evaluator:
        atoms = {atom_symbol(index): value for index, value in enumerate(self.values)}
        return Evaluator({**self.experiment.constants, **atoms}, self.arithmetic, self.bits)

    @property
    def variable(self) -> sp.Symbol:
        return self.experiment.template.variable

    @property
    def integers(self) -> bool:
        return self.experiment.template.support.integers

    @cached_property
    def whole(self) -> Piece:
        densities, over = self.experiment.template.densities(
            list(map(atom_symbol, range(len(self.values)))), self.scope
        )
        lower, upper = (
            end if end.is_infinite or not over.integers else sp.Integer(self.scope.floor(end))
            for end in (over.lower, over.upper)
        )
        return Piece(Integrands(densities, self.variable), lower, upper, over.integers, Envelope())

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(smooth_pieces(self.whole, self.scope))

    def _numeric(self, formula: sp.Expr) -> sp.Expr:
        return substitute(substitute(formula, self.scope.values), self.scope.values)

    @cached_property
    def _lump_ranges(self) -> list[Piece]:
        """Single counts and flat pieces; none unless a few of those make up the whole line."""
        ranges: list[Piece] = []
        for piece in self.pieces:
            if piece.integers and piece.upper - piece.lower < _FEW_COUNTS:
                ranges += [piece.between(k, k) for k in map(sp.Integer, range(piece.lower, piece.upper + 1))]
            elif is_flat(piece.integrands.expressions, self.variable):
                ranges.append(piece.between(self._numeric(piece.lower), self._numeric(piece.upper)))
            else:
                return []
        return ranges

    def _lumps(self, mass: Callable[[sp.Expr, Interval], Exact | None]) -> list[Lump]:
        lumps = []
        for own in self._lump_ranges:
            masses = [
                mass(f, Interval(own.lower, own.upper, integers=own.integers)) for f in own.integrands.expressions
            ]
            if any(entry is None for entry in masses):
                return []
            lumps += [Lump(own.lower, own.upper, masses)] * any(masses)
        return lumps

    def rational_lumps(self) -> list[Lump]:
        """Empty unless every mass is rational."""

        def mass(density: sp.Expr, span: Interval) -> Exact | None:
            try:
                density = self._numeric(density)
                one = span.integers and span.lower == span.upper
                found = (
                    substitute(density, {self.variable: span.lower})
                    if one
                    else total(density, self.variable, span, Facts())
                )
            except TooLarge:
                return None
            return mpq(found.p, found.q) if found.is_Rational else None

        return self._lumps(mass)

    def rounded_lumps(self) -> list[Lump]:
        """With each mass rounded to the line's bits."""

        def mass(density: sp.Expr, span: Interval) -> Exact | None:
            found = self.scope.number(unevaluated(density, self.variable, span))
            return self.arithmetic.exact(found) if found == 0 or abs(self.arithmetic.size(found)) < _LONGEST else None

        return self._lumps(mass)


@lru_cache(maxsize=512)
def is_flat(densities: tuple[sp.Expr, ...], variable: sp.Symbol) -> bool:
    """Whether the likelihood ratios are constant, among the values that have any density."""
    scores = [own.diff(variable) / own for own in without_common_factors(densities) if own != 0]
    symbols = sp.ordered(sp.Tuple(*scores).free_symbols)
    probe = {symbol: sp.Rational(37 + 3 * index, 29) for index, symbol in enumerate(symbols)}
    gaps = [score - scores[0] for score in scores[1:]]
    # The probe only saves time: one point is enough to show that a gap is not zero.
    return not any(gap.xreplace(probe).evalf(15, chop=True) for gap in gaps) and all(
        sp.cancel(sp.expand(gap)) == 0 for gap in gaps
    )
