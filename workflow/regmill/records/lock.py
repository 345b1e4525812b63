"""What a lock file holds, and what has changed since it was written."""

from typing import Any, NamedTuple

from msgspec import Struct

from regmill.records.plotted import Plotted

FORMAT = 2


class Printed(Struct, frozen=True, tag="text"):
    text: str


class Grid(Struct, frozen=True, tag="table"):
    rows: list[list[str]]  # the headings first
    labels: int  # how many columns on the left name a row
    title: str = ""
    notes: list[str] = []


class Drawn(Struct, frozen=True, tag="figure"):
    plotted: Plotted


class Copied(Struct, frozen=True, tag="file"):
    """A file that is known only by its bytes, such as a figure of the user's own."""

    checksum: str


Content = Printed | Grid | Drawn | Copied


class Slide(Struct, frozen=True):
    title: str
    shows: list[str]


class Origin(Struct, frozen=True):
    """Digests alone, since a setting can hold a token or the name of a row."""

    settings: dict[str, str] = {}
    columns: dict[str, str] = {}


class Lock(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    documents: dict[str, list[Slide]]
    shown: dict[str, Content]  # by the placeholder, or the path of an included result
    numbers: dict[str, dict[str, Any]]
    made_from: dict[str, Origin]  # by 'section.name'
    versions: dict[str, str]


class Difference(Struct, frozen=True):
    remarks: list[str]
    rows: list[list[str]] = []  # of a table: its headings, then the rows in which a cell changed


class Cause(NamedTuple):
    what: str  # such as 'the formula of'
    name: str = ""


class Change(Struct, frozen=True):
    """Something that a reader of a document would see."""

    document: str
    place: str  # follows the document's path
    title: str  # of the slide
    name: str  # as the document writes it
    difference: Difference
    causes: list[Cause]
    entry: str = ""  # 'section.name'
