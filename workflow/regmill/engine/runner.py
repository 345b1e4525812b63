"""A build from the command line: the lock, Snakemake, interrupts, and a file saved meanwhile."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import chain

from regmill.engine.account import foresee
from regmill.engine.build import Build
from regmill.engine.conclusion import conclude
from regmill.engine.lock import holding_lock
from regmill.engine.manifest import NUMBERS
from regmill.engine.outcome import Outcome
from regmill.engine.pool import Pool
from regmill.engine.snakemake_side.command import Call, call_snakemake
from regmill.engine.workspace import Workspace
from regmill.stages.fit import fit_of

_ATTEMPTS = 3
_MANY_MODELS = 20
_MOST_MODELS = 300  # in one call, since Snakemake's scheduler looks at every waiting job after each one ends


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
                if build.has_figures_to_draw():
                    self.pool.expect_figures()
                try:
                    with self.show_progress(build):
                        call = self._drive(build, whole=not names)
                        if not call.executed and call.succeeded and self.passed_on:
                            return None
                        outcome = conclude(build, whole=call.finished_all)
                except KeyboardInterrupt:
                    self.pool.stop()
                    build.stop()
                    conclude(build, interrupted=True)
                    raise
                outcome.ran = ran = ran + outcome.ran
                if not outcome.overtaken:
                    break
            return outcome

    def _drive(self, build: Build, whole: bool) -> Call:
        steps, targets = build.ledger.steps, list(build.wanted_jobs)
        last = [NUMBERS] if whole else targets
        if self.passed_on:
            return call_snakemake(build, last, self.pool.size, self.passed_on)
        # Once the data is read, the ledger knows which models it changes, and Snakemake is asked for just those.
        data = list(dict.fromkeys(steps[task].target for task in build.wanted if task.section == "datasets"))
        rules_changed = build.own_rules.changed_since_last_build()
        rounds = [data] if build.last and (rules_changed or any(map(build.is_due, data))) else []
        for wanted in chain(filter(None, rounds), self._batches_of_models(build), [last]):
            call = call_snakemake(build, wanted, self.pool.size, [])
            if not call.executed:
                break
        if call.held_open:
            for target in targets:  # Snakemake ends where it cannot delete an output
                if set(build.jobs.sources(target)).isdisjoint(build.ledger.snapshot.awaited):
                    build.make(target)
        return call

    @staticmethod
    def _batches_of_models(build: Build) -> Iterator[list[str]]:
        """Their fits, each of which is diagnosed in the same job."""
        ledger, many = build.ledger, len(build.ledger.project.model_names) > _MANY_MODELS
        fits = (task for task in build.wanted if many and task == fit_of(task.name) and not ledger.is_done(task))
        due = [ledger.steps[task].target for task in fits]
        for start in range(0, len(due) if len(due) > _MANY_MODELS else 0, _MOST_MODELS):
            yield due[start : start + _MOST_MODELS]

    def dry_run(self, names: list[str]) -> Outcome:
        """Reads changed data, since which models it affects depends on the columns. It publishes nothing."""
        with holding_lock(self.workspace):
            build = Build(self.workspace, self.pool, names)
            build.begin()
            if build.last and build.own_rules.changed_since_last_build():
                build.own_rules.await_sources(set(build.last.made))
            datasets = [task for task in build.wanted if task.stage == "ingest"]
            reading = foresee(build.ledger, datasets).ran
            build.compute(datasets)
            outcome = foresee(build.ledger, build.wanted)
            read = [step for step in reading if step not in outcome.ran]
            outcome.ran, outcome.cached = read + outcome.ran, outcome.cached - len(read)
            return outcome
