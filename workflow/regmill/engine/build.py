"""One build: which jobs are due, how each one runs, and how it ends."""

import contextlib
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from regmill.engine.account import account_for, described
from regmill.engine.execute import Order, execute
from regmill.engine.jobs import Jobs, tasks_named
from regmill.engine.ledger import Ledger
from regmill.engine.manifest import NUMBERS
from regmill.engine.outcome import Outcome
from regmill.engine.own_rules import Chain, OwnJob
from regmill.engine.pool import Pool
from regmill.engine.publish import files_of, is_covered, leave_old_folders, numbers_file, open_results, publish
from regmill.engine.results_folder import copy_or_link
from regmill.engine.snapshot import take_snapshot
from regmill.engine.state import State, read_state, write_state
from regmill.engine.versions import code_digest
from regmill.engine.workspace import SNAKEFILES, Workspace
from regmill.files import digest_or_none, file_checksum, stamp
from regmill.problems import UsageError, listing
from regmill.records.datasets import DATA
from regmill.stages.protocol import AnyTask, Remark


class Build:
    """Without a pool, every stage runs in this process."""

    def __init__(self, workspace: Workspace, pool: Pool | None = None, names: list[str] | None = None) -> None:
        self.workspace, self.pool, self.last = workspace, pool, read_state(workspace)
        self.ledger = Ledger(*take_snapshot(workspace), self.last.keys if self.last else {})
        self.results, self.jobs = open_results(self.ledger, self.last), Jobs(self.ledger)
        self.wanted = tasks_named(self.ledger, names) if names else self.ledger.in_running_order()
        self.chains: dict[str, Chain] = {}  # by the source that the user's rules make
        self.settled: set[str] = set()  # sources whose rules have had their turn
        self.rule_files = {path: digest_or_none(workspace.path(path)) for path in SNAKEFILES}
        self.rules_due: dict[str, dict[OwnJob, str]] = {}  # by source: the user's jobs that have to run, and why
        self.on_step: Callable[[dict[str, str] | None], None] = lambda step: None  # None for one that was cached
        self.pending = 0  # how many tasks Snakemake has been given
        self.failures: list[str] = []  # of the build as a whole
        self.outcome: Outcome | None = None
        self._ran: dict[AnyTask, str] = {}
        self._computed: set[str] = set()
        self._stored_before: set[str] | None = None
        self._key_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._concluding = threading.Lock()

    def begin(self) -> None:
        """By the process that holds the lock."""
        self._stored_before = self.ledger.store.start_build()

    @property
    def read_by_rules(self) -> dict[str, str | None]:
        return self.rule_files | {path: one for chain in self.chains.values() for path, one in chain.digests.items()}

    def is_due(self, target: str) -> bool:
        """Judged by this job alone. It is also due if one before it runs."""
        if target == NUMBERS:
            return self.results.checksum_of(NUMBERS) != numbers_file(self.ledger).checksum
        tasks = self.jobs.tasks[target]
        return (
            not all(map(self.ledger.is_done, tasks))
            or any(self.results.checksum_of(path) != one.checksum for path, one in files_of(self.ledger, tasks).items())
            or any(not self._shows_data(task) for task in tasks if task.stage == "ingest")
        )

    def _shows_data(self, task: AnyTask) -> bool:
        file, stored = self._data_file(task), f"{self.ledger.folder(task)}/{DATA}"
        return os.path.exists(file) and (os.path.samefile(file, stored) or file_checksum(file) == file_checksum(stored))

    def _data_file(self, task: AnyTask) -> str:
        """The typed rows, where rules can name them. They stay out of the results, which people share."""
        return self.workspace.path(self.workspace.own_cache, "data", f"{task.name}.parquet")

    def _show_data(self, task: AnyTask) -> None:
        os.makedirs(os.path.dirname(file := self._data_file(task)), exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            os.remove(file)
        if self.ledger.is_done(task):
            copy_or_link(f"{self.ledger.folder(task)}/{DATA}", file)

    def await_sources(self, sources: set[str]) -> None:
        if new := sources - self.ledger.snapshot.awaited:
            for chain in (self.chains[source] for source in new & self.chains.keys()):
                self.rules_due[chain.source] = chain.stale() or dict.fromkeys(
                    chain.readers, "a result that it reads was made again"
                )
            self.ledger.snapshot.awaited |= new
            self.ledger.forget()

    def make(self, target: str, forced: bool = False) -> list[str]:
        """Restores or computes a job's tasks, and publishes their files. Returns the lines of its log."""
        for source in self.chains.keys() & self.jobs.sources(target):
            with self._key_locks[source]:
                self._take_over(source)
        lines = [line for task in self.jobs.tasks[target] for line in self.compute(task, forced)]
        self.results.put(files_of(self.ledger, self.jobs.tasks[target]))
        for task in self.jobs.tasks[target]:
            if task.stage == "ingest":
                self._show_data(task)
        return lines

    def _take_over(self, source: str) -> None:
        """Snakemake starts a job only when the user's rules have made its sources."""
        snapshot, chain = self.ledger.snapshot, self.chains[source]
        was_awaited, digest = source in snapshot.awaited, snapshot.digests.get(source)
        if source not in self.settled and (
            was_awaited or stamp(self.workspace.path(source)) != snapshot.stamps.get(source)
        ):
            self.settled.add(source)
            chain.record()
            snapshot.read(source)
            if not was_awaited and digest not in (None, snapshot.digests[source]):
                self.ledger.forget()

    def compute(self, task: AnyTask, forced: bool = False) -> list[str]:
        ledger, why = self.ledger, None
        if key := ledger.key_if_ready(task):
            with self._key_locks[key]:  # models that are alike share a key
                if key not in self._computed and (forced or ledger.store.get(key) is None):
                    why = "forced" if ledger.store.get(key) else ledger.why(task)
                    self._computed.add(key)
                    if failure := self._carry_out(ledger.order(task, replace=forced), ledger.stage(task).heavy):
                        ledger.store.note_failure(key, failure)
                        why = None
                    else:
                        self._ran[task] = why
        self.on_step(described(task, why=why) if why else None)
        return ledger.problems(task) or [f"{task}: {why or ('cached' if key else 'not built')}"]

    def _carry_out(self, order: Order, heavy: bool) -> Remark | None:
        return self.pool.run(order) if heavy and self.pool else execute(order)

    def settle_sources(self, sources: set[str]) -> None:
        """After Snakemake has ended: a source is good if some job, perhaps on another machine, recorded it."""
        snapshot = self.ledger.snapshot
        for source in sorted(sources & snapshot.awaited):
            self.settled.add(source)
            (chain := self.chains[source]).look_again()
            snapshot.read(source)
            if chain.stale():
                rules = listing(dict.fromkeys(job.rule for job in chain.jobs))
                snapshot.unusable[source] = f"{source} is out of date, and your rule {rules} did not make it again."

    def conclude(self, whole: bool = True, interrupted: bool = False) -> Outcome:
        """Publishes, also after a failure or an interrupt, since stale results must go either way."""
        with self._concluding:
            if self.outcome is None:
                self.outcome = self._conclude(whole and len(self.wanted) == len(self.ledger.steps), interrupted)
            return self.outcome

    def _conclude(self, whole: bool, interrupted: bool) -> Outcome:
        self.settle_sources(set(self.chains))
        ledger = self.ledger
        covered = not whole and is_covered(ledger, self.results)
        # Snakemake starts no job after a failed one, but these do without what failed. The report is always made.
        wanted = set(self.wanted)
        for task in () if interrupted else ledger.in_running_order():
            is_wanted = task in wanted or (task.stage == "report" and not covered)
            if is_wanted and not ledger.stage(task).heavy and ledger.entry(task) is None:
                self.compute(task)
        outcome = account_for(ledger, self.wanted, self._all_that_ran())
        made = [jobs for source, jobs in self.rules_due.items() if source not in ledger.snapshot.unusable]
        rules = {job.rule: why for jobs in made for job, why in reversed(jobs.items())}
        outcome.ran[:0] = [{"stage": "rule", "name": rule, "why": why} for rule, why in rules.items()]
        outcome.warnings += [
            f"{source} is used as it is, since its rule's input {listing(chain.missing)} is missing."
            for source, chain in self.chains.items()
            if chain.missing and source not in ledger.snapshot.unusable
        ]
        if changed := ledger.snapshot.changed_since():
            outcome.overtaken, outcome.failed = True, []
            self.failures.append(f"{listing(changed)} changed during the build. Build again.")
            with contextlib.suppress(UsageError):  # publish only what still holds
                ledger = Ledger(*take_snapshot(self.workspace), ledger.last_keys)
                ledger.snapshot.unusable |= self.ledger.snapshot.unusable
        if self.failures or self.results.in_the_way:
            outcome.failed = [one for one in outcome.failed if one["stage"] != "build"]
        try:
            self.failures += leave_old_folders(ledger, self.last)
            published = publish(ledger, self.results, covered and not outcome.failed)
            self.failures += self.results.failures()
            self._record(ledger, published, outcome)
        except OSError as error:
            self.note_disk_trouble(error)
        outcome.failed += [
            {"stage": "publish", "name": "results", "message": text} for text in dict.fromkeys(self.failures)
        ]
        outcome.warnings += self.results.warnings()
        return outcome

    def note_disk_trouble(self, error: OSError) -> None:
        place = error.filename2 or error.filename or "writing"
        self.failures.append(f"{place}: {error.strerror}. Mend that and build again.")

    def _all_that_ran(self) -> dict[AnyTask, str]:
        """What is new in the store, and was not computed here, was computed on another machine."""
        ran, ledger = dict(self._ran), self.ledger
        if self._stored_before is not None:
            seen = self._stored_before | self._computed
            for task in self.wanted:
                if ledger.entry(task) and (key := ledger.key(task)) not in seen:
                    ran[task] = ledger.why(task)
                    seen.add(key)
        return ran

    def _record(self, ledger: Ledger, published: dict[str, list], outcome: Outcome) -> None:
        current = {str(task): ledger.key(task) for task in ledger.steps if ledger.entry(task) is not None}
        earlier = {name: key for name in map(str, ledger.steps) if (key := ledger.last_keys.get(name))}
        state = State(
            config=self.workspace.config,
            complete=not outcome.failed and not self.failures and len(current) == len(ledger.steps),
            code=code_digest(),
            versions=ledger.versions,
            sources=ledger.snapshot.digests,
            rule_files=self.read_by_rules,
            unusable=ledger.snapshot.unusable,
            made=list(self.chains),
            results=self.results.name,
            published=published,
            keys=earlier | current,
            in_use=list(current.values()),
            downloads=[str(one.sha256) for one in ledger.project.config.datasets.values() if one.url],
            warnings=outcome.warnings,
        )
        write_state(self.workspace, state)
        ledger.store.save()
        valid = {self._data_file(task) for task in ledger.steps if task.stage == "ingest" and ledger.is_done(task)}
        for file in Path(self.workspace.path(self.workspace.own_cache, "data")).glob("*"):
            if str(file) not in valid:
                file.unlink()
