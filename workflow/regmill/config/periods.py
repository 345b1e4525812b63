"""Months, quarters and the like, as statistical offices and Stata write them.

A column of periods is text, spelt so that its alphabetical order is its order in time.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

PER_YEAR = {"year": 1, "half": 2, "quarter": 4, "month": 12, "week": 53}
_SPELLINGS = {"half": "{}H{}", "quarter": "{}Q{}", "month": "{}-{:02}", "week": "{}W{:02}"}
_LETTERS = {"h": "half", "s": "half", "q": "quarter", "t": "quarter", "k": "quarter", "m": "month", "w": "week"}
_MONTH_NAMES = (
    "jan january janv janvier januar|feb february févr février februar|mar march mars mär märz|apr april avr avril|"
    "may mai|jun june juin juni|jul july juil juillet juli|aug august août|sep sept september septembre|"
    "oct october octobre okt oktober|nov november novembre|dec december déc décembre dez dezember"
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split("|"), 1) for name in names.split()}
_YEAR = r"(?P<year>1[5-9][0-9]{2}|2[01][0-9]{2})"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_YEAR}[-:/ ]?(?P<letter>[hsqtkmw])(?P<part>[0-9]{{1,2}})",
        rf"(?P<letter>[hsqtkmw])(?P<part>[0-9]{{1,2}})[-/ ]{_YEAR}",
        rf"(?P<part>[1-4])(?P<letter>[hq])[- ]?{_YEAR}",
        rf"{_YEAR}[-:/](?P<part>[0-9]{{1,2}})",
        rf"(?P<part>[0-9]{{1,2}})[-/]{_YEAR}",
        rf"(?P<name>[^\W\d]+)\.?[-/, ]*{_YEAR}",
        rf"{_YEAR}[-/ ]?(?P<name>[^\W\d]+)\.?",
    )
]
_SPAN = re.compile(rf"{_YEAR}[-/–](?:[0-9]{{2}})?(?P<next>[0-9]{{2}})")


class Period(NamedTuple):
    year: int
    part: int  # from 1
    length: str  # a key of PER_YEAR; a year is a fiscal or school year, such as 2010/11

    def __str__(self) -> str:
        if self.length == "year":
            return f"{self.year}/{(self.year + 1) % 100:02}"
        return _SPELLINGS[self.length].format(self.year, self.part)


def read_period(text: str) -> Period | None:
    for form in _FORMS:
        if found := form.fullmatch(text.lower()):
            parts = found.groupdict()
            length = _LETTERS[parts.get("letter", "m")]
            part = _MONTHS.get(parts["name"], 0) if "name" in parts else int(parts["part"])
            if 1 <= part <= PER_YEAR[length]:
                return Period(int(parts["year"]), part, length)
    return None


def read_span(text: str) -> Period | None:
    found = _SPAN.fullmatch(text)
    follows = found and (int(found["year"]) + 1) % 100 == int(found["next"])
    return Period(int(found["year"]), 1, "year") if found and follows else None


def is_period(text: str) -> bool:
    return bool(read_period(text) or read_span(text))


def read_periods(texts: Iterable[str]) -> list[Period] | None:
    """None unless all are periods of one length. Spans go first: among 2009-10 and 2011-12, 2010-11 is no month."""
    texts = list(texts)
    for read in (read_span, read_period) if len(texts) > 1 else (read_period, read_span):
        periods = []
        for text in texts:
            if (period := read(text)) is None:
                break
            periods.append(period)
        if len(periods) == len(texts) and len({period.length for period in periods}) == 1:
            # 2010-1 to 2010-4 could as well be terms or quarters.
            unsure = all(re.fullmatch(r"[0-9]{4}\W[1-4]|[1-4]\W[0-9]{4}", text) for text in texts)
            return None if unsure else periods
    return None


def sort_as_written(texts: list[str]) -> bool:
    """True of periods such as 2010-Q1 and 2010M01, which keep their spelling."""
    shapes = {re.sub("[0-9]", "0", text) for text in texts}
    return len(shapes) == 1 and bool(re.fullmatch(r"0000\D+0+", min(shapes)))
