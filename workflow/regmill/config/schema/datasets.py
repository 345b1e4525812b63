"""The keys under datasets."""

import codecs
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from regmill import limits
from regmill.config.expression import parse_expression
from regmill.config.schema.base import (
    Entry,
    Expression,
    Name,
    Names,
    Seed,
    checked,
    listed,
    or_say,
)
from regmill.config.schema.steps import Step
from regmill.problems import Problem

_OF_FILES = ("member", "sheet", "header", "last_row", "skip_rows", "separator", "decimal", "encoding", "missing")


def _encoding(name: str) -> str:
    try:
        b"\0\0\0\0".decode(name)
    except LookupError:
        raise Problem(f"there is no encoding '{name}'. Try utf-8, windows-1250 or shift_jis.") from None
    return codecs.lookup(name).name


def _url(url: str) -> str:
    try:
        if url.startswith(("http://", "https://")) and urlsplit(url).hostname:
            return url
    except ValueError:
        pass
    raise Problem("a url starts with https:// or http://, and then names a server.")


def _expectation(given: dict[str, Any]) -> dict[str, Any]:
    kind = given.get("type")
    if not isinstance(kind, str):
        raise Problem("an expectation needs a type, such as expect_column_values_to_be_between.")
    if barred := [key for key in ("row_condition", "condition_parser") if key in given]:
        raise Problem(f"{' and '.join(barred)} could run code. Write the condition as where: EXPRESSION.")
    if "query" in kind or "unexpected_rows" in kind or any("query" in key for key in given):
        raise Problem(f"{kind} runs a query, which a config may not. Derive a column and put an expectation on it.")
    if "$PARAMETER" in repr(given):
        raise Problem("$PARAMETER is not supported. Write the value itself.")
    return given | ({"where": str(parse_expression(str(given["where"])))} if "where" in given else {})


class Column(Entry):
    label: str | None = None
    unit: str | None = None
    type: Literal["number", "category", "text", "date", "period"] | None = None
    reference: Name | None = Field(None, description="The level that the others are compared with")
    levels: list[Name] | None = Field(None, description="Every level, in order")
    case: Literal["merge", "distinct"] | None = Field(None, description="For levels that differ only in letter case")
    format: str | None = Field(None, description="How dates are written, such as %d/%m/%Y")
    earliest_year: Annotated[int, Field(ge=1000, le=2100)] | None = Field(None, description="For two-digit years")
    missing: Annotated[list[str], listed] = Field([], description="This column's own marks for a missing value")

    @property
    def description(self) -> dict[str, Any]:
        """What it says that travels with the column into other datasets."""
        given = self.model_dump(include={"label", "unit", "levels", "reference"}, exclude_none=True)
        return given | ({"is_category": self.type == "category"} if self.type else {})


class Panel(Entry):
    unit: Name
    time: Name


class Simulation(Entry):
    rows: Annotated[int, Field(ge=1, le=limits.FILE_BYTES // 80)]
    seed: Seed = 1


class Dataset(Entry):
    path: str | None = None
    url: Annotated[str, checked(_url)] | None = None
    sha256: (
        Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower), or_say("Give 64 hex digits.")]
        | None
    ) = None
    statsmodels: str | None = None
    parent: str | None = Field(None, alias="from", description="Another dataset, after its expectations and filter")
    simulate: Simulation | None = None
    steps: Annotated[list[Step], listed] = Field([], description="They run in order, before derive, expect and filter")
    seed: Seed | None = Field(None, description="For the random numbers that derive draws")
    id: Names = Field([], description="The columns that name a row")
    panel: Panel | None = None
    time: Name | None = Field(None, description="The column that orders a single series")
    columns: dict[Name, Column] = {}
    derive: dict[Name, Expression] = {}
    filter: Expression | None = None
    expect: list[Annotated[dict[str, Any], checked(_expectation)]] = []
    member: str | None = Field(None, description="The file inside a zip, or the table inside an RData file")
    sheet: str | None = None
    header: Annotated[int, Field(ge=1, le=100_000)] | None = Field(None, description="The row of column names")
    last_row: Annotated[int, Field(ge=2)] | None = Field(None, description="The last row of the table")
    skip_rows: Annotated[list[Annotated[int, Field(ge=1)]], listed] = Field([], description="Rows that are not data")
    separator: (
        Annotated[str, Field(pattern=r"^(.|tab|whitespace)$"), or_say("Give one sign, tab or whitespace.")] | None
    ) = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, checked(_encoding)] | None = None
    missing: Annotated[list[str], listed] = Field([], description="More marks for a missing value")
    export: Annotated[list[Literal["csv", "xlsx", "dta", "parquet"]], listed] = []

    @property
    def sequence(self) -> dict[str, str]:
        """The `time` that orders the rows and the `unit` within which it does, where they are given."""
        return self.panel.model_dump() if self.panel else {"time": self.time} if self.time else {}

    @property
    def reads(self) -> list[str]:
        """The other datasets that it is made from."""
        names = [self.parent, *(name for step in self.steps for name in step.datasets)]
        return list(dict.fromkeys(filter(None, names)))

    @model_validator(mode="after")
    def one_source(self) -> Self:
        if self.url and not self.sha256:
            raise ValueError("a url needs the file's sha256, so that a change to it cannot pass unseen.")
        if self.last_row and self.last_row <= (self.header or 1):
            raise ValueError("last_row must lie below the header. Both count the file's rows.")
        if self.header in self.skip_rows or (self.last_row and max(self.skip_rows, default=0) > self.last_row):
            raise ValueError("skip_rows has the header, or a row below last_row. Take that one out.")
        if sum(one is not None for one in (self.path, self.url, self.statsmodels, self.parent, self.simulate)) != 1:
            raise ValueError("give exactly one of path, url, statsmodels, from, simulate.")
        if (self.parent or self.simulate) and (keys := [key for key in _OF_FILES if getattr(self, key)]):
            raise ValueError(f"{keys[0]} says how to read a file. Give it to the dataset that has the file.")
        if self.panel and self.time:
            raise ValueError("time is for a single series, and a panel has its own. Remove one of them.")
        if self.simulate and self.seed is not None:
            raise ValueError("the seed of a simulation goes inside simulate:. Move it there.")
        if self.simulate and not (self.derive or self.steps):
            raise ValueError('a simulation needs columns, as in derive: {x: "normal(0, 1)"}.')
        return self
