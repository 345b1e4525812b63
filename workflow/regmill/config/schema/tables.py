"""The keys under comparisons and tables, and those that every table takes."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from regmill.config.number_format import check_format
from regmill.config.schema.base import Entry, FigureFormats, Names, Share, checked, listed, or_say
from regmill.config.schema.figures import LineupFigure

Digits = Annotated[int, Field(ge=0, le=15)]
ModelTable = Literal[
    "table", "anova", "marginal_effects", "simple_slopes", "hypotheses", "tests", "predictions", "influence", "vif",
    "equation",
]  # fmt: skip


class Finish(Entry):
    """What every table can be given."""

    digits: Digits | None = None
    title: str | None = None
    notes: Annotated[list[str], listed] = []
    default_notes: bool = Field(True, description="false leaves only your own notes")
    formats: Annotated[list[Literal["docx", "xlsx"]], listed] = Field([], description="Beside the text formats")


class FootRow(Entry):
    key: str = Field(description="Any key under models.M, such as r2 or tests.white.p")
    label: str | None = None
    format: Annotated[str, checked(check_format)] | None = None


def _foot_row(value: Any) -> Any:
    return {"key": value} if isinstance(value, str) else value


_FootRow = Annotated[FootRow, BeforeValidator(_foot_row, json_schema_input_type=str | FootRow)]


class TableOptions(Finish):
    names: Annotated[list[str] | dict[str, str], or_say("Give a list of headings, or {model: heading}.")] = {}
    order: Names = []
    keep: Names = []
    drop: Names = []
    collapse: Names = Field([], description="Terms shown as one Yes/No row")
    labels: dict[str, str] = {}
    beneath: Literal["se", "t", "p", "ci", "none"] = "se"
    stars: Annotated[list[Share], Field(max_length=4)] = [0.1, 0.05, 0.01]
    stats: Annotated[list[_FootRow], listed] | None = None
    stats_digits: Digits | None = Field(None, description="Decimals in the foot, and of the criteria")


class Lineup(Entry):
    models: Annotated[Names, Field(min_length=1)]
    figures: Annotated[list[LineupFigure], listed] = []
    figure_formats: FigureFormats = ["png"]


class Comparison(Lineup):
    table: TableOptions = Field(default_factory=TableOptions)


class Table(TableOptions, Lineup):
    pass
