"""Expectations, variances, probabilities of events, indicators and named densities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.checking.instances import names_in
from derive.distributions.distribution import Distribution
from derive.documents import atoms, laws
from derive.documents.glossary import SLOT, Call, Glossary, bracketed, is_name, stem
from derive.notation.latex.tokens import Unreadable
from derive.notation.latex.trees import EMPTY, Node
from derive.notation.latex.vocabulary import OUTCOMES, is_bold
from derive.notation.plain import symbol

if TYPE_CHECKING:
    from derive.documents.meaning import Reader

_BRACKETS = ("()", "[]", "{}")
_MOMENTS = {
    **dict.fromkeys(("E", "𝔼", "𝐄"), "mean"),
    **dict.fromkeys(("Var", "var", "VAR", "𝕍", "V", "𝐕"), "variance"),
    **dict.fromkeys(("Cov", "cov", "COV"), "covariance"),
    **dict.fromkeys(("Corr", "corr", "Cor", "cor"), "correlation"),
    **dict.fromkeys(("SD", "sd", "Std", "std"), "deviation"),
}
_PROBABILITIES = ("P", "Pr", "ℙ", "𝐏", "Prob", "p")
_INDICATORS = ("I", "𝕀", "𝟙", "𝟏", "𝐈")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
BELOW, AT_MOST, MASS = "F⁻", "F", "f"  # the functions of a variable's law that an event is put in terms of


def is_random(name: sp.Basic, glossary: Glossary) -> bool:
    """Whether it is declared random, or written with one of the capitals that usually are."""
    if not isinstance(name, sp.Symbol | sp.IndexedBase):
        return False
    letter = atoms.letter_of(name)
    return letter in glossary.random or (letter[0] in "TUVWXYZ" and not letter[1:2].isalpha())


def read_operator(reader: Reader, name: Node, following: list[Node]) -> tuple[sp.Expr, list[Node]] | None:
    """The value and the parts left, if `name` opens an expectation, a probability or an indicator."""
    base, below, above, primes = name.scripts()
    spelling, rest = str(base), following[1:]
    content = bracketed(following[0], _BRACKETS) if following else None
    if spelling in _INDICATORS and (found := _indicator(reader, below, content, following)):
        return found
    if primes or not following:
        return None
    if spelling in _PROBABILITIES and content is not None:
        value = _probability(reader, spelling, below, content)
        return None if value is None else (reader.raised(reader.raised(value, above), following[0].scripts()[2]), rest)
    kind = _MOMENTS.get(spelling)
    if kind is None or (below and spelling == "E" and content is not None and len(below.text) > 2):
        return None
    if content is None:
        operand = str(following[0])
        is_applied = is_name(following[0]) and (operand[0].isupper() or atoms.HAT in operand) and spelling != "V"
        return (_moment(reader, kind, following[0], below), rest) if is_applied else None
    if spelling == "V" and (stem(name) in reader.glossary.bare or str(content).islower()):
        return None
    _, label, power, _ = following[0].scripts()
    if power and kind == "mean" and content.kind != "list":
        is_likely = content.kind == "sum" and following[0].scripts()[0].text == "()"
        if reader.either(f"E({content})^n", is_likely, "E(X)^n as E(X^n)", "E(X)^n as a power of the mean"):
            content, power = Node("scripted", "", (following[0].scripts()[0], EMPTY, power)), EMPTY
    return reader.raised(reader.raised(_moment(reader, kind, content, below or label), above), power), rest


def _split_at_bar(content: Node) -> tuple[list[Node], list[Node]]:
    parts = list(content.parts("list"))
    bar = next((k for k, part in enumerate(parts) if part.kind == "op" and part.text in "|;"), len(parts))
    return [part for part in parts[:bar] if part.kind != "op"], [part for part in parts[bar:] if part.kind != "op"]


def _moment(reader: Reader, kind: str, content: Node, label: Node) -> sp.Expr:
    subjects, conditions = _split_at_bar(content)
    given = [
        reader.name(part) if is_name(part) and not is_bold(str(part)) else symbol(f"«{part}»") for part in conditions
    ]
    given += [symbol(f"«{label}»")] if label and reader.keeps_labels() else []
    values = [reader.value(subject) for subject in subjects]
    if len(values) != (2 if kind in ("covariance", "correlation") else 1):
        raise Unreadable(f"a {kind} of {len(values)} arguments is not understood")
    if kind == "mean":
        return atoms.Expectation(values[0], *given)
    if kind == "correlation":
        spreads = (sp.sqrt(atoms.covariance(value, value, *given)) for value in values)
        return atoms.covariance(*values, *given) / sp.Mul(*spreads)
    spread = atoms.covariance(values[0], values[-1], *given)
    return sp.sqrt(spread) if kind == "deviation" else spread


def _indicator(
    reader: Reader, below: Node, content: Node | None, following: list[Node]
) -> tuple[sp.Expr, list[Node]] | None:
    region = bracketed(below, _BRACKETS) or below
    if region.kind == "relation":
        condition, rest = reader.condition(region), following
    elif content is not None and content.kind == "relation":
        condition, rest = reader.condition(content), following[1:]
    elif content is not None and below.kind == "bracket":
        condition, rest = reader.comparison(content, "∈", below), following[1:]
    else:
        return None
    return sp.Piecewise((1, condition), (0, True)), rest


def _probability(reader: Reader, spelling: str, label: Node, content: Node) -> sp.Expr | None:
    """None where the notation is that of a density, such as p(x | θ)."""
    events, conditions = _split_at_bar(content)
    if not any(event.kind == "relation" for event in events):
        are_events = all(str(event)[0].isupper() or str(event) in OUTCOMES.values() for event in events)
        is_repeated = sum(map(str(content).count, OUTCOMES.values())) > 1  # P(+, + | D) is about two trials
        is_set = are_events and not is_repeated and spelling != "p" and not label
        return _probability_of_sets(content, events, conditions) if is_set else None
    if not label and all(
        part.kind == "relation" and set(part.signs("relation")) <= set("<≤>≥") for part in events + conditions
    ):
        both, known = (
            of_event(sp.And(*map(reader.condition, parts)), reader.glossary)
            for parts in (events + conditions, conditions)
        )
        if both is not None and known is not None:
            return both / known
    given = [part for part in (*conditions, label) if part]
    values = [reader.name(p) if is_name(p) and not is_bold(str(p)) else symbol(f"«{p}»") for p in given]
    slots = tuple(str(value) for value in values)
    if len(events) == 1 and events[0].signs("relation")[0] not in "∈∉":
        value = of_event(reader.condition(events[0]), reader.glossary, values)
        if value is not None:
            return value
    # Any other event is an unknown function of the numbers in it.
    sides = [side for event in events for side in event.operands("relation")]
    names = set().union(*(names_in(reader.value(side)) for side in sides if side.kind not in ("bracket", "list")))
    numbers = sorted((n for n in names if isinstance(n, sp.Symbol) and not is_random(n, reader.glossary)), key=str)
    described = ", ".join(sorted(_normalised(reader, event) for event in events)) + "".join(
        f"|{slot}" for slot in slots
    )
    return atoms.function(f"P({described})")(*numbers, *values) if numbers or values else symbol(f"P({described})")


def _normalised(reader: Reader, event: Node) -> str:
    """One spelling for X + Y ≤ z and X ≤ z - Y."""
    if len(event.signs("relation")) != 1 or event.signs("relation")[0] not in "<≤>≥=":
        return str(event)
    condition = reader.condition(event)
    if not condition.is_Relational:
        return str(event)
    gap = sp.expand_mul(condition.lhs - condition.rhs)
    return (
        f"{-gap} {_MIRRORED[condition.rel_op]} 0" if gap.could_extract_minus_sign() else f"{gap} {condition.rel_op} 0"
    )


def _probability_of_sets(content: Node, events: list[Node], conditions: list[Node]) -> sp.Expr:
    if "∪" in content.signs("list"):
        if conditions or set(content.signs("list")) != {"∪"} or len(events) != 2:
            return symbol(f"P({content})")
        return _all_of(events[:1]) + _all_of(events[1:]) - _all_of(events)
    return _all_of(events + conditions) / _all_of(conditions)


def _all_of(events: list[Node]) -> sp.Expr:
    for position, event in enumerate(events):
        base, below, above, primes = event.scripts()
        if str(above) in ("c", "C"):
            others = events[:position] + events[position + 1 :]
            return _all_of(others) - _all_of([*others, Node("scripted", primes, (base, below, EMPTY))])
    return symbol(f"P({'∩'.join(sorted(set(map(str, events))))})") if events else sp.S.One


def of_event(condition: sp.Basic, glossary: Glossary, given: Sequence[sp.Expr] = ()) -> sp.Expr | None:
    """The probability of an event in one random variable, through that variable's distribution or mass function."""
    bounds = [_solved(part, glossary) for part in sp.And.make_args(condition)]
    found = [bound for bound in bounds if bound]
    if len(found) != len(bounds) or len({variable for variable, _, _ in found}) != 1:
        return None

    def through(kinds: dict[str, str]) -> list[sp.Expr]:
        variable, slots = found[0][0], (SLOT, *map(str, given))
        calls = (
            (Call(kinds[op], Node("name", variable), "", slots, len(given)), at) for _, op, at in found if op in kinds
        )
        return [atoms.function(glossary.register(f"{call.base}_{variable}", call))(at, *given) for call, at in calls]

    upper, lower = through({"<": BELOW, "<=": AT_MOST, "==": MASS}), through({">": AT_MOST, ">=": BELOW})
    if len(upper) + len(lower) != len(found) or (len(found) > 1 and any(op == "==" for _, op, _ in found)):
        return None
    return (sp.Min(*upper) if upper else sp.S.One) - (sp.Max(*lower) if lower else 0)


