"""Estimates in a table: over their errors where models stand side by side, and beside them for one model."""

from regmill.config.schema.tables import TableOptions
from regmill.files import Json
from regmill.language.voice import Voice
from regmill.present.tables.digits import Precision
from regmill.present.tables.neutral import Cell, Row, exact_cell, number_cell


def stars_for(p: float | None, options: TableOptions) -> int:
    return 0 if p is None else sum(p < level for level in set(options.stars))


def estimate_rows(label: str, terms: list[Json | None], options: TableOptions, voice: Voice) -> list[Row]:
    precision = Precision.of_estimates(terms, options.digits, voice.decimal)

    def beneath(term: Json) -> Cell:
        if options.beneath == "ci":
            return precision.interval(term.get("low"), term.get("high"))
        if options.beneath == "se":
            return precision.cell(term.get("se"), matters=True, brackets="()")
        key, format = ("p", "p") if options.beneath == "p" else ("statistic", ".2f")
        return (
            Cell() if term.get(key) is None else number_cell(term[key], format, voice.decimal)._replace(brackets="()")
        )

    above = [precision.estimate(term, stars_for(term.get("p"), options)) if term else Cell() for term in terms]
    rows = [[Cell(label), *(cell._replace(exact=None) for cell in above)]]
    if options.beneath != "none" and any(term and term.get("se") is not None for term in terms):
        rows.append([Cell(), *(beneath(term) if term else Cell() for term in terms)])
    return rows


def inference_header(statistic: str, voice: Voice) -> list[str]:
    return [voice("Estimate"), voice("Std. error"), statistic, "p", voice("95% interval")]


def inference_cells(term: Json, digits: int | None, voice: Voice) -> Row:
    precision = Precision.of_estimates([term], digits, voice.decimal)
    return [
        precision.estimate(term),
        precision.cell(term.get("se"), matters=True),
        exact_cell(term.get("statistic"), ".2f", voice.decimal),
        exact_cell(term.get("p"), "p", voice.decimal),
        precision.interval(term.get("low"), term.get("high")),
    ]
