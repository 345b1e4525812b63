"""Chosen columns of a dataset described: their numbers, and their tables."""

from msgspec import Struct

from regmill.config.expression import parse_expression
from regmill.config.schema.tables import Finish
from regmill.present.tables.summaries import Presentation, summary_tables
from regmill.records.summaries import Summarised, SummarySpec
from regmill.stages.columns import Used, codings, labels, read_columns
from regmill.stages.ingest import ingest_of
from regmill.stages.protocol import MODELLING, OFFICE, AnyTask, Product, Request, Stage, View
from regmill.stages.tables import Tables, in_every_format, narrowed, table_step
from regmill.stages.validate import valid_data


def _request(view: View, task: AnyTask) -> Request[SummarySpec, str]:
    summary = view.project.config.summaries[task.name]
    columns = list(dict.fromkeys(summary.columns))
    used: Used = [(("columns",), name) for name in columns]
    used += [(("by",), summary.by)] if summary.by else []
    tested: Used = [(("filter",), name) for name in parse_expression(summary.filter).names()] if summary.filter else []
    digests = read_columns(view, summary.dataset, used + tested)
    coding = codings(view, summary.dataset, [name for _, name in used])
    spec = SummarySpec(digests, columns, coding, summary.by, summary.filter)
    return Request(spec, lambda: view.folder(ingest_of(summary.dataset)))


def _run(spec: SummarySpec, folder: str) -> Product[Summarised]:
    from regmill.stages.numeric.summarise import summarise

    return Product(summarise(spec, folder))


NUMBERS: Stage[SummarySpec, str, Summarised] = Stage(
    name="summarise",
    reported_as="summarise",
    spec=SummarySpec,
    record=Summarised,
    steps=lambda project, _: (
        table_step(NUMBERS.task("summaries", name), valid_data(summary.dataset))
        for name, summary in project.config.summaries.items()
    ),
    request=_request,
    run=_run,
    libraries=MODELLING,
    numbers=lambda view, task: view.record(NUMBERS.task("summaries", task.name)).numbers,
)


class TablesSpec(Struct, frozen=True):
    summary: str
    shown: Presentation


def _tables_request(view: View, task: AnyTask) -> Request[TablesSpec, Summarised]:
    config, numbers = view.project.config, NUMBERS.task("summaries", task.name)
    summary = config.summaries[task.name]
    known = labels(view, summary.dataset, [*summary.columns, *filter(None, [summary.by])])
    shown = Presentation(known, list(summary.stats or ()), summary.filter, narrowed(summary, Finish), config.voice)
    return Request(TablesSpec(view.key(numbers), shown), lambda: view.record(numbers))


TABLES: Stage[TablesSpec, Summarised, Tables] = Stage(
    name="summary_table",
    reported_as="table",
    spec=TablesSpec,
    record=Tables,
    steps=lambda project, _: (
        table_step(TABLES.task("summaries", name), [NUMBERS.task("summaries", name)])
        for name in project.config.summaries
    ),
    request=_tables_request,
    run=lambda spec, summary: in_every_format(summary_tables(summary, spec.shown), spec.shown.finish.formats),
    libraries=OFFICE,
)
