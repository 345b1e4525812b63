"""What documents, the exported numbers and the report read."""

import posixpath
from collections.abc import Iterator

from regmill.config.references import FILLED_DOCUMENTS
from regmill.files import Json
from regmill.plan.numbers import Numbers
from regmill.plan.tasks import NotReady, Request, Task, View
from regmill.present.keys import SECTIONS, UnknownKey
from regmill.present.number_text import format_value
from regmill.problems import Problem, suggest

# Past this many models, the exported files hold only short names and the keys that listed documents use:
# TeX cannot hold the rest.
MODELS_EXPORTED_WHOLE = 100


def scan(view: View, task: Task) -> Request:
    return Request({"file": view.source(task.name), "suffix": _suffix(task.name)}, lambda: {"path": task.name})


def uses(view: View, path: str) -> list[Json]:
    found: list[Json] = view.record(Task("scan", "documents", path))["uses"]
    return found


def render(view: View, task: Task) -> Request:
    """The key holds each number as it is printed, so a document is redone only when a reader would see a change."""
    numbers, config = Numbers.of(view), view.project.config
    fills: Json = {}
    sources: dict[str, Task] = {}
    mistakes, waiting = [], False
    for use in uses(view, task.name):
        try:
            if use["kind"] == "number":
                text = format_value(
                    numbers.value(use["key"]), use["format"] or numbers.format_of(use["key"]), config.decimal
                )
                fills[use["text"]] = {"number": text}
            else:
                fills[use["text"]], sources[use["text"]] = (_table if use["kind"] == "table" else _figure)(
                    view, use["key"]
                )
        except NotReady:
            waiting = True
        except Problem as problem:
            # Code samples have braces of their own, such as ${{ secrets.TOKEN }}.
            if not (use["optional"] and isinstance(problem, UnknownKey) and use["key"].split(".")[0] not in SECTIONS):
                mistakes.append(f"{task.name}{use['place']}: {problem.message}")
    if mistakes:
        raise Problem("\n".join(["the document cannot be filled in.", *dict.fromkeys(mistakes)]))
    if waiting:
        raise NotReady
    spec = {"file": view.source(task.name), "path": task.name, "shown": fills, "results": config.results}
    spec["documents"] = [path for path in config.documents if _suffix(path) in FILLED_DOCUMENTS]

    def inputs() -> Json:
        return {
            text: {"record": view.record(source), "folder": view.folder(source)} for text, source in sources.items()
        }

    return Request(spec, inputs)


def _table(view: View, words: str) -> tuple[Json, Task]:
    name, _, part = words.partition(" ")
    source = owner_of(view, "table", name, "")
    tables = view.record(source)["tables"]
    if (part := part or "table") not in tables:
        raise Problem(f"{name} has no table '{part}'. {suggest(part, tables)}")
    return {"table": view.key(source), "part": part}, source


def _figure(view: View, words: str) -> tuple[Json, Task]:
    name, _, kind = words.partition(" ")
    source = owner_of(view, "draw", name, kind)
    files = view.files(source)
    file = min(files, key=_preference)
    return {"figure": files[file], "file": f"{view.steps[source].folder}/{file}", "alt": f"{name}: {kind}"}, source


def owner_of(view: View, rule: str, name: str, part: str) -> Task:
    """A name may be written with its section, as comparisons.main, where two sections share it."""
    section, _, name = name.rpartition(".")
    found = [Task(rule, one, name, part) for one in ([section] if section else (*SECTIONS, "tables"))]
    found = [task for task in found if task in view.steps]
    if len(found) > 1:
        raise Problem(f"'{name}' is ambiguous. Write {' or '.join(f'{task.section}.{name}' for task in found)}.")
    if not found:
        offered = [f"{task.name} {task.part}".strip() for task in view.steps if task.rule == rule]
        wanted = f"{name} {part}".strip()
        if rule == "table":
            raise Problem(f"there is no table '{wanted}'. {suggest(wanted, offered)}")
        raise Problem(f"there is no figure '{wanted}'. List it under that entry's figures:. {suggest(wanted, offered)}")
    if not view.is_done(found[0]):
        raise NotReady
    return found[0]


def export(view: View, task: Task) -> Request:
    numbers, config = Numbers.of(view), view.project.config
    if numbers.problems:
        first, *others = numbers.problems.values()
        lines = [f"{view.project.place(('numbers', *other.at))}: {other.message}" for other in others]
        raise Problem("\n".join([first.message, *lines]), *first.at)
    whole = len(view.project.model_names) <= MODELS_EXPORTED_WHOLE
    spec = {
        "results": [(source.name, view.key(source)) for source in numbers.sources] if whole else [],
        "shown": dict(_named_numbers(view, numbers)),
        "decimal": config.decimal,
    }
    return Request(spec, lambda: {"tree": numbers.tree if whole else {}})


def _named_numbers(view: View, numbers: Numbers) -> Iterator[tuple[str, str]]:
    config = view.project.config
    scanned = [path for path in config.documents if _suffix(path) not in FILLED_DOCUMENTS]
    used = [use["key"] for path in scanned if view.is_done(Task("scan", "documents", path)) for use in uses(view, path)]
    for key in [*config.numbers, *used]:
        try:
            yield key, format_value(numbers.value(key), numbers.format_of(key), config.decimal)
        except NotReady:
            continue
        except Problem as problem:
            if key in config.numbers:  # a document's own mistakes are reported with the document
                raise Problem(problem.message, key) from None


def report(view: View, task: Task) -> Request:
    config = view.project.config
    entries: dict[tuple[str, str], Json] = {}
    parts = [
        part for part in view.steps[task].after if part.rule in ("ingest", "validate", "table", "describe", "draw")
    ]
    for part in parts:
        entry = entries.setdefault((part.section, part.name), {"figures": []})
        # A failed validation is shown; anything else that failed is only named.
        if view.is_done(part) or (part.rule == "validate" and _has_record(view, part)):
            if part.rule == "draw":
                entry["figures"].append(f"{view.steps[part].folder}/{min(view.files(part), key=_preference)}")
            else:
                entry[part.rule] = view.key(part)
    for name, dataset in config.datasets.items():
        entries["datasets", name]["source"] = dataset.path or dataset.url or f"statsmodels: {dataset.statsmodels}"
    spec = {"results": [[*place, entry] for place, entry in entries.items()], "versions": view.versions}

    def inputs() -> Json:
        return {view.key(part): view.record(part) for part in parts if part.rule in entries[part.section, part.name]}

    return Request(spec, inputs)


def _has_record(view: View, task: Task) -> bool:
    try:
        return bool(view.record(task))
    except (NotReady, Problem):
        return False


def _preference(file: str) -> int:
    return (".png", ".svg", ".pdf").index(_suffix(file))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()
