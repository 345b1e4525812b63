"""From a model in the config to what its fit depends on, and to what readers are told of it."""

from regmill.config.expression import parse_expression
from regmill.config.formula import Formula, parse_formula
from regmill.config.schema.models import Cluster, Hac, Model, Selection
from regmill.problems import Problem
from regmill.records.datasets import Labels
from regmill.records.models import Excluded, ModelSpec, Order, Search, ShownModel, Shrinkage, StandardErrors
from regmill.stages.columns import Used, codings, known_column, labels, read_columns
from regmill.stages.protocol import View


def model_spec(view: View, model: Model, excluding: bool = True) -> ModelSpec:
    formula, errors, penalty = parse_formula(model.formula), _errors(view, model), model.penalty
    complete: Used = [(("formula",), name) for name in formula.columns]
    complete += [(("weights",), model.weights)] if model.weights else []
    complete += [(("se",), errors.cluster)] if errors.cluster else []
    complete += [(("order_by",), name) for name in errors.order.columns]
    exclude = [exclusion.where for exclusion in model.exclude] if excluding else []
    conditions = [("filter", model.filter), *(("exclude", where) for where in exclude)]
    tested: Used = [((key,), name) for key, text in conditions if text for name in parse_expression(text).names()]
    spec = ModelSpec(
        columns=read_columns(view, model.dataset, complete + tested),
        formula=formula.text,
        complete=sorted({name for _, name in complete}),
        coding=codings(view, model.dataset, formula.columns),
        family=model.family,
        weights=model.weights,
        filter=model.filter,
        exclude=exclude,
        se=errors,
        penalty=Shrinkage(penalty.kind, penalty.strength, penalty.rule, penalty.folds, penalty.seed)
        if penalty
        else None,
        aic=view.project.config.aic if model.family == "gaussian" else None,
    )
    _refuse_ratio(view, model, formula)
    return spec


def _errors(view: View, model: Model) -> StandardErrors:
    if isinstance(model.se, Cluster):
        return StandardErrors("cluster", cluster=model.se.cluster)
    if isinstance(model.se, Hac):
        return StandardErrors("hac", lags=model.se.hac, order=order_of(view, model))
    return StandardErrors(model.se)


def _refuse_ratio(view: View, model: Model, formula: Formula) -> None:
    def is_number(name: str) -> bool:
        column = known_column(view, model.dataset, name)
        return column.stored.kind == "number" and not column.coding

    for above, below in formula.slashes:
        if not above.calls("C") and all(map(is_number, above.names() + below.names())) and not below.calls("C"):
            raise Problem(
                f"{above}/{below} nests one term in the other and does not divide. Write I({above}/{below}).", "formula"
            )


def order_of(view: View, model: Model) -> Order:
    panel = view.project.config.datasets[str(model.dataset)].panel
    return Order(model.order_by or panel.time, panel.unit) if panel else Order(model.order_by)


def groups_of(view: View, model: Model) -> str | None:
    return model.groups or order_of(view, model).unit or _errors(view, model).cluster


def search_of(view: View, selection: Selection) -> Search:
    thresholds = (selection.p_enter, selection.p_remove) if selection.criterion == "p" else (None, None)
    return Search(selection.method, selection.criterion, selection.keep, view.project.config.aic == "r", *thresholds)


def shown_model(view: View, name: str) -> ShownModel:
    model = view.project.model(name)
    exclude = [Excluded(one.where, one.reason) for one in model.exclude]
    return ShownModel(name, model.label or name, isinstance(model, Selection), exclude)


def labels_of(view: View, model: Model) -> Labels:
    return labels(view, model.dataset, parse_formula(model.formula).columns)
