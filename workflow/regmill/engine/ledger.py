"""Each task's key, and whether the store has its result. Freshness is decided here and nowhere else."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import orjson

from regmill.config.load import Project
from regmill.engine import store
from regmill.engine.snapshot import Snapshot
from regmill.engine.versions import code_digest, library_versions
from regmill.files import Json
from regmill.plan.graph import lay_out
from regmill.plan.reasons import explain
from regmill.plan.tasks import RULES, NotReady, Request, Task
from regmill.problems import Problem


class Ledger:
    """Only positive answers are remembered, since the store grows while jobs run."""

    def __init__(self, snapshot: Snapshot, project: Project, last_keys: dict[str, str]) -> None:
        self.snapshot, self.project, self.last_keys = snapshot, project, last_keys
        self.steps = lay_out(project)
        self.versions = library_versions()
        self.store = store.Store()
        self._requests: dict[Task, tuple[int, Request, str]] = {}
        self._done: set[Task] = set()
        self._met: set[int] = set()
        self._remembered: dict[object, Any] = {}

    def source(self, path: str) -> str:
        if path in self.snapshot.unreadable:
            raise Problem(self.snapshot.unreadable[path])
        return self.snapshot.digests[path]

    def remember(self, name: object, compute: Callable[[], Any]) -> Any:
        if name not in self._remembered:
            self._remembered[name] = compute()
        return self._remembered[name]

    def request(self, task: Task) -> Request:
        return self._resolve(task)[1]

    def key(self, task: Task) -> str:
        return self._resolve(task)[2]

    def _resolve(self, task: Task) -> tuple[int, Request, str]:
        step = self.steps[task]
        # A task that does without failed inputs has another spec each time that more of them are there.
        available = self._count_done(step.after) if step.after else 0
        known = self._requests.get(task)
        if known is None or known[0] != available:
            request = step.request(self, task)
            text = orjson.dumps([RULES[task.rule].module, code_digest(), request.spec], option=orjson.OPT_SORT_KEYS)
            # Stages get the spec as it was hashed, so that the order of a config's keys cannot reach a result.
            request = Request(orjson.loads(text)[2], request.inputs)
            known = self._requests[task] = (available, request, hashlib.sha256(text).hexdigest()[:32])
        return known

    def _count_done(self, tasks: Sequence[Task]) -> int:
        return len(tasks) if self.all_done(tasks) else sum(map(self.is_done, tasks))

    def all_done(self, tasks: Sequence[Task]) -> bool:
        """Many steps share one list, which is then walked once."""
        if id(tasks) not in self._met and all(map(self.is_done, tasks)):
            self._met.add(id(tasks))
        return id(tasks) in self._met

    def entry(self, task: Task) -> store.Entry | None:
        """The task's current result, provided that everything it needs has succeeded."""
        try:
            return self.store.get(self.key(task)) if self.all_done(self.steps[task].needs) else None
        except (NotReady, Problem):
            return None

    def is_done(self, task: Task) -> bool:
        if task in self._done:
            return True
        entry = self.entry(task)
        done = entry is not None and "failure" not in entry["record"]
        if done and not self.steps[task].after:
            self._done.add(task)
        return done

    def _stored(self, task: Task) -> store.Entry:
        entry = self.store.get(self.key(task))
        if entry is None:
            raise NotReady
        return entry

    def record(self, task: Task) -> Json:
        record: Json = self._stored(task)["record"]
        return record

    def files(self, task: Task) -> dict[str, str]:
        files: dict[str, str] = self._stored(task)["files"]
        return files

    def folder(self, task: Task) -> str:
        return store.folder_of(self.key(task))

    def why(self, task: Task) -> str:
        last = self.last_keys.get(str(task))
        if last is None:
            return "not built before"
        before = store.peek(last)
        if before is None or last == self.key(task):
            return "its cached result is gone or damaged"
        return explain(before["spec"], self.request(task).spec)
