"""The derivations that come with derive, as Markdown that `derive.check` verifies."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from derive.core.errors import InputError
from derive.core.files import read_text

_PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True)
class Proof:
    name: str
    title: str
    path: Path


def proofs(name: str | None = None) -> list[Proof]:
    """All of them, or the one of this name."""
    installed = _PACKAGE / "shipped_proofs"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "proofs"  # a checkout keeps them at its top
    found = [
        Proof(path.stem, read_text(path).partition("\n")[0].lstrip("# "), path) for path in sorted(folder.glob("*.md"))
    ]
    chosen = [proof for proof in found if name is None or proof.name == name.removesuffix(".md")]
    if not chosen:
        raise InputError(f"there is no proof called {name!r}; choose from {', '.join(proof.name for proof in found)}")
    return chosen
