"""regmill show. It builds first, so that it never prints a stale number."""

import sys
from argparse import Namespace
from pathlib import Path

from regmill.cli.output import print_problems
from regmill.cli.project import bring_up_to_date, built_ledger, enter_project
from regmill.engine.ledger import Ledger
from regmill.present.formats.plain import escape
from regmill.present.keys import flatten, resolve
from regmill.present.number_text import format_value
from regmill.problems import Problem, UsageError, suggest
from regmill.records.models import Described
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import NotReady
from regmill.stages.tables import Tables


def run(arguments: Namespace) -> int:
    config = enter_project(arguments.config)
    outcome = bring_up_to_date(config, arguments, quiet=True)
    with built_ledger(config) as ledger:
        try:
            print(_texts(ledger, arguments.name) or _numbers(ledger, arguments.name))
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


def _numbers(ledger: Ledger, key: str) -> str:
    numbers = Numbers.of(ledger)
    if "." not in key and key not in (*numbers.config.numbers, *numbers.tree):
        names = dict.fromkeys([*(task.name for task in ledger.steps if task.section), *numbers.config.numbers])
        raise Problem(f"{ledger.project.file} has nothing named '{key}'. {suggest(key, names)}")
    try:
        value, format = numbers.value(key), numbers.format_of(key)
        return escape(format_value(value, format, numbers.config.decimal) if format else _exact(value))
    except Problem:
        group = numbers.tree
        for part in resolve(numbers.tree, key):
            group = group[part]
        return "\n".join(escape(f"{own}  {_exact(value)}") for own, value in flatten(group, f"{key}."))


def _exact(value: object) -> str:
    return "null" if value is None else repr(value) if isinstance(value, float) else format_value(value)
