"""What a build did or would do, read off the ledger."""

from regmill.engine.ledger import Ledger
from regmill.engine.outcome import Outcome
from regmill.problems import Problem
from regmill.stages.fit import is_refit
from regmill.stages.protocol import AnyTask, NotReady
from regmill.stages.registry import STAGES


def account_for(ledger: Ledger, wanted: list[AnyTask], ran: dict[AnyTask, str]) -> Outcome:
    outcome, unfinished, said = Outcome(), [], set[str]()
    for task in wanted:
        if task in ran:
            outcome.ran.append(described(task, why=ran[task]))
        entry = ledger.entry(task)
        outcome.warnings += [ledger.placed(task, remark) for remark in entry.warnings] if entry else []
        if entry and not entry.failures:
            outcome.cached += task not in ran
        elif problems := ledger.problems(task):
            outcome.failed += [described(task, message=message) for message in problems if message not in said]
            said.update(problems)
        else:
            unfinished.append(task)
    if unfinished and not outcome.failed:
        message = "the build stopped early. Build again; `regmill build -- --verbose` shows why."
        outcome.failed.append({"stage": "build", "name": unfinished[0].name, "message": message})
    # A refit carries the name of its model, which may be sound.
    outcome.blocked = list(dict.fromkeys(task.name for task in unfinished if not is_refit(task)))
    return outcome


def foresee(ledger: Ledger, wanted: list[AnyTask]) -> Outcome:
    """What a build would run. Where a key hangs on a result that is not there yet, the task may prove cached."""
    outcome, running, doomed, keys = Outcome(), set[AnyTask](), set[AnyTask](), set[str]()
    for task in wanted:
        step = ledger.steps[task]
        if not doomed.isdisjoint(step.needs):
            doomed.add(task)
            continue
        waiting = min((running & step.after) or (running & step.needs), default=None)
        try:
            if waiting and step.after:
                raise NotReady
            entry = ledger.store.get(key := ledger.key(task))
            if entry and entry.failures:
                raise Problem(entry.failures[0].message, *entry.failures[0].at)
            why = None if entry or key in keys else ledger.why(task)
            keys.add(key)
        except NotReady:
            cause = f"{STAGES[waiting.stage].reported_as} {waiting.name}" if waiting else "a rule of yours"
            why = f"if {cause} changes what it reads" if str(task) in ledger.last_keys else "not built before"
        except Problem as problem:
            doomed.add(task)
            outcome.failed.append(described(task, message=ledger.placed(task, problem)))
            continue
        if why:
            running.add(task)
            outcome.ran.append(described(task, why=why))
        else:
            outcome.cached += 1
    return outcome


def described(task: AnyTask, **more: str) -> dict[str, str]:
    part = "placeholders" if task.stage == "scan" else task.part
    return {"stage": STAGES[task.stage].reported_as, "name": task.name} | ({"part": part} if part else {}) | more
