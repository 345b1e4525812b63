"""All that regmill takes from Snakemake beyond its documented interface. tests/engine fails if any of it changes."""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from regmill.engine.rule_chain import OwnJob, recipe_digest
from regmill.files import digest_or_none

_SCRIPT = re.compile(r"""[^\s'"=;|&<>()]+\.(?:py|r|do|jl|sh|m|sas|sps|rmd|qmd|sql|awk|pl)\b""", re.IGNORECASE)
_OTHER_VARIABLE = re.compile(r"(?<!\{)\{(?!\{|input|output|params|wildcards|threads|log|resources)")
_MOST_JOBS = 10_000
_USUAL_JOBS_PER_SECOND = 100
_KNOWN_WITHOUT_SQL = "9.27."


@contextlib.contextmanager
def without_sql() -> Iterator[None]:
    """Half of Snakemake's start goes to SQLAlchemy, for a store of metadata that only its own arguments can choose.

    The usual store takes nothing from it but the base of one record, for which pydantic's own serves.
    """
    import snakemake
    from pydantic import BaseModel, Field

    stand_ins: dict[str, Any] = {
        "sqlalchemy": SimpleNamespace(Column=str, JSON=None),
        "sqlmodel": SimpleNamespace(SQLModel=BaseModel, Field=lambda sa_column, **rest: Field(**rest)),
        "snakemake.persistence.db": SimpleNamespace(DbPersistence=None),
    }
    if not snakemake.__version__.startswith(_KNOWN_WITHOUT_SQL) or stand_ins.keys() & sys.modules.keys():
        stand_ins = {}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for name in stand_ins:
            del sys.modules[name]


def force(workflow: Any, files: Iterable[str]) -> None:
    """As --forcerun does, but without making them targets. Timestamps cannot say what the ledger knows."""
    workflow.dag.forcefiles.update(files)


def start_only_from(workflow: Any, rules: Iterable[str]) -> None:
    """The jobs of other rules run only if a job before them does, whatever their timestamps."""
    workflow.dag.rules_allowed_for_needrun = set(rules)


def mark_no_starts(workflow: Any) -> None:
    """Snakemake writes and deletes a file for each output, to know of a job that was cut short. The ledger knows."""
    workflow.persistence.started = lambda *_, **__: None


def touch_no_outputs(workflow: Any) -> None:
    """Snakemake gives each output a new time, after which regmill would have to read it again to trust it."""
    check = workflow.dag.check_and_touch_output

    async def only_check(job: Any, **options: Any) -> None:
        await check(job, **options | {"no_touch": True, "check_output_mtime": False})

    workflow.dag.check_and_touch_output = only_check


def leave_outputs_in_place(rules: Iterable[Any]) -> None:
    """Snakemake deletes a job's outputs before it starts. regmill replaces each whole, so a viewer never misses one."""
    from snakemake.jobs import Job

    remove = getattr(Job.remove_existing_output, "__wrapped__", Job.remove_existing_output)

    @functools.wraps(remove)
    async def remove_unless_ours(job: Any) -> None:
        if job.rule not in ours:
            await remove(job)

    ours, Job.remove_existing_output = set(rules), remove_unless_ours


def is_executing(workflow: Any) -> bool:
    return workflow.scheduler is not None and not workflow.dryrun


def is_local(workflow: Any) -> bool:
    return workflow.executor_plugin is None or bool(workflow.local_exec)


def is_ours(workflow: Any, rule: Any) -> bool:
    return bool(os.path.dirname(rule.snakefile) == os.path.dirname(workflow.get_rule("publish").snakefile))


def submit_together(workflow: Any, components: dict[str, int]) -> None:
    """As --group-components does, which still has the last word."""
    workflow.group_settings.group_components = components | dict(workflow.group_settings.group_components)


def start_jobs_freely(workflow: Any) -> None:
    """The usual limit on jobs per second is there to spare a cluster, and costs a thread a job. A lower one stays."""
    limit = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= _USUAL_JOBS_PER_SECOND * limit.timespan:
        workflow.scheduling_settings.max_jobs_per_timespan = None


def share_one_process(workflow: Any) -> None:
    """Snakemake would start afresh for each job of a group, and pay for every import again."""
    workflow.execution_settings.use_threads = True


def makes(rule: Any, path: str) -> dict[str, str] | None:
    """The wildcards under which the rule makes that file."""
    return dict(rule.get_wildcards(path)) if rule.is_producer(path) else None


def snakefiles(workflow: Any) -> dict[str, str | None]:
    """The user's, with their config files."""
    paths = [*(file.get_path_or_uri(secret_free=True) for file in workflow.included), *workflow.configfiles]
    ours = os.path.dirname(workflow.get_rule("publish").snakefile)
    paths = [os.path.relpath(path) for path in map(str, paths) if os.path.isfile(path) and not path.startswith(ours)]
    return {path: digest_or_none(path) for path in paths}


def jobs_behind(workflow: Any, rules: list[Any], source: str) -> list[OwnJob]:
    """The jobs of those rules that lead to the file."""
    jobs: dict[str, OwnJob] = {}
    waiting = [source]
    while waiting and len(jobs) < _MOST_JOBS:
        path = waiting.pop()
        found = [job for rule in rules if path not in jobs and (job := _job(workflow, rule, path))]
        if found:
            # Where two rules could make it, either one's inputs may be the ones that count.
            inputs = tuple(dict.fromkeys(one for job in found for one in job.inputs))
            jobs[path] = OwnJob(found[0].rule, path, recipe_digest(*(job.recipe for job in found)), inputs)
            waiting += [one for one in inputs if path not in one]  # else a pattern such as {file}.gz has no end
    return list(jobs.values())


def _job(workflow: Any, rule: Any, path: str) -> OwnJob | None:
    if (wildcards := makes(rule, path)) is None:
        return None
    inputs = [str(file) for file in rule.expand_input(wildcards)[0]]
    if not rule.has_wildcards() or all(os.path.exists(one) or path not in one for one in inputs):
        script = rule.script or rule.notebook
        scripts = [os.path.relpath(os.path.join(str(rule.basedir), str(script)))] if script else []
        named = _SCRIPT.findall(" ".join(map(str, [rule.shellcmd or "", rule.run_func_src or "", *rule.params])))
        scripts += [one for one in named if os.path.isfile(one) and one not in map(str, rule.output)]
        # A function or a variable can depend on anything in the Snakefile.
        is_open = rule.is_run or any(map(callable, rule.params)) or _OTHER_VARIABLE.search(rule.shellcmd or "")
        settings = {key: value for key, value in workflow.config.items() if key != "regmill"}
        params = [(name, value) for name, value in rule.params._allitems() if not callable(value)]
        recipe = recipe_digest(rule.shellcmd, script, rule.wrapper, params, settings, is_open and snakefiles(workflow))
        return OwnJob(rule.name, path, recipe, (*inputs, *scripts))
    return None
