"""Tells Snakemake which jobs are due. The ledger judges by content, where Snakemake would trust timestamps."""

import os
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

from regmill.engine.build import Build
from regmill.engine.manifest import NUMBERS
from regmill.engine.rule_chain import Chain
from regmill.engine.snakemake_side import insides
from regmill.files import replace_file


class Schedule:
    def __init__(self, build: Build, workflow: Any, job_making: Callable[[str], str | None], only_due: bool) -> None:
        self.build, self.workflow, self.only_due, self._job_making = build, workflow, only_due, job_making
        self._users_rules = [rule for rule in workflow.rules if not insides.is_ours(workflow, rule)]
        self._may_run: dict[str, bool] = {}
        self._upstream: dict[str, list[str] | None] = {}
        self.restless: set[str] = set()  # sources whose rules Snakemake may run for reasons of its own
        self._forced = self._forced_jobs()
        build.own_rules.snakefiles |= insides.snakefiles(workflow)
        self._judge_own_rules()
        build.own_rules.were_read = True
        if only_due and not build.own_rules.due:
            insides.mark_no_starts(workflow)
            insides.touch_no_outputs(workflow)

    def _forced_jobs(self) -> set[str]:
        """Those that --forcerun and the like ask to have computed again. A cluster job is told through a file."""
        build, settings = self.build, self.workflow.dag_settings
        note = Path(build.workspace.path(build.workspace.own_cache, "forced"))
        if not self.workflow.is_main_process:
            return set(note.read_text("utf-8").splitlines()) if note.exists() else set()
        named = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
        rules = [rule for rule in self.workflow.rules if rule.name in named]
        paths = {f"{build.results.name}/{target}": target for target in build.jobs.tasks if named or settings.forceall}
        forced = {one for path, one in paths.items() if settings.forceall or any(r.is_producer(path) for r in rules)}
        files = (os.path.relpath(name, build.results.name).replace(os.sep, "/") for name in named)
        forced |= {target for path in files if (target := self._job_making(path))}
        replace_file(note, "\n".join(forced).encode()) if forced else note.unlink(missing_ok=True)
        return forced

    def is_forced(self, target: str) -> bool:
        return target in self._forced

    def _judge_own_rules(self) -> None:
        build, settings = self.build, self.workflow.dag_settings
        sources = dict.fromkeys(path for step in build.ledger.steps.values() for path in step.sources)
        for source in sources if self._users_rules else ():
            if source not in build.own_rules.chains and (
                jobs := insides.jobs_behind(self.workflow, self._users_rules, source)
            ):
                build.own_rules.chains[source] = Chain(build.workspace, jobs, build.results.name)
        chains = {
            source: chain for source, chain in build.own_rules.chains.items() if source not in build.own_rules.settled
        }
        for source, chain in chains.items():
            if stale := chain.stale():
                insides.force(self.workflow, [job.output for job in stale])
                build.own_rules.await_sources({source})
            if not self.only_due and (settings.forceall or settings.forcerun or chain.has_newer_inputs()):
                self.restless.add(source)
        # A rule of the user's may read one result, and make what another is built from.
        while late := {
            source
            for source, chain in chains.items()
            if source not in build.ledger.snapshot.awaited
            and any(self.may_run(owner) for path in chain.results for owner in self.owners(path))
        }:
            build.own_rules.await_sources(late)
            for source in late:
                insides.force(self.workflow, [job.output for job in build.own_rules.due[source]])
            self._may_run.clear()
        if self.only_due:
            due = {job.rule for jobs in build.own_rules.due.values() for job in jobs}
            ours = {rule.name for rule in self.workflow.rules if rule not in self._users_rules}
            insides.start_only_from(self.workflow, ours | due)

    def owners(self, path: str) -> set[str]:
        """The jobs of which one makes that result."""
        if target := self._job_making(path):
            return {target}
        folder, stem = posixpath.dirname(path), posixpath.splitext(path)[0]
        jobs = self.build.jobs.by_folder.get(folder, set())
        manifest, build = self.build.results.manifest, self.build
        if manifest and (maker := manifest.files.get(path)):  # so that the folder's other jobs do not rerun its readers
            jobs = {job for job in jobs if maker in map(str, build.jobs.tasks[job])} or jobs
        is_figure = posixpath.basename(folder) == "figures"
        return {job for job in jobs if not is_figure or posixpath.splitext(job)[0] == stem}

    def _all_upstream(self, target: str) -> Any:
        return self.build.jobs.tasks if target == NUMBERS else self.build.jobs.upstream(target)

    def may_run(self, target: str) -> bool:
        if target not in self._may_run:
            sources = [] if target == NUMBERS else self.build.jobs.sources(target)
            self._may_run[target] = not self.workflow.is_main_process or (
                any(map(self.may_run, self._all_upstream(target)))
                or not self.restless.isdisjoint(sources)
                or self._is_due(target)
            )
        return self._may_run[target]

    def _is_due(self, target: str) -> bool:
        return target in self._forced or self.build.is_due(target)

    def enter(self, path: str) -> list[str] | None:
        """Puts a result's job in Snakemake's graph. Returns the jobs before it, or None if there is no such result."""
        if path not in self._upstream:
            self._upstream[path] = self._enter(path)
        return self._upstream[path]

    def _enter(self, path: str) -> list[str] | None:
        results = self.build.results
        file = f"{results.name}/{path}"
        if path != NUMBERS and path not in self.build.jobs.tasks:
            is_foreign = os.path.lexists(file) and path not in results.own_files
            if is_foreign or any(rule.is_producer(file) for rule in self._users_rules):
                return None
            return sorted(self.owners(path)) or None
        upstream = sorted(one for one in self._all_upstream(path) if not self.only_due or self.may_run(one))
        # A job after one that runs is run by Snakemake for that reason.
        if self.workflow.is_main_process and self.may_run(path):
            if self.only_due or path in self._forced or self._is_due(path):
                insides.force(self.workflow, [file])
            self.build.pending += len(self.build.jobs.tasks.get(path, ()))
        return upstream
