"""What every reader returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regmill import limits
from regmill.config.names import tidy
from regmill.problems import Problem


@dataclass
class Cells:
    """A column of a text file or a sheet, before it has a type. An empty cell is null."""

    texts: pa.ChunkedArray
    numbers: np.ndarray | None = None  # the cells that a spreadsheet already holds as numbers; NaN elsewhere


@dataclass
class Column:
    values: pd.Series  # float64, int64, str or datetime64
    faults: pd.Series | None = None
    trouble: str | None = None  # what makes the whole column unsafe to use
    label: str | None = None
    levels: list[str] | None = None  # their order, where the file gives one
    unit: str | None = None
    notes: list[str] = field(default_factory=list)  # what reading it took for granted, for the record
    reference: str | None = None
    is_category: bool = False  # though it holds numbers
    seen: list[str] = field(default_factory=list)  # the levels that it had before a filter or a sample


@dataclass
class Source:
    names: list[str]
    columns: list[Any]  # all Cells, or all Column
    file_rows: np.ndarray | None = None  # each row's number as a spreadsheet shows it
    reading: dict[str, Any] = field(default_factory=dict)  # how the file was read, for the record
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_few_columns(len(self.names))
        self.names = column_names(self.names)


def column_names(headings: list[str]) -> list[str]:
    return [tidy(name).replace("`", "'") or f"column_{i}" for i, name in enumerate(headings, 1)]


def require_small(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise Problem(f"the data unpacks to more than {limits.FILE_BYTES:,} bytes. Save only what you need.")


def require_few_columns(count: int) -> None:
    if count > limits.COLUMNS:
        raise Problem(f"the file has {count:,} columns, past the limit of {limits.COLUMNS:,}. Save the ones you need.")
