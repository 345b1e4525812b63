"""Packs tasks into Snakemake jobs: one job a task when few are missing, a chunk of them when many are."""

import math
import os
from dataclasses import dataclass

from regmill.config.formula import parse_formula
from regmill.engine.ledger import Ledger
from regmill.plan.datasets import about
from regmill.plan.tasks import RULES, NotReady, Task, fit_of, ingest_of
from regmill.problems import Problem

CACHED = "cached"  # the chunk of a rule's tasks that have nothing to do; its receipt is there from the start
_TASKS_PER_SUBMISSION = 20  # a cluster job pays for its own imports
_BASE_MB = 400


@dataclass
class Job:
    tasks: list[Task]
    upstream: list[str]


def pack(ledger: Ledger, wanted: list[Task], slots: int, on_cluster: bool) -> dict[str, Job]:
    """By 'rule/chunk'. A task whose key cannot be known yet is packed too, and skipped if it proves to be cached."""
    pending: dict[str, list[Task]] = {rule: [] for rule in RULES}
    job_of: dict[Task, str] = {}
    for task in wanted:
        if ledger.all_done(ledger.steps[task].after) and ledger.is_done(task):
            job_of[task] = f"{task.rule}/{CACHED}"
        else:
            pending[task.rule].append(task)
    for rule, tasks in pending.items():
        count = min(slots, math.ceil(len(tasks) / _TASKS_PER_SUBMISSION)) if on_cluster else 2 * slots
        count = min(len(tasks), count) if RULES[rule].heavy else 1
        job_of |= {task: f"{rule}/{index * count // len(tasks) + 1}" for index, task in enumerate(tasks)}
    jobs: dict[str, Job] = {}
    for task in wanted:
        jobs.setdefault(job_of[task], Job([], [])).tasks.append(task)
    for job in jobs.values():
        lists = {id(one): one for task in job.tasks for one in (ledger.steps[task].needs, ledger.steps[task].after)}
        job.upstream = sorted({job_of[task] for tasks in lists.values() for task in tasks})
    return jobs


def memory_needed(ledger: Ledger, job: Job) -> int:
    """In MB: the libraries, and five times the largest design matrix or file in the job."""
    return _BASE_MB + math.ceil(5 * max(_bytes_handled(ledger, task) for task in job.tasks) / 1e6)


def _bytes_handled(ledger: Ledger, task: Task) -> int:
    config = ledger.project.config
    if task.section == "datasets":
        path = config.datasets[task.name].path
        return 2 * os.path.getsize(path) if path and os.path.isfile(path) else 0
    if task.section not in ("models", "selections"):
        members = getattr(config, task.section)[task.name].models
        return max(_bytes_handled(ledger, fit_of(name)) for name in members)
    model = ledger.project.model(task.name)
    try:
        rows = ledger.record(ingest_of(model.dataset))["rows"]
        width = 1
        for term in parse_formula(model.formula).terms:
            columns = [(factor, about(ledger, model.dataset, factor.names()[0])) for factor in term]
            levels = [
                c["summary"]["distinct"]
                for f, c in columns
                if f.calls("C") or c["kind"] == "text" or c.get("type") == "category"
            ]
            width += math.prod(levels)
        return int(8 * rows * width)
    except (NotReady, Problem):
        return 0
