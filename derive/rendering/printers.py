"""Formulas as people write them, in LaTeX and in plain text."""

from __future__ import annotations

import re
from typing import Any

import sympy as sp
from gmpy2 import mpz
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter, greek_letters_set, other_symbols
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from derive.checking.claims import Relation

LATEX_RELATIONS = {
    Relation.EQUAL: "=",
    Relation.UNEQUAL: r"\neq",
    Relation.LESS: "<",
    Relation.AT_MOST: r"\leq",
    Relation.GREATER: ">",
    Relation.AT_LEAST: r"\geq",
    Relation.PROPORTIONAL: r"\propto",
    Relation.APPROXIMATE: r"\approx",
}
_TALL = re.compile(r"\\(frac|int|sum|prod|binom|begin|left)")
_LONGEST_RAISED_EXPONENT = 22  # characters of LaTeX; a longer one is set as exp(...)
_STAR = "⋆"  # holds the place of the star in p*, which is neither a product nor a power


def ordered_terms(total: sp.Add) -> list[sp.Expr]:
    """Positive terms first, as in 1 - p and b - a; an unevaluated sum keeps the order that it was given."""
    if total.args != sp.Add(*total.args).args:
        return list(total.args)
    terms = total.as_ordered_terms()
    if len(terms) == 2:
        is_short = sp.count_ops(total) < 6  # x + 1, but 1 + (a long fraction)
        terms.sort(
            key=lambda term: (term.could_extract_minus_sign(), not term.is_Atom or (term.is_Number and is_short))
        )
    elif sp.S.One in terms and (probability := next((t for t in terms if (-t).is_Symbol), None)):
        terms.sort(key=lambda term: (term != 1, term != probability))
    elif terms[0].could_extract_minus_sign():
        terms.sort(key=lambda term: term.could_extract_minus_sign())
    return terms


class _RootOfTwoPi(sp.Symbol):
    def _latex(self, printer: Any) -> str:
        return r"\sqrt{2 \pi}"

    def _sympystr(self, printer: Any) -> str:
        return "sqrt(2*pi)"


def _conventional(product: sp.Expr) -> sp.Expr:
    """SymPy holds the normal law's 1/sqrt(2 pi) as sqrt(2)/(2 sqrt(pi))."""
    if not (product.is_Mul and sp.sqrt(2) in product.args and 1 / sp.sqrt(sp.pi) in product.args):
        return product
    coefficient, rest = product.as_coeff_Mul()
    others = [factor for factor in rest.args if factor not in (sp.sqrt(2), 1 / sp.sqrt(sp.pi))]
    return product if coefficient.q % 2 else sp.Mul(2 * coefficient, *others, 1 / _RootOfTwoPi("2pi"))


class _Verbatim(sp.Symbol):
    """LaTeX that this module has already made."""

    def _latex(self, printer: Any) -> str:
        return self.name


def _is_tall(factor: sp.Expr) -> bool:
    if not isinstance(factor, sp.Expr):
        return False
    inner = factor.args[0] if isinstance(factor, sp.exp) else factor
    stacked = any(power.exp.is_negative for power in inner.atoms(sp.Pow))
    return isinstance(factor, sp.Integral | sp.Sum) or (stacked and (factor.is_Add or isinstance(factor, sp.exp)))


def _tall_factors_apart(product: sp.Mul) -> tuple[sp.Expr, list[sp.Expr]] | None:
    """(a/b) exp(...) in place of one towering fraction, where its denominator is plain."""
    tall, rest = sp.sift(product.as_ordered_factors(), _is_tall, binary=True)
    head = sp.Mul(*rest)
    below = sp.fraction(head)[1]
    if not tall or below == 1 or any(map(_is_tall, sp.preorder_traversal(below))) or head.is_Add:
        return None
    ordered = sorted(tall, key=lambda factor: isinstance(factor, sp.Integral | sp.Sum))
    return None if any(isinstance(factor, sp.Sum) for factor in ordered[:-1]) else (head, ordered)


def _primed(derivative: sp.Derivative) -> str | None:
    """The primes for a named function of one variable."""
    function, variables = derivative.expr, derivative.variables
    named = isinstance(function, AppliedUndef) and set(variables) == set(function.args) and len(function.args) == 1
    return "'" * len(variables) if named and len(variables) <= 2 else None


