"""Building expressions without forming numbers that would take for ever: SymPy evaluates 9**9**9 as it is built."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import sympy as sp

from derive.core.errors import InputError
from derive.core.limits import MOST_NUMBER_DIGITS

_FACTORIAL_LIKE = (sp.factorial, sp.gamma, sp.binomial, sp.beta, sp.zeta, sp.polygamma, sp.digamma)
_LARGEST_FACTORIAL = 5_000  # 5000! has 16,326 digits
_LARGEST_WRITTEN_OUT = 20
_LARGEST_EXPONENTIAL = 10**15  # beyond it, even the exponent of a result has too many digits to compare or round


class TooLarge(InputError):
    def __init__(self) -> None:
        super().__init__(f"a number is too large: the limit is {MOST_NUMBER_DIGITS:,} digits")


class Held(sp.UnevaluatedExpr):
    """A positive number that a special function must not act on: zeta(4, 60) is shorter than its 59 fractions."""

    is_commutative = True
    is_positive = True


def _digits(number: sp.Rational) -> float:
    return math.log10(max(abs(number.p), number.q))


def _power_digits(base: sp.Expr, exponent: sp.Expr) -> float:
    """About how many digits SymPy would write out for the power, now or when it is expanded."""
    whole = exponent.as_coeff_Add()[0]
    numbers = [factor for factor in sp.Mul.make_args(base) if factor.is_number]
    per_unit = sum(_digits(atom) for number in numbers for atom in number.atoms(sp.Rational))
    if not whole.is_Rational or not per_unit:
        return 0
    return per_unit * float(min(abs(whole), _LARGEST_EXPONENTIAL))


def _is_enormous(exponent: sp.Expr) -> bool:
    if not exponent.is_number or exponent.has(Held, sp.Integral, sp.Sum):
        return False
    rough = exponent.evalf(5)
    return bool(rough.is_Float and abs(rough) > _LARGEST_EXPONENTIAL)


def _exponential_digits(exponent: sp.Expr) -> float:
    if _is_enormous(exponent):
        return math.inf
    terms = (term.as_coeff_Mul() for term in sp.Add.make_args(exponent))
    return sum(
        _power_digits(logarithm.args[0], coefficient) for coefficient, rest in terms for logarithm in rest.atoms(sp.log)
    )


def build(head: Callable[..., sp.Basic], *arguments: sp.Basic) -> sp.Basic:
    """`head(*arguments)`, or TooLarge."""
    if head is sp.Pow and arguments[0] is sp.E:
        head, arguments = sp.exp, arguments[1:]
    if head is sp.loggamma and arguments[0].is_Rational and arguments[0] > _LARGEST_WRITTEN_OUT:
        return head(Held(arguments[0]))  # or SymPy would form the factorial
    if head is sp.Pow:
        base, exponent = arguments
        too_large = _power_digits(base, exponent) > MOST_NUMBER_DIGITS
        if base.is_number and exponent.is_number and not (base.is_Rational and exponent.is_Rational):
            too_large |= _is_enormous(exponent)
    elif head is sp.exp:
        too_large = _exponential_digits(arguments[0]) > MOST_NUMBER_DIGITS
    elif head is sp.binomial and arguments[1].is_Rational:
        total, chosen = arguments
        fewer = min(abs(chosen), abs(total - chosen)) if total.is_Integer else abs(chosen)
        too_large = total.is_number and fewer > _LARGEST_FACTORIAL
    elif head in _FACTORIAL_LIKE and head is not sp.binomial:
        too_large = any(argument.is_Rational and abs(argument) > _LARGEST_FACTORIAL for argument in arguments)
    else:
        too_large = False
    if too_large:
        raise TooLarge
    result = head(*arguments)
    if result.is_Rational and _digits(result) > MOST_NUMBER_DIGITS:
        raise TooLarge
    return result


def substitute(expression: sp.Basic, values: Mapping[sp.Basic, sp.Basic], hold: bool = False) -> sp.Basic:
    """Like `xreplace`, but TooLarge in place of a hang; or, with `hold`, large arguments are held as they are."""
    if expression in values:
        return values[expression]
    arguments = [substitute(argument, values, hold) for argument in expression.args]
    if all(new is old for new, old in zip(arguments, expression.args, strict=True)):
        return expression
    if hold and expression.is_Pow:
        arguments[1] = (
            _held(arguments[1]) if any(factor.is_number for factor in sp.Mul.make_args(arguments[0])) else arguments[1]
        )
    elif expression.func in (sp.lowergamma, sp.uppergamma, sp.besselk) or (hold and expression.func in _FACTORIAL_LIKE):
        arguments = [_held(argument) for argument in arguments]
    return build(expression.func, *arguments)


def _held(number: sp.Basic) -> sp.Basic:
    return sp.sign(number) * Held(abs(number)) if number.is_Rational and abs(number) > _LARGEST_WRITTEN_OUT else number
