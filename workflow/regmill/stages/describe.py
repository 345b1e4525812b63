"""A model in words: its summary, its verdicts and its slopes."""

from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.present.words.summary import as_html, as_text, summarise_model
from regmill.present.words.verdicts import Evidence, judge_model
from regmill.records.datasets import Labels
from regmill.records.models import Described, Diagnosed, Fitted, Order, ShownModel
from regmill.stages.diagnose import diagnosis_of
from regmill.stages.fit import WITH_EXCLUDED, fit_of
from regmill.stages.model_spec import groups_of, labels_of, order_of, shown_model
from regmill.stages.protocol import AnyTask, Product, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    fit: str
    diagnosis: str
    model: ShownModel
    dataset: str
    labels: Labels = {}
    order: Order = Order()
    groups: str | None = None
    full_fit: str | None = None


class Findings(Struct, frozen=True):
    fit: Fitted
    diagnosis: Diagnosed
    full_fit: Fitted | None = None  # with its excluded rows


def description_of(model: str) -> Task[Spec, Described]:
    return STAGE.task("models", model)


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for name in project.model_names:
        diagnosis = earlier[diagnosis_of(name)]
        needs = frozenset(task for task in (diagnosis.task, fit_of(name, WITH_EXCLUDED)) if task in earlier)
        yield Step(description_of(name), diagnosis.at, diagnosis.target, diagnosis.folder, needs)


def _request(view: View, task: AnyTask) -> Request[Spec, Findings]:
    model, fit, diagnosis = view.project.model(task.name), fit_of(task.name), diagnosis_of(task.name)
    full = fit_of(task.name, WITH_EXCLUDED) if model.exclude else None
    spec = Spec(
        fit=view.key(fit),
        diagnosis=view.key(diagnosis),
        model=shown_model(view, task.name),
        dataset=str(model.dataset),
        labels=labels_of(view, model),
        order=order_of(view, model),
        groups=groups_of(view, model),
        full_fit=view.key(full) if full else None,
    )
    return Request(
        spec, lambda: Findings(view.record(fit), view.record(diagnosis), view.record(full) if full else None)
    )


def _run(spec: Spec, found: Findings) -> Product[Described]:
    fit, model = found.fit, spec.model
    evidence = Evidence(fit, fit.numbers | found.diagnosis.numbers, spec.labels, spec.order, spec.groups)
    verdicts = judge_model(evidence)
    sections = summarise_model(evidence, verdicts, model, found.diagnosis.flagged, found.full_fit)
    title = model.name + (f" ({model.label})" if model.label != model.name else "")
    numbers = {
        "verdicts": {verdict.question: verdict.status for verdict in verdicts},
        "alarms": [alarm for verdict in verdicts for alarm in verdict.alarms],
    }
    summary = as_text(f"{title}, on dataset {spec.dataset}", sections).encode()
    return Product(Described(numbers, title, fit.model.formula, as_html(sections)), {"summary.txt": summary})


STAGE = Stage(
    name="describe",
    reported_as="report",
    spec=Spec,
    record=Described,
    steps=_steps,
    request=_request,
    run=_run,
    numbers=lambda view, task: view.record(description_of(task.name)).numbers,
)
