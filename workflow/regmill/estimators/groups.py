"""The groups that a column, or several crossed, divide the rows into."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator
from regmill.config.formula import Term
from regmill.estimators.shared_work import Shelf, digest

_WORTH_KEEPING = 20_000  # rows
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


def factorised(labels: pd.Index | pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes in the order of appearance, which must not be written to, and what they stand for."""
    if len(labels) < _WORTH_KEEPING or labels.dtype.kind not in "if":
        return labels.factorize()
    return _shelf.get(digest(labels.to_numpy()), len(labels), labels.factorize)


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
    owner = np.empty(inner.max() + 1, outer.dtype)
    owner[inner] = outer
    return bool((owner[inner[:2000]] == outer[:2000]).all() and (owner[inner] == outer).all())
