"""The keys that ask for figures, and that say how they look."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from regmill.config.schema.base import Entry, Expression, FigureFormats, Name, Names, listed, or_say
from regmill.problems import listing, suggest

ModelFigure = Literal[
    "diagnostics", "fitted", "qq", "scale_location", "leverage", "cooks", "histogram", "residuals", "order", "acf",
    "pacf", "binned", "scatter", "influence", "squares", "added_variable", "partial_residual", "coefficients",
    "event_study", "penalty", "volatility", "random_effects",
]  # fmt: skip
LineupFigure = Literal["coefficients", "scatter", "event_study"]

_OF_MODELS = {"coefficients": "| columns", "scatter": "| x", "event_study": "| term event"}
_OF_MODEL = dict.fromkeys(get_args(ModelFigure), "|") | _OF_MODELS
_OF_MODEL |= dict.fromkeys(("residuals", "added_variable", "partial_residual"), "| columns")
_OF_MODEL |= {"scatter": "| x by mark", "influence": "| x", "squares": "| x mark", "fitted": "| mark"}
_OF_MODEL |= {"histogram": "| bins", "binned": "| bins", "acf": "| lags", "pacf": "| lags"}
# By what a figure is of and by its kind: the keys that it needs and, after the bar, those that it may have.
KINDS = {
    "dataset": {
        "scatter": "x y | by panels filter",
        "histogram": "x | by panels bins filter",
        "box": "y | x by panels filter",
        "bar": "x | y by panels filter",
        "line": "y | x by panels filter",
        "means": "x y | by panels filter",
        "pairs": "columns | by filter",
        "acf": "y | x panels lags filter",
        "pacf": "y | x panels lags filter",
    },
    "model": _OF_MODEL,
    "models": _OF_MODELS,
    "selection": {"stability": "|", "models": "|"},
    "evaluation": {"errors": "|"},
}
_CHOICES = ("x", "y", "by", "panels", "columns", "mark", "bins", "lags", "term", "event", "filter")


def _labels(value: Any) -> Any:
    if value in ("none", False):
        return 0
    return "all" if value is True else [value] if isinstance(value, str) and value != "all" else value


Colour = Annotated[str, or_say("Write a colour like '#0072B2', in quotes, or navy.")]
Inches = Annotated[float, Field(ge=2, le=40)]
Limits = Annotated[
    tuple[float | str | None, float | str | None], or_say("Give [lowest, highest]; null leaves one end.")
]


class Style(Entry):
    font: Annotated[Names, Field(min_length=1, description="The first of these that is installed")] = ["DejaVu Sans"]
    size: Annotated[float, Field(ge=6, le=32, description="In points, on a figure nine inches wide")] = 14
    colours: Annotated[list[Colour], listed] = Field([], description="Points, then fits, then further groups")
    ink: Colour = Field("#222222", description="Text and axes")
    background: Colour = "#FFFFFF"


class Figure(Entry):
    kind: str
    dataset: str | None = None
    model: str | None = None
    models: Annotated[Names, Field(min_length=1)] | None = None
    selection: str | None = None
    evaluation: str | None = None

    x: Name | None = None
    y: Name | None = None
    by: Name | None = Field(None, description="A colour for each of its values")
    panels: Name | None = Field(None, description="A panel for each of its values")
    columns: Names = []
    filter: Expression | None = None
    mark: Names = Field([], description="Rows whose residuals to draw")
    bins: Annotated[int, Field(ge=2, le=500)] | None = None
    lags: Annotated[int, Field(ge=1, le=500)] | None = None
    term: Name | None = Field(None, description="The factor that counts time in an event study")
    event: float | None = Field(None, description="Where to draw the event")

    title: str | None = None
    note: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    x_limits: Limits = (None, None)
    y_limits: Limits = (None, None)
    log: Annotated[list[Literal["x", "y"]], listed] = []
    size: Annotated[tuple[Inches, Inches], or_say("Give [width, height] in inches, each from 2 to 40.")] | None = None
    bands: (
        Annotated[
            list[Literal["confidence", "prediction"]],
            listed,
            BeforeValidator(lambda x: [] if x in ("none", False) else x),
        ]
        | None
    ) = None
    labels: (
        Annotated[
            Annotated[int, Field(ge=0, le=100)] | Literal["all"] | list[str],
            BeforeValidator(_labels),
            or_say("Give a number of rows up to 100, a list of their names, all or none."),
        ]
        | None
    ) = None
    smoother: bool | None = None
    figure_formats: FigureFormats = ["png"]

    @property
    def source(self) -> str:
        """The key that says what it is a figure of."""
        return next((key for key in KINDS if getattr(self, key) is not None), "dataset")

    @model_validator(mode="after")
    def suits_its_kind(self) -> Self:
        if sum(getattr(self, key) is not None for key in KINDS) > 1:
            self.require_one(*KINDS)
        kinds = KINDS[self.source]
        if self.kind not in kinds:
            homes = [f"{key}:" for key, own in KINDS.items() if self.kind in own]
            way_out = f"It needs {' or '.join(homes)}" if homes else suggest(self.kind, kinds)
            raise ValueError(f"there is no figure '{self.kind}' with {self.source}:. {way_out}")
        needed, optional = (keys.split() for keys in kinds[self.kind].split("|"))
        given = [key for key in _CHOICES if getattr(self, key) not in (None, [])]
        if lacking := [key for key in needed if key not in given]:
            raise ValueError(f"this {self.kind} figure needs {' and '.join(lacking)}. Add it.")
        if extra := [key for key in given if key not in needed + optional]:
            takes = f"It takes {listing(needed + optional)}." if needed + optional else "Remove it."
            raise ValueError(f"this {self.kind} figure has no use for {extra[0]}. {takes}")
        return self
