"""The page around a chart: style, heading, footnote, and a layout in inches.

Matplotlib's automatic layouts draw everything twice, which a campaign of hundreds of figures cannot afford.
"""

import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.words import printable

FONT = "DejaVu Sans"
POINTS = 9
LINE = 0.165
MARGIN = 0.25
INK, FAINT, FAULT = "#1c2430", "#566070", "#9a3b00"
PALETTE = sns.color_palette("colorblind")
STYLE: dict[Any, Any] = sns.axes_style("whitegrid") | {
    "font.family": FONT,
    "font.size": POINTS,
    "text.color": INK,
    "text.parse_math": False,
    "grid.color": "#e3e6ea",
    "svg.fonttype": "none",
    "svg.hashsalt": "memsweep",
}
_NARROWEST = 7.5
_LONGEST_LABEL = 64


class Sheet:
    """A figure with a body of the given size. Places are in inches from the body's top left corner."""

    def __init__(self, chart: Chart, width: float, height: float) -> None:
        width = max(width, _NARROWEST)
        title, conditions = _wrap(chart.title, width, 14), _wrap(chart.conditions, width, POINTS)
        note = _wrap(chart.note, width, POINTS - 1)
        heading = 0.27 * len(title) + 0.04
        self._top = MARGIN + heading + LINE * len(conditions) + 0.15
        self._size = (width + 2 * MARGIN, self._top + height + 0.1 + LINE * len(note) + MARGIN / 2)
        self.figure = Figure(figsize=self._size)
        self.text(0, MARGIN - self._top, "\n".join(title), size=13, weight="bold", va="top")
        self.text(0, MARGIN + heading - self._top, "\n".join(conditions), va="top")
        self.text(0, height + 0.1, "\n".join(note), size=POINTS - 1, color=FAINT, va="top")

    def point(self, x: float, y: float) -> tuple[float, float]:
        """That place as fractions of the figure."""
        return (MARGIN + x) / self._size[0], 1 - (self._top + y) / self._size[1]

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(*self.point(x, y), printable(text), **{"va": "center"} | style)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        return self.figure.add_axes((*self.point(x, y + height), width / self._size[0], height / self._size[1]))


def short(label: str) -> str:
    """A label of two lines at most. Of a long line both ends are kept, as either may tell it from its neighbours."""
    half = _LONGEST_LABEL // 2
    lines = (" ".join(line.split()) for line in printable(label).split("\n", 1))
    return "\n".join(line if len(line) <= _LONGEST_LABEL else f"{line[:half]}…{line[-half:]}" for line in lines)


def widest(texts: Iterable[str], points: float = POINTS) -> float:
    """The width in inches of the widest line."""
    lines = {line for text in texts for line in text.split("\n")}
    return max((sum(map(_advance, line)) for line in lines), default=0) * points / 72


def spans_tenfold(values: "pd.Series[float]") -> bool:
    return bool(0 < 10 * values.min() <= values.max())


def number_ticks(axis: Axis, *, log: bool, suffix: str = "") -> None:
    """Plain numbers on an axis whose limits are set."""
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high < 60 * low else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=7) if log else MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}{suffix}"))


@cache
def _advance(character: str) -> float:
    def width(text: str) -> float:
        return text_to_path.get_text_width_height_descent(text, FontProperties(FONT, size=100), ismath=False)[0]

    return (width(f"|{printable(character)}|") - width("||")) / 100


def _wrap(text: str, inches: float, points: float) -> list[str]:
    text = printable(text)
    per_character = widest([text], points) / max(len(text), 1)
    return textwrap.wrap(text, int(0.95 * inches / (per_character or 1)), max_lines=6, break_on_hyphens=False)
