"""The Parquet files that stages pass on."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from regmill.config.expression import Node, stored_names, unfold
from regmill.config.names import find_column, match_column
from regmill.data.calculator import SEEN, Calculator
from regmill.data.faults import ROW, fault_column, user_columns
from regmill.records.codec import decode
from regmill.records.computed import reads_time
from regmill.records.datasets import CONTEXT, DATA, Context

_ENCODINGS = {pa.bool_(): "PLAIN", pa.int64(): "DELTA_BINARY_PACKED"}  # the quickest, with the writing counted
_WRITTEN_AT_ONCE = 1 << 21
# A path in the store names its content, so nothing that is kept under one can go stale.
_KEPT_BYTES = 100_000_000
_kept: dict[tuple[str, str], Any] = {}  # by path and name, the latest last


def to_parquet(columns: dict[str, Any]) -> Callable[[str], None]:
    """Uncompressed: measurements hardly shrink, and trying takes longer than the fit."""
    arrays = {name: pa.array(values, from_pandas=False) for name, values in columns.items()}
    # A column that is declared to have no nulls is written and read in half the time.
    table = pa.table(arrays, pa.schema(pa.field(name, one.type, one.null_count > 0) for name, one in arrays.items()))
    texts = [field.name for field in table.schema if pa.types.is_large_string(field.type)]
    encodings = {field.name: _ENCODINGS[field.type] for field in table.schema if field.type in _ENCODINGS}
    options = {"use_dictionary": texts, "column_encoding": encodings, "write_statistics": False, "store_schema": False}

    def write(path: str) -> None:
        with pa.BufferedOutputStream(_opened(path, "wb"), _WRITTEN_AT_ONCE) as file:
            pq.write_table(table, file, compression="none", write_batch_size=1 << 15, **options)

    return write


def _opened(path: str, mode: str = "rb") -> pa.OSFile:
    """Arrow takes a text path for UTF-8, which a folder's name need not be."""
    return pa.OSFile(os.fsencode(path), mode)


def read_parquet(path: str, names: list[str]) -> dict[str, Any]:
    """A column at a time, so that only one is ever held twice."""
    with _opened(path) as opened, pq.ParquetFile(opened, pre_buffer=False) as file:
        return {name: _as_array(file.read([name], use_threads=False)[name]) for name in names}


def _as_array(column: pa.ChunkedArray) -> Any:
    """NumPy's, or for text pandas'. A frame is made of these in a third of the time that Series take."""
    return column.to_pandas(use_threads=False).array if pa.types.is_string(column.type) else column.to_numpy()


def read_dataset(folder: str, names: Iterable[str], file: str = DATA) -> pd.DataFrame:
    """Some columns under the config's spelling of their names, with their faults and the rows' names.

    A name such as lag(x) is computed here, on all of the dataset's rows.
    """
    path, names = f"{folder}/{file}", list(names)
    known = dict.fromkeys(user_columns(names_in(path)))
    computed = [Node("name", name) for name in names if unfold(name) and not match_column(name, known)]
    frame = _read_stored(path, [name for name in names if Node("name", name) not in computed], known)
    if computed:
        context = context_of(folder)
        sequence = context.sequence if any(map(reads_time, computed)) else []
        inputs = [name for node in computed for name in stored_names(node.value)]
        calculator = Calculator(_read_stored(path, [*inputs, *sequence], known), sequence, context.seen)
        for node in computed:
            frame[node.value], faults = calculator.evaluate(node)
            if faults is not None:
                frame[fault_column(node.value)] = faults
    frame.attrs[SEEN] = _Seen(folder)
    return frame


@dataclass(frozen=True)
class _Seen:
    """pandas copies a frame's attrs at every step, so they hold a way to the levels and not the levels."""

    folder: str

    def __call__(self) -> dict[str, list[str]]:
        return context_of(self.folder).seen

    def __deepcopy__(self, memo: object) -> "_Seen":
        return self


@lru_cache(maxsize=8)
def context_of(folder: str) -> Context:
    return decode(Path(folder, CONTEXT).read_bytes(), Context)


def _read_stored(path: str, names: list[str], known: dict[str, None]) -> pd.DataFrame:
    stored, wanted = names_in(path), {ROW: ROW}
    for name in names:
        wanted[name] = find_column(name, known)
        if fault_column(wanted[name]) in stored:
            wanted[fault_column(name)] = fault_column(wanted[name])
    columns = _shared_columns(path, list(dict.fromkeys(wanted.values())))
    return pd.DataFrame({name: columns[source] for name, source in wanted.items()}, copy=False)


def _shared_columns(path: str, names: list[str]) -> dict[str, Any]:
    """One model after another reads the same ones."""
    columns = {name: _kept.pop((path, name)) for name in names if (path, name) in _kept}
    if missing := [name for name in names if name not in columns]:
        columns |= read_parquet(path, missing)
    _kept.update({(path, name): column for name, column in columns.items()})
    excess = sum(column.nbytes for column in _kept.values()) - _KEPT_BYTES if missing else 0
    while excess > 0:
        excess -= _kept.pop(next(iter(_kept))).nbytes
    return columns


@lru_cache(maxsize=8)
def names_in(path: str) -> dict[str, None]:
    with _opened(path) as file:
        return dict.fromkeys(pq.read_schema(file).names)
