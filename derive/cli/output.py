"""Where a command's result goes, and in which format."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from derive.core.errors import InputError
from derive.core.files import write_whole

EXTENSIONS = {".txt": "text", ".json": "json", ".tex": "latex", ".md": "markdown", ".csv": "csv", ".html": "html"}


def add_output_arguments(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--format", choices=formats, help=f"{formats[0]} by default")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here, in the format of its extension")
    parser.set_defaults(formats=formats)


def chosen_format(options: argparse.Namespace) -> str:
    """Call this before the work, so that a bad destination costs nothing."""
    output: Path | None = options.output
    if output and not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}")
    if options.format or not output:
        return options.format or options.formats[0]
    known = {extension: name for extension, name in EXTENSIONS.items() if name in options.formats}
    if output.suffix.lower() not in known:
        raise InputError(f"cannot tell the format of {output}: end it in {', '.join(known)}, or give --format")
    return known[output.suffix.lower()]


def emit(text: str, options: argparse.Namespace) -> None:
    text = text if text.endswith("\n") else text + "\n"
    if options.output:
        write_whole(options.output, text)
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
