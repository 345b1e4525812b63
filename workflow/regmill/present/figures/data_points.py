"""Figures of data with a mark for each row or period."""

import itertools

import numpy as np
import pandas as pd

from regmill.present.figures.data_subject import MOST_COLOURS, DataSubject
from regmill.present.figures.panel import Panel
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import Sheet
from regmill.present.labels import column_label
from regmill.present.number_text import signed
from regmill.problems import Problem

_MOST_LINES = 1000
_MOST_PAIRED = 6


def scatter(subject: DataSubject) -> Sheet:
    sheet, (x, across), (y, up) = subject.sheet(), subject.along("x", True), subject.along("y", True)
    for panel, rows in subject.facets(sheet, across, up):
        _cloud(panel, subject, x, y, rows)
        shares = np.nan_to_num(np.column_stack([panel.x.share(x), panel.y.share(y)]))
        shares -= shares.mean(axis=0)
        distances = (shares @ np.linalg.pinv(shares.T @ shares) * shares).sum(axis=1)  # Mahalanobis'
        subject.name_rows(panel, x, y, distances, rows)
    return sheet


def _cloud(panel: Panel, subject: DataSubject, x: np.ndarray, y: np.ndarray, rows: np.ndarray) -> None:
    for index, name, members in subject.series():
        own = rows & members
        panel.points(x[own], y[own], index, name, of=len(x))
        if subject.look.controls.smoother:
            at = np.round(x[own]) if panel.x.axis.levels else x[own]
            panel.trend(at, y[own], "" if index is None else panel.series(index)[0])


def pairs(subject: DataSubject) -> Sheet:
    """Scatter plots beneath the diagonal, histograms on it and correlations above."""
    names = subject.choices.columns
    if not 2 <= len(names) <= _MOST_PAIRED:
        raise Problem(f"pairs can show from 2 to {_MOST_PAIRED} columns. List that many.", "columns")
    values = [subject.numbers(name, "columns") for name in names]
    axes = [Axis(column_label(name, subject.labels), own) for name, own in zip(names, values, strict=True)]
    sheet = subject.sheet(len(names) ** 2, len(names))
    for panel, (row, column) in zip(sheet.panels, itertools.product(range(len(names)), repeat=2), strict=True):
        panel.frame("", axes[column], axes[row])
        if row > column:
            _cloud(panel, subject, values[column], values[row], np.ones(len(subject.frame), bool))
        elif row == column:
            counts, edges = np.histogram(panel.x.share(values[row]), 16, (0, 1))
            tops = panel.y.at(0.9 * counts / max(counts.max(), 1))
            panel.boxes((panel.x.at(edges[:-1]), panel.y.low), (panel.x.at(edges[1:]), tops), panel.grey)
        elif np.ptp(values[row]) and np.ptp(values[column]):
            text = signed(np.corrcoef(values[row], values[column])[0, 1], ".2f", subject.look.voice.decimal)
            panel.note(
                float(panel.x.at(0.5)), float(panel.y.at(0.5)), f"r = {text}", panel.ink, ha="center", va="center"
            )
    return sheet


def line(subject: DataSubject) -> Sheet:
    """Rows that share a period are averaged. Many lines are all one colour, but for those under labels."""
    x, across = subject.time()
    y, by = subject.numbers(subject.choices.y, "y"), subject.factor("by", _MOST_LINES)
    means = pd.Series(y).groupby([subject.factor("panels").codes, by.codes, x]).mean()
    label = subject.label(str(subject.choices.y))
    label = label if len(means) == len(y) else subject.look.voice("Mean of {column}", column=label)
    crowded, wanted = len(by.levels) > MOST_COLOURS, subject.look.controls.labels
    if crowded:
        wanted = wanted if isinstance(wanted, tuple) else ()
        if unknown := [name for name in wanted if name not in by.levels]:
            raise Problem(f"{subject.choices.by} has no value '{unknown[0]}'. Name some of its lines.", "labels")
        coloured = {by.levels.index(name): (index + 1, name) for index, name in enumerate(wanted)}
    else:
        coloured = {index: (index, name) for index, (_, name, _) in enumerate(subject.series())}
    sheet = subject.sheet()
    for facet, (panel, rows) in enumerate(subject.facets(sheet, across, Axis(label, means.to_numpy()))):
        for code, own in means.loc[facet].groupby(level=0):
            at, values = own.index.get_level_values(-1).to_numpy(float), own.to_numpy()
            if code not in coloured:
                panel.course(at, values, panel.grey if coloured else panel.main, linewidth=1, alpha=0.4, zorder=2)
                continue
            colour, marker, _ = panel.series(coloured[code][0])
            width = 2.2 if len(at) < 200 else 1.2
            panel.course(at, values, colour, coloured[code][1], marker=marker if len(at) <= 40 else "", linewidth=width)
            if subject.look.controls.smoother:
                panel.trend(at, values, colour if subject.choices.by else "")
        if not crowded:
            subject.name_rows(panel, x, y, y - y.mean(), rows)
    return sheet
