"""The shortest of a few equal forms of a result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import sympy as sp

from derive.calculus.approximate import agree, approximate
from derive.calculus.branches import settled
from derive.calculus.facts import Facts, relation
from derive.calculus.series import as_gammas
from derive.calculus.zeros import as_poly, degree_bound
from derive.core.errors import OutOfTime
from derive.core.timelimit import within
from derive.notation.guarded import Held
from derive.numerics import Root

UNEVALUATED = (sp.Integral, sp.Sum, Root)
_Sign = Callable[[sp.Expr], int]  # 0 where it is not known
_SECONDS = 0.7
_SECONDS_FOR_A_NUMBER = 0.25  # which has its digits, however it is written
_LONGEST_SHIFT = 12
_LARGEST_EXPANDED = 130
_MOST_OPERATIONS = 1500
_LONGEST_NUMBER_BITS = 700


def is_closed(expression: sp.Basic) -> bool:
    return not expression.has(*UNEVALUATED)


def has_long_number(expression: sp.Basic) -> bool:
    return any(
        abs(number.p).bit_length() + number.q.bit_length() > _LONGEST_NUMBER_BITS
        for number in expression.atoms(sp.Rational)
    )


def size(expression: sp.Basic) -> float:
    """About the length on the page."""
    if expression.is_Rational:
        return 1 + (abs(expression.p).bit_length() + expression.q.bit_length()) / 12
    return 1 + expression.is_Function + sum(map(size, expression.args))


def tidy(expression: sp.Expr, facts: Facts) -> sp.Expr:
    """A rewriting is kept only if it has the same value at a point that the facts allow."""
    return expression if expression.is_Atom else _tidy(expression, facts.bearing_on(expression.free_symbols))


def with_numbers(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """With the named numbers put back, and tidied again unless that made it long."""
    written = facts.spelled_out(formula)
    return written if written == formula or has_long_number(written) or written.has(Held) else tidy(written, facts)


@lru_cache(maxsize=1024)
def _tidy(expression: sp.Expr, facts: Facts) -> sp.Expr:
    if isinstance(expression, sp.Piecewise):
        return sp.Piecewise(*((tidy(value, facts), where) for value, where in expression.args))
    if (x := _sole_variable_of_polynomial(expression)) is not None and degree_bound(expression, x) > _LONGEST_SHIFT:
        return min(expression, sp.factor(as_poly(expression, x).as_expr()), key=size)
    if size(expression) > _MOST_OPERATIONS:
        return expression
    hidden = {part: sp.Dummy(real=True) for part in _outermost(expression, (*UNEVALUATED, sp.Piecewise))}
    plain = settled(expression.xreplace(hidden), facts)
    signed = signed_symbols(plain, facts)
    forms: list[sp.Expr] = []
    unsigned = {name: part for part, name in signed.items()}

    def sign(part: sp.Expr) -> int:
        part = part.xreplace(unsigned)
        return 1 if facts.is_positive(part) else -facts.is_positive(-part)

    with suppress(OutOfTime):
        within(
            _SECONDS_FOR_A_NUMBER if plain.is_number else _SECONDS,
            lambda: _add_forms(plain.xreplace(signed), sign, forms),
        )
    examples = facts.examples(plain.free_symbols, 1)
    for form in sorted((settled(form.xreplace(unsigned), facts) for form in reversed(forms)), key=size):
        if form == plain or any(agree(approximate(plain, point), approximate(form, point)) for point in examples):
            form = form.replace(lambda part: part.is_Mul, lambda product: _oriented(product, sign))
            return form.xreplace({name: part for part, name in hidden.items()})
    return expression


def _sole_variable_of_polynomial(expression: sp.Expr) -> sp.Symbol | None:
    """For a sum that is a polynomial with rational coefficients, which polynomial arithmetic tidies best."""
    if len(expression.free_symbols) != 1 or not expression.as_coeff_Mul()[1].is_Add or not expression.is_polynomial():
        return None
    is_rational = not expression.atoms(sp.Function, sp.NumberSymbol) and all(
        p.exp.is_Integer for p in expression.atoms(sp.Pow)
    )
    return next(iter(expression.free_symbols)) if is_rational and is_closed(expression) else None


def signed_symbols(expression: sp.Basic, facts: Facts) -> dict[sp.Symbol, sp.Symbol]:
    """Stand-ins that carry the facts' signs as SymPy assumptions."""
    standing = {}
    for name in expression.free_symbols:
        if facts.is_positive(name):
            standing[name] = sp.Symbol(f"{name}_{id(name)}" if name.is_Dummy else name.name, positive=True)
        elif facts.decide(relation(name, ">=")):
            standing[name] = sp.Symbol(f"{name}_{id(name)}" if name.is_Dummy else name.name, nonnegative=True)
    return standing


def _outermost(expression: sp.Basic, kinds: tuple[type, ...]) -> set[sp.Basic]:
    if isinstance(expression, kinds):
        return {expression}
    return set().union(*(_outermost(argument, kinds) for argument in expression.args))


