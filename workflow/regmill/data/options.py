"""What the config says about how to read a file, and how to prepare its rows."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from regmill.config.names import match_column
from regmill.config.schema.steps import Step


class Typing(Struct, frozen=True):
    """Of one column."""

    type: str | None = None
    case: str | None = None
    format: str | None = None
    earliest_year: int | None = None
    levels: list[str] | None = None
    missing: list[str] = []
    names_rows: bool = False  # it is an id or a panel's unit, so no two of its values may merge


class Reading(Struct, frozen=True):
    member: str | None = None
    sheet: str | None = None
    header: int | None = None
    last_row: int | None = None
    skip_rows: list[int] = []
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: list[str] = []
    columns: dict[str, Typing] = {}
    row_names: list[str] = []

    def typing(self, names: Collection[str]) -> dict[str, Typing]:
        """For each of a file's columns, with the dataset's marks for a missing value added to its own."""
        known, plain = set(names), Typing(missing=self.missing)
        found = dict.fromkeys(names, plain)
        for name, own in self.columns.items():
            if column := match_column(name, known):
                found[column] = replace(own, missing=[*own.missing, *self.missing])
        for name in self.row_names:
            if column := match_column(name, known):
                found[column] = replace(found[column], names_rows=True)
        return found


class Recipe(Struct, frozen=True):
    parent: str | None = None
    steps: list[Step] = []
    derive: list[tuple[str, str]] = []
    id: list[str] = []
    filter: str | None = None
    seed: int | None = None
    sequence: list[str] = []  # the panel's unit, if any, and the time
    parents_sequence: list[str] = []
