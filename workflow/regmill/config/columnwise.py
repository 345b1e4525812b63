"""Evaluates an expression on the columns of a frame. A missing input gives a missing result."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from regmill.config.distributions import distribution
from regmill.config.expression import COMPARISONS, DISTRIBUTIONS, DRAWS, Node
from regmill.config.names import find_column, tidy
from regmill.config.periods import PER_YEAR, Period, read_period, read_span
from regmill.config.time_steps import periods_in
from regmill.privacy import private
from regmill.problems import Problem, counted

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.mod, "**": np.power,
    "log": np.log, "log2": np.log2, "log10": np.log10, "log1p": np.log1p, "exp": np.exp, "sqrt": np.sqrt,
    "abs": np.abs, "floor": np.floor, "ceil": np.ceil, "min": np.minimum, "max": np.maximum,
}  # fmt: skip
_DOMAINS = {"log1p": "-1 or less", "sqrt": "negative"} | dict.fromkeys(("log", "log2", "log10"), "zero or negative")
# A dash after a letter joins, as in wave-12. A number that runs on, as 1,250 does, is not taken for its start.
_FIRST_NUMBER = r"^[^0-9]*?((?:(?<!\w)-)?[0-9]+(?:\.[0-9]+)?)(?![0-9]|[.,][0-9])"
_COMPARE = dict(
    zip(COMPARISONS, (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge), strict=True)
)


def kind_of(values: pd.Series) -> str:
    return {"f": "number", "i": "number", "M": "date"}.get(values.dtype.kind, "text")


def as_text(values: pd.Series) -> pd.Series:
    """Values as they are written in a level or a row's name: 2020, not 2020.0."""
    return values.astype("str").str.removesuffix(".0") if values.dtype.kind == "f" else values.astype("str")


