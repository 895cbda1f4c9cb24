"""Times the main features, as a whole command and through Python, on a small input and a large one.

    python benchmarks/features.py [WORD]

WORD keeps the rows whose name holds it. Times are by the clock. The Python figure is for a fork of a process that has
its imports loaded and has solved unrelated problems. The other scripts here compare single features with their peers.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from timing import in_a_fork, measured

import derive

FORMATS = {"text": "text", "json": "to_json", "markdown": "markdown", "latex": "latex"}


@dataclass(frozen=True)
class Job:
    arguments: list[str]
    call: Callable[[], object]


def solved(path: Path, command: str, form: str) -> str:
    return getattr(getattr(derive.Problem.load(path), command)(), FORMATS[form])()


def tabulated(path: Path, vary: list[str]) -> object:
    return derive.table(derive.Problem.load(path), vary)


def written(folder: Path, text: str, suffix: str) -> Path:
    path = folder / f"{len(list(folder.iterdir()))}{suffix}"
    path.write_text(text, "utf-8")
    return path


def problem(folder: Path, form: str = "text", vary: list[str] | None = None, **keys: Any) -> Job:
    path = written(folder, "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()), ".toml")
    if vary:
        return Job(["table", str(path), *(f"--vary={text}" for text in vary)], partial(tabulated, path, vary))
    command = "solve" if "ask" in keys else "minimax"
    return Job([command, str(path), f"--format={form}"], partial(solved, path, command, form))


def notes(folder: Path, steps: int) -> Job:
    step = r"$$ \frac{{d}}{{dx}} \log(x^2 + {0}) = \frac{{2x}}{{x^2 + {0}}} $$"
    path = written(folder, "\n\n".join(step.format(k + 1) for k in range(steps)), ".md")
    return Job(["check", str(path)], partial(derive.check, path))


def sample(count: int) -> str:
    random = Random(count)
    return f"X = {[round(random.lognormvariate(0, 0.5), 3) for _ in range(count)]}"


def points(count: int) -> str:
    return "t in {" + ", ".join(str(k + 1) for k in range(count)) + "}"


def jobs(folder: Path) -> dict[str, tuple[Job, Job]]:
    """Each name says what differs between its two inputs."""

    def pair(key: str, small: object, large: object, **keys: Any) -> tuple[Job, Job]:
        return problem(folder, **keys, **{key: small}), problem(folder, **keys, **{key: large})

    rates = {"model": "X ~ Exponential(rate=t)", "prior": "t ~ Gamma(3, rate=2)"}
    weibull = {"model": "X ~ Weibull(3/2, t)", "over": "t in {2, 5}"}
    counts, coin = {"model": "X ~ Poisson(t)"}, {"model": "X ~ Bernoulli(t)"}
    typed = {"model": "X ~ density(2x/t^2 exp(-(x/t)^2), x > 0)"}
    logistic = {"model": "X ~ Logistic(t, 1)", "prior": "t ~ Normal(mean=0, sd=2)"}
    found = {
        "minimax, Weibull: 30 or 1,000 digits": pair("digits", 30, 1000, **weibull),
        "minimax, typed density: 30 or 300 digits": pair("digits", 30, 300, **typed, over="t in {1, 3}"),
        "minimax, Poisson: 1 or 10,000 draws": pair("size", 1, 10_000, **counts, over="t in {2, 2.1}"),
        "minimax, gamma: 3 or 12 points": pair("over", points(3), points(12), model="X ~ Gamma(4, scale=t)"),
        "minimax, zero-one: 3 or 12 points": pair("over", points(3), points(12), **counts, loss="zero-one"),
        "minimax, Poisson: up to 2 or 10": pair("over", "t in [0, 2]", "t in [0, 10]", **counts),
        **{
            f"minimax as {form}: 30 or 300 digits": pair("digits", 30, 300, **weibull, form=form)
            for form in ("json", "markdown", "latex")
        },
    }
    asks = ["posterior", "mean(log(t))", "median(t)", "mode(t)", "P(t > 1)", "hpd(t, 0.9)", "interval(X, 0.9)"]
    asks += ["evidence", "bayes_factor(t > 1)", "mle(t)", "confidence(t, 0.9)"]
    for ask in asks:
        found[f"{ask}: 10 or 10,000 values"] = pair("data", sample(10), sample(10_000), **rates, ask=ask)
    return found | {
        "mean(t), not conjugate: 3 or 100 values": pair("data", sample(3), sample(100), **logistic, ask="mean(t)"),
        "estimate(t), LINEX: 30 or 1,000 digits": pair(
            "digits", 30, 1000, **rates, data=sample(5), loss="linex(1)", ask="estimate(t)"
        ),
        "bayes_risk: 10 or 1,000 draws": pair(
            "size", 10, 1000, **coin, prior="t ~ Beta(2, 5)", ask="bayes_risk(estimate(t))"
        ),
        "test: 10 or 100,000 draws": pair("size", 10, 100_000, **counts, ask="test(t=1, t=1.1, alpha=0.05)"),
        "table: 10 or 300 cells": pair(
            "vary", ["b = 2:11"], ["b = 2:301"], model="X ~ Rayleigh(t)", over="t in {1, b}"
        ),
        "check: 10 or 300 steps": (notes(folder, 10), notes(folder, 300)),
    }


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def main() -> None:
    derive.Problem(model="X ~ Laplace(0, t)", over="t in {1, 7}").minimax().latex()
    derive.Problem(model="X ~ Geometric(p)", prior="p ~ Beta(4, 9)", data="X = 6").ask("variance(p)").latex()
    print("| seconds | command, small | large | Python, small | large |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "output"
        for name, both in jobs(Path(folder)).items():
            if all(word in name for word in sys.argv[1:]):
                times = [measured([sys.executable, "-m", "derive", *job.arguments], output).clock for job in both]
                times += [in_a_fork(partial(seconds, job.call)) for job in both]
                print(f"| {name} |", *(f"{spent:.2f} |" for spent in times), flush=True)


if __name__ == "__main__":
    main()
