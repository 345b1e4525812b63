"""The columns that a dataset offers to the other stages."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from regmill.config.expression import Node, calls_within, stored_names, unfold
from regmill.config.names import find_column, match_column
from regmill.files import checksum, to_json
from regmill.problems import ConfigPath, Problem, blame
from regmill.records.computed import needs_time, own_levels, reads_time, source_column
from regmill.records.datasets import Coding, Label, Labels, StoredColumn, Summary
from regmill.stages.ingest import as_declared
from regmill.stages.protocol import View

Used = list[tuple[ConfigPath, str]]  # where the config names a column, and how


class KnownColumn(Struct, frozen=True):
    """What the file and the config say of a column. The config has the last word."""

    stored: StoredColumn

    @property
    def label(self) -> Label:
        return Label(self.stored.label, self.stored.unit)

    @property
    def coding(self) -> Coding | None:
        coding = Coding(self.stored.levels or None, self.stored.reference)
        return coding if (self.stored.is_category and self.stored.kind != "text") or coding != Coding() else None


def read_columns(view: View, dataset: str | None, used: Iterable[tuple[ConfigPath, str]]) -> dict[str, str]:
    """The digest of each column, under the name that the config gives it. All faulty names are raised together."""
    digests, problems = {}, {}
    for at, name in used:
        try:
            column = known_column(view, dataset, name).stored
            if column.trouble:
                raise Problem(f"column {name} {column.trouble}")
            digests[name] = column.digest
        except Problem as problem:
            problems[problem.message] = at
    if problems:
        raise Problem(" Also, ".join(problems), *next(iter(problems.values())))
    return digests


def require_order(view: View, dataset: str | None, name: str | None, *at: str) -> None:
    """For a column that has to put rows in order. Text would sort April before January."""
    with blame(*at):
        if name and (reason := known_column(view, dataset, name).stored.unordered):
            raise Problem(f"column {name} {reason}")


def known_column(view: View, dataset: str | None, name: str) -> KnownColumn:
    columns = view.remember(("columns", dataset), lambda: as_declared(view, str(dataset)))
    if unfold(name) and not match_column(name, columns):
        return KnownColumn(_computed(Node("name", name), columns, view.project.config.datasets[str(dataset)].sequence))
    return KnownColumn(columns[find_column(name, columns)])


def _computed(node: Node, columns: dict[str, StoredColumn], sequence: dict[str, str]) -> StoredColumn:
    """Such as lag(x). Its values are not stored, so its digest is that of what it reads."""
    if reads_time(node) and not sequence:
        raise Problem(needs_time(node))
    names = [*stored_names(node.value), *(sequence.values() if reads_time(node) else ())]
    read = [(name, columns[find_column(name, columns)]) for name in names]
    rows = next(one.summary.n + one.summary.missing for one in columns.values())
    digest = checksum(to_json([[one.digest for _, one in read], rows]))
    origin, levels = source_column(node), own_levels(node)
    like = columns[find_column(origin, columns)] if origin else None
    is_shifted = like and all(call.calls("lag", "lead") for call in calls_within(node))
    column = StoredColumn(
        digest=digest,
        unfiltered=checksum(to_json([[one.unfiltered for _, one in read], digest])),
        kind="text" if levels else like.kind if like else "number",
        trouble=next((f"uses column {name}, which {one.trouble}" for name, one in read if one.trouble), None),
        label=_label(node, columns),
        levels=levels,
        summary=Summary(0, 1, None, None, None, None, 0),  # unknown, so it has to be taken to have gaps
        unit=like.unit if like else None,
    )
    if like and is_shifted:
        return replace(column, levels=like.levels, reference=like.reference, is_category=like.is_category)
    return column


def _label(node: Node, columns: dict[str, StoredColumn]) -> str | None:
    """lag(beer tax) for lag(beertax), where that column has a label."""
    if not (call := node.unfolded):
        return columns[find_column(node.value, columns)].label if node.kind == "name" else None
    inner = _label(call.args[0], columns) if call.positional and not call.calls("bin") else None
    return inner and f"{call.value}({', '.join([inner, *map(str, call.args[1:])])})"


def codings(view: View, dataset: str | None, names: Iterable[str]) -> dict[str, Coding]:
    return {name: coding for name in names if (coding := known_column(view, dataset, name).coding)}


def labels(view: View, dataset: str | None, names: Iterable[str]) -> Labels:
    reworded, given = view.project.config.reworded, {name: known_column(view, dataset, name).label for name in names}
    return {name: Label(reworded(one.label), reworded(one.unit)) for name, one in given.items() if one != Label()}
