"""From the store to a figure's files."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from regmill.analysis.summaries import periods_of
from regmill.config.time_steps import why_unordered
from regmill.data.faults import ROW
from regmill.present.figures.data_subject import DataSubject
from regmill.present.figures.plotted import read_figure
from regmill.present.figures.registry import DATA_FIGURES, model_figure
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import NothingToDraw, Sheet, save
from regmill.present.figures.subject import Subject
from regmill.problems import Problem
from regmill.records.documents import Figure
from regmill.records.drawings import DataDrawing, DrawnModel, ModelsDrawing, Picture, StoredModel
from regmill.stages.numeric.diagnose import OBSERVATIONS
from regmill.stages.numeric.parquet import names_in, read_parquet
from regmill.stages.numeric.stored_fit import load_fit
from regmill.stages.numeric.summarise import read_rows
from regmill.stages.protocol import Product, Remark

_PREFERENCE = ("png", "svg", "pdf")


def saved(picture: Picture, draw: Callable[[], Sheet]) -> Product[Figure]:
    warnings = []
    try:
        sheet = draw()
    except NothingToDraw as lack:
        if picture.asked_by_name:
            raise Problem(f"the model has no {lack} for this figure. Choose another kind.", "kind") from None
        sheet = Sheet(picture.look)
        sheet.panels[0].frame(picture.look.voice("This figure does not apply to this model"), Axis(""), Axis(""))
        warnings = [Remark(f"the figure {picture.kind} is empty, as the model has no {lack} for it", ("figures",))]
    figure = sheet.finish()
    files = {f"{picture.stem}.{format}": save(figure, format) for format in picture.formats}
    shown = f"{picture.stem}.{min(picture.formats, key=_PREFERENCE.index)}"
    return Product(Figure(shown, read_figure(figure)), files, warnings=warnings)


def draw_data(drawing: DataDrawing, folder: str) -> Product[Figure]:
    picture, order = drawing.picture, drawing.order
    frame = read_rows(folder, list(drawing.columns), drawing.shown, drawing.filter)
    if order.time and order.time not in drawing.coding and (reason := why_unordered(frame[order.time])):
        raise Problem(f"column {order.time} {reason}", "x")
    periods, complete = periods_of(frame, order.time, order.unit), frame[drawing.shown].notna().all(axis=1).to_numpy()
    if not complete.any():
        raise Problem(f"no row has a value for each of {', '.join(drawing.shown)}. Choose other columns.")
    rows, left_out = frame[complete].reset_index(drop=True), int(np.count_nonzero(~complete))
    subject = DataSubject(
        rows, left_out, periods[complete], drawing.labels, drawing.coding, picture.choices, picture.look
    )
    return saved(picture, lambda: DATA_FIGURES[picture.kind](subject))


def draw_models(drawing: ModelsDrawing, stored: list[StoredModel]) -> Product[Figure]:
    subjects = [_subject(model, own, drawing.picture) for model, own in zip(drawing.models, stored, strict=True)]
    return saved(drawing.picture, lambda: model_figure(drawing.picture.kind, subjects, drawing.options))


def _subject(model: DrawnModel, stored: StoredModel, picture: Picture) -> Subject:
    path = stored.diagnosis and f"{stored.diagnosis}/{OBSERVATIONS}"

    @cache
    def read(name: str) -> Any:
        if not path:  # one of several models has only its rows' names
            return subject.fit.design.frame[ROW].array
        return read_parquet(path, [name])[name]

    subject: Subject = Subject(
        heading=model.heading,
        record=stored.fit.record,
        labels=model.labels,
        order=model.order,
        choices=picture.choices,
        look=picture.look,
        named_rows=dict(model.named_rows),
        measures=list(names_in(path)) if path else [],
        read=read,
        load=lambda: load_fit(stored.fit, model.columns),
    )
    return subject
