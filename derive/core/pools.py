"""Worker processes that can be killed, and that end with their parent."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pebble import ProcessPool

_WATCH_SECONDS = 0.1


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def worker_pool(count: int, prepare: Callable[[], object] | None = None) -> Iterator[ProcessPool]:
    """Forked, so that they start with everything derived so far, and a script needs no guard around its main part."""
    context = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
    pool = ProcessPool(count, initializer=_start_worker, initargs=(os.getpid(), prepare), context=context)
    try:
        yield pool
    finally:
        pool.stop()
        pool.join()


def _start_worker(parent: int, prepare: Callable[[], object] | None) -> None:
    gc.freeze()  # or each collection would walk, and so copy, all that was inherited
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler in Python would have to wait for FLINT
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if prepare:
        prepare()


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    os._exit(1)
