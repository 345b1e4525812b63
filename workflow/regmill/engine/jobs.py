"""The tasks that run together, and the memory that they need. A job is known by its main file in the results."""

import math
import os
from collections import defaultdict
from functools import cached_property

from regmill.config.formula import parse_formula
from regmill.engine.ledger import Ledger
from regmill.problems import Problem, UsageError, suggest
from regmill.stages.columns import known_column
from regmill.stages.diagnose import diagnosis_of
from regmill.stages.fit import fit_of, is_refit
from regmill.stages.ingest import ingest_of
from regmill.stages.protocol import AnyTask, NotReady

_WORKER_MB, _EXPECTATIONS_MB = 500, 300  # a cluster job holds Snakemake too


class Jobs:
    def __init__(self, ledger: Ledger) -> None:
        self.steps = ledger.steps
        self.tasks: dict[str, list[AnyTask]] = {}
        for task in ledger.in_running_order():
            self.tasks.setdefault(self.steps[task].target, []).append(task)
        self._targets: dict[frozenset[AnyTask], frozenset[str]] = {}
        self._upstream: dict[str, frozenset[str]] = {}

    def upstream(self, target: str) -> frozenset[str]:
        if target not in self._upstream:
            groups = {
                group for task in self.tasks[target] for group in (self.steps[task].needs, self.steps[task].after)
            }
            for group in groups:
                if group not in self._targets:
                    self._targets[group] = frozenset(self.steps[task].target for task in group)
            self._upstream[target] = frozenset[str]().union(*(self._targets[group] for group in groups)) - {target}
        return self._upstream[target]

    def diagnosis_after(self, target: str) -> list[str]:
        """For a fit's job, that of its diagnosis."""
        first = self.tasks[target][0]
        return [self.steps[diagnosis_of(first.name)].target] if first == fit_of(first.name) else []

    def sources(self, target: str) -> list[str]:
        return list(dict.fromkeys(path for task in self.tasks[target] for path in self.steps[task].sources))

    @cached_property
    def by_folder(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for step in self.steps.values():
            if step.folder is not None:
                found[step.folder].add(step.target)
        return dict(found)


def tasks_named(ledger: Ledger, names: list[str]) -> list[AnyTask]:
    """The tasks of the named entries, and all that those wait for, in running order."""
    project, steps, order = ledger.project, ledger.steps, ledger.in_running_order()
    known = {task.name for task in steps}
    for name in names:
        if name not in known and name not in project.grids:
            hint = suggest(name, [*sorted(known), *project.grids])
            raise UsageError(f"{project.file} has nothing named '{name}'. {hint}")
    members = {member for name in names for member in project.grids.get(name, [name])}
    wanted = {task for task in steps if task.name in members and not is_refit(task)}
    for task in reversed(order):
        if task in wanted:
            wanted.update(steps[task].needs, steps[task].after)
    return [task for task in order if task in wanted]


def memory_needed(ledger: Ledger, task: AnyTask) -> int:
    """In MB: the libraries, and five times the design matrix or the data."""
    if not ledger.stage(task).heavy:
        return 1
    validates = task.stage == "validate" and ledger.project.config.datasets[task.name].expect
    try:
        handled = _bytes_handled(ledger, task.section, task.name)
    except (NotReady, Problem):
        handled = 0
    return _WORKER_MB + (_EXPECTATIONS_MB if validates else 0) + math.ceil(5 * handled / 1e6)


def _bytes_handled(ledger: Ledger, section: str, name: str) -> int:
    project = ledger.project
    if section != "datasets" and (name in project.config.models or name in project.config.selections):
        model = project.model(name)
        width = 1
        for term in parse_formula(model.formula).terms:
            columns = [(factor, known_column(ledger, model.dataset, factor.names()[0])) for factor in term]
            width += math.prod(
                column.stored.summary.distinct
                for factor, column in columns
                if factor.calls("C") or column.stored.kind == "text" or column.coding
            )
        return 8 * ledger.record(ingest_of(model.dataset)).rows * width
    entry = getattr(project.config, section, {}).get(name)
    if members := getattr(entry, "models", None):
        return max(_bytes_handled(ledger, "models", member) for member in members)
    dataset = name if section == "datasets" else getattr(entry, "dataset", None)
    if dataset is None:
        return 0
    if ledger.is_done(ingest := ingest_of(dataset)):
        return 8 * ledger.record(ingest).rows * len(ledger.record(ingest).columns)
    locations = [ledger.workspace.path(path) for path in ledger.steps[ingest].sources]
    return sum(2 * os.path.getsize(location) for location in locations if os.path.isfile(location))
