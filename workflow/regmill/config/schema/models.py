"""The keys under defaults, models and selections."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from regmill.config.formula import parse_formula
from regmill.config.schema.base import (
    NAME,
    NAME_RULE,
    Entry,
    Expression,
    FigureFormats,
    Folds,
    Name,
    Names,
    Seed,
    Share,
    checked,
    listed,
    or_say,
)
from regmill.config.schema.figures import ModelFigure


def _formula(text: str) -> str:
    parse_formula(text)
    return text


FormulaText = Annotated[str, checked(_formula)]


class Cluster(Entry):
    cluster: Name


class Hac(Entry):
    hac: Annotated[int, Field(ge=0)]


class Penalty(Entry):
    kind: Literal["lasso", "ridge"]
    strength: Annotated[Annotated[float, Field(gt=0)] | Literal["cv"], or_say("lambda is a positive number or cv.")] = (
        Field("cv", alias="lambda")
    )
    rule: Literal["min", "1se"] = "min"
    folds: Folds = 10
    seed: Seed = 1


class Exclusion(Entry):
    where: Expression
    reason: Annotated[str, Field(min_length=1)]


class Defaults(Entry):
    formula: FormulaText | None = None
    dataset: str | None = None
    label: str | None = None
    family: Literal["gaussian", "logit", "probit"] = "gaussian"
    weights: Name | None = None
    se: Annotated[
        Literal["classical", "HC0", "HC1", "HC2", "HC3"] | Cluster | Hac,
        or_say("Choose classical, HC0, HC1, HC2, HC3, {cluster: COLUMN} or {hac: LAGS}."),
    ] = "classical"
    filter: Expression | None = None
    exclude: list[Exclusion] = []
    order_by: Name | None = None
    groups: Name | None = Field(None, description="The groups to leave out in turn")
    penalty: Penalty | None = None
    rows: dict[str, Expression] = {}
    predict: dict[str, dict[Name, Annotated[float | str, or_say("Give a number or a level.")]]] = {}
    figures: Annotated[list[ModelFigure], listed] = ["diagnostics"]
    figure_formats: FigureFormats = ["png"]
    for_each: dict[str, list[str | int | float]] = {}


class Model(Defaults):
    formula: FormulaText

    @model_validator(mode="after")
    def penalty_fits(self) -> Self:
        if self.penalty and (self.family != "gaussian" or self.se != "classical"):
            raise ValueError("a penalty is for least squares and gives no standard errors. Remove family and se.")
        if self.penalty and not (parse_formula(self.formula).intercept and parse_formula(self.formula).terms):
            raise ValueError("a penalised model needs an intercept and at least one predictor.")
        for name in (*self.rows, *self.predict):
            if not NAME.fullmatch(name):
                raise ValueError(f"'{name}' cannot be a name. {NAME_RULE}")
        return self


class Selection(Model):
    method: Literal["forward", "backward", "stepwise", "best_subset"] = "stepwise"
    criterion: Literal["aic", "bic", "adj_r2", "p"] = "aic"
    keep: Names = []
    p_enter: Share = 0.05
    p_remove: Share = 0.10
    stability: Annotated[int, Field(ge=0, le=10_000)] = Field(0, description="How many resamples to repeat it on")
    seed: Seed = 1

    @model_validator(mode="after")
    def can_search(self) -> Self:
        if self.penalty:
            raise ValueError("a selection takes no penalty. Put the penalised model under models.")
        if not parse_formula(self.formula).intercept:
            raise ValueError("a selection needs the intercept. Take '0 +' or '- 1' out of the formula.")
        if (self.method, self.criterion) == ("best_subset", "p"):
            raise ValueError("p-values cannot rank subsets. Choose aic, bic or adj_r2.")
        if self.criterion == "adj_r2" and self.family != "gaussian":
            raise ValueError(f"a {self.family} has no adjusted R². Choose aic, bic or p.")
        if self.method == "stepwise" and self.p_enter > self.p_remove:
            raise ValueError("p_enter is above p_remove, so a term could enter and leave for ever. Lower it.")
        return self
