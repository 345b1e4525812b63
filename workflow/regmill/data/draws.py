"""Seeded random numbers.

Each is a quantile of raw PCG64 bits, which NumPy keeps the same in every version. Its samplers make no such promise,
and a sheet that has been handed out must keep its solution.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator, kind_of
from regmill.config.expression import Node
from regmill.problems import Problem

_VALID = {
    "normal": "sd is 0 or more", "uniform": "low is at most high", "exponential": "rate is positive",
    "student_t": "df is positive", "chisq": "df is positive", "bernoulli": "p is from 0 to 1",
    "binomial": "size is a count and p is from 0 to 1", "poisson": "mean is 0 or more",
}  # fmt: skip


@dataclass
class Stream:
    """Of one column or one sample, and so independent of which others there are."""

    seed: int
    name: str
    used: int = 0

    def uniform(self, count: int) -> np.ndarray:
        """Strictly between 0 and 1. A longer draw starts with a shorter one."""
        key = hashlib.sha256(f"{self.seed} {self.used} {self.name}".encode()).digest()
        self.used += 1
        return ((np.random.PCG64(int.from_bytes(key)).random_raw(count) >> np.uint64(12)) + 0.5) / 2**52


def draw(call: Node, evaluator: Evaluator, stream: Stream) -> pd.Series:
    u = stream.uniform(len(evaluator.frame))
    if call.value == "choice":
        return _choice(call, evaluator, u)
    parameters = [evaluator.numbers(arg) for arg in call.args]
    with np.errstate(all="ignore"):
        values = _quantiles(call.value, u, *parameters)
    known = ~np.isnan(sum(parameters))
    if not np.isfinite(values[known]).all():
        raise Problem(f"{call} is defined only where {_VALID[call.value]}, which does not hold in every row.")
    return evaluator.series(np.where(known, values, np.nan))


def _quantiles(name: str, u: np.ndarray, first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    from scipy import special

    match name:
        case "normal" if second is not None:
            return np.where(second >= 0, first + second * special.ndtri(u), np.nan)
        case "uniform" if second is not None:
            return np.where(second >= first, first + (second - first) * u, np.nan)
        case "exponential":
            return np.where(first > 0, -np.log(u) / first, np.nan)
        case "student_t":
            return special.stdtrit(first, u)
        case "chisq":
            return np.where(first > 0, special.chdtri(first, u), np.nan)
        case "bernoulli":
            return np.where((first >= 0) & (first <= 1), u < first, np.nan)
    from scipy import stats

    return stats.poisson.ppf(u, first) if name == "poisson" else stats.binom.ppf(u, first, second)


def _choice(call: Node, evaluator: Evaluator, u: np.ndarray) -> pd.Series:
    options = call.args[0].args if call.args[0].kind == "list" else ()
    shares = [one.value if one.kind == "number" else -1 for one in call.args[1].args] if len(call.args) > 1 else None
    shares = [1 / len(options) for _ in options] if shares is None else shares
    if not options or len(shares) != len(options) or min(shares) < 0 or abs(sum(shares) - 1) > 1e-6:
        raise Problem(f"write {call} like choice(['a', 'b']) or choice(['a', 'b'], [0.3, 0.7]), whose shares add to 1.")
    chosen = np.searchsorted(np.cumsum(shares)[:-1], u)
    values = evaluator.values(options[0])
    for position, option in enumerate(options[1:], 1):
        values = values.where(chosen != position, evaluator.typed(option, kind_of(values)))
    return values
