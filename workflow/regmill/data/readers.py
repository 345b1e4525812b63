"""Chooses a file's reader, and reads the formats whose columns already have types."""

import gzip
import io
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from regmill import limits
from regmill.config.names import match_column, tidy
from regmill.data.delimited import read_delimited
from regmill.data.source import Column, Source
from regmill.data.workbook import read_workbook
from regmill.problems import Problem, suggest

Reader = Callable[[io.BytesIO, dict[str, Any]], Source]
_LARGEST_EXACT_INTEGER = 2**53


def read_file(file: io.BytesIO, name: str, options: dict[str, Any]) -> Source:
    """A reader may close the file, to free its memory."""
    path = PurePosixPath(name.lower().removesuffix(".gz"))
    if file.getvalue().startswith(b"\x1f\x8b"):
        file = _gunzip(file)
    if path.suffix in (".json", ".rds", ".rdata", ".rda", ".zip", ".sas7bdat", ".pdf", ".html", ".numbers"):
        raise Problem(f"regmill does not read {path.suffix} files. Save the data as CSV, Parquet or xlsx.")
    # Signatures come first: downloads often have no suffix, and some sites save text as .xls.
    kind = next((kind for start, kind in _SIGNATURES.items() if file.getvalue().startswith(start)), None)
    kind = kind or _SUFFIXES.get(path.suffix, "text")
    source = _READERS[kind](file, options | {"suffix": path.suffix})
    source.reading["format"] = kind
    return source


def read_bundled(name: str) -> Source:
    import statsmodels.datasets

    bundled = {key: module for key, module in vars(statsmodels.datasets).items() if hasattr(module, "load_pandas")}
    if name not in bundled:
        raise Problem(f"statsmodels has no dataset '{name}'. {suggest(name, bundled)}", "statsmodels")
    frame = bundled[name].load_pandas().data
    frame = frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index()
    source = _from_arrow(pa.Table.from_pandas(frame, preserve_index=False))
    source.reading["format"] = "statsmodels"
    return source


def _gunzip(file: io.BytesIO) -> io.BytesIO:
    unpacked = io.BytesIO()
    try:
        with file, gzip.open(file) as stream:
            while unpacked.write(stream.read(1 << 24)):
                _require_small(unpacked.tell())
                if unpacked.tell() > max(limits.GZIP_RATIO * file.tell(), 1 << 28):
                    raise Problem(f"the file unpacks to over {limits.GZIP_RATIO} times its size. Unpack it yourself.")
    except (OSError, EOFError, zlib.error) as error:
        raise Problem(f"the gzip file is damaged ({error}). Download it again.") from None
    unpacked.seek(0)
    return unpacked


def _require_small(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise Problem(f"the data unpacks to more than {limits.FILE_BYTES:,} bytes. Save only what you need.")


def _read_arrow(file: io.BytesIO, options: dict[str, Any]) -> Source:
    content = file.getvalue()
    try:
        if content.startswith(b"ARROW1"):
            table = pa.ipc.open_file(pa.BufferReader(content)).read_all()
        else:
            parquet = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
            _require_small(parquet.metadata.num_rows * parquet.metadata.num_columns * 8)
            table = parquet.read()
    except (pa.ArrowException, OSError) as error:
        raise Problem(f"this is not a whole Parquet or Feather file ({error}). Save it again.") from None
    return _from_arrow(table)


def _from_arrow(table: pa.Table) -> Source:
    return Source(table.column_names, [_typed(column) for column in table.columns])


def _typed(values: pa.ChunkedArray) -> Column:
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        values = values.unify_dictionaries()
        levels = values.chunk(0).dictionary.cast(pa.string()).to_pylist() if values.num_chunks else []
        return Column(values.cast(pa.string()).to_pandas(), levels=list(dict.fromkeys(map(tidy, levels))))
    if types.is_integer(kind):
        largest = max(abs(end or 0) for end in pc.min_max(values).as_py().values())
        return Column(values.cast(pa.string() if largest > _LARGEST_EXACT_INTEGER else pa.int64()).to_pandas())
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_boolean(kind) or types.is_null(kind):
        return Column(values.cast(pa.float64()).to_pandas())
    if types.is_timestamp(kind) or types.is_date(kind):
        local = pc.local_timestamp(values) if getattr(kind, "tz", None) else values
        return Column(local.cast(pa.timestamp("us"), safe=False).to_pandas())
    try:
        return Column(values.cast(pa.string()).to_pandas())
    except pa.ArrowException:
        return Column(
            pd.Series(np.full(len(values), np.nan)), trouble=f"holds {kind} values. Save it as numbers or text."
        )


def _labelled(function: str) -> Reader:
    def read(file: io.BytesIO, options: dict[str, Any]) -> Source:
        import pyreadstat

        try:
            frame, about = getattr(pyreadstat, function)(file)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise Problem(f"the file cannot be opened ({error}). Save it again.") from None
        source = _from_arrow(pa.Table.from_pandas(frame, preserve_index=False))
        rules = {match_column(name, frame.columns): rule for name, rule in options.get("columns", {}).items()}
        marks = set(options.get("missing", []))
        for name, column in zip(frame.columns, source.columns, strict=True):
            column.label = about.column_names_to_labels.get(name)
            labels = {code: tidy(text) for code, text in about.variable_value_labels.get(name, {}).items()}
            # A scale with labels on some points only is still a number.
            declared = rules.get(name, {}).get("type")
            gaps = [code for code, text in labels.items() if {text, str(code).removesuffix(".0")} & marks]
            if gaps:
                column.values = column.values.mask(column.values.isin(gaps))
            if labels and declared != "number" and column.values.dropna().isin(list(labels)).all():
                column.values = column.values.map(labels).astype("str")
                ordered = sorted(labels, key=lambda code: (isinstance(code, str), code))
                column.levels = list(dict.fromkeys(labels[code] for code in ordered))
        return source

    return read


_READERS: dict[str, Reader] = {
    "text": read_delimited,
    "parquet": _read_arrow,
    "feather": _read_arrow,
    "workbook": read_workbook,
    "stata": _labelled("read_dta"),
    "spss": _labelled("read_sav"),
}
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "feather",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"<stata_dta>": "stata",
    b"$FL2": "spss",
    b"$FL3": "spss",
}
_SUFFIXES = {".parquet": "parquet", ".feather": "feather", ".xlsx": "workbook", ".dta": "stata", ".sav": "spss"}
