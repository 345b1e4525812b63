"""Placeholders in Word and PowerPoint files, where one may be split over several runs of a paragraph."""

import posixpath
from collections.abc import Iterator
from typing import Any

from lxml import etree

from regmill.present.documents.links import Move
from regmill.present.documents.placeholders import Placeholder, find_placeholders
from regmill.present.formats import plain
from regmill.problems import Problem

Parts = dict[str, bytes]
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_EQUATION = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_PARAGRAPHS = (f"{_WORD}p", f"{_DRAWING}p")


def scan_office(parts: Parts) -> list[tuple[Placeholder, str]]:
    slides, found = _slide_numbers(parts), []
    for name, root in _parts_with_braces(parts):
        for number, paragraph in enumerate(root.iter(*_PARAGRAPHS), 1):
            part = posixpath.splitext(posixpath.basename(name))[0]
            place = f"slide {slides[name]}" if name in slides else f"paragraph {number}" if part == "document" else part
            place += "'s notes" if part.startswith("notesSlide") else ""
            found += [
                (slides.get(name, 0), one, f", {place}") for one in find_placeholders(text_of(paragraph), "office")
            ]
    return [(one, place) for _, one, place in sorted(found, key=lambda item: item[0])]


def fill_numbers(parts: Parts, fills: dict[str, Any], move: Move) -> Parts:
    """A number takes the formatting of the run in which its placeholder starts."""
    filled = dict(parts)
    for name, root in _parts_with_braces(parts):
        for paragraph in root.iter(*_PARAGRAPHS):
            for found in reversed(list(find_placeholders(text_of(paragraph), "office"))):
                if "number" in fills[found.content]:
                    _replace(_text_nodes(paragraph), found, plain.escape(fills[found.content]["number"]))
        filled[name] = _serialise(root)
    for name in (name for name in parts if name.endswith(".rels") and b"External" in parts[name]):
        root = _parse(parts, name)
        for relation in root.iterfind("*[@TargetMode='External']"):
            relation.set("Target", move.relink(relation.get("Target")))
        filled[name] = _serialise(root)
    return filled


def text_of(paragraph: Any) -> str:
    return "".join(node.text or "" for node in _text_nodes(paragraph))


def _text_nodes(paragraph: Any) -> list[Any]:
    """Not those of a text box inside it, which has paragraphs of its own."""
    nodes = paragraph.iter(f"{_WORD}t", f"{_DRAWING}t", f"{_EQUATION}t")
    return [node for node in nodes if next(node.iterancestors(*_PARAGRAPHS)) is paragraph]


def _replace(nodes: list[Any], found: Placeholder, value: str) -> None:
    position = 0
    for node in nodes:
        text = node.text or ""
        start, end = found.start - position, found.end - position
        position += len(text)
        if start < len(text) and end > 0:
            node.text = text[: max(start, 0)] + (value if start >= 0 else "") + text[end:]
            if not node.tag.startswith(_DRAWING):
                node.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _parts_with_braces(parts: Parts) -> Iterator[tuple[str, Any]]:
    for name, content in parts.items():
        if name.endswith(".xml") and name.startswith(("word/", "ppt/")) and b"{" in content and "/comments" not in name:
            root = _parse(parts, name)
            if "{{" in "".join(root.itertext()):
                yield name, root


def _slide_numbers(parts: Parts) -> dict[str, int]:
    """Of each slide, and of its notes, charts and diagrams."""
    if "ppt/presentation.xml" not in parts:
        return {}
    targets, numbers = _targets(parts, "ppt/presentation.xml"), dict[str, int]()
    for number, listed in enumerate(_parse(parts, "ppt/presentation.xml").iterfind("{*}sldIdLst/*"), 1):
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
    relations = _parse(parts, listing) if (listing := f"{folder}/_rels/{file}.rels") in parts else []
    return {
        one.get("Id"): posixpath.normpath(posixpath.join(folder, one.get("Target"))).lstrip("/") for one in relations
    }


def _parse(parts: Parts, name: str) -> Any:
    try:
        return etree.fromstring(parts[name], etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise Problem(f"the document is damaged ({name}: {error.msg}). Save it again.") from None


def _serialise(root: Any) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))
