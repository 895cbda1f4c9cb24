"""Where a command's result goes, and in which format."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from derive.core.files import format_of, write_whole


def add_output_arguments(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--format", choices=formats, help=f"{formats[0]} by default")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here, in the format of its extension")
    parser.set_defaults(formats=formats)


def chosen_format(options: argparse.Namespace) -> str:
    if options.output:
        return format_of(options.output, options.formats, options.format)
    return options.format or options.formats[0]


def emit(text: str, options: argparse.Namespace) -> None:
    emit_pieces([text, "" if text.endswith("\n") else "\n"], options)


def emit_pieces(pieces: Iterable[str], options: argparse.Namespace) -> None:
    if options.output:
        write_whole(options.output, pieces)
    else:
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        sys.stdout.buffer.flush()
