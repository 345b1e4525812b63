"""A first config and deck for a data file, with expectations that hold today."""

import math
import re
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from regmill.config.columnwise import kind_of
from regmill.config.expression import Node
from regmill.config.names import slug
from regmill.data.dataset import Dataset
from regmill.data.faults import fault_column
from regmill.files import to_json

_MOST_COLUMNS = 25
_MOST_LEVELS = 12


def first_project(path: str, reading: dict[str, Any], dataset: Dataset) -> tuple[str, str]:
    frame, name = dataset.frame, slug(PurePosixPath(path).name.partition(".")[0] or "data")[:60]
    sound = [key for key, column in dataset.columns.items() if not column.trouble and fault_column(key) not in frame]
    numbers = [key for key in sound if kind_of(frame[key]) == "number" and frame[key].nunique() > 1]
    ids = [key for key in sound if frame[key].is_unique and frame[key].notna().all() and _could_be_id(key, frame[key])][
        :1
    ]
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
    measures = [key for key in numbers if key not in ids and frame[key].count() > len(frame) / 2]
    if len(measures) > 1 and len(frame) > 5:
        formula = f"{Node('name', measures[0])} ~ {Node('name', measures[1])}"
        lines += ["", "models:", "  first:  # a guess: write your own", f"    formula: {_yaml(formula)}"]
        lines.append("    figures: [scatter, diagnostics]")
        deck += "\n# A first model\n\nR² is {{ models.first.r2 }}.\n\n{{ figure first scatter }}\n"
    return "\n".join([*lines, "", "documents: [slides/lecture.md]", ""]), deck


def _could_be_id(name: str, values: pd.Series) -> bool:
    return kind_of(values) != "number" or bool(re.search(r"(^|[_ .])(id|obs|row|year)$|^column_1$", name.lower()))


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
        return [*found, in_set] if len(levels) <= _MOST_LEVELS else found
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
