"""A source with the config's steps, derive, id and filter applied."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.config.expression import Node, parse_expression, stored_names
from regmill.config.names import find_column, match_column
from regmill.config.schema.datasets import Column as Declared
from regmill.config.schema.steps import Sample, Step, Summarise
from regmill.data.calculator import Calculator
from regmill.data.column_types import retype, type_columns
from regmill.data.combine import join, stack
from regmill.data.draws import Stream
from regmill.data.options import Reading, Recipe, Typing
from regmill.data.reshape import longer, wider
from regmill.data.source import Column, Source
from regmill.data.table import Table, require_size, take
from regmill.data.windows import describe_key, group_codes
from regmill.privacy import private
from regmill.problems import Problem, blame, counted
from regmill.records.computed import own_levels, reads_time, source_column
from regmill.records.datasets import Progress, Summary

_MOST_LEVELS_REMEMBERED = 1000


@dataclass
class Dataset:
    table: Table  # every row
    kept: np.ndarray | None  # the rows that pass the filter
    progress: list[Progress]
    warnings: list[tuple[str, tuple[str | int, ...]]]


def typed_table(source: Source, reading: Reading) -> Table:
    columns: dict[str, Column] = {}
    for name, column in zip(source.names, type_columns(source, reading), strict=True):
        values = column.values
        if source.file_rows is not None and values.dtype.kind == "f" and _whole(values[:100]) and _whole(values):
            column.values = values.astype("int64")
        if name not in columns:
            columns[name] = column
        elif not column.values.equals(columns[name].values):
            columns[name].trouble = "is a duplicate name: two columns of the file have it. Rename one of them."
    source.columns.clear()  # the cells as text are larger than the typed columns
    if not (count := len(next(iter(columns.values())).values) if columns else 0):
        raise Problem("the file has no rows. Export it again.")
    return replace(Table.numbered(columns, count), warnings=source.warnings)


def _whole(values: pd.Series) -> bool:
    numbers = values.to_numpy()
    return bool(((np.rint(numbers) == numbers) & (np.abs(numbers) < 2**53)).all())


def prepare(
    table: Table, reading: Reading, recipe: Recipe, others: Mapping[str, Table], described: Mapping[str, Declared]
) -> Dataset:
    """`table` has been typed by `reading`, unless it is one of the `others`."""
    return _Preparation(reading, recipe, others, described).run(table)


class _Preparation:
    def __init__(
        self, reading: Reading, recipe: Recipe, others: Mapping[str, Table], described: Mapping[str, Declared]
    ) -> None:
        self.reading, self.recipe, self.others, self.described = reading, recipe, others, described
        self.derived: Counter[str] = Counter()
        self.named: set[str] = set()  # the columns that there have been

    def run(self, table: Table) -> Dataset:
        recipe = self.recipe
        self.named = set() if recipe.parent else set(table.columns)
        table = self.declare(table)
        dataset = Dataset(table, None, [Progress("source", len(table))], [(text, ()) for text in table.warnings])
        for index, step in enumerate(recipe.steps):
            with blame("steps", index, step.kind):
                table = self.declare(self.apply(Table(table.columns, table.rows), step))
            dataset.progress.append(
                Progress(" ".join([step.kind, ", ".join(step.datasets)]).strip(), len(table), table.notes)
            )
            dataset.warnings += [(text, ("steps", index, step.kind)) for text in table.warnings]
        with blame("derive"):
            table = self.derive(Table(table.columns, table.rows), dict(recipe.derive))
        if recipe.id:
            with blame("id"):
                table = _with_names(table, recipe.id)
            dataset.warnings += [(text, ()) for text in table.warnings]
        if recipe.filter:
            with blame("filter"):
                dataset.kept = self.rows_kept(table, recipe.filter)
            dataset.progress.append(Progress("filter", int(dataset.kept.sum())))
            table = _remembering_levels(table)
        for name in (*self.reading.columns, *self.described):
            with blame("columns", name):
                find_column(name, self.named)
        return replace(dataset, table=table)

    def apply(self, table: Table, step: Step) -> Table:
        if step.join:
            return join(table, self.others[step.join.dataset], step.join)
        if step.stack:
            return stack(table, {name: self.others[name] for name in step.stack}, self.reading)
        if step.longer:
            return longer(table, step.longer, self.reading.typing([step.longer.names])[step.longer.names])
        if step.wider:
            return wider(table, step.wider)
        if step.summarise:
            return self.summarise(table, step.summarise)
        if step.sample:
            return _sample(_remembering_levels(table), step.sample)
        if step.filter:
            return _remembering_levels(table).take(np.flatnonzero(self.rows_kept(table, step.filter)))
        if step.derive:
            return self.derive(table, step.derive)
        return _renamed(table, step.select or step.rename or {}, keep_others=not step.select)

    def declare(self, table: Table) -> Table:
        """Applies the declared types to the columns that are new, and labels and levels to all."""
        declared = {match_column(name, table.columns) for name in self.reading.columns} - self.named
        new = [name for name in table.columns if name in declared]
        rules = self.reading.typing(new)
        typed = {name: retype(table.columns[name], rules[name]) for name in new if _changes_values(rules[name])}
        self.named |= set(table.columns)
        columns = table.columns | typed
        for name, given in self.described.items():
            if found := match_column(name, columns):
                columns[found] = replace(columns[found], **given.description)
        return replace(table, columns=columns)

    def calculator(self, table: Table, tree: Node, groups: np.ndarray | None = None) -> tuple[Calculator, str | None]:
        """With the columns that an expression reads, and the trouble that it inherits from them."""
        sequence = self.sequence(table) if reads_time(tree) else []
        known = table.columns
        names = [one for name in tree.names() for one in ([name] if name in known else stored_names(name))]
        columns = {name: known[name] for name in table.find([*names, *sequence])}
        rules = self.reading.typing(columns)
        levels = {name: [*(one.levels or ()), *one.seen, *(rules[name].levels or ())] for name, one in columns.items()}
        troubles = (f"uses column {name}, which {column.trouble}" for name, column in columns.items() if column.trouble)
        return Calculator(table.frame(columns), sequence, levels, groups), next(troubles, None)

    def sequence(self, table: Table) -> list[str]:
        """Until a step has made the dataset's own time, the rows are in the order of the one that it is from."""
        own = self.recipe.sequence
        is_there = own and all(match_column(name, table.columns) for name in own)
        return own if is_there else self.recipe.parents_sequence or own

    def rows_kept(self, table: Table, condition: str) -> np.ndarray:
        calculator, trouble = self.calculator(table, parse_expression(condition))
        if trouble:
            raise Problem(f"it {trouble}")
        return calculator.rows_kept_by(condition)

    def derive(self, table: Table, expressions: Mapping[str, str]) -> Table:
        require_size(len(table), len(table.columns.keys() | expressions.keys()))
        for name, expression in expressions.items():
            with blame(name):
                self.derived[name] += 1
                stream = None if self.recipe.seed is None else Stream(self.recipe.seed, f"{self.derived[name]} {name}")
                column = self.column(table, name, expression, stream=stream)
                table = self.declare(Table(table.columns | {name: column}, table.rows))
        return table

    def column(
        self, table: Table, name: str, expression: str, stream: Stream | None = None, groups: np.ndarray | None = None
    ) -> Column:
        tree = parse_expression(expression)
        calculator, trouble = self.calculator(table, tree, groups)
        calculator.stream = stream
        values, faults = calculator.evaluate(tree)
        column = Column(values, faults, trouble, levels=own_levels(tree))
        if origin := match_column(source_column(tree) or "", table.columns):
            like, is_copy = table.columns[origin], tree.unfolded is None
            column.unit, column.label = like.unit, like.label if is_copy or name == origin else None
            if is_copy or kind_of(values) == "text":
                column.levels, column.reference, column.is_category = like.levels, like.reference, like.is_category
        return column

    def summarise(self, table: Table, step: Summarise) -> Table:
        with blame("by"):
            keys = [table.key(name) for name in step.by]
        groups = group_codes(keys, len(table), sort=True)
        firsts = np.zeros(groups.max() + 1, int)
        firsts[groups] = np.arange(len(table))
        columns = {str(key.name): take(table.columns[str(key.name)], firsts) for key in keys}
        require_size(len(firsts), len(columns) + len(step.columns))
        for name, expression in step.columns.items():
            with blame("columns", name):
                if match_column(name, columns):
                    raise Problem(f"{name} is there already. Give the summary another name.")
                column = self.column(table, name, expression, groups=groups)
                values, shared = column.values, column.values.iloc[firsts[groups]].set_axis(column.values.index)
                if len(odd := np.flatnonzero((values != shared) & (values.notna() | shared.notna()))):
                    where = f" with {describe_key(keys, odd[0])}" if keys else ""
                    raise Problem(
                        f"{expression} differs between the rows{where}. Write mean({expression}) or the like."
                    )
                columns[name] = take(column, firsts)
        return Table.numbered(columns, len(firsts))


