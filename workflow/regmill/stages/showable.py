"""Finds the table, the figure or the equation that a placeholder names."""

import re
from typing import Any

from regmill.present.equation import Equation
from regmill.present.tables.neutral import Table
from regmill.problems import Problem, suggest
from regmill.records.documents import Figure
from regmill.stages.fit import fit_of
from regmill.stages.model_tables import STAGE as MODEL_TABLES
from regmill.stages.model_tables import equation_of_model, table_of_model
from regmill.stages.protocol import AnyTask, NotReady, Task, View
from regmill.stages.tables import Tables


def find_table(view: View, words: str, format: str | None = None) -> tuple[AnyTask, Table]:
    """The task that it comes from, and the table. An entry with tables of its own comes before a model of its name."""
    name, _, part = words.partition(" ")
    task, part, model = _find(view, Tables, name, ""), part or "table", name.removeprefix("models.")
    own = view.record(task).tables if task else {}
    if part not in own and _is_model(view, model):
        return fit_of(model), table_of_model(view, model, part, _digits(format))
    if task is None:
        raise Problem(
            f"there is no table '{name}'. {suggest(name, [*_offered(view, Tables), *view.project.model_names])}"
        )
    if part not in own:
        raise Problem(f"{name} has no table '{part}'. {suggest(part, own)}")
    if format:
        raise Problem(f"only a model's own table takes a format. Give {name} its digits: in the config.")
    return task, own[part]


def find_equation(view: View, name: str, format: str | None = None) -> tuple[AnyTask, Equation]:
    if not _is_model(view, name := name.removeprefix("models.")):
        raise Problem(f"there is no model '{name}'. {suggest(name, view.project.model_names)}")
    return fit_of(name), equation_of_model(view, name, format)


def find_figure(view: View, words: str) -> Task[Any, Figure]:
    name, _, kind = words.partition(" ")
    if task := _find(view, Figure, name, kind):
        return task
    offered = suggest(words, _offered(view, Figure))
    raise Problem(f"there is no figure '{words}'. List it under that entry's figures:. {offered}")


def _is_model(view: View, name: str) -> bool:
    return fit_of(name) in view.steps


def _digits(format: str | None) -> int | None:
    if format and not re.fullmatch(r"\.(\d|1[0-5])f", format):
        raise Problem(f"a table takes a number of decimals, such as .2f, and not '{format}'. Correct it.")
    return int(format[1:-1]) if format else None


def _offered(view: View, record: type) -> dict[str, list[AnyTask]]:
    def by_name() -> dict[str, list[AnyTask]]:
        named: dict[str, list[AnyTask]] = {}
        for task in view.steps:
            if view.stage(task).record is record and task.stage != MODEL_TABLES.name:
                named.setdefault(f"{task.name} {task.part}".strip(), []).append(task)
        return named

    return view.remember(("showable", record), by_name)


def _find(view: View, record: type, name: str, part: str) -> AnyTask | None:
    """A name may be written with its section, as comparisons.main, where two sections share it."""
    section, _, name = name.rpartition(".")
    found = [task for task in _offered(view, record).get(f"{name} {part}".strip(), []) if section in ("", task.section)]
    if len(found) > 1:
        raise Problem(f"'{name}' is ambiguous. Write {' or '.join(f'{task.section}.{name}' for task in found)}.")
    if found and not view.is_done(found[0]):
        raise NotReady
    return found[0] if found else None
