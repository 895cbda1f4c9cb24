"""A limit on the processor time of one call, for symbolic work that may never return."""

from __future__ import annotations

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import flint
import mpmath

from derive.core.errors import OutOfTime

Result = TypeVar("Result")
_POLL_SECONDS = 0.03


class _Expired(BaseException):
    """Outside Exception, so that no library swallows it."""


@dataclass(eq=False)
class _Limit:
    deadline: float
    expired: bool = False


class _State(threading.local):
    def __init__(self) -> None:
        self.limits: list[_Limit] = []  # outermost first


_state = _State()


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """Return `work()`, or raise OutOfTime once it has used `seconds` of processor time.

    Processor time makes the outcome independent of the machine's load. Limits nest, and work in any thread. A single
    call into FLINT or GMP is not interrupted; only a worker process that can be killed bounds that.
    """
    limits, limit = _state.limits, _Limit(time.process_time() + seconds)
    depth, precisions = len(limits), (mpmath.mp.prec, flint.ctx.prec)
    # Nested limits share one watcher: a thread that is still starting would receive its creator's exception.
    finished = None if depth else _start_watching(limits)
    try:
        try:
            limits.append(limit)
            return work()
        finally:
            del limits[depth:]
            if finished:
                finished.set()
    except _Expired:
        del limits[depth:]
        if finished:
            finished.set()
        if not limit.expired or any(outer.expired for outer in limits):
            raise
        mpmath.mp.prec, flint.ctx.prec = precisions
        raise OutOfTime(f"no result within the time limit of {seconds:g} s") from None


def _start_watching(limits: list[_Limit]) -> threading.Event:
    thread, finished = ctypes.c_ulong(threading.get_ident()), threading.Event()

    strike = partial(ctypes.pythonapi.PyThreadState_SetAsyncExc, thread, ctypes.py_object(_Expired))

    def watch() -> None:
        while not finished.wait(_POLL_SECONDS):
            now = time.process_time()
            for limit in list(limits):
                # No Python code runs between this test and the strike, so the limit cannot end in between.
                if now >= limit.deadline and limit in limits:
                    limit.expired = True
                    strike()
                    break

    threading.Thread(target=watch, daemon=True).start()
    return finished


def _ignoring_expiry(report: Callable[[Any], object]) -> Callable[[Any], object]:
    """A limit that strikes inside a finaliser strikes again a moment later, so it is nothing to report."""
    return lambda unraisable: None if unraisable.exc_type is _Expired else report(unraisable)


sys.unraisablehook = _ignoring_expiry(sys.unraisablehook)
