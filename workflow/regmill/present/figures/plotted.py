"""Reads what a figure shows off its matplotlib artists, whatever kind of figure it is."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from regmill.files import checksum
from regmill.records.plotted import Mark, Plotted, PlottedPanel

_DECIMALS = 7


def read_figure(figure: Figure) -> Plotted:
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    sample = figure.axes[0].title
    style = (figure.get_size_inches().round(3).tolist(), figure.get_facecolor(), sample.get_fontfamily())
    return Plotted(
        _digest(style, sample.get_color(), figure.axes[0].xaxis.get_major_ticks(1)[0].label1.get_fontsize()),
        _digest([text.get_text() for text in texts]),
        tuple(_panel(axes) for axes in figure.axes if axes.get_visible()),
    )


def _panel(axes: Axes) -> PlottedPanel:
    groups: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
    for kind, look, points in _artists(axes):
        groups[kind, _digest(look)].append(np.asarray(points, float).reshape(-1, 2))
    to_shares = axes.transScale + axes.transLimits
    marks = []
    for (kind, look), parts in sorted(groups.items()):
        with np.errstate(all="ignore"):
            shares = to_shares.transform(np.concatenate(parts))
        shares = shares[np.isfinite(shares).all(axis=1)]
        if kind == "points":  # beyond the limits, they are not drawn
            shares = shares[(np.abs(shares - 0.5) < 0.51).all(axis=1)]
        if len(shares):
            marks.append(Mark(kind, look, len(shares), _sums(np.clip(shares, -10, 10), joined=kind == "line")))
    scales = [
        (axis.get_scale(), axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs())))
        for axis in (axes.xaxis, axes.yaxis)
    ]
    words = (axes.get_title(), axes.get_xlabel(), axes.get_ylabel())
    return PlottedPanel(_digest(words), _digest(scales), tuple(marks))


def _artists(axes: Axes) -> Iterator[tuple[str, Any, Any]]:
    """The kind, the look and the coordinates of each."""
    (left, _), (bottom, _) = axes.get_xlim(), axes.get_ylim()
    ticks = [(x, bottom) for x in axes.get_xticks()] + [(left, y) for y in axes.get_yticks()]
    yield "ticks", None, ticks
    for line in axes.lines:
        look: Any = (to_hex(line.get_color()), line.get_alpha(), line.get_marker(), line.get_markersize())
        kind = "points" if line.get_linestyle() == "None" else "line"
        yield kind, (look, line.get_linestyle(), line.get_linewidth(), line.get_fillstyle()), line.get_xydata()
    for group in axes.collections:
        if paths := group.get_paths():
            look = [np.asarray(colours).round(3).tolist() for colours in (group.get_facecolor(), group.get_edgecolor())]
            yield "area" if look[0] else "line", look, np.concatenate([path.vertices for path in paths])
    for patch in axes.patches:
        corners = patch.get_patch_transform().transform(patch.get_path().vertices)
        yield "area", (patch.get_facecolor(), patch.get_edgecolor()), corners
    for text in axes.texts:
        yield "text", (text.get_text(), to_hex(text.get_color())), text.get_position()


def _sums(shares: np.ndarray, joined: bool) -> tuple[float, ...]:
    """The order of points does not show. That of a line's corners does, in its length."""
    x, y = shares.T
    last = np.hypot(np.diff(x), np.diff(y)) if joined else np.cos(11 * x - 17 * y)
    return tuple(round(float(values.sum()), _DECIMALS) for values in (x, y, np.sin(13 * x + 7 * y), last))


def _digest(*parts: Any) -> str:
    return checksum(repr(parts).encode())[:10]
