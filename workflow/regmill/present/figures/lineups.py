"""Figures of several models: their coefficients, their errors on unseen rows, and how often a search picks them."""

from collections import Counter
from typing import Any

import numpy as np

from regmill.analysis.robustness import MOST_READ_LEVELS
from regmill.config.schema.tables import TableOptions
from regmill.present.figures.panel import BLACK, BLUE, GREY, RED, Panel, shorten
from regmill.present.figures.sheet import Sheet, blank_sheet
from regmill.present.figures.subject import MOST_PANELS, NothingToDraw
from regmill.present.number_text import format_value
from regmill.present.tables.evaluation import BASELINE, measures_of
from regmill.present.tables.regression import Column, arrange, label_of
from regmill.present.tables.selection import model_text
from regmill.records.lineups import Evaluated, Selected
from regmill.records.models import (
    ShownModel,
)

_MOST_NAMED = 30


def coefficients(columns: list[Column], options: TableOptions, decimal: str) -> Sheet:
    """A panel per coefficient, since each has its own units. One model alone has them all in one panel."""
    lines = arrange(columns, options)[0]
    if not options.keep:  # the intercept and fixed effects would crowd out the rest
        sizes = Counter(line.term for line in lines)
        lines = [line for line in lines if line.key != "Intercept" and sizes[line.term] < MOST_READ_LEVELS] or lines
    if not lines:
        raise NothingToDraw
    if len(columns) == 1:
        rows = {"": [(label_of(line, options), columns[0].numbers["terms"][line.key]) for line in lines]}
    else:
        rows = {
            label_of(line, options): [(column.heading, column.numbers["terms"].get(line.key)) for column in columns]
            for line in lines[:MOST_PANELS]
        }
    sheet = _sheet_for([name for name, _ in next(iter(rows.values()))], len(rows), decimal)
    for panel, (title, terms) in zip(sheet.panels, rows.items(), strict=True):
        ends = np.array([[(term or {}).get(key) for key in ("estimate", "low", "high")] for _, term in terms], float)
        places = _rows(panel, title, "Estimate, 95% interval", [name for name, _ in terms], [0, *ends.flat])
        panel.line((0, 0), panel.y_range, GREY, linewidth=1.2, linestyle="--")
        few = len(terms) <= _MOST_NAMED
        panel.axes.hlines(places, ends[:, 1], ends[:, 2], BLUE, linewidth=3 if few else 0.6, zorder=2)
        panel.marks(ends[:, 0], places, BLACK, 9 if few else 3, zorder=3)
    return sheet


def errors(models: list[ShownModel], evaluation: Evaluated, decimal: str) -> Sheet:
    loss, (name, format) = next(iter(measures_of(evaluation).items()))
    bars = [(model.label, scores[loss], False) for model, scores in zip(models, evaluation.models, strict=True)]
    bars = sorted(bars, key=lambda bar: bar[1])[: _MOST_NAMED - 1] if len(bars) >= _MOST_NAMED else bars
    bars.append((BASELINE, evaluation.numbers["baseline"][loss], True))
    sheet = _sheet_for([label for label, _, _ in bars], 1, decimal)
    _bars(sheet.panels[0], "Error on unseen rows", f"{name} (lower is better)", bars, format, GREY)
    return sheet


def stability(selection: Selected, decimal: str) -> Sheet:
    return _shares(
        "How often each term is chosen",
        [(one.terms[0], one.share, one.chosen) for one in selection.term_shares],
        decimal,
    )


def chosen_models(selection: Selected, decimal: str) -> Sheet:
    """The terms that all of them have are left out of the labels, which then show how the models differ."""
    listed = [(one.terms, one.share, one.chosen) for one in selection.model_shares]
    common = set.intersection(*(set(terms) for terms, _, _ in listed)) if len(listed) > 1 else set()
    shares = []
    for terms, share, own in listed:
        text = model_text(["…"] * bool(common) + [term for term in terms if term not in common])
        shares.append((text if len(text) < 40 else shorten(f"{len(terms)} terms: {text}", 39), share, own))
    return _shares("The most chosen models", shares, decimal)


def _shares(title: str, shares: list[Any], decimal: str) -> Sheet:
    bars = [(f"{name} *" if own else name, share, own) for name, share, own in shares[:_MOST_NAMED]]
    sheet = _sheet_for([name for name, _, _ in bars], 1, decimal)
    _bars(sheet.panels[0], title, "Share of resamples (* chosen on all rows)", bars, ".1%", RED)
    return sheet


def _sheet_for(names: list[str], panels: int, decimal: str) -> Sheet:
    margin = min(0.4 + 0.115 * max(map(len, names)), 4.6 if panels == 1 else 2.1)
    return blank_sheet(
        panels, decimal, 1.7 + min(len(names), _MOST_NAMED) * (0.5 if len(names) < 8 else 0.27), round(margin, 1)
    )


def _rows(panel: Panel, title: str, label: str, names: list[str], values: Any) -> np.ndarray:
    places, step = -np.arange(len(names)), -(-len(names) // _MOST_NAMED)
    panel.frame(title, label, "", values, [0.4, 0.6 - len(names)])
    room = int((panel.margin - 0.1) / 0.105)
    panel.ticks("y", places[::step], [shorten(name, room) for name in names[::step]])
    return places


def _bars(panel: Panel, title: str, label: str, bars: list[Any], format: str, marked: str) -> None:
    names, values, flags = map(list, zip(*bars, strict=True))
    places = _rows(panel, title, label, names, [0, 1.12 * max(values)])
    panel.axes.barh(places, values, 0.7, color=[marked if flag else BLUE for flag in flags], zorder=2)
    for place, value in zip(places, values, strict=True):
        panel.note(value, place, " " + format_value(value, format, panel.decimal), BLACK, va="center")
