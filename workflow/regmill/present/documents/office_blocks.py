"""Tables and figures in Word and PowerPoint files. Each takes the place of the paragraph or box that names it."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from regmill.files import Json
from regmill.present.documents.office import text_of
from regmill.present.documents.placeholders import find_placeholders
from regmill.present.formats import plain, word
from regmill.present.tables.neutral import Table
from regmill.problems import Problem

_NO_STYLE_NO_GRID = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


def fill_word(content: bytes, fills: Json) -> bytes:
    import docx
    from docx.oxml.ns import qn
    from docx.text.paragraph import Paragraph

    document, file = docx.Document(io.BytesIO(content)), io.BytesIO()
    for element in list(document.element.body.iter(qn("w:p"))):
        fill = _block_named([element], fills)
        if fill and "table" in fill:
            for added in word.add_table(document, fill["table"]):
                element.addprevious(added)
            if element.find(f".//{qn('w:sectPr')}") is None:
                element.getparent().remove(element)
            else:
                Paragraph(element, document).clear()
        elif fill:
            page: Any = document.sections[0]
            width = page.page_width - page.left_margin - page.right_margin if page.page_width else None
            if (cell := next(element.iterancestors(qn("w:tc")), None)) is not None:
                width = cell.width or width
            Paragraph(element, document).clear().add_run().add_picture(_picture(fill), width)
    document.save(file)
    return file.getvalue()


def fill_slides(content: bytes, fills: Json) -> bytes:
    import pptx

    deck: Any = pptx.Presentation(io.BytesIO(content))
    file = io.BytesIO()
    for slide in deck.slides:
        for shape in [shape for shape in slide.shapes if shape.has_text_frame]:
            if fill := _block_named([paragraph._p for paragraph in shape.text_frame.paragraphs], fills):
                box = (shape.left, shape.top, shape.width, shape.height)
                if None in box or shape.height < deck.slide_height // 5:  # a box that has shrunk to its one line
                    top = shape.top or 0
                    box = (
                        shape.left or 0,
                        top,
                        shape.width or deck.slide_width,
                        max(deck.slide_height * 19 // 20 - top, 1),
                    )
                shape._element.getparent().remove(shape._element)
                (_slide_table if "table" in fill else _slide_picture)(slide.shapes, fill, *box)
    deck.save(file)
    return file.getvalue()


def _block_named(paragraphs: Iterable[Any], fills: Json) -> Json | None:
    text = "".join(map(text_of, paragraphs)).strip()
    alone = [one for one in find_placeholders(text, "office") if (one.start, one.end) == (0, len(text))]
    return fills.get(alone[0].content) if alone else None


def _picture(fill: Json) -> io.BytesIO:
    if not fill["file"].endswith(".png"):
        raise Problem(f"Office needs {fill['alt']} as a PNG. Add png to its figure_formats.")
    return io.BytesIO(Path(fill["stored"]).read_bytes())


def _slide_picture(shapes: Any, fill: Json, left: int, top: int, width: int, height: int) -> None:
    picture = shapes.add_picture(_picture(fill), left, top)
    scale = min(width / picture.width, height / picture.height)
    picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
    picture.left = left + (width - picture.width) // 2
    picture._element.nvPicPr.cNvPr.set("descr", plain.escape(fill["alt"]))


def _slide_table(shapes: Any, fill: Json, left: int, top: int, width: int, height: int) -> None:
    from pptx.enum.text import PP_ALIGN

    table: Table = fill["table"]
    lengths = table.widths
    titles = [table.title] if table.title else []
    count = len(titles) + 1 + len(table.rows) + bool(table.notes)
    size = int(min(20 * 12700, height / (1.3 * (count + len(table.notes))), width / (0.55 * sum(lengths))))
    grid = shapes.add_table(count, len(lengths), left, top, width, int(1.3 * size * count)).table
    grid._tbl.tblPr[0].text = _NO_STYLE_NO_GRID
    for column, length in zip(grid.columns, lengths, strict=True):
        column.width = width * length // sum(lengths)
    lines, sides = iter(grid.rows), {"l": PP_ALIGN.LEFT, "c": PP_ALIGN.CENTER, "r": PP_ALIGN.RIGHT}

    def write(cell: Any, texts: list[str], side: str, scale: float = 1) -> None:
        cell.text, cell.margin_top, cell.margin_bottom = "\n".join(map(plain.escape, texts)) or " ", 0, 0
        for paragraph in cell.text_frame.paragraphs:
            paragraph.alignment = sides[side]
            for run in paragraph.runs:
                run.font.size = max(int(size * scale), 12700)

    def across(texts: list[str], side: str, scale: float) -> None:
        if texts:
            cells = list(next(lines).cells)
            for cell in cells[1:]:
                write(cell, [], side, scale)
            cells[0].merge(cells[-1])
            write(cells[0], texts, side, scale)

    across(titles, "c", 1)
    for block in table.headed_blocks:
        for row in block:
            for target, cell, side in zip(next(lines).cells, row, table.alignments, strict=True):
                write(target, [cell.plain], side)
                _rule(target, ["T"] * (row is block[0]) + ["B"] * (row is block[-1]))
    across(table.notes, "l", 0.7)


def _rule(cell: Any, edges: list[str]) -> None:
    from pptx.oxml import parse_xml
    from pptx.oxml.ns import nsdecls

    for edge in "TB":  # LibreOffice lends a missing edge the rule of the other one
        fill = '<a:solidFill><a:schemeClr val="tx1"/></a:solidFill>' if edge in edges else "<a:noFill/>"
        cell._tc.get_or_add_tcPr().append(parse_xml(f'<a:ln{edge} {nsdecls("a")} w="9525">{fill}</a:ln{edge}>'))
