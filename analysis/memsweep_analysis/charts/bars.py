"""Horizontal bars with their intervals and their values in print."""

import itertools
import math
from typing import Any, cast

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.charts.sheet import FAINT, FAULT, INK, PALETTE, Sheet, number_ticks, short, spans_tenfold, widest
from memsweep_analysis.words import TIMES, printable

_BAR = 0.19
_GAP = 0.5
_TEXT_POINTS = 8


def draw(chart: Chart) -> Figure:
    labels, panels, series = list(chart.marks["label"].unique()), chart.panels, chart.series
    # A label gets a slot for each series that it has, in any panel.
    slots: dict[tuple[str, str], float] = {}
    centres, end = [], _GAP / 2
    for label in labels:
        own = set(chart.marks.loc[chart.marks["label"] == label, "series"])
        names = [name for name in dict.fromkeys([*series, ""]) if name in own]
        slots |= {(label, name): end + place + 0.5 for place, name in enumerate(names)}
        centres.append(end + len(names) / 2)
        end += len(names) + _GAP
    end -= _GAP / 2

    left = widest(map(short, labels)) + 0.15
    room = widest(chart.marks["text"], _TEXT_POINTS) + 0.15
    width = room + max(2.4, (7.5 - left) / len(panels) - room)
    width = max(width, widest(map(short, panels), 10.5))
    legend = [Patch(color=colour, label=short(name)) for name, colour in _colours(chart).items() if name]
    top = 0.28 * bool(legend) + 0.22 * (panels != [""]) + 0.18 * bool(chart.guides)
    sheet = Sheet(chart, left + (width + 0.25) * len(panels) - 0.25, top + _BAR * end + 0.5)
    if legend:
        corner = sheet.point(0, -0.08)
        sheet.figure.legend(
            handles=legend, ncols=4, loc="upper left", bbox_to_anchor=corner, frameon=False, borderpad=0
        )
    for label, centre in zip(labels, centres, strict=True):
        sheet.text(left - 0.1, top + _BAR * centre, short(label), ha="right")
    for place, name in enumerate(panels):
        x = left + place * (width + 0.25)
        axes = sheet.axes(x, top, width, _BAR * end)
        axes.set(ylim=(end, 0), yticks=[])
        sheet.text(x, top - 0.13 - 0.18 * bool(chart.guides), short(name), weight="bold")
        _panel(axes, chart, chart.panel(name), slots, free=room / width)
    return sheet.figure


def _colours(chart: Chart) -> dict[str, tuple[float, float, float]]:
    fixed = {name: place for name, place in chart.colours.items() if name in chart.series}
    free = itertools.cycle(place for place in range(len(PALETTE)) if place not in fixed.values())
    return {name: PALETTE[fixed[name] if name in fixed else next(free)] for name in chart.series}


def _panel(axes: Axes, chart: Chart, marks: pd.DataFrame, slots: dict[tuple[str, str], float], free: float) -> None:
    """`free` is the share of the width that the printed values need."""
    marks = marks.assign(y=[slots[place] for place in zip(marks["label"], marks["series"], strict=True)])
    bars = marks[marks["plotted"].notna()]
    # Panels of one unit share one scale. Without an axis name each has its own unit, in its heading.
    scaled = chart.marks if chart.axis else marks
    levels = pd.concat([scaled["plotted_low"], scaled["plotted_high"], pd.Series([1.0] * chart.ratio)]).dropna()
    levels = levels if len(levels) else pd.Series([1.0])
    log = spans_tenfold(levels)
    peak = max(chart.guides.values(), default=0)
    if log:
        start = levels.min() / 1.3 if chart.ratio else 10 ** math.floor(math.log10(levels.min() / 1.3))
        stop = max(start * (levels.max() / start) ** (1 / (1 - free)), peak * 1.1)
        axes.set_xscale("log")
    else:
        start = levels.min() - 0.02 * levels.max() if chart.ratio else min(0, levels.min())
        stop = max(start + (levels.max() - start or 1) / (1 - free), peak * 1.04)
    axes.set_xlim(start, stop)
    axes.set_xlabel(", ".join(filter(None, [chart.axis, "log scale" if log else ""])))
    number_ticks(axes.xaxis, log=log, suffix=TIMES if chart.ratio else "")
    axes.spines[["top", "right"]].set_visible(False)

    base = 1 if chart.ratio else start if log else 0
    colours = list(map(_colours(chart).__getitem__, bars["series"]))
    axes.hlines(bars["y"], base, bars["plotted"], colors=colours, linewidth=0.86 * _BAR * 72, capstyle="butt")
    axes.hlines(
        bars["y"], bars["plotted_low"], bars["plotted_high"], colors=INK, linewidth=1.2, zorder=3, capstyle="projecting"
    )
    if chart.ratio:
        axes.axvline(1, color=INK, linewidth=0.8)
    for name, level in chart.guides.items():
        axes.axvline(level, color=FAINT, linewidth=1, linestyle="--")
        above = axes.get_xaxis_transform()
        axes.annotate(name, (level, 1), (0, 3), above, "offset points", ha="right", size=_TEXT_POINTS, color=FAINT)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5} if chart.guides else None
    beside = offset_copy(axes.transData, cast(Figure, axes.figure), x=4, units="points")
    style: dict[str, Any] = {"va": "center", "size": _TEXT_POINTS, "transform": beside}
    for y, high, text in zip(marks["y"], marks["plotted_high"], marks["text"], strict=True):
        if math.isnan(high):
            axes.text(base, y, printable(text), color=FAULT, style="italic", **style)
        else:
            axes.text(max(high, base), y, printable(text), bbox=backing, **style)