class Evaluator:
    """`state` keeps what center() and scale() learnt, so that new rows are treated like the fitted ones."""

    def __init__(self, frame: pd.DataFrame, state: dict[Node, Any] | None = None) -> None:
        self.frame = frame
        self.state = {} if state is None else state
        self.undefined: list[tuple[str, np.ndarray]] = []  # why, and where, known inputs gave no result

    def defined(self, node: Node) -> pd.Series:
        """The values, refusing any that are missing because of something like log(0)."""
        self.undefined.clear()
        values = self.values(node)
        for cause, rows in self.undefined:
            if count := int((rows & values.isna().to_numpy()).sum()):
                raise Problem(f"{cause}, as it is in {counted(count, 'row')}. Filter those out, or change the term.")
        return values

    def values(self, node: Node) -> pd.Series:
        match node.kind, node.value:
            case "name", name:
                column = self.frame[find_column(name, self.frame.columns)]
                return column.astype(float) if column.dtype.kind == "i" else column
            case "number", number:
                return self.series(np.full(len(self.frame), number))
            case "text", text:
                return pd.Series(tidy(text), index=self.frame.index, dtype="str")
            case _, "I":
                return self.values(node.args[0])
            case _, "-" if len(node.args) == 1:
                return self.series(-self.numbers(node.args[0]))
            case _, sign if sign in _ARITHMETIC or sign in DISTRIBUTIONS:
                return self.arithmetic(node)
            case _, sign if sign in COMPARISONS:
                return self.series(self.compare(sign, *node.args))
            case _, "in" | "not in":
                subject, members = node.args
                if members.kind != "list":
                    raise Problem(f"'in' takes a list such as ['DE', 'FR'], not {members}.")
                found = sum((self.compare("==", subject, item) for item in members.args), np.zeros(len(self.frame)))
                return self.series(np.sign(found) if node.value == "in" else 1 - np.sign(found))
            case _, "and" | "or" | "not":
                return self.series(self.logic(node))
        return self.function(node)

    def series(self, values: Any) -> pd.Series:
        return pd.Series(values, index=self.frame.index, dtype=float, copy=False)

    def typed(self, node: Node, kind: str) -> pd.Series:
        values = self.values(node)
        if (found := kind_of(values)) != kind and values.notna().any():
            example = as_text(values.dropna().iloc[:1]).iloc[0]
            dated = found == "date" or periods_in(values)
            way_out = "Use year(), month() or days() on it." if dated else "Check its type under columns."
            raise Problem(f"{node} must be a {kind} here, but it is a {found}, such as '{private(example)}'. {way_out}")
        return values

    def numbers(self, node: Node) -> np.ndarray:
        return self.typed(node, "number").to_numpy(float)

    def condition(self, node: Node) -> np.ndarray:
        """1, 0, or NaN where it cannot be told."""
        values = self.numbers(node)
        if not ((values == 0) | (values == 1) | np.isnan(values)).all():
            raise Problem(f"{node} is not a condition. Compare it with something, as in {node} > 0.")
        return values

    def arithmetic(self, node: Node) -> pd.Series:
        inputs = [self.numbers(arg) for arg in node.positional]
        with np.errstate(all="ignore"):
            result = _ARITHMETIC[node.value](*inputs) if node.value in _ARITHMETIC else distribution(node, *inputs)
        known = np.logical_and.reduce([~np.isnan(values) for values in inputs])
        if (failed := known & ~np.isfinite(result)).any():
            if node.value in _DOMAINS:
                cause = f"{node} is undefined where {node.args[0]} is {_DOMAINS[node.value]}"
            elif node.value in ("/", "%"):
                cause = f"{node} is undefined where {node.args[1]} is zero"
            elif node.value in DISTRIBUTIONS:
                cause = f"{node} is undefined where a share is not between 0 and 1, or a df or sd not positive"
            else:
                cause = f"{node} is too large or not a real number"
            self.undefined.append((cause, failed))
        return self.series(np.where(known & ~failed, result, np.nan))

    def compare(self, sign: str, first: Node, second: Node) -> np.ndarray:
        left, right = self.values(first), self.values(second)
        if kind_of(left) == "date" and second.kind == "text":
            right = _dates(right)
        elif kind_of(right) == "date" and first.kind == "text":
            left = _dates(left)
        elif kind_of(left) == kind_of(right) == "text" and (
            found := periods_in(right if first.kind == "text" else left)
        ):
            length = found[1][0].length
            left, right = (self.series(_places(side, length)) for side in (left, right))
        unknown = (left.isna() | right.isna()).to_numpy()
        if unknown.all():
            return np.full(len(unknown), np.nan)
        if kind_of(left) != kind_of(right):
            raise Problem(
                f"{first} is a {kind_of(left)} and {second} is a {kind_of(right)}, so they cannot be compared. "
                "Write texts and dates in quotes, and numbers without."
            )
        return np.where(unknown, np.nan, _COMPARE[sign](left, right))

    def logic(self, node: Node) -> np.ndarray:
        sides = [self.condition(arg) for arg in node.args]
        if node.value == "not":
            return 1 - sides[0]
        decisive = float(node.value == "or")  # settles the result, even if the other side is missing
        return np.where((sides[0] == decisive) | (sides[1] == decisive), decisive, np.minimum(*sides))

    def dates(self, node: Node) -> pd.Series:
        """A period stands for its first day."""
        if not (found := periods_in(self.values(node))):
            return pd.to_datetime(self.typed(node, "date"))
        days = np.array([*map(_first_day, found[1]), "NaT"], "datetime64[us]")
        return pd.Series(days[found[0]], index=self.frame.index)

    def function(self, node: Node) -> pd.Series:
        if node.value in DRAWS:
            raise Problem(f"{node} draws random numbers, which only derive: can do. Give it a name there.")
        first = node.args[0]
        match node.value:
            case "missing":
                return self.series(self.values(first).isna())
            case "lower" | "upper":
                return getattr(self.typed(first, "text").astype("str").str, node.value)()
            case "year" | "quarter" | "month":
                return self.series(getattr(self.dates(first).dt, node.value))
            case "days":
                return (self.dates(first) - pd.Timestamp(0)) / pd.Timedelta(days=1)
            case "parse_number":
                codes, texts = pd.factorize(as_text(self.values(first)))
                numbers = np.append(texts.str.extract(_FIRST_NUMBER, expand=False).astype(float), np.nan)[codes]
                if (failed := np.isnan(numbers) & (codes >= 0)).any():
                    self.undefined.append((f"{node} is undefined where {first} holds no plain number", failed))
                return self.series(numbers)
            case "round":
                digits = self.numbers(node.args[1])[:1].sum() if len(node.args) > 1 else 0
                return self.series(np.round(self.numbers(first), int(np.clip(np.nan_to_num(digits), -15, 15))))
            case "where":
                chosen, yes = self.condition(first), self.values(node.args[1])
                return yes.where(chosen == 1, self.typed(node.args[2], kind_of(yes))).where(~np.isnan(chosen))
        values = self.series(self.numbers(first))
        mean, spread = self.state.setdefault(node, (values.mean(), values.std() if node.value == "scale" else 1.0))
        if not spread > 0:
            raise Problem(f"{first} does not vary, so {node} is undefined. Remove it.")
        return (values - mean) / spread


def _first_day(period: Period) -> np.datetime64:
    if period.length == "week":
        return np.datetime64(f"{period.year}-01-01") + np.timedelta64(7 * (period.part - 1), "D")
    return np.datetime64(f"{period.year}-{(period.part - 1) * 12 // PER_YEAR[period.length] + 1:02}-01")


def _places(texts: pd.Series, length: str) -> np.ndarray:
    """Numbers that order periods, however each is spelt."""
    codes, distinct = pd.factorize(texts)
    places = []
    for text in distinct:
        period = (read_span if length == "year" else read_period)(text)
        if period is None or period.length != length:
            raise Problem(f"'{private(text)}' is not a {length}. Write it like '{Period(2010, 1, length)}'.")
        places.append(100 * period.year + period.part)
    return np.array([*places, np.nan])[codes]


def _dates(texts: pd.Series) -> pd.Series:
    try:
        return pd.to_datetime(texts, format="ISO8601")
    except ValueError:
        raise Problem(f"'{texts.iloc[0]}' is not a date. Write it as '2021-12-31'.") from None
