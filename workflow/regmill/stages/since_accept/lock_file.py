"""Reads a lock file of any format."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from regmill.config.text import decode
from regmill.files import Json
from regmill.problems import Problem
from regmill.records.lock import FORMAT, Lock, Origin
from regmill.stages.protocol import View
from regmill.stages.since_accept.origins import FILE, digest_of

# The settings that format 1 recorded as the config has them. Its other keys were laid out for its own stages.
_MODEL = {"formula": "formula", "family": "family", "weights": "weights", "filter": "filter"}
_LINEUP = {"its list of models": "models"}
SETTINGS_OF_FORMAT_1 = {
    "datasets": {"file": FILE, "sha256": FILE, "statsmodels": "statsmodels", "filter": "filter", "derive": "derive"},
    "models": _MODEL,
    "selections": _MODEL,
    "comparisons": _LINEUP,
    "tables": _LINEUP,
    "numbers": {"its definition": "definition"},
}


class FirstLock(Lock, frozen=True, kw_only=True):
    """Format 1 knew nothing of documents."""

    tables: dict[str, str]  # by entry, a digest of the numbers that its tables print


class _Header(Struct):
    format: int


class _FirstFile(Struct):
    versions: dict[str, str]
    made_from: dict[str, Json]
    tables: dict[str, str]
    numbers: dict[str, dict[str, Any]]


def lock_path(config: str) -> str:
    return Path(config).with_suffix(".lock.json").as_posix()


def accepted(view: View) -> Lock | None:
    """None if there is no lock file yet."""
    try:
        file = view.source(lock_path(view.project.file))
    except Problem:
        return None
    return view.remember(("lock", file.sha256), lambda: _parse(file.read(), file.path))


def _parse(content: bytes, path: str) -> Lock:
    try:
        text = decode(content)
        if (format := msgspec.json.decode(text, type=_Header).format) > FORMAT:
            raise _Newer
        lock = msgspec.json.decode(text, type=Lock) if format == FORMAT else _from_first(text)
        for section, entries in lock.numbers.items():
            if section != "numbers" and not all(isinstance(entry, dict) for entry in entries.values()):
                raise Problem(f"an entry of {section} holds no numbers")
        return lock
    except _Newer:
        raise Problem(f"{path} was written by a newer regmill. Upgrade regmill.") from None
    except (Problem, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise Problem(
            f"{path} is not a whole lock file ({error}); perhaps a merge went wrong. "
            "Restore it, or run `regmill accept`."
        ) from None


class _Newer(Exception):
    pass


def _from_first(text: str) -> FirstLock:
    old = msgspec.json.decode(text, type=_FirstFile)
    origins = {}
    for entry, spec in old.made_from.items():
        section, _, name = entry.partition(".")
        if section == "models":  # for a selection, this entry has the formula that the search chose
            spec = old.made_from.get(f"selections.{name}", spec)
        known = SETTINGS_OF_FORMAT_1.get(section, {})
        settings = {now: spec[then] for then, now in known.items() if spec.get(then, "gaussian") != "gaussian"}
        origins[entry] = Origin({key: digest_of(key, value) for key, value in settings.items()})
    return FirstLock(
        format=1, documents={}, shown={}, numbers=old.numbers, made_from=origins, versions=old.versions,
        tables=old.tables,
    )  # fmt: skip
