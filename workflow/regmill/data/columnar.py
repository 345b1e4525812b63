"""Parquet, Feather and data frames, whose columns already have types."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from regmill.config.columnwise import as_text
from regmill.config.names import tidy
from regmill.data.options import Reading
from regmill.data.source import Column, Source, require_small
from regmill.problems import Problem

_LARGEST_EXACT_INTEGER = 2**53


def read_arrow(file: io.BytesIO, reading: Reading, suffix: str) -> Source:
    content = file.getvalue()
    pa.array(pd.array([], "period[M]"))  # pandas tells Arrow of its periods only once it converts one
    with suppress(KeyError):
        pa.unregister_extension_type("pandas.interval")  # it raises on a Feather file with a column from pd.cut
    try:
        if content.startswith(b"ARROW1"):
            table = pa.ipc.open_file(pa.BufferReader(content)).read_all()
        else:
            # As nanoseconds, Spark's year 9999 would wrap round to 1816.
            parquet = pyarrow.parquet.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us")
            require_small(parquet.metadata.num_rows * parquet.metadata.num_columns * 8)
            table = parquet.read()
    except (pa.ArrowException, OSError) as error:
        raise Problem(f"this is not a whole Parquet or Feather file ({error}). Save it again.") from None
    source = Source(table.column_names, [typed(column) for column in table.columns])
    for column, field in zip(source.columns, table.schema, strict=True):
        about = {key: value.decode(errors="replace") for key, value in (field.metadata or {}).items()}
        column.label, column.unit = about.get(b"label"), about.get(b"unit", column.unit)
    return source


def from_frame(frame: pd.DataFrame) -> Source:
    columns = [typed(pa.chunked_array([pa.array(values, from_pandas=True)])) for _, values in frame.items()]
    return Source(list(map(str, frame.columns)), columns)


def typed(values: pa.ChunkedArray) -> Column:
    try:
        return _typed(values)
    except (pa.ArrowException, ValueError):
        nothing = pd.Series(np.full(len(values), np.nan))
        return Column(nothing, trouble=f"holds {values.type} values. Save it as numbers or text.")


def _typed(values: pa.ChunkedArray) -> Column:
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        joined = values.combine_chunks()
        texts = _texts(pa.chunked_array([joined.dictionary]))
        levels = list(dict.fromkeys(map(tidy, texts.dropna())))
        return Column(pd.Series(texts.array.take(joined.indices.fill_null(-1), allow_fill=True)), levels=levels)
    if types.is_integer(kind):
        largest = max(abs(end or 0) for end in pc.min_max(values).as_py().values())
        return Column(values.cast(pa.string() if largest > _LARGEST_EXACT_INTEGER else pa.int64()).to_pandas())
    if types.is_float32(kind) or types.is_float16(kind) or types.is_decimal(kind):
        return Column(pd.Series(as_meant(values)))
    if types.is_floating(kind) or types.is_boolean(kind) or types.is_null(kind):
        return Column(values.cast(pa.float64()).to_pandas())
    if types.is_timestamp(kind) or types.is_date(kind):
        local = pc.local_timestamp(values) if getattr(kind, "tz", None) else values
        return Column(local.cast(pa.timestamp("us"), safe=False).to_pandas())
    if types.is_duration(kind) or types.is_time(kind):
        ticks = values.cast(pa.int32() if types.is_time32(kind) else pa.int64()).to_pandas()
        return Column(ticks / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit], unit="seconds")
    return Column(_texts(values))


def as_meant(values: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """The shortest decimal that the stored number stands for: 0.3, where widening it gives 0.30000001."""
    if pa.types.is_float16(values.type):
        return values.to_numpy(zero_copy_only=False).astype(str).astype(float)
    meant = values.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    if pa.types.is_decimal(values.type):
        return meant
    stored = values.to_numpy(zero_copy_only=False).astype(float)
    return np.where(np.abs(stored) > 2**24, stored, meant)  # whole numbers, such as codes, keep their last digits


def _texts(values: pa.ChunkedArray) -> pd.Series:
    if isinstance(values.type, pa.BaseExtensionType):  # such as pandas' periods
        return values.to_pandas().astype("str")
    if pa.types.is_struct(values.type) and values.type.names == ["left", "right"]:
        left, right = (as_text(end.to_pandas()) for end in values.flatten())
        return left + " to " + right
    return values.cast(pa.string()).to_pandas()
