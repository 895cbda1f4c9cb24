"""Drawing charts with matplotlib, which is an optional extra. No window opens, and no global setting changes."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sympy as sp

from derive.checking.steps import Prose
from derive.core.errors import InputError
from derive.core.files import write_whole
from derive.plots.charts import Chart, Series, Style
from derive.rendering.printers import latex_of, text_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# With no date in them, the same plot is the same bytes.
_METADATA: dict[str, dict[str, None]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
_SETTINGS: Any = {"svg.hashsalt": "derive", "pdf.fonttype": 42, "text.usetex": False, "text.parse_math": True}
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
)  # told apart by the colour-blind
_INCHES, _DOTS_PER_INCH = (4.8, 3.6), 150
_MOST_ACROSS, _MOST_MARKERS, _MOST_IN_LEGEND = 3, 30, 10


def checked_destination(path: str | PathLike[str]) -> Path:
    """Call this before the work, so that a bad destination costs nothing."""
    path = Path(path)
    if path.suffix.lower() not in _METADATA:
        raise InputError(f"cannot tell the format of {path}: end it in {', '.join(_METADATA)}")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    _require_matplotlib()
    return path


def _require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise InputError('a plot needs matplotlib: pip install "derive-bayes[plot]"')


def draw(charts: Sequence[Chart], path: str | PathLike[str] | None = None) -> Figure:
    """The charts side by side, in one figure, which is also saved if there is a path."""
    destination = None if path is None else checked_destination(path)
    _require_matplotlib()
    from matplotlib import rc_context

    from derive.plots.figure import Plot

    across = 2 if len(charts) == 4 else min(len(charts), _MOST_ACROSS)
    down = math.ceil(len(charts) / across)
    with rc_context(_SETTINGS):
        figure = Plot(figsize=(_INCHES[0] * across, _INCHES[1] * down), dpi=_DOTS_PER_INCH, layout="constrained")
        for place, chart in enumerate(charts, 1):
            _draw_chart(figure.add_subplot(down, across, place), chart)
        if destination:
            image, suffix = io.BytesIO(), destination.suffix.lower()
            figure.savefig(image, format=suffix[1:], metadata=_METADATA[suffix])
            write_whole(destination, [image.getvalue()])
    return figure


def _draw_chart(axes: Axes, chart: Chart) -> None:
    from matplotlib import colormaps

    count = len(chart.series)
    handles = []
    for index, series in enumerate(chart.series):
        number = index if series.colour is None else series.colour
        colour = _COLOURS[number] if count <= len(_COLOURS) else colormaps["viridis"](0.9 * number / count)
        handles.append(_draw_series(axes, series, colour))
    axes.set(xlabel=_label(chart.x_label), ylabel=_label(chart.y_label), title=_label(chart.title))
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    axes.set_ylim(*chart.y_range)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    named = [(handle, _label(own.label)) for handle, own in zip(handles, chart.series, strict=True) if own.label]
    if named:
        shown = [*named[: -1 : math.ceil(len(named) / _MOST_IN_LEGEND)], named[-1]]
        axes.legend(*zip(*shown, strict=True), fontsize="small", edgecolor="0.85", framealpha=0.85)


def _draw_series(axes: Axes, series: Series, colour: Any) -> Any:
    xs, ys = series.xs, series.ys
    match series.style:
        case Style.STEMS:
            axes.vlines(xs, 0, ys, color=colour, linewidth=1.5, alpha=0.7)
            look: dict[str, Any] = {
                "linestyle": "none",
                "marker": "o",
                "clip_on": False,
                "markersize": 5 if len(xs) <= _MOST_MARKERS else 2,
            }
        case Style.MARKS:
            for x in xs:
                axes.axvline(x, color="0.6", linestyle=":", linewidth=1, zorder=1)
            colour, look = "black", {"linestyle": "none", "marker": "o", "markersize": 5, "zorder": 3}
        case Style.LEVEL:
            colour, look = "0.5", {"linestyle": "--", "linewidth": 1, "zorder": 1}
        case Style.JOINED:
            look = {"marker": "o" if len(xs) <= _MOST_MARKERS else "", "markersize": 3}
        case _:
            look = {"linestyle": "--" if series.style is Style.DASHED else "-"}
    return axes.plot(xs, ys, color=colour, **look)[0]


def _label(parts: Prose) -> str:
    """Text stays text, and a formula is typeset where matplotlib's small subset of TeX can do it."""
    return "".join(part.replace("$", r"\$") if isinstance(part, str) else _formula(part) for part in parts)


def _formula(expression: sp.Basic) -> str:
    from matplotlib.mathtext import MathTextParser

    typeset = f"${latex_of(expression)}$"
    try:
        MathTextParser("path").parse(typeset)
    except ValueError:
        return _label((text_of(expression),))
    return typeset
