"""A workbook whose numbers are numbers. Stars and brackets are part of their display format."""

import io
import re
from datetime import datetime
from functools import cache
from typing import Any

from regmill.present.formats import plain
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.tables.neutral import Cell, Table

_ALIGN = {"l": "left", "c": "center", "r": "right"}


def render(table: Table) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet, style = book.add_worksheet(), cache(lambda **options: book.add_format(options))
        sheet.hide_gridlines(2)
        line = 0
        if table.title:
            sheet.write_string(0, 0, plain.escape(table.title), style(bold=True))
            line = 1
        for block in [[list(map(Cell, table.header))], *table.blocks]:
            for row in block:
                rules = {"top": int(row is block[0]), "bottom": int(row is block[-1])}
                for column, cell in enumerate(row):
                    _write(sheet, line, column, cell, style, rules | {"align": _ALIGN[table.alignments[column]]})
                line += 1
        for offset, note in enumerate(table.notes):
            sheet.write_string(line + offset, 0, plain.escape(note), style(font_size=9))
        for column, cells in enumerate(zip(map(Cell, table.header), *table.rows, strict=True)):
            sheet.set_column(column, column, max(len(cell.plain) for cell in cells) + 3)
    return zip_parts(unzip(file.getvalue()))


def _write(sheet: Any, line: int, column: int, cell: Cell, style: Any, options: dict[str, Any]) -> None:
    found = re.fullmatch(r"-?\d+(?:[.,](\d+))?", cell.text) if cell.is_number else None
    if not found:
        sheet.write_string(line, column, plain.escape(cell.plain), style(**options))  # write() would make formulas
        return
    digits = "0." + "0" * len(found[1]) if found[1] else "0"
    before, after = cell.brackets[:1], cell.brackets[1:] + "*" * cell.stars
    shown = ";".join(f'"{before}{sign}"{digits}"{after}"'.replace('""', "") for sign in ("", "-"))
    sheet.write_number(line, column, float(cell.text.replace(",", ".")), style(num_format=shown, **options))
