"""AIC and BIC of models on the same rows, and what they prefer."""

from regmill.config.schema.tables import Finish
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.number_text import format_value
from regmill.present.tables.lineup import Lineup, headings_of
from regmill.present.tables.neutral import Cell, Table, exact_cell, finished
from regmill.records.lineups import Compared
from regmill.records.models import Fitted

_TIE, _DECISIVE = 2, 10
CRITERIA = {  # heading, format
    "k": ("k", "d"),
    "r2_adj": ("Adj. R²", ".3f"),
    "aic": ("AIC", ".1f"),
    "delta_aic": ("ΔAIC", ".1f"),
    "akaike_weight": ("Weight", ".3f"),
    "bic": ("BIC", ".1f"),
    "delta_bic": ("ΔBIC", ".1f"),
    "nested_f": ("Nested F", ".2f"),
    "nested_p": ("p", "p"),
}


def criteria_table(lineup: Lineup, fits: list[Fitted], comparison: Compared, rows_note: str) -> Table:
    headings, voice, digits = headings_of(lineup), lineup.voice, lineup.options.stats_digits
    models = [fit.numbers | ranked for fit, ranked in zip(fits, comparison.models, strict=True)]
    formats = {
        key: f".{digits}f" if digits is not None and format.endswith("f") else format
        for key, (_, format) in CRITERIA.items()
        if any(model.get(key) is not None for model in models)
    }
    rows = [
        [Cell(heading), *(exact_cell(model.get(key), format, voice.decimal) for key, format in formats.items())]
        for heading, model in zip(headings, models, strict=True)
    ]
    notes = [_preference(key, models, headings, formats.get(key), voice) for key in ("aic", "bic")]
    notes.append(rows_note)
    if "nested_f" in formats:
        notes.append(voice("Nested F tests a model against the one above it."))
    if fits[0].model.aic == "r":
        notes.append(voice("AIC and BIC count sigma as a parameter, as R does."))
    if searched := [heading for heading, model in zip(headings, lineup.models, strict=True) if model.exploratory]:
        notes.append(
            voice(
                "{models}: exploratory, selected on these rows, which flatters criteria and p-values.",
                models=voice.listing(searched),
            )
        )
    table = Table([voice("Model"), *(voice(CRITERIA[key][0]) for key in formats)], [rows], notes)
    return finished(table, Finish.model_construct(default_notes=lineup.options.default_notes), voice)


def common_rows_note(lineup: Lineup, rows_alone: list[int], comparison: Compared) -> str:
    voice, alone = lineup.voice, zip(headings_of(lineup), rows_alone, strict=True)
    lost = [voice("{model} loses {n}", model=heading, n=n - comparison.n) for heading, n in alone if n > comparison.n]
    if not lost:
        return voice("All models use the same {rows}.", rows=voice.rows(comparison.n))
    rows = voice.rows(comparison.n)
    return voice("Refitted on the {rows} that all can use: {losses}.", rows=rows, losses=voice.listing(lost))


def _preference(key: str, models: list[Json], headings: list[str], format: str | None, voice: Voice) -> str:
    gaps, criterion = [model[f"delta_{key}"] for model in models], voice(CRITERIA[key][0])
    if None in gaps:
        return voice("{criterion} is undefined, as a model fits exactly.", criterion=criterion)
    (_, best), *others = sorted(zip(gaps, range(len(gaps)), strict=True))
    blanks = {"criterion": criterion, "model": headings[best]}
    if tied := [headings[index] for gap, index in others if gap < _TIE]:
        return voice(
            "{criterion} prefers {model}, but it ties with {others} (under {n}).",
            others=voice.listing(tied, 3),
            n=_TIE,
            **blanks,
        )
    if not others:
        return voice("{criterion} prefers {model}.", **blanks)
    blanks["gap"] = format_value(others[0][0], format, voice.decimal)
    if others[0][0] > _DECISIVE:
        return voice("{criterion} prefers {model}, by {gap} (decisive).", **blanks)
    return voice("{criterion} prefers {model}, by {gap}.", **blanks)
