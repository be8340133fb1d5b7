"""A heat map with every value in print, and faults in words."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import seaborn as sns
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.charts.sheet import FAULT, INK, NARROWEST, SMALL, Box, Sheet, short, spans_tenfold, widest
from memsweep_analysis.words import TIMES

_BLANK = (0.96, 0.96, 0.96, 1.0)
_LUMINANCE = (0.3, 0.59, 0.11)
# A ratio's colours are full at the first of these factors that holds every cell, either way.
_RATIO_RANGES = (2, 5, 10)
_KEY_STEPS = 7


@dataclass
class _Panel:
    name: str
    columns: dict[str, tuple[float, float]]
    left: float
    right: float


def draw(chart: Chart) -> Figure:
    marks = chart.marks
    tall = any("\n" in text for text in [*marks["text"], *marks["label"]])
    if tall:
        # Words in a cell of their own may then take two lines, and the column stays narrow.
        words = (marks["status"] != "ok") & (marks["series"] != "")
        chart = replace(chart, marks=marks.assign(text=marks["text"].mask(words, marks["text"].str.replace(" ", "\n"))))
    left = widest(map(short, chart.labels)) + 0.15
    panels = _lay_out(chart, left)
    heads = max(name.count("\n") + 1 for panel in panels for name in panel.columns)
    top = 0.22 * (chart.panels != [""]) + 0.14 * heads + 0.06
    # A grid of nothing but faults is still as high as the words that stand upright in it.
    height = 1.1 if chart.labels == [""] else 0.38 if tall else 0.22
    rows = {label: (top + height * n, top + height * (n + 1)) for n, label in enumerate(chart.labels)}
    bottom = top + height * len(rows)
    sheet = Sheet(chart, panels[-1].right, bottom + 0.42)
    scale = _scale(chart)

    for label, (y0, y1) in rows.items():
        sheet.text(left - 0.1, (y0 + y1) / 2, short(label), align="right")
    boxes, fills = [], []
    for panel in panels:
        sheet.text(panel.left, 0.08, short(panel.name), bold=True)
        for name, (x0, x1) in panel.columns.items():
            sheet.text((x0 + x1) / 2, top - 0.04, name, SMALL, align="center", above=1)
        cells = chart.panel(panel.name)
        colours = scale.to_rgba(np.ma.masked_invalid(cells["plotted"].to_numpy(dtype=float)))
        for (label, series, text, status), colour in zip(
            cells[["label", "series", "text", "status"]].to_numpy(), colours.tolist(), strict=True
        ):
            (x0, x1), (y0, y1) = panel.columns.get(series, (panel.left, panel.right)), rows.get(label, (top, bottom))
            boxes.append((x0, y0, x1, y1))
            fills.append(colour if colour[3] else _BLANK)
            if label:
                sheet.text(
                    *_middle(boxes[-1]), text, SMALL, _ink(fills[-1]) if status == "ok" else FAULT, align="center"
                )
            else:
                sheet.figure.text(
                    *sheet.point(*_middle(boxes[-1])), text, ha="center", va="center", color=FAULT, rotation=90
                )
    sheet.boxes(boxes, fills)
    if marks["plotted"].notna().any():
        _key(sheet, chart, scale, bottom + 0.16)
    return sheet.figure


def _middle(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _ink(fill: tuple[float, ...]) -> str:
    return INK if sum(part * weight for part, weight in zip(fill, _LUMINANCE, strict=False)) > 0.52 else "white"


def _lay_out(chart: Chart, x: float) -> list[_Panel]:
    """Columns as wide as their text, and a panel at least as wide as its heading and any words across it."""
    panels = []
    for name in chart.panels:
        cells = chart.panel(name)
        level = cells["text"].where(cells["label"] != "", "")
        texts = {str(column): list(own) for column, own in level.groupby(cells["series"], sort=False) if column}
        widths = {column: max(0.5, widest([column, *own], SMALL) + 0.14) for column, own in texts.items()} or {"": 1}
        needed = max(widest([short(name)], bold=True), widest(level, SMALL) + 0.14, (NARROWEST - x) * (not name))
        stretch = max(1, needed / sum(widths.values()))
        edges = list(itertools.accumulate((stretch * width for width in widths.values()), initial=x))
        panels.append(_Panel(name, dict(zip(widths, itertools.pairwise(edges), strict=True)), x, edges[-1]))
        x = edges[-1] + 0.15
    return panels


def _scale(chart: Chart) -> ScalarMappable:
    values = chart.marks["plotted"]
    colours = LinearSegmentedColormap.from_list("", sns.color_palette("vlag_r" if chart.ratio else "crest", 11), N=63)
    if chart.ratio:
        full = next((n for n in _RATIO_RANGES if values.dropna().between(1 / n, n).all()), _RATIO_RANGES[-1])
        return ScalarMappable(LogNorm(1 / full, full), colours)
    if spans_tenfold(values):
        return ScalarMappable(LogNorm(values.min(), values.max()), colours)
    return ScalarMappable(Normalize(0, 1 if math.isnan(values.max()) else values.max()), colours)


def _key(sheet: Sheet, chart: Chart, scale: ScalarMappable, y: float) -> None:
    """A row of sample cells."""
    low, high = scale.get_clim()
    log = isinstance(scale.norm, LogNorm)
    levels = np.geomspace(low, high, _KEY_STEPS) if log else np.asarray(MaxNLocator(5).tick_values(low, high))
    name = f"colour: {chart.axis}{', log scale' * log}"
    sheet.text(0, y + 0.1, name, SMALL)
    x = widest([name], SMALL) + 0.15
    boxes = [(x + 0.55 * n, y, x + 0.55 * (n + 1), y + 0.2) for n in range(len(levels))]
    fills = scale.to_rgba(levels).tolist()
    sheet.boxes(boxes, fills)
    for box, fill, level in zip(boxes, fills, levels, strict=True):
        text = f"{float(f'{level:.2g}'):,g}{TIMES * chart.ratio}"
        sheet.text(*_middle(box), text, SMALL, _ink(fill), align="center")
