"""The warm process. Each command runs in a copy of it, so that nothing of one command reaches the next."""

import contextlib
import gc
import importlib
import io
import os
import pickle
import select
import signal
import socket
import sys
import time
from typing import NamedTuple, NoReturn

from regmill.cli.warm.address import BUSY, INTERRUPT, OUTDATED, READY
from regmill.engine.pool import Pool
from regmill.engine.workspace import DEFAULT_CONFIG, Workspace
from regmill.files import stamp

_IDLE_SECONDS = 300
_OWN_LIBRARIES = (
    "regmill",
    "snakemake",
    "smart_open",
    "platformdirs",
    "rich",
    "lxml",
    "docx",
    "pptx",
    "xlsxwriter",
    "charset_normalizer",
)


class _Report(NamedTuple):
    """From the copy that ran a command."""

    status: int
    workers_intact: bool
    modules: list[str]


class Server:
    def __init__(self, root: str, path: str, listener: socket.socket, fingerprint: bytes, cores: int) -> None:
        self.root, self.path, self.listener, self.fingerprint = root, path, listener, fingerprint
        self.pool = Pool(cores)
        self._identity = self._where()
        self._config_read: list[int] | None = None

    def _where(self) -> tuple[int, ...] | None:
        try:
            return os.stat(self.root).st_ino, os.stat(self.path).st_ino, os.stat(self.path).st_mtime_ns
        except OSError:
            return None

    def serve(self) -> None:
        try:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            visited = time.monotonic()
            while self._where() == self._identity and time.monotonic() < visited + _IDLE_SECONDS:
                if select.select([self.listener], [], [], 1)[0]:
                    with self.listener.accept()[0] as connection:
                        if not self._attend(connection):
                            return
                    visited = time.monotonic()
        finally:
            self._retire()

    def _retire(self) -> None:
        self.pool.stop()
        with contextlib.suppress(OSError):
            if self._identity and os.stat(self.path).st_mtime_ns == self._identity[2]:  # else it is a successor's
                os.remove(self.path)

    def _attend(self, connection: socket.socket) -> bool:
        """Whether it can go on afterwards."""
        connection.settimeout(5)
        if not (offered := connection.recv(64)):
            return True
        if offered != self.fingerprint or self._where() != self._identity or not self.pool.is_alive():
            self._retire()
            connection.sendall(OUTDATED)
            return False
        connection.sendall(READY)
        size, streams, _, _ = socket.recv_fds(connection, 8, 3)
        command = pickle.loads(connection.makefile("rb").read(int.from_bytes(size)))
        self.pool.start()  # first, so that the workers' imports run beside Snakemake's
        self._load()
        ours, theirs = socket.socketpair()
        if not (copy := os.fork()):
            for other in (self.listener, connection, ours):
                other.close()
            self._carry_out(streams, theirs, *command)
        with contextlib.suppress(OSError):
            os.setpgid(copy, copy)
        for stream in (*streams, theirs.detach()):
            os.close(stream)
        with ours:
            report = self._accompany(copy, ours, connection)
        if report:
            if not report.workers_intact:
                self._retire()
            connection.sendall(bytes([report.status]))
        else:
            with contextlib.suppress(OSError):
                os.killpg(copy, signal.SIGKILL)
        os.waitpid(copy, 0)
        if report and report.workers_intact:
            self._learn(report.modules)
        return bool(report and report.workers_intact)

    def _accompany(self, copy: int, reports: socket.socket, connection: socket.socket) -> _Report | None:
        """None if the copy or the command that it stands in for was killed."""
        while reports not in (ready := select.select([reports, connection, self.listener], [], [])[0]):
            if connection in ready:
                if connection.recv(1) != INTERRUPT:
                    return None
                os.killpg(copy, signal.SIGINT)
            else:
                with contextlib.suppress(OSError), self.listener.accept()[0] as other:
                    other.sendall(BUSY)
        try:
            return _Report(*pickle.load(reports.makefile("rb")))
        except (EOFError, pickle.UnpicklingError):
            return None

    @staticmethod
    def _load() -> None:
        import regmill.engine.runner  # noqa: F401
        from regmill.engine.snakemake_side.command import load_snakemake

        load_snakemake()
        gc.freeze()

    def _learn(self, modules: list[str]) -> None:
        """What the last command had to load, the next finds loaded. A user's own modules may change, and are not."""
        from regmill.config.load import build_validators
        from regmill.engine.snapshot import take_snapshot
        from regmill.present.report.page import compile_templates

        for name in modules:
            if name.partition(".")[0] in sys.stdlib_module_names or name.startswith(_OWN_LIBRARIES):
                with contextlib.suppress(Exception):
                    importlib.import_module(name)
        build_validators()
        compile_templates()
        if (saved := stamp(os.path.join(self.root, DEFAULT_CONFIG))) != self._config_read:
            self._config_read = saved
            with contextlib.suppress(Exception):  # only its parsed formulas stay, each under its text
                take_snapshot(Workspace(self.root, DEFAULT_CONFIG))

    def _carry_out(
        self, streams: list[int], reports: socket.socket, words: list[str], folder: str, environment: dict[str, str]
    ) -> NoReturn:
        from regmill.cli.main import run_here

        try:
            os.setpgid(0, 0)  # Ctrl-C reaches the user's scripts too, as on a terminal
            for standard, stream in enumerate(streams):
                os.dup2(stream, standard)
                os.close(stream)
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.stdout = io.TextIOWrapper(open(1, "wb", closefd=False), sys.stdout.encoding)  # noqa: SIM115
            sys.stderr = io.TextIOWrapper(open(2, "wb", closefd=False), sys.stderr.encoding)  # noqa: SIM115
            loaded = set(sys.modules)
            status = run_here(words, self.pool)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            os.closerange(0, 3)
            report = (
                status,
                self.pool.intact and not self.pool.stopped,
                [one for one in sys.modules if one not in loaded],
            )
            reports.sendall(pickle.dumps(report))
        finally:
            os._exit(0)
