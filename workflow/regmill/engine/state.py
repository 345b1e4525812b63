"""What the last build of a config left behind: enough to see that nothing changed without loading anything heavy."""

import glob
import os
from typing import Any, NamedTuple

from regmill.engine.versions import code_digest, versions_of
from regmill.engine.workspace import Workspace
from regmill.files import digest_or_none, file_checksum, read_sealed, replace_file, sealed, stamp


class State(NamedTuple):
    config: str
    complete: bool
    code: str
    versions: dict[str, str]
    sources: dict[str, str | None]  # the user's files, and those that would matter if they were there
    checksums: dict[str, str]  # for a digest, one of the same content that takes a tenth of the time
    rule_files: dict[str, str | None]  # the Snakefiles, and all that the user's rules read and make
    unusable: dict[str, str]  # the sources that could not be read or made, and why
    made: list[str]  # the sources that those rules make
    results: str
    published: dict[str, list[Any]]  # each file's checksum, then its stamp
    keys: dict[str, str]  # each task's latest, even if it no longer holds
    in_use: list[str]
    downloads: list[str]
    warnings: list[str]


def _read(path: str) -> State | None:
    try:
        return State(**read_sealed(path))
    except TypeError:  # missing, damaged, or of another release
        return None


def read_state(workspace: Workspace) -> State | None:
    return _read(workspace.path(workspace.own_cache, "state"))


def write_state(workspace: Workspace, state: State) -> None:
    replace_file(workspace.path(workspace.own_cache, "state"), sealed(state._asdict()))


def unchanged(workspace: Workspace, digests: dict[str, str | None], checksums: dict[str, str]) -> bool:
    def is_as_read(location: str, digest: str | None) -> bool:
        if digest not in checksums:
            return digest_or_none(location) == digest
        try:
            return file_checksum(location) == checksums[digest]
        except OSError:
            return False

    return all(is_as_read(workspace.path(path), digest) for path, digest in digests.items())


def is_current(workspace: Workspace, state: State) -> bool:
    """Users' files are compared by content, every time; results, by the stamps that they were published with."""
    if not state.complete or state.code != code_digest() or state.versions != versions_of(state.versions):
        return False
    results = workspace.path(state.results)
    return unchanged(workspace, state.sources | state.rule_files, state.checksums) and all(
        stamp(f"{results}/{path}") == known[1:] for path, known in state.published.items()
    )


def all_states(workspace: Workspace) -> list[State]:
    """Of the folder's configs that still exist."""
    states = (_read(workspace.cache(path)) for path in glob.glob("build*/state", root_dir=workspace.cache()))
    return [state for state in states if state and os.path.exists(workspace.path(state.config))]
