"""The keys under defaults, models and selections."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from regmill.config.estimators import ESTIMATORS, FAMILIES, Kind, Offer, choose_estimator, parts_of
from regmill.config.formula import parse_formula
from regmill.config.hypotheses import parse_hypothesis, points_in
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
from regmill.config.schema.tables import ModelTable, TableOptions
from regmill.problems import suggest


def _formula(text: str) -> str:
    parse_formula(text)
    return text


def _equations(given: str | list[str]) -> str | list[str]:
    for text in [given] if isinstance(given, str) else given:
        parse_hypothesis(text)
    return given


FormulaText = Annotated[str, checked(_formula)]
Hypothesis = Annotated[
    str | Annotated[list[str], Field(min_length=1)],
    or_say("Write an equation such as income == education, a list of them, or an expression to estimate."),
    checked(_equations),
]
Lags = Annotated[int, Field(ge=1, le=12)]
if TYPE_CHECKING:
    Family = str
else:
    Family = Literal[FAMILIES]
_PARTS = {
    "weights": "weights",
    "offset": "offset()",
    "absorbed": "absorbed effects",
    "instruments": "instruments",
    "random": "random effects",
    "limits": "limits",
    "variance": "model of the variance",
    "penalty": "penalty",
}
_WAYS_OUT = {
    "offset": "Subtract it from the outcome, as in I(y - x).",
    "absorbed": "Add them as predictors, with C(COLUMN).",
}


class Cluster(Entry):
    cluster: Annotated[Names, Field(min_length=1, max_length=2)]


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


class Limits(Entry):
    lower: float | None = None
    upper: float | None = None

    @model_validator(mode="after")
    def in_order(self) -> Self:
        if self.lower is None and self.upper is None:
            raise ValueError("give lower, upper or both.")
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise ValueError("lower must be below upper.")
        return self


class Variance(Entry):
    garch: tuple[Lags, Annotated[int, Field(ge=0, le=12)]] | None = Field(
        None, description="The lags of squared errors, and of the variance"
    )
    arch: Lags | None = None

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        return self.require_one("garch", "arch")

    @property
    def lags(self) -> tuple[int, int]:
        return self.garch or (self.arch or 0, 0)


class Exclusion(Entry):
    where: Expression
    reason: Annotated[str, Field(min_length=1)]


class Defaults(Entry):
    formula: FormulaText | None = None
    dataset: str | None = None
    label: str | None = None
    family: Family = "gaussian"
    limits: Limits | None = Field(None, description="Where a censored or truncated outcome ends")
    variance: Variance | None = None
    weights: Name | None = None
    se: Annotated[
        Literal["classical", "HC0", "HC1", "HC2", "HC3"] | Cluster | Hac,
        or_say("Choose classical, HC0, HC1, HC2, HC3, {cluster: COLUMN}, {cluster: [COLUMN, COLUMN]} or {hac: LAGS}."),
    ] = "classical"
    filter: Expression | None = None
    exclude: list[Exclusion] = []
    order_by: Name | None = None
    groups: Name | None = Field(None, description="The groups to leave out in turn")
    penalty: Penalty | None = None
    rows: dict[str, Expression] = {}
    predict: dict[str, dict[Name, Annotated[float | str, or_say("Give a number or a level.")]]] = {}
    hypotheses: dict[str, Hypothesis] = {}
    figures: Annotated[list[ModelFigure], listed] = ["diagnostics"]
    figure_formats: FigureFormats = ["png"]
    tables: Annotated[list[ModelTable], listed] = Field([], description="To write as files; documents need none")
    table: TableOptions | None = None
    for_each: dict[str, list[str | int | float]] = {}


class Model(Defaults):
    formula: FormulaText

    @property
    def parts(self) -> list[str]:
        """What it has of the things that only some estimators read."""
        keys = [key for key in ("weights", "limits", "variance", "penalty") if getattr(self, key)]
        return parts_of(parse_formula(self.formula)) + keys

    @property
    def estimator(self) -> str:
        return choose_estimator(self.family, *self.parts)

    @property
    def kind(self) -> Kind:
        return ESTIMATORS[self.estimator]

    @model_validator(mode="after")
    def estimator_fits(self) -> Self:
        kind, se = self.kind, self.se if isinstance(self.se, str) else next(iter(type(self.se).model_fields))
        if self.penalty and (self.family != "gaussian" or self.se != "classical"):
            raise ValueError("a penalty is for least squares and gives no standard errors. Remove family and se.")
        for part in (part for part in self.parts if part not in kind.reads):
            others = ", ".join(other.label for other in ESTIMATORS.values() if part in other.reads)
            way_out = _WAYS_OUT.get(part, "Remove one or the other.")
            raise ValueError(f"{kind.label} takes no {_PARTS[part]}; these do: {others}. {way_out}")
        if "limits" in kind.reads and not self.limits:
            raise ValueError(f"family: {self.family} needs its limits, as in limits: {{lower: 0}}.")
        if se not in kind.errors:
            reason = "they need leverages" if se in ("HC2", "HC3") else "it models how its errors depend and vary"
            raise ValueError(f"{kind.label} has no {se} errors, as {reason}. Choose from: {', '.join(kind.errors)}.")
        if isinstance(self.se, Cluster) and len(set(self.se.cluster)) < len(self.se.cluster):
            raise ValueError("the two ways of clustering are the same. Name the column once.")
        return self

    @model_validator(mode="after")
    def hypotheses_fit(self) -> Self:
        if self.hypotheses and Offer.INFERENCE not in self.kind.offers:
            raise ValueError("a penalised fit has no standard errors to test hypotheses with. Remove one or the other.")
        for name in self.named_points:
            if name not in self.predict:
                raise ValueError(f"fit({name}) names no point under predict. {suggest(name, self.predict)}")
        return self

    @property
    def named_points(self) -> list[str]:
        """Those that its hypotheses use."""
        texts = [text for one in self.hypotheses.values() for text in ([one] if isinstance(one, str) else one)]
        return sorted({name for text in texts for name in points_in(parse_hypothesis(text))})

    @model_validator(mode="after")
    def terms_and_names_fit(self) -> Self:
        if self.penalty and not (parse_formula(self.formula).intercept and parse_formula(self.formula).terms):
            raise ValueError("a penalised model needs an intercept and at least one predictor.")
        for name in (*self.rows, *self.predict, *self.hypotheses):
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
        formula = parse_formula(self.formula)
        if not self.kind.measure:
            way_out = "Choose terms by what identifies the effect." if formula.instruments else "Search with negbin."
            raise ValueError(f"{self.kind.label} has no likelihood for a search to go by. {way_out}")
        if self.stability and (formula.groups or self.variance):
            raise ValueError("stability resamples single rows, which would break up groups or a series. Remove it.")
        if not formula.has_constant:
            raise ValueError("a selection needs the intercept. Take '0 +' or '- 1' out of the formula.")
        if (self.method, self.criterion) == ("best_subset", "p"):
            raise ValueError("p-values cannot rank subsets. Choose aic, bic or adj_r2.")
        if self.criterion == "adj_r2" and Offer.SUM_OF_SQUARES not in self.kind.offers:
            raise ValueError(f"{self.kind.label} has no adjusted R². Choose aic, bic or p.")
        if self.method == "stepwise" and self.p_enter > self.p_remove:
            raise ValueError("p_enter is above p_remove, so a term could enter and leave for ever. Lower it.")
        return self
