"""Everything that tells whether a fit can be trusted, and the fit at named rows and points."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from regmill.config.expression import parse_expression
from regmill.config.load import Project
from regmill.records.models import Diagnosed, Fitted, Questions, StoredFit
from regmill.stages.columns import Used, read_columns
from regmill.stages.fit import fit_of
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import groups_of, order_of, point_for
from regmill.stages.protocol import MODELLING, AnyTask, Product, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    fit: str
    row_names: str
    questions: Questions


class Found(Struct, frozen=True):
    fit: Callable[[], Fitted]
    folder: str
    data: str


def diagnosis_of(model: str) -> Task[Spec, Diagnosed]:
    return STAGE.task("models", model)


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for name in project.model_names:
        fit, folder = fit_of(name), f"models/{name}"
        yield Step(diagnosis_of(name), earlier[fit].at, f"{folder}/observations.parquet", folder, frozenset({fit}))


def _request(view: View, task: AnyTask) -> Request[Spec, Found]:
    model, fit = view.project.model(task.name), fit_of(task.name)
    used: Used = [
        (("rows", row), name) for row, where in model.rows.items() for name in parse_expression(where).names()
    ]
    order, groups = order_of(view, model), groups_of(view, model)
    used += [(("order_by",), name) for name in order.columns] + ([(("groups",), groups)] if groups else [])
    questions = Questions(
        columns=read_columns(view, model.dataset, used),
        rows=list(model.rows.items()),
        predict=[(name, point_for(view.spec(fit), model, name)) for name in model.predict],
        order=order,
        groups=groups,
    )
    spec = Spec(view.key(fit), view.record(ingest_of(model.dataset)).row_names, questions)
    return Request(spec, lambda: Found(view.reader(fit), view.folder(fit), view.folder(ingest_of(model.dataset))))


def _run(spec: Spec, found: Found) -> Product[Diagnosed]:
    from regmill.stages.numeric.diagnose import diagnose

    return diagnose(StoredFit(found.fit(), found.folder, found.data), spec.questions)


STAGE = Stage(
    name="diagnose",
    reported_as="diagnose",
    spec=Spec,
    record=Diagnosed,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=MODELLING,
    numbers=lambda view, task: view.record(diagnosis_of(task.name)).numbers,
    follows=True,
)
