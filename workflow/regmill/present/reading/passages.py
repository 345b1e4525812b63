"""The pieces of text that every kind of document is read into."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class InTable(NamedTuple):
    table: int
    row: int
    column: int
    label: str  # of its row, or of the nearest row above that has one
    heading: str
    beneath: bool  # its row has no label, as a row of standard errors has none


class Passage(NamedTuple):
    """A paragraph, a title or a cell."""

    text: str  # with spaces for what a reader does not see, so that it is as long as in the source
    start: int  # its place in a text file; in an Office file, which paragraph it is
    slide: int  # or section
    title: str
    cell: InTable | None = None


class Piece(NamedTuple):
    """A cell, before its table is known."""

    text: str
    start: int
    span: int = 1


_MEASUREMENT = re.compile(r"[\W_]*\d*[.,]\d+[\W_]*|[^\w(]*\d{2,}[\W_]*")
_YEAR = re.compile(r"\W*(1[89]|20)\d\d\W*")


def in_table(rows: list[list[Piece]], table: int) -> Iterator[tuple[Piece, InTable]]:
    """The headings are the rows above the first that holds a measurement."""
    headings: dict[int, str] = {}
    label, in_body = "", False
    for number, row in enumerate(rows):
        in_body = in_body or any(_MEASUREMENT.fullmatch(one.text) and not _YEAR.fullmatch(one.text) for one in row[1:])
        own = " ".join(one.text for one in row[:1] if re.search(r"\w", one.text))
        label, column = own or label, 0
        for piece in row:
            yield piece, InTable(table, number, column, label if column else "", headings.get(column, ""), not own)
            if not in_body:
                headings |= {at: f"{headings.get(at, '')} ; {piece.text}" for at in range(column, column + piece.span)}
            column += piece.span
