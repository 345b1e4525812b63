"""Steps that bring in another dataset: join and stack."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.config.names import match_column
from regmill.config.periods import sort_as_written
from regmill.config.schema.steps import Join
from regmill.config.time_steps import periods_in
from regmill.data.levels import clean_text
from regmill.data.literals import near_pairs
from regmill.data.options import Reading, Typing
from regmill.data.source import Column
from regmill.data.table import Table, require_size, take
from regmill.data.windows import describe_key, group_codes, taken
from regmill.privacy import private
from regmill.problems import Problem, blame, counted, listing

_SHOWN_KEYS = 3


def join(table: Table, other: Table, step: Join) -> Table:
    """Keeps every row, and never multiplies one. A missing key matches nothing."""
    with blame("by"):
        here, there = [table.key(name) for name in step.by], _keys_of(other, step)
        both = [_joined_keys(left, right, step.dataset) for left, right in zip(here, there, strict=True)]
    codes = group_codes(both, len(table) + len(other))
    left, right = codes[: len(table)], codes[len(table) :]
    known = np.flatnonzero(np.logical_and.reduce([key.notna() for key in there]))
    counts = np.bincount(right[known], minlength=codes.max() + 1)
    if len(multiplied := np.flatnonzero(counts[left] > 1)):
        raise Problem(
            f"{step.dataset} has several rows for {_some_keys(here, left, multiplied)}, so the join would "
            f"multiply rows. Add to by: the column that tells them apart, or summarise {step.dataset} first.",
            "by",
        )
    partner = np.full(len(counts), -1)
    partner[right[known]] = known
    rows = partner[left]
    brought = _brought(table, other, step, {str(key.name) for key in there})
    require_size(len(table), len(table.columns) + len(brought))
    joined = Table(table.columns | {name: take(other.columns[old], rows) for name, old in brought.items()}, table.rows)
    used = np.zeros(len(other) + 1, bool)
    used[rows] = True
    alone, unused = np.flatnonzero(rows < 0), np.flatnonzero(~used[:-1])
    note = f"{len(alone):,} of {counted(len(table), 'row')} found no match in {step.dataset}"
    note += f" ({_some_keys(here, left, alone)})" if len(alone) else ""
    note += f", and {len(unused):,} of its {counted(len(other), 'row')} went unused"
    note += f" ({_some_keys(there, right, unused)})" if len(unused) else ""
    note += _near_misses(here, there, alone) if len(alone) else ""
    if len(alone) == len(table):
        raise Problem(f"{note}. Check that the keys mean the same in both.", "by")
    return replace(joined, notes=[note], warnings=[note] if len(alone) else [])


def _keys_of(other: Table, step: Join) -> list[pd.Series]:
    try:
        return [other.key(name) for name in step.by.values()]
    except Problem as problem:
        raise Problem(f"in {step.dataset}, {problem.message}") from None


def _joined_keys(left: pd.Series, right: pd.Series, dataset: str) -> pd.Series:
    kinds = [_kind(side) for side in (left, right)]
    if None not in kinds and kinds[0] != kinds[1]:
        raise Problem(
            f"{left.name} is {_example(left)} here, and {_example(right)} in {dataset}. "
            "Under columns, give them one type, or derive a key that is alike in both."
        )
    return concatenated([left, right])


def _kind(values: pd.Series) -> str | None:
    """None for a column that is empty, and so fits any other."""
    if values.first_valid_index() is None:
        return None
    return found[1][0].length if (found := periods_in(values)) else kind_of(values)


def _example(values: pd.Series) -> str:
    return f"a {_kind(values)} such as '{private(as_text(values.dropna().iloc[:1]).iloc[0])}'"


def concatenated(parts: list[pd.Series]) -> pd.Series:
    """Of one kind, or empty. Periods that are spelt in several ways get one spelling."""
    filled = [part for part in parts if part.first_valid_index() is not None] or parts
    empty = "float64" if filled[0].dtype.kind == "i" else filled[0].dtype
    kept = {id(part) for part in filled}
    parts = [part if id(part) in kept else pd.Series(index=range(len(part)), dtype=empty) for part in parts]
    values = pd.concat(parts, ignore_index=True)
    if (found := periods_in(values)) and not sort_as_written(values.dropna().unique().tolist()):
        return taken(pd.Series(map(str, found[1]), dtype="str"), found[0])
    return values


def _brought(table: Table, other: Table, step: Join, keys: set[str]) -> dict[str, str]:
    with blame("columns"):
        chosen = dict(zip(step.columns, other.find(step.columns.values()), strict=True)) if step.columns else None
    brought = chosen or {name: name for name in other.columns if name not in keys}
    if clashing := [name for name in brought if match_column(name, table.columns)]:
        raise Problem(
            f"{listing(clashing)} would be there twice, as {step.dataset} has {'it' if len(clashing) == 1 else 'them'} "
            f"too. Add to by: what is a key, or say what to bring, as in columns: {{other_name: {clashing[0]}}}."
        )
    return brought


def _some_keys(keys: list[pd.Series], codes: np.ndarray, rows: np.ndarray) -> str:
    firsts = rows[~pd.Index(codes[rows]).duplicated()]
    more = f"; and {len(firsts) - _SHOWN_KEYS:,} more" if len(firsts) > _SHOWN_KEYS else ""
    return "; ".join(describe_key(keys, row) for row in firsts[:_SHOWN_KEYS]) + more


def _near_misses(here: list[pd.Series], there: list[pd.Series], alone: np.ndarray) -> str:
    pairs: list[tuple[str, str]] = []
    for left, right in zip(here, there, strict=True):
        if kind_of(left) == kind_of(right) == "text" and not periods_in(right):
            own, others = set(left.dropna().unique()), set(right.dropna().unique())
            pairs += near_pairs(sorted(set(left.iloc[alone].dropna().unique()) - others), sorted(others - own))
    return f". Near misses: {private(listing((f'{a} / {b}' for a, b in pairs), 10))}" if pairs else ""


def stack(table: Table, others: Mapping[str, Table], reading: Reading) -> Table:
    """Columns are matched by name. One that a dataset lacks is missing in its rows."""
    sources = {"the rows so far": table, **others}
    found: dict[str, dict[str, Column]] = {}
    for source, one in sources.items():
        earlier = {name: None for name in found if name not in one.columns}
        for name, column in one.columns.items():
            found.setdefault(match_column(name, earlier) or name, {})[source] = column
    count = sum(map(len, sources.values()))
    require_size(count, len(found))
    columns = {}
    for name, parts in found.items():
        absent = {source: Column(pd.Series(np.full(len(sources[source]), np.nan))) for source in sources - parts.keys()}
        columns[name] = end_to_end({f"{name} in {source}": (parts | absent)[source] for source in sources})
    for name, rules in reading.typing(columns).items():
        columns[name] = _with_one_case(columns[name], list(found[name].values()), rules)
    stacked = Table.numbered(columns, count)
    for source in sources:
        if lacking := [name for name, parts in found.items() if source not in parts]:
            stacked.warnings.append(f"{listing(lacking, 12)}: not in {source}, and so missing in those rows")
    return replace(stacked, notes=stacked.warnings)


def _with_one_case(column: Column, parts: list[Column], rules: Typing) -> Column:
    """One file may have Male where another has male. Levels that one file keeps apart stay apart."""
    if kind_of(column.values) != "text":
        return column
    levels = [{*part.values.unique().dropna().tolist()} for part in parts if kind_of(part.values) == "text"]
    if len(set().union(*levels)) == max(map(len, levels)):
        return column
    cleaned = clean_text(column.values, rules, typed_by_hand=False)
    return replace(column, values=cleaned.values, trouble=column.trouble or cleaned.trouble)


def end_to_end(parts: Mapping[str, Column], way_out: str = "Under columns, give them one type.") -> Column:
    """One column from several, each under the name by which a message should call it."""
    columns = list(parts.values())
    kinds = {kind: name for name, column in reversed(list(parts.items())) if (kind := _kind(column.values))}
    if len(kinds) > 1:
        first, second = (f"{name} is {_example(parts[name].values)}" for name in list(kinds.values())[:-3:-1])
        raise Problem(f"{first}, but {second}. {way_out}")
    if len(units := {column.unit: name for name, column in parts.items() if column.unit}) > 1:
        raise Problem(f"{' and '.join(f'{name} is in {unit}' for unit, name in units.items())}. Convert to one unit.")
    faults = None
    if any(column.faults is not None for column in columns):
        sound = [
            pd.Series(index=range(len(one.values)), dtype="str") if one.faults is None else one.faults
            for one in columns
        ]
        faults = pd.concat(sound, ignore_index=True)
    values, levels = concatenated([column.values for column in columns]), None
    if any(column.levels for column in columns):
        listed = [level for column in columns for level in column.levels or ()]
        levels = list(dict.fromkeys([*listed, *sorted(as_text(values.dropna().drop_duplicates()))]))
    return Column(
        values,
        faults,
        trouble=next((f"has {name}, which {one.trouble}" for name, one in parts.items() if one.trouble), None),
        label=next((column.label for column in columns if column.label), None),
        levels=levels,
        unit=next(iter(units), None),
        reference=next((column.reference for column in columns if column.reference), None),
        is_category=any(column.is_category for column in columns),
    )
