"""Dates in their usual spellings."""

import pandas as pd
import pyarrow as pa

from regmill.data.numbers import matches
from regmill.problems import Problem

_TIME = r"([ T][0-9]{1,2}:[0-9]{2}.*)?$"
_LOOKS = (
    rf"^([0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}|[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.]([0-9]{{2}}){{1,2}}"
    rf"|[0-9]{{1,2}}[- ][A-Za-z]{{3,9}}[- ]([0-9]{{2}}){{1,2}}|[A-Za-z]{{3,9}} [0-9]{{1,2}},? [0-9]{{4}}){_TIME}"
)
_DAYS = [
    f"{a}{mark}{b}{mark}{year}" for mark in "/-." for a, b in (("%d", "%m"), ("%m", "%d")) for year in ("%Y", "%y")
]
_DAYS = [day for day in _DAYS if not day.startswith("%m.")]  # points are never month-first
_DAYS += [f"%d{mark}{month}{mark}{year}" for mark in "- " for month in ("%b", "%B") for year in ("%Y", "%y")]
_DAYS += [f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")] + ["%Y/%m/%d", "%Y.%m.%d"]
_FORMATS = [
    "ISO8601",
    *(day + time for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p") for day in _DAYS),
]


def look_like_dates(texts: pa.Array) -> bool:
    return len(texts) > 0 and matches(texts[:1000], _LOOKS).mean() > 0.5


def read_dates(texts: pd.Series, given: str | None) -> tuple[pd.Series, str | None]:
    """The dates, NaT where a text does not fit, and the trouble if day and month cannot be told apart."""
    sample = texts.dropna().iloc[:50]
    fitting = [given] if given else [form for form in _FORMATS if _parse(sample, form).notna().mean() > 0.5]
    readings = sorted(((_parse(texts, form), form) for form in fitting or ["ISO8601"]), key=lambda r: -r[0].count())
    best, form = readings[0]
    for other, other_form in readings[1:]:
        if other.count() == best.count() and not other.equals(best):
            example = texts[best.notna() & (best != other)].iloc[0]
            return best, (
                f"has dates like {example}, where day and month cannot be told apart. "
                f"Under columns, give it format: '{form}' or '{other_form}'."
            )
    return best, None


def _parse(texts: pd.Series, form: str) -> pd.Series:
    try:
        return pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")
    except ValueError as error:
        raise Problem(f"'{form}' is not a date format ({error}). Write one like %d/%m/%Y.", "columns") from None
