"""A heat map with every value in print, and faults in words."""

import math
from dataclasses import dataclass, replace

import numpy as np
import seaborn as sns
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from memsweep_analysis.charts.cells import Cell, Cells
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.charts.sheet import FAULT, FONT, INK, LINE, Sheet, number_ticks, short, spans_tenfold, widest
from memsweep_analysis.words import TIMES, printable

_POINTS = 8
_BLANK = (0.96, 0.96, 0.96, 1.0)
# A ratio's colours are full at the first of these factors that holds every cell, either way.
_RATIO_RANGES = (2, 5, 10)


@dataclass
class _Panel:
    name: str
    columns: list[str]
    edges: list[float]


def draw(chart: Chart) -> Figure:
    marks = chart.marks
    tall = any("\n" in text for text in [*marks["text"], *marks["label"]])
    if tall:
        # Words in a cell of their own may then take two lines, and the column stays narrow.
        words = (marks["status"] != "ok") & (marks["series"] != "")
        chart = replace(chart, marks=marks.assign(text=marks["text"].mask(words, marks["text"].str.replace(" ", "\n"))))
    rows = {label: place for place, label in enumerate(chart.labels)}
    left = widest(map(short, rows)) + 0.15
    panels = _lay_out(chart, left)
    height = 0.38 if tall else 0.22
    heads = [name for panel in panels for name in panel.columns]
    top = 0.22 * (chart.panels != [""]) + 0.14 * (1 + max(name.count("\n") for name in heads)) + 0.06
    bottom = top + height * len(rows)
    sheet = Sheet(chart, panels[-1].edges[-1], bottom + 0.7)
    scale = _scale(chart)

    for label, place in rows.items():
        sheet.text(left - 0.1, top + height * (place + 0.5), short(label), ha="right")
    boxes, fills, texts = [], [], []
    for panel in panels:
        sheet.text(panel.edges[0], LINE / 2, short(panel.name), weight="bold")
        spans = dict(zip(panel.columns, zip(panel.edges, panel.edges[1:], strict=False), strict=True))
        for name, (x0, x1) in spans.items():
            sheet.text((x0 + x1) / 2, top - 0.04, name, ha="center", va="bottom", size=_POINTS)
        cells = chart.panel(panel.name)
        colours = scale.to_rgba(np.ma.masked_invalid(cells["plotted"].to_numpy(dtype=float)))
        for cell, colour in zip(cells[["label", "series", "text", "status"]].to_numpy(), colours, strict=True):
            label, series, text, status = cell
            x0, x1 = spans.get(series, (panel.edges[0], panel.edges[-1]))
            y0, y1 = top, bottom
            if label in rows:
                y0, y1 = top + height * rows[label], top + height * (rows[label] + 1)
            fill = colour if colour[3] else _BLANK
            boxes.append([sheet.point(*corner) for corner in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))])
            fills.append(fill)
            ink = FAULT if status != "ok" else INK if np.dot(fill[:3], (0.3, 0.59, 0.11)) > 0.52 else "white"
            middle = (x0 + x1) / 2, (y0 + y1) / 2
            if label in rows:
                texts.append(Cell(*sheet.point(*middle), printable(text), ink))
            else:
                sheet.text(*middle, text, ha="center", size=_POINTS, color=ink, rotation=90)
    sheet.figure.add_artist(PolyCollection(boxes, facecolors=fills, edgecolors="white", linewidths=1))
    if texts:
        sheet.figure.add_artist(Cells(texts, FontProperties(FONT, size=_POINTS), lambda line: widest([line], _POINTS)))

    if marks["plotted"].notna().any():
        key = sheet.figure.colorbar(scale, sheet.axes(left, bottom + 0.15, 3, 0.1), orientation="horizontal")
        log = isinstance(scale.norm, LogNorm)
        key.set_label(f"colour: {chart.axis}{', log scale' if log else ''}", size=_POINTS)
        key.ax.tick_params(labelsize=_POINTS, length=2)
        number_ticks(key.ax.xaxis, log=log, suffix=TIMES if chart.ratio else "")
    return sheet.figure


def _lay_out(chart: Chart, x: float) -> list[_Panel]:
    """Columns as wide as their text, and a panel at least as wide as its heading and any words across it."""
    panels = []
    for name in chart.panels:
        cells = chart.panel(name)
        level = cells["text"].where(cells["label"].isin(chart.labels), "")
        texts = {str(column): list(own) for column, own in level.groupby(cells["series"], sort=False) if column}
        texts = texts or {"": []}
        widths = [max(0.5, widest([column, *own], _POINTS) + 0.14) for column, own in texts.items()]
        needed = max(widest([short(name)], 10.5), widest(level, _POINTS) + 0.14)
        stretch = max(1, needed / sum(widths), (7.5 - x) / sum(widths) if len(chart.panels) == 1 else 1)
        edges = [x, *(x + stretch * np.cumsum(widths))]
        panels.append(_Panel(name, list(texts), edges))
        x = edges[-1] + 0.15
    return panels


def _scale(chart: Chart) -> ScalarMappable:
    colours: Colormap
    values = chart.marks["plotted"]
    if chart.ratio:
        colours = LinearSegmentedColormap.from_list("ratio", sns.color_palette("vlag_r", 11), N=63)
        full = next((n for n in _RATIO_RANGES if values.dropna().between(1 / n, n).all()), _RATIO_RANGES[-1])
        return ScalarMappable(LogNorm(1 / full, full), colours)
    colours = LinearSegmentedColormap.from_list("level", sns.color_palette("crest", 11), N=48)
    if spans_tenfold(values):
        return ScalarMappable(LogNorm(values.min(), values.max()), colours)
    return ScalarMappable(Normalize(0, 1 if math.isnan(values.max()) else values.max()), colours)
