"""The keys of a problem. This module imports no SymPy, so that `--help` is quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Key:
    name: str
    help: str
    takes_list: bool = False
    joint: str = "="  # what stands between a name and its value, where the entries are given as a mapping


KEYS = (
    Key("model", 'the law of an observed variable: "X ~ Normal(mean=0, sd=theta)"', takes_list=True, joint="~"),
    Key("likelihood", 'a formula in place of model and data: "w*f1 + (1-w)*f2"'),
    Key("size", 'independent draws of each variable: "10" or "n"; 1 by default'),
    Key("over", 'the parameter space: "theta in {1, 2}", "theta in [-3, 3]", "t >= 1"', takes_list=True, joint="in"),
    Key("prior", 'the prior of a parameter: "p ~ Beta(2, 3)", "p ~ jeffreys"', takes_list=True, joint="~"),
    Key("data", 'independent evidence: "X = 2", "X = [3, 0, 2]", "X > 4", "mean(X) = 1/2"', takes_list=True),
    Key("loss", "squared (the default), absolute, zero-one, entropy, linex(a), pinball(tau), or a formula in delta"),
    Key("actions", 'where the action delta may lie: "{1/3, 1/2}", "[0, 1]"'),
    Key("assume", 'a fact about free symbols: "0 < a < b", "n integer"', takes_list=True),
    Key("let", 'a value for a free symbol: "b = 2"', takes_list=True),
    Key("ask", 'what to derive: "posterior", "estimate(p)", "P(p > 1/2)"', takes_list=True),
)
SETTINGS = ("title", "digits", "engine")  # what a problem file may hold besides
