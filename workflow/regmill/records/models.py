"""What a model is asked to be, and what fitting, diagnosing and describing it give."""

from typing import Literal

from msgspec import Struct, field

from regmill.config.estimators import ESTIMATORS, Kind
from regmill.files import Json
from regmill.records.datasets import Coding
from regmill.records.findings import Appraisal

ROWS = "rows.bin"  # a file of a stored fit, with a bit for each row of the dataset


class Order(Struct, frozen=True):
    """The column that orders the rows, and the one within whose values it does."""

    time: str | None = None
    unit: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.unit, self.time) if name]


class StandardErrors(Struct, frozen=True):
    kind: str = "classical"  # or HC0 to HC3, cluster or hac
    clusters: list[str] = []
    lags: int = 0
    order: Order = Order()

    @property
    def cluster(self) -> str:
        """For readers; empty without clusters."""
        return " and ".join(self.clusters)


class Shrinkage(Struct, frozen=True):
    kind: str
    strength: float | Literal["cv"] = field(name="lambda")
    rule: str = "min"
    folds: int = 10
    seed: int = 1


class Search(Struct, frozen=True):
    method: str
    criterion: str
    keep: list[str]
    count_sigma: bool
    p_enter: float | None
    p_remove: float | None


class ModelSpec(Struct, frozen=True):
    """All that a fit depends on. Names and labels are no part of it."""

    columns: dict[str, str]  # the digest of each that it reads
    formula: str
    complete: list[str]  # the columns in which a row needs a value
    coding: dict[str, Coding] = {}
    estimator: str = "gaussian"  # its name in the registry
    weights: str | None = None
    filter: str | None = None
    exclude: list[str] = []
    se: StandardErrors = StandardErrors()
    penalty: Shrinkage | None = None
    aic: str | None = None
    common_rows: str | None = None  # their digest, where a comparison narrows the rows
    lower: float | None = None
    upper: float | None = None
    garch: tuple[int, int] = (0, 0)  # the lags of squared errors, and of the variance
    order: Order = Order()  # for a model of the variance
    derived: list[tuple[str, str]] = []  # predictors that are made from the others, each with its definition
    reml: bool = False
    hypotheses: list[tuple[str, str | list[str]]] = []
    points: list[tuple[str, dict[str, float | str]]] = []  # those of predict: that the hypotheses name
    not_chosen: list[str] = []  # the keys of terms that a search left out, where hypotheses might name them

    @property
    def kind(self) -> Kind:
        return ESTIMATORS[self.estimator]


class Part(Struct, frozen=True):
    """The outcome, or one factor's share in a coefficient."""

    factor: str
    form: str  # number, dummy, level, log, log2, log10, basis or expression
    columns: list[str]
    level: str | None = None  # of a two-level outcome, the one that counts as 1
    reference: str | None = None


class Coefficient(Struct, frozen=True):
    key: str
    name: str
    term: str
    parts: list[Part]


class PenaltyPath(Struct, frozen=True):
    strengths: list[float]
    coefficients: list[list[float]]
    errors: list[list[float]] | None


class Fitted(Struct, frozen=True):
    model: ModelSpec
    numbers: Json
    rows: str  # the digest of which rows it used
    outcome: Part
    coefficients: list[Coefficient]
    intercept: bool  # or absorbed effects in its place
    never_zero: list[str]  # factors
    df: float | None = None
    path: PenaltyPath | None = None


class StoredFit(Struct, frozen=True):
    """What a later stage needs to bring a fit back."""

    record: Fitted
    folder: str
    data: str


class Questions(Struct, frozen=True):
    """What the config asks of a fit, beyond what every fit is asked."""

    columns: dict[str, str] = {}  # the digest of each that these read
    rows: list[tuple[str, str]] = []
    predict: list[tuple[str, dict[str, float | str]]] = []
    order: Order = Order()
    groups: str | None = None


class InfluentialRow(Struct, frozen=True):
    name: str
    observed: float
    fitted: float
    leverage: float | None
    studentized: float | None
    cooks: float | None


class Diagnosed(Struct, frozen=True):
    numbers: Json
    flagged: dict[str, list[tuple[str, float | None]]] = {}  # by screen, the rows that pass it by most
    influential: list[InfluentialRow] = []  # those with the largest Cook's distances
    positions: dict[str, int] = {}  # of the named rows, among those fitted
    appraisal: Appraisal = Appraisal()


class Excluded(Struct, frozen=True):
    where: str
    reason: str


class ShownModel(Struct, frozen=True):
    """What readers are told of a model beside its fit."""

    name: str
    label: str
    exploratory: bool = False
    exclude: list[Excluded] = []


class Described(Struct, frozen=True):
    numbers: Json
    title: str
    formula: str
    html: str
