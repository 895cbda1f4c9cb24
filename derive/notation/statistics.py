"""Statistics of a sample as they are typed: `sum(X^2)`, `mean(X)`, `max(X)`. The argument is one draw's term."""

from typing import Any

import sympy as sp


class Statistic(sp.Function):
    nargs = 1
    is_real = True
    word = ""
    symbol = ""

    def _sympystr(self, printer: Any) -> str:
        return f"{self.word}({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        term = printer._print(self.args[0])
        text = rf"{self.symbol}\left({term}\right)" if self.args[0].is_Add else f"{self.symbol} {term}"
        return rf"\left({text}\right)^{{{exp}}}" if exp else text


class SampleSum(Statistic):
    word, symbol = "sum", r"\sum"


class SampleProduct(Statistic):
    word, symbol = "prod", r"\prod"


class SampleMax(Statistic):
    word, symbol = "max", r"\max"


class SampleMin(Statistic):
    word, symbol = "min", r"\min"


class SampleMean(Statistic):
    word = "mean"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\overline{{{printer._print(self.args[0])}}}" + (f"^{{{exp}}}" if exp else "")


STATISTICS = {kind.word: kind for kind in (SampleSum, SampleProduct, SampleMax, SampleMin, SampleMean)}
