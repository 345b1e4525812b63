"""What a document asks for."""

from typing import Literal

from msgspec import Struct

from regmill.records.outline import Outline
from regmill.records.plotted import Plotted

Kind = Literal["number", "table", "figure", "equation"]
Hazard = Literal["", "base", "index", "operand"]  # where a number that is looked up stands: see look_ups.py


class Use(Struct, frozen=True):
    kind: Kind
    key: str
    format: str | None
    text: str  # as it stands between the braces
    place: str  # what follows the document's path in a message
    optional: bool  # it may be the document's own braces, and passes through unless it names a result
    well_formed: bool = True
    looked_up: bool = False  # by the source itself, from the exported numbers
    needs_copy: bool = True  # the source, compiled as it is, would not show it
    hazard: Hazard = ""


class Scanned(Struct, frozen=True):
    uses: list[Use]
    outline: Outline
    chapters: list[tuple[str, str]] = []  # each source that it includes, as it is written, and the place


class Figure(Struct, frozen=True):
    file: str  # of its formats, the one that documents and the report show
    plotted: Plotted | None = None  # not known of an imported one


class Nothing(Struct, frozen=True):
    """The record of a stage whose files are all that it gives."""
