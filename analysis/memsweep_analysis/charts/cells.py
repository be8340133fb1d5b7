"""Hundreds of short texts as one artist. As a Text each, they would take most of a report's time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties

_LINE_HEIGHT = 1.2
# From the baseline to the middle of a digit, in ems.
_MIDDLE = 0.36


class Cell(NamedTuple):
    """Text centred on a place given as fractions of the figure."""

    x: float
    y: float
    text: str
    colour: str


class Cells(Artist):
    def __init__(self, cells: Sequence[Cell], font: FontProperties, inches: Callable[[str], float]) -> None:
        """`inches` gives the width of a line in that font."""
        super().__init__()
        self._cells, self._font, self._inches = cells, font, inches
        self.set_zorder(3)

    def draw(self, renderer: RendererBase) -> None:
        places = self.get_transform().transform([(cell.x, cell.y) for cell in self._cells])
        height = renderer.get_canvas_width_height()[1]
        inch = float(renderer.points_to_pixels(72))  # type: ignore[arg-type]
        em = inch * self._font.get_size_in_points() / 72
        pen = renderer.new_gc()
        for (x, y), cell in zip(places, self._cells, strict=True):
            pen.set_foreground(cell.colour)
            lines = cell.text.split("\n")
            for place, line in enumerate(lines):
                baseline = y + em * (_LINE_HEIGHT * ((len(lines) - 1) / 2 - place) - _MIDDLE)
                baseline = height - baseline if renderer.flipy() else baseline
                renderer.draw_text(pen, x - inch * self._inches(line) / 2, baseline, line, self._font, 0)
        pen.restore()
