"""The tables of datasets, line-ups, selections and evaluations, in every format."""

from collections.abc import Iterable, Iterator
from typing import TypeVar, cast

from msgspec import Struct

from regmill.config.formula import parse_formula
from regmill.config.load import Project
from regmill.config.schema.tables import Finish, TableOptions
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.formats.registry import TEXT_FORMATS, table_file
from regmill.present.tables.criteria import common_rows_note, criteria_table
from regmill.present.tables.descriptive import descriptive_table
from regmill.present.tables.evaluation import evaluation_table
from regmill.present.tables.foot import STATISTICS
from regmill.present.tables.lineup import Lineup, lineup_table
from regmill.present.tables.neutral import Table
from regmill.present.tables.selection import selection_tables
from regmill.problems import Problem, blame
from regmill.records.datasets import Labels, Summary
from regmill.records.lineups import Compared, Evaluated, Selected
from regmill.records.models import Fitted, ShownModel
from regmill.stages.columns import labels
from regmill.stages.compare import comparison_of
from regmill.stages.diagnose import diagnosis_of
from regmill.stages.evaluate import evaluation_of
from regmill.stages.fit import FitTask, fit_of, refit_of
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import shown_model
from regmill.stages.protocol import OFFICE, AnyTask, Product, Request, Stage, Step, Steps, View
from regmill.stages.select import selection_of
from regmill.stages.validate import valid_data

Options = TypeVar("Options", bound=Finish)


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


def narrowed(entry: Options | None, kind: type[Options]) -> Options:
    """Only the settings of that kind, so that an entry's others stay out of the table's key."""
    given = {key: getattr(entry, key) for key in kind.model_fields} if entry else {}
    return cast(Options, kind.model_construct(**given))


class DatasetSpec(Struct, frozen=True):
    summaries: list[tuple[str, Summary]]
    labels: Labels
    voice: Voice


def _dataset_request(view: View, task: AnyTask) -> Request[DatasetSpec, None]:
    columns = view.record(ingest_of(task.name)).columns
    summaries = [(name, column.summary) for name, column in columns.items()]
    return Request(DatasetSpec(summaries, labels(view, task.name, columns), view.project.config.voice), lambda: None)


OF_DATASET: Stage[DatasetSpec, None, Tables] = Stage(
    name="dataset_table",
    reported_as="table",
    spec=DatasetSpec,
    record=Tables,
    steps=lambda project, _: (
        table_step(OF_DATASET.task("datasets", name), valid_data(name)) for name in project.config.datasets
    ),
    request=_dataset_request,
    run=lambda spec, _: in_every_format({"table": descriptive_table(spec.summaries, spec.labels, spec.voice)}),
)


class LineupSpec(Struct, frozen=True):
    fits: list[str]
    lineup: Lineup
    comparison: str | None
    rows_alone: list[int]  # how many each model has outside the comparison
    diagnoses: list[str]  # where the foot may need their numbers


class LineupRecords(Struct, frozen=True):
    fits: list[Fitted]
    comparison: Compared | None
    diagnoses: list[Json]


def lineup_for(view: View, members: list[str], options: TableOptions) -> Lineup:
    known: Labels = {}
    for model in map(view.project.model, reversed(members)):
        clusters = getattr(model.se, "cluster", [])
        named = [*parse_formula(model.formula).columns, *filter(None, [model.weights]), *clusters]
        known |= labels(view, model.dataset, named)
    return Lineup([shown_model(view, model) for model in members], known, options, view.project.config.voice)


def lineup_of(view: View, section: str, name: str) -> tuple[Lineup, list[FitTask]]:
    """An entry of comparisons or of tables, and the fits that it shows."""
    if section == "comparisons":
        comparison = view.project.config.comparisons[name]
        return lineup_for(view, comparison.models, comparison.table), [refit_of(one, name) for one in comparison.models]
    table = view.project.config.tables[name]
    return lineup_for(view, table.models, narrowed(table, TableOptions)), list(map(fit_of, table.models))


def _diagnoses(members: list[str], options: TableOptions) -> list[AnyTask]:
    return list(map(diagnosis_of, members)) if any(row.key not in STATISTICS for row in options.stats or ()) else []


def _lineup_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, comparison in project.config.comparisons.items():
        needs = [comparison_of(name), *_diagnoses(comparison.models, comparison.table)]
        yield table_step(OF_LINEUP.task("comparisons", name), needs)
    for name, table in project.config.tables.items():
        yield table_step(OF_LINEUP.task("tables", name), [*map(fit_of, table.models), *_diagnoses(table.models, table)])


