"""`derive check`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from derive.cli.output import add_output_arguments, chosen_format, emit
from derive.cli.progress import progress_bar
from derive.core.errors import InputError
from derive.core.limits import SECONDS_PER_STEP

if TYPE_CHECKING:
    from derive.documents.report import Report

FORMATS = ("text", "json", "html", "github")
_SHOWN = {
    "refuted": ("refuted",),
    "unsettled": ("refuted", "undecided", "unreadable"),
    "all": ("proved", "tested", "refuted", "assumed", "undecided", "unreadable"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a document, or a folder of them")
    parser.add_argument("--assume", action="append", default=[], metavar="CONDITION", help='such as "0 < a < b"')
    parser.add_argument("--strict", action="store_true", help="also fail if a step is undecided or unreadable")
    parser.add_argument("--show", choices=_SHOWN, help="the steps to list as text; refuted by default")
    parser.add_argument(
        "--seconds", type=float, default=SECONDS_PER_STEP, help="processor time for one step; %(default)g by default"
    )
    add_output_arguments(parser, FORMATS)


def run(options: argparse.Namespace) -> int:
    from derive.api.check import check

    form = chosen_format(options)
    if options.output and options.output.resolve() in map(Path.resolve, options.paths):
        raise InputError(f"the report would overwrite {options.output}, which is being checked")
    with progress_bar("checking") as progress:
        report = check(options.paths, assume=options.assume, seconds=options.seconds, progress=progress)
    shown = options.show or ("unsettled" if options.strict else "refuted")
    emit(rendered(report, form, shown, options.strict), options)
    return int(bool(report.refuted or (options.strict and report.unsettled)))


def rendered(report: Report, form: str, shown: str, is_strict: bool) -> str:
    from derive.documents.html_report import as_page
    from derive.documents.plain_report import as_annotations, as_text

    if form == "json":
        return json.dumps(report.to_json(), indent=2, ensure_ascii=False)
    if form == "html":
        return as_page(report)
    return as_annotations(report, is_strict) if form == "github" else as_text(report, _SHOWN[shown])
