"""A search among the terms of the widest model, and how stable its choice is."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from regmill.config.load import Project
from regmill.records.lineups import Selected
from regmill.records.models import ModelSpec, Search, StandardErrors
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import model_spec, search_of
from regmill.stages.protocol import MODELLING, AnyTask, Product, Request, Stage, Step, Steps, Task, View
from regmill.stages.validate import valid_data


class Spec(Struct, frozen=True):
    model: ModelSpec
    search: Search
    stability: int
    seed: int


def selection_of(name: str) -> Task[Spec, Selected]:
    return STAGE.task("selections", name)


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, selection in project.config.selections.items():
        folder, needs = f"selections/{name}", valid_data(selection.dataset)
        yield Step(selection_of(name), ("selections", name), f"{folder}/formula.txt", folder, needs)


def _request(view: View, task: AnyTask) -> Request[Spec, str]:
    selection = view.project.config.selections[task.name]
    model = replace(model_spec(view, selection), se=StandardErrors(), reml=False)
    spec = Spec(model, search_of(view, selection), selection.stability, selection.seed)
    return Request(spec, lambda: view.folder(ingest_of(selection.dataset)))


def _run(spec: Spec, data: str) -> Product[Selected]:
    from regmill.stages.numeric.select import select

    return select(spec.model, data, spec.search, spec.stability, spec.seed)


STAGE = Stage(
    name="select",
    reported_as="select",
    spec=Spec,
    record=Selected,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=MODELLING,
    numbers=lambda view, task: view.record(selection_of(task.name)).numbers,
)
