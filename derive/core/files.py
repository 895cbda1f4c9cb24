"""Reading and writing users' files, with failures as one-line errors."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from derive.core.errors import InputError

EXTENSIONS = {".txt": "text", ".json": "json", ".tex": "latex", ".md": "markdown", ".csv": "csv", ".html": "html"}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (at byte {error.start}); save it as UTF-8") from None


def format_of(path: Path, offered: Sequence[str], given: str | None = None) -> str:
    """The format to write a file in. Call this before the work, so that a bad destination costs nothing."""
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InputError(f"cannot write {path}: {cause}")
    known = {extension: name for extension, name in EXTENSIONS.items() if name in offered}
    name = given or known.get(path.suffix.lower())
    if name is None or name not in offered:
        raise InputError(f"cannot tell the format of {path}: end it in {', '.join(known)}, or give the format")
    return name


def is_stream(path: Path) -> bool:
    """A pipe or a device, which can be neither replaced nor resumed."""
    return path.exists() and not path.is_file()


def write_whole(path: Path, pieces: Iterable[str | bytes]) -> None:
    """The file appears whole or not at all, and a failure leaves an earlier file as it was."""
    target = path.resolve()
    draft = path if is_stream(path) else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
            if draft != path:
                file.flush()
                os.fsync(file.fileno())  # a table's finished cells are deleted next
        if draft != path:
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft != path:
            draft.unlink(missing_ok=True)
