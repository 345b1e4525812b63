"""A process that carries out orders. Given sockets, it imports the libraries once and copies itself for each."""

import contextlib
import gc
import importlib
import os
import pickle
import queue
import select
import signal
import sys
import threading
from typing import Any, NoReturn

_PRELOADED = (
    "regmill.engine.execute",
    "regmill.data.readers",
    "regmill.stages.numeric.ingest",
    "regmill.stages.numeric.fit",
    "regmill.stages.numeric.diagnose",
)
_FOR_FIGURES = ("regmill.stages.numeric.draw",)
_IDLE_SECONDS = 2
_KEPT_BYTES = 350_000_000  # an idle copy that holds more makes way for a fresh one


def _preload(modules: tuple[str, ...] = _PRELOADED) -> None:
    gc.disable()  # collecting during imports finds nothing, and costs a tenth of their time
    for module in modules:
        with contextlib.suppress(Exception):  # the stage that needs it says what is wrong
            importlib.import_module(module)
    gc.freeze()
    gc.enable()


def _answer(order: Any, answers: Any) -> None:
    from regmill.engine.execute import execute

    answers.write(pickle.dumps(execute(order)))
    answers.flush()


def _serve_alone() -> NoReturn:
    answers, orders = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[Any]()
    os.dup2(2, 1)  # a library that prints must not speak on the line
    _preload()

    def listen() -> None:
        with contextlib.suppress(Exception):
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the build is gone

    threading.Thread(target=listen, daemon=True).start()
    while True:
        _answer(orders.get(), answers)


def _serve_line(line: int) -> None:
    import psutil

    with open(line, "rb", closefd=False) as orders, open(line, "wb", closefd=False) as answers:
        while True:
            _answer(pickle.load(orders), answers)
            if not select.select([line], [], [], _IDLE_SECONDS)[0] and psutil.Process().memory_info().rss > _KEPT_BYTES:
                return


def _keep_copies(idle: set[int]) -> NoReturn:
    """A copy is made when its line first speaks. Standard input tells of figures, and closes with the build."""
    os.dup2(2, 1)
    _preload()
    copies: dict[int, tuple[int, int]] = {}  # by a pipe that closes when the copy ends: its id and its line

    def end(*_: object) -> NoReturn:
        for process, _line in copies.values():
            os.kill(process, signal.SIGKILL)
        os._exit(0)

    signal.signal(signal.SIGTERM, end)
    while True:
        if 0 in (ready := select.select([0, *copies, *idle], [], [])[0]):
            _preload(_FOR_FIGURES) if os.read(0, 100) else end()
            continue
        if ready[0] in copies:
            process, line = copies.pop(ready[0])
            os.close(ready[0])
            if os.waitpid(process, 0)[1]:
                os.close(line)  # so that the build hears of it
            else:
                idle.add(line)
            continue
        idle.remove(line := ready[0])
        watched, held = os.pipe()
        if process := os.fork():
            os.close(held)
            copies[watched] = (process, line)
            continue
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            for other in (*idle, *(line for _, line in copies.values())):
                os.close(other)
            _serve_line(line)
            os._exit(0)
        finally:
            os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the build that started it ends it
    if lines := set(map(int, sys.argv[1:])):
        _keep_copies(lines)
    _serve_alone()
