"""Checked derivations and certified digits for statistical decision theory."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `derive --help` does not pay for SymPy.
_HOMES = {
    "DeriveError": "derive.core.errors",
    "InputError": "derive.core.errors",
    "Unfinished": "derive.core.errors",
    "Problem": "derive.api.problem",
    "check": "derive.api.check",
    "table": "derive.api.table",
    "verify_table": "derive.api.table",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
