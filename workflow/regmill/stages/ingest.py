"""A data file to typed Parquet, with a digest and a summary of each column."""

import io

import numpy as np
import pandas as pd

from regmill.config.columnwise import kind_of
from regmill.data.dataset import build_dataset, summarise
from regmill.data.download import download
from regmill.data.faults import ROW, fault_column
from regmill.data.readers import read_bundled, read_file
from regmill.data.source import Source
from regmill.files import Json, checksum, read_unchanged, to_json
from regmill.stages.parquet import DATA, UNFILTERED, to_parquet
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    source = _read(spec, inputs)
    dataset = build_dataset(source, spec)
    source.columns.clear()  # the cells as text are larger than the typed columns
    whole = dataset.frame
    kept = whole if dataset.kept is None else whole[dataset.kept]
    columns, digests = {}, {name: _digest(whole, name) for name in (*dataset.columns, ROW)}
    for name, column in dataset.columns.items():
        columns[name] = {
            "digest": digests[name] if kept is whole else _digest(kept, name),
            "unfiltered": f"{digests[name]} {column.values.dtype}",  # an expectation can tell int from float
            "kind": kind_of(column.values),
            "trouble": column.trouble,
            "label": column.label,
            "levels": column.levels,
            "summary": summarise(kept[name]),
        }
    reading = source.reading | {"rows_read": len(whole), "rows_after_filter": len(kept)}
    reading["columns"] = {name: _as_read(whole, name, about) for name, about in columns.items()}
    record = {
        "rows": len(kept),
        "row_names": digests[ROW] if kept is whole else _digest(kept, ROW),
        "unfiltered_rows": digests[ROW],
        "columns": columns,
        "reading": source.reading,
        "warnings": [[warning] for warning in dataset.warnings],
    }
    files: Json = {DATA: to_parquet(dict(kept.items())), "reading.json": to_json(reading, pretty=True)}
    return Product(record, files | ({} if kept is whole else {UNFILTERED: to_parquet(dict(whole.items()))}))


def _read(spec: Json, inputs: Json) -> Source:
    if "statsmodels" in spec:
        return read_bundled(spec["statsmodels"])
    if "url" in spec:
        path, sha256 = download(spec["url"], spec["sha256"]), spec["sha256"]
    else:
        path, sha256 = inputs["path"], spec["file"]
    return read_file(io.BytesIO(read_unchanged(path, sha256)), f"data{spec['suffix']}", spec)


def _digest(frame: pd.DataFrame, name: str) -> str:
    """Of the values, however the file stored them, and of which cells are faulty."""
    values = frame[name]
    if (kind := kind_of(values)) == "number":
        numbers = values.to_numpy(float)
        parts = [checksum(np.where(np.isnan(numbers), np.nan, numbers))]  # one bit pattern for every NaN
    else:
        codes, distinct = pd.factorize(values)
        parts = [checksum(codes), distinct.astype("str").tolist()]
    if fault_column(name) in frame and (faulty := frame[fault_column(name)].notna().to_numpy()).any():
        parts.append(checksum(np.packbits(faulty)))
    return checksum(to_json([kind, parts]))


def _as_read(frame: pd.DataFrame, name: str, about: Json) -> Json:
    faults = frame[fault_column(name)].dropna() if fault_column(name) in frame else ()
    found = {"type": about["kind"], "missing": int(frame[name].isna().sum()) - len(faults)}
    if len(faults):
        found |= {"unreadable": len(faults), "first_unreadable": next(iter(faults))}
    return found | {key: about[key] for key in ("label", "trouble") if about[key]}
