"""What fitting, diagnosing, selecting, comparing and evaluating read. Names and labels stay out of these keys."""

import hashlib
from pathlib import Path

from regmill.config.expression import parse_expression
from regmill.config.formula import Formula, parse_formula
from regmill.config.schema.models import Cluster, Hac, Model, Selection
from regmill.files import Json
from regmill.plan.datasets import about, coding, read_columns
from regmill.plan.tasks import WITH_EXCLUDED, Request, Task, View, fit_of, ingest_of, refit_of
from regmill.problems import ConfigPath, Problem

Used = list[tuple[ConfigPath, str]]


def fit(view: View, task: Task) -> Request:
    model = view.project.model(task.name)
    spec = _model_spec(view, model, excluding=task.part != WITH_EXCLUDED)
    if isinstance(model, Selection):
        chosen = parse_formula(view.record(Task("select", "selections", task.name))["formula"])
        spec |= {"formula": chosen.text, "coding": coding(view, model.dataset, chosen.columns)}
    return Request(spec, lambda: data_of(view, model))


def refit(view: View, task: Task) -> Request:
    """The model's own request, and so its own result, when its rows are the common ones already."""
    own = view.request(fit_of(task.name))
    members = view.project.config.comparisons[task.part].models
    if view.remember(("same rows", task.part), lambda: len({_row_rules(view, model) for model in members}) == 1):
        return own  # known before any fit has run, so a dry run need not hedge
    common = view.remember(("common rows", task.part), lambda: _common_rows(view, members))
    if common["digest"] == view.record(fit_of(task.name))["rows"]:
        return own
    return Request(own.spec | {"common rows": common["digest"]}, lambda: own.inputs() | {"within": common["bits"]})


def _row_rules(view: View, name: str) -> str:
    """Models of one dataset and one set of weights that agree in this use the same rows."""
    spec, dataset = view.request(fit_of(name)).spec, view.project.model(name).dataset
    gappy = [column for column in spec["complete"] if about(view, dataset, column)["summary"]["missing"]]
    return repr([gappy, spec["filter"], spec["exclude"]])


def _common_rows(view: View, models: list[str]) -> Json:
    samples = {view.record(fit_of(model))["rows"]: view.folder(fit_of(model)) for model in models}
    common, size = -1, 0
    for folder in samples.values():
        bits = Path(folder, "_rows.bin").read_bytes()
        common, size = common & int.from_bytes(bits), len(bits)
    if not common:
        raise Problem("the models have no row in common. Put them under tables: to show them side by side.", "models")
    bits = common.to_bytes(size)
    return {"bits": bits, "digest": hashlib.sha256(bits).hexdigest()}


def compare(view: View, task: Task) -> Request:
    fits = [refit_of(model, task.name) for model in view.project.config.comparisons[task.name].models]
    return Request({"fits": [view.key(one) for one in fits]}, lambda: {"fits": [fitted(view, one) for one in fits]})


def diagnose(view: View, task: Task) -> Request:
    model = view.project.model(task.name)
    used: Used = [
        (("rows", row), name) for row, where in model.rows.items() for name in parse_expression(where).names()
    ]
    sequence, groups = sequence_of(view, model), groups_of(view, model)
    used += [(("order_by",), name) for name in sequence.values()] + ([(("groups",), groups)] if groups else [])
    # A point is written for the widest model, of which a selection may use only a part.
    predictors = parse_formula(view.request(fit_of(task.name)).spec["formula"]).predictors
    spare = {*parse_formula(model.formula).predictors} - {*predictors}
    spec = {
        "fit": view.key(fit_of(task.name)),
        "columns": read_columns(view, model.dataset, used),
        "row names": view.record(ingest_of(model.dataset))["row_names"],
        "rows": list(model.rows.items()),
        "predict": [
            (name, {k: v for k, v in point.items() if k not in spare}) for name, point in model.predict.items()
        ],
        "order": sequence,
        "groups": groups,
    }
    return Request(spec, lambda: {"fit": fitted(view, fit_of(task.name))})


def select(view: View, task: Task) -> Request:
    selection = view.project.config.selections[task.name]
    spec = {key: value for key, value in _model_spec(view, selection).items() if key not in ("se", "order")}
    spec |= {"search": _search(view, selection), "stability": selection.stability, "seed": selection.seed}
    return Request(spec, lambda: data_of(view, selection))


