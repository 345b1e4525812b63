"""A document of any kind with the numbers typed in it, and its copy with placeholders."""

import posixpath
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from regmill.config.text import decode
from regmill.present.documents.placeholders import line_finder
from regmill.present.number_text import format_value
from regmill.present.reading.passages import Passage
from regmill.present.reading.text_files import KINDS, blank, read_text
from regmill.review.adoption.catalogue import Catalogue
from regmill.review.adoption.context import sightings
from regmill.review.adoption.matching import Match, Status, match
from regmill.review.adoption.typed import decimal_mark
from regmill.stages.numbers import Numbers

# How a source writes what a filled copy writes in its own way.
_SPELLINGS = {"\\%": "%", "{,}": ",", "\\,": "\u202f", "$-$": "-", "&minus;": "−", "\u00a0": "\u202f", " ": "\u202f"}
_POWER_OF_TEN = re.compile(r"\s?\\?times\s?10\^[{(]?([-−]?\d+)[})]?")


class Adopted(NamedTuple):
    place: str  # follows the document's path
    title: str
    text: str
    status: Status
    keys: list[str]  # the likeliest first
    value: str  # of the first key, in the format that was typed
    placeholder: str  # empty unless it is sure, and prints as it was typed


class _Edit(NamedTuple):
    passage: Passage
    start: int
    end: int
    text: str


def adopt(content: bytes, path: str, numbers: Numbers) -> tuple[list[Adopted], Callable[[], bytes]]:
    """Each typed number, and what makes the copy."""
    kind = KINDS.get(posixpath.splitext(path)[1].lower())
    document = _Text(content, path) if kind else _Office(content)
    mark = decimal_mark(" ".join(passage.text for passage in document.passages), numbers.config.decimal)
    catalogue, found, edits = Catalogue(numbers), [], []
    for one in match(list(sightings(document.passages, catalogue.lexicon, mark)), catalogue):
        passage, typed = one.sighting.passage, one.sighting.typed
        is_subtracted = bool(one.candidates) and one.candidates[0].reading == "subtracted"
        start = typed.subtracted_at if is_subtracted and typed.subtracted_at is not None else typed.start
        value = format_value(one.candidates[0].key.value, typed.format, mark) if one.candidates else ""
        if placeholder := _placeholder(one, numbers) if one.status == "sure" else "":
            # The filled copy folds a plus and a negative value into a minus, and stays right if the sign turns.
            sign = "+" + passage.text[start + 1 : typed.start] if is_subtracted else ""
            edits.append(_Edit(passage, start, typed.end, sign + placeholder))
        keys = [candidate.key.name for candidate in one.candidates]
        place, text = document.place(passage, start), passage.text[start : typed.end]
        found.append(Adopted(place, passage.title, text, one.status, keys, value, placeholder))
    return found, cache(lambda: document.with_edits(edits))


def _placeholder(one: Match, numbers: Numbers) -> str:
    typed, (_, key, reading), config = one.sighting.typed, one.candidates[0], numbers.config
    wanted = re.sub("|".join(map(re.escape, _SPELLINGS)), lambda found: _SPELLINGS[found[0]], typed.text)
    wanted = _POWER_OF_TEN.sub(lambda found: f"e{int(found[1].replace('−', '-')):+03d}", wanted)
    wanted = f"-{wanted}" if reading == "subtracted" else wanted
    format = typed.format.replace(".0f", "d") if isinstance(key.value, int) else typed.format
    if format_value(key.value, format, config.decimal) != wanted:
        return ""
    for name, number in config.numbers.items():
        if key.name in (number.key, f"numbers.{name}"):
            return f"{{{{ {name} }}}}" if number.format == format else f"{{{{ {name} | {format} }}}}"
    return f"{{{{ {key.name} }}}}" if format == "d" else f"{{{{ {key.name} | {format} }}}}"


class _Text:
    def __init__(self, content: bytes, path: str) -> None:
        self.text = decode(content)
        self.passages = read_text(self.text, KINDS[posixpath.splitext(path)[1].lower()])
        self._line_of = line_finder(self.text)
        # The mark overrules a page's own charset, which may name the encoding of its source.
        self._encoding = "utf-8" if self.text.encode() == content else "utf-8-sig"

    def place(self, passage: Passage, at: int) -> str:
        return f":{self._line_of(passage.start + at)}"

    def with_edits(self, edits: list[_Edit]) -> bytes:
        parts, position = [], 0
        for passage, start, end, text in edits:
            parts += [self.text[position : passage.start + start], text]
            position = passage.start + end
        return "".join([*parts, self.text[position:]]).encode(self._encoding)


class _Office:
    def __init__(self, content: bytes) -> None:
        from regmill.present.reading.office_files import OfficeFile

        self.file = OfficeFile(content)
        self.passages = [
            one._replace(text=blank(r"\{\{[^{}]*\}\}|https?://\S+", one.text)) for one in self.file.passages
        ]

    def place(self, passage: Passage, _: int) -> str:
        return self.file.places[passage.start]

    def with_edits(self, edits: list[_Edit]) -> bytes:
        from regmill.present.documents.office import replace_text, text_nodes

        for passage, start, end, text in reversed(edits):
            replace_text(text_nodes(self.file.paragraphs[passage.start]), start, end, text)
        return self.file.content()
