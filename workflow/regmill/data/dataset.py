"""A source with the config's id, columns, derive and filter applied."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.config.expression import parse_expression
from regmill.config.names import find_column
from regmill.data.column_types import type_columns
from regmill.data.faults import ROW, evaluate, fault_column, rows_kept_by
from regmill.data.options import Reading
from regmill.data.source import Column, Source
from regmill.privacy import private
from regmill.problems import Problem, blame, counted


@dataclass
class Dataset:
    columns: dict[str, Column]
    frame: pd.DataFrame  # every row, with its name and its faults
    kept: np.ndarray | None = None  # the rows that pass the filter
    warnings: list[str] = field(default_factory=list)


def build_dataset(source: Source, reading: Reading, options: dict[str, Any]) -> Dataset:
    columns = _named_columns(source, reading)
    count = len(next(iter(columns.values())).values) if columns else 0
    if not count:
        raise Problem("the file has no rows. Export it again.")
    parts = {name: column.values for name, column in columns.items()}
    parts |= {fault_column(name): column.faults for name, column in columns.items() if column.faults is not None}
    dataset = Dataset(columns, pd.DataFrame({**parts, ROW: np.arange(1, count + 1)}, copy=False))
    for name, expression in options.get("derive", []):
        with blame("derive", name):
            _derive(dataset, name, expression)
    for name in reading.columns:
        with blame("columns", name):
            find_column(name, columns)
    if options.get("id"):
        with blame("id"):
            dataset.frame[ROW] = _row_names(dataset, options["id"])
    if condition := options.get("filter"):
        with blame("filter"):
            if trouble := _inherited_trouble(dataset, condition):
                raise Problem(f"it {trouble}")
            dataset.kept = rows_kept_by(condition, dataset.frame)
    dataset.warnings += source.warnings
    return dataset


def _named_columns(source: Source, reading: Reading) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for name, column in zip(source.names, type_columns(source, reading), strict=True):
        values = column.values
        if source.file_rows is not None and values.dtype.kind == "f" and _whole(values[:100]) and _whole(values):
            column.values = values.astype("int64")
        if name not in columns:
            columns[name] = column
        elif not column.values.equals(columns[name].values):
            columns[name].trouble = "is a duplicate name: two columns of the file have it. Rename one of them."
    return columns


def _whole(values: pd.Series) -> bool:
    numbers = values.to_numpy()
    return bool(((np.rint(numbers) == numbers) & (np.abs(numbers) < 2**53)).all())


def _derive(dataset: Dataset, name: str, expression: str) -> None:
    values, faults = evaluate(parse_expression(expression), dataset.frame)
    dataset.columns[name] = Column(values, faults, _inherited_trouble(dataset, expression))
    added = {name: values} | ({} if faults is None else {fault_column(name): faults})
    others = dataset.frame.drop(columns=[name, fault_column(name)], errors="ignore")
    dataset.frame = pd.concat([others, pd.DataFrame(added, copy=False)], axis=1)


def _inherited_trouble(dataset: Dataset, expression: str) -> str | None:
    for name in parse_expression(expression).names():
        if trouble := dataset.columns[find_column(name, dataset.columns)].trouble:
            return f"uses column {name}, which {trouble}"
    return None


def _row_names(dataset: Dataset, ids: list[str]) -> pd.Series:
    parts = [as_text(dataset.frame[find_column(name, dataset.columns)]).fillna("?") for name in ids]
    names = parts[0]
    for part in parts[1:]:
        names = names + " " + part
    if (shared := names.duplicated(keep=False)).any():
        dataset.warnings.append(
            f"duplicate id '{private(names[shared].iloc[0])}': {counted(int(shared.sum()), 'row')} share theirs, "
            "and are named with their row number too"
        )
        names = names.mask(shared, names + " (row " + dataset.frame[ROW].astype("str") + ")")
    return names


def summarise(values: pd.Series) -> dict[str, Any]:
    present = values.dropna() if values.hasnans else values
    summary = {"n": len(present), "missing": len(values) - len(present)} | dict.fromkeys(("mean", "sd", "min", "max"))
    if kind_of(values) != "number" or present.empty:
        ends = as_text(present.agg(["min", "max"])).tolist() if kind_of(values) == "date" and len(present) else []
        return summary | {"distinct": int(present.nunique())} | dict(zip(("min", "max"), ends, strict=False))
    ordered = np.sort(present.to_numpy(float))  # quicker than hashing, and the mean no longer depends on row order
    return summary | {
        "distinct": 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1])),
        "mean": float(ordered.mean()),
        "sd": float(ordered.std(ddof=1)) if len(ordered) > 1 else None,
        "min": float(ordered[0]),
        "max": float(ordered[-1]),
    }
