"""Where regmill and Snakemake meet, whichever of the two was started."""

import atexit
import copy
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from regmill import packaged
from regmill.engine import workers
from regmill.engine.build import Build
from regmill.engine.lock import take_lock
from regmill.engine.state import is_current, read_state
from regmill.problems import UsageError

_commanded: list[Build] = []  # the build that the regmill command is running in this process


def run_snakemake(build: Build, cores: int, passed_on: list[str]) -> None:
    from snakemake.cli import args_to_api

    parser, arguments = _parse(cores, tuple(passed_on))
    _commanded[:] = [build]
    try:
        args_to_api(copy.copy(arguments), parser)
    finally:
        _commanded.clear()


@cache
def _parse(cores: int, passed_on: tuple[str, ...]) -> tuple[Any, Any]:
    from snakemake.cli import parse_args

    # The settings of profiles/default, as arguments: reading a profile would build the parser twice.
    words = ["--snakefile", packaged("rules/regmill.smk"), "--workflow-profile", "none", "--nolock", "--drop-metadata"]
    words += [
        "--force-use-threads",
        "--rerun-incomplete",
        "--keep-going",
        "--scheduler",
        "greedy",
        "--cores",
        str(cores),
    ]
    return parse_args([*words, *(passed_on or ("--quiet", "all"))])


def attach(workflow: Any) -> Build:
    """The build that a Snakefile's rules belong to."""
    from snakemake.exceptions import WorkflowError

    if not workflow.is_main_process:  # a cluster job, or a job that Snakemake gave a process of its own
        atexit.register(workers.stop)
        if build := Build.resume():
            return build
        raise WorkflowError("The plan of this build is gone, or this machine has another regmill. Build again.")
    nodes, settings = workflow.nodes, workflow.resource_settings
    try:
        build = _commanded[0] if _commanded else _open(str(workflow.config.get("regmill", "config/config.yaml")))
    except UsageError as error:
        raise WorkflowError(str(error)) from None
    if not build.jobs:
        with build.noting_disk_trouble():
            build.freeze(nodes or settings.cores or 1, on_cluster=nodes is not None)
    if nodes is None:
        given = workflow.global_resources.get("mem_mb").value
        build.memory_limit = given or int(0.9 * psutil.virtual_memory().available / 1e6)
        workflow.register_resource("mem_mb", build.memory_limit)
    return build


def _open(config: str) -> Build:
    if not os.path.isfile(config):
        raise UsageError(f"there is no {config}. Name another with --config regmill=FILE.")
    atexit.register(take_lock().release)
    atexit.register(workers.stop)
    config = Path(os.path.relpath(config)).as_posix()
    state = read_state(config)
    # The last run's own jobs, whose outputs all exist: Snakemake then finds nothing to do.
    if is_current(state) and (last := Build.resume(state["run"])) and os.path.exists(last.published):
        return last
    workers.start()
    build = Build.plan(config, [])
    atexit.register(_conclude_if_begun, build)
    return build


def _conclude_if_begun(build: Build) -> None:
    """After Ctrl-C or --until, Snakemake runs neither the last rule nor, always, onerror."""
    if any(os.path.exists(build.receipt(name)) for name in build.jobs if name[-1].isdigit()):
        build.conclude()


def begin(workflow: Any) -> None:
    """Snakemake's limit on submissions is there to spare a cluster. Here its timer would only delay the exit."""
    if workflow.nodes is None:
        workflow.scheduler.job_rate_limiter = None


def finish(build: Build) -> None:
    """The body of the last rule."""
    from snakemake.exceptions import WorkflowError

    outcome = build.conclude()
    if not outcome.failed:
        Path(build.published).touch()
    if not _commanded:
        for warning in outcome.warnings:
            print(f"warning: {warning}", file=sys.stderr)
    if outcome.failed:
        raise WorkflowError("\n".join(failure["message"] for failure in outcome.failed))
