"""regmill clean."""

import shutil
from argparse import Namespace
from pathlib import Path

from regmill.cli.project import enter_project
from regmill.engine.lock import holding_lock
from regmill.engine.state import all_states
from regmill.engine.store import Store
from regmill.files import CACHE, DOWNLOADS
from regmill.problems import counted


def run(arguments: Namespace) -> int:
    """The configs of one folder share its cache, so what any of them uses stays."""
    enter_project(arguments.config)
    with holding_lock():
        states = all_states()
        count, size = Store(CACHE).keep_only({key for state in states for key in state["in_use"]})
        for file in Path(DOWNLOADS).glob("*"):
            if not any(file.name in state["downloads"] for state in states):
                count, size = count + 1, size + file.stat().st_size
                file.unlink()
        for leftovers in (Store(CACHE).partial, f"{CACHE}/logs"):
            shutil.rmtree(leftovers, ignore_errors=True)
    print(f"Dropped {counted(count, 'unused result')} from the cache ({size / 1e6:.1f} MB).")
    return 0
