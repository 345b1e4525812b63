"""Text columns: their missing values, and levels that are one level typed in two ways."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from regmill.config.names import tidy
from regmill.data.numbers import MISSING_ANYWHERE
from regmill.data.source import Column

_MISSING = frozenset(MISSING_ANYWHERE)


def clean_text(values: pd.Series, rules: dict[str, Any], marks: list[str], typed_by_hand: bool) -> Column:
    """In a file with types of its own, only an empty text or a declared mark is missing."""
    codes, distinct = pd.factorize(values)
    levels: list[Any] = [tidy(level) for level in distinct.tolist()]
    declared = set(rules.get("levels", ()))
    missing = {"", *marks}
    if typed_by_hand:
        missing |= {level for level in levels if level.lower() in _MISSING} - declared
        missing |= {"NA"} - declared if "NA" in levels and not _are_codes(set(levels) - missing - {"NA"}) else set()
    spellings: dict[str, dict[str, int]] = {}
    for level, count in zip(levels, np.bincount(codes[codes >= 0], minlength=len(levels)).tolist(), strict=True):
        if level not in missing:
            counts = spellings.setdefault(_plain(level), {})
            counts[level] = counts.get(level, 0) + count
    clashes = [counts for counts in spellings.values() if len(counts) > 1 and not set(counts) <= declared]
    merged, trouble = {}, None
    if rules.get("case") == "merge":
        merged = {level: max(counts, key=counts.__getitem__) for counts in clashes for level in counts}
    elif clashes and rules.get("case") != "distinct":
        trouble = (
            f"has the levels {' and '.join(map(repr, clashes[0]))}, which differ only in letter case or a final stop. "
            "Under columns, give it case: merge if they are one level, or case: distinct if they are not."
        )
    cleaned = pd.array([None if level in missing else merged.get(level, level) for level in levels], dtype="str")
    return Column(pd.Series(cleaned.take(codes, allow_fill=True)), trouble=trouble)


def _plain(level: str) -> str:
    return unicodedata.normalize("NFKC", level).casefold().rstrip(".")


def _are_codes(levels: set[str]) -> bool:
    """Among codes such as FR, CH or EMEA, NA is Namibia or North America."""
    codes = [level for level in levels if re.fullmatch(r"[A-Z]{2}|EMEA|APAC|LATAM", level)]
    return 2 * len(codes) > len(levels) and not {"YES", "NO"} <= levels
