"""Processes for the stages that need the numeric libraries. Snakemake decides when one is wanted."""

import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from regmill.engine.execute import Answer, Order

# The number of threads changes the last digits of a result, and Snakemake already runs one job per core.
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Arrow gives back at once what one stage freed. glibc keeps some, as asking anew costs a sixth of a large fit.
_ALLOCATORS = {"MIMALLOC_PURGE_DELAY": "0", "MALLOC_MMAP_THRESHOLD_": "33000000", "MALLOC_TRIM_THRESHOLD_": "300000000"}
_ALLOCATORS["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # and takes it in large pages
FOR_DATA, FOR_MODELS, FOR_FIGURES = 1, 2, 3  # how much a worker has to have imported
_KILLED = "its worker was killed, most likely for want of memory. Try fewer --cores, or a smaller model."
_GONE = (EOFError, OSError, pickle.UnpicklingError)


class _Line(NamedTuple):
    orders: IO[bytes]
    answers: IO[bytes]
    awaited: list[str]  # the keys of the orders that it has yet to answer


class Pool:
    def __init__(self, size: int) -> None:
        self.size, self.stopped, self.intact = size, False, True
        self._idle: list[_Line] = []
        self._held: dict[int, _Line] = {}  # by thread
        self._processes: list[subprocess.Popen[bytes]] = []
        self._lock, self._places = threading.Lock(), threading.Semaphore(size)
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
        self._idle += [_Line(ours.makefile("wb"), ours.makefile("rb"), []) for ours, _ in pairs]
        self._idle += [] if copied else [_Line(process.stdin, process.stdout, [])]
        for pair in pairs:
            pair[0].close()  # its files keep it open
            pair[1].close()

    @contextlib.contextmanager
    def one_worker(self) -> Iterator[None]:
        """Within it, this thread's orders all go to one worker, which still holds the fit that it has just made."""
        try:
            yield
        finally:
            if (held := self._held.get(threading.get_ident())) and held.awaited:
                self.answer_to(held.awaited[-1])
            if line := self._held.pop(threading.get_ident(), None):
                self._idle.append(line)
                self._places.release()

    def hold_worker(self) -> None:
        with contextlib.suppress(EOFError):  # it was stopped, which the next order finds too
            self._line()

    def holds_worker(self) -> bool:
        return threading.get_ident() in self._held

    def was_sent(self, key: str) -> bool:
        line = self._held.get(threading.get_ident())
        return line is not None and key in line.awaited

    def run(self, orders: list["Order"], depth: int) -> "Answer":
        """Only within one_worker. Returns the first order's answer, while the worker goes on with the others."""
        try:
            line = self._line()
            if line.awaited:  # a worker takes one message at a time
                self._read_up_to(line, line.awaited[-1])
            line.orders.write(bytes([depth]) + pickle.dumps(orders))
            line.orders.flush()
        except _GONE:
            return self._give_up()
        line.awaited.extend(order.key for order in orders)
        return self.answer_to(orders[0].key)

    def answer_to(self, key: str) -> "Answer":
        try:
            return self._read_up_to(self._line(), key)
        except _GONE:
            return self._give_up()

    @staticmethod
    def _read_up_to(line: _Line, key: str) -> "Answer":
        while True:
            answer: Answer = pickle.load(line.answers)
            if line.awaited.pop(0) == key:
                return answer

    def _give_up(self) -> "Answer":
        """A worker that dies fails only the order that it was on."""
        from regmill.stages.protocol import Remark

        self.intact = False
        if self._held.pop(threading.get_ident(), None):
            self._places.release()
        return Remark(_KILLED)

    def _line(self) -> _Line:
        if line := self._held.get(threading.get_ident()):
            return line
        self._places.acquire()
        with self._lock:
            if self.stopped:
                self._places.release()
                raise EOFError
            if not self._idle:
                self._add()
            return self._held.setdefault(threading.get_ident(), self._idle.pop())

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
