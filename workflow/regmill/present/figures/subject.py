"""What a model's figures are drawn from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from regmill.config.estimators import Kind
from regmill.config.names import find_column
from regmill.estimators.fit import Fit
from regmill.present.figures.row_names import RowNames
from regmill.present.figures.sheet import MOST_PANELS, NothingToDraw, Sheet
from regmill.present.labels import column_label, outcome_label
from regmill.problems import blame
from regmill.records.datasets import Labels
from regmill.records.looks import Choices, Look
from regmill.records.models import Fitted, Order

Shown = TypeVar("Shown")
_LACKS = {"volatility": "model of its variance", "standardized": "standard errors"}


@dataclass
class Subject:
    heading: str
    record: Fitted
    labels: Labels
    order: Order
    choices: Choices
    look: Look
    named_rows: dict[str, int]
    measures: Collection[str]  # the columns of observations.parquet
    read: Callable[[str], Any]
    load: Callable[[], Fit]

    @cached_property
    def fit(self) -> Fit:
        """Most figures need only the observations, and never pay for this."""
        return self.load()

    @cached_property
    def rows(self) -> RowNames:
        return RowNames(lambda: self.read("row"), self.named_rows)

    @property
    def kind(self) -> Kind:
        return self.record.model.kind

    def observed(self, name: str) -> np.ndarray:
        if name not in self.measures:
            raise NothingToDraw(_LACKS.get(name, "leverages"))
        values: np.ndarray = self.read(name)
        return values

    @cached_property
    def scaled_residuals(self) -> np.ndarray:
        return self.observed("standardized")

    @property
    def outcome(self) -> str:
        label = outcome_label(self.record.outcome, self.labels)
        return f"P({label})" if self.record.outcome.form == "dummy" else label

    @property
    def fitted_label(self) -> str:
        return self.look.voice("Fitted {outcome}", outcome=self.outcome)

    def label(self, column: str) -> str:
        return column_label(column, self.labels, with_unit=True)

    def chosen_columns(self, usual: list[str]) -> list[str]:
        with blame("columns"):
            return [find_column(name, usual) for name in self.choices.columns] or usual

    def sheet_for(self, parts: Sequence[Shown]) -> tuple[Sheet, Sequence[Shown]]:
        """With a panel for each, as far as a slide has room."""
        sheet = Sheet(self.look, min(len(parts), MOST_PANELS))
        sheet.leave_out(len(parts) - MOST_PANELS)
        return sheet, parts[:MOST_PANELS]
