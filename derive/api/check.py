"""`derive.check`: verify the algebra of documents."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import sympy as sp

from derive.core.errors import InputError
from derive.documents.directives import read_assumption
from derive.documents.document import Options
from derive.documents.report import Report
from derive.documents.running import check_documents

PathLike = str | os.PathLike[str]


def check(
    *paths: PathLike | Iterable[PathLike],
    assume: str | sp.Basic | Iterable[str | sp.Basic] = (),
    seconds: float = Options.seconds,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    """Judge every step of these files, and of the documents in these folders.

    `assume` holds conditions such as "0 < a < b" or "n integer", and `seconds` is the processor time for one step.
    """
    listed = [Path(path) for item in paths for path in ([item] if isinstance(item, str | os.PathLike) else item)]
    if not listed:
        raise InputError("give a file or a folder to check")
    if not 0 < seconds < math.inf:
        raise InputError(f"the time limit must be a positive number of seconds, not {seconds}")
    conditions = [assume] if isinstance(assume, str | sp.Basic) else list(assume)
    facts = tuple(fact for condition in conditions for fact in read_assumption(condition))
    return check_documents(listed, Options(facts, seconds), progress)
