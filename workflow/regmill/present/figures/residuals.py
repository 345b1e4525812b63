"""Figures of a model's residuals and influence."""

from typing import Any

import numpy as np
from scipy import special

from regmill.analysis.partial import as_numbers
from regmill.config.columnwise import as_text, kind_of
from regmill.config.estimators import Offer
from regmill.estimators.covariance import sequence_in
from regmill.present.figures.panel import BLUE, GREY, RED, Panel
from regmill.present.figures.scales import binned_means, thin
from regmill.present.figures.sheet import Sheet
from regmill.present.figures.subject import Subject
from regmill.present.labels import column_label
from regmill.present.number_text import format_value

_STANDARDISED = "Standardised residual"


def diagnostics(subject: Subject) -> Sheet:
    sheet, names = subject.sheet(4), subject.names
    first, second, third, fourth = sheet.panels
    fitted, standardized = subject.observed("fitted"), subject.observed("standardized")
    along = f"Fitted {subject.outcome}"
    against(first, "Residuals against fitted", along, fitted, residuals := subject.observed("residual"), names)
    first.trend(fitted, residuals)
    _quantiles(second, standardized, names)
    spread = np.sqrt(np.abs(standardized))
    third.frame("Scale-location", along, f"√|{_STANDARDISED.lower()}|", fitted, [0, np.fmax.reduce(spread)])
    third.points(fitted, spread)
    third.trend(fitted, spread)
    third.name_extremes(fitted, spread, spread, names)
    if Offer.INFLUENCE in subject.record.model.kind.offers:
        _leverage(fourth, subject, standardized)
    return sheet


def against(panel: Panel, title: str, x_label: str, x: np.ndarray, y: np.ndarray, names: Any) -> None:
    panel.frame(title, x_label, "Residual", x, y)
    panel.guide(0)
    panel.points(x, y)
    panel.name_extremes(x, y, y, names)


def _quantiles(panel: Panel, values: np.ndarray, names: Any) -> None:
    ordered = np.sort(values[np.isfinite(values)])
    count = len(ordered)
    offset = 3 / 8 if count <= 10 else 1 / 2  # R's ppoints

    def normal(ranks: np.ndarray) -> np.ndarray:
        return special.ndtri((ranks + 1 - offset) / (count + 1 - 2 * offset))

    # Every row of each tail, and enough of the middle to make a solid line.
    middle = special.ndtr(np.linspace(-4, 4, 400)) * count if count > 1000 else np.arange(count)
    tail = np.arange(min(count, 150))
    ranks = np.unique(np.concatenate([tail, middle.astype(int), count - 1 - tail]))
    panel.frame(
        "Normal Q-Q", "Normal quantile", _STANDARDISED, np.append(normal(ranks), 0), np.append(ordered[ranks], 0)
    )
    if count:
        low, high = np.interp([0.25 * (count - 1), 0.75 * (count - 1)], ranks, ordered[ranks])
        ends = np.array(panel.x_range)
        panel.line(
            ends,
            (low + high) / 2 + ends * (high - low) / (2 * special.ndtri(0.75)),
            GREY,
            linewidth=1.2,
            linestyle="--",
        )
        panel.points(normal(ranks), ordered[ranks])
        worst = np.argpartition(-np.fmax(np.abs(values), -1), min(3, len(values) - 1))[:3]
        labels = [names[row] for row in worst]
        panel.name_extremes(normal(np.searchsorted(ordered, values[worst])), values[worst], values[worst], labels)


def _leverage(panel: Panel, subject: Subject, standardized: np.ndarray) -> None:
    leverage = np.where(np.isfinite(standardized), subject.observed("leverage"), np.nan)
    panel.frame("Residuals against leverage", "Leverage", _STANDARDISED, [0, np.fmax.reduce(leverage)], standardized)
    panel.guide(0)
    panel.points(leverage, standardized)
    grid = np.linspace(max(panel.x_range[1], 1e-9) / 50, min(panel.x_range[1], 1), 50)
    for distance in (0.5, 1):
        contour = np.sqrt(distance * subject.record.numbers["k"] * (1 - grid) / grid)
        for side in (contour, -contour):
            if panel.y_range[0] < side[-1] < panel.y_range[1]:
                panel.line(grid, side, GREY, linewidth=1.2, linestyle=":")
                if distance == 0.5:
                    panel.note(
                        grid[-1],
                        side[-1],
                        f"Cook's D 0{subject.decimal}5",
                        ha="right",
                        va="top" if side[-1] > 0 else "bottom",
                    )
    panel.name_extremes(leverage, standardized, subject.observed("cooks"), subject.names)


