"""Snakemake, called by a regmill command."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from regmill import RULES, packaged
from regmill.engine.build import Build
from regmill.engine.deferred import deferred
from regmill.engine.snakemake_side import insides
from regmill.engine.snakemake_side.passed_on import as_call
from regmill.engine.workspace import SNAKEFILES, Workspace
from regmill.present.report.page import compile_templates


@dataclass
class Call:
    build: Build
    only_due: bool  # jobs that are up to date stay out of Snakemake's graph
    finished_all: bool = True  # no --until or the like left some out
    succeeded: bool = False
    errors: list[str] = field(default_factory=list)
    asked_for: set[str] = field(default_factory=set)  # the sources that it was to have the user's rules make
    workflow: Any = None
    held_open: bool = False  # Snakemake could not delete an output

    @property
    def executed(self) -> bool:
        """It did not just list or draw the jobs."""
        return self.workflow is not None and insides.is_executing(self.workflow)


CALL: ContextVar[Call | None] = ContextVar("the call that the rules are read for", default=None)


def load_snakemake(takes_arguments: bool = False) -> None:
    with deferred("requests"):  # for Snakefiles on the web
        import smart_open  # noqa: F401
    with contextlib.nullcontext() if takes_arguments else insides.without_sql():
        from snakemake import api

    for plugins in (api.ExecutorPluginRegistry, api.SchedulerPluginRegistry):
        plugins()  # it looks through every installed package, once


def _execute(workspace: Workspace, snakefile: Path, targets: list[str], cores: int) -> bool:
    """With the settings of profiles/default. Snakemake's parser would take longer to set up than a small build does."""
    from snakemake.api import SnakemakeApi
    from snakemake.scheduling.greedy import SchedulerSettings
    from snakemake.settings import types as settings

    with SnakemakeApi(settings.OutputSettings(quiet={settings.Quietness.ALL})) as api:
        try:
            workflow = api.workflow(
                settings.ResourceSettings(cores=cores),
                settings.ConfigSettings(config={"regmill": workspace.config}),
                snakefile=snakefile,
                workdir=Path(workspace.root),
            )
            workflow.dag(settings.DAGSettings(targets=targets, force_incomplete=True)).execute_workflow(
                execution_settings=settings.ExecutionSettings(
                    keep_going=True, lock=False, use_threads=True, keep_metadata=False
                ),
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy", subsample=max(cores, 2)),
                scheduler_settings=SchedulerSettings(),
            )
        except Exception as error:
            api.print_exception(error)
            return False
    return True


def _snakefile(build: Build) -> str:
    for name in SNAKEFILES:
        if os.path.isfile(path := build.workspace.path(name)):
            return path if b"regmill" in Path(path).read_bytes() else packaged("rules/beside.smk")
    return RULES


def call_snakemake(build: Build, targets: list[str], cores: int, passed_on: list[str]) -> Call:
    """In a thread, where Snakemake leaves the signals alone, so that Ctrl-C need not wait for running jobs."""
    load_snakemake(takes_arguments=bool(passed_on))
    call = Call(build, only_due=not passed_on)
    job = (build.workspace, Path(_snakefile(build)), [f"{build.results.name}/{target}" for target in targets], cores)
    run: Callable[[], bool] = partial(_execute, *job)
    if passed_on:
        run, call.finished_all = as_call(passed_on, *job)

    def drive() -> None:
        CALL.set(call)
        try:
            call.succeeded = run()
        except BaseException as error:
            call.errors.append(str(error.__context__ or error))  # Snakemake can fail to tell of a syntax error

    with contextlib.nullcontext() if passed_on else _kept_quiet(call):
        (thread := threading.Thread(target=drive, daemon=True)).start()
        while thread.is_alive():
            thread.join(0.1)  # without a timeout, Windows would not deliver Ctrl-C
            if thread.is_alive():
                compile_templates()  # while the workers are busy, as nothing can run beside the report
    if not call.succeeded and not call.executed and not build.results.in_the_way:
        said = "\n".join(call.errors) or "It has said why above."
        build.failures.append(f"Snakemake could not use the Snakefile. {said}")
    build.own_rules.settle(call.asked_for)
    return call


@contextlib.contextmanager
def _kept_quiet(call: Call) -> Iterator[None]:
    """Snakemake's errors are kept for the outcome, and what a user's script prints goes to standard error."""
    from snakemake.logging import logger

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            call.errors.append(record.getMessage().strip())
            call.held_open |= isinstance(sys.exception(), PermissionError)
        return False

    sys.stdout.flush()
    standard_output = os.dup(1)
    os.dup2(2, 1)
    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
        sys.stdout.flush()
        os.dup2(standard_output, 1)
        os.close(standard_output)
