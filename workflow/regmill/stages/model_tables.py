"""A model's own tables and its equation. A document gets them from the records; files are made only where asked for."""

from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.config.schema.tables import TableOptions
from regmill.present.equation import Equation, equation_of
from regmill.present.tables.lineup import Lineup
from regmill.present.tables.neutral import Table
from regmill.present.tables.single import Source, model_table
from regmill.problems import Problem
from regmill.stages.diagnose import diagnosis_of
from regmill.stages.fit import fit_of
from regmill.stages.protocol import OFFICE, AnyTask, NotReady, Product, Remark, Request, Stage, Step, Steps, View
from regmill.stages.tables import Tables, in_every_format, lineup_for, narrowed


def table_of_model(view: View, name: str, kind: str, digits: int | None = None) -> Table:
    if not view.is_done(diagnosis := diagnosis_of(name)):
        raise NotReady
    model = view.project.model(name)
    lineup = _lineup(view, name, digits)
    return model_table(kind, Source(lineup, view.record(fit_of(name)), view.record(diagnosis), model.predict))


def equation_of_model(view: View, name: str, format: str | None = None) -> Equation:
    if not view.is_done(fit := fit_of(name)):
        raise NotReady
    lineup = _lineup(view, name, None)
    digits = lineup.options.digits
    return equation_of(
        view.record(fit), lineup.labels, format or (None if digits is None else f".{digits}f"), lineup.voice
    )


def _lineup(view: View, name: str, digits: int | None) -> Lineup:
    options = narrowed(view.project.model(name).table, TableOptions)
    return lineup_for(view, [name], options if digits is None else options.model_copy(update={"digits": digits}))


class Spec(Struct, frozen=True):
    tables: list[tuple[str, Table]]
    equation: Equation | None
    formats: list[str]
    lacking: list[str]


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for name in (name for name in project.model_names if project.model(name).tables):
        diagnosis = earlier[diagnosis_of(name)]
        yield Step(
            STAGE.task("models", name), diagnosis.at, diagnosis.target, diagnosis.folder, frozenset({diagnosis.task})
        )


def _request(view: View, task: AnyTask) -> Request[Spec, None]:
    model, tables, lacking = view.project.model(task.name), list[tuple[str, Table]](), []
    for kind in (kind for kind in dict.fromkeys(model.tables) if kind != "equation"):
        try:
            tables.append((kind, table_of_model(view, task.name, kind)))
        except Problem as problem:
            if problem.at:
                raise Problem(problem.message, "table", *problem.at) from None
            lacking.append(f"{kind}: {problem.message}")  # no failure, since a list under defaults serves every model
    equation = equation_of_model(view, task.name) if "equation" in model.tables else None
    return Request(Spec(tables, equation, list(narrowed(model.table, TableOptions).formats), lacking), lambda: None)


def _run(spec: Spec, _: None) -> Product[Tables]:
    product, warnings = (
        in_every_format(dict(spec.tables), spec.formats),
        [Remark(one, ("tables",)) for one in spec.lacking],
    )
    return Product(
        product.record, {**product.files, **(spec.equation.files() if spec.equation else {})}, warnings=warnings
    )


STAGE = Stage(
    name="model_tables",
    reported_as="table",
    spec=Spec,
    record=Tables,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=OFFICE,
)
