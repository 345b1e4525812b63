"""From a model in the config to what its fit depends on, and to what readers are told of it."""

from msgspec.structs import replace

from regmill.config.derived import definitions_in, derived_predictors
from regmill.config.expression import parse_expression
from regmill.config.formula import Formula, parse_formula, term_key
from regmill.config.schema.models import Cluster, Hac, Model, Selection
from regmill.problems import Problem
from regmill.records.datasets import Labels
from regmill.records.models import Excluded, ModelSpec, Order, Search, ShownModel, Shrinkage, StandardErrors
from regmill.stages.columns import Used, codings, known_column, labels, read_columns, require_order
from regmill.stages.protocol import View


def model_spec(view: View, model: Model, excluding: bool = True) -> ModelSpec:
    formula, errors, penalty = parse_formula(model.formula), _errors(view, model), model.penalty
    complete: Used = [(("formula",), name) for name in formula.columns]
    complete += [(("weights",), model.weights)] if model.weights else []
    complete += [(("se",), name) for name in errors.clusters]
    series = _series_order(view, model)
    complete += [(("order_by",), name) for name in errors.order.columns + series.columns]
    exclude = [exclusion.where for exclusion in model.exclude] if excluding else []
    conditions = [("filter", model.filter), *(("exclude", where) for where in exclude)]
    tested: Used = [((key,), name) for key, text in conditions if text for name in parse_expression(text).names()]
    definitions = definitions_in(view.project.config.datasets, model.dataset)
    spec = ModelSpec(
        columns=read_columns(view, model.dataset, complete + tested),
        formula=formula.text,
        complete=sorted({name for _, name in complete}),
        coding=codings(view, model.dataset, formula.columns),
        estimator=model.estimator,
        weights=model.weights,
        filter=model.filter,
        exclude=exclude,
        se=errors,
        penalty=Shrinkage(penalty.kind, penalty.strength, penalty.rule, penalty.folds, penalty.seed)
        if penalty
        else None,
        aic=view.project.config.aic if model.kind.has_scale else None,
        lower=model.limits.lower if model.limits else None,
        upper=model.limits.upper if model.limits else None,
        garch=model.variance.lags if model.variance else (0, 0),
        order=series,
        derived=derived_predictors(definitions, formula.predictors),
        reml=bool(formula.random),
    )
    _refuse_ratio(view, model, formula)
    return spec


def with_hypotheses(spec: ModelSpec, model: Model) -> ModelSpec:
    """`spec` may have only some of the model's terms, as a search leaves it."""
    if not model.hypotheses:
        return spec
    widest, chosen = parse_formula(model.formula), parse_formula(spec.formula)
    points = [(name, point_for(spec, model, name)) for name in model.named_points]
    not_chosen = [term_key(term) for term in widest.terms if term not in chosen.terms]
    return replace(spec, hypotheses=list(model.hypotheses.items()), points=points, not_chosen=not_chosen)


def point_for(spec: ModelSpec, model: Model, name: str) -> dict[str, float | str]:
    """A point is written for the widest model, of which a selection may use only a part."""
    spare = {*parse_formula(model.formula).inputs} - {*parse_formula(spec.formula).inputs}
    return {column: value for column, value in model.predict[name].items() if column not in spare}


def _series_order(view: View, model: Model) -> Order:
    if not model.variance:
        return Order()
    if not (time := order_of(view, model).time):
        raise Problem("a model of the variance needs the rows' order. Add order_by: COLUMN.", "variance")
    return Order(time)


def _errors(view: View, model: Model) -> StandardErrors:
    if isinstance(model.se, Cluster):
        return StandardErrors("cluster", clusters=model.se.cluster)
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
    sequence = view.project.config.datasets[str(model.dataset)].sequence
    require_order(view, model.dataset, model.order_by, "order_by")
    return Order(model.order_by or sequence.get("time"), sequence.get("unit"))


def groups_of(view: View, model: Model) -> str | None:
    terms = parse_formula(model.formula).groups
    grouped = [term[0].value for term in terms if len(term) == 1 and term[0].kind == "name"]
    return model.groups or order_of(view, model).unit or next(iter(_errors(view, model).clusters + grouped), None)


def search_of(view: View, selection: Selection) -> Search:
    thresholds = (selection.p_enter, selection.p_remove) if selection.criterion == "p" else (None, None)
    return Search(selection.method, selection.criterion, selection.keep, view.project.config.aic == "r", *thresholds)


def shown_model(view: View, name: str) -> ShownModel:
    model = view.project.model(name)
    exclude = [Excluded(one.where, one.reason) for one in model.exclude]
    return ShownModel(name, view.project.config.reworded(model.label) or name, isinstance(model, Selection), exclude)


def labels_of(view: View, model: Model) -> Labels:
    return labels(view, model.dataset, parse_formula(model.formula).columns)
