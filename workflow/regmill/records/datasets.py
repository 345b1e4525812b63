"""What is known of a dataset without reading its rows."""

from msgspec import Struct

from regmill.files import Json

DATA, UNFILTERED = "data.parquet", "unfiltered.parquet"  # the files of a stored dataset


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


class Ingested(Struct, frozen=True):
    rows: int
    row_names: str  # a digest
    unfiltered_rows: str
    columns: dict[str, StoredColumn]
    reading: Json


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
