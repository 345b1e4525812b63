"""A figure with a grid of panels, in type that reads from the back of a room.

Making axes and ticks costs more than drawing them, so each layout is made once per process and wiped for reuse.
"""

import io
import logging
import math
import warnings
from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regmill.present.figures import lettering
from regmill.present.figures.layout import TITLE_TYPE, bottom_side, dress, left_side
from regmill.present.figures.panel import SMALL, Panel, blend, grey_of
from regmill.present.figures.raster import as_png
from regmill.problems import Problem, suggest
from regmill.records.looks import Look, Style

MOST_PANELS = 12
_DPI = 120
_EDGE = 0.12
_RIGHT = 0.25
_NO_DATES: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class NothingToDraw(Exception):
    """Its text is what the model lacks."""

    def __init__(self, lack: str = "predictor") -> None:
        super().__init__(lack)


class Sheet:
    def __init__(
        self, look: Look, count: int = 1, columns: int = 0, size: tuple[float, float] | None = None, shared: str = ""
    ) -> None:
        """The sides named in `shared`, x or y, have the same scale in a column or row, and are labelled once."""
        if not count:
            raise NothingToDraw
        self.look, self.shared, self.heading, self.note = look, shared, "", ""
        self.columns = columns or (count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4)
        self.rows = math.ceil(count / self.columns)
        usual = (9.0, 5.6) if count == 1 else (10.0, 4.8) if self.rows == 1 else (10.0, 7.0)
        self.size = (
            look.controls.size or size or (usual if self.columns < 3 else (12.0, min(2.2 + 2.3 * self.rows, 8.4)))
        )
        _use(look.style)
        self.figure = _figure(count, self.size, look.style, look.controls.log)
        for axes in self.figure.axes:
            for artist in (*axes.lines, *axes.collections, *axes.texts):
                artist.remove()
        for old in (*self.figure.texts, *self.figure.legends):
            old.remove()
        inches = (self.size[0] / self.columns * 0.85, self.size[1] / self.rows * 0.75)
        self.panels = [Panel(axes, look, inches) for axes in self.figure.axes]

    def remark(self, note: str) -> None:
        self.note = ". ".join(filter(None, [self.note, note]))

    def leave_out(self, count: int) -> None:
        if count > 0:
            self.remark(self.look.voice("{n} more not shown", n=count))

    def finish(self) -> Figure:
        """Lays out what has been drawn."""
        controls = self.look.controls
        if len(self.panels) == 1:
            self.heading, self.panels[0].title = self.heading or self.panels[0].title, ""
        top = self._write_heading(self.heading if controls.title is None else controls.title)
        top = self._write_legend(top)
        self._arrange(self._write_note(self.note if controls.note is None else controls.note), top)
        return self.figure

    def _write_heading(self, heading: str) -> float:
        """Returns the height at which the room beneath it starts."""
        wide, tall = self.size
        text, size = lettering.fit(heading, (wide - 2 * _EDGE) / lettering.BOLD, 1.15 * self.look.style.size)
        if text:
            self.figure.text(0.5, 1 - _EDGE / tall, text, fontsize=size, fontweight="bold", ha="center", va="top")
        return tall - _EDGE - lettering.height(text, size)

    def _write_legend(self, top: float) -> float:
        entries = {label: artist for panel in self.panels for label, artist in panel.legend.items()}
        if set(entries) <= {self.look.voice("Fit")}:  # a line through the points needs no key
            return top
        (wide, tall), size = self.size, SMALL * self.look.style.size
        labels = [lettering.wrap(label, 0.8 * wide, size, 1) for label in entries]
        widths = [lettering.width(label, size) + 3.8 * size / 72 for label in labels]
        # matplotlib fills a legend column by column.
        for rows in range(1, len(labels) + 1):
            columns = math.ceil(len(labels) / rows)
            if sum(sorted(widths)[-columns:]) < wide:
                break
        legend = self.figure.legend(
            entries.values(), labels, loc="upper center", bbox_to_anchor=(0.5, top / tall), ncols=columns, fontsize=size
        )
        for handle in legend.legend_handles:
            if isinstance(handle, Line2D) and handle.get_linestyle() == "None":
                handle.set(markersize=8, alpha=1)
        return top - (1.4 * rows + 0.3) * size / 72

    def _write_note(self, note: str) -> float:
        (wide, tall), size = self.size, SMALL * self.look.style.size
        if not (text := lettering.wrap(note, wide - 2 * _EDGE, size)):
            return 0.0
        self.figure.text(
            0.5, 0.06 / tall, text, fontsize=size, color=grey_of(self.look.style), ha="center", va="bottom"
        )
        return 0.06 + lettering.height(text, size)

    def _arrange(self, bottom: float, top: float) -> None:
        """The panels are all of one size. Each column and row has the margin that its widest labels need."""
        controls, panels, columns = self.look.controls, self.panels, self.columns
        cell = (self.size[0] / columns, (top - bottom) / self.rows)
        x_labels = [panel.x.axis.label if controls.x_label is None else controls.x_label for panel in panels]
        y_labels = [panel.y.axis.label if controls.y_label is None else controls.y_label for panel in panels]
        once = self.shared == "xy" and len({*x_labels}) == len({*y_labels}) == 1  # one label serves a whole side
        lefts = []
        for index, (panel, label) in enumerate(zip(panels, y_labels, strict=True)):
            bare = "y" in self.shared and index % columns > 0
            room = (self.size[0] * 0.7 if "y" in self.shared and columns > 1 else cell[0], cell[1])
            lefts.append(left_side(panel, "" if bare else label, room, bare, self.rows if once else 1))
        beside = [max(side.margin for side in lefts[column::columns]) for column in range(columns)]
        right = _RIGHT if self.shared != "xy" else _RIGHT / 2
        wide = (self.size[0] - sum(beside) - _EDGE) / columns - right
        bottoms, titles = [], []
        for index, (panel, label) in enumerate(zip(panels, x_labels, strict=True)):
            bare = "x" in self.shared and index + columns < len(panels)
            label = "" if bare or (once and index // columns < self.rows - 1) else label
            bottoms.append(bottom_side(panel, label, max(wide, 0.5), cell, bare, columns if once else 1))
            titles.append(lettering.fit(panel.title, (wide + 0.3) / lettering.BOLD, TITLE_TYPE * self.look.style.size))
        in_rows = [slice(row * columns, (row + 1) * columns) for row in range(self.rows)]
        beneath = [max(side.margin for side in bottoms[row]) for row in in_rows]
        above = [_EDGE + max(lettering.height(*title) for title in titles[row]) for row in in_rows]
        tall = (top - bottom - sum(beneath) - sum(above)) / self.rows
        if min(wide, tall) < 0.4:
            raise Problem(
                "the labels leave no room for the plot. Give it a larger size, or style smaller type.", "size"
            )
        for index, panel in enumerate(panels):
            (row, column), axes = divmod(index, columns), panel.axes
            x = sum(beside[: column + 1]) + column * (wide + right)
            y = top - sum(above[: row + 1]) - sum(beneath[:row]) - (row + 1) * tall
            axes.set_position((x / self.size[0], y / self.size[1], wide / self.size[0], tall / self.size[1]))
            axes.set_xlim(*panel.x.ends)
            axes.set_ylim(*panel.y.ends[:: -1 if panel.y.axis.levels else 1])
            along, up = ((self.size[0] / 2 - x) / wide, ((top + bottom) / 2 - y) / tall) if once else (0.5, 0.5)
            labelled, reach = (
                not once or index == (self.rows - 1) * columns,
                max(side.reach for side in lefts[column::columns]),
            )
            dress(
                axes.xaxis,
                panel.x,
                bottoms[index],
                (along, -(bottoms[index].reach + 0.06) / tall) if labelled else None,
            )
            dress(axes.yaxis, panel.y, lefts[index], (-(reach + 0.06) / wide, up) if labelled else None)
            axes.title.set_text(titles[index][0])
            axes.title.set_fontsize(titles[index][1])
            panel.place_names(wide, tall)


def save(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        if format == "png":
            return as_png(figure)
        figure.savefig(file, format=format, metadata=_NO_DATES[format], dpi=2 * _DPI)
    return file.getvalue()


@lru_cache(maxsize=6)
def _figure(count: int, size: tuple[float, float], style: Style, log: tuple[str, ...]) -> Figure:
    figure = Figure(size, _DPI)
    FigureCanvasAgg(figure)
    for _ in range(count):
        scales: Any = {f"{side}scale": "log" for side in log}
        axes = figure.add_axes((0, 0, 1, 1), autoscale_on=False, **scales)
        axes.patch.set_visible(False)
    return figure


@lru_cache(maxsize=1)
def _use(style: Style) -> None:
    for colour in (*style.colours, style.ink, style.background):
        if not is_color_like(colour):
            raise Problem(f"'{colour}' under style is not a colour. Write one like '#0072B2', in quotes, or navy.")
    installed = font_manager.get_font_names()
    if not set(style.font) & set(installed):
        raise Problem(f"the style's font {style.font[0]} is not installed. {suggest(style.font[0], sorted(installed))}")
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # the others of the list may be absent
    matplotlib.rcdefaults()  # a user's matplotlibrc is no part of a figure's key
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    settings: Any = dict.fromkeys(inked, style.ink) | {
        "font.family": list(dict.fromkeys([*style.font, "DejaVu Sans"])),
        "font.size": style.size,
        "figure.facecolor": style.background,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titleweight": "bold",
        "axes.titley": 1.0,
        "grid.color": blend(style.ink, style.background, 0.88),
        "xtick.bottom": False,
        "ytick.left": False,
        "legend.frameon": False,
        "legend.borderaxespad": 0,
        "legend.borderpad": 0.2,
        "legend.columnspacing": 1.2,
        "legend.handletextpad": 0.5,
        "legend.labelspacing": 0.35,
        "text.parse_math": False,  # a $ in a label is a dollar
        "text.hinting": "no_hinting",  # quicker, and a slide rescales the pixels anyway
        "svg.hashsalt": "regmill",
        "pdf.fonttype": 42,
        "lines.solid_capstyle": "butt",
    }
    matplotlib.rcParams.update(settings)
