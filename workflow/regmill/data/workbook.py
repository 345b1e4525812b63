"""Excel and OpenDocument workbooks."""

import io
import zipfile
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from regmill import limits
from regmill.data.header import HEAD_ROWS, find_header, require_rows
from regmill.data.layout import cut_table
from regmill.data.numbers import NEVER_CALCULATED
from regmill.data.options import Reading
from regmill.data.source import Cells, Source
from regmill.data.uncalculated import uncalculated_cells
from regmill.problems import Problem, listing, suggest


def read_workbook(file: io.BytesIO, reading: Reading, suffix: str) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
                    raise Problem(f"the workbook unpacks to over {limits.FILE_BYTES:,} bytes. Save it as Parquet.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content := file.getvalue()))
        merges = b"opendocument" not in content[:200]  # calamine cannot tell of an ods file's merged cells
        if name := reading.sheet:
            if name not in book.sheet_names:
                raise Problem(f"there is no sheet '{name}'. {suggest(name, book.sheet_names)}", "sheet")
            names = [name]
        else:
            shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
        sheets = {name: _cells(book.get_sheet_by_name(name, load_merged_cells=merges), merges) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        way_out = "Clear the stray cells far from the table" if "limit" in str(error) else "Save it without a password"
        raise Problem(f"this is not a workbook that can be opened ({error}). {way_out}.") from None
    name = _data_sheet(sheets)
    rows = sheets[name]
    for row, position in uncalculated_cells(content, name):
        rows += [[""] * len(rows[0]) for _ in range(len(rows), row + 1)]
        if position < len(rows[row]):
            rows[row][position] = NEVER_CALCULATED
    require_rows(len(rows), reading)
    rows = rows[: reading.last_row]
    for number in {*range(1, min(reading.header or 0, len(rows))), *reading.skip_rows}:
        rows[number - 1] = [""] * len(rows[0])
    head = [list(map(_text, row)) for row in rows[: HEAD_ROWS + (reading.header or 0)]]
    header = find_header(head, reading)
    columns = [_column([row[position] for row in rows[header.body :]]) for position in range(len(head[0]))]
    source = cut_table(header.names, columns, header, reading)
    source.reading["sheet"] = name
    return source


def _cells(sheet: Any, merges: bool) -> list[list[Any]]:
    if (sheet.total_height + 1) * (sheet.total_width + 1) > limits.SHEET_CELLS:
        raise Problem(f"sheet {sheet.name} spans over {limits.SHEET_CELLS:,} cells. Clear stray cells, or save a CSV.")
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A value merged down a column belongs to each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows


def _data_sheet(sheets: dict[str, list[list[Any]]]) -> str:
    """The only sheet with a table of numbers, as opposed to notes or a cover page."""
    filled = [name for name, rows in sheets.items() if rows]
    tables = [name for name in filled if sum(any(map(_is_number, row)) for row in sheets[name][:HEAD_ROWS]) >= 3]
    candidates = tables or filled
    if not candidates:
        raise Problem("the sheet is empty. Export it again, or name another with sheet:.")
    if len(candidates) > 1:
        raise Problem(f"several sheets hold data: {listing(candidates, 12)}. Choose one with sheet: {candidates[0]}.")
    return candidates[0]


def _is_number(cell: Any) -> bool:
    return type(cell) in (float, int)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, date):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        return f"{'-' if cell < timedelta(0) else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return cell.isoformat() if isinstance(cell, time) else str(getattr(cell, "value", cell))  # an error has a value


def _column(cells: list[Any]) -> Cells:
    numbers = np.array([cell if _is_number(cell) else np.nan for cell in cells], float)
    texts = pa.chunked_array([pa.array([_text(cell) or None for cell in cells], pa.string())])
    return Cells(texts, None if np.isnan(numbers).all() else numbers)
