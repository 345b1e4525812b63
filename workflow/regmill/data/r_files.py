"""R's rds and RData files. rdata parses them, and nothing in them is run.

Its own converter drops labels and leaves dates as numbers, so the columns are made here from the parsed tree.
"""

import io
import warnings
from typing import Any

import numpy as np
import pandas as pd

from regmill.config.names import tidy
from regmill.config.periods import Period
from regmill.data.labelled import apply_labels
from regmill.data.options import Reading
from regmill.data.source import Column, Source, require_small
from regmill.problems import Problem, listing, suggest

_SECONDS_IN = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_PERIODS = {2: "half", 4: "quarter", 12: "month"}
_LATIN_1 = 4  # a flag on a text


def read_r(file: io.BytesIO, reading: Reading, suffix: str) -> Source:
    from rdata import parser

    def bounded(expand: Any) -> Any:  # 1:1e9 is stored in a few bytes
        return lambda state: require_small(8 * int(state.value[0])) or expand(state)  # type: ignore[func-returns-value]

    expanders = {
        name: bounded(one) if name.startswith(b"compact") else one for name, one in parser.DEFAULT_ALTREP_MAP.items()
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = parser.parse_data(file.getvalue(), altrep_constructor_dict=expanders)
    except Problem:
        raise
    except Exception:  # it raises whatever a damaged file leads it to
        raise Problem("this is not an R file that can be read. Save the table alone, with saveRDS().") from None
    reader = _Reader(reading.encoding or parsed.extra.encoding or "utf-8")
    objects = reader.pairs(parsed.object) if parsed.object.info.type.name == "LIST" else {"": parsed.object}
    tables = [name for name, one in objects.items() if reader.is_table(one)]
    if not tables:
        raise Problem("the file holds no data frame, matrix or time series. Save one with saveRDS().")
    if reading.member and reading.member not in tables and len(tables) > 1:
        raise Problem(f"the file has no table '{reading.member}'. {suggest(reading.member, tables)}", "member")
    if len(tables) > 1 and not reading.member:
        raise Problem(f"the file holds several tables: {listing(tables, 12)}. Choose one with member: {tables[0]}.")
    name = reading.member if reading.member in tables else tables[0]
    try:
        return reader.table(objects[name], name or "value", reading)
    except (UnicodeError, LookupError):
        raise Problem("the file's text is in another encoding. Set encoding:, as in encoding: windows-1252.") from None


class _Reader:
    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def pairs(self, chain: Any) -> dict[str, Any]:
        found = {}
        while chain is not None and chain.info.type.name == "LIST":
            found[(chain.tag.referenced_object or chain.tag).value.value.decode(errors="replace")] = chain.value[0]
            chain = chain.value[1]
        return found

    def texts(self, vector: Any) -> list[Any]:
        if vector is None or vector.info.type.name != "STR":
            return []
        return [
            None
            if one.value is None
            else one.value.decode("cp1252" if one.info.gp & _LATIN_1 else "utf-8" if one.info.gp else self.encoding)
            for one in vector.value
        ]

    def is_table(self, one: Any) -> bool:
        about = self.pairs(one.attributes)
        is_matrix = "dim" in about and len(about["dim"].value) == 2
        is_numeric = one.info.type.name in ("INT", "REAL") and (is_matrix or "tsp" in about)
        return is_numeric or "data.frame" in self.texts(about.get("class"))

    def table(self, one: Any, name: str, reading: Reading) -> Source:
        about = self.pairs(one.attributes)
        if one.info.type.name == "VEC":
            names, row_names = self.texts(about.get("names")), self.texts(about.get("row.names"))
            count = (
                abs(int(rows[-1]))
                if not row_names and np.ma.is_masked(rows := about["row.names"].value)
                else len(about["row.names"].value)
            )
            source = Source(names, [self.column(vector, count) for vector in one.value])
            typing = reading.typing(source.names)
            for heading, column, vector in zip(source.names, source.columns, one.value, strict=True):
                if codes := self.pairs(vector.attributes).get("labels"):  # haven's, from Stata or SPSS
                    labels = map(tidy, self.texts(self.pairs(codes.attributes).get("names")))
                    labels_of = dict(zip(self.texts(codes) or _numbers(codes).tolist(), labels, strict=False))
                    source.warnings += apply_labels(column, heading, labels_of, typing[heading])
            first = [("rownames", pd.Series(row_names, dtype="str"))] if row_names else []
        else:
            width = int(about["dim"].value[1]) if "dim" in about else 1
            row_names, names = map(self.texts, about["dimnames"].value) if "dimnames" in about else ([], [])
            values = _numbers(one).reshape(width, -1)
            names = names or ([name] if width == 1 else [""] * width)
            source = Source(names, [Column(pd.Series(column)) for column in values])
            first = [("rownames", pd.Series(row_names, dtype="str"))] if row_names else []
            first += (
                [("time", _times(about["tsp"].value[0], about["tsp"].value[2], values.shape[1]))]
                if "tsp" in about
                else []
            )
        for heading, values in first:
            source.names.insert(0, heading)
            source.columns.insert(0, Column(values))
        return source

    def column(self, vector: Any, count: int) -> Column:
        about = self.pairs(vector.attributes)
        classes, kind = self.texts(about.get("class")), vector.info.type.name
        column = Column(pd.Series(np.full(count, np.nan)), label=next(iter(self.texts(about.get("label"))), None))
        if kind not in ("STR", "INT", "REAL", "LGL") or len(vector.value) != count:
            column.trouble = "holds a list or a matrix. Save it as plain columns."
        elif kind == "STR":
            column.values = pd.Series(self.texts(vector), dtype="str")
        elif "factor" in classes:
            levels = self.texts(about["levels"])
            column.values = pd.Series(
                pd.array([None, *levels], "str").take(np.nan_to_num(_numbers(vector)).astype(int))
            )
            column.levels = list(dict.fromkeys(tidy(level) for level in levels if level))
        elif "integer64" in classes:
            whole = np.asarray(vector.value, float).view(np.int64)
            column.values = pd.Series(whole).astype("str").mask(whole == np.iinfo(np.int64).min)
        elif "Date" in classes or "POSIXct" in classes:
            moments = pd.to_datetime(
                pd.Series(_numbers(vector)), unit="D" if "Date" in classes else "s", utc=True, errors="coerce"
            )
            zone = next(iter(self.texts(about.get("tzone"))), "")
            column.values = moments.dt.tz_convert(zone or "UTC").dt.tz_localize(None).dt.as_unit("us")
            column.notes += (
                ["times read in UTC, as the file names no zone"] if "POSIXct" in classes and not zone else []
            )
        elif "difftime" in classes:
            column.values, column.unit = (
                pd.Series(_numbers(vector) * _SECONDS_IN[self.texts(about["units"])[0]]),
                "seconds",
            )
        else:
            column.values = pd.Series(_numbers(vector))
        return column


def _numbers(vector: Any) -> np.ndarray:
    values = np.ma.filled(np.ma.asarray(vector.value).astype(float), np.nan)
    return np.where(np.isnan(values), np.nan, values)  # R's NA is a NaN that makes arithmetic warn


def _times(start: float, frequency: float, count: int) -> pd.Series:
    if frequency not in _PERIODS or not 1500 <= start < 2200:
        return pd.Series(start + np.arange(count) / frequency)
    places = (divmod(round(start * frequency) + step, int(frequency)) for step in range(count))
    return pd.Series([str(Period(year, part + 1, _PERIODS[int(frequency)])) for year, part in places], dtype="str")
