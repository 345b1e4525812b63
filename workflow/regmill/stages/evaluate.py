"""Scores models on rows that they have not seen, all on the same rows and folds, beside an intercept alone."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from regmill.config.expression import parse_expression
from regmill.config.formula import parse_formula
from regmill.config.load import Project
from regmill.config.schema.evaluations import Evaluation
from regmill.config.schema.models import Model, Selection
from regmill.files import Json
from regmill.problems import Problem
from regmill.records.lineups import Candidate, Evaluated, HoldOut
from regmill.records.models import StandardErrors
from regmill.stages.columns import read_columns, require_order
from regmill.stages.ingest import ingest_of
from regmill.stages.model_spec import model_spec, search_of
from regmill.stages.protocol import MODELLING, AnyTask, Product, Request, Stage, Step, Steps, Task, View
from regmill.stages.validate import valid_data


class Spec(Struct, frozen=True):
    models: list[Candidate]
    columns: dict[str, str]
    later_columns: dict[str, str]
    row_names: str
    split: HoldOut
    seed: int


class Folders(Struct, frozen=True):
    data: str
    later: str | None
    names: list[str]  # for messages


def evaluation_of(name: str) -> Task[Spec, Evaluated]:
    return STAGE.task("evaluations", name)


def _later(evaluation: Evaluation) -> str | None:
    return None if evaluation.split == "loo" else evaluation.split.dataset


def _steps(project: Project, _: Steps) -> Iterator[Step]:
    for name, evaluation in project.config.evaluations.items():
        folder, dataset = f"evaluations/{name}", project.model(evaluation.models[0]).dataset
        needs = valid_data(dataset) | valid_data(_later(evaluation) or dataset)
        yield Step(evaluation_of(name), ("evaluations", name), f"{folder}/predictions.parquet", folder, needs)


def _request(view: View, task: AnyTask) -> Request[Spec, Folders]:
    evaluation = view.project.config.evaluations[task.name]
    models = [view.project.model(name) for name in evaluation.models]
    dataset, later, candidates, columns = models[0].dataset, _later(evaluation), [], dict[str, str]()
    for name, model in zip(evaluation.models, models, strict=True):
        try:
            spec = model_spec(view, model)
        except Problem as problem:
            raise Problem(f"in model {name}, {problem.message}", "models") from None
        columns |= spec.columns
        search = search_of(view, model) if isinstance(model, Selection) else None
        candidates.append(Candidate(replace(spec, columns={}, se=StandardErrors(), aic=None), search))
    given = evaluation.split
    split = (
        HoldOut(True)
        if given == "loo"
        else HoldOut(False, given.kfold, given.rolling, given.test, given.validation, given.by)
    )
    conditions = [part for part in (split.test, split.validation) if isinstance(part, str)]
    used = [name for condition in conditions for name in parse_expression(condition).names()]
    used += [split.by] if split.by else []
    require_order(view, dataset, split.by if split.rolling else None, "split", "by")
    scored = [(("split", "dataset"), name) for model in models for name in _columns_to_score(model)]
    return Request(
        Spec(
            models=candidates,
            columns=columns | read_columns(view, dataset, [(("split",), name) for name in used]),
            later_columns=read_columns(view, later, scored) if later else {},
            row_names=view.record(ingest_of(later or dataset)).row_names,
            split=split,
            seed=evaluation.seed,
        ),
        lambda: Folders(view.folder(ingest_of(dataset)), later and view.folder(ingest_of(later)), evaluation.models),
    )


def _columns_to_score(model: Model) -> list[str]:
    names = parse_formula(model.formula).columns + ([model.weights] if model.weights else [])
    return names + (parse_expression(model.filter).names() if model.filter else [])


def _run(spec: Spec, folders: Folders) -> Product[Evaluated]:
    from regmill.stages.numeric.evaluate import evaluate
    from regmill.stages.numeric.parquet import read_dataset

    later = read_dataset(folders.later, spec.later_columns) if folders.later else None
    candidates = dict(zip(folders.names, spec.models, strict=True))
    return evaluate(candidates, read_dataset(folders.data, spec.columns), later, spec.split, spec.seed)


def _numbers(view: View, task: AnyTask) -> Json:
    record, names = view.record(evaluation_of(task.name)), view.project.config.evaluations[task.name].models
    return record.numbers | {"best": names[record.best], "models": dict(zip(names, record.models, strict=True))}


STAGE = Stage(
    name="evaluate",
    reported_as="evaluate",
    spec=Spec,
    record=Evaluated,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=MODELLING,
    numbers=_numbers,
)
