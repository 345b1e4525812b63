"""Dates and lengths of time in their usual spellings."""

import numpy as np
import pandas as pd
import pyarrow as pa

from regmill.data.numbers import matches
from regmill.data.options import Typing
from regmill.data.source import Column
from regmill.privacy import private
from regmill.problems import Problem

_TIME = r"([ T][0-9]{1,2}:[0-9]{2}.*)?$"
_LOOKS = (
    rf"^([0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}|[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.]([0-9]{{2}}){{1,2}}"
    rf"|[0-9]{{1,2}}[- ][A-Za-z]{{3,9}}[- ]([0-9]{{2}}){{1,2}}|[A-Za-z]{{3,9}} [0-9]{{1,2}},? [0-9]{{4}}"
    rf"|[0-9]{{2}}[A-Za-z]{{3}}[0-9]{{4}}){_TIME}"
)
_DAYS = [
    f"{a}{mark}{b}{mark}{year}" for mark in "/-." for a, b in (("%d", "%m"), ("%m", "%d")) for year in ("%Y", "%y")
]
_DAYS = [day for day in _DAYS if not day.startswith("%m.")]  # points are never month-first
_DAYS += [f"%d{mark}{month}{mark}{year}" for mark in "- " for month in ("%b", "%B") for year in ("%Y", "%y")]
_DAYS += [f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")] + ["%Y/%m/%d", "%Y.%m.%d"]
_DAYS += ["%y-%m-%d", "%d%b%Y"]
_FORMATS = [
    "ISO8601",
    *(day + time for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p") for day in _DAYS),
]
_OFFSET = r"(:[0-9]{2}(?:\.[0-9]+)?(?: [AP]M)?) ?(?:Z|(?:UTC|GMT)?[-+][0-9]{2}(?::?[0-9]{2})?|UTC|GMT)$"
_EXCELS_EARLIEST_YEAR = 1930
_SIXTIETHS = r"[0-5][0-9](?:\.[0-9]+)?"
_DURATION = rf"^(?P<sign>-?)(?P<first>[0-9]+):(?P<second>{_SIXTIETHS})(?::(?P<third>{_SIXTIETHS}))?$"
DURATION_FORMATS = ("%M:%S", "%H:%M", "%H:%M:%S")


def look_like_dates(texts: pa.Array) -> bool:
    return len(texts) > 0 and are_dates(texts[:1000]).mean() > 0.5


def are_dates(texts: pa.Array) -> np.ndarray:
    return matches(texts, _LOOKS)


def look_like_durations(texts: pa.Array) -> bool:
    return len(texts) > 0 and matches(texts[:1000], _DURATION).mean() > 0.8


def read_dates(texts: pd.Series, rules: Typing) -> Column:
    """NaT where a text does not fit. A time is the clock's as written, whatever its zone."""
    texts = texts.str.replace(_OFFSET, r"\1", regex=True)
    if rules.format:
        fitting = [rules.format.replace("%z", "").replace("%Z", "").removesuffix("Z").rstrip()]
    else:
        sample = texts.dropna().iloc[:50]
        fitting = [form for form in _FORMATS if _parse(sample, form).notna().mean() > 0.5] or ["ISO8601"]
    readings = sorted(((_parse(texts, form), form) for form in fitting), key=lambda reading: -reading[0].count())
    best, form = readings[0]
    column = _in_century(best, rules.earliest_year) if "%y" in form else Column(best)
    column.notes += [] if form == "ISO8601" else [f"dates read as {form}"]
    for other, other_form in readings[1:]:
        if other.count() == best.count() and not other.equals(best):
            column.trouble = (
                f"has dates like {private(texts[best.notna() & (best != other)].iloc[0])}, where day and month cannot "
                f"be told apart. Under columns, give it format: '{form}' or '{other_form}'."
            )
            break
    return column


def _in_century(dates: pd.Series, earliest: int | None) -> Column:
    """Two-digit years fall in the hundred years from the earliest. Excel's choice stands unless it splits them."""
    start = earliest or _EXCELS_EARLIEST_YEAR
    years = start + (dates.dt.year - start) % 100
    for shift in (years - dates.dt.year).dropna().unique():
        dates = dates.mask(years - dates.dt.year == shift, dates + pd.DateOffset(years=int(shift)))
    column, seen = Column(dates, notes=[f"two-digit years read as {start} to {start + 99}"]), np.unique(years.dropna())
    if not earliest and len(seen) > 1 and (gaps := np.diff(seen)).max() >= seen[0] + 100 - seen[-1]:
        first = int(seen[gaps.argmax() + 1])
        column.trouble = (
            "has two-digit years on both sides of 29 and 30, so their century cannot be told. Under columns, give it "
            f"earliest_year: {first - 100} or {first}, or whichever year they start from."
        )
    return column


def _parse(texts: pd.Series, form: str) -> pd.Series:
    try:
        return pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")
    except ValueError as error:
        raise Problem(f"'{form}' is not a date format ({error}). Write one like %d/%m/%Y.", "columns") from None


def read_durations(texts: pd.Series, form: str | None) -> Column:
    """In seconds; a time of day counts from midnight."""
    parts = texts.str.extract(_DURATION).replace("", None)
    first, second, third = (parts[name].astype(float) for name in ("first", "second", "third"))
    short = (60 * first + second) * (60 if form == "%H:%M" else 1)
    seconds = (3600 * first + 60 * second + third).fillna(short) * np.where(parts["sign"] == "-", -1, 1)
    column = Column(seconds, unit="seconds", notes=["times read as seconds"])
    if form not in ("%M:%S", "%H:%M") and len(unsure := texts[second.notna() & third.isna()]):
        column.trouble = (
            f"has times like {private(unsure.iloc[0])}, which could be minutes and seconds or hours and minutes. "
            "Under columns, give it format: '%M:%S' or '%H:%M' to count seconds, or type: category."
        )
    return column
