"""What comparing, selecting and evaluating models give."""

from msgspec import Struct

from regmill.files import Json
from regmill.records.models import ModelSpec, Search


class Compared(Struct, frozen=True):
    n: int
    models: list[Json]  # as listed: each one's numbers against the others
    best: dict[str, int | None]  # by criterion, a position in the list


class Move(Struct, frozen=True):
    action: str  # start, add, drop, or best (of its size)
    k: int
    value: float | None
    chosen: bool
    terms: list[str]


class Share(Struct, frozen=True):
    """How often resamples choose a term, or a whole model."""

    terms: list[str]
    share: float
    chosen: bool  # on all rows


class Selected(Struct, frozen=True):
    formula: str
    search: Search
    path: list[Move]
    numbers: Json
    term_shares: list[Share] = []
    model_shares: list[Share] = []


class Candidate(Struct, frozen=True):
    """A model to evaluate. With a search, its terms are chosen again in each training set."""

    model: ModelSpec
    search: Search | None = None


class HoldOut(Struct, frozen=True):
    """With nothing set, the rows of a later dataset."""

    loo: bool = False
    kfold: int | None = None
    rolling: int | None = None
    test: float | str | None = None
    validation: float | str | None = None
    by: str | None = None


class Evaluated(Struct, frozen=True):
    numbers: Json
    models: list[Json]  # as listed: each one's scores
    best: int
    split: HoldOut
    outcome: str
