"""How the rows lie: in time, in groups, or only in the file's order."""

from functools import cached_property

import numpy as np
import pandas as pd

from regmill.estimators.covariance import sequence_in
from regmill.estimators.groups import factorised
from regmill.records.models import Order

_FEWEST_BLOCKS = 200


class Layout:
    def __init__(self, frame: pd.DataFrame, order: Order, groups: str | None) -> None:
        self.frame, self.order, self.time, self.unit = frame, order, order.time, order.unit
        self.group = order.unit or groups
        self.sequence = sequence_in(frame, order.time, order.unit)

    def on(self, frame: pd.DataFrame) -> "Layout":
        """For a frame with the same rows, or fewer."""
        return self if len(frame) == len(self.frame) else Layout(frame, self.order, self.group)

    def _codes(self, name: str | None) -> np.ndarray | None:
        """None unless every row has a value, and some share one."""
        if not name:
            return None
        codes, distinct = factorised(self.frame[name])
        return codes if codes.min() >= 0 and 1 < len(distinct) < 0.9 * len(codes) else None

    @cached_property
    def groups(self) -> np.ndarray | None:
        return self._codes(self.group)

    @cached_property
    def periods(self) -> np.ndarray | None:
        return self._codes(self.time)

    @property
    def is_series(self) -> bool:
        return bool(self.time) and not self.unit and self.periods is None

    @cached_property
    def _runs(self) -> np.ndarray:
        return np.cumsum(~self.sequence.follows)

    def sample(self, rows: int) -> np.ndarray:
        """About so many rows, in whole groups or else in runs, so that they depend on one another as all do."""
        n, blocks = len(self.frame), self.groups
        if blocks is None or blocks.max() * rows < _FEWEST_BLOCKS * n:
            blocks = np.empty(n, int)
            blocks[self.sequence.order] = np.arange(n) // (rows // _FEWEST_BLOCKS)
        return (np.random.default_rng(0).permutation(blocks.max() + 1) <= blocks.max() * rows / n)[blocks]

    def lagged(self, values: np.ndarray, lag: int = 1, absent: float = 0.0) -> np.ndarray:
        """Each row's value so many rows earlier in its unit."""
        earlier = np.full(len(values), absent)
        if not self.time and not self.unit:
            earlier[lag:] = values[:-lag]
        elif lag < len(values):
            rows, same = self.sequence.order, self._runs[lag:] == self._runs[:-lag]
            earlier[rows[lag:]] = np.where(same, values[rows[:-lag]], absent)
        return earlier

    def persistence(self, values: np.ndarray) -> float:
        """The slope of centred values on those before them."""
        earlier = self.lagged(values)
        return float(values @ earlier / (earlier @ earlier or np.inf))


def group_means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (np.bincount(codes, values) / np.bincount(codes))[codes]
