"""The groups that a column, or several crossed, divide the rows into."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator
from regmill.config.formula import Term
from regmill.estimators.shared_work import Shelf, digest, digest_of_text

_WORTH_KEEPING = 20_000  # rows
_FIRST_ROWS = 2000  # which settle most questions
_SHORTEST_RUN = 8  # rows to a group, from which runs are quicker than codes
_shelf = Shelf[tuple[np.ndarray, pd.Index]](3)


class Grouping:
    def __init__(self, term: Term, frame: pd.DataFrame) -> None:
        self.term = term
        self.codes, self.levels = factorised(self._labels(frame))

    def codes_for(self, frame: pd.DataFrame) -> np.ndarray:
        """-1 for a level that the fitted rows did not have."""
        return self.levels.get_indexer(self._labels(frame))

    def _labels(self, frame: pd.DataFrame) -> pd.Index:
        # A column is taken as it is: as floats, long identifiers would merge.
        columns = [frame[one.value] if one.kind == "name" else Evaluator(frame).defined(one) for one in self.term]
        return pd.MultiIndex.from_arrays(columns) if len(columns) > 1 else pd.Index(columns[0], copy=False)


class Partition:
    """Sums by group, and their way back to the rows. A panel sorted by its groups takes a third of the time."""

    def __init__(self, codes: np.ndarray) -> None:
        """From 0 and without gaps. A row with -1 is in no group."""
        self.codes, self.count = codes, int(codes.max()) + 1

    @cached_property
    def _starts(self) -> np.ndarray | None:
        """None unless each group is one run of rows, in the order of the codes."""
        codes, head = self.codes, self.codes[:_FIRST_ROWS]
        if codes[0] or len(codes) < max(_FIRST_ROWS, _SHORTEST_RUN * self.count) or (head[1:] < head[:-1]).any():
            return None
        starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
        return starts if np.array_equal(codes[starts], np.arange(self.count)) else None

    @cached_property
    def _bins(self) -> np.ndarray:
        """The rows that are in no group come last."""
        return np.where(self.codes < 0, self.count, self.codes) if self.codes.min() < 0 else self.codes

    @cached_property
    def sizes(self) -> np.ndarray:
        if self._starts is None:
            return np.bincount(self._bins)[: self.count]
        return np.diff(self._starts, append=len(self.codes))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Of a column, or of each of several."""
        if values.ndim > 1:
            return np.array([self.sums(column) for column in values.T]).T
        if self._starts is None:
            return np.bincount(self._bins, values)[: self.count]
        return np.add.reduceat(values, self._starts, dtype=float)

    def totals(self, weights: np.ndarray | None) -> np.ndarray:
        return self.sizes.astype(float) if weights is None else self.sums(weights)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each row's group's value."""
        return values.take(self.codes, mode="clip") if self._starts is None else values.repeat(self.sizes)

    def rows_of(self, group: int) -> np.ndarray:
        if self._starts is None:
            return np.flatnonzero(self.codes == group)
        return self._starts[group] + np.arange(self.sizes[group])


_partitions = Shelf[Partition](3)


def partition_of(codes: np.ndarray) -> Partition:
    """The same object for one model after another."""
    if len(codes) < _WORTH_KEEPING:
        return Partition(codes)
    return _partitions.get(digest(codes), len(codes), lambda: Partition(codes))


def factorised(labels: pd.Index | pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes in the order of appearance, which must not be written to, and what they stand for."""
    is_text = labels.dtype == "str"
    if len(labels) < _WORTH_KEEPING or not (is_text or labels.dtype.kind in "if"):
        return labels.factorize()
    key = digest_of_text(labels.array) if is_text else digest(labels.to_numpy())
    return _shelf.get(key, len(labels), labels.factorize)


def sorted_codes(labels: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """-1 where a label is missing."""
    codes, distinct = factorised(labels)
    if distinct.is_monotonic_increasing:
        return codes, distinct
    ranks, ordered = distinct.factorize(sort=True)
    return np.append(ranks, -1)[codes], ordered


def recode(codes: np.ndarray) -> np.ndarray:
    """From 0 and without gaps, after some rows have left."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def crossed(groups: Sequence[np.ndarray]) -> np.ndarray:
    return pd.factorize(groups[0] * (groups[1].max() + 1) + groups[1])[0]


def is_nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each inner group lies within one outer group."""
    if inner is outer:
        return True
    if len(inner) > _FIRST_ROWS and not is_nested(inner[:_FIRST_ROWS], outer[:_FIRST_ROWS]):
        return False
    owner = np.empty(inner.max() + 1, outer.dtype)
    owner[inner] = outer
    return bool((owner[inner] == outer).all())
