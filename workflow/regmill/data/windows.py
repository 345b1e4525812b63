"""Functions that read other rows: lags, running sums and the statistics of groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator, as_text, kind_of
from regmill.config.expression import Node
from regmill.config.time_steps import count_steps, why_unordered
from regmill.privacy import private
from regmill.problems import Problem
from regmill.records.computed import bin_labels

_STATISTICS = {"sd": "std"}  # where pandas has another name


class Values(NamedTuple):
    values: pd.Series
    faults: pd.Series | None = None  # the cause, where a value is missing through a fault


def group_codes(keys: Sequence[pd.Series], count: int, sort: bool = False) -> np.ndarray:
    """A number from 0 for each combination of the keys, in which a missing key is a value like any other."""
    codes = np.zeros(count, np.int64)
    for position, key in enumerate(keys):
        own, distinct = pd.factorize(key, sort=sort)
        codes = codes * (len(distinct) + 1) + np.where(own < 0, len(distinct), own)
        if position or (own < 0).any():
            codes = pd.factorize(codes, sort=sort)[0]
    return codes


def describe_key(keys: Sequence[pd.Series], row: int) -> str:
    """Such as 'state AL, year 1982'."""
    return ", ".join(f"{key.name} {private(as_text(key.iloc[[row]]).fillna('missing').iloc[0])}" for key in keys)


@dataclass
class Timeline:
    """The rows whose unit and time are known, by unit and then by time."""

    keys: list[pd.Series]  # perhaps the unit, then the time

    def __post_init__(self) -> None:
        if reason := why_unordered(self.keys[-1]):
            raise Problem(f"column {self.keys[-1].name} {reason}")
        known = np.flatnonzero(np.logical_and.reduce([key.notna() for key in self.keys]))
        if not len(known):
            raise Problem(f"{self.keys[-1].name} is missing in every row, so the rows have no order.")
        units = group_codes([key.iloc[known] for key in self.keys[:-1]], len(known))
        times, distinct = pd.factorize(self.keys[-1].iloc[known], sort=True)
        places = units * len(distinct) + times
        order = np.argsort(places, kind="stable")
        self.rows, self.units = known[order], units[order]
        if len(twice := np.flatnonzero(np.diff(places[order]) == 0)):
            way_out = "Remove or summarise the repeats" if len(self.keys) > 1 else "If it is a panel, set panel:"
            raise Problem(
                f"several rows have {describe_key(self.keys, self.rows[twice[0]])}, so the one before is not defined. "
                f"{way_out}."
            )

    @cached_property
    def steps(self) -> np.ndarray:
        time = self.keys[-1]
        steps = count_steps(time.iloc[self.rows], self.units, str(time.name))
        return np.arange(len(self.rows)) if steps is None else steps

    def rows_before(self, periods: int) -> np.ndarray:
        """For each row of the dataset, the row so many periods earlier, or -1."""
        found = np.full(len(self.keys[0]), -1)
        span = int(self.steps.max()) + 1
        if abs(periods) < span:
            if 2 * span * (int(self.units[-1]) + 1) >= 2**63:
                raise Problem(f"{self.keys[-1].name} has too fine a step. Derive a column that numbers its periods.")
            places = self.units * 2 * span + self.steps
            at = np.searchsorted(places, places - periods).clip(max=len(places) - 1)
            found[self.rows] = np.where(places[at] == places - periods, self.rows[at], -1)
        return found


def in_time(call: Node, given: Values, timeline: Timeline) -> Values:
    values, faults = given
    if call.value == "cumsum":
        rows, sums = timeline.rows, np.full(len(values), np.nan)
        sums[rows] = _numbers(call, values).iloc[rows].groupby(timeline.units).cumsum(skipna=False)
        if faults is not None:
            onward = faults.iloc[rows].groupby(timeline.units).ffill()
            faults = onward.reindex(values.index)
        return Values(pd.Series(sums, index=values.index), faults)
    periods = int(call.args[1].value) if len(call.args) > 1 else 1
    rows = timeline.rows_before(-periods if call.value == "lead" else periods)
    earlier, earlier_faults = (None if one is None else taken(one, rows).set_axis(values.index) for one in given)
    if call.value != "diff":
        return Values(earlier, earlier_faults)
    return Values(_numbers(call, values) - earlier, None if faults is None else faults.fillna(earlier_faults))


def taken(values: pd.Series, rows: np.ndarray) -> pd.Series:
    """Missing where the row is -1."""
    return pd.Series(values.array.take(rows, allow_fill=rows.min(initial=0) < 0), copy=False)


def of_groups(call: Node, given: Values, groups: np.ndarray) -> Values:
    """Each row gets its group's statistic, over the values that are not missing. A fault spoils its whole group."""
    values, faults = given
    if call.value != "count" and not (
        call.value in ("min", "max") and (kind_of(values) != "text" or not why_unordered(values))
    ):
        values = _numbers(call, values)
    grouped = values.groupby(
        pd.Categorical.from_codes(groups, np.arange(groups.max() + 1), validate=False), observed=False
    )
    if call.value == "quantile":
        result = grouped.quantile(call.args[1].value)
    else:
        result = (
            grouped.sum(min_count=1) if call.value == "sum" else grouped.agg(_STATISTICS.get(call.value, call.value))
        )
    result = taken(result.astype(float) if call.value == "count" else result, groups).set_axis(values.index)
    if faults is None:
        return Values(result)
    faults = faults.groupby(groups).transform("first")
    return Values(result.mask(faults.notna()), faults)


def binned(call: Node, evaluate: Callable[[Node], Values]) -> Values:
    """A break belongs to the group above it. The first and the last group are open, so no value is lost."""
    labels = pd.Series(bin_labels(call), dtype="str")
    parts = [evaluate(node) for node in (call.args[0], *call.args[1].args)]
    values, *breaks = (_numbers(call, part.values).to_numpy() for part in parts)
    if (np.diff(breaks, axis=0) <= 0).any():
        raise Problem(f"in {call}, each break must be above the one before.")
    known = ~np.isnan(values + sum(breaks))
    codes = np.where(known, sum(values >= one for one in breaks), -1)
    return Values(taken(labels, codes).set_axis(parts[0].values.index), first_faults(*(part.faults for part in parts)))


def first_faults(*faults: pd.Series | None) -> pd.Series | None:
    found = None
    for one in faults:
        found = one if found is None else found if one is None else found.fillna(one)
    return found


def _numbers(call: Node, values: pd.Series) -> pd.Series:
    name = call.args[0].written
    return Evaluator(values.to_frame(name)).typed(Node("name", name), "number")
