"""For notebooks: a regression table of plain statsmodels results, and a built project's numbers and tables."""

import numbers
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regmill.config.schema.tables import TableOptions
from regmill.present.formats.registry import ON_REQUEST, TEXT_FORMATS, table_file
from regmill.present.keys import look_up
from regmill.present.tables.any_fit import Shown, finite, have_same_rows, is_fit, shown_fit
from regmill.present.tables.neutral import Cell, Table, number_cell
from regmill.present.tables.regression import regression_table
from regmill.problems import Problem
from regmill.records.models import Fitted


@dataclass(frozen=True, repr=False)
class ShownTable:
    """Prints as text, and shows as HTML in a notebook."""

    table: Table

    def as_text(self) -> str:
        return TEXT_FORMATS["txt"](self.table)

    def as_latex(self) -> str:
        return TEXT_FORMATS["tex"](self.table)

    def as_html(self) -> str:
        return TEXT_FORMATS["html"](self.table)

    def as_markdown(self) -> str:
        return TEXT_FORMATS["md"](self.table)

    def save(self, path: str | Path) -> None:
        """In the format that the suffix names."""
        suffix = Path(path).suffix[1:].lower()
        if suffix not in (formats := [*TEXT_FORMATS, *ON_REQUEST]):
            raise ValueError(f"'{path}' must end in one of: {', '.join(formats)}.")
        Path(path).write_bytes(table_file(self.table, suffix))

    __repr__ = as_text
    _repr_html_ = as_html


def regtable(
    models: Any,
    names: Sequence[str] | None = None,
    order: Sequence[str] | None = None,
    stats: Mapping[str, Callable[[Any], Any]] | None = None,
    digits: int | None = None,
    title: str | None = None,
) -> ShownTable:
    """Results of statsmodels or arch, or `load().models`, side by side.

    `stats` maps a row's label to a function of a result.
    """
    if isinstance(models, Mapping):
        names, models = names or list(models), list(models.values())
    results = [models] if hasattr(models, "params") or is_fit(models) else list(models)
    names = [f"({number})" for number in range(1, len(results) + 1)] if names is None else list(map(str, names))
    if not results or len(names) != len(results) or not all(map(is_fit, results)):
        raise ValueError("regtable takes fitted results of statsmodels or arch (call .fit()), and one name for each.")
    shown = list(map(shown_fit, names, results))
    notes = _sample_notes(shown)
    options = TableOptions(order=list(order or []), digits=digits, title=title)
    if stats is not None and not isinstance(stats, Mapping):
        raise ValueError("stats maps a row's label to a function of the result, as in {'AIC': lambda fit: fit.aic}.")
    foot = None
    if stats is not None:
        foot = [[Cell(str(label)), *(_statistic(of(fit)) for fit in results)] for label, of in stats.items()]
    estimators = [one.estimator for one in shown]
    if len(set(estimators)) == 1 and estimators[0] not in ("OLS", "Least squares"):
        notes.insert(0, f"Estimator: {estimators[0]}.")
    try:
        table = regression_table([one.column for one in shown], options, notes, foot=foot)
    except Problem as problem:
        raise ValueError(f"order: {problem.message}") from None
    if len(set(estimators)) > 1:
        table.blocks.insert(0, [list(map(Cell, ["Estimator", *estimators]))])
    return ShownTable(table)


def _statistic(value: Any) -> Cell:
    if isinstance(value, numbers.Real):
        return number_cell(finite(value), "d" if float(value).is_integer() else ".3f", ".")
    return Cell("" if value is None else str(value))


def _sample_notes(shown: list[Shown]) -> list[str]:
    warning = "The models were fitted on different rows, so their measures of fit cannot be compared."
    notes = [] if have_same_rows(shown) else [warning]
    for note in notes:
        warnings.warn(note, stacklevel=3)
    if len(set(outcomes := [one.outcome for one in shown])) > 1:
        notes.append(f"Outcomes: {', '.join(outcomes)}.")
    if any(one.uncentred for one in shown):
        notes.append("Without an intercept, R² is uncentred.")
    return notes


@dataclass(frozen=True, repr=False)
class Results:
    """`results["models.simple.r2"]` or `results["slope"]` is a number, and `results.tables["ladder"]` a table."""

    numbers: dict[str, Any]
    tables: dict[str, ShownTable]
    models: dict[str, Fitted]  # for regtable

    def __getitem__(self, key: str) -> Any:
        try:
            return look_up(self.numbers, key if "." in key else f"numbers.{key}")
        except Problem as problem:
            raise KeyError(problem.message) from None


def load(project: str | Path = ".", config: str = "config/config.yaml") -> Results:
    """A project's results. It refuses stale ones: run `regmill build` first."""
    import orjson

    from regmill.engine.state import is_current, read_state
    from regmill.engine.store import Store
    from regmill.engine.workspace import Workspace
    from regmill.records.codec import decode
    from regmill.stages.registry import STAGES
    from regmill.stages.tables import Tables

    workspace = Workspace(str(Path(project).resolve()), config)
    if (state := read_state(workspace)) is None or not is_current(workspace, state):
        raise RuntimeError(
            f"The results of {config} are missing or out of date. Run `regmill build` in {workspace.root}."
        )
    tables, models, store = {}, {}, Store(workspace.cache())
    for task, key in state.keys.items():
        if STAGES[task.partition(" ")[0]].record is Tables and (entry := store.peek(key)):
            _, section, name = task.split(" ")[:3]
            for part, table in decode(entry.record, Tables).tables.items():
                short = name if part == "table" else f"{name} {part}"
                tables[f"{section}.{short}"] = tables[short] = ShownTable(table)
        if (words := task.split(" "))[:2] == ["fit", "models"] and len(words) == 3 and (entry := store.peek(key)):
            models[words[2]] = decode(entry.record, Fitted)
    return Results(orjson.loads(Path(workspace.path(state.results, "numbers.json")).read_bytes()), tables, models)
