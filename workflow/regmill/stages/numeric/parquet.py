"""The Parquet files that stages pass on."""

import os
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from regmill.config.names import find_column
from regmill.data.faults import ROW, fault_column, user_columns
from regmill.records.datasets import DATA

_KEPT_IN_MEMORY_BYTES = 16_000_000


def to_parquet(columns: dict[str, Any]) -> Callable[[str], None]:
    """Uncompressed: measurements hardly shrink, and trying takes longer than the fit."""
    table = pa.table({name: pa.array(values, from_pandas=False) for name, values in columns.items()})
    texts = [field.name for field in table.schema if pa.types.is_large_string(field.type)]

    def write(path: str) -> None:
        with _opened(path, "wb") as file:
            options = {"use_dictionary": texts, "write_statistics": False, "store_schema": False}
            pq.write_table(table, file, compression="none", **options)

    return write


def _opened(path: str, mode: str = "rb") -> pa.OSFile:
    """Arrow takes a text path for UTF-8, which a folder's name need not be."""
    return pa.OSFile(os.fsencode(path), mode)


def read_parquet(path: str, names: list[str]) -> dict[str, pd.Series]:
    """A column at a time, so that only one is ever held twice."""
    with _opened(path) as opened, pq.ParquetFile(opened, pre_buffer=False) as file:
        return {name: file.read([name], use_threads=False)[name].to_pandas(use_threads=False) for name in names}


def read_dataset(folder: str, names: Iterable[str], file: str = DATA) -> pd.DataFrame:
    """Some columns under the config's spelling of their names, with their faults and the rows' names."""
    path = f"{folder}/{file}"
    stored = _names_in(path)
    known, wanted = dict.fromkeys(user_columns(stored)), {ROW: ROW}
    for name in names:
        wanted[name] = find_column(name, known)
        if fault_column(wanted[name]) in stored:
            wanted[fault_column(name)] = fault_column(wanted[name])
    small = os.path.getsize(path) < _KEPT_IN_MEMORY_BYTES
    columns = _whole(path) if small else read_parquet(path, list(dict.fromkeys(wanted.values())))
    return pd.DataFrame({name: columns[source].array for name, source in wanted.items()}, copy=False)


# A path in the store names its content, so these cannot go stale.
@lru_cache(maxsize=8)
def _names_in(path: str) -> dict[str, None]:
    with _opened(path) as file:
        return dict.fromkeys(pq.read_schema(file).names)


@lru_cache(maxsize=2)
def _whole(path: str) -> dict[str, pd.Series]:
    return read_parquet(path, list(_names_in(path)))
