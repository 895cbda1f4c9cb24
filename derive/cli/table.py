"""`derive table`."""

from __future__ import annotations

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from derive.cli.output import add_output_arguments, chosen_format, emit_pieces
from derive.cli.problem_options import add_plot_argument, add_problem_arguments, checked_plot, problem_from
from derive.cli.progress import progress_bar
from derive.core.errors import InputError, Unfinished
from derive.core.limits import CELL_SECONDS

FORMATS = ("text", "csv", "json", "latex", "markdown")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="a TOML problem file")
    add_problem_arguments(parser)
    table = parser.add_argument_group("the table")
    repeated: dict = {"action": "append", "default": []}
    table.add_argument("--vary", **repeated, metavar="TEXT", help='a list or a range: "n = 1, 2, 5", "b = 1.1:5:0.1"')
    table.add_argument("--column", **repeated, metavar="NAME", help="show this column; with --verify, name the next")
    table.add_argument("--pivot", metavar="SYMBOL", help="set this symbol's values side by side")
    table.add_argument("--verify", type=Path, metavar="FILE", help="recompute this CSV, and count its right digits")
    run = parser.add_argument_group("the run (with -o, one that is cut short resumes)")
    run.add_argument("--workers", type=int, metavar="N", help="processes; one for each core by default")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run the cells on this Dask cluster")
    run.add_argument(
        "--timeout", type=float, default=CELL_SECONDS, metavar="SECONDS", help=f"of one cell; {CELL_SECONDS} by default"
    )
    add_plot_argument(parser)
    add_output_arguments(parser, FORMATS)


def run(options: argparse.Namespace) -> int:
    format_name = chosen_format(options)
    return _verify(options, format_name) if options.verify else _tabulate(options, format_name)


def _tabulate(options: argparse.Namespace, format_name: str) -> int:
    from derive.api.table import stored_table
    from derive.tables.making import Effort

    if options.pivot and format_name in ("csv", "json"):
        raise InputError(f"pivot: {format_name} always has one row for each cell; pivot latex, markdown or text")
    plot, effort = checked_plot(options), Effort(options.workers, options.timeout, options.scheduler)
    problem, view = problem_from(options.file, options), (options.column, options.pivot)
    with ExitStack() as kept:
        with progress_bar("cells") as progress:
            table = kept.enter_context(
                stored_table(problem, options.vary, None, None, options.output, *view, effort, progress)
            )
        emit_pieces(table.pieces(format_name, options.fragment), options)
        if table.failures:
            retry = "; the same command tries only those again" * bool(options.output)
            summary = f"{table.failures} of {len(table)} cells failed{retry}. At {table.survey.first_failure}"
            print(f"derive: {summary}", file=sys.stderr)
        if plot:
            table.plot(plot)
        return 1 if table.failures else Unfinished.exit_status * table.has_brackets


def _verify(options: argparse.Namespace, format_name: str) -> int:
    from derive.api.table import stored_audit
    from derive.tables.making import Effort

    if options.pivot or options.plot:
        raise InputError("--verify takes neither --pivot nor --plot")
    if options.output and options.output.resolve() == options.verify.resolve():
        raise InputError(f"the report would overwrite {options.verify}, the table that it is about")
    effort = Effort(options.workers, options.timeout, options.scheduler)
    problem, path = problem_from(options.file, options), options.verify
    with ExitStack() as kept:
        with progress_bar("cells") as progress:
            audit = kept.enter_context(
                stored_audit(problem, path, options.vary, None, options.output, options.column, effort, progress)
            )
        emit_pieces(audit.pieces(format_name, options.fragment), options)
        return int(not audit.passed)
