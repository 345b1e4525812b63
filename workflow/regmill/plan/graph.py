"""Every task of a project, what it needs, and where its files are published."""

import posixpath

from regmill.config.load import Project
from regmill.config.schema.evaluations import Evaluation, Split
from regmill.config.schema.models import Model, Selection
from regmill.config.schema.project import Config
from regmill.config.schema.tables import Comparison
from regmill.plan import datasets, documents, figures, models, tables
from regmill.plan.tasks import RULES, WITH_EXCLUDED, Step, Task, diagnosis_of, fit_of, ingest_of, refit_of
from regmill.problems import UsageError, suggest

Steps = dict[Task, Step]


def lay_out(project: Project) -> Steps:
    """In an order in which the tasks can run."""
    config, steps = project.config, Steps()
    for name in config.datasets:
        _dataset(steps, name)
    for name in project.model_names:
        _model(steps, name, project.model(name))
    for name, comparison in config.comparisons.items():
        _comparison(steps, name, comparison)
    for name, table in config.tables.items():
        _shown(steps, "tables", name, [fit_of(model) for model in table.models], table.figures)
    for name, evaluation in config.evaluations.items():
        _evaluation(steps, name, evaluation, project)
    _outputs(steps, config)
    rank = {rule: position for position, rule in enumerate(RULES)}
    return dict(sorted(steps.items(), key=lambda item: rank[item[0].rule]))


def tasks_for(project: Project, steps: Steps, names: list[str]) -> set[Task]:
    """The tasks of the named entries, and all that those wait for."""
    known = {task.name for task in steps}
    for name in names:
        if name not in known and name not in project.grids:
            raise UsageError(
                f"{project.file} has nothing named '{name}'. {suggest(name, [*sorted(known), *project.grids])}"
            )
    members = {member for name in names for member in project.grids.get(name, [name])}
    wanted = {task for task in steps if task.name in members and task.rule != "refit"}
    for task in reversed(steps):
        if task in wanted:
            wanted.update(steps[task].needs, steps[task].after)
    return wanted


def _gate(dataset: str | None) -> list[Task]:
    return [ingest_of(dataset), Task("validate", "datasets", str(dataset))]


def _dataset(steps: Steps, name: str) -> None:
    at, folder, (ingest, validate) = ("datasets", name), f"datasets/{name}", _gate(name)
    steps[ingest] = Step(datasets.ingest, at, folder)
    steps[validate] = Step(datasets.validate, at, folder, [ingest])
    _shown(steps, "datasets", name, [ingest, validate], [])


def _model(steps: Steps, name: str, model: Model) -> None:
    at, folder, needs = ("models", name), f"models/{name}", _gate(model.dataset)
    if isinstance(model, Selection):
        at, search = ("selections", name), Task("select", "selections", name)
        steps[search] = Step(models.select, at, None, needs)
        _shown(steps, "selections", name, [search], ["stability", "models"] if model.stability else [])
        needs = [search]
    fits = [fit_of(name), *([fit_of(name, WITH_EXCLUDED)] if model.exclude else [])]
    for fit in fits:
        steps[fit] = Step(models.fit, at, None if fit.part else folder, needs)
    diagnosis = diagnosis_of(name)
    steps[diagnosis] = Step(models.diagnose, at, folder, fits[:1])
    for kind in figures.kinds_for(model):
        steps[Task("draw", "models", name, kind)] = Step(figures.of_model, at, f"{folder}/figures", [diagnosis])
    steps[Task("describe", "models", name)] = Step(tables.describe, at, folder, [diagnosis, *fits[1:]])


def _comparison(steps: Steps, name: str, comparison: Comparison) -> None:
    at, compare = ("comparisons", name), Task("compare", "comparisons", name)
    # Every refit reads the rows of all the fits, but a comparison of hundreds must not list each pair.
    fits = [fit_of(model) for model in comparison.models]
    refits = [refit_of(model, name) for model in comparison.models]
    for refit in refits:
        steps[refit] = Step(models.refit, at, None, fits)
    steps[compare] = Step(models.compare, at, None, refits)
    _shown(steps, "comparisons", name, [compare], comparison.figures)


def _evaluation(steps: Steps, name: str, evaluation: Evaluation, project: Project) -> None:
    task, needs = Task("evaluate", "evaluations", name), _gate(project.model(evaluation.models[0]).dataset)
    if isinstance(evaluation.split, Split) and evaluation.split.dataset:
        needs += _gate(evaluation.split.dataset)
    steps[task] = Step(models.evaluate, ("evaluations", name), f"evaluations/{name}", needs)
    _shown(steps, "evaluations", name, [task], evaluation.figures)


def _shown(steps: Steps, section: str, name: str, needs: list[Task], kinds: list) -> None:
    at, folder = (section, name), f"{section}/{name}"
    steps[Task("table", section, name)] = Step(tables.table, at, folder, needs)
    for kind in kinds:
        steps[Task("draw", section, name, kind)] = Step(figures.of_lineup, at, f"{folder}/figures", needs)


def _outputs(steps: Steps, config: Config) -> None:
    results, scans = list(steps), []
    for index, path in enumerate(config.documents):
        at, scan = ("documents", index), Task("scan", "documents", path)
        steps[scan] = Step(documents.scan, at)
        folder = posixpath.dirname(f"documents/{path}")
        steps[Task("render", "documents", path)] = Step(documents.render, at, folder, [scan], results)
        scans.append(scan)
    numbers = [task for task in results if task.rule not in ("draw", "table")]
    steps[Task("export", "", "numbers")] = Step(documents.export, ("numbers",), "", after=numbers + scans)
    steps[Task("report", "", "index")] = Step(documents.report, (), "report", after=results)
