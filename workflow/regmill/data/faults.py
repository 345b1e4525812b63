"""Cells that could not be read or derived.

Such a cell is missing in its column, and its cause stands in a companion column. Filters carry the two together,
so a fault matters only if a stage reads that very cell.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from regmill.config.names import find_column
from regmill.privacy import private
from regmill.problems import Problem, counted

# Column names are tidied of surrounding spaces, so these cannot clash with a user's.
ROW = " row"
_FAULT = " fault in "


def fault_column(name: str) -> str:
    return _FAULT + name


def user_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(" ")]


def refuse_faults(frame: pd.DataFrame, columns: Iterable[str]) -> None:
    for name in columns:
        name = find_column(name, frame.columns)
        if fault_column(name) in frame:
            refuse_rows(frame[fault_column(name)], frame, f"column {name}")


def refuse_rows(causes: pd.Series | None, frame: pd.DataFrame, subject: str) -> None:
    if causes is not None and len(faulty := np.flatnonzero(causes.notna())):
        name = frame[ROW].iloc[faulty[0]]
        where = f"row {private(name) if isinstance(name, str) else name}"  # a row's number tells nothing of it
        where = where if len(faulty) == 1 else f"{counted(len(faulty), 'row')}, first in {where}"
        raise Problem(f"{subject} is unusable in {where}: {causes.iloc[faulty[0]]}")
