"""A model's summary, laid out once and written as text or HTML."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from regmill.config.yaml_text import scalar_text
from regmill.files import Json
from regmill.present.formats import html, plain
from regmill.present.labels import coefficient_label, errors_label, estimator_label, event_label
from regmill.present.tables.foot import STATISTICS
from regmill.present.tables.neutral import Cell, Table, number_cell
from regmill.present.words.facts import estimator_facts, hypothesis_lines
from regmill.present.words.sentences import slope_sentences
from regmill.present.words.verdicts import Verdict, course_sentences
from regmill.present.words.wording import Wording
from regmill.records.findings import Course, Topic
from regmill.records.models import (
    Diagnosed,
    Fitted,
    ShownModel,
)

_TERM_FIELDS = {"estimate": ("Estimate", ".4g"), "se": ("SE", ".3g"), "statistic": ("t", ".2f"), "p": ("p", "p")}
_TERM_FIELDS |= {"low": ("95% low", ".4g"), "high": ("95% high", ".4g")}
_SCREENS = {
    "outlier": "Outliers (standardised residual beyond ±2)",
    "high_leverage": "Leverage points (above 2k/n)",
    "influential": "Influential points (Cook's D above 4/n)",
}
_MISLEAD_SLOPES = {
    Topic.CURVATURE,
    Topic.TREND,
    Topic.SEASON,
    Topic.PERIOD_EFFECTS,
    Topic.GROUP_EFFECT,
    Topic.UNIT_ROOT,
}


class Section(NamedTuple):
    heading: str
    items: list[str]
    table: Table | None = None
    config: str = ""  # lines to paste
    always: bool = False  # its heading says something even without items


class Subject(NamedTuple):
    """What a summary tells of, beside the fit that its wording has."""

    model: ShownModel
    diagnosis: Diagnosed
    verdicts: list[Verdict]
    full: Fitted | None  # with its excluded rows
    origins: dict[str, str]
    undeclared_time: str | None


def summarise_model(subject: Subject, say: Wording) -> list[Section]:
    fit, model, flagged = say.fit, subject.model, subject.diagnosis.flagged
    numbers = fit.numbers | subject.diagnosis.numbers
    sections = [
        Section(fit.model.formula, list(_basics(say, numbers, model)), _coefficients(say, numbers, subject.full))
    ]
    sections += [
        Section(f"{one.question.capitalize()}? {one.status.capitalize()}.", one.sentences, always=True)
        for one in subject.verdicts
    ]
    sections.append(_course(subject, subject.diagnosis.appraisal.course, say))
    sections.append(Section("Hypotheses", list(hypothesis_lines(say))))
    slopes = slope_sentences(say, numbers, subject.origins)
    if slopes and _MISLEAD_SLOPES.intersection(subject.diagnosis.appraisal.alarms):
        slopes.insert(0, say.sentence("course", "slopes_mislead"))
    sections.append(Section("Slopes: associations, not causes", slopes))
    rows = [
        f"{_SCREENS[screen]}: {', '.join(f'{row} ({say.number(x)})' for row, x in worst)}"
        for screen, worst in flagged.items()
        if worst
    ]
    sections.append(Section("Flagged rows, the largest first", rows))
    sections.append(Section("Named rows and predictions", list(_points(numbers, say))))
    return [section for section in sections if section.items or section.always]


def _course(subject: Subject, course: Course, say: Wording) -> Section:
    heading = say.sentence("course", "heading")
    if not course.settings:
        stays = [topic for topic in course.left if topic in _MISLEAD_SLOPES]
        return Section(heading, [say.sentence("course", "no_mend", topics=stays)] if stays else [])
    items = list(course_sentences(course, say, subject.undeclared_time, bool(subject.diagnosis.numbers["predictions"])))
    settings = dict(course.settings)
    if subject.model.exploratory:
        settings = {"formula": scalar_text(say.fit.model.formula)} | settings
    items.append(say.sentence("course", "paste_selection" if subject.model.exploratory else "paste"))
    return Section(heading, items, config="\n".join(f"{key}: {value}" for key, value in settings.items()))


def _basics(say: Wording, numbers: Json, model: ShownModel) -> Iterator[str]:
    fit = say.fit
    text = f"{estimator_label(fit.model)} on {say.counted(numbers['n'], 'row')}" + (
        f" where {fit.model.filter}" if fit.model.filter else ""
    )
    text += f", weighted by {fit.model.weights}" if fit.model.weights else ""
    text += f"; {say.number(numbers['n_dropped'])} dropped for a missing value or a zero weight."
    yield f"{text} Errors: {errors_label(fit.model)}."
    if fit.outcome.form == "dummy":
        yield f"It models the probability of {event_label(fit.outcome, {})}."
    keys = [key for key in ("r2", "r2_adj", "pseudo_r2", "rse", "lambda", "aic", "bic") if numbers.get(key) is not None]
    measures = [
        f"{STATISTICS[key][0]} {number_cell(numbers[key], STATISTICS[key][1], say.decimal).text}" for key in keys
    ]
    test, name = ("f", "F") if "lr" not in numbers else ("lr", "likelihood-ratio χ²")
    measures += (
        [f"{name} {say.number(numbers[test])} ({say.p(numbers[f'{test}_p'])})"] if numbers[test] is not None else []
    )
    yield ", ".join(measures) + ("." if fit.intercept or numbers["r2"] is None else ". R² is uncentred.")
    yield from estimator_facts(numbers, say)
    if squares := numbers.get("sums_of_squares"):
        yield (
            "Sums of squares: "
            + ", ".join(f"{name} {say.number(x['ss'])} ({say.number(x['df'])} df)" for name, x in squares.items())
            + "."
        )
    if model.exploratory:
        yield "Exploratory: the terms were selected on these rows, so the p-values are too small."
    for exclusion in model.exclude:
        yield f"Excluded: {exclusion.where}, because: {exclusion.reason}"


def _coefficients(say: Wording, numbers: Json, full: Fitted | None) -> Table:
    fit, labels = say.fit, say.labels
    fields = {"estimate": _TERM_FIELDS["estimate"]} if fit.model.penalty else dict(_TERM_FIELDS)
    if fit.model.kind.statistic == "z" and not fit.model.penalty:
        fields["statistic"] = ("z", ".2f")
    if ratio := fit.model.kind.ratio:
        fields[ratio] = (ratio.replace("_", " ").capitalize(), ".3g")
    rows = []
    for one in fit.coefficients:
        term = numbers["terms"][one.key]
        rows.append(
            [
                Cell(coefficient_label(one, labels)),
                *(number_cell(term[key], f, say.decimal) for key, (_, f) in fields.items()),
            ]
        )
        if full:
            kept_in = full.numbers["terms"].get(one.key, {})
            rows[-1] += [number_cell(kept_in.get(key), _TERM_FIELDS[key][1], say.decimal) for key in ("estimate", "se")]
    beside = [f"With all {say.number(full.numbers['n'])} rows", "SE"] if full else []
    return Table(["", *(heading for heading, _ in fields.values()), *beside], [rows])


def _points(numbers: Json, say: Wording) -> Iterator[str]:
    for name, row in numbers["rows"].items():
        yield (
            f"{name}: " + ", ".join(f"{key} {say.number(row[key])}" for key in ("observed", "fitted", "residual")) + "."
        )
    for name, point in numbers["predictions"].items():
        text = f"{name}: predicted {say.number(point['fit'])}"
        for kind, meaning in (("ci", "95% interval for the mean"), ("pi", "for a new row")):
            if point.get(f"{kind}_low") is not None:
                text += f"; {meaning} {say.number(point[f'{kind}_low'])} to {say.number(point[f'{kind}_high'])}"
        yield text + (". This point lies outside the data, so it extrapolates." if point["extrapolates"] else ".")


def as_text(title: str, sections: list[Section]) -> str:
    parts = [plain.escape(title)]
    for heading, items, table, config, _ in sections:
        lines = [
            textwrap.fill(plain.escape(item), 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
            for item in items
        ]
        parts.append("\n".join([plain.escape(heading), *lines]))
        parts += [textwrap.indent("\n".join(map(plain.escape, config.splitlines())), "    ")] if config else []
        parts += [plain.render(table).rstrip()] if table else []
    return "\n\n".join(parts) + "\n"


def as_html(sections: list[Section]) -> str:
    parts = []
    for heading, items, table, config, _ in sections:
        parts.append(
            f"<h4>{html.escape(heading)}</h4><ul>{''.join(f'<li>{html.escape(item)}</li>' for item in items)}</ul>"
        )
        if lines := "\n".join(f"    {html.escape(line)}" for line in config.splitlines()):
            parts.append(f'<pre style="overflow-x: auto"><code>{lines}</code></pre>')
        parts += [html.render(table)] if table else []
    return "".join(parts)
