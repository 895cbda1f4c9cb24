"""Formulas, conditions and sets as people type them. Nothing here runs text as code."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import sympy as sp
from gmpy2 import mpz

from derive.core.domains import Domain, Interval, Points
from derive.core.limits import MOST_NUMBER_DIGITS
from derive.notation.guarded import TooLarge, build
from derive.notation.syntax import FUNCTION_NAMES, Node, parse

CONSTANTS = {"pi": sp.pi, "e": sp.E, "oo": sp.oo, "inf": sp.oo, "infinity": sp.oo}
_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "==": sp.Eq, "!=": sp.Ne}
_CONDITIONS = ("comparison", "member", "both", "either", "negation")
_SPELLINGS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "abs": "Abs", "ceil": "ceiling"}
_SPELLINGS |= {"min": "Min", "max": "Max"}
_COMPOSED: dict[str, Callable[..., sp.Expr]] = {
    "log2": lambda x: sp.log(x, 2),
    "log10": lambda x: sp.log(x, 10),
    "Phi": lambda x: sp.erfc(-x / sp.sqrt(2)) / 2,
    "logit": lambda x: sp.log(x / (1 - x)),
    "expit": lambda x: 1 / (1 + build(sp.exp, -x)),
}
_ARITIES = {"beta": (2, 2), "binomial": (2, 2), "log": (1, 2), "min": (2, 100), "max": (2, 100)}
_ARITIES |= {"Min": (2, 100), "Max": (2, 100)}
_NAMED_DOMAINS = {
    "R": Interval(),
    "reals": Interval(),
    "Z": Interval(integers=True),
    "integers": Interval(integers=True),
}


def symbol(name: str) -> sp.Symbol:
    return sp.Symbol(name, real=True)


def fresh_symbol(names: Iterable[str], taken: Iterable[sp.Basic]) -> sp.Symbol:
    """The first of `names` that is free, or else the first with a number."""
    used, names = {str(item) for item in taken}, list(names)
    names += [f"{names[0]}{count}" for count in range(1, len(used) + 2)]
    return symbol(next(name for name in names if name not in used))


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: its likely spelling, or else all the words that are known."""
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1, cutoff=0.7)
    return f"did you mean {by_case[close[0]]}?" if close else f"known: {', '.join(by_case.values())}"


def read_number(text: str) -> sp.Rational:
    mantissa, _, exponent = text.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    shift = mpz(exponent.lstrip("+") or 0) - len(fraction)
    if len(mantissa) + abs(shift) > MOST_NUMBER_DIGITS:
        raise TooLarge
    digits = int(mpz(whole + fraction))
    return sp.Integer(digits * 10 ** int(shift)) if shift >= 0 else sp.Rational(digits, 10 ** int(-shift))


