"""The keys under evaluations."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from regmill.config.expression import parse_expression
from regmill.config.schema.base import Entry, Expression, FigureFormats, Folds, Name, Names, Seed, Share, listed, or_say
from regmill.config.schema.tables import Finish


class Split(Entry):
    kfold: Folds | None = None
    rolling: Annotated[int, Field(ge=1, le=1000)] | None = None
    test: Share | Expression | None = Field(None, union_mode="left_to_right")
    validation: Share | Expression | None = Field(None, alias="validate", union_mode="left_to_right")
    dataset: str | None = None
    by: Name | None = None

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        shares = [part for part in (self.test, self.validation) if isinstance(part, float)]
        if any(isinstance(part, str) and not parse_expression(part).names() for part in (self.test, self.validation)):
            raise ValueError("a share lies between 0 and 1.")
        if self.validation is not None and self.test is None:
            raise ValueError("validate goes with test.")
        if (self.rolling and not self.by) or (self.by and not (self.kfold or self.rolling or shares)):
            raise ValueError("by goes with rolling, kfold or a share.")
        if sum(shares) >= 1:
            raise ValueError("nothing is left to train on.")
        return self.require_one("kfold", "rolling", "test", "dataset")


class Evaluation(Entry):
    models: Annotated[Names, Field(min_length=1)]
    split: Annotated[
        Literal["loo"] | Split,
        or_say(
            "Write loo, {kfold: 10}, {kfold: 5, by: COLUMN}, {test: 0.2}, {test: 0.2, validate: 0.2}, "
            '{test: "time >= 2021"}, {rolling: 3, by: COLUMN} or {dataset: NAME}.'
        ),
    ] = Field(default_factory=lambda: Split.model_validate({"kfold": 10}))
    seed: Seed = 1
    table: Finish | None = None
    figures: Annotated[list[Literal["errors"]], listed] = ["errors"]
    figure_formats: FigureFormats = ["png"]
