"""Runs a dataset's expectations through Great Expectations."""

import logging
import os
import re
from datetime import datetime
from typing import Any

import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.config.expression import parse_expression, unfold
from regmill.config.names import find_column
from regmill.data.calculator import rows_where
from regmill.data.faults import ROW, refuse_faults, user_columns
from regmill.privacy import private
from regmill.problems import Problem, blame, counted, listing, suggest

_COLUMN_KEYS = ("column", "column_A", "column_B", "column_list")
_SHOWN_ROWS = 10


def check_expectations(
    frame: pd.DataFrame, expectations: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[tuple[str, str, str]]]:
    """The outcome of each, and every row that fails one: the expectation, the row's name and its value."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    batches = (
        context.data_sources.add_pandas("data").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    )
    outcomes, failing = [], []
    for index, given in enumerate(expectations):
        with blame("expect", index):
            outcomes.append(_check(batches, frame, given))
            failing += [(_describe(given), row, value) for row, value in outcomes[-1].pop("failing")]
    return outcomes, failing


def _check(batches: Any, frame: pd.DataFrame, given: dict[str, Any]) -> dict[str, Any]:
    arguments = {key: value for key, value in given.items() if key not in ("type", "where")}
    rows = frame[rows_where(given["where"], frame)] if "where" in given else frame
    computed = [name for name in parse_expression(given["where"]).names() if unfold(name)] if "where" in given else []
    columns = []
    if given["type"] != "expect_column_to_exist":
        known = user_columns(frame.columns)
        for key in (key for key in _COLUMN_KEYS if key in arguments):
            several = isinstance(arguments[key], list)
            found = [find_column(str(name), known) for name in (arguments[key] if several else [arguments[key]])]
            arguments[key] = found if several else found[0]
            columns += found
        refuse_faults(rows, columns)
    tested = rows[list(dict.fromkeys(columns)) or [name for name in user_columns(rows.columns) if name not in computed]]
    if columns:
        tested = tested.apply(lambda values: _as_tested(values, given["type"]))
        arguments = _like_column(arguments, tested[columns[0]])
    expectation = _expectation(given["type"], arguments)
    _refuse_vacuous(given["type"], arguments)
    batch = batches.get_batch({"dataframe": tested})
    # Only COMPLETE lists the offending rows, and it costs too much to ask for when all is well.
    result = batch.validate(expectation, result_format="BASIC")
    _refuse_swallowed_error(given["type"], result.exception_info)
    count = int(result.result.get("unexpected_count") or 0)
    offending = (
        batch.validate(expectation, result_format="COMPLETE").result.get("unexpected_index_list") if count else []
    )
    observed = result.result.get("observed_value")
    outcome = {
        "expectation": given,
        "success": bool(result.success),
        "severity": "warning" if str(given.get("severity")).lower() in ("warning", "info") else "critical",
        "rows_checked": len(rows),
        "unexpected_count": count,
        "first_rows": frame[ROW].loc[(offending or [])[:_SHOWN_ROWS]].astype("str").tolist(),
        "first_values": [str(value)[:40] for value in result.result.get("partial_unexpected_list", [])[:_SHOWN_ROWS]],
        "failing": _rows_and_values(frame.loc[offending or []], columns),
        "observed": None if observed is None else str(observed)[:300],
    }
    is_about_values = columns and "null" not in given["type"]
    if (rows.empty and columns) or (is_about_values and rows[columns].isna().any(axis=1).all()):
        # Great Expectations passes these, though nothing was checked.
        return outcome | {"success": False, "message": f"{_describe(given)} found no values to check."}
    return outcome | {"message": _message(outcome)}


def _rows_and_values(rows: pd.DataFrame, columns: list[str]) -> list[tuple[str, str]]:
    values = zip(*(as_text(rows[name]).fillna("") for name in columns), strict=True)
    return list(zip(as_text(rows[ROW]), map(", ".join, values), strict=False))


def _as_tested(values: pd.Series, kind: str) -> pd.Series:
    """A gap makes floats of a column of codes, and Great Expectations would measure 9999 as 9999.0."""
    if re.search("length|regex|pattern|strftime|parseable", kind):
        values = as_text(values)
    return values.astype(object) if "type" in kind and kind_of(values) == "text" else values


def _like_column(arguments: dict[str, Any], values: pd.Series) -> dict[str, Any]:
    """Bounds and sets in the column's type: no date or text ever equals a value of another type."""
    kind, members = kind_of(values), arguments.get("value_set")
    if kind == "date":
        bounds = [key for key in ("min_value", "max_value") if isinstance(arguments.get(key), str)]
        arguments = arguments | {key: _moment(arguments[key], key) for key in bounds}
    if not isinstance(members, list):
        return arguments
    if kind == "date":
        members = [_moment(str(member), "value_set") for member in members]
    elif kind == "text":
        members = [member if member is None else str(member) for member in members]
    elif members and all(isinstance(member, str) for member in members) and values.notna().any():
        raise Problem(f"{values.name} holds numbers, and '{members[0]}' is a text. Leave the quotes out.", "value_set")
    return arguments | {"value_set": members}


