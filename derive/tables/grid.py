"""The values that a table runs through: lists and ranges, in exact arithmetic."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product

import sympy as sp
from gmpy2 import mpz

from derive.core.errors import InputError
from derive.core.limits import MOST_CELLS
from derive.notation.plain import parse_formula
from derive.notation.spelling import spell
from derive.notation.syntax import to_ascii

Point = tuple[str, ...]
"""One value for each varied symbol, as `written` gives it."""

Vary = str | Iterable[str] | Mapping[object, object]
_ENTRY = re.compile(r"([A-Za-z]\w*)(?: ?=| in\b|$) ?(.*)")
_MOST_DECIMALS = 200


@dataclass(frozen=True)
class Grid:
    """Every combination of the symbols' values. The last symbol changes fastest."""

    axes: Mapping[str, tuple[str, ...]]

    def __len__(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def __iter__(self) -> Iterator[Point]:
        return product(*self.axes.values())


Points = Grid | list[Point]


def written(value: sp.Expr) -> str:
    """One spelling for each value, which reads back as it: a decimal where that is exact, as 1.1 for 11/10."""
    if not value.is_Rational:
        return spell(value).replace("**", "^")
    places = next((places for places in range(_MOST_DECIMALS) if 10**places % value.q == 0), None)
    if places is None:
        return f"{mpz(value.p)}/{mpz(value.q)}"
    digits = mpz(abs(value.p) * 10**places // value.q).digits().zfill(places + 1)
    return "-" * (value.p < 0) + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)


def exact_number(text: str) -> sp.Expr:
    value = parse_formula(text)
    if value.free_symbols:
        raise InputError(f"{text.strip()} is not a number")
    return value


def entries_of(vary: Vary) -> dict[str, object]:
    """Each symbol's name with its values, still unread; these are "" where only the name is given."""
    if isinstance(vary, Mapping):
        pairs = [(to_ascii(spell(name)), values) for name, values in vary.items()]
    else:
        texts = vary if isinstance(vary, list | tuple) else [vary]
        pairs = [_split_entry(to_ascii(spell(text))) for text in texts]
    names = [name for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"vary: {twice[0]} is given twice; put all its values in one list")
    return dict(pairs)


def _split_entry(text: str) -> tuple[str, object]:
    if not (match := _ENTRY.fullmatch(text)):
        raise InputError(f'vary: expected a name, = and its values, as in "b = 1.1:5:0.1" or "n = 1, 2", not "{text}"')
    return match[1], match[2]


def read_grid(vary: Vary) -> Grid:
    entries = entries_of(vary)
    if not entries:
        raise InputError('a table needs values to vary, such as "b = 1.1:5:0.1" or "n = 1, 2, 5"')
    runs = {name: _runs_of(name, values) for name, values in entries.items()}
    if math.prod(sum(run.count for run in own) for own in runs.values()) > MOST_CELLS:
        raise InputError(f"vary: the grid has more cells than the limit of {MOST_CELLS:,}")
    return Grid({name: tuple(dict.fromkeys(text for run in own for text in run)) for name, own in runs.items()})


@dataclass(frozen=True)
class _Run:
    """Evenly spaced values, which are counted before any is formed."""

    first: sp.Expr
    step: sp.Expr = sp.S.Zero
    count: int = 1

    def __iter__(self) -> Iterator[str]:
        return (written(self.first + index * self.step) for index in range(self.count))


def _runs_of(name: str, values: object) -> list[_Run]:
    try:
        if isinstance(values, range) and values:
            return [_Run(sp.Integer(values[0]), sp.Integer(values.step), (values[-1] - values[0]) // values.step + 1)]
        listed = values if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
        texts = [to_ascii(spell(value)) for value in islice(listed, MOST_CELLS + 1)]
        if len(texts) > MOST_CELLS:
            raise InputError(f"there are more values than the limit of {MOST_CELLS:,}")
        runs = [_run(item) for text in texts for item in _items(text)]
        if not runs:
            raise InputError("there are no values")
        return sorted(runs, key=lambda run: run.first) if isinstance(values, set | frozenset) else runs
    except InputError as error:
        raise InputError(f"vary: {name}: {error}") from None


def _items(text: str) -> list[str]:
    """What stands between the commas that are outside all brackets."""
    if re.fullmatch(r"\{.*\}|\[[^][]*\]", text):
        text = text[1:-1]
    items, depth = [""], 0
    for char in text:
        depth += (char in "([{") - (char in ")]}")
        if char == "," and not depth:
            items.append("")
        else:
            items[-1] += char
    if slip := next((item for item in items[1:] if re.match(r"0\d", item)), None):
        raise InputError(f'",{slip}" looks like part of a number; write 1000 and 1.05, with no comma inside')
    return items if items[-1].strip() else items[:-1]


def _run(text: str) -> _Run:
    parts = text.split(":")
    if len(parts) > 3 or not all(map(str.strip, parts)):
        raise InputError(f'expected a number or a range first:last:step, as in 1.1:5:0.1, not "{text.strip()}"')
    first, *rest = map(exact_number, parts)
    if not rest:
        return _Run(first)
    last, step = (*rest, sp.S.One)[:2]
    shown = f"the range {text.strip()}"
    if not all(value.is_finite for value in (first, last, step)):
        raise InputError(f"{shown} needs finite ends and a finite step")
    if step.is_zero:
        raise InputError(f"{shown} has a step of zero")
    steps = sp.cancel((last - first) / step)
    if steps.is_negative:
        raise InputError(f"{shown} is empty: a step of {written(step)} leads away from {written(last)}")
    if not steps.is_Integer:
        raise InputError(
            f"{shown} must include both ends, but steps of {written(step)} from {written(first)} miss "
            f"{written(last)}; a range is first:last:step"
        )
    return _Run(first, step, int(steps) + 1)
