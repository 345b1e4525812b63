"""The vocabulary shared by planning and the engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from regmill.config.load import Project
from regmill.files import Json
from regmill.problems import ConfigPath


class Rule(NamedTuple):
    stage: str  # as reported, and as in `build --json`
    module: str  # under regmill.stages
    heavy: bool  # needs the numeric libraries, so it runs in a worker


# In an order in which they can run. Each has a Snakemake rule of the same name.
RULES = {
    "ingest": Rule("ingest", "ingest", True),
    "validate": Rule("validate", "validate", True),
    "select": Rule("select", "select", True),
    "fit": Rule("fit", "fit", True),
    "diagnose": Rule("diagnose", "diagnose", True),
    "refit": Rule("fit", "fit", True),
    "compare": Rule("compare", "compare", True),
    "evaluate": Rule("evaluate", "evaluate", True),
    "draw": Rule("draw", "draw", True),
    "table": Rule("table", "table", False),
    "describe": Rule("report", "describe", False),
    "scan": Rule("render", "scan", False),
    "render": Rule("render", "render", False),
    "export": Rule("render", "export", False),
    "report": Rule("report", "report", False),
}


class Task(NamedTuple):
    rule: str
    section: str
    name: str
    part: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self))


@dataclass(frozen=True)
class Request:
    """`spec` is all that the result depends on, and becomes its key. `inputs` says where to find those things."""

    spec: Json
    inputs: Callable[[], Json] = dict


@dataclass(frozen=True)
class Step:
    request: Callable[["View", Task], Request]
    at: ConfigPath  # where the config asks for it
    folder: str | None = None  # where under results/ its files go
    needs: Sequence[Task] = ()  # it runs only if these succeed
    after: Sequence[Task] = field(default=(), repr=False)  # it waits for these, and does without those that fail


class NotReady(Exception):
    """Something that a task reads has not been built."""


class View(Protocol):
    """What planning may ask about the build in hand."""

    project: Project
    steps: dict[Task, Step]
    versions: dict[str, str]

    def source(self, path: str) -> str: ...
    def request(self, task: Task) -> Request: ...
    def key(self, task: Task) -> str: ...
    def record(self, task: Task) -> Json: ...
    def folder(self, task: Task) -> str: ...
    def files(self, task: Task) -> dict[str, str]: ...
    def is_done(self, task: Task) -> bool: ...
    def remember(self, name: object, compute: Callable[[], Any]) -> Any: ...


def ingest_of(dataset: str | None) -> Task:
    return Task("ingest", "datasets", str(dataset))


def fit_of(model: str, part: str = "") -> Task:
    return Task("fit", "models", model, part)


def refit_of(model: str, comparison: str) -> Task:
    return Task("refit", "models", model, comparison)


def diagnosis_of(model: str) -> Task:
    return Task("diagnose", "models", model)


WITH_EXCLUDED = "with its excluded rows"
