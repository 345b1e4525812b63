"""PowerPoint and Word files."""

import re
from collections.abc import Iterator
from typing import Any

from regmill.present.documents.office import PARAGRAPHS, parse_part, serialise, slide_numbers, text_of
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.reading.passages import InTable, Passage, Piece, in_table
from regmill.problems import Problem

_WORD_PARTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")


class OfficeFile:
    def __init__(self, content: bytes) -> None:
        self.parts = unzip(content)
        self.slides = {name: number for name, number in slide_numbers(self.parts).items() if "lides/" in name}
        names = list(self.slides) or [name for name in _WORD_PARTS if name in self.parts]
        if not names and "ppt/presentation.xml" not in self.parts:
            raise Problem("this is no PowerPoint or Word file. Save it again as one.")
        self.roots = {name: parse_part(self.parts, name) for name in names}
        self.paragraphs: list[Any] = []  # by Passage.start
        self.places: list[str] = []
        self.passages: list[Passage] = []
        self.titles: list[tuple[int, str]] = []  # from which slide, or paragraph, each holds
        self._tables = 0
        for name, root in self.roots.items():
            self._read(name, root)

    def content(self) -> bytes:
        """With whatever has been done to the paragraphs."""
        return zip_parts(self.parts | {name: serialise(root) for name, root in self.roots.items()})

    def _read(self, name: str, root: Any) -> None:
        cells, slide = dict(self._cells(root)), self.slides.get(name)
        if slide and "notes" not in name:
            self.titles.append((slide, _slide_title(root)))
        headings = set() if slide else self._heading_styles()
        for number, paragraph in enumerate(root.iter(*PARAGRAPHS), 1):
            text = text_of(paragraph)
            style = paragraph.find("{*}pPr/{*}pStyle")
            if name == _WORD_PARTS[0] and style is not None and not headings.isdisjoint(style.values()):
                self.titles.append((number, " ".join(text.split())))
            if text.strip() and paragraph.find("{*}fld") is None:  # a field holds the date or the slide's number
                title = self.titles[-1][1] if self.titles else ""
                at = len(self.paragraphs)
                self.passages.append(Passage(text, at, len(self.titles), title, cells.get(paragraph)))
                self.paragraphs.append(paragraph)
                self.places.append(_place(name, slide, number))

    def _cells(self, root: Any) -> Iterator[tuple[Any, InTable]]:
        for table in root.iter("{*}tbl"):
            self._tables += 1
            held, rows = list[list[Any]](), list[list[Piece]]()
            for row in table.iterfind("{*}tr"):
                rows.append([])
                # PowerPoint keeps the cells that a wide one covers, and Word does not.
                for cell in (cell for cell in row.iterfind("{*}tc") if not cell.get("hMerge")):
                    wide = cell.find("{*}tcPr/{*}gridSpan")
                    span = cell.get("gridSpan", "1") if wide is None else "".join(wide.values())
                    held.append(list(cell.iter(*PARAGRAPHS)))
                    text = " ".join(map(text_of, held[-1]))
                    rows[-1].append(Piece(text, len(held) - 1, int(span) if re.fullmatch(r"\d\d?", span) else 1))
            for piece, where in in_table(rows, self._tables):
                for index, paragraph in enumerate(held[piece.start]):
                    yield paragraph, where._replace(beneath=True) if index else where

    def _heading_styles(self) -> set[str]:
        """A style's id is in the language of its author's Word, but its name is in English."""
        styles = (
            parse_part(self.parts, "word/styles.xml").iterfind("{*}style") if "word/styles.xml" in self.parts else []
        )
        return {
            value
            for style in styles
            if (name := style.find("{*}name")) is not None and re.match("(?i)heading|title", "".join(name.values()))
            for key, value in style.items()
            if key.endswith("styleId")
        }


def _slide_title(root: Any) -> str:
    """Where no box is marked as the title, the first line."""
    boxes = list(root.iter("{*}sp"))
    marked = [box for box in boxes if any(one.get("type") in ("title", "ctrTitle") for one in box.iter("{*}ph"))]
    lines = [text for box in marked or boxes for one in box.iter(*PARAGRAPHS) if (text := text_of(one).strip())]
    return " ".join(" ".join(lines if marked else lines[:1]).split())[:120]


def _place(part: str, slide: int | None, paragraph: int) -> str:
    if slide:
        return f", slide {slide}'s notes" if "notes" in part else f", slide {slide}"
    return f", paragraph {paragraph}" if part == _WORD_PARTS[0] else f", {part[5:-4]}"
