"""The path of a search, and how often resamples repeat its choice."""

from regmill.files import Json
from regmill.present.tables.neutral import Cell, Table, number_cell
from regmill.problems import counted
from regmill.records.lineups import Selected, Share

_CRITERIA = {"aic": ("AIC", ".2f"), "bic": ("BIC", ".2f"), "adj_r2": ("Adj. R²", ".4f"), "p": ("p", "p")}


def selection_tables(selection: Selected, decimal: str) -> dict[str, Table]:
    heading, format = _CRITERIA[selection.search.criterion]
    rows = []
    for step in selection.path:
        action = "chosen" if step.action == "best" and step.chosen else step.action
        cells = [number_cell(step.k, "d", decimal), number_cell(step.value, format, decimal)]
        rows.append([Cell(action), Cell(model_text(step.terms)), *cells])
    method = selection.search.method.replace("_", " ").capitalize()
    notes = [
        f"{method} search by {heading}, on {counted(selection.numbers['n'], 'row')}. Chosen: {selection.formula}",
        "Exploratory: p-values after a search are too small. Judge the model on unseen rows.",
    ]
    tables = {"table": Table(["Step", "Terms", "k", heading], [rows], notes, text_columns=2, decimal=decimal)}
    if stability := selection.numbers.get("stability"):
        tables["stability"] = _shares("Term", selection.term_shares, stability, decimal)
        tables["models"] = _shares("Model", selection.model_shares, stability, decimal)
    return tables


def model_text(terms: list[str]) -> str:
    return " + ".join(terms) or "intercept only"


def _shares(heading: str, shares: list[Share], stability: Json, decimal: str) -> Table:
    rows = [
        [Cell(model_text(one.terms)), Cell("yes" if one.chosen else ""), number_cell(one.share, ".1%", decimal)]
        for one in shares
    ]
    models = counted(stability["distinct_models"], "different model")
    notes = [f"{counted(stability['searched'], 'resample')} chose {models}."]
    if stability["unidentified"]:
        notes.append(f"{stability['unidentified']} of {stability['resamples']} cannot identify the widest model.")
    return Table([heading, "Chosen on all rows", "Resamples"], [rows], notes, text_columns=2, decimal=decimal)
