"""What ingestion and validation read, and the columns that they offer to the other stages."""

from collections.abc import Iterable

from regmill.config.expression import parse_expression
from regmill.config.names import find_column, match_column
from regmill.files import Json
from regmill.plan.tasks import Request, Task, View, ingest_of
from regmill.problems import ConfigPath, Problem, blame

_READING = (
    "url",
    "sha256",
    "statsmodels",
    "sheet",
    "header",
    "last_row",
    "separator",
    "decimal",
    "encoding",
    "missing",
)
_TYPING = {"type", "case", "format", "levels"}


def ingest(view: View, task: Task) -> Request:
    dataset = view.project.config.datasets[task.name]
    spec: Json = {key: getattr(dataset, key) for key in (*_READING, "id", "filter")}
    spec["derive"] = list(dataset.derive.items())
    typing = {name: column.model_dump(include=_TYPING, exclude_none=True) for name, column in dataset.columns.items()}
    spec["columns"] = {name: rules for name, rules in typing.items() if rules}
    spec["labels"] = [dataset.panel.unit] if dataset.panel else []
    if dataset.path:
        with blame("path"):
            spec["file"] = view.source(dataset.path)
    # A file's own name is no part of the result, but its suffix can choose the reader.
    origin = (dataset.path or dataset.url or "").partition("?")[0].rpartition("/")[2].lower()
    spec["suffix"] = "." + ".".join(origin.split(".")[1:][-2 if origin.endswith(".gz") else -1 :])
    return Request({key: value for key, value in spec.items() if value}, lambda: {"path": dataset.path})


def validate(view: View, task: Task) -> Request:
    dataset, source = view.project.config.datasets[task.name], ingest_of(task.name)
    record = view.record(source)
    known = record["columns"]
    panel = dataset.panel.model_dump().items() if dataset.panel else ()
    read_columns(view, task.name, [(("panel", key), name) for key, name in panel])
    for name in dataset.columns:
        with blame("columns", name):
            find_column(name, known)
    used: list[tuple[ConfigPath, str]] = []
    whole_table = False
    for index, given in enumerate(dataset.expect):
        names = [given[key] for key in ("column", "column_A", "column_B") if key in given]
        names += given["column_list"] if isinstance(given.get("column_list"), list) else []
        whole_table |= not names or given["type"] == "expect_column_to_exist"
        names += parse_expression(given["where"]).names() if "where" in given else []
        used += [(("expect", index), str(name)) for name in names if given["type"] != "expect_column_to_exist"]
    names = list(known) if whole_table else [find_column(name, known) for name in read_columns(view, task.name, used)]
    spec = {"expect": dataset.expect, "columns": {name: known[name]["unfiltered"] for name in names}}
    spec |= {"row names": record["unfiltered_rows"]} if dataset.expect else {}
    spec |= {"column order": names} if whole_table else {}
    return Request(spec, lambda: {"data": view.folder(source)})


def read_columns(view: View, dataset: str | None, used: Iterable[tuple[ConfigPath, str]]) -> dict[str, str]:
    """The digest of each column, under the name that the config gives it. All faulty names are raised together."""
    known = view.record(ingest_of(dataset))["columns"]
    digests, problems = {}, {}
    for at, name in used:
        try:
            column = known[find_column(name, known)]
            if column["trouble"]:
                raise Problem(f"column {name} {column['trouble']}")
            digests[name] = column["digest"]
        except Problem as problem:
            problems[problem.message] = at
    if problems:
        raise Problem(" Also, ".join(problems), *next(iter(problems.values())))
    return digests


def about(view: View, dataset: str | None, name: str) -> Json:
    """What the file and the config say of a column; the config has the last word."""

    def merged() -> dict[str, Json]:
        known = view.record(ingest_of(dataset))["columns"]
        given = view.project.config.datasets[str(dataset)].columns
        rules = {match_column(key, known): column.model_dump(exclude_none=True) for key, column in given.items()}
        return {key: column | rules.get(key, {}) for key, column in known.items()}

    columns = view.remember(("columns", dataset), merged)
    return columns[find_column(name, columns)]


def coding(view: View, dataset: str | None, names: Iterable[str]) -> dict[str, Json]:
    found = {}
    for name in names:
        column = about(view, dataset, name)
        rules = {key: column[key] for key in ("levels", "reference") if column.get(key)}
        if rules or (column.get("type") == "category" and column["kind"] != "text"):
            found[name] = rules | {"categorical": True}
    return found


def labels(view: View, dataset: str | None, names: Iterable[str]) -> dict[str, Json]:
    columns = {name: about(view, dataset, name) for name in names}
    found = {name: {key: one[key] for key in ("label", "unit") if one.get(key)} for name, one in columns.items()}
    return {name: given for name, given in found.items() if given}
