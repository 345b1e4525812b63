"""A build from the command line: the lock, Snakemake, interrupts, and a file saved meanwhile."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from regmill.engine.account import foresee
from regmill.engine.build import Build
from regmill.engine.lock import holding_lock
from regmill.engine.manifest import NUMBERS
from regmill.engine.outcome import Outcome
from regmill.engine.pool import Pool
from regmill.engine.snakemake_side.command import Call, call_snakemake
from regmill.engine.state import unchanged
from regmill.engine.workspace import Workspace

_ATTEMPTS = 3
_MOST_JOBS = 1500  # in one call, since Snakemake's scheduler looks at every waiting job after each one ends


@dataclass
class Runner:
    workspace: Workspace
    pool: Pool
    show_progress: Callable[[Build], AbstractContextManager[object]]
    passed_on: list[str] = field(default_factory=list)

    def build(self, names: list[str]) -> Outcome | None:
        """None if the arguments for Snakemake asked for no build, as -n does."""
        ran: list[dict[str, str]] = []
        with holding_lock(self.workspace):
            for _ in range(_ATTEMPTS):
                build = Build(self.workspace, self.pool, names)
                build.begin()
                try:
                    with self.show_progress(build):
                        call = self._drive(build, whole=not names)
                        if not call.executed and call.succeeded and self.passed_on:
                            return None
                        outcome = build.conclude(whole=call.finished_all)
                except KeyboardInterrupt:
                    self.pool.stop()
                    build.conclude(interrupted=True)
                    raise
                outcome.ran = ran = ran + outcome.ran
                if not outcome.overtaken:
                    break
            return outcome

    def _drive(self, build: Build, whole: bool) -> Call:
        steps = build.ledger.steps
        targets = list(dict.fromkeys(steps[task].target for task in build.wanted))
        last = [NUMBERS] if whole else targets
        if self.passed_on:
            return call_snakemake(build, last, self.pool.size, self.passed_on)
        # Once the data is read, the ledger knows which models it changes, and Snakemake is asked for just those.
        data = list(dict.fromkeys(steps[task].target for task in build.wanted if task.section == "datasets"))
        rules_changed = build.last and not unchanged(self.workspace, build.last.rule_files)
        rounds = [data] if build.last and (rules_changed or any(map(build.is_due, data))) else []
        if len(targets) > _MOST_JOBS:
            due = [
                target for target in targets if not steps[build.jobs.tasks[target][-1]].after and build.is_due(target)
            ]
            rounds += [due[start : start + _MOST_JOBS] for start in range(0, len(due) - _MOST_JOBS, _MOST_JOBS)]
        for wanted in (*filter(None, rounds), last):
            call = call_snakemake(build, wanted, self.pool.size, [])
            if not call.executed:
                break
        if call.held_open:
            for target in targets:  # Snakemake ends where it cannot delete an output
                if set(build.jobs.sources(target)).isdisjoint(build.ledger.snapshot.awaited):
                    build.make(target)
        return call

    def dry_run(self, names: list[str]) -> Outcome:
        """Reads changed data, since which models it affects depends on the columns. It publishes nothing."""
        with holding_lock(self.workspace):
            build = Build(self.workspace, self.pool, names)
            build.begin()
            if build.last and not unchanged(self.workspace, build.last.rule_files):
                build.await_sources(set(build.last.made))
            datasets = [task for task in build.wanted if task.stage == "ingest"]
            reading = foresee(build.ledger, datasets).ran
            for task in datasets:
                build.compute(task)
            outcome = foresee(build.ledger, build.wanted)
            read = [step for step in reading if step not in outcome.ran]
            outcome.ran, outcome.cached = read + outcome.ran, outcome.cached - len(read)
            return outcome
