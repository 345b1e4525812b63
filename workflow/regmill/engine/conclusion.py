"""How a build ends, also after a failure or an interrupt: stale results must go either way."""

import contextlib
from pathlib import Path
from typing import Any

from regmill.engine.account import account_for
from regmill.engine.build import Build
from regmill.engine.ledger import Ledger
from regmill.engine.outcome import Outcome
from regmill.engine.publish import is_covered, leave_old_folders, publish
from regmill.engine.snapshot import take_snapshot
from regmill.engine.state import State, write_state
from regmill.engine.versions import code_digest
from regmill.problems import UsageError, listing


def conclude(build: Build, whole: bool = True, interrupted: bool = False) -> Outcome:
    ledger, results, rules = build.ledger, build.results, build.own_rules
    rules.conclude()
    covered = not (whole and len(build.wanted) == len(ledger.steps)) and is_covered(ledger, results)
    if not interrupted:
        _finish_light_tasks(build, with_report=not covered)
    outcome = account_for(ledger, build.wanted, build.all_that_ran())
    outcome.ran[:0] = rules.steps_run()
    outcome.warnings += rules.warnings()
    failures = list(build.failures)
    if changed := ledger.snapshot.changed_since():
        outcome.overtaken, outcome.failed = True, []
        failures.append(f"{listing(changed)} changed during the build. Build again.")
        with contextlib.suppress(UsageError):  # publish only what still holds
            ledger = Ledger(*take_snapshot(build.workspace), ledger.last_keys)
            for source in rules.chains.keys() & build.ledger.snapshot.unusable.keys():
                ledger.snapshot.refuse(source, build.ledger.snapshot.unusable[source])
    if failures or results.in_the_way:  # they say why it stopped early
        outcome.failed = [one for one in outcome.failed if one["stage"] != "build"]
    try:
        failures += leave_old_folders(ledger, build.last)
        published = publish(ledger, results, covered and not outcome.failed)
        failures += results.failures()
        _record(build, ledger, published, outcome.warnings, sound=not (outcome.failed or failures))
    except OSError as error:
        failures.append(disk_trouble(error))
    outcome.failed += [{"stage": "publish", "name": "results", "message": text} for text in dict.fromkeys(failures)]
    outcome.warnings = [*outcome.warnings, *results.warnings()]
    return outcome


def disk_trouble(error: OSError) -> str:
    return f"{error.filename2 or error.filename or 'writing'}: {error.strerror}. Mend that and build again."


def _finish_light_tasks(build: Build, with_report: bool) -> None:
    """Snakemake starts no job after a failed one, but documents and the report do without what failed."""
    ledger, wanted = build.ledger, set(build.wanted)
    for task in ledger.in_running_order():
        is_wanted = task in wanted or (task.stage == "report" and with_report)
        if is_wanted and not ledger.stage(task).heavy and ledger.entry(task) is None:
            build.compute([task])


def _record(build: Build, ledger: Ledger, published: dict[str, list[Any]], warnings: list[str], sound: bool) -> None:
    current = {str(task): ledger.key(task) for task in ledger.steps if ledger.entry(task) is not None}
    earlier = {name: key for name in map(str, ledger.steps) if (key := ledger.last_keys.get(name))}
    state = State(
        config=build.workspace.config,
        complete=sound and len(current) == len(ledger.steps),
        code=code_digest(),
        versions=ledger.versions,
        sources=ledger.snapshot.digests,
        checksums=ledger.snapshot.checksums,
        rule_files=build.own_rules.files_read(),
        unusable=ledger.snapshot.unusable,
        made=build.own_rules.sources_made(),
        results=build.results.name,
        published=published,
        keys=earlier | current,
        in_use=list(current.values()),
        downloads=[str(one.sha256) for one in ledger.project.config.datasets.values() if one.url],
        warnings=warnings,
    )
    write_state(build.workspace, state)
    ledger.store.save()
    valid = {Path(build.data_file(task)) for task in ledger.steps if task.stage == "ingest" and ledger.is_done(task)}
    for file in set(Path(build.workspace.path(build.workspace.own_cache, "data")).glob("*")) - valid:
        file.unlink()
