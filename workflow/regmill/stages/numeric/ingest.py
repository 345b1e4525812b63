"""A prepared dataset to typed Parquet, with a digest and a summary of each column, and back."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from regmill.config.columnwise import kind_of
from regmill.config.time_steps import periods_in, why_unordered
from regmill.data.dataset import Dataset, summarise
from regmill.data.faults import ROW, fault_column
from regmill.data.source import Column
from regmill.data.table import Table
from regmill.data.threads import each_column
from regmill.files import Json, checksum, to_json
from regmill.privacy import revealed
from regmill.records.codec import as_options, encode
from regmill.records.datasets import CONTEXT, DATA, UNFILTERED, Context, Ingested, StoredColumn
from regmill.stages.numeric.parquet import context_of, read_dataset, to_parquet
from regmill.stages.protocol import Content, Product, Remark


def store(dataset: Dataset, reading: Json, sequence: list[str]) -> Product[Ingested]:
    table = dataset.table
    whole = table.frame()
    kept = whole if dataset.kept is None else whole[dataset.kept]

    def described(name: str) -> StoredColumn:
        column, unfiltered = table.columns[name], _digest(whole, name)
        digest = unfiltered if kept is whole else _digest(kept, name)
        return StoredColumn(
            # A filter may name a level that only the file had, so whether it is refused depends on those too.
            digest=checksum(to_json([digest, column.seen])) if column.seen else digest,
            unfiltered=f"{unfiltered} {column.values.dtype}",  # an expectation can tell int from float
            kind=kind_of(column.values),
            trouble=column.trouble,
            label=column.label,
            levels=column.levels,
            summary=summarise(kept[name]),
            unit=column.unit,
            reference=column.reference,
            is_category=column.is_category,
            unordered=why_unordered(kept[name]),
        )

    columns = dict(zip(table.columns, each_column(described, table.columns, len(whole)), strict=True))
    steps, all_names = dataset.progress, _digest(whole, ROW)
    report = reading | {"rows_read": steps[0].rows, "rows_after_filter": len(kept)}
    report |= {"steps": list(map(as_options, steps))} if len(steps) > 1 else {}
    report["columns"] = {name: _as_read(column) for name, column in table.columns.items()}
    row_names = all_names if kept is whole else _digest(kept, ROW)
    context = Context(sequence, {name: column.seen for name, column in table.columns.items() if column.seen})
    stored: dict[str, Content] = {DATA: to_parquet(dict(kept.items())), CONTEXT: encode(context)}
    return Product(
        Ingested(len(kept), row_names, all_names, columns, reading, len(whole), steps),
        {"reading.json": revealed(to_json(report, pretty=True).decode()).encode()},
        stored | ({} if kept is whole else {UNFILTERED: to_parquet(dict(whole.items()))}),
        [Remark(*warning) for warning in dataset.warnings],
    )


def load_table(folder: str, columns: Mapping[str, StoredColumn], name: str) -> Table:
    """A cell or a column that needs mending says in which dataset."""
    frame, seen, loaded = read_dataset(folder, columns), context_of(folder).seen, {}
    for key, one in columns.items():
        faults = frame.get(fault_column(key))
        loaded[key] = Column(
            frame[key].rename(None),
            None if faults is None else faults.str.replace("of the file)", f"of the file of {name})"),
            one.trouble and f"{one.trouble} (This is in dataset {name}.)",
            one.label,
            one.levels,
            one.unit,
            reference=one.reference,
            is_category=one.is_category,
            seen=seen.get(key, []),
        )
    return Table(loaded, frame[ROW])


def _digest(frame: pd.DataFrame, name: str) -> str:
    """Of the values, however the file stored them, and of which cells are faulty."""
    values = frame[name]
    if (kind := kind_of(values)) == "number":
        numbers = values.to_numpy(float)
        gaps = np.isnan(numbers)  # which all get one bit pattern
        parts = [checksum(np.where(gaps, np.nan, numbers) if gaps.any() else np.ascontiguousarray(numbers))]
    else:
        codes, distinct = pd.factorize(values)
        parts = [checksum(codes), distinct.astype("str").tolist()]
    if fault_column(name) in frame and (faulty := frame[fault_column(name)].notna().to_numpy()).any():
        parts.append(checksum(np.packbits(faulty)))
    return checksum(to_json([kind, parts]))


def _as_read(column: Column) -> Json:
    faults = () if column.faults is None else column.faults.dropna()
    kind = "period" if periods_in(column.values) else kind_of(column.values)
    found = {"type": kind, "missing": int(np.count_nonzero(column.values.isna())) - len(faults)}
    if len(faults):
        found |= {"unreadable": len(faults), "first_unreadable": next(iter(faults))}
    return found | {key: given for key in ("label", "unit", "notes", "trouble") if (given := getattr(column, key))}
