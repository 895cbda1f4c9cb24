"""`derive proofs`."""

from __future__ import annotations

import argparse

from derive.api.proofs import proofs
from derive.cli.check import FORMATS, rendered
from derive.cli.output import add_output_arguments, chosen_format, emit
from derive.cli.progress import progress_bar
from derive.core.files import read_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="one proof, with the verdict on each of its steps")
    parser.add_argument("--source", action="store_true", help="print the Markdown, and verify nothing")
    add_output_arguments(parser, FORMATS)


def run(options: argparse.Namespace) -> int:
    chosen = proofs(options.name)
    if options.source:
        emit("\n".join(read_text(proof.path) for proof in chosen), options)
        return 0
    from derive.api.check import check

    form = chosen_format(options)
    with progress_bar("verifying") as progress:
        report = check([proof.path for proof in chosen], progress=progress)
    text = rendered(report, form, "all" if options.name else "unsettled", is_strict=True)
    if form == "text" and not options.name:
        width, lines = max(len(proof.name) for proof in chosen), []
        for proof in chosen:
            sound = sum(claim.file == str(proof.path) for claim in report.having("proved", "tested"))
            lines.append(f"{proof.name:{width}}  {sound:3} steps verified  {proof.title}")
        text = "\n".join([*lines, "", text])
    emit(text, options)
    return int(bool(report.refuted or report.unsettled))
