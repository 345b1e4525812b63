"""What the report shows."""

from dataclasses import dataclass, field

from msgspec import Struct

from regmill.files import Json
from regmill.present.tables.neutral import Table
from regmill.records.datasets import Ingested, Validated
from regmill.records.lock import Change
from regmill.records.models import Described


class Trouble(Struct, frozen=True):
    """Why an entry lacks a result. With neither field, the last build was not asked for it."""

    messages: list[str] = []
    blocked_by: list[str] = []  # each as 'section.name'


class Review(Struct, frozen=True):
    mistakes: list[str] = []  # false claims, and included results that are gone
    accepted: bool = False  # there is a lock file
    changes: list[Change] = []
    unreadable: str = ""  # what is wrong with the lock file


@dataclass
class Entry:
    section: str
    name: str
    about: str = ""  # its source, its formula or its models
    trouble: Trouble | None = None
    warnings: list[str] = field(default_factory=list)
    data: Ingested | None = None
    validated: Validated | None = None
    failing_rows: list[list[str]] = field(default_factory=list)  # the headings first
    summary: Described | None = None
    tables: dict[str, Table] = field(default_factory=dict)  # by placeholder
    figures: dict[str, str] = field(default_factory=dict)  # by placeholder, the path under the results
    files: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)  # the keys of the models in its columns
    called: str = ""  # in a placeholder

    @property
    def address(self) -> str:
        return f"{self.section}.{self.name}"


@dataclass
class Contents:
    title: str
    entries: list[Entry]
    review: Review
    numbers: Json
    short_names: dict[str, str]  # as each is printed
    decimal: str
    versions: dict[str, str]
