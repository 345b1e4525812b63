"""The figures of models, line-ups, selections and evaluations, each in its formats."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from regmill.config.formula import parse_formula
from regmill.config.load import Project
from regmill.config.schema.models import Model
from regmill.config.schema.tables import TableOptions
from regmill.present.tables.lineup import Lineup, columns_of
from regmill.problems import ConfigPath
from regmill.records.datasets import Labels
from regmill.records.documents import Figure
from regmill.records.lineups import Evaluated, Selected
from regmill.records.models import Fitted, Order, StoredFit
from regmill.stages import tables
from regmill.stages.columns import labels, read_columns
from regmill.stages.diagnose import diagnosis_of
from regmill.stages.evaluate import evaluation_of
from regmill.stages.fit import fit_of, stored_fit
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import order_of
from regmill.stages.protocol import DRAWING, AnyTask, Product, Remark, Request, Stage, Step, Steps, View
from regmill.stages.select import selection_of

if TYPE_CHECKING:
    from regmill.present.figures.sheet import Sheet

_PREFERENCE = ("png", "svg", "pdf")
_PLOTTED_OPTIONS = ("names", "order", "keep", "drop", "collapse", "labels")


class Picture(Struct, frozen=True):
    kind: str
    formats: list[str]
    decimal: str


def _picture(view: View, task: AnyTask, formats: Sequence[str]) -> Picture:
    return Picture(task.part, list(formats), view.project.config.decimal)


def figure_step(task: AnyTask, at: ConfigPath, formats: Sequence[str], needs: Iterable[AnyTask]) -> Step:
    folder = f"{task.section}/{task.name}/figures"
    return Step(task, at, f"{folder}/{task.part}.{formats[0]}", folder, frozenset(needs))


def _saved(picture: Picture, draw: Callable[[], "Sheet"]) -> Product[Figure]:
    from regmill.present.figures.sheet import blank_sheet
    from regmill.present.figures.subject import NothingToDraw

    warnings = []
    try:
        sheet = draw()
    except NothingToDraw:  # no failure, since one list under defaults has to serve every model
        sheet = blank_sheet(1, picture.decimal)
        sheet.panels[0].frame("This model has no predictor to show here", "", "", [0, 1], [0, 1])
        warnings = [Remark(f"the figure {picture.kind} is empty, as the model has no predictor for it", ("figures",))]
    files = {f"{picture.kind}.{format}": sheet.save(format) for format in picture.formats}
    return Product(Figure(f"{picture.kind}.{min(picture.formats, key=_PREFERENCE.index)}"), files, warnings=warnings)


class ModelSpec(Struct, frozen=True):
    picture: Picture
    fit: str
    row_names: str
    labels: Labels
    order: Order
    columns: dict[str, str]


class Diagnosis(Struct, frozen=True):
    fit: StoredFit
    folder: str


def _kinds_for(model: Model) -> list[str]:
    """The figures that suit the model, so that one list under defaults can serve models of every kind."""
    if model.penalty:
        return ["penalty"] if model.figures else []
    return [kind for kind in dict.fromkeys(model.figures) if kind != "penalty"]


def _model_steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for name in project.model_names:
        model, diagnosis = project.model(name), earlier[diagnosis_of(name)]
        for kind in _kinds_for(model):
            yield figure_step(OF_MODEL.task("models", name, kind), diagnosis.at, model.figure_formats, [diagnosis.task])


def _model_request(view: View, task: AnyTask) -> Request[ModelSpec, Diagnosis]:
    model, fit = view.project.model(task.name), fit_of(task.name)
    order = order_of(view, model) if task.part == "order" else Order()
    spec = ModelSpec(
        picture=_picture(view, task, model.figure_formats),
        fit=view.key(fit),
        row_names=view.record(ingest_of(model.dataset)).row_names,
        labels=labels(view, model.dataset, [*parse_formula(model.formula).columns, *order.columns]),
        order=order,
        columns=read_columns(view, model.dataset, [(("order_by",), name) for name in order.columns]),
    )
    return Request(spec, lambda: Diagnosis(stored_fit(view, fit), view.folder(diagnosis_of(task.name))))


def _model_figure(spec: ModelSpec, diagnosis: Diagnosis) -> Product[Figure]:
    from regmill.present.figures.registry import MODEL_FIGURES
    from regmill.present.figures.subject import Subject
    from regmill.stages.numeric.diagnose import OBSERVATIONS
    from regmill.stages.numeric.parquet import read_parquet
    from regmill.stages.numeric.stored_fit import load_fit

    def observed(name: str) -> Any:
        values = read_parquet(f"{diagnosis.folder}/{OBSERVATIONS}", [name])[name]
        return values.array if name == "row" else values.to_numpy()

    stored, picture = diagnosis.fit, spec.picture
    subject = Subject(
        stored.record, spec.labels, spec.order, picture.decimal, observed, lambda: load_fit(stored, spec.columns)
    )
    return _saved(picture, lambda: MODEL_FIGURES[picture.kind](subject))


OF_MODEL = Stage(
    name="model_figure",
    reported_as="draw",
    spec=ModelSpec,
    record=Figure,
    steps=_model_steps,
    request=_model_request,
    run=_model_figure,
    libraries=DRAWING,
)


class LineupSpec(Struct, frozen=True):
    picture: Picture
    fits: list[str]
    lineup: Lineup


def _lineup_steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for section, entries in (("comparisons", project.config.comparisons), ("tables", project.config.tables)):
        for name, entry in entries.items():
            table = earlier[tables.OF_LINEUP.task(section, name)]
            for kind in entry.figures:
                yield figure_step(OF_LINEUP.task(section, name, kind), table.at, entry.figure_formats, table.needs)


def _lineup_request(view: View, task: AnyTask) -> Request[LineupSpec, list[Fitted]]:
    entry = getattr(view.project.config, task.section)[task.name]
    lineup, fits = tables.lineup_of(view, task.section, task.name)
    options = TableOptions.model_construct(**{key: getattr(lineup.options, key) for key in _PLOTTED_OPTIONS})
    picture = _picture(view, task, entry.figure_formats)
    spec = LineupSpec(picture, list(map(view.key, fits)), replace(lineup, options=options))
    return Request(spec, lambda: list(map(view.record, fits)))


def _lineup_figure(spec: LineupSpec, fits: list[Fitted]) -> Product[Figure]:
    from regmill.present.figures.lineups import coefficients

    lineup = spec.lineup
    return _saved(spec.picture, lambda: coefficients(columns_of(lineup, fits), lineup.options, lineup.decimal))


OF_LINEUP = Stage(
    name="lineup_figure",
    reported_as="draw",
    spec=LineupSpec,
    record=Figure,
    steps=_lineup_steps,
    request=_lineup_request,
    run=_lineup_figure,
    libraries=DRAWING,
)


class SelectionSpec(Struct, frozen=True):
    picture: Picture
    shown: tables.SelectionSpec


def _selection_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, selection in project.config.selections.items():
        for kind in ("stability", "models") if selection.stability else ():
            task = OF_SELECTION.task("selections", name, kind)
            yield figure_step(task, ("selections", name), selection.figure_formats, [selection_of(name)])


def _selection_request(view: View, task: AnyTask) -> Request[SelectionSpec, Selected]:
    shown, formats = tables.selection_request(view, task), view.project.config.selections[task.name].figure_formats
    return Request(SelectionSpec(_picture(view, task, formats), shown.spec), shown.inputs)


def _selection_figure(spec: SelectionSpec, selected: Selected) -> Product[Figure]:
    from regmill.present.figures.lineups import chosen_models, stability

    draw = stability if spec.picture.kind == "stability" else chosen_models
    return _saved(spec.picture, lambda: draw(selected, spec.picture.decimal))


OF_SELECTION = Stage(
    name="selection_figure",
    reported_as="draw",
    spec=SelectionSpec,
    record=Figure,
    steps=_selection_steps,
    request=_selection_request,
    run=_selection_figure,
    libraries=DRAWING,
)


class EvaluationSpec(Struct, frozen=True):
    picture: Picture
    shown: tables.EvaluationSpec


def _evaluation_steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, evaluation in project.config.evaluations.items():
        for kind in evaluation.figures:
            task = OF_EVALUATION.task("evaluations", name, kind)
            yield figure_step(task, ("evaluations", name), evaluation.figure_formats, [evaluation_of(name)])


def _evaluation_request(view: View, task: AnyTask) -> Request[EvaluationSpec, Evaluated]:
    shown, formats = tables.evaluation_request(view, task), view.project.config.evaluations[task.name].figure_formats
    return Request(EvaluationSpec(_picture(view, task, formats), shown.spec), shown.inputs)


def _evaluation_figure(spec: EvaluationSpec, scores: Evaluated) -> Product[Figure]:
    from regmill.present.figures.lineups import errors

    return _saved(spec.picture, lambda: errors(spec.shown.models, scores, spec.picture.decimal))


OF_EVALUATION = Stage(
    name="evaluation_figure",
    reported_as="draw",
    spec=EvaluationSpec,
    record=Figure,
    steps=_evaluation_steps,
    request=_evaluation_request,
    run=_evaluation_figure,
    libraries=DRAWING,
)
