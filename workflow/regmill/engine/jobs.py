"""Packs tasks into Snakemake jobs: one job a task when few are missing, a chunk of them when many are."""

import math
from dataclasses import dataclass

from regmill.engine.ledger import Ledger
from regmill.stages.fit import is_refit
from regmill.stages.protocol import Task
from regmill.stages.registry import STAGES

CACHED = "cached"  # the chunk of a rule's tasks that have nothing to do; its receipt is there from the start
_TASKS_PER_SUBMISSION = 20  # a cluster job pays for its own imports
_BASE_MB = 400
RULES = [*STAGES, "refit"]


def rule_of(task: Task) -> str:
    return "refit" if is_refit(task) else task.stage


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
            job_of[task] = f"{rule_of(task)}/{CACHED}"
        else:
            pending[rule_of(task)].append(task)
    for rule, tasks in pending.items():
        count = min(slots, math.ceil(len(tasks) / _TASKS_PER_SUBMISSION)) if on_cluster else 2 * slots
        count = min(len(tasks), count) if STAGES[rule.replace("refit", "fit")].heavy else 1
        job_of |= {task: f"{rule}/{index * count // len(tasks) + 1}" for index, task in enumerate(tasks)}
    jobs: dict[str, Job] = {}
    for task in wanted:
        jobs.setdefault(job_of[task], Job([], [])).tasks.append(task)
    for job in jobs.values():
        lists = {id(one): one for task in job.tasks for one in (ledger.steps[task].needs, ledger.steps[task].after)}
        job.upstream = sorted({job_of[task] for tasks in lists.values() for task in tasks})
    return jobs
