"""Each task's key, and whether the store has its result. Freshness is decided here and nowhere else."""

import contextlib
import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from regmill.config.load import Project
from regmill.engine.execute import Order
from regmill.engine.reasons import explain
from regmill.engine.snapshot import Snapshot
from regmill.engine.store import Entry, Store, read_record
from regmill.engine.versions import code_digest, versions_of
from regmill.files import UserFile
from regmill.problems import Problem
from regmill.records.codec import as_plain, decode, encode
from regmill.stages.fit import is_refit
from regmill.stages.protocol import AnyStage, AnyTask, Kept, NotReady, Record, Remark, Spec, Task
from regmill.stages.registry import STAGES, lay_out


class _Resolved(NamedTuple):
    key: str
    spec: bytes
    inputs: Callable[[], Any]


class Ledger:
    """Only positive answers are remembered, since the store grows while jobs run."""

    def __init__(self, snapshot: Snapshot, project: Project, last_keys: dict[str, str]) -> None:
        self.workspace, self.snapshot, self.project, self.last_keys = snapshot.workspace, snapshot, project, last_keys
        self.steps = lay_out(project)
        self.versions = versions_of(name for stage in STAGES.values() for name in stage.libraries)
        self.store, self.downloads = Store(self.workspace.cache()), self.workspace.cache("downloads")
        self._code = {name: encode([name, code_digest(), versions_of(one.libraries)]) for name, one in STAGES.items()}
        self._records: dict[str, Any] = {}
        self.forget()

    def forget(self) -> None:
        """For when a source turns out not to be what it seemed."""
        self._resolved: dict[AnyTask, _Resolved] = {}
        self._done: set[AnyTask] = set()
        self._met: set[frozenset[AnyTask]] = set()
        self._remembered: dict[object, Any] = {}

    def stage(self, task: AnyTask) -> AnyStage:
        return STAGES[task.stage]

    def source(self, path: str) -> UserFile:
        return self.snapshot.file(path)

    def remember(self, name: object, compute: Callable[[], Kept]) -> Kept:
        if name not in self._remembered:
            self._remembered[name] = compute()
        kept: Kept = self._remembered[name]
        return kept

    def spec(self, task: Task[Spec, Any]) -> Spec:
        """As it was hashed, so that the order of a config's keys cannot reach a result."""
        spec: Spec = decode(self._resolve(task).spec, STAGES[task.stage].spec)
        return spec

    def key(self, task: AnyTask) -> str:
        return self._resolve(task).key

    def order(self, task: AnyTask, replace: bool = False) -> Order:
        resolved = self._resolve(task)
        return Order(self.store.cache, task.stage, resolved.key, self.spec(task), resolved.inputs(), replace)

    def orders_after(self, first: AnyTask, later: Iterable[AnyTask]) -> list[Order]:
        """For the next tasks that a worker can go on with. It would idle while each answer is turned into an order."""
        orders, sent = [], [first]
        with contextlib.suppress(NotReady, Problem):  # its own turn tells of that
            for task in later:
                needs = self.steps[task].needs
                is_next = STAGES[task.stage].follows and sent[-1] in needs  # so that it is right to share a failure
                is_ready = is_next and all(map(self.is_done, needs.difference(sent)))
                if not is_ready or self.store.get(self.key(task)):
                    break
                orders.append(self.order(task))
                sent.append(task)
        return orders

    def _resolve(self, task: AnyTask) -> _Resolved:
        if known := self._resolved.get(task):
            return known
        # A task that does without failed inputs has another spec each time that more of them are there.
        stage, is_final = STAGES[task.stage], self.all_done(self.steps[task].after)
        spec, inputs = stage.request(self, task)
        text = encode(spec, sort_keys=True)
        key = hashlib.sha256(self._code[task.stage] + text).hexdigest()[:32]
        known = _Resolved(key, text, inputs)
        if is_final:
            self._resolved[task] = known
        return known

    def key_if_ready(self, task: AnyTask) -> str | None:
        """None until everything that it needs has succeeded, or if the config asks the impossible of it."""
        try:
            return self.key(task) if self.all_done(self.steps[task].needs) else None
        except (NotReady, Problem):
            return None

    def count_done(self, tasks: frozenset[AnyTask]) -> int:
        return len(tasks) if self.all_done(tasks) else sum(map(self.is_done, tasks))

    def all_done(self, tasks: frozenset[AnyTask]) -> bool:
        """Many steps share one set, which is then walked once."""
        if tasks not in self._met and all(map(self.is_done, tasks)):
            self._met.add(tasks)
        return tasks in self._met

    def entry(self, task: AnyTask) -> Entry | None:
        """The task's current result."""
        key = self.key_if_ready(task)
        return self.store.get(key) if key else None

    def is_done(self, task: AnyTask) -> bool:
        if task in self._done:
            return True
        done = (entry := self.entry(task)) is not None and not entry.failures
        if done and not self.steps[task].after:
            self._done.add(task)
        return done

    def _stored(self, task: AnyTask) -> Entry:
        if (entry := self.store.get(self.key(task))) is None:
            raise NotReady
        return entry

    def record(self, task: Task[Any, Record]) -> Record:
        if (key := self.key(task)) not in self._records:
            self._records[key] = decode(self._stored(task).record, STAGES[task.stage].record)
        record: Record = self._records[key]
        return record

    def reader(self, task: Task[Any, Record]) -> Callable[[], Record]:
        return partial(read_record, self.folder(task), STAGES[task.stage].record)

    def warnings(self, task: AnyTask) -> list[Remark]:
        return self._stored(task).warnings

    def files(self, task: AnyTask) -> dict[str, str]:
        return self._stored(task).files

    def folder(self, task: AnyTask) -> str:
        return self.store.folder(self.key(task))

    def problems(self, task: AnyTask) -> list[str]:
        """Why it failed, each with its place. Empty if it succeeded, is blocked or has not run."""
        try:
            if task in self._done or not self.all_done(self.steps[task].needs):
                return []
            entry = self.store.get(key := self.key(task))
            found = entry.failures if entry else filter(None, [self.store.failure(key)])
            return [self.placed(task, remark) for remark in found]
        except NotReady:
            return []
        except Problem as problem:
            return [self.placed(task, problem)]

    def placed(self, task: AnyTask, said: Remark | Problem) -> str:
        at = self.steps[task].at
        if is_refit(task):
            return f"{self.project.place(at)}: {task.name}, on the common rows: {said.message}"
        return f"{self.project.place((*at, *said.at))}: {said.message}"

    def why(self, task: AnyTask) -> str:
        last = self.last_keys.get(str(task))
        if last is None:
            return "not built before"
        before = self.store.peek(last)
        if before is None or last == self.key(task):
            return "its cached result is gone or damaged"
        return explain(decode(before.spec, dict), as_plain(self.spec(task)))

    def in_running_order(self) -> list[AnyTask]:
        depths: dict[frozenset[AnyTask], int] = {frozenset(): 0}

        def below(tasks: frozenset[AnyTask]) -> int:
            if tasks not in depths:
                depths[tasks] = 1 + max(map(depth, tasks))
            return depths[tasks]

        def depth(task: AnyTask) -> int:
            return max(below(self.steps[task].needs), below(self.steps[task].after))

        return self.remember("running order", lambda: sorted(self.steps, key=depth))
