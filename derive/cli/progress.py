"""Progress on standard error, for work that takes long enough to need it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 2
_CLEAR_LINE = "\r\033[K"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`. Shows nothing unless standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # No refresh thread: workers are forked while the bar is up.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Yields `show(text)`, for work of unknown length. It stays silent for the first seconds."""
    terminal, due = sys.stderr.isatty(), time.monotonic() + _QUIET_SECONDS
    shown = False

    def show(text: str) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            print(f"{_CLEAR_LINE * terminal}derive: {text}", end="" if terminal else "\n", file=sys.stderr, flush=True)
            due, shown = due if terminal else time.monotonic() + _QUIET_SECONDS, True

    try:
        yield show
    finally:
        print(_CLEAR_LINE * (terminal and shown), end="", file=sys.stderr)
