"""Text columns: their missing values, and levels that are one level typed in two ways."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from regmill.config.names import tidy
from regmill.data.numbers import MISSING_TEXT
from regmill.data.options import Typing
from regmill.data.source import Column
from regmill.privacy import private
from regmill.problems import listing

# The country codes of ISO 3166, then Eurostat's own and those of regions.
_PLACES_TEXT = """
AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY BZ CA CC
CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD
GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH
KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW
MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC
SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY
UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW EL UK XK EU EA AN OC EMEA APAC LATAM
"""
_PLACES = frozenset(_PLACES_TEXT.split())


def clean_text(values: pd.Series, rules: Typing, typed_by_hand: bool) -> Column:
    """In a file with types of its own, only an empty text or a declared mark is missing."""
    codes, distinct = pd.factorize(values)
    levels: list[Any] = [tidy(level) for level in distinct.tolist()]
    declared = set(rules.levels or ())
    missing = {"", *rules.missing}
    if typed_by_hand:
        missing |= set(MISSING_TEXT) - declared
        missing |= {"NA"} - declared if "NA" in levels and not _are_codes(set(levels) - missing - {"NA"}) else set()
    spellings: dict[str, dict[str, int]] = {}
    for level, count in zip(levels, np.bincount(codes[codes >= 0], minlength=len(levels)).tolist(), strict=True):
        if level not in missing:
            counts = spellings.setdefault(_plain(level), {})
            counts[level] = counts.get(level, 0) + count
    clashes = [counts for counts in spellings.values() if len(counts) > 1 and not set(counts) <= declared]
    merged, trouble = {}, None
    if rules.case == "merge":
        merged = {level: max(counts, key=counts.__getitem__) for counts in clashes for level in counts}
    elif clashes and rules.case != "distinct":
        trouble = (
            f"has the levels {private(' and '.join(map(repr, clashes[0])))}, which differ only in letter case or a "
            "final stop. Under columns, give it case: merge if they are one level, or case: distinct if they are not."
        )
    cleaned = pd.array([None if level in missing else merged.get(level, level) for level in levels], dtype="str")
    return Column(
        pd.Series(cleaned.take(codes, allow_fill=True)), trouble=trouble, notes=marks_noted(missing & {*levels})
    )


def marks_noted(marks: Iterable[str]) -> list[str]:
    found = sorted(set(marks) - {""})
    return [f"read as missing: {listing(found, 20)}"] if found else []


def _plain(level: str) -> str:
    return unicodedata.normalize("NFKC", level).casefold().rstrip(".")


def _are_codes(levels: set[str]) -> bool:
    """Among codes such as FR, CH or EMEA, NA is Namibia or North America. Among CA, NY and TX it is a gap."""
    return len(levels & _PLACES) > 0.7 * len(levels)
