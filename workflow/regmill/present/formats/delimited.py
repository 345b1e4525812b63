"""CSV in which a number stays a number, and a text cannot become a formula."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from regmill.present.formats import plain
from regmill.present.tables.neutral import Cell, Table


def escape(text: str) -> str:
    text = plain.escape(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    """Numbers in full precision; an undefined one is an empty cell."""
    return _written([escape(x) if isinstance(x, str) else x if x == x else None for x in row] for row in rows).encode()


def render(table: Table) -> str:
    """Stars get a column of their own, and brackets go: a spreadsheet reads (42.9) as negative."""
    starred = [any(cell.stars for cell in column) for column in zip(*table.rows, strict=True)]
    rows = [[(escape(text), "") for text in table.header]]
    for row in table.rows:
        rows.append([(_cell(cell, table.decimal), "*" * cell.stars) for cell in row])
    spread = ([x for pair, both in zip(row, starred, strict=True) for x in pair[: 1 + both]] for row in rows)
    return _written(spread, "," if table.decimal == "." else ";")


def _cell(cell: Cell, decimal: str) -> str:
    if cell.exact is not None:
        return repr(cell.exact).replace(".", decimal)
    return cell.text if cell.is_number and " " not in cell.text else escape(cell.bracketed)


def _written(rows: Iterable[Iterable[Any]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()
