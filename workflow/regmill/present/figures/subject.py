"""What a model's figures are drawn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from regmill.config.expression import Node
from regmill.estimators.fit import Fit
from regmill.present.figures.sheet import Sheet, blank_sheet
from regmill.present.labels import factor_label, outcome_label
from regmill.records.datasets import Labels
from regmill.records.models import (
    Fitted,
    Order,
    Part,
)

MOST_PANELS = 12


class NothingToDraw(Exception):
    """The model has no predictor of the kind that the figure shows."""


@dataclass
class Subject:
    record: Fitted
    labels: Labels
    order: Order
    decimal: str
    observed: Callable[[str], Any]  # a column of observations.parquet
    load: Callable[[], Fit]

    @cached_property
    def fit(self) -> Fit:
        """Most figures need only the observations, and never pay for this."""
        return self.load()

    @cached_property
    def names(self) -> Any:
        return self.observed("row")

    @property
    def outcome(self) -> str:
        label = outcome_label(self.record.outcome, self.labels)
        return f"P({label})" if self.record.outcome.form == "dummy" else label

    def label(self, factor: Node) -> str:
        part = Part(factor.written, self.fit.design.form(factor), factor.names())
        return factor_label(part, self.labels, with_unit=True)

    def sheet(self, panels: int = 1) -> Sheet:
        if not panels:
            raise NothingToDraw
        return blank_sheet(min(panels, MOST_PANELS), self.decimal)
