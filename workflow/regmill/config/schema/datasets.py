"""The keys under datasets."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from regmill.config.expression import parse_expression
from regmill.config.schema.base import (
    Entry,
    Expression,
    Name,
    Names,
    checked,
    listed,
    or_say,
)
from regmill.problems import Problem


def _encoding(name: str) -> str:
    try:
        b"\0\0\0\0".decode(name)
    except LookupError:
        raise Problem(f"there is no encoding '{name}'. Try utf-8, windows-1250 or shift_jis.") from None
    return codecs.lookup(name).name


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
    type: Literal["number", "category", "text", "date"] | None = None
    reference: Name | None = Field(None, description="The level that the others are compared with")
    levels: list[Name] | None = Field(None, description="Every level, in order")
    case: Literal["merge", "distinct"] | None = Field(None, description="For levels that differ only in letter case")
    format: str | None = Field(None, description="How dates are written, such as %d/%m/%Y")


class Panel(Entry):
    unit: Name
    time: Name


class Dataset(Entry):
    path: str | None = None
    url: Annotated[str, Field(pattern=r"^https?://"), or_say("A url starts with https:// or http://.")] | None = None
    sha256: (
        Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower), or_say("Give 64 hex digits.")]
        | None
    ) = None
    statsmodels: str | None = None
    id: Names = Field([], description="The columns that name a row")
    panel: Panel | None = None
    columns: dict[Name, Column] = {}
    derive: dict[Name, Expression] = {}
    filter: Expression | None = None
    expect: list[Annotated[dict[str, Any], checked(_expectation)]] = []
    sheet: str | None = None
    header: Annotated[int, Field(ge=1, le=1000)] | None = Field(None, description="The row of column names")
    last_row: Annotated[int, Field(ge=2)] | None = Field(None, description="The last row of the table")
    separator: (
        Annotated[str, Field(pattern=r"^(.|tab|whitespace)$"), or_say("Give one sign, tab or whitespace.")] | None
    ) = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, checked(_encoding)] | None = None
    missing: Annotated[list[str], listed] = Field([], description="More marks for a missing value")

    @model_validator(mode="after")
    def one_source(self) -> Self:
        if self.url and not self.sha256:
            raise ValueError("a url needs the file's sha256, so that a change to it cannot pass unseen.")
        return self.require_one("path", "url", "statsmodels")
