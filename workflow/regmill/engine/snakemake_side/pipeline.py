"""What the rules ask of a build: each job's inputs, its memory, and its work."""

import atexit
import contextlib
import math
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from snakemake.exceptions import WorkflowError
from snakemake.io import ancient

from regmill.engine.build import Build
from regmill.engine.conclusion import conclude, disk_trouble
from regmill.engine.jobs import memory_needed
from regmill.engine.lock import holding_lock
from regmill.engine.manifest import NUMBERS
from regmill.engine.pool import Pool
from regmill.engine.publish import files_of
from regmill.engine.snakemake_side import insides
from regmill.engine.snakemake_side.command import CALL
from regmill.engine.snakemake_side.schedule import Schedule
from regmill.engine.workspace import DEFAULT_CONFIG, Workspace
from regmill.files import CACHE
from regmill.privacy import for_terminal
from regmill.problems import UsageError, listing

# An input that cannot be had, so that Snakemake leaves the file to another rule or takes it as it is.
_NOT_IN_THE_CONFIG = f"{CACHE}/(the config asks for no such result)"
_CONSTRAINT = re.compile(r"(?<=\w),[^{}]*\}")
_JOBS_IN_WAITING = 3
_MODELS_PER_SUBMISSION = 20  # a cluster job pays for its own imports


