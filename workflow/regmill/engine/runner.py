"""A build from the command line: the lock, Snakemake, interrupts, and a file saved meanwhile."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from regmill.engine import workers
from regmill.engine.build import Build
from regmill.engine.lock import holding_lock
from regmill.engine.outcome import Outcome
from regmill.engine.snakemake_link import run_snakemake
from regmill.engine.verdict import foresee
from regmill.problems import UsageError

_ATTEMPTS = 3


@dataclass
class Runner:
    config: str
    cores: int
    show_progress: Callable[[Build], AbstractContextManager[object]]
    passed_on: list[str] = field(default_factory=list)
    watched: dict[str, list[int] | None] = field(
        default_factory=dict
    )  # the files that the last plan read, as it saw them

    def build(self, names: list[str]) -> Outcome:
        ran: list[dict[str, str]] = []
        with holding_lock():
            for _ in range(_ATTEMPTS):
                build = Build.plan(self.config, names)
                self.watched = dict(build.ledger.snapshot.stamps)
                try:
                    with self.show_progress(build):
                        self._drive(build)
                except KeyboardInterrupt:
                    workers.stop()
                    build.conclude()
                    raise
                outcome = build.conclude()
                outcome.ran = ran = ran + outcome.ran
                if not outcome.overtaken:
                    break
            return outcome

    def dry_run(self, names: list[str]) -> Outcome:
        """Reads changed data, since which models it affects depends on the columns. It publishes nothing."""
        with holding_lock():
            build = Build.plan(self.config, names)
            wanted, build.wanted = build.wanted, [task for task in build.wanted if task.stage == "ingest"]
            reading = foresee(build.ledger, build.wanted).ran
            if reading:
                build.outcome = Outcome()  # so that the last rule has nothing to conclude
                self._drive(build)
            outcome = foresee(build.ledger, wanted)
            read = [step for step in reading if step not in outcome.ran]
            outcome.ran, outcome.cached = read + outcome.ran, outcome.cached - len(read)
            return outcome

    def _drive(self, build: Build) -> None:
        """In a thread, where Snakemake leaves the signals alone, so that Ctrl-C need not wait for running jobs."""
        raised: list[BaseException] = []

        def drive() -> None:
            try:
                run_snakemake(build, self.cores, self.passed_on)
            except BaseException as error:
                raised.append(error)

        thread = threading.Thread(target=drive, daemon=True)
        thread.start()
        while thread.is_alive():
            thread.join(0.2)  # without a timeout, Windows would not deliver Ctrl-C
        if raised and isinstance(raised[0], SystemExit):
            raise UsageError("Snakemake did not accept the arguments after --. `snakemake --help` lists them.")
        if raised and not build.jobs:
            raise UsageError(f"Snakemake could not start: {raised[0]}")
