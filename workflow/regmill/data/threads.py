"""A large table's columns side by side. While it is read, little else in a build can run."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Made = TypeVar("Made")
_WORTHWHILE_ROWS = 50_000
_MOST_THREADS = 4  # each holds a column twice


def _threads() -> int:
    return min(int(os.environ.get("REGMILL_CORES", "1")), _MOST_THREADS)


def let_arrow_use_the_cores() -> None:
    """It takes its number from OMP_NUM_THREADS, which is 1 so that no sum depends on it. Parsing adds nothing up."""
    pa.set_cpu_count(_threads())


def each_column(work: Callable[[Item], Made], columns: Iterable[Item], rows: int) -> list[Made]:
    if rows < _WORTHWHILE_ROWS or _threads() == 1:
        return list(map(work, columns))
    with ThreadPoolExecutor(_threads()) as threads:
        return list(threads.map(work, columns))