def evaluate(view: View, task: Task) -> Request:
    evaluation = view.project.config.evaluations[task.name]
    models = [view.project.model(name) for name in evaluation.models]
    dataset, recipes, columns = models[0].dataset, [], dict[str, str]()
    for name, model in zip(evaluation.models, models, strict=True):
        try:
            spec = _model_spec(view, model)
        except Problem as problem:
            raise Problem(f"in model {name}, {problem.message}", "models") from None
        columns |= spec["columns"]
        recipe = {key: value for key, value in spec.items() if key not in ("se", "order", "columns", "aic")}
        recipes.append(recipe | ({"search": _search(view, model)} if isinstance(model, Selection) else {}))
    split: Json = {"loo": True} if evaluation.split == "loo" else evaluation.split.model_dump(exclude_none=True)
    later = split.pop("dataset", None)
    conditions = [split[part] for part in ("test", "validation") if isinstance(split.get(part), str)]
    used = [name for condition in conditions for name in parse_expression(condition).names()]
    used += [split["by"]] if "by" in split else []
    spec = {
        "models": recipes,
        "columns": columns | read_columns(view, dataset, [(("split",), name) for name in used]),
        "row names": view.record(ingest_of(later or dataset))["row_names"],
        "split": split,
        "seed": evaluation.seed,
    }
    if later:
        needed = [name for model in models for name in _columns_to_score(model)]
        spec["later columns"] = read_columns(view, later, [(("split", "dataset"), name) for name in needed])

    def inputs() -> Json:
        return data_of(view, models[0]) | {"later": later and view.folder(ingest_of(later)), "names": evaluation.models}

    return Request(spec, inputs)


def _columns_to_score(model: Model) -> list[str]:
    names = parse_formula(model.formula).columns + ([model.weights] if model.weights else [])
    return names + (parse_expression(model.filter).names() if model.filter else [])


def data_of(view: View, model: Model) -> Json:
    return {"data": view.folder(ingest_of(model.dataset))}


def fitted(view: View, task: Task) -> Json:
    """What a later stage needs to bring a fit back."""
    found = {"spec": view.request(task).spec, "record": view.record(task), "folder": view.folder(task)}
    return found | data_of(view, view.project.model(task.name))


def sequence_of(view: View, model: Model) -> dict[str, str]:
    """The `time` that orders the rows and the `unit` within which it does, where the config gives them."""
    panel = view.project.config.datasets[str(model.dataset)].panel
    return (panel.model_dump() if panel else {}) | ({"time": model.order_by} if model.order_by else {})


def groups_of(view: View, model: Model) -> str | None:
    cluster = model.se.cluster if isinstance(model.se, Cluster) else None
    return model.groups or sequence_of(view, model).get("unit") or cluster


def _model_spec(view: View, model: Model, excluding: bool = True) -> Json:
    formula = parse_formula(model.formula)
    order = sequence_of(view, model) if isinstance(model.se, Hac) else {}
    complete: Used = [(("formula",), name) for name in formula.columns]
    complete += [(("weights",), model.weights)] if model.weights else []
    complete += [(("se",), model.se.cluster)] if isinstance(model.se, Cluster) else []
    complete += [(("order_by",), name) for name in order.values()]
    exclude = [exclusion.where for exclusion in model.exclude] if excluding else []
    conditions = [("filter", model.filter), *(("exclude", where) for where in exclude)]
    tested: Used = [((key,), name) for key, text in conditions if text for name in parse_expression(text).names()]
    spec: Json = {
        "columns": read_columns(view, model.dataset, complete + tested),
        "formula": formula.text,
        "coding": coding(view, model.dataset, formula.columns),
        "complete": sorted({name for _, name in complete}),
        "family": model.family,
        "weights": model.weights,
        "filter": model.filter,
        "exclude": exclude,
        "se": model.se if isinstance(model.se, str) else model.se.model_dump(),
        "order": order,
        "penalty": model.penalty and model.penalty.model_dump(by_alias=True),
        "aic": view.project.config.aic if model.family == "gaussian" else None,
    }
    _refuse_ratio(view, model, formula, spec["coding"])
    return spec


def _refuse_ratio(view: View, model: Model, formula: Formula, coded: Json) -> None:
    def is_number(names: list[str]) -> bool:
        return all(about(view, model.dataset, name)["kind"] == "number" and name not in coded for name in names)

    for above, below in formula.slashes:
        if not above.calls("C") and is_number(above.names() + below.names()) and not below.calls("C"):
            raise Problem(
                f"{above}/{below} nests one term in the other and does not divide. Write I({above}/{below}).", "formula"
            )


def _search(view: View, selection: Selection) -> Json:
    thresholds = {"p_enter", "p_remove"} if selection.criterion == "p" else set()
    rules = selection.model_dump(include={"method", "criterion", "keep", *thresholds})
    return rules | {"count_sigma": view.project.config.aic == "r"}