def _solved(condition: sp.Basic, glossary: Glossary) -> tuple[str, str, sp.Expr] | None:
    """(X, relation, bound). Scales are taken to be positive, and an unknown function of X to be increasing."""
    if not condition.is_Relational:
        return None
    gap = condition.lhs - condition.rhs
    variables = {part for part in gap.atoms(sp.Symbol, sp.Indexed) if _is_variable(part, gap, glossary)}
    if len(variables) != 1:
        return None
    (variable,) = variables
    side, bound, relation = gap, sp.S.Zero, condition.rel_op
    while side != variable:
        rest, inner = side.as_independent(variable, as_Add=side.is_Add)
        if isinstance(side, AppliedUndef) and len(side.args) == 1 and side.name.endswith(f"({SLOT})"):
            bound, inner = _inverse(side.name, glossary)(bound), side.args[0]
        elif inner == side:
            return None
        elif side.is_Add:
            bound -= rest
        else:
            bound /= rest
            relation = _MIRRORED[relation] if rest.could_extract_minus_sign() else relation
        side = inner
    return atoms.written(str(variable)), relation, bound


def _is_variable(part: sp.Expr, whole: sp.Expr, glossary: Glossary) -> bool:
    name = part.base if isinstance(part, sp.Indexed) else part
    return name in names_in(whole) and is_random(name, glossary)


