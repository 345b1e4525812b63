"""Hands a command, with its terminal, to the project's warm process."""

import contextlib
import os
import pickle
import socket
import sys

from regmill.cli.warm.address import INTERRUPT, OUTDATED, READY, STOP, fingerprint, make_room, socket_path


def run_warm(root: str, words: list[str], cores: int, may_start: bool) -> int | None:
    """The command's exit status, or None if it has to be run the ordinary way."""
    try:
        path, own = socket_path(root), fingerprint(cores)
        connection, answer = _offer(connect(path), own)
        if answer in (b"", OUTDATED) and may_start:
            _start(root, path, own, cores)
            connection, answer = _offer(connect(path), own)
        if connection is None or answer != READY:
            return None
        with connection:
            sys.stdout.flush()
            command = pickle.dumps((words, os.getcwd(), dict(os.environ)))
            socket.send_fds(connection, [len(command).to_bytes(8)], [0, 1, 2])
            connection.sendall(command)
            return _status(connection)
    except OSError:
        return None


def connect(path: str) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        return None
    return connection


def _offer(connection: socket.socket | None, own: bytes) -> tuple[socket.socket | None, bytes]:
    if connection is None:
        return None, b""
    try:
        connection.settimeout(2)
        connection.sendall(own)
        answer = connection.recv(1)
        connection.settimeout(None)
    except OSError:
        answer = b""
    return connection, answer


def _status(connection: socket.socket) -> int | None:
    interrupted = False
    while True:
        try:
            status = connection.recv(1)
        except ConnectionResetError:
            status = b""
        except KeyboardInterrupt:
            interrupted = True
            with contextlib.suppress(OSError):
                connection.sendall(INTERRUPT)
            continue
        if interrupted and status != bytes([130]):  # it came too late to stop the command, and must not be lost
            raise KeyboardInterrupt
        return status[0] if status else None


def _start(root: str, path: str, own: bytes, cores: int) -> None:
    make_room(path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        sys.stdout.flush()
        if between := os.fork():
            os.waitpid(between, 0)
            return
        try:
            os.setsid()
            if not os.fork():  # twice, so that it is nobody's child
                _let_go(listener.fileno())
                from regmill.cli.warm.server import Server

                Server(root, path, listener, own, cores).serve()
        finally:
            os._exit(0)


def _let_go(kept: int) -> None:
    """Of the terminal, of every pipe that someone may be waiting on, and of the project's folder."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    for inherited in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, kept}:
        with contextlib.suppress(OSError):
            os.dup2(0, inherited, inheritable=False)  # closed, its number could be reused and then closed by its owner
    os.chdir("/")


def keep_warm(root: str) -> None:
    """A visit starts the idle time again."""
    with contextlib.suppress(OSError):
        if connection := connect(socket_path(root)):
            connection.close()


def stop_warm(root: str) -> None:
    with contextlib.suppress(OSError):
        if connection := _offer(connect(socket_path(root)), STOP)[0]:
            connection.close()
