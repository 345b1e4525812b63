"""The panels that judge a fit, each of which can stand alone, and the four that suit each estimator."""

from collections.abc import Callable

import numpy as np
from scipy import special

from regmill.analysis.crowds import binned_means, thin
from regmill.config.estimators import Offer
from regmill.present.figures import series
from regmill.present.figures.data_groups import bin_edges
from regmill.present.figures.group_effects import first_random_effect
from regmill.present.figures.marking import mark_residuals
from regmill.present.figures.panel import EVERY_MARK_UP_TO, Panel
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import NothingToDraw, Sheet
from regmill.present.figures.subject import Subject
from regmill.present.labels import outcome_label
from regmill.present.number_text import format_value

Drawing = Callable[[Panel, Subject], None]
_MOST_NAMED_ABOVE = 5


def diagnostics(subject: Subject) -> Sheet:
    drawings = _suited_to(subject)
    sheet = Sheet(subject.look, len(drawings))
    for panel, draw in zip(sheet.panels, drawings, strict=True):
        draw(panel, subject)
    return sheet


def alone(draw: Drawing) -> Callable[[Subject], Sheet]:
    def figure(subject: Subject) -> Sheet:
        sheet = Sheet(subject.look)
        draw(sheet.panels[0], subject)
        return sheet

    return figure


def _suited_to(subject: Subject) -> list[Drawing]:
    kind, last = subject.kind, leverage if "leverage" in subject.measures else observed_against_fitted
    if "volatility" in subject.measures:
        return [series.volatility, quantiles, series.autocorrelation, series.autocorrelation_of_squares]
    if kind.outcome == "binary":
        return [binned, separation, leverage, cooks]
    if Offer.NORMAL_RESIDUALS in kind.offers:
        return [against_fitted, quantiles, scale_location, first_random_effect if "random" in kind.reads else last]
    if kind.outcome == "number":  # at a limit, or shrunk: single residuals have no shape to expect
        return [observed_against_fitted, binned]
    return [against_fitted, binned, scale_location, last]


def _standardised(subject: Subject, values: np.ndarray) -> Axis:
    return Axis(subject.look.voice("Standardised residual"), values)


def against_fitted(panel: Panel, subject: Subject) -> None:
    """Where the variance should grow with the mean, the residuals are scaled by it."""
    voice, fitted = subject.look.voice, subject.observed("fitted")
    scaled = subject.kind.outcome in ("count", "positive") and not subject.choices.mark
    y = subject.scaled_residuals if scaled else subject.observed("residual")
    up = _standardised(subject, y) if scaled else Axis(voice("Residual"), y)
    panel.frame(voice("Residuals against fitted"), Axis(subject.fitted_label, fitted), up)
    panel.guide(y=0)
    panel.points(fitted, y)
    panel.trend(fitted, y)
    if not mark_residuals(panel, subject, fitted, np.zeros(len(y)), y):
        subject.rows.show(panel, fitted, y, y)


def observed_against_fitted(panel: Panel, subject: Subject) -> None:
    fitted, y = subject.observed("fitted"), subject.observed("observed")
    panel.frame(
        subject.look.voice("Observed against fitted"), Axis(subject.fitted_label, fitted), Axis(subject.outcome, y)
    )
    panel.line(panel.x.ends, panel.x.ends, panel.grey, linewidth=1.2, linestyle="--")
    panel.points(fitted, y)
    panel.trend(fitted, y)
    subject.rows.show(panel, fitted, y, y - fitted)


def quantiles(panel: Panel, subject: Subject) -> None:
    values, voice = subject.scaled_residuals, subject.look.voice
    ordered = np.sort(values[np.isfinite(values)])
    count = len(ordered)
    offset = 3 / 8 if count <= 10 else 1 / 2  # R's ppoints

    def normal(ranks: np.ndarray) -> np.ndarray:
        return special.ndtri((ranks + 1 - offset) / (count + 1 - 2 * offset))

    # Every row of each tail, and enough of the middle to make a solid line.
    middle = special.ndtr(np.linspace(-4, 4, 400)) * count if count > 1000 else np.arange(count)
    tail = np.arange(min(count, 150))
    ranks = np.unique(np.concatenate([tail, middle.astype(int), count - 1 - tail]))
    across = Axis(voice("Normal quantile"), normal(ranks))
    panel.frame(voice("Normal Q-Q"), across, _standardised(subject, ordered[ranks]))
    if count:
        low, high = np.interp([0.25 * (count - 1), 0.75 * (count - 1)], ranks, ordered[ranks])
        ends = np.array(panel.x.ends)
        through = (low + high) / 2 + ends * (high - low) / (2 * special.ndtri(0.75))
        panel.line(ends, through, panel.grey, linewidth=1.2, linestyle="--")
        panel.points(normal(ranks), ordered[ranks])
        rows = subject.rows.chosen(panel, values, 3)
        places = np.searchsorted(ordered, values[rows] - 1e-9)  # the first of a tie, on every machine
        subject.rows.write(panel, rows, normal(places), values[rows])


def scale_location(panel: Panel, subject: Subject) -> None:
    voice, fitted, spread = subject.look.voice, subject.observed("fitted"), np.sqrt(np.abs(subject.scaled_residuals))
    up = Axis(voice("√|standardised residual|"), spread, [0])
    panel.frame(voice("Scale-location"), Axis(subject.fitted_label, fitted), up)
    panel.points(fitted, spread)
    panel.trend(fitted, spread)
    subject.rows.show(panel, fitted, spread, spread)


