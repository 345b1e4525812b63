"""Finds the project that a command means, and brings it up to date."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from regmill.cli.warm import address
from regmill.engine.outcome import Outcome
from regmill.engine.state import is_current, read_state
from regmill.engine.workspace import find_workspace
from regmill.problems import UsageError

if TYPE_CHECKING:
    from regmill.engine.ledger import Ledger
    from regmill.engine.pool import Pool
    from regmill.engine.runner import Runner


class OpenProject:
    """Without a warm process's pool, it starts its own when there is work."""

    def __init__(self, arguments: Namespace, warm_pool: "Pool | None" = None) -> None:
        self.workspace = find_workspace(arguments.config, os.getcwd())
        self.cores: int = arguments.cores
        self.passed_on: list[str] = arguments.passed_on
        self._pool, self._is_warm = warm_pool, warm_pool is not None
        self._just_seen: Outcome | None = None

    def close(self) -> None:
        if self._pool and not self._is_warm:
            self._pool.stop()

    def if_current(self) -> Outcome | None:
        state = read_state(self.workspace)
        current = state and is_current(self.workspace, state)
        return Outcome(cached=len(state.in_use), warnings=state.warnings) if state and current else None

    def hand_over(self, words: list[str], only_builds: bool) -> int | None:
        """The status with which the project's warm process ran the command, or None if it is to run here."""
        if self._pool or self.passed_on or not address.is_wanted():
            return None
        self._just_seen = self.if_current()
        if self._just_seen and only_builds:
            return None
        from regmill.cli.warm.client import run_warm

        return run_warm(self.workspace.root, words, self.cores, may_start=not self._just_seen)

    def runner(self, quiet: bool = False) -> "Runner":
        from regmill.engine.pool import Pool

        self._pool = self._pool or Pool(self.cores)
        self._pool.start()  # first, so that the workers' imports run beside Snakemake's
        from regmill.cli.output import progress_display
        from regmill.engine.runner import Runner

        return Runner(self.workspace, self._pool, progress_display(quiet), self.passed_on)

    def bring_up_to_date(self, quiet: bool = False) -> Outcome:
        just_seen, self._just_seen = self._just_seen, None
        if not self.passed_on and (current := just_seen or self.if_current()):
            return current
        if (outcome := self.runner(quiet).build([])) is None:
            raise UsageError("The arguments after -- ask Snakemake not to build. Give them to `regmill build`.")
        return outcome

    @contextmanager
    def built_ledger(self) -> Iterator["Ledger"]:
        """What the last build left, held still while it is read."""
        from regmill.engine.ledger import Ledger
        from regmill.engine.lock import holding_lock
        from regmill.engine.snapshot import take_snapshot

        with holding_lock(self.workspace):
            (snapshot, project), state = take_snapshot(self.workspace), read_state(self.workspace)
            for path in state.sources.keys() - snapshot.digests.keys() if state else ():
                snapshot.read(path)
            if state is None or snapshot.digests != state.sources:
                raise UsageError("A file changed since the build, or the build could not be recorded. Run this again.")
            snapshot.unusable |= state.unusable
            yield Ledger(snapshot, project, state.keys)
