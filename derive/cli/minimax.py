"""`derive minimax`."""

import argparse
from pathlib import Path

from derive.cli.output import add_output_arguments, chosen_format, emit
from derive.cli.problem_options import RESULT_FORMATS, add_problem_arguments, add_steps_argument, problem_from, rendered


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="a TOML problem file")
    add_problem_arguments(parser)
    add_steps_argument(parser)
    add_output_arguments(parser, RESULT_FORMATS)


def run(options: argparse.Namespace) -> int:
    format_name = chosen_format(options)
    solution = problem_from(options.file, options).minimax()
    emit(rendered(solution, format_name, options), options)
    return 0
