"""The outcome against a predictor, with one fit or several."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regmill.analysis.crowds import binned_means, jitter
from regmill.analysis.influence import coefficients_without_groups
from regmill.analysis.prediction import predict
from regmill.analysis.profiles import Profile, Setting, settings_of, usual_grouping
from regmill.config.columnwise import as_text
from regmill.config.estimators import Offer
from regmill.config.names import find_column
from regmill.present.figures.data_subject import MOST_COLOURS, MOST_LEVELS
from regmill.present.figures.marking import mark_residuals
from regmill.present.figures.panel import Panel
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import NothingToDraw, Sheet
from regmill.present.figures.subject import Subject
from regmill.present.labels import column_label
from regmill.present.number_text import signed
from regmill.problems import Problem, blame

_MOST_GROUP_LINES = 60
_MOST_NAMED_ABOVE = 5


@dataclass(frozen=True)
class Curve:
    x: np.ndarray
    values: dict[str, np.ndarray]  # the fit, and the ends of the intervals that are to be drawn
    label: str


def _profile(subject: Subject, name: str | None = None) -> Profile:
    predictors = subject.fit.design.formula.predictors
    if not predictors:
        raise NothingToDraw
    with blame("x"):
        along = Profile(subject.fit.design, find_column(name or subject.choices.x or predictors[0], predictors))
    if len(along.levels) > MOST_LEVELS:
        raise NothingToDraw(f"first predictor of at most {MOST_LEVELS} levels")
    return along


def _held(subject: Subject, along: Profile) -> list[str]:
    """The columns that stay put along the fit."""
    moving = {along.name, *subject.fit.design.moving_with([along.name])}
    return [name for name in subject.fit.design.formula.inputs if name not in moving]


def _curve(subject: Subject, along: Profile, label: str, bands: tuple[bool, bool], **place: Any) -> Curve:
    """`bands` says whether it usually has a confidence and a prediction band."""
    controls = subject.look.controls
    x = along.grid(place.get("rows", slice(None)), "x" in controls.log)
    values = predict(subject.fit, along.matrix(x, place.get("given")))
    shown = {"fit": True, "ci": controls.shows("confidence", bands[0]), "pi": controls.shows("prediction", bands[1])}
    return Curve(
        x, {key: own for key, own in values.items() if shown[key.split("_")[0]] and np.isfinite(own).any()}, label
    )


def _frame(
    subject: Subject, along: Profile, curves: list[Curve], varied: str | None = None
) -> tuple[Sheet, np.ndarray]:
    """The sheet, and each row's place along x."""
    sheet = Sheet(subject.look)
    ends = np.concatenate([values for curve in curves for values in curve.values.values()])
    across = Axis(subject.label(along.name), along.observed, levels=along.levels, dates=along.dates)
    sheet.panels[0].frame("", across, Axis(subject.outcome, subject.fit.design.outcome, ends))
    if set(_held(subject, along)) - {varied}:
        sheet.remark(subject.look.voice("The fit has the other predictors at their means"))
    return sheet, along.observed + jitter(len(along.observed)) if along.levels else along.observed


def _draw(panel: Panel, curve: Curve, index: int | None, shift: float = 0, skipped: int = 0) -> None:
    """`index` counts one of several curves. Along levels it is points with bars, moved aside by `shift`.

    So many colours are `skipped`, as the points have them.
    """
    voice, x, values = panel.look.voice, curve.x + shift, curve.values
    colour, marker, dashes = (
        (panel.accent, "o", "-") if index is None else (panel.series(index + skipped)[0], *panel.series(index)[1:])
    )
    alone, stepped = index is None, bool(panel.x.axis.levels)
    for key, label, shade, alpha, width in (
        ("pi", voice("95% prediction interval"), panel.grey if alone else colour, 0.15 if alone else 0.08, 14),
        ("ci", voice("95% confidence interval"), colour, 0.28 if alone else 0.18, 4),
    ):
        if f"{key}_low" in values:
            low, high, label = values[f"{key}_low"], values[f"{key}_high"], label if alone else ""
            if stepped:
                panel.segments((x, low), (x, high), shade, label, linewidth=width, alpha=1 if key == "ci" else 0.2)
            else:
                panel.band(x, low, high, shade, alpha, label)
    if stepped:
        style = {"marker": marker, "ms": 10, "mec": panel.ink, "linestyle": "" if alone else dashes, "zorder": 4}
        panel.line(x, values["fit"], colour, curve.label, **style)
    else:
        panel.line(x, values["fit"], colour, curve.label, linestyle=dashes)


