"""What a figure of data is drawn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from regmill.analysis.crowds import jitter
from regmill.analysis.partial import as_numbers
from regmill.config.columnwise import kind_of
from regmill.data.factors import Factor, as_factor, is_factor
from regmill.data.faults import ROW
from regmill.present.figures.panel import Panel
from regmill.present.figures.row_names import RowNames
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import MOST_PANELS, Sheet
from regmill.present.labels import column_label
from regmill.problems import Problem, blame
from regmill.records.datasets import Coding, Labels
from regmill.records.looks import Choices, Look

MOST_COLOURS = 12
MOST_LEVELS = 200


@dataclass
class DataSubject:
    frame: pd.DataFrame  # the rows that have every value that is drawn
    left_out: int
    periods: np.ndarray  # each row's place in time, with the units of a panel far apart
    labels: Labels
    coding: dict[str, Coding]
    choices: Choices
    look: Look

    @cached_property
    def rows(self) -> RowNames:
        return RowNames(lambda: self.frame[ROW].array)

    def label(self, name: str) -> str:
        return column_label(name, self.labels, with_unit=True)

    def factor(self, key: str, most: int = MOST_LEVELS) -> Factor:
        """The column that a key names. Without one, all rows are one nameless group."""
        if (name := getattr(self.choices, key)) is None:
            return Factor(np.zeros(len(self.frame), int), [""])
        with blame(key):
            return as_factor(self.frame[name], self.coding.get(name), most)

    def numbers(self, name: str | None, key: str) -> np.ndarray:
        if kind_of(column := self.frame[name]) != "number":
            raise Problem(f"{name} is not a number, which this figure needs as its {key}. Choose another column.", key)
        return column.to_numpy(float)

    def along(self, key: str, spread: bool = False, most: int = MOST_LEVELS) -> tuple[np.ndarray, Axis]:
        """Each row's place along an axis, whatever the column holds. `spread` jitters the rows of a level."""
        column = self.frame[name := getattr(self.choices, key)]
        if not is_factor(column, self.coding.get(name)):
            values = as_numbers(column)
            return values, Axis(self.label(name), values, dates=kind_of(column) == "date", whole=not (values % 1).any())
        factor = self.factor(key, most)
        shift = (jitter(len(column)) if key == "x" else jitter(len(column))[::-1]) if spread else 0.0
        return factor.codes + shift, Axis(self.label(name), levels=factor.levels)

    def time(self) -> tuple[np.ndarray, Axis]:
        """Along x, or else in the file's order."""
        if self.choices.x is None:
            return self.periods + 1.0, Axis(self.look.voice("Row, in the file's order"), self.periods + 1.0, whole=True)
        x, axis = self.along("x", most=len(self.frame))
        return x, replace(axis, ordered=len(axis.levels) > MOST_COLOURS)

    def series(self, most: int = MOST_COLOURS) -> list[tuple[int | None, str, np.ndarray]]:
        """The number, the name and the rows of each group of `by`."""
        by = self.factor("by", most)
        if self.choices.by is None:
            return [(None, "", by.codes == 0)]
        return [
            (index, self._level_text(self.choices.by, level, len(by.levels)), by.codes == index)
            for index, level in enumerate(by.levels)
        ]

    def sheet(self, count: int = 0, columns: int = 0) -> Sheet:
        sheet = Sheet(self.look, count or len(self.factor("panels", MOST_PANELS).levels), columns, shared="xy")
        if self.left_out:
            voice = self.look.voice
            sheet.note = voice("Not shown, for a missing value: {rows}", rows=voice.rows(self.left_out))
        return sheet

    def facets(self, sheet: Sheet, x: Axis, y: Axis) -> Iterator[tuple[Panel, np.ndarray]]:
        """Each panel, framed, with its rows."""
        panels = self.factor("panels", MOST_PANELS)
        for index, (panel, level) in enumerate(zip(sheet.panels, panels.levels, strict=True)):
            panel.frame(level and self._level_text(str(self.choices.panels), level, len(panels.levels)), x, y)
            yield panel, panels.codes == index

    def name_rows(self, panel: Panel, x: np.ndarray, y: np.ndarray, sizes: np.ndarray, rows: np.ndarray) -> None:
        """None, unless the figure asks."""
        self.rows.show(panel, np.where(rows, x, np.nan), y, np.where(rows, sizes, np.nan), usual=0)

    def _level_text(self, name: str, level: str, count: int) -> str:
        speaks_for_itself = count > 3 and kind_of(self.frame[name]) == "text"
        return (
            level
            if speaks_for_itself
            else self.look.voice("{name}: {value}", name=column_label(name, self.labels), value=level)
        )
