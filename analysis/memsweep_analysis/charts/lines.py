"""Lines against a size in bytes. Each panel's legend prints the last value of each line."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from memsweep_analysis import words
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.charts.sheet import FAINT, LINE, PALETTE, Sheet, number_ticks, short, spans_tenfold, widest

_MARKERS = "osD^vP<X>*h"
_DASHES = ("-", "--", ":", "-.")
_LEFT, _PLOT = 0.7, 3.3
_POINTS = 8


def draw(chart: Chart) -> Figure:
    panels = chart.panels
    legends = {name: _legend(chart.panel(name)) for name in panels}
    width = _LEFT + _PLOT + 0.75 + widest((text for legend in legends.values() for text in legend.values()), _POINTS)
    across = min(2, len(panels))
    heights = [
        max(2.3, LINE * max(len(legends[name]) for name in panels[start : start + across]))
        for start in range(0, len(panels), across)
    ]
    sheet = Sheet(chart, width * across, sum(heights) + 0.9 * len(heights) - 0.1)
    for place, name in enumerate(panels):
        row, column = divmod(place, across)
        x, y = column * width + _LEFT, sum(heights[:row]) + 0.9 * row + 0.25
        sheet.text(x, y - 0.14, short(name), weight="bold")
        _panel(sheet.axes(x, y, _PLOT, heights[row]), chart, chart.panel(name), legends[name])
    return sheet.figure


def _legend(marks: pd.DataFrame) -> dict[tuple[str, str], str]:
    """For each line its name and last value, then in words what has no value."""
    legend = {}
    for (label, series), line in marks.sort_values("x", kind="stable").groupby(["label", "series"], sort=False):
        valued = line["plotted"].notna()
        said = list(line.loc[valued, "text"].iloc[-1:])
        for text, faults in line[~valued].groupby("text"):
            where = words.listing(map(words.size, faults["x"].dropna()), most=2)
            said.append(f"{text} at {where}" if valued.any() and where else str(text))
        legend[str(label), str(series)] = (
            f"{short(', '.join(filter(None, map(str, [label, series]))))}: {'; '.join(said)}"
        )
    return {key: legend[key] for key in zip(marks["label"], marks["series"], strict=True)}


def _panel(axes: Axes, chart: Chart, marks: pd.DataFrame, legend: dict[tuple[str, str], str]) -> None:
    labels, all_series = list(chart.marks["label"].unique()), list(chart.marks["series"].unique())
    valued = marks[marks["plotted"].notna()].sort_values("x")
    sizes = sorted(chart.marks.loc[chart.marks["plotted"].notna(), "x"].unique()) or [1]
    breadth = max(2, sizes[-1] / sizes[0])
    handles = []
    for label, series in legend:
        line = valued[(valued["label"] == label) & (valued["series"] == series)]
        place = labels.index(label)
        colour, dash = PALETTE[place % len(PALETTE)], _DASHES[all_series.index(series) % len(_DASHES)]
        if line.empty:
            handles.append(Line2D([], [], linestyle=""))
            continue
        # Lines often coincide, so each steps a little aside.
        aside = list(legend).index((label, series)) - (len(legend) - 1) / 2
        x = line["x"].to_numpy(dtype=float) * breadth ** (aside * min(0.012, 0.08 / len(legend)))
        marker = _MARKERS[place % len(_MARKERS)]
        handles += axes.plot(x, line["plotted"], dash, color=colour, marker=marker, markersize=4, linewidth=1.2)
        axes.vlines(x, line["plotted_low"], line["plotted_high"], colors=[colour], linewidth=1)
    for name, level in chart.guides.items():
        handles.append(axes.axhline(level, color=FAINT, linewidth=1, linestyle="--", label=name))
    texts = [*legend.values(), *chart.guides]
    axes.legend(
        handles, texts, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=_POINTS, labelspacing=0.3
    )

    # With a guide the panels share its scale.
    scaled = chart.marks if chart.guides else marks
    levels = pd.concat([scaled["plotted_low"], scaled["plotted_high"]]).dropna()
    log = spans_tenfold(levels)
    highest = max([*levels, *chart.guides.values()], default=1)
    axes.set_yscale("log" if log else "linear")
    axes.set_ylim((levels.min() / 1.5, highest * 1.5) if log else (0, highest * 1.08))
    axes.set_ylabel(f"{chart.axis}{', log scale' if log else ''}")
    number_ticks(axes.yaxis, log=log)
    axes.set_xscale("log", base=2)
    axes.set_xlim(sizes[0] / breadth**0.09, sizes[-1] * breadth**0.09)
    ticks = _spaced(sizes)
    axes.set_xticks(ticks, [words.size(size) for size in ticks], size=_POINTS)
    axes.set_xlabel("size, log scale")
    axes.xaxis.set_minor_locator(NullLocator())


def _spaced(sizes: list[int]) -> list[int]:
    """Those sizes, from the largest down, whose labels do not touch."""
    least = math.log(max(2, sizes[-1] / sizes[0])) / 5
    kept = [sizes[-1]]
    for size in reversed(sizes):
        if math.log(kept[-1] / size) >= least:
            kept.append(size)
    return kept
