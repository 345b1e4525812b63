"""Warm processes for the stages that need the numeric libraries. Snakemake decides when one is wanted."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from functools import cache
from multiprocessing.connection import Connection, wait
from typing import Any

from regmill.stages.protocol import Remark

# The number of threads changes the last digits of a result, and Snakemake already runs one job per core.
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_KILLED = "its worker was killed, most likely for want of memory. Try fewer --cores, or a smaller model."
_idle: list["_Worker"] = []
_starting = threading.Lock()
_stopped = threading.Event()


@cache
def start() -> Any:
    """On Linux one process imports the libraries, beside Snakemake's own start, and the workers are copies of it."""
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "0")  # else Arrow keeps what one stage freed while the next runs
    if sys.platform != "linux" or os.environ.get("REGMILL_START_METHOD") == "spawn":
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["regmill.engine.preload"])
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def stop() -> None:
    """At once: a worker's unfinished output is never in the store, and tearing the libraries down is slow."""
    _stopped.set()
    if not start.cache_info().currsize:
        return
    import psutil

    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if any("multiprocessing" in word for word in child.cmdline()):
                child.kill()


def carry_out(orders: list[Any]) -> Iterator[Remark | None]:
    """One answer per order, in turn. A worker that dies fails only the order that it was on."""
    while orders:
        worker, answered = _borrow(), 0
        try:
            worker.connection.send(orders)
            for _ in orders:
                answer = worker.connection.recv()
                answered += 1
                yield answer
        except (EOFError, OSError):
            if _stopped.is_set():
                return
            answered += 1
            yield Remark(_KILLED)
        else:
            _idle.append(worker)
        orders = orders[answered:]


def _borrow() -> "_Worker":
    with _starting:
        while _idle:
            if (worker := _idle.pop()).process.is_alive():
                return worker
        return _Worker()


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = start().Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()


def _serve(connection: Connection) -> None:
    from regmill.engine.execute import execute

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            for order in connection.recv():
                connection.send(execute(order))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)
