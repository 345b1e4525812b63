"""The report of everything that was built."""

from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.present.report import Checks, Entry, report_page
from regmill.privacy import public_address, revealed
from regmill.problems import Problem
from regmill.records.documents import Figure, Nothing
from regmill.stages.describe import description_of
from regmill.stages.ingest import ingest_of
from regmill.stages.protocol import AnyTask, NotReady, Product, Request, Stage, Step, Steps, View
from regmill.stages.tables import Tables
from regmill.stages.validate import validation_of


class Spec(Struct, frozen=True):
    results: list[tuple[str, str | None]]  # each task, and its key if it has a result
    sources: dict[str, str]
    versions: dict[str, str]


def _steps(_: Project, earlier: Steps) -> Iterator[Step]:
    results = frozenset(task for task in earlier if task.section not in ("documents", ""))
    yield Step(STAGE.task("", "index"), (), "report/index.html", "report", after=results)


def _request(view: View, task: AnyTask) -> Request[Spec, list[Entry]]:
    parts = [part for part in view.steps if part in view.steps[task].after and part.stage != "fit"]
    sources = {
        name: dataset.path or (public_address(dataset.url) if dataset.url else f"statsmodels: {dataset.statsmodels}")
        for name, dataset in view.project.config.datasets.items()
    }
    shown = {part for part in parts if view.is_done(part) or (part == validation_of(part.name) and _ran(view, part))}
    spec = Spec([(str(part), view.key(part) if part in shown else None) for part in parts], sources, view.versions)

    def entries() -> list[Entry]:
        found: dict[tuple[str, str], Entry] = {}
        for part in parts:
            entry = found.setdefault((part.section, part.name), Entry(part.section, part.name))
            if part in shown:
                _add(view, part, entry)
            entry.source = sources[part.name] if part.section == "datasets" else ""
        return list(found.values())

    return Request(spec, entries)


def _ran(view: View, task: AnyTask) -> bool:
    """A failed validation is shown; anything else that failed is only named."""
    try:
        return bool(view.record(task))
    except (NotReady, Problem):
        return False


def _add(view: View, task: AnyTask, entry: Entry) -> None:
    record = view.record(task)
    if isinstance(record, Figure):
        entry.figures.append(f"{view.steps[task].folder}/{record.file}")
    elif isinstance(record, Tables):
        entry.tables += record.tables.values()
    elif task == description_of(task.name):
        entry.summary = record
    elif task == validation_of(task.name):
        ingest = ingest_of(task.name)
        entry.checks = Checks(view.record(ingest), [one.message for one in view.warnings(ingest)], record)


def _run(spec: Spec, entries: list[Entry]) -> Product[Nothing]:
    return Product(Nothing(), {"index.html": revealed(report_page(entries, spec.versions)).encode()})


STAGE = Stage(name="report", reported_as="report", spec=Spec, record=Nothing, steps=_steps, request=_request, run=_run)