def _changes_values(rules: Typing) -> bool:
    """A category or a list of levels only says how a model codes what is there."""
    return bool(rules.type not in (None, "category") or rules.format or rules.missing or rules.case)


def _remembering_levels(table: Table) -> Table:
    """So that comparing with a level is no mistake merely because a sample lacks it."""
    columns = dict(table.columns)
    for name, column in columns.items():
        if kind_of(column.values) == "text" and len(seen := column.values.unique()) <= _MOST_LEVELS_REMEMBERED:
            columns[name] = replace(column, seen=sorted({*column.seen, *seen[~pd.isna(seen)]}))
    return replace(table, columns=columns)


def _sample(table: Table, step: Sample) -> Table:
    """The rows keep their order."""
    stream = Stream(step.seed, "sample")
    if step.replace:
        require_size(step.rows, len(table.columns))
        drawn = table.take(np.sort((stream.uniform(step.rows) * len(table)).astype(int)))
        return Table.numbered(drawn.columns, step.rows)
    if step.rows > len(table):
        raise Problem(f"there are only {counted(len(table), 'row')}. Draw fewer, or set replace: true.", "rows")
    return table.take(np.sort(np.argpartition(stream.uniform(len(table)), step.rows - 1)[: step.rows]))


def _renamed(table: Table, names: Mapping[str, str], keep_others: bool) -> Table:
    pairs = list(zip(names, table.find(names.values()), strict=True))
    if keep_others:
        new = {old: name for name, old in pairs}
        pairs = [(new.get(old, old), old) for old in table.columns]
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise Problem(f"two columns would be called {twice[0]}. Write it as {{new name: old name}}.")
    return Table({name: table.columns[old] for name, old in pairs}, table.rows)


