"""Ranks fits of the same rows, and tests each against the one before it where one is nested in the other."""

from collections.abc import Iterator

from msgspec import Struct

from regmill.config.load import Project
from regmill.files import Json
from regmill.records.lineups import Compared
from regmill.records.models import StoredFit
from regmill.stages.fit import fit_of, refit_of, stored_fit
from regmill.stages.protocol import MODELLING, AnyTask, Product, Request, Stage, Step, Steps, Task, View


class Spec(Struct, frozen=True):
    fits: list[str]


def comparison_of(name: str) -> Task[Spec, Compared]:
    return STAGE.task("comparisons", name)


def _steps(project: Project, earlier: Steps) -> Iterator[Step]:
    for name, comparison in project.config.comparisons.items():
        refits = [refit_of(model, name) for model in comparison.models]
        first = earlier[refits[0]]
        yield Step(comparison_of(name), first.at, first.target, f"comparisons/{name}", frozenset(refits))


def _request(view: View, task: AnyTask) -> Request[Spec, list[StoredFit]]:
    fits = [refit_of(model, task.name) for model in view.project.config.comparisons[task.name].models]
    return Request(Spec(list(map(view.key, fits))), lambda: [stored_fit(view, fit) for fit in fits])


def _run(_: Spec, fits: list[StoredFit]) -> Product[Compared]:
    from regmill.stages.numeric.compare import compare

    return compare(fits)


def _numbers(view: View, task: AnyTask) -> Json:
    record, names = view.record(comparison_of(task.name)), view.project.config.comparisons[task.name].models
    models = {}
    for name, ranked in zip(names, record.models, strict=True):
        lost = view.record(fit_of(name)).numbers["n"] - record.n
        models[name] = view.record(refit_of(name, task.name)).numbers | ranked | {"n_lost": lost}
    best = {f"best_{criterion}": None if at is None else names[at] for criterion, at in record.best.items()}
    return {"n": record.n, **best, "models": models}


STAGE = Stage(
    name="compare",
    reported_as="compare",
    spec=Spec,
    record=Compared,
    steps=_steps,
    request=_request,
    run=_run,
    libraries=MODELLING,
    numbers=_numbers,
)
