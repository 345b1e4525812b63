"""What summarising some columns gives."""

from msgspec import Struct

from regmill.files import Json
from regmill.records.datasets import Coding


class SummarySpec(Struct, frozen=True):
    digests: dict[str, str]  # of each column that it reads
    columns: list[str]
    coding: dict[str, Coding]
    by: str | None
    filter: str | None


class SummarisedColumn(Struct, frozen=True):
    name: str
    key: str
    levels: dict[str, str] | None = None  # of a factor, by their keys


class Summarised(Struct, frozen=True):
    numbers: Json
    columns: list[SummarisedColumn]
    by: SummarisedColumn | None
