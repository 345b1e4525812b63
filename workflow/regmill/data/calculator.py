"""Evaluates expressions on a dataset's rows: with their faults, their lags and groups, and their random draws."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator
from regmill.config.expression import DRAWS, Node, parse_expression
from regmill.config.names import find_column, match_column
from regmill.data.draws import Stream, draw
from regmill.data.faults import fault_column, refuse_faults, refuse_rows, user_columns
from regmill.data.literals import refuse_unknown_levels
from regmill.data.windows import Timeline, Values, binned, first_faults, group_codes, in_time, of_groups
from regmill.problems import Problem
from regmill.records.computed import IN_TIME, needs_time, own_levels

SEEN = "levels seen"  # in a stored frame's attrs: what gives the levels that its columns once had


class Calculator:
    """`sequence` is the panel's unit, if any, and the time. `groups` are the rows' groups where a call has no by=."""

    def __init__(
        self,
        frame: pd.DataFrame,
        sequence: Sequence[str] = (),
        levels: Mapping[str, Collection[str]] | None = None,
        groups: np.ndarray | None = None,
    ) -> None:
        self.frame, self.sequence, self.groups, self.levels = frame, sequence, groups, dict(levels or {})
        self.stream: Stream | None = None
        self.checks_levels = True
        self._timeline: Timeline | None = None

    def evaluate(self, tree: Node, as_condition: bool = False) -> Values:
        inputs: dict[str, Values] = {}
        node = self._resolve(tree, inputs)
        evaluator = Evaluator(self._frame_of(inputs))
        self.check_levels(node, evaluator.frame)
        values = evaluator.series(evaluator.condition(node)) if as_condition else evaluator.values(node)
        inherited = {name: one.faults for name, one in inputs.items() if one.faults is not None}
        if not inherited and not evaluator.undefined:
            return Values(values)
        causes = pd.Series(index=self.frame.index, dtype="str")
        for cause, rows in evaluator.undefined:
            causes[rows] = f"{cause}. Filter those rows out, or guard it with where()."
        for name, faults in inherited.items():
            causes = causes.fillna(f"it comes from column {name}, where " + faults if name in self.frame else faults)
        causes = causes.where(values.isna())
        return Values(values, causes if causes.notna().any() else None)

    def check_levels(self, tree: Node, frame: pd.DataFrame) -> None:
        if self.checks_levels:
            refuse_unknown_levels(tree, frame, self.levels)

    def rows_where(self, condition: str) -> np.ndarray:
        """Which rows meet a condition. A row where it is missing does not."""
        values, causes = self.evaluate(parse_expression(condition), as_condition=True)
        refuse_rows(causes, self.frame, condition)
        return values.to_numpy() == 1

    def rows_kept_by(self, condition: str) -> np.ndarray:
        """As rows_where, for a filter, which must leave something."""
        kept = self.rows_where(condition)
        if not kept.any():
            raise Problem(f"no row meets {condition}. Check the spelling and the letter case of its values.")
        return kept

    def _frame_of(self, inputs: dict[str, Values]) -> pd.DataFrame:
        return pd.DataFrame({name: one.values for name, one in inputs.items()}, index=self.frame.index, copy=False)

    def _resolve(self, node: Node, inputs: dict[str, Values]) -> Node:
        """The same expression over `inputs`, which gains each column, computed column and draw that it reads."""
        if node.kind == "name":
            call = None if match_column(node.value, self.frame.columns) else node.unfolded
            name = node.value if call else find_column(node.value, self._known(node.value))
            found = self._across_rows(call) if call else Values(self.frame[name], self.frame.get(fault_column(name)))
            if levels := own_levels(node):
                self.levels[name] = levels
        elif node.calls(*DRAWS):
            name, found = str(node), self._draw(node)
        else:
            return node._replace(args=tuple(self._resolve(arg, inputs) for arg in node.args))
        while name in inputs and name not in self.frame:  # a second draw, though spelt like the first
            name += " "
        inputs[name] = found
        return Node("name", name)

    def _known(self, name: str) -> Collection[str]:
        return (name,) if name in self.frame else user_columns(self.frame.columns)

    def _draw(self, call: Node) -> Values:
        if self.stream is None:
            raise Problem(f"{call} draws random numbers, which only derive: can do, in a dataset that has a seed:.")
        inputs: dict[str, Values] = {}
        resolved = call._replace(args=tuple(self._resolve(arg, inputs) for arg in call.args))
        evaluator = Evaluator(self._frame_of(inputs))
        values = draw(resolved, evaluator, self.stream)
        if evaluator.undefined:
            raise Problem(f"{evaluator.undefined[0][0]}. Guard it with where().")
        return Values(values, first_faults(*(one.faults for one in inputs.values())))

    def _across_rows(self, call: Node) -> Values:
        if call.calls("bin"):
            return binned(call, self.evaluate)
        rows = Values(pd.Series(np.arange(1.0, len(self.frame) + 1), index=self.frame.index))
        if call.calls("row_number"):
            return rows
        given = self.evaluate(call.args[0]) if call.positional else rows
        if call.calls(*IN_TIME):
            return in_time(call, given, self._timeline_for(call))
        if (by := call.keyword("by")) is None:
            return of_groups(call, given, np.zeros(len(self.frame), int) if self.groups is None else self.groups)
        keys = [self.evaluate(key) for key in (by.args if by.kind == "list" else [by])]
        if not keys or not all(key.names() for key in (by.args if by.kind == "list" else [by])):
            raise Problem(f"in {call}, by takes columns, without quotes.")
        refuse_rows(first_faults(*(key.faults for key in keys)), self.frame, str(by))
        values, faults = of_groups(call, given, group_codes([key.values for key in keys], len(self.frame)))
        return Values(values.where(np.logical_and.reduce([key.values.notna() for key in keys])), faults)

    def _timeline_for(self, call: Node) -> Timeline:
        if not self.sequence:
            raise Problem(needs_time(call))
        if self._timeline is None:
            names = [find_column(name, self._known(name)) for name in self.sequence]
            refuse_faults(self.frame, names)
            self._timeline = Timeline([self.frame[name] for name in names])
        return self._timeline


def of_stored(frame: pd.DataFrame) -> Calculator:
    return Calculator(frame, levels=frame.attrs.get(SEEN, dict)())


def rows_where(condition: str, frame: pd.DataFrame) -> np.ndarray:
    return of_stored(frame).rows_where(condition)


def rows_kept_by(condition: str, frame: pd.DataFrame) -> np.ndarray:
    return of_stored(frame).rows_kept_by(condition)
