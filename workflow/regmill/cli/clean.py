"""regmill clean."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from regmill.cli.warm.client import stop_warm
from regmill.engine.lock import holding_lock
from regmill.engine.state import all_states
from regmill.engine.store import Store
from regmill.engine.workspace import find_workspace
from regmill.problems import counted


def run(arguments: Namespace) -> int:
    """The configs of one folder share its cache, so what any of them uses stays."""
    workspace = find_workspace(arguments.config, os.getcwd())
    if sys.platform == "linux":
        stop_warm(workspace.root)
    with holding_lock(workspace):
        states, store = all_states(workspace), Store(workspace.cache())
        count, size = store.keep_only({key for state in states for key in state.in_use})
        for file in Path(workspace.cache("downloads")).glob("*"):
            if not any(file.name in state.downloads for state in states):
                count, size = count + 1, size + file.stat().st_size
                file.unlink()
        for leftovers in (store.partial, workspace.cache("crashes"), workspace.path(workspace.own_cache, "logs")):
            shutil.rmtree(leftovers, ignore_errors=True)
    print(f"Dropped {counted(count, 'unused result')} from the cache ({size / 1e6:.1f} MB).")
    return 0
