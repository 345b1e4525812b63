"""Which row of a file names its columns."""

import itertools
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from regmill.data.numbers import spell
from regmill.data.options import Reading
from regmill.data.source import require_few_columns
from regmill.problems import Problem

Rows = list[list[str]]
HEAD_ROWS = 200
_UNIT = re.compile(r"[(\[][^,]*[)\]]|[-–%$€£°#]+|years?|[kcm]?[gm]|eur|usd|percent|pct|index|count|number", re.I)
_NEARLY_A_NUMBER = re.compile(r"[<>≤≥~] ?[-+]?[0-9.,]+|[-+]?inf(inity)?", re.I)
_YEAR = re.compile(r"(19|20)[0-9]{2}")


@dataclass
class Header:
    row: int  # from 0
    names: list[str]
    body: int  # where the data starts
    numeric: np.ndarray  # which columns mostly hold numbers
    units: bool = False  # a row of units was passed over
    numbers_above: bool = False  # rows above it look like data


class Kinds:
    """Which cells of some rows are filled, which are numbers or words, and which words recur in their column."""

    def __init__(self, rows: Rows, width: int, marks: Collection[str] = ()) -> None:
        flat = [cell.strip() for row in rows for cell in (row + [""] * width)[:width]]
        spelling = spell(pa.array(flat, pa.string()))
        self.filled = np.array([bool(cell) for cell in flat], bool).reshape(-1, width)
        self.number = spelling.numeric.reshape(-1, width)
        self.word = ~self.number & ~spelling.missing.reshape(-1, width)
        words = [(int(at) % width, flat[at]) for at in np.flatnonzero(self.word)]
        self.word[self.word] = [text not in marks and not _NEARLY_A_NUMBER.fullmatch(text) for _, text in words]
        seen = Counter(words)
        self.recurs = np.zeros_like(self.word)
        self.recurs[self.word] = [seen[int(at) % width, flat[at]] > 1 for at in np.flatnonzero(self.word)]


def require_rows(count: int, reading: Reading) -> None:
    if reading.header and reading.header > count + 1:
        raise Problem(f"the file has no row {reading.header}. Give the number of the row of column names.", "header")
    for key, row in (("last_row", reading.last_row or 0), ("skip_rows", max(reading.skip_rows, default=0))):
        if row > count:
            raise Problem(f"there is no row {row}: the last is {count}. Count rows as a spreadsheet shows them.", key)


