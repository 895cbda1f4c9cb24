"""Time the classical asks: python benchmarks/classical.py

Each figure is the processor time of one answer to 30 digits, in a forked process that has answered one unrelated
problem, so that its imports are loaded and no cache knows the problem that is timed. The second figure is for the same
ask again.
"""

import statistics
import time
from functools import partial
from pathlib import Path

from timing import in_a_fork

import derive
from derive import Problem
from derive.statement.source import read_problem_file

EXAMPLES = Path(derive.__file__).parent / "examples"
CLASSICAL = ("mle", "confidence", "coverage", "sample_size", "test", "risk(mle")
VALUES = "X = [1.2, 3, 4.5, 0.7, 2.2, 9.1, 1.6, 2.8]"
COUNTS = {"model": ["X ~ Binomial(100, a)", "Y ~ Binomial(100, b)"], "data": ["X = 60", "Y = 50"]}
FURTHER: list[tuple[str, dict[str, object], str]] = [
    ("gamma", {"model": "X ~ Gamma(shape=a, rate=b)", "data": VALUES}, "mle(a)"),
    ("Weibull", {"model": "X ~ Weibull(k, s)", "data": VALUES}, "confidence(k, 0.95, method=wald)"),
    ("Cauchy", {"model": "X ~ Cauchy(m, 1)", "data": "X = [-5, 4.5, 5, -5.2, 20]"}, "mle(m)"),
    ("Laplace", {"model": "X ~ Laplace(m, s)", "data": VALUES}, "mle(m)"),
    ("uniform", {"model": "X ~ Uniform(0, t)", "size": "n"}, "risk(mle(t))"),
    ("binomial", {"model": "X ~ Binomial(1000, p)", "data": "X = 312"}, "confidence(p, 0.95)"),
    ("two binomials", COUNTS, "confidence(a - b, 0.95, method=score)"),
    ("Poisson", {"model": "X ~ Poisson(t)", "size": 4}, "test(t = 1/2, t = 3/2, alpha=0.05)"),
    ("Cauchy", {"model": "X ~ Cauchy(m, 1)"}, "test(m = 0, m = 1, alpha=0.05)"),
    ("normal", {"model": "X ~ Normal(mean=0, sd=s)"}, "test(s = 1, s = 2, method=minimax)"),
]


def chapter() -> list[tuple[str, dict[str, object], str]]:
    rows = []
    for path in sorted(EXAMPLES.glob("*.toml")):
        keys = read_problem_file(path)
        rows += [(path.stem, keys, ask) for ask in Problem(**keys).statement.asks if ask.startswith(CLASSICAL)]
    return rows


def seconds(keys: dict[str, object], ask: str) -> list[float]:
    times = []
    for _ in range(2):
        started = time.process_time()
        Problem(**keys).ask(ask)
        times.append(time.process_time() - started)
    return times


def main() -> None:
    Problem(model="X ~ Rayleigh(t)", data="X = [8, 9]").ask("confidence(t, 0.7, method=score)")
    for title, rows in (("the chapter", chapter()), ("further problems", FURTHER)):
        firsts = []
        for name, keys, ask in rows:
            first, again = in_a_fork(partial(seconds, keys, ask))
            firsts.append(first)
            print(f"{name:16}{ask:50}{first:6.2f} s{again:6.2f} s", flush=True)
        print(f"{title}: median {statistics.median(firsts):.2f} s, slowest {max(firsts):.2f} s, {len(rows)} asks\n")


if __name__ == "__main__":
    main()