def _inverse(name: str, glossary: Glossary) -> sp.FunctionClass:
    call, spelling = glossary.calls[name], name.removesuffix(f"({SLOT})")
    is_inverse = spelling.endswith("⁻¹")
    turned = Call(call.base, call.below, "" if is_inverse else "⁻¹", call.arguments, 0)
    return atoms.function(glossary.register(spelling.removesuffix("⁻¹") + turned.primes, turned))


def named_density(reader: Reader, name: Node, content: Node) -> sp.Expr | None:
    """Gam(x; a, b), or N(x | μ, σ²)."""
    points, arguments = _split_at_bar(content)
    if len(points) != 1 or not arguments or stem(name) in ("B", "b", "t", "u", "n", "γ", "U"):
        return None
    law = _law(reader, stem(name), arguments)
    return law.density_at(reader.value(points[0])) if law else None


def named_law(reader: Reader, node: Node) -> Distribution | None:
    """What stands after a ~."""
    *names, bracket = node.parts("term")
    if not names and is_name(bracket):  # as in χ²_k
        base, below, _, _ = bracket.scripts()
        return _law(reader, str(base), [below]) if below else None
    content = bracketed(bracket, ("()", "[]"))
    if (
        content is None
        or bracket.kind != "bracket"
        or not all(is_name(name) and not name.scripts()[1] for name in names)
    ):
        return None
    return _law(reader, "".join(map(stem, names)), content.operands("list"))


def _law(reader: Reader, name: str, arguments: list[Node]) -> Distribution | None:
    keywords = [str(argument.operands("relation")[0]) if argument.kind == "relation" else "" for argument in arguments]
    if not laws.conventions_for(name, [sp.S.One] * len(arguments)):
        return None
    values = [reader.value(argument.operands("relation")[-1]) for argument in arguments]
    conventions = laws.conventions_for(name, values, keywords)
    return conventions[reader.choose(f"arguments of {name}", *(words for words, _ in conventions))][1](*values)
