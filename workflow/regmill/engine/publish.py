"""Makes the results folder hold the current results and none that are stale. It touches only what must change."""

import contextlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import orjson

from regmill.config.formula import parse_formula
from regmill.engine.ledger import Ledger
from regmill.engine.state import State
from regmill.engine.versions import code_digest
from regmill.files import Json, checksum, file_checksum, stamp, to_json
from regmill.problems import UsageError
from regmill.stages.numbers import Numbers

MANIFEST, NUMBERS = "manifest.json", "numbers.json"
_PARTIAL = ".regmill-partial"
_LINKED_BYTES = 2_000_000


@dataclass(frozen=True)
class _File:
    checksum: str
    content: str | bytes  # a path in the store, or the bytes


def refuse_shared_folder(config: str, results: str) -> None:
    other = _read_manifest(results).get("config", config)
    if other != config and os.path.exists(other):
        raise UsageError(
            f"{config}:1: {results}/ belongs to {other}. Give this config its own, as in results: results/other."
        )


def publish(ledger: Ledger, last: State, partial: bool = False) -> dict[str, list[Any]]:
    """Returns each published file's checksum and stamp."""
    results, origin = ledger.project.config.results, _origin(ledger)
    wanted = _wanted_files(ledger, origin)
    known = last.get("published", {}) if last.get("results") == results else {}
    if not known and last.get("results") and _read_manifest(last["results"]).get("config") == ledger.project.file:
        _withdraw(last["results"], list(last["published"]))  # the config has moved to another folder
    as_left = MANIFEST in known and stamp(f"{results}/{MANIFEST}") == known[MANIFEST][1:]
    written = [*known, *([] if as_left else _read_manifest(results).get("files", {}))]
    if partial and _covers(_read_manifest(results), origin, wanted):
        # As in a fresh clone: the other results are current, though the cache does not have them.
        wanted = {path: file for path, file in wanted.items() if path not in (MANIFEST, NUMBERS)}
    else:
        _withdraw(results, [path for path in written if path not in wanted])
    published, changed = {}, []
    for path, file in wanted.items():
        stamped = stamp(target := f"{results}/{path}")
        if stamped and (known.get(path) == [file.checksum, *stamped] or _holds(target, file.checksum)):
            published[path] = [file.checksum, *stamped]
        else:
            changed.append(path)
    # The manifest goes first, so that after a crash it lists every file that was written; numbers.json goes last.
    try:
        for path in changed:
            _write(results, path, wanted[path].content)
            published[path] = [wanted[path].checksum, *(stamp(f"{results}/{path}") or [])]
    except OSError:
        _withdraw(results, [_PARTIAL, *(path for path in changed if path not in published and path != MANIFEST)])
        raise
    return published


def _covers(manifest: Json, origin: Json, wanted: dict[str, _File]) -> bool:
    same_origin = all(manifest.get(key) == value for key, value in origin.items())
    return same_origin and wanted.keys() - {MANIFEST} < manifest["files"].keys()


def _origin(ledger: Ledger) -> Json:
    """All that results are made from."""
    project = ledger.project
    settings = project.config.model_dump(exclude_defaults=True, exclude={"claims", "defaults"}, warnings=False)
    for model in (*settings.get("models", {}).values(), *settings.get("selections", {}).values()):
        model["formula"] = parse_formula(model["formula"]).text
    for dataset in settings.get("datasets", {}).values():
        dataset["derive"] = list(dataset.get("derive", {}).items())  # the one place where order matters
    return {
        "config": project.file,
        "settings": checksum(orjson.dumps(settings, option=orjson.OPT_SORT_KEYS)),
        "code": code_digest(),
        "versions": ledger.versions,
        "sha256": {path: digest for path, digest in ledger.snapshot.digests.items() if path != project.file},
    }


def _wanted_files(ledger: Ledger, origin: Json) -> dict[str, _File]:
    files, made_by, steps = {}, {}, {}
    for task, step in ledger.steps.items():
        if (entry := ledger.entry(task)) is None:
            continue
        name, folder = str(task), ledger.folder(task)
        steps[name] = {
            "key": ledger.key(task),
            "spec": {k: v for k, v in orjson.loads(bytes(entry.spec)).items() if k not in _BULKY and v},
        }
        for file, digest in entry.files.items() if step.folder is not None else ():
            path = f"{step.folder}/{file}".lstrip("/")
            files[path], made_by[path] = _File(digest, f"{folder}/{file}"), name
    manifest = origin | {"files": made_by | {NUMBERS: "publish"}, "steps": steps}
    first, final = to_json(manifest, pretty=True), to_json(Numbers.of(ledger).tree, pretty=True)
    return {MANIFEST: _File(checksum(first), first), **files, NUMBERS: _File(checksum(final), final)}


_BULKY = (
    "results",
    "summaries",
    "versions",
    "shown",
)  # parts of a spec that repeat what stands elsewhere in the results


def _holds(path: str, expected: str) -> bool:
    return os.path.isfile(path) and file_checksum(path) == expected


def _write(results: str, path: str, content: str | bytes) -> None:
    target, partial = f"{results}/{path}", f"{results}/{_PARTIAL}"
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if isinstance(content, bytes):
        Path(partial).write_bytes(content)
    elif not _link_if_large(content, partial):
        shutil.copyfile(content, partial)
    os.replace(partial, target)


def _link_if_large(stored: str, target: str) -> bool:
    """An edit in place would then reach the cache too, where the checksum catches it."""
    with contextlib.suppress(OSError):  # not every file system has links
        if os.path.getsize(stored) > _LINKED_BYTES:
            os.link(stored, target)
            return True
    return False


def _withdraw(results: str, paths: list[str]) -> None:
    for path in [*paths, _PARTIAL]:
        parts = PureWindowsPath(path)
        if parts.anchor or ".." in parts.parts:  # an edited manifest must not reach outside the folder
            continue
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            os.remove(f"{results}/{path}")
        with contextlib.suppress(OSError):
            for folder in list(Path(path).parents)[:-1]:
                os.rmdir(Path(results, folder))


def _read_manifest(results: str) -> Json:
    try:
        manifest = orjson.loads(Path(results, MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) and isinstance(manifest.get("files"), dict) else {}
