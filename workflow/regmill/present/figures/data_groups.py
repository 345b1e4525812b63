"""Figures that sum data up: histograms, boxes, bars and means."""

import numpy as np
import pandas as pd
from matplotlib.cbook import boxplot_stats
from scipy import special

from regmill.present.figures.data_subject import DataSubject
from regmill.present.figures.panel import blend
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import Sheet
from regmill.present.number_text import signed

_MOST_FIGURED_BARS = 12


def bin_edges(values: np.ndarray, bins: int | None, log: bool = False) -> np.ndarray:
    """Whole numbers get bins of whole widths, which would otherwise hold unlike numbers of values."""
    count = bins or int(np.clip(2 * len(values) ** (1 / 3), 8, 60))
    if log and values.min() > 0:
        return np.exp(np.histogram_bin_edges(np.log(values), count)) * np.r_[1 - 1e-12, np.ones(count - 1), 1 + 1e-12]
    if bins is None and not (values % 1).any():
        step = 1 if np.ptp(values) <= 30 else np.ceil(np.ptp(values) / count)
        return values.min() - 0.5 + step * np.arange(np.ptp(values) // step + 2)
    return np.histogram_bin_edges(values, count)


def histogram(subject: DataSubject) -> Sheet:
    values, across = subject.along("x")
    if across.levels:
        return bar(subject)
    controls, facets, series = subject.look.controls, subject.factor("panels"), subject.series()
    edges = bin_edges(values, subject.choices.bins, "x" in controls.log)
    counts = [
        [np.histogram(values[(facets.codes == facet) & members], edges)[0] for _, _, members in series]
        for facet in range(len(facets.levels))
    ]
    across = Axis(across.label, values, edges, dates=across.dates, whole=across.whole)
    sheet, up = subject.sheet(), Axis(subject.look.voice("Rows"), counts, whole=True, from_zero=True)
    for own, (panel, _) in zip(counts, subject.facets(sheet, across, up), strict=True):
        for heights, (index, name, _) in zip(own, series, strict=True):
            colour, _, dashes = panel.series(index or 0)
            panel.boxes((edges[:-1], 0), (edges[1:], heights), colour, name, alpha=1 if index is None else 0.4)
            if index is not None:
                outline = np.fmax(np.r_[0, np.repeat(heights, 2), 0], panel.y.low)
                panel.line(np.repeat(edges, 2), outline, colour, linewidth=1.6, linestyle=dashes)
    return sheet


def _cells(subject: DataSubject) -> tuple[Axis, list[np.ndarray], float]:
    """The axis of x's levels; each row's panel, series and place along it; and the room of one series there."""
    x, by = subject.factor("x"), subject.factor("by")
    count = 1 if subject.choices.by == subject.choices.x else len(by.levels)
    places = x.codes + (by.codes % count - (count - 1) / 2) * 0.8 / count
    axis = Axis(subject.label(subject.choices.x) if subject.choices.x else "", levels=x.levels)
    return axis, [subject.factor("panels").codes, by.codes, places], 0.8 / count


def box(subject: DataSubject) -> Sheet:
    """Whiskers reach the last row within 1.5 times the box's height."""
    (across, (_, _, places), room), y = _cells(subject), subject.numbers(subject.choices.y, "y")
    sheet, half = subject.sheet(), 0.4 * room
    for panel, rows in subject.facets(sheet, across, Axis(subject.label(str(subject.choices.y)), y)):
        beyond = np.zeros(len(y))
        for index, name, members in subject.series():
            own, colour = np.flatnonzero(rows & members), panel.series(index or 0)[0]
            for place, positions in pd.Series(own).groupby(places[own]):
                cell = positions.to_numpy()
                (stats,) = boxplot_stats(y[cell])
                beyond[cell] = np.fmax(y[cell] - stats["whishi"], stats["whislo"] - y[cell]).clip(0)
                face = blend(colour, subject.look.style.background, 0.6)
                corners = (place - half, stats["q1"]), (place + half, stats["q3"])
                panel.boxes(*corners, face, name, edgecolors=colour, linewidths=1.4)
                ends = (place, [stats["q1"], stats["q3"]]), (place, [stats["whislo"], stats["whishi"]])
                panel.segments(*ends, colour, linewidth=1.4)
                panel.line((place - half, place + half), (stats["med"], stats["med"]), panel.ink)
            outside = own[beyond[own] > 0]
            panel.points(places[outside], y[outside], index)
        subject.name_rows(panel, places, y, np.where(beyond > 0, beyond, np.nan), rows)
    return sheet


def bar(subject: DataSubject) -> Sheet:
    """Of counts or, with a y, of its means."""
    (across, keys, room), voice, name = _cells(subject), subject.look.voice, subject.choices.y
    cells = pd.Series(subject.numbers(name, "y") if name else np.ones(len(subject.frame))).groupby(keys)
    heights = cells.mean() if name else cells.size()
    label = subject.label(name) if name else voice("Rows")
    label = voice("Mean of {column}", column=label) if name and len(heights) < len(subject.frame) else label
    figured = len(heights) <= _MOST_FIGURED_BARS and subject.look.controls.labels != 0
    sheet, up = subject.sheet(), Axis(label, heights, 1.06 * heights * figured, whole=not name, from_zero=True)
    series = subject.series()
    for facet, (panel, _) in enumerate(subject.facets(sheet, across, up)):
        for index, own in heights.loc[facet].groupby(level=0):
            places, colour = own.index.get_level_values(-1).to_numpy(float), panel.series(index)[0]
            panel.boxes((places - room / 2, 0), (places + room / 2, own), colour, series[index][1])
            for place, height in zip(places, own.tolist(), strict=True) if figured else ():
                text = signed(height, None, voice.decimal)
                panel.note(place, height, text, panel.ink, ha="center", va="top" if height < 0 else "bottom")
    return sheet


def means(subject: DataSubject) -> Sheet:
    (across, keys, _), voice = _cells(subject), subject.look.voice
    banded = subject.look.controls.shows("confidence")
    keys[2] = np.round(keys[2]) + 0.3 * (keys[2] - np.round(keys[2]))
    cells = pd.Series(subject.numbers(subject.choices.y, "y")).groupby(keys).agg(["mean", "sem", "count"])
    margins = special.stdtrit(cells["count"] - 1, 0.975) * cells["sem"] if banded else np.nan
    cells = cells.assign(low=cells["mean"] - margins, high=cells["mean"] + margins)
    label = voice("Mean of {column}", column=subject.label(str(subject.choices.y)))
    sheet, series = subject.sheet(), subject.series()
    if banded:
        sheet.remark(voice("Bars are 95% confidence intervals"))
    for facet, (panel, _) in enumerate(
        subject.facets(sheet, across, Axis(label, cells["mean"], cells[["low", "high"]]))
    ):
        for index, own in cells.loc[facet].groupby(level=0):
            places, (colour, marker, dashes) = own.index.get_level_values(-1).to_numpy(float), panel.series(index)
            panel.segments((places, own["low"]), (places, own["high"]), colour)
            style = {"linestyle": dashes if subject.choices.by else "", "marker": marker, "ms": 9, "linewidth": 1.5}
            panel.line(places, own["mean"].to_numpy(), colour, series[index][1], **style)
    return sheet
