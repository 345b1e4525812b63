"""A model's residuals in time."""

import numpy as np

from regmill.analysis.partial import as_numbers
from regmill.analysis.summaries import periods_of
from regmill.config.columnwise import as_text, kind_of
from regmill.estimators.covariance import sequence_in
from regmill.present.figures.correlograms import axes_for, correlations_of, draw_correlations, repeats
from regmill.present.figures.panel import EVERY_MARK_UP_TO, Panel
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import NothingToDraw
from regmill.present.figures.subject import Subject


def _time(subject: Subject) -> tuple[np.ndarray, Axis]:
    if not (name := subject.order.time):
        x = np.arange(1.0, subject.record.numbers["n"] + 1)
        return x, Axis(subject.look.voice("Row, in the file's order"), x, whole=True)
    if kind_of(column := subject.fit.design.frame[name]) != "text":
        x = as_numbers(column)
        return x, Axis(subject.label(name), x, dates=kind_of(column) == "date", whole=not np.nansum(x % 1))
    codes, distinct = column.factorize(sort=True)
    levels = as_text(distinct.to_series()).tolist()
    return np.where(codes < 0, np.nan, codes), Axis(subject.label(name), levels=levels, ordered=True)


def in_order(panel: Panel, subject: Subject) -> None:
    voice, (x, across), y = subject.look.voice, _time(subject), subject.observed("residual")
    panel.frame(voice("Residuals in order"), across, Axis(voice("Residual"), y))
    panel.guide(y=0)
    panel.points(x, y)
    panel.trend(x, y)
    subject.rows.show(panel, x, y, y)
    if len(x) <= EVERY_MARK_UP_TO:
        sequence = sequence_in(subject.fit.design.frame, subject.order.time, subject.order.unit)
        along, up = (np.insert(values[sequence.order], np.flatnonzero(~sequence.follows), np.nan) for values in (x, y))
        panel.line(along, up, panel.main, linewidth=0.8, alpha=0.4, zorder=1.9)


def volatility(panel: Panel, subject: Subject) -> None:
    voice, spread, y = subject.look.voice, subject.observed("volatility"), subject.observed("residual")
    x, across = _time(subject)
    order = np.argsort(x, kind="stable")
    panel.frame(voice("Fitted volatility"), across, Axis(voice("Residual"), y, [2 * spread, -2 * spread]))
    panel.course(x[order], y[order], panel.main, voice("Residual"), linewidth=0.7, alpha=0.7, zorder=2)
    for side in (2, -2):
        panel.course(x[order], side * spread[order], label=voice("±2 conditional SD"), linewidth=1.4)
    subject.rows.show(panel, x, y, y / spread, usual=0)


def _correlogram(panel: Panel, subject: Subject, title: str, power: int = 1, partial: bool = False) -> None:
    values = subject.scaled_residuals if "volatility" in subject.measures else subject.observed("residual")
    periods = periods_of(subject.fit.design.frame, subject.order.time, subject.order.unit)
    if repeats(periods[known := periods >= 0]):
        raise NothingToDraw("order with one row for each time")
    found = correlations_of(values[known] ** power, periods[known], subject.choices.lags, partial)
    panel.frame(title, *axes_for(subject.look, [found], int(known.sum()), partial))
    draw_correlations(panel, found, int(known.sum()))


def _title(subject: Subject) -> str:
    voice = subject.look.voice
    if "volatility" in subject.measures:
        return voice("Standardised residuals")
    return voice("Residuals of {outcome}", outcome=subject.outcome)


def autocorrelation(panel: Panel, subject: Subject) -> None:
    _correlogram(panel, subject, _title(subject))


def partial_autocorrelation(panel: Panel, subject: Subject) -> None:
    _correlogram(panel, subject, _title(subject), partial=True)


def autocorrelation_of_squares(panel: Panel, subject: Subject) -> None:
    _correlogram(panel, subject, subject.look.voice("Squared standardised residuals"), power=2)
