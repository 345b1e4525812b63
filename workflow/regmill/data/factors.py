"""A column as groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.problems import Problem
from regmill.records.datasets import Coding


@dataclass(frozen=True)
class Factor:
    codes: np.ndarray  # below zero where the value is missing
    levels: list[str]


def is_factor(column: pd.Series, coding: Coding | None) -> bool:
    return coding is not None or kind_of(column) == "text"


def as_factor(column: pd.Series, coding: Coding | None, most: int) -> Factor:
    """The levels are in a model's order: the reference, then as declared, or sorted."""
    codes, distinct = pd.factorize(column, sort=True)
    if len(distinct) > most:
        raise Problem(
            f"{column.name} has {len(distinct):,} values, and at most {most} can be shown as groups. "
            "Keep fewer with filter:, or band them under derive:."
        )
    levels = as_text(distinct.to_series()).tolist()
    first = [coding.reference, *(coding.levels or [])] if coding else []
    order = sorted(range(len(levels)), key=lambda at: first.index(levels[at]) if levels[at] in first else len(first))
    return Factor(np.append(np.argsort(order), -1).astype(int)[codes], [levels[at] for at in order])
