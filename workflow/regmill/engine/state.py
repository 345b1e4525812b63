"""What the last build of a config left behind: enough to see that nothing changed without loading anything heavy."""

import os
from typing import Any

from regmill.engine.versions import code_digest, versions_of
from regmill.files import CACHE, checksum, file_sha256, read_sealed, replace_file, sealed, stamp
from regmill.problems import Problem

STATES = f"{CACHE}/projects"
State = dict[str, Any]


def state_path(config: str) -> str:
    return f"{STATES}/{checksum(os.fsencode(config))[:12]}"


def read_state(config: str) -> State:
    return read_sealed(state_path(config)) or {}


def write_state(config: str, state: State) -> None:
    replace_file(state_path(config), sealed(state | {"config": config}))


def is_current(state: State) -> bool:
    """Users' files are compared by content, every time; results, by the stamps that they were published with."""
    if (
        not state.get("complete")
        or state["code"] != code_digest()
        or state["versions"] != versions_of(state["versions"])
    ):
        return False
    try:
        if any(file_sha256(path) != digest for path, digest in state["sources"].items()):
            return False
    except (OSError, Problem):
        return False
    return all(stamp(f"{state['results']}/{path}") == known[1:] for path, known in state["published"].items())


def all_states() -> list[State]:
    """Of the configs that still exist."""
    states = [read_sealed(entry.path) for entry in os.scandir(STATES)] if os.path.isdir(STATES) else []
    return [state for state in states if state and os.path.exists(state["config"])]
