"""One build: which jobs are due, and how each one runs."""

import contextlib
import itertools
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from regmill.engine.account import described
from regmill.engine.execute import Answer, execute
from regmill.engine.jobs import Jobs, tasks_named
from regmill.engine.ledger import Ledger
from regmill.engine.manifest import NUMBERS
from regmill.engine.own_rules import OwnRules
from regmill.engine.pool import FOR_DATA, FOR_FIGURES, FOR_MODELS, Pool
from regmill.engine.publish import files_of, numbers_file, open_results
from regmill.engine.results_folder import File, copy_or_link
from regmill.engine.snapshot import take_snapshot
from regmill.engine.state import read_state
from regmill.engine.workspace import Workspace
from regmill.files import file_checksum
from regmill.records.datasets import DATA
from regmill.stages.protocol import AnyTask, Remark


class Build:
    """Without a pool, every stage runs in this process."""

    def __init__(self, workspace: Workspace, pool: Pool | None = None, names: list[str] | None = None) -> None:
        self.workspace, self.pool, self.last = workspace, pool, read_state(workspace)
        self.ledger = Ledger(*take_snapshot(workspace), self.last.keys if self.last else {})
        self.results, self.jobs = open_results(self.ledger, self.last), Jobs(self.ledger)
        self.wanted = tasks_named(self.ledger, names) if names else self.ledger.in_running_order()
        self.own_rules = OwnRules(self.ledger, self.last)
        self.on_step: Callable[[dict[str, str] | None], None] = lambda step: None  # None for one that was cached
        self.pending = 0  # how many tasks Snakemake has been given
        self.failures: list[str] = []  # of the build as a whole
        self._ran: dict[AnyTask, str] = {}
        self._computed: set[str] = set()
        self._stored_before: set[str] | None = None
        self._publishing, self._stopped = threading.Lock(), False
        self._key_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def begin(self) -> None:
        """By the process that holds the lock."""
        self._stored_before = self.ledger.store.start_build()

    @cached_property
    def wanted_jobs(self) -> dict[str, None]:
        return dict.fromkeys(self.ledger.steps[task].target for task in self.wanted)

    def has_figures_to_draw(self) -> bool:
        ledger = self.ledger
        return not all(ledger.is_done(task) for task in self.wanted if self._depth(task) == FOR_FIGURES)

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
        file, stored = self.data_file(task), f"{self.ledger.folder(task)}/{DATA}"
        return os.path.exists(file) and (os.path.samefile(file, stored) or file_checksum(file) == file_checksum(stored))

    def data_file(self, task: AnyTask) -> str:
        """The typed rows, where rules can name them. They stay out of the results, which people share."""
        return self.workspace.path(self.workspace.own_cache, "data", f"{task.name}.parquet")

    def _show_data(self, task: AnyTask) -> None:
        os.makedirs(os.path.dirname(file := self.data_file(task)), exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            os.remove(file)
        if self.ledger.is_done(task):
            copy_or_link(f"{self.ledger.folder(task)}/{DATA}", file)

    def make(self, target: str, forced: bool = False, and_then: Iterable[str] = ()) -> list[str]:
        """Restores or computes a job's tasks, and publishes their files. Returns the lines of its log.

        The jobs under `and_then` are done too, if they can be, while the same worker is at hand.
        """
        for source in self.own_rules.chains.keys() & self.jobs.sources(target):
            with self._key_locks[source]:
                self.own_rules.take_over(source)
        tasks = [task for one in (target, *and_then) for task in self.jobs.tasks[one]]
        lines = self.compute(tasks, forced)
        if self._put(files_of(self.ledger, tasks)):
            for task in tasks:
                if task.stage == "ingest":
                    self._show_data(task)
        return lines

    def put_numbers(self) -> None:
        self._put({NUMBERS: numbers_file(self.ledger)})

    def _put(self, files: dict[str, File]) -> bool:
        with self._publishing:
            if not self._stopped:
                self.results.put(files)
            return not self._stopped

    def stop(self) -> None:
        """Jobs may outlast an interrupt, and a file that one published later would be in no manifest."""
        with self._publishing:
            self._stopped = True

    def compute(self, tasks: list[AnyTask], forced: bool = False) -> list[str]:
        with self.pool.one_worker() if self.pool else contextlib.nullcontext():
            lines = []
            for place, task in enumerate(tasks, 1):
                lines += self._compute(task, itertools.islice(tasks, place, None), forced)
            return lines

    def _compute(self, task: AnyTask, later: Iterable[AnyTask], forced: bool) -> list[str]:
        ledger, why = self.ledger, None
        if key := ledger.key_if_ready(task):
            is_due = forced or (self.pool is not None and self.pool.was_sent(key))
            if self.pool and ledger.stage(task).heavy and (is_due or ledger.store.get(key) is None):
                self.pool.hold_worker()  # before the key, or a job that has a worker could wait for one that has none
            with self._key_locks[key]:  # models that are alike share a key
                if key not in self._computed and (is_due or ledger.store.get(key) is None):
                    why = "forced" if forced and ledger.store.get(key) else ledger.why(task)
                    self._computed.add(key)
                    if isinstance(answer := self._carry_out(task, later, forced), Remark):
                        ledger.store.note_failure(key, answer)
                        why = None
                    else:
                        ledger.store.take_in(key, answer)
                        self._ran[task] = why
        self.on_step(described(task, why=why) if why else None)
        return ledger.problems(task) or [f"{task}: {why or ('cached' if key else 'not built')}"]

    def _carry_out(self, task: AnyTask, later: Iterable[AnyTask], forced: bool) -> Answer:
        ledger, pool = self.ledger, self.pool
        if not (pool and (ledger.stage(task).heavy or pool.holds_worker())):
            return execute(ledger.order(task, replace=forced))
        if pool.was_sent(key := ledger.key(task)):
            return pool.answer_to(key)
        following = [] if forced else ledger.orders_after(task, later)
        return pool.run([ledger.order(task, replace=forced), *following], self._depth(task))

    def _depth(self, task: AnyTask) -> int:
        draws = "matplotlib" in self.ledger.stage(task).libraries
        return FOR_FIGURES if draws else FOR_DATA if task.section == "datasets" else FOR_MODELS

    def all_that_ran(self) -> dict[AnyTask, str]:
        """What is new in the store, and was not computed here, was computed on another machine."""
        ran, ledger = dict(self._ran), self.ledger
        if self._stored_before is not None:
            seen = self._stored_before | self._computed
            for task in self.wanted:
                if ledger.entry(task) and (key := ledger.key(task)) not in seen:
                    ran[task] = ledger.why(task)
                    seen.add(key)
        return ran
