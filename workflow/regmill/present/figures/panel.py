"""One set of axes, and the few kinds of mark that every figure is made of."""

import itertools
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from regmill.present.figures.scales import padded_range, smooth, thin, tick_labels, tick_positions
from regmill.present.formats.plain import escape

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY, BLACK = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#222222",
)  # fmt: skip
GREY = "#777777"
_SHADES = ("#8FC1E3", "#5BA3D0", "#2B83BA", "#0B5C94", "#06385C")
_EVERY_MARK_UP_TO = 3000
_NAME_SIZE = 12
_LEGEND_INCHES = 0.35
_CHARACTER = 0.62 / 72  # inches of width per point of type


class Panel:
    def __init__(self, figure: Figure, box: tuple[float, float, float, float], margin: float, decimal: str) -> None:
        """`box` and the `margin` to its left are in inches."""
        self.width, self.height = box[2:]
        self.margin, self.decimal = margin, decimal
        size = figure.get_size_inches()
        self.axes = axes = figure.add_axes(tuple(np.array(box) / [*size, *size]), autoscale_on=False)
        # matplotlib's own ticks are slow to draw, so the grid is one line and its labels are texts.
        axes.set_axis_off()
        axes.add_artist(
            Line2D([0, 0, 1], [1, 0, 0], color="black", linewidth=0.8, transform=axes.transAxes, clip_on=False)
        )
        self.grids = {side: Line2D([], [], color="#E4E4E4", linewidth=0.8, zorder=0, snap=True) for side in "xy"}
        self.tick_texts: dict[str, list[Text]] = {"x": [], "y": []}
        self.x_label = axes.text(0.5, -0.36 / self.height, "", transform=axes.transAxes, ha="center", va="top")
        self.y_label = axes.text(
            -0.72 / self.width, 0.5, "", transform=axes.transAxes, ha="right", va="center", rotation=90
        )
        for grid in self.grids.values():
            axes.add_artist(grid)
        self.fixtures: set[Artist] = {*axes.lines, *axes.texts}
        self.title = axes.set_title("", y=1.0, pad=9, fontsize=15, fontweight="bold")

    def wipe(self) -> None:
        axes = self.axes
        for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.texts, *filter(None, [axes.get_legend()])):
            if artist not in self.fixtures:
                artist.remove()

    def frame(self, title: str, x_label: str, y_label: str, x: Any, y: Any, legend: bool = False) -> None:
        """Comes first. `x` and `y` are the values that must be in view; a legend gets a strip above them."""
        _fit(self.title, title, self.width + 0.4, 15, 1.12)
        _fit(self.x_label, x_label, self.width + 0.4, 14)
        _fit(self.y_label, y_label, self.height + 0.8, 14)
        self.x_range, self.y_range = padded_range(x), padded_range(y)
        bottom, top = self.y_range
        self.data_height = self.height - _LEGEND_INCHES * legend
        self.axes.set_xlim(*self.x_range)
        self.axes.set_ylim(bottom, bottom + (top - bottom) * self.height / self.data_height)
        for side, (low, high), inches in (("x", self.x_range, self.width * 0.8), ("y", self.y_range, self.height)):
            positions = tick_positions(low, high, min(int(inches / 0.45), 8))
            labels = tick_labels(positions, self.decimal)
            step = 1 + (side == "x" and sum(len(label) + 1 for label in labels) * 13 * _CHARACTER > inches)
            self.ticks(side, positions[::step], labels[::step])

    def ticks(self, side: str, positions: Any, labels: Sequence[str]) -> None:
        lines = (
            np.repeat(positions, 3),
            np.tile([*(self.y_range if side == "x" else self.x_range), np.nan], len(labels)),
        )
        self.grids[side].set_data(*lines[:: 1 if side == "x" else -1])
        texts = self.tick_texts[side]
        while len(texts) < len(labels):
            alignment: Any = {"ha": "center", "va": "top"} if side == "x" else {"ha": "right", "va": "center_baseline"}
            transform = getattr(self.axes, f"get_{side}axis_transform")()
            texts.append(self.axes.text(0, 0, "", transform=transform, fontsize=13, zorder=1, **alignment))
            self.fixtures.add(texts[-1])
        for text, position, label in itertools.zip_longest(texts, positions, labels):
            text.set_text(escape(label or ""))
            text.set_position(
                (position or 0, -0.07 / self.height) if side == "x" else (-0.06 / self.width, position or 0)
            )

    def levels(self, names: Sequence[str]) -> None:
        """Names for the places 0, 1, … along x; every few of them, if all would overlap."""
        room = self.width / (13 * _CHARACTER)
        step = int(np.ceil(len(names) * (min(max(map(len, names)), 10) + 3) / room))
        self.ticks(
            "x",
            range(0, len(names), step),
            [shorten(name, max(int(room * step / len(names)), 10)) for name in names[::step]],
        )

    def dates(self) -> None:
        """Labels x, which counts days since 1970, as dates."""
        locator = AutoDateLocator(minticks=3, maxticks=int(self.width) + 2)
        days = np.asarray(locator.tick_values(*(datetime(1970, 1, 1) + timedelta(end) for end in self.x_range)))
        days = days[(days >= self.x_range[0]) & (days <= self.x_range[1])]
        self.ticks("x", days, ConciseDateFormatter(locator).format_ticks(days))

    def line(self, x: Any, y: Any, colour: str = RED, **style: Any) -> None:
        style = {"linewidth": 2.4, "zorder": 3} | style
        self.axes.add_artist(Line2D(x, y, color=colour, **style))

    def marks(self, x: Any, y: Any, colour: str = BLUE, size: float = 6, **style: Any) -> None:
        self.line(x, y, colour, **({"linestyle": "", "marker": "o", "ms": size, "mew": 0, "zorder": 2} | style))

    def guide(self, y: float) -> None:
        self.line(self.x_range, (y, y), GREY, linewidth=1.2, linestyle="--", zorder=2.5)

    def points(self, x: np.ndarray, y: np.ndarray) -> None:
        """Past a few thousand rows, one mark per occupied spot, darker where it stands for more. Outliers all stay."""
        if len(x) <= _EVERY_MARK_UP_TO:
            self.marks(x, y, size=7 if len(x) < 150 else 5, alpha=0.75 if len(x) < 150 else 0.5)
            return
        rows, counts = thin(x, y, self.x_range, self.y_range, (int(self.width * 24), int(self.height * 24)))
        shades = (np.log(counts) / np.log(counts.max(initial=1) + 1) * len(_SHADES)).astype(int)
        for shade, colour in enumerate(_SHADES):
            self.marks(x[rows[shades == shade]], y[rows[shades == shade]], colour, 5, rasterized=True)

    def trend(self, x: np.ndarray, y: np.ndarray, **style: Any) -> None:
        self.line(*smooth(x, y), **style)

    def band(self, x: Any, low: Any, high: Any, colour: str, alpha: float, label: str) -> None:
        self.axes.fill_between(x, low, high, color=colour, alpha=alpha, linewidth=0, label=label, zorder=1.8)

    def note(self, x: float, y: float, text: str, colour: str = GREY, **style: Any) -> None:
        self.axes.text(x, y, escape(text), color=colour, fontsize=_NAME_SIZE, **style)

    def legend(self) -> None:
        lines = [
            one for one in (*self.axes.collections, *self.axes.lines) if str(one.get_label())[:6] not in ("", "_child")
        ]
        labels = [
            str(one.get_label()) for one in lines
        ]  # given outright, since matplotlib skips one that starts with _
        self.axes.legend(
            lines, labels, loc="upper center", ncols=5, fontsize=12, frameon=False, borderaxespad=0, columnspacing=1
        )

    def name_extremes(self, x: np.ndarray, y: np.ndarray, sizes: np.ndarray, names: Any, count: int = 3) -> None:
        sizes = np.fmax(np.abs(sizes), -1)
        rows = np.argpartition(-sizes, count)[:count] if len(sizes) > count else np.arange(len(sizes))
        rows = rows[np.argsort(-sizes[rows], kind="stable")]
        rows = rows[np.isfinite(x[rows] + y[rows])]
        self.marks(x[rows], y[rows], RED, 7, zorder=4)
        self.name_points(x[rows], y[rows], [str(names[row]) for row in rows])

    def name_points(self, x: np.ndarray, y: np.ndarray, names: list[str], leftwards: bool = False) -> None:
        """Each name goes in the nearest place inside the panel that is clear of the other names and points."""
        origin = np.array([self.x_range[0], self.y_range[0]])
        scale = np.array([self.width, self.data_height]) / ([self.x_range[1], self.y_range[1]] - origin)
        spots = ((np.column_stack([x, y]) - origin) * scale).tolist()
        backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1} if self.width > 6 else None
        taken = [(across - 0.05, up - 0.05, across + 0.05, up + 0.05) for across, up in spots]
        for (across, up), name in zip(spots, [shorten(name, 22) for name in names], strict=True):
            width = len(name) * _NAME_SIZE * _CHARACTER
            sides = [across - 0.08 - width] + [across + 0.08] * (not leftwards)
            sides = sides if across > self.width / 2 else sides[::-1]
            for left, rise in ((left, 0.11 * step) for step in sorted(range(-12, 13), key=abs) for left in sides):
                box = (left, up + rise - 0.1, left + width, up + rise + 0.1)
                inside = box[0] > 0 and box[2] < self.width + 0.2 and box[1] > 0 and box[3] < self.data_height + 0.05
                if inside and not any(
                    box[0] < b[2] and b[0] < box[2] and box[1] < b[3] and b[1] < box[3] for b in taken
                ):
                    taken.append(box)
                    ends = (
                        np.array([[across, up], [left if left > across else left + width, up + rise]]) / scale + origin
                    )
                    self.note(
                        ends[1, 0],
                        ends[1, 1],
                        name,
                        BLACK,
                        ha="left" if left > across else "right",
                        va="center",
                        zorder=5,
                        bbox=backing,
                    )
                    if abs(rise) > 0.15:
                        self.line(ends[:, 0], ends[:, 1], GREY, linewidth=0.8)
                    break


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _fit(artist: Any, text: str, inches: float, size: float, weight: float = 0.92) -> None:
    """Smaller type for a long label, down to a size that can still be read."""
    size = max(min(size, int(inches / (max(len(text), 1) * _CHARACTER * weight))), 11)
    artist.set_text(shorten(escape(text), int(inches / (size * _CHARACTER * weight))))
    artist.set_fontsize(size)
