"""Errors on unseen rows, beside the baseline."""

from typing import Any

from regmill.files import Json
from regmill.present.number_text import format_value
from regmill.present.tables.neutral import Cell, Table, exact_cell
from regmill.problems import counted
from regmill.records.lineups import Evaluated, HoldOut
from regmill.records.models import (
    ShownModel,
)

BASELINE = "Baseline (mean)"
_NUMERIC = {"rmse": ("RMSE", ".4g"), "mae": ("MAE", ".4g"), "r2": ("R²", ".3f"), "coverage": ("95% PI covers", ".1%")}
_BINARY = {"log_loss": ("Log loss", ".4f"), "brier": ("Brier", ".4f"), "auc": ("AUC", ".3f")}


def measures_of(evaluation: Evaluated) -> dict[str, Any]:
    """The one that ranks the models comes first."""
    return _BINARY if "log_loss" in evaluation.models[0] else _NUMERIC


def evaluation_table(models: list[ShownModel], evaluation: Evaluated, decimal: str) -> Table:
    numbers, measures = evaluation.numbers, measures_of(evaluation)
    loss, (loss_name, loss_format) = next(iter(measures.items()))
    labels, validated = [model.label for model in models], "validation" in numbers["baseline"]

    def row(label: str, scores: Json) -> list[Cell]:
        cells = [exact_cell(scores["validation"][loss], loss_format, decimal)] if validated else []
        return [Cell(label), *cells, *(exact_cell(scores[key], form, decimal) for key, (_, form) in measures.items())]

    best = evaluation.best
    beats = "beats" if evaluation.models[best][loss] < numbers["baseline"][loss] else "does not beat"
    notes = [
        f"{_split_text(evaluation.split)}: {counted(numbers['n_test'], 'unseen row')} of {evaluation.outcome}.",
        f"{labels[best]} has the lowest {'validation ' * validated}{loss_name}, and {beats} the baseline.",
    ]
    if numbers["n_unseen"]:
        notes.append(f"{counted(numbers['n_unseen'], 'row')} left unscored, for a level that training lacks.")
    if drift := numbers.get("drift"):
        moved = max(drift, key=lambda name: abs(drift[name]))
        notes.append(f"Largest drift: the mean of {moved}, by {format_value(drift[moved], '+.2f', decimal)} SD.")
    header = ["Model", *[f"Validation {loss_name}"] * validated, *(heading for heading, _ in measures.values())]
    blocks = [list(map(row, labels, evaluation.models)), [row(BASELINE, numbers["baseline"])]]
    return Table(header, blocks, notes, decimal=decimal)


def _split_text(split: HoldOut) -> str:
    by = f" by {split.by}" if split.by else ""
    if split.kfold:
        return f"{split.kfold}-fold cross-validation{by}"
    if split.rolling:
        return f"{counted(split.rolling, 'rolling forecast')}{by}"
    if split.test is not None:
        return f"Held out where {split.test}" if isinstance(split.test, str) else f"Random hold-out{by}"
    return "Leave-one-out" if split.loo else "Later dataset"
