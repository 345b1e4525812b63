"""regmill show. It builds first, so that it never prints a stale number."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from regmill.cli.output import print_problems
from regmill.cli.project import OpenProject
from regmill.engine.ledger import Ledger
from regmill.present.formats.plain import escape
from regmill.present.keys import UnknownKey, flatten, resolve
from regmill.present.number_text import format_value
from regmill.problems import Problem, UsageError, suggest
from regmill.records.documents import Figure
from regmill.records.models import Described
from regmill.review.key_search import near_keys
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import NotReady
from regmill.stages.tables import Tables

_MOST_NEAR = 12


def run(project: OpenProject, arguments: Namespace) -> int:
    outcome = project.bring_up_to_date(quiet=True)
    with project.built_ledger() as ledger:
        try:
            print(
                _texts(ledger, arguments.name) or _figures(ledger, arguments.name) or _numbers(ledger, arguments.name)
            )
            return 0
        except NotReady:
            print_problems(outcome)
            print(f"{arguments.name} could not be built.", file=sys.stderr)
            return 1
        except Problem as problem:
            raise UsageError(problem.message) from None


def _texts(ledger: Ledger, name: str) -> str:
    """The summaries and tables of everything with that name."""
    members = set(ledger.project.grids.get(name, [name]))
    tasks = [task for task in ledger.steps if ledger.stage(task).record in (Tables, Described) and task.name in members]
    if not all(map(ledger.is_done, tasks)):
        raise NotReady
    files = [Path(ledger.folder(task), file) for task in tasks for file in ledger.files(task) if file.endswith(".txt")]
    return "\n".join(file.read_text("utf-8") for file in files).rstrip()


def _figures(ledger: Ledger, name: str) -> str:
    tasks = [task for task in ledger.steps if ledger.stage(task).record is Figure and task.name == name]
    results = ledger.project.config.results
    return "\n".join(f"{results}/{ledger.steps[task].folder}/{ledger.record(task).file}" for task in tasks)


def _numbers(ledger: Ledger, key: str) -> str:
    numbers = Numbers.of(ledger)
    try:
        value, format = numbers.value(key), numbers.format_of(key)
        return escape(format_value(value, format, numbers.config.decimal) if format else _exact(value))
    except Problem:
        group = numbers.tree
        try:
            for part in resolve(numbers.tree, key):
                group = group[part]
        except UnknownKey as unknown:
            raise Problem(_help_to_find(key, unknown, numbers)) from None
        return _listed(flatten(group, f"{key}.") if isinstance(group, dict) else [(key, group)])


def _help_to_find(key: str, unknown: UnknownKey, numbers: Numbers) -> str:
    project, message = numbers.view.project, unknown.message
    if "." not in key:
        names = [*(task.name for task in numbers.view.steps if task.section), *project.config.numbers, *project.grids]
        message = f"{project.file} has nothing named '{key}'. {suggest(key, names)}"
        if get_close_matches(key, names, cutoff=0.8):
            return message
    if not (near := near_keys(key, numbers.tree)):
        return message
    more = f"\nand {len(near) - _MOST_NEAR:,} more. Add a word to narrow them." if len(near) > _MOST_NEAR else ""
    return f"'{key}' is no name and no whole key. These are near:\n{_listed(near[:_MOST_NEAR], '  ')}{more}"


def _listed(numbers: Iterable[tuple[str, object]], indent: str = "") -> str:
    return "\n".join(escape(f"{indent}{key}  {_exact(value)}") for key, value in numbers)


def _exact(value: object) -> str:
    return "null" if value is None else repr(value) if isinstance(value, float) else format_value(value)
