"""What a document asks for."""

from msgspec import Struct


class Use(Struct, frozen=True):
    kind: str  # number, table or figure
    key: str
    format: str | None
    text: str  # as it stands between the braces
    place: str  # what follows the document's path in a message
    optional: bool  # in code, where other braces pass through


class Scanned(Struct, frozen=True):
    uses: list[Use]
    includes: list[tuple[str, str, str]]  # the section, name and place of each result that it includes by its path


class Figure(Struct, frozen=True):
    file: str  # of its formats, the one that documents and the report show


class Nothing(Struct, frozen=True):
    """The record of a stage whose files are all that it gives."""