def _with_names(table: Table, ids: list[str]) -> Table:
    names, *more = (as_text(table.columns[name].values).fillna("?") for name in table.find(ids))
    for part in more:
        names = names + " " + part
    if not (shared := names.duplicated(keep=False)).any():
        return Table(table.columns, names)
    warning = (
        f"duplicate id '{private(names[shared].iloc[0])}': {counted(int(shared.sum()), 'row')} share theirs, "
        "and are named with their row number too"
    )
    numbers = table.rows if kind_of(table.rows) == "number" else pd.Series(np.arange(1, len(table) + 1))
    return Table(table.columns, names.mask(shared, names + " (row " + numbers.astype("str") + ")"), warnings=[warning])


def summarise(values: pd.Series) -> Summary:
    present = values.dropna() if values.hasnans else values
    counts = len(present), len(values) - len(present)
    if kind_of(values) != "number" or present.empty:
        ends = (
            as_text(present.agg(["min", "max"])).tolist() if kind_of(values) == "date" and len(present) else [None] * 2
        )
        return Summary(*counts, None, None, ends[0], ends[1], int(present.nunique()))
    ordered = np.sort(present.to_numpy(float))  # quicker than hashing, and the mean no longer depends on row order
    spread = float(ordered.std(ddof=1)) if len(ordered) > 1 else None
    distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
    return Summary(*counts, float(ordered.mean()), spread, float(ordered[0]), float(ordered[-1]), distinct)
