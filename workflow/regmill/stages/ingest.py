"""A data file to typed Parquet, with a digest and a summary of each column."""

from collections.abc import Iterator

from msgspec import Struct, convert

from regmill.config.load import Project
from regmill.config.schema.datasets import Dataset
from regmill.data.options import Reading, Typing
from regmill.files import Json, UserFile
from regmill.problems import blame
from regmill.records.codec import as_options, as_plain
from regmill.records.datasets import Ingested
from regmill.stages.protocol import NUMERIC, AnyTask, Product, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    file: str | None = None  # its sha256
    suffix: str = ""  # a file's own name is no part of the result, but its suffix can choose the reader
    statsmodels: str | None = None
    reading: Reading = Reading()
    id: list[str] = []
    derive: list[tuple[str, str]] = []
    filter: str | None = None


class Origin(Struct, frozen=True):
    file: UserFile | None
    url: str | None  # not in the spec, which is published, as it can hold a token
    downloads: str


def ingest_of(dataset: str | None) -> Task[Spec, Ingested]:
    return STAGE.task("datasets", str(dataset))


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, dataset in project.config.datasets.items():
        folder, sources = f"datasets/{name}", (dataset.path,) if dataset.path else ()
        yield Step(ingest_of(name), ("datasets", name), f"{folder}/reading.json", folder, sources=sources)


def _request(view: View, task: AnyTask) -> Request[Spec, Origin]:
    dataset = view.project.config.datasets[task.name]
    with blame("path"):
        file = view.source(dataset.path) if dataset.path else None
    name = (dataset.path or dataset.url or "").partition("?")[0].rpartition("/")[2].lower()
    spec = Spec(
        file=file.sha256 if file else dataset.sha256,
        suffix="." + ".".join(name.split(".")[1:][-2 if name.endswith((".gz", ".bz2", ".xz")) else -1 :]),
        statsmodels=dataset.statsmodels,
        reading=_reading(dataset),
        id=dataset.id,
        derive=list(dataset.derive.items()),
        filter=dataset.filter,
    )
    return Request(spec, lambda: Origin(file, dataset.url, view.downloads))


def _reading(dataset: Dataset) -> Reading:
    typing = {name: convert(column, Typing, from_attributes=True) for name, column in dataset.columns.items()}
    given = {key: getattr(dataset, key) for key in Reading.__struct_fields__ if key in Dataset.model_fields}
    given["columns"] = {name: rules for name, rules in typing.items() if rules != Typing()}
    return Reading(**given, row_names=[*dataset.id, *([dataset.panel.unit] if dataset.panel else [])])


def _run(spec: Spec, origin: Origin) -> Product[Ingested]:
    import io

    from regmill.data.download import download
    from regmill.data.readers import read_bundled, read_file
    from regmill.stages.numeric.ingest import ingest

    options = as_options(spec)
    if spec.statsmodels:
        return ingest(read_bundled(spec.statsmodels), spec.reading, options)
    if not (file := origin.file):
        file = UserFile("the download", download(str(origin.url), str(spec.file), origin.downloads), str(spec.file))
    return ingest(read_file(io.BytesIO(file.read()), f"data{spec.suffix}", spec.reading), spec.reading, options)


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
    libraries=(*NUMERIC, "statsmodels", "charset_normalizer", "clevercsv", "python_calamine", "pyreadstat", "lxml"),
    numbers=_numbers,
)
