"""Numbers, tables and figures that a user's own script made."""

import csv
import io
import posixpath
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from regmill import limits
from regmill.config.load import Project
from regmill.config.references import IMPORTED_FIGURES
from regmill.config.text import decode
from regmill.files import Json, UserFile, to_json
from regmill.present.tables.neutral import Cell, Table
from regmill.problems import Problem
from regmill.records.documents import Figure
from regmill.stages.protocol import AnyTask, Product, Request, Stage, Step, Steps, View
from regmill.stages.tables import Tables, in_every_format, table_step

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?%?")


class Spec(Struct, frozen=True):
    file: str
    suffix: str
    decimal: str


class Imported(Struct, frozen=True):
    numbers: Json


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _of_kind(project: Project, *suffixes: str) -> list[tuple[str, str]]:
    return [(name, path) for name, path in project.config.imports.items() if _suffix(path) in suffixes]


def _request(view: View, task: AnyTask) -> Request[Spec, UserFile]:
    file = view.source(view.project.config.imports[task.name])
    return Request(Spec(file.sha256, _suffix(file.path), view.project.config.decimal), lambda: file)


def _content(file: UserFile) -> bytes:
    if len(content := file.read()) > limits.IMPORT_BYTES:
        raise Problem(f"{file.path} is larger than {limits.IMPORT_BYTES:,} bytes. Save only what slides show.")
    return content


def _number_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, path in _of_kind(project, ".json"):
        folder = f"imports/{name}"
        yield Step(NUMBERS.task("imports", name), ("imports", name), f"{folder}/numbers.json", folder, sources=(path,))


def _read_numbers(_: Spec, file: UserFile) -> Product[Imported]:
    try:
        tree = msgspec.json.decode(decode(_content(file)))
    except (msgspec.DecodeError, RecursionError) as error:
        raise Problem(f"{file.path} is not JSON ({error}). Write null for a number that is missing.") from None
    if not isinstance(tree, dict):
        raise Problem(f'{file.path} must hold names and values, as in {{"age": {{"ratio": 1.2}}}}.')
    numbers = _as_keys(tree, file.path, ())
    return Product(Imported(numbers), {"numbers.json": to_json(numbers, pretty=True)})


def _as_keys(value: Any, path: str, at: tuple[str, ...]) -> Any:
    if len(at) > limits.NESTING:
        raise Problem(f"{path} nests more than {limits.NESTING} deep. Flatten it.")
    if isinstance(value, list) and len(value) == 1:  # R's jsonlite writes every number so
        return _as_keys(value[0], path, (*at, "1"))
    if isinstance(value, list) and not all(isinstance(item, str) for item in value):
        value = {str(position): item for position, item in enumerate(value, 1)}
    if not isinstance(value, dict):
        return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value
    keys = {name.replace(".", "_"): _as_keys(item, path, (*at, name)) for name, item in value.items()}
    if len(keys) < len(value):
        raise Problem(f"{path}: two names under {'.'.join(at) or 'its top'} differ only in . and _. Rename one.")
    return keys


NUMBERS: Stage[Spec, UserFile, Imported] = Stage(
    name="imported_numbers",
    reported_as="import",
    spec=Spec,
    record=Imported,
    steps=_number_steps,
    request=_request,
    run=_read_numbers,
    numbers=lambda view, task: view.record(NUMBERS.task("imports", task.name)).numbers,
)


def _read_table(spec: Spec, file: UserFile) -> Product[Tables]:
    """Cells are shown as they are written, so the script chooses the digits."""
    try:
        lines = [line for line in csv.reader(io.StringIO(decode(_content(file)), newline="")) if line]
    except csv.Error as error:
        raise Problem(f"{file.path} is not a CSV file ({error}). Save it as one.") from None
    if len(lines) < 2 or len(lines[0]) < 2:
        raise Problem(f"{file.path} needs a row of headings and a row of cells, with commas between the columns.")
    header, *body = lines
    for number, line in enumerate(body, 2):
        if len(line) != len(header):
            raise Problem(f"row {number} of {file.path} has {len(line)} cells, for {len(header)} headings. Even them.")

    def cell(text: str) -> Cell:
        return Cell(text.replace(".", spec.decimal), True) if _NUMBER.fullmatch(text) else Cell(text)

    rows = [[Cell(first), *(cell(text.strip()) for text in rest)] for first, *rest in body]
    return in_every_format({"table": Table(header, [rows], decimal=spec.decimal)})


TABLE: Stage[Spec, UserFile, Tables] = Stage(
    name="imported_table",
    reported_as="import",
    spec=Spec,
    record=Tables,
    steps=lambda project, _: (
        table_step(TABLE.task("imports", name), (), (path,)) for name, path in _of_kind(project, ".csv")
    ),
    request=_request,
    run=_read_table,
)


def _figure_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, path in _of_kind(project, *IMPORTED_FIGURES):
        folder, task = f"imports/{name}/figures", FIGURE.task("imports", name)
        yield Step(task, ("imports", name), f"{folder}/figure{_suffix(path)}", folder, sources=(path,))


FIGURE = Stage(
    name="imported_figure",
    reported_as="import",
    spec=Spec,
    record=Figure,
    steps=_figure_steps,
    request=_request,
    run=lambda spec, file: Product(Figure(f"figure{spec.suffix}"), {f"figure{spec.suffix}": _content(file)}),
)
