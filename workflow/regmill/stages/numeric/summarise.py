"""The numbers of a summary."""

import numpy as np
import pandas as pd

from regmill.analysis.summaries import describe_levels, describe_numbers, independence, welch_anova, welch_difference
from regmill.config.columnwise import kind_of
from regmill.config.names import slug
from regmill.data.calculator import rows_kept_by
from regmill.data.factors import Factor, as_factor, is_factor
from regmill.data.faults import refuse_faults
from regmill.files import Json
from regmill.problems import Problem, blame
from regmill.records.summaries import Summarised, SummarisedColumn, SummarySpec
from regmill.stages.numeric.parquet import read_dataset

_MOST_LEVELS, _MOST_GROUPS = 200, 60
Values = np.ndarray | Factor


def read_rows(folder: str, columns: list[str], shown: list[str], condition: str | None) -> pd.DataFrame:
    frame = read_dataset(folder, columns)
    if condition:
        with blame("filter"):
            frame = frame[rows_kept_by(condition, frame)]
    refuse_faults(frame, shown)
    return frame


def summarise(spec: SummarySpec, folder: str) -> Summarised:
    frame = read_rows(folder, list(spec.digests), [*spec.columns, *filter(None, [spec.by])], spec.filter)
    with blame("columns"):
        values = [_values(frame[name], spec) for name in spec.columns]
    columns = list(map(_column, spec.columns, _keys(spec.columns), values))
    pairs = list(zip(columns, values, strict=True))
    numbers: Json = _described(pairs, np.ones(len(frame), bool))
    if len(numeric := {column.key: own for column, own in pairs if isinstance(own, np.ndarray)}) > 1:
        numbers["correlations"] = pd.DataFrame(numeric).corr().to_dict()
    if spec.by is None:
        return Summarised(numbers, columns, None)
    with blame("by"):
        groups = as_factor(frame[spec.by], spec.coding.get(spec.by), _MOST_GROUPS)
        if len(groups.levels) < 2:
            raise Problem(f"{spec.by} makes fewer than two groups of these rows. Remove it, or choose another.")
    by = _column(spec.by, spec.by, groups)
    numbers["groups"] = {key: _described(pairs, groups.codes == code) for code, key in enumerate(by.levels or {})}
    for column in columns:
        own = [group["columns"][column.key] for group in numbers["groups"].values()]
        if column.levels is not None:
            counts = np.array([[level["n"] for level in group["levels"].values()] for group in own])
            numbers.setdefault("association", {})[column.key] = independence(counts)
        elif len(own) == 2:
            numbers.setdefault("difference", {})[column.key] = welch_difference(*own)
        else:
            numbers.setdefault("anova", {})[column.key] = welch_anova(own)
    return Summarised(numbers, columns, by)


def _values(column: pd.Series, spec: SummarySpec) -> Values:
    if is_factor(column, coding := spec.coding.get(str(column.name))):
        return as_factor(column, coding, _MOST_LEVELS)
    if kind_of(column) == "date":
        raise Problem(f"{column.name} is a date. Derive a number from it, such as year({column.name}).")
    return column.to_numpy(float)


def _keys(names: list[str]) -> list[str]:
    """A name is its own key, unless it has a dot, which would split it."""
    keys: dict[str, None] = {}
    for name in names:
        key = slug(name) if "." in name else name
        while key in keys or (key != name and key in names):
            key += "_"
        keys[key] = None
    return list(keys)


def _column(name: str, key: str, values: Values) -> SummarisedColumn:
    if isinstance(values, Factor):
        return SummarisedColumn(name, key, dict(zip(_keys(values.levels), values.levels, strict=True)))
    return SummarisedColumn(name, key)


def _described(pairs: list[tuple[SummarisedColumn, Values]], rows: np.ndarray) -> Json:
    columns = {
        column.key: describe_levels(own.codes[rows], list(column.levels or {}))
        if isinstance(own, Factor)
        else describe_numbers(own[rows])
        for column, own in pairs
    }
    return {"n": int(rows.sum()), "columns": columns}