class Pipeline:
    def __init__(self, workflow: Any) -> None:
        self.workflow, self.call = workflow, CALL.get()
        try:
            self.build = self.call.build if self.call else self._open()
        except UsageError as error:
            raise WorkflowError(for_terminal(str(error))) from None
        # For the rules' patterns.
        self.results = self.build.results.name.replace("{", "{{").replace("}", "}}")
        self.work = self.build.workspace.own_cache
        self.logs = f"{self.work}/logs"
        self._rules: dict[str, Any] = {}
        self._patterns: dict[str, str] = {}
        self._schedule: Schedule | None = None
        self._memory: dict[tuple[str, bool], int] = {}
        self._memory_limit = 2**40
        self._finished = False
        if self.call:
            self.call.workflow = workflow

    def _open(self) -> Build:
        config = Path(os.path.relpath(str(self.workflow.config.get("regmill", DEFAULT_CONFIG)))).as_posix()
        if not os.path.isfile(config):
            raise UsageError(f"there is no {config}. Name another with --config regmill=FILE.")
        workspace, pool = Workspace(os.getcwd(), config), Pool(self.workflow.resource_settings.cores or 1)
        at_exit = contextlib.ExitStack()
        atexit.register(at_exit.close)
        at_exit.callback(pool.stop)
        if not self.workflow.is_main_process:  # a cluster job, or one that Snakemake gave a process of its own
            return Build(workspace, pool)
        at_exit.enter_context(holding_lock(workspace))
        (build := Build(workspace, pool)).begin()
        at_exit.callback(self._conclude_at_exit)
        return build

    def _conclude_at_exit(self) -> None:
        """After a failure, Ctrl-C or a single target, Snakemake does not reach the last rule."""
        if insides.is_executing(self.workflow):
            build, ledger = self.build, self.build.ledger
            if not any(map(ledger.problems, ledger.steps)):
                build.wanted = [task for task in build.wanted if ledger.entry(task)]
            outcome = conclude(build)  # even if the last rule has: Snakemake has touched numbers.json since
            if not self._finished:
                _tell([*(f"warning: {text}" for text in outcome.warnings), *(one["message"] for one in outcome.failed)])

    def prepare(self) -> None:
        """Once regmill's rules are all read. Snakemake deletes a failed job's outputs, so they are looked at first."""
        workflow, results = self.workflow, self.build.results
        self._rules = {rule.name: rule for rule in workflow.rules if insides.is_ours(workflow, rule)}
        # Without their constraints, the first outputs are plain format strings.
        self._patterns = {name: _CONSTRAINT.sub("}", str(rule.output[0])) for name, rule in self._rules.items()}
        insides.leave_outputs_in_place(self._rules.values())
        if not workflow.is_main_process:
            return
        for path in [] if results.looked_over else results.doubtful_files():
            if self._job_making(path):
                results.may_replace(path)
        if results.in_the_way:
            raise WorkflowError("\n".join(results.failures()))

    def _job_making(self, path: str) -> str | None:
        """The job that has this result among its outputs."""
        for name, rule in self._rules.items():
            if (wildcards := insides.makes(rule, f"{self.build.results.name}/{path}")) is not None:
                target = self._target(name, wildcards)
                if target in self.build.jobs.tasks or target == NUMBERS:
                    return target
        return None

    def _target(self, rule: str, wildcards: Any) -> str:
        """A rule's first output, from the results."""
        return self._patterns[rule].format_map(dict(wildcards.items())).removeprefix(f"{self.build.results.name}/")

    @property
    def schedule(self) -> Schedule:
        """Made when Snakemake first asks for inputs, as the user's own rules may come after regmill's."""
        if self._schedule is None:
            self._schedule = Schedule(
                self.build, self.workflow, self._job_making, bool(self.call and self.call.only_due)
            )
            if not self.workflow.is_main_process:
                insides.share_one_process(self.workflow)
            elif insides.is_local(self.workflow):
                insides.start_jobs_freely(self.workflow)
                given = self.workflow.global_resources.get("mem_mb").value
                self._memory_limit = given or int(0.9 * psutil.virtual_memory().available / 1e6)
                self.workflow.register_resource("mem_mb", self._memory_limit)
                if self._schedule.only_due and not self.build.own_rules.due:
                    # The pool limits what runs. With jobs waiting, no worker idles while Snakemake looks for one.
                    self.workflow.register_resource("_cores", self.workflow.cores + _JOBS_IN_WAITING)
            else:
                self._fill_submissions()
        return self._schedule

    def _fill_submissions(self) -> None:
        workflow, config = self.workflow, self.build.ledger.project.config
        chains = len(config.models) + len(config.selections) + len(config.evaluations)
        submissions = max(min(workflow.nodes or 1, math.ceil(chains / _MODELS_PER_SUBMISSION)), 1)
        together = max(math.ceil(chains / submissions), _MODELS_PER_SUBMISSION)
        insides.submit_together(workflow, {"models": together, "lineups": together})

    def needs(self, rule: str, pattern: str | None = None) -> Callable[[Any], list[Any]]:
        """The files of that pattern, or all the files, that a job of the rule reads."""
        is_data, ending = pattern is not None and pattern.startswith(self.work), "/" + str(pattern).rpartition("/")[2]

        def inputs(wildcards: Any) -> list[Any]:
            schedule, results = self.schedule, self.build.results.name
            upstream = schedule.enter(target := self._target(rule, wildcards))
            if upstream is None:
                return [_NOT_IN_THE_CONFIG]
            if is_data:
                files = {self.data_file(one.split("/")[1]): one for one in upstream if one.endswith("/reading.json")}
            else:
                files = {f"{results}/{one}": one for one in upstream if pattern is None or one.endswith(ending)}
            found = [file if schedule.may_run(one) else ancient(file) for file, one in files.items()]
            return found if pattern else [*self._sources(target), *found]

        return inputs

    def sources(self, rule: str) -> Callable[[Any], list[Any]]:
        """The user's files that a job of the rule reads."""
        return lambda wildcards: self._sources(self._target(rule, wildcards))

    def _sources(self, target: str) -> list[Any]:
        schedule, found = self.schedule, list[Any]()
        for path in self.build.jobs.sources(target) if target in self.build.jobs.tasks else []:
            if path in self.build.ledger.snapshot.awaited or path in schedule.restless:
                found.append(path)
                if self.call:
                    self.call.asked_for.add(path)
            elif not schedule.only_due and os.path.isfile(path):  # of a missing one, the stage says what is wrong
                found.append(ancient(path))
        return found

    def group(self, name: str) -> str | None:
        """Only on a cluster, so that a local dry run lists the jobs one by one."""
        return name if self.workflow.nodes else None

    def data_file(self, dataset: str) -> str:
        return f"{self.work}/data/{dataset}.parquet"

    def memory(self, rule: str) -> Callable[[Any], int]:
        def megabytes(wildcards: Any) -> int:
            ledger, tasks = self.build.ledger, self.build.jobs.tasks.get(target := self._target(rule, wildcards), [])
            key = (target, bool(tasks) and ledger.all_done(ledger.steps[tasks[0]].needs))
            if key not in self._memory:
                self._memory[key] = max((memory_needed(ledger, task) for task in tasks), default=1)
            return min(self._memory[key], self._memory_limit)

        return megabytes

    def make(self, output: Any, log: Any) -> None:
        """A job finds its key only now, so a rule before it may have changed what it reads."""
        build, target = self.build, str(output[0]).removeprefix(f"{self.build.results.name}/")
        try:
            owners = [target] if target in build.jobs.tasks else sorted(self.schedule.owners(target))
            lines = []
            for owner in owners:
                # A diagnosis is quicker while the fit is in memory. Under a command, it is known to be wanted.
                ahead = build.jobs.diagnosis_after(owner) if self.schedule.only_due else []
                lines += build.make(owner, self.schedule.is_forced(owner), build.wanted_jobs.keys() & ahead)
            tasks = [task for owner in owners for task in build.jobs.tasks[owner]]
            Path(str(log[0])).write_text(for_terminal("\n".join([*lines, ""])), "utf-8")
        except OSError as error:
            build.failures.append(disk_trouble(error))
            raise
        made = files_of(build.ledger, tasks)
        if target not in made or any(entry.failures for task in tasks if (entry := build.ledger.entry(task))):
            problems = [problem for task in tasks for problem in build.ledger.problems(task)]
            raise WorkflowError(
                for_terminal("\n".join(problems) or f"there is no result {target}, only {listing(made, 30)}.")
            )

    def make_report(self, output: Any, log: Any) -> None:
        if self.schedule.only_due and len(self.build.wanted) == len(self.build.ledger.steps):
            self.build.put_numbers()  # they are all there, and what reads them need not wait for the page
        self.make(output, log)

    def finish(self, log: Any) -> None:
        """A regmill command concludes the build itself, after Snakemake has ended."""
        if self.call:
            self.build.put_numbers()
            return
        outcome, self._finished = conclude(self.build), True
        failures = [failure["message"] for failure in outcome.failed]
        Path(str(log[0])).write_text(for_terminal("\n".join([*outcome.warnings, *failures, ""])), "utf-8")
        _tell([f"warning: {text}" for text in outcome.warnings])
        if failures:
            raise WorkflowError(for_terminal("\n".join(failures)))


def _tell(lines: list[str]) -> None:
    for line in lines:
        print(for_terminal(line), file=sys.stderr)
