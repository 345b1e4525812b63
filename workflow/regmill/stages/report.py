"""The report: what was built, what failed, and what has changed in the documents."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from regmill.config.formula import parse_formula
from regmill.config.load import Project
from regmill.files import checksum
from regmill.present.number_text import format_value
from regmill.present.report.contents import Contents, Entry, Review, Trouble
from regmill.present.report.page import MOST_FAILING_ROWS, TEMPLATES, report_page
from regmill.privacy import public_address, revealed
from regmill.problems import Problem, listing
from regmill.records.datasets import Ingested, Validated
from regmill.records.documents import Figure, Nothing
from regmill.records.models import Described
from regmill.stages.claims import judge_claims
from regmill.stages.fit import is_refit
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import AnyTask, NotReady, Product, Request, Stage, Step, Steps, View
from regmill.stages.scan import scan_of
from regmill.stages.since_accept.changes import SinceAccept
from regmill.stages.since_accept.lock_file import accepted
from regmill.stages.since_accept.origins import Origins
from regmill.stages.tables import Tables

_FAILING_ROWS = "failing_rows.csv"


class Spec(Struct, frozen=True):
    results: list[tuple[str, str]]  # each task that has a result, and its key or, of a document, its files
    entries: list[tuple[str, str, str]]  # the section and name of each, and what it is made from
    troubles: dict[str, Trouble]
    review: Review
    short_names: dict[str, str]
    config: str
    decimal: str
    templates: str
    versions: dict[str, str]


def _steps(_: Project, earlier: Steps) -> Iterator[Step]:
    yield Step(STAGE.task("", "index"), (), "report/index.html", "report", after=frozenset(earlier))


def _request(view: View, task: AnyTask) -> Request[Spec, Contents]:
    config, tasks = view.project.config, [other for other in view.steps if other in view.steps[task].after]
    stored = [other for other in tasks if _has_result(view, other) and not is_refit(other)]
    names = dict.fromkeys([*map(_entry_of, tasks), *(("numbers", name) for name in config.numbers)])
    spec = Spec(
        results=[(str(other), _version(view, other)) for other in stored],
        entries=[(*entry, _about(view.project, *entry)) for entry in sorted(names, key=lambda entry: not entry[0])],
        troubles=_troubles(view, tasks),
        review=_review(view),
        short_names=dict(_short_names(Numbers.of(view))),
        config=view.project.file,
        decimal=config.decimal,
        templates=checksum(b"".join(file.read_bytes() for file in sorted(TEMPLATES.iterdir()))),
        versions=view.versions,
    )
    return Request(spec, lambda: _contents(view, spec, stored))


def _entry_of(task: AnyTask) -> tuple[str, str]:
    return task.section, task.part.removeprefix("for ") if is_refit(task) else task.name


def _has_result(view: View, task: AnyTask) -> bool:
    """A validation that failed has one too."""
    try:
        return view.is_done(task) or (bool(view.problems(task)) and view.files(task) is not None)
    except (NotReady, Problem):
        return False


def _version(view: View, task: AnyTask) -> str:
    """The report only links a document, so that editing its prose changes nothing here."""
    if task.section in ("documents", ""):
        return repr([sorted(view.files(task)), [revealed(remark.message) for remark in view.warnings(task)]])
    return view.key(task)


def _about(project: Project, section: str, name: str) -> str:
    given = project.model(name) if section == "models" else getattr(project.config, section, None)
    given = given.get(name) if isinstance(given, dict) else given
    if url := getattr(given, "url", None):
        return public_address(url)
    if formula := getattr(given, "formula", None):
        return parse_formula(formula).text
    keys = ("path", "statsmodels", "models", "key", "value", "kind", "dataset")
    found = given if isinstance(given, str) else next(filter(None, (getattr(given, key, None) for key in keys)), "")
    return listing(found) if isinstance(found, list) else str(found)


def _troubles(view: View, tasks: list[AnyTask]) -> dict[str, Trouble]:
    undone = {task: view.problems(task) for task in tasks if not view.is_done(task)}
    causes: dict[AnyTask, list[str]] = {}

    def failures_behind(task: AnyTask) -> list[str]:
        if task not in causes:
            behind = (
                cause for need in sorted(view.steps[task].needs & undone.keys()) for cause in failures_behind(need)
            )
            causes[task] = [".".join(_entry_of(task))] if undone[task] else list(dict.fromkeys(behind))
        return causes[task]

    found: dict[str, Trouble] = {}
    for task, messages in undone.items():
        known = found.get(address := ".".join(_entry_of(task)), Trouble())
        blockers = failures_behind(task)
        if task.section == "documents" and not blockers:
            blockers = [cause for other in _awaited(view, task.name, undone) for cause in failures_behind(other)]
        found[address] = Trouble(
            list(dict.fromkeys([*known.messages, *map(revealed, messages)])),
            [cause for cause in dict.fromkeys([*known.blocked_by, *blockers]) if cause != address],
        )
    return found


def _awaited(view: View, document: str, undone: dict[AnyTask, list[str]]) -> list[AnyTask]:
    """The unfinished tasks whose entries a document names, directly or through a short name."""
    if not view.is_done(scan := scan_of(document)):
        return []
    origins, names = Origins(view), set[str]()
    for use in view.record(scan).uses:
        names.update(use.key.replace(" ", ".").split(".")[:2])
        names.update(entry.partition(".")[2] for entry in origins.behind(f"numbers.{use.key.removeprefix('numbers.')}"))
    return [task for task in undone if task.name in names and task.section not in ("documents", "")]


def _review(view: View) -> Review:
    claims = judge_claims(Numbers.of(view))
    mistakes = [revealed(claim.failure) for claim in claims if claim.failure and claim.is_built]
    try:
        lock = accepted(view)
    except Problem as problem:
        return Review(mistakes, unreadable=problem.message)
    if lock is None:
        return Review(mistakes)
    since = SinceAccept(view, lock)
    gone = (one for shown in since.shown.values() for one in shown if one.content is None and one.name in lock.shown)
    return Review([*mistakes, *(one.as_missing(view.project.config.results) for one in gone)], True, since.changes)


def _short_names(numbers: Numbers) -> Iterator[tuple[str, str]]:
    for name, value in numbers.tree["numbers"].items():
        with suppress(Problem):  # the export has reported it
            yield name, format_value(value, numbers.format_of(name), numbers.config.decimal)


def _contents(view: View, spec: Spec, stored: list[AnyTask]) -> Contents:
    config, entries = view.project.config, dict[tuple[str, str], Entry]()
    namesakes = Counter(name for section, name, _ in spec.entries if section not in ("numbers", "selections", ""))
    for section, name, about in spec.entries:
        entry = entries[section, name] = Entry(section, name, about, spec.troubles.get(f"{section}.{name}"))
        is_shared = namesakes[name] > 1 or (section == "models" and name in config.selections)
        entry.called = entry.address if is_shared else name
        if section in ("comparisons", "tables"):
            under = f"{entry.address}.models" if section == "comparisons" else "models"
            entry.members = [f"{under}.{model}" for model in getattr(getattr(config, section)[name], "models", [])]
    for task in stored:
        _add(view, task, entries[_entry_of(task)])
    numbers = Numbers.of(view).tree
    return Contents(
        spec.config, list(entries.values()), spec.review, numbers, spec.short_names, spec.decimal, spec.versions
    )


def _add(view: View, task: AnyTask, entry: Entry) -> None:
    kind, folder, files = view.stage(task).record, view.steps[task].folder, view.files(task)
    entry.files += [f"{folder}/{file}".lstrip("/") for file in files] if folder is not None else []
    entry.warnings += [remark.message for remark in view.warnings(task)]
    if kind is Figure:
        entry.figures[f"figure {entry.called} {task.part}".strip()] = f"{folder}/{view.record(task).file}"
    elif kind is Tables:
        for part, table in view.record(task).tables.items():
            entry.tables[f"table {entry.called}" + ("" if part == "table" else f" {part}")] = table
    elif kind is Described:
        entry.summary = view.record(task)
        entry.about = view.record(task).formula
    elif kind is Ingested:
        entry.data = view.record(task)
    elif kind is Validated:
        entry.validated = view.record(task)
        if _FAILING_ROWS in files:
            with open(f"{view.folder(task)}/{_FAILING_ROWS}", encoding="utf-8-sig", newline="") as file:
                entry.failing_rows = list(islice(csv.reader(file), MOST_FAILING_ROWS + 1))


STAGE: Stage[Spec, Contents, Nothing] = Stage(
    name="report",
    reported_as="report",
    spec=Spec,
    record=Nothing,
    steps=_steps,
    request=_request,
    run=lambda _, contents: Product(Nothing(), {"index.html": report_page(contents)}),
    libraries=("jinja2",),
)
