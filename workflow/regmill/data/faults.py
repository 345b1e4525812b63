"""Cells that could not be read or derived.

Such a cell is missing in its column, and its cause stands in a companion column. Filters carry the two together,
so a fault matters only if a stage reads that very cell.
"""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator
from regmill.config.expression import Node, parse_expression
from regmill.config.names import find_column
from regmill.data.literals import refuse_unknown_levels
from regmill.privacy import private
from regmill.problems import Problem, counted

# Column names are tidied of surrounding spaces, so these cannot clash with a user's.
ROW = " row"
_FAULT = " fault in "
Levels = Mapping[str, Collection[str]]


def fault_column(name: str) -> str:
    return _FAULT + name


def user_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(" ")]


def refuse_faults(frame: pd.DataFrame, columns: Iterable[str]) -> None:
    for name in columns:
        name = find_column(name, frame.columns)
        if fault_column(name) in frame:
            _refuse(frame[fault_column(name)], frame, f"column {name}")


def evaluate(
    node: Node, frame: pd.DataFrame, as_condition: bool = False, levels: Levels | None = None
) -> tuple[pd.Series, pd.Series | None]:
    """The values and, where one is missing through a fault, its cause."""
    evaluator = Evaluator(frame)
    refuse_unknown_levels(node, frame, levels)
    values = evaluator.series(evaluator.condition(node)) if as_condition else evaluator.values(node)
    inherited = [fault_column(find_column(name, frame.columns)) for name in node.names()]
    inherited = [name for name in inherited if name in frame]
    if not inherited and not evaluator.undefined:
        return values, None
    causes = pd.Series(index=frame.index, dtype="str")
    for cause, rows in evaluator.undefined:
        causes[rows] = f"{cause}. Filter those rows out, or guard it with where()."
    for name in inherited:
        causes = causes.fillna(f"it comes from column {name.removeprefix(_FAULT)}, where " + frame[name])
    causes = causes.where(values.isna())
    return values, causes if causes.notna().any() else None


def rows_where(condition: str, frame: pd.DataFrame) -> np.ndarray:
    """Which rows meet a condition. A row where it is missing does not."""
    values, causes = evaluate(parse_expression(condition), frame, as_condition=True)
    if causes is not None:
        _refuse(causes, frame, condition)
    return values.to_numpy() == 1


def rows_kept_by(condition: str, frame: pd.DataFrame) -> np.ndarray:
    """As rows_where, for a filter, which must leave something."""
    kept = rows_where(condition, frame)
    if not kept.any():
        raise Problem(f"no row meets {condition}. Check the spelling and the letter case of its values.")
    return kept


def row_name(frame: pd.DataFrame, position: int) -> str:
    """For a message. A row's number tells nothing of it, so only a name is private."""
    name = frame[ROW].iloc[position]
    return private(name) if isinstance(name, str) else str(name)


def _refuse(causes: pd.Series, frame: pd.DataFrame, subject: str) -> None:
    faulty = np.flatnonzero(causes.notna())
    if len(faulty):
        where = f"row {row_name(frame, faulty[0])}"
        where = where if len(faulty) == 1 else f"{counted(len(faulty), 'row')}, first in {where}"
        raise Problem(f"{subject} is unusable in {where}: {causes.iloc[faulty[0]]}")
