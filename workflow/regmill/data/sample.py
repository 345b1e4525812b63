"""The rows that a model uses."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator
from regmill.config.expression import Node
from regmill.config.formula import parse_formula
from regmill.data.calculator import of_stored
from regmill.data.faults import refuse_faults
from regmill.problems import Problem, blame, counted
from regmill.records.models import ModelSpec


@dataclass(frozen=True)
class Sample:
    used: np.ndarray  # over the dataset's rows
    dropped: int  # for a missing value or a zero weight
    excluded: int


def draw_sample(frame: pd.DataFrame, model: ModelSpec, checks_levels: bool = True) -> Sample:
    formula, calculator = parse_formula(model.formula), of_stored(frame)
    calculator.checks_levels = checks_levels
    with blame("formula"):  # here, since the design sees rows that may lack a level by chance
        for factor in (formula.outcome, *formula.factors):
            calculator.check_levels(factor, frame)
    eligible = np.ones(len(frame), bool)
    if condition := model.filter:
        with blame("filter"):
            eligible = calculator.rows_kept_by(condition)
    excluded = np.zeros(len(frame), bool)
    for index, condition in enumerate(model.exclude):
        with blame("exclude", index, "where"):
            matched = calculator.rows_where(condition)
            if not matched.any():
                raise Problem(f"no row meets {condition}, so nothing would be excluded. Correct it or remove it.")
            excluded |= matched & eligible
    candidates = eligible & ~excluded
    refuse_faults(frame if candidates.all() else frame[candidates], model.complete)
    absent = {name: frame[name].array.isna() for name in model.complete}
    usable = ~reduce(np.logical_or, absent.values(), np.zeros(len(frame), bool))
    if name := model.weights:
        with blame("weights"):
            weights = Evaluator(frame).numbers(Node("name", name))
            if negative := int((weights[candidates & usable] < 0).sum()):
                raise Problem(f"{name} is negative in {counted(negative, 'row')}. Weights must be zero or more.")
            usable = usable & (weights > 0)
    used = candidates & usable
    if not used.any():
        gaps = ", ".join(f"{name} in {(lacking & candidates).sum():,}" for name, lacking in absent.items())
        raise Problem(f"no row is usable. Of {counted(int(candidates.sum()), 'row')}, values are missing for {gaps}.")
    return Sample(used, int(np.count_nonzero(candidates & ~usable)), int(np.count_nonzero(excluded & usable)))
