"""How much room a text takes. It is measured in matplotlib's own wide face, so that every machine lays out alike."""

import textwrap
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags

from regmill.present.formats.plain import escape

LINE = 1.25 / 72  # inches of height per point of type
BOLD = 1.14


@cache
def _face() -> FT2Font:
    face = FT2Font(str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")))
    face.set_size(100, 72)
    return face


@cache
def _ems(sign: str) -> float:
    if not _face().get_char_index(ord(sign)):
        return 1.0
    return _face().load_char(ord(sign), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def width(text: str, size: float) -> float:
    """In inches."""
    return max(sum(map(_ems, line)) for line in text.split("\n")) * size / 72


def height(text: str, size: float) -> float:
    return (text.count("\n") + 1) * size * LINE if text else 0.0


def shorten(text: str, length: int) -> str:
    """In the middle, since like labels often differ at their ends."""
    return (
        text
        if len(text) <= length
        else text[: length // 2].rstrip() + "…" + text[len(text) - (length - 1) // 2 :].lstrip()
    )


def wrap(text: str, inches: float, size: float, most_lines: int = 2) -> str:
    """On as few lines as fit, and cut short if the most do not."""
    text = escape(text)
    if (whole := width(text, size)) <= inches:
        return text
    for length in range(int(1.2 * len(text) * inches / whole) + 1, 1, -1):
        lines, rest = textwrap.wrap(text, length)[: most_lines - 1], text
        for line in lines:
            rest = rest.lstrip().removeprefix(line)
        lines.append(shorten(rest.strip(), length))
        if width(wrapped := "\n".join(filter(None, lines)), size) <= inches:
            return wrapped
    return "…"


def fit(text: str, inches: float, size: float) -> tuple[str, float]:
    """Slightly smaller type for a long label, and then a second line."""
    fitting = int(size * inches / max(width(text, size), 1e-9))
    size = min(size, max(fitting, round(0.85 * size)))
    return wrap(text, inches, size), size
