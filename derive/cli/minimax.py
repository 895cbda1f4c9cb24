"""`derive minimax`."""

import argparse
from pathlib import Path

from derive.cli.output import add_output_arguments, chosen_format, emit
from derive.cli.problem_options import (
    RESULT_FORMATS,
    add_plot_argument,
    add_problem_arguments,
    add_steps_argument,
    checked_plot,
    problem_from,
    rendered,
)
from derive.cli.progress import progress_line
from derive.core.errors import Unfinished


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="a TOML problem file")
    add_problem_arguments(parser)
    add_steps_argument(parser)
    add_plot_argument(parser)
    add_output_arguments(parser, RESULT_FORMATS)


def run(options: argparse.Namespace) -> int:
    format_name, plot = chosen_format(options), checked_plot(options)
    problem = problem_from(options.file, options)
    with progress_line() as show:
        solution = problem.minimax(progress=show)
    emit(rendered(solution, format_name, options), options)
    if plot and not solution.bracket:
        solution.plot(plot)
    return Unfinished.exit_status if solution.bracket else 0
