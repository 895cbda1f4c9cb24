"""The model's own parameter space, for a parameter that has neither a prior nor an entry in `over`."""

from __future__ import annotations

import sympy as sp

from derive.calculus.facts import Facts
from derive.checking.claims import Context
from derive.core.domains import Domain, Interval
from derive.core.errors import InputError
from derive.distributions.distribution import Distribution, Requirement
from derive.statement.laws import Variable
from derive.statement.spaces import domain_where, intersect

_MARKS = [sp.Rational(halves, 2) for halves in (-4, -2, -1, 0, 1, 2, 4, 6, 8)]
_HAIR = sp.Rational(1, 64)


def own_space(parameter: sp.Symbol, model: tuple[Variable, ...], context: Context) -> Domain:
    laws = [variable.distribution for variable in model if parameter in variable.distribution.free_symbols]
    parts = [_allowed_by(item, parameter) for law in laws for item in law.requirements if item.subject.has(parameter)]
    parts += [domain_where(fact, parameter) or Interval() for fact in context.facts if fact.free_symbols == {parameter}]
    parts += [_where_valid(law, parameter, context) for law in laws if law.family is None and not law.requirements]
    return intersect(Interval(integers=parameter in context.integers), *parts)


def _allowed_by(requirement: Requirement, parameter: sp.Symbol) -> Domain:
    subject, domain = requirement.subject, requirement.domain
    if subject == parameter:
        return domain
    linear = domain_where(sp.And(*requirement.conditions), parameter)
    if linear is not None and not linear.free_symbols:
        return linear
    # A power or a multiple of the parameter, such as variance = s^2 or rate = c/t, is meant to have a positive base.
    if subject.as_independent(parameter, as_Add=False)[1].as_base_exp()[0] == parameter and domain.lower == 0:
        positive = Interval(sp.S.Zero, lower_open=True)
        exponent = subject.as_base_exp()[1]
        if domain.upper == 1 and subject.is_Pow and exponent.is_number:
            return Interval(sp.S.Zero, sp.S.One) if exponent > 0 else Interval(sp.S.One)
        return positive
    return linear if linear is not None and len(subject.free_symbols) == 1 else Interval()


def _where_valid(law: Distribution, parameter: sp.Symbol, context: Context) -> Interval:
    """The interval on which a typed density is one, provided that its ends are simple numbers or infinite."""
    others = law.free_symbols - {parameter}
    candidates = Facts.of(context).examples(others, 8)

    def valid(value: sp.Expr, constants: dict[sp.Symbol, sp.Expr]) -> bool:
        try:
            law.validate({**constants, parameter: value})
        except InputError:
            return False
        return True

    probes = [_MARKS[0] - 20, *(mark + side * _HAIR for mark in _MARKS for side in (-1, 1)), _MARKS[-1] + 20]
    for constants in candidates:
        flags = [valid(probe, constants) for probe in probes]
        if not any(flags):
            continue
        last = max(index for index, flag in enumerate(flags) if flag)
        first = max((index + 1 for index in range(last) if not flags[index]), default=0)
        if first % 2 or last % 2 == 0:
            break
        lower = _MARKS[first // 2 - 1] if first else -sp.oo
        upper = _MARKS[last // 2] if last < len(probes) - 1 else sp.oo
        closed = [end.is_finite and valid(end, constants) for end in (lower, upper)]
        return Interval(lower, upper, lower.is_finite and not closed[0], upper.is_finite and not closed[1])
    raise InputError(
        f'over: cannot tell for which {parameter} the model is a density; give it, as in "{parameter} > 0"'
    )
