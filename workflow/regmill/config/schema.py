"""Every key of the config. Expressions and formulas are checked here and kept in their one spelling."""

import codecs
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from regmill.config.expression import parse_expression
from regmill.config.formula import parse_formula
from regmill.config.names import tidy
from regmill.config.number_format import check_format
from regmill.problems import Problem


def _checked(check: Callable[[Any], Any]) -> AfterValidator:
    def validate(value: Any) -> Any:
        try:
            return check(value)
        except Problem as problem:
            raise ValueError(problem.message) from None

    return AfterValidator(validate)


def _or_say(message: str) -> WrapValidator:
    """One message for a key that has several forms, in place of one complaint per form."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"{value!r} does not fit here. {message}") from None

    return WrapValidator(validate)


def _formula(text: str) -> str:
    parse_formula(text)
    return text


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


def _quoted(value: Any) -> Any:
    if not isinstance(value, str):
        raise ValueError(f'put quotes around it, as in "{value}": without them YAML drops trailing zeros.')
    return value


_listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Name = Annotated[str, AfterValidator(tidy), Field(min_length=1)]
Names = Annotated[list[Name], _listed, Field(json_schema_extra={"type": ["array", "string"]})]
Expression = Annotated[str, _checked(lambda text: str(parse_expression(text)))]
FormulaText = Annotated[str, _checked(_formula)]
Share = Annotated[float, Field(gt=0, lt=1)]
Folds = Annotated[int, Field(ge=2, le=1000)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
FigureFormats = Annotated[list[Literal["png", "svg", "pdf"]], _listed, Field(min_length=1)]
ModelFigure = Literal[
    "diagnostics", "cooks", "scatter", "histogram", "residuals", "order", "added_variable", "partial_residual",
    "influence", "binned", "coefficients", "penalty",
]  # fmt: skip
Statistic = Literal[
    "n", "r2", "r2_adj", "rse", "f", "f_p", "loglik", "aic", "aicc", "bic", "pseudo_r2", "k", "df_resid",
    "n_dropped", "clusters",
]  # fmt: skip


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    def require_one(self, *keys: str) -> Self:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(keys)}.")
        return self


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
    url: Annotated[str, Field(pattern=r"^https?://"), _or_say("A url starts with https:// or http://.")] | None = None
    sha256: (
        Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower), _or_say("Give 64 hex digits.")]
        | None
    ) = None
    statsmodels: str | None = None
    id: Names = Field([], description="The columns that name a row")
    panel: Panel | None = None
    columns: dict[Name, Column] = {}
    derive: dict[Name, Expression] = {}
    filter: Expression | None = None
    expect: list[Annotated[dict[str, Any], _checked(_expectation)]] = []
    sheet: str | None = None
    header: Annotated[int, Field(ge=1, le=1000)] | None = Field(None, description="The row of column names")
    separator: (
        Annotated[str, Field(pattern=r"^(.|tab|whitespace)$"), _or_say("Give one sign, tab or whitespace.")] | None
    ) = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, _checked(_encoding)] | None = None
    missing: Annotated[list[str], _listed] = Field([], description="More marks for a missing value")

    @model_validator(mode="after")
    def one_source(self) -> Self:
        if self.url and not self.sha256:
            raise ValueError("a url needs the file's sha256, so that a change to it cannot pass unseen.")
        return self.require_one("path", "url", "statsmodels")


class Cluster(Entry):
    cluster: Name


class Hac(Entry):
    hac: Annotated[int, Field(ge=0)]


class Penalty(Entry):
    kind: Literal["lasso", "ridge"]
    strength: Annotated[
        Annotated[float, Field(gt=0)] | Literal["cv"], _or_say("lambda is a positive number or cv.")
    ] = Field("cv", alias="lambda")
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
        _or_say("Choose classical, HC0, HC1, HC2, HC3, {cluster: COLUMN} or {hac: LAGS}."),
    ] = "classical"
    filter: Expression | None = None
    exclude: list[Exclusion] = []
    order_by: Name | None = None
    groups: Name | None = Field(None, description="The groups to leave out in turn")
    penalty: Penalty | None = None
    rows: dict[str, Expression] = {}
    predict: dict[str, dict[Name, Annotated[float | str, _or_say("Give a number or a level.")]]] = {}
    figures: Annotated[list[ModelFigure], _listed] = ["diagnostics"]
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


class TableOptions(Entry):
    names: Annotated[list[str] | dict[str, str], _or_say("Give a list of headings, or {model: heading}.")] = {}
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
    notes: Annotated[list[str], _listed] = []
    formats: Annotated[list[Literal["docx", "xlsx"]], _listed] = Field([], description="Beside the text formats")


class Lineup(Entry):
    models: Annotated[Names, Field(min_length=1)]
    figures: Annotated[list[Literal["coefficients"]], _listed] = []
    figure_formats: FigureFormats = ["png"]


class Comparison(Lineup):
    table: TableOptions = Field(default_factory=TableOptions)


class Table(TableOptions, Lineup):
    pass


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
        _or_say(
            "Write loo, {kfold: 10}, {kfold: 5, by: COLUMN}, {test: 0.2}, {test: 0.2, validate: 0.2}, "
            '{test: "time >= 2021"}, {rolling: 3, by: COLUMN} or {dataset: NAME}.'
        ),
    ] = Field(default_factory=lambda: Split.model_validate({"kfold": 10}))
    seed: Seed = 1
    figures: Annotated[list[Literal["errors"]], _listed] = ["errors"]
    figure_formats: FigureFormats = ["png"]


class Number(Entry):
    key: str | None = None
    value: Expression | None = None
    format: Annotated[str, _checked(check_format)] | None = None

    @model_validator(mode="after")
    def one_source(self) -> Self:
        return self.require_one("key", "value")


class Claim(Entry):
    key: str | None = None
    printed: Annotated[str, BeforeValidator(_quoted)] | None = None
    holds: Expression | None = None
    where: str | None = None

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        if (self.key is None) != (self.printed is None):
            raise ValueError("key and printed go together.")
        return self.require_one("key", "holds")


class Config(Entry):
    """A regmill project: config/config.yaml."""

    results: str = Field("results", description="The folder to write to")
    aic: Literal["statsmodels", "r"] = Field("statsmodels", description="r also counts sigma as a parameter")
    decimal: Literal[".", ","] = Field(".", description="The decimal mark in tables and documents")
    datasets: dict[str, Dataset] = {}
    defaults: Defaults = Field(default_factory=Defaults.model_construct)
    models: dict[str, Model] = {}
    selections: dict[str, Selection] = {}
    comparisons: dict[str, Comparison] = {}
    tables: dict[str, Table] = {}
    evaluations: dict[str, Evaluation] = {}
    numbers: dict[str, Number] = {}
    documents: Annotated[list[str], _listed] = []
    claims: list[Claim] = []


NAME = re.compile(r"\w[\w-]{0,119}")
NAME_RULE = "Names become folders and keys, so use up to 120 letters, digits, _ and -."
