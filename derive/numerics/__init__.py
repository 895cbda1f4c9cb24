"""Numbers from formulas: compiling for mpmath or Arb, quadrature, tails, roots and rounding."""

from derive.numerics.arithmetic import ARB, ARB_ESTIMATES, MPMATH, Arithmetic
from derive.numerics.evaluation import digits_of, digits_of_all, evaluate
from derive.numerics.failures import Divergent, Imprecise, Unbounded, Unsupported
from derive.numerics.roots import Root
from derive.numerics.rounding import Unsettled

__all__ = [
    "ARB",
    "ARB_ESTIMATES",
    "MPMATH",
    "Arithmetic",
    "Divergent",
    "Imprecise",
    "Root",
    "Unbounded",
    "Unsettled",
    "Unsupported",
    "digits_of",
    "digits_of_all",
    "evaluate",
]
