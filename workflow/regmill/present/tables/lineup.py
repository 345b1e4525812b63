"""From a project's stored fits to the columns and notes of a regression table."""

from collections.abc import Iterable

from msgspec import Struct

from regmill.config.schema.tables import TableOptions
from regmill.present.labels import coefficient_label, errors_label, factor_label, outcome_label, term_label
from regmill.present.tables.neutral import Cell, Table
from regmill.present.tables.regression import Column, Line, regression_table
from regmill.problems import Problem, counted, listing, suggest
from regmill.records.datasets import Labels
from regmill.records.models import (
    Fitted,
    ShownModel,
)


class Lineup(Struct, frozen=True):
    """How several fits are shown together."""

    models: list[ShownModel]
    labels: Labels
    options: TableOptions
    decimal: str


def lineup_table(lineup: Lineup, fits: list[Fitted], notes: Iterable[str] = ()) -> Table:
    columns = columns_of(lineup, fits)
    traits = {
        "Outcome": [outcome_label(fit.outcome, lineup.labels) for fit in fits],
        "Estimator": list(map(estimator_label, fits)),
        "Weights": [fit.model.weights or "none" for fit in fits],
    }
    alike = {name: values[0] for name, values in traits.items() if len(set(values)) == 1}
    shared = " ".join(f"{name}: {value}." for name, value in alike.items() if value not in ("Least squares", "none"))
    own = _model_notes(lineup, fits, [column.heading for column in columns])
    table = regression_table(columns, lineup.options, list(filter(None, [shared, *own, *notes])), lineup.decimal)
    if differing := [[Cell(name), *map(Cell, values)] for name, values in traits.items() if name not in alike]:
        table.blocks.insert(0, differing)
    return table


def estimator_label(fit: Fitted) -> str:
    return fit.model.penalty.kind.capitalize() if fit.model.penalty else fit.model.kind.label


def columns_of(lineup: Lineup, fits: list[Fitted]) -> list[Column]:
    headings = headings_of(lineup)
    return [
        Column(heading, lines_of(fit, lineup.labels), fit.numbers, errors_label(fit.model))
        for heading, fit in zip(headings, fits, strict=True)
    ]


def lines_of(fit: Fitted, labels: Labels) -> list[Line]:
    lines = []
    for one in fit.coefficients:
        written = ":".join(part.factor for part in one.parts) or "Intercept"
        names = (one.name, one.term, written)
        lines.append(Line(one.key, coefficient_label(one, labels), names, one.term, term_label(one, labels)))
    return lines


def headings_of(lineup: Lineup) -> list[str]:
    given, models = lineup.options.names or {}, lineup.models
    if isinstance(given, list):
        if len(given) != len(models):
            raise Problem(
                f"there are {counted(len(given), 'name')} for {counted(len(models), 'model')}. Give one each.", "names"
            )
        return given
    known = [model.name for model in models]
    if unknown := set(given) - set(known):
        raise Problem(f"there is no model '{min(unknown)}' here. {suggest(min(unknown), known)}", "names")
    return [given.get(model.name, model.label) for model in models]


def _model_notes(lineup: Lineup, fits: list[Fitted], headings: list[str]) -> list[str]:
    said: dict[str, list[str]] = {}
    for model, fit, heading in zip(lineup.models, fits, headings, strict=True):
        parts = [part for one in fit.coefficients for part in one.parts]
        references = {factor_label(part, lineup.labels): part.reference for part in parts if part.reference}
        notes = [f"Reference level of {factor}: {level}." for factor, level in references.items()]
        if model.exploratory:
            notes.append("Exploratory: the terms were selected on these rows, so the p-values are too small.")
        if not fit.intercept and fit.numbers["r2"] is not None:
            notes.append("No intercept, so R² is uncentred.")
        if fit.model.filter:
            notes.append(f"Only rows where {fit.model.filter}.")
        if model.exclude:
            reasons = "; ".join(f"{one.where} ({one.reason})" for one in model.exclude)
            notes.append(f"Excludes {counted(fit.numbers['n_excluded'], 'row')}: {reasons}.")
        for note in notes:
            said.setdefault(note, []).append(heading)
    return [note if len(who) == len(fits) else f"{listing(who)}: {note}" for note, who in said.items()]
