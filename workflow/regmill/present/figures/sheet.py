"""A figure with a grid of panels, in type that reads from the back of a room.

Making axes and ticks costs more than drawing them, so each layout is made once per process and wiped for reuse.
"""

import io
import math
import warnings
from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from regmill.present.figures.panel import Panel

_STYLE: Any = {
    "font.size": 14,
    "text.parse_math": False,  # a $ in a label is a dollar
    "text.hinting": "no_hinting",  # quicker, and a slide rescales the pixels anyway
    "svg.hashsalt": "regmill",
    "pdf.fonttype": 42,
    "lines.solid_capstyle": "butt",
}
_DPI = 120
_NO_DATES: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Sheet:
    def __init__(self, count: int, height: float | None, left: float, decimal: str) -> None:
        matplotlib.rcdefaults()  # a user's matplotlibrc is no part of a figure's key
        matplotlib.rcParams.update(_STYLE)
        columns = 1 if count == 1 else 2 if count <= 4 else 3
        rows = math.ceil(count / columns)
        width, tall = (9.0, height or 5.6) if count == 1 else (5.0, height or (3.75 if rows > 1 else 4.6))
        self.figure = Figure((columns * width, rows * tall), _DPI)
        self.canvas = FigureCanvasAgg(self.figure)
        self.panels = []
        for index in range(count):
            x, y = index % columns * width + left, (rows - 1 - index // columns) * tall + 0.72
            self.panels.append(Panel(self.figure, (x, y, width - left - 0.25, tall - 1.2), left, decimal))

    def save(self, format: str) -> bytes:
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            if format == "png":
                self.canvas.draw()
                pixels = Image.frombuffer("RGBA", self.canvas.get_width_height(), self.canvas.buffer_rgba())
                pixels.convert("RGB").save(file, "png", compress_level=1, dpi=(_DPI, _DPI))
            else:
                self.figure.savefig(file, format=format, metadata=_NO_DATES[format], dpi=2 * _DPI)
        return file.getvalue()


_sheet = lru_cache(maxsize=6)(Sheet)


def blank_sheet(count: int, decimal: str, height: float | None = None, left: float = 1.05) -> Sheet:
    """`height` is a panel's and `left` its margin, in inches."""
    sheet = _sheet(count, height, left, decimal)
    for panel in sheet.panels:
        panel.wipe()
    return sheet
