"""A document of any kind: what it asks for, and its filled copy."""

import posixpath

from regmill.config.text import decode
from regmill.present.documents.fills import Fills, Picture
from regmill.present.documents.links import Move
from regmill.present.documents.look_ups import hazard_finder
from regmill.present.documents.markup import fill_markup
from regmill.present.documents.placeholders import Placeholder, Syntax, find_look_ups, find_placeholders, line_finder
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.tables.neutral import Table
from regmill.problems import Problem
from regmill.records.documents import Hazard, Kind, Use

SYNTAXES: dict[str, Syntax] = {
    ".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".qmd": "quarto", ".tex": "latex",
    ".typ": "typst", ".docx": "office", ".pptx": "office",
}  # fmt: skip
_KINDS: dict[str, Kind] = {"table": "table", "figure": "figure", "equation": "equation"}


def syntax_of(path: str) -> Syntax:
    return SYNTAXES[posixpath.splitext(path)[1].lower()]


def find_uses(content: bytes, syntax: Syntax) -> list[Use]:
    if syntax == "office":
        from regmill.present.documents.office import scan_office

        return [_use(one, place, syntax) for one, place in scan_office(unzip(content))]
    line_of = line_finder(text := decode(content))
    found = sorted([*find_placeholders(text, syntax), *find_look_ups(text, syntax)])
    hazard_of = hazard_finder(text, syntax)
    return [_use(one, f":{line_of(one.start)}", syntax, hazard_of(one)) for one in found]


def _use(found: Placeholder, place: str, syntax: Syntax, hazard: Hazard = "") -> Use:
    words, _, format = (part.strip() for part in found.content.partition("|"))
    first, _, rest = words.partition(" ")
    kind, key = (_KINDS[first], rest) if first in _KINDS and rest else ("number", words)
    beyond_quarto = syntax == "quarto" and (found.context == "maths" or any(map(str.isdigit, key.split(".")[1:])))
    return Use(
        kind,
        key,
        format.strip("\"'“”") or None,
        found.content,
        place,
        not found.certain,
        found.well_formed,
        found.looked_up,
        not found.looked_up or beyond_quarto,
        hazard,
    )


def fill_document(content: bytes, fills: Fills, move: Move, decimal: str) -> bytes:
    if (syntax := syntax_of(move.source)) == "office":
        return _fill_office(content, fills, move)
    text = fill_markup(decode(content), syntax, fills, move, decimal)
    # The mark overrules a page's own charset, which may name the encoding of its source.
    return text.encode("utf-8-sig" if syntax == "html" and not text.isascii() else "utf-8")


def _fill_office(content: bytes, fills: Fills, move: Move) -> bytes:
    from regmill.present.documents.office import fill_numbers, scan_office

    # Tables go in last, so that a label in one is never taken for a placeholder.
    parts = fill_numbers(unzip(content), fills, move)
    if not (blocks := {text: fill for text, fill in fills.items() if isinstance(fill, Table | Picture)}):
        return zip_parts(parts)
    if move.source.lower().endswith(".docx"):
        from regmill.present.documents.word_blocks import fill_word

        parts, home = unzip(fill_word(zip_parts(parts), blocks)), "a paragraph of the main text"
    else:
        from regmill.present.documents.slide_blocks import fill_slides

        parts, home = unzip(fill_slides(zip_parts(parts), blocks)), "an ungrouped text box"
    if left := [f"{move.source}{place}: {one.content}" for one, place in scan_office(parts) if one.content in blocks]:
        raise Problem("\n".join([f"a table or a figure needs {home} to itself.", *left]))
    return zip_parts(parts)
