"""A prepared dataset as files to hand out, with its labels. The same data gives the same bytes."""

import io
import re
import unicodedata
import warnings
from collections.abc import Callable
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from regmill.config.columnwise import Evaluator, as_text, kind_of
from regmill.config.expression import Node
from regmill.config.time_steps import periods_in
from regmill.data.source import Column
from regmill.problems import Problem

Columns = dict[str, Column]
_NO_PARTICULAR_TIME = datetime(2000, 1, 1)
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
_FIRST_DAY_IN_EXCEL = pd.Timestamp("1900-03-01")
_STATA_PERIODS = {"half": "th", "quarter": "tq", "month": "tm"}


def _codebook(columns: Columns) -> pd.DataFrame:
    rows = [(name, one.label, one.unit, one.levels and ", ".join(one.levels)) for name, one in columns.items()]
    return pd.DataFrame(rows, columns=["column", "label", "unit", "levels"], dtype="str")


def _values(columns: Columns, factors: bool = False) -> pd.DataFrame:
    frame = pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)
    for name, column in columns.items() if factors else ():
        if column.levels and kind_of(column.values) == "text":
            frame[name] = pd.Categorical(
                column.values, list(dict.fromkeys([*column.levels, *column.values.dropna().unique()]))
            )
    return frame


def _as_csv(frame: pd.DataFrame) -> bytes:
    def inert(texts: pd.Series) -> pd.Series:  # a spreadsheet would run these as formulas
        return texts.str.replace(r"^(\s*(?:[=@]|[-+].*[(|!]))", r"'\1", regex=True)

    texts = [inert(values) if kind_of(values) == "text" else as_text(values) for _, values in frame.items()]
    header = inert(pd.Series(frame.columns, dtype="str")).tolist()
    return pd.concat(texts, axis=1).to_csv(index=False, header=header, lineterminator="\n").encode()


def _csv(columns: Columns) -> dict[str, bytes]:
    return {"data.csv": _as_csv(_values(columns)), "codebook.csv": _as_csv(_codebook(columns))}


def _xlsx(columns: Columns) -> dict[str, bytes]:
    """pandas' to_excel takes over twice as long, and lets a text such as {=1+1} become a formula."""
    from xlsxwriter import Workbook

    frame, file = _values(columns), io.BytesIO()
    if len(frame) > _SHEET_ROWS or len(columns) > _SHEET_COLUMNS:
        raise Problem(f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns at most. Export a csv.")
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": _NO_PARTICULAR_TIME})
        for name, content in (("data", frame), ("codebook", _codebook(columns))):
            (sheet := book.add_worksheet(name)).freeze_panes(1, 0)
            for place, (heading, values) in enumerate(content.items()):
                sheet.write_string(0, place, heading)
                _fill_column(book, sheet, place, values.reset_index(drop=True).dropna())
            sheet.autofit()
    return {"data.xlsx": file.getvalue()}


def _fill_column(book: Any, sheet: Any, place: int, values: pd.Series) -> None:
    kind, style = kind_of(values), None
    if kind == "number":
        write = sheet.write_number
    elif kind == "date" and values.min() >= _FIRST_DAY_IN_EXCEL:
        shown = "YYYY-MM-DD" if values.dt.normalize().equals(values) else "YYYY-MM-DD HH:MM:SS"
        write, style = sheet.write_datetime, book.add_format({"num_format": shown})
    else:
        write, values = sheet.write_string, as_text(values)
    for row, value in zip((values.index + 1).tolist(), values.tolist(), strict=True):
        write(row, place, value, style)


def _dta(columns: Columns) -> dict[str, bytes]:
    frame, names, file = _values(columns, factors=True), dict[str, str](), io.BytesIO()
    for name in columns:
        plain = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", name)).strip("_") or "v"
        plain = (f"v{plain}" if plain[0].isdigit() else plain)[:32]
        names[name] = f"{plain[:26]}_{len(names) + 1}" if plain in names.values() else plain
    labels = {}
    for name, column in columns.items():
        label = column.label or ("" if names[name] == name else name)
        labels[names[name]] = (f"{label} ({column.unit})".lstrip() if column.unit else label)[:80]
    formats = {}
    for name, column in columns.items():
        if kind_of(values := column.values) == "date":
            formats[names[name]] = "td" if values.dt.normalize().equals(values) else "tc"
        elif (found := periods_in(values)) and found[1][0].length in _STATA_PERIODS:
            frame[name] = Evaluator(values.to_frame("period")).dates(Node("name", "period"))
            formats[names[name]] = _STATA_PERIODS[found[1][0].length]
    with warnings.catch_warnings(action="ignore"):  # of names that Stata reserves, which pandas changes
        frame.rename(columns=names).to_stata(
            file,
            convert_dates=formats,
            write_index=False,
            time_stamp=_NO_PARTICULAR_TIME,
            variable_labels=labels,
            version=118,
        )
    return {"data.dta": file.getvalue()}


def _parquet(columns: Columns) -> dict[str, bytes]:
    table, file = pa.Table.from_pandas(_values(columns, factors=True), preserve_index=False), io.BytesIO()
    about = [
        {key: text for key, text in (("label", one.label), ("unit", one.unit)) if text} for one in columns.values()
    ]
    fields = [field.with_metadata(given) for field, given in zip(table.schema, about, strict=True)]
    pq.write_table(pa.table(table.columns, schema=pa.schema(fields)), file)
    return {"data.parquet": file.getvalue()}


WRITERS: dict[str, Callable[[Columns], dict[str, bytes]]] = {
    "csv": _csv,
    "xlsx": _xlsx,
    "dta": _dta,
    "parquet": _parquet,
}
