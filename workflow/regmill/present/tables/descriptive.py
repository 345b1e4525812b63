"""A dataset, column by column."""

from regmill.language.voice import Voice
from regmill.present.labels import column_label
from regmill.present.tables.neutral import Cell, Table, exact_cell
from regmill.records.datasets import Labels, Summary

HEADINGS = {
    "n": "n", "missing": "Missing", "distinct": "Distinct", "mean": "Mean", "sd": "SD", "min": "Min", "p25": "Q1",
    "median": "Median", "p75": "Q3", "max": "Max",
}  # fmt: skip
_KEYS = ("n", "missing", "distinct", "mean", "sd", "min", "max")


def descriptive_table(summaries: list[tuple[str, Summary]], labels: Labels, voice: Voice) -> Table:
    rows = []
    for name, summary in summaries:
        whole = all(isinstance(end, float) and end.is_integer() for end in (summary.min, summary.max))
        formats = dict.fromkeys(("min", "max"), "d") if whole else {}
        cells = [exact_cell(getattr(summary, key), formats.get(key), voice.decimal) for key in _KEYS]
        rows.append([Cell(column_label(name, labels, with_unit=True)), *cells])
    return Table([voice("Column"), *(voice(HEADINGS[key]) for key in _KEYS)], [rows], decimal=voice.decimal)