def find_header(rows: Rows, reading: Reading) -> Header:
    width, given = max(map(len, rows), default=0), reading.header
    require_few_columns(width)
    rows = rows[: max((given or 0) + 30, 400_000 // max(width, 1))]
    if not any(cell.strip() for row in rows for cell in row):
        raise Problem("the file is empty. Export it again.")
    if given and given > len(rows):
        raise Problem(f"the file has no row {given}. Give the number of the row of column names.", "header")
    kinds = Kinds(rows, width, reading.missing)
    counts = kinds.filled.sum(axis=1)
    used = np.flatnonzero(counts)
    late = used[len(used) // 3 :]
    numeric = kinds.number[late].sum(axis=0) > kinds.word[late].sum(axis=0)
    words, numbers = kinds.word[:, numeric].sum(axis=1), kinds.number[:, numeric].sum(axis=1)
    # A row of names has words over most of the number columns. A data row has a stray one, or levels that recur.
    has_levels = (kinds.recurs & ~numeric)[:, kinds.recurs[late].mean(axis=0) > 0.3].any(axis=1)
    wordy = np.where((words > numbers) & (2 * words > numeric.sum()), words, 0)
    counts += (counts > 0) & ~kinds.filled[:, 0] & kinds.filled[late, 0].all()  # R and pandas leave a corner empty
    wide = used[counts[used] >= 0.6 * np.percentile(counts[used], 75)]
    row = given - 1 if given else _likeliest_header(rows, wide, wordy * ~has_levels, numbers, counts)
    if not given and _looks_like_data(rows[row], kinds, row):
        raise Problem(f"row {row + 1} holds numbers, not column names. Add a row of names, or set header: {row + 1}.")
    for first in range(max(row - 2, 0), min(row + 1, len(rows) - 2)):
        if any(cell.startswith('{"ImportId"') for cell in rows[first + 2]):  # Qualtrics: names, questions, ids
            return Header(first, rows[first], first + 3, numeric)
    for first in range(max(row - 2, 0), min(row + 1, len(rows) - 2)):
        if names := _names_with_tickers(*rows[first : first + 3]):
            return Header(first, names, first + 3, numeric)
    below = row + 1
    if below + 1 < len(rows) and (joined := _joined_with_years(*rows[row : below + 2])):
        return Header(row, joined, below + 1, numeric)
    may_be_units = below < len(rows) and numeric.any() and counts[below] and not (numbers[below] or has_levels[below])
    units = bool(may_be_units and _is_units(rows[below], wordy[below] > 1))
    numbers_above = not given and bool((2 * numbers[wide[wide < row]] > numeric.sum()).any())
    return Header(row, rows[row], below + units, numeric, units, numbers_above)


def _names_with_tickers(upper: list[str], lower: list[str], index: list[str]) -> list[str] | None:
    """Yahoo's prices have a row of measures, a row of tickers and a row with the name of the dates."""
    if {*upper[:1], *lower[:1]} != {"Price", "Ticker"} or len(upper) != len(lower) or not index or any(index[1:]):
        return None
    measures, tickers = (upper[1:], lower[1:]) if upper[0] == "Price" else (lower[1:], upper[1:])
    return [index[0], *(map(" ".join, zip(measures, tickers, strict=True)) if len(set(tickers)) > 1 else measures)]


def _likeliest_header(rows: Rows, wide: np.ndarray, wordy: np.ndarray, numbers: np.ndarray, counts: np.ndarray) -> int:
    """The last row of names before the data. Years make a header of numbers; then it is the first wide row."""
    best, run = int(wide[0]), 0
    for row in map(int, wide):
        after_gap = row > 0 and counts[row - 1] == 0
        # One word alone could be a stray cell, and does not outdo an equally full row just above.
        outdoes = wordy[row] > (not after_gap and counts[row] == counts[best]) and counts[row] >= counts[best]
        if outdoes and row > best and (run == 0 or after_gap):
            if rows[row] != rows[best] and (after_gap or not _is_units(rows[row], wordy=False)):
                best, run = row, 0
        elif row > best and numbers[row]:
            run += 1
            if run == 3:
                break
    return best


def _joined_with_years(upper: list[str], lower: list[str], first_data: list[str]) -> list[str] | None:
    """GDP above 2020 and 2021 names the columns GDP 2020 and GDP 2021."""
    years = [bool(_YEAR.fullmatch(cell.strip())) for cell in lower]
    unlabelled = all(
        year or cell.strip() in ("", name.strip()) for year, cell, name in zip(years, lower, upper, strict=False)
    )
    if (
        sum(years) < 2
        or not unlabelled
        or any(y and _YEAR.fullmatch(c.strip()) for y, c in zip(years, first_data, strict=False))
    ):
        return None
    upper = upper + [""] * (len(lower) - len(upper))
    spanning = itertools.accumulate(upper, _own_or_left)
    return [
        f"{span} {cell}" if year else name
        for span, cell, year, name in zip(spanning, lower, years, upper, strict=False)
    ]


def _own_or_left(left: str, own: str) -> str:
    return own.strip() or left


def _is_units(row: list[str], wordy: bool) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    marked = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return marked == len(cells) or (len(cells) > 1 and (wordy or 2 * marked > len(cells)))


def _looks_like_data(cells: list[str], kinds: Kinds, row: int) -> bool:
    numbers = [cells[column].strip() for column in np.flatnonzero(kinds.number[row])]
    fractions = any(not cell.isdigit() for cell in numbers)
    return 2 * len(numbers) >= kinds.filled[row].sum() and (fractions or len(set(numbers)) < len(numbers))
