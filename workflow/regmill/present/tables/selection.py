"""The path of a search, and how often resamples repeat its choice."""

from regmill.config.schema.tables import Finish
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.tables.neutral import Cell, Table, finished, number_cell
from regmill.records.lineups import Selected, Share

_CRITERIA = {"aic": ("AIC", ".2f"), "bic": ("BIC", ".2f"), "adj_r2": ("Adj. R²", ".4f"), "p": ("p", "p")}
METHODS = {"forward": "Forward", "backward": "Backward", "stepwise": "Stepwise", "best_subset": "Best subset"}
ACTIONS = ("start", "add", "drop", "best", "chosen")


def selection_tables(selection: Selected, finish: Finish, voice: Voice) -> dict[str, Table]:
    (heading, format), rows = _CRITERIA[selection.search.criterion], []
    format = format if finish.digits is None or format == "p" else f".{finish.digits}f"
    for step in selection.path:
        action = "chosen" if step.action == "best" and step.chosen else step.action
        cells = [number_cell(step.k, "d", voice.decimal), number_cell(step.value, format, voice.decimal)]
        rows.append([Cell(voice(action)), Cell(model_text(step.terms, voice)), *cells])
    search = voice(
        "{method} search by {criterion}, on {rows}. Chosen: {formula}",
        method=voice(METHODS[selection.search.method]),
        criterion=voice(heading),
        rows=voice.rows(selection.numbers["n"]),
        formula=selection.formula,
    )
    notes = [search, voice("Exploratory: p-values after a search are too small. Judge the model on unseen rows.")]
    header = [voice("Step"), voice("Terms"), voice("k"), voice(heading)]
    tables = {"table": Table(header, [rows], notes, text_columns=2)}
    if stability := selection.numbers.get("stability"):
        tables["stability"] = _shares(voice("Term"), selection.term_shares, stability, voice)
        tables["models"] = _shares(voice("Model"), selection.model_shares, stability, voice)
    return {name: finished(table, finish, voice) for name, table in tables.items()}


def model_text(terms: list[str], voice: Voice) -> str:
    return " + ".join(terms) or voice("intercept only")


def _shares(heading: str, shares: list[Share], stability: Json, voice: Voice) -> Table:
    rows = [
        [
            Cell(model_text(one.terms, voice)),
            Cell(voice("yes") if one.chosen else ""),
            number_cell(one.share, ".1%", voice.decimal),
        ]
        for one in shares
    ]
    models = voice.counted(stability["distinct_models"], "{n} different model", "{n} different models")
    resamples = voice.counted(stability["searched"], "{n} resample", "{n} resamples")
    notes = [voice("{resamples} chose {models}.", resamples=resamples, models=models)]
    if most := stability["held_to"]:
        usual = round(stability["usual_size"])
        notes.append(voice("Left alone they chose about {usual} terms, so each was held to {n}.", usual=usual, n=most))
    if stability["unidentified"]:
        notes.append(
            voice(
                "{some} of {n} cannot identify the widest model.",
                some=stability["unidentified"],
                n=stability["resamples"],
            )
        )
    return Table([heading, voice("Chosen on all rows"), voice("Resamples")], [rows], notes, text_columns=2)
