"""The top level of the config."""

from typing import Annotated, Literal

from pydantic import Field

from regmill.config.schema.base import Entry, listed
from regmill.config.schema.datasets import Dataset
from regmill.config.schema.evaluations import Evaluation
from regmill.config.schema.figures import Figure, Style
from regmill.config.schema.models import Defaults, Model, Selection
from regmill.config.schema.numbers import Claim, Number
from regmill.config.schema.summaries import Summary
from regmill.config.schema.tables import Comparison, Table
from regmill.language.voice import Language, Voice, in_english


class Config(Entry):
    """A regmill project: config/config.yaml."""

    results: str = Field("results", description="The folder to write to")
    include: Annotated[list[str], listed] = Field([], description="More files of the same config")
    aic: Literal["statsmodels", "r"] = Field("statsmodels", description="r also counts sigma as a parameter")
    decimal: Literal[".", ","] = Field(".", description="The decimal mark in tables and documents")
    language: Language = Field("en", description="Of tables and figures")
    words: dict[str, str] = Field({}, description="Your own for any phrase, label or unit of a table or figure")
    style: Style = Field(default_factory=Style.model_construct)
    datasets: dict[str, Dataset] = {}
    defaults: Defaults = Field(default_factory=Defaults.model_construct)
    models: dict[str, Model] = {}
    selections: dict[str, Selection] = {}
    comparisons: dict[str, Comparison] = {}
    tables: dict[str, Table] = {}
    evaluations: dict[str, Evaluation] = {}
    summaries: dict[str, Summary] = {}
    figures: dict[str, Figure] = {}
    imports: dict[str, str] = Field({}, description="Files of your own: JSON numbers, CSV tables and figures")
    numbers: dict[str, Number] = {}
    documents: Annotated[list[str], listed] = []
    claims: list[Claim] = []

    @property
    def voice(self) -> Voice:
        phrases = {english: own for phrase, own in self.words.items() if (english := in_english(phrase))}
        return Voice(self.language, self.decimal, tuple(sorted(phrases.items())))

    def reworded(self, label: str | None) -> str | None:
        """A label or a unit, as this config prints it. So a file that two configs share can serve two languages."""
        return label and self.words.get(label, label)
