"""The predicted effects of the groups in a mixed model."""

from typing import Any

import numpy as np
import pandas as pd

from regmill.analysis.crowds import settled
from regmill.present.figures.panel import Panel
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import NothingToDraw, Sheet
from regmill.present.figures.subject import Subject
from regmill.present.labels import coefficient_label, column_label

_MOST_NAMED, _MOST_BARS = 30, 200


def _effects(subject: Subject) -> list[pd.DataFrame]:
    """Of each grouping and term, by level, in the order of the grouping's first term."""
    if "random" not in subject.kind.reads:
        raise NothingToDraw("random effects")
    fit: Any = subject.fit
    found = []
    for _, own in fit.group_effects().groupby("group", sort=False):
        terms = [rows for _, rows in own.groupby("term", sort=False)]
        order = np.argsort(-settled(terms[0]["effect"].to_numpy()), kind="stable")
        found += [rows.iloc[order] for rows in terms]
    return found


def _draw(panel: Panel, subject: Subject, effects: pd.DataFrame, named: bool) -> None:
    voice, first, places = subject.look.voice, effects.iloc[0], np.arange(len(effects))
    x, margins = effects["effect"].to_numpy(float), 2 * effects["sd"].to_numpy(float)
    labels = {one.key: coefficient_label(one, subject.labels, voice) for one in subject.record.coefficients}
    group = column_label(first["group"], subject.labels)
    if named and len(x) <= _MOST_NAMED:
        up = Axis(group, levels=effects["level"].tolist())
    else:
        up = Axis(voice("Rank of {group}", group=group), places := len(x) - places, whole=True)
    barred = len(x) <= _MOST_BARS and subject.look.controls.shows("confidence") and np.isfinite(margins).all()
    label = voice("Predicted effect ± 2 SD") if barred else voice("Predicted effect")
    across = Axis(label, x, [0, *(x - margins), *(x + margins)] if barred else [0])
    panel.frame(voice("Random effects: {term}", term=labels.get(first["term"], first["term"])), across, up)
    panel.guide(x=0)
    if barred:
        panel.segments((x - margins, places), (x + margins, places), panel.main, linewidth=1.4, alpha=0.6, zorder=2)
    panel.points(x, places)


def first_random_effect(panel: Panel, subject: Subject) -> None:
    _draw(panel, subject, _effects(subject)[0], named=False)


def random_effects(subject: Subject) -> Sheet:
    sheet, shown = subject.sheet_for(_effects(subject))
    for panel, effects in zip(sheet.panels, shown, strict=True):
        _draw(panel, subject, effects, named=subject.look.controls.labels != 0)
    return sheet
