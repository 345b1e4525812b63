"""One build, as the Snakemake rules see it: its jobs, how each one runs, and how it ends."""

import contextlib
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from regmill.config.load import load_project
from regmill.engine import workers
from regmill.engine.execute import execute
from regmill.engine.jobs import CACHED, Job, pack
from regmill.engine.ledger import Ledger
from regmill.engine.outcome import Outcome
from regmill.engine.publish import publish, refuse_shared_folder
from regmill.engine.snapshot import Snapshot, take_snapshot
from regmill.engine.state import State, read_state, state_path, write_state
from regmill.engine.verdict import judge
from regmill.engine.versions import code_digest
from regmill.files import CACHE, read_sealed, replace_file, sealed
from regmill.problems import Problem, UsageError, listing, suggest
from regmill.stages.fit import is_refit
from regmill.stages.protocol import NotReady, Task
from regmill.stages.registry import STAGES

RUNS = f"{CACHE}/runs"
_FROZEN = f"{RUNS}/plan"


def tasks_for(ledger: Ledger, names: list[str]) -> set[Task]:
    """The tasks of the named entries, and all that those wait for."""
    project, steps = ledger.project, ledger.steps
    known = {task.name for task in steps}
    for name in names:
        if name not in known and name not in project.grids:
            hint = suggest(name, [*sorted(known), *project.grids])
            raise UsageError(f"{project.file} has nothing named '{name}'. {hint}")
    members = {member for name in names for member in project.grids.get(name, [name])}
    wanted = {task for task in steps if task.name in members and not is_refit(task)}
    for task in reversed(ledger.in_running_order()):
        if task in wanted:
            wanted.update(steps[task].needs, steps[task].after)
    return wanted


