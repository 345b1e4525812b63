"""A data file to typed Parquet, with a digest and a summary of each column."""

import numpy as np
import pandas as pd

from regmill.config.columnwise import kind_of
from regmill.data.dataset import build_dataset, summarise
from regmill.data.faults import ROW, fault_column
from regmill.data.options import Reading
from regmill.data.source import Source
from regmill.files import Json, checksum, to_json
from regmill.privacy import revealed
from regmill.records.datasets import DATA, UNFILTERED, Ingested, StoredColumn, Summary
from regmill.stages.numeric.parquet import to_parquet
from regmill.stages.protocol import Product, Remark


def ingest(source: Source, rules: Reading, options: Json) -> Product[Ingested]:
    dataset = build_dataset(source, rules, options)
    source.columns.clear()  # the cells as text are larger than the typed columns
    whole = dataset.frame
    kept = whole if dataset.kept is None else whole[dataset.kept]
    columns, digests = {}, {name: _digest(whole, name) for name in (*dataset.columns, ROW)}
    for name, column in dataset.columns.items():
        columns[name] = StoredColumn(
            digest=digests[name] if kept is whole else _digest(kept, name),
            unfiltered=f"{digests[name]} {column.values.dtype}",  # an expectation can tell int from float
            kind=kind_of(column.values),
            trouble=column.trouble,
            label=column.label,
            levels=column.levels,
            summary=Summary(**summarise(kept[name])),
        )
    reading = source.reading | {"rows_read": len(whole), "rows_after_filter": len(kept)}
    reading["columns"] = {name: _as_read(whole, name, column) for name, column in columns.items()}
    row_names = digests[ROW] if kept is whole else _digest(kept, ROW)
    stored = {DATA: to_parquet(dict(kept.items()))}
    return Product(
        Ingested(len(kept), row_names, digests[ROW], columns, source.reading),
        {"reading.json": revealed(to_json(reading, pretty=True).decode()).encode()},
        stored | ({} if kept is whole else {UNFILTERED: to_parquet(dict(whole.items()))}),
        list(map(Remark, dataset.warnings)),
    )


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


def _as_read(frame: pd.DataFrame, name: str, column: StoredColumn) -> Json:
    faults = frame[fault_column(name)].dropna() if fault_column(name) in frame else ()
    found = {"type": column.kind, "missing": int(frame[name].isna().sum()) - len(faults)}
    if len(faults):
        found |= {"unreadable": len(faults), "first_unreadable": next(iter(faults))}
    return found | {key: text for key, text in (("label", column.label), ("trouble", column.trouble)) if text}
