"""The numbers typed in a passage, and the format that prints each."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_MINUS = r"(?:\$-\$|&minus;|\\textminus(?:\{\})?|[-−–])"
_THIN = r"[\u202f\u00a0\u2009'’]|\\,|&nbsp;"
_MARKS = {".": (r"\.", rf",|\{{,\}}|{_THIN}"), ",": (r",|\{,\}", rf"[ .~]|{_THIN}")}  # decimal, thousands
# An exponent, an index, or a part of a name, a date or a time.
_BELONGS_TO_BEFORE = re.compile(r"(?:[\^_]\{?-?|<su[pb]>|&#x?|[^\W\d]-?|\d[.:/]|#)\Z")
_BELONGS_TO_AFTER = re.compile(r"[.:/]\d|(?:st|nd|rd|th|er|e|s|SLS|D|Q)\b")
_SUBTRACTED = re.compile(r"(?<=[\w)}*$])[ \t]*(?P<minus>[-−–])[ \t]*\Z")
_BOUND = re.compile(r"(?:[<>≤≥]=?|&[lg]t;|\\[lg]eq?|\\text(?:less|greater)(?:\{\})?)[\s$~]*\Z")
_COMMAND = re.compile(r"\\[a-zA-Z]+\Z")
_MOST_DIGITS = 18


class Typed(NamedTuple):
    start: int
    end: int
    text: str
    value: float  # a percentage as a share
    unit: float  # of its last digit
    digits: str  # from the first that is not zero
    format: str
    subtracted_at: int | None  # where a minus stands before it that may be its sign, or a dash
    is_bound: bool  # as in p < 0.001

    @property
    def is_percent(self) -> bool:
        return self.format.endswith("%")

    @property
    def is_whole(self) -> bool:
        return self.format.endswith(".0f")


def decimal_mark(text: str, usual: str) -> str:
    """That of most numbers which leave no doubt."""
    points, commas = (len(re.findall(rf"\b0{mark}\d|\d{mark}\d\d?\b", text)) for mark in (r"\.", r"(?:,|\{,\})"))
    return usual if points == commas else "." if points > commas else ","


@cache
def _pattern(mark: str) -> re.Pattern[str]:
    decimal, thousands = _MARKS[mark]
    return re.compile(
        rf"(?:(?<![\w)%}}*-])(?P<sign>{_MINUS}|\+))?"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:(?P<apart>{thousands})\d{{3}})+(?!\d)|[0-9]+|(?<![\w.)])(?=\.[0-9]))"
        rf"(?:(?:{decimal}|(?<!\d)\.)(?P<fraction>[0-9]+))?"
        r"(?:[eE](?P<power>[-+−]?\d\d?)\b|\s?(?:\\times|\\cdot|×|times)\s?10\^[{(]?(?P<ten>[-−]?\d\d?)[})]?)?"
        r"(?P<percent>(?:[ \u00a0\u202f~]|\\,|&nbsp;)?\\?%)?"
    )


def typed_numbers(text: str, mark: str) -> Iterator[Typed]:
    for found in _pattern(mark).finditer(text):
        before, fraction = text[max(found.start() - 16, 0) : found.start()], found["fraction"] or ""
        digits = re.sub(r"\D", "", found["whole"]) + fraction
        is_part = _BELONGS_TO_BEFORE.search(before) and not _COMMAND.search(before)
        if (is_part and not (fraction and before.endswith("-"))) or len(digits) > _MOST_DIGITS:
            continue
        if not fraction and _BELONGS_TO_AFTER.match(text, found.end()):
            continue
        sign, power = found["sign"] or "", (found["power"] or found["ten"] or "").replace("−", "-")
        exponent = int(power or 0) - len(fraction) - (2 if found["percent"] else 0)
        flags = {"−": "−", "&minus;": "−", "–": "−", "+": "+"}.get(sign, "") + ("," if found["apart"] else "")
        minus = None if sign else _SUBTRACTED.search(before)
        yield Typed(
            found.start(),
            found.end(),
            found[0],
            float(f"{'-' if sign not in ('', '+') else ''}{digits}e{exponent}"),
            10.0**exponent,
            digits.lstrip("0"),
            f"{flags}.{len(fraction)}{'%' if found['percent'] else 'e' if power else 'f'}",
            found.start() - len(before) + minus.start("minus") if minus else None,
            bool(_BOUND.search(before)),
        )
