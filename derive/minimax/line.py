"""The range of the statistic, cut into the pieces on which every value's density is smooth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from gmpy2 import mpq

from derive.calculus.facts import Facts
from derive.calculus.totals import total
from derive.core.domains import Interval
from derive.minimax.envelopes import without_common_factors
from derive.minimax.experiment import Experiment, atom_symbol
from derive.notation.guarded import TooLarge, substitute
from derive.numerics.arithmetic import Arithmetic, Exact
from derive.numerics.charts import Envelope, Integrands
from derive.numerics.evaluation import Evaluator
from derive.numerics.pieces import Piece, smooth_pieces

_FEW_COUNTS = 300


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

    def rational_lumps(self) -> list[Lump] | None:
        """None unless there are few, and every mass is rational."""
        x, lumps, values = self.variable, [], dict(self.scope.values)

        def numeric(formula: sp.Expr) -> sp.Expr:
            return substitute(substitute(formula, values), values)

        try:
            for piece in self.pieces:
                span = Interval(numeric(piece.lower), numeric(piece.upper), integers=piece.integers)
                few = piece.integers and span.upper - span.lower < _FEW_COUNTS
                if not (few or is_flat(piece.integrands.expressions, x)):
                    return None
                densities = list(map(numeric, piece.integrands.expressions))
                for count in map(sp.Integer, range(span.lower, span.upper + 1)) if few else [None]:
                    masses = [
                        total(f, x, span, Facts()) if count is None else substitute(f, {x: count}) for f in densities
                    ]
                    if not all(mass.is_Rational for mass in masses):
                        return None
                    ends = (span.lower, span.upper) if count is None else (count, count)
                    lumps += [Lump(*ends, [mpq(mass.p, mass.q) for mass in masses])] * any(masses)
        except TooLarge:
            return None
        return lumps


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
