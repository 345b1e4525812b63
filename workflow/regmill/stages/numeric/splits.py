"""Which rows train and which are held out, for each kind of split."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from regmill.data.calculator import rows_where
from regmill.data.faults import refuse_faults
from regmill.estimators.folds import random_folds, random_share
from regmill.problems import Problem, counted
from regmill.records.lineups import HoldOut


class Fold(NamedTuple):
    part: str  # test or validation
    train: np.ndarray
    held: np.ndarray


def split_rows(rows: pd.DataFrame, split: HoldOut, seed: int) -> list[Fold]:
    groups = _groups(rows, split.by)
    if count := split.kfold:
        folds = random_folds(groups, count, seed)
        return [_fold("test", folds != fold, folds == fold) for fold in range(count)]
    if count := split.rolling:
        if (periods := groups.max() + 1) <= count:
            raise Problem(f"rolling: {count} needs more than the {periods} values of {split.by}. Lower it.")
        blocks = groups * (count + 1) // periods
        return [_fold("test", blocks < block, blocks == block) for block in range(1, count + 1)]
    free, held = np.ones(len(rows), bool), {}
    rules = {"test": split.test, "validation": split.validation}
    # Conditions go first, so that a random share is drawn from what they leave.
    for part in sorted(rules, key=lambda part: not isinstance(rules[part], str)):
        if (rule := rules[part]) is not None:
            held[part] = (
                rows_where(rule, rows) & free if isinstance(rule, str) else random_share(groups, rule, free, seed)
            )
            free &= ~held[part]
            if not held[part].any() or not free.any():
                raise Problem(f"{rule} leaves no row to {'hold out' if free.any() else 'train on'}. Change it.")
    return [_fold(part, free, chosen) for part, chosen in held.items()]


def _fold(part: str, train: np.ndarray, held: np.ndarray) -> Fold:
    return Fold(part, np.flatnonzero(train), np.flatnonzero(held))


def _groups(rows: pd.DataFrame, by: str | None) -> np.ndarray:
    if by is None:
        return np.arange(len(rows))
    refuse_faults(rows, [by])
    codes = pd.factorize(rows[by], sort=True)[0]
    if lacking := int((codes < 0).sum()):
        raise Problem(f"{by} is missing in {counted(lacking, 'row')}. Filter those out with not missing({by}).", "by")
    return codes
