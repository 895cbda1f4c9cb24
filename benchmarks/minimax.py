"""Times `derive minimax` beside its peers, by processor time in one run.

    python benchmarks/minimax.py [--peers DIR] [--long]

DIR holds the peers for two Gaussian scales: `two_scales.gp`, which defines timed(a, b, n, digits), and `recipe.py`,
which takes A B N DIGITS. Each prints p* and its seconds. Without DIR, only derive is timed.
"""

import argparse
import itertools
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import derive

SCALES = "X ~ Normal(mean=0, sd=theta)"
MEAN = "X ~ Normal(mean=theta, sd=1)"
UNSEEN = (Fraction(200 + 7 * step, 100) for step in itertools.count(1))


def two_scales(scale: Fraction, digits: int, size: int = 1, engine: str = "arb") -> tuple[str, float]:
    start = time.process_time()
    solution = derive.Problem(model=SCALES, over=f"theta in {{1, {scale}}}", size=size).minimax(digits, engine)
    return str(solution.weights[1]), time.process_time() - start


def peer(command: list[str], given: str = "") -> tuple[str, float]:
    weight, spent = subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout.split()
    return weight, float(spent)


def pari(peers: Path, digits: int, scale: Fraction) -> tuple[str, float]:
    return peer(["gp", "-q", "-s", "2000000000", str(peers / "two_scales.gp")], f"timed(1, {scale}, 1, {digits})")


def recipe(peers: Path, digits: int, scale: Fraction) -> tuple[str, float]:
    return peer([sys.executable, str(peers / "recipe.py"), "1", str(scale), "1", str(digits)])


def compare(label: str, digits: int, engine: str, rival: Callable[[Fraction], tuple[str, float]] | None) -> None:
    two_scales(Fraction(2), digits, engine=engine)
    ours, theirs = [], []
    for scale in itertools.islice(UNSEEN, 5 if digits <= 100 else 2 if digits <= 300 else 1):
        weight, spent = two_scales(scale, digits, engine=engine)
        ours.append(spent)
        if rival:
            other, spent = rival(scale)
            assert abs(Fraction(other) - Fraction(weight)) < Fraction(1, 10 ** (digits - 3)), (scale, other, weight)
            theirs.append(spent)
    line = f"{label:>26} {digits:>5} digits: {1000 * statistics.median(ours):8.1f} ms"
    if rival:
        line += f"; peer {1000 * statistics.median(theirs):8.1f} ms; {sum(theirs) / sum(ours):.1f}x"
    print(line, flush=True)


def command(*arguments: str) -> tuple[float, float]:
    """The least processor time of five runs, and the peak memory so far in MB."""
    times = []
    for _ in range(5):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times), after.ru_maxrss / 1024


def cold() -> None:
    base, _ = command("-c", "import sympy")
    job = ("-m", "derive", "minimax", "--model", SCALES, "--over", "theta in {1, 2}", "--digits", "50")
    for label, extra in (("text", ()), ("json, steps judged", ("--format=json",))):
        spent, memory = command(*job, *extra)
        print(f"cold command, {label}: {spent:.2f} s, {spent / base:.1f}x import sympy, {memory:.0f} MB", flush=True)


def sample_sizes() -> None:
    medians = {}
    for size in (1, 100_000):
        two_scales(Fraction(2), 50, size)
        medians[size] = statistics.median(two_scales(scale, 50, size)[1] for scale in itertools.islice(UNSEEN, 5))
    print(
        f"a sample of 100,000: {1000 * medians[100_000]:.1f} ms, {medians[100_000] / medians[1]:.1f}x one observation"
    )


def on_a_grid(bound: float) -> float:
    """The usual way: weights on 101 points by SLSQP, in double precision."""
    thetas, x = np.linspace(-bound, bound, 101), np.arange(-bound - 9, bound + 9, 0.05)
    masses = np.exp(-((x - thetas[:, None]) ** 2) / 2) / np.sqrt(2 * np.pi) * 0.05

    def negated(weights: np.ndarray) -> tuple[float, np.ndarray]:
        rule = (weights * thetas) @ masses / np.maximum(weights @ masses, 1e-300)
        risks = (masses * (rule - thetas[:, None]) ** 2).sum(axis=1)
        return -weights @ risks, -risks

    total = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    options = {"maxiter": 300, "ftol": 1e-15}
    start, bounds = np.full(101, 1 / 101), [(0, 1)] * 101
    return -minimize(negated, start, jac=True, method="SLSQP", bounds=bounds, constraints=total, options=options).fun


def bounded_mean(bound: int) -> None:
    start = time.process_time()
    solution = derive.Problem(model=MEAN, over=f"theta in [-{bound}, {bound}]").minimax(30)
    middle = time.process_time()
    right = -np.log10(abs(on_a_grid(bound) / float(solution.minimax_risk) - 1))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"bounded mean, m = {bound}: {len(solution.atoms)} atoms, 30 digits {solution.status} "
        f"in {middle - start:.1f} s, {memory:.0f} MB; "
        f"SciPy on a grid: {right:.0f} digits in {time.process_time() - middle:.1f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--long", action="store_true", help="add 1,000 digits and m = 20, which take minutes")
    options = parser.parse_args()
    peers: Path | None = options.peers
    cold()
    for digits in (50, 100, 300, *[1000] * options.long):
        compare("certified, beside PARI/GP", digits, "arb", peers and partial(pari, peers, digits))
    for digits in (50, 100):
        compare("mpmath, beside the recipe", digits, "mpmath", peers and partial(recipe, peers, digits))
    sample_sizes()
    for bound in (4, 11, *[20] * options.long):
        bounded_mean(bound)


if __name__ == "__main__":
    main()
