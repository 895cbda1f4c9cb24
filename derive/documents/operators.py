"""Sums, products, integrals, limits, derivatives and evaluation bars, and how far each one reaches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy as sp

from derive.checking.instances import names_in
from derive.checking.unfolding import binding, substitute
from derive.documents import atoms
from derive.documents.glossary import bracketed, is_name
from derive.notation.latex.tokens import Unreadable
from derive.notation.latex.trees import EMPTY, Node, sequence
from derive.notation.plain import symbol

if TYPE_CHECKING:
    from derive.documents.meaning import Reader

_USUAL_VARIABLES = "xtzyuvsw"
_D = Node("name", "d")


def sum_or_product(reader: Reader, operator: Node, following: list[sp.Expr]) -> list[sp.Expr]:
    """It reaches to the last of the following factors that holds its index."""
    base, below, above, _ = operator.scripts()
    index, lower, upper, omitted = _range(reader, below, above, following)
    reach = max((k + 1 for k, factor in enumerate(following) if _holds(factor, index)), default=0)
    if base.text == "∑":
        reach = reach or len(following)
    else:
        reaches = list(dict.fromkeys([reach or 1, len(following), 1]))
        words = ("", "a product as reaching to the end of its term", "a product as taking one factor")
        reach = reaches[reader.choose(f"reach of {following[:1]}", *words[: len(reaches)])] if len(following) > 1 else 1
    variable = index if index.is_Symbol else symbol(atoms.written(str(index)))
    body = substitute(sp.Mul(*following[:reach]), {index: variable})
    if base.text == "∑":
        whole = binding(sp.Sum, body, (variable, lower, upper)) - (body.subs(variable, omitted) if omitted else 0)
    else:
        whole = binding(sp.Product, body, (variable, lower, upper)) / (body.subs(variable, omitted) if omitted else 1)
    return [whole, *following[reach:]]


def _holds(factor: sp.Expr, index: sp.Expr) -> bool:
    return index in names_in(factor) if index.is_Symbol else factor.has(index)


def _range(
    reader: Reader, below: Node, above: Node, following: list[sp.Expr]
) -> tuple[sp.Expr, sp.Expr, sp.Expr, sp.Expr | None]:
    """The index, its ends, and any value that it leaves out."""
    sides, signs = below.operands("relation"), below.signs("relation")
    if below.kind == "list" or (sides and not is_name(sides[len(sides) // 3])):
        raise Unreadable(f"the range {below} is not understood")
    if signs == ["≤", "≤"]:
        return reader.value(sides[1]), reader.value(sides[0]), reader.value(sides[2]), None
    if below:
        index = symbol(sides[0].text) if sides[0].kind == "name" else reader.value(sides[0])
    else:
        used = [i for factor in following for member in factor.atoms(sp.Indexed) for i in member.indices if i.is_Symbol]
        if not used:
            raise Unreadable("a sum or product has no index")
        index = min(used, key=str)
    if signs == ["="] and above:
        return index, reader.value(sides[1]), reader.value(above), None
    if signs == ["≥"]:
        return index, reader.value(sides[1]), sp.oo, None
    if signs not in ([], ["∈"], ["≠"]) and (signs, str(sides[1])) != (["="], "1"):
        raise Unreadable(f"the range {below} is not understood")
    last = above or (reader.glossary.last_index.get(str(index), EMPTY) if signs != ["∈"] else EMPTY)
    is_position = any(index in member.indices for factor in following for member in factor.atoms(sp.Indexed))
    unstated = "n" if is_position and signs != ["∈"] else f"#{sides[1] if signs == ['∈'] and is_position else index}"
    return (
        index,
        sp.S.One,
        reader.value(last) if last else symbol(unstated),
        reader.value(sides[1]) if signs == ["≠"] else None,
    )


def is_differential(parts: Sequence[Node], position: int) -> bool:
    if parts[position] != _D or position + 1 == len(parts):
        return False
    following = parts[position + 1]
    is_applied = position + 2 < len(parts) and bracketed(parts[position + 2]) is not None
    return (is_name(following) and not is_applied) or following.kind == "bracket"


def _open_integrals(parts: Sequence[Node]) -> int:
    signs = sum(part.scripts()[0].text == "∫" for part in parts)
    return signs - sum(is_differential(parts, position) for position in range(len(parts)))


def with_signed_operands(node: Node) -> Node:
    """In ∑ -2x, the sign belongs to the operand."""
    parts = list(node.parts("sum"))
    for position in range(len(parts) - 3, -1, -1):
        term, sign, following = parts[position : position + 3]
        last = term.parts("term")[-1]
        base = last.scripts()[0]
        wants_operand = (
            base.kind == "big"
            or base.text in ("lim", "exp")
            or (is_derivative(last) and last.children[0].kind != "term")
        )
        if wants_operand and sign.text in "+-" and following.kind != "op":
            parts[position : position + 3] = [Node("term", "", (*term.parts("term"), sign, *following.parts("term")))]
    return sequence("sum", parts)


def with_integrands_bracketed(node: Node) -> Node:
    """In ∫ x + 1 dx, the integrand runs over several terms."""
    terms = list(node.parts("sum"))
    for first, term in enumerate(terms):
        head = _with_differentials_last(term.parts("term"))
        if _open_integrals(head) <= 0:
            continue
        cut = max(k for k, part in enumerate(head) if part.scripts()[0].text == "∫") + 1
        for last in range(first + 1, len(terms)):
            tail = terms[last].parts("term")
            if _open_integrals(tail) < 0:
                end = next(k for k in range(len(tail)) if is_differential(tail, k))
                inner = (sequence("term", head[cut:]), *terms[first + 1 : last], sequence("term", tail[:end]))
                body = Node("bracket", "()", (Node("sum", "", tuple(filter(None, inner))),))
                merged = Node("term", "", (*head[:cut], body, *tail[end:]))
                return with_integrands_bracketed(sequence("sum", [*terms[:first], merged, *terms[last + 1 :]]))
    return node


def _with_differentials_last(parts: Sequence[Node]) -> list[Node]:
    """Takes the differential out of the numerator of ∫ dx / x."""
    result: list[Node] = []
    for part in parts:
        above = part.children[0].parts("term") if part.kind == "frac" else ()
        if len(above) > 1 and is_differential(above, len(above) - 2) and not is_derivative(part):
            numerator = sequence("term", above[:-2]) or Node("number", "1")
            result += [Node("frac", "", (numerator, part.children[1])), *above[-2:]]
        else:
            result.append(part)
    return result


def integral(reader: Reader, operator: Node, following: Sequence[Node]) -> tuple[sp.Expr, Sequence[Node]]:
    """The integral, and what follows its differential."""
    parts = _with_differentials_last(following)
    end = next((k for k in range(len(parts)) if is_differential(parts, k) and not _open_integrals(parts[:k])), None)
    if end is None:
        raise Unreadable("an integral has no differential")
    inside, rest = parts[:end], parts[end + 2 :]
    if not inside and not (rest and is_differential(rest, 0)):
        inside, rest = rest, []
    if rest and (is_differential(rest, 0) or rest[0].kind == "dots"):
        raise Unreadable("one integral sign over several variables is not understood")
    while inside and inside[-1].kind == "op":
        inside.pop()
    body = reader.value(sequence("term", inside)) if inside else sp.S.One
    measure = reader.value(parts[end + 1])
    variable = measure if isinstance(measure, sp.Symbol | sp.Indexed) else _likeliest_variable(reader, measure)
    bound = variable if variable.is_Symbol else symbol(atoms.written(str(variable)))
    body = (body * measure.diff(variable)).xreplace({variable: bound})
    return binding(sp.Integral, body, (bound, *_ends(reader, *operator.scripts()[1:3]))), rest


def _ends(reader: Reader, below: Node, above: Node) -> tuple[sp.Expr, sp.Expr]:
    if below and above:
        return _end(reader, below), _end(reader, above)
    if str(below) == "ℝ":
        return -sp.oo, sp.oo
    if below.kind == "bracket" and len(ends := below.children[0].operands("list")) == 2 and below.text != "{}":
        return _end(reader, ends[0]), _end(reader, ends[1])
    if above or below.kind == "relation" or str(below).startswith("ℝ^"):
        raise Unreadable(f"the region {below or above} is not understood")
    return atoms.UNSTATED


def _end(reader: Reader, node: Node) -> sp.Expr:
    """A scale does not change an infinite end, as in (-∞ - μ)/σ."""
    end = reader.value(node.operands("relation")[-1])
    return end.xreplace(dict.fromkeys(end.free_symbols, sp.S.One)) if end.has(sp.oo, -sp.oo) else end


def _likeliest_variable(reader: Reader, expr: sp.Expr, ends: Sequence[sp.Expr] = ()) -> sp.Symbol:
    in_ends = set().union(*(end.free_symbols for end in ends))
    candidates = sorted(
        (name for name in names_in(expr) if isinstance(name, sp.Symbol) and not atoms.is_decimal(name)),
        key=lambda s: (s.name not in reader.glossary.variables, s in in_ends, s.name not in _USUAL_VARIABLES, s.name),
    )
    if not candidates:
        raise Unreadable(f"{expr} has no variable")
    likely = [name for name in candidates[:3] if name is candidates[0] or name.name in reader.glossary.variables]
    return likely[reader.choose(f"variable among {likely}", *(f"{name} as the variable" for name in likely))]


def evaluated_between(reader: Reader, body: sp.Expr, below: Node, above: Node) -> sp.Expr:
    """[F]_a^b, or F at one point."""
    named = [script.operands("relation")[0] for script in (below, above) if script.kind == "relation"]
    if not (named or above) or not below or (below.kind == "relation" and below.signs("relation") != ["="]):
        raise Unreadable("an evaluation bar does not say where to evaluate")
    ends = [_end(reader, script) for script in (below, above) if script]
    variable = reader.value(named[0]) if named else _likeliest_variable(reader, body, ends)
    if not variable.is_Symbol:
        raise Unreadable(f"an evaluation at {below} is not understood")

    def at(end: sp.Expr, side: str) -> sp.Expr:
        is_approached = end.is_infinite or (len(ends) == 2 and end == 0 and body.has(sp.log))
        return sp.Limit(body, variable, end, side) if is_approached else sp.Subs(body, variable, end)

    return at(ends[1], "-") - at(ends[0], "+") if len(ends) == 2 else at(ends[0], "+")


def limit(reader: Reader, operator: Node, following: list[sp.Expr]) -> sp.Expr:
    below = operator.scripts()[1]
    if below.signs("relation") != ["→"] or not following:
        raise Unreadable("a limit does not say what tends where")
    name, target = below.operands("relation")
    base, lower, above, primes = target.scripts()
    if primes[-1:] in ("⁺", "⁻"):
        target, side = Node("scripted", primes[:-1], (base, lower, above)) if lower or above else base, primes[-1]
    else:
        side = "⁺⁻"[reader.choose("side of a limit", "", "the limit as from below")] if "∞" not in str(target) else "⁺"
    variable, point = reader.value(name), reader.value(target)
    if not variable.is_Symbol or point.has(variable):
        raise Unreadable(f"the limit {below} is not understood")
    return sp.Limit(sp.Mul(*following), variable, point, "+" if side == "⁺" else "-")


def is_derivative(node: Node) -> bool:
    if node.kind != "frac" or not all(node.children):
        return False
    above, below = (part.parts("term") for part in node.children)
    sign = above[0].scripts()[0]
    return sign.text in ("d", "∂") and not above[0].scripts()[1] and len(below) > 1 and below[0].text == sign.text


def derivative(reader: Reader, node: Node, following: list[sp.Expr]) -> list[sp.Expr]:
    """d/dx takes the rest of its term, and df/dx stands alone."""
    above, below = (part.parts("term") for part in node.children)
    if len(above) > 1:
        body = reader.value(sequence("term", above[1:]))
    elif following:
        is_narrow = len(following) > 1 and reader.choose("reach of d/dx", "", "a derivative as taking one factor")
        body, following = (following[0], following[1:]) if is_narrow else (sp.Mul(*following), [])
    else:
        raise Unreadable("a derivative has no operand")
    order = reader.value(above[0].scripts()[2]) if above[0].scripts()[2] else sp.S.One
    if not order.is_Integer or not 0 < order < 9 or len(below) % 2 or any(d.text != below[0].text for d in below[::2]):
        raise Unreadable("a derivative of this order is not understood")
    variables = [reader.value(part) for part in below[1::2]]
    if len(variables) == 1 and order > 1:
        if not (variables[0].is_Pow and variables[0].exp % order == 0):
            raise Unreadable("the orders above and below a derivative differ")
        variables = [variables[0].base ** (variables[0].exp / order)] * order
    for variable in variables:
        body = _differentiated(body, variable)
    return [body, *following]


def _differentiated(body: sp.Expr, variable: sp.Expr) -> sp.Expr:
    if variable.is_Pow and variable.base.is_Symbol:
        return _differentiated(body, variable.base) / variable.diff(variable.base)
    if not isinstance(variable, sp.Symbol | sp.Indexed):
        raise Unreadable(f"a derivative with respect to {variable} is not understood")
    # dL(λ̂)/dλ is the slope at λ̂.
    twins = [s for s in body.free_symbols if s.is_Symbol and s.name.replace(atoms.HAT, "").rstrip("*") == str(variable)]
    return sp.Derivative(body, twins[0] if len(twins) == 1 else variable)
