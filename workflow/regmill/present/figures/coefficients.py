"""Estimates with their intervals: of terms, and over the time of an event study."""

from collections import Counter
from typing import Any

import numpy as np

from regmill.analysis.robustness import MOST_READ_LEVELS
from regmill.config.schema.tables import TableOptions
from regmill.files import Json
from regmill.present.figures.panel import Panel
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import MOST_PANELS, NothingToDraw, Sheet
from regmill.present.labels import factor_label
from regmill.present.number_text import signed
from regmill.present.tables.lines import Column, Line, arrange, label_of, spelling
from regmill.problems import Problem, suggest
from regmill.records.datasets import Labels
from regmill.records.looks import Choices, Look
from regmill.records.models import Coefficient, Fitted

_MOST_NAMED = 30
Rows = list[tuple[str, Json | None]]


def coefficients(columns: list[Column], options: TableOptions, look: Look) -> Sheet:
    """Each has its own units, and so its own axis. Of one model, the levels of a factor share one."""
    lines = arrange(columns, options)[0]
    if not options.keep:  # the intercept and fixed effects would crowd out the rest
        sizes = Counter(line.term for line in lines)
        lines = [line for line in lines if line.key != "Intercept" and sizes[line.term] < MOST_READ_LEVELS] or lines
    groups: dict[str, Rows] = {}
    for line in lines:
        if len(columns) > 1:
            groups[label_of(line, options)] = [(column.heading, column.term_for(line)) for column in columns]
        else:
            several = sum(other.term == line.term for other in lines) > 1
            title, name = (line.term_label, _level_name(line)) if several else (label_of(line, options), "")
            groups.setdefault(title, []).append((name, columns[0].term_for(line)))
    shown = list(groups.items())[:MOST_PANELS]
    if not shown:
        raise NothingToDraw
    across = (
        1
        if len(shown) == 1 or (len(shown) <= 3 and len(columns) == 1)
        else 2
        if len(shown) <= 4 or (len(shown) <= 8 and len(columns) == 1)
        else 3
    )
    tallest = min(max(len(rows) for _, rows in shown), _MOST_NAMED)
    tall = 0.8 + -(-len(shown) // across) * (1.1 + 0.3 * tallest)
    sheet = Sheet(
        look,
        len(shown),
        across,
        ((9.0, 10.0, 12.0)[across - 1], float(np.clip(tall, 3.6, 8))),
        "y" * (len(columns) > 1),
    )
    sheet.remark(look.voice("Estimates with 95% intervals") if look.controls.shows("confidence") else "")
    sheet.leave_out(len(groups) - len(shown))
    for panel, (title, rows) in zip(sheet.panels, shown, strict=True):
        _intervals(panel, title, rows)
    return sheet


def _level_name(line: Line) -> str:
    return line.label.removeprefix(f"{line.term_label}: ")


def _ends(terms: list[Json | None], look: Look) -> np.ndarray:
    """The estimates, and the low and high ends."""
    ends = np.array([[(term or {}).get(key) for term in terms] for key in ("estimate", "low", "high")], float)
    return ends if look.controls.shows("confidence") else ends * [[1], [np.nan], [np.nan]]


def _intervals(panel: Panel, title: str, rows: Rows) -> None:
    (estimates, low, high), places = _ends([term for _, term in rows], panel.look), np.arange(len(rows))
    panel.frame(title, Axis("", estimates, [0, *low, *high]), Axis("", levels=[name for name, _ in rows]))
    panel.guide(x=0)
    few = len(rows) <= _MOST_NAMED
    panel.segments((low, places), (high, places), panel.main, linewidth=3 if few else 0.6, zorder=2)
    panel.marks(estimates, places, panel.ink, 9 if few else 3, zorder=3)
    if len(rows) == 1 and np.isfinite(estimates[0]) and panel.look.controls.labels != 0:
        panel.title = f"{title} ({signed(float(estimates[0]), None, panel.look.voice.decimal)})"


def event_study(headings: list[str], fits: list[Fitted], labels: Labels, choices: Choices, look: Look) -> Sheet:
    courses = [_course(fit, choices.term) for fit in fits]
    periods = list(dict.fromkeys(period for _, course in courses for period in course))
    try:
        places, levels = dict(zip(periods, map(float, periods), strict=True)), []
    except ValueError:
        levels = sorted(periods)
        places = {period: float(at) for at, period in enumerate(levels)}
    ends = [_ends(list(course.values()), look) for _, course in courses]
    sheet, voice, spots = Sheet(look), look.voice, np.sort(list(places.values()))
    across = Axis(
        factor_label(courses[0][0], labels, True), spots, levels=levels, ordered=True, whole=not (spots % 1).any()
    )
    up = Axis(
        voice("Estimate"), np.concatenate([own[0] for own in ends]), np.concatenate([own.ravel() for own in ends])
    )
    (panel,), step = sheet.panels, float(np.diff(spots).min()) if len(spots) > 1 else 1.0
    panel.frame("", across, up)
    panel.guide(y=0)
    base = [places[period] for period, term in courses[0][1].items() if term is _BASE]
    if choices.event is not None or base == [-1]:
        panel.guide(x=-0.5 if choices.event is None else choices.event)
    for index, (heading, (_, course), (estimates, low, high)) in enumerate(zip(headings, courses, ends, strict=True)):
        x = np.array([places[period] for period in course]) + (index - (len(fits) - 1) / 2) * step * 0.5 / len(fits)
        (colour, marker, _), order = panel.series(index), np.argsort(x)
        panel.segments((x, low), (x, high), colour)
        panel.line(
            x[order], estimates[order], colour, heading if len(fits) > 1 else "", marker=marker, ms=8, linewidth=1
        )
        hollow = x[[term is _BASE for term in course.values()]]
        panel.marks(hollow, 0 * hollow, colour, 8, marker=marker, mew=1.5, mfc=look.style.background, zorder=4)
    sheet.remark(voice("Estimates with 95% intervals") if look.controls.shows("confidence") else "")
    sheet.remark(voice("The hollow point is the reference") if base else "")
    return sheet


_BASE: Json = {"estimate": 0.0}


def _course(fit: Fitted, wanted: str | None) -> tuple[Any, dict[str, Json | None]]:
    """The factor that counts time, and its estimates by level. By default an interaction, or the longest factor."""
    terms: dict[str, list[Coefficient]] = {}
    for one in fit.coefficients:
        if any(part.level for part in one.parts):
            terms.setdefault(one.term, []).append(one)

    def names(own: list[Coefficient]) -> set[str]:
        spellings = (own[0].term, ":".join(part.factor for part in own[0].parts))
        return {*map(spelling, spellings), *(part.factor for part in own[0].parts if part.level)}

    found = [own for own in terms.values() if wanted is None or spelling(wanted) in names(own)]
    if not found:
        if wanted is None:
            raise NothingToDraw("factor that counts time")
        raise Problem(
            f"the model has no factor '{wanted}'. Write it as C({wanted}) there. {suggest(wanted, terms)}", "term"
        )

    def counts_time(own: list[Coefficient]) -> bool:
        return all(any(str(part.level).lstrip("-")[:1].isdigit() for part in one.parts) for one in own)

    exact = [own for own in found if wanted and spelling(wanted) == spelling(own[0].term)]
    best = max(exact or found, key=lambda own: (counts_time(own), len(own[0].parts), len(own)))
    at = max(range(len(best[0].parts)), key=lambda index: len({one.parts[index].level for one in best}))
    course: dict[str, Json | None] = {str(one.parts[at].level): fit.numbers["terms"][one.key] for one in best}
    if len(course) < len(best):
        raise Problem(f"{best[0].term} has several coefficients for each period. Name another term.", "term")
    part = best[0].parts[at]
    return part, course | ({part.reference: _BASE} if part.reference and part.reference not in course else {})
