"""Domains from conditions: parameter spaces, and the supports of typed densities."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

import sympy as sp

from derive.core.domains import Domain, Interval, Points
from derive.core.errors import InputError
from derive.notation.plain import Reader, membership
from derive.notation.syntax import Node


def intersect(*domains: Domain) -> Domain:
    return reduce(_intersect_two, domains)


def _intersect_two(first: Domain, second: Domain) -> Domain:
    if isinstance(second, Points):
        first, second = second, first
    if isinstance(first, Points):
        return Points(tuple(value for value in first.values if membership(value, second) is not sp.false))
    assert isinstance(second, Interval)
    lower, upper = sp.Max(first.lower, second.lower), sp.Min(first.upper, second.upper)
    lower_open = any(side.lower_open and side.lower == lower for side in (first, second))
    upper_open = any(side.upper_open and side.upper == upper for side in (first, second))
    both = Interval(lower, upper, lower_open, upper_open)
    return integers_in(both) if first.integers or second.integers else both


def integers_in(span: Interval) -> Interval:
    """A symbolic end is taken to be an integer."""
    lower, upper = span.lower, span.upper
    if lower.is_finite:
        lower = (sp.floor(lower) if lower.is_number else lower) + 1 if span.lower_open else _round(sp.ceiling, lower)
    if upper.is_finite:
        upper = _round(sp.ceiling, upper) - 1 if span.upper_open else _round(sp.floor, upper)
    return Interval(lower, upper, integers=True)


def _round(rounding: type[sp.Function], end: sp.Expr) -> sp.Expr:
    return rounding(end) if end.is_number else end


def is_empty(domain: Domain) -> bool:
    if isinstance(domain, Points):
        return not domain.values
    width = domain.upper - domain.lower
    return bool(width.is_extended_negative or (width.is_zero and (domain.lower_open or domain.upper_open)))


def hull(domains: Iterable[Domain]) -> Domain:
    """A domain that holds them all."""
    domains = list(domains)
    if len(domains) == 1:
        return domains[0]
    points = [value for domain in domains if isinstance(domain, Points) for value in domain.values]
    spans = [domain for domain in domains if isinstance(domain, Interval)]
    if not spans:
        return Points.of(*points)
    lower, upper = sp.Min(*points, *(s.lower for s in spans)), sp.Max(*points, *(s.upper for s in spans))
    lower_open = lower not in points and all(span.lower_open for span in spans if span.lower == lower)
    upper_open = upper not in points and all(span.upper_open for span in spans if span.upper == upper)
    integers = all(span.integers for span in spans) and all(point.is_integer for point in points)
    return Interval(lower, upper, lower_open, upper_open, integers)


def domain_where(condition: sp.Basic, variable: sp.Symbol) -> Domain | None:
    """The set where a conjunction of linear bounds holds, or a list of values; None for any other condition."""
    if condition is sp.true:
        return Interval()
    if isinstance(condition, sp.And | sp.Or):
        parts = [domain_where(part, variable) for part in condition.args]
        domains = [part for part in parts if part is not None]
        if len(domains) < len(parts):
            return None
        if isinstance(condition, sp.And):
            return intersect(*domains)
        return hull(domains) if all(isinstance(domain, Points) for domain in domains) else None
    if not isinstance(condition, sp.Rel) or isinstance(condition, sp.Ne):
        return None
    if condition == sp.Eq(sp.floor(variable), variable):
        return Interval(integers=True)
    if isinstance(condition, sp.Eq):
        small, large = condition.args
    else:
        small, large = condition.lts, condition.gts
        if isinstance(small, sp.Abs) and not large.has(variable):
            below = sp.Lt if condition.rel_op in "<>" else sp.Le
            return domain_where(sp.And(below(small.args[0], large), below(-large, small.args[0])), variable)
    if variable in (small, large) and not (small.has(variable) and large.has(variable)):
        end, rising = (small, True) if large == variable else (large, False)
    else:
        slope = (large - small).diff(variable)
        if not slope.is_number or slope.is_zero or (large - small).has(sp.Piecewise, sp.floor, sp.ceiling):
            return None
        end, rising = (small - large).xreplace({variable: sp.S.Zero}) / slope, slope.is_positive
    if isinstance(condition, sp.Eq):
        return Points((end,))
    strict = condition.rel_op in "<>"
    return Interval(lower=end, lower_open=strict) if rising else Interval(upper=end, upper_open=strict)


def subject_of(node: Node) -> str:
    """The name that an entry of `over` is about: the t of `t in [0, 1]`, `t >= a` or `a < t < b`."""
    while node.kind == "both" or (node.kind == "bracket" and len(node.items) == 1):
        node = node.children[0] if node.kind == "both" else node.items[0]
    if node.kind not in ("member", "integer", "comparison"):
        raise node.error("expected a space such as theta in {1, 2}, theta in [0, 1] or theta > 0")
    sides = node.children[::2] if node.kind == "comparison" else node.children[:1]
    names = (
        part.text for side in (sides[1:2] if len(sides) == 3 else sides) for part in side.walk() if part.kind == "NAME"
    )
    name = next((name for name in names if name not in ("abs", "oo")), None)
    if name is None:
        raise node.error("expected the name of a parameter")
    return name


def read_space(node: Node, reader: Reader, variable: sp.Symbol) -> Domain:
    if node.kind == "integer":
        return Interval(integers=True)
    if node.kind == "member" and node.children[0].text == variable.name:
        return reader.domain(node.children[1])
    condition = reader.condition(node)
    domain = Points(()) if condition is sp.false else domain_where(condition, variable)
    if domain is None:
        raise node.error(f"expected an interval or a finite set for {variable}")
    return domain


def require_members(domain: Domain, what: str) -> Domain:
    if is_empty(domain):
        raise InputError(f"{what} is empty")
    return domain