def _refuse_vacuous(kind: str, arguments: dict[str, Any]) -> None:
    """Great Expectations gives these arguments defaults under which every value passes."""
    if kind.endswith("_between") and "quantile" not in kind:
        if arguments.get("min_value") is None and arguments.get("max_value") is None:
            raise Problem(f"{kind} has no bound, so it could never fail. Give it min_value, max_value or both.")
    elif kind.endswith("_regex") and not arguments.get("regex"):
        raise Problem(f"{kind} has no pattern to test. Give it regex:.")
    if arguments.get("mostly") == 0:
        raise Problem("with mostly: 0 it could never fail. Give the share that must hold, or severity: warning.")


def _moment(text: str, key: str) -> datetime:
    """Left as text, a bound becomes a date, which pandas will not compare with its timestamps."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise Problem(f"'{text}' is not a date. Write it as 2020-01-31.", key) from None


def _expectation(kind: str, arguments: dict[str, Any]) -> Any:
    from great_expectations.expectations.registry import (
        get_expectation_impl,
        list_registered_expectation_implementations,
    )

    if kind not in (kinds := list_registered_expectation_implementations()):
        raise Problem(f"Great Expectations has no '{kind}'. {suggest(kind, kinds)}", "type")
    implementation = get_expectation_impl(kind)
    for key in arguments:
        if key not in implementation.__fields__:
            raise Problem(f"{kind} takes no '{key}'. {suggest(key, implementation.__fields__)}", key)
    try:
        return implementation(**arguments)
    except Exception as error:  # its validators raise several unrelated types
        raise Problem(f"{kind} refuses these arguments: {' '.join(str(error).split())}") from None


def _refuse_swallowed_error(kind: str, info: dict[str, Any] | None) -> None:
    for part in [info, *info.values()] if info else []:
        if hasattr(part, "get") and part.get("raised_exception"):
            raise Problem(
                f"{kind} could not be checked: {private(part.get('exception_message'))} Check the column's type."
            )


def _min_first(argument: tuple[str, Any]) -> tuple[bool, bool]:
    return not argument[0].startswith("column"), not argument[0].startswith("min")


def _describe(given: dict[str, Any]) -> str:
    arguments = ", ".join(f"{key}: {value}" for key, value in sorted(given.items(), key=_min_first) if key != "type")
    return f"{given['type']} ({arguments})"


def _message(outcome: dict[str, Any]) -> str:
    text = _describe(outcome["expectation"]) + (" holds" if outcome["success"] else " fails")
    if count := outcome["unexpected_count"]:
        text += f"{', but for' if outcome['success'] else ' in'} {count:,} of {counted(outcome['rows_checked'], 'row')}"
        text += f"{', namely ' if count <= _SHOWN_ROWS else ', first '}"
        text += private(listing(outcome["first_rows"], _SHOWN_ROWS))
        if outcome["first_values"] and outcome["expectation"]["type"] != "expect_column_values_to_not_be_null":
            text += f". Found: {private(listing(dict.fromkeys(outcome['first_values']), 4))}"
    elif outcome["observed"] is not None:
        text += f": found {private(outcome['observed'])}"
    return text + "."
