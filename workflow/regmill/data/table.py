"""Columns of one length, with all that travels with them from step to step."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from regmill import limits
from regmill.config.names import find_column
from regmill.data.faults import ROW, fault_column, refuse_rows
from regmill.data.source import Column
from regmill.data.windows import taken
from regmill.problems import Problem


@dataclass
class Table:
    columns: dict[str, Column]
    rows: pd.Series  # their names or numbers
    notes: list[str] = field(default_factory=list)  # of the step that made it, for the report
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def numbered(cls, columns: dict[str, Column], count: int) -> "Table":
        return cls(columns, pd.Series(np.arange(1, count + 1)))

    def __len__(self) -> int:
        return len(self.rows)

    def frame(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        """With the rows' names and the faults, as stages read a dataset."""
        columns = self.columns if names is None else {name: self.columns[name] for name in names}
        parts = {name: column.values for name, column in columns.items()}
        parts |= {fault_column(name): column.faults for name, column in columns.items() if column.faults is not None}
        return pd.DataFrame({**parts, ROW: self.rows}, copy=False)

    def find(self, names: Iterable[str]) -> list[str]:
        return [find_column(name, self.columns) for name in names]

    def key(self, name: str) -> pd.Series:
        """A column that decides which rows belong together, and so has to be sound in every row."""
        column = self.columns[name := find_column(name, self.columns)]
        if column.trouble:
            raise Problem(f"column {name} {column.trouble}")
        if column.faults is not None:
            refuse_rows(column.faults, self.rows.to_frame(ROW), f"column {name}")
        return column.values.rename(name)

    def take(self, rows: np.ndarray) -> "Table":
        return Table({name: take(column, rows) for name, column in self.columns.items()}, taken(self.rows, rows))


def take(column: Column, rows: np.ndarray) -> Column:
    """Missing where the row is -1."""
    faults = None if column.faults is None else taken(column.faults, rows)
    faults = faults if faults is not None and faults.count() else None
    return replace(column, values=taken(column.values, rows), faults=faults)


def require_size(rows: int, columns: int) -> None:
    cells = limits.FILE_BYTES // 8
    if columns > limits.COLUMNS or rows * columns > cells:
        raise Problem(
            f"the result would have {rows:,} rows and {columns:,} columns, past the limit of {limits.COLUMNS:,} "
            f"columns and {cells:,} cells. Filter or select first."
        )