@dataclass(frozen=True)
class Reader:
    """Gives meaning to a parsed text. A name that `names` does not hold is a real symbol."""

    names: Mapping[str, sp.Expr] = field(default_factory=lambda: CONSTANTS)
    calls: Mapping[str, Callable[[Node], sp.Expr | None]] = field(default_factory=dict)  # None: the usual meaning

    def formula(self, node: Node) -> sp.Expr:
        try:
            value = self._formula(node)
        except TooLarge as error:
            raise node.error(str(error)) from None
        if value is sp.nan or value is sp.zoo or (value.is_Mul and sp.zoo in value.args):
            raise node.error(f"{node.text} is undefined (a division by zero, or the like)")
        if node.kind in ("call", "power") and value.is_number and value.is_extended_real is False:
            raise node.error(f"{node.text} is not a real number")
        return value

    def formulas(self, node: Node) -> tuple[sp.Expr, ...]:
        """The members of a list, or a formula alone."""
        if node.kind == "NUMBERS":
            texts = node.text[1:-1].replace(" ", "").split(",")
            numbers = {text: read_number(text) for text in set(texts)}
            return tuple(numbers[text] for text in texts)
        return tuple(map(self.formula, node.items if node.kind == "bracket" else [node]))

    def condition(self, node: Node) -> sp.Basic:
        children = node.children
        match node.kind:
            case "comparison":
                sides = pairwise(self.formula(child) for child in children[::2])
                links = zip(children[1::2], sides, strict=True)
                return sp.And(*(_RELATIONS[sign.text](*pair) for sign, pair in links))
            case "member":
                return membership(self.formula(children[0]), self.domain(children[1]))
            case "both":
                return sp.And(*map(self.condition, children))
            case "either":
                return sp.Or(*map(self.condition, children))
            case "negation":
                return sp.Not(self.condition(children[0]))
            case "bracket" if len(node.items) == 1:
                return self.condition(node.items[0])
        raise node.error("expected a condition, such as x > 0")

    def domain(self, node: Node) -> Domain:
        """A set such as {1, 2}, an interval such as (0, 1], or the reals or the integers by name."""
        if node.kind == "set":
            if not node.items:
                raise node.error("the set is empty")
            return Points.of(*map(self.formula, node.items))
        if node.kind == "bracket" and len(node.items) == 2:
            lower, upper = map(self.formula, node.items)
            interval = Interval(lower, upper, node.text[0] == "(", node.text[-1] == ")")
            if lower == upper and not (interval.lower_open or interval.upper_open):
                return Points((lower,))
            if (upper - lower).is_extended_nonpositive:
                raise node.error("the interval is empty: its lower end is not below its upper end")
            return interval
        if node.text in _NAMED_DOMAINS:
            return _NAMED_DOMAINS[node.text]
        raise node.error("expected a set such as {1, 2} or an interval such as [0, 1]")

    def _formula(self, node: Node) -> sp.Expr:
        children = node.children
        match node.kind:
            case "NUMBER":
                return read_number(node.text)
            case "NAME":
                return self._name(node)
            case "sum":
                terms = zip(children[1::2], map(self.formula, children[2::2]), strict=True)
                signed = (term if sign.text == "+" else -term for sign, term in terms)
                return build(sp.Add, self.formula(children[0]), *signed)
            case "product":
                return self._product(children)
            case "signed":
                return self.formula(children[1]) * (1 if children[0].text == "+" else -1)
            case "power":
                return build(sp.Pow, self.formula(children[0]), self.formula(children[2]))
            case "postfix" if children[1].text == "%":
                return self.formula(children[0]) / 100
            case "postfix":
                return build(sp.factorial, self.formula(children[0]))
            case "abs":
                return sp.Abs(self.formula(children[0]))
            case "choice":
                first, otherwise = (self.formula(children[0]), self.condition(children[1])), self.formula(children[2])
                return sp.Piecewise(first, *(otherwise.args if otherwise.is_Piecewise else [(otherwise, True)]))
            case "call":
                return self._call(node)
            case "bracket" if len(node.items) == 1:
                if node.text[0] + node.text[-1] not in ("()", "[]"):
                    raise node.error("the brackets do not match")
                return self.formula(node.items[0])
            case "bracket" | "NUMBERS":
                raise node.error("expected one formula, not a list (decimals take a point)")
        raise node.error(f"expected a formula, not {'a condition' if node.kind in _CONDITIONS else node.text}")

    def _name(self, node: Node) -> sp.Expr:
        if node.text in FUNCTION_NAMES - {"beta", "gamma", "zeta", "Phi"}:
            raise node.error(f"{node.text} needs brackets round its argument, as in {node.text}(x)")
        return self.names[node.text] if node.text in self.names else symbol(node.text)

    def _product(self, children: tuple[Node, ...]) -> sp.Expr:
        product, divides = sp.S.One, False
        for position, child in enumerate(children):
            if child.kind == "TIMES":
                divides = child.text == "/"
                continue
            if position and children[position - 1].kind != "TIMES":
                _require_clear_product(children[: position + 1])
            factor = self.formula(child)
            product = build(sp.Mul, product, build(sp.Pow, factor, sp.S.NegativeOne) if divides else factor)
            divides = False
        return product

    def _call(self, node: Node) -> sp.Expr:
        name, items = node.head, node.items
        if not node.text.endswith(")"):
            raise node.error("the brackets do not match")
        if name in self.calls and (value := self.calls[name](node)) is not None:
            return value
        if name == "indicator" and len(items) == 1:
            return sp.Piecewise((1, self.condition(items[0])), (0, True))
        if self._is_factor(node):
            return self._name(node.children[0]) * self.formula(items[0])
        if name not in FUNCTION_NAMES:
            close = difflib.get_close_matches(name.lower(), [*FUNCTION_NAMES, *self.calls], n=1, cutoff=0.7)
            hint = f"did you mean {close[0]}?" if close else f"a product is written {name}*(...)"
            raise node.error(f"unknown function {name} ({hint})")
        fewest, most = _ARITIES.get(name, (1, 1))
        if not fewest <= len(items) <= most:
            raise node.error(f"{name} takes {fewest} argument{'s' * (fewest > 1)}, not {len(items)}")
        return build(_COMPOSED.get(name) or getattr(sp, _SPELLINGS.get(name, name)), *map(self.formula, items))

    def _is_factor(self, call: Node) -> bool:
        """Whether a call is really a product, as in xbar(1 - xbar): its name also stands alone in the text."""
        if len(call.items) != 1 or call.head in FUNCTION_NAMES - {"beta"}:
            return False
        return call.head == "beta" or bool(re.search(rf"(?<![A-Za-z_]){call.head}\b(?! ?\()", call.source))


def _require_clear_product(factors: tuple[Node, ...]) -> None:
    """Refuse a product without a sign that people read in two ways, or that is more likely a slip."""
    left, right = factors[-2:]
    if right.kind == "NUMBER" and left.text[-1] not in ")]|!":
        raise right.error(f"an operator is missing before {right.text}")
    if left.kind == "NAME" and right.kind == "bracket" and right.items[0].kind == "NAME":
        raise left.error(f"unknown function {left.text} (a product is written {left.text}*{right.items[0].text})")
    if len(factors) < 4 or factors[-3].text != "/" or left.end != right.start:
        return
    is_coefficient = factors[-4].kind == left.kind == "NUMBER" and right.text[0] == "("
    if not is_coefficient and (left.text[-1] != ")" or right.text[0] == "("):
        top, bottom, last = factors[-4].text, left.text, right.text
        raise right.error(f"{top}/{bottom}{last} is ambiguous: write {top}/({bottom}*{last}) or {top}/{bottom}*{last}")


def membership(point: sp.Expr, domain: Domain) -> sp.Basic:
    if isinstance(domain, Points):
        return sp.Or(*(sp.Eq(point, value) for value in domain.values))
    return sp.And(*domain.bounds(point), *([sp.Eq(sp.floor(point), point)] if domain.integers else []))


def parse_formula(text: str) -> sp.Expr:
    return Reader().formula(parse(text))


def parse_condition(text: str) -> sp.Basic:
    return Reader().condition(parse(text))
