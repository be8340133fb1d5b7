"""Seaborn's style and palettes, as the figures use them."""

import importlib
import sys
from types import ModuleType
from typing import Any

from memsweep_analysis.charts.lettering import FONTS


def _import_seaborn() -> ModuleType:
    """Without the parts of SciPy that it can do without. They take a second to import, a third of a small report."""
    hidden = [name for name in ("scipy.stats", "scipy.cluster") if name not in sys.modules]
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(hidden))
    try:
        return importlib.import_module("seaborn")
    finally:
        for name in hidden:
            del modules[name]


_seaborn = _import_seaborn()

POINTS, SMALL = 9, 8
INK, FAINT, FAULT = "#1c2430", "#566070", "#9a3b00"
PALETTE = _seaborn.color_palette("colorblind")
DIVERGING, SEQUENTIAL = (_seaborn.color_palette(name, 11) for name in ("vlag_r", "crest"))
STYLE: dict[Any, Any] = _seaborn.axes_style("whitegrid") | {
    "font.sans-serif": FONTS,
    "font.size": SMALL,
    "text.color": INK,
    "text.hinting": "none",
    "text.parse_math": False,
    "text.usetex": False,
    "grid.color": "#e3e6ea",
    "savefig.bbox": None,
    "svg.fonttype": "none",
    "svg.hashsalt": "memsweep",
}
