"""A row of juxtaposed factors: which are products, which are calls, and how far a function reaches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import sympy as sp

from derive.documents import atoms, operators, probability
from derive.documents.glossary import SLOT, Call, bracketed, is_label, is_name, is_plain_argument, stem
from derive.notation.guarded import build
from derive.notation.latex.tokens import Unreadable
from derive.notation.latex.trees import EMPTY, Node
from derive.notation.latex.vocabulary import FUNCTIONS, is_bold
from derive.notation.plain import symbol

if TYPE_CHECKING:
    from derive.documents.meaning import Reader

BRACKETS = ("()", "[]", "{}")
_ELEMENTARY = {name: getattr(sp, name.replace("arc", "a"), sp.log) for name in FUNCTIONS}
# By name and number of arguments.
_SPECIAL: dict[tuple[str, int], Callable[..., sp.Expr]] = {
    ("Γ", 1): sp.gamma,
    ("Γ", 2): sp.uppergamma,
    ("B", 2): sp.beta,
    ("erf", 1): sp.erf,
    ("erfc", 1): sp.erfc,
    ("sgn", 1): sp.sign,
    ("sign", 1): sp.sign,
    ("logit", 1): lambda p: sp.log(p / (1 - p)),
    ("expit", 1): lambda x: 1 / (1 + sp.exp(-x)),
    **{(name, count): extreme for name, extreme in (("max", sp.Max), ("min", sp.Min)) for count in range(2, 6)},
}
_NOT_UNDERSTOOD = {
    **dict.fromkeys(("max", "min", "sup", "inf", "arg", "argmax", "argmin", "limsup", "liminf"), "an extremum"),
    **dict.fromkeys(("det", "tr", "trace", "Tr", "rank", "diag", "vec", "dim"), "matrix algebra"),
}
_ORDERS = ("O", "o", "𝓞")
_USUAL_FUNCTIONS = frozenset("fghFGLMPHℓφψΦΓ")
_DENSITIES = frozenset({"p", "π"})
_ONE = Node("number", "1")


def read_factors(reader: Reader, parts: Sequence[Node]) -> list[sp.Expr]:
    factors: list[sp.Expr] = []
    parts = list(parts)
    while parts:
        first = parts[0]
        base, below, above, _ = first.scripts()
        if base.kind == "at":
            factors, parts = [operators.evaluated_between(reader, sp.Mul(*factors), below, above)], parts[1:]
        elif first.kind == "op" and first.text == "/":
            divisors, parts = _divisors(reader, parts[1:], factors)
            factors += [build(sp.Pow, divisor, sp.S.NegativeOne) for divisor in divisors]
        elif first.kind == "op":
            factors, parts = factors + [sp.S.NegativeOne] * (first.text == "-"), parts[1:]
        else:
            (unit, *following), parts = _unit(reader, parts)
            factors += [unit, *following]
    return factors


def _divisors(reader: Reader, parts: list[Node], above: list[sp.Expr]) -> tuple[list[sp.Expr], list[Node]]:
    """In a/bc, the stroke may reach over both."""
    if parts and parts[0].kind == "op":
        parts = [Node("sum", "", (parts[0], parts[1])), *parts[2:]]
    (first, *following), rest = _unit(reader, parts)
    if following:
        return [first, *(1 / factor for factor in following)], rest
    length = _juxtaposed(rest)
    is_fraction = first.is_Number and len(above) == 1 and above[0].is_Number
    is_likely = not is_fraction and all(is_name(part) or part.kind == "root" for part in rest[:length])
    if length and reader.either(f"a/{parts[0]}c", is_likely, "a/bc as a/(bc)", "a/bc as (a/b)c"):
        return [first, *read_factors(reader, rest[:length])], rest[length:]
    return [first], rest


def _juxtaposed(parts: Sequence[Node]) -> int:
    """How many of the first parts come before a sign, an operator or a function."""
    stops = (
        position
        for position, part in enumerate(parts)
        if part.scripts()[0].kind in ("op", "big", "at")
        or part.scripts()[0].text in (*FUNCTIONS, "lim")
        or operators.is_differential(parts, position)
    )
    return next(stops, len(parts))


def _unit(reader: Reader, parts: list[Node]) -> tuple[list[sp.Expr], list[Node]]:
    """The first factor and the parts left. An operator reads the whole row, and gives the factors after it too."""
    if not parts:
        raise Unreadable("an operand is missing")
    first, *rest = parts
    base = first.scripts()[0]
    if base.text == "∫":
        value, left = operators.integral(reader, first, rest)
        return [value], list(left)
    if base.kind == "big":
        return operators.sum_or_product(reader, first, read_factors(reader, rest)), []
    if base.text == "lim":
        return [operators.limit(reader, first, read_factors(reader, rest))], []
    if operators.is_derivative(first):
        bar = next((k for k, part in enumerate(rest) if part.scripts()[0].kind == "at"), len(rest))
        return operators.derivative(reader, first, read_factors(reader, rest[:bar])), rest[bar:]
    if first.kind == "number" and rest and _is_mixed_number(reader, rest[0]):
        return [reader.factor(first) + reader.factor(rest[0])], rest[1:]
    if first.kind == "op":
        return [-sp.Mul(*read_factors(reader, rest)) if first.text == "-" else sp.Mul(*read_factors(reader, rest))], []
    if not is_name(first):
        return [reader.factor(first)], rest
    if str(first) == "Δ" and rest and is_name(rest[0]) and "Δ" not in reader.glossary.defined:
        return [reader.raised(symbol(f"Δ{stem(rest[0])}"), rest[0].scripts()[2])], rest[1:]
    if (
        str(first) == "ln"
        and rest
        and str(rest[0]) == "𝓝"
        and reader.choose("ln N", "", "ln N as the log-normal density")
    ):
        return _unit(reader, [Node("name", "ln𝓝"), *rest[1:]])
    if base.text in FUNCTIONS:
        return _elementary(reader, first, rest)
    if (
        operators.is_differential(parts, 0)
        and stem(rest[0]) in reader.glossary.variables
        and "d" not in reader.glossary.defined
    ):
        return [symbol(f"d{rest[0]}")], rest[1:]
    if found := probability.read_operator(reader, first, rest):
        return [found[0]], found[1]
    content = bracketed(rest[0], BRACKETS) if rest else None
    if content is not None and _is_call(reader, first, rest[0], content):
        return [reader.raised(_call(reader, first, content), rest[0].scripts()[2])], rest[1:]
    if base.text in _NOT_UNDERSTOOD:
        raise Unreadable(f"{_NOT_UNDERSTOOD[base.text]} ({base.text}) is not understood")
    return [reader.factor(first)], rest


def _is_mixed_number(reader: Reader, following: Node) -> bool:
    is_fraction = following.kind == "frac" and all(part.text.isdigit() for part in following.children)
    return is_fraction and bool(reader.choose("mixed numbers", "", "a whole number beside a fraction as their sum"))


def _elementary(reader: Reader, name: Node, parts: list[Node]) -> tuple[list[sp.Expr], list[Node]]:
    base, below, above, _ = name.scripts()
    head = _ELEMENTARY[base.text]
    if str(above) == "-1":
        if base.text not in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
            raise Unreadable(f"the inverse of {base.text} is not understood")
        head, above = getattr(sp, f"a{base.text}"), EMPTY
    enclosed = parts[0].scripts() if parts and bracketed(parts[0], BRACKETS) is not None else None
    following: list[sp.Expr] = []
    if enclosed and not enclosed[1] and not (enclosed[2] and _is_power_inside(reader, base.text)):
        argument, outer, rest = reader.value(enclosed[0].children[0]), enclosed[2], parts[1:]
        if (
            rest
            and rest[0].kind == "bracket"
            and head is sp.log
            and reader.choose("log(a)(b)", "", "log(a)(b) as log(ab)")
        ):
            argument, rest = argument * reader.value(rest[0]), rest[1:]
    else:
        (argument, *following), rest = _unit(reader, parts)
        outer, length = EMPTY, _juxtaposed(rest)
        length = 2 if not length and len(rest) > 1 and rest[0].text == "/" and is_name(rest[1]) else length
        is_likely = argument.is_Number and all(map(is_name, rest[:length]))
        words = f"{base.text} as taking all that is beside it", f"{base.text} as taking one factor"
        if length and reader.either(f"{base.text} {parts[0]}", is_likely, *words):
            argument, rest = argument * sp.Mul(*read_factors(reader, rest[:length])), rest[length:]
    value = build(head, argument)
    if below:
        value /= sp.log(reader.value(below))
    elif base.text in ("log", "lg") and all(map(atoms.is_decimal, argument.as_base_exp()[0].free_symbols)):
        value /= (1, sp.log(10), sp.log(2))[reader.choose("base of log", "", "log to base 10", "log to base 2")]
    return [reader.raised(reader.raised(value, above), outer), *following], rest


def _is_power_inside(reader: Reader, name: str) -> bool:
    return reader.either(
        f"{name}(x)^n", name != "exp", f"{name}(x)^n as {name}(x^n)", f"{name}(x)^n as a power of {name}"
    )


def _is_call(reader: Reader, name: Node, bracket: Node, content: Node) -> bool:
    glossary, spelling = reader.glossary, stem(name)
    base, _, above, _ = name.scripts()
    if bracket.scripts()[1] or spelling == "e":
        return False
    if content.kind in ("list", "relation") or (base.text, 1) in _SPECIAL or base.text in _NOT_UNDERSTOOD:
        return True
    is_word, is_bare = len(base.text) > 1, spelling in glossary.bare
    is_known = spelling in glossary.called or base.text in (*_USUAL_FUNCTIONS, *_ORDERS) or is_word
    is_plain = is_plain_argument(content)
    if not is_known or (is_bare and spelling not in glossary.called and not is_word):
        return False
    if bracket.scripts()[0].text != "()" and not is_word and base.text not in "ψΦ":
        is_likely = not is_bare and not is_plain and spelling in glossary.called
    elif above and str(above) != "-1" and not is_label(name):
        is_likely = not is_bare and is_plain
    elif spelling == "π" or is_bare:
        is_usual = content.kind != "number" and (is_word or base.text in (*_USUAL_FUNCTIONS, *_DENSITIES, "q"))
        is_likely = is_plain and (is_usual or spelling in glossary.heads)
    elif (is_plain and content.kind != "number") or (spelling in glossary.called and name.scripts()[1]):
        return True
    else:
        is_likely = content.kind != "sum" or not (base.text in (*_DENSITIES, "q") and str(content).startswith("1-"))
    doubt = f"{spelling}({'x' if is_plain else 'x+y'})"
    return reader.either(doubt, is_likely, f"{spelling}(…) as a function", f"{spelling}(…) as a product")


def _call(reader: Reader, name: Node, content: Node) -> sp.Expr:
    base, below, above, primes = name.scripts()
    is_inverse = str(above) == "-1"
    power = EMPTY if is_inverse or is_label(name) else above
    items = content.operands("list")
    if base.text in _ORDERS:
        raise Unreadable("an order term is not understood")
    if (
        (base.text, len(items)) in _SPECIAL
        and not (below or primes or is_inverse)
        and set(content.signs("list")) <= {","}
    ):
        return reader.raised(build(_SPECIAL[base.text, len(items)], *map(reader.value, items)), power)
    if base.text in _NOT_UNDERSTOOD:
        raise Unreadable(f"{_NOT_UNDERSTOOD[base.text]} ({base.text}) is not understood")
    if (density := probability.named_density(reader, name, content)) is not None:
        return density
    spelling, indices = reader.indexed(name)
    is_density = stem(name) in reader.glossary.conditioned or str(base) in _DENSITIES
    slots, arguments, given = _arguments(reader, content, is_density)
    call = Call(str(base), below, primes + "⁻¹" * is_inverse, (SLOT,) * len(indices) + slots, given)
    value = atoms.function(reader.glossary.register(spelling + "⁻¹" * is_inverse, call))(*indices, *arguments)
    inner = arguments[0]
    if len(value.args) == 1 and {str(value.func), str(inner.func)} == {f"{spelling}({SLOT})", f"{spelling}⁻¹({SLOT})"}:
        value = inner.args[0]
    return reader.raised(value, power)


def _arguments(reader: Reader, content: Node, is_density: bool) -> tuple[tuple[str, ...], list[sp.Expr], int]:
    """The slots of a call's signature, the values of its arguments, and how many of these are given."""
    slots: list[str] = []
    values: list[sp.Expr] = []
    before_bar = None
    parts = list(content.parts("list"))
    while parts:
        part = parts.pop(0)
        if part.kind == "op":
            before_bar = len(values) if part.text in "|;" and before_bar is None else before_bar
            continue
        dots = next((k for k, later in enumerate(parts[:4]) if later.kind == "dots"), None)
        if dots is not None and part.scripts()[1] == _ONE and len(parts) > dots + 2:
            # x_1, …, x_n is one argument: the sample.
            whole, parts = f"{part.scripts()[0]}_1…{parts[dots + 2].scripts()[1]}", parts[dots + 3 :]
            slots.append(whole)
            values.append(symbol(whole))
        elif part.kind == "relation" or is_bold(str(part)) or part.kind == "dots":
            slots.append(str(part))
            values.append(symbol(f"«{part}»"))
        else:
            values.append(reader.value(part))
            is_named = is_density and is_name(part)
            slots.append(reader.indexed(part)[0].replace(atoms.HAT, "") if is_named else SLOT)
    if not values:
        raise Unreadable("a function has no argument")
    return tuple(slots), values, 0 if before_bar is None else len(values) - before_bar
