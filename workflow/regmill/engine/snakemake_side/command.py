"""Snakemake, called by a regmill command."""

import contextlib
import copy
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from regmill import RULES, packaged
from regmill.engine.build import Build
from regmill.engine.snakemake_side import insides
from regmill.engine.workspace import SNAKEFILES
from regmill.problems import UsageError

# Those of profiles/default: reading a profile would build Snakemake's parser twice.
_SETTINGS = ["--workflow-profile", "none", "--nolock", "--force-use-threads", "--rerun-incomplete", "--keep-going"]
_SETTINGS += ["--scheduler", "greedy"]


@dataclass
class Call:
    build: Build
    targets: list[str]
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


@cache
def parsed_arguments(passed_on: tuple[str, ...]) -> tuple[Any, Any]:
    from snakemake.cli import parse_args

    profile = os.environ.pop("SNAKEMAKE_PROFILE", None)  # it is for the snakemake command, and may name a cluster
    try:
        return tuple(parse_args([*(passed_on or ("--quiet", "all", "--drop-metadata")), *_SETTINGS]))
    except SystemExit:
        raise UsageError("Snakemake did not accept the arguments after --. `snakemake --help` lists them.") from None
    finally:
        os.environ |= {"SNAKEMAKE_PROFILE": profile} if profile else {}


def _arguments(call: Call, cores: int, passed_on: list[str]) -> tuple[Any, Any]:
    parser, parsed = parsed_arguments(tuple(passed_on))
    arguments, build = copy.copy(parsed), call.build
    arguments.targets = parsed.targets or [f"{build.results.name}/{target}" for target in call.targets]
    arguments.cores = parsed.cores or (None if parsed.jobs and parsed.executor in (None, "local") else cores)
    arguments.snakefile, arguments.directory = parsed.snakefile or Path(_snakefile(build)), Path(build.workspace.root)
    arguments.scheduler_subsample = parsed.scheduler_subsample or max(arguments.cores or 0, parsed.jobs or 0, 4)
    arguments.config = [*(parsed.config or []), f"regmill={build.workspace.config}"]
    if parsed.executor in (None, "local"):  # the limit is there to spare a cluster
        arguments.max_jobs_per_timespan = arguments.max_jobs_per_second = None
    call.finished_all = not (parsed.targets or parsed.until or parsed.omit_from)
    return arguments, parser


def _snakefile(build: Build) -> str:
    for name in SNAKEFILES:
        if os.path.isfile(path := build.workspace.path(name)):
            return path if b"regmill" in Path(path).read_bytes() else packaged("rules/beside.smk")
    return RULES


def call_snakemake(build: Build, targets: list[str], cores: int, passed_on: list[str]) -> Call:
    """In a thread, where Snakemake leaves the signals alone, so that Ctrl-C need not wait for running jobs."""
    from snakemake.cli import args_to_api

    call = Call(build, targets, only_due=not passed_on)
    arguments = _arguments(call, cores, passed_on)

    def drive() -> None:
        CALL.set(call)
        try:
            call.succeeded = bool(args_to_api(*arguments))
        except BaseException as error:
            call.errors.append(str(error.__context__ or error))  # Snakemake can fail to tell of a syntax error

    with contextlib.nullcontext() if passed_on else _kept_quiet(call):
        (thread := threading.Thread(target=drive, daemon=True)).start()
        while thread.is_alive():
            thread.join(0.2)  # without a timeout, Windows would not deliver Ctrl-C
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