def leverage(panel: Panel, subject: Subject) -> None:
    voice, y = subject.look.voice, subject.scaled_residuals
    x, distances = np.where(np.isfinite(y), subject.observed("leverage"), np.nan), subject.observed("cooks")
    panel.frame(voice("Residuals against leverage"), Axis(voice("Leverage"), x, [0]), _standardised(subject, y))
    panel.guide(y=0)
    panel.points(x, y)
    grid = np.linspace(max(panel.x.high, 1e-9) / 50, min(panel.x.high, 1), 50)
    parameters = subject.record.numbers["n"] - subject.record.numbers["df_resid"]
    for distance in (0.5, 1):
        contour = np.sqrt(distance * parameters * (1 - grid) / grid)
        for side in (side for side in (contour, -contour) if 0.04 < panel.y.share(side[-1]) < 0.96):
            panel.line(grid, side, panel.grey, linewidth=1.2, linestyle=":")
            if distance == 0.5:
                text = voice("Cook's D {value}", value=format_value(distance, ".1f", voice.decimal))
                panel.note(grid[-1], side[-1], text, ha="right", va="top" if side[-1] > 0 else "bottom")
    subject.rows.show(panel, x, y, distances)


def cooks(panel: Panel, subject: Subject) -> None:
    voice, distances = subject.look.voice, subject.observed("cooks")
    rows, screen, title = np.arange(1.0, len(distances) + 1), 4 / len(distances), voice("Cook's distance")
    panel.frame(title, Axis(voice("Fitted row"), rows, whole=True), Axis(title, distances, [screen], from_zero=True))
    shown, many = np.arange(len(rows)), len(rows) > EVERY_MARK_UP_TO
    if many:
        shown = thin(panel.x.share(rows), panel.y.share(distances).clip(0, 0.999), (900, 100))[0]
    for own, colour in ((distances[shown] <= screen, panel.main), (distances[shown] > screen, panel.accent)):
        x, y = rows[shown][own], distances[shown][own]
        width = np.clip(25 * panel.inches[0] / len(rows), 0.9, 3)
        panel.segments((x, panel.y.low), (x, y), colour, linewidth=width, rasterized=many, zorder=2)
    panel.guide(y=screen, label=f"4/n = {format_value(screen, '.2g', voice.decimal)}")
    subject.rows.show(panel, rows, distances, distances, min(int((distances > screen).sum()), _MOST_NAMED_ABOVE))


def histogram(panel: Panel, subject: Subject) -> None:
    voice, values = subject.look.voice, subject.scaled_residuals
    if not len(values := values[np.isfinite(values)]):
        raise NothingToDraw("residuals")
    counts, edges = np.histogram(values, bin_edges(values, subject.choices.bins))
    grid = np.linspace(min(edges[0], -3), max(edges[-1], 3), 300)
    normal = len(values) * (edges[1] - edges[0]) * np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)
    up = Axis(voice("Rows"), counts, [normal.max()], whole=True, from_zero=True)
    panel.frame(voice("Residuals of {outcome}", outcome=subject.outcome), _standardised(subject, grid), up)
    panel.boxes((edges[:-1], 0), (edges[1:], counts), panel.main)
    if Offer.NORMAL_RESIDUALS in subject.kind.offers and subject.look.controls.smoother is not False:
        panel.line(grid, normal, label=voice("Normal"))


def binned(panel: Panel, subject: Subject) -> None:
    voice, fitted, residuals = subject.look.voice, subject.observed("fitted"), subject.observed("residual")
    bins = subject.choices.bins or int(np.clip(np.sqrt(len(fitted)), 1, 60))
    (x, y, squares), counts = binned_means(fitted, [fitted, residuals, residuals**2], min(bins, len(fitted)))
    bound = 2 * np.sqrt((x * (1 - x) if subject.kind.outcome == "binary" else squares) / counts)
    up = Axis(voice("Mean residual"), y, [bound, -bound])
    panel.frame(voice("Binned residuals"), Axis(subject.fitted_label, x), up)
    if subject.look.controls.shows("confidence"):
        panel.band(x, -bound, bound, panel.grey, 0.18, voice("±2 standard errors"))
    panel.guide(y=0)
    outside = np.abs(y) > bound
    panel.marks(x[~outside], y[~outside], size=8)
    panel.marks(x[outside], y[outside], panel.accent, 8, marker="D")


def separation(panel: Panel, subject: Subject) -> None:
    """The fitted probabilities of the rows with the event, and of those without."""
    voice, fitted, events = subject.look.voice, subject.observed("fitted"), subject.observed("observed") > 0.5
    edges = np.linspace(0, 1 if fitted.max() > 0.5 else 1.05 * fitted.max(), 21)
    shares = [100 * np.histogram(fitted[rows], edges)[0] / rows.sum() for rows in (~events, events)]
    up = Axis(voice("% of each outcome"), shares, from_zero=True)
    panel.frame(voice("Fitted values by outcome"), Axis(subject.fitted_label, edges), up)
    event = outcome_label(subject.record.outcome, subject.labels)
    for heights, colour, label in zip(shares, panel.colours, (voice("Other rows"), event), strict=False):
        panel.boxes((edges[:-1], 0), (edges[1:], heights), colour, label, alpha=0.55)
