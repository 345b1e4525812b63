"""Reads a build's outcome off its receipts and the store."""

from typing import Any

from regmill.engine.ledger import Ledger
from regmill.engine.outcome import Outcome
from regmill.privacy import revealed
from regmill.problems import Problem
from regmill.stages.fit import is_refit
from regmill.stages.protocol import NotReady, Task
from regmill.stages.registry import STAGES


def judge(ledger: Ledger, wanted: list[Task], receipts: list[Any]) -> Outcome:
    receipts = [receipt for receipt in receipts if receipt]
    ran = {Task(*task): why for receipt in receipts for task, why in receipt["ran"]}
    failures = {key: Problem(message, *at) for receipt in receipts for key, message, at in receipt["failed"]}
    outcome, unfinished = Outcome(), []
    for task in wanted:
        if task in ran:
            outcome.ran.append(described(task, why=ran[task]))
        entry = ledger.entry(task)
        for remark in entry.warnings if entry else []:
            outcome.warnings.append(_placed(ledger, task, Problem(remark.message, *remark.at)))
        if entry and not entry.failures:
            outcome.cached += task not in ran
            continue
        try:
            problems = (
                [Problem(one.message, *one.at) for one in entry.failures]
                if entry
                else _problems(ledger, task, failures)
            )
        except NotReady:
            outcome.blocked.append(task.name)
            continue
        unfinished += [] if problems else [task]
        for problem in problems:
            failed = described(task, message=_placed(ledger, task, problem))
            if failed["message"] not in (other["message"] for other in outcome.failed[-20:]):
                outcome.failed.append(failed)
    if unfinished or (outcome.blocked and not outcome.failed):
        first = unfinished[0] if unfinished else wanted[-1]
        outcome.failed.append(
            described(first, message="the build stopped early. Build again; `regmill build -- --verbose` shows why.")
        )
    outcome.blocked = list(dict.fromkeys(outcome.blocked))
    return outcome


def foresee(ledger: Ledger, wanted: list[Task]) -> Outcome:
    """What a build would run. Where a key hangs on a result that is not there yet, the task may prove cached."""
    outcome, running, doomed, keys = Outcome(), set[Task](), set[Task](), set[str]()
    for task in wanted:
        step = ledger.steps[task]
        if not doomed.isdisjoint(step.needs):
            doomed.add(task)
            continue
        waiting = next((other for other in sorted(step.after | step.needs) if other in running), None)
        try:
            if waiting and step.after:
                raise NotReady
            entry = ledger.store.get(key := ledger.key(task))
            if entry and entry.failures:
                raise Problem(entry.failures[0].message, *entry.failures[0].at)
            why = None if entry or key in keys else ledger.why(task)
            keys.add(key)
        except NotReady:
            why = waiting and f"if {STAGES[waiting.stage].reported_as} {waiting.name} changes what it reads"
            why = why if str(task) in ledger.last_keys else "not built before"
        except Problem as problem:
            doomed.add(task)
            outcome.failed.append(described(task, message=_placed(ledger, task, problem)))
            continue
        if why:
            running.add(task)
            outcome.ran.append(described(task, why=why))
        outcome.cached += not why
    return outcome


def described(task: Task, **more: str) -> dict[str, str]:
    stage = {"stage": STAGES[task.stage].reported_as, "name": task.name}
    part = "placeholders" if task.stage == "scan" else task.part
    return stage | ({"part": part} if part else {}) | more


def _problems(ledger: Ledger, task: Task, failures: dict[str, Problem]) -> list[Problem]:
    if not ledger.all_done(ledger.steps[task].needs):
        raise NotReady
    try:
        return [failures[key]] if (key := ledger.key(task)) in failures else []
    except Problem as problem:
        return [problem]


def _placed(ledger: Ledger, task: Task, problem: Problem) -> str:
    at = ledger.steps[task].at
    if is_refit(task):
        return f"{ledger.project.place(at)}: {task.name}, on the common rows: {revealed(problem.message)}"
    return f"{ledger.project.place((*at, *problem.at))}: {revealed(problem.message)}"
