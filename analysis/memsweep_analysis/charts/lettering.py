"""All of a figure's text as one artist.

Matplotlib shapes and rasterises each Text afresh, which took most of a large report's time. Here a PNG gets each
letter's outline from a cache, and an SVG still gets real text.
"""

from collections import defaultdict
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import IdentityTransform

Align = Literal["left", "center", "right"]

# Matplotlib ships the first. A browser without it takes Verdana, whose letters are as wide.
FONTS = ["DejaVu Sans", "Verdana", "Arial"]
_SHIFT = {"left": 0, "center": 0.5, "right": 1}
_OUTLINE_SIZE = 100


class Line(NamedTuple):
    """One line of text, whose baseline is anchored at a place in inches from the bottom left corner."""

    x: float
    y: float
    text: str
    points: float
    colour: str
    align: Align
    bold: bool


def width(text: str, points: float, bold: bool = False) -> float:
    """In inches."""
    return sum(_advance(character, bold) for character in text) * points / 72


class Lettering(Artist):
    zorder = 3

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []

    def draw(self, renderer: RendererBase) -> None:
        inch = float(np.asarray(renderer.points_to_pixels(72)))
        if isinstance(getattr(renderer, "_renderer", renderer), RendererSVG):
            self._as_text(renderer, inch)
        else:
            self._as_outlines(renderer, inch)

    def _as_text(self, renderer: RendererBase, inch: float) -> None:
        height = renderer.get_canvas_width_height()[1]
        pen, anchor = renderer.new_gc(), Text(transform=IdentityTransform())
        for line in self.lines:
            x, y = line.x * inch, line.y * inch
            pen.set_foreground(line.colour)
            anchor.set_position((x, y))
            anchor.set_horizontalalignment(line.align)
            renderer.draw_text(pen, x, height - y, line.text, _font(line.points, line.bold), 0, mtext=anchor)

    def _as_outlines(self, renderer: RendererBase, inch: float) -> None:
        by_colour = defaultdict(list)
        for line in self.lines:
            x = line.x - _SHIFT[line.align] * width(line.text, line.points, line.bold)
            # A baseline on a pixel's edge keeps small letters sharp.
            corner = (x * inch, round(line.y * inch))
            vertices, codes = _outlines(line.text, line.bold)
            by_colour[line.colour].append((vertices * (line.points * inch / 72) + corner, codes))
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        for colour, parts in by_colour.items():
            # Agg limits the size of one path.
            for start in range(0, len(parts), 100):
                vertices, codes = (np.concatenate(arrays) for arrays in zip(*parts[start : start + 100], strict=True))
                renderer.draw_path(pen, Path(vertices, codes), IdentityTransform(), to_rgba(colour))


def _outlines(text: str, bold: bool) -> tuple[np.ndarray, np.ndarray]:
    """The vertices of a line of text in ems, and their path codes."""
    x, vertices, codes = 0.0, [], []
    for character in text:
        own_vertices, own_codes = _outline(character, bold)
        vertices.append(own_vertices + np.array([x, 0]))
        codes.append(own_codes)
        x += _advance(character, bold)
    return np.concatenate(vertices), np.concatenate(codes)


@cache
def _outline(character: str, bold: bool) -> tuple[np.ndarray, np.ndarray]:
    if character.isspace():
        return np.empty((0, 2)), np.empty(0, Path.code_type)
    path = TextPath((0, 0), character, prop=_font(_OUTLINE_SIZE, bold))
    return np.asarray(path.vertices) / _OUTLINE_SIZE, np.asarray(path.codes)


@cache
def _advance(character: str, bold: bool) -> float:
    """In ems. It is measured between two bars, as a space has no ink of its own."""
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, _font(_OUTLINE_SIZE, bold), ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return (with_it - without) / _OUTLINE_SIZE


@cache
def _font(points: float, bold: bool) -> FontProperties:
    return FontProperties(family=["sans-serif"], size=points, weight="bold" if bold else "normal")
