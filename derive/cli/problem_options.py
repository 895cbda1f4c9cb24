"""The options that state a problem and say how to show its result."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from derive.core.limits import DEFAULT_DIGITS
from derive.statement.keys import KEYS

if TYPE_CHECKING:
    from derive.api.problem import Problem
    from derive.rendering.presenting import Presentable

RESULT_FORMATS = ("text", "json", "latex", "markdown")


def add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    """A flag for each key. The command adds its own positional argument for the file."""
    group = parser.add_argument_group("the problem (a flag wins over the file; repeat a flag to give a list)")
    for key in KEYS:
        group.add_argument(f"--{key.name}", action="append", metavar="TEXT", help=key.help)
    parser.add_argument("--digits", type=int, metavar="N", help=f"significant digits; {DEFAULT_DIGITS} by default")
    parser.add_argument("--engine", choices=("arb", "mpmath"), help="arb certifies (default); mpmath only estimates")
    parser.add_argument("--fragment", action="store_true", help="LaTeX without a preamble, to go into a document")


def add_steps_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", action="store_true", help="show the derivation; latex and json always hold it")


def add_plot_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw the result, as .pdf, .svg or .png")


def checked_plot(options: argparse.Namespace) -> Path | None:
    """Call this before the work, so that a bad destination costs nothing."""
    if options.plot is None:
        return None
    from derive.plots.drawing import checked_destination

    return checked_destination(options.plot)


def problem_from(file: Path | None, options: argparse.Namespace) -> Problem:
    from derive.api.problem import Problem

    names = [*(key.name for key in KEYS), "digits", "engine"]
    flags = {name: value for name in names if (value := getattr(options, name)) is not None}
    return Problem.load(file, **flags) if file else Problem(**flags)


def rendered(result: Presentable, format_name: str, options: argparse.Namespace) -> str:
    if format_name == "json":
        return result.to_json()
    if format_name == "latex":
        return result.latex(options.fragment)
    return result.markdown(options.steps) if format_name == "markdown" else result.text(options.steps)
