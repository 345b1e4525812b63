"""Errors on unseen rows, beside the baseline."""

from regmill.config.schema.tables import Finish
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.number_text import format_value
from regmill.present.tables.neutral import Cell, Table, exact_cell, finished
from regmill.records.lineups import Evaluated, HoldOut
from regmill.records.models import ShownModel

NUMERIC = {"rmse": ("RMSE", ".4g"), "mae": ("MAE", ".4g"), "r2": ("R²", ".3f"), "coverage": ("95% PI covers", ".1%")}
BINARY = {"log_loss": ("Log loss", ".4f"), "brier": ("Brier", ".4f"), "auc": ("AUC", ".3f")}


def measures_of(evaluation: Evaluated) -> dict[str, tuple[str, str]]:
    """The heading and format of each. The one that ranks the models comes first."""
    return BINARY if "log_loss" in evaluation.models[0] else NUMERIC


def evaluation_table(models: list[ShownModel], evaluation: Evaluated, finish: Finish, voice: Voice) -> Table:
    numbers, decimal = evaluation.numbers, voice.decimal
    measures = {
        key: (voice(heading), format if finish.digits is None or format.endswith("%") else f".{finish.digits}f")
        for key, (heading, format) in measures_of(evaluation).items()
    }
    loss, (loss_name, loss_format) = next(iter(measures.items()))
    labels, validated = [model.label for model in models], "validation" in numbers["baseline"]

    def row(label: str, scores: Json) -> list[Cell]:
        cells = [exact_cell(scores["validation"][loss], loss_format, decimal)] if validated else []
        return [Cell(label), *cells, *(exact_cell(scores[key], form, decimal) for key, (_, form) in measures.items())]

    best = labels[evaluation.best]
    ranked_by = voice("validation {measure}", measure=loss_name) if validated else loss_name
    if evaluation.models[evaluation.best][loss] < numbers["baseline"][loss]:
        verdict = voice("{model} has the lowest {measure}, and beats the baseline.", model=best, measure=ranked_by)
    else:
        verdict = voice(
            "{model} has the lowest {measure}, and does not beat the baseline.", model=best, measure=ranked_by
        )
    unseen = voice.counted(numbers["n_test"], "{n} unseen row", "{n} unseen rows")
    split = _split_text(evaluation.split, voice)
    notes = [
        voice("{split}: {rows} of {outcome}.", split=split, rows=unseen, outcome=evaluation.outcome),
        verdict,
    ]
    if numbers["n_unseen"]:
        rows = voice.rows(numbers["n_unseen"])
        notes.append(voice("{rows} left unscored, for a level that training lacks.", rows=rows))
    if drift := numbers.get("drift"):
        moved = max(drift, key=lambda name: abs(drift[name]))
        shift = format_value(drift[moved], "+.2f", decimal)
        notes.append(voice("Largest drift: the mean of {column}, by {shift} SD.", column=moved, shift=shift))
    header = [voice("Model"), *([voice("Validation {measure}", measure=loss_name)] if validated else [])]
    header += [heading for heading, _ in measures.values()]
    blocks = [list(map(row, labels, evaluation.models)), [row(voice("Baseline (mean)"), numbers["baseline"])]]
    return finished(Table(header, blocks, notes), finish, voice)


def _split_text(split: HoldOut, voice: Voice) -> str:
    if isinstance(split.test, str):
        return voice("Held out where {condition}", condition=split.test)
    if split.kfold:
        text = voice("{n}-fold cross-validation", n=split.kfold)
    elif split.rolling:
        text = voice.counted(split.rolling, "{n} rolling forecast", "{n} rolling forecasts")
    elif split.test is not None:
        text = voice("Random hold-out")
    else:
        return voice("Leave-one-out") if split.loo else voice("Later dataset")
    return voice("{split} by {column}", split=text, column=split.by) if split.by else text
