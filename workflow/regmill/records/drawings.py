"""All that a figure depends on."""

from msgspec import Struct

from regmill.config.schema.tables import TableOptions
from regmill.records.datasets import Coding, Labels
from regmill.records.looks import Choices, Look
from regmill.records.models import Order, StoredFit


class Picture(Struct, frozen=True):
    kind: str
    stem: str  # of its files
    formats: list[str]
    look: Look
    choices: Choices = Choices()
    asked_by_name: bool = False  # and not in a list that has to serve every kind of model


class DataDrawing(Struct, frozen=True):
    picture: Picture
    columns: dict[str, str]  # the digest of each that it reads
    shown: list[str]
    row_names: str
    filter: str | None
    labels: Labels
    coding: dict[str, Coding]
    order: Order


class DrawnModel(Struct, frozen=True):
    heading: str
    fit: str
    columns: dict[str, str]  # beside the fit's
    row_names: str
    named_rows: list[tuple[str, int]]
    labels: Labels
    order: Order


class ModelsDrawing(Struct, frozen=True):
    picture: Picture
    models: list[DrawnModel]
    options: TableOptions


class StoredModel(Struct, frozen=True):
    fit: StoredFit
    diagnosis: str | None  # a folder
