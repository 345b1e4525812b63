"""A file, a simulation or another dataset, through its steps, to typed Parquet."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from msgspec import Struct, convert
from msgspec.structs import replace

from regmill.config.load import Project
from regmill.config.names import match_column
from regmill.config.schema.datasets import Column, Dataset
from regmill.data.options import Reading, Recipe, Typing
from regmill.files import Json, UserFile
from regmill.problems import blame
from regmill.records.codec import as_plain
from regmill.records.datasets import Ingested, StoredColumn
from regmill.stages.protocol import NUMERIC, AnyTask, Product, Request, Stage, Step, Steps, Task, View

if TYPE_CHECKING:
    from regmill.data.source import Source


class Upstream(Struct, frozen=True):
    """Another dataset that this one reads."""

    key: str
    declared: dict[str, Column]


class Spec(Struct, frozen=True):
    file: str | None = None  # its sha256
    suffix: str = ""  # a file's own name is no part of the result, but its suffix can choose the reader
    statsmodels: str | None = None
    simulated_rows: int | None = None
    reading: Reading = Reading()
    recipe: Recipe = Recipe()
    described: dict[str, Column] = {}  # the labels and levels that steps have to carry along
    datasets: dict[str, Upstream] = {}


class Origin(Struct, frozen=True):
    file: UserFile | None
    url: str | None  # not in the spec, which is published, as it can hold a token
    downloads: str
    datasets: dict[str, tuple[str, dict[str, StoredColumn]]]  # their folders and columns


def ingest_of(dataset: str | None) -> Task[Spec, Ingested]:
    return STAGE.task("datasets", str(dataset))


def as_declared(view: View, dataset: str) -> dict[str, StoredColumn]:
    """What the file and the config say of each column. The config has the last word."""
    columns = dict(view.record(ingest_of(dataset)).columns)
    for name, given in view.project.config.datasets[dataset].columns.items():
        if found := match_column(name, columns):
            columns[found] = replace(columns[found], **given.description)
    return columns


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, dataset in project.config.datasets.items():
        folder, sources = f"datasets/{name}", (dataset.path,) if dataset.path else ()
        needs = frozenset(Task(stage, "datasets", one) for one in dataset.reads for stage in ("ingest", "validate"))
        yield Step(ingest_of(name), ("datasets", name), f"{folder}/reading.json", folder, needs, sources=sources)


def _request(view: View, task: AnyTask) -> Request[Spec, Origin]:
    datasets = view.project.config.datasets
    dataset = datasets[task.name]
    with blame("path"):
        file = view.source(dataset.path) if dataset.path else None
    name = (dataset.path or urlsplit(dataset.url or "").path).rpartition("/")[2].lower()
    spec = Spec(
        file=file.sha256 if file else dataset.sha256,
        suffix="." + ".".join(name.split(".")[1:][-2 if name.endswith((".gz", ".bz2", ".xz")) else -1 :]),
        statsmodels=dataset.statsmodels,
        simulated_rows=dataset.simulate.rows if dataset.simulate else None,
        reading=_reading(dataset),
        recipe=recipe_of(dataset, datasets),
        described=dataset.columns if dataset.steps else {},
        datasets={one: Upstream(view.key(ingest_of(one)), datasets[one].columns) for one in dataset.reads},
    )

    def origin() -> Origin:
        others = {one: (view.folder(ingest_of(one)), as_declared(view, one)) for one in dataset.reads}
        return Origin(file, dataset.url, view.downloads, others)

    return Request(spec, origin)


def recipe_of(dataset: Dataset, datasets: dict[str, Dataset]) -> Recipe:
    return Recipe(
        parent=dataset.parent,
        steps=dataset.steps,
        derive=list(dataset.derive.items()),
        id=dataset.id,
        filter=dataset.filter,
        seed=dataset.simulate.seed if dataset.simulate else dataset.seed,
        sequence=list(dataset.sequence.values()),
        parents_sequence=list(datasets[dataset.parent].sequence.values()) if dataset.parent else [],
    )


def _reading(dataset: Dataset) -> Reading:
    typing = {name: convert(column, Typing, from_attributes=True) for name, column in dataset.columns.items()}
    given = {key: getattr(dataset, key) for key in Reading.__struct_fields__ if key in Dataset.model_fields}
    given["columns"] = {name: rules for name, rules in typing.items() if rules != Typing()}
    return Reading(**given, row_names=[*dataset.id, *([dataset.panel.unit] if dataset.panel else [])])


def _run(spec: Spec, origin: Origin) -> Product[Ingested]:
    from regmill.data.dataset import prepare, typed_table
    from regmill.data.table import Table
    from regmill.stages.numeric.ingest import load_table, store

    others = {name: load_table(*stored, name) for name, stored in origin.datasets.items()}
    if spec.recipe.parent:
        table, record = others[spec.recipe.parent], {"format": "dataset", "from": spec.recipe.parent}
    elif spec.simulated_rows:
        table, record = Table.numbered({}, spec.simulated_rows), {"format": "simulation"}
    else:
        source = _source(spec, origin)
        table, record = typed_table(source, spec.reading), source.reading
    return store(prepare(table, spec.reading, spec.recipe, others, spec.described), record, spec.recipe.sequence)


def _source(spec: Spec, origin: Origin) -> "Source":
    from regmill.data.download import download
    from regmill.data.readers import read_bundled, read_file

    if spec.statsmodels:
        return read_bundled(spec.statsmodels)
    if origin.file:
        file = io.BytesIO(origin.file.read())
    else:
        file = io.BytesIO(Path(download(str(origin.url), str(spec.file), origin.downloads)).read_bytes())
    return read_file(file, f"data{spec.suffix}", spec.reading)


def _numbers(view: View, task: AnyTask) -> Json:
    record = view.record(ingest_of(task.name))
    known = record.columns
    keys = {name: name if name.replace(".", "_") in known else name.replace(".", "_") for name in known}
    return {"rows": record.rows, "columns": {keys[name]: as_plain(one.summary) for name, one in known.items()}}


STAGE = Stage(
    name="ingest",
    reported_as="ingest",
    spec=Spec,
    record=Ingested,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=(
        *NUMERIC,
        "statsmodels",
        "charset_normalizer",
        "clevercsv",
        "python_calamine",
        "pyreadstat",
        "lxml",
        "rdata",
    ),
    numbers=_numbers,
)
