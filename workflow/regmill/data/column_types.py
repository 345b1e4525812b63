"""What each column means: numbers, dates or text."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regmill.config.columnwise import as_text, kind_of
from regmill.data.dates import look_like_dates, read_dates
from regmill.data.levels import clean_text
from regmill.data.numbers import CURRENCY, Spellings, among, matches, spell
from regmill.data.source import Cells, Column, Source

_CODE = r"^(0[0-9]+|[0-9]{16,})$"  # as a number, it would lose its leading zeros or its last digits
_MEASURE = r"^[<>~≈]? ?[-+]?[0-9][0-9.,]* ?[^0-9]{0,8}$"  # 12 kg, <5, 3.2*
_MOST_LEVELS_THAT_LOOK_MEASURED = 12


def type_columns(source: Source, rules: list[dict[str, Any]], options: dict[str, Any]) -> list[Column]:
    marks = options.get("missing", [])
    if not any(isinstance(column, Cells) for column in source.columns):
        return [_adjust(column, rule, options) for column, rule in zip(source.columns, rules, strict=True)]
    separator, decimal = source.reading.get("separator"), options.get("decimal")
    drafts = [_Draft(cells, rule, marks, decimal, separator) for cells, rule in zip(source.columns, rules, strict=True)]
    proven = {draft.mark for draft in drafts if draft.mark}
    of_file = "." if separator == "," and not proven else proven.pop() if len(proven) == 1 else None
    if of_file == "," and not decimal:  # what passed for 1.234 may then be a thousand and more
        drafts = [d if d.mark or d.plain is None else _Draft(d.cells, d.rules, marks, ",", separator) for d in drafts]
    return [draft.finish(decimal or draft.mark or of_file, source.file_rows) for draft in drafts]


def _adjust(column: Column, rules: dict[str, Any], options: dict[str, Any]) -> Column:
    """A column that its file has typed keeps that type, unless the config or its content says otherwise."""
    values, declared, marks = column.values, rules.get("type"), options.get("missing", [])
    kind = kind_of(values)
    if kind == "number" and declared not in ("text", "date"):
        result = _finite(values.to_numpy(), marks, None)
    elif kind == "date" and declared != "text":
        result = Column(values)
    else:
        texts = pa.chunked_array([pa.array(as_text(values), pa.string(), from_pandas=True)])
        draft = _Draft(Cells(texts), rules, marks, options.get("decimal"), None)
        if (column.levels and not declared) or draft.kind == "text":
            result = clean_text(as_text(values), rules, marks, typed_by_hand=False)
            result.levels = column.levels
        else:
            result = draft.finish(options.get("decimal") or draft.mark, None)
    result.label, result.trouble = column.label, column.trouble or result.trouble
    return result


class _Draft:
    """A column whose kind is known, waiting for the rest of the file to show which mark is the decimal one."""

    def __init__(
        self, cells: Cells, rules: dict[str, Any], marks: list[str], decimal: str | None, separator: str | None
    ) -> None:
        self.cells, self.rules, self.marks, self.separator = cells, rules, marks, separator
        self.mark: str | None = None
        declared = "date" if rules.get("format") else rules.get("type")
        self.kind = declared if declared in ("text", "date") else "number"
        self.plain = self.plain_numbers(decimal) if self.kind == "number" else None
        if self.plain is not None or declared == "text":
            return
        # Everything slow is done once per distinct text.
        encoded = pc.dictionary_encode(cells.texts.fill_null("").combine_chunks())
        self.codes, self.distinct = encoded.indices.to_numpy(), pc.utf8_trim_whitespace(encoded.dictionary)
        self.spelling: Spellings = spell(self.distinct)
        self.spelling.missing |= among(self.distinct, marks)
        self.native = np.zeros(len(self.codes), bool) if cells.numbers is None else ~np.isnan(cells.numbers)
        self.counts = np.bincount(self.codes[~self.native], minlength=len(self.distinct)) * ~self.spelling.missing
        if declared not in ("number", "date"):
            self.kind = self.guess_kind(is_label=declared == "category" or rules.get("names_rows", False))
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
            return values
        return None if pc.any(pc.match_substring_regex(texts, rf"[.eE]|{_CODE}")).as_py() else values

    def guess_kind(self, is_label: bool) -> str:
        present = self.counts > 0
        total, numeric = self.counts.sum(), self.spelling.numeric
        texts = self.distinct.filter(present)
        if (
            len(texts)
            and among(pc.utf8_lower(texts), ["true", "false", "vrai", "faux"]).all()
            and not self.native.any()
        ):
            return "truth"
        if look_like_dates(texts):
            return "date"
        codes = matches(texts, _CODE)
        are_codes = codes.any() and (is_label or codes.mean() > 0.5 or matches(texts, "^0[0-9]").any())
        if are_codes and not matches(texts, "[.,]").any():
            return "text"
        if is_label:
            return "number" if numeric[present].all() else "text"
        measured = numeric | matches(self.distinct, _MEASURE)
        if (measured & present).sum() > _MOST_LEVELS_THAT_LOOK_MEASURED:
            numeric = measured
        mostly = 2 * (self.counts[numeric].sum() + self.native.sum()) >= total + self.native.sum()
        # One word in most rows, such as "refused", among many different numbers is still a number column.
        varied = (numeric & present).sum() > max(_MOST_LEVELS_THAT_LOOK_MEASURED, 3 * (~numeric & present).sum())
        return "number" if mostly or varied else "text"

    def finish(self, decimal: str | None, file_rows: np.ndarray | None) -> Column:
        if self.plain is not None:
            return _finite(self.plain, self.marks, file_rows)
        if self.kind == "text":
            return clean_text(self.cells.texts.to_pandas(), self.rules, self.marks, typed_by_hand=True)
        if self.kind == "truth":
            true = among(pc.utf8_lower(self.distinct), ["true", "vrai"])
            return Column(pd.Series(np.where(self.spelling.missing, np.nan, true)[self.codes]))
        if self.kind == "date":
            dates, trouble = read_dates(self.distinct.to_pandas().mask(self.spelling.missing), self.rules.get("format"))
            column = Column(pd.Series(dates.to_numpy()[self.codes]), trouble=trouble)
            way_out = "is not a date like the others. Correct it, or give the column its format: or type: text."
        else:
            values = self.spelling.values(decimal or ".")[self.codes]
            if self.cells.numbers is not None:
                values = np.where(self.native, self.cells.numbers, values)
            column = _finite(values, self.marks, file_rows)
            column.trouble = self.trouble(decimal, values)
            way_out = (
                "is not a number. Correct it, list it under missing: if it marks a gap, "
                "or give the column type: category."
            )
        parsed = column.values.notna().to_numpy() if self.kind == "date" else ~np.isnan(values)
        stray = np.flatnonzero(~parsed & ~self.spelling.missing[self.codes])
        _add_faults(column, stray, self.distinct.take(self.codes[stray]).to_pylist(), way_out, file_rows)
        return column

    def trouble(self, decimal: str | None, values: np.ndarray) -> str | None:
        texts = self.distinct.filter(self.counts > 0)
        ambiguous = self.distinct.filter(self.spelling.ambiguous & (self.counts > 0))
        # A point is taken as decimal except among semicolons, the mark of a locale that groups with points.
        if decimal is None and len(ambiguous) and (self.separator == ";" or matches(ambiguous, ",").any()):
            return (
                f"has numbers like {ambiguous[0]}, where the mark could be decimal or could group thousands. "
                "Give the dataset decimal: '.' or decimal: ','."
            )
        signs = pc.extract_regex(texts.filter(matches(texts, CURRENCY)), f"(?P<sign>{CURRENCY})").field("sign")
        if len(currencies := Counter(signs.to_pylist())) > 1:
            return f"mixes the currencies {' and '.join(currencies)}. Convert it to one."
        percent = matches(self.distinct, "%$")[self.codes]
        bare = np.abs(values[~percent & ~np.isnan(values)])
        if percent.any() and bare.any() and (np.median(bare) <= 1 or self.native.any()):
            return "mixes percentages such as 42% with fractions such as 0.42. Write them all in one way."
        return None


def _finite(values: np.ndarray, marks: list[str], file_rows: np.ndarray | None) -> Column:
    codes: Any = spell(pa.array(marks, pa.string())).values(".") if marks else []
    if len(codes) and (coded := np.isin(values, codes)).any():  # such as -99
        values = np.where(coded, np.nan, values)
    infinite = np.flatnonzero(np.isinf(values))
    column = Column(pd.Series(np.where(np.isinf(values), np.nan, values) if len(infinite) else values, copy=False))
    way_out = "is infinite. Correct it, or filter the row out by another column."
    _add_faults(column, infinite, values[infinite].tolist(), way_out, file_rows)
    return column


def _add_faults(column: Column, rows: np.ndarray, cells: list[Any], cause: str, file_rows: np.ndarray | None) -> None:
    if len(rows):
        places = [""] * len(rows) if file_rows is None else [f" (row {row} of the file)" for row in file_rows[rows]]
        if column.faults is None:
            column.faults = pd.Series(index=column.values.index, dtype="str")
        column.faults.iloc[rows] = [f"'{cell}'{place} {cause}" for cell, place in zip(cells, places, strict=True)]
