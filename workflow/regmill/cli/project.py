"""Finds the project that a command means, and brings it up to date."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from regmill.engine.outcome import Outcome
from regmill.engine.state import is_current, read_state
from regmill.problems import UsageError

if TYPE_CHECKING:
    from regmill.engine.ledger import Ledger
    from regmill.engine.runner import Runner

DEFAULT_CONFIG = "config/config.yaml"


def enter_project(given: str | None) -> str:
    """Changes to the project's folder, and returns the config's path from there."""
    here = Path.cwd()
    if given is None:
        root = next((folder for folder in (here, *here.parents) if (folder / DEFAULT_CONFIG).is_file()), None)
        if root is None:
            raise UsageError(f"There is no {DEFAULT_CONFIG} here or above. Run `regmill init`, or give --config FILE.")
        config = root / DEFAULT_CONFIG
    else:
        config = Path(os.path.abspath(given))
        if not config.is_file():
            raise UsageError(f"There is no file {given}. Give --config the path of a config.")
        owner = next((folder.parent for folder in config.parents[:2] if folder.name == "config"), None)
        root = owner or (here if config.is_relative_to(here) else config.parent)
    os.chdir(root)
    return config.relative_to(root).as_posix()


def runner_for(config: str, arguments: Namespace, quiet: bool = False) -> "Runner":
    from regmill.engine import workers

    workers.start()  # first, so that their imports run beside Snakemake's
    from regmill.cli.output import progress_display
    from regmill.engine.runner import Runner

    return Runner(config, arguments.cores, progress_display(quiet), arguments.passed_on)


def bring_up_to_date(config: str, arguments: Namespace, quiet: bool = False) -> Outcome:
    state = read_state(config)
    if not arguments.passed_on and is_current(state):
        return Outcome(cached=len(state["in_use"]), warnings=state["warnings"])
    return runner_for(config, arguments, quiet).build([])


@contextmanager
def built_ledger(config: str) -> Iterator["Ledger"]:
    """What the last build left, held still while it is read."""
    from regmill.engine.build import Build
    from regmill.engine.lock import holding_lock

    with holding_lock():
        ledger = Build.plan(config, []).ledger
        if ledger.snapshot.digests != read_state(config).get("sources"):
            raise UsageError("A file changed since the build, or the build could not be recorded. Run this again.")
        yield ledger
