"""What each figure reads."""

from regmill.config.formula import parse_formula
from regmill.config.schema.models import Model
from regmill.files import Json
from regmill.plan import datasets, models, tables
from regmill.plan.tasks import Request, Task, View, diagnosis_of, fit_of, ingest_of


def kinds_for(model: Model) -> list[str]:
    """The figures that suit the model, so that one list under defaults can serve models of every kind."""
    if model.penalty:
        return ["penalty"] if model.figures else []
    return [kind for kind in dict.fromkeys(model.figures) if kind != "penalty"]


def of_model(view: View, task: Task) -> Request:
    model, fit = view.project.model(task.name), fit_of(task.name)
    order = models.sequence_of(view, model) if task.part == "order" else {}
    columns = [*parse_formula(model.formula).columns, *order.values()]
    spec = {
        "figure": task.part,
        "formats": model.figure_formats,
        "decimal": view.project.config.decimal,
        "fit": view.key(fit),
        "row names": view.record(ingest_of(model.dataset))["row_names"],
        "labels": datasets.labels(view, model.dataset, columns),
        "order": order,
        "columns": datasets.read_columns(view, model.dataset, [(("order_by",), name) for name in order.values()]),
    }
    return Request(spec, lambda: {"fit": models.fitted(view, fit), "diagnosis": view.folder(diagnosis_of(task.name))})


def of_lineup(view: View, task: Task) -> Request:
    """A figure of a comparison, a table, a selection or an evaluation shows what its table shows."""
    entry = getattr(view.project.config, task.section)[task.name]
    shown = tables.table(view, Task("table", task.section, task.name))
    options: Json = {key: value for key, value in shown.spec.get("options", {}).items() if key in _SHARED_OPTIONS}
    spec = shown.spec | {"figure": task.part, "formats": entry.figure_formats, "options": options}
    return Request(spec, shown.inputs)


_SHARED_OPTIONS = ("names", "order", "keep", "drop", "collapse", "labels")
