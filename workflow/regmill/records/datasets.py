"""What is known of a dataset without reading its rows."""

from msgspec import Struct

from regmill.files import Json

DATA, UNFILTERED, CONTEXT = "rows.parquet", "unfiltered.parquet", "context.json"  # the files of a stored dataset


class Summary(Struct, frozen=True):
    n: int
    missing: int
    mean: float | None
    sd: float | None
    min: float | str | None
    max: float | str | None
    distinct: int


class StoredColumn(Struct, frozen=True):
    digest: str
    unfiltered: str  # the digest before the dataset's filter, which expectations see
    kind: str
    trouble: str | None  # why it cannot be used
    label: str | None
    levels: list[str] | None
    summary: Summary
    unit: str | None = None
    reference: str | None = None  # this and the next are inherited from another dataset's config
    is_category: bool = False
    unordered: str | None = None  # why it cannot put rows in order


class Context(Struct, frozen=True):
    """What an expression needs beside the rows."""

    sequence: list[str]  # the panel's unit, if any, and the time
    seen: dict[str, list[str]]  # the levels that columns had before a filter or a sample


class Progress(Struct, frozen=True):
    step: str
    rows: int  # after it
    notes: list[str] = []


class Ingested(Struct, frozen=True):
    rows: int
    row_names: str  # a digest
    unfiltered_rows: str
    columns: dict[str, StoredColumn]
    reading: Json
    rows_before_filter: int
    progress: list[Progress]


class Checked(Struct, frozen=True):
    """One expectation."""

    success: bool
    severity: str
    message: str


class Validated(Struct, frozen=True):
    outcomes: list[Checked]


class Label(Struct, frozen=True):
    label: str | None = None
    unit: str | None = None


Labels = dict[str, Label]  # by column


class Coding(Struct, frozen=True):
    """A column that is a factor whatever it holds."""

    levels: list[str] | None = None
    reference: str | None = None
