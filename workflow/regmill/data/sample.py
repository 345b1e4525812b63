"""The rows that a model uses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator
from regmill.config.expression import Node
from regmill.data.calculator import rows_kept_by, rows_where
from regmill.data.faults import refuse_faults
from regmill.problems import Problem, blame, counted


@dataclass(frozen=True)
class Sample:
    used: np.ndarray  # over the dataset's rows
    dropped: int  # for a missing value or a zero weight
    excluded: int


def draw_sample(frame: pd.DataFrame, rules: dict[str, Any]) -> Sample:
    """`rules` has the columns that must be `complete`, and perhaps `filter`, `exclude` and `weights`."""
    eligible = np.ones(len(frame), bool)
    if condition := rules.get("filter"):
        with blame("filter"):
            eligible = rows_kept_by(condition, frame)
    excluded = np.zeros(len(frame), bool)
    for index, condition in enumerate(rules.get("exclude", [])):
        with blame("exclude", index, "where"):
            matched = rows_where(condition, frame)
            if not matched.any():
                raise Problem(f"no row meets {condition}, so nothing would be excluded. Correct it or remove it.")
            excluded |= matched & eligible
    candidates = eligible & ~excluded
    refuse_faults(frame if candidates.all() else frame[candidates], rules["complete"])
    present = {name: frame[name].notna().to_numpy() for name in rules["complete"]}
    usable = np.logical_and.reduce(list(present.values()))
    if name := rules.get("weights"):
        with blame("weights"):
            weights = Evaluator(frame).numbers(Node("name", name))
            if negative := int((weights[candidates & usable] < 0).sum()):
                raise Problem(f"{name} is negative in {counted(negative, 'row')}. Weights must be zero or more.")
            usable = usable & (weights > 0)
    used = candidates & usable
    if not used.any():
        gaps = ", ".join(f"{name} in {(~known & candidates).sum():,}" for name, known in present.items())
        raise Problem(f"no row is usable. Of {counted(int(candidates.sum()), 'row')}, values are missing for {gaps}.")
    return Sample(used, int((candidates & ~usable).sum()), int((excluded & usable).sum()))
