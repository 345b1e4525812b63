"""Every figure: those that an entry lists under its own figures:, and the entries of the section of that name."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, convert
from msgspec.structs import replace

from regmill.config.expression import parse_expression
from regmill.config.formula import parse_formula
from regmill.config.load import Project
from regmill.config.schema import figures as schema
from regmill.config.schema.models import Model
from regmill.config.schema.tables import TableOptions
from regmill.present.tables.lineup import headings_of
from regmill.problems import ConfigPath, Problem
from regmill.records.datasets import Labels
from regmill.records.documents import Figure
from regmill.records.drawings import DataDrawing, DrawnModel, ModelsDrawing, Picture, StoredModel
from regmill.records.lineups import Evaluated, Selected
from regmill.records.looks import COLOURS, Choices, Controls, Look, Style
from regmill.records.models import Order, ShownModel
from regmill.stages import tables
from regmill.stages.columns import Used, codings, labels, read_columns
from regmill.stages.diagnose import diagnosis_of
from regmill.stages.evaluate import evaluation_of
from regmill.stages.fit import FitTask, fit_of, stored_fit
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import labels_of, order_of, shown_model
from regmill.stages.protocol import DRAWING, AnyTask, Product, Request, Stage, Step, Steps, View
from regmill.stages.select import selection_of
from regmill.stages.validate import valid_data

_PLOTTED_OPTIONS = ("order", "keep", "drop", "collapse", "labels")
_IN_TIME = ("order", "acf", "pacf", "volatility", "line")
_ONLY_WITH = {"penalty": "penalty", "volatility": "variance", "random_effects": "random"}  # what the estimator reads


def figure_step(task: AnyTask, at: ConfigPath, formats: Sequence[str], needs: Iterable[AnyTask]) -> Step:
    folder = "figures" if task.section == "figures" else f"{task.section}/{task.name}/figures"
    return Step(task, at, f"{folder}/{task.part or task.name}.{formats[0]}", folder, frozenset(needs))


def _entries(project: Project, *sources: str) -> list[tuple[str, schema.Figure]]:
    return [(name, entry) for name, entry in project.config.figures.items() if entry.source in sources]


def _entry(view: View, task: AnyTask) -> schema.Figure | None:
    return view.project.config.figures[task.name] if task.section == "figures" else None


def _picture(view: View, task: AnyTask) -> Picture:
    config = view.project.config

    def usual() -> Look:
        style = config.style.model_dump()
        return Look(config.voice, convert(style | {"colours": style["colours"] or COLOURS}, Style))

    look = view.remember("look", usual)
    if entry := _entry(view, task):
        look, choices = replace(look, controls=convert(vars(entry), Controls)), convert(vars(entry), Choices)
        return Picture(entry.kind, task.name, list(entry.figure_formats), look, choices, asked_by_name=True)
    owner = view.project.model(task.name) if task.section == "models" else getattr(config, task.section)[task.name]
    return Picture(task.part, task.part, list(owner.figure_formats), look)


def _data_request(view: View, task: AnyTask) -> Request[DataDrawing, str]:
    entry, picture = view.project.config.figures[task.name], _picture(view, task)
    order = Order()
    if entry.kind in _IN_TIME:
        order = order_of(view, Model.model_construct(formula="", dataset=entry.dataset, order_by=entry.x))
        order = replace(order, unit=None) if entry.kind == "line" else order
        picture = replace(picture, choices=replace(picture.choices, x=order.time))
    used: Used = [((key,), name) for key in ("x", "y", "by", "panels") if (name := getattr(picture.choices, key))]
    used += [(("columns",), name) for name in entry.columns] + [((), name) for name in order.columns]
    shown = list(dict.fromkeys(name for _, name in used))
    used += [(("filter",), name) for name in parse_expression(entry.filter).names()] if entry.filter else []
    drawing = DataDrawing(
        picture=picture,
        columns=read_columns(view, entry.dataset, used),
        shown=shown,
        row_names=view.record(ingest := ingest_of(entry.dataset)).row_names,
        filter=entry.filter,
        labels=labels(view, entry.dataset, shown),
        coding=codings(view, entry.dataset, shown),
        order=order,
    )
    return Request(drawing, lambda: view.folder(ingest))


def _draw_data(drawing: DataDrawing, folder: str) -> Product[Figure]:
    from regmill.stages.numeric.draw import draw_data

    return draw_data(drawing, folder)


OF_DATA: Stage[DataDrawing, str, Figure] = Stage(
    name="data_figure",
    reported_as="draw",
    spec=DataDrawing,
    record=Figure,
    steps=lambda project, _: (
        figure_step(OF_DATA.task("figures", name), ("figures", name), entry.figure_formats, valid_data(entry.dataset))
        for name, entry in _entries(project, "dataset")
    ),
    request=_data_request,
    run=_draw_data,
    libraries=DRAWING,
)


def _kinds_for(model: Model) -> list[str]:
    """The figures that suit the model, so that one list under defaults can serve models of every kind."""
    if model.penalty:
        return ["penalty"] if model.figures else []
    reads = model.kind.reads
    return [kind for kind in dict.fromkeys(model.figures) if kind not in _ONLY_WITH or _ONLY_WITH[kind] in reads]


def _model_steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for name in project.model_names:
        model, diagnosis = project.model(name), earlier[diagnosis_of(name)]
        for kind in _kinds_for(model):
            task = OF_MODELS.task("models", name, kind)
            yield figure_step(task, diagnosis.at, model.figure_formats, [diagnosis.task])
    for section, lineups in (("comparisons", project.config.comparisons), ("tables", project.config.tables)):
        for name, lineup in lineups.items():
            table = earlier[tables.OF_LINEUP.task(section, name)]
            for kind in lineup.figures:
                yield figure_step(OF_MODELS.task(section, name, kind), table.at, lineup.figure_formats, table.needs)
    for name, entry in _entries(project, "model", "models"):
        needs: list[AnyTask] = [diagnosis_of(entry.model)] if entry.model else list(map(fit_of, entry.models or []))
        yield figure_step(OF_MODELS.task("figures", name), ("figures", name), entry.figure_formats, needs)


def _model_request(view: View, task: AnyTask) -> Request[ModelsDrawing, list[StoredModel]]:
    """A model alone is drawn with its diagnosis, and its name is then no part of the picture."""
    picture, entry, options = _picture(view, task), _entry(view, task), TableOptions.model_construct()
    alone = task.name if task.section == "models" else entry and entry.model
    if alone:
        fits, headings = [fit_of(alone)], [""]
    elif entry:
        fits, headings = (
            list(map(fit_of, entry.models or [])),
            [shown_model(view, one).label for one in entry.models or []],
        )
    else:
        lineup, fits = tables.lineup_of(view, task.section, task.name)
        headings = headings_of(lineup)
        options = TableOptions.model_construct(**{key: getattr(lineup.options, key) for key in _PLOTTED_OPTIONS})
    models = [_drawn(view, fit, heading, picture, bool(alone)) for fit, heading in zip(fits, headings, strict=True)]
    return Request(
        ModelsDrawing(picture, models, options),
        lambda: [
            StoredModel(stored_fit(view, fit), view.folder(diagnosis_of(alone)) if alone else None) for fit in fits
        ],
    )


def _drawn(view: View, fit: FitTask, heading: str, picture: Picture, alone: bool) -> DrawnModel:
    model, by = view.project.model(fit.name), picture.choices.by
    order = order_of(view, model) if picture.kind in _IN_TIME or model.variance else Order()
    used: Used = [(("order_by",), name) for name in order.columns]
    used += [(("by",), by)] if by else []
    return DrawnModel(
        heading=heading,
        fit=view.key(fit),
        columns=read_columns(view, model.dataset, used),
        row_names=view.record(ingest_of(model.dataset)).row_names,
        named_rows=list(view.record(diagnosis_of(fit.name)).positions.items()) if alone and model.rows else [],
        labels=labels(view, model.dataset, [*parse_formula(model.formula).columns, *(name for _, name in used)]),
        order=order,
    )


def _draw_models(drawing: ModelsDrawing, stored: list[StoredModel]) -> Product[Figure]:
    from regmill.stages.numeric.draw import draw_models

    return draw_models(drawing, stored)


OF_MODELS = Stage(
    name="model_figure",
    reported_as="draw",
    spec=ModelsDrawing,
    record=Figure,
    steps=_model_steps,
    request=_model_request,
    run=_draw_models,
    libraries=DRAWING,
)


class SelectionSpec(Struct, frozen=True):
    picture: Picture
    selection: str
    labels: Labels


def _selection_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, selection in project.config.selections.items():
        for kind in ("stability", "models") if selection.stability else ():
            task = OF_SELECTION.task("selections", name, kind)
            yield figure_step(task, ("selections", name), selection.figure_formats, [selection_of(name)])
    for name, entry in _entries(project, "selection"):
        needs = [selection_of(str(entry.selection))]
        yield figure_step(OF_SELECTION.task("figures", name), ("figures", name), entry.figure_formats, needs)


def _selection_request(view: View, task: AnyTask) -> Request[SelectionSpec, Selected]:
    search = selection_of(str(entry.selection) if (entry := _entry(view, task)) else task.name)
    if not view.project.config.selections[search.name].stability:
        raise Problem(f"{search.name} was searched only once. Give it stability: 200.", "selection")
    known = labels_of(view, view.project.model(search.name))
    return Request(SelectionSpec(_picture(view, task), view.key(search), known), lambda: view.record(search))


def _draw_selection(spec: SelectionSpec, selected: Selected) -> Product[Figure]:
    from regmill.present.figures.lineups import chosen_models, stability
    from regmill.stages.numeric.draw import saved

    if spec.picture.kind == "stability":
        return saved(spec.picture, lambda: stability(selected, spec.labels, spec.picture.look))
    return saved(spec.picture, lambda: chosen_models(selected, spec.picture.look))


OF_SELECTION = Stage(
    name="selection_figure",
    reported_as="draw",
    spec=SelectionSpec,
    record=Figure,
    steps=_selection_steps,
    request=_selection_request,
    run=_draw_selection,
    libraries=DRAWING,
)


class EvaluationSpec(Struct, frozen=True):
    picture: Picture
    evaluation: str
    models: list[ShownModel]


def _evaluation_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, evaluation in project.config.evaluations.items():
        for kind in evaluation.figures:
            task = OF_EVALUATION.task("evaluations", name, kind)
            yield figure_step(task, ("evaluations", name), evaluation.figure_formats, [evaluation_of(name)])
    for name, entry in _entries(project, "evaluation"):
        needs = [evaluation_of(str(entry.evaluation))]
        yield figure_step(OF_EVALUATION.task("figures", name), ("figures", name), entry.figure_formats, needs)


def _evaluation_request(view: View, task: AnyTask) -> Request[EvaluationSpec, Evaluated]:
    scores = evaluation_of(str(entry.evaluation) if (entry := _entry(view, task)) else task.name)
    models = [shown_model(view, model) for model in view.project.config.evaluations[scores.name].models]
    return Request(EvaluationSpec(_picture(view, task), view.key(scores), models), lambda: view.record(scores))


def _draw_evaluation(spec: EvaluationSpec, scores: Evaluated) -> Product[Figure]:
    from regmill.present.figures.lineups import errors
    from regmill.stages.numeric.draw import saved

    return saved(spec.picture, lambda: errors(spec.models, scores, spec.picture.look))


OF_EVALUATION = Stage(
    name="evaluation_figure",
    reported_as="draw",
    spec=EvaluationSpec,
    record=Figure,
    steps=_evaluation_steps,
    request=_evaluation_request,
    run=_draw_evaluation,
    libraries=DRAWING,
)
