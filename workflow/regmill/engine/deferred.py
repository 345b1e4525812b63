"""Modules that a library imports in case, and that a build seldom uses. They would be a third of a worker's start.

importlib's LazyLoader does not help: before Python 3.13 an import statement wakes the module, and `from` always does.
"""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any


class _Member:
    """A function or an object of a deferred module."""

    def __init__(self, fetch: Callable[[], Any]) -> None:
        self._fetch = fetch

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_fetch")(), name)  # a copy is asked before it is filled

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._fetch()(*arguments, **keywords)


@contextlib.contextmanager
def deferred(*names: str) -> Iterator[None]:
    """What imports them meanwhile gets stand-ins, which import the real thing when they are first used."""
    stand_ins, is_open = {name: ModuleType(name) for name in names if name not in sys.modules}, True

    def withdraw() -> None:
        nonlocal is_open
        for name in stand_ins if is_open else ():
            del sys.modules[name]
        is_open = False

    def real(name: str, member: str) -> Any:
        withdraw()
        return getattr(importlib.import_module(name), member)

    def look_up(name: str, member: str) -> Any:
        if is_open and member.startswith("__"):  # such as __path__, which any `from` asks for
            raise AttributeError(member)
        may_be_class = not member.islower()
        return real(name, member) if may_be_class or not is_open else _Member(partial(real, name, member))

    for name, stand_in in stand_ins.items():
        parent, _, child = name.rpartition(".")
        vars(stand_in)["__getattr__"], sys.modules[name] = partial(look_up, name), stand_in
        if parent:
            setattr(importlib.import_module(parent), child, stand_in)
    try:
        yield
    finally:
        withdraw()


@contextlib.contextmanager
def without_artists_help() -> Iterator[None]:
    """matplotlib lists each class's properties in its docstrings, which is half of the time of its imports."""
    from matplotlib import artist

    writers = ((artist, "kwdoc"), (artist.Artist, "_update_set_signature_and_docstring"))
    usual = [(owner, name, vars(owner)[name]) for owner, name in writers if name in vars(owner)]
    try:
        for owner, name, _ in usual:
            setattr(owner, name, lambda *_: "")
        yield
    finally:
        for owner, name, writer in usual:
            setattr(owner, name, writer)
