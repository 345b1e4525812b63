"""A dataset's exports, which are written only if its expectations hold."""

from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.problems import blame
from regmill.records.datasets import StoredColumn
from regmill.stages.columns import read_columns
from regmill.stages.ingest import as_declared, ingest_of
from regmill.stages.protocol import NUMERIC, AnyTask, Product, Request, Stage, Step, Steps, View
from regmill.stages.validate import valid_data, validation_of


class Spec(Struct, frozen=True):
    formats: list[str]
    dataset: str
    columns: dict[str, str]  # their digests
    labels: list[tuple[str, str | None, str | None, list[str] | None]]  # in order: name, label, unit, levels


class Stored(Struct, frozen=True):
    folder: str
    columns: dict[str, StoredColumn]


class HandedOut(Struct, frozen=True):
    files: list[str]


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for name, dataset in project.config.datasets.items():
        if dataset.export:
            checked = earlier[validation_of(name)]
            yield Step(STAGE.task("datasets", name), checked.at, checked.target, checked.folder, valid_data(name))


def _request(view: View, task: AnyTask) -> Request[Spec, Stored]:
    columns = as_declared(view, task.name)
    digests = read_columns(view, task.name, [(("export",), name) for name in columns])
    shown = [(name, one.label, one.unit, one.levels) for name, one in columns.items()]
    spec = Spec(sorted(set(view.project.config.datasets[task.name].export)), task.name, digests, shown)
    return Request(spec, lambda: Stored(view.folder(ingest_of(task.name)), columns))


def _run(spec: Spec, stored: Stored) -> Product[HandedOut]:
    from regmill.data.exports import WRITERS
    from regmill.stages.numeric.ingest import load_table

    table = load_table(stored.folder, stored.columns, spec.dataset)
    with blame("export"):
        for name in table.columns:
            table.key(name)  # an unreadable cell would be handed out as a gap
        files = {name: content for kind in spec.formats for name, content in WRITERS[kind](table.columns).items()}
    return Product(HandedOut(list(files)), files)


STAGE = Stage(
    name="hand_out",
    reported_as="export",
    spec=Spec,
    record=HandedOut,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=(*NUMERIC, "xlsxwriter"),
)
