"""Markdown and HTML documents. Only placeholders and relative links change."""

import re
from urllib.parse import quote

from regmill.files import Json
from regmill.present.documents.links import Move, find_links
from regmill.present.documents.placeholders import Placeholder, context_finder, find_placeholders, line_finder
from regmill.present.formats import html, latex, markdown, plain

SYNTAXES = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}
_NUMBER = re.compile(r"(< )?[-+]?[\d.,\u202f]+(e[-+]\d+|%)?")


def scan_markup(text: str, syntax: str) -> list[tuple[Placeholder, str]]:
    line_of = line_finder(text)
    return [(found, f":{line_of(found.start)}") for found in find_placeholders(text, syntax)]


def fill_markup(text: str, syntax: str, fills: Json, move: Move) -> str:
    """Each fill has a `number` (its text), a `table`, or a figure's `file` and `alt`."""
    context_at = context_finder(text, syntax)
    edits = [
        (start, end, move.relink(text[start:end]))
        for start, end in find_links(text, syntax)
        if context_at(start) in ("prose", "script")
    ]
    for found in find_placeholders(text, syntax):
        if fill := fills.get(found.content):
            filled = _filled(fill, syntax, found.context, move)
            if "table" in fill and syntax == "markdown" and found.context != "code":
                filled = _as_block(filled, text[max(found.start - 4, 0) : found.start], text[found.end : found.end + 4])
            edits.append((found.start, found.end, filled.replace("\n", "\r\n") if "\r\n" in text[:2000] else filled))
    parts, position = [], 0
    for start, end, replacement in sorted(edits):
        if start >= position:
            parts += [text[position:start], replacement]
            position = end
    return "".join([*parts, text[position:]])


def _filled(fill: Json, syntax: str, context: str, move: Move) -> str:
    if "number" in fill:
        return _value(fill["number"], syntax, context)
    if "table" in fill:
        if syntax == "markdown" and context == "code":
            return plain.render(fill["table"]).replace("`", "'").rstrip()
        return (markdown if syntax == "markdown" else html).render(fill["table"]).rstrip()
    address = quote(move.to(f"{move.results}/{fill['file']}"))
    if syntax == "markdown":
        return f"![]({address})"  # Pandoc would print an alternative text as a caption
    return f'<img src="{address}" alt="{html.escape(fill["alt"])}" style="max-width:100%">'


def _value(text: str, syntax: str, context: str) -> str:
    is_number = _NUMBER.fullmatch(text)
    if context == "maths":
        text = (
            text.replace(",", "{,}").replace("%", r"\%").replace("\u202f", r"\,")
            if is_number
            else rf"\text{{{latex.escape(text)}}}"
        )
    if context == "script":  # where no entity is decoded, and a text must not be able to end its string
        return text if is_number else re.sub(r"[^\w .,-]", " ", text)
    if syntax == "html":
        return html.escape(text)
    if is_number or context == "maths":
        return text
    return re.sub(r"[`<>]", " ", plain.escape(text)) if context == "code" else markdown.escape(text)


def _as_block(table: str, before: str, after: str) -> str:
    """A pipe table needs an empty line on each side."""
    before, after = before.replace("\r", ""), after.replace("\r", "")
    above = 2 - min(len(before) - len(before.rstrip("\n")), 2) if before else 0
    below = 2 - min(len(after) - len(after.lstrip("\n")), 2) if after.strip() else 0
    return "\n" * above + table + "\n" * below
