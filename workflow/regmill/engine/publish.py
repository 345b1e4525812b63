"""Makes the results folder hold the current results and none that are stale. It touches only what must change."""

import contextlib
import os
from collections.abc import Iterable
from typing import Any

import msgspec

from regmill.engine.ledger import Ledger
from regmill.engine.manifest import MANIFEST, NUMBERS, Manifest, folders_of, manifest_of
from regmill.engine.results_folder import File, ResultsFolder
from regmill.engine.state import State
from regmill.files import checksum, stamp, to_json
from regmill.problems import UsageError
from regmill.records.codec import encode
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import AnyTask


def open_results(ledger: Ledger, last: State | None) -> ResultsFolder:
    workspace, name = ledger.workspace, ledger.project.config.results
    results = ResultsFolder(workspace, name, last.published if last and last.results == name else {})
    other = results.manifest.config if results.manifest else workspace.config
    if other != workspace.config and os.path.exists(workspace.path(other)):
        raise UsageError(
            f"{workspace.config}:1: {name}/ belongs to {other}. Give this config its own, as in results: results/other."
        )
    results.may_replace(MANIFEST)
    return results


def files_of(ledger: Ledger, tasks: Iterable[AnyTask]) -> dict[str, File]:
    """By their paths in the results."""
    files: dict[str, File] = {}
    for task in tasks:
        if (folder := ledger.steps[task].folder) is not None and (entry := ledger.entry(task)):
            stored, prefix = ledger.folder(task), f"{folder}/" if folder else ""
            files |= {prefix + name: File(digest, f"{stored}/{name}") for name, digest in entry.files.items()}
    return files


def numbers_file(ledger: Ledger) -> File:
    numbers = Numbers.of(ledger)
    return ledger.remember((NUMBERS, numbers), lambda: _made_of(to_json(numbers.tree, pretty=True)))


def _made_of(content: bytes) -> File:
    return File(checksum(content), content)


def is_covered(ledger: Ledger, results: ResultsFolder) -> bool:
    """As in a fresh clone: the folder holds a fuller build of these very sources than the cache does."""
    for step in ledger.steps.values():
        for path in step.sources:
            if path not in ledger.snapshot.digests:
                ledger.snapshot.read(path)
    old = results.manifest
    same_origin = old is not None and old.has_origin_of(manifest_of(ledger, {}, {}))
    return same_origin and old is not None and files_of(ledger, ledger.steps).keys() < old.files.keys() - {NUMBERS}


def publish(ledger: Ledger, results: ResultsFolder, covered: bool = False) -> dict[str, list[Any]]:
    """Returns each published file's checksum and stamp."""
    results.read_journal()  # jobs on other machines write it too
    files, made_by = dict[str, File](), dict[str, str]()
    for task in ledger.steps:
        files |= (own := files_of(ledger, [task]))
        made_by |= dict.fromkeys(own, str(task))
    if MANIFEST in results.in_the_way:
        results.withdraw(results.own_files - files.keys())
        return {}
    if covered:
        results.put(files)
    else:
        results.withdraw(results.own_files - files.keys() - {MANIFEST, NUMBERS})
        files[NUMBERS], made_by[NUMBERS] = numbers_file(ledger), "publish"
        try:
            results.put(files)
        except OSError:
            results.withdraw(path for path, file in files.items() if results.checksum_of(path) != file.checksum)
            raise
        files = {path: file for path, file in files.items() if path not in results.in_the_way | results.stuck.keys()}
        files[MANIFEST] = _made_of(_pretty(_listing(ledger, results, files, made_by)))
        results.put({MANIFEST: files[MANIFEST]})
    results.close_journal()
    return {path: [file.checksum, *_as_before(results, path, file)] for path, file in files.items()}


def _listing(ledger: Ledger, results: ResultsFolder, files: dict[str, File], made_by: dict[str, str]) -> Manifest:
    checksums = {path: file.checksum for path, file in files.items()}
    for path in sorted(results.left_over - {MANIFEST}):
        checksums[path] = "edited" if path in results.edited else results.checksum_of(path) or ""
    return manifest_of(ledger, {path: made_by.get(path, "") for path in checksums}, checksums)


def _pretty(manifest: Manifest) -> bytes:
    return msgspec.json.format(encode(manifest)) + b"\n"


def _as_before(results: ResultsFolder, path: str, file: File) -> list[int]:
    """Snakemake touches each output of a job. One that has not changed gets its time back. Returns its stamp."""
    location, known = f"{results.location}/{path}", results.published.get(path)
    stamped = stamp(location)
    if stamped and known and known[0] == file.checksum and len(known) > 2 and stamped[1] != known[2]:
        with contextlib.suppress(OSError):
            os.utime(location, ns=(known[2], known[2]))
        stamped = stamp(location)
    return stamped or []


def leave_old_folders(ledger: Ledger, last: State | None) -> list[str]:
    """Withdraws what this config published where it no longer does. Returns what stood in the way of that."""
    workspace, name, failures = ledger.workspace, ledger.project.config.results, []
    if last and last.results == name and last.complete:
        return []
    for old in {*folders_of(workspace.root, workspace.config), *([last.results] if last else [])} - {name}:
        folder = ResultsFolder(workspace, old, {})
        if folder.manifest and folder.manifest.config == workspace.config:
            folder.withdraw(folder.own_files - {MANIFEST})
            if not folder.left_over:
                folder.withdraw([MANIFEST])
                folder.close_journal()
            failures += folder.failures()
    return failures
