"""Figures of the outcome against a predictor."""

from typing import Any

import numpy as np

from regmill.analysis.influence import coefficients_without_groups
from regmill.analysis.partial import (
    Profile,
    added_variable,
    as_numbers,
    continuous_predictors,
    partial_residuals,
    profile,
)
from regmill.analysis.prediction import predict
from regmill.config.columnwise import kind_of
from regmill.config.estimators import Offer
from regmill.present.figures.panel import BLACK, BLUE, COLOURS, GREY, RED, Panel, shorten
from regmill.present.figures.residuals import jitter
from regmill.present.figures.scales import thin
from regmill.present.figures.sheet import Sheet
from regmill.present.figures.subject import Subject
from regmill.present.formats.plain import escape
from regmill.present.labels import coefficient_label, column_label
from regmill.present.number_text import format_value


def scatter(subject: Subject) -> Sheet:
    """Along the first predictor, with the others at typical values."""
    sheet, fit, along = _along_first(subject)
    if along.group:
        _by_group(sheet.panels[0], subject, along)
        return sheet
    (panel,), bands = sheet.panels, predict(fit, along.matrix)
    _frame(panel, subject, along, [bands[edge] for edge in ("ci_low", "ci_high", "pi_low", "pi_high")])
    x, y = _spread(along), fit.design.outcome
    panel.points(x, y)
    has_interval = np.isfinite(bands["pi_low"]).all()
    if along.levels:
        if has_interval:
            panel.axes.vlines(
                along.grid, bands["pi_low"], bands["pi_high"], GREY, lw=14, alpha=0.2, label="95% prediction interval"
            )
        panel.axes.vlines(
            along.grid, bands["ci_low"], bands["ci_high"], RED, lw=4, zorder=3, label="95% confidence interval"
        )
        panel.marks(along.grid, bands["fit"], BLACK, 9, zorder=4, label="Fit")
    else:
        if has_interval:
            panel.band(along.grid, bands["pi_low"], bands["pi_high"], GREY, 0.15, "95% prediction interval")
        panel.band(along.grid, bands["ci_low"], bands["ci_high"], RED, 0.28, "95% confidence interval")
        panel.line(along.grid, bands["fit"], label="Fit")
    panel.name_extremes(x, y, subject.observed("cooks"), subject.names)
    panel.legend()
    return sheet


