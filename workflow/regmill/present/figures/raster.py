"""A figure as a PNG. Setting its text and choosing each row's filter would be over half of a figure's time."""

import io
import math
import struct
import zlib
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from PIL import Image
from PIL.PngImagePlugin import putchunk

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGB, _PER_METRE, _INCH = 2, 1, 0.0254


class _Renderer(RendererAgg):
    """Figures share most of their titles and ticks. Each text starts on a whole pixel, so that its picture recurs."""

    def draw_text(self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *_: Any, **__: Any) -> None:
        left, bottom, pixels = _picture_of(s, prop.copy(), angle, gc.get_rgb(), self.dpi)
        if pixels.size:
            self.draw_image(gc, round(x) + left, round(self.height - y) + bottom, pixels)


@lru_cache(maxsize=2000)
def _picture_of(text: str, font: FontProperties, angle: float, colour: Any, dpi: float) -> tuple[int, int, np.ndarray]:
    """Where its corner is from the text's start, and its rows from the bottom up."""
    length = _renderer(1, 1, dpi).get_text_width_height_descent(text, font, False)[0]
    margin = math.ceil(2 * font.get_size_in_points() * dpi / 72)
    across, up = (round(length * turn(math.radians(angle))) for turn in (math.cos, math.sin))
    scratch = RendererAgg(abs(across) + 2 * margin, abs(up) + 2 * margin, dpi)
    (context := scratch.new_gc()).set_foreground(colour, isRGBA=True)
    x, y = margin - min(across, 0), margin - min(up, 0)
    scratch.draw_text(context, x, scratch.height - y, text, font, angle)
    pixels = np.asarray(scratch.buffer_rgba())[::-1]
    columns, rows = (np.flatnonzero(pixels[..., 3].any(axis=axis)) for axis in (0, 1))
    if not len(rows):
        return 0, 0, pixels[:0]
    return columns[0] - x, rows[0] - y, pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy()


@lru_cache(maxsize=8)
def _renderer(width: int, height: int, dpi: float) -> _Renderer:
    """matplotlib remembers the extents of texts for as long as their renderer lives."""
    return _Renderer(width, height, dpi)


def as_png(figure: Figure) -> bytes:
    width, height = figure.canvas.get_width_height()
    (renderer := _renderer(width, height, figure.dpi)).clear()
    figure.draw(renderer)
    # Each row starts with its filter. With none, flat colours come out smaller than with Pillow's choices.
    pixels = Image.frombuffer("RGBX", (width, height), renderer.buffer_rgba(), "raw", "RGBX", 0, 1)
    rows = b"\0" + pixels.tobytes("raw", "RGB", 3 * width + 1)[:-1]
    file, density = io.BytesIO(), round(figure.dpi / _INCH)
    file.write(_SIGNATURE)
    putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, 8, _RGB))
    putchunk(file, b"pHYs", struct.pack(">IIB", density, density, _PER_METRE))
    putchunk(file, b"IDAT", zlib.compress(rows, 1))
    putchunk(file, b"IEND")
    return file.getvalue()
