"""Autocorrelations, of a column or of residuals."""

import numpy as np

from regmill.analysis.summaries import autocorrelations
from regmill.present.figures.data_subject import DataSubject
from regmill.present.figures.panel import Panel
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import Sheet
from regmill.problems import Problem
from regmill.records.looks import Look

_NORMAL_95 = 1.959963984540054


def repeats(periods: np.ndarray) -> bool:
    return not np.diff(np.sort(periods)).all()


def correlations_of(values: np.ndarray, periods: np.ndarray, lags: int | None, partial: bool) -> np.ndarray:
    """From lag 1. The usual number of lags is R's."""
    found = autocorrelations(values, periods, max(min(lags or int(10 * np.log10(len(values))), len(values) - 1), 1))
    if not lags:  # a short panel has no pairs further apart
        found = found[: max(np.flatnonzero(found).max(initial=1), 1) + 1]
    if partial and np.isfinite(found).all():
        from statsmodels.tsa.stattools import levinson_durbin

        found = levinson_durbin(found, len(found) - 1, isacov=True)[2]
    return found[1:]


def axes_for(look: Look, found: list[np.ndarray], least_rows: int, partial: bool) -> tuple[Axis, Axis]:
    label = look.voice("Partial autocorrelation") if partial else look.voice("Autocorrelation")
    bound = _NORMAL_95 / np.sqrt(least_rows)
    lags = Axis(look.voice("Lag"), [0.6, max(map(len, found)) + 0.4], whole=True)
    return lags, Axis(label, np.concatenate(found), [-bound, bound])


def draw_correlations(panel: Panel, found: np.ndarray, rows: int) -> None:
    lags, bound = np.arange(1, len(found) + 1), _NORMAL_95 / np.sqrt(rows)
    if panel.look.controls.shows("confidence"):
        panel.band(panel.x.ends, -bound, bound, panel.grey, 0.2, panel.look.voice("95% range without autocorrelation"))
    panel.guide(y=0)
    panel.segments((lags, 0), (lags, found), panel.main, linewidth=np.clip(100 / len(lags), 1, 3))
    panel.marks(lags, found, size=7 if len(lags) < 50 else 3, zorder=3)


def of_data(subject: DataSubject, partial: bool) -> Sheet:
    values, facets = subject.numbers(subject.choices.y, "y"), subject.factor("panels")
    members = [facets.codes == index for index in range(len(facets.levels))]
    if any(repeats(subject.periods[own]) for own in members):
        way_out = "Filter to one series, show each in its own panels:, or give the dataset a panel:."
        raise Problem(f"several rows share a value of {subject.choices.x}. {way_out}", "x")
    found = [correlations_of(values[own], subject.periods[own], subject.choices.lags, partial) for own in members]
    sheet, axes = subject.sheet(), axes_for(subject.look, found, min(map(np.sum, members)), partial)
    sheet.heading = subject.label(str(subject.choices.y))
    for own, (panel, rows) in zip(found, subject.facets(sheet, *axes), strict=True):
        draw_correlations(panel, own, int(rows.sum()))
    return sheet
