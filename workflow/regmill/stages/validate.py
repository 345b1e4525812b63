"""A dataset's expectations. A failure is stored like a success, so that validation.json can show it."""

import os
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from regmill.config.expression import parse_expression
from regmill.config.load import Project
from regmill.config.names import find_column, match_column
from regmill.files import to_json
from regmill.privacy import revealed
from regmill.problems import blame
from regmill.records.datasets import DATA, UNFILTERED, Checked, Validated
from regmill.stages.columns import Used, known_column, read_columns, require_order
from regmill.stages.ingest import ingest_of
from regmill.stages.protocol import NUMERIC, AnyTask, Product, Remark, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    expect: list[dict[str, Any]] = []  # Great Expectations' own arguments
    columns: dict[str, str] = {}
    row_names: str | None = None
    column_order: list[str] = []  # where an expectation is about the whole table


def validation_of(dataset: str | None) -> Task[Spec, Validated]:
    return STAGE.task("datasets", str(dataset))


def valid_data(dataset: str | None) -> frozenset[AnyTask]:
    """What a step needs in order to read a dataset."""
    return frozenset({ingest_of(dataset), validation_of(dataset)})


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for name in project.config.datasets:
        folder, needs = f"datasets/{name}", frozenset({ingest_of(name)})
        yield Step(validation_of(name), ("datasets", name), f"{folder}/validation.json", folder, needs)


def _request(view: View, task: AnyTask) -> Request[Spec, str]:
    dataset, source = view.project.config.datasets[task.name], ingest_of(task.name)
    record = view.record(source)
    known = record.columns
    places = {key: ("panel", key) if dataset.panel else (key,) for key in ("unit", "time")}
    read_columns(view, task.name, [(places[key], name) for key, name in dataset.sequence.items()])
    require_order(view, task.name, dataset.sequence.get("time"), *places["time"])
    for name in () if dataset.steps else dataset.columns:  # a step may have dropped one, so ingestion checks those
        with blame("columns", name):
            find_column(name, known)
    used: Used = []
    whole_table = False
    for index, given in enumerate(dataset.expect):
        names = [given[key] for key in ("column", "column_A", "column_B") if key in given]
        names += given["column_list"] if isinstance(given.get("column_list"), list) else []
        whole_table |= not names or given["type"] == "expect_column_to_exist"
        names += parse_expression(given["where"]).names() if "where" in given else []
        used += [(("expect", index), str(name)) for name in names if given["type"] != "expect_column_to_exist"]
    names = [match_column(name, known) or name for name in read_columns(view, task.name, used)]
    names = list(dict.fromkeys([*known, *names])) if whole_table else names
    spec = Spec(
        expect=dataset.expect,
        columns={name: known_column(view, task.name, name).stored.unfiltered for name in names},
        row_names=record.unfiltered_rows if dataset.expect else None,
        column_order=names if whole_table else [],
    )
    return Request(spec, lambda: view.folder(source))


def _run(spec: Spec, data: str) -> Product[Validated]:
    from regmill.data.expectations import check_expectations
    from regmill.present.formats.delimited import csv_bytes
    from regmill.stages.numeric.parquet import read_dataset

    found: list[dict[str, Any]] = []
    failing: list[tuple[str, str, str]] = []
    if spec.expect:
        file = UNFILTERED if os.path.exists(f"{data}/{UNFILTERED}") else DATA
        found, failing = check_expectations(read_dataset(data, spec.column_order or spec.columns, file), spec.expect)
    outcomes = [Checked(one["success"], one["severity"], one["message"]) for one in found]
    unmet: dict[str, list[Remark]] = {"critical": [], "warning": []}
    for index, outcome in enumerate(outcomes):
        if not outcome.success:
            unmet[outcome.severity].append(Remark(outcome.message, ("expect", index)))
    report = revealed(to_json({"success": not unmet["critical"], "expectations": found}, pretty=True).decode())
    files = {"validation.json": report.encode()}
    if failing:
        files["failing_rows.csv"] = csv_bytes([("expectation", "row", "value"), *failing])
    return Product(Validated(outcomes), files, warnings=unmet["warning"], failures=unmet["critical"])


STAGE = Stage(
    name="validate",
    reported_as="validate",
    spec=Spec,
    record=Validated,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=(*NUMERIC, "great_expectations"),
)
