"""A Word table with booktabs' rules. Text goes in as text nodes, so only control characters need escaping."""

import io
from typing import Any

from regmill.present.formats import plain
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.tables.neutral import Table


def render(table: Table) -> bytes:
    import docx

    document, file = docx.Document(), io.BytesIO()
    document.core_properties.author = document.core_properties.comments = ""
    add_table(document, table)
    document.save(file)
    return zip_parts(unzip(file.getvalue()))


def add_table(document: Any, table: Table) -> list[Any]:
    """Appends the title, the table and the notes, and returns their elements."""
    from docx.enum.table import WD_TABLE_ALIGNMENT
    from docx.enum.text import WD_ALIGN_PARAGRAPH as Align
    from docx.shared import Pt

    def line(text: str) -> Any:
        paragraph = document.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.space_after = Align.CENTER, Pt(0)
        run = paragraph.add_run(plain.escape(text))
        elements.append(paragraph._p)
        return run

    elements: list[Any] = []
    if table.title:
        line(table.title).bold = True
    grid = document.add_table(0, len(table.header))
    grid.alignment = WD_TABLE_ALIGNMENT.CENTER
    elements.append(grid._tbl)
    lengths = table.widths
    per_character = min(Pt(6.5), sum(column.width for column in grid.columns) // sum(lengths))
    for column, length in zip(grid.columns, lengths, strict=True):
        column.width = per_character * length
    sides = {"l": Align.LEFT, "c": Align.CENTER, "r": Align.RIGHT}
    for block in table.headed_blocks:
        for row in block:
            edges = ["top"] * (row is block[0]) + ["bottom"] * (row is block[-1])
            for target, cell, side in zip(grid.add_row().cells, row, table.alignments, strict=True):
                paragraph = target.paragraphs[0]
                paragraph.alignment, paragraph.paragraph_format.space_after = sides[side], Pt(0)
                paragraph.add_run(plain.escape(cell.plain))
                _rule(target, edges)
    for note in table.notes or [""]:
        line(note).font.size = Pt(9)
    return elements


def _rule(cell: Any, edges: list[str]) -> None:
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    if edges:
        rules = "".join(f'<w:{edge} w:val="single" w:sz="6"/>' for edge in edges)
        cell._tc.get_or_add_tcPr().append(parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>"))
