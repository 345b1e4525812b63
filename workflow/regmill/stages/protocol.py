"""What a stage is, and what it may ask of the build in hand."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from regmill.config.load import Project
from regmill.files import Json, UserFile
from regmill.problems import ConfigPath

Spec = TypeVar("Spec")
Inputs = TypeVar("Inputs")
Record = TypeVar("Record")
Kept = TypeVar("Kept")

NUMERIC = ("numpy", "scipy", "pandas", "pyarrow", "tzdata")
MODELLING = (*NUMERIC, "statsmodels", "formulaic", "scikit_learn", "arch")
DRAWING = (*MODELLING, "matplotlib", "pillow", "fonttools", "contourpy", "kiwisolver")
OFFICE = ("python_docx", "python_pptx", "xlsxwriter", "lxml", "pillow")


class Task(NamedTuple, Generic[Spec, Record]):
    """One stage for one entry of the config."""

    stage: str
    section: str
    name: str
    part: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self))


AnyTask = Task[Any, Any]


class Request(NamedTuple, Generic[Spec, Inputs]):
    """`spec` is all that the result depends on, and becomes its key. `inputs` only says where those things are."""

    spec: Spec
    inputs: Callable[[], Inputs]


class Remark(Struct, frozen=True):
    message: str
    at: ConfigPath = ()  # from the task's entry in the config


Content = bytes | Callable[[str], None]  # or, where a copy in memory would be large, what writes it to a path


class Product(Struct, Generic[Record], frozen=True):
    record: Record  # for later stages
    files: Mapping[str, Content] = {}  # for the results
    private: Mapping[str, Content] = {}  # for later stages
    warnings: list[Remark] = []
    failures: list[Remark] = []  # these stop what needs it, but its files are published


class Step(Struct, frozen=True):
    """A task's place in the graph, which depends on the config alone."""

    task: AnyTask
    at: ConfigPath  # where the config asks for it
    # The file, under the results, by which a rule knows its job. The steps of one target run as one job.
    target: str
    folder: str | None = None  # where under the results its files go
    needs: frozenset[AnyTask] = frozenset()  # it runs only if these succeed
    after: frozenset[AnyTask] = frozenset()  # it waits for these, and does without those that fail
    sources: tuple[str, ...] = ()  # the user's files that it reads


class NotReady(Exception):
    """Something that a task reads has not been built."""


class View(Protocol):
    """Asking about a task that has no result raises NotReady."""

    project: Project
    steps: dict[AnyTask, Step]
    versions: dict[str, str]
    downloads: str  # a folder

    def stage(self, task: AnyTask) -> "AnyStage": ...
    def source(self, path: str) -> UserFile: ...
    def spec(self, task: Task[Spec, Any]) -> Spec: ...
    def record(self, task: Task[Any, Record]) -> Record: ...
    def reader(self, task: Task[Any, Record]) -> Callable[[], Record]: ...  # for a worker, once the task has run
    def warnings(self, task: AnyTask) -> list[Remark]: ...
    def problems(self, task: AnyTask) -> list[str]: ...
    def key(self, task: AnyTask) -> str: ...
    def folder(self, task: AnyTask) -> str: ...
    def files(self, task: AnyTask) -> dict[str, str]: ...
    def is_done(self, task: AnyTask) -> bool: ...
    def count_done(self, tasks: frozenset[AnyTask]) -> int: ...
    def remember(self, name: object, compute: Callable[[], Kept]) -> Kept: ...


class Stage(Struct, Generic[Spec, Inputs, Record], frozen=True, kw_only=True):
    name: str
    reported_as: str  # in a build's output
    spec: type[Spec]
    record: type[Record]
    # Its steps in a project, given those of the stages before it in the registry.
    steps: Callable[[Project, Mapping[AnyTask, Step]], Iterable[Step]]
    request: Callable[[View, AnyTask], Request[Spec, Inputs]]
    run: Callable[[Spec, Inputs], Product[Record]]
    libraries: tuple[str, ...] = ()  # whose versions are in its key
    # What it adds to its entry in numbers.json.
    numbers: Callable[[View, AnyTask], Json] | None = None
    # It reads the tasks before it in its job through `View.reader` alone, so a worker can be given them all at once.
    follows: bool = False

    @property
    def heavy(self) -> bool:
        """It runs in a worker, since the process that schedules never imports the numeric libraries."""
        return "numpy" in self.libraries

    def task(self, section: str, name: str, part: str = "") -> Task[Spec, Record]:
        return Task(self.name, section, name, part)


AnyStage = Stage[Any, Any, Any]
Steps = Mapping[AnyTask, Step]
