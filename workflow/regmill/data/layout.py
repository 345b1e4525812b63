"""Which rows below the header are data, and which are notes, totals or empty."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regmill.config.periods import is_period
from regmill.data.dates import are_dates
from regmill.data.header import Header, Kinds
from regmill.data.numbers import among, matches, spell
from regmill.data.options import Reading
from regmill.data.source import Cells, Source
from regmill.data.threads import each_column
from regmill.privacy import private
from regmill.problems import Problem, listing

_TAIL_ROWS = 100
_EDGE_ROWS = 3
_TOTAL = re.compile(r"(grand |overall )?(totals?|sum|somme|summe|gesamt|average|mean|moyenne)( général)?:?", re.I)
_NOTE = re.compile(r"[*#†`©]|\(\w\) |(sources?|notes?|footnotes?|data from|last updated)\b", re.I)


def cut_table(
    names: list[str], columns: list[Cells], header: Header, reading: Reading, short: np.ndarray | None = None
) -> Source:
    """Drops what is not data from the rows below the header. `short` marks rows that lack fields."""
    file_rows = np.arange(len(columns[0].texts)) + header.body + 1
    blank, repeated = each_column(partial(_rows_equal_to, columns), [[""] * len(names), names], len(file_rows))
    repeated &= ~blank
    notes, totals = ([], []) if reading.last_row else _footer(columns, blank, header.numeric, short)
    keep = ~(blank | repeated)
    keep[notes + totals] = False
    _refuse_second_table(columns, blank & ~np.isin(file_rows, reading.skip_rows), repeated, file_rows)
    if short is not None and (short & keep).any():
        row = file_rows[short & keep][0]
        raise Problem(
            f"row {row} has fewer fields than the header, so its values may have shifted. Give it a separator for "
            f"each empty cell, or set separator: or header: if those were misjudged. {way_past(row)}"
        )
    if not keep.any():
        raise Problem(f"there are no data rows below the header in row {header.row + 1}. Export the file again.")
    left_out = {
        "above_header": list(range(1, header.row + 1)),
        "units" if header.units else "more_header": list(range(header.row + 2, header.body + 1)),
        "skipped": sorted(reading.skip_rows),
        "empty": np.setdiff1d(file_rows[blank], reading.skip_rows).tolist(),
        "repeated_header": file_rows[repeated].tolist(),
        "notes": file_rows[notes].tolist(),
        "totals": file_rows[totals].tolist(),
    }
    with_numbers = [row for row in notes if Kinds([_row(columns, row)], len(columns)).number[0, 1:].any()]
    warnings = [
        f"row {listing(rows)} of the file {cause}, and was left out"
        for rows, cause in (
            (left_out["totals"], "is labelled as a total"),
            (left_out.get("units"), "holds units or headings and no number"),
            (left_out["repeated_header"], "repeats the header"),
            (file_rows[with_numbers].tolist(), "looks like a note although it has a number (last_row: keeps it)"),
            (header.numbers_above and left_out["above_header"], "is above the likeliest header (header: sets it)"),
        )
        if rows
    ]
    if not keep.all():
        columns = [Cells(c.texts.filter(keep), None if c.numbers is None else c.numbers[keep]) for c in columns]
    named = [i for i, name in enumerate(names) if name.strip() or columns[i].texts.null_count < keep.sum()]
    record = {"header_row": header.row + 1, "rows_left_out": {why: at[:200] for why, at in left_out.items() if at}}
    source = Source([names[i] for i in named], [columns[i] for i in named], file_rows[keep], record, warnings)
    if source.names and not (rules := reading.typing(source.names)[source.names[0]]).type:
        _refuse_row_of_codes(source.columns[0].texts, file_rows[keep], rules.missing)
        warnings += [] if reading.last_row else _totals_kept(source.columns[0].texts, file_rows[keep])
    return source


def way_past(row: int) -> str:
    ending = f"; if the table ends above it, last_row: {row - 1}" if row > 2 else ""
    return f"If it is not data, set skip_rows: [{row}]{ending}."


def _row(columns: list[Cells], row: int) -> list[str]:
    return [(column.texts[row].as_py() or "").strip() for column in columns]


def _refuse_second_table(columns: list[Cells], blank: np.ndarray, repeated: np.ndarray, file_rows: np.ndarray) -> None:
    """The header again, under a title of its own."""
    for row in np.flatnonzero(repeated)[:50] if len(columns) > 1 else ():
        above = np.flatnonzero(~blank[:row])
        if len(above) > 1 and sum(map(bool, _row(columns, above[-1]))) == 1 and blank[above[-2] : row].any():
            raise Problem(
                f"a second table starts in row {file_rows[row]}. Set last_row: {file_rows[above[-2]]} to read the "
                f"first, or header: {file_rows[row]} to read the second."
            )


def _refuse_row_of_codes(first: pa.ChunkedArray, file_rows: np.ndarray, marks: Sequence[str]) -> None:
    """Near either end of the first column, a word among dates, or one with a colon, labels no observation."""
    count = len(first)
    ends = np.unique(np.r_[: min(count, 30), max(count - 30, 0) : count])
    texts = pc.utf8_trim_whitespace(first.take(ends).combine_chunks().fill_null(""))
    timed = are_dates(texts) | matches(texts, "^(1[5-9]|20)[0-9]{2}((0[1-9]|1[0-2])([0-3][0-9])?)?$")
    timed |= [is_period(text) for text in texts.to_pylist()]
    worded = matches(texts, r"^\pL") & ~timed & ~spell(texts).missing & ~among(texts, marks)
    at_edge = (ends < _EDGE_ROWS) | (ends >= count - _EDGE_ROWS)
    is_dated = timed.sum() > 5 and timed.mean() > 0.7 and timed[~at_edge].any() and not worded[~at_edge].any()
    headed = matches(texts, r"^\pL.*:$")
    if not is_dated:
        worded &= headed & at_edge & (headed[~at_edge].size > 0) & (not headed[~at_edge].any())
    if worded.any():
        position = int(worded.argmax())
        row = file_rows[ends[position]]
        raise Problem(
            f"row {row} starts with '{private(texts[position])}', unlike the others, so it may hold codes or a "
            f"summary. {way_past(row)} If it is data, correct the cell or give its column a type:."
        )


def _totals_kept(first: pa.ChunkedArray, file_rows: np.ndarray) -> list[str]:
    """A total at the head or in the middle cannot be told from a row of that name."""
    rows = file_rows[pc.is_in(first, pa.array(["Total", "TOTAL", "Subtotal", "Grand Total"], first.type)).to_numpy()]
    if not 0 < len(rows) <= len(file_rows) // 4:
        return []
    return [f"row {listing(rows)} of the file is labelled as a total, and was kept. A filter or skip_rows: drops it"]


def _rows_equal_to(columns: list[Cells], cells: list[str]) -> np.ndarray:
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
