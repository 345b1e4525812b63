"""A workbook whose numbers are numbers. Stars and brackets are part of their display format."""

import io
import re
from datetime import datetime
from functools import cache
from typing import Any

from regmill.present.formats import plain
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.tables.neutral import SIDES, Cell, Table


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
        for block in table.headed_blocks:
            for row in block:
                rules = {"top": int(row is block[0]), "bottom": int(row is block[-1])}
                for column, cell in enumerate(row):
                    _write(sheet, line, column, cell, style, rules | {"align": SIDES[table.alignments[column]]})
                line += 1
        for offset, note in enumerate(table.notes):
            sheet.write_string(line + offset, 0, plain.escape(note), style(font_size=9))
        for column, width in enumerate(table.widths):
            sheet.set_column(column, column, width)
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
