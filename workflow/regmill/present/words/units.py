"""A column's unit in a sentence, however the config words it: year or years, EUR or 10,000 EUR."""

import re

_MULTIPLE = re.compile(r"[^\w\s]*\d|(hundred|thousand|million|billion)s?\b", re.IGNORECASE)
_IRREGULAR = {"feet": "foot", "people": "person", "children": "child", "inches": "inch", "men": "man", "women": "woman"}
_NOT_PLURAL = ("ss", "us", "is", "ies")
_PERCENT = {"%", "percent", "per cent"}


def one_of(unit: str | None) -> str:
    """As in 'differ by one year'."""
    if not unit or unit in _PERCENT:
        return "one percentage point" if unit else "one unit"
    if _MULTIPLE.match(unit) and not unit[0].isalpha():
        return f"one unit ({unit})"
    return f"one {_singular(unit)}"


def amount_of(unit: str | None) -> str:
    """What follows a number, as in '2.50 EUR higher'."""
    if not unit or unit in _PERCENT:
        return " percentage points" if unit else ""
    return f" units ({unit})" if _MULTIPLE.match(unit) and not unit[0].isalpha() else f" {unit}"


def _singular(unit: str) -> str:
    """Of the noun that is counted: hours per week, US dollars, thousands of euros."""
    counted, rest = re.fullmatch(r"(.*?)((?: per | of | a |/| \().*)?", unit, re.DOTALL).groups("")  # type: ignore[union-attr]
    *before, noun = counted.split(" ")
    if _MULTIPLE.match(counted):
        first, _, after = unit.partition(" ")
        return f"{first.removesuffix('s')} {after.removeprefix('of ')}".strip()
    if noun in _IRREGULAR:
        noun = _IRREGULAR[noun]
    elif noun.endswith("ies") and noun not in ("calories", "series", "species", "movies"):
        noun = f"{noun[:-3]}y"
    elif noun in ("calories", "movies") or (len(noun) > 2 and noun.endswith("s") and not noun.endswith(_NOT_PLURAL)):
        noun = noun[:-1]
    elif before and before[0] == "degrees":
        before[0] = "degree"
    return " ".join([*before, noun]) + rest
