"""The reviewed numbers, and enough of what they were made from to say later why one moved."""

from pathlib import Path

import orjson

from regmill.config.text import decode
from regmill.engine.ledger import Ledger
from regmill.engine.reasons import flat_spec
from regmill.files import Json, checksum, replace_file, to_json
from regmill.problems import Problem, UsageError
from regmill.records.codec import as_plain
from regmill.stages.numbers import Numbers
from regmill.stages.tables import Tables

FORMAT = 1


def lock_path(config: str) -> str:
    return Path(config).with_suffix(".lock.json").as_posix()


def write_lock(ledger: Ledger) -> None:
    lock = {
        "format": FORMAT,
        "versions": ledger.versions,
        "made_from": made_from(ledger),
        "tables": table_digests(ledger),
        "numbers": Numbers.of(ledger).tree,
    }
    replace_file(lock_path(ledger.project.file), to_json(lock, pretty=True))


def made_from(ledger: Ledger) -> Json:
    """By 'section.name'."""
    found: Json = {}
    for task in ledger.steps:
        if task.stage in ("ingest", "select", "fit", "diagnose", "evaluate") and not task.part and ledger.is_done(task):
            own = found.setdefault(f"{task.section}.{task.name}", {})
            for key, value in flat_spec(as_plain(ledger.spec(task))).items():
                if value and key != "fit":  # a fit's key changes with every release, and would pass for a cause
                    own[key] = own[key] | value if key == "columns" and key in own else value
    for section in ("comparisons", "tables"):
        for name, lineup in getattr(ledger.project.config, section).items():
            found[f"{section}.{name}"] = {"its list of models": lineup.models}
    for name, number in ledger.project.config.numbers.items():
        found[f"numbers.{name}"] = {"its definition": number.key or number.value}
    return found


def table_digests(ledger: Ledger) -> dict[str, str]:
    """Of the numbers that each entry's tables print: they can change while no number moves, as with other models."""
    digests = {}
    for task in ledger.steps:
        if ledger.stage(task).record is Tables and ledger.is_done(task):
            tables = ledger.record(task).tables.values()
            printed = sorted(cell.plain for table in tables for row in table.rows for cell in row if cell.is_number)
            digests[f"{task.section}.{task.name}"] = checksum(to_json(printed))
    return digests


def read_lock(config: str) -> Json | None:
    path = Path(lock_path(config))
    if not path.exists():
        return None
    try:
        lock: Json = orjson.loads(decode(path.read_bytes()))
        if lock["format"] > FORMAT:
            raise UsageError(f"{path.as_posix()} was written by a newer regmill. Upgrade regmill.")
        return {key: dict(lock[key]) for key in ("versions", "made_from", "tables", "numbers")}
    except (Problem, ValueError, KeyError, TypeError):
        message = "is not a whole lock file; perhaps a merge left its marks in it. Restore it, or run `regmill accept`."
        raise UsageError(f"{path.as_posix()} {message}") from None
