"""A problem's keys as text: from Python values, or from a TOML file."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from derive.core.errors import InputError
from derive.core.files import read_text
from derive.notation.plain import suggestion
from derive.notation.spelling import spell
from derive.statement.keys import KEYS, SETTINGS, Key

Source = Mapping[str, tuple[str, ...]]
_BY_NAME = {key.name: key for key in KEYS}


def as_source(keys: Mapping[str, object]) -> Source:
    """The entries of each key that has any."""
    _require_known(keys, _BY_NAME)
    source = {name: _entries(_BY_NAME[name], value) for name, value in keys.items() if value is not None}
    return {name: entries for name, entries in source.items() if entries}


def _entries(key: Key, value: object) -> tuple[str, ...]:
    value = getattr(value, "as_prior", value) if key.name == "prior" else value  # an answer that is a posterior
    try:
        if key.takes_list and isinstance(value, Mapping):
            return tuple(f"{spell(name)} {key.joint} {spell(item)}" for name, item in value.items())
        if key.takes_list and isinstance(value, list | tuple):
            return tuple(entry for item in value for entry in _entries(key, item))
        is_set = (
            key.name == "actions"
            and isinstance(value, list | tuple)
            and not (len(value) == 1 and isinstance(value[0], str))
        )
        if isinstance(value, list | tuple) and not is_set:
            if len(value) > 1:
                raise InputError(f"expected one entry, not a list of {len(value)}")
            return tuple(map(spell, value))
        if isinstance(value, list | tuple):
            return ("{" + ", ".join(map(spell, value)) + "}",)
        return (spell(value),)
    except InputError as error:
        raise InputError(f"{key.name}: {error}") from None


def _require_known(names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"unknown key {name!r} ({suggestion(name, known)})")


def read_problem_file(path: Path) -> dict[str, Any]:
    """The file's keys, with `title`, `digits` and `engine` among them where it has those."""
    text = read_text(path)
    try:
        keys = tomllib.loads(text, parse_float=Decimal)
        _require_known(keys, [*_BY_NAME, *SETTINGS])
    except (ValueError, RecursionError) as error:
        cause = str(error) if isinstance(error, InputError) else f"not valid TOML: {error}{_toml_hint(text)}"
        raise InputError(f"{path}: {cause}") from None
    if not keys:
        raise InputError(f"{path} holds no problem: it has no keys")
    return keys


def _toml_hint(text: str) -> str:
    if re.search("=\\s*\\[?\\s*[“”‘’„]", text):
        return '; it has typographic quotes, where TOML needs straight ones (")'
    if "\u00a0" in text:
        return "; it has a non-breaking space, which TOML allows only inside quotes"
    return ""
