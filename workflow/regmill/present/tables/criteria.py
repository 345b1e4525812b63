"""AIC and BIC of models on the same rows, and what they prefer."""

from regmill.files import Json
from regmill.present.number_text import format_value
from regmill.present.tables.lineup import Lineup, headings_of
from regmill.present.tables.neutral import Cell, Table, exact_cell
from regmill.problems import counted, listing
from regmill.records.lineups import Compared
from regmill.records.models import Fitted

_TIE, _DECISIVE = 2, 10
_COLUMNS = {  # heading, format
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
    headings, decimal = headings_of(lineup), lineup.decimal
    models = [fit.numbers | ranked for fit, ranked in zip(fits, comparison.models, strict=True)]
    keys = [key for key in _COLUMNS if any(model.get(key) is not None for model in models)]
    rows = [
        [Cell(heading), *(exact_cell(model.get(key), _COLUMNS[key][1], decimal) for key in keys)]
        for heading, model in zip(headings, models, strict=True)
    ]
    notes = [_preference(criterion, models, headings, decimal) for criterion in ("aic", "bic")]
    notes.append(rows_note)
    if "nested_f" in keys:
        notes.append("Nested F tests a model against the one above it.")
    if fits[0].model.aic == "r":
        notes.append("AIC and BIC count sigma as a parameter, as R does.")
    if searched := [heading for heading, model in zip(headings, lineup.models, strict=True) if model.exploratory]:
        notes.append(f"{listing(searched)}: exploratory, selected on these rows, which flatters criteria and p-values.")
    return Table(["Model", *(_COLUMNS[key][0] for key in keys)], [rows], notes, decimal=decimal)


def common_rows_note(lineup: Lineup, rows_alone: list[int], comparison: Compared) -> str:
    alone = zip(headings_of(lineup), rows_alone, strict=True)
    lost = [f"{heading} loses {n - comparison.n}" for heading, n in alone if n > comparison.n]
    if not lost:
        return f"All models use the same {counted(comparison.n, 'row')}."
    return f"Refitted on the {counted(comparison.n, 'row')} that all can use: {listing(lost)}."


def _preference(criterion: str, models: list[Json], headings: list[str], decimal: str) -> str:
    gaps = [model[f"delta_{criterion}"] for model in models]
    if None in gaps:
        return f"{criterion.upper()} is undefined, as a model fits exactly."
    (_, best), *others = sorted(zip(gaps, range(len(gaps)), strict=True))
    text = f"{criterion.upper()} prefers {headings[best]}"
    if tied := [headings[index] for gap, index in others if gap < _TIE]:
        return f"{text}, but it ties with {listing(tied, 3)} (under {_TIE})."
    if not others:
        return f"{text}."
    return (
        f"{text}, by {format_value(others[0][0], '.1f', decimal)}{' (decisive)' if others[0][0] > _DECISIVE else ''}."
    )
