"""The tables of datasets, line-ups, selections and evaluations, in every format."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.config.schema.tables import TableOptions
from regmill.present.formats.registry import TEXT_FORMATS, table_file
from regmill.present.tables.criteria import common_rows_note, criteria_table
from regmill.present.tables.descriptive import descriptive_table
from regmill.present.tables.evaluation import evaluation_table
from regmill.present.tables.lineup import Lineup, lineup_table
from regmill.present.tables.neutral import Table
from regmill.present.tables.selection import selection_tables
from regmill.problems import blame
from regmill.records.datasets import Labels, Summary
from regmill.records.lineups import Compared, Evaluated, Selected
from regmill.records.models import Fitted, ShownModel
from regmill.stages.columns import labels
from regmill.stages.compare import comparison_of
from regmill.stages.evaluate import evaluation_of
from regmill.stages.fit import FitTask, fit_of, refit_of
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import labels_of, shown_model
from regmill.stages.protocol import OFFICE, AnyTask, Product, Request, Stage, Step, Steps, View
from regmill.stages.select import selection_of
from regmill.stages.validate import valid_data


class Tables(Struct, frozen=True):
    """The record of every stage that a {{ table }} can show. The main one is called table."""

    tables: dict[str, Table]


def table_step(task: AnyTask, needs: Iterable[AnyTask], sources: tuple[str, ...] = ()) -> Step:
    folder = f"{task.section}/{task.name}"
    return Step(task, (task.section, task.name), f"{folder}/table.txt", folder, frozenset(needs), sources=sources)


def in_every_format(tables: dict[str, Table], more: Iterable[str] = ()) -> Product[Tables]:
    suffixes = [*TEXT_FORMATS, *more]
    files = {f"{name}.{suffix}": table_file(table, suffix) for name, table in tables.items() for suffix in suffixes}
    return Product(Tables(tables), files)


class DatasetSpec(Struct, frozen=True):
    summaries: list[tuple[str, Summary]]
    labels: Labels
    decimal: str


def _dataset_request(view: View, task: AnyTask) -> Request[DatasetSpec, None]:
    columns = view.record(ingest_of(task.name)).columns
    summaries = [(name, column.summary) for name, column in columns.items()]
    return Request(DatasetSpec(summaries, labels(view, task.name, columns), view.project.config.decimal), lambda: None)


OF_DATASET: Stage[DatasetSpec, None, Tables] = Stage(
    name="dataset_table",
    reported_as="table",
    spec=DatasetSpec,
    record=Tables,
    steps=lambda project, _: (
        table_step(OF_DATASET.task("datasets", name), valid_data(name)) for name in project.config.datasets
    ),
    request=_dataset_request,
    run=lambda spec, _: in_every_format({"table": descriptive_table(spec.summaries, spec.labels, spec.decimal)}),
)


class LineupSpec(Struct, frozen=True):
    fits: list[str]
    lineup: Lineup
    comparison: str | None
    rows_alone: list[int]  # how many each model has outside the comparison


class LineupRecords(Struct, frozen=True):
    fits: list[Fitted]
    comparison: Compared | None


def lineup_of(view: View, section: str, name: str) -> tuple[Lineup, list[FitTask]]:
    """An entry of comparisons or of tables, and the fits that it shows."""
    config = view.project.config
    if section == "comparisons":
        members, options = config.comparisons[name].models, config.comparisons[name].table
        fits = [refit_of(model, name) for model in members]
    else:
        table = config.tables[name]
        members, fits = table.models, list(map(fit_of, table.models))
        options = TableOptions.model_construct(**{key: getattr(table, key) for key in TableOptions.model_fields})
    known: Labels = {}
    for model in reversed(members):
        known |= labels_of(view, view.project.model(model))
    return Lineup([shown_model(view, model) for model in members], known, options, config.decimal), fits


def _lineup_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name in project.config.comparisons:
        yield table_step(OF_LINEUP.task("comparisons", name), [comparison_of(name)])
    for name, table in project.config.tables.items():
        yield table_step(OF_LINEUP.task("tables", name), map(fit_of, table.models))


def _lineup_request(view: View, task: AnyTask) -> Request[LineupSpec, LineupRecords]:
    lineup, fits = lineup_of(view, task.section, task.name)
    compare = comparison_of(task.name) if task.section == "comparisons" else None
    alone = [view.record(fit_of(fit.name)).numbers["n"] for fit in fits] if compare else []
    return Request(
        LineupSpec(list(map(view.key, fits)), lineup, view.key(compare) if compare else None, alone),
        lambda: LineupRecords(list(map(view.record, fits)), view.record(compare) if compare else None),
    )


def _lineup_tables(spec: LineupSpec, records: LineupRecords) -> Product[Tables]:
    lineup, fits, comparison = spec.lineup, records.fits, records.comparison
    if comparison is None:
        return in_every_format({"table": lineup_table(lineup, fits)}, lineup.options.formats)
    with blame("table"):
        note = common_rows_note(lineup, spec.rows_alone, comparison)
        tables = {
            "table": lineup_table(lineup, fits, [note]),
            "criteria": criteria_table(lineup, fits, comparison, note),
        }
    return in_every_format(tables, lineup.options.formats)


OF_LINEUP = Stage(
    name="lineup_table",
    reported_as="table",
    spec=LineupSpec,
    record=Tables,
    steps=_lineup_steps,
    request=_lineup_request,
    run=_lineup_tables,
    libraries=OFFICE,
)


class SelectionSpec(Struct, frozen=True):
    selection: str
    decimal: str


def selection_request(view: View, task: AnyTask) -> Request[SelectionSpec, Selected]:
    search = selection_of(task.name)
    return Request(SelectionSpec(view.key(search), view.project.config.decimal), lambda: view.record(search))


OF_SELECTION: Stage[SelectionSpec, Selected, Tables] = Stage(
    name="selection_table",
    reported_as="table",
    spec=SelectionSpec,
    record=Tables,
    steps=lambda project, _: (
        table_step(OF_SELECTION.task("selections", name), [selection_of(name)]) for name in project.config.selections
    ),
    request=selection_request,
    run=lambda spec, selected: in_every_format(selection_tables(selected, spec.decimal)),
)


class EvaluationSpec(Struct, frozen=True):
    evaluation: str
    models: list[ShownModel]
    decimal: str


def evaluation_request(view: View, task: AnyTask) -> Request[EvaluationSpec, Evaluated]:
    config, evaluation = view.project.config, evaluation_of(task.name)
    models = [shown_model(view, model) for model in config.evaluations[task.name].models]
    return Request(EvaluationSpec(view.key(evaluation), models, config.decimal), lambda: view.record(evaluation))


OF_EVALUATION: Stage[EvaluationSpec, Evaluated, Tables] = Stage(
    name="evaluation_table",
    reported_as="table",
    spec=EvaluationSpec,
    record=Tables,
    steps=lambda project, _: (
        table_step(OF_EVALUATION.task("evaluations", name), [evaluation_of(name)])
        for name in project.config.evaluations
    ),
    request=evaluation_request,
    run=lambda spec, scores: in_every_format({"table": evaluation_table(spec.models, scores, spec.decimal)}),
)
