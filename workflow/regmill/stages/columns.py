"""The columns that a dataset offers to the other stages."""

from collections.abc import Iterable

from msgspec import Struct

from regmill.config.names import find_column, match_column
from regmill.config.schema.datasets import Column
from regmill.problems import ConfigPath, Problem
from regmill.records.datasets import Coding, Label, Labels, StoredColumn
from regmill.stages.ingest import ingest_of
from regmill.stages.protocol import View

Used = list[tuple[ConfigPath, str]]  # where the config names a column, and how


class KnownColumn(Struct, frozen=True):
    """What the file and the config say of a column. The config has the last word."""

    stored: StoredColumn
    declared: Column

    @property
    def label(self) -> Label:
        return Label(self.declared.label or self.stored.label, self.declared.unit)

    @property
    def coding(self) -> Coding | None:
        coding = Coding(self.declared.levels or self.stored.levels or None, self.declared.reference)
        forced = self.declared.type == "category" and self.stored.kind != "text"
        return coding if forced or coding != Coding() else None


def read_columns(view: View, dataset: str | None, used: Iterable[tuple[ConfigPath, str]]) -> dict[str, str]:
    """The digest of each column, under the name that the config gives it. All faulty names are raised together."""
    known = view.record(ingest_of(dataset)).columns
    digests, problems = {}, {}
    for at, name in used:
        try:
            column = known[find_column(name, known)]
            if column.trouble:
                raise Problem(f"column {name} {column.trouble}")
            digests[name] = column.digest
        except Problem as problem:
            problems[problem.message] = at
    if problems:
        raise Problem(" Also, ".join(problems), *next(iter(problems.values())))
    return digests


def known_column(view: View, dataset: str | None, name: str) -> KnownColumn:
    def merged() -> dict[str, KnownColumn]:
        stored, undeclared = view.record(ingest_of(dataset)).columns, Column.model_construct()
        given = view.project.config.datasets[str(dataset)].columns
        declared = {match_column(key, stored): column for key, column in given.items()}
        return {key: KnownColumn(column, declared.get(key, undeclared)) for key, column in stored.items()}

    columns = view.remember(("columns", dataset), merged)
    return columns[find_column(name, columns)]


def codings(view: View, dataset: str | None, names: Iterable[str]) -> dict[str, Coding]:
    return {name: coding for name in names if (coding := known_column(view, dataset, name).coding)}


def labels(view: View, dataset: str | None, names: Iterable[str]) -> Labels:
    return {name: label for name in names if (label := known_column(view, dataset, name).label) != Label()}
