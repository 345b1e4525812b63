"""What tables and model summaries read. This is where names and labels come in."""

from regmill.config.formula import parse_formula
from regmill.config.schema.models import Model, Selection
from regmill.config.schema.tables import TableOptions
from regmill.files import Json
from regmill.plan import datasets, models
from regmill.plan.tasks import WITH_EXCLUDED, Request, Task, View, diagnosis_of, fit_of, ingest_of, refit_of


def table(view: View, task: Task) -> Request:
    request = _TABLES[task.section](view, task.name)
    return Request(request.spec | {"section": task.section, "decimal": view.project.config.decimal}, request.inputs)


def _dataset(view: View, name: str) -> Request:
    record = view.record(ingest_of(name))
    summaries = [(column, about["summary"]) for column, about in record["columns"].items()]
    return Request({"summaries": summaries, "labels": datasets.labels(view, name, record["columns"])})


def _side_by_side(view: View, name: str) -> Request:
    lineup = view.project.config.tables[name]
    return _regression(view, lineup.models, [fit_of(model) for model in lineup.models], lineup)


def _comparison(view: View, name: str) -> Request:
    comparison, compare = view.project.config.comparisons[name], Task("compare", "comparisons", name)
    request = _regression(
        view, comparison.models, [refit_of(model, name) for model in comparison.models], comparison.table
    )
    alone = [view.record(fit_of(model))["numbers"]["n"] for model in comparison.models]
    spec = request.spec | {"comparison": view.key(compare), "rows alone": alone}
    return Request(spec, lambda: request.inputs() | {"comparison": view.record(compare)})


def _regression(view: View, names: list[str], fits: list[Task], options: TableOptions) -> Request:
    labels: Json = {}
    for name in reversed(names):
        labels |= _labels(view, view.project.model(name))
    spec = {
        "fits": [view.key(fit) for fit in fits],
        "models": [_presentation(view, name) for name in names],
        "labels": labels,
        "options": options.model_dump(include=set(TableOptions.model_fields)),
    }
    return Request(spec, lambda: {"fits": [view.record(fit) for fit in fits]})


def _selection(view: View, name: str) -> Request:
    search = Task("select", "selections", name)
    return Request({"selection": view.key(search)}, lambda: {"selection": view.record(search)})


def _evaluation(view: View, name: str) -> Request:
    task, names = Task("evaluate", "evaluations", name), view.project.config.evaluations[name].models
    spec = {"evaluation": view.key(task), "models": [_presentation(view, model) for model in names]}
    return Request(spec, lambda: {"evaluation": view.record(task)})


def describe(view: View, task: Task) -> Request:
    model = view.project.model(task.name)
    parts = {"fit": fit_of(task.name), "diagnosis": diagnosis_of(task.name)}
    parts |= {"full fit": fit_of(task.name, WITH_EXCLUDED)} if model.exclude else {}
    spec = {role: view.key(part) for role, part in parts.items()} | {
        "model": _presentation(view, task.name),
        "dataset": model.dataset,
        "labels": _labels(view, model),
        "order": models.sequence_of(view, model),
        "groups": models.groups_of(view, model),
    }
    return Request(spec, lambda: {role: view.record(part) for role, part in parts.items()})


def _presentation(view: View, name: str) -> Json:
    model = view.project.model(name)
    return {
        "name": name,
        "label": model.label or name,
        "exploratory": isinstance(model, Selection),
        "exclude": [exclusion.model_dump() for exclusion in model.exclude],
    }


def _labels(view: View, model: Model) -> Json:
    return datasets.labels(view, model.dataset, parse_formula(model.formula).columns)


_TABLES = {
    "datasets": _dataset,
    "tables": _side_by_side,
    "comparisons": _comparison,
    "selections": _selection,
    "evaluations": _evaluation,
}
