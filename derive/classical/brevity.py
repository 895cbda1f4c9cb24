"""When a formula is short enough to be shown in a step, or to be worth simplifying."""

import sympy as sp

from derive.calculus.tidy import has_long_number, size

_LONGEST = 160


def is_short(*formulas: sp.Basic) -> bool:
    return all(size(formula) < _LONGEST and not has_long_number(formula) for formula in formulas)
