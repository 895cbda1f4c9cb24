"""`derive solve`."""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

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
from derive.cli.progress import progress_bar
from derive.core.errors import DeriveError, InputError

if TYPE_CHECKING:
    from derive.api.answers import Solution

EXAMPLES = Path(__file__).parent.parent / "examples"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="TOML problem files, or folders of them")
    parser.add_argument("--examples", action="store_true", help="solve the textbook problems that come with derive")
    add_problem_arguments(parser)
    add_steps_argument(parser)
    add_plot_argument(parser)
    add_output_arguments(parser, RESULT_FORMATS)


def run(options: argparse.Namespace) -> int:
    format_name, plot = chosen_format(options), checked_plot(options)
    paths = options.files + [EXAMPLES] * options.examples
    files = [file for path in paths for file in _problem_files(path)]
    if len(files) <= 1 and not any(path.is_dir() for path in paths):
        solution = _solve(files[0] if files else None, options)
        emit(rendered(solution, format_name, options), options)
        if plot:
            solution.plot(plot)
        return 0
    if plot:
        raise InputError("--plot draws one problem, not several")
    solutions = []
    with progress_bar("solving") as report:
        for file in files:
            solutions.append(_solve(file, options, titled=True))
            report(len(solutions), len(files))
    emit(_sheet(solutions, format_name, options), options)
    return 0


def _problem_files(path: Path) -> list[Path]:
    """Those of a folder come in the order of the numbers in their names."""
    if not path.is_dir():
        return [path]
    files = [file for file in path.glob("*.toml") if not file.name.startswith(".")]
    if not files:
        raise InputError(f"{path} holds no problem files (*.toml)")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(9), file.stem))


def _solve(file: Path | None, options: argparse.Namespace, titled: bool = False) -> Solution:
    problem = problem_from(file, options)
    if titled and file and not problem.title:
        problem.title = file.stem
    try:
        return problem.solve()
    except DeriveError as error:
        if file:
            error.args = (f"{file}: {error}",)
        raise


def _sheet(solutions: list[Solution], format_name: str, options: argparse.Namespace) -> str:
    from derive.rendering.latex import to_latex
    from derive.rendering.presenting import SCHEMA

    if format_name == "json":
        return json.dumps({"schema": SCHEMA, "problems": [solution.data() for solution in solutions]}, indent=2)
    if format_name == "latex":
        return to_latex(*(solution.report(steps=True) for solution in solutions), fragment=options.fragment)
    return "\n".join(rendered(solution, format_name, options) for solution in solutions)