class _Latex(LatexPrinter):
    def __init__(self) -> None:
        super().__init__({"long_frac_ratio": None, "ln_notation": False})

    @staticmethod
    def _enclosed(text: str, opening: str = "(", closing: str = ")") -> str:
        return rf"\left{opening}{text}\right{closing}" if _TALL.search(text) else f"{opening}{text}{closing}"

    def _add_parens(self, text: str) -> str:
        return self._enclosed(text)

    def _call(self, name: str, arguments: tuple[sp.Basic, ...], exp: str | None) -> str:
        text = name + self._enclosed(", ".join(map(self._print, arguments)))
        return text if exp is None else f"{text}^{{{exp}}}"

    def _as_ordered_terms(self, expr: sp.Add, order: Any = None) -> list[sp.Expr]:
        return ordered_terms(expr)

    def _print_Integer(self, expr: sp.Integer) -> str:
        return mpz(expr.p).digits()

    def _print_Rational(self, expr: sp.Rational) -> str:
        return "- " * (expr.p < 0) + rf"\frac{{{mpz(abs(expr.p))}}}{{{mpz(expr.q)}}}"

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        return self._name(expr.name)

    _print_Dummy = _print_Symbol

    def _name(self, name: str) -> str:
        text = self._deal_with_super_sub(name)
        word = re.match("[A-Za-z]{2,}", text)
        return rf"\mathit{{{word[0]}}}{text[word.end() :]}" if word else text

    def _print_Function(self, expr: sp.Function, exp: str | None = None) -> str:
        if not isinstance(expr, AppliedUndef):
            return super()._print_Function(expr, exp)
        name = expr.func.__name__
        if name.isalpha() and len(name) > 1 and name.lower() not in greek_letters_set | other_symbols:
            return self._call(rf"\operatorname{{{name}}}", expr.args, exp)
        return self._call(self._name(name), expr.args, exp)

    def _print_Mul(self, expr: sp.Mul) -> str:
        if (conventional := _conventional(expr)) is not expr:
            return self._print(conventional)
        if (apart := _tall_factors_apart(expr)) is not None:
            head, tall = apart
            factors = [self._enclosed(self._print(own)) if own.is_Add else self._print(own) for own in tall]
            return " ".join([self._print(head), *factors])
        text = super()._print_Mul(expr)
        return re.sub(r"\\left\(([^()]*?)\\right\)", lambda match: self._enclosed(match[1]), text)

    def _needs_mul_brackets(self, expr: sp.Expr, first: bool = False, last: bool = False) -> bool:
        if isinstance(expr, sp.Derivative):  # d/dx f g must not be read as the derivative of the product
            return not _primed(expr)
        return super()._needs_mul_brackets(expr, first, last)

    def _raised(self, exponent: sp.Expr) -> str:
        """With a slash for a whole denominator, as in n/2 - 1, since a stacked fraction is too small up there."""
        terms = []
        for term in ordered_terms(exponent) if exponent.is_Add else [exponent]:
            coefficient, rest = term.as_coeff_Mul()
            if (
                not coefficient.is_Rational
                or _TALL.search(text := self._print(abs(coefficient.p) * rest))
                or rest.is_Add
            ):
                return self._print(exponent)
            terms.append(f"{'-' if coefficient < 0 else '+'} {text}" + f"/{coefficient.q}" * (coefficient.q > 1))
        return re.sub(r"^(?:\+|(-)) ", r"\1", " ".join(terms))

    def _helper_print_standard_power(self, expr: sp.Pow, template: str) -> str:
        raised = self._raised(expr.exp)
        return super()._helper_print_standard_power(sp.Pow(expr.base, _Verbatim(raised), evaluate=False), template)

    def _print_ExpBase(self, expr: sp.exp, exp: str | None = None) -> str:
        exponent = self._raised(expr.args[0])
        if len(exponent) <= _LONGEST_RAISED_EXPONENT and not _TALL.search(exponent):
            return self._do_exponent(f"e^{{{exponent}}}", exp)
        return self._call(r"\exp", expr.args, exp)

    def _print_log(self, expr: sp.log, exp: str | None = None) -> str:
        return self._call(r"\log", expr.args, exp)

    def _print_gamma(self, expr: sp.gamma, exp: str | None = None) -> str:
        return self._call(r"\Gamma", expr.args, exp)

    def _print_loggamma(self, expr: sp.loggamma, exp: str | None = None) -> str:
        return self._call(r"\log", (sp.gamma(*expr.args, evaluate=False),), exp)

    def _print_beta(self, expr: sp.beta, exp: str | None = None) -> str:
        return self._call(r"\mathrm{B}", expr.args, exp)

    def _print_Derivative(self, expr: sp.Derivative) -> str:
        if primes := _primed(expr):
            return self._call(self._name(expr.expr.func.__name__) + primes, expr.expr.args, None)
        d = r"\partial" if expr.expr.free_symbols - set(expr.variables) else "d"
        order = len(expr.variables)
        below = " ".join(f"{d} {self._print(v)}" + f"^{{{n}}}" * (n != 1) for v, n in expr.variable_count)
        body = self._print(expr.expr)
        body = body if expr.expr.is_Function or expr.expr.is_Atom else self._enclosed(body, "[", "]")
        return rf"\frac{{{d}{f'^{{{order}}}' * (order > 1)}}}{{{below}}} {body}"

    def _print_Subs(self, expr: sp.Subs) -> str:
        if isinstance(expr.expr, sp.Derivative) and (primes := _primed(expr.expr)):
            return self._call(self._name(expr.expr.expr.func.__name__) + primes, expr.point, None)
        return super()._print_Subs(expr)

    def _print_lerchphi(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\Phi", expr.args, exp)

    def _print_Integral(self, expr: sp.Integral) -> str:
        signs = "".join(
            r"\int" + (f"_{{{self._print(ends[0])}}}^{{{self._print(ends[1])}}}" if len(ends) == 2 else "")
            for _, *ends in expr.limits[::-1]
        )
        body = self.parenthesize(
            expr.function, PRECEDENCE["Mul"], is_neg=expr.function.could_extract_minus_sign(), strict=True
        )
        return f"{signs} {body}" + "".join(rf"\,d{self._print(limit[0])}" for limit in expr.limits)

    def _print_Root(self, expr: sp.Expr) -> str:
        equation, variable, lower, upper = map(self._print, expr.args)
        return rf"\operatorname*{{root}}_{{{lower} < {variable} < {upper}}}" + self._enclosed(equation, "[", "]")


class _Text(StrPrinter):
    def _as_ordered_terms(self, expr: sp.Add, order: Any = None) -> list[sp.Expr]:
        return ordered_terms(expr)

    def _print_Integer(self, expr: sp.Integer) -> str:
        return mpz(expr.p).digits()

    def _print_Rational(self, expr: sp.Rational) -> str:
        return f"{mpz(expr.p)}/{mpz(expr.q)}" if expr.q != 1 else mpz(expr.p).digits()

    def _print_Symbol(self, expr: sp.Symbol) -> str:
        return expr.name.replace("^*", _STAR)

    _print_Dummy = _print_Symbol

    def _print_Mul(self, expr: sp.Mul) -> str:
        conventional = _conventional(expr)
        return super()._print_Mul(expr) if conventional is expr else self._print(conventional)

    def _print_Pow(self, expr: sp.Pow, rational: bool = False) -> str:
        if expr.exp.is_Integer and expr.exp < -1:
            return f"1/{self._print(sp.Pow(expr.base, -expr.exp, evaluate=False))}"
        return super()._print_Pow(expr, rational)

    def _print_Subs(self, expr: sp.Subs) -> str:
        if isinstance(expr.expr, sp.Derivative) and (primes := _primed(expr.expr)):
            return f"{expr.expr.expr.func.__name__}{primes}({self._print(expr.point[0])})"
        return super()._print_Subs(expr)

    def _print_Abs(self, expr: sp.Abs) -> str:
        return f"|{self._print(expr.args[0])}|"

    def _print_Relational(self, expr: sp.Rel) -> str:
        return f"{self._print(expr.lhs)} {expr.rel_op.replace('==', '=')} {self._print(expr.rhs)}"

    def _print_And(self, expr: sp.And) -> str:
        return " and ".join(self.parenthesize(part, PRECEDENCE["And"], strict=True) for part in expr.args)

    def _print_Or(self, expr: sp.Or) -> str:
        return " or ".join(map(self._print, expr.args))

    def _print_Piecewise(self, expr: sp.Piecewise) -> str:
        cases = (self._print(value) + f" if {self._print(case)}" * (case != sp.true) for value, case in expr.args)
        return f"({' else '.join(cases)})"

    def _print_Derivative(self, expr: sp.Derivative) -> str:
        if primes := _primed(expr):
            return f"{expr.expr.func.__name__}{primes}({self._print(expr.expr.args[0])})"
        operators = (
            f"d/d{self._print(v)}" if n == 1 else f"d^{n}/d{self._print(v)}^{n}" for v, n in expr.variable_count
        )
        return f"{' '.join(operators)} [{self._print(expr.expr)}]"

    def _print_Integral(self, expr: sp.Expr) -> str:
        ranges = (f"{self._print(v)}" + f" = {self.stringify(ends, ' .. ')}" * bool(ends) for v, *ends in expr.limits)
        return f"{type(expr).__name__.lower()}({self._print(expr.function)}, {', '.join(ranges)})"

    _print_Sum = _print_Product = _print_Integral

    def _print_Root(self, expr: sp.Expr) -> str:
        equation, variable, lower, upper = map(self._print, expr.args)
        return f"root({equation}, {lower} < {variable} < {upper})"


def latex_of(expression: sp.Basic) -> str:
    return _Latex().doprint(expression)


def text_of(expression: sp.Basic) -> str:
    return _Text().doprint(expression).replace("**", "^").replace(f"{_STAR}*", "* ").replace(_STAR, "*")
