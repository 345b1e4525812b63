"""Seeded ways to split rows. `groups` has a code from 0 for each row; a group is never split."""

import numpy as np

from regmill.problems import Problem


def random_folds(groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    available = int(groups.max()) + 1
    if available < count:
        raise Problem(
            f"{count} folds need at least {count} rows or groups, and there are {available}. Use fewer folds."
        )
    return (np.random.default_rng(seed).permutation(available) % count)[groups]


def random_share(groups: np.ndarray, share: float, among: np.ndarray, seed: int) -> np.ndarray:
    """A share of all the groups, taken from those that are still free."""
    free = np.random.default_rng(seed).permutation(np.unique(groups[among]))
    return np.isin(groups, free[: max(1, round(share * (groups.max() + 1)))]) & among