def _name_rows(panel: Panel, subject: Subject, x: np.ndarray) -> None:
    y = subject.fit.design.outcome
    if not mark_residuals(panel, subject, x, subject.observed("fitted"), y):
        sizes = subject.observed("cooks" if "cooks" in subject.measures else "residual")
        subject.rows.show(panel, x, y, sizes, 0 if subject.record.outcome.form == "dummy" else 3)


def scatter(subject: Subject) -> Sheet:
    """A prediction band is for rows whose other predictors are given, so it is usual only where there are none."""
    along, design = _profile(subject), subject.fit.design
    with blame("by"):
        by = find_column(subject.choices.by, list(design.frame)) if subject.choices.by else None
    if by := by or usual_grouping(design, along.name):
        return _by_group(subject, along, by)
    curve = _curve(subject, along, subject.look.voice("Fit"), (True, not _held(subject, along)))
    sheet, x = _frame(subject, along, [curve])
    (panel,) = sheet.panels
    panel.points(x, design.outcome)
    _own_lines(panel, subject, along)
    _observed_shares(panel, subject, along)
    _draw(panel, curve, None)
    if subject.look.controls.smoother:
        panel.trend(along.observed, design.outcome, panel.ink, subject.look.voice("Smooth"))
    _name_rows(panel, subject, x)
    return sheet


