"""Stata, SPSS and SAS files, with their labels and their formats for time."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regmill.config.columnwise import as_text, kind_of
from regmill.config.names import tidy
from regmill.config.periods import Period
from regmill.data.columnar import as_meant, from_frame
from regmill.data.options import Reading, Typing
from regmill.data.source import Column, Source, require_small
from regmill.problems import Problem, listing

_DAY = 86_400
# Per reader: the first day, then each display format with what it shows and the seconds in one stored unit.
_STATA = "1960-01-01", {r"%-?t[cC][Hh]\S*": ("time", 1e-3), r"%-?t[cC].*": ("date", 1e-3), r"%-?t?d.*": ("date", _DAY)}
_SPSS = "1582-10-14", {
    r"([AEJS]?DATE|DATETIME|YMDHMS|WKYR)[0-9.]*": ("date", 1), r"[DM]?TIME[0-9.]*": ("time", 1),
    r"QYR[0-9]*": ("quarter", 1), r"MOYR[0-9]*": ("month", 1),
}  # fmt: skip
_SAS = "1960-01-01", {
    r"(DATETIME|DATEAMPM|MDYAMPM|NLDATM|DTDATE|(E|B|IS)8601D[TNZ])[0-9.]*": ("date", 1),
    r"(TIME|TIMEAMPM|HHMM|MMSS|HOUR|TOD|(E|B|IS)8601TM)[0-9.]*": ("time", 1),
    r"(DATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(WEEK|WORD)DAT[EX])[0-9.]*": ("date", _DAY),
    r"(JULIAN|NLDATE|YEAR|(E|B|IS)8601DA)[0-9.]*": ("date", _DAY),
    r"YYQR?[CDNPS]?[0-9.]*": ("quarter", _DAY), r"(MONYY|YYMON|(YYMM|MMYY)[CDNPS]?)[0-9.]*": ("month", _DAY),
}  # fmt: skip
_CALENDARS: dict[str, tuple[str, Mapping[str, tuple[str, float]]]] = {
    "read_dta": _STATA,
    "read_sav": _SPSS,
    "read_sas7bdat": _SAS,
    "read_xport": _SAS,
}
_STATA_PERIODS = {"w": ("week", 52), "m": ("month", 12), "q": ("quarter", 4), "h": ("half", 2)}
_NO_ANSWER = re.compile(r"refus|n.t know|not know|no answer|missing|not appl|inappl|not asked|^(dk|na|nsp|iap)$", re.I)


def read_labelled(function: str, file: io.BytesIO, reading: Reading, suffix: str) -> Source:
    import pyreadstat

    read = getattr(pyreadstat, function)
    encoding = reading.encoding and reading.encoding.removesuffix("-sig")
    try:
        about = read(file, encoding=encoding, metadataonly=True)[1]
        require_small(8 * (about.number_rows or 0) * about.number_columns)
        file.seek(0)
        frame, about = read(file, encoding=encoding, disable_datetime_conversion=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        cause = "its text is in another encoding" if isinstance(error, UnicodeError) else error
        raise Problem(
            f"the file cannot be read ({cause}). Save it again or, if accents are the cause, set encoding:, as in "
            "encoding: windows-1252."
        ) from None
    source = from_frame(frame)
    typing = reading.typing(source.names)
    for stored, name, column in zip(frame.columns, source.names, source.columns, strict=True):
        column.label = about.column_names_to_labels.get(stored)
        if about.readstat_variable_types[stored] == "float":
            column.values = pd.Series(as_meant(pa.array(column.values.to_numpy(np.float32))))
        if labels := about.variable_value_labels.get(stored):
            source.warnings += apply_labels(
                column, name, {code: tidy(text) for code, text in labels.items()}, typing[name]
            )
        if kind_of(column.values) == "number" and typing[name].type != "number":
            _apply_calendar(column, about.original_variable_types.get(stored) or "", function)
    return source


def _apply_calendar(column: Column, shown: str, function: str) -> None:
    values, (first_day, formats) = column.values, _CALENDARS[function]
    if found := re.match(r"%-?t([wmqh])", shown):
        length, count = _STATA_PERIODS[found[1]]
        periods = {n: str(Period(1960 + int(n // count), int(n % count) + 1, length)) for n in values.dropna().unique()}
        column.values = values.map(periods).astype("str")
    for kind, seconds in [meaning for form, meaning in formats.items() if re.fullmatch(form, shown)][:1]:
        if kind == "time":
            column.values, column.unit = values / (1 / seconds), "seconds"
        elif values.abs().max() * seconds < 3e11:  # within ten thousand years
            elapsed = np.rint(values.to_numpy(float) * seconds * 1e3).astype("timedelta64[ms]")
            dates = pd.Series(np.datetime64(first_day, "us") + elapsed)
            column.values = dates if kind == "date" else dates.dt.to_period(kind[0].upper()).astype("str")


def apply_labels(column: Column, name: str, labels: dict[Any, str], rules: Typing) -> list[str]:
    """Returns its warnings. A scale with labels on some points only is still a number."""
    spelt = {code: str(code).removesuffix(".0") for code in labels}
    gaps = [code for code, text in labels.items() if {text, spelt[code]} & set(rules.missing)]
    if rules.missing:
        column.values = column.values.mask(column.values.isin(gaps) | as_text(column.values).isin(rules.missing))
    present = set(column.values.dropna().unique().tolist())
    if present <= set(labels) and rules.type != "number":
        shared = Counter(labels[code] for code in present)
        texts = {
            code: f"{text} ({spelt[code]})" if shared[text] > 1 else text or spelt[code]
            for code, text in labels.items()
        }
        column.values = column.values.map(texts).astype("str")
        ordered = sorted(labels, key=lambda code: (isinstance(code, str), code))
        column.levels = list(dict.fromkeys(texts[code] for code in ordered))
    elif kind_of(column.values) == "number" and rules.type in (None, "number"):
        odd = {code for code in present & set(labels) if _NO_ANSWER.search(labels[code])}
        odd |= set() if rules.type else _off_the_scale(present & set(labels), present - set(labels))
        shown = listing(f"{spelt[code]} ({labels[code]})" for code in sorted(odd))
        doubt = (
            f"has the labelled codes {shown}, which may not be measurements. Under columns, give it "
            f"missing: [{', '.join(spelt[code] for code in sorted(odd))}]"
        )
        if odd and rules.type:
            return [f"column {name} {doubt} to leave them out"]
        column.trouble = f"{doubt}, or type: number to keep them." if odd else None
    return []


def _off_the_scale(labelled: set[float], plain: set[float]) -> set[float]:
    """The labelled codes beyond the other values, but for zero and for one that ends the scale on either side."""
    low, high = min(plain), max(plain)
    return {code for code in labelled if code != 0 and (code < low - 1 or code > high + 1 or code < 0 <= low)}
