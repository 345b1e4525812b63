"""The keys under summaries."""

from typing import Annotated, Literal

from pydantic import Field

from regmill.config.schema.base import Expression, Name, Names, listed
from regmill.config.schema.tables import Finish

Statistic = Literal["n", "missing", "mean", "sd", "min", "p25", "median", "p75", "max"]


class Summary(Finish):
    dataset: str | None = None
    columns: Annotated[Names, Field(min_length=1)]
    by: Name | None = None
    filter: Expression | None = None
    stats: Annotated[list[Statistic], listed, Field(min_length=1)] | None = None
