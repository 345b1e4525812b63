"""Bars for several models: their errors on unseen rows, and how often a search picks them."""

from typing import NamedTuple

import numpy as np

from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import Sheet
from regmill.present.labels import column_label
from regmill.present.number_text import format_value
from regmill.present.tables.evaluation import measures_of
from regmill.present.tables.selection import model_text
from regmill.records.datasets import Labels
from regmill.records.lineups import Evaluated, Selected
from regmill.records.looks import Look
from regmill.records.models import ShownModel

_MOST_NAMED = 30


class Bar(NamedTuple):
    name: str
    length: float
    apart: bool


def errors(models: list[ShownModel], evaluation: Evaluated, look: Look) -> Sheet:
    voice, (loss, (name, format)) = look.voice, next(iter(measures_of(evaluation).items()))
    bars = [Bar(model.label, scores[loss], False) for model, scores in zip(models, evaluation.models, strict=True)]
    bars = sorted(bars, key=lambda bar: bar.length) if len(bars) >= _MOST_NAMED else bars
    bars.insert(_MOST_NAMED - 1, Bar(voice("Baseline (mean)"), evaluation.numbers["baseline"][loss], True))
    label = voice("{measure} (lower is better)", measure=voice(name))
    return _bars(look, voice("Error on unseen rows"), label, bars, format, highlight=False)


def stability(selection: Selected, labels: Labels, look: Look) -> Sheet:
    bars = [Bar(column_label(one.terms[0], labels), one.share, one.chosen) for one in selection.term_shares]
    return _shares(look.voice("How often each term is chosen"), bars, look)


def chosen_models(selection: Selected, look: Look) -> Sheet:
    """The terms that all of them have are left out of the labels, which then show how the models differ."""
    listed = selection.model_shares
    common = set.intersection(*(set(one.terms) for one in listed)) if len(listed) > 1 else set()
    bars = []
    for one in listed:
        text = model_text([*(["…"] if common else []), *(term for term in one.terms if term not in common)], look.voice)
        text = text if len(text) < 40 else look.voice("{n} terms: {terms}", n=len(one.terms), terms=text)
        bars.append(Bar(text, one.share, one.chosen))
    return _shares(look.voice("The most chosen models"), bars, look)


def _shares(title: str, bars: list[Bar], look: Look) -> Sheet:
    bars = [Bar(f"* {bar.name}" if bar.apart else bar.name, 100 * bar.length, bar.apart) for bar in bars]
    return _bars(look, title, look.voice("% of resamples (* chosen on all rows)"), bars, ".1f", highlight=True)


def _bars(look: Look, title: str, label: str, bars: list[Bar], format: str, highlight: bool) -> Sheet:
    names, lengths, apart = map(np.array, zip(*bars[:_MOST_NAMED], strict=True))
    sheet = Sheet(look, size=(9.0, round(min(1.7 + 0.5 * len(names), 4.4 + 0.12 * len(names)), 1)))
    sheet.leave_out(len(bars) - _MOST_NAMED)
    (panel,), places = sheet.panels, np.arange(len(names))
    panel.frame(title, Axis(label, lengths, 1.12 * lengths, from_zero=True), Axis("", levels=names.tolist()))
    for rows, colour in ((~apart, panel.main), (apart, panel.accent if highlight else panel.grey)):
        panel.boxes((0, places[rows] - 0.35), (lengths[rows], places[rows] + 0.35), colour)
    for place, length in enumerate(lengths.tolist()) if look.controls.labels != 0 else ():
        panel.note(length, place, " " + format_value(length, format, look.voice.decimal), panel.ink, va="center")
    return sheet