def _by_group(panel: Panel, subject: Subject, along: Profile) -> None:
    """A line and its confidence band per group. Prediction bands would hide one another."""
    bands = {level: predict(subject.fit, matrix) for level, (_, matrix) in along.by_group.items()}
    _frame(
        panel, subject, along, [band[edge] for band in bands.values() for edge in ("ci_low", "ci_high")], along.group
    )
    outcome, name = subject.fit.design.outcome, column_label(str(along.group), subject.labels)
    for (level, band), colour, marker in zip(bands.items(), COLOURS, "osD^v", strict=False):
        rows = np.flatnonzero(along.by_group[level][0])
        rows = rows[thin(along.observed[rows], outcome[rows], panel.x_range, panel.y_range, (190, 100))[0]]
        panel.marks(
            along.observed[rows], outcome[rows], colour, 5, marker=marker, alpha=0.45, rasterized=len(rows) > 3000
        )
        panel.band(along.grid, band["ci_low"], band["ci_high"], colour, 0.2, "")
        label = shorten(escape(f"{name}: {level}" if len(bands) < 4 else level), 56 // len(bands))
        panel.line(along.grid, band["fit"], colour, marker=marker, markevery=33, label=label)
    panel.legend()


def influence(subject: Subject) -> Sheet:
    sheet, fit, along = _along_first(subject)
    (panel,), distances = sheet.panels, subject.observed("cooks")
    flagged, curves = subject.observed("influential"), {"All rows": fit.estimate.coefficients}
    if flagged.any():
        without = coefficients_without_groups(fit, np.where(flagged, 0, -1))[0]
        curves[f"Without the {flagged.sum():,} above 4/n"] = without
    lines = {
        label: fit.mean(along.matrix @ coefficients + np.mean(fit.shift)) for label, coefficients in curves.items()
    }
    _frame(panel, subject, along, list(lines.values()))
    x, y = _spread(along), fit.design.outcome
    panel.points(x, y)
    if flagged.sum() <= 300:
        panel.marks(x[flagged], y[flagged], RED, 8, marker="D", zorder=2.6)
    for (label, values), colour, style in zip(lines.items(), (BLACK, RED), ("-", "--"), strict=False):
        panel.line(along.grid, values, colour, linestyle=style, label=label)
    panel.name_extremes(x, y, distances, subject.names)
    panel.legend()
    return sheet


def _along_first(subject: Subject) -> tuple[Sheet, Any, Profile]:
    predictors = subject.fit.design.formula.predictors
    return subject.sheet(len(predictors[:1])), subject.fit, profile(subject.fit.design, predictors[0])


def _spread(along: Profile) -> np.ndarray:
    return along.observed + jitter(len(along.observed)) if along.levels else along.observed


def _frame(panel: Panel, subject: Subject, along: Profile, curves: list[np.ndarray], group: str | None = None) -> None:
    """`group` is a predictor that the curves vary, rather than hold at its typical value."""
    design, x = subject.fit.design, _spread(along)
    first, *others = design.formula.predictors
    title = "Other predictors at their mean or commonest level" if set(others) - {group} else ""
    ends = np.concatenate([[design.outcome.min(), design.outcome.max()], *curves])
    panel.frame(title, column_label(first, subject.labels, True), subject.outcome, x, ends, legend=True)
    if along.levels:
        panel.levels(along.levels)
    elif kind_of(design.frame[first]) == "date":
        panel.dates()


def added_variables(subject: Subject) -> Sheet:
    slopes = [(index, one) for index, one in enumerate(subject.record.coefficients) if one.parts]
    slopes.sort(key=lambda slope: any(part.level for part in slope[1].parts))  # dummies last, as panels are few
    sheet, fit = subject.sheet(len(slopes)), subject.fit
    outcome = subject.outcome if not fit.offers(Offer.LINK) else "Linear predictor"
    for panel, (index, one) in zip(sheet.panels, slopes, strict=False):
        (x, y), slope = added_variable(fit, index), fit.estimate.coefficients[index]
        title = f"Slope {format_value(float(slope), None, subject.decimal)}".replace("-", "−")
        if fit.weights is not None or fit.offers(Offer.LINK):  # back to about the columns' own units
            x, y, title = x / (root := np.sqrt(np.mean(fit.root_information**2))), y / root, f"{title}, rows weighted"
        panel.frame(title, f"{coefficient_label(one, subject.labels)} | others", f"{outcome} | others", x, y)
        panel.points(x, y)
        panel.line(panel.x_range, slope * np.array(panel.x_range))
        panel.name_extremes(x, y, x * (y - slope * x), subject.names)
    return sheet


def partial_residual(subject: Subject) -> Sheet:
    names = continuous_predictors(subject.fit.design)
    sheet = subject.sheet(len(names))
    for panel, name in zip(sheet.panels, names, strict=False):
        column = subject.fit.design.frame[name]
        x, (component, y) = as_numbers(column), partial_residuals(subject.fit, name)
        panel.frame("", column_label(name, subject.labels, True), "Component + residual", x, y, legend=True)
        if kind_of(column) == "date":
            panel.dates()
        panel.points(x, y)
        shown = np.argsort(x)[np.linspace(0, len(x) - 1, 300).astype(int)]
        panel.line(x[shown], component[shown], BLACK, linestyle="--", label="Model")
        panel.trend(x, y, label="Smooth")
        panel.name_extremes(x, y, y - component, subject.names)
    sheet.panels[0].legend()
    return sheet


def penalty(subject: Subject) -> Sheet:
    path, chosen = subject.record.path, np.log10(subject.record.numbers["lambda"])
    assert path is not None
    sheet, x = subject.sheet(2 if path.errors else 1), np.log10(path.strengths)
    curves, panel = np.array(path.coefficients), sheet.panels[0]
    panel.frame(
        "Coefficient path",
        "log10 lambda",
        "Coefficient per SD",
        [*x, chosen, x[-1] - 0.5 * np.ptp(x)],
        curves,
        legend=True,
    )
    largest = np.argsort(-np.abs(curves[:, -1]), kind="stable")[: len(COLOURS)].tolist()
    for index, curve in enumerate(curves):
        panel.line(x, curve, COLOURS[largest.index(index)] if index in largest else "#BBBBBB", linewidth=2)
    names = [coefficient_label(subject.record.coefficients[index + 1], subject.labels) for index in largest]
    panel.name_points(
        np.full(len(largest), x[-1]), curves[largest, -1], [shorten(name, 12) for name in names], leftwards=True
    )
    if path.errors:
        errors, spread = np.array(path.errors)
        sheet.panels[1].frame(
            "Cross-validation", "log10 lambda", "Mean squared error", x, [errors - spread, errors + spread], legend=True
        )
        sheet.panels[1].band(x, errors - spread, errors + spread, BLUE, 0.2, "±1 SE")
        sheet.panels[1].line(x, errors, BLUE)
    for panel in sheet.panels:
        panel.line((chosen, chosen), panel.y_range, BLACK, linewidth=1.4, linestyle="--", label="Lambda used")
    sheet.panels[-1].legend()
    return sheet
