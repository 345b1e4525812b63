"""Which rows below the header are data, and which are notes, totals or empty."""

import re

import numpy as np
import pyarrow.compute as pc

from regmill.data.header import Header, Kinds
from regmill.data.source import Cells, Source
from regmill.problems import Problem

_TAIL_ROWS = 100
_TOTAL = re.compile(r"(grand |overall )?(totals?|sum|somme|summe|gesamt|average|mean|moyenne)( général)?:?", re.I)
_NOTE = re.compile(r"[*#†`©]|\(\w\) |(sources?|notes?|footnotes?|data from|last updated)\b", re.I)


def cut_table(names: list[str], columns: list[Cells], header: Header, short: np.ndarray | None = None) -> Source:
    """Drops what is not data from the rows below the header. `short` marks rows that lack fields."""
    count = len(columns[0].texts)
    file_rows = np.arange(count) + header.body + 1
    blank = _rows_equal_to([""] * len(names), columns)
    repeated = _rows_equal_to(names, columns) & ~blank
    notes, totals = _footer(columns, blank, header.numeric, short)
    keep = ~(blank | repeated)
    keep[notes + totals] = False
    if short is not None and (short & keep).any():
        raise Problem(
            f"row {file_rows[short & keep][0]} has fewer fields than the header, so its values may have shifted. "
            "Give it a separator for each empty cell, or set separator: or header: if those were misjudged."
        )
    if not keep.any():
        raise Problem(f"there are no data rows below the header in row {header.row + 1}. Export the file again.")
    if not keep.all():
        columns = [Cells(c.texts.filter(keep), None if c.numbers is None else c.numbers[keep]) for c in columns]
    left_out = {
        "above_header": list(range(1, header.row + 1)),
        "units" if header.units else "more_header": list(range(header.row + 2, header.body + 1)),
        "empty": file_rows[blank].tolist(),
        "repeated_header": file_rows[repeated].tolist(),
        "notes": file_rows[notes].tolist(),
        "totals": file_rows[totals].tolist(),
    }
    named = [i for i, name in enumerate(names) if name.strip() or columns[i].texts.null_count < keep.sum()]
    reading = {
        "header_row": header.row + 1,
        "rows_left_out": {why: rows[:200] for why, rows in left_out.items() if rows},
    }
    return Source([names[i] for i in named], [columns[i] for i in named], file_rows[keep], reading)


def _rows_equal_to(cells: list[str], columns: list[Cells]) -> np.ndarray:
    equal = np.ones(len(columns[0].texts), bool)
    for cell, column in zip(cells, columns, strict=True):
        texts = column.texts if equal.all() else column.texts.filter(equal)
        equal[equal] = pc.equal(pc.utf8_trim_whitespace(texts), cell.strip()).fill_null(not cell.strip()).to_numpy()
        if not equal.any():
            break
    return equal


def _footer(
    columns: list[Cells], blank: np.ndarray, numeric: np.ndarray, short: np.ndarray | None
) -> tuple[list[int], list[int]]:
    tail = np.flatnonzero(~blank)[-_TAIL_ROWS:]
    if len(tail) < 2:
        return [], []
    texts = [column.texts.slice(tail[0]).take(tail - tail[0]).fill_null("").to_pylist() for column in columns]
    rows = [[cell.strip() for cell in row] for row in zip(*texts, strict=True)]
    kinds = Kinds(rows, len(columns))
    numeric = np.append(numeric, np.zeros(len(columns), bool))[: len(columns)]
    labels = [next(cell for cell in row if cell) for row in rows]
    filled = kinds.filled.sum(axis=1)
    marked = np.array([bool(_NOTE.match(label)) for label in labels])
    valued = (kinds.number & numeric)[:, 1:].any(axis=1) & ~(marked & (filled < len(columns)))
    is_data = valued | (filled > max(2, len(columns) // 2)) | (kinds.number[:, 0] & numeric[0])
    is_data |= kinds.recurs.sum(axis=1) > (marked & kinds.recurs[:, 0])  # a level seen in other rows
    end = max(np.flatnonzero(is_data), default=len(tail) - 1) + 1
    # A last row with little but its name is data, unless something sets it apart from the table.
    while end < len(tail) and not (
        tail[end] > tail[end - 1] + 1
        or marked[end]
        or (short is not None and short[tail[end]])
        or (filled[end] == 1 and (len(labels[end].split()) > 5 or (numeric[0] and kinds.word[end, 0])))
    ):
        end += 1
    first_total = end
    while first_total > 1 and _TOTAL.fullmatch(last := labels[first_total - 1]):
        if pc.sum(pc.equal(columns[rows[first_total - 1].index(last)].texts, last)).as_py() > 1:
            break  # a level that recurs, like Eurostat's TOTAL
        first_total -= 1
    return tail[end:].tolist(), tail[first_total:end].tolist()
