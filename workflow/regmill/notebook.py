"""For notebooks: a regression table of plain statsmodels results, and a built project's numbers and tables."""

import math
import numbers
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regmill.config.schema.tables import TableOptions
from regmill.present.formats.registry import ON_REQUEST, TEXT_FORMATS, table_file
from regmill.present.keys import look_up
from regmill.present.tables.lines import Column, Line
from regmill.present.tables.neutral import Cell, Table, number_cell
from regmill.present.tables.regression import regression_table
from regmill.problems import Problem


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
    """Fitted statsmodels results side by side. `stats` maps a row's label to a function of a result."""
    if isinstance(models, Mapping):
        names, models = names or list(models), list(models.values())
    results = [models] if hasattr(models, "params") else list(models)
    names = [f"({number})" for number in range(1, len(results) + 1)] if names is None else list(map(str, names))
    if not results or len(names) != len(results) or not all(hasattr(result, "bse") for result in results):
        raise ValueError("regtable takes fitted statsmodels results (call .fit()), and one name for each.")
    notes = _sample_notes(results)
    options = TableOptions(order=list(order or []), digits=digits, title=title)
    if stats is not None and not isinstance(stats, Mapping):
        raise ValueError("stats maps a row's label to a function of the result, as in {'AIC': lambda fit: fit.aic}.")
    foot = None
    if stats is not None:
        foot = [[Cell(str(label)), *(_statistic(of(fit)) for fit in results)] for label, of in stats.items()]
    estimators = list(map(_estimator, results))
    if len(set(estimators)) == 1 and estimators[0] != "OLS":
        notes.insert(0, f"Estimator: {estimators[0]}.")
    try:
        table = regression_table(list(map(_column, names, results)), options, notes, foot=foot)
    except Problem as problem:
        raise ValueError(f"order: {problem.message}") from None
    if len(set(estimators)) > 1:
        table.blocks.insert(0, [list(map(Cell, ["Estimator", *estimators]))])
    return ShownTable(table)


def _estimator(result: Any) -> str:
    name = type(result.model).__name__
    return f"{name} ({type(result.model.family).__name__})" if name in ("GLM", "GEE") else name


def _column(heading: str, result: Any) -> Column:
    names = list(getattr(result.params, "index", result.model.exog_names))
    if result.params.shape != (len(names),):
        raise ValueError(f"regtable takes models of one equation, and {heading} is a {_estimator(result)}.")
    keys = ["Intercept" if name == "const" else str(name) for name in names]
    rows = zip(keys, result.params, result.bse, result.pvalues, strict=True)
    terms = {key: {"estimate": _finite(b), "se": _finite(se), "p": _finite(p)} for key, b, se, p in rows}
    measures = {key: _finite(getattr(result, name, None)) for key, name in _MEASURES.items()}
    measures["rse"] = None if measures["r2"] is None else math.sqrt(result.scale)
    lines = [
        Line(key, key, str(name), (key,), key, frozenset(key.split(":") if ":" in key else ()))
        for key, name in zip(keys, names, strict=True)
    ]
    kind = getattr(result, "cov_type", "nonrobust")
    errors = {"nonrobust": "classical", "cluster": "clustered", "HAC": "Newey-West"}.get(kind, f"robust ({kind})")
    if _estimator(result) in ("QuantReg", "RLM"):  # they call their sandwiches nonrobust
        errors = f"those of {_estimator(result)}"
    return Column(heading, lines, measures | {"terms": terms}, errors)


_MEASURES = {"n": "nobs", "r2": "rsquared", "r2_adj": "rsquared_adj", "pseudo_r2": "prsquared"}


def _finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _statistic(value: Any) -> Cell:
    if isinstance(value, numbers.Real):
        return number_cell(_finite(value), "d" if float(value).is_integer() else ".3f", ".")
    return Cell("" if value is None else str(value))


def _sample_notes(results: list[Any]) -> list[str]:
    rows = [result.model.data.row_labels for result in results]
    labelled = [own for own in rows if own is not None]
    same = len({result.nobs for result in results}) == 1 and all(own.isin(labelled[0]).all() for own in labelled[1:])
    notes = [] if same else ["The models were fitted on different rows, so their measures of fit cannot be compared."]
    for note in notes:
        warnings.warn(note, stacklevel=3)
    if len(set(outcomes := [str(result.model.endog_names) for result in results])) > 1:
        notes.append(f"Outcomes: {', '.join(outcomes)}.")
    if any(hasattr(result, "rsquared") and not result.model.k_constant for result in results):
        notes.append("Without an intercept, R² is uncentred.")
    return notes


@dataclass(frozen=True, repr=False)
class Results:
    """`results["models.simple.r2"]` or `results["slope"]` is a number, and `results.tables["ladder"]` a table."""

    numbers: dict[str, Any]
    tables: dict[str, ShownTable]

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
    tables, store = {}, Store(workspace.cache())
    for task, key in state.keys.items():
        if STAGES[task.partition(" ")[0]].record is Tables and (entry := store.peek(key)):
            _, section, name = task.split(" ")[:3]
            for part, table in decode(entry.record, Tables).tables.items():
                short = name if part == "table" else f"{name} {part}"
                tables[f"{section}.{short}"] = tables[short] = ShownTable(table)
    return Results(orjson.loads(Path(workspace.path(state.results, "numbers.json")).read_bytes()), tables)
