"""The keys under a dataset's steps."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from regmill.config.schema.base import Entry, Expression, Name, Names, Seed


def _paired(given: Any) -> Any:
    if isinstance(given, dict):
        return given
    items = given if isinstance(given, list) else [given]
    if all(isinstance(item, list) and len(item) == 2 for item in items):  # as a spec stores them
        return dict(items)
    return {str(item): item for item in items}


# A spec's keys are sorted, so a mapping whose order matters is stored as a list.
_in_order = PlainSerializer(lambda mapping: list(mapping.items()))
Pairs = Annotated[
    dict[Name, Name],
    BeforeValidator(_paired),
    _in_order,
    Field(min_length=1, json_schema_extra={"type": ["object", "array", "string"]}),
]
Formulas = Annotated[
    dict[Name, Expression],
    BeforeValidator(lambda given: _paired(given) if isinstance(given, list) and list in map(type, given) else given),
    _in_order,
    Field(min_length=1),
]
SomeNames = Annotated[Names, Field(min_length=1)]


class Join(Entry):
    dataset: str
    by: Pairs = Field(description="The keys, or {its name here: its name there}")
    columns: Pairs | None = Field(None, description="The columns to bring, or {new name: its name there}")


class Longer(Entry):
    keep: Names = Field([], description="The columns to repeat on each new row")
    columns: SomeNames | None = Field(None, description="The columns to put under one another. Default: all others")
    names: Name = "name"
    values: Name = "value"


class Wider(Entry):
    names: Name
    values: SomeNames
    keep: SomeNames | None = Field(None, description="The columns that tell the new rows apart. Default: all others")


class Summarise(Entry):
    by: Names = []
    columns: Formulas


class Sample(Entry):
    rows: Annotated[int, Field(ge=1)]
    seed: Seed = 1
    replace: bool = False


class Step(Entry):
    join: Join | None = None
    stack: SomeNames | None = None
    longer: Longer | None = None
    wider: Wider | None = None
    summarise: Summarise | None = None
    sample: Sample | None = None
    select: Pairs | None = Field(None, description="The columns to keep, or {new name: old name}")
    rename: Pairs | None = Field(None, description="{new name: old name}")
    derive: Formulas | None = None
    filter: Expression | None = None

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        return self.require_one(*type(self).model_fields)

    @property
    def kind(self) -> str:
        return next(key for key, given in self if given is not None)

    @property
    def datasets(self) -> list[str]:
        return [self.join.dataset] if self.join else self.stack or []
