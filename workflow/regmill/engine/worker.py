"""A process that carries out orders. Given sockets, it imports the libraries once and copies itself for each."""

import contextlib
import gc
import importlib
import os
import pickle
import queue
import select
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from typing import Any, NoReturn

from regmill.engine.deferred import deferred, without_artists_help
from regmill.engine.pool import FOR_FIGURES, FOR_MODELS

# An order starts with its depth: how many of these it needs. A copy need not wait for those that it does not.
_PRELOADED = (
    ("regmill.engine.execute", "regmill.data.readers", "regmill.stages.numeric.ingest"),
    (
        "regmill.stages.numeric.fit",
        "regmill.stages.numeric.diagnose",
        "regmill.estimators.least_squares",
        "statsmodels.genmod.families",
    ),
    (
        "matplotlib",
        "matplotlib.text",
        "matplotlib.axes",
        "matplotlib.style",
        "regmill.stages.numeric.draw",
        "statsmodels.nonparametric.smoothers_lowess",
    ),
)
_SELDOM_USED = ["numpy.f2py", "numpy.testing", "scipy.stats", "scipy.optimize"]
_SELDOM_USED += ["formulaic", "formulaic.parser", "formulaic.utils", "formulaic.utils.constraints"]
_IDLE_SECONDS = 2
_KEPT_BYTES = 350_000_000  # an idle copy that holds more makes way for a fresh one


def _preloading() -> Iterator[int]:
    """A module at a time, so that no order waits for long. Gives the depth that is reached."""
    gc.set_threshold(20_000)
    for depth, modules in enumerate(_PRELOADED):
        for module in modules:
            gc.disable()  # collecting during imports finds nothing, and costs a tenth of their time
            brief = without_artists_help if depth + 1 == FOR_FIGURES else contextlib.nullcontext
            with contextlib.suppress(Exception), deferred(*_SELDOM_USED), brief():  # a stage will say what is wrong
                importlib.import_module(module)
            gc.freeze()
            gc.enable()
            yield depth + (module == modules[-1])


def _preload(depth: int) -> None:
    next(reached for reached in _preloading() if reached == depth)


def _answer(orders: list[Any], answers: Any) -> None:
    """Each order needs the one before it, and so shares its failure."""
    from regmill.engine.execute import execute
    from regmill.stages.protocol import Remark

    answer = None
    for order in orders:
        answer = answer if isinstance(answer, Remark) else execute(order)
        answers.write(pickle.dumps(answer))
        answers.flush()


def _serve_alone() -> NoReturn:
    answers, orders = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[Any]()
    os.dup2(2, 1)  # a library that prints must not speak on the line
    _preload(FOR_MODELS)

    def listen() -> None:
        with contextlib.suppress(Exception):
            while sys.stdin.buffer.read(1):
                orders.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the build is gone

    threading.Thread(target=listen, daemon=True).start()
    while True:
        _answer(orders.get(), answers)


def _next_depth(line: socket.socket) -> int:
    """Without taking it off the line. 0 if the build has closed that."""
    return int.from_bytes(line.recv(1, socket.MSG_PEEK))


def _serve_line(line: socket.socket, depth: int) -> None:
    """Returns to make way for a fresh copy: one that has imported more, or holds less."""
    import psutil

    with line.makefile("rb") as orders, line.makefile("wb") as answers:
        while _next_depth(line) <= depth:
            orders.read(1)
            _answer(pickle.load(orders), answers)
            if not select.select([line], [], [], _IDLE_SECONDS)[0] and psutil.Process().memory_info().rss > _KEPT_BYTES:
                return


def _keep_copies(idle: set[socket.socket]) -> NoReturn:
    """A copy is made when its line speaks. Standard input tells of figures, and closes with the build."""
    os.dup2(2, 1)
    copies: dict[int, tuple[int, socket.socket]] = {}  # by a pipe that closes when the copy ends: its id and its line
    depth, expected, preloading = 0, FOR_MODELS, _preloading()

    def end(*_: object) -> NoReturn:
        for process, _line in copies.values():
            os.kill(process, signal.SIGKILL)
        os._exit(0)

    signal.signal(signal.SIGTERM, end)
    while True:
        watched: list[Any] = [0, *copies, *idle]
        ready = select.select(watched, [], [], 0 if depth < expected else None)[0]
        if 0 in ready:
            expected = FOR_FIGURES if os.read(0, 100) else end()
        for ended in copies.keys() & ready:
            process, line = copies.pop(ended)
            os.close(ended)
            line.close() if os.waitpid(process, 0)[1] else idle.add(line)  # closed, so that the build hears of it
        for line in idle.intersection(ready):
            expected = max(expected, needed := _next_depth(line))
            if needed <= depth:
                idle.remove(line)
                pipe, process = _copy_for(line, depth, [*idle, *(other for _, other in copies.values())])
                copies[pipe] = (process, line)
        if depth < expected:
            depth = next(preloading)


def _copy_for(line: socket.socket, depth: int, other_lines: list[socket.socket]) -> tuple[int, int]:
    watched, held = os.pipe()
    if process := os.fork():
        os.close(held)
        return watched, process
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for other in other_lines:
            other.close()
        _serve_line(line, depth)
        os._exit(0)
    finally:
        os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the build that started it ends it
    if lines := {socket.socket(fileno=int(number)) for number in sys.argv[1:]}:
        _keep_copies(lines)
    _serve_alone()
