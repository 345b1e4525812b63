"""Finds the project that a command means, and brings it up to date."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from regmill.cli.warm import address
from regmill.engine.outcome import Outcome
from regmill.engine.state import is_current, read_state
from regmill.engine.workspace import Workspace, find_workspace
from regmill.problems import UsageError

if TYPE_CHECKING:
    from regmill.engine.ledger import Ledger
    from regmill.engine.runner import Runner


def enter_project(given: str | None) -> str:
    """Changes to the project's folder, and returns the config's path from there."""
    workspace = find_workspace(given, os.getcwd())
    os.chdir(workspace.root)
    return workspace.config


def hand_over(words: list[str], arguments: Namespace) -> int | None:
    """The status with which the project's warm process ran the command, or None if it is to run here."""
    if not address.is_wanted():
        return None
    workspace = find_workspace(arguments.config, os.getcwd())
    arguments.up_to_date = _if_current(workspace)
    if arguments.up_to_date and arguments.command == "build" and not (arguments.names or arguments.dry_run):
        return None
    from regmill.cli.warm.client import run_warm

    return run_warm(workspace.root, words, arguments.cores, may_start=not arguments.up_to_date)


def _if_current(workspace: Workspace) -> Outcome | None:
    state = read_state(workspace)
    return (
        Outcome(cached=len(state.in_use), warnings=state.warnings) if state and is_current(workspace, state) else None
    )


def runner_for(config: str, arguments: Namespace, quiet: bool = False) -> "Runner":
    from regmill.engine.pool import Pool

    if arguments.pool is None:
        arguments.pool = Pool(arguments.cores)
    arguments.pool.start()  # first, so that the workers' imports run beside Snakemake's
    from regmill.cli.output import progress_display
    from regmill.engine.runner import Runner

    return Runner(Workspace(os.getcwd(), config), arguments.pool, progress_display(quiet), arguments.passed_on)


def bring_up_to_date(config: str, arguments: Namespace, quiet: bool = False) -> Outcome:
    just_seen = vars(arguments).pop("up_to_date", None)
    if not arguments.passed_on and (current := just_seen or _if_current(Workspace(os.getcwd(), config))):
        return current
    if (outcome := runner_for(config, arguments, quiet).build([])) is None:
        raise UsageError("The arguments after -- ask Snakemake not to build. Give them to `regmill build`.")
    return outcome


@contextmanager
def built_ledger(config: str) -> Iterator["Ledger"]:
    """What the last build left, held still while it is read."""
    from regmill.engine.ledger import Ledger
    from regmill.engine.lock import holding_lock
    from regmill.engine.snapshot import take_snapshot

    with holding_lock(workspace := Workspace(os.getcwd(), config)):
        (snapshot, project), state = take_snapshot(workspace), read_state(workspace)
        for path in state.sources.keys() - snapshot.digests.keys() if state else ():
            snapshot.read(path)
        if state is None or snapshot.digests != state.sources:
            raise UsageError("A file changed since the build, or the build could not be recorded. Run this again.")
        snapshot.unusable |= state.unusable
        yield Ledger(snapshot, project, state.keys)
