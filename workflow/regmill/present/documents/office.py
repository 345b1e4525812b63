"""Placeholders in Word and PowerPoint files, where one may be split over several runs of a paragraph."""

import io
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from regmill.present.documents.fills import Fills, Picture
from regmill.present.documents.links import Move
from regmill.present.documents.placeholders import Placeholder, find_placeholders
from regmill.present.documents.signs import fit_in
from regmill.present.equation import Equation
from regmill.present.formats import plain
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.tables.neutral import Table
from regmill.problems import Problem

Parts = dict[str, bytes]
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_EQUATION = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_CHART_TEXT = "{http://schemas.openxmlformats.org/drawingml/2006/chart}v"  # a series' name, or a category
_SHEET = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
PARAGRAPHS = (f"{_WORD}p", f"{_DRAWING}p", _CHART_TEXT, f"{_SHEET}si")
_SHEET_TEXTS = "xl/sharedStrings.xml"


def scan_office(parts: Parts) -> list[tuple[Placeholder, str]]:
    slides, found = slide_numbers(parts), []
    for name, root in _parts_with_braces(parts):
        for number, paragraph in enumerate(root.iter(*PARAGRAPHS), 1):
            part = posixpath.splitext(posixpath.basename(name))[0]
            place = f"slide {slides[name]}" if name in slides else f"paragraph {number}" if part == "document" else part
            place += "'s notes" if part.startswith("notesSlide") else ""
            found += [
                (slides.get(name, 0), one, f", {place}") for one in find_placeholders(text_of(paragraph), "office")
            ]
    return [(one, place) for _, one, place in sorted(found, key=lambda item: item[0])]


def fill_numbers(parts: Parts, fills: Fills, move: Move) -> Parts:
    """A number takes the formatting of the run in which its placeholder starts."""
    filled = parts | {name: _with_numbers(root, fills) for name, root in _parts_with_braces(parts)}
    # A chart's texts are copies of its workbook's, which would come back when its data is next edited.
    for chart in [name for name in parts if "/charts/" in name and filled[name] is not parts[name]]:
        for name in (name for name in _targets(parts, chart).values() if name.endswith(".xlsx") and name in parts):
            if _SHEET_TEXTS in (book := unzip(parts[name])):
                filled[name] = zip_parts(book | {_SHEET_TEXTS: _with_numbers(parse_part(book, _SHEET_TEXTS), fills)})
    for name in (name for name in parts if name.endswith(".rels") and b"External" in parts[name]):
        root = parse_part(parts, name)
        for relation in root.iterfind("*[@TargetMode='External']"):
            relation.set("Target", move.relink(relation.get("Target")))
        filled[name] = serialise(root)
    return filled


def _with_numbers(root: Any, fills: Fills) -> bytes:
    for paragraph in root.iter(*PARAGRAPHS):
        text, nodes = text_of(paragraph), text_nodes(paragraph)
        for found in reversed(list(find_placeholders(text, "office"))):
            fill = fills.get(found.content) if found.well_formed else None
            if isinstance(fill, Equation):
                replace_text(nodes, found.start, found.end, fill.as_text())
            elif isinstance(fill, str):
                value, taken, instead, bracketed = fit_in(text[: found.start], fill, text[found.end :], in_maths=False)
                replace_text(nodes, found.start, found.end, plain.escape(f"({value})" if bracketed else value))
                if taken:
                    replace_text(nodes, found.start - taken, found.start, instead)
    return serialise(root)


def text_of(paragraph: Any) -> str:
    return "".join(node.text or "" for node in text_nodes(paragraph))


def text_nodes(paragraph: Any) -> list[Any]:
    """Not those of a text box inside it, which has paragraphs of its own, nor the text that a tracked move left."""
    if paragraph.tag == _CHART_TEXT:
        return [paragraph]
    nodes = paragraph.iter(f"{_WORD}t", f"{_DRAWING}t", f"{_EQUATION}t", f"{_SHEET}t")
    return [node for node in nodes if next(node.iterancestors(*PARAGRAPHS, f"{_WORD}moveFrom")) is paragraph]


def replace_text(nodes: list[Any], first: int, last: int, value: str) -> None:
    position = 0
    for node in nodes:
        text = node.text or ""
        start, end = first - position, last - position
        position += len(text)
        if start < len(text) and end > 0:
            node.text = text[: max(start, 0)] + (value if start >= 0 else "") + text[end:]
            if node.tag.startswith((_WORD, _EQUATION, _SHEET)):
                node.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def block_named(paragraphs: Iterable[Any], fills: Fills) -> Table | Picture | None:
    """The table or figure whose placeholder is all the text of these paragraphs."""
    text = "".join(map(text_of, paragraphs)).strip()
    alone = [one for one in find_placeholders(text, "office") if (one.start, one.end) == (0, len(text))]
    fill = fills.get(alone[0].content) if alone else None
    return fill if isinstance(fill, Table | Picture) else None


def picture_file(picture: Picture) -> io.BytesIO:
    if not picture.file.endswith(".png"):
        raise Problem(f"Office needs {picture.alt} as a PNG. Add png to its figure_formats.")
    return io.BytesIO(Path(picture.stored).read_bytes())


def _parts_with_braces(parts: Parts) -> Iterator[tuple[str, Any]]:
    for name, content in parts.items():
        if name.endswith(".xml") and name.startswith(("word/", "ppt/")) and b"{" in content and "/comments" not in name:
            root = parse_part(parts, name)
            if "{{" in "".join(root.itertext()):
                yield name, root


def slide_numbers(parts: Parts) -> dict[str, int]:
    """Of each slide, and of its notes, charts and diagrams."""
    if "ppt/presentation.xml" not in parts:
        return {}
    targets, numbers = _targets(parts, "ppt/presentation.xml"), dict[str, int]()
    for number, listed in enumerate(parse_part(parts, "ppt/presentation.xml").iterfind("{*}sldIdLst/*"), 1):
        slide = targets[listed.get(_RELATION)]
        own = [
            name
            for name in _targets(parts, slide).values()
            if name.startswith(("ppt/notesS", "ppt/charts", "ppt/diagrams"))
        ]
        numbers |= dict.fromkeys([slide, *own], number)
    return numbers


def _targets(parts: Parts, name: str) -> dict[str, str]:
    folder, file = posixpath.split(name)
    relations = parse_part(parts, listing) if (listing := f"{folder}/_rels/{file}.rels") in parts else []
    return {
        one.get("Id"): posixpath.normpath(posixpath.join(folder, one.get("Target"))).lstrip("/") for one in relations
    }


def parse_part(parts: Parts, name: str) -> Any:
    try:
        return etree.fromstring(parts[name], etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise Problem(f"the document is damaged ({name}: {error.msg}). Save it again.") from None


def serialise(root: Any) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))
