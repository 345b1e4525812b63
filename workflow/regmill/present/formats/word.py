"""A Word table with booktabs' rules, in type small enough that no cell wraps."""

import io
from typing import Any

from regmill.present.formats import html
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.tables.neutral import CHARACTER, SIDES, Table

_TWIPS = 20  # to the point
_BLANK_PAGE_POINTS = 432  # between the margins of python-docx's blank document
_LARGEST, _SMALLEST = 11, 5


def render(table: Table) -> bytes:
    import docx

    document, file = docx.Document(), io.BytesIO()
    document.core_properties.author = document.core_properties.comments = ""
    for element in elements(table, _BLANK_PAGE_POINTS):
        document.element.body.sectPr.addprevious(element)
    document.save(file)
    return zip_parts(unzip(file.getvalue()))


def elements(table: Table, points: float) -> list[Any]:
    """The title, the table and the notes, for a text so many points wide."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    size = max(min(int(2 * points / (CHARACTER * sum(table.widths))) / 2, _LARGEST), _SMALLEST)
    each = min(points / sum(table.widths), 1.2 * CHARACTER * size)  # spare room serves a wider face
    widths = [int(length * each * _TWIPS) for length in table.widths]
    margins = "".join(f'<w:{side} w:w="{int(0.3 * size * _TWIPS)}" w:type="dxa"/>' for side in ("left", "right"))
    rows = []
    for block in table.headed_blocks:
        for row in block:
            edges = [edge for edge, end in (("top", block[0]), ("bottom", block[-1])) if row is end]
            rules = "".join(f'<w:{edge} w:val="single" w:sz="6"/>' for edge in edges)
            cells = "".join(
                f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/><w:tcBorders>{rules}</w:tcBorders><w:noWrap/>'
                f"</w:tcPr>{_paragraph(cell.plain, SIDES[side], size)}</w:tc>"
                for cell, width, side in zip(row, widths, table.alignments, strict=True)
            )
            rows.append(f"<w:tr>{cells}</w:tr>")
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    title = _paragraph(table.title, "center", _LARGEST, "<w:b/>") if table.title else ""
    notes = _paragraph(table.footnote, "center", min(size, 9))  # even if empty: two tables that touch would merge
    return list(
        parse_xml(
            f'<w:body {nsdecls("w")}>{title}<w:tbl><w:tblPr><w:tblW w:w="0" w:type="auto"/><w:jc w:val="center"/>'
            f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
            f"{notes}</w:body>"
        )
    )


def _paragraph(text: str, side: str, size: float, style: str = "") -> str:
    font = f'<w:rPr>{style}<w:sz w:val="{int(2 * size)}"/></w:rPr>'
    layout = (
        f'<w:spacing w:before="0" w:after="0"/><w:ind w:left="0" w:right="0" w:firstLine="0"/><w:jc w:val="{side}"/>'
    )
    return (
        f'<w:p><w:pPr>{layout}{font}</w:pPr><w:r>{font}<w:t xml:space="preserve">{html.escape(text)}</w:t></w:r></w:p>'
    )
