"""Processes for the stages that need the numeric libraries. Snakemake decides when one is wanted."""

import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from typing import IO, TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from regmill.engine.execute import Order
    from regmill.stages.protocol import Remark

# The number of threads changes the last digits of a result, and Snakemake already runs one job per core.
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Arrow gives back at once what one stage freed. glibc keeps some, as asking anew costs a sixth of a large fit.
_ALLOCATORS = {"MIMALLOC_PURGE_DELAY": "0", "MALLOC_MMAP_THRESHOLD_": "33000000", "MALLOC_TRIM_THRESHOLD_": "300000000"}
_KILLED = "its worker was killed, most likely for want of memory. Try fewer --cores, or a smaller model."


class _Line(NamedTuple):
    orders: IO[bytes]
    answers: IO[bytes]


class Pool:
    def __init__(self, size: int) -> None:
        self.size, self.stopped, self.intact = size, False, True
        self._idle: list[_Line] = []
        self._processes: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        # On Linux one process imports the libraries, and the workers are copies of it.
        self._copied = sys.platform == "linux" and os.environ.get("REGMILL_START_METHOD") != "spawn"

    def start(self) -> None:
        """Called early, the workers' imports run beside Snakemake's."""
        with self._lock:
            if not self._processes:
                self._add()

    def expect_figures(self) -> None:
        """Said in time, matplotlib is imported once and not by each worker."""
        with contextlib.suppress(OSError):
            for process in self._processes if self._copied else ():
                assert process.stdin
                os.write(process.stdin.fileno(), b"f")

    def _add(self) -> None:
        copied = self._copied
        pairs = [socket.socketpair() for _ in range(self.size if copied else 0)]
        theirs = [pair[1].fileno() for pair in pairs]
        environment = {**_ALLOCATORS, **os.environ, **dict.fromkeys(_ONE_THREAD, "1"), "REGMILL_CORES": str(self.size)}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "regmill.engine.worker", *map(str, theirs)],  # -P: no project on the path
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=theirs,
            env=environment,
            cwd=os.path.dirname(os.path.abspath(__file__)),
        )
        assert process.stdin and process.stdout
        self._processes.append(process)
        self._idle += [_Line(ours.makefile("wb"), ours.makefile("rb")) for ours, _ in pairs]
        self._idle += [] if copied else [_Line(process.stdin, process.stdout)]
        for pair in pairs:
            pair[0].close()  # its files keep it open
            pair[1].close()

    def run(self, order: "Order") -> "Remark | None":
        """A worker that dies fails only the order that it was on."""
        from regmill.stages.protocol import Remark

        with self._lock:
            if self.stopped:
                return Remark(_KILLED)
            if not self._idle:
                self._add()
            line = self._idle.pop()
        try:
            line.orders.write(pickle.dumps(order))
            line.orders.flush()
            answer: Remark | None = pickle.load(line.answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.intact = False
            return Remark(_KILLED)
        self._idle.append(line)
        return answer

    def stop(self) -> None:
        """At once: a worker's unfinished output is never in the store, and tearing the libraries down is slow."""
        was_stopped, self.stopped = self.stopped, True
        for process in self._processes if not was_stopped else ():
            with contextlib.suppress(OSError):
                os.kill(
                    process.pid, signal.SIGTERM
                )  # terminate() does nothing in a copy of the process that started it

    def is_alive(self) -> bool:
        return all(process.poll() is None for process in self._processes)