def cooks(subject: Subject) -> Sheet:
    sheet, distances = subject.sheet(), subject.observed("cooks")
    (panel,), rows, screen = sheet.panels, np.arange(1.0, len(distances) + 1), 4 / len(distances)
    panel.frame(
        "Cook's distance", "Fitted row", "Cook's distance", rows, [0, screen, np.fmax.reduce(distances)], legend=True
    )
    shown = (
        np.arange(len(rows)) if len(rows) < 3000 else thin(rows, distances, panel.x_range, panel.y_range, (900, 100))[0]
    )
    colours = np.where(distances[shown] > screen, RED, BLUE).tolist()
    panel.axes.vlines(
        rows[shown],
        0,
        distances[shown],
        colours,
        linewidth=np.clip(200 / len(rows), 0.9, 3),
        rasterized=len(rows) > 3000,
    )
    panel.line(
        panel.x_range,
        (screen, screen),
        GREY,
        linewidth=1.5,
        linestyle="--",
        label=f"4/n = {format_value(screen, '.2g', subject.decimal)}",
    )
    panel.name_extremes(rows, distances, distances, subject.names, min(int((distances > screen).sum()), 5))
    panel.legend()
    return sheet


def histogram(subject: Subject) -> Sheet:
    sheet, values = subject.sheet(), subject.observed("standardized")
    (panel,), values = sheet.panels, values[np.isfinite(values)]
    counts, edges = np.histogram(values, int(np.clip(2 * len(values) ** (1 / 3), 8, 80)))
    grid = np.linspace(min(edges[0], -3), max(edges[-1], 3), 300)
    normal = len(values) * (edges[1] - edges[0]) * np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)
    panel.frame(
        f"Residuals of {subject.outcome}", _STANDARDISED, "Rows", grid, [0, counts.max(), normal.max()], legend=True
    )
    panel.axes.bar(
        edges[:-1], counts, np.diff(edges), align="edge", color=BLUE, edgecolor="white", linewidth=0.6, zorder=2
    )
    panel.line(grid, normal, label="Normal")
    panel.legend()
    return sheet


def by_predictor(subject: Subject) -> Sheet:
    design, residuals = subject.fit.design, subject.observed("residual")
    sheet = subject.sheet(len(design.formula.factors))
    for panel, factor in zip(sheet.panels, design.formula.factors, strict=False):
        values, label = design.values[factor], subject.label(factor)
        if values.ndim > 1:
            column = factor.names()[0]
            values, label = as_numbers(design.frame[column]), column_label(column, subject.labels, True)
        if factor in design.levels:
            values = values + jitter(len(values))
        against(panel, "", label, values, residuals, subject.names)
        if factor in design.levels:
            panel.levels(design.levels[factor])
        else:
            panel.trend(values, residuals)
    return sheet


def jitter(count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-0.18, 0.18, count)


def by_order(subject: Subject) -> Sheet:
    sheet, frame, residuals = subject.sheet(), subject.fit.design.frame, subject.observed("residual")
    (panel,), time, sequence = (
        sheet.panels,
        subject.order.time,
        sequence_in(frame, subject.order.time, subject.order.unit),
    )
    x, levels = np.arange(1.0, len(frame) + 1), []
    if time and kind_of(frame[time]) != "text":
        x = as_numbers(frame[time])
    elif time:
        codes, distinct = frame[time].factorize(sort=True)
        x, levels = np.where(codes < 0, np.nan, codes), as_text(distinct.to_series()).tolist()
    label = column_label(time, subject.labels, True) if time else "Row, in the file's order"
    against(panel, "Residuals in order", label, x, residuals, subject.names)
    panel.trend(x, residuals)
    if levels:
        panel.levels(levels)
    elif time and kind_of(frame[time]) == "date":
        panel.dates()
    if len(x) <= 3000:
        breaks = np.flatnonzero(~sequence.follows)
        across, up = (np.insert(values[sequence.order], breaks, np.nan) for values in (x, residuals))
        panel.line(across, up, BLUE, linewidth=0.8, alpha=0.4, zorder=1.9)
    return sheet


def binned(subject: Subject) -> Sheet:
    sheet, fitted, residuals = subject.sheet(), subject.observed("fitted"), subject.observed("residual")
    (panel,), bins = sheet.panels, int(np.clip(np.sqrt(len(fitted)), 1, 60))
    (x, y, squares), counts = binned_means(fitted, [fitted, residuals, residuals**2], bins)
    variance = x * (1 - x) if subject.record.model.kind.outcome == "binary" else squares
    bound = 2 * np.sqrt(variance / counts)
    panel.frame("Binned residuals", f"Fitted {subject.outcome}", "Mean residual", x, [*y, *bound, *-bound], legend=True)
    panel.band(x, -bound, bound, GREY, 0.18, "±2 standard errors")
    panel.guide(0)
    outside = np.abs(y) > bound
    panel.marks(x[~outside], y[~outside], size=8)
    panel.marks(x[outside], y[outside], RED, 9, marker="D")
    panel.legend()
    return sheet
