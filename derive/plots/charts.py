"""What a plot shows, apart from how it is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from derive.checking.steps import Prose


class Style(Enum):
    LINE = auto()
    DASHED = auto()
    JOINED = auto()  # computed points, with lines between them
    STEMS = auto()  # point masses
    MARKS = auto()  # points of note, with a guide down to the axis
    LEVEL = auto()  # a faint line to compare with


@dataclass(frozen=True)
class Series:
    """A nan leaves a gap."""

    label: Prose
    xs: Sequence[float]
    ys: Sequence[float]
    style: Style = Style.LINE
    colour: int | None = None  # series with the same number share one; by default each has its own


@dataclass(frozen=True)
class Chart:
    title: Prose
    x_label: Prose
    y_label: Prose
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    y_range: tuple[float | None, float | None] = (None, None)


def evenly(first: float, last: float, count: int) -> list[float]:
    return [first + (last - first) * index / (count - 1) for index in range(count - 1)] + [last]


def spans_decades(values: Sequence[float]) -> bool:
    """Whether a logarithmic axis shows them better."""
    known = sorted(value for value in values if value == value)
    return len(known) > 2 and known[0] > 0 and known[-1] > 50 * known[0] and known[len(known) // 2] < known[-1] / 8
