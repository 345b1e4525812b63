"""Finds the table, the figure or the equation that a placeholder names."""

from typing import Any

from regmill.present.equation import Equation, equation_of
from regmill.present.tables.neutral import Table
from regmill.problems import Problem, suggest
from regmill.records.documents import Figure
from regmill.stages.fit import fit_of
from regmill.stages.model_spec import labels_of
from regmill.stages.protocol import AnyTask, NotReady, Task, View
from regmill.stages.tables import Tables


def find_table(view: View, words: str) -> tuple[AnyTask, Table]:
    """The task that it comes from, and the table."""
    name, _, part = words.partition(" ")
    task: Task[Any, Tables] = _find(view, Tables, name, "")
    if (part := part or "table") not in (tables := view.record(task).tables):
        raise Problem(f"{name} has no table '{part}'. {suggest(part, tables)}")
    return task, tables[part]


def find_equation(view: View, name: str, format: str | None = None) -> tuple[AnyTask, Equation]:
    if (name := name.removeprefix("models.")) not in view.project.model_names:
        raise Problem(f"there is no model '{name}'. {suggest(name, view.project.model_names)}")
    if not view.is_done(fit := fit_of(name)):
        raise NotReady
    labels = labels_of(view, view.project.model(name))
    return fit, equation_of(view.record(fit), labels, format, view.project.config.decimal)


def find_figure(view: View, words: str) -> Task[Any, Figure]:
    name, _, kind = words.partition(" ")
    return _find(view, Figure, name, kind)


def _find(view: View, record: type, name: str, part: str) -> AnyTask:
    """A name may be written with its section, as comparisons.main, where two sections share it."""

    def by_name() -> dict[str, list[AnyTask]]:
        named: dict[str, list[AnyTask]] = {}
        for task in view.steps:
            if view.stage(task).record is record:
                named.setdefault(f"{task.name} {task.part}".strip(), []).append(task)
        return named

    section, _, name = name.rpartition(".")
    offered, wanted = view.remember(("showable", record), by_name), f"{name} {part}".strip()
    found = [task for task in offered.get(wanted, []) if section in ("", task.section)]
    if len(found) > 1:
        raise Problem(f"'{name}' is ambiguous. Write {' or '.join(f'{task.section}.{name}' for task in found)}.")
    if not found and record is Tables:
        raise Problem(f"there is no table '{wanted}'. {suggest(wanted, offered)}")
    if not found:
        raise Problem(f"there is no figure '{wanted}'. List it under that entry's figures:. {suggest(wanted, offered)}")
    if not view.is_done(found[0]):
        raise NotReady
    return found[0]
