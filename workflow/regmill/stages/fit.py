"""One model on its rows: coefficients, inference and measures of fit."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from regmill.config.formula import parse_formula
from regmill.config.load import Project
from regmill.config.schema.models import Selection
from regmill.files import Json
from regmill.problems import Problem
from regmill.records.models import ROWS, Fitted, ModelSpec, StoredFit
from regmill.stages.columns import codings, known_column
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import model_spec, with_hypotheses
from regmill.stages.protocol import MODELLING, AnyTask, Product, Request, Stage, Step, Steps, Task, View
from regmill.stages.select import selection_of
from regmill.stages.validate import valid_data

WITH_EXCLUDED = "with its excluded rows"
FitTask = Task[ModelSpec, Fitted]


class Rows(Struct, frozen=True):
    data: str
    within: bytes | None = None  # the common rows of a comparison


def fit_of(model: str, part: str = "") -> FitTask:
    return STAGE.task("models", model, part)


def refit_of(model: str, comparison: str) -> FitTask:
    """The model on the rows that all of a comparison's models can use."""
    return STAGE.task("comparisons", model, f"for {comparison}")


def is_refit(task: AnyTask) -> bool:
    return task.stage == STAGE.name and task.section == "comparisons"


def stored_fit(view: View, task: FitTask) -> StoredFit:
    return StoredFit(
        view.record(task), view.folder(task), view.folder(ingest_of(view.project.model(task.name).dataset))
    )


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for name in project.model_names:
        model, folder = project.model(name), f"models/{name}"
        at, needs, target = ("models", name), valid_data(model.dataset), f"{folder}/coefficients.csv"
        if isinstance(model, Selection):
            at, needs = ("selections", name), frozenset({selection_of(name)})
        yield Step(fit_of(name), at, target, folder, needs)
        if model.exclude:
            yield Step(fit_of(name, WITH_EXCLUDED), at, target, None, needs)
    for name, comparison in project.config.comparisons.items():
        fits, target = frozenset(map(fit_of, comparison.models)), f"comparisons/{name}/ranking.json"
        yield from (Step(refit_of(one, name), ("comparisons", name), target, None, fits) for one in comparison.models)


def _request(view: View, task: AnyTask) -> Request[ModelSpec, Rows]:
    model = view.project.model(task.name)

    def rows(within: bytes | None = None) -> Rows:
        return Rows(view.folder(ingest_of(model.dataset)), within)

    if is_refit(task):
        own = replace(view.spec(fit_of(task.name)), reml=False)  # a restricted likelihood cannot rank predictors
        common = view.remember(("common rows", task.part), lambda: _common_rows(view, task.part.removeprefix("for ")))
        if common is None or common[1] == view.record(fit_of(task.name)).rows:
            return Request(own, rows)  # and so its own result
        return Request(replace(own, common_rows=common[1]), lambda: rows(common[0]))
    spec = model_spec(view, model, excluding=task.part != WITH_EXCLUDED)
    if isinstance(model, Selection):
        chosen = parse_formula(view.record(selection_of(task.name)).formula)
        spec = replace(spec, formula=chosen.text, coding=codings(view, model.dataset, chosen.columns))
    return Request(with_hypotheses(spec, model), rows)


def _common_rows(view: View, comparison: str) -> tuple[bytes, str] | None:
    """Their bits and digest. None where the specs alone show the rows to be the same, so a dry run need not hedge."""
    members = view.project.config.comparisons[comparison].models
    if len({_row_rules(view, model) for model in members}) == 1:
        return None
    samples = {view.record(fit_of(model)).rows: view.folder(fit_of(model)) for model in members}
    common, size = -1, 0
    for folder in samples.values():
        bits = Path(folder, ROWS).read_bytes()
        common, size = common & int.from_bytes(bits), len(bits)
    if not common:
        raise Problem("the models have no row in common. Put them under tables: to show them side by side.", "models")
    bits = common.to_bytes(size)
    return bits, hashlib.sha256(bits).hexdigest()


def _row_rules(view: View, name: str) -> str:
    """Models of one dataset and one set of weights that agree in this use the same rows."""
    spec, dataset = view.spec(fit_of(name)), view.project.model(name).dataset
    gappy = [column for column in spec.complete if known_column(view, dataset, column).stored.summary.missing]
    absorbed = parse_formula(spec.formula).absorbed  # rows that they fit exactly are dropped
    return repr([gappy, spec.filter, spec.exclude, absorbed, absorbed and spec.kind.outcome])


def _run(spec: ModelSpec, rows: Rows) -> Product[Fitted]:
    from regmill.stages.numeric.fit import fit

    return fit(spec, rows.data, rows.within)


def _numbers(view: View, task: FitTask) -> Json:
    numbers = view.record(task).numbers
    return {"with_excluded": numbers} if task.part == WITH_EXCLUDED else numbers


STAGE = Stage(
    name="fit",
    reported_as="fit",
    spec=ModelSpec,
    record=Fitted,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=MODELLING,
    numbers=_numbers,
)
