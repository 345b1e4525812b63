"""A model in words: its summary, its verdicts and its slopes."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from regmill.config.derived import definitions_in, derived_predictors
from regmill.config.expression import parse_expression
from regmill.config.formula import parse_formula
from regmill.config.load import Project
from regmill.present.words.summary import Subject, as_html, as_text, summarise_model
from regmill.present.words.verdicts import verdicts_of
from regmill.present.words.wording import Wording
from regmill.records.datasets import Labels
from regmill.records.models import Described, Diagnosed, Fitted, ShownModel
from regmill.stages.diagnose import diagnosis_of
from regmill.stages.fit import WITH_EXCLUDED, fit_of
from regmill.stages.model_spec import labels_of, shown_model
from regmill.stages.protocol import AnyTask, Product, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    fit: str
    diagnosis: str
    model: ShownModel
    dataset: str
    labels: Labels = {}
    origins: dict[str, str] = {}
    undeclared_time: str | None = None  # it orders the model's rows, while the dataset names no time
    decimal: str = "."
    full_fit: str | None = None


class Findings(Struct, frozen=True):
    fit: Callable[[], Fitted]
    diagnosis: Callable[[], Diagnosed]
    full_fit: Callable[[], Fitted] | None = None  # with its excluded rows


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
    config = view.project.config
    spec = Spec(
        fit=view.key(fit),
        diagnosis=view.key(diagnosis),
        model=shown_model(view, task.name),
        dataset=str(model.dataset),
        labels=labels_of(view, model),
        origins=_origins(definitions_in(config.datasets, model.dataset), parse_formula(model.formula).predictors),
        undeclared_time=None if config.datasets[str(model.dataset)].sequence else model.order_by,
        decimal=config.decimal,
        full_fit=view.key(full) if full else None,
    )
    return Request(
        spec, lambda: Findings(view.reader(fit), view.reader(diagnosis), view.reader(full) if full else None)
    )


def _origins(definitions: dict[str, str], predictors: list[str]) -> dict[str, str]:
    """For predictors that are derived from one and the same column outside the model, that column."""
    if len(made := [name for name in predictors if name in definitions]) < 2:
        return {}
    read = {name for text in definitions.values() for name in parse_expression(text).names()}
    found = derived_predictors(definitions, [*made, *sorted(read - set(definitions))])
    origins = {name: names[0] for name, text in found if len(names := parse_expression(text).names()) == 1}
    return {name: origin for name, origin in origins.items() if list(origins.values()).count(origin) > 1}


def _run(spec: Spec, found: Findings) -> Product[Described]:
    fit, diagnosis, model = found.fit(), found.diagnosis(), spec.model
    say, appraisal = Wording(fit, spec.labels, spec.decimal), diagnosis.appraisal
    verdicts = verdicts_of(appraisal, say)
    full_fit = found.full_fit() if found.full_fit else None
    subject = Subject(model, diagnosis, verdicts, full_fit, spec.origins, spec.undeclared_time)
    sections = summarise_model(subject, say)
    title = model.name + (f" ({model.label})" if model.label != model.name else "")
    numbers = {
        "verdicts": {str(verdict.question): verdict.status for verdict in verdicts},
        "alarms": list(map(str, appraisal.alarms)),
        "advice": dict(appraisal.course.settings),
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
    follows=True,
)
