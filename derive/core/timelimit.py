"""A limit on the processor time of one call, for symbolic work that may never return."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

import flint
import mpmath

from derive.core.errors import OutOfTime

Result = TypeVar("Result")
_RETRY_SECONDS = 0.05


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """Return `work()`, or raise OutOfTime once it has used `seconds` of processor time.

    Processor time makes the outcome independent of the machine's load. Limits nest, and work in any thread. A single
    call into FLINT or GMP is not interrupted; only a worker process that can be killed bounds that.
    """

    class Expired(BaseException):
        """Outside Exception so that no library swallows it, and one class per call so that limits nest."""

    thread = ctypes.c_ulong(threading.get_ident())
    deadline = time.process_time() + seconds
    precisions = mpmath.mp.prec, flint.ctx.prec
    finished = threading.Event()
    running = True

    def watch() -> None:
        while not finished.wait(max(deadline - time.process_time(), _RETRY_SECONDS)):
            if time.process_time() >= deadline and running:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        try:
            watcher.start()
            return work()
        finally:
            running = False
            finished.set()
            watcher.join()
    except Expired:
        finished.set()
        mpmath.mp.prec, flint.ctx.prec = precisions
        raise OutOfTime(f"no result within the time limit of {seconds:g} s") from None
