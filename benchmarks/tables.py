"""Whole `derive table` commands: against PARI/GP, on two workers against one, and on 10,000 cells against 1,000.

Usage: python benchmarks/tables.py [--peer FILE.gp] [--only peer|workers|scale]

The clock figures need a quiet machine with two cores or more. A peer's file defines `timed(a, b, n, digits)`, which
prints the least-favorable weight first; without one, the program below is used.
"""

import argparse
import csv
import shutil
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

from timing import Cost, measured

DIGITS = 50
TWO_SCALES = ["--model", "X ~ Normal(mean=0, sd=theta)", "--over", "theta in {1, b}", "--size", "n"]
CHEAP = ["--prior", "t ~ Uniform(0, u)", "--ask", "quantile(t, q)"]
# In r, the length of the sample, the integrand is smooth at 0 for every n.
OWN_PEER = """
timed(a, b, n, digits) = {
  default(realprecision, digits + 5);
  my(ends = [0, [+oo, 1/a]], mesh = intnuminit(ends[1], ends[2]));
  my(gap = p -> intnum(r = ends[1], ends[2], if(r > 40*b, 0,
    my(f = exp(-(r/a)^2/2)/a^n, g = exp(-(r/b)^2/2)/b^n, m = (1 - p)*f + p*g);
    r^(n - 1) * f*g * (p^2*g - (1 - p)^2*f) / m^2), mesh));
  print(solve(p = 1/2, 9/10, gap(p)));
}
"""


def table(output: Path, problem: list[str], vary: list[str], *options: str) -> Cost:
    command = [sys.executable, "-m", "derive", "table", *problem, *(f"--vary={text}" for text in vary), *options]
    return measured([*command, "--digits", str(DIGITS), "-o", str(output)], output.with_suffix(".log"))


def against_peer(folder: Path, peer: Path | None) -> None:
    if not shutil.which("gp"):
        sys.exit("the comparison needs gp, the PARI/GP calculator")
    for vary in (["b = 1.01:5:0.01", "n = 1"], ["b = 1.04:5:0.04", "n = 1, 2, 5, 10"]):
        ours = table(folder / "table.csv", TWO_SCALES, vary)
        rows = list(csv.DictReader((folder / "table.csv").read_text().splitlines()))
        ratios = ("{}/{}".format(*Decimal(row["b"]).as_integer_ratio()) for row in rows)
        calls = (f"timed(1, {ratio}, {row['n']}, {DIGITS});\n" for ratio, row in zip(ratios, rows, strict=True))
        (folder / "loop.gp").write_text((peer.read_text() if peer else OWN_PEER) + "".join(calls) + "quit\n")
        theirs = measured(["gp", "-q", "-s", "200000000", str(folder / "loop.gp")], folder / "peer.txt")
        weights = (Decimal(line.split()[0]) for line in (folder / "peer.txt").read_text().splitlines())
        gap = max(abs(weight - Decimal(row["weight_2"])) for weight, row in zip(weights, rows, strict=True))
        print(f"{len(rows)} two-scale cells, {'; '.join(vary)}\n  derive   {ours}\n  PARI/GP  {theirs}")
        print(f"  {theirs.clock / ours.clock:.1f}x by the clock, {theirs.processor / ours.processor:.1f}x in CPU time")
        print(f"  the weights differ by at most {gap:.0e}")


def on_two_workers(folder: Path) -> None:
    vary = ["b = 1.005:6:0.005", "n = 1"]
    one, two = (table(folder / f"{count}.csv", TWO_SCALES, vary, "--workers", count) for count in "12")
    same = (folder / "1.csv").read_bytes() == (folder / "2.csv").read_bytes()
    print(f"1,000 two-scale cells\n  1 worker   {one}\n  2 workers  {two}")
    print(f"  {one.clock / two.clock:.2f}x by the clock, for {two.processor / one.processor:.2f}x the CPU time")
    print(f"  the same bytes: {same}")


def at_scale(folder: Path) -> None:
    """The cells are cheap, so that a cost that grows with the table would show; JSON is the largest format."""
    print("Quantiles of a uniform law, as JSON")
    costs = {
        count: table(folder / "table.json", CHEAP, [f"u = 1:{count // 100}", "q = 0.005:0.5:0.005"])
        for count in (100, 1_000, 10_000)
    }
    start = costs.pop(100)
    for count, cost in costs.items():
        each = 1000 * (cost.processor - start.processor) / (count - 100)
        print(f"  {count:6,} cells  {cost}; {each:.2f} ms of CPU for each cell past the first hundred")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--peer", type=Path, help="a PARI/GP file that defines timed(a, b, n, digits)")
    parser.add_argument("--only", choices=("peer", "workers", "scale"))
    options = parser.parse_args()
    parts = {"peer": lambda folder: against_peer(folder, options.peer), "workers": on_two_workers, "scale": at_scale}
    with tempfile.TemporaryDirectory() as folder:
        for name, part in parts.items():
            if options.only in (None, name):
                part(Path(folder))


if __name__ == "__main__":
    main()
