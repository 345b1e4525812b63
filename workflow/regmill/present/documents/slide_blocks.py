"""Tables and figures in PowerPoint. Each takes over the box that names it: its place, its layer, its animations."""

import io
from typing import Any

from regmill.present.documents.fills import Fills, Picture
from regmill.present.documents.office import block_named, picture_file
from regmill.present.formats import plain
from regmill.present.tables.neutral import Table

_NO_STYLE_NO_GRID = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
_POINT = 12700
_LEADING = 1.25


def fill_slides(content: bytes, fills: Fills) -> bytes:
    import pptx

    deck: Any = pptx.Presentation(io.BytesIO(content))
    file = io.BytesIO()
    for slide in deck.slides:
        for shape in [shape for shape in slide.shapes if shape.has_text_frame]:
            if fill := block_named([paragraph._p for paragraph in shape.text_frame.paragraphs], fills):
                box = _room(shape, slide, deck)
                if isinstance(fill, Table):
                    _take_over(_slide_table(slide.shapes, fill.with_true_minus(), *box), shape, slide)
                else:
                    _take_over(_slide_picture(slide.shapes, fill, *box), shape, slide)
    deck.save(file)
    return file.getvalue()


def _room(shape: Any, slide: Any, deck: Any) -> tuple[int, int, int, int]:
    """A box that has shrunk to its one line may grow down to the next shape, or to the foot of the slide."""
    left, top, width, height = shape.left or 0, shape.top or 0, shape.width or deck.slide_width, shape.height or 0
    if height < (least := deck.slide_height // 5):
        beneath = [
            other.top
            for other in slide.shapes
            if None not in (other.left, other.top, other.width)
            and other.top > top + least
            and left - other.width < other.left < left + width
        ]
        height = max(min([deck.slide_height * 19 // 20, *beneath]) - top, 1)
    return left, top, width, height


def _take_over(block: Any, box: Any, slide: Any) -> None:
    number = str(box.shape_id)
    block._element.xpath(".//p:cNvPr")[0].attrib.update({"id": number, "name": box.name})
    box._element.getparent().replace(box._element, block._element)
    # An animation of the box's paragraphs becomes one of the whole.
    for effect in slide._element.xpath(f".//p:cTn[@grpId][.//p:spTgt[@spid={number}]]"):
        del effect.attrib["grpId"]
    for path in (f"p:spTgt[@spid={number}]/*", f"p:bldP[@spid={number}]", "p:bldLst[not(*)]"):
        for element in slide._element.xpath(f".//{path}"):
            element.getparent().remove(element)


def _slide_picture(shapes: Any, fill: Picture, left: int, top: int, width: int, height: int) -> Any:
    picture = shapes.add_picture(picture_file(fill), left, top)
    scale = min(width / picture.width, height / picture.height)
    picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
    picture.left = left + (width - picture.width) // 2
    picture._element.nvPicPr.cNvPr.set("descr", plain.escape(fill.alt))
    return picture


def _slide_table(shapes: Any, table: Table, left: int, top: int, width: int, height: int) -> Any:
    from pptx.enum.text import PP_ALIGN

    lengths = table.widths
    titles = [table.title] if table.title else []
    count = len(titles) + 1 + len(table.rows) + bool(table.notes)
    size = int(min(20 * _POINT, table.type_size(width, height, _LEADING)))
    frame = shapes.add_table(count, len(lengths), left, top, width, int(_LEADING * size * count))
    grid = frame.table
    grid._tbl.tblPr[0].text = _NO_STYLE_NO_GRID
    for column, length in zip(grid.columns, lengths, strict=True):
        column.width = width * length // sum(lengths)
    lines, sides = iter(grid.rows), {"l": PP_ALIGN.LEFT, "c": PP_ALIGN.CENTER, "r": PP_ALIGN.RIGHT}

    def write(cell: Any, texts: list[str], side: str, scale: float = 1) -> None:
        cell.text, cell.margin_top, cell.margin_bottom = "\n".join(map(plain.escape, texts)) or " ", 0, 0
        cell.margin_left = cell.margin_right = size // 4
        for paragraph in cell.text_frame.paragraphs:
            paragraph.alignment = sides[side]
            for run in paragraph.runs:
                run.font.size = max(int(size * scale), _POINT)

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
    across([table.footnote] if table.notes else [], "l", 0.75)
    return frame


def _rule(cell: Any, edges: list[str]) -> None:
    from pptx.oxml import parse_xml
    from pptx.oxml.ns import nsdecls

    for edge in "TB":  # LibreOffice lends a missing edge the rule of the other one
        fill = '<a:solidFill><a:schemeClr val="tx1"/></a:solidFill>' if edge in edges else "<a:noFill/>"
        cell._tc.get_or_add_tcPr().append(parse_xml(f'<a:ln{edge} {nsdecls("a")} w="9525">{fill}</a:ln{edge}>'))
