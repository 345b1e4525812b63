"""A first config and deck for a data file, with expectations that hold today."""

import math
import re
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from regmill.config.columnwise import kind_of
from regmill.config.expression import Node
from regmill.config.names import slug
from regmill.config.time_steps import periods_in
from regmill.data.faults import fault_column
from regmill.data.table import Table
from regmill.files import to_json

_MOST_COLUMNS = 25
_MOST_LEVELS = 12
_TIMES = {"year", "yr", "date", "time", "period", "month", "quarter", "week", "day", "année", "yyyymm"}
_LABELS = {"id", "code", "no", "nr", "key", "index", "obs", "row", "rownames", "zip", "fips", "phone", "column"}
_OUTCOMES = {"y", "outcome", "target", "response", "price", "salary", "wage", "earnings", "sales", "score", "return"}
_BIRTH = re.compile(r"birth|born|dob|naiss", re.I)


def first_project(path: str, reading: dict[str, Any], dataset: Table) -> tuple[str, str]:
    frame, name = dataset.frame(), slug(PurePosixPath(path).name.partition(".")[0] or "data")[:60]
    sound = [key for key, column in dataset.columns.items() if not column.trouble and fault_column(key) not in frame]
    ids = [key for key in sound if _is_key(key, frame[key])][:1]
    how = ", ".join(
        f"{key.replace('_', ' ')} {_yaml(value)}" for key, value in reading.items() if isinstance(value, str | int)
    )
    lines = [
        "# yaml-language-server: $schema=config.schema.json",
        "datasets:",
        f"  {name}:  # {len(frame):,} rows; {how}",
        f"    path: {_yaml(path)}",
        *(f"    id: [{_yaml(key)}]" for key in ids),
        *(
            f"    # Column {_yaml(key)} cannot be used as it is: see reading.json."
            for key in dataset.columns
            if key not in sound
        ),
    ]
    expectations = [one for key in sound[:_MOST_COLUMNS] for one in _expectations(key, frame[key], key in ids)]
    if expectations:
        lines.append("    expect:  # true of today's file; keep those that a revised file should meet too")
        lines += [f"      - {{{', '.join(f'{k}: {_yaml(v)}' for k, v in one.items())}}}" for one in expectations]
    deck = f"# {name}\n\nThe data has {{{{ datasets.{name}.rows }}}} rows.\n\n{{{{ table datasets.{name} }}}}\n"
    if formula := _first_formula(frame[[key for key in sound if _is_measure(key, frame[key])]]):
        lines += ["", "models:", "  first:  # a guess: write your own", f"    formula: {_yaml(formula)}"]
        lines.append("    figures: [scatter, diagnostics]")
        deck += "\n# A first model\n\nR² is {{ models.first.r2 }}.\n\n{{ figure first scatter }}\n"
    return "\n".join([*lines, "", "documents: [slides/lecture.md]", ""]), deck


def _is_key(name: str, values: pd.Series) -> bool:
    """An id shows in tables and figures, so only a time or a count of the rows is proposed, never a name or a code."""
    if not values.is_unique or values.hasnans:
        return False
    if kind_of(values) == "number":
        return _is_year(name, values) or _counts_rows(values)
    return not _BIRTH.search(name) and (kind_of(values) == "date" or periods_in(values) is not None)


def _counts_rows(values: pd.Series) -> bool:
    return values.iloc[0] in (0, 1) and bool((values.diff().iloc[1:] == 1).all())


def _is_year(name: str, values: pd.Series) -> bool:
    dated = values.iloc[:100].dropna().astype(str).str.fullmatch(r"(1[6-9]|20)[0-9]{2}([01][0-9]([0-3][0-9])?)?(\.0)?")
    return bool(_words(name) & _TIMES) and bool(dated.all())


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][a-zà-ÿ]*", name)}


def _is_measure(name: str, values: pd.Series) -> bool:
    if kind_of(values) != "number" or values.count() <= len(values) / 2 or values.nunique() < 2:
        return False
    present = values.dropna()
    is_whole = bool((present % 1 == 0).all())
    is_serial = is_whole and present.nunique() > 5 and bool(present.diff().iloc[1:].isin([0, 1]).all())
    return (
        not is_serial
        and not (_words(name) & _TIMES and not _words(name) - _TIMES)
        and not (is_whole and (_words(name) & _LABELS or _is_year(name, values)))
    )


def _first_formula(measures: pd.DataFrame) -> str | None:
    """The outcome is named like one, or else is the first column of many values. The predictor follows it closest."""
    if len(measures.columns) < 2 or len(measures) <= 5:
        return None
    measures = measures.iloc[:10_000, :200]
    outcome = max(measures, key=lambda name: (bool(_words(name) & _OUTCOMES), measures[name].nunique() > _MOST_LEVELS))
    closeness = measures.drop(columns=outcome).corrwith(measures[outcome]).abs().fillna(0)
    predictor = closeness.where(closeness < 0.9999, 0).idxmax()  # not the outcome again, in other units
    return f"{Node('name', outcome)} ~ {Node('name', predictor)}"


def _expectations(name: str, values: pd.Series, is_id: bool) -> list[dict[str, Any]]:
    present = values.dropna()
    if is_id:
        return [{"type": "expect_column_values_to_be_unique", "column": name}]
    if present.empty or kind_of(values) == "date":
        return []
    found: list[dict[str, Any]] = (
        [] if values.hasnans else [{"type": "expect_column_values_to_not_be_null", "column": name}]
    )
    if kind_of(values) == "text" or present.isin([0, 1]).all():
        levels = sorted(present.unique().tolist())
        in_set = {"type": "expect_column_values_to_be_in_set", "column": name, "value_set": levels}
        # Texts that hardly recur may be people's names, which do not belong in a config.
        return [*found, in_set] if len(levels) <= min(_MOST_LEVELS, len(present) // 5) else found
    low, high = float(present.min()), float(present.max())
    digits = -math.floor(math.log10(high - low or 1))
    step = 10.0**-digits
    least = round((math.floor(low / step) - 1) * step, digits)
    bounds = {
        "min_value": max(least, 0) if low >= 0 else least,
        "max_value": round((math.ceil(high / step) + 1) * step, digits),
    }
    return [*found, {"type": "expect_column_values_to_be_between", "column": name, **bounds}]


def _yaml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if (
        isinstance(value, str)
        and re.fullmatch(r"[A-Za-z_][\w./]*( ~ \w+)?", value)
        and value.lower() not in ("null", "true", "false")
    ):
        return value
    return to_json(value).decode().removesuffix(".0")