def _observed_shares(panel: Panel, subject: Subject, along: Profile) -> None:
    """Points at 0 and 1 show little, so the share of ones in each of a few bins stands with them."""
    x, y = along.observed, subject.fit.design.outcome
    if subject.record.outcome.form == "dummy" and not along.levels and subject.look.controls.smoother is None:
        (at, shares), _ = binned_means(x, [x, y], int(np.clip(len(x) // 20, 2, 10)))
        panel.marks(at, shares, panel.ink, 7, subject.look.voice("Observed share"), marker="D", zorder=3.5)


def _own_lines(panel: Panel, subject: Subject, along: Profile) -> None:
    """Of each group that has an effect of its own, where nothing else moves its fit."""
    design = subject.fit.design
    others = _held(subject, along)
    if len(others) != 1 or along.levels or design.formula.offsets:
        return
    is_group = others[0] not in design.formula.predictors or design.frame[others[0]].dtype.kind not in "fiM"
    codes, groups = pd.factorize(design.frame[others[0]])
    if is_group and len(groups) <= _MOST_GROUP_LINES:
        order = np.lexsort((along.observed, codes))
        breaks = np.flatnonzero(np.diff(codes[order])) + 1
        x, y = (np.insert(values[order], breaks, np.nan) for values in (along.observed, subject.observed("fitted")))
        label = subject.look.voice("Fit of each {group}", group=column_label(others[0], subject.labels))
        panel.line(x, y, panel.grey, label, linewidth=1, zorder=2.5)


def _by_group(subject: Subject, along: Profile, by: str) -> Sheet:
    """A column that is not in the model only colours the points."""
    design, voice = subject.fit.design, subject.look.voice
    if by == along.name:
        raise Problem(f"{by} is already along the x axis. Choose another column.", "by")
    if len(settings := settings_of(design, by)) > MOST_COLOURS:
        raise Problem(f"{by} has {len(settings):,} values, and at most {MOST_COLOURS} can have a colour.", "by")
    labels = [_setting_label(subject, by, setting, index) for index, setting in enumerate(settings)]
    if in_model := by in design.formula.predictors:
        curves = [
            _curve(subject, along, label, (True, False), given={by: one.value}, rows=one.rows)
            for one, label in zip(settings, labels, strict=True)
        ]
    else:
        curves = [_curve(subject, along, voice("Fit"), (True, False))]
    sheet, x = _frame(subject, along, curves, by if in_model else None)
    (panel,), shifts, known = sheet.panels, np.zeros(len(settings)), design.frame[by].notna().to_numpy()
    if along.levels and in_model:
        shifts = (np.arange(len(settings)) - (len(settings) - 1) / 2) * 0.5 / len(settings)
        x = along.observed + (x - along.observed) / len(settings) + shifts @ [one.rows for one in settings]
    for index, setting in enumerate(settings):
        label = "" if in_model else labels[index]
        own = setting.rows & known
        panel.points(x[own], design.outcome[own], index, label, of=max(len(x), 150))
    if not known.all():
        sheet.remark(voice("Not shown, for a missing value: {rows}", rows=voice.rows(int((~known).sum()))))
    for index, curve in enumerate(curves):
        _draw(panel, curve, index, shifts[index], skipped=0 if in_model else len(settings))
    if settings[0].level is None:
        sheet.remark(voice("Each point has the colour of the nearest value"))
    if subject.choices.mark or subject.look.controls.labels or subject.named_rows:
        _name_rows(panel, subject, x)
    return sheet


def _setting_label(subject: Subject, by: str, setting: Setting, index: int) -> str:
    voice, value = subject.look.voice, setting.level
    if value is None:
        is_number = isinstance(setting.value, float | np.number)
        text = (
            signed(float(setting.value), None, voice.decimal)
            if is_number
            else as_text(pd.Series([setting.value.normalize()]))[0]
        )
        value = f"{(voice('low'), voice('mean'), voice('high'))[index]} ({text})"
    return voice("{name}: {value}", name=column_label(by, subject.labels), value=value)


def several_fits(subjects: list[Subject]) -> Sheet:
    first = max(subjects, key=lambda subject: subject.record.numbers["n"])
    if len({subject.record.outcome.factor for subject in subjects}) > 1:
        raise Problem("these models have different outcomes, so their fits share no axis. Leave one out.", "models")
    if len(subjects) > MOST_COLOURS:
        raise Problem(f"{len(subjects)} fits cannot be told apart. Show at most {MOST_COLOURS}.", "models")
    shared = [
        name
        for name in subjects[0].fit.design.formula.predictors
        if all(name in subject.fit.design.formula.predictors for subject in subjects)
    ]
    if not (shared or first.choices.x):
        raise Problem("these models share no predictor to draw them along. Leave one out.", "models")
    profiles = [_profile(subject, first.choices.x or shared[0]) for subject in subjects]
    along, curves = profiles[[one is first for one in subjects].index(True)], []
    for subject, own in zip(subjects, profiles, strict=True):
        curve = _curve(subject, own, subject.heading, (False, False))
        if set(own.levels) - set(along.levels) or (along.levels and not own.levels):
            along, first = own, subject
        curves.append(curve)
    sheet, x = _frame(first, along, curves)
    if not sheet.note and any(map(_held, subjects, profiles)):
        sheet.remark(first.look.voice("The fit has the other predictors at their means"))
    (panel,), y = sheet.panels, first.fit.design.outcome
    panel.points(x, y)
    _observed_shares(panel, first, along)
    for index, (curve, own) in enumerate(zip(curves, profiles, strict=True)):
        _draw(panel, Curve(_placed_along(along, own, curve.x), curve.values, curve.label), index, skipped=1)
    first.rows.show(panel, x, y, y - first.fit.fitted, usual=0)
    return sheet


def _placed_along(along: Profile, own: Profile, x: np.ndarray) -> np.ndarray:
    """One model may take as a number what another takes as levels."""
    if own.levels == along.levels:
        return x
    if own.levels:
        return np.array([along.levels.index(own.levels[at]) if own.levels[at] in along.levels else np.nan for at in x])
    if own.dates:
        raise Problem(f"one model takes {own.name} as a date, and another as levels. Draw them apart.", "models")
    return np.interp(x, np.array(along.levels, float), np.arange(len(along.levels)))


def influence(subject: Subject) -> Sheet:
    along, fit, voice = _profile(subject), subject.fit, subject.look.voice
    flagged, distances = subject.observed("influential"), subject.observed("cooks")
    matrix = along.matrix(grid := along.grid(log="x" in subject.look.controls.log))
    linear = fit.points(matrix).linear
    curves = [Curve(grid, {"fit": fit.mean(linear)}, voice("All rows"))]
    if count := int(flagged.sum()):
        change = coefficients_without_groups(fit, np.where(flagged, 0, -1))[0] - fit.estimate.coefficients
        moved = (matrix - fit.design.matrix.mean(axis=0) if fit.effects else matrix) @ np.nan_to_num(change)
        label = voice("Without the {rows} above 4/n", rows=voice.rows(count))
        curves.append(Curve(grid, {"fit": fit.mean(linear + moved)}, label))
    sheet, x = _frame(subject, along, curves)
    (panel,), y = sheet.panels, fit.design.outcome
    panel.points(x[~flagged], y[~flagged], of=len(x))
    if count:
        panel.points(x[flagged], y[flagged], 1, voice("Cook's distance above 4/n"), of=count if count < 300 else len(x))
    for curve, colour, dashes in zip(curves, (panel.ink, panel.accent), ("-", "--"), strict=False):
        panel.line(grid, curve.values["fit"], colour, curve.label, linestyle=dashes, marker="o" if along.levels else "")
    subject.rows.show(panel, x, y, distances, min(count, _MOST_NAMED_ABOVE))
    return sheet


def squares(subject: Subject) -> Sheet:
    """At one row: its distance from the mean, as the part that the fit explains and the residual."""
    if Offer.SUM_OF_SQUARES not in subject.kind.offers or not subject.fit.design.formula.has_constant:
        raise NothingToDraw("sums of squares about the mean")
    along, voice, y, fitted = (
        _profile(subject),
        subject.look.voice,
        subject.fit.design.outcome,
        subject.observed("fitted"),
    )
    mean = float(np.average(y, weights=subject.fit.weights))
    clearest = np.minimum(np.abs(fitted - mean), np.abs(y - fitted)) * ((fitted - mean) * (y - fitted) > 0)
    rows = subject.rows.find(subject.choices.mark, "mark") or [int(np.argmax(clearest.astype(np.float32)))]
    curve = _curve(subject, along, voice("Fit"), (False, False))
    sheet, x = _frame(subject, along, [curve])
    (panel,) = sheet.panels
    panel.points(x, y)
    _draw(panel, curve, None)
    panel.guide(y=mean, label=voice("Mean"))
    beside = panel.x.at(panel.x.share(x[rows]) + np.where(panel.x.share(x[rows]) > 0.5, -0.018, 0.018))
    for label, colour, at, start, end in (
        (voice("Total"), panel.ink, beside, mean, y[rows]),
        (voice("Explained"), panel.colours[3], x[rows], mean, fitted[rows]),
        (voice("Residual"), panel.colours[2], x[rows], fitted[rows], y[rows]),
    ):
        size = f" ({signed(float((end - start)[0]), '+.3g', voice.decimal)})" if len(rows) == 1 else ""
        panel.segments((at, start), (at, end), colour, label + size, linewidth=4.5, zorder=3.5)
    if subject.look.controls.labels != 0:
        subject.rows.write(panel, np.array(rows), x[rows], y[rows])
    return sheet
