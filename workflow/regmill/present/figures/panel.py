"""One set of axes, and the few kinds of mark that every figure is made of."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D

from regmill.analysis.crowds import envelope, smooth, thin
from regmill.present.figures import lettering
from regmill.present.figures.placement import Box, Ground
from regmill.present.figures.scales import Axis, scale_for
from regmill.present.formats.plain import escape
from regmill.records.looks import COLOURS, Look, Style

EVERY_MARK_UP_TO = 3000
_SHADES = 5
_SMOOTHED_ROWS = 30_000
_MARKERS = "osD^vPX"
_DASHES = ("-", "--", "-.", ":")
_LONGEST_NAME = 32
SMALL = 0.86  # of the style's size: names, notes and legends


def blend(colour: str, other: str, share: float) -> str:
    red, green, blue = ((1 - share) * a + share * b for a, b in zip(to_rgb(colour), to_rgb(other), strict=True))
    return to_hex((red, green, blue))


def grey_of(style: Style) -> str:
    return blend(style.ink, style.background, 0.4)


class Panel:
    def __init__(self, axes: Axes, look: Look, inches: tuple[float, float]) -> None:
        """`inches` is about its size. The sheet settles that when all is drawn."""
        self.axes, self.look, self.inches = axes, look, inches
        self.colours = (*look.style.colours, *COLOURS[len(look.style.colours) :])
        self.main, self.accent, self.ink, self.grey = *self.colours[:2], look.style.ink, grey_of(look.style)
        self.legend: dict[str, Any] = {}
        self.names: list[tuple[float, float, str]] = []
        self.names_leftwards = False

    def frame(self, title: str, x: Axis, y: Axis) -> None:
        """Comes first."""
        controls = self.look.controls
        self.title = title
        self.x = scale_for(x, "x", controls.x_limits, "x" in controls.log)
        self.y = scale_for(y, "y", controls.y_limits, "y" in controls.log)

    def series(self, index: int) -> tuple[str, str, str]:
        """The colour, marker and dashes of one of several, which differ in print too."""
        turn = index // len(self.colours)
        return self.colours[index % len(self.colours)], _MARKERS[(index + turn) % len(_MARKERS)], _DASHES[index % 4]

    def _add(self, artist: Any, label: str) -> None:
        if isinstance(artist, Line2D):
            self.axes.add_artist(artist)
        else:
            self.axes.add_collection(artist, autolim=False)
        if label:
            self.legend.setdefault(label, artist)

    def line(self, x: Any, y: Any, colour: str = "", label: str = "", **style: Any) -> None:
        style = {"linewidth": 2.4, "zorder": 3} | style
        self._add(Line2D(x, y, color=colour or self.accent, **style), label)

    def marks(self, x: Any, y: Any, colour: str = "", size: float = 6, label: str = "", **style: Any) -> None:
        usual = {"linestyle": "", "marker": "o", "ms": size, "mew": 0, "zorder": 2}
        self.line(x, y, colour or self.main, label, **usual | style)

    def course(self, x: np.ndarray, y: np.ndarray, colour: str = "", label: str = "", **style: Any) -> None:
        """A line along sorted x. A long one keeps its lowest and highest value in each pixel's width."""
        kept = envelope(self.x.share(x), y) if len(x) > EVERY_MARK_UP_TO else slice(None)
        self.line(x[kept], y[kept], colour, label, **style)

    def guide(self, x: float | None = None, y: float | None = None, label: str = "") -> None:
        """Across the panel, at an x or at a y."""
        ends = (self.x.ends, (y, y)) if x is None else ((x, x), self.y.ends)
        self.line(*ends, self.grey, label, linewidth=1.2, linestyle="--", zorder=2.5)

    def segments(self, starts: Any, ends: Any, colour: str, label: str = "", **style: Any) -> None:
        """Each of `starts` and `ends` is a pair of x and y."""
        corners = np.stack(np.broadcast_arrays(*starts, *ends), axis=-1).astype(float).reshape(-1, 2, 2)
        usual: dict[str, Any] = {"linewidth": 2.4, "zorder": 3, "capstyle": "butt"}
        self._add(LineCollection(list(corners), colors=colour, **usual | style), label)

    def boxes(self, starts: Any, ends: Any, colour: str, label: str = "", **style: Any) -> None:
        """Rectangles between pairs of opposite corners."""
        x0, y0, x1, y1 = (np.atleast_1d(np.asarray(one, float)) for one in np.broadcast_arrays(*starts, *ends))
        x0, y0 = (np.fmax(low, scale.low) if scale.log else low for low, scale in ((x0, self.x), (y0, self.y)))
        corners = np.stack([x0, y0, x1, y0, x1, y1, x0, y1], axis=-1).reshape(-1, 4, 2)
        usual: dict[str, Any] = {"edgecolors": self.look.style.background, "linewidths": 0.6, "zorder": 2}
        self._add(PolyCollection(list(corners), facecolors=colour, **usual | style), label)

    def band(self, x: Any, low: Any, high: Any, colour: str, alpha: float, label: str = "") -> None:
        x, low, high = np.broadcast_arrays(x, np.fmax(low, self.y.low / 2) if self.y.log else low, high)
        outline = np.column_stack([np.append(x, x[::-1]), np.append(low, high[::-1])])
        outline = outline[np.isfinite(outline).all(axis=1)]
        self._add(PolyCollection([outline], facecolors=colour, alpha=alpha, linewidths=0, zorder=1.8), label)

    def points(self, x: np.ndarray, y: np.ndarray, series: int | None = None, label: str = "", of: int = 0) -> None:
        """Past a few thousand rows, one mark per occupied spot, darker where it stands for more. Outliers all stay.

        `of` is the number of rows in all the series.
        """
        (colour, marker, _), count = self.series(series or 0), max(of, len(x))
        small = self.inches[0] < 3
        if count <= EVERY_MARK_UP_TO:
            size = (7 if count < 150 else 5) * (0.65 if small else 1)
            self.marks(x, y, colour, size, label, marker=marker, alpha=0.75 if count < 150 else 0.5)
            return
        per_inch = 24 if series is None else 14  # so that each series shows between the others
        grid = (int(self.inches[0] * per_inch) + 1, int(self.inches[1] * per_inch) + 1)
        rows, counts = thin(self.x.share(x), self.y.share(y), grid)
        shades = (np.log(counts) / np.log(counts.max(initial=1) + 1) * _SHADES).astype(int)
        for shade in range(_SHADES):
            chosen = rows[shades == shade]
            if series is None:
                towards = self.look.style.background if shade < 3 else self.ink
                style: Any = {"colour": blend(colour, towards, (0.55, 0.35, 0.1, 0.2, 0.55)[shade]), "size": 5}
            else:
                style = {"colour": colour, "size": 2.5 + 0.6 * shade, "alpha": 0.45 + 0.05 * shade}
            self.marks(x[chosen], y[chosen], label=label if shade == 3 else "", rasterized=True, **style)

    def trend(self, x: np.ndarray, y: np.ndarray, colour: str = "", label: str = "") -> None:
        if self.look.controls.smoother is False:
            return
        step, by_level = len(x) // _SMOOTHED_ROWS + 1, bool(self.x.axis.levels) and not self.x.axis.ordered
        across, up, is_curve = smooth(self.x.share(x[::step]), self.y.share(y[::step]), by_level)
        dash = min(26, 40 * self.inches[0] / max(len(across), 1))
        style = {} if is_curve else {"linestyle": "", "marker": "_", "ms": dash, "mew": 3}
        self.line(self.x.at(across), self.y.at(up), colour, label, **style)

    def note(self, x: float, y: float, text: str, colour: str = "", **style: Any) -> None:
        size = SMALL * self.look.style.size
        self.axes.text(x, y, escape(text), color=colour or self.grey, fontsize=size, clip_on=True, **style)

    def name_points(self, x: Any, y: Any, names: Sequence[str], ringed: bool = True) -> None:
        if ringed and len(names):
            self.marks(x, y, self.ink, 9, fillstyle="none", mew=1.1, zorder=4)
        self.names += [named for named in zip(x, y, names, strict=True) if named[2]]

    def place_names(self, width: float, height: float) -> None:
        if not self.names:
            return
        size, (xs, ys, names) = SMALL * self.look.style.size, zip(*self.names, strict=True)
        size *= 1 if len(names) < 12 else 0.8
        drawn = [np.asarray(line.get_xydata()) for line in self.axes.lines if line.get_linestyle() == "None"]
        points = np.concatenate([np.column_stack([xs, ys]), *drawn])
        points = np.column_stack([self.x.share(points[:, 0]) * width, self.y.share(points[:, 1]) * height])
        spots = points[: len(names)].tolist()
        taken = [(x - 0.06, y - 0.06, x + 0.06, y + 0.06) for x, y in spots]
        taken += [self._room_of(text, width, height) for text in self.axes.texts]
        ground, tall = Ground(width, height, points, taken), 0.9 * size * lettering.LINE
        backing = {"facecolor": self.look.style.background, "alpha": 0.75, "linewidth": 0, "pad": 1}
        for (x, y), name in zip(spots, names, strict=True):
            name, in_view = lettering.shorten(escape(name), _LONGEST_NAME), 0 <= x <= width and 0 <= y <= height
            if in_view and (place := ground.claim(x, y, lettering.width(name, size), tall, self.names_leftwards)):
                across, up = self.x.at(np.array([x, place.x]) / width), self.y.at(np.array([y, place.y]) / height)
                side, behind = "right" if place.leftwards else "left", backing if place.covers else None
                self.axes.text(across[1], up[1], name, fontsize=size, ha=side, va="center", zorder=5, bbox=behind)
                if abs(place.y - y) > 0.75 * tall:
                    self.line(across, up, self.grey, linewidth=0.8)

    def _room_of(self, text: Any, width: float, height: float) -> Box:
        (x, y), size = text.get_position(), text.get_fontsize()
        wide, tall = lettering.width(text.get_text(), size), size * lettering.LINE
        left = float(self.x.share(x)) * width - wide * {"left": 0, "right": 1}.get(text.get_ha(), 0.5)
        bottom = float(self.y.share(y)) * height - tall * {"bottom": 0, "top": 1}.get(text.get_va(), 0.5)
        return left, bottom, left + wide, bottom + tall
