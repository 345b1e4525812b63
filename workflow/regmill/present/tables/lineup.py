"""From a project's stored fits to the columns and notes of a regression table."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from regmill.config.formula import parse_formula, term_name
from regmill.config.schema.tables import TableOptions
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.labels import (
    coefficient_label,
    column_label,
    errors_label,
    estimator_label,
    factor_label,
    outcome_label,
    term_label,
)
from regmill.present.tables.lines import Column, Line, arrange
from regmill.present.tables.neutral import Cell, Table
from regmill.present.tables.regression import regression_table
from regmill.problems import Problem, counted, suggest
from regmill.records.datasets import Labels
from regmill.records.models import Fitted, ShownModel


class Lineup(Struct, frozen=True):
    """How one fit is shown, or several together."""

    models: list[ShownModel]
    labels: Labels
    options: TableOptions
    voice: Voice


def lineup_table(lineup: Lineup, fits: list[Fitted], more: Sequence[Json] = (), notes: Iterable[str] = ()) -> Table:
    columns, (shared, differing) = columns_of(lineup, fits, more), traits_of(lineup, fits)
    notes = [shared, *model_notes(lineup, fits, columns), *notes]
    table = regression_table(columns, lineup.options, notes, lineup.voice)
    if unsaid := [row for row in differing if [cell.text for cell in row[1:]] != table.header[1:]]:
        table.blocks.insert(0, unsaid)
    return table


def traits_of(lineup: Lineup, fits: list[Fitted]) -> tuple[str, list[list[Cell]]]:
    """A note of what the models share, and rows for what they do not."""
    voice, shared, differing = lineup.voice, [], []
    weights = [fit.model.weights and column_label(fit.model.weights, lineup.labels) for fit in fits]
    traits = (  # with what goes without saying
        (voice("Outcome"), [outcome_label(fit.outcome, lineup.labels) for fit in fits], None),
        (voice("Estimator"), [estimator_label(fit.model, voice) for fit in fits], voice("Least squares")),
        (voice("Weights"), [name or voice("none") for name in weights], voice("none")),
    )
    for name, values, usual in traits:
        if len(set(values)) > 1:
            differing.append([Cell(name), *map(Cell, values)])
        elif values[0] != usual:
            shared.append(voice("{name}: {value}", name=name, value=values[0]) + ".")
    return " ".join(shared), differing


def columns_of(lineup: Lineup, fits: list[Fitted], more: Sequence[Json] = ()) -> list[Column]:
    """`more` has further numbers of each model."""
    columns = []
    for heading, fit, further in zip(headings_of(lineup), fits, more or [{}] * len(fits), strict=True):
        absorbed = {
            term_name(term): " × ".join(column_label(factor.written, lineup.labels) for factor in term)
            for term in parse_formula(fit.model.formula).absorbed
        }
        lines = lines_of(fit, lineup.labels, lineup.voice)
        hypotheses = {name: _hypothesis_text(given, lines) for name, given in fit.model.hypotheses}
        errors = None if fit.model.penalty else errors_label(fit.model, lineup.labels, lineup.voice)
        columns.append(Column(heading, lines, further | fit.numbers, errors, absorbed, hypotheses))
    return columns


def _hypothesis_text(given: str | Sequence[str], lines: list[Line]) -> str:
    """With each term under the label of its row. A name before a bracket is a function, and within fit() a point."""
    labels = {line.key: line.label for line in lines}
    text = (given if isinstance(given, str) else "; ".join(given)).replace("==", "=")
    return re.sub(r"\bfit\(\w+\)|\w+\(?", lambda found: labels.get(found[0], found[0]), text)


def lines_of(fit: Fitted, labels: Labels, voice: Voice) -> list[Line]:
    lines = []
    for one in fit.coefficients:
        # A factor is known as g, and as C(g), whichever way the formula has it.
        written = ":".join(part.factor for part in one.parts) or "Intercept"
        declared = ":".join(f"C({part.factor})" if part.form == "level" else part.factor for part in one.parts)
        factors = frozenset(f"{part.factor}[{part.level}]" for part in one.parts if len(one.parts) > 1)
        names = (written, one.term, declared or written)
        label = coefficient_label(one, labels, voice)
        lines.append(Line(one.key, label, one.name, names, term_label(one, labels, voice), factors))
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


def model_notes(lineup: Lineup, fits: list[Fitted], columns: list[Column]) -> list[str]:
    voice, said = lineup.voice, dict[str, list[str]]()
    shown = {line.identity for line in arrange(columns, lineup.options)[0]}
    for model, fit, column in zip(lineup.models, fits, columns, strict=True):
        visible = [one for one, line in zip(fit.coefficients, column.lines, strict=True) if line.identity in shown]
        parts = [part for one in visible for part in one.parts if part.reference]
        notes = [
            voice("Reference level of {factor}: {level}.", factor=factor, level=level)
            for factor, level in {factor_label(part, lineup.labels): part.reference for part in parts}.items()
        ]
        for note in notes + _fit_notes(model, fit, lineup.labels, voice):
            said.setdefault(note, []).append(column.heading)
    return [
        note if len(who) == len(fits) else voice("{name}: {value}", name=voice.listing(who), value=note)
        for note, who in said.items()
    ]


def _fit_notes(model: ShownModel, fit: Fitted, labels: Labels, voice: Voice) -> list[str]:
    formula, notes = parse_formula(fit.model.formula), []
    if formula.instruments:
        endogenous, instruments = (
            voice.listing(column_label(term_name(term), labels) for term in terms)
            for terms in (formula.endogenous, formula.instruments)
        )
        notes.append(voice("Instruments for {terms}: {instruments}.", terms=endogenous, instruments=instruments))
    if formula.offsets:
        notes.append(voice("Offset: {offset}.", offset=" + ".join(one.written for one in formula.offsets)))
    if model.exploratory:
        notes.append(voice("Exploratory: the terms were selected on these rows, so the p-values are too small."))
    if not formula.has_constant and fit.numbers.get("r2") is not None:
        notes.append(voice("No intercept, so R² is uncentred."))
    if fit.model.filter:
        notes.append(voice("Only rows where {condition}.", condition=fit.model.filter))
    if model.exclude:
        reasons = "; ".join(f"{one.where} ({one.reason})" for one in model.exclude)
        notes.append(voice("Excludes {rows}: {reasons}.", rows=voice.rows(fit.numbers["n_excluded"]), reasons=reasons))
    return notes
