"""Steps that change what a row is: longer and wider."""

from dataclasses import replace

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text
from regmill.config.names import tidy
from regmill.config.schema.steps import Longer, Wider
from regmill.data.column_types import retype
from regmill.data.combine import end_to_end
from regmill.data.options import Typing
from regmill.data.source import Column
from regmill.data.table import Table, require_size, take
from regmill.data.windows import describe_key, group_codes
from regmill.problems import Problem, blame, counted, listing


def longer(table: Table, step: Longer, names_typing: Typing) -> Table:
    with blame("keep"):
        keep = table.find(step.keep)
    with blame("columns"):
        moved = table.find(step.columns) if step.columns else [name for name in table.columns if name not in keep]
    if not moved or set(moved) & set(keep) or len(set(moved)) < len(moved):
        raise Problem("name each column once, under keep: or columns:, and leave some to put under one another.")
    _refuse_repeats([*keep, step.names, step.values])
    count = len(table) * len(moved)
    require_size(count, len(keep) + 2)
    way_out = "List under keep: the columns that describe a row, or under columns: those that hold the values."
    values = end_to_end({name: table.columns[name] for name in moved}, way_out)
    if len({table.columns[name].label for name in moved}) > 1:
        values.label = None
    names = retype(Column(pd.Series(moved, dtype="str")), names_typing)
    if names.values.nunique() + (0 if names.faults is None else names.faults.count()) < len(moved):
        names = Column(pd.Series(moved, dtype="str"))  # such as 1.1 and 1.10
    order = np.arange(count).reshape(len(moved), -1).T.ravel()  # a row's values stay together
    rows, which = np.repeat(np.arange(len(table)), len(moved)), np.tile(np.arange(len(moved)), len(table))
    columns = {name: take(table.columns[name], rows) for name in keep}
    columns |= {step.names: take(names, which), step.values: take(values, order)}
    return Table.numbered(columns, count)


def wider(table: Table, step: Wider) -> Table:
    with blame("names"):
        names = table.key(step.names)
        if lacking := int(names.isna().sum()):
            raise Problem(f"{names.name} is missing in {counted(lacking, 'row')}. Filter those out first.")
    with blame("values"):
        moved = table.find(step.values)
    with blame("keep"):
        keep = table.find(step.keep or [name for name in table.columns if name not in (names.name, *moved)])
        keys = [table.key(name) for name in keep]
    rows, (which, distinct) = group_codes(keys, len(table)), pd.factorize(names)
    count = int(rows.max()) + 1
    if count == len(table) > len(distinct) > 1:
        raise Problem(
            f"no two rows agree in {listing(keep, 12)}, so each new row would hold one value. "
            "List under keep: only the columns that say which row a value belongs to."
        )
    require_size(count, len(keep) + len(moved) * len(distinct))
    origin = np.full((len(distinct), count), -1)
    origin[which, rows] = np.arange(len(table))
    if len(lost := np.flatnonzero(origin[which, rows] != np.arange(len(table)))):
        raise Problem(
            f"several rows have {describe_key([*keys, names], lost[0])}, and a cell holds one value "
            f"({counted(len(lost), 'row')} too many in all). Summarise them first, or add to keep: what tells "
            "them apart."
        )
    headings = [tidy(name).replace("`", "'") for name in as_text(pd.Series(distinct))]
    made = [
        (f"{name}_{heading}" if len(moved) > 1 else heading, name, at)
        for name in moved
        for at, heading in enumerate(headings)
    ]
    _refuse_repeats([*keep, *(heading for heading, _, _ in made)])
    columns = {name: take(table.columns[name], origin.max(axis=0)) for name in keep}
    for heading, name, at in made:
        label = table.columns[name].label
        columns[heading] = replace(take(table.columns[name], origin[at]), label=label and f"{label}, {headings[at]}")
    return Table.numbered(columns, count)


def _refuse_repeats(names: list[str]) -> None:
    if len(twice := pd.Index(names)[pd.Index(names).duplicated()]):
        raise Problem(f"two columns would be called {twice[0]}. Rename one.")
