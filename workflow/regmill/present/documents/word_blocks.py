"""Tables and figures in Word. Each takes the place of the text that names it, and the rest of its paragraph stays."""

import copy
import io
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.shared import Emu, Pt
from docx.text.run import Run

from regmill.present.documents.fills import Fills, Picture
from regmill.present.documents.office import block_named, picture_file, text_nodes
from regmill.present.formats import plain, word
from regmill.present.tables.neutral import Table

_TWIPS = 20  # to the point
# What Word takes for a section that does not say, in twips.
_PAGE = {"pgSz/@w:w": 12240, "pgSz/@w:h": 15840, "cols/@w:num": 1, "cols/@w:space": 720} | {
    f"pgMar/@w:{side}": 1440 for side in ("left", "right", "top", "bottom")
}
_SHOWN = ".//w:r/*[not(self::w:rPr or self::w:t or self::w:lastRenderedPageBreak)] | .//w:sectPr | .//w:pageBreakBefore"
_MARKS = ".//w:bookmarkStart | .//w:bookmarkEnd | .//w:permStart | .//w:permEnd | .//*[contains(local-name(), 'Range')]"


def fill_word(content: bytes, fills: Fills) -> bytes:
    document, file = docx.Document(io.BytesIO(content)), io.BytesIO()
    for paragraph in list(document.element.body.iter(qn("w:p"))):
        if fill := block_named([paragraph], fills):
            nodes, (width, height) = text_nodes(paragraph), _room(paragraph)
            anchor = next(node for node in nodes if "{" in (node.text or ""))
            for node in nodes:
                node.text = ""
            if isinstance(fill, Table):
                _split_around(paragraph, anchor, word.elements(fill, width))
            else:
                _add_picture(document, anchor, fill, width, height)
    document.save(file)
    return file.getvalue()


def _room(paragraph: Any) -> tuple[float, float]:
    """In points. A section is described at its end."""
    sections = paragraph.xpath("(w:pPr/w:sectPr | following::w:sectPr)[1]")

    def page(path: str) -> float:
        given = sections[0].xpath(f"w:{path}") if sections else []
        return abs(float(given[0])) if given and given[0].lstrip("-").isdigit() else _PAGE[path]

    width = page("pgSz/@w:w") - page("pgMar/@w:left") - page("pgMar/@w:right")
    columns = max(page("cols/@w:num"), 1)
    width = (width - (columns - 1) * page("cols/@w:space")) / columns
    for cell in paragraph.xpath("ancestor::w:tc[1]/w:tcPr/w:tcW[@w:type='dxa'][@w:w > 400]/@w:w"):
        width = float(cell) - 216  # its margins
    return width / _TWIPS, (page("pgSz/@w:h") - page("pgMar/@w:top") - page("pgMar/@w:bottom")) / _TWIPS


def _add_picture(document: Any, anchor: Any, picture: Picture, width: float, height: float) -> None:
    run = anchor.getparent()
    shape = Run(run, document).add_picture(picture_file(picture))
    scale = min(Pt(width) / shape.width, Pt(0.9 * height) / shape.height)
    shape.width, shape.height = Emu(int(shape.width * scale)), Emu(int(shape.height * scale))
    shape._inline.docPr.set("descr", plain.escape(picture.alt))
    anchor.addnext(run[-1])


def _split_around(paragraph: Any, anchor: Any, blocks: list[Any]) -> None:
    """What stood before the placeholder stays above the table, and the rest beneath it."""
    above = copy.deepcopy(paragraph)
    twin = list(above.iter())[list(paragraph.iter()).index(anchor)]
    for half, node, preceding in ((above, twin, False), (paragraph, anchor, True)):
        while node is not half:
            for other in list(node.itersiblings(preceding=preceding)):
                if not other.tag.endswith("Pr"):
                    node.getparent().remove(other)
            node = node.getparent()
    for setting in above.xpath("w:pPr/w:sectPr") + paragraph.xpath("w:pPr/w:pageBreakBefore"):
        setting.getparent().remove(setting)
    above.attrib.clear()  # a paragraph's id is its own
    for element in (above, *blocks):
        paragraph.addprevious(element)
    for half in (above, paragraph):
        if not half.xpath(_SHOWN):
            for mark in half.xpath(_MARKS):
                half.addprevious(mark)
            half.getparent().remove(half)