def _add_forms(expression: sp.Expr, sign: _Sign, forms: list[sp.Expr]) -> None:
    """In order of cost, so that the time limit loses only the later ones."""
    forms.append(expression)
    forms.append(merged := sp.powsimp(_inner(shifted_gammas(expression), sign), combine="exp"))
    if merged.has(sp.log):
        forms += [opened := sp.expand_mul(sp.expand_log(merged, factor=True)), sp.factor_terms(opened)]
    if not any(part.is_Add for part in (factor.as_base_exp()[0] for factor in sp.Mul.make_args(merged))):
        return
    generic, restore = _as_rational_function(merged)
    forms.append(sp.powsimp(_oriented(restore(sp.factor(generic)), sign), combine="exp"))
    if merged.is_number or size(forms[-1]) < _LARGEST_EXPANDED:
        forms.append(restore(sp.expand(sp.cancel(generic))))
        forms.append(sp.expand(forms[-2]))
        if merged.has(sp.erfc):
            with_erf = sp.expand(forms[-1].replace(sp.erfc, lambda z: 1 - sp.erf(z)))
            forms += [with_erf, sp.factor_terms(with_erf)] if merged.free_symbols or merged.has(sp.erf) else []
    forms.append(sp.factor_terms(sp.expand_mul(merged, deep=False)))
    if merged.is_Add:
        forms.append(sp.Add(*(_oriented(restore(sp.factor(term)), sign) for term in sp.Add.make_args(generic))))


def shifted_gammas(expression: sp.Expr) -> sp.Expr:
    """Gamma functions whose arguments differ by a whole number, in terms of the lowest."""
    rewritten = as_gammas(expression)
    groups: dict[sp.Expr, list[tuple[sp.Integer, sp.Expr]]] = defaultdict(list)
    for call in rewritten.atoms(sp.gamma):
        number, rest = sp.expand(call.args[0]).as_coeff_Add()
        groups[rest + number % 1].append((sp.floor(number), call))
    changes = {}
    for origin, members in groups.items():
        lowest = min(shift for shift, _ in members)
        for shift, call in members:
            if shift - lowest <= _LONGEST_SHIFT:
                changes[call] = sp.gamma(origin + lowest) * sp.Mul(*(origin + j for j in range(lowest, shift)))
    return rewritten.xreplace(changes)


def _shorter(expression: sp.Expr) -> sp.Expr:
    if all(term.as_coeff_Mul()[1].is_Atom for term in sp.Add.make_args(expression)):
        return expression
    generic, restore = _as_rational_function(expression)
    return min(restore(sp.factor(generic)), expression, key=size)


def _oriented(product: sp.Expr, sign: _Sign) -> sp.Expr:
    """With 1 - p in place of p - 1, where that is the positive one."""
    factors = []
    for factor in sp.Mul.make_args(product):
        base, power = factor.as_base_exp()
        flips = base.is_Add and power.is_Integer and sign(base) < 0
        factors += [sp.S.NegativeOne**power, (-base) ** power] if flips else [factor]
    return sp.Mul(*factors)


def _inner(expression: sp.Expr, sign: _Sign) -> sp.Expr:
    """Exponentials in a product merged, and the arguments of functions and roots in lowest terms."""
    if expression.is_Atom or not isinstance(expression, sp.Expr):
        return expression
    parts = [_inner(argument, sign) for argument in expression.args]
    if expression.is_Mul:
        parts = [factor for part in parts for factor in sp.Mul.make_args(part)]
        exponents = [part.exp for part in parts if isinstance(part, sp.exp)]
        others = (part for part in parts if not isinstance(part, sp.exp))
        return sp.Mul(*others, sp.exp(_shorter(sp.Add(*exponents))))
    if expression.is_Pow and not parts[1].is_Integer:
        generic, restore = _as_rational_function(parts[0])
        power, positive, rest = _shorter(parts[1]), [], sp.S.One
        for factor in sp.Mul.make_args(sp.factor(generic)):
            base, own = restore(factor).as_base_exp()
            side = sign(base) if own.is_Integer else max(sign(base), 0)
            positive += [(side * base) ** (own * power)] * abs(side)
            rest *= sp.Integer(side) ** own if side else base**own
        return sp.Mul(*positive, rest**power)
    return expression.func(*(map(_shorter, parts) if expression.is_Function else parts))


def _as_rational_function(expression: sp.Expr) -> tuple[sp.Expr, Callable[[sp.Expr], sp.Expr]]:
    """With a name for each function and each b^s, so that b^(s+1) is seen to be b times it; and the way back."""
    names: dict[sp.Expr, sp.Symbol] = {}

    def name(part: sp.Expr) -> sp.Symbol:
        return names.setdefault(part, sp.Dummy())

    def convert(part: sp.Expr) -> sp.Expr:
        if part.is_Rational or part.is_Symbol:
            return part
        if part.is_Add or part.is_Mul:
            return part.func(*map(convert, part.args))
        base, exponent = part.as_base_exp()
        if exponent.is_Integer and abs(exponent) <= 4 * _LONGEST_SHIFT and base is not sp.E and exponent != 1:
            return convert(base) ** exponent
        if exponent == 1 or not part.args or (base is sp.E and exponent.is_Add):
            return name(part)
        whole, rest = exponent.as_coeff_Add()
        factors = []
        if base is not sp.E and abs(whole) <= 4 * _LONGEST_SHIFT:
            factors, exponent = [convert(base) ** sp.floor(whole)], rest + whole % 1
        for term in sp.Add.make_args(sp.expand_mul(exponent)):
            multiple = term.as_coeff_Mul()[0]
            count = multiple.p if abs(multiple.p) <= 4 else int(sp.sign(multiple))
            factors.append(name(base ** (term / count)) ** count if term != 0 else sp.S.One)
        return sp.Mul(*factors)

    generic = convert(expression)
    meanings = {symbol: part for part, symbol in names.items()}

    def restore(form: sp.Expr) -> sp.Expr:
        if not any(part.is_Pow or isinstance(part, sp.exp) for part in names):
            return form.xreplace(meanings)
        merged = sp.powsimp(form.xreplace(meanings), combine="exp", deep=True)
        fractional = [power for power in merged.atoms(sp.Pow) if power.exp.is_Add and not power.exp.is_polynomial()]
        return merged.xreplace({power: power.base ** sp.factor(power.exp) for power in fractional})

    return generic, restore
