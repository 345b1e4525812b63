"""A dataset, column by column."""

from regmill.present.labels import column_label
from regmill.present.tables.neutral import Cell, Table, exact_cell
from regmill.records.datasets import Labels, Summary


def descriptive_table(summaries: list[tuple[str, Summary]], labels: Labels, decimal: str) -> Table:
    rows = []
    for name, summary in summaries:
        whole = all(isinstance(end, float) and end.is_integer() for end in (summary.min, summary.max))
        cells = [
            exact_cell(value, None, decimal)
            for value in (summary.n, summary.missing, summary.distinct, summary.mean, summary.sd)
        ]
        cells += [exact_cell(end, "d" if whole else None, decimal) for end in (summary.min, summary.max)]
        rows.append([Cell(column_label(name, labels, with_unit=True)), *cells])
    return Table(["Column", "n", "Missing", "Distinct", "Mean", "SD", "Min", "Max"], [rows], decimal=decimal)
