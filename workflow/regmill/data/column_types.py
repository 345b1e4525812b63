"""What each column means: numbers, dates, periods or text. A declared type beats every guess."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from regmill.config.columnwise import as_text, kind_of
from regmill.config.periods import is_period, read_period, read_periods, sort_as_written
from regmill.data.cell_bytes import are_plain_integers, have_equal_decimals
from regmill.data.dates import DURATION_FORMATS, look_like_dates, look_like_durations, read_dates, read_durations
from regmill.data.levels import clean_text, marks_noted
from regmill.data.numbers import BROKEN_FORMULA, CURRENCY, FLAGS, MISSING_TEXT, NEVER_CALCULATED, among, matches, spell
from regmill.data.options import Reading, Typing
from regmill.data.source import Cells, Column, Source
from regmill.data.threads import each_column
from regmill.privacy import private

_CODE = r"^(0[0-9]+|[0-9]{16,})$"  # as a number, it would lose its leading zeros or its last digits
_MEASURE = r"^[<>~≈]? ?[-+]?[0-9][0-9.,]* ?[^0-9]{0,8}$"  # 12 kg, <5, 3.2*
_MOST_LEVELS_THAT_LOOK_MEASURED = 12
_FOOT_ROWS = 20
_STRAY = {
    "number": "is not a number. Correct it, list it under missing: if it marks a gap, or give the column "
    "type: category.",
    "date": "is not a date like the others. Correct it, or give the column its format: or type: text.",
    "duration": "is not a time like the others. Correct it, or give the column type: text.",
    "period": "is not a period like 2010-01 or 2010Q1, of the same length as the others. Correct it.",
}


def type_columns(source: Source, reading: Reading) -> list[Column]:
    typing, decimal = reading.typing(source.names), reading.decimal
    pairs = [(column, typing[name]) for name, column in zip(source.names, source.columns, strict=True)]
    if not any(isinstance(column, Cells) for column in source.columns):
        return [retype(column, rules, decimal) for column, rules in pairs]
    separator = source.reading.get("separator")
    drafts = each_column(lambda pair: _Draft(*pair, decimal, separator), pairs, len(pairs[0][0].texts))
    proven = {draft.mark for draft in drafts if draft.mark}
    of_file = proven.pop() if len(proven) == 1 else None
    if of_file == "," and not decimal:  # what passed for 1.234 may then be a thousand and more
        drafts = [d if d.mark or d.plain is None else _Draft(d.cells, d.rules, ",", separator) for d in drafts]
    return [draft.finish(decimal or draft.mark or of_file, source.file_rows) for draft in drafts]


def retype(column: Column, rules: Typing, decimal: str | None = None) -> Column:
    """A column that has a type keeps it, unless the config or its content says otherwise."""
    values, declared = column.values, _declared(rules)
    kind = kind_of(values)
    if kind == "number" and declared in (None, "number", "category", "duration"):
        result = _finite(values.to_numpy(), rules.missing, None)
    elif kind == "date" and declared in (None, "date", "category"):
        result = Column(values.mask(as_text(values).isin(rules.missing)) if rules.missing else values)
    else:
        if column.levels and declared in (None, "category") and not read_periods(column.levels):
            rules = replace(rules, type="text")
        texts = pa.chunked_array([pa.array(as_text(values), pa.string(), from_pandas=True)])
        draft = _Draft(Cells(texts), rules, decimal, None, typed_by_hand=False)
        result = draft.finish(decimal or draft.mark, None)
        result.levels = column.levels if draft.kind == "text" else None
    if column.faults is not None:
        result.faults = column.faults if result.faults is None else column.faults.fillna(result.faults)
    result.label, result.unit, result.reference = column.label, column.unit or result.unit, column.reference
    result.trouble, result.notes = column.trouble or result.trouble, column.notes + result.notes
    return result


def _declared(rules: Typing) -> str | None:
    if rules.format and rules.type != "period":
        return "duration" if rules.format in DURATION_FORMATS else "date"
    return rules.type or ("category" if rules.levels else None)


class _Draft:
    """A column whose kind is known, waiting for the rest of the file to show which mark is the decimal one."""

    def __init__(
        self, cells: Cells, rules: Typing, decimal: str | None, separator: str | None, typed_by_hand: bool = True
    ) -> None:
        self.cells, self.rules, self.separator, self.typed_by_hand = cells, rules, separator, typed_by_hand
        self.mark: str | None = None
        self.declared = _declared(rules)
        self.kind = "number" if self.declared in (None, "category") else str(self.declared)
        self.plain = self.plain_numbers(decimal) if self.kind == "number" else None
        if self.plain is not None or self.kind == "text":
            return
        # Everything slow is done once per distinct text.
        encoded = pc.dictionary_encode(cells.texts.fill_null("").combine_chunks())
        self.codes, self.distinct = encoded.indices.to_numpy(), pc.utf8_trim_whitespace(encoded.dictionary)
        self.spelling = spell(self.distinct)
        self.spelling.missing |= among(self.distinct, rules.missing)
        self.native = np.zeros(len(self.codes), bool) if cells.numbers is None else ~np.isnan(cells.numbers)
        self.counts = np.bincount(self.codes[~self.native], minlength=len(self.distinct)) * ~self.spelling.missing
        self.counts[matches(self.distinct, BROKEN_FORMULA)] = 0
        self.texts = self.distinct.filter(self.counts > 0)
        if self.declared in (None, "category"):
            self.kind = self.guess_kind()
        votes = {mark: self.counts[self.spelling.proves(mark)].sum() for mark in ".,"}
        if self.kind == "number" and any(votes.values()):
            self.mark = max(votes, key=votes.__getitem__)

    def plain_numbers(self, decimal: str | None) -> np.ndarray | None:
        """The quick way, for a column that holds nothing but numbers as a program writes them."""
        texts = self.cells.texts
        if self.cells.numbers is not None and np.isnan(self.cells.numbers).sum() == texts.null_count:
            return self.cells.numbers
        try:
            head = spell(texts[:100].combine_chunks())
            values = pc.cast(texts, pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        if (
            (head.proves(".").any() or self.separator == ",")
            and decimal != ","
            and (values[:100] > np.floor(values[:100])).any()
        ):
            self.mark = "." if head.proves(".").any() else None
            return None if _may_hide_codes(texts, values) else values
        return values if are_plain_integers(texts) else None

    def guess_kind(self) -> str:
        present, texts, is_category = self.counts > 0, self.texts, self.declared == "category"
        total, numeric = self.counts.sum(), self.spelling.numeric
        is_label, all_text = is_category or self.rules.names_rows, len(texts) and not self.native.any()
        if all_text and among(pc.utf8_lower(texts), ["true", "false", "vrai", "faux"]).all():
            return "truth"
        if look_like_dates(texts) and (not is_category or matches(texts, "^[0-9]{4}-[0-9]{2}-[0-9]{2}").all()):
            return "date"
        if all_text and not is_category and is_period(texts[0].as_py()) and read_periods(texts.to_pylist()):
            return "period"
        if not is_label and look_like_durations(texts):
            return "duration"
        codes = matches(texts, _CODE)
        are_codes = codes.any() and (is_label or codes.mean() > 0.5 or matches(texts, "^0[0-9]").any())
        if are_codes and not matches(texts, "[.,]").any():
            return "text"
        if is_label:
            # A dash may be a gap among measurements, but among categories it is one of them.
            gaps = among(self.distinct, [*MISSING_TEXT, "NA", *self.rules.missing])
            as_numbers = numeric[present].all() and not matches(texts, FLAGS).any() and not self.merged(".")
            return "number" if as_numbers and (gaps | ~self.spelling.missing).all() else "text"
        measured = numeric | matches(self.distinct, _MEASURE)
        if measured.sum() > _MOST_LEVELS_THAT_LOOK_MEASURED:
            numeric = measured
        mostly = 2 * (self.counts[numeric].sum() + self.native.sum()) >= total + self.native.sum()
        # One word in most rows, such as "refused", among many different numbers is still a number column.
        varied = (numeric & present).sum() > max(_MOST_LEVELS_THAT_LOOK_MEASURED, 3 * (~numeric & present).sum())
        return "number" if mostly or varied else "text"

    def merged(self, decimal: str, least_rows: int = 1) -> list[str]:
        """Two texts that are one number, such as 1.1 and 1.10. 1 and 1.0 are never different codes."""
        values = self.spelling.values(decimal)
        if decimal == "." and matches(self.texts, ",").any() and np.isnan(values[self.counts > 0]).any():
            values = self.spelling.values(",")
        texts = pc.replace_substring_regex(self.distinct, r"[.,]0+$", "").to_pandas()
        rows = np.bincount(self.codes, minlength=len(values))
        found = pd.DataFrame({"text": texts, "value": values})[rows >= least_rows].dropna().drop_duplicates()
        twice = found.value[found.value.duplicated()]
        return found.text[found.value == twice.iloc[0]].tolist()[:2] if len(twice) else []

    def finish(self, decimal: str | None, file_rows: np.ndarray | None) -> Column:
        if self.plain is not None:
            return _finite(self.plain, self.rules.missing, file_rows)
        if self.kind == "text":
            column = clean_text(self.cells.texts.to_pandas(), self.rules, self.typed_by_hand)
            broken = column.values.str.startswith("#").to_numpy(bool, na_value=False, copy=True)
            broken[broken] = column.values[broken].str.fullmatch(BROKEN_FORMULA)
            rows = np.flatnonzero(broken)
            _add_faults(column, rows, column.values.iloc[rows].tolist(), "", file_rows)
            column.values = column.values.mask(broken) if len(rows) else column.values
            return column
        column = self.numbers(decimal, file_rows) if self.kind == "number" else self.from_distinct()
        column.notes += marks_noted(self.distinct.filter(self.spelling.missing).to_pylist())
        unread = column.values.isna().to_numpy() & ~self.spelling.missing[self.codes]
        if self.kind == "number":
            unread &= ~self.native & ~self.spelling.fits[decimal or "."][self.codes]
        stray = np.flatnonzero(unread)
        cells = self.distinct.take(self.codes[stray]).to_pylist()
        _add_faults(column, stray, cells, _STRAY.get(self.kind, ""), file_rows)
        return column

    def from_distinct(self) -> Column:
        texts = self.distinct.to_pandas().mask(self.spelling.missing)
        if self.kind == "truth":
            column = Column(texts.str.lower().map({"true": 1.0, "vrai": 1.0, "false": 0.0, "faux": 0.0}).astype(float))
        elif self.kind == "duration":
            column = read_durations(texts, self.rules.format)
        else:
            column = (read_dates if self.kind == "date" else _read_periods)(texts, self.rules)
        column.values = pd.Series(column.values.array.take(self.codes))
        return column

    def numbers(self, decimal: str | None, file_rows: np.ndarray | None) -> Column:
        values = self.spelling.values(decimal or ".")[self.codes]
        if self.cells.numbers is not None:
            values = np.where(self.native, self.cells.numbers, values)
        column = _finite(values, self.rules.missing, file_rows)
        column.trouble = self.mixed_notation(decimal, values) or self.doubt_of_codes(decimal or ".", values)
        if flagged := self.counts[matches(self.distinct, FLAGS) & self.spelling.numeric].sum():
            column.notes.append(f"letters after a number read as flags, and dropped from {flagged:,} of its cells")
        return column

    def doubt_of_codes(self, decimal: str, values: np.ndarray) -> str | None:
        """Classes 5 b and 5 c, or items 1.1 and 1.10, recur. Measurements that are spelt in two ways rarely do."""
        flagged = matches(self.texts, FLAGS)
        if self.declared or (2 * len(self.texts) > self.counts.sum() and not flagged.all()):
            return None
        whole = not (values % 1 > 0).any()
        pair = self.merged(decimal, 1 if flagged.all() else 2) if whole or not flagged.any() else []
        if not pair or not _differ_in_letters_or_zeros(*pair):
            return None
        return (
            f"has both '{private(pair[0])}' and '{private(pair[1])}', which could be one number or two codes. "
            "Under columns, give it type: number or type: category."
        )

    def mixed_notation(self, decimal: str | None, values: np.ndarray) -> str | None:
        ambiguous = self.distinct.filter(self.spelling.ambiguous & (self.counts > 0))
        ambiguous = ambiguous.filter(~matches(ambiguous, r"^[-(]?[$£]"))
        # A point is taken as decimal except among semicolons, the mark of a locale that groups with points.
        if decimal is None and len(ambiguous) and (self.separator == ";" or matches(ambiguous, ",").any()):
            return (
                f"has numbers like {private(ambiguous[0])}, where the mark could be decimal or could group thousands. "
                "Give the dataset decimal: '.' or decimal: ','."
            )
        signs = pc.extract_regex(self.texts.filter(matches(self.texts, CURRENCY)), f"(?P<sign>{CURRENCY})")
        if len(currencies := Counter(signs.field("sign").to_pylist())) > 1:
            return f"mixes the currencies {' and '.join(currencies)}. Convert it to one."
        percent = matches(self.distinct, "%$")[self.codes]
        bare = np.abs(values[~percent & ~np.isnan(values)])
        if percent.any() and bare.any() and (np.median(bare) <= 1 or self.native.any()):
            return "mixes percentages such as 42% with fractions such as 0.42. Write them all in one way."
        return None


def _differ_in_letters_or_zeros(first: str, second: str) -> bool:
    return bool(re.search(FLAGS, first) or re.search(FLAGS, second)) or first.rstrip("0") == second.rstrip("0")


def _may_hide_codes(texts: pa.ChunkedArray, values: np.ndarray) -> bool:
    """Whether a number is there with and without a final zero. Fixed and shortest formats are cleared quickly."""
    if have_equal_decimals(texts):
        return False
    padded = pc.ends_with(texts, "0").fill_null(False).to_numpy()
    if not (candidates := values[padded][values[padded] % 1 > 0]).size:
        return False
    return bool(pd.Series(values[~padded]).isin(candidates[:1000]).any())


def _read_periods(texts: pd.Series, rules: Typing) -> Column:
    if rules.format:
        texts = read_dates(texts, rules).values.dt.strftime("%Y-%m")
    elif rules.type == "period":  # months as 201001, or as the dates that a spreadsheet makes of them
        texts = texts.str.replace(r"^([0-9]{4})(?:([0-9]{2})|-([0-9]{2})-01)$", r"\1-\2\3", regex=True)
    known = texts.dropna().tolist()
    if periods := read_periods(known):
        spelt = dict(zip(known, known if sort_as_written(known) else map(str, periods), strict=True))
    else:
        some = {text: period for text in known if (period := read_period(text))}
        lengths = Counter(period.length for period in some.values())
        spelt = {text: str(one) for text, one in some.items() if one.length == lengths.most_common(1)[0][0]}
    changed = [f"periods such as {old} written as {new}" for old, new in spelt.items() if old != new]
    return Column(texts.map(spelt).astype("str"), notes=changed[:1])


def _finite(values: np.ndarray, marks: Sequence[str], file_rows: np.ndarray | None) -> Column:
    codes = [float(mark) for mark in marks if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?", mark)]
    if codes and (coded := np.isin(values, codes)).any():  # such as -99
        values = np.where(coded, np.nan, values)
    infinite = np.flatnonzero(np.isinf(values))
    column = Column(pd.Series(np.where(np.isinf(values), np.nan, values) if len(infinite) else values, copy=False))
    way_out = "is infinite. Correct it, or filter the row out by another column."
    _add_faults(column, infinite, values[infinite].tolist(), way_out, file_rows)
    return column


def _add_faults(column: Column, rows: np.ndarray, cells: list, cause: str, file_rows: np.ndarray | None) -> None:
    if not len(rows):
        return
    causes = {cell: _fault_of_formula(str(cell)) for cell in set(cells)}
    places = [""] * len(rows) if file_rows is None else [f" (row {row} of the file)" for row in file_rows[rows]]
    faults = [
        causes[cell].format(place) if causes[cell] else f"'{private(cell)}'{place} {cause}"
        for cell, place in zip(cells, places, strict=True)
    ]
    if file_rows is not None and not causes[cells[0]] and (last := _last_row_above(int(rows[0]), file_rows)):
        faults[0] += f" If the table ends above it, set last_row: {last}."
    if column.faults is None:
        column.faults = pd.Series(index=column.values.index, dtype="str")
    column.faults.iloc[rows] = faults


def _fault_of_formula(cell: str) -> str:
    if cell == NEVER_CALCULATED:
        return "its cell{} has a formula that was never calculated. Open the workbook, recalculate it, and save it."
    if re.match(BROKEN_FORMULA, cell):
        return f"{cell}{{}} is a formula's error. Mend the cell, or set missing: ['{cell}'] if it marks a gap."
    return ""


def _last_row_above(row: int, file_rows: np.ndarray) -> int | None:
    """Where the table would end if this row were a note, or the start of a second table."""
    for above in range(row - 1, max(row - 4, 0), -1):
        if file_rows[above + 1] > file_rows[above] + 1:
            return int(file_rows[above])
    return int(file_rows[row - 1]) if row >= max(len(file_rows) - _FOOT_ROWS, len(file_rows) // 2, 1) else None
