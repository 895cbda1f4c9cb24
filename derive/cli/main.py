"""The `derive` command. A subcommand is a module with `add_arguments(parser)` and `run(options) -> exit status`."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from derive.core.errors import DeriveError

COMMANDS = {
    "minimax": "find the least-favorable prior, the minimax risk and the minimax rule",
    "solve": "derive posteriors, estimates, risks, intervals and tests",
    "table": "tabulate a problem over a grid of values, or verify such a table",
    "check": "verify the algebra of documents",
    "proofs": "list and verify the derivations that come with derive",
}
INTERRUPTED = 130


def console() -> int:
    """The installed command. It owns its process, so it can spare it the collector's passes over SymPy."""
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    parser = argparse.ArgumentParser(
        prog="derive", description="Checked derivations and certified digits for statistical decision theory."
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if arguments[:1] == [name]:
            command = import_module(f"derive.cli.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    options = parser.parse_args(arguments)
    try:
        return options.run(options)
    except DeriveError as error:
        print(f"derive: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        print("derive: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as with `| head`; keep Python from failing again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