class Build:
    """Each job's output is a receipt that lists its tasks' folders in the store, what it ran and what failed."""

    def __init__(self, ledger: Ledger, last: State, wanted: list[Task], jobs: dict[str, Job], run: str) -> None:
        self.ledger, self.last, self.wanted, self.jobs, self.run_name = ledger, last, wanted, jobs, run
        self.published = f"{state_path(ledger.project.file)}.published"
        self.on_task: Callable[[Task, str | None], None] = lambda task, why: None
        self.memory_limit = 2**40
        self.outcome: Outcome | None = None
        self.disk_trouble: OSError | None = None
        self._concluding = threading.Lock()

    @classmethod
    def plan(cls, config: str, names: list[str]) -> "Build":
        snapshot, project = take_snapshot(config)
        last = read_state(config)
        if last.get("results") != project.config.results:
            refuse_shared_folder(config, project.config.results)
        ledger = Ledger(snapshot, project, last.get("keys", {}))
        chosen = tasks_for(ledger, names) if names else ledger.steps
        return cls(ledger, last, [task for task in ledger.in_running_order() if task in chosen], {}, "")

    def freeze(self, slots: int, on_cluster: bool) -> None:
        """Packs the jobs, and writes the plan down for jobs that run in other processes."""
        self.jobs, self.run_name = pack(self.ledger, self.wanted, slots, on_cluster), os.urandom(4).hex()
        for leftover in (RUNS, self.ledger.store.partial):
            shutil.rmtree(leftover, ignore_errors=True)
        Path(self.published).unlink(missing_ok=True)
        jobs = {name: [list(map(tuple, job.tasks)), job.upstream] for name, job in self.jobs.items()}
        plan = {"snapshot": asdict(self.ledger.snapshot), "jobs": jobs, "run": self.run_name, "code": code_digest()}
        replace_file(_FROZEN, sealed(plan))
        for name in self.jobs:
            if name.endswith(CACHED):
                replace_file(self.receipt(name), sealed({"ran": [], "failed": []}))

    @classmethod
    def resume(cls, run: str | None = None) -> "Build | None":
        """The frozen build, if it is whole and, where a run is named, is that one."""
        plan = read_sealed(_FROZEN)
        if plan is None or run not in (None, plan["run"]) or plan["code"] != code_digest():
            return None
        snapshot = Snapshot(**plan["snapshot"])
        last = read_state(snapshot.config)
        ledger = Ledger(snapshot, load_project(snapshot.text, snapshot.config), last.get("keys", {}))
        jobs = {
            name: Job([Task(*task) for task in tasks], upstream) for name, (tasks, upstream) in plan["jobs"].items()
        }
        chosen = {task for job in jobs.values() for task in job.tasks}
        return cls(ledger, last, [task for task in ledger.in_running_order() if task in chosen], jobs, plan["run"])

    @property
    def pending(self) -> int:
        return sum(len(job.tasks) for name, job in self.jobs.items() if not name.endswith(CACHED))

    def receipt(self, job: str) -> str:
        return f"{RUNS}/{self.run_name}/{job}"

    def all_receipts(self) -> list[str]:
        return [self.receipt(name) for name in self.jobs]

    def upstream(self, rule: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: [self.receipt(name) for name in self.jobs[f"{rule}/{wildcards.chunk}"].upstream]

    def run(self, rule: str, chunk: str) -> None:
        """A task that fails goes in the receipt, and the job goes on with the others."""
        ledger, orders, stored = self.ledger, dict[str, Task](), {}
        for task in self.jobs[f"{rule}/{chunk}"].tasks:
            with contextlib.suppress(NotReady, Problem):  # what cannot be planned is reported at the end
                if ledger.all_done(ledger.steps[task].needs):
                    stored[str(task)] = ledger.folder(task)
                    if ledger.entry(task) is None and orders.setdefault(ledger.key(task), task) == task:
                        continue
            self.on_task(task, None)
        work = list(map(ledger.order, orders.values()))
        answers = workers.carry_out(work) if work and STAGES[work[0].stage].heavy else map(execute, work)
        ran, failed = [], []
        for failure, task in zip(answers, orders.values(), strict=False):
            why = None if failure else ledger.why(task)
            if failure:
                failed.append([ledger.key(task), failure.message, failure.at])
            else:
                ran.append([list(task), why])
            self.on_task(task, why)
        with self.noting_disk_trouble():
            replace_file(self.receipt(f"{rule}/{chunk}"), sealed({"stored": stored, "ran": ran, "failed": failed}))

    @contextlib.contextmanager
    def noting_disk_trouble(self) -> Iterator[None]:
        """Snakemake, kept quiet, would stop without saying why."""
        try:
            yield
        except OSError as error:
            self.disk_trouble = error
            raise

    def conclude(self) -> Outcome:
        """Publishes, also after a failure or an interrupt, since stale results must go either way."""
        with self._concluding:
            if self.outcome is None:
                self.outcome = self._conclude()
            return self.outcome

    def _conclude(self) -> Outcome:
        ledger = self.ledger
        outcome = judge(ledger, self.wanted, [read_sealed(path) for path in self.all_receipts()])
        if changed := ledger.snapshot.changed_since():
            message = f"{listing(changed)} changed during the build. Build again."
            outcome.overtaken, outcome.failed = True, [{"stage": "publish", "name": changed[0], "message": message}]
            with contextlib.suppress(UsageError):
                ledger = Build.plan(ledger.project.file, []).ledger  # publish only what still holds
        try:
            published = publish(ledger, self.last, partial=not outcome.failed and len(self.wanted) < len(ledger.steps))
            self._record(ledger, outcome, published)
        except OSError as error:
            self.disk_trouble = error
        if trouble := self.disk_trouble:
            message = (
                f"{trouble.filename2 or trouble.filename or 'writing'}: {trouble.strerror}. Mend that and build again."
            )
            outcome.failed.append({"stage": "publish", "name": "results", "message": message})
        return outcome

    def _record(self, ledger: Ledger, outcome: Outcome, published: dict[str, list[Any]]) -> None:
        current = {str(task): ledger.key(task) for task in ledger.steps if ledger.entry(task) is not None}
        earlier = {name: key for name in map(str, ledger.steps) if (key := ledger.last_keys.get(name))}
        state = {
            "complete": not outcome.failed and len(current) == len(ledger.steps),
            "code": code_digest(),
            "versions": ledger.versions,
            "sources": ledger.snapshot.digests,
            "results": ledger.project.config.results,
            "published": published,
            "keys": earlier | current,
            "in_use": list(current.values()),
            "downloads": [dataset.sha256 for dataset in ledger.project.config.datasets.values() if dataset.url],
            "warnings": outcome.warnings,
            "run": self.run_name,
        }
        write_state(ledger.project.file, state)
        ledger.store.save()
