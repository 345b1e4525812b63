"""The keys under comparisons and tables."""

from typing import Annotated, Literal

from pydantic import Field

from regmill.config.schema.base import Entry, FigureFormats, Names, Share, listed, or_say

Statistic = Literal[
    "n", "r2", "r2_adj", "rse", "f", "f_p", "loglik", "aic", "aicc", "bic", "pseudo_r2", "k", "df_resid",
    "n_dropped", "clusters",
]  # fmt: skip


class TableOptions(Entry):
    names: Annotated[list[str] | dict[str, str], or_say("Give a list of headings, or {model: heading}.")] = {}
    order: Names = []
    keep: Names = []
    drop: Names = []
    collapse: Names = Field([], description="Terms shown as one Yes/No row")
    labels: dict[str, str] = {}
    digits: Annotated[int, Field(ge=0, le=15)] | None = None
    beneath: Literal["se", "t", "p", "ci", "none"] = "se"
    stars: Annotated[list[Share], Field(max_length=4)] = [0.1, 0.05, 0.01]
    stats: list[Statistic] | None = None
    title: str | None = None
    notes: Annotated[list[str], listed] = []
    formats: Annotated[list[Literal["docx", "xlsx"]], listed] = Field([], description="Beside the text formats")


class Lineup(Entry):
    models: Annotated[Names, Field(min_length=1)]
    figures: Annotated[list[Literal["coefficients"]], listed] = []
    figure_formats: FigureFormats = ["png"]


class Comparison(Lineup):
    table: TableOptions = Field(default_factory=TableOptions)


class Table(TableOptions, Lineup):
    pass
