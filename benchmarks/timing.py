"""How the benchmarks run what they time: as a whole command, or in a fork of a warm process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pebble import ProcessPool

Result = TypeVar("Result")


@dataclass(frozen=True)
class Cost:
    clock: float
    processor: float
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.clock:6.2f} s by the clock, {self.processor:6.2f} s of CPU, {self.megabytes:4.0f} MB"


def measured(command: list[str], output: Path) -> Cost:
    started = time.perf_counter()
    with output.open("w") as file:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes)


def in_a_fork(work: Callable[[], Result]) -> Result:
    """What the work leaves in any cache is gone afterwards."""
    with ProcessPool(1) as pool:
        return pool.schedule(work).result()
