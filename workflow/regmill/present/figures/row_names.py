"""Which rows a figure names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from regmill.analysis.crowds import largest_rows
from regmill.present.figures.panel import Panel
from regmill.problems import Problem

_MOST = 100


@dataclass
class RowNames:
    load: Callable[[], Any]  # each row's name
    named: Mapping[str, int] = field(default_factory=dict)  # those under a model's rows:, with their positions

    @cached_property
    def names(self) -> Any:
        return self.load()

    def find(self, wanted: Sequence[str], key: str) -> list[int]:
        """By the name that the config gives a row, or by its own."""
        texts = None if set(wanted) <= set(self.named) else self.names.astype(str)
        rows = []
        for name in wanted:
            found = [self.named[name]] if name in self.named else np.flatnonzero(texts == name).tolist()
            if not found:
                raise Problem(f"no row in this figure is named '{name}'. Use its id, or a name under rows:.", key)
            rows += found
        return rows

    def text(self, row: int) -> str:
        own = self.names[row]
        given = [name for name, position in self.named.items() if position == row]
        return given[0] if given and not isinstance(own, str) else str(own)

    def chosen(self, panel: Panel, sizes: np.ndarray, usual: int) -> np.ndarray:
        """Unless the figure says otherwise: the rows that the config names, and the largest few."""
        wanted = panel.look.controls.labels
        if wanted == "all" and len(sizes) > _MOST:
            raise Problem(f"{len(sizes):,} names cannot be read. Give a number up to {_MOST}, or a list.", "labels")
        if isinstance(wanted, tuple):
            return np.array(self.find(wanted, "labels"), int)
        if wanted is None:
            return np.array(list(dict.fromkeys([*self.named.values(), *largest_rows(sizes, usual)])), int)
        return np.arange(len(sizes)) if wanted == "all" else largest_rows(sizes, wanted)

    def show(self, panel: Panel, x: np.ndarray, y: np.ndarray, sizes: np.ndarray, usual: int = 3) -> None:
        rows = self.chosen(panel, sizes, usual)
        self.write(panel, rows, x[rows], y[rows])

    def write(self, panel: Panel, rows: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
        known = np.isfinite(x + y)
        panel.name_points(x[known], y[known], [self.text(row) for row in rows[known]], ringed=len(rows) < 12)
