"""One build at a time in a folder. The system releases the lock of a killed process, so none is ever stale."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from regmill.engine.workspace import Workspace
from regmill.files import CACHE
from regmill.problems import UsageError


@contextmanager
def holding_lock(workspace: Workspace) -> Iterator[None]:
    lock = FileLock(workspace.cache("lock"), thread_local=False)
    try:
        os.makedirs(workspace.cache(), exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        print("Waiting for another build in this folder.", file=sys.stderr)
        lock.acquire()
    except OSError as error:
        raise UsageError(f"{CACHE}/ cannot be written: {error.strerror}. Mend that and build again.") from None
    try:
        yield
    finally:
        lock.release()
