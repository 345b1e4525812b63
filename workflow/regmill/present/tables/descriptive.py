"""A dataset, column by column."""

from typing import Any

from regmill.present.labels import column_label
from regmill.present.tables.neutral import Cell, Table, exact_cell

_HEADINGS = {
    "n": "n",
    "missing": "Missing",
    "distinct": "Distinct",
    "mean": "Mean",
    "sd": "SD",
    "min": "Min",
    "max": "Max",
}


def descriptive_table(spec: dict[str, Any]) -> Table:
    rows = []
    for name, summary in spec["summaries"]:
        whole = all(isinstance(summary[end], float) and summary[end].is_integer() for end in ("min", "max"))
        formats = dict.fromkeys(("min", "max"), "d") if whole else {}
        cells = [exact_cell(summary[key], formats.get(key), spec["decimal"]) for key in _HEADINGS]
        rows.append([Cell(column_label(name, spec["labels"], with_unit=True)), *cells])
    return Table(["Column", *_HEADINGS.values()], [rows], decimal=spec["decimal"])
