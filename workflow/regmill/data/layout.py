"""Where the table is among a file's rows: its header, and the notes and totals that follow it."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regmill.data.numbers import spell
from regmill.data.source import Cells, Source, require_few_columns
from regmill.problems import Problem

Rows = list[list[str]]
HEAD_ROWS = 200
_TAIL_ROWS = 100
_TOTAL = re.compile(r"(grand |overall )?(totals?|sum|somme|summe|gesamt|average|mean|moyenne)( général)?:?", re.I)
_NOTE = re.compile(r"[*#†`©]|\(\w\) |(sources?|notes?|footnotes?|data from|last updated)\b", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|\W+|years?|[kcm]?[gm]|eur|usd|percent|pct|index|count|number", re.I)


@dataclass
class Header:
    row: int  # from 0
    body: int  # where the data starts
    numeric: np.ndarray  # which columns mostly hold numbers


class _Kinds:
    """Which cells of some rows are filled, which are numbers, and which are words."""

    def __init__(self, rows: Rows, width: int) -> None:
        flat = [cell.strip() for row in rows for cell in (row + [""] * width)[:width]]
        spelling = spell(pa.array(flat, pa.string()))
        self.filled = np.array([bool(cell) for cell in flat], bool).reshape(-1, width)
        self.number = spelling.numeric.reshape(-1, width)
        self.word = ~self.number & ~spelling.missing.reshape(-1, width)


def find_header(rows: Rows, given: int | None) -> Header:
    width = max(map(len, rows), default=0)
    require_few_columns(width)
    rows = rows[: max((given or 0) + 30, 400_000 // max(width, 1))]
    if not any(cell.strip() for row in rows for cell in row):
        raise Problem("the file is empty. Export it again.")
    if given and given > len(rows):
        raise Problem(f"the file has no row {given}. Give the number of the row of column names.", "header")
    kinds = _Kinds(rows, width)
    counts = kinds.filled.sum(axis=1)
    used = np.flatnonzero(counts)
    late = used[len(used) // 3 :]
    numeric = kinds.number[late].sum(axis=0) > kinds.word[late].sum(axis=0)
    words, numbers = kinds.word[:, numeric].sum(axis=1), kinds.number[:, numeric].sum(axis=1)
    # A row of names has words over most of the number columns; a data row has at most a stray one.
    wordy = (words > numbers) & (2 * words > numeric.sum())
    wide = used[counts[used] >= 0.6 * np.percentile(counts[used], 75)]
    row = given - 1 if given else _likeliest_header(rows, wide, wordy, numbers, counts)
    if not given and _looks_like_data(rows[row], kinds, row):
        raise Problem(f"row {row + 1} holds numbers, not column names. Add a row of names, or set header: {row + 1}.")
    body = row + 1
    if body < len(rows) and not numbers[body] and counts[body] and _is_units(rows[body], bool(wordy[body])):
        body += 1
    return Header(row, body, numeric)


def _likeliest_header(rows: Rows, wide: np.ndarray, wordy: np.ndarray, numbers: np.ndarray, counts: np.ndarray) -> int:
    """The last row of names before the data. Years make a header of numbers; then it is the first wide row."""
    best, run = int(wide[0]), 0
    for row in map(int, wide):
        after_gap = row > 0 and counts[row - 1] == 0
        if wordy[row] and row > best and counts[row] >= counts[best] and (run == 0 or after_gap):
            repeats = rows[row] == rows[best]
            if not repeats and (after_gap or not _is_units(rows[row], wordy=False)):
                best, run = row, 0
        elif row > best and numbers[row]:
            run += 1
            if run == 3:
                break
    return best


def _is_units(row: list[str], wordy: bool) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    marked = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return marked == len(cells) or (len(cells) > 1 and (wordy or 2 * marked > len(cells)))


def _looks_like_data(cells: list[str], kinds: _Kinds, row: int) -> bool:
    numbers = [cells[column].strip() for column in np.flatnonzero(kinds.number[row])]
    fractions = any(not cell.isdigit() for cell in numbers)
    return 2 * len(numbers) >= kinds.filled[row].sum() and (fractions or len(set(numbers)) < len(numbers))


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
        "units": list(range(header.row + 2, header.body + 1)),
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
    kinds = _Kinds(rows, len(columns))
    numeric = np.append(numeric, np.zeros(len(columns), bool))[: len(columns)]
    labels = [next(cell for cell in row if cell) for row in rows]
    filled = kinds.filled.sum(axis=1)
    marked = np.array([bool(_NOTE.match(label)) for label in labels])
    valued = (kinds.number & numeric)[:, 1:].any(axis=1) & ~(marked & (filled < len(columns)))
    is_data = valued | (filled > max(2, len(columns) // 2)) | (kinds.number[:, 0] & numeric[0])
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