def _lineup_request(view: View, task: AnyTask) -> Request[LineupSpec, LineupRecords]:
    lineup, fits = lineup_of(view, task.section, task.name)
    compare = comparison_of(task.name) if task.section == "comparisons" else None
    alone = [view.record(fit_of(fit.name)).numbers["n"] for fit in fits] if compare else []
    diagnoses = _diagnoses([fit.name for fit in fits], lineup.options)
    keys = list(map(view.key, diagnoses))
    return Request(
        LineupSpec(list(map(view.key, fits)), lineup, view.key(compare) if compare else None, alone, keys),
        lambda: LineupRecords(
            list(map(view.record, fits)),
            view.record(compare) if compare else None,
            [view.record(diagnosis).numbers for diagnosis in diagnoses],
        ),
    )


def _lineup_tables(spec: LineupSpec, records: LineupRecords) -> Product[Tables]:
    lineup, fits, comparison = spec.lineup, records.fits, records.comparison
    if comparison is None:
        return in_every_format({"table": lineup_table(lineup, fits, records.diagnoses)}, lineup.options.formats)
    with blame("table"):
        note = common_rows_note(lineup, spec.rows_alone, comparison)
        tables = {
            "table": lineup_table(lineup, fits, _on_common_rows(spec, records, comparison), [note]),
            "criteria": criteria_table(lineup, fits, comparison, note),
        }
    return in_every_format(tables, lineup.options.formats)


def _on_common_rows(spec: LineupSpec, records: LineupRecords, comparison: Compared) -> list[Json]:
    """A diagnosis is of a model's own rows, so it cannot stand beneath a refit on fewer."""
    if not records.diagnoses:
        return comparison.models
    found = []
    for model, n, own, ranked in zip(
        spec.lineup.models, spec.rows_alone, records.diagnoses, comparison.models, strict=True
    ):
        wanted = [row.key for row in spec.lineup.options.stats or () if row.key.split(".")[0] in own]
        if wanted and n > comparison.n:
            message = f"{wanted[0]} is known on the {n:,} rows of {model.name}, and not on the {comparison.n:,} shared."
            raise Problem(f"{message} Filter the models to the same rows, or show it under tables:.", "stats")
        found.append(own | ranked)
    return found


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
    finish: Finish
    voice: Voice


def _selection_request(view: View, task: AnyTask) -> Request[SelectionSpec, Selected]:
    config, search = view.project.config, selection_of(task.name)
    finish = narrowed(config.selections[task.name].table, Finish)
    return Request(SelectionSpec(view.key(search), finish, config.voice), lambda: view.record(search))


OF_SELECTION: Stage[SelectionSpec, Selected, Tables] = Stage(
    name="selection_table",
    reported_as="table",
    spec=SelectionSpec,
    record=Tables,
    steps=lambda project, _: (
        table_step(OF_SELECTION.task("selections", name), [selection_of(name)]) for name in project.config.selections
    ),
    request=_selection_request,
    run=lambda spec, selected: in_every_format(
        selection_tables(selected, spec.finish, spec.voice), spec.finish.formats
    ),
    libraries=OFFICE,
)


class EvaluationSpec(Struct, frozen=True):
    evaluation: str
    models: list[ShownModel]
    finish: Finish
    voice: Voice


def _evaluation_request(view: View, task: AnyTask) -> Request[EvaluationSpec, Evaluated]:
    config, evaluation = view.project.config, evaluation_of(task.name)
    models = [shown_model(view, model) for model in config.evaluations[task.name].models]
    spec = EvaluationSpec(
        view.key(evaluation), models, narrowed(config.evaluations[task.name].table, Finish), config.voice
    )
    return Request(spec, lambda: view.record(evaluation))


OF_EVALUATION: Stage[EvaluationSpec, Evaluated, Tables] = Stage(
    name="evaluation_table",
    reported_as="table",
    spec=EvaluationSpec,
    record=Tables,
    steps=lambda project, _: (
        table_step(OF_EVALUATION.task("evaluations", name), [evaluation_of(name)])
        for name in project.config.evaluations
    ),
    request=_evaluation_request,
    run=lambda spec, scores: in_every_format(
        {"table": evaluation_table(spec.models, scores, spec.finish, spec.voice)}, spec.finish.formats
    ),
    libraries=OFFICE,
)
